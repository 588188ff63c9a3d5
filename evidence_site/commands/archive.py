"""The `archive` command, which stores the verdicts of CI runs on a git branch."""

from collections.abc import Sequence
from pathlib import Path

import click

from evidence_site.archive.freezing import judge_at_its_commit, with_its_components
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import Choice, artifact_folders, choose, local_candidates
from evidence_site.commands._options import FILE, examples, format_option, repo_folder, repo_option
from evidence_site.commands._output import answer
from evidence_site.frozen.entries import ENTRIES, files_of, record_of
from evidence_site.model.archive import Archived
from evidence_site.model.artifact import MANIFEST
from evidence_site.model.errors import EvidenceError, Missing, Refused
from evidence_site.model.words import few, short
from evidence_site.project.archive_branch import append
from evidence_site.render.archive_text import archived_lines

push_option = click.option("--push", is_flag=True, help="Also push the archive branch to the remote.")


@click.command(epilog=examples("archive --from artifact --push"))
@click.option(
    "--from",
    "folders",
    multiple=True,
    required=True,
    type=FILE,
    metavar="DIR",
    help="The results of a CI run: a folder that `collect` or `fetch` wrote. Repeat it for several.",
)
@push_option
@format_option()
@repo_option
def archive(folders: tuple[Path, ...], push: bool, output: str) -> None:
    """Add the verdicts of a CI run to the archive, a git branch that keeps their history.

    `evidence-site history` and the site read that branch. Your files, staged changes and checked-out branch are not
    touched. Archiving the same run again adds nothing.
    """
    done = _archive(Workspace.open(repo_folder()), folders, push=push)
    answer(output, done, archived_lines(done))


def _archive(workspace: Workspace, folders: Sequence[Path], *, push: bool) -> Archived:
    """Judge each artifact in the folders at its own commit, and add its verdicts to the git branch that archives
    results.
    """
    git, name, records = workspace.git, workspace.config.ci.archive, []
    artifacts = read_artifacts(folders)
    offered = choose(workspace.checkout, local_candidates(folders)[0]) if workspace.config.components else Choice()
    for artifact in artifacts:
        commit = artifact.manifest.commit
        if (
            offered.artifact
            and not git.known_commits([commit])
            and not any(short(commit) in s for s in offered.passed_over)
        ):
            continue  # It is a component's.
        if offered.artifact and commit == workspace.checkout.head:
            artifact = with_its_components(workspace, Choice(artifact, doubts=artifact.doubts, others=offered.others))
        if not git.known_commits([commit]):
            fetch = "git fetch --unshallow" if git.is_shallow else f"git fetch {git.remote}"
            raise Missing(f"An artifact is of {short(commit)}, which this clone lacks. Run `{fetch}`, then try again.")
        with judge_at_its_commit(git, artifact, artifact.day or workspace.today, lasting=False) as judged:
            records.append(record_of(judged.assessment.evidence, artifact))
    commits = list(dict.fromkeys(record.entry.commit for record in records))
    message = f"Archive the run of {few([short(commit) for commit in commits])}"
    new = append(git, name, lambda branch: files_of(branch, records), message, push=push)
    return Archived(branch=name, commits=commits, added=sum(path.startswith(ENTRIES) for path in new), pushed=push)


def read_artifacts(folders: Sequence[Path]) -> list[Artifact]:
    """Read all CI artifacts in the folders, oldest first. An unreadable one is an error, as it may hold a failure."""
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
