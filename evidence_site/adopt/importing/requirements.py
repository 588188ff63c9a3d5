"""What every kind of source is read into, and how that becomes requirements."""

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from typing import NamedTuple
from unicodedata import category, normalize

from evidence_site.adopt.importing.columns import CLAIM_KEYS, find_columns, folded
from evidence_site.model import limits
from evidence_site.model.claims import IMPORTED_FROM
from evidence_site.model.errors import Missing, Refused, suggest
from evidence_site.model.text import folder_name
from evidence_site.runners.formats.common import without_colour

FILE_BYTES = 64 * limits.MIB
UNPACKED_BYTES = 128 * limits.MIB
RECORDS = 50_000
ELEMENTS = 2_000_000
IMPORTED_KEYS = "x-imported-keys"

_NOT_A_REQUIREMENT = {"heading", "header", "section", "chapter", "folder", "information", "info", "text", "comment"}
# Doorstop's, in its files and in its spreadsheets: a false one says that the item is no requirement.
_SWITCHES = ("normative", "active")
_FALSE = {"false", "no", "0", "off", "n"}
_DELETED = "reqifforeigndeleted"
_NO_PARENT = {"", "na", "none", "null", "nil", "tbd", "root"}
_ITS_OWN_BOOKKEEPING = (*_SWITCHES, _DELETED, "reviewed")
_LIST_SEPARATOR = re.compile(r"[,;\n]")


@dataclass
class Record:
    """A row, an item or an object."""

    place: str
    fields: dict[str, str]
    # What the format itself says, outside the fields.
    name: str = ""
    kind: str = ""
    parents: list["Record"] = field(default_factory=list)
    # Each with its kind.
    links: list[tuple[str, "Record"]] = field(default_factory=list)
    # Its place among the records of all tables, where those are the types of one document.
    order: int = 0
    # The format says that it is a requirement, whatever its type is called.
    is_normative: bool = False


@dataclass
class Table:
    place: str
    headers: list[str]
    records: list[Record]
    # The headers that the format itself gives a meaning.
    known: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, place: str, records: list[Record], **known: str) -> "Table":
        headers = [*known.values(), *(header for record in records for header in record.fields)]
        return cls(place, list(dict.fromkeys(headers)), records, known)


@dataclass
class Requirement:
    id: str
    text: str
    place: str
    parents: list[str]
    # As `x-` keys. An empty one is a column that this requirement leaves blank.
    attributes: dict[str, str]
    claim_keys: dict[str, str | list[str]]


@dataclass
class Requirements:
    by_id: dict[str, Requirement] = field(default_factory=dict)
    # Of headings, for the features that they become.
    titles: dict[str, str] = field(default_factory=dict)
    # The ids of what is switched off or not chosen.
    passed_over: set[str] = field(default_factory=set)
    has_links: bool = False
    # The id or place of each heading, and of whatever else has no wording or is switched off.
    left_out: list[str] = field(default_factory=list)


class Condition(NamedTuple):
    """`--where`."""

    header: str
    value: str
    is_wanted: bool


def requirements_of(tables: Sequence[Table], given: Mapping[str, str], where: Sequence[Condition] = ()) -> Requirements:
    found, seen, placed = Requirements(), dict[str, str](), []
    headers = [header for table in tables for header in table.headers]
    for named in (*given.values(), *(condition.header for condition in where)):
        if folded(named) not in map(folded, headers):
            raise Refused(f"{tables[0].place}: no column is headed {named!r}. {suggest(named, headers)}")
    for table in tables:
        own = {key: header for key, header in given.items() if folded(header) in map(folded, table.headers)}
        needs_id = not all(record.name for record in table.records)
        columns = find_columns(table.headers, {**table.known, **own}, table.place, needs_id=needs_id)
        placed += [(record, columns, keys) for keys in [_attribute_keys(table, columns)] for record in table.records]
        found.has_links |= "parent" in columns or any(record.parents for record in table.records)
    placed.sort(key=lambda one: one[0].order)
    ids = {id(record): _id_of(record, columns) for record, columns, _ in placed}
    for record, columns, keys in placed:
        text, record_id = _cell(record, columns, "claim"), ids[id(record)]
        is_requirement = _is_requirement(record, columns)
        if _is_switched_off(record) or (is_requirement and not _meets(record, where)):
            found.passed_over.add(record_id)
            found.left_out += [record_id or record.place] if _is_switched_off(record) else []
            continue
        if not is_requirement:
            found.titles.setdefault(record_id, _cell(record, columns, "title") or text)
            found.left_out.append(record_id or record.place)
            continue
        if not record_id:
            raise Refused(f"{record.place}: this requirement has no id. Give it one; nothing was written.")
        if other := seen.get(folder_name(record_id)):
            raise Refused(
                f"{record.place}: the id {record_id!r} is also that of {other}. "
                "Give each requirement its own; nothing was written."
            )
        seen[folder_name(record_id)] = record.place
        attributes = {key: _clean(record.fields.get(header, "")) for header, key in keys.items()}
        for kind, target in record.links:
            key = _key_of(kind)
            attributes[key] = ", ".join(filter(None, [attributes.get(key), ids.get(id(target))]))
        parents, typed = _parents(record, columns, ids), _claim_keys(record, columns)
        found.by_id[record_id] = Requirement(record_id, text, record.place, parents, attributes, typed)
    if len(seen) > RECORDS:
        raise too_many(tables[0].place)
    return found


def too_many(place: str) -> Refused:
    return Refused(f"{place}: more than the limit of {RECORDS:,} requirements. Split it into several.")


def _clean(text: str) -> str:
    """Without what cannot be seen, which comes along when text is pasted."""
    lines = (" ".join(line.split()) for line in normalize("NFC", without_colour(text)).splitlines())
    visible = (c for c in "\n".join(lines) if c == "\n" or (category(c) != "Cc" and c not in "\u200b\ufeff\xad"))
    return "".join(visible).strip()


def _cell(record: Record, columns: dict[str, str], key: str) -> str:
    return " ".join(_clean(record.fields.get(columns[key], "")).split()) if key in columns else ""


def _as_id(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip("-.")


def _id_of(record: Record, columns: dict[str, str]) -> str:
    """A heading often has none, and its title outlasts the name that an export gives it."""
    heading = "" if _cell(record, columns, "claim") else _cell(record, columns, "title")[:60].lower()
    return _as_id(_cell(record, columns, "id") or heading or record.name)


def _is_switched_off(record: Record) -> bool:
    values = {folded(header): folded(value) for header, value in record.fields.items()}
    return values.get("active") in _FALSE or values.get(_DELETED) in ("true", "1")


def _meets(record: Record, where: Sequence[Condition]) -> bool:
    """Of several values that are wanted in one column, any will do."""
    cells = {folded(header): _clean(value).casefold() for header, value in record.fields.items()}

    def fits(condition: Condition) -> bool:
        cell = cells.get(folded(condition.header), "")
        return condition.value.casefold() in (cell, *_items(cell))

    wanted = [condition for condition in where if condition.is_wanted]
    has_each = all(any(fits(one) for one in wanted if folded(one.header) == folded(other.header)) for other in wanted)
    return has_each and not any(fits(condition) for condition in where if not condition.is_wanted)


def _is_requirement(record: Record, columns: dict[str, str]) -> bool:
    if any(folded(header) == "normative" and folded(value) in _FALSE for header, value in record.fields.items()):
        return False
    if not record.is_normative and {folded(record.kind), folded(_cell(record, columns, "type"))} & _NOT_A_REQUIREMENT:
        return False
    # A spreadsheet's heading is a row with one filled cell.
    alone = not record.name and sum(1 for value in record.fields.values() if value.strip()) == 1
    return bool(_cell(record, columns, "claim")) and not alone


def _items(text: str) -> list[str]:
    return [item.strip() for item in _LIST_SEPARATOR.split(_clean(text)) if item.strip()]


def _parents(record: Record, columns: dict[str, str], known: Mapping[int, str]) -> list[str]:
    typed = _items(record.fields.get(columns["parent"], "")) if "parent" in columns else []
    if folded(columns.get("parent", "")) == "links":
        # Doorstop follows each with a fingerprint.
        typed = [link.partition(":")[0] for link in typed]
    ids = [
        *(_as_id(one) for one in typed if folded(one) not in _NO_PARENT),
        *(known.get(id(p)) for p in record.parents),
    ]
    return list(dict.fromkeys(filter(None, ids)))


def _claim_keys(record: Record, columns: dict[str, str]) -> dict[str, str | list[str]]:
    typed: dict[str, str | list[str]] = {}
    for key in (key for key in CLAIM_KEYS if key in columns):
        text = _clean(record.fields.get(columns[key], ""))
        # A case's name may hold a comma.
        items = text.splitlines() if key == "test" else [text] if key in ("note", "responsibility") else _items(text)
        if text and items:
            typed[key] = items if len(items) > 1 else items[0]
    return typed


def _key_of(header: str) -> str:
    words = re.sub(r"[\W_]+", "-", header.removeprefix("ReqIF.").lower()).strip("-")
    return f"x-{words.removeprefix('x-') or 'column'}"


def raised_or_lowered(text: str, *, is_raised: bool) -> str:
    """As people type it in plain text: 10^6, and CO_2."""
    core = text.strip()
    if not core or (is_raised and core in ("st", "nd", "rd", "th", "\xae", "\u2122")):
        return text
    marked = core if re.fullmatch(r"[-\u2212]?\w+", core) else f"({core})"
    return text.replace(core, ("^" if is_raised else "_") + marked)


def _attribute_keys(table: Table, columns: dict[str, str]) -> dict[str, str]:
    used = {header for key, header in columns.items() if key not in ("title", "type")}
    keys = {header: key for key, header in columns.items() if key.startswith("x-")}
    for header in table.headers:
        if header and header not in used and folded(header) not in _ITS_OWN_BOOKKEEPING:
            stem = _key_of(header)
            taken = {*keys.values(), IMPORTED_FROM, IMPORTED_KEYS}
            keys[header] = next(k for n in range(1, RECORDS) if (k := f"{stem}-{n}" if n > 1 else stem) not in taken)
    return keys


@contextmanager
def extra(name: str, what: str) -> Iterator[None]:
    """Around the import of a library that only this kind of source needs."""
    try:
        yield
    except ImportError:
        raise Missing(
            f"Reading {what} needs the extra `{name}`. Install evidence-site again with it, "
            f"such as with `pipx install --force '.[{name}]'` in its clone."
        ) from None


def open_zip(data: bytes, name: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise Refused(f"{name}: it is damaged, has a password, or is of an older format. Save it again.") from None
    if sum(entry.file_size for entry in archive.infolist()) > UNPACKED_BYTES:
        raise Refused(f"{name}: it unpacks to more than the limit of {UNPACKED_BYTES // limits.MIB} MiB. Split it.")
    return archive
