"""A project's own documents as sections and sentences: Markdown, reStructuredText, and the plain text of an RFC."""

import posixpath
import re
from functools import lru_cache
from pkgutil import resolve_name

from evidence_site.model import limits
from evidence_site.model.claims import DOCUMENT_KINDS
from evidence_site.model.errors import Refused
from evidence_site.model.text import decode
from evidence_site.project.documents.parsed import DocumentBuilder, ParsedDocument


def is_document(path: str) -> bool:
    return _suffix(path) in DOCUMENT_KINDS


@lru_cache(128)
def document_of(path: str, content: bytes) -> ParsedDocument:
    """Nothing that it refers to is read, run or fetched."""
    if len(content) > limits.SPEC_BYTES:
        raise Refused(
            f"{path} is larger than the limit of {limits.SPEC_BYTES // limits.MIB} MiB for a document. Split it."
        )
    return parse_document(path, decode(content, path, errors="backslashreplace"))


def parse_document(path: str, text: str) -> ParsedDocument:
    text, builder = re.sub("\r\n?", "\n", text), DocumentBuilder()
    try:
        resolve_name(f"{__name__}.{DOCUMENT_KINDS[_suffix(path)]}:read")(text, builder)
    except RecursionError:
        raise Refused(f"{path} is nested too deeply to be read.") from None
    return builder.finished(text.split("\n"))


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1][1:].lower()
