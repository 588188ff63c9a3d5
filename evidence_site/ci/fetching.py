"""Downloads the CI artifact of HEAD, or of its nearest ancestor, from the repository's CI service, and saves it."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from evidence_site.ci.artifact import Artifact, save_files
from evidence_site.ci.choosing import DEEPEN, Candidate, Choice, choose_in_order
from evidence_site.ci.services import current
from evidence_site.ci.services.forge import CiPlatform
from evidence_site.ci.services.github import GITHUB
from evidence_site.ci.services.remote import Remote, ServiceError
from evidence_site.ci.services.service import Search, Upload
from evidence_site.ci.unpacking import unpack
from evidence_site.model.artifact import LEDGER
from evidence_site.model.config import CiConfig
from evidence_site.model.errors import Missing
from evidence_site.model.ledger import Execution, Ledger
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import write_atomically
from evidence_site.project.git import Git
from evidence_site.project.ledger import ledger_json, locked, read_ledger

Tell = Callable[[str], None]


def fetch(checkout: Checkout, settings: CiConfig, warn: Tell, progress: Tell, product: Remote | None = None) -> Choice:
    """Download the best CI artifact for the checked-out commit.

    If the service cannot be asked, the choice has no artifact and says why. For an included repository, `product` is
    the remote of the repository that includes it.
    """
    git = checkout.git
    checkout.require_head()
    try:
        remote = Remote.parse(git.remote_url() or "")
        branch = _trusted_branch(git, settings)
        search = Search(checkout, remote, settings.artifact, branch, settings.workflow, warn, progress, bool(product))
        service = (_forge_of_component(remote, product) if product else _forge_for(remote)).client(search)
        with closing(service.api):
            choice = choose_in_order(checkout, (list(map(_candidate, group)) for group in service.uploads()))
    except ServiceError as error:
        return Choice(reason=f"{error} {DEEPEN}" if git.is_shallow else str(error))
    if choice.artifact is None:
        left_out = "; ".join(f"{number:,} {why}" for why, number in sorted(service.left_out.items()) if number)
        found = f" Passed over: {left_out}." if left_out else ""
        step = "Push, and let the workflow run; `ci.branch` and `ci.artifact` in evidence.toml say where to look."
        choice.reason = f"{choice.reason} {service.looked_for()}{found} {step}"
    return choice


def _candidate(upload: Upload) -> Candidate:
    return Candidate(upload.label, upload.commit, upload.age, lambda: unpack(upload.download()))


def _trusted_branch(git: Git, settings: CiConfig) -> str:
    """Return the name of the only branch whose CI runs count as evidence: the configured one, or else the default
    branch.
    """
    forge = current.provider()
    branch = settings.branch or git.default_branch() or (forge and forge.default_branch()) or git.branch()
    if not branch:
        raise ServiceError("No branch is checked out, so none is known to trust. Set `ci.branch` in evidence.toml.")
    return branch


def _forge_of_component(remote: Remote, product: Remote) -> CiPlatform:
    """Return the CI service that hosts an included repository, or raise ServiceError if no token is meant for its host.

    The environment variables that name a service and hold its token are about the host of `product`, the including
    repository, and go to no other.
    """
    own = _forge_for(product)
    if remote.host == product.host:
        return own
    for forge in current.FORGES:
        if forge is not own and forge.hosts(remote.host) and not os.environ.get(forge.api_variable):
            return forge
    raise ServiceError(
        f"It is on {remote.host or 'no host'}, for which there is no token. Give its artifact with --from."
    )


def _forge_for(remote: Remote) -> CiPlatform:
    """Return the CI service that hosts a repository, by the environment or by the remote's host.

    No API is guessed for an unknown host, which would then be sent a token that was meant for another.
    """
    forges = (current.provider(), *current.FORGES)
    addressed = (forge for forge in forges if forge and os.environ.get(forge.api_variable))
    if found := next(addressed, None) or next((forge for forge in current.FORGES if forge.hosts(remote.host)), None):
        return found
    if remote.host:
        raise ServiceError(
            f"It is not known which service {remote.host} runs. For GitHub Enterprise Server set "
            f"GITHUB_API_URL=https://{remote.host}/api/v3, and for GitLab CI_API_V4_URL=https://{remote.host}/api/v4."
        )
    if os.environ.get("GITHUB_REPOSITORY"):
        return GITHUB
    raise ServiceError("The repository has no remote on GitHub or GitLab. Add one, or set GITHUB_REPOSITORY.")


def save_artifact(artifact: Artifact, doubts: list[str], out: Path) -> None:
    """Write the artifact to the folder `out`, with the reasons why a newer run may have failed unseen."""
    save_files(out, replace(artifact, doubts=doubts).folder_files)


def existing_ledger(checkout: Checkout, file: Path) -> Ledger | None:
    """Read the ledger (the file of recorded test results) at `file`, or return None if it is missing or empty.

    Raises Refused if the file is not a ledger, so that it is never overwritten.
    """
    ledger = read_ledger(checkout, str(file.absolute()))
    return ledger if ledger and ledger.executions else None


def save_ledger(checkout: Checkout, artifact: Artifact, file: Path) -> None:
    """Write the artifact's test results to `file`, as a ledger of each test's latest result.

    An existing ledger keeps its results from later commits, and its failures from the same commit.
    """

    def outlasts_run(row: Execution) -> bool:
        if row.commit == artifact.manifest.commit:
            return row.outcome.failed
        return checkout.git.contains(row.commit, artifact.manifest.commit)

    with locked(checkout):
        if ledger := existing_ledger(checkout, file):
            kept = ledger.by_key()
            rows = [row for row in artifact.rows if row.key not in kept or not outlasts_run(kept[row.key])]
            recordings = artifact.record.recordings if artifact.record else None
            write_atomically(file, ledger_json(ledger.with_rows(rows, recordings)))
        elif LEDGER in artifact.files:
            write_atomically(file, artifact.files[LEDGER])
        else:
            raise Missing(f"The artifact has no {LEDGER}, so {file} was not written. Run CI again.")
