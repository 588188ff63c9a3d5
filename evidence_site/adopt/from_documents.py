"""Finds what a document promises and no claim quotes, and drafts planned claims that quote it.

Tests are only suggested, as a guessed link would be a false green.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count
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
from evidence_site.runners.registry import Runners

UNQUOTABLE = "These are open, but no quote can single them out until the document is edited:"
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
    # What a claim quotes. It lacks the lead-in of a list's item, and has the neighbours of a repeated sentence.
    # It is empty if no passage would single the sentence out.
    quote: str
    level: Level | None = None
    # The id that the document gives it.
    id: str | None = None
    # For what is no requirement, how much it reads as a promise.
    score: float = 0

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
        sentence: dict[str, Value] = {} if self.text.startswith(self.quote) else {"claim": self.text}
        return {"id": claim_id, **sentence, "source": self.source, "quote": self.quote}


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
        claim_id, tests = one.unused_id(taken), ranking.for_sentence(one.text)
        taken.add(claim_id)
        added.append(DraftedClaim(id=claim_id, claim=one.text, source=one.source, candidates=tests))
        hint = ["These tests share words with it. Read one before you name it:", *(f"test: {test}" for test in tests)]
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
            found.append(Unquoted(part.path, one.section, one.line, one.places, one.text, one.quote, one.level, one.id))
    if not is_formal:
        for place in sorted(set(document.places_in(part.name)) - required - quoted):
            if score := promise_score(document, place):
                text, line, section, *_ = document.statements[place]
                found.append(Unquoted(part.path, section, line, range(place, place + 1), text, text, score=score))
    for sentence in sorted(found, key=lambda one: (one.line, one.places.start)):
        quote = _unique_quote(document, sentence, required)
        if quote or sentence.level:
            yield sentence._replace(quote=quote)


def _unique_quote(document: ParsedDocument, sentence: Unquoted, required: Collection[int]) -> str:
    """Return a passage to quote for a sentence, which occurs exactly once in the sentence's section, or "" if there is
    none.

    A repeated sentence is quoted with its neighbours, but never with another requirement, which would count as covered.
    """
    places, section = sentence.places, sentence.section or ""
    if not places:
        return ""
    if len(document.find(sentence.quote, section)) == 1:
        return sentence.quote
    within = document.places_in(section)
    for extra in range(1, _MOST_NEIGHBOURS + 1):
        for before in range(extra, -1, -1):
            wider = range(places.start - before, places.stop + extra - before)
            added = (place for place in wider if place not in places)
            is_free = all(one in within and one not in required and document.statements[one].is_prose for one in added)
            if is_free and document.find(document.text_of(wider), section) == [wider]:
                return document.text_of(wider)
    return ""
