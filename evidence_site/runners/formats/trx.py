"""Parse Visual Studio's TRX reports, which `dotnet test --logger trx` writes."""

from evidence_site.model.cases import Case, ParsedReport, without_parameters
from evidence_site.model.errors import Refused
from evidence_site.model.states import Outcome
from evidence_site.runners.formats.common import append_bounded, is_above_zero, seconds_from
from evidence_site.runners.formats.xml_stream import stream_xml

# The key of `Case.details` that has the test's method, where its name is only a display name.
METHOD = "method"

_TEST_ID = "test id"
_OUTCOMES = {
    "passed": Outcome.PASS,
    "failed": Outcome.FAIL,
    "notexecuted": Outcome.SKIP,
    "inconclusive": Outcome.SKIP,
    "timeout": Outcome.TIMEOUT,
}
_GOOD_ENDINGS = ("completed", "passed", "warning", "inconclusive")
# Test hosts that die are reported only in the text of a `RunInfo`.
_ABORTED = "test run was aborted"


def read_trx(data: bytes, name: str) -> ParsedReport:
    reader = _TrxReader(name)
    stream_xml(data, name, reader.start, reader.end, reader.text)
    report = reader.report
    for case in (*report.cases, *report.parents):
        method = reader.methods.get((case.details or {})[_TEST_ID], {})
        # The class may be followed by its assembly.
        case.classname = without_parameters(method.get("className", "")).partition(",")[0].strip()
        case.details = {METHOD: method.get("name", "")}
    if reader.failed:
        report.note_failed_run("its report says that the run failed")
    return report


class _TrxReader:
    """The XML callbacks that collect the results and method names of a TRX report."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.report = ParsedReport("trx")
        self.tags: list[str] = []
        self.open: list[Case] = []
        self.has_children: set[int] = set()
        self.failed = False
        self.test_id = ""
        self.methods: dict[str, dict[str, str]] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.tags and tag != "TestRun":
            raise Refused(f"{self.name}:1: this is not a TRX report; it starts with <{tag}>.")
        self.tags.append(tag)
        outcome = attributes.get("outcome", "").lower()
        if tag == "UnitTestResult":
            self.has_children.add(len(self.open))
            self.open.append(
                Case(
                    name=attributes.get("testName", ""),
                    outcome=_OUTCOMES.get(outcome, Outcome.ERROR),
                    seconds=_seconds(attributes.get("duration", "")),
                    details={_TEST_ID: attributes.get("testId", "")},
                )
            )
            self.has_children.discard(len(self.open))
        elif tag == "UnitTest":
            self.test_id = attributes.get("id", "")
        elif tag == "TestMethod":
            self.methods[self.test_id] = attributes
        elif tag == "Counters":
            self.failed |= any(is_above_zero(attributes.get(key)) for key in ("failed", "error", "timeout", "aborted"))
        elif tag == "ResultSummary" and outcome not in _GOOD_ENDINGS:
            self.failed = True
            if outcome in ("aborted", "timeout"):
                self.report.stopped = "the run was aborted"

    def end(self, tag: str) -> None:
        self.tags.pop()
        if tag == "UnitTestResult":
            kind = self.report.parents if len(self.open) in self.has_children else self.report.cases
            kind.append(self.open.pop())

    def text(self, text: str) -> None:
        if "RunInfo" in self.tags and _ABORTED in text:
            self.report.stopped = "the run was aborted"
        elif self.open and "ErrorInfo" in self.tags:
            self.open[-1].message = append_bounded(self.open[-1].message, f"\n{text}").strip()


def _seconds(duration: str) -> float:
    parts = reversed(duration.split(":")[-3:])
    return float(sum(seconds_from(part) * 60**power for power, part in enumerate(parts)))
