"""The folder, outside the checkout, in which everything is broken and run."""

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

from evidence_site.challenge import guard

_PREFIX = "evidence-site-challenge-"


class Stopped(Exception):
    """The budget is spent, or the user gave up. Whatever was running says nothing."""


@dataclass
class Scratch:
    folder: Path
    _guard: "subprocess.Popen[bytes]"
    _stopped: threading.Event = field(default_factory=threading.Event)

    def stop(self) -> None:
        self._stopped.set()
        with suppress(OSError, ValueError):
            if self._guard.stdin:
                self._guard.stdin.write(b"\n")

    def check(self) -> None:
        if self._stopped.is_set():
            raise Stopped


@contextmanager
def scratch_folder(most_bytes: int) -> Iterator[Scratch]:
    """`most_bytes` is the memory that the processes of one copy may take together."""
    _clear_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    words = [sys.executable, "-P", guard.__file__, str(folder), str(most_bytes)]
    with (
        subprocess.Popen(
            words, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        ) as process,
        FileLock(folder / "lock"),
    ):
        (folder / "in-use").touch()
        yield Scratch(folder, process)


def _clear_abandoned() -> None:
    """Those whose guard was killed too. A living run holds its folder's lock."""
    for mark in Path(tempfile.gettempdir()).resolve().glob(f"{_PREFIX}*/in-use"):
        with suppress(OSError):
            is_ours = not mark.parent.is_symlink() and (
                sys.platform == "win32" or mark.parent.stat().st_uid == os.getuid()
            )
            if is_ours:
                with FileLock(mark.with_name("lock"), blocking=False):
                    guard.clear(mark.parent)
