"""Works out whether each requirement of the specifications and imported sources is covered, waived or open."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from evidence_site.catalog.imports import OUT_OF_STEP, ImportedSource, imported_sources
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.quotes import Specifications, quotes_of
from evidence_site.model.claims import Claim
from evidence_site.model.config import SpecConfig
from evidence_site.model.remarks import NEEDS_REVIEW
from evidence_site.model.specs import Level, Promise, SpecSection, SpecVerdict, Standing, is_waiver, standings_of
from evidence_site.model.states import Part, aggregate
from evidence_site.model.verdicts import ClaimVerdict, Verdict
from evidence_site.project.claims import Claims
from evidence_site.project.documents.requirements import Requirement, Requirements


def judge_specs(
    entries: Sequence[SpecConfig], claims: Claims, inputs: Inputs, verdicts: Mapping[str, ClaimVerdict]
) -> list[SpecVerdict]:
    """Work out how well the claims cover each document that the `specs` setting names, and then each requirements file
    that claims were imported from.
    """
    documents = Specifications(entries, inputs)
    by_document: dict[str, list[Claim]] = defaultdict(list)
    if documents.problems:
        for claim in claims.by_id.values():
            for path in dict.fromkeys(map(inputs.file_of, claim.source)):
                by_document[path].append(claim)
    specs = []
    for path, problem in documents.problems.items():
        if problem:
            unknown = [_open_must(problem)]
            specs.append(SpecVerdict(path=path, problem=problem, totals=standings_of(unknown), requirements=unknown))
        else:
            specs.append(_judge_document(path, documents.requirements_of(path), inputs, by_document[path], verdicts))
    return specs + [_judge_source(source, verdicts) for source in imported_sources(inputs.snapshot, claims)]


def _judge_document(
    path: str, requirements: Requirements, inputs: Inputs, claims: Sequence[Claim], verdicts: Mapping[str, ClaimVerdict]
) -> SpecVerdict:
    """Judge one readable specification by the claims that name it as a source."""
    document = inputs.document(path)
    by_statement: dict[int, dict[str, ClaimVerdict]] = defaultdict(dict)
    by_section: dict[str | None, dict[str, None]] = defaultdict(dict)
    misplaced: set[str] = set()
    for claim in claims:
        for quoted in quotes_of(claim, inputs):
            if not quoted.places:
                misplaced.add(claim.id)
            for place in quoted.places:
                by_statement[place][claim.id] = verdicts[claim.id]
                by_section[document.statements[place].section or ""][claim.id] = None
        for name in _sections_named(claim, path):
            if heading := document.by_anchor.get(name.lower()):
                by_section[heading.anchor][claim.id] = None
    misplaced |= _quoting_other_lead_ins(requirements.found, by_statement)
    required = [_judge_requirement(one, by_statement, misplaced) for one in requirements.found]
    # A claim that quotes only a part of a requirement covers none of it, and is listed with what it does quote.
    for requirement, promise in zip(requirements.found, required, strict=True):
        for place, name in product((*requirement.places, *requirement.lead_in_places), promise.claims):
            by_statement[place].pop(name, None)
    others = []
    for place, quoting in sorted(by_statement.items()):
        if quoting:
            one = document.statements[place]
            others.append(
                _promise([*quoting.values()], text=one.text, section=one.section, line=one.line, sentence=place)
            )
    return SpecVerdict(
        path=path,
        totals=standings_of(required),
        requirements=required,
        quoted=others,
        left_out=requirements.left_out,
        sections=[
            SpecSection(anchor=one.anchor, title=one.title, depth=one.depth, claims=[*by_section[one.anchor]])
            for one in document.headings
        ],
    )


def _quoting_other_lead_ins(
    requirements: Sequence[Requirement], by_statement: Mapping[int, Mapping[str, ClaimVerdict]]
) -> set[str]:
    """Return the claims that quote a list's lead-in and none of its items, as when their item moved to another list."""
    quoting_items: dict[int, set[str]] = defaultdict(set)
    for one in requirements:
        for place in one.lead_in_places:
            quoting_items[place].update(by_statement.get(one.places[0], ()))
    return {name for place, names in quoting_items.items() for name in by_statement.get(place, ()) if name not in names}


def _judge_requirement(
    requirement: Requirement, by_statement: Mapping[int, Mapping[str, ClaimVerdict]], misplaced: set[str]
) -> Promise:
    """Work out a requirement's verdict from the claims that quote all of it.

    `by_statement` has the claims that quote each part. Those in `misplaced` have lost a quote, or quote another list's
    lead-in, so they count only if they quote this requirement's lead-ins as well.
    """
    places = requirement.places

    def quotes_all(name: str) -> bool:
        needed = (*places, *requirement.lead_in_places) if name in misplaced else places
        return all(name in by_statement.get(place, ()) for place in needed)

    quoting = by_statement.get(places[0], {}) if places else {}
    return _promise(
        [claim for name, claim in quoting.items() if quotes_all(name)],
        id=requirement.id,
        text=requirement.text,
        quote=None if requirement.quote == requirement.text else requirement.quote,
        unread=requirement.is_unread or None,
        level=requirement.level,
        section=requirement.section,
        line=requirement.line,
        sentence=places[0] if places else None,
        last_sentence=places[-1] if places[1:] else None,
    )


def _sections_named(claim: Claim, path: str) -> Iterator[str]:
    """Yield the sections of this document that a claim gives as its source without quoting from them."""
    if not claim.quote:
        yield from (part.name for part in map(FilePart.of, claim.source) if part and part.path == path)


def _judge_source(source: ImportedSource, verdicts: Mapping[str, ClaimVerdict]) -> SpecVerdict:
    """Work out how well the claims cover an imported requirements file. Each claim that came from it counts as one
    mandatory requirement.
    """
    required = [_open_must(source.problem)] if source.problem else []
    required += (_promise([verdicts[name]], text=verdicts[name].claim, level=Level.MUST) for name in source.claims)
    required += (_open_must(f"{name} is in {source.path}, and has no claim.") for name in source.unclaimed)
    return SpecVerdict(
        path=source.path, imported=True, problem=source.problem, totals=standings_of(required), requirements=required
    )


def _open_must(text: str) -> Promise:
    """Make a placeholder for requirements that cannot be read. It is mandatory, and no claim covers it."""
    return Promise(text=text, level=Level.MUST, standing=Standing.OPEN)


def _promise(claims: Sequence[ClaimVerdict], **described: Any) -> Promise:
    """Return the verdict on a document's sentence, from the claims that quote it or were imported from it. `described`
    has its text and location.
    """
    guarantees = [claim for claim in claims if claim.guaranteed]
    remarks = {(remark.text, remark.withholds_green): remark for claim in guarantees for remark in claim.remarks}
    if guarantees:
        standing, state = Standing.COVERED, aggregate(Part(claim.state, carries_proof=True) for claim in guarantees)
    else:
        standing, state = Standing.WAIVED if any(map(_waives, claims)) else Standing.OPEN, None
    word = Verdict(state=state, remarks=[*remarks.values()]).verdict if state and claims[1:] else None
    deciding_first = sorted(
        claims, key=lambda one: (not one.guaranteed, one.verdict is not word if word else not _waives(one))
    )
    return Promise(
        **described,
        standing=standing,
        state=state,
        remarks=[*remarks.values()],
        claims=[*dict.fromkeys(claim.id for claim in deciding_first)],
    )


def _waives(claim: ClaimVerdict) -> bool:
    """Whether a claim declares that its requirement is deliberately not met. A reason that may have been given for an
    earlier wording does not count.
    """
    is_doubted = any(remark.kind in (NEEDS_REVIEW, OUT_OF_STEP) and not remark.parts for remark in claim.remarks)
    return is_waiver(claim.status, claim.note) and not is_doubted
