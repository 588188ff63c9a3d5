"""Classify paths and stack frames as belonging to the repository, the standard library, a test tool or a library."""

from __future__ import annotations

import os
import sys

# Bound now, because a test may replace them.
from io import open
from os import getcwd, readlink, sep
from os.path import dirname, isabs, join, normpath, split

from .journal import SEPARATOR, SETTINGS, TEST_SIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

PROJECT, STANDARD, TOOL, LIBRARY = "project", "standard", "tool", "library"
# They read sources and list folders for their own ends.
_TOOLS = {
    *("_pytest", "pluggy", "xdist", "execnet", "pytest_forked", "coverage", "pytest_cov", "hypothesis", "debugpy"),
    *("evidence_site_observer", "sitecustomize"),
}
_INSTALLED = "-packages" + sep
_STANDARD_LIBRARY = dirname(os.__file__) + sep
_MOST_LINKS = 40


def _read_list(path: str) -> list[str]:
    with open(path, "rb") as file:
        return file.read().decode("utf-8", "surrogatepass").split(SEPARATOR)


class Places:
    """Maps paths and stack frames of the traced process to the repository's files, with caching."""

    def __init__(self, folder: str) -> None:
        root, *importable = _read_list(join(folder, SETTINGS))
        # The repository's paths of the tests and their helpers.
        self.test_side = set(_read_list(join(folder, TEST_SIDE)))
        self._real: dict[str, str] = {}
        self._local: dict[str, str | None] = {}
        self._kinds: dict[str, str] = {}
        self.root = join(self._real_folder(root), "")
        # The repository's top-level packages and modules by name, to know an installed copy of one.
        self._originals = {path.rpartition("/")[2]: path for path in importable}
        # In the copy that `challenge` makes, the environment is a link.
        prefixes = (dirname(folder), sys.prefix, sys.base_prefix)
        linked = (self.root + name for name in os.listdir(self.root) if os.path.exists(f"{self.root}{name}/pyvenv.cfg"))
        inside = (join(path, "") for path in (*map(self._real_folder, prefixes), *linked))
        self._environments = tuple(path for path in inside if path.startswith(self.root) and path != self.root)

    def _real_folder(self, folder: str, links: int = 0) -> str:
        """Resolve the symbolic links in a folder's path, without using functions that a test may have patched."""
        if folder not in self._real:
            parent, name = split(folder)
            real = join(self._real_folder(parent, links), name) if name else folder
            try:
                target = normpath(join(dirname(real), readlink(real)))
                real = self._real_folder(target, links + 1) if links < _MOST_LINKS else real
            except (OSError, ValueError):
                pass
            self._real[folder] = real
        return self._real[folder]

    def in_repository(self, path: str) -> str | None:
        """Return a path relative to the repository's root, or None if it lies outside.

        A file in an installed copy of the project maps to its original in the repository.
        """
        if path in self._local:
            return self._local[path]
        try:
            whole = path if isabs(path) else join(getcwd(), path)
        except OSError:
            return None
        local = self._local[whole] = self._below_root(normpath(whole))
        return local

    def _below_root(self, path: str) -> str | None:
        if _INSTALLED in path:
            top, slash, rest = path.rpartition(_INSTALLED)[2].replace(sep, "/").partition("/")
            return self._originals[top] + slash + rest if top in self._originals else None
        if not path.startswith(self.root):
            path = self._real_folder(path)
        if sep != "/" and join(path, "").lower().startswith(self.root.lower()):
            path = self.root + path[len(self.root) :]
        if not join(path, "").startswith(self.root) or path.startswith(self._environments) or "__pycache__" in path:
            return None
        return path[len(self.root) :].replace(sep, "/") or "."

    def differs_from_original(self, file: str, path: str) -> bool:
        """Return whether `file` is an installed copy that differs from the repository's `path`."""
        if _INSTALLED not in file:
            return False
        try:
            with open(file, "rb") as copy, open(self.root + path, "rb") as original:
                return copy.read() != original.read()
        except OSError:
            return True

    def kind_of_code(self, frame: FrameType) -> str:
        """Return which kind of code a frame runs: `PROJECT`, `STANDARD`, `TOOL` or `LIBRARY`."""
        file = frame.f_code.co_filename
        if file not in self._kinds:
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if file.startswith("<"):
                code_kind = PROJECT if file.startswith("<doctest") else STANDARD
            elif self.source_of(frame):
                code_kind = PROJECT
            elif file.startswith(_STANDARD_LIBRARY) and _INSTALLED not in file:
                code_kind = STANDARD
            else:
                code_kind = TOOL if package in _TOOLS or package.startswith("evidence_site_") else LIBRARY
            self._kinds[file] = code_kind
        return self._kinds[file]

    def source_of(self, frame: FrameType) -> str | None:
        """Return the repository path of the file that a frame runs, or None if it is not the project's.

        pytest's cached bytecode names the folder in which it was compiled, so the module's `__file__` is used if that
        has moved.
        """
        named, loaded = frame.f_code.co_filename, frame.f_globals.get("__file__")
        has_moved = loaded != named and isinstance(loaded, str) and split(loaded)[1] == split(named)[1]
        return self.in_repository(str(loaded) if has_moved else named)

    def caller(self, frame: FrameType | None) -> tuple[str, set[str]]:
        """Find the nearest frame outside the standard library, and return which kind of code it runs.

        Also return the names of the standard modules and functions that the call passed through.
        """
        passed: set[str] = set()
        while frame is not None:
            if (code_kind := self.kind_of_code(frame)) != STANDARD:
                return code_kind, passed
            passed.update((str(frame.f_globals.get("__name__")), frame.f_code.co_name))
            frame = frame.f_back
        return STANDARD, passed
