"""Runs a test runner as a subprocess, and stops it with all its children on a timeout or an interrupt."""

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
    """Run a command in `folder`, and return its exit status, or None if it timed out.

    Its output is shown on the file descriptor `echo`. Raises OutputLost if that output is its report and could not be
    saved.
    """
    complaints = STDERR if echo == STDOUT else echo
    # The runner has its own session, so a cancelled CI job or a closed terminal must reach it through us.
    with signal_handler(("SIGTERM", "SIGHUP"), signal.default_int_handler):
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


class OutputLost(Exception):
    """A runner's output, which is its report, could not be written to a file."""


class _OutputCopier:
    """Copies a process's output to a file and to the terminal, in two threads.

    Saving never waits for showing, so a slow terminal cannot cost the end of a report.
    """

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
            raise OutputLost(self._error.strerror)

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
    """Terminate a process and all its descendants, and kill those that are left after a grace period.

    A second interrupt only shortens that period.
    """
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
        with signal_handler(("SIGINT", "SIGTERM", "SIGHUP"), signal.SIG_IGN):
            for survivor in family:
                with suppress(psutil.Error):
                    survivor.kill()
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def signal_handler(names: Sequence[str], handler: Any) -> Iterator[None]:
    """Install a handler for the named signals while the block runs. Outside the main thread it does nothing."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in names if is_main and hasattr(signal, name)]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
