"""Reads Markdown as GitHub does."""

import re
from collections.abc import Iterator
from html import unescape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from evidence_site.model.text import FRONT_MATTER, slugs
from evidence_site.project.documents.parsed import DocumentBuilder

_INVISIBLE = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|template)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_BLOCK_TAG = re.compile(r"</?(?:p|div|li|t[dhr]|h\d|summary|details|br|dd|dt)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_HTML_LINK = re.compile(r"""<a\s[^<>]*?href\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_SCRIPT_TAG = re.compile(r"<(/?)(?:script|style)\b", re.IGNORECASE)


def read(text: str, builder: DocumentBuilder) -> None:
    """Give the builder the headings, blocks and text of a Markdown document."""
    if front := FRONT_MATTER.match(text):
        # Its closing line would make a heading of its last key.
        text = "\n" * front[1].count("\n") + front[2]
    tokens, line = MarkdownIt().enable(["table", "strikethrough"]).parse(text), 1
    inside = (tokens[n + 1].children or [] for n, token in enumerate(tokens) if token.type == "heading_open")
    titles = ["".join(c.content for c in words if c.type in ("text", "code_inline")) for words in inside]
    headings = zip(slugs(titles), titles, strict=True)
    for token in tokens:
        line = token.map[0] + 1 if token.map else line
        if token.type == "heading_open":
            builder.open_heading(*next(headings), int(token.tag[1]), line)
        elif token.hidden:
            builder.end_text()
        elif token.nesting > 0:
            builder.open(token.tag, int(token.attrs.get("start", 0)))
        elif token.nesting < 0:
            builder.close()
        elif token.type == "inline":
            _inline(token.children or [], line, builder)
        elif token.type in ("fence", "code_block"):
            builder.code(token.content, line)
        elif token.type == "html_block":
            for paragraph in _visible(token.content):
                builder.open("p")
                builder.text(paragraph, line)
                builder.close()


def _inline(tokens: list[Token], line: int, builder: DocumentBuilder) -> None:
    """Give the builder the visible text of one block, with its emphasis, code and links."""
    in_script = False
    for token in tokens:
        if token.nesting > 0:
            builder.open_inline(token.tag, str(token.attrs.get("href", "")))
        elif token.nesting < 0:
            builder.close_inline()
        elif token.type == "html_inline":
            if link := _HTML_LINK.match(token.content):
                builder.link(link[1])
            script = _SCRIPT_TAG.match(token.content)
            in_script = not script[1] if script else in_script
            if _BLOCK_TAG.match(token.content):
                builder.text(" ", line)
        elif token.type.endswith("break"):
            builder.text(" ", line := line + 1)
        elif token.type != "image" and not in_script:
            builder.text(token.content, line, "code" if token.type == "code_inline" else "")


def _visible(html: str) -> Iterator[str]:
    """Yield the text of each paragraph or cell of raw HTML, so that a requirement in an HTML table is not lost."""
    paragraphs = (unescape(_TAG.sub("", part)).strip() for part in _BLOCK_TAG.split(_INVISIBLE.sub("", html)))
    return filter(None, paragraphs)
