"""A state as the site shows it: its word, what stands beside it, and whether it may look green."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from evidence_site.model.artifact import Evidence, PublicationState
from evidence_site.model.claims import PLANNED
from evidence_site.model.report import ClaimVerdict, RouteVerdict
from evidence_site.model.states import State
from evidence_site.model.subjects import SubjectVerdict
from evidence_site.site.wording import STATES

DOUBTED, TENTATIVE = "doubted", "tentative"
# What follows a count of such claims.
TONES = {"": "", DOUBTED: " on a test that shows nothing", TENTATIVE: " only planned"}
_IN_A_WHOLE = {DOUBTED: "a test in it shows nothing", TENTATIVE: "partly planned"}


@dataclass(frozen=True)
class Look:
    state: State
    # These qualify the state, so they are part of its chip and its badge.
    remarks: tuple[str, ...] = ()
    # Takes the green away from a supporting state.
    tone: str = ""
    # The day after which the state no longer holds.
    expires: str = ""
    flags: tuple[str, ...] = ()

    @cached_property
    def word(self) -> str:
        return STATES[self.state]

    @property
    def is_doubted(self) -> bool:
        return self.tone == DOUBTED

    @cached_property
    def classes(self) -> str:
        return f"{self.state} {self.tone}".strip()


def _currency(state: State, current: bool, evidence: Evidence) -> tuple[str, ...]:
    """A site that is itself not current does not lend that word to a claim."""
    if state is not State.INPUTS_UNCHANGED:
        return ()
    if not current:
        return ("not current",)
    return () if evidence.state in (PublicationState.STALE, PublicationState.UNKNOWN) else ("current",)


def look_of_route(route: RouteVerdict, evidence: Evidence) -> Look:
    return Look(route.state, _remarks([route]), flags=_currency(route.state, route.current, evidence))


def look_of_claim(claim: ClaimVerdict, evidence: Evidence) -> Look:
    withholding = {remark.kind for remark in claim.remarks if remark.withholds_green and claim.state.supports}
    tone = DOUBTED if withholding - {PLANNED} else TENTATIVE if withholding else ""
    remarks = tuple(remark.text for remark in claim.remarks)
    return Look(claim.state, remarks, tone, flags=_currency(claim.state, claim.current, evidence))


def look_of_whole(subject: SubjectVerdict, members: Sequence[Look]) -> Look:
    """A subject is no greener than its members."""
    if not subject.state.supports:
        return Look(subject.state)
    tone = min((member.tone for member in members if member.tone), default="")
    expires = min((member.expires for member in members if member.expires), default="")
    return Look(subject.state, (*_remarks(subject.routes), *filter(None, [_IN_A_WHOLE.get(tone)])), tone, expires)


def _remarks(routes: Iterable[RouteVerdict]) -> tuple[str, ...]:
    remarks = []
    for execution in filter(None, (route.execution for route in routes)):
        if execution.flaky:
            remarks.append("flaky")
        if execution.counts and execution.counts.passed and execution.counts.skipped:
            remarks.append(str(execution.counts))
    return tuple(dict.fromkeys(remarks))
