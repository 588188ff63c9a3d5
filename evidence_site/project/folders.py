"""Replaces a whole folder atomically, so that a reader finds either the old one or the new one, even after a kill."""

import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evidence_site.model.errors import Refused
from evidence_site.project.files import SCRATCH_SUFFIX

_AT_FDCWD = -100
_EXCHANGE = 2


@contextmanager
def replacing_folder(target: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield an empty folder to fill, which replaces `target` when the block ends without an error.

    Raises Refused if `target` has files and `is_ours` does not recognise them as written by this program.
    """
    from filelock import FileLock

    if target.is_symlink() or target.is_file():
        raise Refused(f"{target} is a file or a link, so it is left alone. Name another folder.")
    if target.is_dir() and any(target.iterdir()) and not is_ours(target):
        raise Refused(
            f"{target} holds files that evidence-site did not write, so it is left alone. "
            "Move it away, or name another folder."
        )
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    fresh = target.with_name(f".{target.name}.new{SCRATCH_SUFFIX}")
    with FileLock(_lock_for(target)):
        shutil.rmtree(fresh, ignore_errors=True)
        fresh.mkdir()
        try:
            yield fresh
            _swap_in(fresh, target)
        except OSError as error:
            # A failed write names no file, and the folder beside the target is about to go.
            error.filename = str(error.filename or fresh).replace(str(fresh), str(target))
            raise
        finally:
            shutil.rmtree(fresh, ignore_errors=True)


def _lock_for(target: Path) -> Path:
    """Return the path of a folder's lock file. It lies in the temporary folder, so it is never published."""
    name = uuid.uuid5(uuid.NAMESPACE_URL, f"{Path.home()}:{target.as_uri()}").hex
    return Path(tempfile.gettempdir(), f"evidence-site-{name}.lock")


def _swap_in(fresh: Path, target: Path) -> None:
    """Put the folder `fresh` in the place of `target`, in one step where the system allows."""
    if not target.exists():
        fresh.rename(target)
    elif not _exchange(fresh, target):
        old = target.with_name(f".{target.name}.old{SCRATCH_SUFFIX}")
        shutil.rmtree(old, ignore_errors=True)
        target.rename(old)
        try:
            fresh.rename(target)
        except BaseException:
            old.rename(target)
            raise
        shutil.rmtree(old, ignore_errors=True)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one system call, as Linux and macOS can, and return whether that worked."""
    import ctypes

    one, other = os.fsencode(first), os.fsencode(second)
    library = None if sys.platform == "win32" else ctypes.CDLL(None)
    if call := getattr(library, "renameat2", None):
        return bool(call(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE) == 0)
    if call := getattr(library, "renamex_np", None):
        return bool(call(one, other, _EXCHANGE) == 0)
    return False
