"""Helpers for paths within a repository, and for matching them against folders and globs."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Set
from functools import cache, lru_cache

from evidence_site.model import limits

ROOT = "."
CASE_MARK = "::"
_WILDCARD = re.compile(r"((?<![^/])\*\*/|\*+|\?)")
_ANY_DEPTH = re.compile(r"((?<![^/])\*\*/|\*{2,})")
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")


@lru_cache(maxsize=4096)
def normalise(typed: str) -> str:
    """Return a typed path as git spells it. Raises ValueError for one that cannot be inside the repository."""
    if len(typed) > limits.PATH_CHARACTERS:
        raise ValueError(f"a path is longer than the limit of {limits.PATH_CHARACTERS} characters")
    path = posixpath.normpath(typed.strip().replace("\\", "/"))
    if _ABSOLUTE.match(path) or path == ".." or path.startswith("../"):
        raise ValueError(f"{typed!r} leaves the repository. Write it relative to the repository's root")
    if "\0" in path or "\n" in path:
        raise ValueError(f"{typed!r} holds a line break or control character. Write several paths as a list")
    if "*" in path and len(re.findall(r"\*+", path)) > limits.GLOB_WILDCARDS:
        raise ValueError(f"{typed!r} has more than the limit of {limits.GLOB_WILDCARDS} wildcards. Split it")
    return path


def split_test(test: str) -> tuple[str, str]:
    """Split a name such as `tests/test_a.py::test_b` into its file and its case, which may be empty."""
    path, _, case = test.partition(CASE_MARK)
    return path, case


def join_test(path: str, case: str) -> str:
    return f"{path}{CASE_MARK}{case}" if case else path


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def is_within(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` itself or lies below it."""
    return folder in (ROOT, path) or path.startswith(folder + "/")


def fixed_part(pattern: str) -> str:
    """Return the folder above a glob's first wildcard, or the pattern itself if it has no wildcard."""
    if not is_glob(pattern):
        return pattern
    return posixpath.dirname(_WILDCARD.split(pattern, 1)[0]) or ROOT


@cache
def compile_glob(pattern: str, *, with_contents: bool) -> re.Pattern[str]:
    """Compile a glob to a regular expression. With `with_contents`, it also matches all below a matched folder.

    Only `*`, `**` and `?` are special, which is why fnmatch will not do: `[id]` is a plain name.
    """
    # Each stretch is matched at its first place and never tried again, or a few wildcards could take years.
    first, *rest = _ANY_DEPTH.split(pattern)
    body = _stretch(first, is_last=not rest)
    for number, (wildcard, text) in enumerate(zip(rest[::2], rest[1::2], strict=True), 1):
        is_last = 2 * number == len(rest)
        found = ("(?:.*?/)??" if wildcard.endswith("/") else ".*?") + _stretch(text, is_last=is_last)
        body += found if is_last else f"(?>{found})"
    return re.compile(body + ("(?:/.*)?" if with_contents else "") + r"\Z", re.DOTALL)


def _stretch(text: str, *, is_last: bool) -> str:
    """Translate a part of a glob that has no `**` to a regular expression."""
    first, *pieces = ("[^/]".join(map(re.escape, piece.split("?"))) for piece in text.split("*"))
    ending = f"[^/]*{pieces.pop()}" if is_last and pieces else ""
    return first + "".join(f"(?>[^/]*?{piece})" for piece in pieces) + ending


def matches(pattern: str, path: str) -> bool:
    """Return whether `path` is a file that `pattern` names, or lies in a folder that it names."""
    if is_glob(pattern):
        return compile_glob(pattern, with_contents=True).match(path) is not None
    return is_within(path, pattern)


class PathSet:
    """A sorted set of paths, in which those below a folder or matching a glob are found by binary search."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self._sorted = sorted(dict.fromkeys(paths))
        self._matched: dict[str, list[str]] = {}

    def __contains__(self, path: object) -> bool:
        position = bisect_left(self._sorted, path) if isinstance(path, str) else len(self)
        return self._sorted[position : position + 1] == [path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sorted)

    def __len__(self) -> int:
        return len(self._sorted)

    def without(self, paths: Set[str]) -> "PathSet":
        return PathSet(path for path in self._sorted if path not in paths) if paths else self

    def matching(self, pattern: str) -> list[str]:
        """Return the paths that a file name, a folder or a glob matches."""
        if pattern not in self._matched:
            found = self.within(fixed_part(pattern))
            if is_glob(pattern):
                found = list(filter(compile_glob(pattern, with_contents=True).match, found))
            self._matched[pattern] = found
        return self._matched[pattern]

    def within(self, folder: str) -> list[str]:
        """Return the paths that are `folder` itself or lie below it."""
        if folder == ROOT:
            return self._sorted
        # "0" is the character after "/".
        start, end = (bisect_left(self._sorted, folder + after) for after in "/0")
        return ([folder] if folder in self else []) + self._sorted[start:end]
