"""The Releases page, and each release's frozen files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evidence_site.model.archive import Release
from evidence_site.render.site.addresses import INDEX, Link
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.history import ChangesView, difference_of, guarantees_bar
from evidence_site.render.site.views import File, Page, Segment

if TYPE_CHECKING:
    from evidence_site.archive.releases import StoredRelease

# An export comes from a branch and would run on the site's origin, so it has to open by forbidding scripts.
_INERT = re.compile(
    rb'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>[^<]*</title>\n'
    rb'<meta name="viewport" content="[^"<]*">\n'
    rb"""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; (?![^"]*script)"""
)
_CODE = b'<pre class="code'


@dataclass(frozen=True)
class ReleaseView:
    release: Release
    slug: str
    commit: Link
    segments: list[Segment]
    # Since the release before it.
    difference: ChangesView | None
    # Those of its files that this site offers.
    zip: File | None
    export: File | None


def _view(contents: Contents, stored: "StoredRelease") -> ReleaseView:
    release, place = stored.release, f"releases/files/{stored.slug}"
    private = release.private and not contents.source
    inert = _INERT.match(stored.export) and (contents.source or _CODE not in stored.export)
    return ReleaseView(
        release=release,
        slug=stored.slug,
        commit=contents.links.commit(release.commit),
        segments=guarantees_bar(release.guarantees, release.qualified_guarantees),
        difference=difference_of(contents, stored.changes),
        zip=None if private else File(f"{place}.zip", stored.data),
        export=File(f"{place}.html", stored.export) if inert else None,
    )


def pages(contents: Contents) -> Iterator[Page | File]:
    found = contents.releases
    views = [_view(contents, stored) for stored in found.newest_first] if found else []
    context = {
        "releases": views,
        "warnings": found.warnings if found else [],
        "branch": contents.workspace.config.ci.archive,
    }
    yield Page(f"releases/{INDEX}", "releases.html", "releases", context)
    yield from (file for view in views for file in (view.zip, view.export) if file)
