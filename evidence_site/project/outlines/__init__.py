"""Parse a source file to find what it declares: its tests, its functions and classes, and its comments.

Each language has a module here. The functions below take a file's path, whose suffix chooses the language, and its
bytes. They return None where they cannot tell.
"""

import posixpath
from collections.abc import Callable, Iterable
from functools import lru_cache
from pkgutil import resolve_name
from typing import TypeVar

from evidence_site.model import limits
from evidence_site.model.errors import BrokenInstall
from evidence_site.project.outlines.comments import Comment, attached_comments
from evidence_site.project.outlines.normalised_tokens import NormalisedTokens
from evidence_site.project.outlines.outline import Outline
from evidence_site.project.outlines.source import Source
from evidence_site.project.outlines.symbols import Symbols

_Answer = TypeVar("_Answer")

_SUFFIXES = {
    "bash:Bash": ".bats .sh .bash",
    "cpp:Cpp": ".c .h .cc .cpp .cxx .c++ .hh .hpp .hxx",
    "csharp:CSharp": ".cs",
    "go:GoSource": ".go",
    "jvm:Java": ".java",
    "javascript:JavaScript": ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
    "jvm:Kotlin": ".kt",
    "php:Php": ".php",
    "python:Python": ".py",
    "ruby:Ruby": ".rb",
    "rust:Rust": ".rs",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def has_outline(path: str) -> bool:
    """Return whether we have a parser for the language of this file."""
    return posixpath.splitext(path)[1] in _LANGUAGES


def outline_of(path: str, source: bytes) -> Outline | None:
    """Return the tests that a source file declares, or None if we have no parser for its language.

    If the file cannot be parsed whole, the result's `parsed` is false.
    """
    if not has_outline(path):
        return None
    return _parse_and_query(path, source, lambda file: file.outline()) or Outline(parsed=False)


def symbols_of(path: str, source: bytes) -> Symbols | None:
    """Return the functions and classes of a source file, or None if it cannot be parsed."""
    return _parse_and_query(path, source, lambda file: file.symbols())


def comments_of(path: str, source: bytes) -> list[Comment] | None:
    """Return each comment line of a source file with the test below it, or None if the file cannot be parsed."""
    return _parse_and_query(path, source, attached_comments)


def annotations_of(
    path: str, source: bytes, offsets: Iterable[int], *, in_any_code: bool = False
) -> dict[int, Comment] | None:
    """Return the test that each offset in a comment, docstring or decorator is about, or None if parsing fails.

    With `in_any_code`, every other offset is about the test that it is in.
    """
    # Only projects that set `link_patterns` or import Doorstop's references need it.
    from evidence_site.project.outlines.annotations import annotations_at

    return _parse_and_query(path, source, lambda file: annotations_at(file, offsets, in_any_code=in_any_code))


@lru_cache(64)
def normalised_tokens_of(path: str, source: bytes) -> NormalisedTokens:
    """Return a file's tokens without comments and layout, to compare two versions of its code.

    CRLF is read as LF, because a checkout's line ends may differ from the commit's.
    """
    source = source.replace(b"\r\n", b"\n")
    tokens = _parse_and_query(path, source, lambda file: NormalisedTokens(source, file.root_for_tokens()))
    return tokens or NormalisedTokens(source, None)


def changed_functions(path: str, before: bytes, after: bytes) -> set[str] | None:
    """Return the names of the functions whose bodies differ between two versions of a file.

    Return None if anything outside the bodies differs too, or if either version does not parse.
    """
    old, new = symbols_of(path, before), symbols_of(path, after)
    return old.bodies_changed_in(new) if old and new else None


def _parse_and_query(path: str, source: bytes, question: Callable[[Source], _Answer | None]) -> _Answer | None:
    """Parse a file with its language's parser, and return what `question` makes of it.

    Return None if the language is unknown, or the file is too large, too deeply nested or too slow to parse.
    """
    if not has_outline(path) or len(source) > limits.TYPED_FILE_BYTES:
        return None
    try:
        language = resolve_name(f"{__name__}.{_LANGUAGES[posixpath.splitext(path)[1]]}")
        return question(language(path, source))
    except ImportError as error:
        raise BrokenInstall(error.name or "tree_sitter", error) from error
    except (RecursionError, TimeoutError):
        return None
