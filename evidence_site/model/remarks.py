"""What stands beside a claim's state. A new fact about a claim is added here, and every surface shows it."""

from collections.abc import Iterator, Sequence

from evidence_site.model.claims import PLANNED
from evidence_site.model.report import ClaimVerdict, Remark, RouteVerdict
from evidence_site.model.states import Outcome
from evidence_site.model.strength import StrengthKind
from evidence_site.model.words import few


def remarks_on(claim: ClaimVerdict) -> Iterator[Remark]:
    strength = claim.strength
    if strength.kind is not StrengthKind.UNCHALLENGED:
        yield Remark(kind="strength", text=strength.text, detail=strength.detail, withholds_green=strength.is_weak)
    yield from remarks_on_routes(claim.routes)
    if claim.status == PLANNED:
        detail = "The claim is only planned, so nobody has promised it yet."
        yield Remark(kind="planned", text=PLANNED, detail=detail, withholds_green=True)


def remarks_on_routes(routes: Sequence[RouteVerdict]) -> Iterator[Remark]:
    passes = [run for route in routes if (run := route.execution) and run.outcome is Outcome.PASS]
    counts = [run.counts for run in passes if run.counts]
    if skipped := sum(counted.skipped for counted in counts):
        ran = sum(counted.passed for counted in counts)
        named = few([str(skips) for run in passes for skips in run.skips or ()])
        detail = f"Did not run: {named}." if named else "The run did not keep the names of the skipped cases."
        yield Remark(kind="skips", text=f"{ran:,} of {ran + skipped:,} ran", detail=detail)
    if any(run.flaky for run in passes):
        yield Remark(kind="flaky", text="flaky", detail="A test failed, and then passed on a retry.")
    for signed in filter(None, (route.sign_off for route in routes)):
        until = f", {'expired after' if signed.expired else 'valid until'} {signed.expires}" if signed.expires else ""
        text = f"signed off by hand: {signed.by}, {signed.on}{until}"
        detail = "A person carried out the procedure." + (f" Their note: {signed.note}" if signed.note else "")
        yield Remark(kind="sign_off", text=text, detail=detail, expires=signed.expires)
        if signed.expiring:
            yield Remark(kind="expiring", text="expires soon", detail=f"Sign it off again by {signed.expires}.")
