"""`release`: freezes the evidence of a commit under a name."""

import re
from dataclasses import replace
from pathlib import Path

import click

from evidence_site.archive import releases
from evidence_site.archive.branch import Branch, append
from evidence_site.archive.freezing import AtItsCommit, at_its_commit, freeze, needs_more_history
from evidence_site.assess.run_records import judge_with_run
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import DEEPEN, artifact_files, choose, local_candidates
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer
from evidence_site.commands.archive import push_option, read_artifacts
from evidence_site.model.archive import NAME_LENGTH, RELEASE_NAME, Release, slug_of
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.limits import MIB
from evidence_site.model.words import few, short
from evidence_site.project.files import write_atomically
from evidence_site.publish.gathering import gather
from evidence_site.render.archive_text import release_lines
from evidence_site.render.site.build import Site


@click.command(epilog=examples("release v1.2 --from artifact --push", "release v1.2 --from artifact --out v1.2.zip"))
@click.argument("name")
@click.option("--from", "folder", required=True, type=FILE, metavar="DIR", help="The checked-out commit's CI artifact.")
@click.option("--out", type=FILE, metavar="FILE.zip", help="Also write the release to this new file.")
@click.option("--sign", "key", type=FILE, metavar="KEY", help="Sign it with this SSH key.")
@push_option
@format_option()
@repo_option
def release(name: str, folder: Path, out: Path | None, key: Path | None, push: bool, output: str) -> None:
    """Freeze the checked-out commit's evidence in the archive, under a name.

    A red release is frozen as red, and no release is ever replaced.
    """
    workspace = open_workspace()
    frozen = _release(workspace, name, folder, out, key, push=push)
    answer(output, frozen, release_lines(frozen, workspace.config.ci.archive, out, pushed=push))


def _release(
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
    with at_its_commit(git, artifact, workspace.today, lasting=True) as judged:
        if needs_more_history(judged):
            raise Missing(f"A verdict rests on an earlier commit, so nothing was released. {DEEPEN}")
        frozen, data = freeze(name, judged, export_and_matrix(judged), key)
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
    taken = {slug.casefold(): slug for slug in releases.names_in(branch)}.get(slug_of(name).casefold())
    if taken:
        raise Refused(f"{branch.name} has a release {taken} already, and none is ever replaced. Use another name.")


def _artifact_of_head(workspace: Workspace, folder: Path) -> Artifact:
    checkout = workspace.checkout
    head = checkout.require_head()
    workspace = workspace.disregarding(artifact_files([folder]))
    candidates = [artifact.manifest.commit for artifact in read_artifacts([folder])]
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


def export_and_matrix(judged: AtItsCommit) -> dict[str, bytes]:
    site = Site(gather(*judged, source=judged.judge.workspace.config.site.source))
    return {releases.EXPORT: site.export, releases.MATRIX: site.read("claims.csv") or b""}
