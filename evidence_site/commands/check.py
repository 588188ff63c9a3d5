"""The `check` command: the CI gate, which fails when a guaranteed claim has lost its evidence."""

from contextlib import suppress
from pathlib import Path

import click

from evidence_site.assess.assessing import Asked, without_excuses_of_branch
from evidence_site.assess.judge import Judge
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._github import tell_github
from evidence_site.commands._help import CiOption, Command
from evidence_site.commands._options import (
    examples,
    format_option,
    from_option,
    open_workspace,
    presented_option,
    repo_option,
)
from evidence_site.commands._output import answer, note, warn
from evidence_site.model.assessment import Assessment
from evidence_site.model.errors import EXIT_FINDING, EvidenceError, Missing, Refused
from evidence_site.model.gate import Baseline, Demands, GateResult, baseline_of, weakened
from evidence_site.model.words import few
from evidence_site.project.baseline import baseline_text, read_baseline
from evidence_site.project.files import write_atomically
from evidence_site.render.annotations import gate_annotations
from evidence_site.render.gate_text import gate_lines
from evidence_site.render.job_summary import gate_summary


@click.command(cls=Command, epilog=examples("check --baseline", "check", "check --strict --current --from artifact"))
@click.option(
    "--strict", is_flag=True, help="Ignore the baseline, and fail on every guarantee that its tests do not support."
)
@click.option(
    "--current",
    is_flag=True,
    help="Also fail on a guarantee whose tests passed, but need to run again on today's code.",
)
@click.option(
    "--strong", is_flag=True, help="Also fail on a guarantee whose tests `challenge` has not seen to notice a fault."
)
@click.option(
    "--complete",
    is_flag=True,
    help="Also fail if the documents in `specs` have a MUST requirement that no claim deals with.",
)
@click.option(
    "--baseline",
    "write",
    is_flag=True,
    help="Write the baseline from today's verdicts. Do this to start, or to accept a change on purpose.",
)
@click.option(
    "--if-baseline",
    is_flag=True,
    cls=CiOption,
    help="Carry on if there is no baseline file, as though it were empty. A guarantee whose test fails still "
    "fails the gate.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@from_option
@presented_option
@format_option()
@repo_option
def check(
    strict: bool,
    current: bool,
    strong: bool,
    complete: bool,
    write: bool,
    if_baseline: bool,
    as_json: bool,
    folders: tuple[Path, ...],
    presented: str | None,
    output: str,
) -> None:
    """Run the gate: fail if a guarantee no longer holds.

    It reads the recorded results and runs no test, so use `evidence-site run` first. It compares them with the
    baseline, a committed file that lists which guarantees held when you wrote it.

    It exits with 10 if one of those no longer holds or was removed, or if a new guarantee's test failed, was skipped
    or is in doubt. A new guarantee that has no test or no run yet is listed, and lets the gate pass.
    """
    if strict and write:
        raise click.UsageError("--strict ignores the baseline, and --baseline writes it. Use one of them.")
    if as_json:
        output = "json"
    if if_baseline and (strict or write):
        raise click.UsageError("--if-baseline does not go with --strict or --baseline. Leave it out.")
    workspace, demands = open_workspace(), Demands(current, strong, complete)
    assessment = Asked(presented, folders, warn=warn).assess(workspace)
    if write:
        gate = _write_baseline(workspace, assessment, demands)
        supported = f"{gate.guarded} of {gate.guarded + len(gate.unsupported)} guarantees supported"
        note(f"Wrote {assessment.baseline_path}: {supported}. Commit it.", err=output == "json")
    else:
        gate = assessment.gate(None if strict else _baseline(assessment, optional=if_baseline), demands)
    answer(output, gate, gate_lines(gate))
    tell_github(output, gate_summary(gate), gate_annotations(gate, assessment.baseline_path))
    if not gate.passed:
        raise SystemExit(EXIT_FINDING)


def _baseline(assessment: Assessment, *, optional: bool) -> Baseline:
    """Return the committed baseline, the list of guarantees that the CI gate protects. A missing one is an error, or
    with `optional` an empty baseline.
    """
    if assessment.baseline_problem:
        raise Refused(assessment.baseline_problem)
    if assessment.baseline is None and not optional:
        raise Missing(
            f"{assessment.baseline_path}: there is no baseline, the file that lists which guarantees hold today. "
            "Write one with `evidence-site check --baseline`, and commit it."
        )
    return assessment.baseline or {}


def _write_baseline(workspace: Workspace, assessment: Assessment, demands: Demands) -> GateResult:
    """Write today's verdicts as the baseline that the CI gate compares with, and return the gate's result under it."""
    if assessment.doubts:
        raise Refused(f"No baseline was written. {assessment.doubts[0]}")
    path, baseline = assessment.baseline_path, baseline_of(assessment.report, demands)
    checkout = workspace.checkout
    before: Baseline = {}
    # Writing it anew is the cure for one that cannot be read.
    with suppress(EvidenceError):
        before = read_baseline(checkout, path)
    write_atomically(checkout.root / path, baseline_text(baseline))
    in_force = without_excuses_of_branch(baseline, Judge.of(workspace), assessment.report.claims)
    result = assessment.gate(in_force, demands)
    result.no_longer_guarded = weakened(before, in_force)
    unexcused = [claim for claim, guard in baseline.items() if in_force.get(claim) is not guard]
    if unexcused and not result.passed:
        warn(
            f"the gate still fails. On a branch, the baseline cannot accept the change to {few(unexcused)}. Only "
            "`evidence-site review` can. If its accepted tests have not run, try `evidence-site run --needed` first."
        )
    return result
