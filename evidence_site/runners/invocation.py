"""A test process to start, and the report file that it leaves."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# Some runners choose the format by the name of the file.
SUFFIXES = {
    "junit": ".xml",
    "trx": ".trx",
    "go-json": ".jsonl",
    "tap": ".tap",
    **dict.fromkeys(("ctrf", "jest-json", "vitest-json", "cases"), ".json"),
    "tsv": ".tsv",
    "cargo": ".txt",
}
_PLACEHOLDER = re.compile(r"\{(report|reporter|reporter_url|scratch|path|stem|case)\}")


class CannotStart(Exception):
    """A test tool is installed, but cannot start its tests. The message gives the cause and the remedy.

    Unlike `Missing`, this is recorded as an error of the tests, so that no older pass stands.
    """


@dataclass(frozen=True)
class ReportFile:
    """The bytes of one test report, with what is known about the run that wrote it."""

    name: str
    data: bytes
    # `run` started the runner and gave it no extra arguments, so nothing of ours filtered it.
    unfiltered: bool = False
    # `run` started the runner with an option that is known to filter.
    filtered: bool = False
    # `run` saw the runner end, so a report with no cases is not one that was cut short.
    from_run: bool = False
    exit_code: int | None = None
    # Where the repository is on this machine, for the absolute paths of a run made here.
    checkout: str = ""


@dataclass(frozen=True)
class Invocation:
    """One test process to start, and where to find its report. It is never run through a shell."""

    words: Sequence[str]
    # Where its report will be: a file, or a folder whose files are all reports.
    report: Path
    environment: dict[str, str] = field(default_factory=dict)
    # What it prints is saved as the report: "stdout", "stderr", or "both" merged.
    capture: str | None = None
    # Globs, from the runner's root, of reports that go where the runner likes. Only fresh ones count.
    leaves: Sequence[str] = ()
    # The test file that it was started on, for a report that does not say.
    path: str = ""
    # What to show in place of a captured line that is not meant for people.
    shown: Callable[[bytes], bytes] | None = None
    # Where what is captured goes, if it is not the report.
    log: Path | None = None
    # Its report goes through `Preset.annotate`, as does that of one with a `path`.
    annotated: bool = False
    # Put above its report, to say what only this run knows.
    heading: bytes = b""


def fill(template: Sequence[str], values: dict[str, str]) -> list[str]:
    """Replace placeholders such as `{path}` in each word of a command.

    It makes one pass, so a value that looks like a placeholder stays as it is.
    """
    return [_PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word) for word in template]
