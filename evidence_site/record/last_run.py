"""Keeps the failure messages and traced dependencies of local runs in the `.git` folder, so they are not committed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import Field, ValidationError

from evidence_site.model.base import Document
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.reach import ReachTable, Unusable
from evidence_site.model.replays import Replay
from evidence_site.model.runs import CaseResult, RunRecord, replays_in
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import write_atomically

# One compile error fails the replay of every claim in a package, and the gate needs the message for each.
_MOST_REPLAYS = 2000


class _Failure(Document):
    commit: str
    at: str
    case: CaseResult


class LastRun(Document):
    """The details of the latest local test runs that the committed results leave out, such as failure messages."""

    failures: list[_Failure] = Field(default_factory=list)
    # By runner: what each of its cases used, packed.
    reach: dict[str, str] = Field(default_factory=dict)
    # The replays that failed, with their messages.
    replays: list[Replay] = Field(default_factory=list)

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

    def table(self, runner: str) -> ReachTable | None:
        """Return the traced dependencies of a runner's test cases, or None if none can be read."""
        with suppress(Unusable):
            return ReachTable.unpacked(self.reach.get(runner))
        return None


def keep(checkout: Checkout, record: RunRecord, failures: Iterable[CaseResult], reach: Mapping[str, str]) -> None:
    """Save a run's failed cases and traced dependencies. Earlier failures stay for the files that did not run."""
    before = LastRun.of(checkout)
    ran = {(row.runner, row.source) for row in record.executions}
    kept = [failure for failure in before.failures if (failure.case.runner, failure.case.path) not in ran]
    kept += (_Failure(commit=record.commit, at=record.recorded_at, case=case) for case in failures)
    replayed = replays_in(record.provenance)
    again = {(replay.accepted, replay.test) for replay in replayed}
    failed = [replay for replay in before.replays if (replay.accepted, replay.test) not in again]
    failed += (replay for replay in replayed if replay.failed)
    after = LastRun(failures=kept, reach={**before.reach, **reach}, replays=failed[-_MOST_REPLAYS:])
    if after != before:
        write_atomically(_file(checkout), after.to_json())


def _file(checkout: Checkout) -> Path:
    return checkout.git.folder / "evidence-site" / "last-run.json"
