"""Starts a runner, and ends it with all its children when time is up or the user gives up."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

import psutil

from evidence_site.runners.invocation import Invocation

STDOUT, STDERR = 1, 2
_GRACE_SECONDS = 3


def execute(invocation: Invocation, folder: Path, timeout: float | None, echo: int) -> int | None:
    """The exit status, or None after a timeout. What the runner prints goes on to the descriptor `echo`.

    Raises Unsaved if its report is what it prints, and some of that was lost.
    """
    complaints = STDERR if echo == STDOUT else echo
    # The runner has its own session, so a cancelled CI job or a closed terminal must reach it through us.
    with handling(("SIGTERM", "SIGHUP"), signal.default_int_handler):
        process = subprocess.Popen(
            invocation.words,
            cwd=folder,
            env=os.environ | invocation.environment,
            stdout=subprocess.PIPE if invocation.capture in ("stdout", "both") else echo,
            stderr={"both": subprocess.STDOUT, "stderr": subprocess.PIPE}.get(invocation.capture or "", complaints),
            start_new_session=True,
        )
        copier = _OutputCopier(process.stdout or process.stderr, invocation, echo if process.stdout else complaints)
        try:
            copier.start()
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.returncode is None:
                _end_with_children(process)
        copier.finish()
        return status


class Unsaved(Exception):
    pass


class _OutputCopier:
    """Saving never waits for showing, so that a slow terminal cannot cost the end of a report."""

    def __init__(self, output: IO[bytes] | None, invocation: Invocation, echo: int) -> None:
        self._output, self._invocation, self._echo = output, invocation, echo
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._error: OSError | None = None
        self._saver, self._shower = (threading.Thread(target=job, daemon=True) for job in (self._save, self._show))

    def start(self) -> None:
        self._saver.start()
        self._shower.start()

    def finish(self) -> None:
        # A daemon that the tests left behind may hold the pipe open for ever.
        self._saver.join(_GRACE_SECONDS)
        self._lines.put(b"")
        self._shower.join()
        if self._error and not self._invocation.log:
            raise Unsaved(self._error.strerror)

    def _save(self) -> None:
        if self._output is None:
            return
        with self._output as output:
            try:
                with (self._invocation.log or self._invocation.report).open("wb") as saved:
                    for line in output:
                        self._lines.put(line)
                        saved.write(line)
                        saved.flush()
            except OSError as error:
                self._error = error
                for line in output:
                    self._lines.put(line)

    def _show(self) -> None:
        shown = self._invocation.shown
        for line in iter(self._lines.get, b""):
            with suppress(OSError):
                os.write(self._echo, shown(line) if shown else line)


def _end_with_children(process: "subprocess.Popen[bytes]") -> None:
    """A second interrupt only cuts short the time that they get to tidy up."""
    # The group holds orphans, and the tree holds children that left the group.
    family = []
    try:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
        for member in family:
            with suppress(psutil.Error):
                member.terminate()
        psutil.wait_procs(family, timeout=_GRACE_SECONDS)
    finally:
        with handling(("SIGINT", "SIGTERM", "SIGHUP"), signal.SIG_IGN):
            for survivor in family:
                with suppress(psutil.Error):
                    survivor.kill()
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def handling(names: Sequence[str], handler: Any) -> Iterator[None]:
    """Only the main thread gets signals."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in names if is_main and hasattr(signal, name)]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
