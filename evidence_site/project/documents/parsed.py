"""A parsed document, and the builder through which each format makes one."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from itertools import accumulate
from typing import NamedTuple
from unicodedata import normalize

from evidence_site.model.specs import Level, Piece
from evidence_site.project.documents.sentences import holds_no_requirement, level_of, sentence_ends

_SAFE_LINK = re.compile(r"https?://|mailto:|#", re.IGNORECASE)
_QUOTATION_MARKS = str.maketrans(dict.fromkeys("'\u2018\u2019\u201a\u201c\u201d\u201e\xab\xbb", '"') | {"`": None})
_WRAPPED = {"table": '<div class="scrolls" tabindex="0"><table>', "pre": '<pre tabindex="0">'}
_CLOSING_MARKS = ".:;!?"


class Statement(NamedTuple):
    """A sentence, or a list item, table cell, heading or block of code that has none."""

    text: str
    line: int
    section: str | None
    level: Level | None
    is_prose: bool


@dataclass
class Heading:
    anchor: str
    title: str
    depth: int
    first_line: int
    last_line: int = 0
    other_names: tuple[str, ...] = ()


def spelling(text: str) -> str:
    """What two texts share if they differ only in wrapping and in the kind of quotation marks."""
    return "".join(normalize("NFC", text).translate(_QUOTATION_MARKS).split())


@dataclass
class ParsedDocument:
    lines: list[str] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    # Where each outermost block starts among the pieces.
    blocks: list[int] = field(default_factory=list)
    # Why the file could not be read. The document is then empty.
    problem: str | None = None

    @cached_property
    def by_anchor(self) -> dict[str, Heading]:
        return {name.lower(): one for one in self.headings[::-1] for name in (*one.other_names, one.anchor)}

    def places_in(self, anchor: str = "") -> range:
        """Of the statements of a section with those below it, or of the whole document."""
        if not anchor or not (heading := self.by_anchor.get(anchor.lower())):
            return range(0 if anchor else len(self.statements))
        lines = (heading.first_line - 1, heading.last_line)
        return range(*(bisect_right(self.statements, line, key=lambda one: one.line) for line in lines))

    @cached_property
    def _spelled(self) -> tuple[str, list[int]]:
        spellings = [spelling(statement.text) for statement in self.statements]
        return "".join(spellings), [0, *accumulate(map(len, spellings))]

    def find(self, passage: str, anchor: str = "") -> list[range]:
        """Each run of whole statements that reads so. Its last full stop may have been left out."""
        (text, starts), within, wanted, found = self._spelled, self.places_in(anchor), spelling(passage), []
        at = starts[within.start] - 1
        while wanted and (at := text.find(wanted, at + 1, starts[within.stop])) >= 0:
            first, last = bisect_right(starts, at) - 1, bisect_right(starts, at + len(wanted) - 1) - 1
            if starts[first] == at and text[at + len(wanted) : starts[last + 1]] in _CLOSING_MARKS:
                found.append(range(first, last + 1))
        return found

    @cached_property
    def _block_of(self) -> dict[int, int]:
        placed = ((place, piece.sentence) for place, piece in enumerate(self.pieces))
        return {sentence: bisect_right(self.blocks, place) - 1 for place, sentence in placed if sentence is not None}

    def passage(self, places: Collection[int], marked: Collection[int] = ()) -> str:
        """The whole blocks around these statements, as HTML for another page."""
        ends = [*self.blocks[1:], len(self.pieces)]
        blocks = sorted({self._block_of[place] for place in places})
        pieces = (piece for block in blocks for piece in self.pieces[self.blocks[block] : ends[block]])
        html = "".join(f"<mark>{one.html}</mark>" if one.sentence in marked else one.html for one in pieces)
        html = re.sub(r"</h\d>", "</p>", re.sub(r"<h\d[^>]*>", '<p class="passage-title">', html))
        return re.sub(r'<a href="#[^"]*">', "<a>", html)


class _TextRun(NamedTuple):
    text: str
    line: int
    # The inline elements around it, each as its opening tag.
    tags: tuple[str, ...]


class DocumentBuilder:
    """Text arrives in runs, and leaves as statements when its block ends. Only tags that are named here are written."""

    def __init__(self) -> None:
        self._document = ParsedDocument()
        self._open: list[str] = []
        self._inline: list[str] = []
        self._runs: list[_TextRun] = []
        self._depths: list[int] = []

    def open(self, tag: str, start: int | None = None) -> None:
        self.end_text()
        if not self._open:
            self._document.blocks.append(len(self._document.pieces))
        self._open.append(tag)
        self._tags(_WRAPPED.get(tag) or (f'<{tag} start="{start:d}">' if start else f"<{tag}>"))

    def close(self) -> None:
        self.end_text()
        tag = self._open.pop()
        self._tags("</table></div>" if tag == "table" else f"</{tag}>")

    def open_heading(self, anchor: str, title: str, rank: int, line: int, other_names: tuple[str, ...] = ()) -> None:
        """A page has one title of its own, and its headings skip no level."""
        self.end_text()
        self._depths = [*(other for other in self._depths if other < rank), rank]
        self._document.headings.append(Heading(anchor, title, len(self._depths), line, other_names=other_names))
        self.open(tag := f"h{min(len(self._depths) + 1, 6)}")
        self._document.pieces[-1] = Piece(f'<{tag} id="{escape(anchor)}">' if anchor else f"<{tag}>")

    def open_inline(self, tag: str, address: str = "") -> None:
        """A link into the repository would lead nowhere on the site."""
        link = f'<a href="{escape(address)}">' if _SAFE_LINK.match(address) else "<span>"
        self._inline.append(link if tag == "a" else f"<{tag}>")

    def close_inline(self) -> None:
        self._inline.pop()

    def text(self, text: str, line: int, tag: str = "") -> None:
        tags = (*self._inline, f"<{tag}>") if tag else tuple(self._inline)
        self._runs += (_TextRun(part, line + n, tags) for n, part in enumerate(text.splitlines(keepends=True)))

    def code(self, text: str, line: int) -> None:
        self.open("pre")
        self.text(text.rstrip("\n"), line)
        self.close()

    def end_text(self) -> None:
        runs, self._runs, document = self._runs, [], self._document
        whole = "".join(run.text for run in runs)
        if not whole.strip():
            return
        is_prose = not any(tag == "pre" or tag[0] == "h" for tag in self._open)
        heading = document.headings[-1] if document.headings else None
        may_require = is_prose and not holds_no_requirement(whole, heading.title if heading else "")
        # No sentence ends inside a piece of code.
        masked = "".join("x" * len(run.text) if "<code>" in run.tags else run.text for run in runs)
        for parts in _cut(runs, [*sentence_ends(masked)] if is_prose else []):
            text = " ".join("".join(part.text for part in parts).split())
            line = next((part.line for part in parts if part.text.strip()), parts[0].line)
            line = max(
                line, document.statements[-1].line if document.statements else 1, heading.first_line if heading else 1
            )
            document.pieces.append(Piece("".join(map(_html, parts)), len(document.statements)))
            level = level_of(text) if may_require else None
            document.statements.append(Statement(text, line, heading.anchor if heading else None, level, is_prose))

    def finished(self, lines: list[str]) -> ParsedDocument:
        self.end_text()
        document, unended = self._document, list[Heading]()
        document.lines = lines
        for heading in (*document.headings, Heading("", "", 0, len(lines) + 1)):
            while unended and unended[-1].depth >= heading.depth:
                unended.pop().last_line = heading.first_line - 1
            unended.append(heading)
        return document

    def _tags(self, html: str) -> None:
        self._document.pieces.append(Piece(html))


def _cut(runs: list[_TextRun], ends: list[int]) -> Iterator[list[_TextRun]]:
    parts, at, ends = list[_TextRun](), 0, ends[::-1]
    for run in runs:
        text = run.text
        while ends and ends[-1] <= at + len(text):
            length = ends.pop() - at
            yield [*parts, run._replace(text=text[:length])]
            parts, text, at = [], text[length:], at + length
        if text and parts and parts[-1].tags == run.tags and parts[-1].text.strip():
            parts[-1] = parts[-1]._replace(text=parts[-1].text + text)
        elif text:
            parts.append(run._replace(text=text))
        at += len(text)
    yield from [parts] if parts else ()


def _html(run: _TextRun) -> str:
    closing = (f"</{tag[1:-1].partition(' ')[0]}>" for tag in run.tags[::-1])
    return "".join([*run.tags, escape(run.text, quote=False), *closing]) if run.text.strip() else run.text
