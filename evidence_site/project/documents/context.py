"""A document as a tree of blocks, from which the text that gives a quote its meaning is gathered."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

_TEXT, _HEADING, _CODE, _LIST, _TABLE, _ROW = "text", "heading", "code", "list", "table", "row"
# The kind of block that each HTML element is. The others, such as `p` and `tbody`, change no meaning.
_KINDS = {
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), _HEADING),
    **dict.fromkeys(("ul", "ol", "dl"), _LIST),
    **dict.fromkeys(("td", "th"), "cell"),
    "li": "item",
    "dt": "term",
    "dd": "definition",
    "pre": _CODE,
    "table": _TABLE,
    "tr": _ROW,
    "blockquote": "quotation",
}
# As in Markdown's `[^1]`, and in an RFC's `[RFC2119]`.
_NOTE_MARK = re.compile(r"\[\^?[\w.-]+\]")
_NOTE_START = re.compile(r"(?:^\[[\w.-]+\](?= )|\[\^[\w.-]+\](?=:))")
_POINTS_AHEAD = re.compile(r"\b(?:following|follows|below)\b", re.IGNORECASE)


@dataclass(eq=False)
class _Block:
    """A node in the tree of a document's nested blocks. A leaf is a paragraph's text, and every other block holds only
    blocks.
    """

    kind: str
    parent: "_Block | None" = None
    # Its place among its parent's children.
    index: int = 0
    children: list["_Block"] = field(default_factory=list)
    text: str = ""
    links: list[str] = field(default_factory=list)
    # The names of the footnotes that its text refers to.
    notes: list[str] = field(default_factory=list)
    headings: tuple[str, ...] = ()
    # For a leaf, the indexes of its statements.
    places: range = range(0)
    given_id: str = ""

    def sibling(self, offset: int) -> "_Block | None":
        siblings, index = self.parent.children if self.parent else [], self.index + offset
        return siblings[index] if 0 <= index < len(siblings) else None

    def ancestors(self) -> list["_Block"]:
        """List the blocks around this one, the outermost first, without the document itself."""
        return [*self.parent.ancestors(), self.parent] if self.parent and self.parent.parent else []

    def leaves(self) -> Iterator["_Block"]:
        if self.kind == _TEXT:
            yield self
        for child in self.children:
            yield from child.leaves()

    def span(self) -> range:
        """Return the indexes of all the statements in this block."""
        leaves = [*self.leaves()]
        return range(leaves[0].places.start, leaves[-1].places.stop) if leaves else range(0)

    def lines(self) -> Iterator[str]:
        """Yield the block's text: a line for each paragraph or table row, with the targets of its links."""
        if self.kind == _ROW:
            yield " | ".join(" ".join(cell.lines()) for cell in self.children)
        elif self.kind == _TEXT:
            yield " ".join([self.text, *(f"<{link}>" for link in self.links)])
        else:
            for child in self.children:
                yield from child.lines()


class BlockTree:
    """Follows a DocumentBuilder's calls to learn how the blocks nest, and then gives the context of any statements."""

    def __init__(self) -> None:
        self._open = [_Block("document")]
        self._leaves: list[_Block] = []
        # The index of each leaf's first statement, and then the number of statements.
        self._starts = [0]
        self._links: list[str] = []
        self._referred: list[str] = []
        self._notes: dict[str, _Block] = {}
        self._headings: tuple[str, ...] = ()
        self._top_headings = 0

    def open(self, tag: str, kind: str = "", names: Iterable[str] = (), given_id: str = "") -> None:
        """Open an element. `kind` overrides that of its tag, and `names` are those by which it is a footnote."""
        kind = kind or _KINDS.get(tag, "")
        self._open.append(self._add(kind) if kind else self._open[-1])
        self._notes.update(dict.fromkeys(names, self._open[-1]))
        if given_id:
            self._open[-1].given_id = given_id

    def close(self) -> None:
        self._open.pop()

    def enter_section(self, title: str, depth: int) -> None:
        self._headings = (*self._headings[: depth - 1], title)
        self._top_headings += depth == 1

    def link(self, address: str) -> None:
        """Note the target of a link in the text that is being added."""
        self._links.append(address)

    def refer_to_note(self, name: str) -> None:
        """Note that the text which is being added refers to a footnote."""
        self._referred.append(name)

    def add_text(self, text: str, statements: int) -> None:
        """Add a paragraph to the open block. `statements` is how many sentences and other quotable units the document
        has so far, this paragraph's included.
        """
        leaf = self._add(_TEXT)
        leaf.text, leaf.links, leaf.headings = " ".join(text.split()), self._links, self._headings
        leaf.notes = [*self._referred, *_NOTE_MARK.findall(leaf.text)]
        self._links, self._referred = [], []
        leaf.places = range(self._starts[-1], statements)
        self._leaves.append(leaf)
        self._starts.append(statements)
        if leaf.text.startswith("["):
            self._notes.update(dict.fromkeys(_NOTE_START.findall(leaf.text), leaf))

    def _add(self, kind: str) -> _Block:
        parent = self._open[-1]
        parent.children.append(block := _Block(kind, parent, len(parent.children)))
        return block

    def _leaf_of(self, place: int) -> _Block:
        return self._leaves[bisect_right(self._starts, place) - 1]

    def items_after(self, place: int) -> list[range]:
        """Return the first paragraph of each item of the list that directly follows the statement at `place`.

        Code between two parts of the list does not end it.
        """
        leaf = self._leaf_of(place)
        following = [*takewhile(lambda block: block.kind in (_LIST, _CODE), _completion(leaf))]
        if place != leaf.places[-1] or not following or following[0].kind != _LIST:
            return []
        items = (item for block in following if block.kind == _LIST for item in block.children)
        paragraphs = (next((one.places for one in item.leaves() if one.places), None) for item in items)
        return [*filter(None, paragraphs)]

    def block_after(self, place: int, *, may_be_paragraph: bool) -> tuple[str, range]:
        """Return the text of the block that directly follows the statement at `place`, and the indexes of its
        statements. Both are empty if a heading follows.
        """
        leaf = self._leaf_of(place)
        after = leaf.sibling(1) if place == leaf.places[-1] else None
        if not after or after.kind == _HEADING or (after.kind == _TEXT and not may_be_paragraph):
            return "", range(0)
        return " ".join(after.lines()), after.span()

    def paragraph_of(self, place: int) -> range:
        """Return the indexes of the statements in the paragraph that holds the one at `place`."""
        return self._leaf_of(place).places

    def row_of(self, place: int) -> range:
        """Return the indexes of the statements in the table row that holds the one at `place`, if a row does."""
        rows = [block for block in self._leaf_of(place).ancestors() if block.kind == _ROW]
        return rows[-1].span() if rows else range(0)

    def labels_of(self, place: int) -> Iterator[str]:
        """Yield the texts that may start with the requirement id of the sentence at index `place`: its paragraph, its
        row or item, and its heading.
        """
        leaf = self._leaf_of(place)
        yield leaf.text
        for block in reversed(leaf.ancestors()):
            if block.kind in (_ROW, "item"):
                yield next(block.leaves()).text
        yield from leaf.headings[-1:]

    def block_id_of(self, place: int) -> str:
        """Return the requirement id that the document gives to the innermost block around the sentence at index
        `place`, if any.
        """
        return next((block.given_id for block in reversed(self._leaf_of(place).ancestors()) if block.given_id), "")

    def context_of(self, places: range) -> list[str]:
        """Return the surrounding text that gives the consecutive statements at `places` their meaning, as labelled
        lines such as "Heading: Limits".
        """
        if not places:
            return []
        first, last = (bisect_right(self._starts, place) - 1 for place in (places[0], places[-1]))
        lines: list[str] = []
        for number in range(first, last + 1):
            lines += self._context(self._leaves[number], is_quoted_to_its_end=self._starts[number + 1] <= places.stop)
        return list(dict.fromkeys(lines))

    def _context(self, leaf: _Block, *, is_quoted_to_its_end: bool) -> Iterator[str]:
        # The only heading of the first level is the document's title.
        titles = leaf.headings[1:] if self._top_headings == 1 else leaf.headings
        yield from (f"Heading: {title}" for title in titles)
        around = leaf.ancestors()
        parts = [part for block in around for part in _introduction(block, leaf)]
        parts.append((f"In {', '.join(block.kind for block in around)}" if around else "Paragraph", leaf))
        if is_quoted_to_its_end or leaf.text.endswith(":") or _POINTS_AHEAD.search(leaf.text):
            parts += (("Followed by", block) for block in _completion(leaf))
        names = dict.fromkeys(name for _, block in parts for one in block.leaves() for name in one.notes)
        for note in (self._notes[name] for name in names if name in self._notes):
            parts += (("Footnote", block) for block in (note, *_completion(note)))
        for label, block in parts:
            yield from (f"{label}: {line}" for line in block.lines())


def _introduction(block: _Block, leaf: _Block) -> Iterator[tuple[str, _Block]]:
    """Yield the labelled text that introduces a block around the paragraph `leaf`, such as the sentence that leads into
    a list.
    """
    before = block.sibling(-1)
    if block.kind == _ROW:
        if block.index and block.parent:
            yield "Table header", block.parent.children[0]
        yield "Row", block
    elif block.kind == "definition":
        if before:
            yield "Term", before
    elif block.kind == _LIST:
        yield from (("Lead-in", one) for one in _lead_in(block))
    elif block.kind != _HEADING:
        if before and before.kind == _TEXT and before.text.endswith(":"):
            yield "Lead-in", before
        # The first paragraph of an item or a note, such as "[!WARNING]", is about all that follows inside it.
        first = block.children[0]
        if first.kind == _TEXT and first is not leaf:
            yield "Starts with", first


def _lead_in(listing: _Block) -> list[_Block]:
    """Return the paragraph that introduces a list, looking past the earlier parts of a list that paragraphs divide."""
    found: list[_Block] = []
    before = listing.sibling(-1)
    while before and before.kind in (_TEXT, _LIST):
        earlier = before.sibling(-1)
        if before.kind == _TEXT:
            if not found or before.text.endswith(":"):
                found.insert(0, before)
            if before.text.endswith(":") or not earlier or earlier.kind != _LIST:
                break
        before = earlier
    return found


def _completion(leaf: _Block) -> Iterator[_Block]:
    """Yield the lists, tables and code that directly follow a paragraph or a heading."""
    if leaf.kind != _TEXT:
        return
    after = (leaf.parent if leaf.parent and leaf.parent.kind in (_HEADING, "term") else leaf).sibling(1)
    while after and after.kind in (_LIST, _TABLE, _CODE, "definition"):
        yield after
        after = after.sibling(1)
