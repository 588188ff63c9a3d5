"""ReqIF, plain or zipped."""

import re
from html.parser import HTMLParser
from typing import Any

from evidence_site.adopt.importing.requirements import Record, Table, extra, open_zip
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.text import decode

_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*\?>")
_TO_PARENT = re.compile("parent|deriv|refine|satisf|implement|realiz|realis", re.IGNORECASE)
_BLOCKS = {"p", "div", "br", "li", "tr", "td", "th", "pre", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote"}


def read_reqif(data: bytes, name: str) -> list[Table]:
    with extra("reqif", "ReqIF"):
        from reqif.parser import ReqIFParser  # type: ignore[import-untyped]

    records: dict[str, Record] = {}
    try:
        bundles = {place: ReqIFParser.parse_from_string(text) for place, text in _documents(data, name).items()}
        for place, bundle in bundles.items():
            records |= _records(bundle, place)
        for bundle in bundles.values():
            _link(bundle, records)
    except EvidenceError:
        raise
    except Exception as error:  # The library reports a malformed file with whatever went wrong first.
        raise Refused(f"{name}: it cannot be read as ReqIF ({error}). Export it again.") from None
    if not records:
        raise Refused(f"{name}: it holds no requirement.")
    return [Table.of(name, list(records.values()))]


def _documents(data: bytes, name: str) -> dict[str, str]:
    files = {name: data}
    if data.startswith(b"PK"):
        with open_zip(data, name) as archive:
            inside = sorted(entry for entry in archive.namelist() if entry.lower().endswith(".reqif"))
            files = {f"{name}[{entry}]": archive.read(entry) for entry in inside if not entry.startswith("__MACOSX/")}
    # The text is decoded already, whatever its declaration says.
    texts = {place: _DECLARATION.sub("", decode(content, place)) for place, content in files.items()}
    if place := next((place for place, text in texts.items() if "<!ENTITY" in text), None):
        raise Refused(f"{place}: it declares XML entities, which ReqIF does not use. Export it again.")
    return texts


def _records(bundle: Any, place: str) -> dict[str, Record]:
    """In the order of their documents, and then those that are in none."""
    content = bundle.core_content.req_if_content
    choices = {
        value.identifier: value.long_name or value.key
        for data_type in content.data_types or ()
        for value in getattr(data_type, "values", None) or ()
    }
    types = {spec_type.identifier: spec_type for spec_type in content.spec_types or ()}
    records = {}
    for item in content.spec_objects or ():
        spec_type, fields = types[item.spec_object_type], {}
        for attribute in item.attributes:
            header = spec_type.attribute_map[attribute.definition_ref].long_name or attribute.definition_ref
            if isinstance(attribute.value, list):
                fields[header] = ", ".join(choices.get(value) or value for value in attribute.value)
            elif attribute.attribute_type.name == "XHTML":
                fields[header] = _Text.of(attribute.value or "")
            else:
                fields[header] = attribute.value or ""
        line = f":{item.xml_node.sourceline}" if item.xml_node is not None else ""
        records[item.identifier] = Record(f"{place}{line}", fields, item.identifier, spec_type.long_name or "")
    nodes = [node for spec in content.specifications or () for node in bundle.iterate_specification_hierarchy(spec)]
    for node in nodes:
        for child in node.children or ():
            records[child.spec_object].parents.append(records[node.spec_object])
    return {node.spec_object: records[node.spec_object] for node in nodes} | records


def _link(bundle: Any, records: dict[str, Record]) -> None:
    content = bundle.core_content.req_if_content
    names = {spec_type.identifier: spec_type.long_name or "" for spec_type in content.spec_types or ()}
    for relation in content.spec_relations or ():
        source, target = records.get(relation.source), records.get(relation.target)
        kind = names.get(relation.relation_type_ref, "")
        if source and target and "child" in kind.lower():
            target.parents.append(source)
        elif source and target and _TO_PARENT.search(kind):
            source.parents.append(target)


class _Text(HTMLParser):
    """The words of formatted text."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    @classmethod
    def of(cls, xhtml: str) -> str:
        parser = cls()
        parser.feed(xhtml)
        parser.close()
        return "\n".join(filter(str.strip, "".join(parser.pieces).splitlines()))

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag.rpartition(":")[2] in _BLOCKS:
            self.pieces.append("\n")
