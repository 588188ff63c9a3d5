"""A verdict as the site shows it: a coloured word with a mark, called a chip, and the labels beside it."""

from typing import NamedTuple

from evidence_site.model.claims import PLANNED
from evidence_site.model.states import State, Word
from evidence_site.model.verdicts import SubjectVerdict, Verdict
from evidence_site.render.site.wording import VERDICTS


class Chip(NamedTuple):
    """All that a page draws for one verdict: its word, colour and caveats. Equal values are rendered once."""

    verdict: Word
    # Why it is `unconfirmed`.
    reasons: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    # It is unconfirmed only because nobody has promised it yet, which is no fault, so it is grey.
    is_only_planned: bool = False
    # The day after which the verdict no longer holds.
    expires: str = ""
    flags: tuple[str, ...] = ()

    @property
    def word(self) -> str:
        """The verdict as people read it, such as "not run"."""
        return VERDICTS[self.verdict]

    @property
    def label(self) -> str:
        """The verdict's word with its reasons, such as "unconfirmed: needs review"."""
        return f"{self.word}: {', '.join(self.reasons)}" if self.reasons else self.word

    @property
    def classes(self) -> str:
        """The CSS classes that give the verdict its colour and symbol."""
        return f"{self.verdict} tentative" if self.is_only_planned else self.verdict.value


def chip_of(verdict: Verdict) -> Chip:
    """Return what a page draws for the verdict of a claim, feature, rule or test."""
    is_only_planned = verdict.withheld and all(r.kind == PLANNED for r in verdict.remarks if r.withholds_green)
    # For any other state it is plain whether a run is needed.
    may_need_a_run = verdict.state is State.INPUTS_UNCHANGED and not isinstance(verdict, SubjectVerdict)
    flags = (verdict.need_for_a_run,) if may_need_a_run else ()
    expires = str(verdict.expires or "")
    return Chip(verdict.verdict, verdict.reasons, verdict.other_remarks, is_only_planned, expires, flags)
