"""Inputs that are only a part of a file: `FILE::SYMBOL`, `FILE#section`, or a passage that a claim quotes."""

import re
from functools import lru_cache
from typing import NamedTuple, Self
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
# Stored files name a quote as a URL names a passage.
_QUOTE_MARK = ":~:text="
_PARSED_FILES = 512


class PartText(NamedTuple):
    """A stretch of a file's text, with its first and last line numbers, which count from 1."""

    first_line: int
    last_line: int
    text: bytes


class FilePart(NamedTuple):
    """A reference to a function or class in a source file, or to a section or quoted passage of a document."""

    path: str
    name: str
    is_section: bool
    quote: str = ""

    @classmethod
    def of(cls, typed: str) -> "FilePart | None":
        """Parse a reference to a function, class, section or quotation in a file. Return None if it is a plain path or
        glob.
        """
        if isinstance(typed, QuoteInput):
            return typed.part
        if not (section := _SECTION.fullmatch(typed)):
            path, _, name = typed.partition(CASE_MARK)
            return cls(path, name, is_section=False) if name and not is_glob(path) else None
        return None if is_glob(section[1]) else cls(section[1], unquote(section[2]), is_section=True)

    def places(self, document: ParsedDocument) -> list[range]:
        """Return the ranges of a document's statements that make up this section, or that match this quote.

        A quote matches whether it was typed with its markup or without.
        """
        if not self.quote:
            return [document.places_in(self.name)]
        return document.find(self.quote, self.name) or document.find(_visible(self.path, self.quote), self.name)

    def excerpts(self, content: bytes | None) -> list[PartText]:
        """Return this part's text within a file's `content`, with its line numbers.

        An overloaded function gives several excerpts. A missing part, or a quote that occurs twice, gives none.
        """
        if not self.is_section:
            symbols = symbols_in(self.path, content)
            spans = [symbol.whole for symbol in symbols.named(self.name)] if symbols else []
            return [PartText(s.first_line, s.last_line, symbols.source[s.start : s.end]) for s in spans if symbols]
        document = document_of(self.path, content or b"")
        if self.quote:
            found = [document.statements[places.start : places.stop] for places in self.places(document)]
            spelled = (
                PartText(s[0].line, s[-1].line, normalised_text("".join(one.characters for one in s)).encode())
                for s in found
            )
            return [*spelled] if len(found) == 1 else []
        if heading := document.by_anchor.get(self.name.lower()):
            body = "\n".join(document.lines[heading.first_line - 1 : heading.last_line]).rstrip()
            return [PartText(heading.first_line, heading.first_line + body.count("\n"), body.encode())]
        return []

    def text(self, content: bytes | None) -> bytes:
        """Return this part's text within a file's `content`. It is empty if the part is not there."""
        return b"\n".join(excerpt.text for excerpt in self.excerpts(content))

    def siblings(self, content: bytes | None) -> list[str]:
        """Return the names of all sections, or of all symbols, in the file, to suggest in place of this one."""
        if self.is_section:
            return [heading.anchor for heading in document_of(self.path, content or b"").headings]
        symbols = symbols_in(self.path, content)
        return [symbol.name for symbol in symbols.all] if symbols else []


class QuoteInput(str):
    """A passage of a document that a claim quotes, and so depends on. `part` says which passage.

    All else that a claim depends on is paths and globs, so this is a string too, and sorts and compares among them. Its
    text is the name that receipts and the subject index store: `README.md#usage:~:text=The quote`.
    """

    __slots__ = ("part", "source")
    part: FilePart
    source: str

    def __new__(cls, source: str, passage: str) -> Self:
        """Refer to a quoted `passage`. `source` is the document, or the section of one, in which it stands."""
        section = FilePart.of(source)
        place = source if section else f"{source}#"
        self = super().__new__(cls, f"{place}{_QUOTE_MARK}{quote(passage, safe=' ,')}")
        self.source = source
        self.part = (section or FilePart(source, "", is_section=True))._replace(quote=passage)
        return self

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.source, self.part.quote


def source_inputs(claim: Claim) -> list[str]:
    """Return where a claim is specified: the passages that it quotes, or else the documents and sections in its
    `source`.
    """
    if not claim.quote:
        return [*claim.source]
    [source] = claim.source
    return [QuoteInput(source, passage) for passage in claim.quote]


def input_named(name: str) -> str:
    """Convert the name under which a saved test run lists a dependency back to a path, glob or quotation. Only a
    quotation differs from its name.
    """
    place, mark, encoded = name.partition(_QUOTE_MARK)
    return QuoteInput(place.removesuffix("#"), unquote(encoded)) if mark and "#" in place else name


def stored_name(pattern: str) -> str:
    """Return the name under which stored test results and sign-offs keep the digest of a file, glob or quotation that a
    claim depends on.

    These files are published, and a quote is source text, so a digest of the quote takes the place of its words.
    """
    place, mark, encoded = pattern.partition(_QUOTE_MARK)
    return place + mark + short_digest(encoded.encode()) if mark else pattern


@lru_cache(_PARSED_FILES)
def symbols_in(path: str, content: bytes | None) -> Symbols | None:
    """Parse a source file's functions and classes. Return None if it is missing or cannot be parsed.

    Line ends are normalised first, because a checkout's may differ from the commit's.
    """
    return None if content is None else symbols_of(path, content.replace(b"\r\n", b"\n"))


@lru_cache(_PARSED_FILES)
def _visible(path: str, typed: str) -> str:
    """Return a quote's text without its markup, which is read in the format of the document at `path`."""
    document = parse_document(path, typed)
    return document.text_of(document.places_in())
