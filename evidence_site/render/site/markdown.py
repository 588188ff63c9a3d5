"""Renders users' Markdown as safe HTML, which holds no raw HTML and loads nothing from other sites."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from markupsafe import Markup

from evidence_site.model.text import slugs
from evidence_site.render.site.addresses import web_address

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# From an address as it was typed to where it leads, or None if it is to stay text.
Resolver = Callable[[str], str | None]

# The pages' own elements have these.
_TAKEN_IDS = ("main", "search", "finder", "found", "listed")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # A wide table scrolls inside its own box, so that a phone need not break its words.
    parser.add_render_rule("table_open", lambda *_: '<div class="scrolls" tabindex="0"><table>\n')
    parser.add_render_rule("table_close", lambda *_: "</table></div>\n")
    return parser


def parse(text: str) -> list["Token"]:
    """Parse Markdown into markdown-it's tokens."""
    return _parser().parse(text)


def markdown(text: str | None, top_level: int) -> Markup:
    """Render a short Markdown text, such as a claim's note, as safe HTML whose headings start at `top_level`."""
    return render(parse(text), web_address, top_level) if text else Markup()


def plain_text(inline: "Token") -> str:
    """Return the text of an inline token without its formatting."""
    return "".join(word.content for word in inline.children or ())


def heading_ids(tokens: list["Token"]) -> list[str]:
    """Return an anchor for each heading, made as GitHub makes them, so that a link works in both places."""
    titles = (plain_text(inline) or "section" for opening, inline in pairwise(tokens) if opening.type == "heading_open")
    return list(slugs([*_TAKEN_IDS, *titles]))[len(_TAKEN_IDS) :]


def addresses_in(tokens: list["Token"]) -> Iterator[tuple[int, str]]:
    """Yield the line number and the address of each link and image."""
    line = 1
    for token in tokens:
        line = token.map[0] + 1 if token.map else line
        for child in token.children or ():
            line += child.type in ("softbreak", "hardbreak")
            if address := child.attrs.get("href") or child.attrs.get("src"):
                yield line, str(address)


def render(tokens: list["Token"], resolve: Resolver, top_level: int, ids: Iterable[str] = ()) -> Markup:
    """Render tokens as HTML. `resolve` rewrites or rejects each address, and the headings get `ids` and start at
    `top_level`.
    """
    open_levels: list[str] = []
    unused_ids, copies = iter(ids), [token.copy(attrs=dict(token.attrs)) for token in tokens]
    for token in copies:
        if token.type == "heading_open":
            # Whatever levels were typed, they nest below the page's own without a gap.
            open_levels = [*(level for level in open_levels if level < token.tag), token.tag]
            if anchor := next(unused_ids, None):
                token.attrs["id"] = anchor
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(top_level + len(open_levels) - 1, 6)}"
        if alignment := token.attrs.pop("style", None):
            # The Content-Security-Policy allows no style attribute.
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")
        if token.children:
            token.children = list(_with_safe_addresses(token.children, resolve))
    parser = _parser()
    return Markup(parser.renderer.render(copies, parser.options, {}))


def _with_safe_addresses(tokens: list["Token"], resolve: Resolver) -> Iterator["Token"]:
    """Rewrite links and images through `resolve`. A rejected link becomes text, and an outside image a link."""
    from markdown_it.token import Token

    linked = False
    for token in tokens:
        if token.type == "link_open":
            href = resolve(str(token.attrs["href"]))
            linked = href is not None and not href.startswith("data:")
            if href and linked:
                yield token.copy(attrs={**token.attrs, "href": href})
        elif token.type == "link_close":
            if linked:
                yield token
            linked = False
        elif token.type == "image":
            source = resolve(str(token.attrs["src"]))
            words = Token("text", "", 0, content=token.content or "image")
            if source and not web_address(source):
                yield token.copy(attrs={**token.attrs, "src": source})
            elif source and not linked:
                yield from (Token("link_open", "a", 1, attrs={"href": source}), words, Token("link_close", "a", -1))
            else:
                yield words
        else:
            yield token
