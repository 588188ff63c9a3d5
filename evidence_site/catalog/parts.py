"""Inputs that are part of a file: `FILE::SYMBOL`, `FILE#section`, and a passage that a claim quotes."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from evidence_site.model.base import short_digest
from evidence_site.model.claims import DOCUMENT, Claim
from evidence_site.model.paths import CASE_MARK, is_glob
from evidence_site.project.change_detection import normalised_text
from evidence_site.project.documents import document_of, parse_document
from evidence_site.project.documents.parsed import ParsedDocument
from evidence_site.project.outlines import symbols_of
from evidence_site.project.outlines.symbols import Symbols

_SECTION = re.compile(rf"({DOCUMENT})#(.+)", re.IGNORECASE)
# As a URL names a passage.
_QUOTE_MARK = ":~:text="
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
    quote: str = ""

    @classmethod
    def of(cls, typed: str) -> "FilePart | None":
        if not (section := _SECTION.fullmatch(typed)):
            path, _, name = typed.partition(CASE_MARK)
            return cls(path, name, is_section=False) if name and not is_glob(path) else None
        anchor, _, quoted = section[2].partition(_QUOTE_MARK)
        return None if is_glob(section[1]) else cls(section[1], unquote(anchor), True, unquote(quoted))

    def places(self, document: ParsedDocument) -> list[range]:
        """The statements of a section, or of each place where the quote stands. That may be typed with its markup."""
        if not self.quote:
            return [document.places_in(self.name)]
        return document.find(self.quote, self.name) or document.find(_visible(self.path, self.quote), self.name)

    def excerpts(self, content: bytes | None) -> list[PartText]:
        """Overloads give several, and a part that is not there, or a quote that is there twice, gives none."""
        if not self.is_section:
            symbols = symbols_in(self.path, content)
            spans = [symbol.whole for symbol in symbols.named(self.name)] if symbols else []
            return [PartText(s.first_line, s.last_line, symbols.source[s.start : s.end]) for s in spans if symbols]
        document = document_of(self.path, content or b"")
        if self.quote:
            found = [document.statements[places.start : places.stop] for places in self.places(document)]
            spelled = (
                PartText(s[0].line, s[-1].line, normalised_text("".join(one.text for one in s)).encode()) for s in found
            )
            return [*spelled] if len(found) == 1 else []
        if heading := document.by_anchor.get(self.name.lower()):
            body = "\n".join(document.lines[heading.first_line - 1 : heading.last_line]).rstrip()
            return [PartText(heading.first_line, heading.first_line + body.count("\n"), body.encode())]
        return []

    def text(self, content: bytes | None) -> bytes:
        return b"\n".join(excerpt.text for excerpt in self.excerpts(content))

    def siblings(self, content: bytes | None) -> list[str]:
        if self.is_section:
            return [heading.anchor for heading in document_of(self.path, content or b"").headings]
        symbols = symbols_in(self.path, content)
        return [symbol.name for symbol in symbols.all] if symbols else []


def source_inputs(claim: Claim) -> list[str]:
    """What it quotes takes the place of its source."""
    if not claim.quote:
        return [*claim.source]
    [source] = claim.source
    return [f"{source}{'' if FilePart.of(source) else '#'}{_QUOTE_MARK}{quote(one, safe=' ,')}" for one in claim.quote]


def stored_name(pattern: str) -> str:
    """An input as a recording names it. Recordings are published, and a quote is source."""
    place, mark, quoted = pattern.partition(_QUOTE_MARK)
    return place + mark + short_digest(quoted.encode()) if mark else pattern


@lru_cache(_PARSED_FILES)
def symbols_in(path: str, content: bytes | None) -> Symbols | None:
    """Line ends are evened out, as a checkout's may differ from the commit's."""
    return None if content is None else symbols_of(path, content.replace(b"\r\n", b"\n"))


@lru_cache(_PARSED_FILES)
def _visible(path: str, typed: str) -> str:
    return " ".join(statement.text for statement in parse_document(path, typed).statements)
