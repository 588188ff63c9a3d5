"""How a branch changes the requirements in the specifications: which are new, reworded, removed or left open."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Sequence

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.quotes import quotes_of
from evidence_site.model.branch import DocumentChange
from evidence_site.model.claims import PLANNED, Claim
from evidence_site.model.specs import Level, SpecVerdict, Standing
from evidence_site.project.change_detection import normalised_text
from evidence_site.project.documents.parsed import ParsedDocument
from evidence_site.project.documents.requirements import Requirement

# Finding the sentence that a new one replaced compares it with each sentence that is gone.
_MOST_COMPARED = 200


def edits_of_document(
    spec: SpecVerdict,
    then: ParsedDocument,
    now: ParsedDocument,
    earlier: Sequence[Requirement],
    required: Collection[str],
) -> Iterator[DocumentChange]:
    """Yield the new, reworded, softened and removed requirements of one document, and its new sections with no claim.

    `earlier` are the requirements that it had then, and `required` is the result of `required_texts`.
    """
    said = {normalised_text(one.text) for texts in (then.statements, earlier) for one in texts}
    gone = _no_longer_required(earlier, required)
    reworded = set[str]()
    for one in spec.requirements:
        if normalised_text(one.text) not in said:
            before = _most_alike(one.text, [*gone])
            change = DocumentChange(path=spec.path, line=one.line, text=one.text, before=before, standing=one.standing)
            if before:
                reworded.add(before)
                change.weaker = "softened" if _binds_less(one.level, gone[before]) else None
            yield change
    starts = {one.sentence for one in spec.requirements}
    unrequired = (one.text for place, one in enumerate(now.statements) if place not in starts)
    plain = [text for text in unrequired if normalised_text(text) not in said]
    for number, before in enumerate(text for text in gone if text not in reworded):
        if number < _MOST_COMPARED and (after := _most_alike(before, plain)):
            yield DocumentChange(path=spec.path, text=after, before=before, weaker="softened")
        else:
            yield DocumentChange(path=spec.path, text=before, weaker="removed")
    if then.statements:
        yield from _new_sections_without_claims(spec, then)


def _new_sections_without_claims(spec: SpecVerdict, then: ParsedDocument) -> Iterator[DocumentChange]:
    for section in spec.sections:
        if section.anchor.lower() not in then.by_anchor and not section.claims:
            yield DocumentChange(path=spec.path, text=section.title, section=section.anchor)


def required_texts(specs: Sequence[SpecVerdict]) -> set[str]:
    """Return the normalised text of every requirement, so that one which only moved is not taken for removed."""
    return {normalised_text(one.text) for spec in specs for one in spec.requirements}


def removed_with_document(
    path: str, earlier: Sequence[Requirement], required: Collection[str]
) -> Iterator[DocumentChange]:
    """Yield, as removed, the requirements of a document that was deleted or is no longer listed in the `specs`
    setting.
    """
    return (DocumentChange(path=path, text=text, weaker="removed") for text in _no_longer_required(earlier, required))


def _no_longer_required(earlier: Sequence[Requirement], required: Collection[str]) -> dict[str, Level]:
    # An include stops being a requirement when its file joins `specs`, which weakens nothing.
    return {one.text: one.level for one in earlier if not one.is_include and normalised_text(one.text) not in required}


def _most_alike(text: str, others: Sequence[str]) -> str | None:
    return next(iter(difflib.get_close_matches(text, others[:_MOST_COMPARED], 1)), None)


def _binds_less(now: Level | None, then: Level) -> bool:
    return now is None or list(Level).index(now) > list(Level).index(then)


def left_open(specs: Sequence[SpecVerdict], claims_before: Iterable[Claim], then: Inputs) -> Iterator[DocumentChange]:
    """Yield the unchanged requirements that a claim quoted before the branch, and that no claim covers now."""
    quotes = (quote for claim in claims_before if claim.status != PLANNED for quote in quotes_of(claim, then))
    quoted = {
        (quote.part.path, normalised_text(quote.document.statements[place].text))
        for quote in quotes
        for place in quote.places
    }
    for spec in specs:
        for one in spec.requirements:
            if one.standing is Standing.OPEN and (spec.path, normalised_text(one.text)) in quoted:
                yield DocumentChange(
                    path=spec.path, line=one.line, text=one.text, before=one.text, standing=one.standing
                )
