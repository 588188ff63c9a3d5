"""`archive`, `history`, `release` and `verify`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evidence_site.archive import releases, verifying
from evidence_site.archive.branch import Branch, append
from evidence_site.archive.entries import ENTRIES, files_of, record_of
from evidence_site.archive.freezing import freeze, needs_more_history, published_at_its_commit
from evidence_site.archive.history import read_history
from evidence_site.archive.signing import read_signers
from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import EvidenceError, Missing, Refused, UnknownId
from evidence_site.model.archive import NAME_LENGTH, RELEASE_NAME, Archived, HistoryAnswer, Release, Verification
from evidence_site.model.limits import MIB
from evidence_site.model.words import few, short
from evidence_site.publication.artifact import MANIFEST, Artifact
from evidence_site.publication.choosing import DEEPEN, artifact_files, artifact_folders, choose, local_candidates
from evidence_site.publication.publishing import Publication
from evidence_site.publication.run_grounds import judge_with_run
from evidence_site.repository.files import read_bytes, write_atomically
from evidence_site.repository.git import Git


def archive(workspace: Workspace, folders: Sequence[Path], *, push: bool) -> Archived:
    """Every artifact in the folders gets an entry, judged at its own commit."""
    git, name, records = workspace.git, workspace.config.ci.archive, []
    for artifact in _artifacts(folders):
        commit = artifact.manifest.commit
        if not git.known_commits([commit]):
            fetch = "git fetch --unshallow" if git.is_shallow else f"git fetch {git.remote}"
            raise Missing(f"An artifact is of {short(commit)}, which this clone lacks. Run `{fetch}`, then try again.")
        with published_at_its_commit(git, artifact) as publication:
            records.append(record_of(publication, artifact))
    commits = list(dict.fromkeys(record.entry.commit for record in records))
    message = f"Archive the run of {few([short(commit) for commit in commits])}"
    new = append(git, name, lambda branch: files_of(branch, records), message, push=push)
    return Archived(branch=name, commits=commits, added=sum(path.startswith(ENTRIES) for path in new), pushed=push)


def _artifacts(folders: Sequence[Path]) -> list[Artifact]:
    """Oldest first. One that cannot be read stops all, because it may be the red one."""
    _require_artifacts(folders)
    candidates, unreadable = local_candidates(folders)
    artifacts = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.age):
        try:
            artifacts.append(candidate.load())
        except EvidenceError as error:
            unreadable.append(f"{candidate.label} is unreadable: {error}")
    if unreadable:
        raise Refused("\n".join([*unreadable, "Nothing was added."]))
    return artifacts


def _require_artifacts(folders: Sequence[Path]) -> None:
    for folder in folders:
        if artifact_folders(folder) == [folder] and not (folder / MANIFEST).exists():
            raise Missing(f"{folder} holds no artifact. Get one with `evidence-site fetch` or `evidence-site collect`.")


def history(workspace: Workspace, claim_id: str | None = None) -> HistoryAnswer:
    found = read_history(workspace)
    if found is None:
        raise Branch(workspace.git, workspace.config.ci.archive).missing()
    return found.answer(claim_id)


def release(
    workspace: Workspace, name: str, folder: Path, out: Path | None, key: Path | None, *, push: bool
) -> Release:
    git, branch_name = workspace.git, workspace.config.ci.archive
    if not re.fullmatch(RELEASE_NAME, name) or len(name) > NAME_LENGTH:
        raise Refused(
            f"{name!r} is no name for a release. Use up to {NAME_LENGTH} letters, digits and ._-+@/ as in v1.2.0."
        )
    if out and out.exists():
        raise Refused(f"{out} exists already, so it is left alone. Name another file.")
    _require_unused(Branch(git, branch_name), name)
    artifact = _artifact_of_head(workspace, folder)
    with published_at_its_commit(git, artifact, lasting_as_of=workspace.today) as publication:
        if needs_more_history(publication):
            raise Missing(f"A verdict rests on an earlier commit, so nothing was released. {DEEPEN}")
        frozen, data = freeze(name, publication, _export_and_matrix(publication), key)
    if len(data) > releases.RELEASE_BYTES:
        raise Refused(f"The release is past the limit of {releases.RELEASE_BYTES // MIB} MiB. Attach smaller files.")

    def addition(branch: Branch) -> dict[str, bytes]:
        _require_unused(branch, name)
        return {releases.path_of(name): data}

    # First, so that a name is never used up by a command that then cannot write its zip.
    if out:
        write_atomically(out, data, exclusive=True)
    try:
        append(git, branch_name, addition, f"Freeze release {name}, at {short(frozen.commit)}", push=push)
    except Refused:
        if out:
            out.unlink()
        raise
    return frozen


def _require_unused(branch: Branch, name: str) -> None:
    # Names that differ only so would be one file on some disks.
    taken = {slug.casefold(): slug for slug in releases.names_in(branch)}.get(releases.slug_of(name).casefold())
    if taken:
        raise Refused(f"{branch.name} has a release {taken} already, and none is ever replaced. Use another name.")


def _artifact_of_head(workspace: Workspace, folder: Path) -> Artifact:
    checkout = workspace.checkout
    head = checkout.require_head()
    workspace = workspace.disregarding(artifact_files([folder]))
    candidates = [artifact.manifest.commit for artifact in _artifacts([folder])]
    if head not in candidates:
        raise Refused(
            f"The artifact is of {few([short(commit) for commit in candidates])}, and {short(head)} is checked out. "
            "Check out that commit, or get this one's artifact."
        )
    choice = choose(checkout, [found for found in local_candidates([folder])[0] if found.commit == head])
    assert choice.artifact is not None
    if dirty := list(judge_with_run(workspace, choice.artifact).workspace.dirty_paths):
        raise Refused(f"The tree is dirty ({few(dirty)}), and a release is of a commit. Commit that, or put it away.")
    return replace(choice.artifact, doubts=choice.doubts)


def _export_and_matrix(publication: Publication) -> dict[str, bytes]:
    from evidence_site.site.build import Site

    site = Site(publication, source=publication.judge.workspace.config.site.source)
    return {releases.EXPORT: site.export, releases.MATRIX: site.read("claims.csv") or b""}


def verify(folder: Path, name_or_zip: str, signers_file: Path | None) -> Verification:
    """A zip can be checked away from its repository."""
    signers = read_signers(signers_file) if signers_file else None
    git: Git | None
    if Path(name_or_zip).is_file() or name_or_zip.lower().endswith(".zip"):
        data, name = read_bytes(Path(name_or_zip), releases.RELEASE_BYTES), None
        try:
            git = Git.discover(folder)
        except Missing:
            git = None
    else:
        workspace = Workspace.open(folder)
        git, name = workspace.git, name_or_zip
        data = _stored_release(Branch(git, workspace.config.ci.archive), name)
    try:
        files = releases.unzipped(data)
    except Refused as error:
        return Verification(mismatches=[f"{name_or_zip}: {error}"])
    found = verifying.verify(files, signers, git, _export_and_matrix)
    if name and found.name and releases.slug_of(found.name) != releases.slug_of(name):
        found.mismatches.append(f"It is stored as {name}, and calls itself {found.name}.")
        found.passed = False
    return found


def _stored_release(branch: Branch, name: str) -> bytes:
    if not branch.tips:
        raise branch.missing()
    if releases.path_of(name) not in branch.files:
        newer = f"\nFor newer ones, run `{branch.fetch_command}`." if branch.git.remote_url() else ""
        raise Missing(f"{UnknownId('release', name, releases.names_in(branch))}{newer}")
    return branch.read(releases.path_of(name), releases.RELEASE_BYTES)
