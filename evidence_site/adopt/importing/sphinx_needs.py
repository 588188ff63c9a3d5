"""Reads `needs.json`, the export of Sphinx-Needs, which has each need's fields and links by its id."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from evidence_site.adopt.importing.columns import folded
from evidence_site.adopt.importing.tables import RECORDS, Record, Table, raised_or_lowered, too_many_records
from evidence_site.model.errors import Refused
from evidence_site.model.text import decode
from evidence_site.model.words import few
from evidence_site.project.files import check_depth, parse_json

# Fields about a need's place and looks. As `x-` keys they would ask for a review whenever a line moves.
_BOOKKEEPING = re.compile(
    r"arch|collapse|constraints_\w+|content_\w+|delete|docname|doctype|external_\w+|full_title|has_\w*dead_links|hide\w*"
    r"|id_\w+|is_(?:external|import|modified|need|part)|jinja_content|layout|lineno\w*|modifications|parent_need|parts"
    r"|(?:pre_|post_)?template|section_name|sections|signature|style|target_id|type_(?:name|prefix|color|style)|\w+_back"
)
_ROLE = re.compile(r"(?:\\ )?(?::([\w:-]{1,40}):|\{([\w:-]{1,40})\})`([^`]+)`(?:\\ )?")
_DIRECTIVE = re.compile(r"^\.\. [\w-]+::.*(?:\n(?:[ \t].*)?$)*", re.MULTILINE)
_ITS_ID = re.compile(r".*(?:\n[ \t]+:.*)*?\n[ \t]+:id:[ \t]*(\S+)")


def read_needs(
    data: bytes, name: str, columns: Mapping[str, str], asked: Collection[str], notes: list[str]
) -> list[Table]:
    """Read the requirements ("needs") of a Sphinx-Needs export's current version as one table. Warnings are added to
    `notes`.

    `asked` are the headers that `--where` names. They, and those in `columns`, are read even if they are internal
    fields of Sphinx-Needs.
    """
    version = _current_version(data, name)
    needs, named = version["needs"], {*map(folded, [*columns.values(), *asked])}
    if len(needs) > RECORDS:
        raise too_many_records(name)
    defaults = _defaults(version)
    records: dict[str, Record] = {}
    for key, need in needs.items():
        if not isinstance(need, dict):
            raise Refused(f"{name}: the need {key!r} has no fields. Export it again, with `sphinx-build -b needs`.")
        values = {"id": key} | defaults | need
        # Versions before 4.0 call the content `description`.
        content = _text(values.pop("content", "")) or _text(values.pop("description", ""))
        fields = {
            header: _text(_whole_needs(value, needs))
            for header, value in values.items()
            if folded(header) in named or not _BOOKKEEPING.fullmatch(header)
        }
        fields["content"] = _as_read(content, needs).strip() or fields.get("title", "")
        if values.get("is_external"):
            # It belongs to another project's export.
            fields["active"] = "false"
        if "links" not in named:
            # A link may mean anything, and a column with this header would be taken for the parents.
            fields["x-links"] = fields.pop("links", "")
        records[key] = Record(f"{name}, need {key}", fields, is_normative=True)
    if "parent" not in columns and any(record.fields.get("x-links") for record in records.values()):
        notes.append(f"the `links` of {name} are not read as parents. If they are, pass `--column parent=links`.")
    _note_uncovered_children(records, needs, columns.get("parent", ""))
    return [Table.of(name, list(records.values()), id="id", claim="content")]


def _note_uncovered_children(
    records: Mapping[str, Record], needs: Mapping[str, Mapping[str, Any]], parent_column: str
) -> None:
    """Add to each requirement's record the children and parts that its imported links leave out."""
    headers = (header for need in needs.values() for header in need)
    upward = next((header for header in headers if folded(header) == folded(parent_column)), "")
    for parent, child, why in _unlinked_children(needs, upward):
        if parent in records:
            records[parent].unlinked_children.setdefault(child, f"Its child {child} {why}.")
    for parent, parts in _parts_without_children(needs, upward):
        doubt = f"Its children link to single parts of it, and none links to {', '.join(parts)}."
        records[parent].doubts.append(doubt)


def _unlinked_children(needs: Mapping[str, Mapping[str, Any]], upward: str) -> Iterator[tuple[str, str, str]]:
    """Yield each parent with a child that an import may not link to it, and the end of a sentence that says why.

    `upward` is the field that holds a need's links to its parents, or "" if the user named none.
    """
    downward = upward.removesuffix("_back") if upward.endswith("_back") else f"{upward}_back"
    nested = "is nested in it, and has no link to it"
    for key, need in needs.items():
        if need.get("is_external"):
            for parent in _ids(_whole_needs(_ids(need.get(upward)), needs)):
                yield parent, key, "is an external need, so it was not imported"
        for parent in (*_ids(need.get("parent_need")), *_ids(need.get("parent_needs"))):
            yield parent, key, nested
        linked = [child for one in (need, *_parts_of(need).values()) for child in _ids(one.get(downward))]
        for child in _ids(_whole_needs([*linked, *_ids(need.get("parent_needs_back"))], needs)):
            if child not in needs:
                yield key, child, "is missing from the export"
            elif needs[child].get("is_external"):
                yield key, child, "is an external need, so it was not imported"


def _parts_without_children(needs: Mapping[str, Mapping[str, Any]], upward: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each need to some of whose parts its children link, with the ids of the parts to which none does."""
    linked_parts: dict[str, set[str]] = defaultdict(set)
    for link in (link for need in needs.values() for link in _ids(need.get(upward))):
        whole, _, part = link.partition(".")
        if link not in needs and whole in needs:
            linked_parts[whole].add(part)
    for key, linked in linked_parts.items():
        if others := [f"{key}.{part}" for part in _parts_of(needs[key]) if part not in linked]:
            yield key, others


def _parts_of(need: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the fields of each part of a need, by the part's id."""
    parts = need.get("parts")
    if not isinstance(parts, dict):
        return {}
    return {name: part if isinstance(part, dict) else {} for name, part in parts.items()}


def _ids(links: object) -> list[str]:
    """Return the ids in a field of links, which may hold a list, one id or nothing."""
    return _text(links).splitlines()


def _current_version(data: bytes, name: str) -> dict[str, Any]:
    """Return the part of a Sphinx-Needs export for the documentation's current version. An export may keep earlier
    ones.
    """
    export = parse_json(decode(data, name), name)
    check_depth(export, name)
    if not isinstance(export, dict) or not isinstance(versions := export.get("versions"), dict) or not versions:
        raise Refused(f"{name}: it has no `versions`, so it is not the needs.json that `sphinx-build -b needs` writes.")
    current = export.get("current_version")
    if current is None and len(versions) == 1:
        [current] = versions
    if not isinstance(current, str) or current not in versions:
        raise Refused(f"{name}: `current_version` is none of its versions, {few([*map(repr, versions)])}. Set it.")
    version = versions[current]
    if not isinstance(version, dict) or not isinstance(version.get("needs"), dict):
        raise Refused(f"{name}: the version {current!r} has no `needs` by id. Export it again.")
    return version


def _defaults(version: Mapping[str, Any]) -> dict[str, object]:
    """Return each field's default from the schema in a Sphinx-Needs export. An export may leave out the values that
    equal it.
    """
    schema = version.get("needs_schema")
    fields = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(fields, dict):
        return {}
    return {key: field["default"] for key, field in fields.items() if isinstance(field, dict) and "default" in field}


def _whole_needs(value: object, needs: Collection[str]) -> object:
    """In a list of Sphinx-Needs links, replace a link to a part of a requirement, such as `REQ_1.a`, by one to the
    whole requirement.
    """
    if not isinstance(value, list):
        return value
    links = [(link, link.partition(".")[0]) for link in map(_text, value)]
    return list(dict.fromkeys(whole if link not in needs and whole in needs else link for link, whole in links))


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    if value is None or value == {}:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _as_read(content: str, needs: Collection[str]) -> str:
    """Reduce the markup of a Sphinx-Needs requirement to what a person reads: roles become their text, and requirements
    nested in it are taken out.
    """

    def unless_a_need(directive: re.Match[str]) -> str:
        nested = _ITS_ID.match(directive[0])
        return "" if nested and nested[1] in needs else directive[0]

    def text_of(role: re.Match[str]) -> str:
        kind, text = role[1] or role[2], role[3]
        if kind in ("sup", "superscript", "sub", "subscript"):
            return raised_or_lowered(text, is_raised=kind.startswith("sup"))
        if kind in ("need", "ref", "doc", "term") and text.endswith(">"):
            return text.rpartition("<")[0].strip() or text
        # The text of any other role may need the role's name to be understood.
        return text if kind in ("need", "ref", "doc", "term", "np", "need_part", "math", "code") else role[0]

    return _ROLE.sub(text_of, _DIRECTIVE.sub(unless_a_need, content)).replace("``", "`")
