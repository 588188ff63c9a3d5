"""Reads the plain text of an RFC, with or without page breaks."""

import re
from collections.abc import Iterator
from itertools import pairwise
from textwrap import dedent

from evidence_site.model.specs import LeftOutReason
from evidence_site.model.text import slugs
from evidence_site.project.documents.building import DocumentBuilder

Line = tuple[int, str]

_FOOTER = re.compile(r"\S.*\[Page \w+\]\s*")
_HEADER = re.compile(r"(?:RFC \d+|Internet-Draft)\s{2}.*\d{4}\s*")
_NUMBERED = re.compile(r"(?:(\d+(?:\.\d+)*)\.?|Appendix ([A-Z])\.?|([A-Z](?:\.\d+)+)\.?)\s+(\S.*)")
_ITEM = re.compile(r"\s*(?:[*o+-]|(\d{1,2})\.)\s{1,3}(?=\S)")
_LINE_ART = re.compile(r"[-=_]{4}|\+--|^\s*[|{}]|[|{]\s*$|^\s*[\w-]+\s+=/? |(?: ?\.){5}")
_DRAWN = re.compile(rf"{_LINE_ART.pattern}|[^\s.:;?!\")\]] {{4,}}\S")
_RULE = re.compile(r"\s*[-=_ ]{4,}")
_RUNNING_TEXT = re.compile(r"(?:[A-Za-z]+,? ){5}")
_TABLE_ROW = re.compile(r"\s*\|.*\w.*\|.*\w.*\|")
_RFC_MARK = re.compile(r"Request for Comments:|Internet-Draft|\[Page \w+\]|^RFC \d+  ", re.MULTILINE)
_CONTENTS_ENTRY = re.compile(r"\s*(?:\d+\.|[A-Z]\.\d|Appendix )|.*\d$")
_ENDS = re.compile(r"""[.:!?]["')\]]*\s*$""")


def read(text: str, builder: DocumentBuilder) -> None:
    """Give the builder the headings, paragraphs, lists and figures of a plain-text document."""
    blocks = [*_blocks(text)]
    headings, lists = _headings(blocks), _Lists(builder)
    is_rfc, in_contents = bool(_RFC_MARK.search(text)), False
    for number, block in enumerate(blocks):
        if number in headings:
            lists.close()
            anchor, title, rank = headings[number]
            # The page makes its own table of contents.
            if not (in_contents := title.lower() == "table of contents"):
                builder.open_heading(anchor, title, rank, block[0][0])
                builder.text(title, block[0][0])
                builder.close()
        elif in_contents:
            for line, entry in block:
                if _CONTENTS_ENTRY.match(entry):
                    builder.hide(entry, line, LeftOutReason.CODE)
        else:
            _read_block(block, builder, lists, is_rfc=is_rfc)
    lists.close()


class _Lists:
    """Tracks the open list and list item of a plain-text document, for as long as the blocks that follow are indented
    under that item.
    """

    def __init__(self, builder: DocumentBuilder) -> None:
        self._builder, self._tag, self._indent = builder, "", 0

    def start_item(self, item: re.Match[str]) -> None:
        tag = "ol" if item[1] else "ul"
        if tag == self._tag:
            self._builder.close()
        else:
            self.close()
            self._builder.open(tag, int(item[1] or 0))
        self._builder.open("li")
        self._tag, self._indent = tag, _indent(item.string)

    def close_unless_under_item(self, line: str) -> None:
        if _indent(line) <= self._indent:
            self.close()

    def close(self) -> None:
        if self._tag:
            self._builder.close()
            self._builder.close()
        self._tag = ""


def _read_block(block: list[Line], builder: DocumentBuilder, lists: _Lists, *, is_rfc: bool) -> None:
    """Give the builder a block that is no heading: a figure, aligned rows, list items, a note or a paragraph."""
    # A note is set off by a bar down its left side.
    if is_note := all(re.match(r"\s+\|(?:  [^|]*)?$", text) for _, text in block):
        block = [(line, text.replace("|", " ", 1)) for line, text in block]
    first, is_drawn = block[0][1], _is_drawn(block)
    if is_drawn or not _ITEM.match(first):
        lists.close_unless_under_item(first)
    if is_drawn:
        _read_drawn(block, builder, is_rfc=is_rfc)
        return
    # A list may follow its lead-in with no empty line between them.
    starts = (n for n, (_, text) in enumerate(block) if _ITEM.match(text) and (not n or block[n - 1][1].endswith(":")))
    start = next(starts, len(block))
    if start:
        _paragraph(block[:start], builder, "blockquote" if is_note else "p")
    for line, text in block[start:]:
        item = _ITEM.match(text) if _indent(text) == _indent(block[start][1]) else None
        if item:
            lists.start_item(item)
        _add_line(text[item.end() :] if item else text, line, builder)


def _read_drawn(block: list[Line], builder: DocumentBuilder, *, is_rfc: bool) -> None:
    """Give the builder a block with lines or columns in it: as a paragraph for each row, or else as it is drawn."""
    rows = [(line, text) for line, text in block if not _RULE.fullmatch(text)]
    is_art = not rows or any(_LINE_ART.search(text) for _, text in rows)
    if is_art or (is_rfc and not any(_RUNNING_TEXT.search(text) for _, text in rows)):
        # Only an RFC's figure is known to hold no sentence. A keyword in any other drawing, or in a table, stays open.
        is_figure = is_rfc and not any(_TABLE_ROW.match(text) for _, text in block)
        builder.code(dedent("\n".join(text for _, text in block)), block[0][0], "code" if is_figure else "unread")
        return
    margin = min(_indent(text) for _, text in rows)
    starts = [n for n, (_, text) in enumerate(block) if not n or _indent(text) <= margin]
    for start, end in pairwise([*starts, len(block)]):
        _paragraph(block[start:end], builder, "p")


def _paragraph(block: list[Line], builder: DocumentBuilder, tag: str) -> None:
    builder.open(tag)
    for line, text in block:
        _add_line(text, line, builder)
    builder.close()


def _add_line(text: str, line: int, builder: DocumentBuilder) -> None:
    # A line may break after a word's hyphen or a slash.
    builder.text(text.strip() + ("" if re.search(r"\w[-/]$", text.rstrip()) else " "), line)


def _headings(blocks: list[list[Line]]) -> dict[int, tuple[str, str, int]]:
    """Map the index of each block that is a heading to its anchor, title and rank."""
    # A text that is not indented is no RFC, and has no headings.
    if 2 * sum(block[0][1].startswith(" ") for block in blocks) <= len(blocks):
        return {}
    found = {number: _heading(block) for number, block in enumerate(blocks) if _is_heading(block)}
    by_title = slugs(title for _, title, _ in found.values())
    return {
        number: (anchor or slug, title, rank)
        for (number, (anchor, title, rank)), slug in zip(found.items(), by_title, strict=True)
    }


def _blocks(text: str) -> Iterator[list[Line]]:
    """Split the text at empty lines into blocks of numbered lines, rejoining a paragraph that a page break divides."""
    block, is_apart, is_new_page = list[Line](), False, False
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.replace("\f", "").expandtabs().rstrip()
        if _FOOTER.fullmatch(line) or _HEADER.fullmatch(line) or ("\f" in whole and not line):
            is_new_page = True
        elif not line:
            is_apart = True
        else:
            is_cut = block and is_new_page and not _ENDS.search(block[-1][1]) and not _ITEM.match(line)
            if block and is_apart and not (is_cut and line[0] == block[-1][1][0] == " " and not _is_drawn(block)):
                yield block
                block = []
            block.append((number, line))
            is_apart = is_new_page = False
    if block:
        yield block


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_heading(block: list[Line]) -> bool:
    first = block[0][1]
    is_short = len(block) == 1 or (len(block) == 2 and _NUMBERED.match(first))
    return bool(is_short and not _indent(first) and not re.search(r"\S {6}", first))


def _heading(block: list[Line]) -> tuple[str, str, int]:
    """Return a heading's anchor, title and rank. The anchor is "" if the heading has no number."""
    title = " ".join(word for _, text in block for word in text.split())
    if not (found := _NUMBERED.fullmatch(title)):
        return "", title, 1
    number = found[1] or found[2] or found[3]
    return f"{'section' if found[1] else 'appendix'}-{number}", title, number.count(".") + 1


def _is_drawn(block: list[Line]) -> bool:
    """Guess whether a block is a figure, a table or a grammar. In doubt it is prose, so that no requirement is lost."""
    return 2 * sum(bool(_DRAWN.search(text)) for _, text in block) >= len(block) and not (
        _ENDS.search(block[-1][1]) and len(block) < 3 and "|" not in block[0][1]
    )
