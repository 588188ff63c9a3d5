"""Reads Markdown as GitHub does, and the blocks that documentation tools add to it."""

import re
from pkgutil import resolve_name
from typing import Any

from markdown_it.token import Token

from evidence_site.model.specs import LeftOutReason
from evidence_site.model.text import FRONT_MATTER, slugs
from evidence_site.project.documents.building import DocumentBuilder
from evidence_site.project.documents.directives import CODE_DIRECTIVE, SILENT_DIRECTIVE, split_options
from evidence_site.project.documents.html import HtmlReader
from evidence_site.project.documents.markdown_extensions import parser

_SCRIPT_TAG = re.compile(r"<(/?)(?:script|style)\b", re.IGNORECASE)
_DIRECTIVE = re.compile(r"\{([\w:.-]+)\}(.*)")
# A footnote or a definition, whose further paragraphs are indented as code would be.
_CONTINUES_INDENTED = re.compile(r"^(?:\[\^[^]]+\]:|: )", re.MULTILINE)


def read(text: str, builder: DocumentBuilder) -> None:
    """Give the builder the headings, blocks and text of a Markdown document."""
    if front := FRONT_MATTER.match(text):
        # Its closing line would make a heading of its last key.
        text = "\n" * front[1].count("\n") + front[2]
    _Reader(builder).read(text)


class _Reader:
    """Passes the tokens of one Markdown document to a `DocumentBuilder`, which assembles the parsed document."""

    def __init__(self, builder: DocumentBuilder) -> None:
        self._builder, self._html = builder, HtmlReader(builder)
        self._is_mdx = builder.path.lower().endswith(".mdx")
        # markdown-it keeps the definitions of links here.
        self._environment: dict[str, Any] = {"is_mdx": self._is_mdx}
        self._titles: list[str] = []
        # This follows the list as it grows, so each title is appended before its anchor is asked for.
        self._anchors = slugs(self._titles)
        self._last_paragraph = ""

    def read(self, text: str) -> None:
        self._read_blocks(text, 0)
        for label, link in self._environment.get("references", {}).items():
            line = link["map"][0] + 1
            # `[//]: # (text)` is the usual way to write a comment that no HTML shows.
            if link["href"] in ("#", ""):
                self._builder.hide(link["title"], line, LeftOutReason.COMMENT)
            elif not label.startswith("^"):
                self._builder.hide(link["href"], line, LeftOutReason.CODE)

    def _read_blocks(self, text: str, lines_before: int) -> None:
        """Read Markdown that starts after this many lines of the file, and close all that it leaves open."""
        depth = len(self._html.open_blocks)
        self._read_tokens(text, lines_before)
        self._html.close_all(depth)

    def _read_tokens(self, text: str, lines_before: int) -> None:
        tokens, line = parser().parse(text, self._environment), lines_before + 1
        for index, token in enumerate(tokens):
            line = lines_before + token.map[0] + 1 if token.map else line
            if token.type == "heading_open":
                self._open_heading(tokens[index + 1], int(token.tag[1]), line)
            elif token.hidden:
                self._builder.end_text()
            elif token.nesting > 0:
                self._html.open(None, token.tag, int(token.attrs.get("start", 0)))
            elif token.nesting < 0:
                self._html.close(None)
            elif token.type == "inline":
                self._read_inline(token.children or [], line)
                self._last_paragraph = token.content
            else:
                self._read_leaf(token, line)

    def _open_heading(self, inline: Token, rank: int, line: int) -> None:
        title = "".join(one.content for one in inline.children or () if one.type in ("text", "code_inline"))
        self._titles.append(title)
        self._builder.open_heading(next(self._anchors), title, rank, line)
        self._html.open_blocks.append(None)

    def _read_leaf(self, token: Token, line: int) -> None:
        if token.type == "fence":
            self._read_fence(token, line)
        elif token.type == "code_block" and self._indents_prose():
            self._read_tokens(token.content, line - 1)
        elif token.type == "code_block":
            self._builder.code(token.content, line)
        elif token.type == "html_block":
            self._html.read_block(token.content, line)
        elif token.type == "box_start" and token.info == "include":
            self._builder.include(token.content, line)
            self._html.open(token.markup, "div")
        elif token.type == "box_start":
            self._open_box(token.markup, token.info, token.content, line)
        elif token.type == "box_end":
            self._html.close(token.markup)
        elif token.type == "include":
            self._builder.include(token.content, line)
        elif token.type == "comment":
            self._builder.hide(token.content, line, LeftOutReason.COMMENT)

    def _indents_prose(self) -> bool:
        """Whether indentation here is only layout: in MDX, in an MDX component, or below a footnote or a definition."""
        in_component = any(name and name[0].isupper() for name in self._html.open_blocks)
        return self._is_mdx or in_component or bool(_CONTINUES_INDENTED.search(self._last_paragraph))

    def _open_box(self, name: str | None, kind: str, title: str, line: int, given_id: str = "") -> None:
        """Open an admonition, a tab or an MDX component. An admonition or tab that has no title shows its kind."""
        is_component = bool(name and name[0].isupper())
        self._html.open(name, "div" if is_component and not title else "blockquote", kind=kind, given_id=given_id)
        if title or not is_component:
            self._builder.open("p")
            self._builder.open_inline("strong")
            [inline] = parser().parseInline(title or kind.capitalize(), self._environment)
            self._read_inline(inline.children or [], line)
            self._builder.close_inline()
            self._builder.close()

    def _read_fence(self, token: Token, line: int) -> None:
        """Read a fenced block, which is code unless it is one of MyST's directives or Docusaurus' wrapper of MDX."""
        directive = _DIRECTIVE.match(token.info.strip())
        name, argument = (directive[1].lower(), directive[2].strip()) if directive else ("", "")
        lines = token.content.split("\n")
        options, option_lines = split_options(lines)
        if token.info.strip() == "mdx-code-block":
            self._read_tokens(token.content, line)
        elif not name or name[0] == "." or CODE_DIRECTIVE.fullmatch(name) or SILENT_DIRECTIVE.fullmatch(name):
            self._builder.hide(token.info, line, LeftOutReason.CODE)
            self._builder.code(token.content, line + 1)
        elif name == "eval-rst":
            # docutils takes long to import, and few Markdown documents need it.
            resolve_name(f"{__package__}.rst:read")(token.content, self._builder, line)
        elif name == "include":
            if not options.keys() & {"literal", "code"}:
                self._builder.include(argument, line)
        else:
            self._open_box(None, name, argument, line, options.get("id", ""))
            self._read_blocks("\n".join(lines[option_lines:]), line + option_lines)
            self._html.close(None)

    def _read_inline(self, tokens: list[Token], line: int) -> None:
        """Give the builder the visible text of one block, with its emphasis, code and links."""
        builder, html, in_script = self._builder, self._html, False
        outer_formats = [*html.formats]
        for token in tokens:
            if token.nesting > 0:
                address = str(token.attrs.get("href", ""))
                builder.open_inline(token.tag, address)
                if address and not token.meta.get("label") and token.markup != "autolink":
                    builder.hide(address, line, LeftOutReason.CODE)
            elif token.nesting < 0:
                builder.close_inline()
            elif token.type == "html_inline":
                script = _SCRIPT_TAG.match(token.content)
                in_script = not script[1] if script else in_script
                html.read_inline(token.content, line)
                line += token.content.count("\n")
            elif token.type.endswith("break"):
                builder.text(" ", line := line + 1, *html.formats)
            elif in_script:
                builder.hide(token.content, line, LeftOutReason.CODE)
            elif token.type == "code_inline":
                builder.text(token.content, line, *html.formats, "code")
            elif token.type != "image":
                builder.text(token.content, line, *html.formats)
        # An element that a paragraph leaves open ends with it.
        html.formats = [tag for tag in outer_formats if tag in html.formats]
