"""Finds what a document promises and no claim quotes, and drafts planned claims that quote it.

Tests are only suggested, as a guessed link would be a false green.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

from evidence_site.adopt.candidates import CandidateTests
from evidence_site.adopt.detecting import unused_name
from evidence_site.adopt.promises import promise_score
from evidence_site.adopt.wording import significant_words
from evidence_site.catalog.editing import EditedFile, Value
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.quotes import Specifications, quotes_of
from evidence_site.model.claims import PLANNED, Claim
from evidence_site.model.config import SpecConfig
from evidence_site.model.drafted import DraftedClaim
from evidence_site.model.errors import Refused, UnknownId
from evidence_site.model.specs import Level
from evidence_site.project.checkout import Checkout
from evidence_site.project.documents import is_document
from evidence_site.project.documents.parsed import ParsedDocument
from evidence_site.project.documents.requirements import Requirement
from evidence_site.runners.registry import Runners

UNQUOTABLE = "These are open, but no quote can single them out until the document is edited:"
_CANDIDATES_HINT = "These tests share words with it. Read one before you name it:"
CANDIDATES_COMMENT = re.compile(rf"^ *# {re.escape(_CANDIDATES_HINT)}\n(?: *# test: .*\n)*", re.MULTILINE)
_ID_WORDS = 5
# A quote grows by at most this many neighbouring sentences to become unique.
_MOST_NEIGHBOURS = 3
# A document with more requirements than this, in capitals or as scenarios, has said itself what it promises.
_FEW_REQUIREMENTS = 2
_FORMAL = re.compile(r"MUST|SHALL|SHOULD|REQUIRED|MAY|^Scenario:")


def document_place(checkout: Checkout, runners: Runners, spec_paths: Collection[str], typed: str) -> FilePart | None:
    """Return the document or section that a command-line argument names, or None if it names something else.

    A document that holds doctests counts as a document only if it is among `spec_paths`.
    """
    name, _, anchor = typed.partition("#")
    path = (Path(name).exists() and checkout.relative(Path(name))) or name
    if not (is_document(path) and path in checkout.files):
        return None
    is_test = any(runner.is_test_file(path) for runner in runners) and path not in spec_paths
    return None if is_test else FilePart(path, anchor, is_section=True)


class Unquoted(NamedTuple):
    """A sentence of a document that no claim quotes yet."""

    path: str
    section: str | None
    line: int
    # The indexes of its statements in the document.
    places: range
    text: str
    # The passages that a claim quotes: the sentence, and the lead-in, row or block that a requirement is read with.
    # A repeated one has its neighbours too. It is empty if no passages would single the sentence out.
    quote: tuple[str, ...]
    level: Level | None = None
    # The id that the document gives it.
    id: str | None = None
    # For what is no requirement, how much it reads as a promise.
    score: float = 0
    # The title of its section.
    heading: str = ""

    @property
    def source(self) -> str:
        """The value that the `source` key would have in a claim that quotes this sentence."""
        return f"{self.path}#{self.section}" if self.section else self.path

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"

    def unused_id(self, claim_ids: Collection[str]) -> str:
        """Choose a free id for a claim that quotes this sentence: the id that the document gives it, or else its first
        words.
        """
        taken = {claim_id.casefold() for claim_id in claim_ids}
        if not self.id:
            return unused_name(" ".join(significant_words(self.text)[:_ID_WORDS]) or "promise", taken)
        numbered = (f"{self.id}-{number}" if number > 1 else self.id for number in count(1))
        return next(name for name in numbered if name.casefold() not in taken)

    def entry(self, claim_id: str) -> dict[str, Value]:
        """Return the first keys and values to write into the claims file for a claim that quotes this sentence."""
        sentence: dict[str, Value] = {} if self.text.startswith(" ".join(self.quote)) else {"claim": self.text}
        quote: Value = [*self.quote] if self.quote[1:] else self.quote[0]
        return {"id": claim_id, **sentence, "source": self.source, "quote": quote}


def unquoted_sentences(
    parts: Sequence[FilePart], claims: Collection[Claim], inputs: Inputs, specs: Sequence[SpecConfig]
) -> list[Unquoted]:
    """List, in order, the requirements and other statements of behaviour that none of `claims` quotes, in the documents
    and sections `parts`.
    """
    documents = Specifications(specs, inputs)
    return list(dict.fromkeys(one for part in parts for one in _unquoted_in(part, claims, inputs, documents)))


def most_binding_first(sentences: Sequence[Unquoted]) -> list[Unquoted]:
    """Sort sentences so that requirements come first, by their level such as must or should, and then the others by how
    much they sound like a commitment to users.
    """
    levels = [*Level, None]
    return sorted(sentences, key=lambda one: (levels.index(one.level), -one.score))


def unquotable_lines(sentences: Sequence[Unquoted]) -> list[str]:
    """Return the location and text of each of the sentences for which no quotation is unique in its document."""
    return [f"{one.where}  {one.text}" for one in sentences if not one.quote]


def append_quoting_claims(
    file: EditedFile, sentences: Sequence[Unquoted], claim_ids: Collection[str], ranking: CandidateTests
) -> list[DraftedClaim]:
    """Append a planned claim that quotes each sentence, with its candidate tests in a comment."""
    taken, added = set(claim_ids), []
    for one in sorted(sentences, key=lambda one: (one.path, one.line, one.places.start)):
        claim_id, tests = one.unused_id(taken), ranking.for_sentence(one.text, heading=one.heading)
        taken.add(claim_id)
        added.append(DraftedClaim(id=claim_id, claim=one.text, source=one.source, candidates=tests))
        hint = [_CANDIDATES_HINT, *(f"test: {test}" for test in tests)]
        file.append("claims", one.entry(claim_id) | {"status": PLANNED}, hint if tests else ())
    return added


def readable_document(part: FilePart, inputs: Inputs) -> ParsedDocument:
    """Return the document that the user named. Raises an error if it cannot be read or lacks the named section."""
    document = inputs.document(part.path)
    if document.problem:
        raise Refused(document.problem)
    if part.name and part.name.lower() not in document.by_anchor:
        raise UnknownId(f"section of {part.path}", part.name, document.by_anchor)
    return document


def _unquoted_in(
    part: FilePart, claims: Collection[Claim], inputs: Inputs, documents: Specifications
) -> Iterator[Unquoted]:
    """Yield a document's requirements that no claim quotes. Unless the document is a formal specification, also yield
    unquoted sentences that sound like a commitment to users.
    """
    document = readable_document(part, inputs)
    quotes = (one for claim in claims for one in quotes_of(claim, inputs))
    quoted = {place for one in quotes if one.part.path == part.path for place in one.places}
    requirements = documents.requirements_of(part.path).found
    required = {place for one in requirements for place in one.places}
    is_formal = sum(bool(_FORMAL.search(one.text)) for one in requirements) > _FEW_REQUIREMENTS
    heading = document.by_anchor.get(part.name.lower()) if part.name else None

    found = []
    for one in requirements:
        is_inside = heading is None or heading.first_line <= one.line <= heading.last_line
        if is_inside and not (one.places and quoted.issuperset(one.places)):
            quote = passages_to_quote(document, one.section, one.places, [one], required)
            found.append(Unquoted(part.path, one.section, one.line, one.places, one.text, quote, one.level, one.id))
    if not is_formal:
        for place in sorted(set(document.places_in(part.name)) - required - quoted):
            if score := promise_score(document, place):
                text, line, section, *_ = document.statements[place]
                places = range(place, place + 1)
                if quote := passages_to_quote(document, section, places, [], required):
                    found.append(Unquoted(part.path, section, line, places, text, quote, score=score))
    for sentence in sorted(found, key=lambda one: (one.line, one.places.start)):
        yield sentence._replace(heading=heading_of(document, sentence.section))


def heading_of(document: ParsedDocument, section: str | None) -> str:
    """Return the title of the section with this anchor, or "" if there is none."""
    heading = document.by_anchor.get(section.lower()) if section else None
    return heading.title if heading else ""


def passages_to_quote(
    document: ParsedDocument,
    section: str | None,
    places: range,
    requirements: Sequence[Requirement],
    required: Collection[int],
) -> tuple[str, ...]:
    """Return the passages that quote the statements at `places`, with all that the `requirements` among them are read
    with. The result is empty if one of the passages cannot be singled out in the section.

    A change to a lead-in, a row or a completing block then loses the quote. `required` has the statements of all the
    document's requirements. No other of those is quoted, as it would count as covered.
    """
    if not places:
        return ()
    if len(requirements) == 1 and requirements[0].is_unread:
        return (requirements[0].quote,) if len(document.find(requirements[0].quote, section or "")) == 1 else ()
    beside = {place for one in requirements for place in one.beside if place not in required}
    lead_ins = {place for one in requirements for place in one.lead_in_places} - {*places}
    apart = [*_stretches(lead_ins), *_stretches({*places, *beside})]
    # A lead-in that is repeated may still be unique together with its first item.
    for stretches in (apart, _stretches({*lead_ins, *places, *beside})):
        passages = tuple(_unique_quote(document, section or "", stretch, required) for stretch in stretches)
        if all(passages):
            return passages
    return ()


def _stretches(places: Collection[int]) -> list[range]:
    """Group indexes into ranges of consecutive ones."""
    groups = groupby(enumerate(sorted(places)), key=lambda pair: pair[1] - pair[0])
    runs = ([place for _, place in group] for _, group in groups)
    return [range(run[0], run[-1] + 1) for run in runs]


def _unique_quote(document: ParsedDocument, section: str, places: range, required: Collection[int]) -> str:
    """Return a passage that quotes these statements and occurs exactly once in the section, or "" if there is none.

    A repeated sentence is quoted with its neighbours, but never with another requirement, which would count as covered.
    """
    is_scenario = document.scenarios.get(places.start) == places
    quote = document.statements[places.start].text if is_scenario else document.text_of(places)
    if len(document.find(quote, section)) == 1:
        return quote
    within = document.places_in(section)
    for extra in range(1, _MOST_NEIGHBOURS + 1):
        for before in range(extra, -1, -1):
            wider = range(places.start - before, places.stop + extra - before)
            added = (place for place in wider if place not in places)
            is_free = all(one in within and one not in required and document.statements[one].is_prose for one in added)
            if is_free and document.find(document.text_of(wider), section) == [wider]:
                return document.text_of(wider)
    return ""
