"""Reads the entries along HEAD's first parents from the archive's branch."""

from collections.abc import Mapping

from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.choosing import DEEPEN
from evidence_site.frozen.entries import Recorded, read_entries, roster_of, with_place_among
from evidence_site.model.archive import HistoryAnswer
from evidence_site.model.history import ArchivedRuns, History
from evidence_site.project.archive_branch import Branch
from evidence_site.project.git import Git


def read_runs(
    git: Git, name: str, head: str | None, sentences: Mapping[str, str], own: Recorded | None = None
) -> ArchivedRuns | None:
    """None where this clone has no archive. The published run, `own`, counts even before it has been archived."""
    branch = Branch(git, name)
    if not branch.tips:
        return None
    commits = git.first_parents(head) if head else []
    warnings = [f"Older entries are not seen. {DEEPEN}"] if git.is_shallow else []
    records = list(read_entries(branch, set(commits), warnings))
    if own and own.entry.commit == head and all(record.path != own.path for record in records):
        records.append(with_place_among(branch.files, own))
    return ArchivedRuns(
        branch=name,
        commits=commits,
        entries=[record.entry for record in records],
        rosters={record.entry.roster: record.roster for record in records},
        today=roster_of(sentences),
        warnings=warnings,
    )


def history_answer(workspace: Workspace, claim_id: str | None = None) -> HistoryAnswer:
    sentences = {claim.id: claim.claim for claim in workspace.claims.by_id.values()}
    runs = read_runs(workspace.git, workspace.config.ci.archive, workspace.checkout.head, sentences)
    if runs is None:
        raise Branch(workspace.git, workspace.config.ci.archive).missing()
    return History(runs).answer(claim_id)
