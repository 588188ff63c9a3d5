"""The part of `run` that holds guarantees to their accepted tests, by running those against today's code."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from evidence_site.assess.accepted_tests import DueReplay
from evidence_site.assess.judge import Judge
from evidence_site.assess.records import JudgedRecords
from evidence_site.assess.replay_plan import PlannedReplay, ReplayPlan
from evidence_site.assess.test_side import SideChanges
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.errors import EvidenceError
from evidence_site.model.ledger import Ledger, TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.replays import Replay, ReplayOutcome
from evidence_site.model.reviews import AcceptedTest
from evidence_site.model.words import count, few, short
from evidence_site.project.reviews import review_paths
from evidence_site.record.jobs import Job

if TYPE_CHECKING:
    from evidence_site.challenge.replaying import Replayer

Say = Callable[[str], None]


@contextmanager
def copy_for_replays(workspace: Workspace, timeout: float | None, warn: Say) -> Iterator["Replayer | None"]:
    """Make a scratch copy of the checkout in which earlier, approved tests can be run on today's code, or yield None if
    no such run can be needed.
    """
    with ExitStack() as stack:
        made = None
        lacking = _lacking(workspace, Judge(workspace, JudgedRecords(None)))
        if due := [*dict.fromkeys(due.changes for _, due in lacking if due.changes)]:
            from evidence_site.challenge.replaying import replayer

            try:
                made = stack.enter_context(replayer(workspace.checkout, due, timeout))
            except OSError as error:
                warn(f"the checkout could not be copied, so no accepted test can be replayed: {error}")
        yield made


def awaiting_replay(workspace: Workspace, judge: Judge) -> set[TestKey]:
    """Return today's tests of each claim whose earlier, approved tests have to be run on today's code and have no such
    result in `judge`.
    """
    return {key for keys, _ in _lacking(workspace, judge) for key in keys}


def _lacking(workspace: Workspace, judge: Judge) -> Iterator[tuple[list[TestKey], DueReplay]]:
    if workspace.merge_base.commit or review_paths(workspace.checkout):
        yield from ReplayPlan(workspace.declarations, judge).lacking()


def add_replays(
    workspace: Workspace, jobs: Sequence[Job], results: Ledger, copy: "Replayer", note: Say, warn: Say
) -> None:
    """After a test run with these `results`, run the earlier, approved versions of changed tests on today's code, and
    add the outcomes to the metadata of the run's `jobs`.
    """
    from evidence_site.challenge.replaying import ReplayRequest

    by_runner = {job.producer: job for job in jobs if job.stamp and job.reports}
    plan = ReplayPlan(workspace.declarations, Judge(workspace, JudgedRecords(results)))
    for group in _by_accepted_side(plan.after_run(by_runner)):
        job = by_runner.get(next(iter(group)).runner.name)
        requests = [
            ReplayRequest(changes, _distinct_tests(planned), job.seconds if job else None)
            for changes, planned in group.items()
        ]
        tests = {test.key for request in requests for test in request.tests}
        of_commit = f"{count(len(tests), 'accepted test')} from commit {short(requests[0].changes.then.name or '')}"
        note(f"Tests were changed. Replaying {of_commit} against today's code.")
        try:
            replays = copy.replay(requests)
        except (OSError, EvidenceError) as error:
            warn(f"the replay of {of_commit} did not finish, so their claims need another run: {error}")
            continue
        by_name = {(replay.accepted, replay.test): replay for replay in replays}
        for changes, planned in group.items():
            for due, carrier in planned:
                replay = by_name[changes.then.name or "", due.name]
                _carry(by_runner[carrier.runner], join_test(carrier.path, carrier.case), replay)
        _report(replays, note, warn)


def _by_accepted_side(plan: Iterator[PlannedReplay]) -> list[dict[SideChanges, list[PlannedReplay]]]:
    """Group the planned replays by their accepted test side, and within each group by the commit that has it."""
    groups: dict[Hashable, dict[SideChanges, list[PlannedReplay]]] = defaultdict(dict)
    first_of_commit: dict[Hashable, SideChanges] = {}
    for planned in plan:
        if changes := planned.due.changes:
            changes = first_of_commit.setdefault((changes.then.name, changes.accepted_side), changes)
            groups[changes.accepted_side].setdefault(changes, []).append(planned)
    return [*groups.values()]


def _distinct_tests(group: Sequence[PlannedReplay]) -> list[AcceptedTest]:
    """Return each test of the group once. Where claims disagree on which skips it may have, it may have none."""
    tests: dict[str, AcceptedTest] = {}
    for due, _ in group:
        known = tests.setdefault(due.name, due.test)
        if known.allow_skips != due.test.allow_skips:
            tests[due.name] = known.model_copy(update={"allow_skips": False})
    return [tests[name] for name in sorted(tests)]


def _carry(job: Job, carrier: str, replay: Replay) -> None:
    assert job.stamp is not None
    job.stamp.replays = job.stamp.replays or {}
    carried = job.stamp.replays.setdefault(carrier, [])
    if replay not in carried:
        carried.append(replay)


def _report(replays: Sequence[Replay], note: Say, warn: Say) -> None:
    failing = [replay for replay in replays if replay.outcome is ReplayOutcome.FAIL]
    failed = list(dict.fromkeys(case.name for replay in failing for case in replay.failed))
    if failed:
        warn(f"accepted tests fail on today's code: {few(failed, 10)}. `evidence-site check` says what to do.")
    if impossible := next((replay for replay in replays if replay.reason), None):
        errors = "".join(f" Its error: {case.message}" for case in impossible.failed if case.message)
        warn(
            f"the accepted tests cannot be run, because {impossible.reason}. Until they can, the gate does not check "
            f"this edit of the tests, unless the claim has a review. Let that test pass without the .git folder and "
            f"without files outside the project, or run `evidence-site review ID` on the main branch.{errors}"
        )
    if all(replay.outcome is ReplayOutcome.PASS for replay in replays):
        note("The accepted tests pass too.")
