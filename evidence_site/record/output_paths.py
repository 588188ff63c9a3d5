"""Checks output paths before any work is done, so that a command never overwrites an unrelated file."""

from collections.abc import Iterable
from pathlib import Path

from evidence_site.model import limits
from evidence_site.model.config import Config
from evidence_site.model.errors import Refused
from evidence_site.model.receipt import RECEIPT_SCHEMA
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import read_bytes


def check_folder(folder: Path) -> None:
    """Raise Refused if the folder cannot be created, because it or one of its parents is a file."""
    if file := next((place for place in (folder, *folder.parents) if place.is_file()), None):
        raise Refused(f"{file} is a file, so nothing can be written in it. Name a folder.")


def check_output(checkout: Checkout, config: Config, path: Path, own_key: bytes, others: Iterable[Path] = ()) -> None:
    """Raise Refused if writing to `path` would destroy another kind of file, or one of `others`.

    An existing file may be replaced only if it contains `own_key`, which every file of the kind to be written does.
    """
    check_folder(path.parent)
    relative = checkout.relative(path)
    content = read_bytes(path, limits.STORED_FILE_BYTES) if path.exists() else b""
    if relative in (config.ledger, config.baseline):
        what = "the ledger or the baseline"
    elif path.resolve() in map(Path.resolve, others):
        what = "named twice on this command line"
    elif RECEIPT_SCHEMA.encode() in content:
        what = "a receipt"
    elif content and own_key not in content:
        what = "a file of another kind"
    else:
        return
    raise Refused(f"{path} is {what}, so it is not written. Name another file.")
