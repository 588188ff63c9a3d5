"""Parse test reports in CTRF, the Common Test Report Format."""

from pydantic import AliasPath, Field

from evidence_site.model.base import Document
from evidence_site.model.cases import Case, ParsedReport
from evidence_site.model.states import Declined, Outcome
from evidence_site.runners.formats.common import is_above_zero, read_document, seconds_from, without_colour

_OUTCOMES = {"passed": Outcome.PASS, "failed": Outcome.FAIL, "skipped": Outcome.SKIP, "pending": Outcome.SKIP}
_DECLINED = {"todo": Declined.TODO, "xfailed": Declined.EXPECTED_TO_FAIL}


class _Test(Document):
    name: str
    status: str
    duration: object = 0
    file: str | None = Field(default=None, alias="filePath")
    suite: str | list[str] | None = None
    message: str | None = None
    raw_status: str | None = Field(default=None, alias="rawStatus")
    flaky: bool | None = None
    retries: int | None = None


class _Ctrf(Document):
    tests: list[_Test] = Field(validation_alias=AliasPath("results", "tests"))
    failed: object = Field(default=0, validation_alias=AliasPath("results", "summary", "failed"))


def read_ctrf(data: bytes, name: str) -> ParsedReport:
    report, document = ParsedReport("ctrf"), read_document(_Ctrf, data, name, "a CTRF report")
    for test in document.tests:
        outcome = _OUTCOMES.get(test.status.lower(), Outcome.ERROR)
        suites = test.suite.split(" > ") if isinstance(test.suite, str) else test.suite or ()
        report.cases.append(
            Case(
                name=test.name,
                outcome=outcome,
                seconds=seconds_from(test.duration) / 1000,
                message=without_colour(test.message or ""),
                flaky=outcome is Outcome.PASS and bool(test.flaky or test.retries),
                file=test.file or "",
                suites=tuple(filter(None, suites)),
                declined=_DECLINED.get((test.raw_status or "").lower(), Declined.SKIPPED),
            )
        )
    if is_above_zero(document.failed) and not any(case.flaky for case in report.cases):
        report.note_failed_run()
    return report
