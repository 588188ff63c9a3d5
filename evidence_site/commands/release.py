"""The `release` command, which stores a commit's evidence in the archive under a name, for good."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from evidence_site.archive.comparing import compared_from_archive
from evidence_site.archive.freezing import (
    JudgedCommit,
    RedRuns,
    freeze,
    judge_at_its_commit,
    needs_more_history,
    shipped_file,
    with_its_components,
    with_private_files,
)
from evidence_site.assess.assessing import components_of, judge_for, judge_with_run
from evidence_site.assess.by_hand import SignOffs
from evidence_site.assess.later_failures import failure_in_archive
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import DEEPEN, Choice, artifact_files, choose, local_candidates
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.commands.archive import push_option, read_artifacts
from evidence_site.frozen import releases, signing
from evidence_site.frozen.checking import check_files, statement
from evidence_site.frozen.entries import read_entries
from evidence_site.model.archive import LETTERS, NAME_LENGTH, RELEASE_NAME, Release, slug_of
from evidence_site.model.artifact import PublicationState
from evidence_site.model.claims import COMPONENT_MARK
from evidence_site.model.errors import EvidenceError, Missing, Refused
from evidence_site.model.limits import MIB
from evidence_site.model.redline import ComparedRelease
from evidence_site.model.states import State
from evidence_site.model.words import count, few, short
from evidence_site.project.archive_branch import Branch, append
from evidence_site.project.clock import now
from evidence_site.project.files import read_bytes, write_atomically
from evidence_site.project.git import Git
from evidence_site.publish.auditors_pack import auditors_pack
from evidence_site.publish.disclosure import Disclosure
from evidence_site.publish.gathering import Repository, gather
from evidence_site.render.archive_text import release_lines
from evidence_site.render.site.build import Site


@click.command(epilog=examples("release v1.2 --from artifact --push", "release v1.2 --from artifact --out v1.2.zip"))
@click.argument("name")
@click.option(
    "--from",
    "folders",
    multiple=True,
    type=FILE,
    metavar="DIR",
    help="The results of this commit's CI run: a folder that `collect` or `fetch` wrote.",
)
@click.option(
    "--out", type=FILE, metavar="FILE.zip", help="Also write the release to this new zip file, to hand to someone."
)
@click.option(
    "--sign", "key", type=FILE, metavar="KEY", help="Sign the release with this SSH key. You can also do that later."
)
@click.option(
    "--attach",
    multiple=True,
    type=FILE,
    help="A file that belongs to the release, such as a built package. Its checksum is kept, and so is the "
    "file if it is small.",
)
@push_option
@format_option()
@repo_option
def release(
    name: str,
    folders: tuple[Path, ...],
    out: Path | None,
    key: Path | None,
    attach: tuple[Path, ...],
    push: bool,
    output: str,
) -> None:
    """Keep the evidence for the checked-out commit for good, under a name such as v1.2.

    It goes into the archive, a git branch of its own. Failures are kept as they are, and a release is never replaced.
    Without --from, this signs or writes out a release that exists already.
    """
    workspace = open_workspace()
    git, branch_name, path = workspace.git, workspace.config.ci.archive, releases.path_of(name)
    _check_name(name)
    commit = workspace.checkout.require_head() if folders else None
    stored = _frozen_already(Branch(git, branch_name), name, commit)
    if not (stored or folders):
        raise Missing(f"{branch_name} has no release {name}. To freeze one, give its artifact with --from DIR.")
    if out and out.exists() and not (stored and _is_copy(out, git, stored[0].commit, stored[1])):
        raise Refused(f"{out} exists already, so it is left alone. Name another file.")
    frozen, data = (stored[0], None) if stored else _frozen(workspace, name, folders, key, attach)
    if stored and (new := [file.name for file in attach if shipped_file(file)[0] not in frozen.shipped]):
        warn(f"{few(new)} is not what {name} was frozen with, and a frozen release takes no more files.")

    def addition(branch: Branch) -> dict[str, bytes]:
        there = _frozen_already(branch, name, commit)
        if there is None:
            return {path: data or b""}
        return _later_signature(name, there[1], key) if key else {}

    message = f"{'Sign' if stored else 'Freeze'} release {name}, at {short(frozen.commit)}"
    with _zip_written(out, _to_hand_over(git, frozen.commit, data) if out and data else None):
        added = append(git, branch_name, addition, message, push=push)
    if out and path not in added:
        write_atomically(out, _to_hand_over(git, frozen.commit, releases.stored_zip(Branch(git, branch_name), path)))
    if path not in added and (stored := _frozen_already(Branch(git, branch_name), name, commit)):
        frozen = stored[0]
    answer(
        output, frozen, release_lines(frozen, branch_name, out, pushed=push, is_new=path in added, added=bool(added))
    )


def _check_name(name: str) -> None:
    if not re.fullmatch(RELEASE_NAME, name) or len(name) > NAME_LENGTH:
        raise Refused(
            f"{name!r} cannot be the name of a release. Use up to {NAME_LENGTH} letters, digits and ._-+@/ as in "
            "v1.2.0."
        )


def _to_hand_over(git: Git, commit: str, archived: bytes) -> bytes:
    """Return a release's zip together with the private attachments, which the archive's copy leaves out."""
    files = releases.unzipped(archived)
    whole = with_private_files(git, commit, files)
    if absent := releases.private_digests(files).keys() - whole.keys():
        warn(
            f"The zip lacks {count(len(absent), 'attachment')} of private components, which this clone cannot read. "
            f"Get the commit {short(commit)} with its submodules, and write the zip again."
        )
    return archived if whole == files else releases.zipped(whole)


@contextmanager
def _zip_written(out: Path | None, data: bytes | None) -> Iterator[None]:
    """Write a new release to `out`, and remove it again if the archive refuses the release.

    The zip comes first, so that a name is never used up by a command that then cannot write it.
    """
    if out and data:
        write_atomically(out, data, exclusive=True)
    try:
        yield
    except Refused:
        if out and data:
            out.unlink()
        raise


def _frozen(
    workspace: Workspace, name: str, folders: Sequence[Path], key: Path | None, attach: Sequence[Path]
) -> tuple[Release, bytes]:
    """Build a new release of the checked-out commit, and return its summary and its zip."""
    git, head = workspace.git, workspace.checkout.require_head()
    if (tagged := git.resolve(f"refs/tags/{name}")) not in (None, head):
        raise Refused(f"The tag {name} is {short(tagged or '')}, and {short(head)} is checked out. Check the tag out.")
    artifact, others = _artifacts_of_head(workspace.disregarding(attach), folders)
    red_runs = _red_runs(workspace, artifact, others)
    # The archive's branch is as public as this repository's source, which a component's may not be.
    artifact = Disclosure.of(workspace.config, workspace.checkout, source=True).artifact(artifact)
    with judge_at_its_commit(git, artifact, workspace.today, lasting=True, failed_later=red_runs.later) as judged:
        if needs_more_history(judged):
            raise Missing(f"A verdict rests on an earlier commit, so nothing was released. {DEEPEN}")
        pack = auditors_pack(name, judged, _release_before(git, workspace.config.ci.archive, head))
        frozen, data = freeze(name, judged, export_and_matrix, pack, key=key, red_runs=red_runs, attached=attach)
    if len(data) > releases.RELEASE_BYTES:
        raise Refused(f"The release is past the limit of {releases.RELEASE_BYTES // MIB} MiB. Attach smaller files.")
    return frozen, data


def _release_before(git: Git, branch_name: str, commit: str) -> ComparedRelease | None:
    """Return the latest release of `commit` or of its nearest ancestor, which a new release is compared with."""
    stored = releases.read_releases(git, branch_name)
    for warning in stored.warnings:
        warn(f"{warning} The redline cannot compare with it.")
    earlier = releases.nearest_release(git, commit, stored.newest_first)
    if earlier is None and stored.newest_first:
        cure = f" {DEEPEN}" if git.is_shallow else ""
        warn(f"No earlier release is in this commit's history, so there is no redline.{cure}")
    return compared_from_archive(Branch(git, branch_name), earlier.name) if earlier else None


def _frozen_already(branch: Branch, name: str, commit: str | None) -> tuple[Release, dict[str, bytes]] | None:
    """Return the stored release with this name and its files, if any. One of another commit is refused."""
    # Names that differ only so would be one file on some disks.
    taken = {slug.casefold(): slug for slug in releases.names_in(branch)}.get(slug_of(name).casefold())
    if taken is None:
        return None
    files = releases.unzipped(releases.stored_zip(branch, releases.path_of(taken)))
    found, frozen = check_files(files, None)
    if frozen is None or found.mismatches:
        raise Refused(f"{branch.name} has a release {taken} already, which does not verify: {found.mismatches[0]}")
    if frozen.release.name != name or commit not in (None, frozen.release.commit):
        raise Refused(f"{branch.name} has a release {taken} already, and none is ever replaced. Use another name.")
    return frozen.release, files


def _is_copy(file: Path, git: Git, commit: str, files: dict[str, bytes]) -> bool:
    """Tell whether `file` is a zip with nothing but files of this release, so that overwriting it loses nothing."""
    with suppress(EvidenceError):
        copy = releases.unzipped(read_bytes(file, releases.RELEASE_BYTES))
        return copy.items() <= with_private_files(git, commit, files).items()
    return False


def _later_signature(name: str, files: dict[str, bytes], key: Path) -> dict[str, bytes]:
    """Sign an existing release, and return the files to add to the archive. A key that has signed adds none."""
    signature = signing.sign(said := statement(files[releases.SUMS], now()), key)
    signer = signing.key_name(signature)
    if any(
        signing.key_name(data) == signer
        for path, data in files.items()
        if path.endswith(".sig") and path not in releases.listed_files(files)
    ):
        return {}
    return {(path := f"{releases.signatures_folder(name)}{signer}.txt"): said, f"{path}.sig": signature}


def _artifacts_of_head(workspace: Workspace, folders: Sequence[Path]) -> tuple[Artifact, list[Artifact]]:
    """Return the CI artifact to store in a release, and all the given artifacts of HEAD. A dirty working tree is
    refused.
    """
    checkout, head = workspace.checkout, workspace.checkout.require_head()
    workspace, given = workspace.disregarding(artifact_files(folders)), read_artifacts(folders)
    if head not in (commits := [artifact.manifest.commit for artifact in given]):
        raise Refused(
            f"The artifact is of {few([*map(short, commits)])}, and {short(head)} is checked out. "
            "Check out that commit, or get this one's artifact."
        )
    own = workspace.git.known_commits(commits) - {head}
    choice = choose(checkout, [found for found in local_candidates(folders)[0] if found.commit not in own])
    assert choice.artifact is not None
    if dirty := list(judge_with_run(workspace, choice.artifact).workspace.dirty_paths):
        raise Refused(
            f"There are uncommitted changes ({few(dirty)}), and a release is of a commit. Commit or stash them."
        )
    committed, working = (
        SignOffs(workspace.runners, snapshot, workspace.today).rows for snapshot in (checkout.committed, checkout)
    )
    if failed := [key.path for key, row in working.items() if row.outcome.failed and committed.get(key) != row]:
        raise Refused(f"A failed sign-off of {few(failed)} is not committed, so the release would hide it. Commit it.")
    return with_its_components(workspace, choice), [artifact for artifact in given if artifact.manifest.commit == head]


def _red_runs(workspace: Workspace, frozen: Artifact, given: Sequence[Artifact]) -> RedRuns:
    """Describe the CI runs of a release's commit, other than the `frozen` one that it stores, in which a test failed.
    They come from the `given` artifacts and from the archives.
    """
    runs = {one.manifest.produced_at: one.failures for one in given if one.failures and one.files != frozen.files}
    archive, commit = Branch(workspace.git, workspace.config.ci.archive), frozen.manifest.commit
    for kept in read_entries(archive, {commit}, []):
        letters = zip(kept.roster.ids, kept.entry.states.lower(), strict=True)
        failed = [claim for claim, letter in letters if letter == LETTERS[State.FAILING]]
        # An entry of its own commit is stale only for a failure.
        is_own = frozen.failures and kept.entry.produced_at == frozen.manifest.produced_at
        if kept.entry.state is PublicationState.STALE and not is_own:
            runs.setdefault(kept.entry.produced_at, failed or ["a test that no claim names"])
    found = RedRuns([f"at {time}, in which {few(failed)} failed" for time, failed in sorted(runs.items())], {})
    if not frozen.failures and (failure := failure_in_archive(archive, commit, frozen.manifest.produced_at, [])):
        found.later[failure.produced_at] = sorted(failure.failing_claims)
    choice = Choice(frozen)
    for name, component in components_of(judge_for(workspace, choice), choice).items():
        if failure := component.later_failure:
            found.descriptions.append(f"in the component {name}, {failure} failed")
            failed = [name + COMPONENT_MARK + claim for claim in sorted(failure.failing_claims) or [""]]
            found.later.setdefault(failure.produced_at, []).extend(failed)
    return found


def export_and_matrix(judged: JudgedCommit, frozen: Release) -> dict[str, bytes]:
    """Render a release's single-file HTML report and its CSV of claims, and return them by file name."""
    workspace, artifact, assessment, components = judged
    repository = Repository(assessment, workspace.checkout, workspace.declarations, artifact)
    data = gather(repository, source=workspace.config.site.source, components=components)
    data.frozen = frozen
    site = Site(data)
    return {releases.EXPORT: site.export, releases.MATRIX: site.read("claims.csv") or b""}
