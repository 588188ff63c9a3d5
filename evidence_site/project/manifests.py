"""Reads and replaces a test runner's settings inside a file that it shares with other tools, such as `package.json`."""

import configparser
import io
import json
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from evidence_site.model.text import decode

_UNREADABLE = (ValueError, RecursionError, configparser.Error)


def settings_in(path: str, data: bytes | None, keys: Sequence[str]) -> dict[str, Any]:
    """Return the values of those dotted `keys` that a TOML, JSON or INI file has.

    The last part of a key may be a glob, such as `scripts.test*`.
    A file that cannot be parsed is returned whole, so that any edit to it counts as a change of the settings.
    """
    try:
        document = _parse(path, data)
    except _UNREADABLE:
        return {"": repr(data)}
    found: dict[str, Any] = {}
    for key in keys:
        *tables, last = key.split(".")
        table = _table(document, tables)
        found |= {".".join([*tables, name]): table[name] for name in sorted(table) if fnmatchcase(name, last)}
    return found


def with_settings_of(path: str, data: bytes | None, other: bytes | None, keys: Sequence[str]) -> bytes | None:
    """Return the file `data` with its values under `keys` replaced by those of `other`, another version of it."""
    if data is None:
        return other
    try:
        document, other_document = _parse(path, data), _parse(path, other)
    except _UNREADABLE:
        return other
    for key in keys:
        *tables, last = key.split(".")
        table = document
        for step in tables:
            table[step] = table = _table(table, [step])
        for name in [name for name in table if fnmatchcase(name, last)]:
            del table[name]
        table |= {name: value for name, value in _table(other_document, tables).items() if fnmatchcase(name, last)}
    return _format(path, document).encode()


def _table(document: dict[str, Any], steps: Sequence[str]) -> dict[str, Any]:
    """Return the table that these keys lead to, or a new, empty one if the document has none there."""
    for step in steps:
        inner = document.get(step)
        document = inner if isinstance(inner, dict) else {}
    return document


def _parse(path: str, data: bytes | None) -> dict[str, Any]:
    if not data:
        return {}
    text = decode(data, path, errors="replace")
    if path.endswith(".toml"):
        return tomllib.loads(text)
    if path.endswith(".json"):
        if not isinstance(document := json.loads(text), dict):
            raise ValueError("it is no object")
        return document
    parser = _ini_parser()
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _format(path: str, document: dict[str, Any]) -> str:
    if path.endswith(".toml"):
        import tomli_w

        return tomli_w.dumps(document)
    if path.endswith(".json"):
        return json.dumps(document, indent=2)
    parser, text = _ini_parser(), io.StringIO()
    parser.read_dict(document)
    parser.write(text)
    return text.getvalue()


class _CaseKeepingParser(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _ini_parser() -> configparser.RawConfigParser:
    return _CaseKeepingParser(strict=False)
