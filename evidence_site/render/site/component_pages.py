"""Prepares the page that lists the components, and each component's own page with all its claims."""

from collections.abc import Iterator
from typing import NamedTuple

from evidence_site.model.artifact import PublicationState
from evidence_site.model.report import ComponentVerdict
from evidence_site.model.site_data import ComponentFacts
from evidence_site.model.states import State
from evidence_site.render.site.addresses import INDEX, Link, folder_of_component, page_of
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.views import Page, Tally, paginate, tally_of


class ComponentView(NamedTuple):
    """One included repository (a component), prepared for a template."""

    verdict: ComponentVerdict
    facts: ComponentFacts
    page: str
    commit: Link | None
    # The state of its evidence, in a few words.
    state: str
    claims: Tally
    # How many of its claims the product's guarantees rest on.
    relied_on: int


def pages(contents: Contents) -> Iterator[Page]:
    """Yield the page that lists the included repositories (components), and the pages of each."""
    views = [_view(contents, component) for component in contents.evidence.report.components or ()]
    yield Page(f"components/{INDEX}", "components.html", "components", {"components": views})
    for view in views:
        counted = contents.counted_claims
        claims = sorted(view.verdict.claims, key=lambda one: (one.id not in counted, one.state is not State.FAILING))
        rows = [contents.claim_rows[one.id] if one.supported else contents.explained(one.id) for one in claims]
        for name, shown, pager in paginate(rows):
            context = {
                "component": view,
                "relied_on": [row for row in shown if row.id in counted],
                "others": [row for row in shown if row.id not in counted],
                "pager": pager,
            }
            yield Page(f"{folder_of_component(view.verdict.name)}/{name}", "component.html", "components", context)


def _view(contents: Contents, component: ComponentVerdict) -> ComponentView:
    facts, links = contents.data.component_facts[component.name], contents.links_of(component.name)
    return ComponentView(
        verdict=component,
        facts=facts,
        page=page_of(folder_of_component(component.name)),
        commit=links.commit(facts.commit) if facts.commit else None,
        state=_state_in_words(component, facts),
        claims=tally_of(component.claims),
        relied_on=sum(claim.id in contents.counted_claims for claim in component.claims),
    )


def _state_in_words(component: ComponentVerdict, facts: ComponentFacts) -> str:
    if component.problem:
        return "Not available"
    if facts.failures:
        return "Tests failed"
    return {
        PublicationState.CURRENT: "Tested at this commit",
        PublicationState.STALE: "Tested at an earlier commit",
        PublicationState.UNKNOWN: "Tested, with gaps",
        PublicationState.UNAVAILABLE: "No CI run",
    }[facts.state]
