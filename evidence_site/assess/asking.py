"""What a command or a client asks to have judged."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evidence_site.assess.assessing import assessment_of, judge_for
from evidence_site.assess.judge import Judge
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.choosing import Choice, artifact_files, choose, local_candidates
from evidence_site.model.assessment import Assessment
from evidence_site.model.errors import EvidenceError, Missing
from evidence_site.model.states import Tree


@dataclass(frozen=True)
class Asked:
    """By default the working tree, by its ledger."""

    presented: str | None = None
    # Folders of CI artifacts to choose from.
    artifacts: Sequence[Path] = ()
    tree_at_best: Tree = Tree.CLEAN
    warn: Callable[[str], None] = lambda message: None

    def judge(self, workspace: Workspace) -> tuple[Judge, Choice | None]:
        choice = choose(workspace.checkout, *local_candidates(self.artifacts)) if self.artifacts else None
        if choice and choice.artifact is None:
            if choice.passed_over or not _speaks_for_a_component(workspace, choice):
                raise Missing(f"{choice.reason} Write one with `evidence-site collect --out DIR`.")
            self.warn("--from gives only a component's artifact, so this repository is judged by its committed ledger.")
        workspace = workspace.disregarding(artifact_files(self.artifacts)) if choice else workspace
        judge = judge_for(workspace, choice, self.presented, self.tree_at_best)
        for remark in (*choice.passed_over, *judge.records.absent) if choice else ():
            self.warn(remark)
        return judge, choice

    def assess(self, workspace: Workspace) -> Assessment:
        return assessment_of(*self.judge(workspace))


def _speaks_for_a_component(workspace: Workspace, choice: Choice) -> bool:
    """Whether one of the offered artifacts is readable, and is of a component's pinned commit or an ancestor."""
    for table in workspace.config.components.values():
        with suppress(EvidenceError):
            if table.path and choose(workspace.component(table.path).checkout, choice.others).artifact:
                return True
    return False
