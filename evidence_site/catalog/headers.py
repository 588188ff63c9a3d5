"""Reads the comment lines in which a test file names the commands and capabilities that it covers."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evidence_site.model.subjects import Kind

_VIAS = {"covers": "behaviour", "negative": "negative"}
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s,"'])+""")
_CAPABILITY = f"{Kind.CAPABILITY}:"


class Mention(NamedTuple):
    """One command or capability that a test file's header comment names, with the place of that comment."""

    kind: Kind
    id: str
    via: str
    path: str
    line: int


def mentions(test_texts: Mapping[str, str], prefix: str) -> Iterator[Mention]:
    """Yield each command or capability that a test file's header comment says the file tests.

    `prefix` starts the comment's label. It is `evidence`, or the word that the repository's other file layout uses.
    """
    for path, text in test_texts.items():
        for word, via in _VIAS.items():
            label = f"{prefix}-{word}:"
            pattern = rf"^[ \t]*(?:#+|//+!?|/?\*+|--|;+|%+|')[ \t]*{label}(.*)"
            if label in text and (header := re.search(pattern, text, re.MULTILINE)):
                line = text.count("\n", 0, header.start()) + 1
                for kind, name in _names(header[1].strip().removesuffix("*/")):
                    yield Mention(kind, name, via, path, line)


def _names(listed: str) -> Iterator[tuple[Kind, str]]:
    for typed in _WORD.findall(listed):
        name = re.sub("[\"']", "", typed)
        if name.startswith(_CAPABILITY):
            yield Kind.CAPABILITY, name.removeprefix(_CAPABILITY)
        elif name and name != "none":
            yield Kind.COMMAND, name.removeprefix(f"{Kind.COMMAND}:")
