"""The format of the ledger, the JSON file that stores the latest result of each test."""

from collections.abc import Iterable, Mapping, Set
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from evidence_site.model.base import Stored
from evidence_site.model.immutable import ImmutableStored, Items, Table
from evidence_site.model.paths import split_test
from evidence_site.model.replays import Replay
from evidence_site.model.states import Declined, Origin, Outcome, Tree
from evidence_site.model.words import few

OutcomeWord = Annotated[Outcome, BeforeValidator(lambda w: Outcome.read(w) if isinstance(w, str) else w)]
TreeWord = Annotated[Tree, BeforeValidator(lambda w: w if w in ("clean", "dirty") else Tree.UNKNOWN)]
# Each is read when a verdict needs it, so that a damaged one weakens its rows and does not close the file.
StoredRecordings = Annotated[dict[str, Any], Field(description="What rows share. Each fits the schema `recording`.")]


class TestKey(NamedTuple):
    """Identifies a test by its runner, its file and its case. An empty case means the whole file.

    Unlike a test's displayed name, it does not change when two files come to share a stem.
    """

    runner: str
    path: str
    case: str = ""


class CiRun(ImmutableStored):
    """Identifies the CI run and job that produced a result."""

    provider: str
    id: str
    attempt: int = 1
    workflow: str = ""
    job: str = ""
    url: str = ""
    head_sha: str | None = None
    event: str | None = None


class Counts(ImmutableStored):
    """How many of a test's cases passed, failed and were skipped."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    todo: int | None = Field(default=None, description="Of the skipped.")
    expected_to_fail: int | None = Field(default=None, description="Of the skipped.")

    def __str__(self) -> str:
        marked: dict[str, int] = {Declined.TODO: self.todo or 0, Declined.EXPECTED_TO_FAIL: self.expected_to_fail or 0}
        plain = self.skipped - sum(marked.values())
        numbers = {"failed": self.failed, "passed": self.passed, "skipped": plain, **marked}
        return ", ".join(f"{number:,} {word}" for word, number in numbers.items() if number)


class Skips(ImmutableStored):
    """The cases of a test that were skipped for one and the same reason, and that no other CI job ran."""

    kind: Declined
    reason: str | None = None
    cases: Items[str]

    def __str__(self) -> str:
        names = few([name or "the file" for name in self.cases])
        return f"{names} ({self.kind}: {self.reason})" if self.reason else f"{names} ({self.kind})"


class JobOutcome(ImmutableStored):
    """How a test ended in one of several CI jobs that ran it."""

    job: str
    outcome: OutcomeWord
    working_tree: TreeWord


class Execution(ImmutableStored):
    """The latest recorded result of one test: how its run ended, on which commit, and when. It is one row of the
    ledger.
    """

    test: str
    runner: str
    source: str
    outcome: OutcomeWord
    seconds: Annotated[int | float, Field(ge=0)] = 0
    commit: str
    working_tree: TreeWord = Tree.UNKNOWN
    digest: str
    at: str
    origin: Origin
    command: str = ""
    run: CiRun | None = None
    milliseconds: int | None = None
    counts: Counts | None = None
    reason: str | None = Field(default=None, description="Why it was skipped or counts as an error; never output.")
    partial: bool | None = Field(default=None, description="The skip stands for a run of only part of it.")
    flaky: bool | None = None
    no_checks: bool | None = Field(default=None, description="It passed, and no assertion ran in any of its cases.")
    reused: bool | None = None
    jobs: Items[JobOutcome] | None = None
    unmatched: Table[str, Items[str]] | None = Field(
        default=None, description="On a file's row: named cases that the file lacked, each with the nearest names."
    )
    skips: Items[Skips] | None = None
    failed_cases: Items[str] | None = Field(default=None, description="On a file's row: the first that failed.")
    unstarted: bool | None = Field(default=None, description="The error is that the runner could not start.")
    shadowed: Table[str, str] | None = Field(
        default=None, description="Packages that the run imported from a differing copy, each with the cure."
    )
    replays: Items[Replay] | None = Field(default=None, description="Accepted tests that ran with it.")
    recording: str | None = Field(default=None, description="Its entry in `recordings`.")

    @property
    def key(self) -> TestKey:
        return TestKey(self.runner, self.source, split_test(self.test)[1])


class Ledger(Stored):
    """The stored test results of a repository: the latest run of each test."""

    version: Literal[1]
    executions: list[Execution]
    recordings: StoredRecordings | None = None

    @classmethod
    def empty(cls) -> "Ledger":
        return cls(version=1, executions=[])

    def by_key(self) -> dict[TestKey, Execution]:
        """Return the result of each test. If a merge left two rows for one test, the worse one counts."""
        passes_first = sorted(self.executions, key=lambda row: (row.outcome is not Outcome.PASS, row.outcome.failed))
        return {row.key: row for row in passes_first}

    def with_rows(self, rows: Iterable[Execution], recordings: Mapping[str, Any] | None = None) -> "Ledger":
        """Return a copy of the stored test results in which `rows` replace the earlier results of the same tests.

        `recordings` has the data that the new results of one run share. Shared data that no result refers to any longer
        is dropped.
        """
        rows = list(rows)
        keys, identities = {row.key for row in rows}, {row.test for row in rows}
        rows = [row for row in self.executions if row.key not in keys and row.test not in identities] + rows
        known, used = {**(self.recordings or {}), **(recordings or {})}, {row.recording for row in rows}
        kept = {name: known[name] for name in sorted(known) if name in used}
        return self.model_copy(update={"executions": rows, **({"recordings": kept} if known else {})})

    def without(self, keys: Set[TestKey]) -> "Ledger":
        """Return a copy of the stored test results without those of the tests `keys`."""
        return self.model_copy(update={"executions": [row for row in self.executions if row.key not in keys]})
