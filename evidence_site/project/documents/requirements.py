"""Finds a document's requirements, and accounts for every keyword of its raw text that is in none of them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from evidence_site.model.specs import LeftOut, LeftOutReason, Level
from evidence_site.model.words import cut
from evidence_site.project.documents.keywords import Keywords, Occurrence, occurrences_in, pair_up
from evidence_site.project.documents.parsed import ParsedDocument, Statement

_LICENCE = re.compile(
    r"permission notice shall be included|in no event shall .{0,200}be (?:held )?liable"
    r"|redistributions (?:of source code|in binary form) must|code components extracted from this document must"
    r"|contribution .{0,200}shall be (?:dual.|triple.)?licensed|origin of this software must not be misrepresented"
    r"|altered source versions must be plainly marked|copyrights defined in the internet standards process must",
    re.IGNORECASE,
)
_DEFINITION = re.compile(r"\b(?:interpreted|(?:RFC.?)?2119|BCP.?14)\b")
_NAMES_KEYWORDS = re.compile(r"\b(?:key ?words?|words|terms)\b", re.IGNORECASE)
# The end of the text before a "must" whose subject is the reader. In "what is sent to you must", it is not.
_READER = re.compile(
    r"(?:\b(?P<preposition>to|for|by|from|with|of)\s+)?\byou\s+"
    r"(?:(?:\w+ly|also|then|first|still|now|always|never|just|therefore)\s+)*\Z",
    re.IGNORECASE,
)
_LONGEST_SUBJECT = 80
_POINTS_AHEAD = re.compile(
    r"\b(?:the following|as follows|(?:these|(?:listed|shown|given) below)\b[^.,;]{0,30}\.?\Z|below\.?\Z)",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"(?:[:,\uff1a]|\b(?:MUST|SHOULD|MAY|(?i:shall|must|not|either|both|to|if|when|unless|that|be)))\Z"
)
_ID = re.compile(
    r"\[?(?!(?:UTF|SHA|ISO|RFC|AES|CVE|TLS|HTTP|UCS|IEEE|PEP)[-_]\d)"
    r"(?P<id>[A-Z][A-Z0-9]*(?:[-_][A-Z0-9]+)*[-_]\d+(?:\.\d+)*[a-z]?|R(?:EQ)?\d+(?:\.\d+)*)"
    r"\b(?P<mark>[]:.)\uff1a]| [-(\[\u2013\u2014]|\Z| [A-Z])?"
)
_USUAL_ID = re.compile(r"(?:REQ|N?FR|SRS?|SYS|SW)[-_\d]")
_LONGEST_COMPLETION = 300


class Requirement(NamedTuple):
    """One requirement of a document."""

    text: str
    level: Level
    line: int
    section: str | None
    # The statements that a claim must quote to cover it. It is empty if there is nothing to quote.
    places: range
    # The passage that quotes them. It differs from `text` for a list's item, a scenario, and a sentence that
    # ends with a colon.
    quote: str
    id: str | None = None
    # It is a raw line in a part of the file that was not understood.
    is_unread: bool = False
    # That line includes a file whose requirements are not known.
    is_include: bool = False
    # The statements that lead into its list, the outermost first.
    lead_ins: tuple[range, ...] = ()
    # The other statements that it is read with: the rest of its table row, and the block that completes it.
    beside: tuple[int, ...] = ()

    @property
    def lead_in_places(self) -> set[int]:
        return {place for lead_in in self.lead_ins for place in lead_in}


class Requirements(NamedTuple):
    """A document's requirements in their order, and the keywords such as MUST that are in none of them."""

    found: list[Requirement]
    left_out: list[LeftOut]


class _Seen(NamedTuple):
    """A requirement keyword, such as MUST, that the document's parser saw: in the statement at `place`, or else not
    counted for a `reason`.
    """

    occurrence: Occurrence
    place: int | None
    reason: LeftOutReason | None


def requirements_of(document: ParsedDocument, own_keywords: Sequence[str] | None = None) -> Requirements:
    """Find the requirements of a document. `own_keywords` replace the default ones.

    Each keyword of the raw text ends up in a requirement or in `left_out`. A line with one that the format's reader
    did not see becomes a requirement as it stands.
    """
    keywords = Keywords(own_keywords)
    seen = [*_seen_keywords(document, keywords)]
    raw = [*occurrences_in("\n".join(document.lines), 1, keywords)]
    has_capitals = any(one.occurrence.word.isupper() and not one.reason for one in seen)

    def counts(word: str) -> bool:
        return not (has_capitals and keywords.is_informal(word))

    levels: dict[int, Level] = {}
    for occurrence, place, reason in seen:
        if place is not None and not reason and counts(occurrence.word):
            levels[place] = _strongest(levels.get(place), keywords.level_of(occurrence.word))
    found = [*_read_requirements(document, levels)]
    required = {place for one in found for place in (*one.places, *one.lead_in_places)}
    pairs, left_out = pair_up(raw, [one.occurrence for one in seen]), []
    unread: dict[int, Level] = {}
    for index, one in enumerate(raw):
        _, place, reason = seen[pairs[index]] if index in pairs else _Seen(one, None, None)
        if not reason and not counts(one.word) and place not in required:
            reason = LeftOutReason.LOWER_CASE
        if reason:
            left_out.append(LeftOut(keyword=one.word, line=one.line, reason=reason))
        elif index not in pairs:
            unread[one.line] = _strongest(unread.get(one.line), keywords.level_of(one.word))
    found += (raw_line(document, *one) for one in unread.items())
    return Requirements(sorted(found, key=lambda one: one.line), left_out)


def raw_line(document: ParsedDocument, line: int, level: Level) -> Requirement:
    """Make a requirement out of one line of a document's file, exactly as it stands."""
    text, place = " ".join(document.lines[line - 1].split()), document.raw_places.get(line)
    places = range(0) if place is None else range(place, place + 1)
    return Requirement(text, level, line, document.section_at(line), places, text, is_unread=True)


def unread_lines(document: ParsedDocument) -> set[int]:
    """Return the lines of a document that have a standard requirement keyword, such as MUST, which its parser did not
    see.
    """
    keywords = Keywords()
    raw = [*occurrences_in("\n".join(document.lines), 1, keywords)]
    pairs = pair_up(raw, [one.occurrence for one in _seen_keywords(document, keywords)]) if raw else {}
    return {one.line for index, one in enumerate(raw) if index not in pairs}


def _strongest(*levels: Level | None) -> Level:
    return next(level for level in Level if level in levels)


def _seen_keywords(document: ParsedDocument, keywords: Keywords) -> Iterator[_Seen]:
    for place in document.places_in():
        statement = document.statements[place]
        found = [*keywords.search("".join(run.text for run in statement.runs))]
        if not found or statement.kind == "unread":
            continue
        ends = [*accumulate(len(run.text) for run in statement.runs)]
        reason = _why_no_requirement(statement, {one[0] for one in found})
        for one in found:
            run, own_reason = statement.runs[bisect_right(ends, one.start())], None
            if keywords.is_informal(one[0]) and run.is_code:
                own_reason = LeftOutReason.CODE
            elif keywords.is_informal(one[0]) and _is_asked_of_reader(one):
                own_reason = LeftOutReason.ADVICE
            yield _Seen(Occurrence.of(one, run.line), place, reason or own_reason)
    for text, line, why in document.hidden:
        yield from (_Seen(one, None, why) for one in occurrences_in(text, line, keywords))


def _is_asked_of_reader(must: re.Match[str]) -> bool:
    """Whether "you" is the subject of this "must"."""
    you = _READER.search(must.string, max(must.start() - _LONGEST_SUBJECT, 0), must.start())
    return bool(you and not you["preposition"])


def _why_no_requirement(statement: Statement, words: set[str]) -> LeftOutReason | None:
    """Say why a statement is no requirement although it has the keywords `words`, such as MUST, or return None if it is
    one.
    """
    if statement.kind == "code":
        return LeftOutReason.CODE
    if _LICENCE.search(statement.text):
        return LeftOutReason.LICENCE
    if len(words) > 2 and _DEFINITION.search(statement.text) and _NAMES_KEYWORDS.search(statement.text):
        return LeftOutReason.DEFINITION
    return None


def _read_requirements(document: ParsedDocument, levels: dict[int, Level]) -> Iterator[Requirement]:
    """Yield a document's requirements: its scenarios, and its statements that have a keyword of one of the `levels`."""
    used: set[int] = set()
    for place in sorted({*levels, *document.scenarios}):
        if place in used:
            continue
        statement = document.statements[place]
        if places := document.scenarios.get(place):
            text, name = document.text_of(places), _id_of(document, place)
            found = [Requirement(text, Level.MUST, statement.line, statement.section, places, statement.text, name)]
        else:
            found = [*_completed(document, range(place, place + 1), levels, None, used)]
        used.update(index for one in found for index in one.places)
        yield from found


def _completed(
    document: ParsedDocument, places: range, levels: dict[int, Level], lead_in: Requirement | None, used: set[int]
) -> Iterator[Requirement]:
    """Yield the requirement that the statements at `places` make after the introductory text `lead_in`, or one for each
    list item that completes them.

    The statements that it reads are added to `used`.
    """
    used.update(places)
    first, quote = document.statements[places[0]], document.text_of(places)
    text, level, name = quote, levels.get(places[0]), _id_of(document, places[0])
    if lead_in:
        text, level, name = f"{lead_in.text} {quote}", _strongest(level, lead_in.level), name or lead_in.id
    whole = Requirement(text, _strongest(level), first.line, first.section, places, quote, name)
    if lead_in:
        whole = whole._replace(lead_ins=(*lead_in.lead_ins, lead_in.places))
    tree, last = document.tree, places[-1]
    points_ahead, has_colon = bool(_POINTS_AHEAD.search(quote)), quote.endswith((":", "\uff1a"))
    remarks = range(places.stop, tree.paragraph_of(last).stop)
    if points_ahead and remarks and not any(place in levels for place in remarks):
        # Other sentences may stand between "do the following." and its list.
        last = remarks[-1]
    items = tree.items_after(last) if points_ahead or _UNFINISHED.search(quote) else []
    if not items:
        # What it introduces, such as code, is shown with it. A quote need not have that to cover it.
        rest, block = (
            tree.block_after(last, may_be_paragraph=has_colon) if has_colon or points_ahead else ("", range(0))
        )
        beside = tuple(place for place in (*tree.row_of(last), *block) if place not in places)
        yield whole._replace(text=f"{text} {cut(rest, _LONGEST_COMPLETION)}" if rest else text, beside=beside)
    for item in items:
        # A later sentence of the item that has a keyword is a requirement of its own.
        end = next((place for place in item[1:] if place in levels), item.stop)
        yield from _completed(document, range(item.start, end), levels, whole, used)


def _id_of(document: ParsedDocument, place: int) -> str | None:
    """Return the id that the document gives to a statement, at the start of its paragraph, row, block or section."""
    for label in document.tree.labels_of(place):
        if (found := _ID.match(label)) and (found["mark"] is not None or _USUAL_ID.match(found["id"])):
            return found["id"]
    return document.tree.block_id_of(place) or None
