"""What would settle a verdict. None is offered that cannot work."""

from evidence_site.catalog.workspace import Workspace
from evidence_site.model.deciding import Decision, Reason
from evidence_site.model.states import State
from evidence_site.model.subjects import Route

RUN_NEEDED = "`evidence-site run --needed`"

_BY_REASON = {
    Reason.NO_TEST: "name a test for it, commit, then run `evidence-site run`",
    Reason.NO_RUNNER: "correct the path, or give it a runner under [runners] in evidence.toml",
    Reason.LEFT_OUT: "have CI run this test whole, or leave its runner out of `ci.expect`",
    Reason.JOB_ABSENT: "run the missing job again, or correct `shards` in evidence.toml",
    Reason.SKIPPED: f"remove the cause of the skip, commit, then run {RUN_NEEDED}",
    Reason.CASES_SKIPPED: f"let those cases run, or list them under `allow_skips`; commit, then run {RUN_NEEDED}",
    Reason.OFF_DISK: f"check out what is missing, then run {RUN_NEEDED}",
    Reason.OTHER_COPY: f"have the tests import this checkout, then run {RUN_NEEDED}",
    Reason.UNSTARTED: f"let the runner start, then run {RUN_NEEDED}",
    Reason.FAILED: f"fix it, commit, then run {RUN_NEEDED}",
}
_ANY_CHANGE_COUNTS = (Reason.RUN_NOT_CLEAN, Reason.PRESENTED_NOT_CLEAN, Reason.NO_INPUT_CHANGED, Reason.CANNOT_VOUCH)


def remedy_for(workspace: Workspace, route: Route, verdict: Decision, *, misnamed: bool) -> str | None:
    """`misnamed` says that there is no such test to run."""
    if verdict.state is State.PROVEN:
        return None
    if verdict.reason in (Reason.UNLINKED, Reason.MISTYPED):
        return "correct the comment in the test's file" if route.linked_at else "give each test a name of its own"
    if route.runner in workspace.by_hand and route.key and not misnamed:
        first = "fix it, commit, " if verdict.state is State.FAILING else "commit, " if workspace.dirty_paths else ""
        return (
            None
            if verdict.current
            else f"{first}carry out the procedure, then run `{workspace.runners.rerun(route.key)}`"
        )
    if misnamed and verdict.state.has_runnable_test:
        return f"correct the test's name, commit, then run {RUN_NEEDED}"
    if verdict.reason in _BY_REASON:
        return _BY_REASON[verdict.reason]
    if verdict.current:
        return f"run `evidence-site run {route.runner}` on a clean tree to prove it"
    if workspace.dirty_paths and (verdict.reason in _ANY_CHANGE_COUNTS or workspace.uncommitted_inputs(route.inputs)):
        return f"commit, then run {RUN_NEEDED}"
    return f"run {RUN_NEEDED}"
