"""Finds a commit's CI run on the archive's branch, for when the CI service no longer has its artifact."""

from evidence_site.ci.choosing import Choice, doubt_from
from evidence_site.ci.unpacking import artifact_of
from evidence_site.frozen import releases
from evidence_site.frozen.entries import read_entries
from evidence_site.model.archive import Entry
from evidence_site.model.artifact import PublicationState
from evidence_site.model.words import short
from evidence_site.project.archive_branch import Branch
from evidence_site.project.git import Git
from evidence_site.project.git_writing import BranchWriter


def kept_run(git: Git, branch_name: str, commit: str) -> Choice:
    """Fetch the git branch that archives results, and return the CI artifact stored in the newest release of `commit`.

    Without such a release, the choice says what the archive lacks. An archive entry holds a state for each claim and no
    test results, so it cannot stand in for an artifact. It does raise a doubt if the commit's latest run failed.
    """
    fault = BranchWriter(git.root).fetch_branch(branch_name) if git.remote_url() else None
    branch = Branch(git, branch_name)
    if not branch.tips:
        return Choice(reason=f"Its archive could not be fetched: {fault}" if fault else "It has no archive.")

    unreadable: list[str] = []
    entries = [kept.entry for kept in read_entries(branch, {commit}, unreadable)]
    latest = max(entries, key=lambda entry: (entry.produced_at, entry.sequence), default=None)
    found = releases.read_releases(git, branch_name)
    zipped = next((one.zip for one in found.newest_first if one.release.commit == commit and one.zip), None)
    if zipped is None:
        if latest:
            lacks = f"Its archive has the states of {short(commit)}, but only a release keeps the results of the tests."
        else:
            lacks = f"Its archive has no release of {short(commit)}."
        return Choice(reason=" ".join([lacks, *found.warnings]), doubts=_failure_in(latest))

    artifact = artifact_of(releases.below(releases.ARTIFACT_FOLDER, releases.unzipped(zipped)))
    doubts = [*artifact.doubts, *map(doubt_from, unreadable)]
    if latest and latest.produced_at >= artifact.manifest.produced_at and not artifact.failures:
        doubts += _failure_in(latest)
    return Choice(artifact, doubts=doubts)


def _failure_in(entry: Entry | None) -> list[str]:
    """Return a sentence that says that an archived CI run failed, or nothing if it did not fail."""
    # An entry is judged at its own commit, where only a failure makes it stale.
    if entry and entry.state is PublicationState.STALE:
        return [f"The archive has a failed run of {short(entry.commit)}, at {entry.produced_at}."]
    return []
