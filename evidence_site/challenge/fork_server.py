"""Saves the start-up time of Python tests: a runner collects them once, and then forks for each mutant."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evidence_site.challenge.breaks import Break
from evidence_site.model.cases import Case
from evidence_site.model.errors import EvidenceError
from evidence_site.model.ledger import TestKey
from evidence_site.runners.families.python import PythonRunner
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline import launching
from evidence_site.runners.pipeline.reading import read
from evidence_site.runners.runner import Launch

# On macOS, the system's libraries crash in a fork that does not go on to another program.
_CAN_FORK = sys.platform == "linux"
_SOCKET_VARIABLE = "EVIDENCE_SITE_FORKS"


class CannotFork(Exception):
    """Raised when tests cannot run in a fork, and need a newly started process."""


class ForkServer:
    """A waiting Python test process that has collected its tests, and forks a child to run some on request."""

    def __init__(self, launch: Launch, environment: Mapping[str, str], patience: float) -> None:
        """Start the test process, and wait up to `patience` seconds for it. Raises CannotFork if that fails."""
        runner = launch.runner
        if not (_CAN_FORK and isinstance(runner.preset, PythonRunner)) or runner.has_own_command or runner.build:
            raise CannotFork
        self._launch, self._preset = launch, runner.preset
        launch.scratch.mkdir()
        invocation = launching.plan(launch)[0]
        self._reports, address = invocation.report, str(launch.scratch / "s")
        self._process = subprocess.Popen(
            invocation.words,
            cwd=launch.folder,
            env={**os.environ, **environment, **invocation.environment, _SOCKET_VARIABLE: address},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            self._connection = self._connect(address, time.monotonic() + patience)
            start = time.monotonic()
            self.run([], None, patience)
        except (CannotFork, TimeoutError):
            self.close()
            raise CannotFork from None
        # What a fork costs that runs no test.
        self.overhead = time.monotonic() - start

    def _connect(self, address: str, deadline: float) -> socket.socket:
        if sys.platform == "win32":
            raise NotImplementedError
        while self._process.poll() is None and time.monotonic() < deadline:
            connection = socket.socket(socket.AF_UNIX)
            try:
                connection.connect(address)
            except OSError:
                connection.close()
                time.sleep(0.02)
            else:
                return connection
        raise CannotFork

    def run(self, tests: Sequence[TestKey], broken: Break | None, timeout: float) -> list[Case]:
        """Run these tests in a new fork, and return the result of each test case. Raises CannotFork or TimeoutError.

        The mutant `broken` must be written to the disk already.
        """
        launch = self._launch
        request: dict[str, Any] = {"needed": self._preset.needed(launch.runner, tests) or {"": []}, "seconds": timeout}
        if broken:
            if broken.function is None:
                raise CannotFork
            name = broken.function.name.rpartition(".")[2]
            request["broken"] = str(launch.checkout / broken.file), broken.function.whole.first_line, name
        try:
            self._connection.sendall(json.dumps(request).encode() + b"\n")
            answer = self._connection.recv(1)
        except OSError:
            raise CannotFork from None
        cases = [case for file in sorted(self._reports.iterdir()) for case in self._taken(file)]
        if answer == b"t":
            raise TimeoutError
        if answer != b"r":
            raise CannotFork
        return cases

    def _taken(self, file: Path) -> list[Case]:
        """Read the cases from a fork's report file, and delete the file. An unreadable report has none."""
        launch, data = self._launch, file.read_bytes()
        file.unlink()
        report = ReportFile(file.name, data, unfiltered=True, from_run=True, checkout=launch.checkout.as_posix())
        try:
            return read(launch.runner, report, launch.sources).cases
        except EvidenceError:
            return []

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()
        if sys.platform != "win32" and self.is_alive:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
