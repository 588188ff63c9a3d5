"""Finds new source files that an existing import would load in place of the product's code or of a dependency.

The tests would then pass on code that the project's users never get, so a replay leaves these files out.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from evidence_site.catalog.helper_modules import SCRIPT_SUFFIXES, module_path
from evidence_site.model.paths import is_within
from evidence_site.project.checkout import Snapshot
from evidence_site.runners.runner import Runner

# A module or package in a folder that is usually on Python's import path. Its files may be compiled.
_PLACE, _SUFFIX = r"(?P<place>(?:(?:src|lib|python)/)?(?P<name>\w+))", r"\.(?:py[cd]?|(?:[\w-]+\.)?so)"
_TOP_LEVEL = re.compile(rf"{_PLACE}(?:/__init__)?{_SUFFIX}")
# Python also imports a folder that has no `__init__.py`.
_IMPORTABLE = re.compile(rf"{_PLACE}(?:/.+)?{_SUFFIX}")


def displacing_files(
    runner: Runner, then: Snapshot, now: Snapshot, changed: Collection[str], is_in_product: Callable[[str], bool]
) -> set[str]:
    """Return those of the `changed` paths that are new since the revision `then`, and take over an import of it.

    `is_in_product` tells whether a file lies among the code that the claims are about.
    """
    added = [path for path in changed if path not in then.files and not runner.is_foreign(path)]
    code = (path for path in changed if is_in_product(path) and not runner.is_test_side(path))
    in_python = _displacing_python(runner, then, now, added, code) | _second_copies(runner, then, now, added)
    return _displacing_scripts(then, now, added) | in_python


def possible_displacers(runner: Runner, snapshot: Snapshot) -> list[str]:
    """List the modules of one revision that `displacing_files` could find, if they were new."""
    scripts = [path for path in snapshot.files if path.endswith(SCRIPT_SUFFIXES)]
    uses = Counter(map(module_path, scripts))
    places = [place for place, _ in _by_top_level(runner, snapshot, snapshot.files)]
    return sorted([*places, *(path for path in scripts if uses[module_path(path)] > 1)])


def _displacing_scripts(then: Snapshot, now: Snapshot, added: Sequence[str]) -> set[str]:
    """Return the added JavaScript files with the import name of a file that stays, such as `a.js` beside `a.ts`."""
    scripts = [path for path in added if path.endswith(SCRIPT_SUFFIXES)]
    if not scripts:
        return set()
    taken = {module_path(path) for path in then.files if path.endswith(SCRIPT_SUFFIXES) and path in now.files}
    return {path for path in scripts if module_path(path) in taken}


def _displacing_python(
    runner: Runner, then: Snapshot, now: Snapshot, added: Sequence[str], changed_code: Iterable[str]
) -> set[str]:
    """Return the files of each added top-level Python module, unless it was moved there or the `changed_code` needs it.

    A module that the product does not name may still be one that Python or a dependency tries to import.
    """
    new = _by_top_level(runner, now, added)
    if not new:
        return set()
    found: set[str] = set()
    unknown: dict[str, set[str]] = {}
    old_places, old_modules = _by_top_level(runner, then, then.files), _top_level_modules(runner, then, then.files)
    for (place, name), files in new.items():
        if (place, name) in old_places:
            continue
        if earlier := [path for path, other in old_modules.items() if other == name]:
            if any(path in now.files for path in earlier):
                found |= files
        elif _is_imported_in(name, then, then.files):
            found |= files
        else:
            unknown.setdefault(name, set()).update(files)
    return found | _not_needed(unknown, now, changed_code) if unknown else found


def _not_needed(modules: dict[str, set[str]], now: Snapshot, code: Iterable[str]) -> set[str]:
    """Return the files of those new `modules` that the `code` names neither directly nor through another of them."""
    users = set(code).difference(*modules.values())
    left = dict(modules)
    while needed := [name for name in left if _is_named_in(name, now, users)]:
        users = {path for name in needed for path in left.pop(name)}
    return {path for files in left.values() for path in files}


def _second_copies(runner: Runner, then: Snapshot, now: Snapshot, added: Sequence[str]) -> set[str]:
    """Return the added files of a Python module, in any folder, that has the name of a top-level one which stays.

    The settings of an editable install can put any folder on the import path.
    """
    modules = [module_path(path) for path in added if path.endswith(".py")]
    if not modules:
        return set()
    staying = {name for path, name in _top_level_modules(runner, then, then.files).items() if path in now.files}
    alike = [module for module in modules if posixpath.basename(module) in staying]
    copies = [module for module in alike if posixpath.join(posixpath.dirname(module), "__init__.py") not in now.files]
    return {path for path in added for copy in copies if path == f"{copy}.py" or is_within(path, copy)}


def _by_top_level(runner: Runner, snapshot: Snapshot, paths: Iterable[str]) -> dict[tuple[str, str], set[str]]:
    """Group the `paths` that Python can import by their top-level file or folder, paired with its import name."""
    groups = defaultdict(set)
    for path, found in _matching(_IMPORTABLE, runner, snapshot, paths):
        is_folder = found.string.startswith(f"{found['place']}/")
        groups[f"{found['place']}/" if is_folder else found.string, found["name"]].add(path)
    return groups


def _top_level_modules(runner: Runner, snapshot: Snapshot, paths: Iterable[str]) -> dict[str, str]:
    """Map each of the `paths` that is a top-level Python module, or a package's `__init__.py`, to its import name."""
    return {path: found["name"] for path, found in _matching(_TOP_LEVEL, runner, snapshot, paths)}


def _matching(
    pattern: re.Pattern[str], runner: Runner, snapshot: Snapshot, paths: Iterable[str]
) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each of the `paths` outside the test side that matches from the runner's root, with its match."""
    for path in paths:
        found = pattern.fullmatch(runner.local(path))
        if not found and path in snapshot.links:
            # A symbolic link may lead to a package.
            found = pattern.fullmatch(f"{runner.local(path)}/__init__.py")
        if found and not runner.is_test_side(path):
            yield path, found


def _import_of(name: str) -> str:
    return rf"^[ \t]*(?:from[ \t]+|import[ \t]+(?:[\w. ]+,[ \t]*)*){name}\b"


def _is_imported_in(name: str, snapshot: Snapshot, paths: Iterable[str]) -> bool:
    return _is_in_python(_import_of(name), snapshot, paths)


def _is_named_in(name: str, snapshot: Snapshot, paths: Iterable[str]) -> bool:
    """Return whether a file imports a module, or has its name in a string, as Django's list of apps does."""
    return _is_in_python(rf"""{_import_of(name)}|["']{name}["'.:]""", snapshot, paths)


def _is_in_python(pattern: str, snapshot: Snapshot, paths: Iterable[str]) -> bool:
    sought = re.compile(pattern.encode(), re.MULTILINE)
    return any(sought.search(snapshot.read(path) or b"") for path in paths if path.endswith(".py"))
