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
_FORMATS = {"del": "s", "s": "s", "strike": "s", "sup": "sup", "sub": "sub", "code": "code"}
# The elements that are kept, each with those that it must stand in.
_PARENTS = {"ul": (), "ol": (), "table": (), "li": ("ul", "ol"), "tr": ("table",), "td": ("tr",), "th": ("tr",)}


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
        self.formats = [tag for tag in self.formats if tag == "s"]

    def read_inline(self, html: str, line: int) -> None:
        """Read one tag or comment within a paragraph."""
        if markup := _MARKUP.match(html):
            self._read_markup(markup, line)
            if _ENDS_PARAGRAPH.fullmatch((markup["name"] or "").lower()):
                self._builder.text(" ", line)

    def _read_markup(self, markup: re.Match[str], line: int) -> None:
        name = (markup["name"] or "").lower()
        if markup["comment"] or markup["script"]:
            self._builder.hide(markup[0], line, LeftOutReason.COMMENT if markup["comment"] else LeftOutReason.CODE)
        elif name == "a" and (link := _HREF.search(markup[0])):
            self._builder.link(link[1])
            self._builder.hide(link[1], line, LeftOutReason.CODE)
        elif name in _FORMATS and not markup["end"]:
            self.formats = [*dict.fromkeys([*self.formats, _FORMATS[name]])]
        elif _FORMATS.get(name) in self.formats:
            self.formats.remove(_FORMATS[name])

    def _read_structure(self, name: str, *, is_end: bool) -> None:
        if is_end:
            self.close(name)
        elif not _PARENTS[name]:
            self.open(name, name)
        elif (parent := self._depth_of(*_PARENTS[name])) is not None:
            # The end tag of the item, row or cell before it is optional.
            self.close_all(parent + 1)
            self.open(name, name)
