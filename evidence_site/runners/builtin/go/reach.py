"""Find the files that each Go test depends on: its package and all that it imports, as `go list` reports them."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evidence_site.runners.api import Launch, Observed, Refused, Used

_CODE = ("GoFiles", "CgoFiles", "IgnoredGoFiles", "CFiles", "CXXFiles", "HFiles", "SFiles", "EmbedFiles")
_FIELDS = ",".join(("ImportPath", "Dir", "Deps", "Imports", "ForTest", "Standard", *_CODE))
# The parts of the standard library that can neither read a file nor start a program. Go's own test log could clear
# more, but it misses what is read while packages start, and every program that is started.
_SELF_CONTAINED = re.compile(
    r"(?:bufio|bytes|cmp|context|embed|errors|fmt|io|iter|log|maps|reflect|slices|sort|strconv|strings|time"
    r"|(?:compress|container|encoding|hash|image|math|regexp|sync|testing|unicode)(?:/.*)?"
    r"|crypto/(?:aes|cipher|ed25519|hmac|md5|rand|sha\d+|subtle)|net/(?:netip|url)|html|path|text/tabwriter)"
)


def add_module(observed: Observed, listing: Sequence[str], launch: Launch) -> None:
    """Add the dependencies of each test file in one Go module to `observed`.

    `listing` is the `go` command with the option that starts it in that module.
    """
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
            own = (packages[other] for other in binary.get("Deps", ()) if not packages[other].get("Standard"))
            used.escaped = not all(_cannot_reach_outside(package, packages) for package in own)
            tests = launch.sources.files.matching(posixpath.normpath(f"{folder}/*_test.go"))
            observed.files.update(dict.fromkeys(tests, used))


def _cannot_reach_outside(package: dict[str, Any], packages: dict[str, Any]) -> bool:
    """Return whether a package imports only standard packages that cannot read files or start programs."""
    standard = (name for name in package.get("Imports", ()) if name not in packages or packages[name].get("Standard"))
    return not package.get("SFiles") and all(map(_SELF_CONTAINED.fullmatch, standard))


def _tags(launch: Launch) -> list[str]:
    """Return the user's `-tags` options, because build tags decide which files are compiled and imported."""
    found = re.findall(r"(?:^|\0)--?tags[=\0]([^\0]*)", "\0".join(launch.words))
    return [f"-tags={tags}" for tags in found]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """Yield each of the JSON objects that `go list -json` prints one after another."""
    for start in re.finditer(r"^\{", text, re.MULTILINE):
        yield json.JSONDecoder().raw_decode(text, start.start())[0]
