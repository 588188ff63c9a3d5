"""The answers that a reader came for, each in one sentence and in a reader's words."""

from evidence_site.model.artifact import Evidence, PublicationState
from evidence_site.model.claims import PLANNED
from evidence_site.model.deciding import Reason
from evidence_site.model.headline import ran_at_published_commit
from evidence_site.model.remarks import NEEDS_REVIEW, NO_CHECKS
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


def run_headline(evidence: Evidence) -> str:
    if not evidence.available:
        return "No CI run"
    if evidence.commit != evidence.published_commit:
        ago = f"Tested {count(evidence.behind or 0, 'commit')} ago"
        return f"{ago}, with failures" if evidence.failures else ago
    if evidence.failures:
        return "Tests failed at this commit"
    return "Tested at this commit" if evidence.state is PublicationState.CURRENT else "Tested here, with gaps"


def _by_hand(claim: ClaimVerdict) -> str:
    match claim.state:
        case State.PROVEN:
            return "A person checked this by hand, on exactly this code."
        case State.INPUTS_UNCHANGED:
            return "A person checked this by hand, and nothing known to matter has changed since."
        case State.FAILING:
            return "A person checked this by hand, and it failed."
    return "A person checked this by hand, but that check no longer counts."


def verdict_sentence(claim: ClaimVerdict, evidence: Evidence) -> str:
    """`claim.detail` has the particulars."""
    several, run = len(claim.routes) > 1, claim.execution
    tests, one = ("Its tests", "One of its tests") if several else ("Its test", "Its test")
    own = [r for r in claim.remarks if claim.withheld and r.withholds_green and not r.parts and r.kind != PLANNED]
    if own:
        weakness = _WEAKNESSES.get(own[0].cause or own[0].kind, "that is in doubt")
        return f"{tests if claim.routes else 'What it rests on'} passed, but {weakness}."
    if claim.decided_by or not claim.routes:
        below = (
            "hold" if claim.supported else "passed, but not all are confirmed" if claim.withheld else "do not all hold"
        )
        return f"The claims that it rests on {below}."
    if run and all(route.sign_off for route in claim.routes):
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
        case State.FAILING if run and run.unstarted:
            return "The runner could not start, so nothing is known."
        case State.FAILING if run:
            when = (
                "at this commit"
                if ran_at_published_commit(claim, evidence)
                else f"when it last ran, at {short(run.commit)}"
            )
            return f"{one} {_FAILED.get(run.outcome, 'failed')} {when}."
        case State.NOT_RUN if any(route.reason in _NOT_IN_THIS_RUN for route in claim.routes):
            return f"{one} has no whole result in this run, so nothing is known."
        case State.NOT_RUN if any(route.reason in _OTHER_CODE for route in claim.routes):
            return f"{one} did not run on this code, so nothing is known."
        case State.NOT_RUN if run:
            return f"{one} did not run in full, so nothing is known."
        case State.NOT_RUN:
            return f"{one} has no recorded run, so nothing is known."
        case State.UNRUNNABLE:
            return f"{one} cannot be run by any configured runner, so nothing is known."
    return "It has no test, so nothing is known."
