"""`check`, `diff` and `receipt`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from evidence_site.catalog.workspace import Workspace
from evidence_site.commands.asking import Asked
from evidence_site.errors import EvidenceError
from evidence_site.model.branch import BranchDiff
from evidence_site.model.gate import Baseline, Demands, GateResult, support_of
from evidence_site.model.receipt import ReceiptAnswer
from evidence_site.recording.receipts import read_receipt, unobserved
from evidence_site.repository.baseline import baseline_text, read_baseline
from evidence_site.repository.files import write_atomically
from evidence_site.verdicts.branch import diff_branch
from evidence_site.verdicts.gate import baseline_for, hold_gate
from evidence_site.verdicts.receipts import as_in_toto, compare_receipt


def has_baseline(workspace: Workspace, asked: Asked) -> bool:
    checkout, path = workspace.checkout, workspace.config.baseline
    at_head = bool(asked.presented or asked.artifacts)
    return checkout.read(path) is not None or (at_head and path in checkout.committed.files)


def check(workspace: Workspace, asked: Asked, demands: Demands, *, strict: bool) -> GateResult:
    judge = asked.judge(workspace)
    return hold_gate(judge, None if strict else baseline_for(judge), demands)


def write_baseline(workspace: Workspace, asked: Asked, demands: Demands) -> GateResult:
    judge, path = asked.judge(workspace), workspace.config.baseline
    support = support_of(judge.report, demands)
    before: Baseline = {}
    # Writing it anew is the cure for one that cannot be read.
    with suppress(EvidenceError):
        before = read_baseline(workspace.checkout, path)
    write_atomically(workspace.root / path, baseline_text(support))
    result = hold_gate(judge, support, demands)
    result.no_longer_guarded = [claim for claim, guarded in before.items() if guarded and not support.get(claim)]
    return result


def diff(workspace: Workspace, base: str, asked: Asked) -> BranchDiff:
    return diff_branch(asked.judge(workspace), base)


def receipt(workspace: Workspace, file: Path) -> ReceiptAnswer:
    return compare_receipt(workspace.disregarding([file]), read_receipt(file), str(file))


def attestation(folder: Path, file: Path) -> dict[str, Any]:
    """A receipt can be stated away from its repository, where only the tests that were named then are known."""
    recorded = read_receipt(file)
    missing: list[str] = []
    with suppress(EvidenceError):
        workspace = Workspace.open(folder)
        missing = [workspace.runners.identity(key) for key in unobserved(workspace, recorded.cases)]
    return as_in_toto(recorded, missing)
