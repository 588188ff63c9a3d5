"""Says what the recorded replays mean for a claim: whether it needs a review, and why."""

from collections.abc import Sequence
from typing import NamedTuple

from evidence_site.assess.accepted_tests import INSTALL_HOOK_CHANGED, AcceptedTests, AcceptedVersion, DueReplay
from evidence_site.assess.judge import Judge
from evidence_site.model.claims import Claim
from evidence_site.model.paths import join_test
from evidence_site.model.replays import FailedCase, Replay, ReplayOutcome, ReplayVerdict
from evidence_site.model.states import Part, State, aggregate
from evidence_site.model.subjects import Route
from evidence_site.model.verdicts import RouteVerdict
from evidence_site.model.words import few

_NOT_FROM_RUN = "its results were not recorded by `evidence-site run`"
_CASES_SHOWN = 10
RUN_THE_REPLAY = "run `evidence-site run --needed`"


class Replayed(NamedTuple):
    """What running a claim's earlier, approved tests on today's code says about the claim. All fields are None if no
    such run is needed.
    """

    verdict: ReplayVerdict | None = None
    # Why it needs a review, if it does, and what to do about that.
    why: str | None = None
    remedy: str | None = None


class _Result(NamedTuple):
    due: DueReplay
    outcome: ReplayOutcome
    failed: Sequence[FailedCase] = ()
    reason: str | None = None
    did_not_load: bool = False


def recorded_replays(due: DueReplay, routes: Sequence[Route], judge: Judge) -> list[Replay]:
    """Return the recorded outcomes of running the approved test `due` on today's code. They are stored with the results
    of the claim's present tests, `routes`.
    """
    rows = (judge.rows.get(route.key) for route in routes if route.key)
    wanted = due.changes and due.changes.then.name, due.test.runner, due.name
    replays = (replay for row in rows if row for replay in row.replays or ())
    return [replay for replay in replays if (replay.accepted, replay.runner, replay.test) == wanted]


def judge_replays(
    claim: Claim, routes: Sequence[Route], verdicts: Sequence[RouteVerdict], accepted: AcceptedTests, judge: Judge
) -> Replayed:
    """Work out whether a claim's earlier, approved tests still pass on today's code. `routes` are its present tests,
    and `verdicts` the verdicts on those.
    """
    versions = [version for version in accepted.versions_of(claim) if version.tests]
    if not versions:
        return Replayed()
    state = aggregate(Part(verdict.state, carries_proof=True) for verdict in verdicts)
    if _has_lost_its_tests(routes, state, versions, judge):
        return _without_tests(claim, routes, versions[0])
    if state is State.FAILING:
        return Replayed()
    results = [_result(due, routes, judge) for due in accepted.due(claim)]
    if not results:
        return Replayed()
    worst = min((result.outcome for result in results), key=list(ReplayOutcome).index)
    deciding = [result for result in results if result.outcome is worst]
    verdict = _verdict(deciding)
    if worst is ReplayOutcome.FAIL:
        fix = "put back what the accepted tests need" if verdict.dependency_files else "fix the code"
        remedy = f"{fix}, or if the promise was meant to change, run `evidence-site review {claim.id}`"
        return Replayed(verdict, _why_failed(verdict), remedy)
    if hooked := [result for result in results if result.due.install_hooks]:
        return _with_changed_install_hook(claim, hooked[0].due)
    if worst is ReplayOutcome.NOT_RUN:
        why = (
            f"{_test_side_changed(verdict)} The accepted tests have not yet run against today's code. "
            "If `run` tried to run them, its warning says what stopped it."
        )
        return Replayed(verdict, why, RUN_THE_REPLAY)
    if worst is ReplayOutcome.IMPOSSIBLE:
        return Replayed(verdict, _why_by_text(claim, deciding, accepted))
    return Replayed(verdict)


def _has_lost_its_tests(
    routes: Sequence[Route], state: State, versions: Sequence[AcceptedVersion], judge: Judge
) -> bool:
    """Return whether a claim that once had approved tests now has no test, one that cannot be found, or only manual
    ones in place of automatic.
    """
    runners = {route.runner for route in routes if route.runner}
    if runners <= judge.by_hand:
        return not runners or any(test.runner not in judge.by_hand for one in versions for test in one.tests)
    return not state.supports and any(route.key is None or judge.misnaming(route) for route in routes)


def _without_tests(claim: Claim, routes: Sequence[Route], version: AcceptedVersion) -> Replayed:
    names = few([join_test(test.path, test.case) for test in version.tests])
    now = (
        "it names a test that no runner can find or start" if any(route.path for route in routes) else "it has no test"
    )
    remedy = f"give it back its test, or accept the change with `evidence-site review {claim.id}`"
    return Replayed(None, f"It was accepted with {names}, and now {now}.", remedy)


def _with_changed_install_hook(claim: Claim, due: DueReplay) -> Replayed:
    verdict = _verdict([_Result(due, ReplayOutcome.IMPOSSIBLE, reason=INSTALL_HOOK_CHANGED)])
    verdict = verdict.model_copy(
        update={"install_hooks": due.install_hooks, "changed": sorted({*verdict.changed, *due.install_hooks})}
    )
    why = (
        f"Code that it depends on changed, and a plugin, an install script or a local package in "
        f"{few(due.install_hooks)} differs from {_accepted_version(verdict)}. That acts on the installed packages, so "
        "it could make any version of the tests pass, and running the accepted version cannot rule that out."
    )
    return Replayed(verdict, why, f"check what that installs, then run `evidence-site review {claim.id}`")


def _result(due: DueReplay, routes: Sequence[Route], judge: Judge) -> _Result:
    if due.obstacle:
        return _Result(due, ReplayOutcome.IMPOSSIBLE, reason=due.obstacle)
    replays = recorded_replays(due, routes, judge)
    if failures := [replay for replay in replays if replay.outcome is ReplayOutcome.FAIL]:
        cases = [case for replay in failures for case in judge.with_messages(replay).failed]
        return _Result(due, ReplayOutcome.FAIL, cases, did_not_load=any(one.did_not_load for one in failures))
    # Where one job of a matrix could replay it and another could not, the one that could speaks.
    for outcome in (ReplayOutcome.PASS, ReplayOutcome.IMPOSSIBLE):
        for replay in replays:
            if replay.outcome is outcome:
                return _Result(due, outcome, reason=replay.reason)
    rows = [judge.rows.get(route.key) for route in routes if route.key]
    if all(row and judge.facts.is_from_report(row) for row in rows):
        return _Result(due, ReplayOutcome.IMPOSSIBLE, reason=_NOT_FROM_RUN)
    return _Result(due, ReplayOutcome.NOT_RUN)


def _verdict(results: Sequence[_Result]) -> ReplayVerdict:
    due, outcome, _, reason, _ = results[0]
    unloaded = (result.due.changes for result in results if result.did_not_load)
    cases = list({case.name: case for result in results for case in result.failed}.values())
    of_version = (one.due.changes for one in results if one.due.version is due.version)
    return ReplayVerdict(
        commit=due.changes.then.name if due.changes else None,
        outcome=outcome,
        failed=[case.name for case in cases],
        cases=cases,
        reason=reason,
        changed=sorted({path for changes in of_version if changes for path in changes.paths}),
        dependency_files=sorted({path for changes in unloaded if changes for path in changes.dependency_files}) or None,
        accepted_by=due.version.acceptance.people if due.version.acceptance else (),
    )


def _accepted_version(verdict: ReplayVerdict) -> str:
    return (
        f"the version that {few(verdict.accepted_by)} reviewed" if verdict.accepted_by else "the main branch's version"
    )


def _test_side_changed(verdict: ReplayVerdict) -> str:
    if verdict.changed:
        return (
            f"Its tests or their supporting files differ from {_accepted_version(verdict)}, in {few(verdict.changed)}."
        )
    return f"It names other tests than {_accepted_version(verdict)}."


def _why_failed(verdict: ReplayVerdict) -> str:
    cases = [f"{case.name} ({case.message})" if case.message else case.name for case in verdict.cases]
    why = f"Its accepted test fails on today's code: {few(cases, _CASES_SHOWN)}. {_test_side_changed(verdict)}"
    return f"{why} {verdict.dependency_hint}" if verdict.dependency_hint else why


def _why_by_text(claim: Claim, results: Sequence[_Result], accepted: AcceptedTests) -> str | None:
    """Return why a reviewed claim needs another review when its approved tests cannot be run again, which is decided by
    comparing the tests' text.
    """
    for due, _, _, reason, _ in results:
        if due.version.acceptance is None:
            continue
        if accepted.text_changed(claim, due.test):
            what = "Its tests"
        elif accepted.support_changed(due):
            what = "A helper, a data file or a setting of its tests"
        else:
            continue
        people = few(due.version.acceptance.people)
        return f"{what} changed since {people} reviewed it. The accepted version cannot be run, because {reason}."
    return None
