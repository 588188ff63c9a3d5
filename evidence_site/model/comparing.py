"""Compares the claims' verdicts at two points in time, whether they come from the archive, a release or a report."""

from typing import NamedTuple

from evidence_site.model.archive import LETTERS, QUALIFIED, Changes, CommitRange, Entry, Roster, StateChange
from evidence_site.model.states import State

_STATES = {letter: state for state, letter in LETTERS.items()} | {QUALIFIED: State.PROVEN}


class ClaimSummary(NamedTuple):
    """The facts about one claim that a comparison needs: its wording, status and verdict."""

    # The digests of its sentence. Two sentences that share one are worded alike.
    wording: frozenset[str]
    guaranteed: bool
    state: State
    withheld: bool
    # None in an archived run, which keeps only whether it was a guarantee.
    status: str | None = None

    @property
    def is_held(self) -> bool:
        """Whether the claim is guaranteed, and its evidence supports it."""
        return self.guaranteed and self.state.supports and not self.withheld

    @property
    def letter(self) -> str:
        """The one letter by which the archive stores this verdict. It is upper case for a guarantee."""
        letter = QUALIFIED if self.withheld and self.state is State.PROVEN else LETTERS[self.state]
        return letter.upper() if self.guaranteed else letter


Summaries = dict[str, ClaimSummary]


def summaries_in(entry: Entry, roster: Roster) -> Summaries:
    """Decode an archived CI run into a summary of each claim, by id. `roster` lists the claims in the order in which
    `entry` has their verdicts.
    """
    withheld = set(entry.withheld or ())
    return {
        claim: ClaimSummary(wording, letter.isupper(), _STATES[letter.lower()], letter in "qQ" or claim in withheld)
        for (claim, wording), letter in zip(roster.wordings_by_id().items(), entry.states, strict=True)
    }


def _withdrawn(before: Summaries, after: Summaries) -> list[str]:
    """Return the claims that were guaranteed, and are now removed or have another status."""
    return [c for c, then in before.items() if then.guaranteed and not (c in after and after[c].guaranteed)]


def _has_other_status(then: ClaimSummary, now: ClaimSummary) -> bool:
    """Tell whether a claim is known to have changed its status, where neither status is `guaranteed`."""
    return bool(then.status and now.status and then.status != now.status and not (then.guaranteed or now.guaranteed))


def _gained(before: Summaries, after: Summaries) -> list[str]:
    """Return the guarantees that their evidence supports now, and did not before."""
    return [claim for claim, now in after.items() if now.is_held and not (claim in before and before[claim].is_held)]


def compare(span: CommitRange, before: Summaries, after: Summaries) -> Changes:
    """Return which claims were added, removed or reworded, and whose verdicts changed, from `before` to `after`."""
    both = {claim: (before[claim], now) for claim, now in after.items() if claim in before}
    lost = [claim for claim, (then, now) in both.items() if then.is_held and now.guaranteed and not now.is_held]
    return Changes(
        span=span,
        added=[claim for claim in after if claim not in before],
        removed=[claim for claim in before if claim not in after],
        reworded=[claim for claim, (then, now) in both.items() if then.wording.isdisjoint(now.wording)],
        withdrawn=_withdrawn(before, after),
        promoted=[claim for claim, (then, now) in both.items() if now.guaranteed and not then.guaranteed],
        other_status=[claim for claim, (then, now) in both.items() if _has_other_status(then, now)],
        lost=lost,
        broken=[claim for claim in lost if after[claim].state is State.FAILING],
        gained=_gained(before, after),
        changed=_state_changes(before, after),
    )


def _state_changes(before: Summaries, after: Summaries) -> list[StateChange]:
    """Return how the verdict changed for each claim that exists both before and after, where it did."""
    return [
        StateChange(id=claim, before=then.state, after=now.state, was_withheld=then.withheld, withheld=now.withheld)
        for claim, now in after.items()
        if (then := before.get(claim)) is not None and (then.state, then.withheld) != (now.state, now.withheld)
    ]
