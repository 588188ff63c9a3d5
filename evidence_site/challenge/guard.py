"""Watches the tests' processes from a process of its own, so that none outlives a `challenge` that was killed.

A line on its input means that all are to be ended. When its input closes, it also removes the scratch folder.
"""

import os
import shutil
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

# In the environment of each process that is started for a test: the copy that it works in.
COPY_VARIABLE = "EVIDENCE_SITE_COPY"
# Left beside a copy whose processes took too much memory.
TOO_LARGE = "too-large"
_PAUSE = 0.1
# Between its fork and its exec, a process has its parent's environment.
_LOOKS = 5


class Processes:
    def __init__(self, scratch: Path) -> None:
        self._prefix = f"{scratch}{os.sep}"
        self._ours: dict[int, tuple[str, psutil.Process]] = {}
        self._looks: dict[int, int] = {}

    def by_copy(self) -> dict[str, list[psutil.Process]]:
        self._looks = {number: self._looks.get(number, 0) + 1 for number in psutil.pids()}
        self._ours = {number: known for number, known in self._ours.items() if number in self._looks}
        for number, looks in self._looks.items():
            if looks <= _LOOKS and number not in self._ours:
                with suppress(psutil.Error, OSError):
                    process = psutil.Process(number)
                    parent = self._ours.get(process.ppid())
                    copy = parent[0] if parent else process.environ().get(COPY_VARIABLE, "")
                    if copy.startswith(self._prefix):
                        self._ours[number] = copy, process
        found = defaultdict(list)
        for copy, process in self._ours.values():
            found[copy].append(process)
        return found


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def clear(scratch: Path, processes: Processes | None = None) -> None:
    processes = processes or Processes(scratch)
    # One may start another as it is being ended.
    for _ in range(_LOOKS):
        if not (living := [one for group in processes.by_copy().values() for one in group if _memory(one)]):
            break
        _kill(living)
        time.sleep(_PAUSE)
    shutil.rmtree(scratch, ignore_errors=True)


def watch(scratch: Path, most_bytes: int) -> None:
    stopping, closed, processes = threading.Event(), threading.Event(), Processes(scratch)

    def listen() -> None:
        for _ in sys.stdin:
            stopping.set()
        closed.set()

    threading.Thread(target=listen, daemon=True).start()
    while not closed.wait(_PAUSE):
        for copy, group in processes.by_copy().items():
            if stopping.is_set():
                _kill(group)
            elif sum(map(_memory, group)) > most_bytes:
                Path(copy).parent.with_name(TOO_LARGE).touch()
                _kill(group)
    clear(scratch, processes)


if __name__ == "__main__":
    watch(Path(sys.argv[1]), int(sys.argv[2]))
