"""Keeps the failure messages and traced dependencies of local runs in the `.git` folder, so they are not committed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, ValidationError

from evidence_site.model.base import Document
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.reach import ReachTable, Unusable
from evidence_site.model.replays import Replay
from evidence_site.model.runs import CaseResult, RunRecord, replays_in
from evidence_site.model.states import Outcome
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import write_atomically

if TYPE_CHECKING:
    from evidence_site.record.finished_jobs import FinishedJob

# A report may leave out some subtests of a test that has very many.
_MOST_PARTS = 1000
# One compile error fails the replay of every claim in a package, and the gate needs the message for each.
_MOST_REPLAYS = 2000


class _Failure(Document):
    commit: str
    at: str
    case: CaseResult


class _Parts(Document):
    """The names of all the parameters and subtests that one test had, in a run in which they all passed."""

    runner: str
    path: str
    test: str
    at: str
    names: list[str]


class LastRun(Document):
    """The details of the latest local test runs that the committed results leave out, such as failure messages."""

    failures: list[_Failure] = Field(default_factory=list)
    # By runner: what each of its cases used, packed.
    reach: dict[str, str] = Field(default_factory=dict)
    # The replays that failed, with their messages.
    replays: list[Replay] = Field(default_factory=list)

    parts: list[_Parts] = Field(default_factory=list)

    @classmethod
    def of(cls, checkout: Checkout) -> "LastRun":
        """Load the saved details of the latest local test runs. A missing or unreadable file gives empty ones, as no
        verdict depends on them.
        """
        try:
            return cls.model_validate_json(_file(checkout).read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls()

    def failures_behind(self, rows: Mapping[TestKey, Execution]) -> list[CaseResult]:
        """Return the saved failed test cases, with their messages, that come from the same runs as the failures among
        the recorded results `rows`.
        """
        judged = {(row.runner, row.source, row.commit, row.at) for row in rows.values() if row.outcome.failed}
        return [f.case for f in self.failures if (f.case.runner, f.case.path, f.commit, f.at) in judged]

    def parts_of(self, test: str, file_row: Execution) -> list[str]:
        """Return the names of a test's parameters and subtests in the run that gave its file the result `file_row`.
        The list is empty if they are not known.
        """
        wanted = (file_row.runner, file_row.source, test, file_row.at)
        return next((one.names for one in self.parts if (one.runner, one.path, one.test, one.at) == wanted), [])

    def table(self, runner: str) -> ReachTable | None:
        """Return the traced dependencies of a runner's test cases, or None if none can be read."""
        with suppress(Unusable):
            return ReachTable.unpacked(self.reach.get(runner))
        return None


def parts_of_passed_tests(jobs: Iterable["FinishedJob"], at: str) -> list[_Parts]:
    """List the parameters and subtests of each test that has some. One that did not wholly pass is left out, as it may
    have stopped early.
    """
    names: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    doubted = set()
    for job in jobs:
        for case in (case for reading in job.readings for case in reading.cases):
            test = job.runner.preset.outer_test(case.name)
            if case.outcome is not Outcome.PASS:
                doubted.add((job.runner.name, case.path, test))
            elif test != case.name:
                names[job.runner.name, case.path, test].append(case.name)
    return [
        _Parts(runner=runner, path=path, test=test, at=at, names=found)
        for (runner, path, test), found in names.items()
        if (runner, path, test) not in doubted and len(found) <= _MOST_PARTS
    ]


def keep(
    checkout: Checkout,
    record: RunRecord,
    failures: Iterable[CaseResult],
    reach: Mapping[str, str],
    parts: Sequence[_Parts] = (),
) -> None:
    """Save a run's failed cases, traced dependencies and subtests' names. Earlier ones stay for the files that did not
    run.
    """
    before = LastRun.of(checkout)
    ran = {(row.runner, row.source) for row in record.executions}
    kept = [failure for failure in before.failures if (failure.case.runner, failure.case.path) not in ran]
    kept += (_Failure(commit=record.commit, at=record.recorded_at, case=case) for case in failures)
    replayed = replays_in(record.provenance)
    again = {(replay.accepted, replay.test) for replay in replayed}
    failed = [replay for replay in before.replays if (replay.accepted, replay.test) not in again]
    failed += (replay for replay in replayed if replay.failed)
    named = [*(one for one in before.parts if (one.runner, one.path) not in ran), *parts]
    after = LastRun(failures=kept, reach={**before.reach, **reach}, replays=failed[-_MOST_REPLAYS:], parts=named)
    if after != before:
        write_atomically(_file(checkout), after.to_json())


def _file(checkout: Checkout) -> Path:
    return checkout.git.folder / "evidence-site" / "last-run.json"
