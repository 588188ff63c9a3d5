"""Pieces of tracked files, highlighted. Nothing here is called unless the site publishes source."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath
from textwrap import dedent
from typing import NamedTuple

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

from evidence_site.errors import Refused
from evidence_site.model import limits
from evidence_site.model.words import cut
from evidence_site.repository.checkout import Checkout, Commit, Snapshot
from evidence_site.repository.files import decode
from evidence_site.runners.cases import covering_names
from evidence_site.runners.outlines import outline_of, symbols_of
from evidence_site.site.addresses import Link, Links
from evidence_site.site.markdown import markdown

FILE_BYTES = limits.MIB
EXCERPT_LINES = 120
_LINE_CHARACTERS = 400
_CHANGE_LINES = 60
_REMEMBERED = 256
# A page would obey these, and show other code than the one that runs.
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]")
_FORMATTER = HtmlFormatter(nowrap=True)


class Line(NamedTuple):
    number: int
    html: Markup


class DiffLine(NamedTuple):
    kind: str
    text: str


@dataclass(frozen=True)
class Excerpt:
    """Code has `lines`, and Markdown has `prose`. With neither, `remark` may say why."""

    place: Link
    name: str = ""
    path: str = ""
    lines: tuple[Line, ...] = ()
    prose: Markup = Markup()  # noqa: RUF009
    remark: str = ""


def diff_lines(lines: Sequence[str]) -> tuple[DiffLine, ...]:
    """Of a unified diff, without its header."""
    kinds = {"+": "added", "-": "removed", "@": "gap"}
    start = next((index for index, line in enumerate(lines) if line.startswith("@@")), -1) + 1
    return tuple(
        DiffLine(kinds.get(line[:1], "same"), "…" if line.startswith("@") else _visible(line)) for line in lines[start:]
    )


def _visible(line: str) -> str:
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", cut(line, _LINE_CHARACTERS))


@lru_cache(_REMEMBERED)
def _lexer(file_name: str) -> Lexer:
    try:
        lexer: Lexer = get_lexer_for_filename(file_name, stripnl=False, startinline=True)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return lexer


def _lines_of(snapshot: Snapshot, path: str) -> list[str] | None:
    """None for a link, and for a file that is large or not text."""
    try:
        data = None if path in snapshot.links else snapshot.read(path, FILE_BYTES)
        text = decode(data, path) if data is not None else "\0"
    except Refused:
        return None
    return None if "\0" in text else re.split(r"\r\n?|\n", text.rstrip("\r\n"))


class Sources:
    def __init__(self, checkout: Checkout, presented: Snapshot, links: Links) -> None:
        self._checkout = checkout
        self._presented = presented
        self._links = links
        # Neighbouring claims share their files, and a large site cannot keep them all.
        remembered = lru_cache(_REMEMBERED)
        self._lines, self.span = remembered(self._read), remembered(self._span)
        self._outline = remembered(lambda path: outline_of(path, self._bytes(path)))
        self._symbols = remembered(lambda path: symbols_of(path, self._bytes(path)))
        self._commit, self.change = remembered(lambda name: Commit(checkout, name)), remembered(self._change)

    def _is_tracked(self, path: str) -> bool:
        """A submodule's files are another repository's, which may be private."""
        tracked = self._presented.entries if isinstance(self._presented, Commit) else self._checkout.tracked
        return path in tracked and path not in self._presented.submodules

    def _read(self, path: str) -> list[str] | None:
        return _lines_of(self._presented, path) if self._is_tracked(path) else None

    def _bytes(self, path: str) -> bytes:
        return "\n".join(self._lines(path) or ()).encode()

    def _span(self, path: str, first: int = 1, last: int | None = None, name: str = "") -> Excerpt:
        """Lines count from 1. By default, the whole file."""
        lines = self._lines(path)
        if lines is None:
            remark = "It is not shown, as it is not a text file of at most 1 MiB." if self._is_tracked(path) else ""
            return Excerpt(self._links.file(path), name, path, remark=remark)
        wanted = lines[first - 1 : last]
        shown, left_out = wanted[:EXCERPT_LINES], len(wanted) - EXCERPT_LINES
        place = self._links.file(path) if last is None else self._links.line(path, first)
        remark = f"Cut here: {left_out:,} more lines follow." if left_out > 0 else ""
        text = dedent("\n".join(map(_visible, shown)))
        file = PurePosixPath(path)
        if file.suffix.lower() == ".md":
            return Excerpt(place, name, path, prose=markdown(text, 3), remark=remark)
        html = highlight(text + "\n", _lexer(f"_{file.suffix}" if file.suffix else file.name), _FORMATTER).split("\n")
        numbered = (Line(number, Markup(line)) for number, line in enumerate(html[: len(shown)], first))
        return Excerpt(place, name, path, tuple(numbered), remark=remark)

    def test(self, path: str, case: str, separators: Sequence[str]) -> Iterator[Excerpt]:
        outline = self._outline(path) if case and self._lines(path) else None
        if outline is None:
            yield self.span(path)
            return
        # A parameter's source is its test's.
        names = sorted(filter(None, {case, *covering_names(case, separators)}), key=len, reverse=True)
        found = next(filter(None, (outline.find(outline.nested(name)) for name in names)), [])
        spans = [declared.lines for declared in found if declared.lines.first]
        yield from (self.span(path, lines.first, lines.last, case) for lines in spans)
        if not spans:
            remark = "This file does not spell out such a test. It may be inherited, generated or misnamed."
            yield Excerpt(self._links.file(path), case, path, remark=remark)

    def symbol(self, path: str, name: str) -> list[Excerpt]:
        symbols = self._symbols(path)
        spans = [symbol.whole for symbol in symbols.named(name)] if symbols else []
        shown = [self.span(path, span.first_line, span.last_line, name) for span in spans]
        return shown or [Excerpt(self._links.file(path), name, path)]

    def _change(self, commit: str, path: str) -> tuple[DiffLine, ...]:
        """From a run's commit to what is published."""
        earlier = self._commit(commit)
        before, after = _lines_of(earlier, path) if path in earlier.entries else [], self._lines(path)
        if before is None or after is None:
            return ()
        lines = diff_lines(list(islice(difflib.unified_diff(before, after, n=2, lineterm=""), _CHANGE_LINES + 4)))
        return (*lines[:_CHANGE_LINES], DiffLine("gap", "… cut here")) if lines[_CHANGE_LINES:] else lines
