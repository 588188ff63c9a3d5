"""A state as the site shows it: its word, what stands beside it, and whether it may look green."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from evidence_site.model.artifact import Evidence, PublicationState
from evidence_site.model.claims import PLANNED
from evidence_site.model.states import State
from evidence_site.model.verdicts import WITHHELD_MEANING, SubjectVerdict, Verdict
from evidence_site.render.site.wording import STATES

DOUBTED, TENTATIVE = "doubted", "tentative"
# What follows a count of such claims.
TONES = {"": "", DOUBTED: " with a caveat", TENTATIVE: " only planned"}
# What is `proven` and not green has a list of its own, so that no count of the proven takes it in.
WITHHELD = "withheld"
LISTS = {"proven": State.PROVEN.meaning, WITHHELD: WITHHELD_MEANING} | {state.value: state.meaning for state in State}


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
    def listed_as(self) -> str:
        return WITHHELD if self.tone and self.state is State.PROVEN else self.state.value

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


def chip_of(verdict: Verdict, evidence: Evidence) -> StateChip:
    tone = ""
    if verdict.withheld:
        is_only_planned = all(remark.kind == PLANNED for remark in verdict.remarks if remark.withholds_green)
        tone = TENTATIVE if is_only_planned else DOUBTED
    flags = () if isinstance(verdict, SubjectVerdict) else _currency(verdict.state, verdict.current, evidence)
    return StateChip(verdict.state, tuple(r.text for r in verdict.remarks), tone, str(verdict.expires or ""), flags)


def counted_chips(chips: Iterable[StateChip]) -> dict[str, int]:
    """By the list that each is in."""
    counted = Counter(chip.listed_as for chip in chips)
    return {name: counted[name] for name in LISTS if counted[name] or name != WITHHELD}
