"""What a run leaves behind: its stamps, its record, and its cases."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from evidence_site.model.base import Document, Stored
from evidence_site.model.coverage import Coverage
from evidence_site.model.immutable import ImmutableStored, ReadOnlyDict, Table
from evidence_site.model.ledger import CiRun, Execution, StoredRecordings, TestKey
from evidence_site.model.states import Declined, Origin, Outcome, Tree


class Toolchain(Stored):
    name: str
    version: str
    source: Literal["measured", "pinned"] = "measured"


class Host(Stored):
    os: str
    arch: str


class StampedReport(Stored):
    path: str
    digest: str
    bytes: int


class Mask(Stored):
    """The bytes of a report that hold a secret."""

    start: int = Field(ge=0)
    end: int = Field(ge=0)
    variable: str


class Crash(Stored):
    outcome: Literal[Outcome.ERROR, Outcome.TIMEOUT]
    reason: str
    unstarted: bool | None = Field(default=None, description="The runner could not start, so no test failed.")


class Stamp(Stored):
    version: Literal[1] = 1
    producer: str | None = None
    commit: str
    working_tree: Tree
    excluded: list[str] = Field(default_factory=list)
    measured_at: str | None = None
    toolchain: Toolchain | None = None
    recorder: str | dict[str, str] | None = None
    report: StampedReport | None = Field(default=None, description="The first of `reports`.")
    reports: list[StampedReport] | None = None
    host: Host | None = None
    run: CiRun | None = None
    job: str | None = None
    exit_code: int | None = None
    dirty: list[str] | None = None
    newer_than_report: list[str] | None = Field(default=None, description="Those of `dirty` that count by their times.")
    masks: dict[str, list[Mask]] | None = Field(
        default=None, description="By a report's digest: where its secrets are."
    )
    dirty_digests: dict[str, str] | None = Field(default=None, description="Of the dirty test files, as they ran.")
    outputs: list[str] | None = Field(default=None, description="Untracked files that appeared during the run.")
    tree_reason: str | None = Field(default=None, description="Why a measured tree counts as unknown.")
    planned: list[str] | None = Field(default=None, description="Under `run`: the named tests that it was to run.")
    unfiltered: bool | None = Field(
        default=None, description="Under `run`: true with no extra arguments, false with one that is known to filter."
    )
    crash: Crash | None = Field(default=None, description="Under `run`: why there is no report.")
    packages: str | None = Field(default=None, description="Under `run`: a digest of the installed packages.")
    off_disk: list[str] | None = Field(
        default=None, description="Folders and files outside a sparse checkout, and submodules that were empty."
    )
    left_out: list[str] | None = Field(
        default=None, description="Under `run --needed`: the named tests that were current, and so were not run."
    )
    shadowed: dict[str, str] | None = Field(
        default=None, description="Under `run`: packages and test files for which other code ran, each with the cure."
    )
    as_written: dict[str, str] | None = Field(
        default=None, description="Uncommitted files that were as `start` wrote them, each with git's name for it."
    )
    # Of any type, so that a damaged one is dropped and the rest of the stamp still counts.
    reach: Any = Field(default=None, description="Under `run`: what each case used, packed.")
    reach_dropped: str | None = Field(default=None, description="Why a reach that was observed is not here.")

    @property
    def all_reports(self) -> list[StampedReport]:
        return self.reports or ([self.report] if self.report else [])

    def as_published(self) -> "Stamp":
        """Without what only a recording needs."""
        return self.model_copy(update={"reach": None, "reach_dropped": None, "masks": None})

    @property
    def attempt(self) -> int:
        return self.run.attempt if self.run else 1


class Absent(Stored):
    producer: str
    reason: str


class Dropped(Stored):
    producer: str
    what: str
    reason: str


class RunTotals(ImmutableStored):
    executions: int = 0
    outcomes: Table[str, int] = Field(default_factory=ReadOnlyDict)
    runners: Table[str, int] = Field(default_factory=ReadOnlyDict)

    @classmethod
    def of(cls, rows: Sequence[Execution]) -> "RunTotals":
        return cls(
            executions=len(rows),
            outcomes=dict(sorted(Counter(row.outcome.value for row in rows).items())),
            runners=dict(sorted(Counter(row.runner for row in rows).items())),
        )


class PartialTest(Stored):
    test: str
    reason: str


class RunRecord(Stored):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    id: str
    origin: Origin
    commit: str
    working_tree: Tree
    recorded_at: str
    ledger: Literal["repo", "local"] = "repo"
    run: CiRun | None = None
    provenance: list[Stamp] = Field(default_factory=list)
    totals: RunTotals
    absent: list[Absent] = Field(default_factory=list)
    dropped: list[Dropped] = Field(default_factory=list)
    unknown: list[str] = Field(default_factory=list)
    partial: list[PartialTest] = Field(default_factory=list, description="Tests that did not run whole.")
    failures: list[str] = Field(default_factory=list, description="All that failed, with a row or without.")
    coverage: Coverage | None = None
    executions: list[Execution]
    recordings: StoredRecordings | None = None


class CaseResult(Document):
    """One case as one job ran it."""

    runner: str
    path: str
    name: str
    outcome: Outcome
    seconds: float
    job: str | None = None
    flaky: bool | None = None
    declined: Declined | None = Field(default=None, description="For a skip: which kind it is.")
    error: str | None = Field(default=None, description="A failure's own line, apart from its trace.")
    message: str | None = None
    place: str | None = Field(default=None, description="In a redacted copy, which has no trace: `FILE:LINE`.")

    @property
    def key(self) -> TestKey:
        return TestKey(self.runner, self.path, self.name)
