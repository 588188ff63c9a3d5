"""The builder that the reader of each format fills to make a parsed document."""

import re
from collections.abc import Collection, Iterator
from html import escape
from itertools import groupby, pairwise

from evidence_site.model.specs import LeftOutReason, Piece
from evidence_site.project.documents.parsed import Heading, Kind, ParsedDocument, Statement, TextRun, visible_text
from evidence_site.project.documents.requirements import unread_lines
from evidence_site.project.documents.sentences import sentence_ends

_SAFE_LINK = re.compile(r"https?://|mailto:|#", re.IGNORECASE)
_WRAPPED = {"table": '<div class="scrolls" tabindex="0"><table>', "pre": '<pre tabindex="0">'}
_MOST_NESTING = 200
_SCENARIO = re.compile(r"Scenario(?: Outline| \d+)? ?[:\uff1a]", re.IGNORECASE)


class DocumentBuilder:
    """Builds a ParsedDocument from a reader's calls to open elements, add text and close them again.

    A block's text is split into statements when the block ends. No HTML of the document itself reaches the result.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._document = ParsedDocument()
        self._open: list[str] = []
        self._inline: list[str] = []
        self._runs: list[TextRun] = []
        self._depths: list[int] = []

    def open(
        self, tag: str, start: int | None = None, *, kind: str = "", names: Collection[str] = (), given_id: str = ""
    ) -> None:
        """Open a block element such as `p` or `li`. `start` is the first number of an ordered list.

        `kind` says what the block is where its tag does not, such as "warning". A footnote has `names`.
        `given_id` is the id that the document gives to the requirements in the block.
        """
        if len(self._open) > _MOST_NESTING:
            raise RecursionError
        self.end_text()
        self._document.tree.open(tag, kind, names, given_id)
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
        """Note the target of a link or cross-reference in the open block. It counts as context of any sentence that a
        claim quotes from the block.
        """
        self._document.tree.link(target)

    def refer_to_note(self, name: str) -> None:
        """Note that the open block refers to the footnote with this name."""
        self._document.tree.refer_to_note(name)

    def close_inline(self) -> None:
        self._inline.pop()

    def hide(self, text: str, line: int, reason: LeftOutReason) -> None:
        """Note text that a reader is not meant to see, such as a comment, so that requirement keywords in it, such as
        MUST, are accounted for.
        """
        self._document.hidden.append((text, line, reason))

    def include(self, target: str, line: int) -> None:
        """Note that this line includes another file, which is not read."""
        self._document.includes.append((target, line))

    def title(self, text: str, line: int) -> None:
        """Add a paragraph in bold, as the title of the open block."""
        self.open("p")
        self.text(text, line, "strong")
        self.close()

    def text(self, text: str, line: int, *inside: str) -> None:
        """Add text from this line of the file to the open block, within the inline elements named by `inside`."""
        tags = (*self._inline, *(f"<{tag}>" for tag in inside))
        self._runs += (TextRun(part, line + n, tags) for n, part in enumerate(text.splitlines(keepends=True)))

    def code(self, text: str, line: int, kind: Kind = "code") -> None:
        """Add a whole block of code, or with the kind "unread" a block that is shown as typed but not understood."""
        self.open("pre")
        self.text(text.rstrip("\n"), line)
        self.end_text(kind)
        self.close()

    def end_text(self, kind: Kind = "prose") -> None:
        """Split the text added so far into statements, the sentences or other smallest units that a claim can quote."""
        runs, self._runs, document = self._runs, [], self._document
        if not any(run.text.strip() for run in runs):
            return
        if self._open and self._open[-1][0] == "h":
            kind = "heading"
        ends = [*sentence_ends("".join(map(_masked, runs)))] if kind == "prose" else []
        for parts in _split_runs(runs, ends):
            self._add_statement(parts, kind)
        document.tree.add_text(_context_text(runs), len(document.statements))

    def _add_statement(self, parts: list[TextRun], kind: Kind) -> None:
        document, shown = self._document, tuple(part for part in parts if not part.is_struck)
        document.hidden += ((part.text, part.line, LeftOutReason.STRUCK_OUT) for part in parts if part.is_struck)
        if not (text := visible_text(shown)):
            self._write_html(_html(parts))
            return
        heading = document.headings[-1] if document.headings else None
        line = max(
            next(part.line for part in shown if part.text.strip()),
            document.statements[-1].line if document.statements else 1,
            heading.first_line if heading else 1,
        )
        # Struck-out text before or after the statement stays outside it, so that no verdict is drawn over that.
        start, end = 0, len(parts)
        if len(shown) < len(parts):
            kept = [index for index, part in enumerate(parts) if part.text.strip() and not part.is_struck]
            start, end = kept[0], kept[-1] + 1
        pieces = (
            Piece(_html(parts[:start])),
            Piece(_html(parts[start:end]), len(document.statements)),
            Piece(_html(parts[end:])),
        )
        document.pieces += (piece for piece in pieces if piece.html)
        document.statements.append(Statement(text, line, heading.anchor if heading else None, kind, shown))

    def finished(self, lines: list[str]) -> ParsedDocument:
        """Return the document, with the extent of each section and scenario. `lines` are the file's raw lines."""
        self.end_text()
        document, unended = self._document, list[Heading]()
        document.lines = lines
        for heading in (*document.headings, Heading("", "", 0, len(lines) + 1)):
            while unended and unended[-1].depth >= heading.depth:
                unended.pop().last_line = heading.first_line - 1
            unended.append(heading)
        starts = [place for place, one in enumerate(document.statements) if one.kind == "heading"]
        for start, end in pairwise([*starts, len(document.statements)]):
            if _SCENARIO.match(document.statements[start].text):
                document.scenarios[start] = range(start, end)
        for line in sorted({*unread_lines(document), *(line for _, line in document.includes)}):
            self._add_raw_line(line)
        return document

    def _add_raw_line(self, line: int) -> None:
        """Add a line that the parser did not understand as a statement, exactly as it stands, so that a claim can quote
        it.
        """
        document = self._document
        runs = (TextRun(document.lines[line - 1], line, ()),)
        document.raw_places[line] = len(document.statements)
        document.statements.append(Statement(visible_text(runs), line, document.section_at(line), "unread", runs))

    def _write_html(self, html: str) -> None:
        self._document.pieces.append(Piece(html))


def _masked(run: TextRun) -> str:
    """Return the text of a formatted span, altered so that the sentence splitter finds no sentence end inside code or
    struck-out text.
    """
    if run.is_struck:
        return " " * len(run.text)
    return "x" * len(run.text) if run.is_code else run.text


def _split_runs(runs: list[TextRun], ends: list[int]) -> Iterator[list[TextRun]]:
    """Split spans of formatted text at the offsets in `ends`, and yield the spans of each sentence."""
    parts, at, ends = list[TextRun](), 0, ends[::-1]
    for run in runs:
        text = run.text
        while ends and ends[-1] <= at + len(text):
            length = ends.pop() - at
            yield [*parts, run._replace(text=text[:length])]
            parts, text, at = [], text[length:], at + length
        if text:
            parts.append(run._replace(text=text))
        at += len(text)
    if parts:
        yield parts


def _context_text(runs: list[TextRun]) -> str:
    """Return a paragraph's text without formatting, except that struck-out text is marked as Markdown marks it."""
    return visible_text(run._replace(text=f"~~{run.text.strip()}~~ ") if run.is_struck else run for run in runs)


def _html(runs: list[TextRun]) -> str:
    """Return spans of formatted text as escaped HTML inside their inline elements."""
    html: list[str] = []
    for tags, alike in groupby(runs, key=lambda run: run.tags):
        text = "".join(run.text for run in alike)
        closing = (f"</{tag[1:-1].partition(' ')[0]}>" for tag in tags[::-1])
        html += [*tags, escape(text, quote=False), *closing] if text.strip() else [text]
    return "".join(html)
