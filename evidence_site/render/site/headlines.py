"""Words the short summaries at the top of pages: how recent the CI run is, and why a claim has its verdict."""

from evidence_site.model.artifact import Evidence, PublicationState
from evidence_site.model.claims import COMPONENT_MARK, PLANNED
from evidence_site.model.deciding import Reason
from evidence_site.model.headline import ran_at_published_commit
from evidence_site.model.ledger import Execution
from evidence_site.model.remarks import NEEDS_REVIEW, NO_CHECKS
from evidence_site.model.replays import ReplayOutcome
from evidence_site.model.states import Outcome, State
from evidence_site.model.strength import StrengthKind
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import count, few, short

_FAILED = {Outcome.TIMEOUT: "timed out", Outcome.ERROR: "ended in an error"}
_NOT_IN_THIS_RUN = (Reason.LEFT_OUT.word, Reason.JOB_ABSENT.word)
_OTHER_CODE = (Reason.OTHER_COPY.word, Reason.OFF_DISK.word)
_WEAKNESSES: dict[str, str] = {
    StrengthKind.HOLLOW: "the checks missed code that was broken on purpose, so the pass shows nothing",
    StrengthKind.MISSES: "never ran the code that the claim names, so the pass shows nothing",
    NO_CHECKS: "checked nothing, so the pass shows nothing",
    NEEDS_REVIEW: "nobody has confirmed that this fits the claim as it is worded now",
}
_REPLAY_DOUBTS = {
    ReplayOutcome.FAIL: "only in a changed version. The version that was accepted fails on this code",
    ReplayOutcome.NOT_RUN: "in a changed version. The version that was accepted has not yet run on this code",
}


def run_headline(evidence: Evidence) -> str:
    """Describe the CI run in a few words for every page's header, such as "Tested 2 commits ago"."""
    if not evidence.available:
        return "Built locally" if evidence.is_local_build else "No CI run"
    if evidence.commit != evidence.published_commit:
        ago = f"Tested {count(evidence.behind or 0, 'commit')} ago"
        return f"{ago}, with failures" if evidence.failures else ago
    if evidence.failures:
        return "Tests failed at this commit"
    return "Tested at this commit" if evidence.state is PublicationState.CURRENT else "Tested here, with gaps"


def _by_hand(claim: ClaimVerdict) -> str:
    """Explain the verdict of a claim that a person checks manually."""
    match claim.state:
        case State.PROVEN:
            return "A person checked this by hand, on exactly this code."
        case State.INPUTS_UNCHANGED:
            return "A person checked this by hand, and nothing known to matter has changed since."
        case State.FAILING:
            return "A person checked this by hand, and it failed."
    return "A person checked this by hand, but that check no longer counts."


def verdict_sentence(claim: ClaimVerdict, evidence: Evidence) -> str:
    """Explain a claim's verdict in one plain sentence, for the top of its page. `claim.detail` has the particulars."""
    several = len(claim.routes) > 1
    tests, one = ("Its tests", "One of its tests") if several else ("Its test", "Its test")
    if weakness := _own_weakness(claim):
        return f"{tests if claim.routes else 'What it rests on'} passed, but {weakness}."
    if claim.is_stand_in:
        return "Nothing is known of this claim."
    if claim.decided_by or not claim.routes:
        return _by_its_parts(claim)
    if claim.execution and all(route.sign_off for route in claim.routes):
        return _by_hand(claim)
    match claim.state:
        case State.PROVEN:
            return f"{tests} passed on exactly this code."
        case State.INPUTS_UNCHANGED:
            return f"{tests} passed, though not on exactly this code. Nothing known to matter has changed since."
        case State.STALE if claim.changed:
            have = "has" if len(claim.changed) == 1 else "have"
            return f"{tests} passed earlier, but {few(claim.changed)} {have} changed since."
        case State.STALE:
            return f"{one} passed earlier, but that run no longer speaks for this code."
        case State.FAILING if claim.execution:
            return _how_it_failed(one, claim.execution, is_here=ran_at_published_commit(claim, evidence))
    return f"{_why_nothing_is_known(one, claim)}, so nothing is known."


def _own_weakness(claim: ClaimVerdict) -> str | None:
    """Say what puts the pass of a claim's own tests in doubt. Doubts about the claims that it depends on are left
    out.
    """
    if claim.withheld and claim.replay and claim.replay.outcome in _REPLAY_DOUBTS:
        return _REPLAY_DOUBTS[claim.replay.outcome]
    for remark in claim.remarks:
        if claim.withheld and remark.withholds_green and not remark.parts and remark.kind != PLANNED:
            return _WEAKNESSES.get(remark.cause or remark.kind, "that is in doubt")
    return None


def _by_its_parts(claim: ClaimVerdict) -> str:
    """Explain the verdict of a claim whose state is decided by the claims that it depends on."""
    if claim.withheld:
        return "The claims that it rests on passed, but not all are confirmed."
    if claim.supported:
        return "The claims that it rests on hold."
    how = "do not all hold" if claim.state is State.FAILING else "are not all known to hold"
    component = (claim.decided_by or "").rpartition(COMPONENT_MARK)[0]
    where = f" The cause lies in the component {component}." if component else ""
    return f"The claims that it rests on {how}.{where}"


def _how_it_failed(test: str, run: Execution, *, is_here: bool) -> str:
    if run.unstarted:
        return "The runner could not start, so nothing is known."
    when = "at this commit" if is_here else f"when it last ran, at {short(run.commit)}"
    return f"{test} {_FAILED.get(run.outcome, 'failed')} {when}."


def _why_nothing_is_known(test: str, claim: ClaimVerdict) -> str:
    if claim.state is State.UNRUNNABLE:
        return f"{test} cannot be run by any configured runner"
    if claim.state is not State.NOT_RUN:
        return "It has no test"
    if any(route.reason in _NOT_IN_THIS_RUN for route in claim.routes):
        return f"{test} has no whole result in this run"
    if any(route.reason in _OTHER_CODE for route in claim.routes):
        return f"{test} did not run on this code"
    return f"{test} did not run in full" if claim.execution else f"{test} has no recorded run"
