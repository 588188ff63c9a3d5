"""Parse the report of `jest --json`, and that of Vitest's `json` reporter, which has the same shape."""

import re

from pydantic import Field

from evidence_site.model.base import Document
from evidence_site.model.cases import WHOLE_FILE, Case, ParsedReport
from evidence_site.model.states import Declined, Outcome
from evidence_site.runners.formats.common import (
    is_above_zero,
    read_document,
    seconds_from,
    unknown_status_reason,
    without_colour,
)

_OUTCOMES = {
    "passed": Outcome.PASS,
    "failed": Outcome.FAIL,
    **dict.fromkeys(("pending", "skipped", "todo", "disabled"), Outcome.SKIP),
}

# A file's status says that it did not fail. Whether its tests passed is in their own results.
_FILE_DID_NOT_FAIL = ("", "passed", "focused", "skipped", "pending")
# A rejected promise, a count of assertions and node's `assert` leave no matcher's result.
_ASSERTED = re.compile(r"(?:\w*Error: )?(?:expect[.(]|assert)|\w*AssertionError")


class _Assertion(Document):
    title: str
    status: str
    ancestors: list[str] = Field(default_factory=list, alias="ancestorTitles")
    duration: object = 0
    messages: list[str] | None = Field(default=None, alias="failureMessages")
    details: list[object] | None = Field(default=None, alias="failureDetails")
    failing: bool = False
    invocations: int | None = None
    checks: int | None = Field(default=None, alias="numPassingAsserts")


class _File(Document):
    name: str
    status: str = ""
    message: str | None = None
    assertions: list[_Assertion] = Field(alias="assertionResults")


class _JestRun(Document):
    success: bool = True
    failed_tests: object = Field(default=0, alias="numFailedTests")
    failed_files: object = Field(default=0, alias="numFailedTestSuites")
    files: list[_File] = Field(alias="testResults")
    # Vitest does not write this.
    interrupted: bool | None = Field(default=None, alias="wasInterrupted")


def read_jest_json(data: bytes, name: str) -> ParsedReport:
    run = read_document(_JestRun, data, name, "a JSON report of Jest or Vitest")
    report = ParsedReport("jest-json", lists_all=True)
    for file in run.files:
        cases = [_case(file.name, assertion, from_jest=run.interrupted is not None) for assertion in file.assertions]
        report.cases += cases
        if file.status not in _FILE_DID_NOT_FAIL and not any(case.outcome.failed for case in cases):
            reason = "" if file.status == "failed" else unknown_status_reason(file.status)
            message = without_colour(file.message or "").strip()
            report.cases.append(Case(WHOLE_FILE, Outcome.ERROR, message=message, reason=reason, file=file.name))
    if not run.success or is_above_zero(run.failed_tests) or is_above_zero(run.failed_files):
        report.note_failed_run("its report says that the run failed")
    return report


def _case(file: str, assertion: _Assertion, from_jest: bool) -> Case:
    outcome = _OUTCOMES.get(assertion.status, Outcome.ERROR)
    message = without_colour("\n".join(assertion.messages or ()))
    case = Case(assertion.title, outcome, seconds_from(assertion.duration) / 1000, message, file=file)
    case.suites = tuple(filter(None, assertion.ancestors))
    # Jest's "pending" is a skip; Vitest's is a test that it never reached.
    case.ran = from_jest or assertion.status != "pending"
    if outcome is Outcome.FAIL and assertion.details:
        case.check_failed = any(isinstance(error, dict) and "matcherResult" in error for error in assertion.details)
        case.check_failed |= bool(_ASSERTED.match(message))
    if assertion.status == "todo":
        case.decline(Declined.TODO)
    elif outcome is Outcome.PASS and assertion.failing:
        case.decline(Declined.EXPECTED_TO_FAIL)
    elif outcome is Outcome.PASS:
        case.flaky, case.message = (assertion.invocations or 1) > 1 or bool(message), ""
        case.no_checks = assertion.checks == 0
    return case
