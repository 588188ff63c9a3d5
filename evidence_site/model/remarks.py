"""The remarks that can stand beside a state. Every surface shows what is defined here."""

from collections.abc import Iterable, Iterator

from evidence_site.model.claims import PLANNED, REJECTED
from evidence_site.model.ledger import Execution
from evidence_site.model.sign_offs import SignedOff
from evidence_site.model.states import Outcome
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.verdicts import Remark
from evidence_site.model.words import few

STRENGTH, NO_CHECKS, NEEDS_REVIEW, SIGN_OFF = "strength", "no_checks", "needs_review", "sign_off"
SKIPS, FLAKY, EXPIRING, RELEASE = "skips", "flaky", "expiring", "release"

ONLY_PLANNED = Remark(
    kind=PLANNED, text=PLANNED, detail="The claim is only planned, so nobody has promised it yet.", withholds_green=True
)
WITHDRAWN = Remark(
    kind=REJECTED, text=REJECTED, detail="The claim is rejected, so nobody promises it.", withholds_green=True
)
NO_CHECK_RAN = Remark(
    kind=NO_CHECKS, text="no checks", detail="Its tests passed, but no assertion ran in them.", withholds_green=True
)


def needs_review(why: str) -> Remark:
    """Return the caveat that keeps a claim from counting as proven until a person has reviewed it."""
    return Remark(kind=NEEDS_REVIEW, text="needs review", detail=why, withholds_green=True)


def strength_remarks(strength: Strength) -> list[Remark]:
    """Return a note to show beside a claim's verdict on its mutation-testing result, or none if the claim was never
    mutation-tested.
    """
    if strength.kind is StrengthKind.UNCHALLENGED:
        return []
    text, cause = strength.text, strength.kind.value
    return [Remark(kind=STRENGTH, cause=cause, text=text, detail=strength.detail, withholds_green=strength.is_weak)]


def run_remarks(executions: Iterable[Execution | None], sign_offs: Iterable[SignedOff | None]) -> Iterator[Remark]:
    """Yield the notes to show beside a verdict on how some tests passed: with skipped cases, only on a retry, or by a
    person's check.
    """
    passes = [run for run in executions if run and run.outcome is Outcome.PASS]
    counts = [run.counts for run in passes if run.counts]
    if skipped := sum(counted.skipped for counted in counts):
        ran = sum(counted.passed for counted in counts)
        named = few([str(skips) for run in passes for skips in run.skips or ()])
        detail = f"Did not run: {named}." if named else "The run did not keep the names of the skipped cases."
        yield Remark(kind=SKIPS, text=f"{ran:,} of {ran + skipped:,} ran", detail=detail)
    if any(run.flaky for run in passes):
        yield Remark(kind=FLAKY, text="flaky", detail="A test failed, and then passed on a retry.")
    for signed in filter(None, sign_offs):
        yield from _sign_off_remarks(signed)


def _sign_off_remarks(signed: SignedOff) -> Iterator[Remark]:
    text, detail = f"signed off by hand: {signed.by}, {signed.on}", "A person carried out the procedure."
    if signed.expires:
        text += f", {'expired after' if signed.expired else 'valid until'} {signed.expires}"
    if signed.note:
        detail += f" Their note: {signed.note}"
    yield Remark(kind=SIGN_OFF, text=text, detail=detail, expires=None if signed.expired else signed.expires)
    if signed.expiring:
        yield Remark(kind=EXPIRING, text="expires soon", detail=f"Sign it off again by {signed.expires}.")
