"""Reads a Doorstop tree, which has a folder for each document, and in it a YAML or Markdown file for each item."""

import hashlib
import os
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from evidence_site.adopt.importing.tables import RECORDS, Record, Table, too_many_records
from evidence_site.catalog.imports import DOORSTOP_ITEM, DOORSTOP_SETTINGS
from evidence_site.model import limits
from evidence_site.model.errors import Problems, Refused
from evidence_site.model.imports import Reference
from evidence_site.model.text import decode
from evidence_site.model.words import few
from evidence_site.project.files import read_bytes
from evidence_site.project.subjects import split_front_matter
from evidence_site.project.yaml_loading import read_yaml

_SKIP, _SKIP_ALL = ".doorstop.skip", ".doorstop.skip-all"
_HEADING = re.compile(r"#\s+(.*)")
_NULL = ("", "null", "~")
# In place of a fingerprint, a person may write that the item or the link is confirmed, or that it is not.
_CONFIRMED = ("true", "yes", "enabled", "1")


def read_doorstop(folder: Path, notes: list[str]) -> list[Table]:
    """Read the items of every Doorstop document below a folder as one table. Warnings are added to `notes`."""
    items: list[tuple[list[object], Record]] = []
    for number, (document, files) in enumerate(_documents(folder).items()):
        for record in _records(document, files):
            level = [int(digits) for digits in re.findall(r"\d{1,9}", record.fields.get("level", ""))]
            items.append(([number, level, record.name], record))
            if len(items) > RECORDS:
                raise too_many_records(str(folder))
    if not items:
        raise Refused(
            f"{folder}: no Doorstop item is in this folder. Name one that holds a {DOORSTOP_SETTINGS}, or a file."
        )
    records = [record for _, record in sorted(items, key=lambda item: item[0])]
    if unreviewed := [record.name for record in records if not record.fields.get("reviewed")]:
        notes.append(f"these items have never been reviewed in Doorstop: {few(unreviewed)}.")
    return [Table.of(str(folder), records, id="uid", claim="text", parent="links", title="header")]


def _records(document: Path, files: Sequence[Path]) -> Iterator[Record]:
    """Yield a record for each of `files` that is a requirement item of this Doorstop document."""
    config, _ = _read_item(document / DOORSTOP_SETTINGS)
    sections = {key: value for key, value in config.items() if isinstance(value, dict)}
    settings, attributes = sections.get("settings", {}), sections.get("attributes", {})
    suffixes = (".md",) if settings.get("itemformat") == "markdown" else (".yml", ".yaml")
    prefix = str(settings.get("prefix", "")).lower()
    reviewed_keys = sorted(set(_lines(attributes.get("reviewed", []))))
    for file in files:
        if file.suffix in suffixes and DOORSTOP_ITEM.fullmatch(file.name) and file.name.lower().startswith(prefix):
            yield _record(file, reviewed_keys)


def _record(file: Path, reviewed_keys: Sequence[str]) -> Record:
    """Read one Doorstop item from its file. `reviewed_keys` are the attributes that its document adds to an item's
    fingerprint.
    """
    values, yaml_text = _read_item(file)
    fields = {key: "\n".join(_lines(value)) for key, value in values.items()}
    links = dict(_links(values.get("links")))
    if "links" in fields:
        fields["links"] = "\n".join(f"{parent}:{fingerprint}" for parent, fingerprint in links.items())
    content = [file.stem, _as_doorstop_text(fields.get("text", "")), fields.get("ref", "").strip()]
    if references := _references(values.get("references")):
        content.append(str(references))
    pointers = [Reference(path=one["path"], keyword=str(one.get("keyword", ""))) for one in references]
    if ref := fields.get("ref", "").strip():
        pointers.append(Reference(path="", keyword=ref))
    extended = _extended_attributes(yaml_text, reviewed_keys)
    reviewed = fields.get("reviewed", "")
    is_confirmed = not reviewed or reviewed.lower() in _CONFIRMED
    with_links = _fingerprint(*content, *sorted(links, key=_uid_order), *extended)
    return Record(
        str(file),
        {"uid": file.stem} | fields | {key: fields.get(key, "") for key in ("ref", "references")},
        file.stem,
        is_normative=True,
        fingerprint=_fingerprint(*content, *extended),
        has_unreviewed_changes=not is_confirmed and reviewed != with_links,
        references=pointers,
    )


def _links(typed: object) -> Iterator[tuple[str, str]]:
    """Yield each parent that a Doorstop item links to, with the fingerprint that it had when the link was confirmed, or
    "" for a new link.
    """
    for link in typed if isinstance(typed, list) else [typed or ""]:
        pairs = link.items() if isinstance(link, dict) else [str(link).partition(":")[::2]]
        for parent, value in pairs:
            fingerprint = str(value).strip()
            if parent not in _NULL:
                yield parent, "" if fingerprint.lower() in (*_NULL, *_CONFIRMED) else fingerprint


# The functions from here to `_extended_attributes` must give exactly the digests that Doorstop stores. Where they
# cannot, a sound link is taken for a suspect one, and never the other way round.


def _fingerprint(*parts: str) -> str:
    """Hash the parts of an item as Doorstop does for its links and reviews."""
    return urlsafe_b64encode(hashlib.sha256("".join(parts).encode(errors="replace")).digest()).decode()


def _as_doorstop_text(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.strip("\n").split("\n"))


def _uid_order(uid: str) -> tuple[str, int, str]:
    """Return the key by which Doorstop sorts item ids: the prefix, and then the number or the name."""
    if numbered := re.fullmatch(r"(.*?)[-_.]?(\d{1,18})", uid):
        return numbered[1].lower(), int(numbered[2]), ""
    return re.sub(r"[-_.]\w+$", "", uid).lower(), -1, uid


def _references(typed: object) -> list[dict[str, str]]:
    """Return a Doorstop item's references to files, with their keys in the order in which Doorstop hashes them."""
    if not isinstance(typed, list):
        return []
    stripped = (one | {"path": str(one.get("path", "")).strip()} for one in typed if isinstance(one, dict))
    return [{key: one[key] for key in ("type", "path", "keyword", "sha") if key in one} for one in stripped]


def _extended_attributes(yaml_text: str, keys: Sequence[str]) -> list[str]:
    """Serialise the attributes `keys` of a Doorstop item for its fingerprint, in which each value's Python type
    counts.
    """

    def serialised(value: object) -> str:
        if isinstance(value, list):
            return "\\L" + "".join(map(serialised, value))
        if isinstance(value, dict):
            return "\\D" + "".join(serialised(value[key]) for key in sorted(value, key=str))
        return f"\\T{type(value)}\\V" + str(value).replace("\\", "\\\\")

    if not keys:
        return []
    try:
        values = yaml.safe_load(yaml_text) or {}
    except (yaml.YAMLError, ValueError):
        return [yaml_text]
    return [serialised(values[key]) for key in keys if key in values]


def _documents(top: Path) -> dict[Path, list[Path]]:
    """Map the folder of each Doorstop document to its files, leaving out those of documents nested inside it."""
    documents: dict[Path, list[Path]] = {}
    owners: dict[Path, Path | None] = {}
    for place, folders, names in os.walk(top):
        folder = Path(place)
        skipped = folder != top and (_SKIP_ALL in names or "pyvenv.cfg" in names)
        folders[:] = [] if skipped else sorted(name for name in folders if not name.startswith("."))
        if skipped or (_SKIP in names and folder != top):
            owners[folder] = None
        else:
            owners[folder] = folder if DOORSTOP_SETTINGS in names else owners.get(folder.parent)
        if owner := owners[folder]:
            documents.setdefault(owner, []).extend(folder / name for name in sorted(names))
    return documents


def _read_item(file: Path) -> tuple[dict[str, Any], str]:
    """Return the keys of a Doorstop item or a settings file, with every value as text, and the YAML that they came
    from.
    """
    text, body = decode(read_bytes(file, limits.TYPED_FILE_BYTES), str(file)), dict[str, str]()
    if file.suffix == ".md":
        text, prose = split_front_matter(text, str(file))
        heading = _HEADING.match(prose)
        body = {"header": heading[1], "text": prose[heading.end() :]} if heading else {"text": prose}
    typed = read_yaml(text, str(file))
    if typed.problems:
        raise Problems(typed.problems)
    if not isinstance(typed.value or {}, dict):
        raise Refused(f"{file}: expected keys with values, as Doorstop writes them.")
    return {**(typed.value or {}), **getattr(typed.value, "own", {}), **body}, text


def _lines(value: object) -> Iterator[str]:
    """Flatten a YAML value into lines of text, one for each item of a list."""
    if isinstance(value, list):
        yield from (line for item in value for line in _lines(item))
    elif isinstance(value, dict):
        yield ", ".join(f"{name}: {' '.join(_lines(item))}" for name, item in value.items())
    elif value not in ("null", "~"):
        yield str(value)
