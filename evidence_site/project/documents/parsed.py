"""A parsed document, and the builder that the reader of each format fills to make one."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from itertools import accumulate
from typing import NamedTuple

from evidence_site.model.specs import Level, Piece
from evidence_site.project.change_detection import normalised_text
from evidence_site.project.documents.context import BlockTree
from evidence_site.project.documents.sentences import holds_no_requirement, level_of, sentence_ends

_SAFE_LINK = re.compile(r"https?://|mailto:|#", re.IGNORECASE)
_WRAPPED = {"table": '<div class="scrolls" tabindex="0"><table>', "pre": '<pre tabindex="0">'}
_CLOSING_MARKS = ".:;!?"


class Statement(NamedTuple):
    """The smallest unit that a claim can quote: a sentence, or else a list item, table cell, heading or code block."""

    text: str
    line: int
    section: str | None
    level: Level | None
    is_prose: bool


@dataclass
class Heading:
    """A heading, with the lines that its section spans, subsections included."""

    anchor: str
    title: str
    depth: int
    first_line: int
    last_line: int = 0
    other_names: tuple[str, ...] = ()


@dataclass
class ParsedDocument:
    """A document as its raw lines, its statements and headings, and the pieces of HTML that show it."""

    lines: list[str] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    # Where each outermost block starts among the pieces.
    blocks: list[int] = field(default_factory=list)
    tree: BlockTree = field(default_factory=BlockTree, compare=False)
    # Why the file could not be read. The document is then empty.
    problem: str | None = None

    @cached_property
    def by_anchor(self) -> dict[str, Heading]:
        """Map each anchor, in lower case, to its heading. Of two with the same anchor, the first wins."""
        return {name.lower(): one for one in self.headings[::-1] for name in (*one.other_names, one.anchor)}

    def places_in(self, anchor: str = "") -> range:
        """Return the indexes of the statements in a section and its subsections, or in the whole document."""
        if not anchor or not (heading := self.by_anchor.get(anchor.lower())):
            return range(0 if anchor else len(self.statements))
        lines = (heading.first_line - 1, heading.last_line)
        return range(*(bisect_right(self.statements, line, key=lambda one: one.line) for line in lines))

    def context_of(self, places: range) -> list[str]:
        """Return the text that gives these statements their meaning, as readable lines such as "Heading: Limits".

        That is the headings above them other than the title, the lead-in of their list, their table's header and row,
        their paragraph and the kind of block that it is in, the list, table or code that completes it, its footnotes,
        and the targets of the links in all those.
        """
        return self.tree.context_of(places)

    @cached_property
    def _normalised(self) -> tuple[str, list[int]]:
        """The normalised text of all statements joined together, and the offset at which each starts."""
        texts = [normalised_text(statement.text) for statement in self.statements]
        return "".join(texts), [0, *accumulate(map(len, texts))]

    def find(self, passage: str, anchor: str = "") -> list[range]:
        """Return each range of whole statements that matches a passage, within the section `anchor` if given.

        The passage may leave out its final punctuation mark.
        """
        (text, starts), within, wanted, found = self._normalised, self.places_in(anchor), normalised_text(passage), []
        at = starts[within.start] - 1
        while wanted and (at := text.find(wanted, at + 1, starts[within.stop])) >= 0:
            first, last = bisect_right(starts, at) - 1, bisect_right(starts, at + len(wanted) - 1) - 1
            if starts[first] == at and text[at + len(wanted) : starts[last + 1]] in _CLOSING_MARKS:
                found.append(range(first, last + 1))
        return found

    @cached_property
    def _block_of(self) -> dict[int, int]:
        """Map the index of each statement to that of the outermost block around it."""
        placed = ((place, piece.sentence) for place, piece in enumerate(self.pieces))
        return {sentence: bisect_right(self.blocks, place) - 1 for place, sentence in placed if sentence is not None}

    def passage(self, places: Collection[int], marked: Collection[int] = ()) -> str:
        """Return the HTML of the blocks around these statements, with those in `marked` highlighted.

        It is for embedding in another page, so headings become paragraphs and links within the document are dropped.
        """
        ends = [*self.blocks[1:], len(self.pieces)]
        blocks = sorted({self._block_of[place] for place in places})
        pieces = (piece for block in blocks for piece in self.pieces[self.blocks[block] : ends[block]])
        html = "".join(f"<mark>{one.html}</mark>" if one.sentence in marked else one.html for one in pieces)
        html = re.sub(r"</h\d>", "</p>", re.sub(r"<h\d[^>]*>", '<p class="passage-title">', html))
        return re.sub(r'<a href="#[^"]*">', "<a>", html)


class _TextRun(NamedTuple):
    """A stretch of text that has the same formatting throughout."""

    text: str
    line: int
    # The inline elements around it, each as its opening tag.
    tags: tuple[str, ...]


class DocumentBuilder:
    """Builds a ParsedDocument from a reader's calls to open elements, add text and close them again.

    A block's text is split into statements when the block ends. No HTML of the document itself reaches the result.
    """

    def __init__(self) -> None:
        self._document = ParsedDocument()
        self._open: list[str] = []
        self._inline: list[str] = []
        self._runs: list[_TextRun] = []
        self._depths: list[int] = []

    def open(self, tag: str, start: int | None = None, *, kind: str = "", names: Collection[str] = ()) -> None:
        """Open a block element such as `p` or `li`. `start` is the first number of an ordered list.

        `kind` says what the block is where its tag does not, such as "warning". A footnote has `names`.
        """
        self.end_text()
        self._document.tree.open(tag, kind, names)
        if not self._open:
            self._document.blocks.append(len(self._document.pieces))
        self._open.append(tag)
        self._write_html(_WRAPPED.get(tag) or (f'<{tag} start="{start:d}">' if start else f"<{tag}>"))

    def close(self) -> None:
        """Close the innermost open block element."""
        self.end_text()
        self._document.tree.close()
        tag = self._open.pop()
        self._write_html("</table></div>" if tag == "table" else f"</{tag}>")

    def open_heading(self, anchor: str, title: str, rank: int, line: int, other_names: tuple[str, ...] = ()) -> None:
        """Start a section, and open its heading element.

        Its level is adjusted so that it lies below the page's own title, and so that no level is skipped.
        """
        self.end_text()
        self._depths = [*(other for other in self._depths if other < rank), rank]
        self._document.headings.append(Heading(anchor, title, len(self._depths), line, other_names=other_names))
        self._document.tree.enter_section(title, len(self._depths))
        self.open(tag := f"h{min(len(self._depths) + 1, 6)}")
        self._document.pieces[-1] = Piece(f'<{tag} id="{escape(anchor)}">' if anchor else f"<{tag}>")

    def open_inline(self, tag: str, address: str = "") -> None:
        """Open an inline element such as `em` or `a`.

        A link keeps only a web, mail or anchor address, as one into the repository would lead nowhere on the site.
        """
        if address:
            self.link(address)
        link = f'<a href="{escape(address)}">' if _SAFE_LINK.match(address) else "<span>"
        self._inline.append(link if tag == "a" else f"<{tag}>")

    def link(self, target: str) -> None:
        """Note the target of a link or cross-reference in the open block. It is part of a quote's context."""
        self._document.tree.link(target)

    def refer_to_note(self, name: str) -> None:
        """Note that the open block refers to the footnote with this name."""
        self._document.tree.refer_to_note(name)

    def close_inline(self) -> None:
        self._inline.pop()

    def text(self, text: str, line: int, tag: str = "") -> None:
        """Add text from this line of the file to the open block, inside the inline element `tag` if given."""
        tags = (*self._inline, f"<{tag}>") if tag else tuple(self._inline)
        self._runs += (_TextRun(part, line + n, tags) for n, part in enumerate(text.splitlines(keepends=True)))

    def code(self, text: str, line: int) -> None:
        """Add a whole block of code."""
        self.open("pre")
        self.text(text.rstrip("\n"), line)
        self.close()

    def end_text(self) -> None:
        """Split the text added so far into statements, and note which of them are requirements."""
        runs, self._runs, document = self._runs, [], self._document
        whole = "".join(run.text for run in runs)
        if not whole.strip():
            return
        is_prose = not any(tag == "pre" or tag[0] == "h" for tag in self._open)
        heading = document.headings[-1] if document.headings else None
        may_require = is_prose and not holds_no_requirement(whole, heading.title if heading else "")
        # No sentence ends inside a piece of code.
        masked = "".join("x" * len(run.text) if "<code>" in run.tags else run.text for run in runs)
        for parts in _split_runs(runs, [*sentence_ends(masked)] if is_prose else []):
            text = " ".join("".join(part.text for part in parts).split())
            line = next((part.line for part in parts if part.text.strip()), parts[0].line)
            line = max(
                line, document.statements[-1].line if document.statements else 1, heading.first_line if heading else 1
            )
            document.pieces.append(Piece("".join(map(_html, parts)), len(document.statements)))
            level = level_of(text) if may_require else None
            document.statements.append(Statement(text, line, heading.anchor if heading else None, level, is_prose))
        document.tree.add_text("".join(map(_plain_text, runs)), len(document.statements))

    def finished(self, lines: list[str]) -> ParsedDocument:
        """Return the document, once the last line of each section is set. `lines` are the file's raw lines."""
        self.end_text()
        document, unended = self._document, list[Heading]()
        document.lines = lines
        for heading in (*document.headings, Heading("", "", 0, len(lines) + 1)):
            while unended and unended[-1].depth >= heading.depth:
                unended.pop().last_line = heading.first_line - 1
            unended.append(heading)
        return document

    def _write_html(self, html: str) -> None:
        self._document.pieces.append(Piece(html))


def _split_runs(runs: list[_TextRun], ends: list[int]) -> Iterator[list[_TextRun]]:
    """Split runs of text at the offsets in `ends`, and yield the runs of each sentence."""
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
    if parts:
        yield parts


def _plain_text(run: _TextRun) -> str:
    """Return a run's text without its formatting, except that struck-out text is marked as Markdown marks it."""
    return f"~~{run.text.strip()}~~ " if "<s>" in run.tags else run.text


def _html(run: _TextRun) -> str:
    """Return a run's text as escaped HTML inside its inline elements."""
    closing = (f"</{tag[1:-1].partition(' ')[0]}>" for tag in run.tags[::-1])
    return "".join([*run.tags, escape(run.text, quote=False), *closing]) if run.text.strip() else run.text
