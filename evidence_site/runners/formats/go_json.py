"""Parse the stream of JSON events that `go test -json` prints."""

import json
import re
from dataclasses import dataclass, field

from evidence_site.model.cases import Case, ParsedReport
from evidence_site.model.errors import Refused
from evidence_site.model.states import Outcome
from evidence_site.runners.formats.common import append_bounded, json_text, seconds_from, without_colour

_OUTCOMES = {"pass": Outcome.PASS, "fail": Outcome.FAIL, "skip": Outcome.SKIP}
# The line with which the go command sums up a package.
_SUMMARY = re.compile(r"(ok|FAIL) *\t(\S+)[\t ](.*)")
_FRAMING = ("=== ", "--- ")


@dataclass
class GoPackageEvents:
    """The results of one run of one Go package. A tool that reruns failures adds further runs to the stream."""

    name: str
    # The latest result of each test.
    tests: dict[str, Case] = field(default_factory=dict)
    # Those that failed in this run, though perhaps not the last time that `-count` repeated them.
    failed: dict[str, Case] = field(default_factory=dict)
    outcome: Outcome | None = None
    # The test that was still running when the process ended.
    cut_short: str | None = None
    summed_up: bool = False
    cached: bool = False
    timed_out: bool = False
    build_failed: bool = False
    output: str = ""


@dataclass
class GoReport(ParsedReport):
    """A parsed `go test -json` report, which also keeps each run of each package."""

    packages: list[GoPackageEvents] = field(default_factory=list)


def read_go_json(data: bytes, name: str) -> GoReport:
    reader = _GoReader()
    lines = json_text(data, name).rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        if (event := _event_in(line)) is not None:
            reader.take(event)
        elif line.startswith('{"') and number == len(lines):
            raise Refused(f"{name}:{number}: the report is truncated in the middle of an event. Run the tests again.")
        elif (summary := _SUMMARY.match(without_colour(line))) and summary[3].strip().endswith("failed]"):
            # Before Go 1.24, a package that does not build gets no event.
            reader.take({"Action": "fail", "Package": summary[2], "FailedBuild": summary[2]})
    if not reader.packages:
        raise Refused(f"{name}:1: this is not what `go test -json` prints. Save it with `go test -json ./... > FILE`.")

    latest: dict[tuple[str, str], Case] = {}
    failed = {(package.name, test) for package in reader.packages for test in package.failed}
    for package in reader.packages:
        for test, case in package.tests.items():
            case.flaky = case.outcome is Outcome.PASS and (package.name, test) in failed
            latest[package.name, test] = case
    return GoReport("go-json", list(latest.values()), packages=reader.packages)


def _event_in(line: str) -> dict[str, object] | None:
    """Return the JSON event on a line of output, or None if it has none. Other text may come before the event."""
    start = max(line.find('{"Time":'), 0) or line.find("{")
    if start < 0:
        return None
    try:
        event, _ = _DECODER.raw_decode(line, start)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) and "Action" in event else None


_DECODER = json.JSONDecoder()


class _GoReader:
    """Accumulates `go test -json` events into results for each package."""

    def __init__(self) -> None:
        self.packages: list[GoPackageEvents] = []
        self.open: dict[str, GoPackageEvents] = {}
        self.build_output: dict[str, str] = {}

    def take(self, event: dict[str, object]) -> None:
        action, name, test, output = (str(event.get(key) or "") for key in ("Action", "Package", "Test", "Output"))
        if action == "build-output":
            target = str(event.get("ImportPath"))
            self.build_output[target] = append_bounded(self.build_output.get(target, ""), output)
        if not name:
            return
        if name not in self.open or action == "start":
            self.open[name] = GoPackageEvents(name)
            self.packages.append(self.open[name])
        package = self.open[name]
        if action == "output":
            self.take_output(package, test, without_colour(output))
        elif test:
            self.take_for_test(package, test, action, seconds_from(event.get("Elapsed")))
        elif action in _OUTCOMES:
            package.outcome = _OUTCOMES[action]
            if failed_build := event.get("FailedBuild"):
                package.build_failed, package.output = True, self.build_output.get(str(failed_build), "")
            del self.open[name]

    def take_output(self, package: GoPackageEvents, test: str, output: str) -> None:
        if (summary := _SUMMARY.match(output)) and summary[2] == package.name:
            package.summed_up, package.cached = True, summary[3].startswith("(cached)")
            package.build_failed = summary[3].endswith("failed]")
            package.cut_short = test or None
            if summary[1] == "FAIL":
                # The event that says so may be missing, if the report ends here.
                package.outcome = Outcome.FAIL
            return
        package.timed_out = package.timed_out or output.startswith("panic: test timed out")
        if test not in package.tests:
            package.output = append_bounded(package.output, output)
        elif not output.lstrip().startswith(_FRAMING):
            package.tests[test].message = append_bounded(package.tests[test].message, output.lstrip(" "))

    def take_for_test(self, package: GoPackageEvents, test: str, action: str, seconds: float) -> None:
        if action == "run" or (action in _OUTCOMES and test not in package.tests):
            package.tests[test] = Case(test, Outcome.ERROR, reason="it started and never ended", classname=package.name)
        if action in _OUTCOMES:
            case = package.tests[test]
            case.outcome, case.seconds, case.reason = _OUTCOMES[action], seconds, ""
            if case.outcome is Outcome.PASS:
                case.message = ""
            elif case.outcome is Outcome.FAIL:
                package.failed[test] = case
