"""Drafts planned claims that quote a document. Tests are only suggested, as a guessed link would be a false green."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from evidence_site.adopt.detecting import unused_name
from evidence_site.adopt.drafts import cases_in, nameable_files
from evidence_site.adopt.wording import reads_as_promise, score_of, words_of
from evidence_site.catalog.editing import EditedFile
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.quotes import Specifications, quotes_of
from evidence_site.model.claims import PLANNED, Claim
from evidence_site.model.config import SpecConfig
from evidence_site.model.drafted import DraftedClaim
from evidence_site.model.errors import Refused, UnknownId
from evidence_site.model.paths import join_test
from evidence_site.model.specs import Level
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.project.documents import is_document
from evidence_site.runners.registry import Runners
from evidence_site.runners.runner import stem_of

_CANDIDATES, _ID_WORDS = 3, 5
_SMALL_WORDS = frozenset(
    """
    a an the of to in on at by for from with as or and if it its is are be been that this these which when can
    must should may shall will also any each all has have does do you your test tests
    """.split()  # noqa: SIM905
)


def _significant_words(text: str) -> list[str]:
    return [word for word in map(str.lower, words_of(text)) if word not in _SMALL_WORDS]


def _stems(text: str) -> set[str]:
    """Return the significant words of a text, cut down so that "locks" and "locked" are equal."""
    words = (word for word in _significant_words(text) if len(word) > 2)
    return {word.removesuffix("ing").removesuffix("ed").rstrip("es")[:6] for word in words}


class CandidateTests:
    """Ranks the project's tests by the words that they share with a sentence. Rare words weigh most."""

    def __init__(self, runners: Runners, sources: Snapshot) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._total = 0
        for runner, path in ((one, file) for one in runners for file in nameable_files(one, runners)):
            for case in cases_in(runner, path, sources):
                self._total += 1
                for stem in _stems(f"{stem_of(path)} {case}"):
                    self._by_stem[stem].append(join_test(path, case))

    def for_sentence(self, sentence: str) -> list[str]:
        """Return the three tests whose names and files best match a sentence, the best first."""
        scores: dict[str, float] = defaultdict(float)
        for tests in filter(None, map(self._by_stem.get, sorted(_stems(sentence)))):
            for test in tests:
                scores[test] += math.log(1 + self._total / len(tests))
        return sorted(scores, key=lambda test: (-scores[test], len(test), test))[:_CANDIDATES]


def document_place(checkout: Checkout, runners: Runners, spec_paths: Collection[str], typed: str) -> FilePart | None:
    """Return the document or section that a command-line argument names, or None if it names tests.

    A document that holds doctests counts as a document only if it is among `spec_paths`.
    """
    name, _, anchor = typed.partition("#")
    path = (Path(name).exists() and checkout.relative(Path(name))) or name
    if not (is_document(path) and path in checkout.files):
        return None
    is_test = any(runner.is_test_file(path) for runner in runners) and path not in spec_paths
    return None if is_test else FilePart(path, anchor, is_section=True)


class Unquoted(NamedTuple):
    """A sentence that no claim quotes yet, with the `source` that a claim about it would have."""

    source: str
    text: str
    # What a claim quotes. For a list's item it is less than `text`, which has the lead-in too.
    quote: str
    line: int
    level: Level | None = None
    # The id that the document gives it.
    id: str | None = None


def unquoted_sentences(
    parts: Sequence[FilePart], claims: Collection[Claim], inputs: Inputs, specs: Sequence[SpecConfig]
) -> list[Unquoted]:
    """List the sentences of these documents and sections that are worth a claim, the most binding first."""
    levels, documents = [*Level, None], Specifications(specs, inputs)

    def rank(one: Unquoted) -> tuple[int, float]:
        return levels.index(one.level), 0 if one.level else -score_of(one.text)

    return sorted((one for part in parts for one in _unquoted_in(part, claims, inputs, documents)), key=rank)


def append_quoting_claims(
    file: EditedFile, sentences: Sequence[Unquoted], claim_ids: Collection[str], ranking: CandidateTests
) -> list[DraftedClaim]:
    """Append a planned claim that quotes each sentence, with its candidate tests in a comment."""
    taken, added = {claim_id.casefold() for claim_id in claim_ids}, []
    for one in sorted(sentences, key=lambda one: (one.source.partition("#")[0], one.line)):
        claim_id, tests = _unused_id(one, taken), ranking.for_sentence(one.text)
        taken.add(claim_id.casefold())
        added.append(DraftedClaim(id=claim_id, claim=one.text, source=one.source, candidates=tests))
        hint = ["These tests share words with it. Read one before you name it:", *(f"test: {test}" for test in tests)]
        sentence = {} if one.text.startswith(one.quote) else {"claim": one.text}
        entry = {"id": claim_id, **sentence, "source": one.source, "quote": one.quote, "status": PLANNED}
        file.append("claims", entry, hint if tests else ())
    return added


def _unused_id(sentence: Unquoted, taken: Collection[str]) -> str:
    """Choose a claim's id: the one that the document gives, or else its first words. `taken` is in lower case."""
    if not sentence.id:
        return unused_name(" ".join(_significant_words(sentence.text)[:_ID_WORDS]), taken)
    numbered = (f"{sentence.id}-{number}" if number > 1 else sentence.id for number in count(1))
    return next(name for name in numbered if name.casefold() not in taken)


def _unquoted_in(
    part: FilePart, claims: Collection[Claim], inputs: Inputs, documents: Specifications
) -> Iterator[Unquoted]:
    """Yield the requirements that no claim quotes. If the document has hardly any, also what reads as a promise."""
    document = inputs.document(part.path)
    if document.problem:
        raise Refused(document.problem)
    if part.name and part.name.lower() not in document.by_anchor:
        raise UnknownId(f"section of {part.path}", part.name, document.by_anchor)
    quotes = (one for claim in claims for one in quotes_of(claim, inputs))
    quoted = {place for one in quotes if one.part.path == part.path for place in one.places}
    requirements = [one for one in documents.requirements_of(part.path).found if not one.is_unread]
    by_start = {one.places[0]: one for one in requirements}
    required = {place for one in requirements for place in one.places}
    for place in document.places_in(part.name):
        statement, requirement = document.statements[place], by_start.get(place)
        source = f"{part.path}#{statement.section}" if statement.section else part.path
        is_other_prose = len(requirements) <= 2 and statement.is_prose and place not in required
        if requirement and not quoted.issuperset(requirement.places):
            one = Unquoted(
                source, requirement.text, requirement.quote, requirement.line, requirement.level, requirement.id
            )
        elif is_other_prose and place not in quoted and reads_as_promise(statement.text):
            one = Unquoted(source, statement.text, statement.text, statement.line)
        else:
            continue
        if len(document.find(one.quote, statement.section or "")) == 1:
            yield one
