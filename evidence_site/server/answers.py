"""The questions that HTTP and MCP answer, each from the checkout as it is at that moment.

A client's text only picks among the ids that the repository declares. It is never a path to read.
"""

import gc
from pathlib import Path

from evidence_site.adopt.quoting import CandidateTests
from evidence_site.archive.history import history_answer
from evidence_site.assess.assessing import assess
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.archive import HistoryAnswer
from evidence_site.model.errors import Missing
from evidence_site.model.report import ClaimAnswer, Report, TestAnswer
from evidence_site.model.specs import SpecAnswer
from evidence_site.model.verdicts import SubjectVerdict
from evidence_site.project.archive_branch import Branch


class NoArchive(Missing):
    """The repository is in order, and has no history to ask about."""


def fresh_workspace(root: Path) -> Workspace:
    # Earlier workspaces keep their git processes until they are collected.
    gc.collect()
    return Workspace.open(root)


def report(root: Path) -> Report:
    return assess(fresh_workspace(root)).report


def claim(root: Path, claim_id: str) -> ClaimAnswer:
    return assess(fresh_workspace(root)).claim(claim_id)


def test(root: Path, identity: str) -> TestAnswer:
    return assess(fresh_workspace(root)).test(identity)


def history(root: Path, claim_id: str | None = None) -> HistoryAnswer:
    workspace = fresh_workspace(root)
    branch = Branch(workspace.git, workspace.config.ci.archive)
    if not branch.tips:
        raise NoArchive(str(branch.missing()))
    return history_answer(workspace, claim_id)


def subject(root: Path, key: str) -> SubjectVerdict:
    return assess(fresh_workspace(root)).subject(key)


def spec(root: Path, path: str | None = None) -> SpecAnswer:
    return SpecAnswer.of(assess(fresh_workspace(root)).specs, path)


def open_promises(root: Path, path: str | None = None) -> SpecAnswer:
    """With the tests that share words with each."""
    workspace = fresh_workspace(root)
    found, ranking = SpecAnswer.of(assess(workspace).specs, path, only_open=True), CandidateTests(workspace)
    for promise in (promise for one in found.specs for promise in one.requirements):
        promise.candidates = ranking.for_sentence(promise.text)
    return found
