"""Drives the command line through a real pseudo-terminal, as a person would."""

import contextlib
import os
import select
import subprocess
import sys
import time

import click

_PATIENCE_SECONDS = 60


class Terminal:
    """A running command whose controlling terminal is ours, so that Ctrl-C is a real key press."""

    def __init__(self, folder, *words):
        import pty

        self._master, slave = pty.openpty()
        program = "import os; os.login_tty(0); from evidence_site.cli import main; main()"
        environment = os.environ | {"COLUMNS": "110", "LINES": "40"}
        self.process = subprocess.Popen(
            [sys.executable, "-c", program, *words],
            cwd=folder,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=environment,
        )
        os.close(slave)
        self._unread = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def until(self, text):
        """Return what is printed up to and including `text`, without colours."""
        while text not in self._unread:
            assert select.select([self._master], [], [], _PATIENCE_SECONDS)[0], self._unread
            try:
                printed = os.read(self._master, 65536)
            except OSError:
                printed = b""
            assert printed, f"It ended without printing {text!r}:\n{self._unread}"
            self._unread += printed.decode(errors="replace")
        seen, _, self._unread = self._unread.partition(text)
        return click.unstyle(seen + text).replace("\r\n", "\n")

    def rest(self):
        """Return all that is printed until the command ends, without colours."""
        printed = b""
        with contextlib.suppress(OSError):
            while select.select([self._master], [], [], _PATIENCE_SECONDS)[0] and (
                more := os.read(self._master, 65536)
            ):
                printed += more
        return click.unstyle(self._unread + printed.decode(errors="replace")).replace("\r\n", "\n")

    def question(self):
        """Return what is printed before the next question, once the command is waiting for a key."""
        import termios

        seen, deadline = self.until("? more keys: "), time.monotonic() + _PATIENCE_SECONDS
        while termios.tcgetattr(self._master)[3] & termios.ICANON:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return seen

    def type(self, keys):
        os.write(self._master, keys.encode())

    def press(self, key):
        """Wait for the next question, answer it with a key, and return what was printed before it."""
        seen = self.question()
        self.type(key)
        return seen
