"""The plain text of an RFC, with or without page breaks."""

import re
from collections.abc import Iterator
from textwrap import dedent

from evidence_site.model.text import slugs
from evidence_site.project.documents.parsed import DocumentBuilder

Line = tuple[int, str]

_FOOTER = re.compile(r"\S.*\[Page \w+\]\s*")
_HEADER = re.compile(r"(?:RFC \d+|Internet-Draft)\s{2}.*\d{4}\s*")
_NUMBERED = re.compile(r"(?:(\d+(?:\.\d+)*)\.?|Appendix ([A-Z])\.?|([A-Z](?:\.\d+)+)\.?)\s+(\S.*)")
_ITEM = re.compile(r"\s*(?:[*o+-]|(\d{1,2})\.)\s{1,3}(?=\S)")
_DRAWN = re.compile(r"[-=_]{4}|\+--|^\s*[|{}]|[|{]\s*$|[^\s.:;?!\")\]] {4,}\S|^\s*[\w-]+\s+=/? |(?: ?\.){5}")
_ENDS = re.compile(r"""[.:!?]["')\]]*\s*$""")


def read(text: str, builder: DocumentBuilder) -> None:
    blocks, is_listing, in_contents = [*_blocks(text)], "", False
    # A text that is not indented is no RFC, and has no headings.
    is_indented = 2 * sum(block[0][1].startswith(" ") for block in blocks) > len(blocks)
    headings = {n: _heading(block) for n, block in enumerate(blocks) if is_indented and _is_heading(block)}
    anchors = dict(zip(headings, slugs(title for _, title, _ in headings.values()), strict=True))
    for number, block in enumerate(blocks):
        line, first = block[0]
        # A note is set off by a bar down its left side.
        is_note = all(re.match(r"\s+\|(?:  [^|]*)?$", text) for _, text in block)
        block = [(n, text.replace("|", " ", 1)) for n, text in block] if is_note else block
        is_drawn = number not in headings and _is_drawn(block)
        item = None if is_drawn or number in headings else _ITEM.match(first)
        listing = "" if not item else "ol" if item[1] else "ul"
        if is_listing and is_listing != listing:
            builder.close()
        if item and is_listing != listing:
            builder.open(listing, int(item[1] or 0))
        is_listing = listing
        if number in headings:
            anchor, title, rank = headings[number]
            # The page has its own.
            if not (in_contents := title.lower() == "table of contents"):
                builder.open_heading(anchor or anchors[number], title, rank, line)
                builder.text(title, line)
                builder.close()
        elif is_drawn and not in_contents:
            builder.code(dedent("\n".join(text for _, text in block)), line)
        elif not in_contents:
            _prose(block, builder, "li" if item else "blockquote" if is_note else "p")
    if is_listing:
        builder.close()


def _prose(block: list[Line], builder: DocumentBuilder, tag: str) -> None:
    builder.open(tag)
    for place, (line, text) in enumerate(block):
        if tag == "li" and (item := _ITEM.match(text)) and _indent(text) == _indent(block[0][1]):
            text = text[item.end() :]
            if place:
                builder.close()
                builder.open(tag)
        # A line may break after a word's hyphen or a slash.
        builder.text(text.strip() + ("" if re.search(r"\w[-/]$", text.rstrip()) else " "), line)
    builder.close()


def _blocks(text: str) -> Iterator[list[Line]]:
    """Paragraphs, joined again where a page broke one."""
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
    yield from [block] if block else ()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_heading(block: list[Line]) -> bool:
    first = block[0][1]
    is_short = len(block) == 1 or (len(block) == 2 and _NUMBERED.match(first))
    return bool(is_short and not _indent(first) and not re.search(r"\S {6}", first))


def _heading(block: list[Line]) -> tuple[str, str, int]:
    """The heading's anchor if it has a number, its title and its rank."""
    title = " ".join(word for _, text in block for word in text.split())
    if not (found := _NUMBERED.fullmatch(title)):
        return "", title, 1
    number = found[1] or found[2] or found[3]
    return f"{'section' if found[1] else 'appendix'}-{number}", title, number.count(".") + 1


def _is_drawn(block: list[Line]) -> bool:
    """A figure, a table or a grammar. In doubt it is prose, so that no requirement is lost."""
    return 2 * sum(bool(_DRAWN.search(text)) for _, text in block) >= len(block) and not (
        _ENDS.search(block[-1][1]) and len(block) < 3 and "|" not in block[0][1]
    )
