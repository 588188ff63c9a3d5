"""Reads the raw HTML in a document for its words and its lists and tables. None of its own tags are kept."""

import re
from html import unescape

from evidence_site.model.specs import LeftOutReason
from evidence_site.project.documents.building import DocumentBuilder

# A `<` that no name follows, as in "size < 8", is text.
_MARKUP = re.compile(
    r"(?P<comment><!--.*?(?:-->|\Z))|<(?P<script>script|style|template)\b.*?(?:</(?P=script)\s*>|\Z)"
    r"""|<(?P<end>/?)(?P<name>[a-z][\w.:-]*+)(?:(?:"[^"]*+"|'[^']*+'|[^<>"'])*+|[^<>]*+)>|<[!?/][^<>]*+>""",
    re.DOTALL | re.IGNORECASE,
)
_ENDS_PARAGRAPH = re.compile(r"p|div|li|t[dhr]|h\d|summary|details|br|dd|dt|ul|ol|table")
_HREF = re.compile(r"""\shref\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_FORMATS = ("sup", "sub", "code")
_ATTRIBUTE = re.compile(r"""\s([\w:-]+)(?:\s*=\s*("[^"]*"|'[^']*'|\{\{.*?\}\}|[^\s>]+))?""", re.DOTALL)
_STRIKING_STYLE = re.compile(r"""line-through|display\s*:\s*["']?none|visibility\s*:\s*["']?hidden""", re.IGNORECASE)
_WITHOUT_CONTENT = frozenset(("area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"))
# The elements whose end tag is optional, each with the end tags of those around it, which end it too.
_ENDED_BY = {
    "p": ("div", "li", "td"),
    "li": ("ul", "ol"),
    "tr": ("table",),
    **dict.fromkeys(("td", "th"), ("tr", "table")),
    **dict.fromkeys(("dt", "dd"), ("dl",)),
}
# The elements that are kept, each with those that it must stand in.
_PARENTS = {"ul": (), "ol": (), "table": (), "li": ("ul", "ol"), "tr": ("table",), "td": ("tr",), "th": ("tr",)}


def _strikes_out(name: str, start_tag: str) -> bool:
    """Whether an element's content is struck out or hidden, by the element's kind or by its own attributes."""
    if name in _WITHOUT_CONTENT or start_tag.endswith("/>"):
        return False
    attributes = {key.lower(): value for key, value in _ATTRIBUTE.findall(start_tag)}
    is_hidden = "hidden" in attributes and "until-found" not in attributes["hidden"]
    return name in ("del", "s", "strike") or is_hidden or bool(_STRIKING_STYLE.search(attributes.get("style", "")))


class HtmlReader:
    """Passes raw HTML to a `DocumentBuilder`, and keeps track of the blocks that are open.

    In Markdown an element may start in one block of HTML and end in another, or never. So may a component or a `:::`
    block. All are opened and closed here, which keeps them properly nested.
    """

    def __init__(self, builder: DocumentBuilder) -> None:
        self._builder = builder
        # The name by which each open block is closed. It is None for one of Markdown's own, such as a list.
        self.open_blocks: list[str | None] = []
        # The open inline elements, such as `sup`.
        self.formats: list[str] = []
        # While "s" is among them: the element that strikes the text out, and how many of its name are open.
        self._striking, self._striking_depth = "", 0

    def open(self, name: str | None, tag: str, start: int | None = None, kind: str = "", given_id: str = "") -> None:
        """Open a block with this tag, which a later `close(name)` ends."""
        self._builder.open(tag, start, kind=kind, given_id=given_id)
        self.open_blocks.append(name)

    def close(self, name: str | None) -> None:
        """Close the innermost block of this name with all that is open in it. A stray end closes nothing."""
        if (depth := self._depth_of(name)) is not None:
            self.close_all(depth)

    def close_all(self, keep: int = 0) -> None:
        """Close every open block but the outermost `keep`."""
        while len(self.open_blocks) > keep:
            self.open_blocks.pop()
            self._builder.close()

    def _depth_of(self, *names: str | None) -> int | None:
        for depth in reversed(range(len(self.open_blocks))):
            if self.open_blocks[depth] in names:
                return depth
            if self.open_blocks[depth] is None:
                break
        return None

    def read_block(self, html: str, line: int) -> None:
        """Read a block of HTML that starts on this line."""
        at, in_paragraph = 0, False
        for markup in [*_MARKUP.finditer(html), None]:
            text = html[at : markup.start() if markup else None]
            if text.strip() and not in_paragraph:
                self._builder.open("p")
                in_paragraph = True
            if in_paragraph:
                self._builder.text(unescape(text), line, *self.formats)
            line += text.count("\n")
            name = (markup["name"] or "").lower() if markup else ""
            if in_paragraph and (not markup or _ENDS_PARAGRAPH.fullmatch(name)):
                self._builder.close()
                in_paragraph = False
            if markup:
                self._read_markup(markup, line)
                if name in _PARENTS:
                    self._read_structure(name, is_end=bool(markup["end"]))
                at, line = markup.end(), line + markup[0].count("\n")
        # Only striking out is meant to reach over several blocks.
        self.formats = [tag for tag in self.formats if tag == "s" and self._striking != "p"]

    def read_inline(self, html: str, line: int) -> None:
        """Read one tag or comment within a paragraph."""
        if markup := _MARKUP.match(html):
            self._read_markup(markup, line)
            if _ENDS_PARAGRAPH.fullmatch((markup["name"] or "").lower()):
                self._builder.text(" ", line)

    def _read_markup(self, markup: re.Match[str], line: int) -> None:
        name = (markup["name"] or "").lower()
        if name:
            self._follow_striking(name, markup[0], is_end=bool(markup["end"]))
        if markup["comment"] or markup["script"]:
            self._builder.hide(markup[0], line, LeftOutReason.COMMENT if markup["comment"] else LeftOutReason.CODE)
        elif name == "a" and (link := _HREF.search(markup[0])):
            self._builder.link(link[1])
            self._builder.hide(link[1], line, LeftOutReason.CODE)
        elif name in _FORMATS and not markup["end"]:
            self.formats = [*dict.fromkeys([*self.formats, name])]
        elif name in _FORMATS and name in self.formats:
            self.formats.remove(name)

    def _follow_striking(self, name: str, tag: str, *, is_end: bool) -> None:
        """Start or end struck-out text, if this tag does."""
        if "s" in self.formats:
            if name == self._striking:
                self._striking_depth += -1 if is_end or name in _ENDED_BY else 1
            if not self._striking_depth or (is_end and name in _ENDED_BY.get(self._striking, ())):
                self.formats.remove("s")
        if "s" not in self.formats and not is_end and _strikes_out(name, tag):
            self.formats.append("s")
            self._striking, self._striking_depth = name, 1

    def _read_structure(self, name: str, *, is_end: bool) -> None:
        if is_end:
            self.close(name)
        elif not _PARENTS[name]:
            self.open(name, name)
        elif (parent := self._depth_of(*_PARENTS[name])) is not None:
            # The end tag of the item, row or cell before it is optional.
            self.close_all(parent + 1)
            self.open(name, name)
