"""The answers that a reader came for, each in one sentence and in a reader's words."""

from collections.abc import Sequence

from evidence_site.model.artifact import Basis, Evidence, PublicationState
from evidence_site.model.claims import PLANNED
from evidence_site.model.deciding import Reason
from evidence_site.model.remarks import NEEDS_REVIEW, NO_CHECKS, STRENGTH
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


def here(evidence: Evidence) -> str:
    edited = evidence.basis is Basis.WORKING_TREE and evidence.report.presented.tree != "clean"
    return "in this working copy" if edited or not evidence.published_commit else "at this commit"


def run_headline(evidence: Evidence) -> str:
    if not evidence.available:
        return "No CI run"
    if evidence.commit != evidence.published_commit:
        ago = f"Tested {count(evidence.behind or 0, 'commit')} ago"
        return f"{ago}, with failures" if evidence.failures else ago
    if evidence.failures:
        return "Tests failed at this commit"
    return "Tested at this commit" if evidence.state is PublicationState.CURRENT else "Tested here, but unconfirmed"


def guarantees_headline(guarantees: Sequence[ClaimVerdict], evidence: Evidence) -> str:
    total, place = len(guarantees), here(evidence)
    failing = [claim for claim in guarantees if claim.state is State.FAILING]
    unsupported = sum(not claim.state.supports for claim in guarantees)
    if not total:
        return "No claim is a guarantee yet"
    if failing and all(claim.execution and claim.execution.unstarted for claim in failing):
        return f"The runner could not start for {count(len(failing), 'guarantee')}"
    if failing and all(_ran_here(claim, evidence) for claim in failing):
        return f"{count(len(failing), 'guarantee fails', 'guarantees fail')} {place}"
    if failing:
        return f"{count(len(failing), 'guarantee')} failed when last tested"
    if unsupported:
        return f"{count(unsupported, 'guarantee lacks', 'guarantees lack')} evidence {place}"
    if withheld := [claim for claim in guarantees if claim.withheld]:
        kinds = {remark.kind for claim in withheld for remark in claim.remarks if remark.withholds_green}
        if kinds <= {STRENGTH, NO_CHECKS}:
            rest = count(len(withheld), "guarantee rests on a test that shows", "guarantees rest on tests that show")
            return f"{rest} nothing"
        if kinds == {NEEDS_REVIEW}:
            return f"{count(len(withheld), 'guarantee needs', 'guarantees need')} a review"
        return f"{count(len(withheld), 'guarantee')} passed only with a caveat"
    if gaps := evidence.report.open_requirements:
        return f"{count(gaps, 'requirement is', 'requirements are')} still open"
    every = {1: "The one guarantee", 2: "Both guarantees"}.get(total, f"All {total:,} guarantees")
    if all(claim.state is State.PROVEN for claim in guarantees):
        return f"{every} {'is' if total == 1 else 'are'} proven {place}"
    return f"{every} passed when last tested"


def _ran_here(claim: ClaimVerdict, evidence: Evidence) -> bool:
    run, clean = claim.execution, evidence.report.presented.tree == "clean"
    return bool(run and clean and run.commit == evidence.published_commit and run.working_tree == "clean")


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
        weakness = _WEAKNESSES.get(own[0].text) or _WEAKNESSES.get(own[0].kind, "that is in doubt")
        return f"{tests if claim.routes else 'What it rests on'} passed, but {weakness}."
    if claim.decided_by or not claim.routes:
        below = "hold" if claim.supported else "passed, with a caveat" if claim.withheld else "do not all hold"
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
            when = "at this commit" if _ran_here(claim, evidence) else f"when it last ran, at {short(run.commit)}"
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
