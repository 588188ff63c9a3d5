"""Detect packages of the repository that the tests imported from somewhere else, such as an installed copy."""

import json
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evidence_site.runners.api import Launch
from evidence_site.runners.projects import folder_of

_IMPORT_ROOTS = ("src", "lib", "python")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
# A build may leave the first out of a faithful copy, and write the second into it. The first list is narrower than the
# test side on purpose: any other file that a copy lacks makes it another version of the code.
_NOT_INSTALLED = ("test", "tests", "testing", "conftest.py")
_GENERATED = ("_version.py", "version.py", "__version__.py")


class ImportedCopy(NamedTuple):
    """A package or module of the repository that Python imported from another place."""

    name: str
    # The package's folder, or a lone module's file: in the repository, and where it was imported from.
    path: str
    place: Path
    imported: list[Path]


def copies_imported(launch: Launch) -> Iterator[ImportedCopy]:
    """Yield each of the repository's packages that a finished run imported from another place."""
    by_package: dict[tuple[str, Path], list[Path]] = {}
    tops = {posixpath.basename(path.removesuffix("/__init__.py")).removesuffix(".py") for path in launch.sources.files}
    for listing in (launch.scratch / "imported").glob("*.json"):
        for name, file in json.loads(listing.read_bytes() or b"{}").items():
            if not tops.isdisjoint(name.split(".")) and (package := _outermost(name, Path(file))):
                by_package.setdefault(package, []).append(Path(file))
    for (name, place), files in by_package.items():
        # Another file of the repository that happens to share the name is no copy.
        here = Path(os.path.relpath(files[0].resolve(), launch.checkout.resolve())).as_posix()
        if here not in launch.sources.files:
            paths = _importable_as(name, launch, is_package=place.suffix != ".py")
            if not any((launch.checkout / path).resolve() == place.resolve() for path in paths):
                yield from (ImportedCopy(name, path, place, files) for path in paths)


def differing_file(copy: ImportedCopy, launch: Launch) -> str | None:
    """Return the path of a Python file that differs between the checkout and an imported copy, or None.

    Line ends are ignored.
    """
    for path in launch.sources.files.within(copy.path):
        inside = posixpath.relpath(path, copy.path)
        if path.endswith(".py") and (copy.place / inside).is_file():
            if (copy.place / inside).read_bytes().splitlines() != (launch.sources.read(path) or b"").splitlines():
                return path
        elif (
            path.endswith(".py")
            and not launch.runner.is_test_file(path)
            and not {*inside.split("/")} & {*_NOT_INSTALLED}
        ):
            return path
    extra = (
        launch.checkout / copy.path / file.relative_to(copy.place) for file in copy.imported if file.suffix == ".py"
    )
    gone = (file for file in extra if not file.exists() and file.name not in _GENERATED)
    return next((file.relative_to(launch.checkout).as_posix() for file in gone), None)


def _outermost(name: str, file: Path) -> tuple[str, Path] | None:
    """Return the name and location of the top-level package around an imported module.

    Namespace packages do not count. Return None if the file is not named like the module.
    """
    names, place = name.split("."), file.parent if file.name == "__init__.py" else file
    if place.name.partition(".")[0] != names[-1]:
        return None
    while len(names) > 1 and (place.parent / "__init__.py").exists():
        names, place = names[:-1], place.parent
    return ".".join(names), place


def _importable_as(name: str, launch: Launch, *, is_package: bool) -> list[str]:
    """Return the repository's packages or modules that are meant to be imported under the given name."""
    local = name.replace(".", "/") + ("/__init__.py" if is_package else ".py")
    found = []
    for path in launch.sources.files.matching(f"**/{local}"):
        root = folder_of(path.removesuffix(local) + "_", launch.sources)
        is_usual = root.path in (".", launch.runner.root) or posixpath.basename(root.path) in _IMPORT_ROOTS
        # A lone script may bear a library's name by chance. So may a package among the tests' own files.
        is_project = is_usual or any(map(root.has, _PROJECT_FILES))
        is_aside = not {*root.path.split("/")}.isdisjoint((*_NOT_INSTALLED, "examples", "docs", "vendor", "_vendor"))
        if (is_project or is_package) and not is_aside and not root.has("__init__.py"):
            found.append(path.removesuffix("/__init__.py"))
    return found
