"""Words the next step that would get a test proven. It never suggests a step that cannot work."""

from evidence_site.catalog.inputs import Inputs
from evidence_site.model.deciding import Decision, Reason
from evidence_site.model.paths import PathSet
from evidence_site.model.states import State
from evidence_site.model.subjects import Route
from evidence_site.runners.registry import Runners

RUN_NEEDED = "`evidence-site run --needed`"

_BY_REASON = {
    Reason.NO_TEST: "give the claim a `test`, commit, then run `evidence-site run`",
    Reason.NO_RUNNER: "correct the test's path, or add its test tool under [runners] in evidence.toml",
    Reason.LEFT_OUT: "have CI run all of this test, or leave its runner out of `ci.expect`",
    Reason.JOB_ABSENT: "run the missing job again, or correct `shards` in evidence.toml",
    Reason.SKIPPED: f"remove the cause of the skip, commit, then run {RUN_NEEDED}",
    Reason.CASES_SKIPPED: f"let those cases run, or list them under `allow_skips`; commit, then run {RUN_NEEDED}",
    Reason.OFF_DISK: f"check out what is missing, then run {RUN_NEEDED}",
    Reason.OTHER_COPY: f"have the tests import this checkout, then run {RUN_NEEDED}",
    Reason.UNSTARTED: f"fix what keeps the test tool from starting, then run {RUN_NEEDED}",
    Reason.FAILED: f"fix the code or the test, commit, then run {RUN_NEEDED}",
}
_ANY_CHANGE_COUNTS = (Reason.RUN_NOT_CLEAN, Reason.PRESENTED_NOT_CLEAN, Reason.NO_INPUT_CHANGED, Reason.CANNOT_VOUCH)


def remedy_for(
    route: Route, verdict: Decision, runners: Runners, inputs: Inputs, dirty_paths: PathSet, *, misnamed: bool
) -> str | None:
    """Return what to do so that a test is proven, or None if it is. `misnamed` says that there is no such test."""
    if verdict.state is State.PROVEN:
        return None
    if verdict.reason in (Reason.UNLINKED, Reason.MISTYPED):
        return (
            "correct the comment that links the test to the claim"
            if route.linked_at
            else "give each test a name of its own"
        )
    if route.key and runners.by_name[route.key.runner].preset.by_hand and not misnamed:
        return _by_hand(verdict, runners.rerun(route.key), is_dirty=bool(dirty_paths))
    if misnamed and verdict.state.has_runnable_test:
        return f"correct the test's name, commit, then run {RUN_NEEDED}"
    if verdict.reason in _BY_REASON:
        return _BY_REASON[verdict.reason]
    if verdict.current:
        return f"run `evidence-site run {route.runner}` with everything committed, to prove it"
    if dirty_paths and (verdict.reason in _ANY_CHANGE_COUNTS or inputs.touched(route.inputs, dirty_paths)):
        return f"commit, then run {RUN_NEEDED}"
    return f"run {RUN_NEEDED}"


def _by_hand(verdict: Decision, command: str, *, is_dirty: bool) -> str | None:
    """Return the next step for a manual test procedure, or None if its sign-off is up to date."""
    if verdict.current:
        return None
    steps = f"carry out the procedure, then run `{command}`"
    if verdict.state is State.FAILING:
        return f"fix it, commit, {steps}"
    return f"commit, {steps}" if is_dirty else steps
