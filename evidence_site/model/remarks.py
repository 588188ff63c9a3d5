"""What stands beside a claim's state. A new fact about a claim is added here, and every surface shows it."""

from collections.abc import Iterator

from evidence_site.model.claims import PLANNED
from evidence_site.model.report import ClaimVerdict, Remark
from evidence_site.model.states import Outcome
from evidence_site.model.words import few


def remarks_on(claim: ClaimVerdict) -> Iterator[Remark]:
    passes = [run for route in claim.routes if (run := route.execution) and run.outcome is Outcome.PASS]
    counts = [run.counts for run in passes if run.counts]
    if skipped := sum(counted.skipped for counted in counts):
        ran = sum(counted.passed for counted in counts)
        named = few([str(skips) for run in passes for skips in run.skips or ()])
        detail = f"Did not run: {named}." if named else "The run did not keep the names of the skipped cases."
        yield Remark(kind="skips", text=f"{ran:,} of {ran + skipped:,} ran", detail=detail)
    if claim.flaky:
        yield Remark(kind="flaky", text="flaky", detail="A test failed, and then passed on a retry.")
    if claim.status == PLANNED:
        detail = "The claim is only planned, so nobody has promised it yet."
        yield Remark(kind="planned", text=PLANNED, detail=detail, withholds_green=True)
