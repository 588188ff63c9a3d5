"""Collects a release's claims and specifications, for the HTML comparison of two releases (the redline)."""

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.quotes import Specifications
from evidence_site.frozen import releases
from evidence_site.model.archive import Release
from evidence_site.model.artifact import Evidence
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.paths import join_test
from evidence_site.model.redline import ComparedClaim, ComparedRelease
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict, RouteVerdict
from evidence_site.project.archive_branch import Branch
from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.claims import load_claims
from evidence_site.project.config import load_config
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
        "Reviews": [f"{one.by}, {one.on}{'' if one.holds else ' (no longer holds)'}" for one in reviews],
        "Sign-offs": [*filter(None, map(_sign_off, claim.routes))],
        "Note": [claim.note] if claim.note else [],
        **{key: [value] for key, value in (claim.fields or {}).items()},
    }
    return ComparedClaim(
        text=_one_line(claim.claim),
        facts={label: list(dict.fromkeys(map(_one_line, values))) for label, values in facts.items() if values},
    )


def _sign_off(route: RouteVerdict) -> str | None:
    """Describe the sign-off of a manual test, and say if it does not hold."""
    if not route.sign_off:
        return None
    said = f"{route.path}: {route.sign_off.by}, {route.sign_off.on}"
    if route.state is State.FAILING:
        return f"{said} (failed)"
    if route.state.supports:
        return said
    return f"{said} ({'expired' if route.sign_off.expired else 'outdated'})"


def passages_at(checkout: Checkout, commit: str) -> dict[str, list[str]] | None:
    """Return a commit's requirements by specification and its quotes by claim, or None if it cannot be read."""
    snapshot, passages = Commit(checkout, commit), {}
    try:
        config = load_config(snapshot).config
        documents = Specifications(config.specs, Inputs(snapshot))
        for path, problem in documents.problems.items():
            # A submodule's file is a component's source, and a symbolic link may lead to one.
            if path in snapshot.entries and path not in snapshot.links and not problem:
                passages[path] = [_one_line(one.text) for one in documents.requirements_of(path).found]
            else:
                passages[path] = ["(This specification's text is not compared.)"]
        for claim in load_claims(snapshot, config).by_id.values():
            if claim.quote and _one_line(" ".join(claim.quote)) != _one_line(claim.claim):
                passages[f"Quoted by {claim.id}"] = [*map(_one_line, claim.quote)]
    except EvidenceError:
        return None
    return passages


def _one_line(text: str) -> str:
    return " ".join(text.split())
