"""Finds the words that make a sentence a requirement, and tells which of a file's keywords a reader did not see."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_site.model.specs import Level

# Thai, Lao, Burmese, Khmer, Chinese, Japanese and Korean put no space between a keyword and its neighbour.
_UNSPACED = (
    ("\u0e00", "\u0eff"),
    ("\u1000", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u2e80", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\uf900", "\ufaff"),
    ("\uff66", "\uff9f"),
)
_WORD = re.compile(r"[^\W_]+")
_LEVELS = {"SHOULD": Level.SHOULD, "RECOMMENDED": Level.SHOULD, "MAY": Level.MAY, "OPTIONAL": Level.MAY}
_NEIGHBOURHOOD = 40
# How far a reader's line number may be off, where the words around a keyword do not say which one it is.
_LINES_OFF = 3


def is_letter(character: str) -> bool:
    """Whether a character is a letter or digit of a script that puts spaces between its words."""
    return character.isalnum() and (character.isascii() or not any(a <= character <= z for a, z in _UNSPACED))


def _continues_word(edge: str, beyond: str) -> bool:
    """Whether a word goes on past its `edge` character. `beyond` has the next two, the nearest first."""
    return is_letter(edge) and is_letter(beyond[1:] if beyond.startswith(("-", "_")) else beyond[:1])


class Keywords:
    """The words that mark a sentence as a requirement: those of RFC 2119 with "shall" and "must", or else a project's
    own.

    An own word in lower case matches in any case. One with a capital matches only as it is written.
    """

    def __init__(self, own: Sequence[str] | None = None) -> None:
        self.are_default = own is None
        if own is None:
            patterns = ["REQUIRED", *_LEVELS, "S(?i:hall)", "s(?i:hall)", "M(?i:ust)", "m(?i:ust)"]
        else:
            patterns = [_pattern_of(word) for word in sorted(own, key=len, reverse=True)]
        self._pattern = re.compile("|".join(patterns) or "(?!)")

    def search(self, text: str) -> Iterator[re.Match[str]]:
        """Yield each requirement keyword in a text that is a word of its own, unlike those in `MUST_FAIL` and
        "must-have".
        """
        for found in self._pattern.finditer(text):
            start, end = found.span()
            before, after = text[max(start - 2, 0) : start][::-1], text[end : end + 2]
            if not _continues_word(text[start], before) and not _continues_word(text[end - 1], after):
                yield found

    def level_of(self, word: str) -> Level:
        return _LEVELS.get(word, Level.MUST) if self.are_default else Level.MUST

    def is_informal(self, word: str) -> bool:
        """Whether a word is "must" without capitals, which counts only in a document with no keyword in capitals."""
        return self.are_default and word.lower() == "must" and not word.isupper()


def _pattern_of(word: str) -> str:
    pattern = r"\s+".join(map(re.escape, word.split()))
    return f"(?i:{pattern})" if word.islower() else pattern


class Occurrence(NamedTuple):
    """One requirement keyword, such as MUST, in a text, with its line and the words on either side of it."""

    word: str
    line: int
    before: str
    after: str

    @classmethod
    def of(cls, found: re.Match[str], line: int) -> "Occurrence":
        start, end = found.span()
        before = _WORD.findall(found.string, max(start - _NEIGHBOURHOOD, 0), start)
        after = _WORD.search(found.string, end, end + _NEIGHBOURHOOD)
        return cls(" ".join(found[0].split()), line, before[-1] if before else "", after[0] if after else "")


def occurrences_in(text: str, first_line: int, keywords: Keywords) -> Iterator[Occurrence]:
    """Yield each requirement keyword, such as MUST, in a text that starts on the line `first_line` of its file."""
    line, counted = first_line, 0
    for found in keywords.search(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        yield Occurrence.of(found, line)


# From the surest sign that two occurrences are the same one, to the weakest.
_SIGNS: tuple[Callable[[Occurrence], Hashable], ...] = (
    lambda one: one,
    lambda one: (one.word, one.line, one.after),
    lambda one: (one.word, one.line, one.before),
    lambda one: (one.word, one.before, one.after),
    lambda one: (one.word, one.line),
    lambda one: (one.word, one.after) if one.after else object(),
    lambda one: (one.word, one.before) if one.before else object(),
)


def pair_up(raw: Sequence[Occurrence], seen: Sequence[Occurrence]) -> dict[int, int]:
    """Map the index of each requirement keyword, such as MUST, in a file's raw text to the index of that keyword among
    those that the parser saw.

    Parsers give only rough line numbers, so the neighbouring words help. No keyword is paired twice, and so each one
    that a reader dropped leaves one of `raw` out of the result.
    """
    pairs: dict[int, int] = {}

    def pair(sign: Callable[[Occurrence], Hashable], offsets: Iterable[int]) -> None:
        if len(pairs) in (len(raw), len(seen)):
            return
        waiting, taken = defaultdict[Hashable, deque[int]](deque), set(pairs.values())
        for index, one in enumerate(seen):
            if index not in taken:
                waiting[sign(one)].append(index)
        for offset in offsets:
            for index, one in enumerate(raw):
                if index not in pairs and (alike := waiting.get(sign(one._replace(line=one.line + offset)))):
                    pairs[index] = alike.popleft()

    for sign in _SIGNS:
        pair(sign, [0])
    pair(lambda one: (one.word, one.line), sorted(range(-_LINES_OFF, _LINES_OFF + 1), key=abs))
    return pairs
