"""The gate's result, for a terminal."""

from collections.abc import Iterator

from evidence_site.model.gate import GateResult
from evidence_site.model.words import count
from evidence_site.render.report_text import attention_lines, claim_line, summary_lines
from evidence_site.render.terminal import heading, plain

_BASELINE = "`evidence-site check --baseline`"


def gate_sentence(gate: GateResult) -> str:
    if gate.strict:
        counted = f"{count(len(gate.unsupported), 'guarantee')} unsupported"
    else:
        lists = {"lost": gate.lost, "withdrawn": gate.withdrawn, "new debt": gate.new_debt, "paid": gate.paid}
        counted = ", ".join(f"{len(claims):,} {name}" for name, claims in lists.items())
    answer = "fails" if not gate.passed else "passes" if gate.guarded else "guards nothing"
    return f"The gate {answer}: {counted}."


def gate_lines(gate: GateResult) -> Iterator[str]:
    claims = {claim.id: claim for claim in gate.report.claims}
    placed = {*gate.lost, *gate.new_debt}
    sections = {"Unsupported": gate.unsupported} if gate.strict else {
        "Lost: supported in the baseline, and not now": gate.lost,
        "New debt: unsupported, and unknown to the baseline": gate.new_debt,
        "Known debt": [claim for claim in gate.unsupported if claim not in placed],
    }  # fmt: skip
    if gate.withdrawn:
        yield heading("Withdrawn: supported in the baseline, and no longer a guarantee")
        for claim in gate.withdrawn:
            yield (claim_line(claims[claim]) if claim in claims else f"  {plain(claim)} is gone from the claims")
        yield f"      Restore each, or accept the change with {_BASELINE}."
    for title, listed in sections.items():
        if listed:
            yield heading(title)
        for claim in listed:
            yield from attention_lines(claims[claim])
    if gate.paid:
        yield heading(f"Paid: guard these with {_BASELINE}")
        yield from (claim_line(claims[claim]) for claim in gate.paid)
    if gate.no_longer_guarded:
        yield heading("No longer guarded")
        yield from (f"  {plain(claim)}" for claim in gate.no_longer_guarded)
    yield from map(plain, gate.absent)
    yield from summary_lines(gate.report)
    if gate.accepted_not_current:
        yield f"Accepted {count(len(gate.accepted_not_current), 'verdict')} that --current would refuse as not current."
    if gate.accepted_weak:
        yield f"Accepted {count(len(gate.accepted_weak), 'such guarantee')}, which --strong would refuse."
    yield heading(gate_sentence(gate))
