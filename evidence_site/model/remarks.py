"""What stands beside a state, and how it rises from the parts to a whole. Every surface shows what is added here."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from evidence_site.model.claims import PLANNED
from evidence_site.model.ledger import Execution
from evidence_site.model.sign_offs import SignedOff
from evidence_site.model.states import Outcome
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.verdicts import Remark
from evidence_site.model.words import few

STRENGTH, NO_CHECKS, NEEDS_REVIEW, SIGN_OFF = "strength", "no_checks", "needs_review", "sign_off"
ONLY_PLANNED = Remark(
    kind=PLANNED, text=PLANNED, detail="The claim is only planned, so nobody has promised it yet.", withholds_green=True
)
NO_CHECK_RAN = Remark(
    kind=NO_CHECKS, text="no checks", detail="Its tests passed, but no assertion ran in them.", withholds_green=True
)
# What follows the number of parts that have a remark, where its own text would not do.
_FOLDED = {
    SIGN_OFF: "signed off by hand",
    "skips": "with skips",
    "expiring": "expiring soon",
    "release": "from a release",
}
_FOLDED |= {NO_CHECKS: "with no checks", NEEDS_REVIEW: "needing review"}
_NAMED = 3


def strength_remarks(strength: Strength) -> list[Remark]:
    if strength.kind is StrengthKind.UNCHALLENGED:
        return []
    return [Remark(kind=STRENGTH, text=strength.text, detail=strength.detail, withholds_green=strength.is_weak)]


def run_remarks(executions: Iterable[Execution | None], sign_offs: Iterable[SignedOff | None]) -> Iterator[Remark]:
    passes = [run for run in executions if run and run.outcome is Outcome.PASS]
    counts = [run.counts for run in passes if run.counts]
    if skipped := sum(counted.skipped for counted in counts):
        ran = sum(counted.passed for counted in counts)
        named = few([str(skips) for run in passes for skips in run.skips or ()])
        detail = f"Did not run: {named}." if named else "The run did not keep the names of the skipped cases."
        yield Remark(kind="skips", text=f"{ran:,} of {ran + skipped:,} ran", detail=detail)
    if any(run.flaky for run in passes):
        yield Remark(kind="flaky", text="flaky", detail="A test failed, and then passed on a retry.")
    for signed in filter(None, sign_offs):
        until = f", {'expired after' if signed.expired else 'valid until'} {signed.expires}" if signed.expires else ""
        text = f"signed off by hand: {signed.by}, {signed.on}{until}"
        detail = "A person carried out the procedure." + (f" Their note: {signed.note}" if signed.note else "")
        yield Remark(kind=SIGN_OFF, text=text, detail=detail, expires=None if signed.expired else signed.expires)
        if signed.expiring:
            yield Remark(kind="expiring", text="expires soon", detail=f"Sign it off again by {signed.expires}.")


class _Fold(NamedTuple):
    """All the remarks of one kind below a node."""

    # A bit for each node that has one, so that a node which is reached in two ways counts once.
    nodes: int
    withholds_green: bool
    expires: date | None
    names: tuple[str, ...]

    def joined(self, other: "_Fold") -> "_Fold":
        return _Fold(
            self.nodes | other.nodes,
            self.withholds_green or other.withholds_green,
            min(filter(None, (self.expires, other.expires)), default=None),
            tuple(dict.fromkeys(self.names + other.names))[:_NAMED],
        )


class RisingRemarks:
    """Folds the remarks of each whole's parts by kind. A node is added after its parts."""

    def __init__(self) -> None:
        self._below: dict[str, dict[tuple[str, str], _Fold]] = {}
        self._remarked = 0

    def add(self, key: str, name: str, own: Iterable[Remark], parts: Iterable[str] = ()) -> list[Remark]:
        """Returns what rises to this node from its parts."""
        folds: dict[tuple[str, str], _Fold] = {}

        def join(kind: tuple[str, str], fold: _Fold) -> None:
            folds[kind] = folds[kind].joined(fold) if kind in folds else fold

        for part in parts:
            for kind, fold in self._below.get(part, {}).items():
                join(kind, fold)
        risen = [_folded(*kind, fold) for kind, fold in folds.items()]
        # That a test noticed a break says nothing about the whole.
        rising = [remark for remark in own if remark.kind != STRENGTH or remark.withholds_green]
        self._remarked += bool(rising)
        for remark in rising:
            words = _FOLDED.get(remark.kind) or (remark.text.partition(" ")[2] if remark.parts else remark.text)
            join((remark.kind, words), _Fold(1 << self._remarked, remark.withholds_green, remark.expires, (name,)))
        if folds:
            self._below[key] = folds
        return risen


def _folded(kind: str, words: str, fold: _Fold) -> Remark:
    number = fold.nodes.bit_count()
    return Remark(
        kind=kind,
        text=f"{number:,} {words}",
        detail=f"Of what it rests on, {few(fold.names, total=number)}: {words}.",
        withholds_green=fold.withholds_green,
        expires=fold.expires,
        parts=number,
    )
