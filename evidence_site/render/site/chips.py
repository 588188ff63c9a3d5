"""A state as the site shows it: its word, what stands beside it, and whether it may look green."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evidence_site.model.artifact import Evidence, PublicationState
from evidence_site.model.claims import PLANNED
from evidence_site.model.remarks import remarks_on_routes
from evidence_site.model.report import ClaimVerdict, Remark, RouteVerdict
from evidence_site.model.states import State
from evidence_site.model.subjects import SubjectVerdict
from evidence_site.render.site.wording import STATES

DOUBTED, TENTATIVE = "doubted", "tentative"
# What follows a count of such claims.
TONES = {"": "", DOUBTED: " on a test that shows nothing", TENTATIVE: " only planned"}
_IN_A_WHOLE = {DOUBTED: "a test in it shows nothing", TENTATIVE: "partly planned"}


class StateChip(NamedTuple):
    state: State
    # These qualify the state, so they are part of its chip and its badge.
    remarks: tuple[str, ...] = ()
    # Takes the green away from a supporting state.
    tone: str = ""
    # The day after which the state no longer holds.
    expires: str = ""
    flags: tuple[str, ...] = ()

    @property
    def word(self) -> str:
        return STATES[self.state]

    @property
    def is_doubted(self) -> bool:
        return self.tone == DOUBTED

    @property
    def classes(self) -> str:
        return f"{self.state} {self.tone}".strip()


def _currency(state: State, current: bool, evidence: Evidence) -> tuple[str, ...]:
    """A site that is itself not current does not lend that word to a claim."""
    if state is not State.INPUTS_UNCHANGED:
        return ()
    if not current:
        return ("not current",)
    return () if evidence.state in (PublicationState.STALE, PublicationState.UNKNOWN) else ("current",)


def _look(state: State, remarks: Iterable[Remark], flags: tuple[str, ...] = ()) -> StateChip:
    remarks = list(remarks)
    qualifying = remarks if state.supports else []
    withholding = {remark.kind for remark in qualifying if remark.withholds_green}
    tone = DOUBTED if withholding - {PLANNED} else TENTATIVE if withholding else ""
    expires = min((str(remark.expires) for remark in qualifying if remark.expires), default="")
    return StateChip(state, tuple(remark.text for remark in remarks), tone, expires, flags)


def look_of_route(route: RouteVerdict, evidence: Evidence) -> StateChip:
    return _look(route.state, remarks_on_routes([route]), _currency(route.state, route.current, evidence))


def look_of_claim(claim: ClaimVerdict, evidence: Evidence) -> StateChip:
    return _look(claim.state, claim.remarks, _currency(claim.state, claim.current, evidence))


def look_of_whole(subject: SubjectVerdict, members: Sequence[StateChip]) -> StateChip:
    """A subject is no greener than its members."""
    own = _look(subject.state, remarks_on_routes(subject.routes))
    if not subject.state.supports:
        return own
    tone = min((member.tone for member in members if member.tone), default="")
    expires = min((look.expires for look in (own, *members) if look.expires), default="")
    return StateChip(subject.state, (*own.remarks, *filter(None, [_IN_A_WHOLE.get(tone)])), tone, expires)
