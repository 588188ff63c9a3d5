"""What goes into a release."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from evidence_site.archive import releases, signing
from evidence_site.assess.assessing import assessment_of, judge_for
from evidence_site.assess.judge import Judge
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import Choice
from evidence_site.model.archive import Release
from evidence_site.model.artifact import Evidence
from evidence_site.model.assessment import Assessment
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


class AtItsCommit(NamedTuple):
    """What a clean checkout of an artifact's commit makes of it."""

    judge: Judge
    artifact: Artifact
    assessment: Assessment


@contextmanager
def at_its_commit(git: Git, artifact: Artifact, day: date, *, lasting: bool) -> Iterator[AtItsCommit]:
    """Sign-offs are judged as of `day`. What is `lasting`, as a release is, comes out the same in any clone."""
    with checked_out(git, artifact.manifest.commit, own_history_only=lasting) as scratch:
        choice = Choice(artifact, doubts=artifact.doubts)
        judge = judge_for(Workspace(Checkout(scratch)).as_of(day), choice)
        yield AtItsCommit(judge, artifact, assessment_of(judge, choice))


def needs_more_history(judged: AtItsCommit) -> bool:
    """Whether a verdict rests on a commit that this clone may lack only because it is shallow."""
    git, claims = judged.judge.workspace.git, judged.assessment.evidence.report.claims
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
        "qualified_guarantees": sum(claim.state is State.PROVEN and not claim.green for claim in guarantees),
        "claims": releases.frozen_claims(claims),
    }


def freeze(name: str, judged: AtItsCommit, rendered: dict[str, bytes], key: Path | None) -> tuple[Release, bytes]:
    """The release and its zip. `rendered` are the export and the matrix."""
    workspace = judged.judge.workspace
    release = Release(
        name=name,
        frozen_at=now(),
        as_of=workspace.today,
        rules=RULES_VERSION,
        signed=key is not None,
        **summary_of(judged.assessment.evidence),
    )
    files = {
        releases.ABOUT: _ABOUT.format(name=name, commit=release.commit).encode(),
        releases.SUMMARY: release.to_json().encode(),
        releases.EVIDENCE: judged.assessment.evidence.to_json().encode(),
        **rendered,
        **{releases.ARTIFACT_FOLDER + file: data for file, data in judged.artifact.folder_files.items()},
        **terms_of(workspace),
    }
    files[releases.SUMS] = releases.sums_of(files)
    if key:
        files[releases.SIGNATURE] = signing.sign(files[releases.SUMS], key)
    return release, releases.zipped(files)
