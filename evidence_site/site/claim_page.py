"""A claim's page, with its badge and its JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from evidence_site.model.claims import Claim
from evidence_site.model.paths import is_glob, split_test
from evidence_site.model.report import ClaimAnswer, ClaimVerdict
from evidence_site.model.states import State
from evidence_site.model.subjects import Kind, page_folder
from evidence_site.site.addresses import INDEX
from evidence_site.site.badges import claim_badge
from evidence_site.site.contents import Contents
from evidence_site.site.headlines import verdict_sentence
from evidence_site.site.markdown import markdown
from evidence_site.site.routes import route_view
from evidence_site.site.views import File, Page, Some, some
from evidence_site.site.wording import field_name

if TYPE_CHECKING:
    from evidence_site.site.excerpts import DiffLine, Excerpt, Sources

# Thousands of claims may name one test, and each listing all the others would grow with their square.
_ALSO_PROVES_LIMIT = 200
_EXCERPTS = 8
_DIFFS = 3
_NEEDING_NO_DETAIL = (State.PROVEN, State.NO_TEST)


@dataclass(frozen=True)
class Exhibit:
    """What a reviewer reads to judge whether the test means what the sentence says."""

    passages: Some["Excerpt"]
    tests: Some["Excerpt"]
    code: Some["Excerpt"]
    diffs: Sequence[tuple[str, Sequence["DiffLine"]]]


def claim_files(contents: Contents, claim: ClaimVerdict) -> Iterator[Page | File]:
    folder = f"{page_folder(Kind.CLAIM, claim.id)}/"
    others, badge = _sharing_a_test(contents, claim.id), claim_badge(claim, contents.looks[claim.id])
    listed, context = some(others), claim_context(contents, claim)
    stale = (route for route in context["routes"] if route.verdict.state is State.STALE)
    context |= {
        "sentence": verdict_sentence(claim, context["look"], contents.evidence),
        # Where the sentence has said it all, the particulars stay with the run's details.
        "detail": "" if claim.state in _NEEDING_NO_DETAIL or claim.changed else claim.detail,
        "remarks": tuple(remark.detail for remark in claim.remarks),
        "remedy": claim.remedy if context["routes"] else None,
        "status_meaning": contents.workspace.claims.statuses.get(claim.status, ""),
        "tags": tuple(claim.tags),
        "declared": contents.links.line(claim.file, claim.line),
        "all_changes": next((route.all_changes for route in stale if route.all_changes), None),
        "folder": quote(folder),
        "badge": badge,
        "also": Some([contents.claim_rows[other] for other in listed.shown], listed.more),
        "part_of": contents.part_of(Kind.CLAIM.key(claim.id)),
        "exhibit": _exhibit(contents, contents.sources, claim) if contents.sources else None,
    }
    yield Page(folder + INDEX, "claim.html", "claims", context)
    yield badge.image(folder)
    yield badge.endpoint(folder)
    executions = [route.execution for route in claim.routes if route.execution]
    yield File(f"{folder}claim.json", ClaimAnswer(**vars(claim), executions=executions, also_proves=others).to_json())


def claim_context(contents: Contents, claim: ClaimVerdict) -> dict[str, Any]:
    """What the page shares with the export."""
    workspace, links, look = contents.workspace, contents.links, contents.looks[claim.id]
    typed, routes = workspace.claims.by_id[claim.id], zip(workspace.routes[claim.id], claim.routes, strict=True)
    views = [route_view(contents, route, verdict) for route, verdict in routes if route.path]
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
        "changed": contents.changes(claim.changed),
        "files": tuple((role, listed) for role, listed in files if listed),
        "fields": tuple((field_name(key), key, value) for key, value in (claim.fields or {}).items()),
        "coverage": contents.coverage_of(split_test(path)[0] for path in typed.implementation),
        "note": markdown(claim.note, 3) if claim.note else "",
    }


def _sharing_a_test(contents: Contents, claim_id: str) -> list[str]:
    keys = (route.key for route in contents.workspace.routes[claim_id])
    sharing = chain.from_iterable(islice(contents.claims_by_test[key], _ALSO_PROVES_LIMIT + 1) for key in keys if key)
    return [other for other in dict.fromkeys(sharing) if other != claim_id][:_ALSO_PROVES_LIMIT]


def _exhibit(contents: Contents, sources: "Sources", claim: ClaimVerdict) -> Exhibit:
    typed, runners = contents.workspace.claims.by_id[claim.id], contents.workspace.runners.by_name
    tests = some([route for route in contents.workspace.routes[claim.id] if route.path], _EXCERPTS)
    passages = some(typed.source, _EXCERPTS)
    shown_tests = [
        excerpt
        for route in tests.shown
        for excerpt in sources.test(
            route.path or "", route.case, runners[route.runner].preset.separators if route.runner else ()
        )
    ]
    return Exhibit(
        passages=Some([sources.span(path) for path in passages.shown], passages.more),
        tests=Some(shown_tests, tests.more),
        code=_code(contents, sources, typed),
        diffs=list(islice(_diffs(contents, sources, claim), _DIFFS)),
    )


def _code(contents: Contents, sources: "Sources", claim: Claim) -> Some["Excerpt"]:
    named = some(claim.implementation, _EXCERPTS)
    shown = []
    for path, symbol in map(split_test, named.shown):
        shown += sources.symbol(path, symbol) if symbol and not is_glob(path) else [sources.span(path)]
    return Some(shown, named.more)


def _diffs(contents: Contents, sources: "Sources", claim: ClaimVerdict) -> Iterator[tuple[str, Sequence["DiffLine"]]]:
    stale = (route for route in claim.routes if route.state is State.STALE)
    changed = {(r.execution.commit, path): None for r in stale if r.execution for path in r.changed[: 10 * _DIFFS]}
    for commit, path in changed:
        if commit in contents.judge.comparer.changes and (lines := sources.change(commit, path)):
            yield path, lines
