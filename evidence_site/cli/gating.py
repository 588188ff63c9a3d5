"""`check`, `diff` and `receipt`."""

import json
from pathlib import Path

import click

from evidence_site.cli.common import (
    FILE,
    answer,
    examples,
    format_option,
    from_option,
    note,
    open_workspace,
    presented_option,
    print_json,
    repo_folder,
    repo_option,
    warn,
)
from evidence_site.cli.github_actions import tell_github
from evidence_site.errors import EXIT_FINDING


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
    from evidence_site.commands import gating
    from evidence_site.commands.asking import Asked
    from evidence_site.model.gate import Demands
    from evidence_site.presentation.annotations import gate_annotations
    from evidence_site.presentation.gate_text import gate_lines
    from evidence_site.presentation.job_summary import GATE_OFF, gate_off_summary, gate_summary

    if strict and write:
        raise click.UsageError("--strict ignores the baseline, and --baseline writes it. Use one of them.")
    output = "json" if as_json else output
    if if_baseline and (strict or write or output == "json"):
        raise click.UsageError("--if-baseline does not go with --strict, --baseline or JSON. Leave it out.")
    workspace, asked, demands = open_workspace(), Asked(presented, folders, warn=warn), Demands(current, strong)
    path = workspace.config.baseline
    if if_baseline and not gating.has_baseline(workspace, asked):
        note(GATE_OFF)
        tell_github(output, gate_off_summary())
        return
    if write:
        gate = gating.write_baseline(workspace, asked, demands)
        supported = f"{gate.guarded} of {gate.guarded + len(gate.unsupported)} guarantees supported"
        note(f"Wrote {path}: {supported}. Commit it.", err=output == "json")
    else:
        gate = gating.check(workspace, asked, demands, strict=strict)
    answer(output, gate, gate_lines(gate))
    tell_github(output, gate_summary(gate), gate_annotations(gate, path))
    if not gate.passed:
        raise SystemExit(EXIT_FINDING)


@click.command(epilog=examples("diff main", "diff origin/main --format markdown"))
@click.argument("base")
@from_option
@format_option("markdown")
@repo_option
def diff(base: str, folders: tuple[Path, ...], output: str) -> None:
    """Say what this branch does to the claims.

    It compares the merge base of BASE and HEAD with the working tree.
    """
    from evidence_site.commands import gating
    from evidence_site.commands.asking import Asked
    from evidence_site.presentation.branch_text import branch_lines, branch_markdown

    found = gating.diff(open_workspace(), base, Asked(artifacts=folders, warn=warn))
    answer(output, found, branch_markdown(found) if output == "markdown" else branch_lines(found))


@click.command(epilog=examples("receipt release-1.2.json", "receipt release-1.2.json --format in-toto"))
@click.argument("file", type=FILE)
@format_option("in-toto")
@repo_option
def receipt(file: Path, output: str) -> None:
    """Compare a receipt with the checkout. It runs nothing."""
    from evidence_site.commands import gating
    from evidence_site.presentation.run_text import receipt_lines

    if output == "in-toto":
        print_json(json.dumps(gating.attestation(repo_folder(), file), indent=2) + "\n")
        return
    found = gating.receipt(open_workspace(), file)
    answer(output, found, receipt_lines(found))
