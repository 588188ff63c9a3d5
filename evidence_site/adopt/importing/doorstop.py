"""A Doorstop tree: a folder for each document, and in it a YAML or Markdown file for each item."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evidence_site.adopt.importing.requirements import RECORDS, Record, Table, too_many
from evidence_site.model import limits
from evidence_site.model.errors import Problems, Refused
from evidence_site.model.text import decode
from evidence_site.project.files import read_bytes
from evidence_site.project.subjects import split_front_matter
from evidence_site.project.typed_files import read_yaml

_SETTINGS, _SKIP, _SKIP_ALL = ".doorstop.yml", ".doorstop.skip", ".doorstop.skip-all"
# A prefix, and then a number or, after a separator, a name.
_ITEM = re.compile(r"([\w.-]*\d|[\w.-]+[-_.]\w+)\.(?:ya?ml|md)")
_HEADING = re.compile(r"#\s+(.*)")


def read_doorstop(folder: Path) -> list[Table]:
    items: list[tuple[list[object], Record]] = []
    for number, (document, files) in enumerate(_documents(folder).items()):
        settings = _fields(document / _SETTINGS).get("settings")
        settings = settings if isinstance(settings, dict) else {}
        suffixes = (".md",) if settings.get("itemformat") == "markdown" else (".yml", ".yaml")
        prefix = str(settings.get("prefix", "")).lower()
        for file in files:
            if file.suffix in suffixes and _ITEM.fullmatch(file.name) and file.name.lower().startswith(prefix):
                fields = {key: "\n".join(_lines(value, key)) for key, value in _fields(file).items()}
                level = [int(digits) for digits in re.findall(r"\d{1,9}", fields.get("level", ""))]
                record = Record(str(file), {"uid": file.stem} | fields, file.stem, is_normative=True)
                items.append(([number, level, file.stem], record))
            if len(items) > RECORDS:
                raise too_many(str(folder))
    if not items:
        raise Refused(f"{folder}: no Doorstop item is in this folder. Name one that holds a {_SETTINGS}, or a file.")
    records = [record for _, record in sorted(items, key=lambda item: item[0])]
    return [Table.of(str(folder), records, id="uid", claim="text", parent="links", title="header")]


def _documents(top: Path) -> dict[Path, list[Path]]:
    """Each document's files, less those of the documents inside it."""
    documents: dict[Path, list[Path]] = {}
    owners: dict[Path, Path | None] = {}
    for place, folders, names in os.walk(top):
        folder = Path(place)
        skipped = folder != top and (_SKIP_ALL in names or "pyvenv.cfg" in names)
        folders[:] = [] if skipped else sorted(name for name in folders if not name.startswith("."))
        if skipped or (_SKIP in names and folder != top):
            owners[folder] = None
        else:
            owners[folder] = folder if _SETTINGS in names else owners.get(folder.parent)
        if owner := owners[folder]:
            documents.setdefault(owner, []).extend(folder / name for name in sorted(names))
    return documents


def _fields(file: Path) -> dict[str, Any]:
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
    return {**(typed.value or {}), **getattr(typed.value, "own", {}), **body}


def _lines(value: object, key: str) -> Iterator[str]:
    if isinstance(value, list):
        yield from (line for item in value for line in _lines(item, key))
    elif isinstance(value, dict):
        yield ", ".join(name if key == "links" else f"{name}: {' '.join(_lines(v, key))}" for name, v in value.items())
    elif value not in ("null", "~"):
        yield str(value)
