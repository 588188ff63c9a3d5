"""The overview: do the guarantees hold, and which do not?"""

from typing import Any

from evidence_site.model.states import State, totals_of
from evidence_site.model.subjects import Kind
from evidence_site.render.site.addresses import ci_link
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.gate_page import gate_of
from evidence_site.render.site.headlines import guarantees_headline
from evidence_site.render.site.lists import kind_tabs
from evidence_site.render.site.run_pages import reasons_of
from evidence_site.render.site.views import Some, bar_of, some

_CLAIMS = 50
_FEATURES = 20


def overview_context(contents: Contents) -> dict[str, Any]:
    evidence, guarantees = contents.evidence, contents.guarantees
    attention, features = some(contents.needing_attention), contents.keys_by_kind.get(Kind.FEATURE, [])
    verdicts = [contents.subjects.verdict(key) for key in features]
    if len(features) > _FEATURES:
        verdicts.sort(key=lambda feature: (feature.state is not State.FAILING, feature.state is State.PROVEN))
    shown_features = [(contents.row(f.key), bar_of(f.totals, contents.member_looks(f))) for f in verdicts[:_FEATURES]]
    doubted = sum(contents.looks[claim.id].is_doubted for claim in guarantees)
    return {
        "headline": guarantees_headline(guarantees, doubted, evidence),
        "guarantees": totals_of(claim.state for claim in guarantees),
        "proven": sum(claim.looks_green for claim in guarantees),
        "unchanged": sum(contents.looks[claim.id].classes == State.INPUTS_UNCHANGED for claim in guarantees),
        "expires": min(filter(None, (look.expires for look in contents.looks.values())), default=""),
        "attention": Some([contents.explained(claim_id) for claim_id in attention.shown], attention.more),
        "others_failing": len(contents.others_failing),
        "gate": gate_of(contents),
        "ci": ci_link(evidence.run),
        "comparison": contents.links.comparison(evidence.commit) if evidence.commit else None,
        "reasons": some(reasons_of(evidence)),
        "bar": bar_of(evidence.report.totals, contents.looks.values()),
        "features": Some(shown_features, len(features) - len(shown_features)),
        "kinds": kind_tabs(contents),
        "claims": some(list(contents.claim_rows.values()), _CLAIMS),
    }
