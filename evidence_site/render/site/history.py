"""Prepares what the site shows of earlier CI runs: each claim's past, the trend of all guarantees, and what changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evidence_site.model.archive import Changes, Point
from evidence_site.model.claims import COMPONENT_MARK
from evidence_site.model.history import CommitMark, History
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.render.archive_text import verdict_changes
from evidence_site.render.site.addresses import INDEX, Link
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.views import Page, Segment, bar_of, paginate

_TREND_COMMITS = 30


class Dated(NamedTuple):
    """A commit with the day on which it was tested."""

    commit: Link
    day: str


class ClaimPast(NamedTuple):
    """The history section of one claim's page. Claims with the same past have equal values, which are rendered once."""

    strip: tuple[CommitMark, ...]
    runs: int
    holds_since: Dated | None
    gaps_since: int
    last_failed: Dated | None
    broke: Link | None
    last_reworded: Dated | None
    flaky: int


@dataclass(frozen=True)
class Column:
    """One CI run in the trend chart, with a segment for the guarantees of each verdict."""

    point: Point
    commit: Link
    ci: Link | None
    segments: list[Segment]


@dataclass(frozen=True)
class ChangedClaims:
    """The claims that changed in one way between two CI runs, under a title such as "Began to fail"."""

    title: str
    # Each leads to the claim as it is now, if it is still there.
    claims: list[Link]


@dataclass(frozen=True)
class ChangesView:
    """All that changed in the claims between two commits, ready for a template."""

    after: Link
    until: Link
    comparison: str | None
    changes: list[ChangedClaims]


def past_of(contents: Contents, claim: ClaimVerdict) -> ClaimPast | None:
    """Return the history section of a claim's page, or None if the repository has no archive."""
    history, links = contents.history, contents.links
    # The archive has no column for a component's claim, and an unavailable component has no pages of its own.
    if history is None or COMPONENT_MARK in claim.id:
        return None

    def dated(point: Point | None) -> Dated | None:
        return Dated(links.commit(point.commit), point.produced_at[:10]) if point else None

    past, broke = history.claim(claim.id), None
    if span := past.broke:
        words = f"{links.commit(span.after).text}..{links.commit(span.until).text}"
        broke = Link(words, links.comparison(span.after, span.until))
    # The archive may end before the published commit, where the claim has since lapsed.
    holds = claim.supported
    return ClaimPast(
        strip=history.strip(claim.id),
        runs=past.runs,
        holds_since=dated(past.holds_since) if holds else None,
        gaps_since=past.gaps_since,
        last_failed=dated(past.last_failed),
        broke=broke,
        last_reworded=dated(past.last_reworded),
        flaky=past.flaky,
    )


def _column(contents: Contents, point: Point) -> Column:
    segments = bar_of(point.verdicts or {})
    return Column(point, contents.links.commit(point.commit), contents.links.run(point.run), segments)


def trend_of(contents: Contents, history: History) -> list[Column | None]:
    """Return a chart column for each recent commit, oldest first. A commit with no archived run gives None."""
    columns: list[Column | None] = []
    previous = None
    for point in history.trend:
        if point.commit != previous and len(columns) < _TREND_COMMITS:
            columns += [*[None] * point.gap, _column(contents, point)]
        previous = point.commit
    return columns[:_TREND_COMMITS][::-1]


def difference_of(contents: Contents, changes: Changes | None) -> ChangesView | None:
    """Sort the changes in the claims between two CI runs into titled lists of links."""
    if changes is None:
        return None
    broken, rows, span, links = set(changes.broken), contents.claim_rows, changes.span, contents.links
    new_guarantees = {*changes.added, *changes.promoted}
    lists = {
        "Began to fail": changes.broken,
        "Lost their evidence": [name for name in changes.lost if name not in broken],
        "Withdrawn": changes.withdrawn,
        "Became guarantees": changes.promoted,
        "Given another status": changes.other_status,
        "Newly supported": [name for name in changes.gained if name not in new_guarantees],
        "Added": changes.added,
        "Reworded": changes.reworded,
        "Removed": changes.removed,
    }
    told = {*changes.lost, *lists["Newly supported"]}
    others = verdict_changes(one for one in changes.changed if one.id not in told)
    lists |= {words.capitalize(): names for words, names in others.items()}
    listed = [
        ChangedClaims(title, [Link(name, rows[name].href if name in rows else None) for name in names])
        for title, names in lists.items()
        if names
    ]
    comparison = links.comparison(span.after, span.until)
    return ChangesView(links.commit(span.after), links.commit(span.until), comparison, listed)


def history_context(contents: Contents) -> dict[str, object] | None:
    """Return the template variables for the trend chart and the latest changes, or None if there is no archive."""
    history = contents.history
    if history is None:
        return None
    return {
        "trend": trend_of(contents, history),
        "difference": difference_of(contents, history.changes),
        "warnings": history.warnings,
    }


def pages(contents: Contents) -> Iterator[Page]:
    """Yield the History pages, which list every archived run."""
    points: Sequence[Point] = contents.history.trend if contents.history else ()
    context = {"history": history_context(contents), "branch": contents.data.archive_branch}
    for name, shown, pager in paginate(points):
        on_page = {"runs": [_column(contents, point) for point in shown], "pager": pager, "first": name == INDEX}
        yield Page(f"history/{name}", "history.html", "history", context | on_page)
