"""The formats of the files in a CI run's artifact, and of `evidence.json`, which a published site offers."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import Field, model_serializer

from evidence_site.model.base import Document, Stored
from evidence_site.model.coverage import Coverage
from evidence_site.model.immutable import Immutable, Items, ReadOnlyDict, Table
from evidence_site.model.ledger import CiRun
from evidence_site.model.report import Report
from evidence_site.model.runs import CaseResult, RunRecord, RunTotals, Stamp
from evidence_site.model.states import Tree
from evidence_site.model.verdicts import SubjectVerdict

MANIFEST, RECORD, LEDGER, CASES = "manifest.json", "record.json", "ledger.json", "cases.json"
REPORT, REPORT_TEXT, COVERAGE_FILE = "report.json", "report.txt", "coverage.json"
NO_RUN_ASKED_FOR = "No CI artifact was asked for. Build with `--from DIR` or `--fetch` to publish a run."


class EveryKey(Document):
    """A JSON document that writes every top-level key, with null for a missing value, so scripts can index it."""

    @model_serializer
    def _with_every_key(self) -> dict[str, Any]:
        aliases = {name: field.alias for name, field in type(self).model_fields.items()}
        return {aliases.get(name) or name: value for name, value in self}


class Refusal(Stored):
    """A runner whose test report could not be accepted, with the reason."""

    runner: str
    reason: str


class Panel(Stored):
    """A command whose output is stored as a file in a CI artifact, with its exit code."""

    label: str
    command: str = ""
    exit: int
    file: str
    what: str = ""


class Manifest(EveryKey, Stored):
    """The artifact's `manifest.json`: which commit and CI run it is of, what is missing, and its files' digests."""

    schema_version: Literal[1] = Field(alias="schema")
    commit: str
    head_sha: str | None = None
    event: str | None = None
    produced_at: str
    run: CiRun | None = None
    producers: dict[str, Stamp | None] = Field(default_factory=dict)
    working_tree: Tree = Tree.UNKNOWN
    rows_working_tree: Tree | Literal["mixed"] | None = None
    report_tree: Tree = Tree.UNKNOWN
    absent: list[str]
    refused: list[Refusal] = Field(default_factory=list)
    totals: RunTotals
    panels: list[Panel] = Field(default_factory=list)
    digests: dict[str, str] | None = Field(default=None, description="Of each other file. Older artifacts have none.")


class RecordFile(Stored):
    """The artifact's `record.json`, which holds the run's results."""

    version: Literal[1] = 1
    run_record: RunRecord


class CasesFile(Document):
    """The artifact's `cases.json`: each case of the tests that claims name, and every failure with its message."""

    version: Literal[1] = 1
    cases: list[CaseResult]


class PublicationState(StrEnum):
    """Whether a site rests on a complete, clean, passing CI run of the commit that it is published for."""

    CURRENT = "current"
    STALE = "stale"
    UNKNOWN = "unknown"
    UNAVAILABLE = "unavailable"


class Basis(StrEnum):
    """Where a site's verdicts come from: a CI run, the committed test results, or the test results in the working
    tree.
    """

    RUN = "run"
    TRACKED = "tracked"
    WORKING_TREE = "working_tree"


class Evidence(EveryKey, Immutable):
    """The site's `evidence.json`: all verdicts, with the state of the CI run that stands behind them."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    state: PublicationState
    available: bool
    current: bool
    summary: str = Field(description="The state, in one sentence.")
    published_commit: str | None = None
    commit: str | None = None
    behind: int | None = None
    changed: int | None = None
    unconfirmed: Items[str] = ()
    reason: str | None = None
    failures: Items[str] = ()
    passed_over: Items[str] = ()
    produced_at: str | None = None
    run: CiRun | None = None
    absent: Items[str] = ()
    totals: RunTotals | None = None
    coverage: Coverage | None = None
    coverage_current: bool = False
    basis: Basis
    report: Report
    subjects: Table[str, SubjectVerdict] = Field(
        default_factory=ReadOnlyDict, description="All but the claims, by key."
    )

    @property
    def is_local_build(self) -> bool:
        """Whether no CI run was asked for. The state of the site's evidence is then `unavailable`, though nothing went
        wrong.
        """
        return self.reason == NO_RUN_ASKED_FOR

    @property
    def fails_at_published_commit(self) -> bool:
        """Whether the CI run is of the published commit and recorded a failure. The site's state is then `stale`."""
        return bool(self.failures) and self.commit == self.published_commit
