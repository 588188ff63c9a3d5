"""What goes into a release."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from evidence_site.archive import releases, signing
from evidence_site.assess.publishing import Publication, publish
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import Choice
from evidence_site.model.archive import FrozenClaim, Release
from evidence_site.model.artifact import Evidence
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.config import CONFIG_PATH, DEFAULT_SUBJECTS_PATH, SIGN_OFFS_FOLDER
from evidence_site.model.deciding import RULES_VERSION
from evidence_site.model.states import State, totals_of
from evidence_site.project.checkout import Checkout
from evidence_site.project.clock import now
from evidence_site.project.git import Git
from evidence_site.project.git_scratch import checked_out

_ABOUT = f"""\
The evidence of release {{name}}, at commit {{commit}}. Open {releases.EXPORT} to read it.

To check that no listed file was changed:

    sha256sum --check {releases.SUMS}

If there is a {releases.SIGNATURE}, to check who signed that list:

    ssh-keygen -Y verify -f allowed_signers -I SIGNER -n {signing.NAMESPACE} -s {releases.SIGNATURE} < {releases.SUMS}

In a clone of the repository, `evidence-site verify` does both, and derives the verdicts again.
"""


@contextmanager
def published_at_its_commit(
    git: Git, artifact: Artifact, *, lasting_as_of: date | None = None
) -> Iterator[Publication]:
    """What a clean checkout of the artifact's commit publishes. A release's must come out the same in any clone."""
    with checked_out(git, artifact.manifest.commit, own_history_only=lasting_as_of is not None) as scratch:
        workspace = Workspace(Checkout(scratch))
        yield publish(workspace.as_of(lasting_as_of or workspace.today), Choice(artifact, doubts=artifact.doubts))


def needs_more_history(publication: Publication) -> bool:
    """Whether a verdict rests on a commit that this clone may lack only because it is shallow."""
    git, claims = publication.judge.workspace.git, publication.evidence.report.claims
    commits = {route.execution.commit for claim in claims for route in claim.routes if route.execution}
    return git.is_shallow and git.known_commits(commits) != commits


def terms_of(workspace: Workspace) -> dict[str, bytes]:
    """The claims as they are committed, with the settings, subjects, baseline and sign-offs."""
    committed = workspace.checkout.committed
    named = {CONFIG_PATH, workspace.config.baseline, *committed.files.within(SIGN_OFFS_FOLDER)}
    named.update(place.file for place in workspace.claims.places.values())
    for pattern in workspace.config.subjects or [DEFAULT_SUBJECTS_PATH]:
        named.update(committed.files.matching(pattern))
    return {releases.REPOSITORY_FOLDER + path: data for path in named if (data := committed.read(path)) is not None}


def summary_of(evidence: Evidence) -> dict[str, Any]:
    """What `release.json` repeats, so that a list of releases need not read each report."""
    claims = evidence.report.claims
    guarantees = [claim for claim in claims if claim.status == GUARANTEED]
    return {
        "commit": evidence.published_commit,
        "state": evidence.state,
        "guarantees": totals_of(claim.state for claim in guarantees),
        "qualified_guarantees": sum(claim.state is State.PROVEN and not claim.looks_green for claim in guarantees),
        "claims": [FrozenClaim(id=c.id, claim=c.claim, status=c.status, state=c.state) for c in claims],
    }


def _is_private(workspace: Workspace, artifact: Artifact) -> bool:
    claims, site = workspace.claims, workspace.config.site
    unlisted = any(key not in site.fields for keys in claims.attributes.values() for key in keys)
    written_breaks = any(claim.breaks for claim in claims.by_id.values())
    return site.source or unlisted or written_breaks or artifact.challenges is not None


def freeze(name: str, publication: Publication, rendered: dict[str, bytes], key: Path | None) -> tuple[Release, bytes]:
    """The release and its zip. `rendered` are the export and the matrix."""
    assert publication.artifact is not None
    workspace = publication.judge.workspace
    release = Release(
        name=name,
        frozen_at=now(),
        as_of=workspace.today,
        rules=RULES_VERSION,
        signed=key is not None,
        private=_is_private(workspace, publication.artifact),
        **summary_of(publication.evidence),
    )
    files = {
        releases.ABOUT: _ABOUT.format(name=name, commit=release.commit).encode(),
        releases.SUMMARY: release.to_json().encode(),
        releases.EVIDENCE: publication.evidence_json,
        **rendered,
        **{releases.ARTIFACT_FOLDER + file: data for file, data in publication.artifact.folder_files.items()},
        **terms_of(workspace),
    }
    files[releases.SUMS] = releases.sums_of(files)
    if key:
        files[releases.SIGNATURE] = signing.sign(files[releases.SUMS], key)
    return release, releases.zipped(files)
