"""Reads the plain text of an RFC, with or without page breaks."""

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
    """Give the builder the headings, paragraphs, lists and figures of a plain-text document."""
    blocks = [*_blocks(text)]
    headings = _headings(blocks)
    open_list, in_contents = "", False
    for number, typed in enumerate(blocks):
        line, first = typed[0]
        # A note is set off by a bar down its left side.
        is_note = all(re.match(r"\s+\|(?:  [^|]*)?$", text) for _, text in typed)
        block = [(n, text.replace("|", " ", 1)) for n, text in typed] if is_note else typed
        is_drawn = number not in headings and _is_drawn(block)
        item = None if is_drawn or number in headings else _ITEM.match(first)
        open_list = _switch_list(builder, open_list, item)
        if number in headings:
            anchor, title, rank = headings[number]
            # The page makes its own table of contents.
            if not (in_contents := title.lower() == "table of contents"):
                builder.open_heading(anchor, title, rank, line)
                builder.text(title, line)
                builder.close()
        elif in_contents:
            continue
        elif is_drawn:
            builder.code(dedent("\n".join(text for _, text in block)), line)
        elif item:
            _prose(block, builder, "li")
        else:
            _prose(block, builder, "blockquote" if is_note else "p")
    _switch_list(builder, open_list, None)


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


def _switch_list(builder: DocumentBuilder, open_list: str, item: re.Match[str] | None) -> str:
    """Close and open lists so that the next block, which may be a list item, fits. Return the open list's tag."""
    wanted = ""
    if item:
        wanted = "ol" if item[1] else "ul"
    if open_list and open_list != wanted:
        builder.close()
    if item and open_list != wanted:
        builder.open(wanted, int(item[1] or 0))
    return wanted


def _prose(block: list[Line], builder: DocumentBuilder, tag: str) -> None:
    """Give the builder a block of lines as one element with this tag, or as several if they are list items."""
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
