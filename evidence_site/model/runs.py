"""The formats of what a test run leaves behind: a stamp for each job, a record of the run, and its cases."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from evidence_site.model.base import Document, Stored
from evidence_site.model.coverage import Coverage
from evidence_site.model.immutable import ImmutableStored, ReadOnlyDict, Table
from evidence_site.model.ledger import CiRun, Execution, StoredRecordings, TestKey
from evidence_site.model.replays import Replay
from evidence_site.model.states import Declined, Origin, Outcome, Tree


class Toolchain(Stored):
    """The name and version of the compiler or interpreter that ran the tests."""

    name: str
    version: str
    source: Literal["measured", "pinned"] = "measured"


class Host(Stored):
    os: str
    arch: str


class StampedReport(Stored):
    """A test report file, with the digest and size that it had when its job's commit and environment were recorded."""

    path: str
    digest: str
    bytes: int


class Mask(Stored):
    """The range of bytes in a test report that holds the value of a secret environment variable."""

    start: int = Field(ge=0)
    end: int = Field(ge=0)
    variable: str


class Crash(Stored):
    """Why a test runner ended without writing a report."""

    outcome: Literal[Outcome.ERROR, Outcome.TIMEOUT]
    reason: str
    unstarted: bool | None = Field(default=None, description="The runner could not start, so no test failed.")


class Stamp(Stored):
    """The provenance of one job's test reports: the commit, the working tree's state and the tools it ran with."""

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
    merge_base: str | None = Field(default=None, description="Under `run` on a branch: where it left the main branch.")
    replays: dict[str, list[Replay]] | None = Field(
        default=None,
        description="Under `run`: the accepted tests that were replayed, by the test whose row keeps them.",
    )
    # Of any type, so that a damaged one is dropped and the rest of the stamp still counts.
    reach: Any = Field(default=None, description="Under `run`: what each case used, packed.")
    reach_dropped: str | None = Field(default=None, description="Why a reach that was observed is not here.")

    @property
    def all_reports(self) -> list[StampedReport]:
        return self.reports or ([self.report] if self.report else [])

    def as_published(self) -> "Stamp":
        """Return a copy of this job's metadata to publish, without the tests' traced dependencies and the positions of
        secrets.
        """
        return self.model_copy(update={"reach": None, "reach_dropped": None, "masks": None})

    @property
    def attempt(self) -> int:
        return self.run.attempt if self.run else 1


def replays_in(stamps: Sequence[Stamp]) -> list[Replay]:
    """Return the results of running earlier, approved tests on today's code, with their failure messages, from the
    metadata (`stamps`) of test jobs.
    """
    return [replay for stamp in stamps for carried in (stamp.replays or {}).values() for replay in carried]


class Absent(Stored):
    """A runner whose results are missing from a run, with the reason."""

    producer: str
    reason: str


class Dropped(Stored):
    """A result in a test report that was not recorded, with the reason."""

    producer: str
    what: str
    reason: str


class RunTotals(ImmutableStored):
    """How many results a run has: in all, by outcome and by runner."""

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
    """A test of which only some cases ran, with the reason."""

    test: str
    reason: str


class RunRecord(Stored):
    """All that was recorded of one run: its results, each job's provenance, and what was missing or dropped."""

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
    """The result of one test case in one CI job, with its failure message."""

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
