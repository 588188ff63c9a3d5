"""Combines the verdicts of parts into the verdict of a whole, for claims and subjects alike."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from evidence_site.model.remarks import EXPIRING, NEEDS_REVIEW, NO_CHECKS, RELEASE, SIGN_OFF, SKIPS, STRENGTH
from evidence_site.model.states import Part, State, aggregate
from evidence_site.model.verdicts import MemberVerdict, Remark, Verdict
from evidence_site.model.words import few

# The words that follow the number of parts that have a remark, as in "2 with skips".
_SUMMARIES = {
    SIGN_OFF: "signed off by hand",
    SKIPS: "with skips",
    EXPIRING: "expiring soon",
    RELEASE: "from a release",
    NO_CHECKS: "with no checks",
    NEEDS_REVIEW: "needing review",
    STRENGTH: "with a weak test",
}
_NAMES_SHOWN = 3

# A remark's kind and its cause.
_Kind = tuple[str, str | None]


class _Tally(NamedTuple):
    """The sum of all caveats (remarks) of one kind on a claim or group of claims, and on everything that it
    contains.
    """

    # A bit for each node that has such a remark, so that a node which is reached in two ways counts once.
    nodes: int
    withholds_green: bool
    expires: date | None
    names: tuple[str, ...]

    def plus(self, other: "_Tally | None") -> "_Tally":
        if other is None:
            return self
        return _Tally(
            self.nodes | other.nodes,
            self.withholds_green or other.withholds_green,
            min(filter(None, (self.expires, other.expires)), default=None),
            tuple(dict.fromkeys(other.names + self.names))[:_NAMES_SHOWN],
        )


@cache
def _without_remarks(state: State, current: bool) -> Verdict:
    """Return a verdict that has no remarks. Most have none, and they are immutable, so one object serves them all."""
    return Verdict(state=state, current=current, remarks=[])


class Aggregator:
    """Computes the verdict of each claim, feature or other group from those of its parts, and remembers which caveats
    (remarks) each contains.
    """

    def __init__(self) -> None:
        self._tallies: dict[str, dict[_Kind, _Tally]] = {}
        self._nodes_with_remarks = 0

    def whole(self, key: str, parts: Sequence[MemberVerdict], own: Sequence[Remark] = ()) -> Verdict:
        """Return the verdict of the claim or group `key`: its weakest part's state, with its `own` caveats and those of
        its parts.

        Call `pass_up` afterwards, so that the groups that contain it show its own caveats too.
        """
        state = aggregate(Part(part.state, part.carries_proof) for part in parts)
        counted = [part for part in parts if part.carries_proof]
        tallies: dict[_Kind, _Tally] = {}
        for part in counted:
            for kind, tally in self._tallies.get(part.key, {}).items():
                tallies[kind] = tally.plus(tallies.get(kind))
        if tallies:
            self._tallies[key] = tallies
        current = state.supports and all(part.current for part in counted)
        remarks = [*own, *(_summary(*kind, tally) for kind, tally in tallies.items())]
        return Verdict(state=state, current=current, remarks=remarks) if remarks else _without_remarks(state, current)

    def pass_up(self, key: str, name: str, remarks: Iterable[Remark]) -> None:
        """Record caveats on the claim or group `key` that every group containing it must show too, where it is called
        `name`.
        """
        # That a test noticed a break says nothing about the whole.
        rising = [remark for remark in remarks if remark.kind != STRENGTH or remark.withholds_green]
        if not rising:
            return
        self._nodes_with_remarks += 1
        tallies = self._tallies.setdefault(key, {})
        for remark in rising:
            kind = remark.kind, remark.cause
            tally = _Tally(1 << self._nodes_with_remarks, remark.withholds_green, remark.expires, (name,))
            tallies[kind] = tally.plus(tallies.get(kind))


def _summary(kind: str, cause: str | None, tally: _Tally) -> Remark:
    number, words = tally.nodes.bit_count(), cause or _SUMMARIES.get(kind, kind.replace("_", " "))
    return Remark(
        kind=kind,
        cause=cause,
        text=f"{number:,} {words}",
        detail=f"Of what it rests on, {few(tally.names, total=number)}: {words}.",
        withholds_green=tally.withholds_green,
        expires=tally.expires,
        parts=number,
    )
