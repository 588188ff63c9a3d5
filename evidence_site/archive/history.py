"""Reads the history of earlier CI runs from the archive's branch, following the first parents of HEAD."""

from collections.abc import Mapping

from evidence_site.ci.choosing import DEEPEN
from evidence_site.frozen.entries import StoredEntry, read_entries, roster_of, with_place_among
from evidence_site.model.archive import HistoryAnswer
from evidence_site.model.history import ArchivedRuns, History
from evidence_site.project.archive_branch import Branch
from evidence_site.project.checkout import Checkout
from evidence_site.project.claims import Claims
from evidence_site.project.git import Git


def read_runs(
    git: Git, name: str, head: str | None, sentences: Mapping[str, str], own: StoredEntry | None = None
) -> ArchivedRuns | None:
    """Read the archived CI runs of `head` and its ancestors from the branch `name`, or return None if there is no such
    branch.

    `sentences` are today's claims by id. The run that is being published, `own`, counts even before it has been
    archived.
    """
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


def history_answer(checkout: Checkout, branch: str, claims: Claims, claim_id: str | None = None) -> HistoryAnswer:
    """Return the archived history of one claim, or of all guarantees if no claim is given."""
    sentences = {claim.id: claim.claim for claim in claims.by_id.values()}
    runs = read_runs(checkout.git, branch, checkout.head, sentences)
    if runs is None:
        raise Branch(checkout.git, branch).missing()
    return History(runs).answer(claim_id)
