"""Splits prose into sentences."""

import re
from collections.abc import Iterator

_END = re.compile(r"""[.!?]["')\]\u2019\u201d]*\s+(?=(\S))|[\u3002\uff01\uff1f]\s*(?=(\S))""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|cf|vs|viz|[Aa]pprox|incl|excl|esp|[Ff]ig|Sec|No|Mrs?|Dr|Ed|al)|^\s*\d{1,2})\Z"
)
_MAY_GO_ON = re.compile(r"(?:\b(?:etc|resp|Inc)|\.)\Z")


def sentence_ends(text: str) -> Iterator[int]:
    """Yield the offset at which each sentence of a paragraph ends and the next begins."""
    for end in _END.finditer(text):
        before, is_lower = text[max(end.start() - 12, 0) : end.start()], (end[1] or "").islower()
        goes_on = is_lower and (end[0].strip() != "." or _MAY_GO_ON.search(before))
        if not goes_on and not (end[0][0] == "." and _ABBREVIATION.search(before)):
            yield end.end()
