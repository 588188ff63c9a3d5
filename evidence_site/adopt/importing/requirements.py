"""Turns the tables of a source into requirements, with their ids, wording, attributes and parents."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import category, normalize

from evidence_site.adopt.importing.columns import CLAIM_KEYS, find_columns, folded
from evidence_site.adopt.importing.tables import RECORDS, REQUIREMENTS, Record, Table, too_many_records
from evidence_site.model.claims import IMPORTED_FROM, as_claim_id
from evidence_site.model.errors import Refused, suggest
from evidence_site.model.imports import FollowedReferences, Reference
from evidence_site.model.text import folder_name
from evidence_site.runners.formats.common import without_colour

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
class Requirement:
    """One requirement, as the spreadsheet, ReqIF file or Doorstop tree that is being imported states it."""

    id: str
    text: str
    place: str
    # The id of each parent, with the fingerprint that Doorstop keeps beside the link, or "".
    parents: dict[str, str]
    # The `x-` keys, and then keys such as `test`. An empty value is a column that this requirement leaves blank.
    attributes: dict[str, str]
    claim_keys: dict[str, str | list[str]]
    has_unreviewed_changes: bool
    # A Doorstop item's references, and which of `test` and `implementation` the user wants to be made from them.
    references: list[Reference]
    keys_from_references: list[str]
    # The children that no imported link gives it, each with a sentence, and the other doubts that its format raises.
    unlinked_children: dict[str, str]
    doubts: list[str]
    # Where its references lead, once they have been followed.
    followed: FollowedReferences | None = None


@dataclass
class Requirements:
    """All that was read from one file of requirements, sorted into what is imported and what is not."""

    by_id: dict[str, Requirement] = field(default_factory=dict)
    # Those that `--where` leaves out, and those that have an id but no wording yet.
    filtered: dict[str, Requirement] = field(default_factory=dict)
    unworded: dict[str, Requirement] = field(default_factory=dict)
    # The title of each heading, for the feature that it becomes, and the parents that it has itself.
    titles: dict[str, str] = field(default_factory=dict)
    heading_parents: dict[str, list[str]] = field(default_factory=dict)
    # The ids of what is inactive, deleted, or left out by `--where`.
    passed_over: set[str] = field(default_factory=set)
    # False for a sheet without a parent column, which says nothing about links.
    has_links: bool = False
    # The id or place of each heading, and of whatever else has no wording or is inactive.
    left_out: list[str] = field(default_factory=list)
    # Doorstop's digest of each item, by id.
    fingerprints: dict[str, str] = field(default_factory=dict)

    def children_by_parent(self, existing: Collection[str]) -> dict[str, list[str]]:
        """Map each parent requirement to the ids of the requirements below it, and refuse a parent that is unknown.

        `existing` are the ids of the claims and features that the repository has already.
        """
        children: dict[str, list[str]] = {}
        known = {*self.by_id, *self.titles, *existing}
        imported_earlier = [one for one in self.filtered.values() if one.id in existing]
        for requirement in (*self.by_id.values(), *imported_earlier):
            for parent in self._parents_of(requirement):
                if parent in known:
                    children.setdefault(parent, []).append(requirement.id)
                elif parent in requirement.parents and parent not in self.passed_over and requirement.id in self.by_id:
                    raise Refused(
                        f"{requirement.place}: its parent {parent!r} is not the id of a requirement, heading or "
                        f"claim. {suggest(parent, known)} Correct it, or import the parents first. Nothing was "
                        "written."
                    )
        return children

    def _parents_of(self, requirement: Requirement) -> list[str]:
        """List the ids of a requirement's parents: those that it names, and those that it has by way of a heading
        between them.
        """
        reached = list(requirement.parents)
        for parent in reached:
            reached += (above for above in self.heading_parents.get(parent, ()) if above not in reached)
        return [parent for parent in reached if parent in requirement.parents or parent not in self.titles]

    def doubts(self, source: str, claims: Collection[str]) -> Iterator[tuple[str, str]]:
        """Yield each of `claims` that the imported requirements file leaves in doubt, with a sentence that says why."""
        for why, children in (("is left out by --where", self.filtered), ("has no wording", self.unworded)):
            for name, child in children.items():
                if name not in claims:
                    doubt = f"Its child {name} in {source} {why}, so it was not imported."
                    yield from ((parent, doubt) for parent in self._parents_of(child) if parent in claims)
        for one in (*self.by_id.values(), *self.filtered.values()):
            if one.id not in claims:
                continue
            yield from ((one.id, doubt) for doubt in one.doubts)
            if one.has_unreviewed_changes:
                yield one.id, "Doorstop says that it has unreviewed changes."
            for parent, fingerprint in one.parents.items():
                if not fingerprint or parent not in claims or self.fingerprints.get(parent) == fingerprint:
                    continue
                if parent in self.fingerprints:
                    yield parent, f"Doorstop's link from {one.id} is suspect: {parent} changed after it was made."
                else:
                    yield parent, f"Doorstop's link from {one.id} may be suspect: {source} lacks its item {parent}."


class Condition(NamedTuple):
    """One `--where` option: a value that a column must have, or must not have."""

    header: str
    value: str
    is_wanted: bool


class _Row(NamedTuple):
    """One row or item of an imported requirements file, with the meaning of its table's columns."""

    record: Record
    # The header of each key that has one, and the `x-` key of each other header.
    columns: dict[str, str]
    attribute_keys: dict[str, str]


def requirements_of(tables: Sequence[Table], given: Mapping[str, str], where: Sequence[Condition] = ()) -> Requirements:
    """Sort the rows of an imported file into requirements, headings and what is left out.

    `given` maps a key such as `claim` to the header that the user named for it with `--column`.
    """
    _check_headers(tables, [*given.values(), *(condition.header for condition in where)])
    rows = sorted((row for table in tables for row in _rows_of(table, given)), key=lambda row: row.record.order)
    found = Requirements(has_links=any("parent" in row.columns or row.record.name for row in rows))
    ids = {id(row.record): _id_of(row.record, row.columns) for row in rows}
    places: dict[str, str] = {}
    for row in rows:
        requirement = _requirement(row, ids)
        if row.record.fingerprint:
            found.fingerprints[requirement.id] = row.record.fingerprint
        if _is_switched_off(row.record):
            found.passed_over.add(requirement.id)
            found.left_out.append(requirement.id or requirement.place)
        elif not _is_requirement(row.record, row.columns):
            _add_heading(found, row, requirement)
        elif not _meets(row.record, where):
            found.passed_over.add(requirement.id)
            found.filtered[requirement.id or requirement.place] = requirement
        else:
            _check_id(requirement, places)
            found.by_id[requirement.id] = requirement
    if len(found.by_id) > REQUIREMENTS:
        raise too_many_records(tables[0].place)
    found.filtered = {name: one for name, one in found.filtered.items() if name not in found.by_id}
    return found


def _check_headers(tables: Sequence[Table], named: Sequence[str]) -> None:
    """Raise an error for a column header that the user named and that none of the imported tables has."""
    headers = [header for table in tables for header in table.headers]
    for header in named:
        if folded(header) not in map(folded, headers):
            raise Refused(f"{tables[0].place}: no column is headed {header!r}. {suggest(header, headers)}")


def _rows_of(table: Table, given: Mapping[str, str]) -> list[_Row]:
    own = {key: header for key, header in given.items() if folded(header) in map(folded, table.headers)}
    needs_id = not all(record.name for record in table.records)
    columns = find_columns(table.headers, {**table.known, **own}, table.place, needs_id=needs_id)
    attribute_keys = _attribute_keys(table, columns)
    return [_Row(record, columns, attribute_keys) for record in table.records]


def _requirement(row: _Row, ids: Mapping[int, str]) -> Requirement:
    """Convert one imported row to a requirement. `ids` has the id of every record, keyed by the record's identity."""
    record, columns, attribute_keys = row
    attributes = {key: _clean(record.fields.get(header, "")) for header, key in attribute_keys.items()}
    for kind, target in record.links:
        key = _key_of(kind)
        attributes[key] = ", ".join(filter(None, [attributes.get(key), ids.get(id(target))]))
    from_references = [key for key in ("test", "implementation") if columns.get(key) in ("ref", "references")]
    return Requirement(
        id=ids[id(record)],
        text=_cell(record, columns, "claim"),
        place=record.place,
        parents=_parents(record, columns, ids),
        attributes=attributes,
        claim_keys=_claim_keys(record, columns),
        has_unreviewed_changes=record.has_unreviewed_changes,
        references=record.references or [],
        keys_from_references=[] if record.references is None else from_references,
        unlinked_children={as_claim_id(child): why for child, why in record.unlinked_children.items()},
        doubts=record.doubts,
    )


def _add_heading(found: Requirements, row: _Row, heading: Requirement) -> None:
    """Add to `found` an imported row that is no requirement: a heading, a piece of information, or a row with no
    text.
    """
    title = _cell(row.record, row.columns, "title") or heading.text
    found.titles.setdefault(heading.id, title)
    found.heading_parents.setdefault(heading.id, list(heading.parents))
    found.left_out.append(heading.id or heading.place)
    if heading.id and not title and not _is_marked_as_no_requirement(row.record, row.columns):
        found.unworded[heading.id] = heading


def _check_id(requirement: Requirement, places: dict[str, str]) -> None:
    """Refuse an imported requirement whose id is missing or taken, and add its id to `places`."""
    if not requirement.id:
        raise Refused(f"{requirement.place}: this requirement has no id. Give it one; nothing was written.")
    if other := places.get(folder_name(requirement.id)):
        raise Refused(
            f"{requirement.place}: the id {requirement.id!r} is also that of {other}. "
            "Give each requirement its own; nothing was written."
        )
    places[folder_name(requirement.id)] = requirement.place


def _clean(text: str) -> str:
    """Normalise a cell's spaces, and remove the invisible characters that come along when text is pasted."""
    lines = (" ".join(line.split()) for line in normalize("NFC", without_colour(text)).splitlines())
    visible = (c for c in "\n".join(lines) if c == "\n" or (category(c) != "Cc" and c not in "\u200b\ufeff\xad"))
    return "".join(visible).strip()


def _cell(record: Record, columns: dict[str, str], key: str) -> str:
    """Return an imported row's value for a field such as `claim`, on one line, or "" if no column holds that field."""
    return " ".join(_clean(record.fields.get(columns[key], "")).split()) if key in columns else ""


def _id_of(record: Record, columns: dict[str, str]) -> str:
    """Return the id for an imported row: its id cell, or else a heading's title, or else the name that its format gives
    it.

    The title comes before that name, because each export may give new names.
    """
    heading = "" if _cell(record, columns, "claim") else _cell(record, columns, "title")[:60].lower()
    return as_claim_id(_cell(record, columns, "id") or heading or record.name)


def _is_switched_off(record: Record) -> bool:
    """Whether an imported row or item is marked as inactive or deleted."""
    values = {folded(header): folded(value) for header, value in record.fields.items()}
    return values.get("active") in _FALSE or values.get(_DELETED) in ("true", "1")


def _meets(record: Record, where: Sequence[Condition]) -> bool:
    """Whether an imported row meets every `--where` condition. Of several values wanted in one column, any will do."""
    cells = {folded(header): _clean(value).casefold() for header, value in record.fields.items()}

    def fits(condition: Condition) -> bool:
        cell = cells.get(folded(condition.header), "")
        return condition.value.casefold() in (cell, *_items(cell))

    wanted = [condition for condition in where if condition.is_wanted]
    has_each = all(any(fits(one) for one in wanted if folded(one.header) == folded(other.header)) for other in wanted)
    return has_each and not any(fits(condition) for condition in where if not condition.is_wanted)


def _is_marked_as_no_requirement(record: Record, columns: dict[str, str]) -> bool:
    if any(folded(header) == "normative" and folded(value) in _FALSE for header, value in record.fields.items()):
        return True
    kinds = {folded(record.kind), folded(_cell(record, columns, "type"))}
    return not record.is_normative and bool(kinds & _NOT_A_REQUIREMENT)


def _is_requirement(record: Record, columns: dict[str, str]) -> bool:
    if _is_marked_as_no_requirement(record, columns):
        return False
    # A spreadsheet's heading is a row with one filled cell.
    alone = not record.name and sum(1 for value in record.fields.values() if value.strip()) == 1
    return bool(_cell(record, columns, "claim")) and not alone


def _items(text: str) -> list[str]:
    """Split a cell that holds a list at its commas, semicolons and line ends."""
    return [item.strip() for item in _LIST_SEPARATOR.split(_clean(text)) if item.strip()]


def _parents(record: Record, columns: dict[str, str], ids: Mapping[int, str]) -> dict[str, str]:
    """Map the id of each parent of an imported row to the fingerprint that Doorstop keeps beside that link, or to
    "".
    """
    parents = {}
    if header := columns.get("parent"):
        for link in _items(record.fields.get(header, "")):
            name, _, fingerprint = link.partition(":") if folded(header) == "links" else (link, "", "")
            if folded(name) not in _NO_PARENT:
                parents[as_claim_id(name)] = fingerprint.strip()
    for parent in record.parents:
        parents.setdefault(ids.get(id(parent), ""), "")
    return {name: fingerprint for name, fingerprint in parents.items() if name}


def _claim_keys(record: Record, columns: dict[str, str]) -> dict[str, str | list[str]]:
    """Read from an imported row the values of claim keys, such as `test` and `tags`, for which the user named a
    column.
    """
    values: dict[str, str | list[str]] = {}
    for key in (key for key in CLAIM_KEYS if key in columns):
        text = _clean(record.fields.get(columns[key], ""))
        if key == "test":
            # A case's name may hold a comma.
            items = text.splitlines()
        elif key in ("note", "responsibility"):
            items = [text]
        else:
            items = _items(text)
        values[key] = items if len(items) > 1 else "".join(items)
    return values


def _key_of(header: str) -> str:
    """Turn a column's header into an `x-` key, such as `x-risk-class` for "Risk class"."""
    words = re.sub(r"[\W_]+", "-", header.removeprefix("ReqIF.").lower()).strip("-")
    return f"x-{words.removeprefix('x-') or 'column'}"


def _attribute_keys(table: Table, columns: dict[str, str]) -> dict[str, str]:
    """Map the header of each column that the importer does not recognise to a distinct custom claim key, which starts
    with `x-`.
    """
    used = {header for key, header in columns.items() if key not in ("title", "type")}
    keys = {header: key for key, header in columns.items() if key.startswith("x-")}
    for header in table.headers:
        if header and header not in used and folded(header) not in _ITS_OWN_BOOKKEEPING:
            stem = _key_of(header)
            taken = {*keys.values(), IMPORTED_FROM, IMPORTED_KEYS}
            keys[header] = next(k for n in range(1, RECORDS) if (k := f"{stem}-{n}" if n > 1 else stem) not in taken)
    return keys
