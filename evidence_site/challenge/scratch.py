"""Manages the temporary folder, outside the checkout, that holds the copies in which mutants are tested."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from evidence_site.challenge import watchdog

_PREFIX = "evidence-site-challenge-"


class Stopped(Exception):
    """Raised when the time budget is spent or the user interrupts. The results of running tests are then void."""


@dataclass
class Scratch:
    """A temporary folder for copies of the checkout, with the watchdog process that guards the tests in it."""

    folder: Path
    _watchdog: "subprocess.Popen[bytes]"
    _stopped: threading.Event = field(default_factory=threading.Event)

    def stop(self) -> None:
        """Tell the watchdog to kill all running tests, and make every later `check` raise Stopped."""
        self._stopped.set()
        with suppress(OSError, ValueError):
            if self._watchdog.stdin:
                self._watchdog.stdin.write(b"\n")

    def check(self) -> None:
        """Raise Stopped if mutation testing has been told to stop, by a call of `stop`."""
        if self._stopped.is_set():
            raise Stopped


@contextmanager
def scratch_folder(most_bytes: int) -> Iterator[Scratch]:
    """Create a temporary folder and start its watchdog, which deletes the folder when the `with` block ends.

    `most_bytes` is the memory that the processes of one copy may take together.
    """
    _clear_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    words = [sys.executable, "-P", watchdog.__file__, str(folder), str(most_bytes)]
    with (
        subprocess.Popen(
            words, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        ) as process,
        FileLock(folder / "lock"),
    ):
        (folder / "in-use").touch()
        yield Scratch(folder, process)


def _clear_abandoned() -> None:
    """Delete the scratch folders of earlier runs that were killed together with their watchdog.

    A run that is still alive holds its folder's lock, and is left alone.
    """
    for mark in Path(tempfile.gettempdir()).resolve().glob(f"{_PREFIX}*/in-use"):
        with suppress(OSError):
            is_ours = not mark.parent.is_symlink() and (
                sys.platform == "win32" or mark.parent.stat().st_uid == os.getuid()
            )
            if is_ours:
                with FileLock(mark.with_name("lock"), blocking=False):
                    watchdog.clear(mark.parent)
