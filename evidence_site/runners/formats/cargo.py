"""Parse the text that `cargo test` prints, with stderr merged into stdout."""

import re
from dataclasses import dataclass, field

from evidence_site.model.cases import Case, ParsedReport
from evidence_site.model.errors import Refused
from evidence_site.model.states import Outcome
from evidence_site.runners.formats.common import append_bounded, report_text, seconds_from, without_colour

# The line that `run` puts above the output of one package, which cargo itself does not name.
HEADING = "evidence-site ran the crate in "
# After a test that ended the process, the next header lands in the middle of its line.
_HEADER = re.compile(r"(?:^|\s)(?:Running (unittests )?(\S.{0,1000}?) \((.{1,1000})\)|Doc-tests (\S+))\s*$")
_ANNOUNCED = re.compile(r"running (\d{1,9}) tests?\s*$")
_TEST = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. ?(.*)")
_WORD = re.compile(r"(ok|FAILED|ignored)(?:, (.*)| <.*>)?\s*$")
_OUTPUT = re.compile(r"---- (.+) stdout ----")
_RESULT = re.compile(
    r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; \d+ measured; "
    r"(\d{1,9}) filtered out(?:; finished in ([\d.]+)s)?"
)
_OUTCOMES = {"ok": Outcome.PASS, "FAILED": Outcome.FAIL, "ignored": Outcome.SKIP}


@dataclass
class CargoTotals:
    """The counts in one `test result:` line."""

    passed: int
    failed: int
    ignored: int
    filtered: int
    seconds: float


@dataclass
class Target:
    """The results of one test binary. `kind` is "integration", "unit" or "doc"."""

    kind: str
    # Its root file, from its package's folder. Of doc tests, the crate's name.
    file: str
    # The name of its binary, which is the target's with underscores.
    binary: str = ""
    cases: list[Case] = field(default_factory=list)
    announced: int | None = None
    result: CargoTotals | None = None


@dataclass
class CargoReport(ParsedReport):
    """The parsed output of `cargo test`. Its cases are kept under `targets`, as their names depend on the binary."""

    targets: list[Target] = field(default_factory=list)
    # The folder of the one package that it is about, where `run` noted that.
    package: str | None = None


def read_cargo(data: bytes, name: str) -> CargoReport:
    reader = _CargoReader()
    for line in without_colour(report_text(data, name)).splitlines():
        reader.take(line)
    if not reader.targets:
        raise Refused(
            f"{name}:1: no `Running` line names a test binary, so either the build failed or this is not "
            "all that `cargo test` printed. Save it with `cargo test --no-fail-fast > FILE 2>&1`."
        )
    heading = data.partition(b"\n")[0].decode(errors="replace").rstrip()
    package = heading.removeprefix(HEADING) if heading.startswith(HEADING) else None
    # Its counts say whether a filter left tests out.
    return CargoReport("cargo", lists_all=True, targets=reader.targets, package=package)


class _CargoReader:
    """A state machine that reads the output of `cargo test` line by line."""

    def __init__(self) -> None:
        self.targets: list[Target] = []
        self.open: Target | None = None
        self.running: str | None = None
        self.in_failures = False
        self.explained: Case | None = None

    def take(self, line: str) -> None:
        """Read one line, which may start a new test binary or belong to the current one."""
        if ("Running " in line or "Doc-tests " in line) and (header := _HEADER.search(line)):
            kind = "doc" if header[4] else "unit" if header[1] else "integration"
            self.open = Target(kind, header[4] or header[2].replace("\\", "/"))
            self.open.binary = header[4] or re.split(r"[/\\]", header[3])[-1].rpartition("-")[0]
            self.targets.append(self.open)
            self.running, self.in_failures, self.explained = None, False, None
        elif not self.open and self.targets and self.targets[-1].kind == "doc" and _ANNOUNCED.match(line):
            # Examples that cannot share a binary are run after those that can, under the same header.
            self.take(f"Doc-tests {self.targets[-1].file}")
        elif self.open:
            self.take_for(self.open, line)

    def take_for(self, target: Target, line: str) -> None:
        """Read one line of a test binary's output: a result, the totals, or part of a failure's text."""
        if result := _RESULT.match(line):
            passed, failed, ignored, filtered = map(int, result.groups()[:4])
            # A failing test's captured output may quote a result line, which the real one then follows.
            if not (self.in_failures and not failed):
                target.result = CargoTotals(passed, failed, ignored, filtered, seconds_from(result[5]))
                self.open = None
        elif self.in_failures:
            self.explain(target, line)
        elif announced := _ANNOUNCED.match(line):
            # A second announcement is another binary's, whose result must not go to this one.
            self.open = target if target.announced is None else None
            target.announced = int(announced[1])
        elif line == "failures:" and any(case.outcome.failed for case in target.cases):
            self.in_failures = True
        else:
            # With --nocapture a test's own output comes between its name and its word.
            if test := _TEST.match(line):
                self.running, line = test[1], test[2]
            if self.running and (word := _WORD.match(line)):
                target.cases.append(Case(self.running, _OUTCOMES[word[1]], message=word[2] or ""))
                self.running = None

    def explain(self, target: Target, line: str) -> None:
        """Add a line of the `failures:` section to the message of the test that it is about."""
        if output := _OUTPUT.match(line):
            self.explained = next((case for case in target.cases if case.name == output[1]), None)
        elif line == "failures:":
            self.explained = None
        elif self.explained:
            self.explained.message = append_bounded(self.explained.message, line + "\n")
