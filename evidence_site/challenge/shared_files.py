"""Notices when today's tests change files outside the checkout that the accepted tests will use after them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evidence_site.challenge.copying import PACKAGE_CACHES

# What a test tool can load or start from among the installed packages. Logs and downloaded data are not.
_LOADABLE = frozenset(
    (
        *("", ".exe", ".py", ".pyc", ".pth", ".so", ".pyd", ".zip", ".egg", ".txt", ".cfg"),
        *(".js", ".cjs", ".mjs", ".ts", ".json", ".node", ".wasm"),
    )
)
_FileState = tuple[int, int, int]


class SharedFiles:
    """Watches the scratch copy and the installed packages, from its creation until `changed` is called.

    A test that put a lenient plugin among the packages could otherwise make any version of the tests pass.
    """

    def __init__(self, copy: Path, installed: Iterable[Path]) -> None:
        self._copy, self._installed = str(copy), {*map(str, installed)}
        self._before = self._states()
        self._changed: set[str] = set()

    def _states(self) -> dict[str, _FileState]:
        states = {entry.path: _state(entry) for entry in _files_in(self._copy)}
        for folder in self._installed:
            loadable = (entry for entry in _files_in(folder) if os.path.splitext(entry.name)[1] in _LOADABLE)  # noqa: PTH122
            states |= {entry.path: _state(entry) for entry in loadable}
        return states

    def changed(self) -> list[Path]:
        """Return the watched files that were added, edited or deleted."""
        self._changed |= {path for path, _ in self._before.items() ^ self._states().items()}
        return sorted(map(Path, self._changed))

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        """Disregard what changes inside a `with` block, such as what a build installs."""
        self.changed()
        yield
        self._before = self._states()


def _files_in(folder: str) -> Iterator[os.DirEntry[str]]:
    """Yield the files and links below a folder, other than those in the caches of JavaScript tools."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif not (entry.name in PACKAGE_CACHES and folder.endswith("node_modules")):
                yield from _files_in(entry.path)


def _state(entry: os.DirEntry[str]) -> _FileState:
    """Return numbers that change when a file is written."""
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError:
        return 0, 0, 0
    # A program cannot set the change time back. But it also moves when uv or pnpm links the file into another project.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns if status.st_nlink == 1 else 0
