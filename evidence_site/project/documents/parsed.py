"""A parsed document: its statements, headings and HTML, and the search for a passage in it."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from itertools import accumulate, groupby
from typing import Literal, NamedTuple
from unicodedata import normalize

from evidence_site.model.specs import LeftOutReason, Piece
from evidence_site.project.change_detection import normalised_text
from evidence_site.project.documents.context import BlockTree
from evidence_site.project.documents.keywords import is_letter

_CLOSING_MARKS = ".:;!?"
# How plain text writes what is raised or lowered, as in 10^6 and H_2O.
_SHIFT_MARKS = {"<sup>": "^", "<sub>": "_"}

_SEVERAL_SPACES = re.compile(r"(?<=\S) {2,}(?=\S)")
# Stands in for a space inside code while the other white space is collapsed. It is not a character of any text.
_KEPT_SPACE = "\ufdd0"

Kind = Literal["prose", "heading", "code", "unread"]


class TextRun(NamedTuple):
    """A stretch of text on one line that has the same formatting throughout."""

    text: str
    line: int
    # The inline elements around it, each as its opening tag.
    tags: tuple[str, ...]

    @property
    def is_code(self) -> bool:
        return "<code>" in self.tags

    @property
    def is_struck(self) -> bool:
        return "<s>" in self.tags

    @property
    def shift_mark(self) -> str:
        """The character that marks superscript or subscript in plain text, such as `^`. A link gets none, as a raised
        link is a footnote's mark.
        """
        if not self.tags or any(tag.startswith(("<a ", "<span")) for tag in self.tags):
            return ""
        return next((_SHIFT_MARKS[tag] for tag in self.tags if tag in _SHIFT_MARKS), "")


def visible_text(runs: Iterable[TextRun]) -> str:
    """Join spans of formatted text into one line of plain text, in which `10<sup>6</sup>` reads "10^6".

    Several spaces in a row are kept only inside inline code.
    """
    shifts = groupby(runs, key=lambda run: run.shift_mark)
    texts = ((mark, "".join(map(_with_kept_spaces, alike))) for mark, alike in shifts)
    line = " ".join("".join(mark + text if text.strip() else text for mark, text in texts).split())
    return line.replace(_KEPT_SPACE, " ")


def _with_kept_spaces(run: TextRun) -> str:
    return _SEVERAL_SPACES.sub(lambda spaces: _KEPT_SPACE * len(spaces[0]), run.text) if run.is_code else run.text


class Statement(NamedTuple):
    """The smallest unit that a claim can quote: a sentence, or else a list item, table cell, heading or code block."""

    text: str
    line: int
    section: str | None
    kind: Kind
    runs: tuple[TextRun, ...]

    @property
    def is_prose(self) -> bool:
        return self.kind == "prose"

    @property
    def characters(self) -> str:
        """The statement's text without the marks for superscript and subscript. Stored digests are made from this."""
        return "".join(run.text for run in self.runs)

    def is_spelled_as(self, typed: list["_Character"]) -> bool:
        """Whether the characters of a quote, which match once normalised, also match where their exact form matters.

        A space matters inside a word and inside code. The kind of a quotation mark matters inside code, and the number
        of spaces inside inline code.
        """
        written, code = _characters(self.text), self._code_spans()
        for offset, (ours, theirs) in enumerate(zip(written, typed, strict=False)):
            span = next((span for span in code if offset in span), None)
            if span and ours.character != theirs.character:
                return False
            is_inside_code = span is not None and offset > span.start
            if is_inside_code and self.kind != "code" and ours.spaces_before != theirs.spaces_before:
                return False
            is_inside_word = offset > 0 and is_letter(written[offset - 1].character) and is_letter(ours.character)
            if (is_inside_code or is_inside_word) and bool(ours.spaces_before) != bool(theirs.spaces_before):
                return False
        return True

    def _code_spans(self) -> list[range]:
        """Return the stretches of the statement's normalised text that are code."""
        if self.kind == "code":
            return [range(len(normalised_text(self.text)))]
        spans, count = [], 0
        for is_code, alike in groupby(self.runs, key=lambda run: run.is_code):
            start, count = count, count + len([*alike])
            if is_code:
                first, last = (len(normalised_text(visible_text(self.runs[:end]))) for end in (start, count))
                spans.append(range(first, last))
        return spans


class _Character(NamedTuple):
    character: str
    # A line break with its indentation counts as one space.
    spaces_before: int


def _characters(text: str) -> list[_Character]:
    """Return each character of a text's normalised form as it was typed, with the white space before it."""
    pairs = re.findall(r"(\s*)(\S)", normalize("NFC", text).replace("`", "").rstrip())
    return [_Character(character, 1 if "\n" in spaces else len(spaces)) for spaces, character in pairs]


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
    # In the order of the text. After them come the raw lines that were not understood, which are in no section's range.
    statements: list[Statement] = field(default_factory=list)
    # The index of each such raw line among the statements, by its line number.
    raw_places: dict[int, int] = field(default_factory=dict)
    # The statements of each `Scenario:` heading and its steps, by the heading's index.
    scenarios: dict[int, range] = field(default_factory=dict)
    # Comments and other text that no reader sees, each with its first line and what it is.
    hidden: list[tuple[str, int, LeftOutReason]] = field(default_factory=list)
    # The files that it includes, as it names them, each with the line that does.
    includes: list[tuple[str, int]] = field(default_factory=list)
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
        read = len(self.statements) - len(self.raw_places)
        if not anchor or not (heading := self.by_anchor.get(anchor.lower())):
            return range(0 if anchor else read)
        lines = (heading.first_line - 1, heading.last_line)
        return range(*(bisect_right(self.statements, line, hi=read, key=lambda one: one.line) for line in lines))

    def section_at(self, line: int) -> str | None:
        """Return the anchor of the innermost section that holds this line."""
        index = bisect_right(self.headings, line, key=lambda one: one.first_line)
        return self.headings[index - 1].anchor if index else None

    def text_of(self, places: range) -> str:
        """Return the text of the document's statements with the indexes `places`, as one line."""
        return " ".join(self.statements[place].text for place in places)

    def context_of(self, places: range) -> list[str]:
        """Return the text that gives these statements their meaning, as readable lines such as "Heading: Limits".

        That is the headings above them other than the title, the lead-in of their list, their table's header and row,
        their paragraph and the kind of block that it is in, the list, table or code that completes it, its footnotes,
        and the targets of the links in all those.
        """
        if places and self._is_raw(places[0]):
            return [f"Not understood: {self.text_of(places)}"]
        return self.tree.context_of(places)

    def _is_raw(self, place: int) -> bool:
        return place >= len(self.statements) - len(self.raw_places)

    @cached_property
    def _normalised(self) -> tuple[str, list[int]]:
        """The normalised text of all statements joined together, and the offset at which each starts."""
        texts = [normalised_text(statement.text) for statement in self.statements]
        return "".join(texts), [0, *accumulate(map(len, texts))]

    def find(self, passage: str, anchor: str = "") -> list[range]:
        """Return each range of whole statements that matches a passage, within the section `anchor` if given.

        The passage may leave out its final punctuation mark. One that ends with a scenario's heading has its steps too.
        """
        (text, starts), within, wanted, found = self._normalised, self.places_in(anchor), normalised_text(passage), []
        at = starts[within.start] - 1
        while wanted and (at := text.find(wanted, at + 1, starts[within.stop])) >= 0:
            first, last = bisect_right(starts, at) - 1, bisect_right(starts, at + len(wanted) - 1) - 1
            if starts[first] == at and text[at + len(wanted) : starts[last + 1]] in _CLOSING_MARKS:
                found.append(range(first, last + 1))
        found = [places for places in found if self._is_spelled_as(passage, places)]
        whole = [range(one.start, self.scenarios.get(one[-1], one).stop) for one in found]
        return whole or self._find_raw(passage, anchor)

    def _is_spelled_as(self, passage: str, places: range) -> bool:
        """Whether a quoted passage, which matches the statements at `places` once normalised, also has their spaces
        and quotation marks wherever those change the meaning.
        """
        if passage == self.text_of(places):
            return True
        starts, typed = self._normalised[1], _characters(passage)
        first = starts[places[0]]
        return all(
            self.statements[place].is_spelled_as(typed[starts[place] - first : starts[place + 1] - first])
            for place in places
        )

    def _find_raw(self, passage: str, anchor: str) -> list[range]:
        heading, wanted = self.by_anchor.get(anchor.lower()), " ".join(passage.split())
        return [
            range(place, place + 1)
            for line, place in self.raw_places.items()
            if self.statements[place].text == wanted
            and (not anchor or (heading and heading.first_line <= line <= heading.last_line))
        ]

    @cached_property
    def _block_of(self) -> dict[int, int]:
        """Map the index of each sentence or other statement of the document to the index of the outermost block around
        it.
        """
        placed = ((place, piece.sentence) for place, piece in enumerate(self.pieces))
        return {sentence: bisect_right(self.blocks, place) - 1 for place, sentence in placed if sentence is not None}

    def passage(self, places: Collection[int], marked: Collection[int] = ()) -> str:
        """Return the HTML of the blocks around these statements, with those in `marked` highlighted.

        It is for embedding in another page, so headings become paragraphs and links within the document are dropped.
        """
        ends = [*self.blocks[1:], len(self.pieces)]
        blocks = sorted({self._block_of[place] for place in places if not self._is_raw(place)})
        pieces = (piece for block in blocks for piece in self.pieces[self.blocks[block] : ends[block]])
        html = "".join(f"<mark>{one.html}</mark>" if one.sentence in marked else one.html for one in pieces)
        html += "".join(f"<pre>{escape(self.statements[place].text)}</pre>" for place in places if self._is_raw(place))
        html = re.sub(r"</h\d>", "</p>", re.sub(r"<h\d[^>]*>", '<p class="passage-title">', html))
        return re.sub(r'<a href="#[^"]*">', "<a>", html)
