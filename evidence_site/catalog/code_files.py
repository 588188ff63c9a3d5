"""Finds the files that are named like test support and are code all the same, such as a library's `testing.py`."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from evidence_site.model.claims import Claim
from evidence_site.model.paths import fixed_part, is_within, matches, split_test
from evidence_site.project.checkout import Snapshot
from evidence_site.runners.runner import Runner, matches_any

_SCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_IMPORTING_SUFFIXES = (".py", ".go", *_SCRIPT_SUFFIXES)
_PYTHON_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|.*)", re.MULTILINE)
_SCRIPT_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}/[^"'\n]*)["']""")
_GO_IMPORT = re.compile(r'^\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w./-]+)"\s*$', re.MULTILINE)


class CodeFiles:
    """Says of a file on a runner's test side whether it is code: a claim names it, or the code imports it."""

    def __init__(self, snapshot: Snapshot, runner: Runner, claims: Iterable[Claim]) -> None:
        self._snapshot, self._runner = snapshot, runner
        self._patterns = {split_test(pattern)[0] for claim in claims for pattern in claim.implementation}

    def is_code(self, path: str) -> bool:
        """Return whether a file that the runner's test side takes in by its name belongs to the code instead."""
        return self._is_named(path) or self.is_imported(path)

    def is_imported(self, path: str) -> bool:
        """Return whether the code imports this file, directly or through others. A test file is never code."""
        return path.endswith(_IMPORTING_SUFFIXES) and not self._is_the_runners(path) and path in self._imported

    def _is_the_runners(self, path: str) -> bool:
        return self._runner.is_test_file(path) or matches_any(path, self._runner.support)

    def _is_named(self, path: str) -> bool:
        if self._is_the_runners(path):
            return False
        if path in self._patterns:
            return True
        folder = posixpath.dirname(path)
        for pattern in self._patterns:
            if not matches(pattern, path):
                continue
            if not self._runner.is_test_side(path, code_folder=fixed_part(pattern)):
                return True
            # Only its own name is like a test's, and no test lies beside it.
            if folder not in self._test_folders and not self._runner.is_test_side(posixpath.join(folder, "module.x")):
                return True
        return False

    @cached_property
    def _test_folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._runner.files(self._snapshot)}

    @cached_property
    def _imported(self) -> set[str]:
        """The files of the test side that the code imports."""
        sources = [path for path in self._snapshot.files if path.endswith(_IMPORTING_SUFFIXES)]
        side = {path for path in sources if self._runner.is_test_side(path) and not self._is_named(path)}
        candidates = {path for path in side if not self._is_the_runners(path)}
        waiting = [path for path in sources if path not in side and self._is_in_product(path)]
        found: set[str] = set()
        for importer in waiting:
            if new := set(self._imports_of(importer, candidates - found)):
                found |= new
                waiting += new
        return found

    def _is_in_product(self, path: str) -> bool:
        """Return whether a file lies where the claims' code does. A script that imports a test's helper does not."""
        return not self._top_folders or any(
            is_within(path, top) if top else "/" not in path for top in self._top_folders
        )

    @cached_property
    def _top_folders(self) -> set[str]:
        fixed = (fixed_part(pattern) for pattern in self._patterns)
        return {"" if "/" not in one and one in self._snapshot.files else one.partition("/")[0] for one in fixed}

    def _imports_of(self, importer: str, candidates: set[str]) -> Iterator[str]:
        if not candidates:
            return
        text = (self._snapshot.read(importer) or b"").decode(errors="replace")
        if importer.endswith(".py"):
            modules = tuple(_python_modules(importer, text))
            yield from (path for path in candidates if path.endswith(".py") and f"/{_module(path)}".endswith(modules))
        elif importer.endswith(".go"):
            packages = [f"/{package}" for package in _GO_IMPORT.findall(text) if "/" in package]
            in_go = (path for path in candidates if path.endswith(".go"))
            yield from (path for path in in_go if any(one.endswith(f"/{posixpath.dirname(path)}") for one in packages))
            yield from (path for path in candidates if _is_in_same_go_package(path, importer))
        else:
            folder = posixpath.dirname(importer)
            targets = {_module(posixpath.normpath(posixpath.join(folder, one))) for one in _SCRIPT_IMPORT.findall(text)}
            yield from (path for path in candidates if path.endswith(_SCRIPT_SUFFIXES) and _module(path) in targets)


def _is_in_same_go_package(path: str, importer: str) -> bool:
    """Go compiles all the files of a folder together, other than its `_test.go` files."""
    return path.endswith(".go") and posixpath.dirname(path) == posixpath.dirname(importer)


def _module(path: str) -> str:
    """Return a source file's path as an import names it: with no suffix, and as its folder if it stands for that."""
    stem = posixpath.splitext(path)[0] if path.endswith(_IMPORTING_SUFFIXES) else path
    return stem.removesuffix("/__init__").removesuffix("/index")


def _python_modules(importer: str, text: str) -> Iterator[str]:
    """Yield how the path of each module that a Python file may import ends, such as `/shop/testing`."""
    for package, listed in _PYTHON_IMPORT.findall(text):
        names = [found[0] for item in listed.partition("#")[0].split(",") if (found := re.search(r"[\w.]+", item))]
        level = len(package) - len(package.lstrip("."))
        start = importer.split("/")[:-level] if level else []
        start += filter(None, package.split("."))
        for name in [*names, ""]:
            if steps := [*start, *filter(None, name.split("."))]:
                yield "/" + "/".join(steps)
