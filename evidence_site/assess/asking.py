"""What to judge, and the answers of `show`, `claim`, `proves` and `subject`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from evidence_site.assess.judge import Judge
from evidence_site.assess.questions import about_claim, about_test
from evidence_site.assess.run_records import judge_with_run
from evidence_site.assess.subjects import SubjectJudge
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.choosing import artifact_files, choose, local_candidates
from evidence_site.model.errors import Missing
from evidence_site.model.report import ClaimAnswer, Report, TestAnswer
from evidence_site.model.states import Tree
from evidence_site.model.subjects import SubjectVerdict

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Asked:
    """What to judge. By default the working tree, by its ledger."""

    presented: str | None = None
    # Folders of CI artifacts to choose from.
    artifacts: Sequence[Path] = ()
    tree_at_best: Tree = Tree.CLEAN
    warn: Warn = lambda message: None

    def judge(self, workspace: Workspace) -> Judge:
        if not self.artifacts:
            return Judge.of(workspace, self.presented, self.tree_at_best)

        choice = choose(workspace.checkout, *local_candidates(self.artifacts))
        if choice.artifact is None:
            raise Missing(f"{choice.reason} Write one with `evidence-site collect --out DIR`.")
        workspace = workspace.disregarding(artifact_files(self.artifacts))
        judge = judge_with_run(workspace, choice.artifact, self.presented, self.tree_at_best)
        for remark in (*choice.passed_over, *judge.records.absent):
            self.warn(remark)
        return judge


WORKING_TREE = Asked()


def show(
    workspace: Workspace,
    asked: Asked = WORKING_TREE,
    *,
    states: Collection[str] = (),
    statuses: Collection[str] = (),
    only_findings: bool = False,
) -> Report:
    """Filters trim the list of claims, and never the totals or the findings."""
    report = asked.judge(workspace).report
    unsupported = {finding.claim for finding in report.findings}
    report.claims = [
        claim
        for claim in report.claims
        if (not states or claim.state in states)
        and (not statuses or claim.status in statuses)
        and (not only_findings or claim.id in unsupported)
    ]
    return report


def claim(workspace: Workspace, claim_id: str, asked: Asked = WORKING_TREE) -> ClaimAnswer:
    return about_claim(asked.judge(workspace), claim_id)


def proves(workspace: Workspace, test: str, asked: Asked = WORKING_TREE) -> TestAnswer:
    return about_test(asked.judge(workspace), test)


def subject(workspace: Workspace, key: str, asked: Asked = WORKING_TREE) -> SubjectVerdict:
    return SubjectJudge(asked.judge(workspace)).verdict(key)
