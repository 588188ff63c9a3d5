"""Reads requirements from a ReqIF file, plain or zipped."""

import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from evidence_site.adopt.importing.columns import has_wording
from evidence_site.adopt.importing.tables import (
    ELEMENTS,
    RECORDS,
    Record,
    Table,
    needs_extra,
    open_zip,
    raised_or_lowered,
    too_many_records,
)
from evidence_site.model.errors import Refused
from evidence_site.model.words import count, few

_TO_PARENT = re.compile("parent|deriv|refine|satisf|implement|realiz|realis", re.IGNORECASE)
_BLOCKS = {"p", "div", "br", "li", "tr", "pre", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "dt", "dd"}
_STRUCK = ("del", "s", "strike")
_NO_WORDING = "(no wording)"
_PYTHON_ESCAPE = re.compile(r"\\(?:[\\nrt]|x[0-9a-f]{2}|u(?!d[89a-f])[0-9a-f]{4}|U(?:000[0-9a-f]|0010)[0-9a-f]{4})")


def read_reqif(data: bytes, name: str, given: Mapping[str, str], notes: list[str]) -> list[Table]:
    """Read a ReqIF file as one table for each type of object. Warnings are added to `notes`.

    The types are kept apart because each may have its wording in another attribute.
    """
    roots = {place: _parsed(content, place) for place, content in _documents(data, name).items()}
    reader = _ReqIfReader(roots, notes)
    if not reader.records:
        raise Refused(f"{name}: it holds no requirement.")
    by_kind = defaultdict(list)
    for record in reader.records.values():
        by_kind[record.kind].append(record)
    tables = [
        Table.of(f"{name}, type {kind!r}" if by_kind.keys() - {kind} else name, found)
        for kind, found in by_kind.items()
    ]
    _choose_wording(tables, given, reader.rich_headers, notes)
    return tables


def _choose_wording(tables: list[Table], given: Mapping[str, str], rich_headers: set[str], notes: list[str]) -> None:
    """Choose the attribute that holds the requirement text in each ReqIF table that has no usual header for it: its
    only formatted attribute, or its only attribute.
    """
    unworded = []
    for table in tables:
        if has_wording(table.headers, given):
            continue
        rich = [header for header in table.headers if header in rich_headers] or table.headers
        if len(rich) == 1 and rich[0]:
            table.known["claim"] = rich[0]
        else:
            unworded.append(table)
    if len(unworded) == len(tables):
        # Looking for their columns then gives the error that asks for `--column`.
        return
    for table in unworded:
        if "ReqIF.ChapterName" not in table.headers:
            notes.append(f"{table.place}: none of {few(table.headers)} is known as its wording, so it is left out.")
        table.headers.append(_NO_WORDING)
        table.known["claim"] = _NO_WORDING


def _documents(data: bytes, name: str) -> dict[str, bytes]:
    """Return the XML of each ReqIF document in a plain or zipped file, keyed by a name for messages."""
    if not data.startswith(b"PK"):
        return {name: data}
    with open_zip(data, name) as archive:
        inside = sorted(entry for entry in archive.namelist() if entry.lower().endswith(".reqif"))
        try:
            return {f"{name}[{entry}]": archive.read(entry) for entry in inside if not entry.startswith("__MACOSX/")}
        except (zipfile.BadZipFile, RuntimeError, NotImplementedError, zlib.error):
            raise Refused(f"{name}: it is damaged, or has a password. Export it again.") from None


def _parsed(data: bytes, place: str) -> Any:
    """Parse ReqIF's XML and return its root, refusing entities and whatever is past the limits."""
    with needs_extra("reqif", "ReqIF"):
        from lxml import etree
    if data.count(b"<") > ELEMENTS:
        raise Refused(f"{place}: it has more than the limit of {ELEMENTS:,} XML tags. Export it in parts.")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root: Any = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise Refused(f"{place}: it cannot be read as ReqIF ({error.msg}). Export it again.") from None
    if root.getroottree().docinfo.internalDTD is not None and any(
        root.getroottree().docinfo.internalDTD.iterentities()
    ):
        raise Refused(f"{place}: it declares XML entities, which ReqIF does not use. Export it again.")
    if _tag(root) != "REQ-IF":
        raise Refused(f"{place}: it cannot be read as ReqIF, since its root is {_tag(root)} and not REQ-IF.")
    return root


def _unescaped(text: str) -> str:
    """Replace Python's backslash escapes by the characters that they stand for."""
    return _PYTHON_ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _reference(element: Any, role: str) -> str:
    """Return the identifier that an element refers to in a child such as TYPE or TARGET."""
    return str(element.findtext(f"{{*}}{role}/*") or "").strip()


class _ReqIfReader:
    """Turns the objects of parsed ReqIF documents into records, with their order, parents and other links."""

    def __init__(self, roots: Mapping[str, Any], notes: list[str]) -> None:
        self._notes, self.rich_headers = notes, set[str]()
        self.records: dict[str, Record] = {}
        self._named = {
            one.get("IDENTIFIER"): one for root in roots.values() for one in root.iterfind(".//*[@IDENTIFIER]")
        }
        for place, root in roots.items():
            # StrictDoc writes a plain string with Python's escapes. From any other tool, a backslash is a backslash.
            self._has_escapes = (root.findtext("{*}THE-HEADER/*/{*}REQ-IF-TOOL-ID") or "").strip() == "strictdoc"
            for item in root.iter("{*}SPEC-OBJECT"):
                self.records[item.get("IDENTIFIER")] = self._record(item, place)
                if len(self.records) > RECORDS:
                    raise too_many_records(place)
        order: dict[int, int] = {}
        for place, root in roots.items():
            for node in root.iter("{*}SPEC-HIERARCHY"):
                if record := self._object(node, "OBJECT", place):
                    order.setdefault(id(record), len(order))
                    above = (
                        self.records.get(_reference(one, "OBJECT")) for one in node.iterancestors("{*}SPEC-HIERARCHY")
                    )
                    if parent := next(filter(None, above), None):
                        record.parents.append(parent)
            self._link(root, place)
        for record in self.records.values():
            record.order = order.get(id(record), len(order))

    def _name(self, identifier: str) -> str:
        """Return the readable name of the element with this identifier, or else the identifier."""
        element = self._named.get(identifier)
        return str((element is not None and element.get("LONG-NAME")) or identifier)

    def _object(self, element: Any, role: str, place: str) -> Record | None:
        """Return the record of the ReqIF object that an XML element refers to. If there is none, add a warning and
        return None.
        """
        if (record := self.records.get(wanted := _reference(element, role))) is None:
            self._notes.append(
                f"{place}:{element.sourceline}: it refers to {wanted}, which is not there, so that link is left out."
            )
        return record

    def _record(self, item: Any, file: str) -> Record:
        kind, place = self._named.get(_reference(item, "TYPE")), f"{file}:{item.sourceline}"
        fields: dict[str, str] = {}
        if kind is not None:
            for declared in kind.iterfind("{*}SPEC-ATTRIBUTES/*"):
                header = declared.get("LONG-NAME") or declared.get("IDENTIFIER")
                default = declared.find("{*}DEFAULT-VALUE/*")
                fields[header] = "" if default is None else self._value(default, place)
                if _tag(declared).endswith("XHTML"):
                    self.rich_headers.add(header)
        for value in item.iterfind("{*}VALUES/*"):
            fields[self._name(_reference(value, "DEFINITION"))] = self._value(value, place)
        return Record(place, fields, item.get("IDENTIFIER") or "", self._name(_reference(item, "TYPE")))

    def _value(self, value: Any, place: str) -> str:
        """Return an attribute's value as plain text, be it formatted text, a string or an enumeration."""
        if (rich := value.find("{*}THE-VALUE")) is not None:
            return "\n".join(filter(str.strip, "".join(self._words(rich, place)).splitlines()))
        if plain := str(value.get("THE-VALUE") or ""):
            return _unescaped(plain) if self._has_escapes else plain
        return ", ".join(self._name((one.text or "").strip()) for one in value.iterfind("{*}VALUES/*"))

    def _words(self, element: Any, place: str) -> Iterator[str]:
        """Yield the text of an XHTML element as a person reads it, without what is hidden or struck out."""
        tag, style = _tag(element), element.get("style", "").replace(" ", "")
        if tag in _STRUCK or "line-through" in style or "display:none" in style:
            return
        if tag in ("table", "img", "object"):
            how = (
                "a table is imported as rows with | between the cells"
                if tag == "table"
                else "an image or object is not imported"
            )
            self._notes.append(f"{place}: {how}.")
        if tag in ("img", "object"):
            yield f" [not imported: {element.get('alt') or element.get('name') or 'an image or object'}] "
            return
        inner = [re.sub(r"\s+", " ", element.text or "")]
        for child in element:
            inner += (*self._words(child, place), re.sub(r"\s+", " ", child.tail or ""))
        text = "".join(inner)
        if tag in ("td", "th"):
            yield " ".join(text.split()) + (" | " if element.getnext() is not None else ";")
        elif tag in ("sup", "sub") or "vertical-align:su" in style:
            yield raised_or_lowered(text, is_raised=tag == "sup" or "vertical-align:super" in style)
        else:
            yield f"\n{text}\n" if tag in _BLOCKS else text

    def _link(self, root: Any, place: str) -> None:
        """Add a document's relations to the records: as parents if their type says so, and otherwise as links."""
        others: Counter[str] = Counter()
        for relation in root.iter("{*}SPEC-RELATION"):
            source, target = (self._object(relation, role, place) for role in ("SOURCE", "TARGET"))
            kind = self._name(_reference(relation, "TYPE"))
            if source and target and "child" in kind.lower():
                target.parents.append(source)
            elif source and target and _TO_PARENT.search(kind):
                # "Satisfied by" runs the other way.
                child, parent = (target, source) if re.search(r"(?i)by\W*$", kind) else (source, target)
                child.parents.append(parent)
            elif source and target:
                others[kind] += 1
                source.links.append((kind, target))
        self._notes += (
            f"{place}: {count(n, 'link')} of the kind {kind!r} became a key, and no `rests_on`."
            for kind, n in others.items()
        )
