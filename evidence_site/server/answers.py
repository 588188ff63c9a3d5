"""Answers the questions of the HTTP API and the MCP server, each from the checkout as it is at that moment.

A client's text only picks among the ids that the repository declares. It is never a path to read.
"""

import gc
from pathlib import Path

from evidence_site.adopt.candidates import CandidateTests
from evidence_site.archive.history import history_answer
from evidence_site.assess.assessing import assess
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.archive import HistoryAnswer
from evidence_site.model.errors import Missing
from evidence_site.model.report import ClaimAnswer, Report, TestAnswer
from evidence_site.model.specs import SpecAnswer
from evidence_site.model.verdicts import SubjectVerdict
from evidence_site.project.archive_branch import Branch
from evidence_site.server.paging import page_of

# About what the names of three tests take. Tests are ranked only for the page that is asked for.
_CANDIDATES_BYTES = 300


class NoArchive(Missing):
    """Raised when history is asked for and the repository has no archive branch. It is not a server error."""


def fresh_workspace(root: Path) -> Workspace:
    """Open the repository anew, so that the answer reflects its current files."""
    # Earlier workspaces keep their git processes until they are collected.
    gc.collect()
    return Workspace.open(root)


def report(root: Path) -> Report:
    """Return every claim's verdict, with the totals."""
    return assess(fresh_workspace(root)).report


def claim(root: Path, claim_id: str) -> ClaimAnswer:
    """Explain the verdict of one claim."""
    return assess(fresh_workspace(root)).claim(claim_id)


def test(root: Path, identity: str) -> TestAnswer:
    """Return a test's latest run and the claims that name it."""
    return assess(fresh_workspace(root)).test(identity)


def history(root: Path, claim_id: str | None = None) -> HistoryAnswer:
    """Return the archived history of one claim, or of all guarantees."""
    workspace = fresh_workspace(root)
    branch = Branch(workspace.git, workspace.config.ci.archive)
    if not branch.tips:
        raise NoArchive(str(branch.missing()))
    return history_answer(workspace.checkout, workspace.config.ci.archive, workspace.claims, claim_id)


def subject(root: Path, key: str) -> SubjectVerdict:
    """Return the verdict of a feature, rule, command or the like, given as KIND:ID."""
    return assess(fresh_workspace(root)).subject(key)


def spec(root: Path, path: str | None = None) -> SpecAnswer:
    """Return the requirements of one specification, or of all."""
    return SpecAnswer.of(assess(fresh_workspace(root)).specs, path)


def spec_page(root: Path, path: str | None, page: int) -> SpecAnswer:
    """Return one page of the requirements of one specification, or of all."""
    return page_of(spec(root, path), page)


def open_promises(root: Path, path: str | None, page: int) -> SpecAnswer:
    """Return one page of the requirements that no claim covers, each with the tests whose names share words with it."""
    workspace = fresh_workspace(root)
    found = page_of(SpecAnswer.of(assess(workspace).specs, path, only_open=True), page, _CANDIDATES_BYTES)
    ranking = CandidateTests(workspace.runners, workspace.snapshot)
    specs = []
    for one in found.specs:
        ranked = [p.model_copy(update={"candidates": ranking.for_sentence(p.text)}) for p in one.requirements]
        specs.append(one.model_copy(update={"requirements": ranked}))
    return found.model_copy(update={"specs": specs})
