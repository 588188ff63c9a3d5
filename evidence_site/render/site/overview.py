"""Prepares the site's front page, which says whether the guarantees hold and which do not."""

from collections.abc import Sequence
from typing import Any

from evidence_site.model.headline import headline_after_expiry
from evidence_site.model.specs import SpecVerdict, Standing, open_levels
from evidence_site.model.states import State
from evidence_site.model.subjects import Kind
from evidence_site.model.words import count
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.gate_page import gate_of
from evidence_site.render.site.lists import kind_tabs
from evidence_site.render.site.run_pages import reasons_of
from evidence_site.render.site.views import PREVIEW_LENGTH, Truncated, tally_of, truncated

_CLAIMS = 50
_FEATURES = 20


def overview_context(contents: Contents) -> dict[str, Any]:
    """Return the template variables of the front page, which the single-file report uses too."""
    evidence, guarantees = contents.evidence, contents.guarantees
    attention, features = truncated(contents.needing_attention), contents.keys_by_kind.get(Kind.FEATURE, [])
    verdicts = [contents.subjects[key] for key in features]
    if len(features) > _FEATURES:
        verdicts.sort(key=lambda feature: (feature.state is not State.FAILING, feature.green))
    shown_features = [(contents.row(f.key), tally_of([*f.members, *f.routes])) for f in verdicts[:_FEATURES]]
    promised = tally_of(guarantees)
    return {
        "headline": contents.assessment.headline,
        "later_headlines": {later.after: headline_after_expiry(evidence, later.totals) for later in promised.later},
        "guarantees": promised,
        "still_open": _open_requirements(contents.assessment.specs),
        "relied_on": tally_of(evidence.report.component_claims_relied_on),
        "unclaimed_failures": truncated(contents.unclaimed_failures if evidence.report.unclaimed_failures else []),
        "expires": min(filter(None, (look.expires for look in contents.chips.values())), default=""),
        "holds_until": contents.expires,
        "expiring": contents.expiring[:PREVIEW_LENGTH],
        "counts": contents.tally,
        "attention": Truncated([contents.explained(claim_id) for claim_id in attention.shown], attention.more),
        "others_failing": len(contents.others_failing),
        "gate": gate_of(contents),
        "ci": contents.links.run(evidence.run),
        "comparison": contents.links.comparison(evidence.commit) if evidence.commit else None,
        "reasons": truncated(reasons_of(evidence)),
        "features": Truncated(shown_features, len(features) - len(shown_features)),
        "kinds": kind_tabs(contents),
        "claims": truncated(contents.counted_rows, _CLAIMS),
    }


def _open_requirements(specs: Sequence[SpecVerdict]) -> str:
    """Count by level the requirements that no claim covers or waives, as in "3 requirements open (2 MUST, 1 MAY)"."""
    number = sum(spec.totals[Standing.OPEN] for spec in specs)
    return f"{count(number, 'requirement')} open ({open_levels(specs)})" if number else ""
