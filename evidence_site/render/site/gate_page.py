"""The gate's answer, as its page, the overview and the export show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evidence_site.model.gate import GateResult
from evidence_site.render.gate_text import gate_sentence
from evidence_site.render.site.addresses import INDEX
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.views import PREVIEW_LENGTH, Page, Row, Some, some


@dataclass(frozen=True)
class GateSection:
    name: str
    title: str
    meaning: str
    rows: list[Row]

    @property
    def preview(self) -> Some[Row]:
        return some(self.rows, 2 * PREVIEW_LENGTH)


@dataclass(frozen=True)
class GateView:
    """Without a `result` the gate is off, or `problem` says why its baseline cannot be read."""

    result: GateResult | None = None
    sentence: str = ""
    problem: str = ""
    sections: Sequence[GateSection] = ()


def gate_of(contents: Contents) -> GateView:
    result, problem = contents.publication.gate.result, contents.publication.gate.problem
    if result is None:
        return GateView(problem=problem or "")
    placed = {*result.lost, *result.new_debt}
    known_debt = [claim_id for claim_id in result.unsupported if claim_id not in placed]
    listed = {
        "Lost": ("Supported in the baseline, and not now. These fail the gate.", result.lost),
        "Withdrawn": ("Supported in the baseline, and no longer a guarantee. These fail the gate.", result.withdrawn),
        "New debt": ("Unsupported, and unknown to the baseline.", result.new_debt),
        "Paid": ("Unsupported in the baseline, and supported now.", result.paid),
        "Known debt": ("Unsupported in the baseline, and still so.", known_debt),
    }

    def row(claim_id: str) -> Row:
        known = claim_id in contents.claim_rows
        return contents.explained(claim_id) if known else Row(claim_id, claim_id, None, None, ("no longer a claim",))

    sections = [
        GateSection("gate-" + title.lower().replace(" ", "-"), title, meaning, [row(claim_id) for claim_id in ids])
        for title, (meaning, ids) in listed.items()
        if ids
    ]
    return GateView(result, gate_sentence(result), sections=sections)


def gate_context(contents: Contents) -> dict[str, Any]:
    return {"gate": gate_of(contents), "baseline": contents.links.file(contents.workspace.config.baseline)}


def page(contents: Contents) -> Page:
    return Page(f"gate/{INDEX}", "gate.html", "gate", gate_context(contents))
