"""Holds a report against the baseline. `check`, the gate's page and the export all ask here."""

from evidence_site.assess.judge import Judge
from evidence_site.model.gate import NO_DEMANDS, Baseline, Demands, GateResult, hold
from evidence_site.project.baseline import read_baseline


def baseline_for(judge: Judge) -> Baseline:
    """Raises Missing if there is none. When a commit is judged, an uncommitted edit can guard more and never less."""
    checkout, path = judge.workspace.checkout, judge.workspace.config.baseline
    if not judge.records.at_head or path not in checkout.committed.files:
        return read_baseline(checkout, path)
    committed = read_baseline(checkout.committed, path)
    edited = read_baseline(checkout, path) if path in checkout.changes and path in checkout.files else {}
    return committed | {claim: True for claim, guarded in edited.items() if guarded}


def hold_gate(judge: Judge, baseline: Baseline | None, demands: Demands = NO_DEMANDS) -> GateResult:
    result = hold(judge.report, baseline, demands)
    result.absent = list(judge.records.absent)
    return result
