"""The tables that every kind of source is read into, with the limits and helpers that the readers share."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO

from evidence_site.model import limits
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.imports import Reference

FILE_BYTES = 64 * limits.MIB
UNPACKED_BYTES = 128 * limits.MIB
REQUIREMENTS = 50_000
# A reader cannot yet tell requirements from headings and titles, so it leaves room for those.
RECORDS = 2 * REQUIREMENTS
ELEMENTS = 2_000_000


@dataclass
class Record:
    """One row of a sheet, Doorstop item or ReqIF object."""

    place: str
    fields: dict[str, str]
    # What the format itself says, outside the fields.
    name: str = ""
    kind: str = ""
    parents: list["Record"] = field(default_factory=list)
    # Links other than those to a parent, each with its kind.
    links: list[tuple[str, "Record"]] = field(default_factory=list)
    # Its place among the records of all tables, where those are the types of one document.
    order: int = 0
    # The format says that it is a requirement, whatever its type is called.
    is_normative: bool = False
    # Doorstop's digest of the item as it is now. A link holds the digest that its parent had when it was confirmed.
    fingerprint: str | None = None
    has_unreviewed_changes: bool = False
    # Doorstop's `ref` and `references`. Other formats have None.
    references: list[Reference] | None = None
    # The ids of the children that no imported link will give it, each with a sentence that says why.
    unlinked_children: dict[str, str] = field(default_factory=dict)
    # Any other reason why its children may not cover it.
    doubts: list[str] = field(default_factory=list)


@dataclass
class Table:
    """Records that share their headers: a sheet, a Doorstop tree, or the ReqIF objects of one type."""

    place: str
    headers: list[str]
    records: list[Record]
    # The headers that the format itself gives a meaning.
    known: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, place: str, records: list[Record], **known: str) -> "Table":
        """Make a table whose headers are all the field names that its records use."""
        headers = [*known.values(), *(header for record in records for header in record.fields)]
        return cls(place, list(dict.fromkeys(headers)), records, known)


def too_many_records(place: str) -> Refused:
    """Build the error for a requirements file that has too many rows or items to read."""
    return Refused(
        f"{place}: more than the limit of {REQUIREMENTS:,} requirements, or of {RECORDS:,} with its headings. "
        "Split it into several."
    )


def raised_or_lowered(text: str, *, is_raised: bool) -> str:
    """Write a superscript or subscript as people type it in plain text: 10^6, and CO_2."""
    core = text.strip()
    if not core or (is_raised and core in ("st", "nd", "rd", "th", "\xae", "\u2122")):
        return text
    marked = core if re.fullmatch(r"[-\u2212]?\w+", core) else f"({core})"
    return text.replace(core, ("^" if is_raised else "_") + marked)


@contextmanager
def needs_extra(name: str, what: str) -> Iterator[None]:
    """Turn a failed import of an optional library into a message that names the extra to install."""
    try:
        yield
    except ImportError:
        raise Missing(
            f"Reading {what} needs the extra `{name}`. Install evidence-site again with it, "
            f"such as with `pipx install --force '.[{name}]'` in its clone."
        ) from None


def open_zip(data: bytes, name: str) -> zipfile.ZipFile:
    """Open a zip file from its bytes, refusing one that is damaged or that unpacks past the limit."""
    try:
        archive = zipfile.ZipFile(BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise Refused(f"{name}: it is damaged, has a password, or is of an older format. Save it again.") from None
    if sum(entry.file_size for entry in archive.infolist()) > UNPACKED_BYTES:
        raise Refused(f"{name}: it unpacks to more than the limit of {UNPACKED_BYTES // limits.MIB} MiB. Split it.")
    return archive
