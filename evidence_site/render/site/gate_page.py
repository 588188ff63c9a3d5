"""Prepares the result of the CI gate for its own page, the overview and the single-file report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evidence_site.model.gate import GateResult
from evidence_site.render.gate_text import gate_lists, gate_sentence
from evidence_site.render.site.addresses import INDEX
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.views import PREVIEW_LENGTH, Page, Row, Truncated, truncated

_NO_BASELINE = "The gate has no baseline yet. No guarantee is broken."


@dataclass(frozen=True)
class GateSection:
    """One group of guarantees on the page about the CI gate, such as those that lost their evidence."""

    name: str
    title: str
    meaning: str
    rows: list[Row]

    @property
    def preview(self) -> Truncated[Row]:
        return truncated(self.rows, 2 * PREVIEW_LENGTH)


@dataclass(frozen=True)
class GateView:
    """The result of the CI gate, ready for a template. If there is no `result`, `problem` says why."""

    result: GateResult | None = None
    sentence: str = ""
    problem: str = ""
    sections: Sequence[GateSection] = ()
    has_baseline: bool = False
    expires: str = ""


def gate_of(contents: Contents) -> GateView:
    """Run the CI gate on the site's verdicts, as `check` would, and prepare its result for display."""
    assessment = contents.assessment
    if assessment.baseline_problem:
        return GateView(problem=assessment.baseline_problem)
    result = assessment.gate(assessment.baseline or {})

    def row(claim_id: str) -> Row:
        known = claim_id in contents.claim_rows
        return contents.explained(claim_id) if known else Row(claim_id, claim_id, None, None, ("no longer a claim",))

    sections = [
        GateSection(
            "gate-" + one.title.lower().replace(" ", "-"),
            one.title,
            one.meaning + (" These fail the gate." if one.fails else ""),
            [*map(row, one.claims)],
        )
        for one in gate_lists(result)
    ]
    has_baseline = assessment.baseline is not None
    # Without a baseline, plain `check` stops with an error, so the page cannot say that the gate passes.
    sentence = _NO_BASELINE if result.passed and not has_baseline else gate_sentence(result)
    return GateView(result, sentence, "", sections, has_baseline, contents.expires)


def gate_context(contents: Contents) -> dict[str, Any]:
    """Return the template variables for the section of a page that shows the CI gate's result."""
    return {"gate": gate_of(contents), "baseline": contents.links.file(contents.assessment.baseline_path)}


def page(contents: Contents) -> Page:
    """Return the page that says whether the CI gate passes."""
    return Page(f"gate/{INDEX}", "gate.html", "gate", gate_context(contents))
