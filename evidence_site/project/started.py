"""Remembers the files that `start` wrote, so that they do not count as uncommitted changes until edited."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from evidence_site.model.base import Document
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import write_atomically


class _Started(Document):
    commit: str
    blobs: dict[str, str]


def _file(checkout: Checkout) -> Path:
    return checkout.git.folder / "evidence-site" / "started.json"


def remember(checkout: Checkout, paths: Iterable[str]) -> None:
    """Record the present content of files that the `start` command wrote, in the `.git` folder.

    Pass only files that held no uncommitted edit of the user's, and open a new workspace afterwards.
    """
    blobs = as_written(checkout) | checkout.git.hash_files(list(paths))
    write_atomically(_file(checkout), _Started(commit=checkout.require_head(), blobs=blobs).to_json())


def as_written(checkout: Checkout) -> dict[str, str]:
    """Return the files that the `start` command wrote at this commit and that nobody has edited since, with their
    object ids.
    """
    try:
        started = _Started.model_validate_json(_file(checkout).read_bytes())
    except (FileNotFoundError, ValidationError):
        return {}
    entries = checkout.entries_with(started.blobs) if started.commit == checkout.head else {}
    return {path: blob for path, blob in started.blobs.items() if path in entries and entries[path].blob == blob}
