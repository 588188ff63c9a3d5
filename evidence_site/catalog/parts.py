"""Inputs that are part of a file: `FILE::SYMBOL`, and `FILE#section` in Markdown."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from evidence_site.model.paths import CASE_MARK, is_glob
from evidence_site.model.text import FRONT_MATTER, decode, slugs
from evidence_site.project.outlines import symbols_of
from evidence_site.project.outlines.symbols import Symbols

_SECTION = re.compile(r"(.+?\.(?:md|markdown|mdx))#(.+)", re.IGNORECASE)
_PARSED_FILES = 512


class PartText(NamedTuple):
    """Lines count from 1, and include the last."""

    first_line: int
    last_line: int
    text: bytes


class FilePart(NamedTuple):
    path: str
    name: str
    is_section: bool

    @classmethod
    def of(cls, typed: str) -> "FilePart | None":
        if section := _SECTION.fullmatch(typed):
            path, name = section.groups()
        else:
            path, _, name = typed.partition(CASE_MARK)
        return cls(path, name, section is not None) if name and not is_glob(path) else None

    def excerpts(self, content: bytes | None) -> list[PartText]:
        """Overloads give several, and a part that is not there gives none."""
        if self.is_section:
            found = _sections(content or b"").get(unquote(self.name).lower())
            return [found] if found else []
        symbols = symbols_in(self.path, content)
        spans = [symbol.whole for symbol in symbols.named(self.name)] if symbols else []
        return [PartText(s.first_line, s.last_line, symbols.source[s.start : s.end]) for s in spans if symbols]

    def text(self, content: bytes | None) -> bytes:
        return b"\n".join(excerpt.text for excerpt in self.excerpts(content))

    def siblings(self, content: bytes | None) -> list[str]:
        if self.is_section:
            return list(_sections(content or b""))
        symbols = symbols_in(self.path, content)
        return [symbol.name for symbol in symbols.all] if symbols else []


@lru_cache(_PARSED_FILES)
def symbols_in(path: str, content: bytes | None) -> Symbols | None:
    """Line ends are evened out, as a checkout's may differ from the commit's."""
    return None if content is None else symbols_of(path, content.replace(b"\r\n", b"\n"))


@lru_cache(_PARSED_FILES)
def _sections(content: bytes) -> dict[str, PartText]:
    from markdown_it import MarkdownIt

    text = re.sub("\r\n?", "\n", decode(content, "", errors="backslashreplace"))
    lines = text.split("\n")
    if front := FRONT_MATTER.match(text):
        # Its closing line would make a heading of its last key.
        text = "\n" * front[1].count("\n") + front[2]
    tokens = MarkdownIt().parse(text)
    headings = [(t, tokens[n + 1].children or []) for n, t in enumerate(tokens) if t.type == "heading_open"]
    titles = ("".join(c.content for c in words if c.type in ("text", "code_inline")) for _, words in headings)
    starts = [((heading.map or [0])[0], heading.tag) for heading, _ in headings]
    sections = {}
    for number, (slug, (start, level)) in enumerate(zip(slugs(titles), starts, strict=True), 1):
        end = next((line for line, other in starts[number:] if other <= level), len(lines))
        body = "\n".join(lines[start:end]).rstrip()
        sections[slug] = PartText(start + 1, start + 1 + body.count("\n"), body.encode())
    return sections
