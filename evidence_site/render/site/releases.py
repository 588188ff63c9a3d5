"""Prepares the Releases page, and the files of each release that it offers for download."""

from collections.abc import Iterator
from dataclasses import dataclass

from evidence_site.model.archive import Release, slug_of
from evidence_site.model.site_data import SinceRelease, StoredRelease
from evidence_site.render.site.addresses import INDEX, Link
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.history import ChangesView, difference_of
from evidence_site.render.site.views import File, Page, Segment, bar_of


@dataclass(frozen=True)
class ReleaseView:
    """One release, ready for the template of the Releases page."""

    release: Release
    signed: bool
    slug: str
    commit: Link
    segments: list[Segment]
    # The name of the release of its nearest ancestor, and what changed since that.
    since: tuple[str, ChangesView | None] | None
    # Those of its files that this site offers.
    zip: File | None
    export: File | None


def _since(contents: Contents, since: SinceRelease | None) -> tuple[str, ChangesView | None] | None:
    return (since.name, difference_of(contents, since.changes)) if since else None


def _view(contents: Contents, stored: StoredRelease) -> ReleaseView:
    release, slug = stored.release, slug_of(stored.release.name)
    return ReleaseView(
        release=release,
        signed=stored.signed,
        slug=slug,
        commit=contents.links.commit(release.commit),
        segments=bar_of(release.verdicts),
        since=_since(contents, stored.since),
        zip=File(f"releases/files/{slug}.zip", stored.zip) if stored.zip else None,
        export=File(f"releases/files/{slug}.html", stored.export) if stored.export else None,
    )


def pages(contents: Contents) -> Iterator[Page | File]:
    """Yield the Releases page and the downloads that it links to."""
    found = contents.data.releases
    views = [_view(contents, stored) for stored in found.newest_first]
    context = {"releases": views, "warnings": found.warnings, "today": _since(contents, found.today)}
    yield Page(f"releases/{INDEX}", "releases.html", "releases", context | {"branch": contents.data.archive_branch})
    yield from (file for view in views for file in (view.zip, view.export) if file)
