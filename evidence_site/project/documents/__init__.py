"""Parses Markdown, reStructuredText and the plain text of an RFC into sections and sentences."""

import posixpath
import re
from functools import lru_cache
from pkgutil import resolve_name

from evidence_site.model import limits
from evidence_site.model.claims import DOCUMENT_KINDS
from evidence_site.model.errors import Refused
from evidence_site.model.text import decode
from evidence_site.project.documents.parsed import ParsedDocument

_LFS_POINTER = b"version https://git-lfs."


def is_document(path: str) -> bool:
    """Whether a path has the suffix of a document format that we can parse."""
    return _suffix(path) in DOCUMENT_KINDS


@lru_cache(128)
def document_of(path: str, content: bytes) -> ParsedDocument:
    """Parse the bytes of a document. Nothing that it refers to is read, run or fetched.

    One that cannot be read comes back empty and with a `problem`, as it may be an old version that nobody can mend.
    """
    if not is_document(path):
        return ParsedDocument(problem=f"{path} cannot be read as a document. Convert it to .md, .rst or .txt.")
    if content.startswith(_LFS_POINTER):
        return ParsedDocument(problem=f"{path} is only a pointer to a file in Git LFS. Keep the document in git.")
    if len(content) > limits.SPEC_BYTES:
        raise Refused(
            f"{path} is larger than the limit of {limits.SPEC_BYTES // limits.MIB} MiB for a document. Split it."
        )
    try:
        text = decode(content, path)
    except Refused as error:
        return ParsedDocument(problem=str(error))
    return parse_document(path, text)


def parse_document(path: str, text: str) -> ParsedDocument:
    """Parse a document's text in the format that the suffix of `path` stands for."""
    # Most commands in most projects read no document.
    from evidence_site.project.documents.building import DocumentBuilder

    text, builder = re.sub("\r\n?", "\n", text), DocumentBuilder(path)
    try:
        resolve_name(f"{__name__}.{DOCUMENT_KINDS[_suffix(path)]}:read")(text, builder)
    except RecursionError:
        raise Refused(f"{path} is nested too deeply to be read.") from None
    return builder.finished(text.split("\n"))


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1][1:].lower()
