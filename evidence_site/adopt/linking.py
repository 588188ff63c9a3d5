"""Finds the promises that `link` can settle: sentences that no claim quotes, and claims that are not settled yet."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from evidence_site.adopt.from_documents import (
    Unquoted,
    heading_of,
    passages_to_quote,
    readable_document,
    unquoted_sentences,
)
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.quotes import Specifications, quotes_of
from evidence_site.model.claims import PLANNED, Claim
from evidence_site.model.config import SpecConfig
from evidence_site.model.errors import Refused
from evidence_site.model.paths import join_test
from evidence_site.model.subjects import Route
from evidence_site.project.checkout import Snapshot


class OpenPromise(NamedTuple):
    """A documented statement that has no test yet, as the `link` command shows it. `subject` is the id of its claim, or
    the sentence if it has no claim yet.
    """

    subject: str | Unquoted
    text: str
    where: str
    # The text around it in its document, as lines such as "Heading: Limits".
    context: list[str]
    # The tests that its claim names already.
    tests: Sequence[str] = ()
    # The title of the section that it stands in.
    heading: str = ""


def open_promises(
    parts: Sequence[FilePart], claims: Collection[Claim], inputs: Inputs, specs: Sequence[SpecConfig]
) -> list[OpenPromise]:
    """List, in order, the requirements and other statements of behaviour that no claim quotes, in the documents and
    sections `parts`.
    """
    return [
        OpenPromise(one, one.text, one.where, inputs.document(one.path).context_of(one.places), heading=one.heading)
        for one in unquoted_sentences(parts, claims, inputs, specs)
    ]


def unsettled_claims(claims: Iterable[Claim], routes: Mapping[str, Sequence[Route]]) -> list[Claim]:
    """Return the claims that still need evidence: the planned ones, and the guaranteed ones that depend on no test and
    no other claim.
    """
    return [
        claim
        for claim in claims
        if claim.status == PLANNED
        or (claim.guaranteed and not claim.rests_on and not any(route.path for route in routes[claim.id]))
    ]


def has_source_in(claim: Claim, part: FilePart, inputs: Inputs) -> bool:
    """Return whether a claim is about this document, or quotes from this section of it."""
    if not part.name:
        return part.path in map(inputs.file_of, claim.source)
    section = inputs.document(part.path).places_in(part.name)
    return any(one.part.path == part.path and set(one.places) & set(section) for one in quotes_of(claim, inputs))


def promise_of(claim: Claim, routes: Sequence[Route], inputs: Inputs) -> OpenPromise:
    """Describe an existing claim for the `link` command to show, with the document text around its quotations."""
    context = [line for one in quotes_of(claim, inputs) for line in one.document.context_of(one.places)]
    tests = [join_test(route.path, route.case) for route in routes if route.path]
    heading = next((heading_of(one.document, one.part.name) for one in quotes_of(claim, inputs)), "")
    return OpenPromise(claim.id, claim.claim, ", ".join([claim.id, *claim.source]), context, tests, heading)


def file_naming(claim_id: str, declared_in: str, generated: Collection[str], snapshot: Snapshot) -> str | None:
    """Return a file that has a claim's id as a whole word, or None. The claim's own declaration, in the file
    `declared_in`, does not count, and nor do the `generated` files.
    """
    word = claim_id.encode()
    whole_word = re.compile(rb"(?<![\w-])" + re.escape(word) + rb"(?![\w-])")
    for path in snapshot.files:
        try:
            content = snapshot.read(path) or b""
        except Refused:
            # It is too large for evidence-site to read a claim's id from it anywhere else.
            continue
        own_mentions = 1 if path == declared_in else 0
        if path not in generated and word in content and len(whole_word.findall(content)) > own_mentions:
            return path
    return None


def sentence_at(part: FilePart, quote: str, inputs: Inputs, specs: Sequence[SpecConfig]) -> Unquoted:
    """Find in a document the passage that the user quoted. Raises Refused, with the nearest sentence, unless it is
    there once.
    """
    document = readable_document(part, inputs)
    source = f"{part.path}#{part.name}" if part.name else part.path
    claim = Claim.model_validate({"id": "typed", "source": source, "quote": quote, "status": PLANNED})
    found = next(quotes_of(claim, inputs))
    if found.fault:
        raise Refused("\n  ".join([f"The guarantee was not written. {found.fault}", *found.beside_nearest()]))
    # A requirement brings its id, and the lead-in of its list.
    for known in unquoted_sentences([part], (), inputs, specs):
        if known.places == found.places and known.quote:
            return known
    first, text = document.statements[found.places[0]], document.text_of(found.places)
    last_section = document.statements[found.places[-1]].section
    section = first.section if first.section == last_section else part.name
    requirements = Specifications(specs, inputs).requirements_of(part.path).found
    inside = [one for one in requirements if one.places and {*one.places} <= {*found.places}]
    passages: tuple[str, ...] = (text,)
    if any(one.lead_ins or one.beside for one in inside):
        required = {place for one in requirements for place in one.places}
        passages = passages_to_quote(document, section, found.places, inside, required)
    if not passages:
        raise Refused(
            "The guarantee was not written. The requirement is read with a lead-in or a table row that stands more "
            f"than once in its section, so no quote would notice a change to that. Reword it in {part.path}, or add "
            "the claim by hand and review it."
        )
    return Unquoted(part.path, section, first.line, found.places, text, passages)


def claims_quoting(sentence: Unquoted, claims: Iterable[Claim], inputs: Inputs) -> list[Claim]:
    """Return the claims that quote exactly this sentence, alone or with the text that it is read with."""
    document, path = inputs.document(sentence.path), sentence.path
    whole = [(path, places) for passage in sentence.quote for places in document.find(passage, sentence.section or "")]
    wanted = ([(path, sentence.places)], whole)
    return [claim for claim in claims if [(one.part.path, one.places) for one in quotes_of(claim, inputs)] in wanted]
