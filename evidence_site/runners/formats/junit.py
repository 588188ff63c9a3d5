"""Parse JUnit XML reports in their many dialects, as a stream, so that a large report takes little memory."""

from dataclasses import dataclass, field

from evidence_site.model import limits
from evidence_site.model.cases import Case, ParsedReport
from evidence_site.model.errors import Refused
from evidence_site.model.states import Declined, Outcome
from evidence_site.runners.formats.common import (
    append_bounded,
    is_above_zero,
    seconds_from,
    unknown_status_reason,
    without_colour,
)
from evidence_site.runners.formats.xml_stream import stream_xml

# Keys of `Case.details`. A property is there as "property NAME".
SUITE_FILE, SUITE_NUMBER, OUTPUT = "suite file", "suite number", "output"

# PHPUnit writes `warning` for a test that it could not run, among others.
_RESULTS = {"failure": Outcome.FAIL, "error": Outcome.ERROR, "skipped": Outcome.SKIP, "warning": Outcome.SKIP}
_RETRIES = ("flakyFailure", "flakyError")
_FAILED_RETRIES = ("rerunFailure", "rerunError")
_WORST_FIRST = (Outcome.TIMEOUT, Outcome.ERROR, Outcome.FAIL, Outcome.SKIP)
_DECLINED = {"todo": Declined.TODO, "pytest.xfail": Declined.EXPECTED_TO_FAIL}
_SUITES = ("testsuites", "testsuite")
# What `status` and `result` say in the dialects that may write no child element. Any other word is an error.
_STATUSES = {
    # GoogleTest, CTest and Bazel write `run` or `completed`, and add a child element if the test failed.
    **dict.fromkeys(("", "ok", "pass", "passed", "success", "run", "completed"), Outcome.PASS),
    # behave writes the first for a scenario that never ran, and GUT the second for a test that checked nothing.
    **dict.fromkeys(("untested", "no asserts"), Outcome.SKIP),
    **dict.fromkeys(("notrun", "disabled", "skip", "skipped", "suppressed", "ignored", "pending"), Outcome.SKIP),
    **dict.fromkeys(("fail", "failed", "failure"), Outcome.FAIL),
    "error": Outcome.ERROR,
    "timeout": Outcome.TIMEOUT,
}


@dataclass
class JUnitReport(ParsedReport):
    """A parsed JUnit report, which also keeps its root tag and the attributes of its suites."""

    # The attributes of each `testsuite`. Its counts often disagree with the cases.
    headers: list[dict[str, str]] = field(default_factory=list)
    root: str = ""


def read_junit(data: bytes, name: str) -> JUnitReport:
    reader = _JUnitReader(name)
    stream_xml(data, name, reader.start, reader.end, reader.text)
    return reader.report


class _JUnitReader:
    """The XML callbacks that build a `JUnitReport`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.report = JUnitReport("junit")
        self.suites: tuple[str, ...] = ()
        # For each open suite, the details that its cases share.
        self.shared: list[dict[str, str]] = [{}]
        self.root_suite_file = ""
        # For each open suite: whether its totals count a failure, and how many cases had shown one by its start.
        self.totals: list[tuple[bool, int]] = []
        self.failures_shown = 0
        self.case: Case | None = None
        self.results: list[Outcome] = []
        self.unknown_status = ""
        # The open child of the case whose text is wanted, or a retry, inside which none is.
        self.inside = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.report.root:
            if tag not in _SUITES:
                raise Refused(f"{self.name}:1: this is not a JUnit report; it starts with <{tag}>.")
            self.report.root = tag
        if tag in _SUITES:
            self.totals.append(
                (any(map(is_above_zero, map(attributes.get, ("failures", "errors")))), self.failures_shown)
            )
        if tag == "testcase":
            self.start_case(attributes)
        elif tag == "testsuite":
            self.start_suite(attributes)
        elif self.case is None:
            if tag in ("failure", "error"):
                self.report.failure = "its report has a failure that belongs to no test"
        elif not self.inside:
            self.start_child(self.case, tag, attributes)

    def start_suite(self, attributes: dict[str, str]) -> None:
        name, file = attributes.get("name", ""), attributes.get("file") or attributes.get("filepath", "")
        # Cypress names the file once, on a sibling that comes first.
        if name == "Root Suite":
            self.root_suite_file = file
        file = file or self.shared[-1].get(SUITE_FILE) or self.root_suite_file
        self.suites += (name,)
        self.shared.append({SUITE_FILE: file, SUITE_NUMBER: str(len(self.report.headers))})
        self.report.headers.append(attributes)

    def start_case(self, attributes: dict[str, str]) -> None:
        self.results, self.inside, self.unknown_status = [], "", ""
        self.case = Case(
            name=attributes.get("name", ""),
            outcome=Outcome.PASS,
            seconds=seconds_from(attributes.get("time", 0)),
            file=attributes.get("file") or self.shared[-1].get(SUITE_FILE, ""),
            classname=attributes.get("classname", ""),
            suites=self.suites,
            details=self.shared[-1],
        )
        for key in ("status", "result"):
            status = attributes.get(key, "").strip().lower()
            if status not in _STATUSES:
                self.unknown_status = status
            elif _STATUSES[status] is not Outcome.PASS:
                self.results.append(_STATUSES[status])
        self.report.cases.append(self.case)

    def start_child(self, case: Case, tag: str, attributes: dict[str, str]) -> None:
        if tag in _RESULTS:
            self.results.append(_RESULTS[tag])
            if tag == "skipped":
                case.declined = _DECLINED.get(attributes.get("type", ""), Declined.SKIPPED)
            if _RESULTS[tag] is _worst(self.results):
                self.inside = tag
                case.message = attributes.get("message", "") + "\n"
        elif tag == "property":
            _note(case, f"property {attributes.get('name')}", attributes.get("value", ""))
        elif tag in (*_RETRIES, *_FAILED_RETRIES, "system-out"):
            self.inside = tag
            case.flaky = case.flaky or tag != "system-out"

    def end(self, tag: str) -> None:
        if tag in _SUITES and self.totals.pop() == (True, self.failures_shown):
            self.report.failure = "its totals count a failure that none of its tests shows"
        if tag == self.inside:
            self.inside = ""
        elif tag == "testcase" and self.case:
            if self.results:
                self.case.outcome, self.case.flaky = _worst(self.results), False
                self.case.message = without_colour(self.case.message).strip()
            elif self.unknown_status:
                self.case.outcome, self.case.flaky = Outcome.ERROR, False
                self.case.reason = unknown_status_reason(self.unknown_status)
            # Totals may count the attempts of a test that passed in the end.
            self.failures_shown += self.case.outcome.failed or self.case.flaky
            self.case = None
        elif tag == "testsuite":
            self.suites = self.suites[:-1]
            self.shared.pop()

    def text(self, text: str) -> None:
        if not self.inside or self.case is None:
            return
        if self.inside == "system-out":
            # The end of it, where a test harness says how it finished.
            earlier = (self.case.details or {}).get(OUTPUT, "")
            _note(self.case, OUTPUT, (earlier + text)[-limits.FAILURE_MESSAGE_CHARACTERS :])
        elif self.inside in _RESULTS:
            self.case.message = append_bounded(self.case.message, text)


def _worst(results: list[Outcome]) -> Outcome:
    return min(results, key=_WORST_FIRST.index)


def _note(case: Case, key: str, value: str) -> None:
    """Set one key in a test case's `details`. It copies the dict, because the cases of a suite start out sharing
    one.
    """
    case.details = {**(case.details or {}), key: value}
