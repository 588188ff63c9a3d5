"""Planned claims that quote a document. Tests are only suggested, since a guessed link would be a false green."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from evidence_site.adopt.detecting import unused_name
from evidence_site.adopt.drafts import cases_in, nameable_files
from evidence_site.adopt.sentences import reads_as_promise, score_of, words_of
from evidence_site.catalog.editing import EditedFile, claims_file_for, save
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.quotes import quotes_of
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.claims import PLANNED
from evidence_site.model.drafted import Drafted, DraftedClaim
from evidence_site.model.errors import Refused, UnknownId
from evidence_site.model.paths import join_test
from evidence_site.model.specs import Level
from evidence_site.project.documents import is_document
from evidence_site.project.documents.parsed import Statement
from evidence_site.runners.runner import stem_of

_CANDIDATES, _ID_WORDS = 3, 5
_SMALL_WORDS = frozenset(
    """
    a an the of to in on at by for from with as or and if it its is are be been that this these which when can
    must should may shall will also any each all has have does do you your test tests
    """.split()  # noqa: SIM905
)


def _telling(text: str) -> list[str]:
    return [word for word in map(str.lower, words_of(text)) if word not in _SMALL_WORDS]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("ing").removesuffix("ed").rstrip("es")[:6] for word in _telling(text) if len(word) > 2}


class CandidateTests:
    """Ranks the project's tests by the words that they share with a sentence. Rare words weigh most."""

    def __init__(self, workspace: Workspace) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        runners, self._total = workspace.runners, 0
        for runner, path in ((one, file) for one in runners for file in nameable_files(one, runners)):
            for case in cases_in(runner, path, workspace.snapshot):
                self._total += 1
                for stem in _stems(f"{stem_of(path)} {case}"):
                    self._by_stem[stem].append(join_test(path, case))

    def for_sentence(self, sentence: str) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        for tests in filter(None, map(self._by_stem.get, sorted(_stems(sentence)))):
            for test in tests:
                scores[test] += math.log(1 + self._total / len(tests))
        return sorted(scores, key=lambda test: (-scores[test], len(test), test))[:_CANDIDATES]


def document_place(workspace: Workspace, typed: str) -> FilePart | None:
    """None for what names tests. A document with doctests is a specification if `specs` says so."""
    name, _, anchor = typed.partition("#")
    path = (Path(name).exists() and workspace.checkout.relative(Path(name))) or name
    if not (is_document(path) and path in workspace.snapshot.files):
        return None
    is_test = any(runner.is_test_file(path) for runner in workspace.runners) and path not in workspace.spec_paths()
    return None if is_test else FilePart(path, anchor, is_section=True)


def draft_from_documents(workspace: Workspace, parts: Sequence[FilePart], limit: int, into: Path | None) -> Drafted:
    file, ranking = EditedFile(workspace.checkout, claims_file_for(workspace, into)), CandidateTests(workspace)
    found = [one for part in parts for one in _unquoted(workspace, part)]
    levels = [*Level, None]
    found.sort(key=lambda one: (levels.index(one[1].level), 0 if one[1].level else -score_of(one[1].text)))
    taken, added = {claim.casefold() for claim in workspace.claims.by_id}, []
    for source, statement in sorted(islice(found, limit), key=lambda one: (one[0].partition("#")[0], one[1].line)):
        name, tests = (
            unused_name(" ".join(_telling(statement.text)[:_ID_WORDS]), taken),
            ranking.for_sentence(statement.text),
        )
        taken.add(name)
        added.append(DraftedClaim(id=name, claim=statement.text, source=source, candidates=tests))
        hint = ["These tests share words with it. Read one before you name it:", *(f"test: {test}" for test in tests)]
        entry = {"id": name, "source": source, "quote": statement.text, "status": PLANNED}
        file.append("claims", entry, hint if tests else ())
    return Drafted(claims=added, unnamed=len(found) - len(added), written=save(workspace.checkout, [file]))


def _unquoted(workspace: Workspace, part: FilePart) -> Iterator[tuple[str, Statement]]:
    """The document's requirements, or if it has none, what reads as a promise."""
    document = workspace.inputs.document(part.path)
    if document.problem:
        raise Refused(document.problem)
    if part.name and part.name.lower() not in document.by_anchor:
        raise UnknownId(f"section of {part.path}", part.name, document.by_anchor)
    quotes = (one for claim in workspace.claims.by_id.values() for one in quotes_of(claim, workspace.inputs))
    quoted = {place for one in quotes if one.part.path == part.path for place in one.places}
    has_requirements = sum(bool(statement.level) for statement in document.statements) > 2
    for place in document.places_in(part.name):
        statement = document.statements[place]
        is_promise = not has_requirements and statement.is_prose and reads_as_promise(statement.text)
        is_wanted = place not in quoted and (statement.level or is_promise)
        if is_wanted and len(document.find(statement.text, statement.section or "")) == 1:
            yield f"{part.path}#{statement.section}" if statement.section else part.path, statement
