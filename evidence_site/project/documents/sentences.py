"""Splits prose into sentences, and recognises those that are requirements."""

import re
from collections.abc import Iterator

from evidence_site.model.specs import Level

_END = re.compile(r"""[.!?]["')\]\u2019\u201d]*\s+(?=(\S))|[\u3002\uff01\uff1f](?=(\S))""")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|cf|vs|viz|[Ff]ig|Sec|No|Mrs?|Dr|Ed|al)|^\s*\d{1,2})\Z")
_MAY_GO_ON = re.compile(r"(?:\b(?:etc|resp|incl|approx|Inc)|\.)\Z")
_KEYWORDS = {
    level: re.compile(rf"(?<![\w-])(?:{words})(?![\w-])")
    for level, words in {
        Level.MUST: "MUST|REQUIRED|(?i:shall)",
        Level.SHOULD: "SHOULD|RECOMMENDED",
        Level.MAY: "MAY|OPTIONAL",
    }.items()
}
_LICENCE_TITLE = re.compile(r"[\d. ]*(?:licen[cs]e|(?:full )?copyright(?: notice| statement)?)", re.IGNORECASE)
_LICENCE = re.compile(
    r"(?i:permission is hereby granted|above copyright notice|in no event shall)|AS IS\W+ (?:basis|WITH)"
)
_DEFINITION = re.compile(r"(?i:key ?words?\b).*\b(?:interpreted|2119)\b|\b2119\b.*(?i:key ?words?\b)")


def sentence_ends(text: str) -> Iterator[int]:
    """Yield the offset at which each sentence of a paragraph ends and the next begins."""
    for end in _END.finditer(text):
        before, is_lower = text[max(end.start() - 12, 0) : end.start()], (end[1] or "").islower()
        goes_on = is_lower and (end[0].strip() != "." or _MAY_GO_ON.search(before))
        if not goes_on and not (end[0][0] == "." and _ABBREVIATION.search(before)):
            yield end.end()


def level_of(sentence: str) -> Level | None:
    """Return the strongest level for which a sentence has an RFC 2119 keyword, or None if it has none."""
    return next((level for level, words in _KEYWORDS.items() if words.search(sentence)), None)


def holds_no_requirement(paragraph: str, section_title: str) -> bool:
    """Whether a paragraph has no keyword, is licence text, or only defines the keywords."""
    if _LICENCE_TITLE.fullmatch(section_title) or not level_of(paragraph):
        return True
    text = " ".join(paragraph.split())
    names_all = all(words.search(text) for words in _KEYWORDS.values())
    return bool(_LICENCE.search(text) or (names_all and _DEFINITION.search(text)))
