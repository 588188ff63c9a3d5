"""Parse the tracer's log files into a graph in which each test, fixture or module points to what it used."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from evidence_site.model.errors import EvidenceError
from evidence_site.runners.observers.evidence_site_observer import journal

MOST_BYTES = 1024**3
_BEGINNING = re.compile(f"^{journal.BEGUN}\n", re.MULTILINE)


class ObserverFailed(EvidenceError):
    """The dependency tracer left no logs that can be trusted. The message says why."""


class LoggedCode(NamedTuple):
    """Identifies a function or a module's top-level code by file, line and name, alike in every process."""

    path: str
    line: int
    name: str


@dataclass
class Process:
    """The parsed log of one traced process."""

    parent: str
    is_runner: bool = False
    # By owner. An executed function is a `LoggedCode`, and anything else is a letter for its kind and then its text.
    records: dict["Owner", set["str | LoggedCode"]] = field(default_factory=lambda: defaultdict(set))
    # By owner, how many more children it started than began a log.
    unanswered: dict["Owner", int] = field(default_factory=lambda: defaultdict(int))
    spawned: int = 0


# A caching function is identified by its code.
Owner = str | LoggedCode


@dataclass
class Logs:
    """The parsed logs of all the processes of one test run."""

    # By process id.
    processes: dict[str, Process] = field(default_factory=dict)
    words: dict[LoggedCode, set[str]] = field(default_factory=lambda: defaultdict(set))
    # The names under which each file was imported.
    module_names: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    import_folders: set[str] = field(default_factory=set)


def process_id(log_name: str) -> str:
    """Return the id of the process that wrote a log, from the log's file name."""
    return log_name.partition("-")[2].removesuffix(".log")


def read_logs(folder: Path) -> Logs:
    """Parse all the logs in a folder. Raise `ObserverFailed` if they are missing, too large or damaged."""
    files = sorted(folder.glob("*.log"))
    if not files:
        raise ObserverFailed("it was not loaded. It needs Python 3.9 or later, started without -I, -E or -S")
    if sum(file.stat().st_size for file in files) > MOST_BYTES:
        raise ObserverFailed(f"its logs are larger than {MOST_BYTES // 1024**3} GiB")
    logs = Logs()
    for file in files:
        try:
            _read(file, logs)
        except (ValueError, LookupError) as error:
            raise ObserverFailed("one of its logs is damaged") from error
    return logs


def _read(file: Path, logs: Logs) -> None:
    """Parse one log file into `logs`.

    A program that replaced another in the same process, as pytest replaces `poetry run`, is treated as its child.
    """
    parent, number = file.name.partition("-")[0], process_id(file.name)
    text = file.read_bytes().decode("utf-8", "surrogatepass")
    for program in _BEGINNING.split(text.removeprefix(f"{journal.BEGUN}\n")):
        _read_program(program, logs.processes.setdefault(number, Process(parent)), logs)
        parent, number = number, f"{number}+"


def _read_program(text: str, process: Process, logs: Logs) -> None:
    """Parse the part of a log that one program wrote into `process`, and add its functions to `logs`."""
    *lines, unfinished = text.split("\n")
    codes: dict[str, LoggedCode] = {}
    # Lines that were written together may come before the one that describes their code.
    split = [line.replace(journal.NEWLINE, "\n").split(journal.SEPARATOR) for line in lines]
    for description in (item for owner, *items in split if owner == journal.CODE for item in items):
        number, line, name, module, words, path = description.split(" ", 5)
        code = codes[journal.EXECUTED + number] = LoggedCode(path, int(line), name)
        logs.words[code].update(words.split(","))
        logs.module_names[path].add(module)

    def caching_function(text: str) -> LoggedCode:
        return codes[journal.EXECUTED + text.partition(journal.CACHING)[2]]

    for name, *items in split:
        if name == journal.BROKEN:
            raise ObserverFailed(f"it failed with {items[0]}")
        if name == journal.RUNNER:
            process.is_runner = True
        elif name == journal.IMPORT_FOLDERS:
            logs.import_folders.update(items)
        elif name != journal.CODE:
            owner = caching_function(name) if name.startswith(journal.CACHING) else name
            process.spawned += items.count(journal.SPAWNED)
            process.unanswered[owner] += items.count(journal.SPAWNED) - items.count(journal.ANSWERED)
            process.records[owner].update(
                codes[item] if item[0] == journal.EXECUTED else item
                for item in items
                if not item.startswith(journal.USES + journal.CACHING)
            )
            process.records[owner].update(
                caching_function(i) for i in items if i.startswith(journal.USES + journal.CACHING)
            )
    if unfinished:
        process.records[journal.SHARED].add(journal.ESCAPED)
