"""Recognises the sites, exports and release zips that this program wrote, by the marker that each carries."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from evidence_site.model.paths import PathSet
from evidence_site.model.site_marks import EXPORT_MARK, FRONT_PAGE_MARK, RELEASE_MARK, SITE_FOLDER, SITE_MARKER

_END_BYTES = 600


def is_generated_site(folder: Path) -> bool:
    return (folder / SITE_MARKER).is_file()


def has_mark(file: Path, mark: str) -> bool:
    """Whether the text `mark` occurs near the end of a file. False if the file cannot be read."""
    if not os.access(file, os.R_OK) or not file.is_file():
        return False
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - _END_BYTES, 0))
        return mark.encode() in stream.read()


def generated_among(root: Path, untracked: PathSet) -> Iterator[str]:
    """Yield the untracked paths that this program generated, so that an earlier build never counts as a change."""
    markers = (path for path in untracked if f"/{path}".endswith(f"/{SITE_FOLDER}/{SITE_MARKER}"))
    in_sites = {path for marker in markers for path in untracked.within(posixpath.dirname(marker))}
    yield from in_sites
    pages = (path for path in untracked if path.lower().endswith((".html", ".htm")) and path not in in_sites)
    yield from (path for path in pages if has_mark(root / path, EXPORT_MARK) or has_mark(root / path, FRONT_PAGE_MARK))
    yield from (path for path in untracked if path.lower().endswith(".zip") and has_mark(root / path, RELEASE_MARK))
