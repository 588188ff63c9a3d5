"""Pieces of tracked files, highlighted. Nothing here is called unless the site publishes source."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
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

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import symbols_in
from evidence_site.model import limits
from evidence_site.model.cases import covering_names
from evidence_site.model.errors import Refused
from evidence_site.model.paths import join_test
from evidence_site.model.text import FRONT_MATTER, decode
from evidence_site.project.checkout import Checkout, Commit, Snapshot
from evidence_site.project.outlines import outline_of
from evidence_site.render.site.addresses import Link, Links
from evidence_site.render.site.markdown import markdown
from evidence_site.render.site.views import DiffLine, diff_lines, visible

FILE_BYTES = limits.MIB
EXCERPT_LINES = 120
_SHORT_FILE_LINES = 40
_CHANGE_LINES = 60
_TAG = re.compile("<[^>]*>")
_REMEMBERED = 256
_FORMATTER = HtmlFormatter(nowrap=True)


class Line(NamedTuple):
    number: int
    html: Markup


@dataclass(frozen=True)
class Excerpt:
    """Code has `lines`, and Markdown has `prose`. With neither, `remark` may say why."""

    place: Link
    name: str = ""
    path: str = ""
    lines: tuple[Line, ...] = ()
    prose: Markup = Markup()  # noqa: RUF009
    remark: str = ""

    def holds(self, path: str, line: int) -> bool:
        return path == self.path and bool(self.lines) and self.lines[0].number <= line <= self.lines[-1].number

    def __hash__(self) -> int:
        """Many pages look up its rendering, and its lines are slow to hash."""
        return hash((self.place, self.name))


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
    def __init__(self, checkout: Checkout, presented: Snapshot, inputs: Inputs, links: Links) -> None:
        self._inputs = inputs
        self._checkout = checkout
        self._presented = presented
        self._links = links
        # Neighbouring claims share their files, and a large site cannot keep them all.
        remembered = lru_cache(_REMEMBERED)
        self._lines, self.span = remembered(self._read), remembered(self._span)
        self._outline = remembered(lambda path: outline_of(path, self._bytes(path)))
        self.named = remembered(self._named)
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
        text = dedent("\n".join(map(visible, shown)))
        file = PurePosixPath(path)
        if file.suffix.lower() in (".md", ".markdown"):
            front = FRONT_MATTER.match(text) if first == 1 else None
            return Excerpt(place, name, path, prose=markdown(front[2] if front else text, 3), remark=remark)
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

    def _named(self, pattern: str) -> list[Excerpt]:
        """A file, `FILE::SYMBOL` or `FILE#section`. A folder or glob gives only its link."""
        part = self._inputs.part(pattern)
        if part is None:
            return [self.span(pattern)]
        if self._lines(part.path) is None:
            return [self.span(part.path)]
        name, found = "" if part.is_section else part.name, part.excerpts(self._bytes(part.path))
        shown = [self.span(part.path, one.first_line, one.last_line, name) for one in found]
        return shown or [Excerpt(self._links.file(pattern), remark="The file has no such part now.")]

    def mentioned(self, path: str, tests: Iterable[Excerpt]) -> list[str]:
        """The functions of a long file that these tests call by name. Its first lines would tell a reader nothing."""
        symbols = symbols_in(path, self._bytes(path)) if len(self._lines(path) or ()) > _SHORT_FILE_LINES else None
        if symbols is None:
            return []
        lines = (line.html for excerpt in tests for line in excerpt.lines)
        words = set(re.findall(r"\w+", _TAG.sub("", "\n".join(lines))))
        return [join_test(path, one.name) for one in symbols.functions if one.name.rpartition(".")[2] in words]

    def _change(self, commit: str, path: str) -> tuple[DiffLine, ...]:
        """From a run's commit to what is published."""
        earlier = self._commit(commit)
        before, after = _lines_of(earlier, path) if path in earlier.entries else [], self._lines(path)
        if before is None or after is None:
            return ()
        lines = diff_lines(list(islice(difflib.unified_diff(before, after, n=2, lineterm=""), _CHANGE_LINES + 4)))
        return (*lines[:_CHANGE_LINES], DiffLine("gap", "… cut here")) if lines[_CHANGE_LINES:] else lines
