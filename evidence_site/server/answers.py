"""The questions that HTTP and MCP answer, each from the checkout as it is at that moment.

A client's text only picks among the ids that the repository declares. It is never a path to read.
"""

import gc
from pathlib import Path

from evidence_site.archive.branch import Branch
from evidence_site.archive.history import history_answer
from evidence_site.assess import asking
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.archive import HistoryAnswer
from evidence_site.model.errors import Missing
from evidence_site.model.report import ClaimAnswer, Report, TestAnswer
from evidence_site.model.subjects import SubjectVerdict


class NoArchive(Missing):
    """The repository is in order, and has no history to ask about."""


def fresh_workspace(root: Path) -> Workspace:
    # Earlier workspaces keep their git processes until they are collected.
    gc.collect()
    return Workspace.open(root)


def report(root: Path) -> Report:
    return asking.show(fresh_workspace(root))


def claim(root: Path, claim_id: str) -> ClaimAnswer:
    return asking.claim(fresh_workspace(root), claim_id)


def test(root: Path, identity: str) -> TestAnswer:
    return asking.proves(fresh_workspace(root), identity)


def history(root: Path, claim_id: str | None = None) -> HistoryAnswer:
    workspace = fresh_workspace(root)
    branch = Branch(workspace.git, workspace.config.ci.archive)
    if not branch.tips:
        raise NoArchive(str(branch.missing()))
    return history_answer(workspace, claim_id)


def subject(root: Path, key: str) -> SubjectVerdict:
    return asking.subject(fresh_workspace(root), key)
