"""Prepares the page of one claim, with its badge and its JSON file."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from evidence_site.model.artifact import Evidence
from evidence_site.model.claims import COMPONENT_MARK
from evidence_site.model.reach import Use
from evidence_site.model.remarks import NEEDS_REVIEW, SIGN_OFF
from evidence_site.model.site_data import Excerpts, Exhibit, FileDiff
from evidence_site.model.states import State
from evidence_site.model.strength import TriedBreak
from evidence_site.model.subjects import Kind, page_folder
from evidence_site.model.verdicts import ClaimVerdict, RouteVerdict
from evidence_site.model.words import cut
from evidence_site.render.replay_text import replay_sentence
from evidence_site.render.site.addresses import INDEX, Link, Links, folder_of_component, page_of
from evidence_site.render.site.badges import claim_badge
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.headlines import verdict_sentence
from evidence_site.render.site.history import past_of
from evidence_site.render.site.markdown import markdown
from evidence_site.render.site.routes import RouteView
from evidence_site.render.site.views import (
    BreakView,
    DiffLine,
    File,
    Page,
    ReachView,
    Row,
    Truncated,
    diff_lines,
    truncated,
)
from evidence_site.render.site.wording import field_name

# Thousands of claims may name one test, and each listing all the others would grow with their square.
_ALSO_PROVES_LIMIT = 200
_USED = 20
_BREAKS = 30
_ERROR_CHARACTERS = 160
_TREE_ROWS, _TREE_DEPTH = 60, 5


class TreeRow(NamedTuple):
    """One line of the tree on a claim's page that shows the claims which it depends on, or which depend on it."""

    row: Row
    below: list["TreeRow"]
    # How many more there are at the next level.
    more: int


def claim_files(contents: Contents, claim: ClaimVerdict) -> Iterator[Page | File]:
    """Yield a claim's HTML page, its two badge files and its claim.json."""
    folder, (home, id_there) = f"{page_folder(Kind.CLAIM, claim.id)}/", contents.owner_of(claim.id)
    answer = contents.assessment.claim(claim.id, _ALSO_PROVES_LIMIT)
    badge = claim_badge(claim.id, contents.chips[claim.id])
    listed, context = truncated(answer.also_proves), claim_context(contents, claim, 2)
    routes: list[RouteView] = context["routes"]
    context |= {
        **_explanation(claim, home.evidence, routes),
        "remedy": _remedy(claim, has_tests=bool(routes)),
        "status_meaning": home.assessment.statuses.get(claim.status, ""),
        "tags": tuple(claim.tags),
        "declared": home.links.line(claim.file, claim.line),
        "all_changes": next((route.all_changes for route in routes if route.all_changes), None),
        "folder": quote(folder),
        "badge": badge,
        "also": Truncated([contents.claim_rows[other] for other in listed.shown], listed.more),
        "part_of": contents.part_of(Kind.CLAIM.key(claim.id)),
        "history": past_of(contents, claim) if home is contents else None,
        "used": [(view, used) for view in routes if (used := _used(home, view.verdict))],
        "exhibit": _exhibit(home, claim, home.data.exhibits.get(id_there)),
        "cause": claim.decided_by in contents.claims and contents.explained(claim.decided_by or ""),
        "below": claim.rests_on and _tree(contents, claim, lambda one: one.rests_on),
        "above": claim.supports and _tree(contents, claim, lambda one: one.supports),
        "in_document": home is contents and contents.quoted_at.get(claim.id),
        "component": _component_link(claim),
        "needs_review": any(remark.kind == NEEDS_REVIEW and not remark.parts for remark in claim.remarks),
    }
    yield Page(folder + INDEX, "claim.html", "claims", context)
    yield badge.image(folder)
    yield badge.endpoint(folder)
    yield File(f"{folder}claim.json", answer.to_json(compact=True))


def _remedy(claim: ClaimVerdict, *, has_tests: bool) -> str | None:
    """Return the next step to show at the top of a claim's page. A claim with no test behind it gets a whole section
    instead.
    """
    if not claim.remedy or not (has_tests or claim.rests_on):
        return None
    component = claim.id.rpartition(COMPONENT_MARK)[0]
    return f"in the component {component}, {claim.remedy}" if component else claim.remedy


def _component_link(claim: ClaimVerdict) -> Link | None:
    name, _, inner_id = claim.id.partition(COMPONENT_MARK)
    return Link(name, page_of(folder_of_component(name))) if inner_id else None


def _explanation(claim: ClaimVerdict, evidence: Evidence, routes: list[RouteView]) -> dict[str, object]:
    """Return the sentences that stand below the verdict at the top of a claim's page."""
    said_elsewhere = any(route.has_failed for route in routes) or (claim.changed and claim.state is State.STALE)
    errors = (route.cases.shown[0].error for route in routes if route.has_failed_case)
    return {
        "sentence": verdict_sentence(claim, evidence),
        "error": cut(next(errors, "").partition("\n")[0], _ERROR_CHARACTERS),
        # Where the sentence has said it all, the particulars stay with the run's details.
        "detail": "" if said_elsewhere or claim.current or (claim.routes and not routes) else claim.detail,
        "remarks": tuple(remark.detail for remark in claim.remarks if remark.kind != SIGN_OFF or remark.parts),
    }


def claim_context(contents: Contents, claim: ClaimVerdict, heading_level: int) -> dict[str, Any]:
    """Return the template variables of a claim that both its page and the single-file report use.

    The headings in the claim's note start at `heading_level`.
    """
    home = contents.owner_of(claim.id)[0]
    links, views = home.links, [RouteView(home, route) for route in claim.routes if route.path]
    files = (
        ("Specified in", tuple(map(links.file, claim.sources))),
        ("Tested in", tuple(map(links.file, dict.fromkeys(route.path for route in claim.routes if route.path)))),
        ("Implemented in", tuple(map(links.file, claim.implementations))),
    )
    return {
        "claim": claim,
        "look": contents.chips[claim.id],
        "replayed": replay_sentence(claim),
        "routes": views,
        "failed": [view for view in views if view.has_failed],
        "changed": home.changes(claim.changed, {path for route in claim.routes for path in route.observed or ()}),
        "files": tuple((role, listed) for role, listed in files if listed),
        "fields": tuple((field_name(key), key, value) for key, value in (claim.fields or {}).items()),
        "coverage": home.coverage_of(claim.implementations),
        "survivors": truncated([_break_view(links, one) for one in claim.strength.survivors], _BREAKS),
        "inconclusive": truncated([_break_view(links, one) for one in claim.strength.inconclusive], _BREAKS),
        "note": markdown(claim.note, heading_level) if claim.note else "",
    }


def _tree(contents: Contents, claim: ClaimVerdict, following: Callable[[ClaimVerdict], Sequence[str]]) -> TreeRow:
    """Build a tree of limited size of the claims that `claim` depends on, or that depend on it, breadth first and with
    the weakest claims first.
    """
    top = TreeRow(contents.claim_rows[claim.id], [], 0)
    level, room = [top], _TREE_ROWS
    for _ in range(_TREE_DEPTH):
        for node in level:
            found = [
                contents.claims[name] for name in following(contents.claims[node.row.id]) if name in contents.claims
            ]
            found.sort(key=lambda one: (one.state is not State.FAILING, one.supported))
            # A claim's own parts are all shown, as no other page lists them.
            shown = found if node is top else found[: max(room, 0)]
            node.below.extend(TreeRow(contents.claim_rows[one.id], [], len(following(one))) for one in shown)
            room -= len(shown)
        level = [child for node in level for child in node.below] if room > 0 else []
    return top


def _exhibit(contents: Contents, claim: ClaimVerdict, exhibit: Exhibit | None) -> dict[str, object] | None:
    """Return the template variables for the source excerpts on a claim's page, or None if source is not published."""
    if exhibit is None:
        return None
    from evidence_site.render.site.excerpts import excerpt_view

    def views(excerpts: Excerpts) -> Truncated[object]:
        return Truncated(
            [excerpt_view(one, contents.links, claim.strength.survivors) for one in excerpts.shown], excerpts.more
        )

    columns = {name: views(excerpts) for name, excerpts in exhibit if isinstance(excerpts, Excerpts)}
    diffs = [(one, _shown_lines(one)) for one in exhibit.diffs]
    return {
        **columns,
        "diffs": diffs,
        "more_diffs": exhibit.more_diffs,
        "newer_than_run": exhibit.newer_than_run,
        "since_accepted": [(one.path, diff_lines(one.lines)) for one in exhibit.since_accepted],
    }


def _shown_lines(diff: FileDiff) -> tuple[DiffLine, ...]:
    lines = diff_lines(diff.lines)
    return (*lines, DiffLine("gap", "… cut here")) if diff.cut else lines


def _break_view(links: Links, tried: TriedBreak) -> BreakView:
    diff = diff_lines(tried.diff.rstrip("\n").split("\n")) if tried.diff else ()
    return BreakView(tried, links.line(tried.file, tried.line), diff)


def _used(contents: Contents, route: RouteVerdict) -> ReachView | None:
    """List the files and functions that a test was seen to use, or return None if it was not traced."""
    reach = contents.assessment.reach_of(route)
    if reach is None:
        return None
    files, functions = (truncated(reach.particular_first(use), _USED) for use in (Use.FILE, Use.FUNCTION))
    return ReachView(
        Truncated(tuple(map(contents.links.file, files.shown)), files.more),
        Truncated(tuple(map(Link, functions.shown)), functions.more),
    )
