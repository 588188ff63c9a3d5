"""`check`: the gate."""

from contextlib import suppress
from pathlib import Path

import click

from evidence_site.assess.asking import Asked
from evidence_site.assess.gate import baseline_for, hold_gate
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._github import tell_github
from evidence_site.commands._options import (
    examples,
    format_option,
    from_option,
    open_workspace,
    presented_option,
    repo_option,
)
from evidence_site.commands._output import answer, note, warn
from evidence_site.model.errors import EXIT_FINDING, EvidenceError
from evidence_site.model.gate import Baseline, Demands, GateResult, support_of
from evidence_site.project.baseline import baseline_text, read_baseline
from evidence_site.project.files import write_atomically
from evidence_site.render.annotations import gate_annotations
from evidence_site.render.gate_text import gate_lines
from evidence_site.render.job_summary import GATE_OFF, gate_off_summary, gate_summary


@click.command(epilog=examples("check --baseline", "check", "check --strict --current --from artifact"))
@click.option("--strict", is_flag=True, help="Ignore the baseline, and fail on every unsupported guarantee.")
@click.option("--current", is_flag=True, help="Also count a verdict that is not current as unsupported.")
@click.option("--strong", is_flag=True, help="Also count a guarantee whose tests are hollow or miss its code.")
@click.option("--baseline", "write", is_flag=True, help="Write the baseline from today's verdicts.")
@click.option("--if-baseline", is_flag=True, help="With no baseline, pass and say that the gate is off.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@from_option
@presented_option
@format_option()
@repo_option
def check(
    strict: bool,
    current: bool,
    strong: bool,
    write: bool,
    if_baseline: bool,
    as_json: bool,
    folders: tuple[Path, ...],
    presented: str | None,
    output: str,
) -> None:
    """Fail if a guarantee that the baseline holds is lost or withdrawn."""
    if strict and write:
        raise click.UsageError("--strict ignores the baseline, and --baseline writes it. Use one of them.")
    output = "json" if as_json else output
    if if_baseline and (strict or write or output == "json"):
        raise click.UsageError("--if-baseline does not go with --strict, --baseline or JSON. Leave it out.")
    workspace, asked, demands = open_workspace(), Asked(presented, folders, warn=warn), Demands(current, strong)
    path = workspace.config.baseline
    if if_baseline and not has_baseline(workspace, asked):
        note(GATE_OFF)
        tell_github(output, gate_off_summary())
        return
    if write:
        gate = write_baseline(workspace, asked, demands)
        supported = f"{gate.guarded} of {gate.guarded + len(gate.unsupported)} guarantees supported"
        note(f"Wrote {path}: {supported}. Commit it.", err=output == "json")
    else:
        gate = _check(workspace, asked, demands, strict=strict)
    answer(output, gate, gate_lines(gate))
    tell_github(output, gate_summary(gate), gate_annotations(gate, path))
    if not gate.passed:
        raise SystemExit(EXIT_FINDING)


def has_baseline(workspace: Workspace, asked: Asked) -> bool:
    checkout, path = workspace.checkout, workspace.config.baseline
    at_head = bool(asked.presented or asked.artifacts)
    return checkout.read(path) is not None or (at_head and path in checkout.committed.files)


def _check(workspace: Workspace, asked: Asked, demands: Demands, *, strict: bool) -> GateResult:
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
