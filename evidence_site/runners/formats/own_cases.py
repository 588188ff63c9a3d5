"""Read and write our own JSON report format, `evidence-cases/v1`, which the reporters that `run` injects produce."""

from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document
from evidence_site.model.cases import Case, ParsedReport
from evidence_site.model.ledger import OutcomeWord
from evidence_site.model.states import Declined
from evidence_site.project.files import parse_json, validate_stored
from evidence_site.runners.formats.common import json_text, seconds_from, without_colour

_OF_THE_RUN = ("collected", "lists_all", "failure", "stopped")


class ReportedCase(Document):
    file: str = Field(default="", description="Relative to the runner's root.")
    classname: str = Field(default="", description="For a runner that knows classes and not files.")
    suites: tuple[str, ...] = Field(default=(), description="The groups around it, outermost first.")
    name: str = Field(description="Empty for the file as a whole, such as one that did not load.")
    outcome: OutcomeWord
    seconds: float = 0
    message: str = Field(default="", description="A failure's trace, or the reason that a skipped test gave.")
    error: str = Field(default="", description="A failure's own line, without its trace.")
    check_failed: bool | None = Field(default=None, description="True if an assertion failed, false for a crash.")
    no_checks: bool = Field(default=False, description="It is sure that no assertion ran in it.")
    declined: Declined = Field(default=Declined.SKIPPED, description="What kind of skip it is.")
    reason: str = Field(default="", description="Why it is an error. Unlike a message, it holds no test output.")
    flaky: bool = False
    ran: bool = Field(default=True, description="False for a test that was filtered out or never reached.")


class CasesReport(Document):
    schema_name: Literal["evidence-cases/v1"] = Field(alias="schema")
    cases: list[ReportedCase]
    collected: dict[str, list[str]] = Field(
        default_factory=dict, description="For each file, all that the runner found in it before any filter."
    )
    lists_all: bool = Field(default=False, description="`cases` has every test of its files, run or not.")
    failure: str | None = Field(default=None, description="Why the run failed, where that is no one test's doing.")
    stopped: str | None = Field(default=None, description="Why the runner gave up early.")


def read_cases_report(data: bytes, name: str) -> ParsedReport:
    document = validate_stored(CasesReport, parse_json(json_text(data, name), name), name)
    return ParsedReport("cases", [*map(_case, document.cases)], **{key: getattr(document, key) for key in _OF_THE_RUN})


def write_cases_report(report: ParsedReport) -> bytes:
    """Serialise a parsed test report of any format in our own JSON format, `evidence-cases/v1`."""
    cases = [
        ReportedCase.model_validate({key: getattr(case, key) for key in ReportedCase.model_fields})
        for case in report.cases
    ]
    said = {key: getattr(report, key) for key in _OF_THE_RUN}
    document = CasesReport.model_validate({"schema": "evidence-cases/v1", "cases": cases, **said})
    return document.model_dump_json(exclude_defaults=True).encode()


def _case(c: ReportedCase) -> Case:
    case = Case(c.name, c.outcome, seconds_from(c.seconds), without_colour(c.message), flaky=c.flaky, file=c.file)
    case.classname, case.suites, case.ran, case.reason = c.classname, c.suites, c.ran, c.reason
    case.error, case.check_failed, case.declined = without_colour(c.error), c.check_failed, c.declined
    case.no_checks = c.no_checks
    return case
