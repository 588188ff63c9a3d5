"""A separate process that limits the tests' memory, and ends their processes even if `challenge` itself is killed.

A line on its standard input tells it to end all test processes. When that input closes, it also removes the scratch
folder.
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
    """Finds the running processes that were started for tests in one scratch folder, and their descendants."""

    def __init__(self, scratch: Path) -> None:
        self._prefix = f"{scratch}{os.sep}"
        self._ours: dict[int, tuple[str, psutil.Process]] = {}
        self._looks: dict[int, int] = {}

    def by_copy(self) -> dict[str, list[psutil.Process]]:
        """Look for new test processes, and return all of them, grouped by the scratch copy of the checkout in which
        they work.
        """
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
    """Return a process's resident memory in bytes, or 0 if it is gone."""
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def clear(scratch: Path, processes: Processes | None = None) -> None:
    """Kill every process that works in the scratch folder, and then delete the folder."""
    processes = processes or Processes(scratch)
    # One may start another as it is being ended.
    for _ in range(_LOOKS):
        if not (living := [one for group in processes.by_copy().values() for one in group if _memory(one)]):
            break
        _kill(living)
        time.sleep(_PAUSE)
    shutil.rmtree(scratch, ignore_errors=True)


def watch(scratch: Path, most_bytes: int) -> None:
    """Until standard input closes, kill the processes of each scratch copy of the checkout that uses more than
    `most_bytes`. Then clean up.
    """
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
