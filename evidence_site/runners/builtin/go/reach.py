"""The files of each test's package and of all that it imports, from `go list`."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evidence_site.runners.api import Launch, Observed, Refused, Used

_CODE = ("GoFiles", "CgoFiles", "IgnoredGoFiles", "CFiles", "CXXFiles", "HFiles", "SFiles", "EmbedFiles")
_FIELDS = ",".join(("ImportPath", "Dir", "Deps", "Imports", "ForTest", *_CODE))
# With these a test can use Go files that it does not import.
_ESCAPES = re.compile(r"os/exec$|plugin$|go/(?:parser|build|importer)$|golang\.org/x/tools/")


def add_module(observed: Observed, listing: Sequence[str], launch: Launch) -> None:
    """`listing` is the go command, as it starts in one module."""
    answer = launch.ask(*listing, "list", "-e", "-deps", "-test", f"-json={_FIELDS}", *_tags(launch), "./...")
    if answer.returncode:
        raise Refused(f"`go list` failed: {answer.stderr.strip()}")
    packages = {package["ImportPath"]: package for package in _objects(answer.stdout)}
    folders = {name: launch.tracked_as(Path(package.get("Dir", "/"))) for name, package in packages.items()}
    for name, binary in packages.items():
        if name.endswith(".test") and (folder := folders[name]):
            data = posixpath.normpath(f"{folder}/testdata")
            used = Used(opened=set(launch.sources.files.within(data)), listed={data})
            used.listed.update(map(posixpath.dirname, used.opened))
            for other in filter(folders.get, binary.get("Deps", ())):
                files = (file for kind in _CODE for file in packages[other].get(kind, ()))
                used.loaded.update(posixpath.normpath(f"{folders[other]}/{file}") for file in files)
                used.listed.add(folders[other])
                used.escaped |= any(map(_ESCAPES.match, packages[other].get("Imports", ())))
            tests = launch.sources.files.matching(posixpath.normpath(f"{folder}/*_test.go"))
            observed.files.update(dict.fromkeys(tests, used))


def _tags(launch: Launch) -> list[str]:
    """Build tags decide which files are compiled, and so what is imported."""
    found = re.findall(r"(?:^|\0)--?tags[=\0]([^\0]*)", "\0".join(launch.words))
    return [f"-tags={tags}" for tags in found]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    for start in re.finditer(r"^\{", text, re.MULTILINE):
        yield json.JSONDecoder().raw_decode(text, start.start())[0]
