"""What a source file declares: its tests, its functions and classes, and its comments. A module per language.

Each function here takes the file's path, whose suffix chooses the language, and its bytes. None means "cannot tell".
"""

import posixpath
from collections.abc import Callable
from functools import lru_cache
from pkgutil import resolve_name
from typing import TypeVar

from evidence_site.model import limits
from evidence_site.model.errors import BrokenInstall
from evidence_site.project.outlines.comments import Comment, attached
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
    "java:Java": ".java",
    "javascript:JavaScript": ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
    "kotlin:Kotlin": ".kt",
    "php:Php": ".php",
    "python:Python": ".py",
    "ruby:Ruby": ".rb",
    "rust:Rust": ".rs",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def has_outline(path: str) -> bool:
    return posixpath.splitext(path)[1] in _LANGUAGES


def outline_of(path: str, source: bytes) -> Outline | None:
    """None for a language that has no outline. For a file that cannot be read whole, `parsed` is false."""
    if not has_outline(path):
        return None
    return _ask(path, source, lambda file: file.outline()) or Outline(parsed=False)


def symbols_of(path: str, source: bytes) -> Symbols | None:
    return _ask(path, source, lambda file: file.symbols())


def comments_of(path: str, source: bytes) -> list[Comment] | None:
    return _ask(path, source, attached)


@lru_cache(64)
def normalised_tokens_of(path: str, source: bytes) -> NormalisedTokens:
    """Line ends are evened out, as a checkout's may differ from the commit's."""
    source = source.replace(b"\r\n", b"\n")
    return _ask(path, source, lambda file: NormalisedTokens(source, file.root)) or NormalisedTokens(source, None)


def changed_functions(path: str, before: bytes, after: bytes) -> set[str] | None:
    """The functions whose bodies differ. None if anything else differs too, or either version does not parse."""
    old, new = symbols_of(path, before), symbols_of(path, after)
    return old.bodies_changed_in(new) if old and new else None


def _ask(path: str, source: bytes, question: Callable[[Source], _Answer | None]) -> _Answer | None:
    if not has_outline(path) or len(source) > limits.TYPED_FILE_BYTES:
        return None
    try:
        language = resolve_name(f"{__name__}.{_LANGUAGES[posixpath.splitext(path)[1]]}")
        return question(language(path, source))
    except ImportError as error:
        raise BrokenInstall(error.name or "tree_sitter", error) from error
    except (RecursionError, TimeoutError):
        return None
