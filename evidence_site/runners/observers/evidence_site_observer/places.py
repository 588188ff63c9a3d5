"""Whether a path is in the repository, and whose code a frame runs."""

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
    def __init__(self, folder: str) -> None:
        root, *importable = _read_list(join(folder, SETTINGS))
        # The repository's paths of the tests and their helpers.
        self.test_side = set(_read_list(join(folder, TEST_SIDE)))
        self._real: dict[str, str] = {}
        self._local: dict[str, str | None] = {}
        self._whose: dict[str, str] = {}
        self.root = join(self._real_folder(root), "")
        # The repository's top-level packages and modules by name, to know an installed copy of one.
        self._originals = {path.rpartition("/")[2]: path for path in importable}
        # In the copy that `challenge` makes, the environment is a link.
        prefixes = (dirname(folder), sys.prefix, sys.base_prefix)
        linked = (self.root + name for name in os.listdir(self.root) if os.path.exists(f"{self.root}{name}/pyvenv.cfg"))
        inside = (join(path, "") for path in (*map(self._real_folder, prefixes), *linked))
        self._environments = tuple(path for path in inside if path.startswith(self.root) and path != self.root)

    def _real_folder(self, folder: str, links: int = 0) -> str:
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
        """From its root, which is ".". A file in an installed copy of the project stands for its original."""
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

    def is_unlike_its_original(self, file: str, path: str) -> bool:
        if _INSTALLED not in file:
            return False
        try:
            with open(file, "rb") as copy, open(self.root + path, "rb") as original:
                return copy.read() != original.read()
        except OSError:
            return True

    def whose(self, frame: FrameType) -> str:
        file = frame.f_code.co_filename
        if file not in self._whose:
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if file.startswith("<"):
                whose = PROJECT if file.startswith("<doctest") else STANDARD
            elif self.source_of(frame):
                whose = PROJECT
            elif file.startswith(_STANDARD_LIBRARY) and _INSTALLED not in file:
                whose = STANDARD
            else:
                whose = TOOL if package in _TOOLS or package.startswith("evidence_site_") else LIBRARY
            self._whose[file] = whose
        return self._whose[file]

    def source_of(self, frame: FrameType) -> str | None:
        """pytest's cached bytecode names the place where it was compiled, though the folder has moved since."""
        named, loaded = frame.f_code.co_filename, frame.f_globals.get("__file__")
        has_moved = loaded != named and isinstance(loaded, str) and split(loaded)[1] == split(named)[1]
        return self.in_repository(str(loaded) if has_moved else named)

    def caller(self, frame: FrameType | None) -> tuple[str, set[str]]:
        """Whose code called into the standard library, and the modules and functions of it that the call went by."""
        passed: set[str] = set()
        while frame is not None:
            if (whose := self.whose(frame)) != STANDARD:
                return whose, passed
            passed.update((str(frame.f_globals.get("__name__")), frame.f_code.co_name))
            frame = frame.f_back
        return STANDARD, passed
