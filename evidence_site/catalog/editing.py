"""Edits the claims and subjects files that people also type in, keeping their comments, order and layout."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property, partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.resolver import BaseResolver, VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.tokens import CommentToken

from evidence_site.catalog.subject_index import write_index
from evidence_site.catalog.workspace import Workspace
from evidence_site.model import limits
from evidence_site.model.config import CONFIG_PATH, Config
from evidence_site.model.errors import Problems, Refused
from evidence_site.model.paths import PathSet, is_glob
from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.project.claims import Claims, load_claims
from evidence_site.project.dialects import dialect_of
from evidence_site.project.files import too_large, write_atomically
from evidence_site.project.yaml_loading import read_yaml

Value = str | list[str]

# Our own reader takes every value as text, but an editor or a script would take these for something else.
_NOT_TEXT = re.compile(r"[-+.]?\d[\w:.+ -]*|[-+]?\.(?:inf|nan)|true|false|yes|no|on|off|y|n|null|~|=|<<", re.IGNORECASE)
_PUNCTUATED = re.compile(r"\?|:(?:\s|\Z)|\s:")
_FIRST_ITEM = re.compile(r"^( *)-( +)\S", re.MULTILINE)

_ANCHOR = re.compile(r"[-:,\[]\s+&[\w-]+(?:\s|$)")
_LEFT_OUT = re.compile(r"^ *- +evidence-site-left-out-(\d+): x\n", re.MULTILINE)


class _AsTyped(VersionedResolver):
    """A YAML resolver that takes every scalar for text, so that numbers and dates are written back as typed."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        return BaseResolver.resolve(self, kind, value, implicit)


class EditedFile:
    """Pending edits to a YAML file whose top-level keys, its sections, hold lists of entries with ids.

    Nothing is parsed until something changes, and nothing is written until `save`.
    """

    def __init__(self, checkout: Checkout, path: str) -> None:
        self.path = path
        data = checkout.read(path, limits.TYPED_FILE_BYTES)
        self.as_read = data or b""
        typed = decode(data or b"", path)
        self._encoding = json.detect_encoding(data or b"")
        self._line_end = "\r\n" if "\r\n" in typed else "\n"
        self._before = typed.replace("\r\n", "\n").rstrip("\n") + "\n" if typed.strip() else "version: 1\n"
        self._own_keys: dict[str, dict[str, dict[str, Any]]] = {}
        self._appended: list[tuple[str, Mapping[str, Value], Sequence[str]]] = []
        self._updates: dict[tuple[str, str], dict[str, Value | None]] = {}

    @property
    def changed(self) -> bool:
        return bool(self._appended or self._updates)

    def own_keys(self, section: str) -> dict[str, dict[str, Any]]:
        """Map the id of each item in one of the YAML file's top-level lists to its custom `x-` keys, as they were
        before any edit.
        """
        if section not in self._own_keys:
            entries = (read_yaml(self._before, self.path).value or {}).get(section) or ()
            self._own_keys[section] = {entry["id"].strip(): entry.own for entry in entries}
        return self._own_keys[section]

    def append(self, section: str, entry: Mapping[str, Value], comment: Sequence[str] = ()) -> None:
        """Add an item at the end of the top-level YAML list `section`, with the lines of `comment` above its last
        key.
        """
        self._appended.append((section, entry, comment))

    def update(self, section: str, entry_id: str, changes: Mapping[str, Value | None]) -> None:
        """Set keys of the item with this id in the top-level YAML list `section`. A value of None removes its key."""
        self._updates.setdefault((section, entry_id), {}).update(changes)

    def remove_comment(self, section: str, entry_id: str, comment: re.Pattern[str]) -> None:
        """Remove the lines that `comment` matches within the item with this id in the top-level YAML list `section`."""
        lines = self._before.split("\n")
        starts = {entry["id"].strip(): entry.line - 1 for entry in read_yaml(self._before, self.path).value[section]}
        first = starts[entry_id]
        end = min((start for start in starts.values() if start > first), default=len(lines))
        item = comment.sub("", "".join(f"{line}\n" for line in lines[first:end]))
        lines[first:end] = item.split("\n")[:-1]
        self._before = "\n".join(lines)
        self.__dict__.pop("_starts_item", None)

    def content(self) -> bytes:
        """Return the file's bytes with the edits applied, in the encoding and line ends that it had."""
        typed, left_out = self._shortened()
        document = self._load(typed)
        unedited = self._dump(document)
        sections = {section for section, _ in self._updates}
        entries = {(name, str(entry.get("id")).strip()): entry for name in sections for entry in document[name]}
        for place, changes in self._updates.items():
            _change(entries[place], changes)
        for section, entry, comment in self._appended:
            self._add(document, section, entry, comment)
        text = self._dump(document)
        text = text if unedited == typed else _with_layout_of(typed, unedited, text, self.path)
        text = _LEFT_OUT.sub(lambda found: left_out[int(found[1])], text)
        return text.replace("\n", self._line_end).encode(self._encoding)

    def _shortened(self) -> tuple[str, list[str]]:
        """Replace each stretch of unedited list items in the YAML file by a placeholder line. Return the shortened
        text, and the stretches.

        The library that keeps comments is slow, so it is given only what it has to edit.
        """
        lines, left_out = [f"{line}\n" for line in self._before.split("\n")[:-1]], list[str]()
        typed = {} if _ANCHOR.search(self._before) else read_yaml(self._before, self.path).value
        lists = [(name, found) for name, found in (typed or {}).items() if isinstance(found, list)]
        for section, entries in lists[::-1]:
            pairs: list[tuple[Any, Any]] = [*pairwise(entry for entry in entries if isinstance(entry, dict))][::-1]
            for is_untouched, run in groupby(pairs, partial(self._is_untouched, section)):
                if is_untouched:
                    found = [*run]
                    first, after = found[-1][0], found[0][1]
                    dash = lines[first.line - 1].partition("-")[0]
                    left_out.append("".join(lines[first.line - 1 : after.line - 1]))
                    lines[first.line - 1 : after.line - 1] = [
                        f"{dash}- evidence-site-left-out-{len(left_out) - 1}: x\n"
                    ]
        return "".join(lines), left_out

    def _is_untouched(self, section: str, pair: tuple[Any, Any]) -> bool:
        """Whether the first of two neighbouring YAML list items has no edit, and can be cut out by whole lines."""
        is_edited = (section, str(pair[0].get("id")).strip()) in self._updates
        return not is_edited and all(self._starts_item[entry.line - 1] for entry in pair)

    @cached_property
    def _starts_item(self) -> list[bool]:
        """For each line of the file, whether it starts a list item."""
        return [bool(_FIRST_ITEM.match(line)) for line in self._before.split("\n")]

    def _add(self, document: Any, section: str, typed: Mapping[str, Value], comment: Sequence[str]) -> None:
        if not document.get(section):
            document[section] = CommentedSeq()
        entries, entry = document[section], CommentedMap((key, _scalar(value)) for key, value in typed.items())
        entries.append(entry)
        if not entries.fa.flow_style():
            if comment:
                indent = self._yaml.sequence_indent
                entry.yaml_set_comment_before_after_key([*typed][-1], before="\n".join(comment), indent=indent)
            if len(entries) > 1:
                entries.yaml_set_comment_before_after_key(len(entries) - 1, before="\n")

    @cached_property
    def _yaml(self) -> YAML:
        """A round-trip YAML reader and writer that indents lists as this file does."""
        yaml = YAML()
        yaml.Resolver, yaml.preserve_quotes, yaml.width = _AsTyped, True, limits.TYPED_FILE_BYTES
        item = _FIRST_ITEM.search(self._before)
        offset, gap = (len(item[1]), len(item[2])) if item else (2, 1)
        yaml.indent(mapping=2, sequence=offset + 1 + gap, offset=offset)
        return yaml

    def _load(self, typed: str) -> Any:
        try:
            document = self._yaml.load(typed)
        except YAMLError as error:
            raise Refused(f"{self.path} cannot be edited without loss, so nothing was written: {error}") from None
        if not isinstance(document, CommentedMap):
            raise Refused(f"{self.path} holds only comments. Add the line `version: 1`, then try again.")
        return document

    def _dump(self, document: CommentedMap) -> str:
        stream = io.StringIO()
        self._yaml.dump(document, stream)
        return stream.getvalue()


def _scalar(value: Value) -> object:
    """Prepare a value for writing: a list goes on one line, and text that looks like another type gets quotes."""
    if isinstance(value, list):
        # YAML readers disagree on what a colon or a question mark means in a sentence between brackets.
        items = CommentedSeq(
            DoubleQuotedScalarString(one) if _PUNCTUATED.search(one) else _scalar(one) for one in value
        )
        items.fa.set_flow_style()
        return items
    return DoubleQuotedScalarString(value) if _NOT_TEXT.fullmatch(value) or not value.isprintable() else value


def _change(entry: CommentedMap, changes: Mapping[str, Value | None]) -> None:
    for key, value in changes.items():
        if key in entry:
            _lift_comments(entry, key)
        if value is None:
            _remove(entry, key)
        elif key in entry:
            entry[key] = _scalar(value)
        else:
            # A comment above the next entry hangs on this one's last key, so that key stays last.
            entry.insert(len(entry) - 1, key, _scalar(value))


def _lift_comments(entry: CommentedMap, key: str) -> None:
    """Move the comments in and after a key's list or block of text to below the key, so that they outlive its value.

    The YAML library hangs a comment on whatever comes before it, even one that is about the next key.
    """
    value, slots = entry[key], entry.ca.items.get(key, [None] * 4)
    inner = [*_comment_tokens(value)]
    is_block = getattr(value, "style", None) in ("|", ">")
    if not (inner or is_block or slots[3]):
        return
    indent = " " * entry.lc.col
    lines = [indent + header.strip()] if is_block and (header := getattr(value, "comment", None)) else []
    tokens = {token.start_mark.index: token for token in (*_comment_tokens(slots[2:]), *inner)}
    for _, token in sorted(tokens.items()):
        first, *others = token.value.removesuffix("\n").split("\n")
        if first.strip() or is_block:
            lines.append(indent + first.strip() if first.strip() else "")
        lines += others
    below = CommentToken("\n" + "".join(f"{line}\n" for line in lines), CommentMark(0)) if lines else None
    entry.ca.items[key] = [*slots[:2], below, None]


def _comment_tokens(node: object) -> Iterator[Any]:
    """Yield the comments that the YAML library keeps anywhere inside a value."""
    if isinstance(node, CommentToken):
        yield node
    if isinstance(node, CommentedSeq | CommentedMap):
        yield from _comment_tokens([node.ca.comment, node.ca.end, *node.ca.items.values()])
    if isinstance(node, list | dict):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _comment_tokens(child)


def _remove(entry: CommentedMap, key: str) -> None:
    """Remove a key from a YAML mapping, and move the comments below it to the key above, as they are not about it."""
    keys = list(entry)
    comments = entry.ca.items.pop(key, None)
    if comments and comments[2] and keys[0] != key:
        above = entry.ca.items.setdefault(keys[keys.index(key) - 1], [None] * 4)
        if above[2]:
            above[2].value += comments[2].value.removeprefix("\n")
        else:
            above[2] = comments[2]
    entry.pop(key, None)


def _with_layout_of(typed: str, unedited: str, edited: str, name: str) -> str:
    """Put the user's own wrapping and spacing back into the edited text, wherever no edit touched it.

    `typed` is the file as it was. `unedited` and `edited` are what the YAML library writes before and after the edits.
    """
    before, plain, after = (text.splitlines(keepends=True) for text in (typed, unedited, edited))
    untouched = SequenceMatcher(None, plain, after).get_matching_blocks()
    for tag, start, end, typed_start, typed_end in reversed(SequenceMatcher(None, plain, before).get_opcodes()):
        block = next((b for b in untouched if b.a <= start and end <= b.a + b.size), None) if tag != "equal" else None
        if block:
            after[block.b + start - block.a : block.b + end - block.a] = before[typed_start:typed_end]
    restored = "".join(after)
    try:
        return restored if _meaning(restored, name) == _meaning(edited, name) else edited
    except Problems:
        return edited


def _meaning(text: str, name: str) -> object:
    """Parse YAML into plain values, `x-` keys included, so that two layouts of it can be compared."""

    def whole(value: Any) -> object:
        if isinstance(value, dict):
            return {key: whole(item) for key, item in (value | getattr(value, "own", {})).items()}
        return list(map(whole, value)) if isinstance(value, list) else value

    return whole(read_yaml(text, name).value)


class Proposed(Snapshot):
    """A snapshot of the checkout as it would be with these files written, for checking edits before they are saved."""

    def __init__(self, checkout: Checkout, contents: dict[str, bytes]) -> None:
        self._checkout, self._contents = checkout, contents

    @cached_property
    def files(self) -> PathSet:
        return PathSet([*self._checkout.files, *self._contents])

    @property
    def links(self) -> dict[str, str]:
        return self._checkout.links

    @property
    def submodules(self) -> list[str]:
        return self._checkout.submodules

    def read(self, path: str, limit: int = limits.STORED_FILE_BYTES) -> bytes | None:
        return self._contents[path] if path in self._contents else self._checkout.read(path, limit)


def claims_so_far(checkout: Checkout, config: Config, target: str) -> Claims:
    """Load the configured claims and those in the file `target`, passing over files that do not exist yet."""
    present = tuple(path for path in (*config.claims, target) if checkout.files.matching(path) or checkout.read(path))
    return load_claims(checkout, config.model_copy(update={"claims": present}))


def claims_file_for(checkout: Checkout, config: Config, into: Path | None) -> str:
    """Return the path of the file that new claims go into: `into`, or else the first configured one."""
    patterns = config.claims
    if (dialect := dialect_of(config)).is_read_only:
        raise Refused(f"The {dialect.title} dialect has a syntax of its own, which is only read. Add claims by hand.")
    if into is None:
        files = (path for path in patterns if not is_glob(path) and not (checkout.root / path).is_dir())
        matching = (path for pattern in patterns for path in checkout.files.matching(pattern))
        if path := next(files, None) or next(matching, None):
            return path
        raise Refused(f"No file matches `claims` in {CONFIG_PATH}. Name one that would, with `--into FILE`.")
    path = checkout.relative(into)
    if path is None:
        raise Refused(f"{into} lies outside the repository. Name a claims file inside it.")
    return path


def save(checkout: Checkout, files: Iterable[EditedFile], *, write: bool = True) -> list[str]:
    """Write the edited files and refresh the generated index of claims, features and rules, and return the paths that
    were written.

    Nothing is written if the result would have mistakes. With `write=False` it is only checked.
    """
    edited = {file.path: file for file in files if file.changed}
    contents = {path: file.content() for path, file in edited.items()}
    if not contents:
        return []
    for path, content in contents.items():
        if checkout.relative(checkout.root / path) is None:
            raise Refused(f"{path} would be written through a link that leaves the repository. Remove the link.")
        if len(content) > limits.TYPED_FILE_BYTES:
            raise too_large(path, limits.TYPED_FILE_BYTES)
    proposed = Workspace(checkout, Proposed(checkout, contents))
    try:
        _ = proposed.subjects
    except Problems as error:
        raise Refused(f"Nothing was written, because the result would have these mistakes:\n{error}") from None
    if not write:
        return []
    for path, content in contents.items():
        write_atomically((checkout.root / path).resolve(), content, as_read=edited[path].as_read)
    indexed = (checkout.root / proposed.config.site.index).exists() and write_index(proposed)
    return [*contents, proposed.config.site.index] if indexed else list(contents)
