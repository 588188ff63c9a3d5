"""How a branch changes the requirements in the specifications: which are new, reworded, or newly left open."""

import difflib
from collections.abc import Iterable, Iterator, Sequence

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.quotes import quotes_of
from evidence_site.model.branch import DocumentChange
from evidence_site.model.claims import PLANNED, Claim
from evidence_site.model.specs import SpecVerdict, Standing
from evidence_site.project.change_detection import normalised_text
from evidence_site.project.documents.parsed import ParsedDocument

# Finding the sentence that a new one replaced compares it with each sentence that is gone.
_MOST_COMPARED = 200


def edits_of_document(spec: SpecVerdict, then: ParsedDocument, now: ParsedDocument) -> Iterator[DocumentChange]:
    """Yield the requirements that are new or reworded in one document, and its new sections that have no claim."""
    said = {normalised_text(one.text) for one in then.statements}
    says = {normalised_text(one.text) for one in now.statements}
    gone = [one.text for one in then.statements if one.level and normalised_text(one.text) not in says]
    for one in spec.requirements:
        if normalised_text(one.text) not in said:
            before = next(iter(difflib.get_close_matches(one.text, gone[:_MOST_COMPARED], 1)), None)
            yield DocumentChange(path=spec.path, line=one.line, text=one.text, before=before, standing=one.standing)
    if not then.statements:
        return
    for section in spec.sections:
        if section.anchor.lower() not in then.by_anchor and not section.claims:
            yield DocumentChange(path=spec.path, text=section.title, section=section.anchor)


def left_open(specs: Sequence[SpecVerdict], claims_before: Iterable[Claim], then: Inputs) -> Iterator[DocumentChange]:
    """Yield the requirements that a claim quoted before the branch, and that are open now with the same wording."""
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
