"""The file layout and the YAML-like syntax of Majordomus, another tool whose repositories can be read as they are."""

import json
import re
from typing import Any

from evidence_site.model import limits
from evidence_site.model.errors import Missing
from evidence_site.model.text import decode
from evidence_site.project.checkout import Snapshot
from evidence_site.project.yaml_loading import LocatedMapping, ParsedFile

LEDGER_PATH = ".ai/repo/evidence/ledger.json"
BASELINE_PATH = ".ai/repo/evidence-baseline.txt"
NOT_RUN_LIMIT_PATH = ".ai/repo/evidence/published-not-run.txt"

_PAIR = re.compile(r"([\w.-]+):(?: +(.*))?")
_QUOTED = re.compile(r"""('.*?'|".*?")(?: +#.*)?""")


def has_layout(snapshot: Snapshot) -> bool:
    """Whether the repository has one of the evidence files of Majordomus, another tool that tracks claims."""
    return any(path in snapshot.files for path in (LEDGER_PATH, BASELINE_PATH, NOT_RUN_LIMIT_PATH))


def with_default_settings(settings: dict[str, Any], snapshot: Snapshot) -> dict[str, Any]:
    """Return the raw settings of `evidence.toml`, with the paths and rules of the Majordomus tool filled in for those
    that are not set.
    """
    site = settings.get("site", {})
    if isinstance(site, dict) and "max_not_run" not in site:
        site = {**site, "max_not_run": read_not_run_limit(snapshot)}
    return {"ledger": LEDGER_PATH, "baseline": BASELINE_PATH, "skips": "allow", **settings, "site": site}


def read_not_run_limit(snapshot: Snapshot) -> int | None:
    """Read from the settings of the Majordomus tool how many claims a site may show as not run, or return None if it
    sets no limit.
    """
    data = snapshot.read(NOT_RUN_LIMIT_PATH, limits.TYPED_FILE_BYTES)
    if data is None:
        return None
    lines = (line.strip() for line in decode(data, NOT_RUN_LIMIT_PATH).splitlines())
    first = next((line for line in lines if line and not line.startswith("#")), "")
    if not re.fullmatch(r"[0-9]{1,9}", first):
        raise Missing(f"{NOT_RUN_LIMIT_PATH}: its first line that is no comment must be a whole number.")
    return int(first)


def read_lines(text: str, name: str) -> ParsedFile:
    """Parse a file in the Majordomus tool's syntax, which looks like YAML but has one value a line and allows an
    unquoted `: ` in it.
    """
    file = ParsedFile(name)
    lines = []
    for number, line in enumerate(re.split(r"\r\n|[\r\n]", text), 1):
        content = line.strip()
        indent = len(line) - len(line.lstrip())
        if not content or content.startswith("#") or content == "---":
            continue
        if line[:indent].strip(" "):
            raise file.stop(number, "this line is indented with a tab. Indent with spaces.")
        lines.append((number, indent, content))
    lines.reverse()
    if lines:
        file.value = _block(file, lines, 0)
    if lines:
        raise file.stop(lines[-1][0], "this line is indented unlike those around it. Keep a value on one line.")
    return file


def _is_item(content: str) -> bool:
    return content.startswith("- ")


def _is_nested(line: tuple[int, int, str], parent_indent: int) -> bool:
    """Whether a line belongs to the key above it. A list's items may have the same indentation as their key."""
    _, indent, content = line
    return indent > parent_indent or (indent == parent_indent and _is_item(content))


def _block(file: ParsedFile, lines: list[tuple[int, int, str]], depth: int) -> Any:
    """Parse one list or mapping, and remove its lines from the end of `lines`, which is in reverse order."""
    number, indent, content = lines[-1]
    if depth == limits.YAML_DEPTH:
        raise file.stop(number, f"nested past the limit of {limits.YAML_DEPTH} levels.")
    if _is_item(content):
        items = []
        while lines and lines[-1][1] == indent and _is_item(lines[-1][2]):
            number, _, content = lines.pop()
            rest = content[1:].lstrip()
            if _PAIR.fullmatch(rest):
                lines.append((number, indent + len(content) - len(rest), rest))
                items.append(_block(file, lines, depth + 1))
            else:
                items.append(_value(file, rest, number))
        return items

    mapping = LocatedMapping(number)
    while lines and lines[-1][1] == indent and not _is_item(lines[-1][2]):
        number, _, content = lines.pop()
        pair = _PAIR.fullmatch(content)
        if not pair:
            raise file.stop(number, "expected `key: value`. Keep a value on one line.")
        value = _value(file, pair[2] or "", number, sentence=pair[1] in ("claim", "note"))
        if value == "" and lines and _is_nested(lines[-1], indent):
            value = _block(file, lines, depth + 1)
        if pair[1] == "x-majordomus" or not pair[1].startswith("x-"):
            file.put(mapping, pair[1], value, number)
    return mapping


def _value(file: ParsedFile, typed: str, number: int, *, sentence: bool = False) -> str | list[str]:
    """Parse the text after a key as a string or an inline list. A `sentence` is never a list, and may hold `#word`."""
    if typed.startswith(("&", "*", "|", ">")):
        file.add(number, f"a value cannot start with {typed[0]!r} in this dialect. Quote it, on one line.")
    wrapped = len(typed) > 1 and typed[0] == typed[-1] and typed[0] in "'\""
    if wrapped:
        return _unquote(typed)
    if quoted := _QUOTED.fullmatch(typed):
        return _unquote(quoted[1])
    # Majordomus cuts a sentence at "#anchor" too, which its authors do not mean.
    bare = f" {typed}".partition(" # " if sentence else " #")[0].strip()
    if bare.startswith("[") and bare.endswith("]") and not sentence:
        return [_unquote(item.strip()) for item in bare[1:-1].split(",") if item.strip()]
    return bare


def _unquote(text: str) -> str:
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "'\"":
        return text
    if text[0] == "'":
        return text[1:-1].replace("''", "'")
    try:
        return str(json.loads(text)).encode(errors="replace").decode()
    except ValueError:
        return text[1:-1]
