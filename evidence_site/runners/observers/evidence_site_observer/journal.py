"""The tracer's log file for one process.

Each line names an owner, such as a test or a module, and then what it used. Each item starts with a letter for its
kind.
"""

from __future__ import annotations

import os

# Bound now, because a test may replace what is in `os`.
from os import access, close, getpid, getppid, kill, listdir, write
from os import open as open_file

FOLDER_VARIABLE = "EVIDENCE_SITE_OBSERVER"
_PARENT_VARIABLE = "EVIDENCE_SITE_PARENT"
# Lists of paths that `run` leaves in the log folder.
SETTINGS, TEST_SIDE = "settings", "test-side"
SEPARATOR, NEWLINE = "\0", "\1"

# Owners. A module owns what ran while it was imported, and a caching function what ran beneath it.
SHARED, FILE, FIXTURE, TEST, MODULE, CACHING = "shared", "file:", "fixture:", "test:", "module:", "caching:"
# Lines about the process itself.
BEGUN, CODE, RUNNER, IMPORT_FOLDERS, BROKEN = "begun", "code", "runner", "folders", "broken"
# Kinds.
EXECUTED, LOADED, OPENED, PROBED, LISTED, IMPORTED, NAMED, USES = "f", "m", "o", "s", "l", "i", "w", "u"
SPAWNED, ANSWERED, CHILD, ESCAPED, ENDED = "p", "q", "c", "x", "e"

_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Journal:
    """Writes the log of one process, and keeps track of the child processes that write their own."""

    def __init__(self, folder: str) -> None:
        self.folder, self.path = folder, f"{folder}/{_parent()}-{getpid()}.log"
        self.waiting: list[tuple[str, str]] = []
        # A process that runs no tests may be killed at any moment, so it writes each thing at once.
        self.is_runner = False

    def begin(self) -> None:
        """Start this process's log. It is called again after a fork, so that the child gets a log of its own."""
        if not self.path.endswith(f"-{getpid()}.log"):
            Journal.__init__(self, self.folder)
        # The owner of each child process that has not yet begun its log.
        self.unanswered: list[str] = []
        # After an `exec`, the log and the children are those of the program that this one replaced.
        self.children = self._child_logs() if access(self.path, os.F_OK) else set()
        self.living: list[str] = []
        self._write(f"{BEGUN}\n")

    def _child_logs(self) -> set[str]:
        return {name for name in listdir(self.folder) if name.startswith(f"{getpid()}-")}

    def announce_runner(self) -> None:
        """Log that this process runs tests. From then on entries are buffered until `flush`."""
        if not self.is_runner:
            self.note(RUNNER, "")
            self.is_runner = True

    def note(self, owner: str, item: str) -> None:
        """Log that `owner`, such as a test or a fixture, used `item`, such as a file or a function."""
        self.waiting.append((owner, item))
        if not self.is_runner:
            self.flush()

    def flush(self) -> None:
        if not self.waiting:
            return
        waiting, self.waiting = self.waiting, []
        lines: dict[str, list[str]] = {}
        for owner, item in dict.fromkeys(waiting):
            lines.setdefault(owner, [owner]).append(item)
        if not self._write("".join(SEPARATOR.join(line).replace("\n", NEWLINE) + "\n" for line in lines.values())):
            self.waiting[:0] = waiting

    def _write(self, text: str) -> bool:
        """Append text to the log file, and return whether that worked.

        The file is not held open, since a test may count or close file descriptors.
        """
        try:
            descriptor = open_file(self.path, _APPEND, 0o666)
            try:
                data = text.encode("utf-8", "surrogatepass")
                while data:
                    data = data[write(descriptor, data) :]
            finally:
                close(descriptor)
        except OSError:
            return False
        return True

    def spawned(self, owner: str) -> None:
        """Log that `owner`, such as a test or a fixture, started a Python child process, which is expected to begin a
        log of its own.
        """
        self.unanswered.append(owner)
        self.note(owner, SPAWNED)

    def claim_children(self, context: str) -> None:
        """Attribute new child processes to the tests or fixtures that started them, and those still running to
        `context`, the current test or fixture, too.
        """
        for child in self.living:
            self.note(context, CHILD + child)
        if self.unanswered:
            new = self._child_logs() - self.children
            self.children |= new
            for owner in set(self.unanswered):
                for child in new:
                    self.note(owner, CHILD + child)
            if len(new) >= len(self.unanswered) or set(self.unanswered) == {SHARED}:
                for owner in self.unanswered[: len(new)]:
                    self.note(owner, ANSWERED)
                del self.unanswered[: len(new)]
            self.living += new
            # Workers may take their time to start. Any other child that has no log by now has escaped.
            self.unanswered = [owner for owner in self.unanswered if owner == SHARED]
        self.living = [child for child in self.living if _is_running(child)]


def _parent() -> str:
    """Return the process id of the parent Python process.

    On Windows a virtual environment's launcher stands between the two, so each Python passes its id on in a variable.
    """
    if os.name != "nt":
        return str(getppid())
    parent, os.environ[_PARENT_VARIABLE] = os.environ.get(_PARENT_VARIABLE, "0"), str(getpid())
    return parent


def _is_running(log: str) -> bool:
    """Return whether the process that writes the named log is still alive. On Windows it is assumed to be."""
    try:
        if os.name != "nt":
            kill(int(log.partition("-")[2].partition(".")[0]), 0)
    except OSError:
        return False
    return True
