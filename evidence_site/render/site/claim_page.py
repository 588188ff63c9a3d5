"""A claim's page, with its badge and its JSON."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any
from urllib.parse import quote

from evidence_site.assess.questions import claim_answer
from evidence_site.model.reach import Use
from evidence_site.model.report import ClaimVerdict
from evidence_site.model.states import State
from evidence_site.model.strength import StrengthKind, TriedBreak
from evidence_site.model.subjects import Kind, Route, page_folder
from evidence_site.render.site.addresses import INDEX, Link
from evidence_site.render.site.badges import claim_badge
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.headlines import verdict_sentence
from evidence_site.render.site.history import past_of
from evidence_site.render.site.markdown import markdown
from evidence_site.render.site.routes import RouteView
from evidence_site.render.site.views import BreakView, File, Page, ReachView, Some, diff_lines, some
from evidence_site.render.site.wording import field_name

# Thousands of claims may name one test, and each listing all the others would grow with their square.
_ALSO_PROVES_LIMIT = 200
_USED = 20
_BREAKS = 30


def claim_files(contents: Contents, claim: ClaimVerdict) -> Iterator[Page | File]:
    folder = f"{page_folder(Kind.CLAIM, claim.id)}/"
    others, badge = _sharing_a_test(contents, claim.id), claim_badge(claim, contents.looks[claim.id])
    listed, context = some(others), claim_context(contents, claim, 2)
    answer = claim_answer(contents.judge, claim.id, others)
    # The judge's may quote source.
    answer.strength = claim.strength
    routes = [route for route in contents.workspace.routes[claim.id] if route.path]
    said_elsewhere = context["failed"] or (claim.changed and claim.state is State.STALE)
    context |= {
        "sentence": verdict_sentence(claim, context["look"], contents.evidence),
        # Where the sentence has said it all, the particulars stay with the run's details.
        "detail": "" if said_elsewhere or claim.current or not context["routes"] else claim.detail,
        "remarks": tuple(remark.detail for remark in claim.remarks if remark.kind != "sign_off"),
        "remedy": claim.remedy if context["routes"] else None,
        "status_meaning": contents.workspace.claims.statuses.get(claim.status, ""),
        "tags": tuple(claim.tags),
        "declared": contents.links.line(claim.file, claim.line),
        "all_changes": next((route.all_changes for route in context["routes"] if route.all_changes), None),
        "folder": quote(folder),
        "badge": badge,
        "also": Some([contents.claim_rows[other] for other in listed.shown], listed.more),
        "part_of": contents.part_of(Kind.CLAIM.key(claim.id)),
        "history": past_of(contents, claim),
        "used": [
            (view, used)
            for view, route in zip(context["routes"], routes, strict=True)
            if (used := _used(contents, route))
        ],
        "by_hand": any(route.runner in contents.workspace.by_hand for route in routes),
        "suggested": answer.suggested_implementation,
        "to_challenge": _can_be_challenged(contents, claim),
        "exhibit": None,
    }
    if contents.sources:
        from evidence_site.render.site.exhibit import exhibit_of

        context["exhibit"] = exhibit_of(contents, contents.sources, claim)
    yield Page(folder + INDEX, "claim.html", "claims", context)
    yield badge.image(folder)
    yield badge.endpoint(folder)
    yield File(f"{folder}claim.json", answer.to_json())


def claim_context(contents: Contents, claim: ClaimVerdict, heading_level: int) -> dict[str, Any]:
    """What the page shares with the export. The note's own headings start at `heading_level`."""
    workspace, links, look = contents.workspace, contents.links, contents.looks[claim.id]
    typed, routes = workspace.claims.by_id[claim.id], zip(workspace.routes[claim.id], claim.routes, strict=True)
    views = [RouteView(contents, route, verdict) for route, verdict in routes if route.path]
    files = (
        ("Specified in", tuple(map(links.file, typed.source))),
        ("Tested in", tuple(map(links.file, dict.fromkeys(route.path for route in claim.routes if route.path)))),
        ("Implemented in", tuple(map(links.file, typed.implementation))),
    )
    return {
        "claim": claim,
        "look": look,
        "routes": views,
        "failed": [view for view in views if view.has_failed_case],
        "changed": contents.changes(claim.changed, {path for route in claim.routes for path in route.observed or ()}),
        "files": tuple((role, listed) for role, listed in files if listed),
        "fields": tuple((field_name(key), key, value) for key, value in (claim.fields or {}).items()),
        "coverage": contents.coverage_of(map(workspace.inputs.file_of, typed.implementation)),
        "survivors": some([_break_view(contents, one) for one in claim.strength.survivors], _BREAKS),
        "inconclusive": some([_break_view(contents, one) for one in claim.strength.inconclusive], _BREAKS),
        "note": markdown(claim.note, heading_level) if claim.note else "",
    }


def _can_be_challenged(contents: Contents, claim: ClaimVerdict) -> bool:
    typed, by_hand = contents.workspace.claims.by_id[claim.id], any(route.sign_off for route in claim.routes)
    unknown = claim.strength.kind is StrengthKind.UNCHALLENGED and claim.state.supports
    return unknown and typed.challenge and bool(typed.implementation or typed.breaks) and not by_hand


def _sharing_a_test(contents: Contents, claim_id: str) -> list[str]:
    keys = (route.key for route in contents.workspace.routes[claim_id])
    sharing = chain.from_iterable(islice(contents.claims_by_test[key], _ALSO_PROVES_LIMIT + 1) for key in keys if key)
    return [other for other in dict.fromkeys(sharing) if other != claim_id][:_ALSO_PROVES_LIMIT]


def _break_view(contents: Contents, tried: TriedBreak) -> BreakView:
    diff = diff_lines(tried.diff.rstrip("\n").split("\n")) if tried.diff else ()
    return BreakView(tried, contents.links.line(tried.file, tried.line), diff)


def _used(contents: Contents, route: Route) -> ReachView | None:
    reach = contents.judge.reach(route)
    if reach is None:
        return None
    files, functions = (some(reach.particular_first(use), _USED) for use in (Use.FILE, Use.FUNCTION))
    return ReachView(
        Some(tuple(map(contents.links.file, files.shown)), files.more),
        Some(tuple(map(Link, functions.shown)), functions.more),
    )
