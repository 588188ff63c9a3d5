"""Rules that teach markdown-it the blocks of MkDocs, MyST, Docusaurus and MDX.

Each such block becomes a `box_start` and a `box_end` token. Their `markup` is the name that pairs them, and the start
has the kind of box as `info` and its title as `content`.
"""

import re
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

_INDENTED_BOX = re.compile(r"""(?:!!!|\?\?\?\+?) *(?P<kind>[\w-]+)(?P<title>.*)|===[!+]* +(?P<tab>["'].*)""")
_FENCED_BOX = re.compile(r"(?P<fence>:{3,}|/{3,}) *(?:\{?(?P<kind>[\w:.-]+)\}?(?P<title>.*))?")
_COMPONENT = re.compile(
    r"""<(?P<end>/?)(?P<name>[A-Z][a-z][\w.]*+)(?P<attributes>(?:"[^"]*+"|'[^']*+'|=>|[^<>"'])*+)>[ \t]*$""",
    re.MULTILINE,
)
_END_MARK = re.compile(r"</([A-Z][\w.]*+)>|([:/])\2\2[ \t]*+$", re.MULTILINE)
_LABEL = re.compile(r"""\b(?:label|title)=(["'])(.*?)\1""")
_INCLUDE = re.compile(
    r"""-+8<-+ +["'](?P<snippet>.+)["']|\{%-? *include[\w-]* +["']?(?P<template>[^"'\s%]+).*|\{!(?P<bang>.+)!\}"""
    r"""|\{\{ *#include +(?P<mdbook>[^\s}]+).*|import .+ from +["'](?P<module>.+\.mdx?)["'];?"""
)
_SNIPPETS_FENCE = re.compile(r"-+8<-+")
_MDX_COMMENT_END = re.compile(r"\*/\}[ \t]*$", re.MULTILINE)
_MOST_NESTING = 100
_LONGEST_TAG = 10_000


@cache
def parser() -> MarkdownIt:
    """Return a parser of GitHub's Markdown, extended with the admonitions, tabs and includes of MkDocs, Docusaurus,
    MyST and MDX.
    """
    markdown = MarkdownIt(options_update={"maxNesting": _MOST_NESTING, "store_labels": True})
    markdown.enable(["table", "strikethrough"])
    for rule in (_indented_box, _fenced_box, _component, _include, _mdx_comment):
        interrupts = ["paragraph", "reference", "blockquote", "list"]
        markdown.block.ruler.before("fence", rule.__name__, rule, {"alt": interrupts})
    return markdown


@lru_cache(8)
def _end_marks(text: str) -> set[str]:
    """Return the names of the MDX components, and the characters of the fences, that have an end somewhere in a
    text.
    """
    return {found[1] or found[2] for found in _END_MARK.finditer(text)}


def _start_of(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _text_of(state: StateBlock, line: int) -> str:
    """Return a line of Markdown without its indentation, or nothing if it is indented as code."""
    return "" if state.is_code_block(line) else state.src[_start_of(state, line) : state.eMarks[line]].rstrip()


def _push(state: StateBlock, token_type: str, line: int, name: str = "", kind: str = "", content: str = "") -> None:
    token = state.push(token_type, "", 0)
    token.map, token.markup, token.info, token.content = [line, line + 1], name, kind, content
    state.line = line + 1 + content.count("\n")


def _indented_box(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse MkDocs' `!!! note "Title"`, `??? note` and `=== "Tab"`, with the blocks that are indented below them."""
    found = _INDENTED_BOX.fullmatch(_text_of(state, start))
    if not found or silent:
        return bool(found)
    title = found["tab"] or found["title"]
    if quoted := re.search(r"""(["'])(.*)\1""", title):
        title = quoted[2]
    _push(state, "box_start", start, "indented", found["kind"] or "tab", title.strip())
    stop, margin = start + 1, state.sCount[start]
    while stop < end and (state.isEmpty(stop) or state.sCount[stop] > margin):
        stop += 1
    indents = [state.sCount[line] for line in range(start + 1, stop) if not state.isEmpty(line)]
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = min([margin + 4, *indents]), stop
    state.md.block.tokenize(state, start + 1, stop)
    state.blkIndent, state.lineMax = outer
    _push(state, "box_end", stop - 1, "indented")
    return True


def _fenced_box(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    """Parse a line that starts or ends a box of Docusaurus or MyST (`:::note`), or of MkDocs (`/// note`)."""
    found = _FENCED_BOX.fullmatch(_text_of(state, start))
    # mkdocstrings' `::: package.module` has no end, and is no box.
    if not found or (found["kind"] and found["fence"][0] not in _end_marks(state.src)):
        return False
    if not silent and found["kind"]:
        title = found["title"].strip().removeprefix("|").strip()
        title = title[1:-1] if title.startswith("[") and title.endswith("]") else title
        _push(state, "box_start", start, found["fence"][0], found["kind"], title)
    elif not silent:
        _push(state, "box_end", start, found["fence"][0])
    return True


def _component(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    """Parse the start or end tag of an MDX component, such as `<TabItem value="a">`, where it stands alone."""
    at = _start_of(state, start)
    found = None if state.is_code_block(start) else _COMPONENT.match(state.src, at, at + _LONGEST_TAG)
    if not found or found["attributes"].endswith("/") or found["name"] not in _end_marks(state.src):
        return False
    if not silent:
        label = _LABEL.search(found["attributes"])
        # The attributes say what the content is about, such as one platform, so they are a part of a quote's context.
        kind = " ".join([found["name"], *found["attributes"].split()])
        _push(state, "box_end" if found["end"] else "box_start", start, found["name"], kind, label[2] if label else "")
        state.line = start + 1 + found[0].count("\n")
    return True


def _include(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a line that includes another file, or a list of files between two `--8<--` lines."""
    text = _text_of(state, start)
    if found := _INCLUDE.fullmatch(text):
        if not silent:
            _push(state, "include", start, content=found[found.lastgroup or 0].strip())
        return True
    if silent or not _SNIPPETS_FENCE.fullmatch(text):
        return False
    stop = next((line for line in range(start + 1, end) if _SNIPPETS_FENCE.fullmatch(_text_of(state, line))), None)
    if stop is None:
        return False
    for line in range(start + 1, stop):
        if target := _text_of(state, line):
            _push(state, "include", line, content=target)
    state.line = stop + 1
    return True


def _mdx_comment(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    """Parse MDX's `{/* comment */}`. In a `.md` file GitHub shows that as text, and so it stays text."""
    at = _start_of(state, start)
    if not state.env["is_mdx"] or not state.src.startswith("{/*", at):
        return False
    found = _MDX_COMMENT_END.match(state.src, max(state.src.find("*/", at), at))
    if found and not silent:
        _push(state, "comment", start, content=state.src[at : found.end()])
    return bool(found)
