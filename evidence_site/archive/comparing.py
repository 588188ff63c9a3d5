"""Collects a release's claims and specifications, for the HTML comparison of two releases (the redline)."""

from pathlib import PurePosixPath

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.quotes import Quoted, Specifications, quotes_of
from evidence_site.frozen import releases
from evidence_site.model.archive import Release
from evidence_site.model.artifact import Evidence
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.paths import join_test
from evidence_site.model.redline import ComparedClaim, ComparedRelease, Passage
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict, ReviewSummary, RouteVerdict
from evidence_site.project.archive_branch import Branch
from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.claims import load_claims
from evidence_site.project.config import load_config
from evidence_site.project.documents import is_document
from evidence_site.project.documents.parsed import ParsedDocument
from evidence_site.project.files import parse_stored


def compared(name: str, commit: str, evidence: Evidence) -> ComparedRelease:
    """List a release's claims for comparing it with another release. The specifications' text is left out.

    `verify` derives this again from a release's evidence, so its words are part of the stored format.
    """
    claims = {claim.id: _compared_claim(claim) for claim in evidence.report.all_claims}
    return ComparedRelease(name=name, commit=commit, claims=claims)


def compared_from_archive(branch: Branch, name: str) -> ComparedRelease:
    """Read a stored release's claims, to compare another release with it. Raises Refused if it is damaged."""
    files = releases.unzipped(releases.stored_zip(branch, releases.path_of(name)))
    if faults := releases.digest_faults(files):
        raise Refused(f"The release {name} of {branch.name} is damaged: {faults[0]}")
    release = parse_stored(Release, files.get(releases.SUMMARY, b""), f"{releases.SUMMARY} of {name}")
    evidence = parse_stored(Evidence, files.get(releases.EVIDENCE, b""), f"{releases.EVIDENCE} of {name}")
    return compared(release.name, release.commit, evidence)


def _compared_claim(claim: ClaimVerdict) -> ComparedClaim:
    # A release of 0.2.0 has only `review`.
    reviews = claim.reviews or filter(None, [claim.review])
    facts = {
        "Status": [claim.status],
        "Verdict": [f"{claim.verdict}: {', '.join(claim.reasons)}" if claim.reasons else claim.verdict.value],
        "Specified in": claim.sources,
        "Implemented in": claim.implementations,
        "Tested by": [join_test(route.path, route.case or "") for route in claim.routes if route.path],
        "Rests on": list(claim.rests_on),
        "Reviews": [*map(_review, reviews)],
        "Sign-offs": [*filter(None, map(_sign_off, claim.routes))],
        "Note": [claim.note] if claim.note else [],
        **{key: [value] for key, value in (claim.fields or {}).items()},
    }
    return ComparedClaim(
        text=_one_line(claim.claim),
        facts={label: list(dict.fromkeys(map(_one_line, values))) for label, values in facts.items() if values},
    )


def _review(review: ReviewSummary) -> str:
    """Describe a review, and say if it no longer holds."""
    said = f"{review.by}, {review.on}{'' if review.holds else ' (no longer holds)'}"
    return f"{said}: {review.note}" if review.note else said


def _sign_off(route: RouteVerdict) -> str | None:
    """Describe the sign-off of a manual test, and say if it does not hold."""
    if not (signed := route.sign_off):
        return None
    # Only the record's name tells two sign-offs apart that one person made on one day.
    said = f"{route.path}: {signed.by}, {signed.on}, in {PurePosixPath(signed.file).name}"
    if route.state is State.FAILING:
        said += " (failed)"
    elif not route.state.supports:
        said += " (expired)" if signed.expired else " (outdated)"
    return f"{said}: {signed.note}" if signed.note else said


def passages_at(checkout: Checkout, commit: str) -> dict[str, list[Passage]] | None:
    """Return a commit's requirements by specification and its quotes by claim, or None if it cannot be read."""
    snapshot, passages = Commit(checkout, commit), dict[str, list[Passage]]()
    # For each document that may be shown, the indexes of the statements that are part of a requirement.
    required = {path: set[int]() for path in snapshot.entries if is_document(path) and path not in snapshot.links}
    try:
        config, inputs = load_config(snapshot).config, Inputs(snapshot)
        documents = Specifications(config.specs, inputs)
        for path, problem in documents.problems.items():
            # A submodule's file is a component's source, and a symbolic link may lead to one.
            if problem or path not in required:
                passages[path] = [Passage(text="(This specification's text is not compared.)")]
                continue
            found, document = documents.requirements_of(path).found, inputs.document(path)
            required[path].update(place for one in found for place in one.places)
            passages[path] = [_passage(one.text, document, one.places, required[path]) for one in found]
        for claim in load_claims(snapshot, config).by_id.values():
            quotes = [_quote(one, required.get(one.part.path)) for one in quotes_of(claim, inputs)]
            if quotes:
                passages[f"Quoted by {claim.id}"] = [
                    one for one in quotes if one.context or one.text != _one_line(claim.claim)
                ]
    except EvidenceError:
        return None
    return {title: listed for title, listed in passages.items() if listed}


def _quote(quoted: Quoted, required: set[int] | None) -> Passage:
    """Return a claim's quote. It has its context unless that is private, or is compared with the requirements."""
    if required is None or required.issuperset(quoted.places):
        return Passage(text=_one_line(quoted.part.quote))
    return _passage(quoted.part.quote, quoted.document, quoted.places, {*required, *quoted.places})


def _passage(text: str, document: ParsedDocument, places: range, compared: set[int]) -> Passage:
    """Return the statements at `places` with the context that a review covers, such as their table's row and header.

    The sentences of their paragraph that are `compared` by themselves are left out, so that one edit is one change.
    """
    text, context = _one_line(text), []
    for line in map(_one_line, document.context_of(places)):
        label, _, content = line.partition(": ")
        if label == "Paragraph" or label.startswith("In "):
            paragraphs = dict.fromkeys(one for place in places for one in document.tree.paragraph_of(place))
            for place in filter(compared.__contains__, paragraphs):
                content = content.replace(_one_line(document.statements[place].text), "", 1)
            label = "Beside it"
        if content.strip() and (label == "Heading" or content.strip() not in text):
            context.append(_one_line(f"{label}: {content}"))
    return Passage(text=text, context=context)


def _one_line(text: str) -> str:
    return " ".join(text.split())
