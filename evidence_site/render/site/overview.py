"""Prepares the site's front page, which says whether the guarantees hold and which do not."""

from typing import Any

from evidence_site.model.states import State, Word, totals_by_word
from evidence_site.model.subjects import Kind
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.gate_page import gate_of
from evidence_site.render.site.lists import kind_tabs
from evidence_site.render.site.run_pages import reasons_of
from evidence_site.render.site.views import PREVIEW_LENGTH, Truncated, bar_of, truncated

_CLAIMS = 50
_FEATURES = 20


def overview_context(contents: Contents) -> dict[str, Any]:
    """Return the template variables of the front page, which the single-file report uses too."""
    evidence, guarantees = contents.evidence, contents.guarantees
    attention, features = truncated(contents.needing_attention), contents.keys_by_kind.get(Kind.FEATURE, [])
    verdicts = [contents.subjects[key] for key in features]
    if len(features) > _FEATURES:
        verdicts.sort(key=lambda feature: (feature.state is not State.FAILING, feature.green))
    shown_features = [(contents.row(f.key), contents.bar(f)) for f in verdicts[:_FEATURES]]
    return {
        "headline": contents.assessment.headline,
        "guarantees": totals_by_word(claim.verdict for claim in guarantees),
        "proven": sum(claim.green for claim in guarantees),
        "unchanged": sum(claim.verdict is Word.INPUTS_UNCHANGED for claim in guarantees),
        "expires": min(filter(None, (look.expires for look in contents.chips.values())), default=""),
        "holds_until": contents.expires,
        "expiring": contents.expiring[:PREVIEW_LENGTH],
        "counts": contents.verdict_totals,
        "attention": Truncated([contents.explained(claim_id) for claim_id in attention.shown], attention.more),
        "others_failing": len(contents.others_failing),
        "gate": gate_of(contents),
        "ci": contents.links.run(evidence.run),
        "comparison": contents.links.comparison(evidence.commit) if evidence.commit else None,
        "reasons": truncated(reasons_of(evidence)),
        "bar": bar_of(contents.verdict_totals),
        "features": Truncated(shown_features, len(features) - len(shown_features)),
        "kinds": kind_tabs(contents),
        "claims": truncated(list(contents.claim_rows.values()), _CLAIMS),
    }
