"""`show`: lists every claim with its verdict."""

from pathlib import Path

import click

from evidence_site.assess.assessing import Asked
from evidence_site.commands._options import (
    examples,
    format_option,
    from_option,
    open_workspace,
    presented_option,
    repo_option,
)
from evidence_site.commands._output import answer, warn
from evidence_site.model.errors import EXIT_FINDING, suggest
from evidence_site.model.states import Tree, Word
from evidence_site.render.report_text import report_lines


@click.command(epilog=examples("show --findings", "show --state stale --format json", "show --presented HEAD"))
@click.option(
    "--state", "states", multiple=True, type=click.Choice([w.value for w in Word]), help="Only these verdicts."
)
@click.option("--status", "statuses", multiple=True, metavar="STATUS", help="List only claims of this status.")
@click.option("--findings", is_flag=True, help="List only the unsupported guarantees.")
@click.option("--check", is_flag=True, help="Exit 10 if any guarantee is unsupported.")
@from_option
@presented_option
@click.option(
    "--presented-tree",
    type=click.Choice([tree.value for tree in Tree]),
    default=Tree.CLEAN.value,
    help="Take the tree to be no better than this.",
)
@format_option()
@repo_option
def show(
    states: tuple[str, ...],
    statuses: tuple[str, ...],
    findings: bool,
    check: bool,
    folders: tuple[Path, ...],
    presented: str | None,
    presented_tree: str,
    output: str,
) -> None:
    """Say what the evidence proves about each claim.

    Filters trim the list of claims, and never the totals or the findings.
    """
    workspace = open_workspace()
    for status in set(statuses) - workspace.claims.statuses.keys():
        raise click.BadParameter(f"{status!r}. {suggest(status, workspace.claims.statuses)}", param_hint="--status")
    assessment = Asked(presented, folders, Tree(presented_tree), warn).assess(workspace)
    listed = [
        claim
        for claim in assessment.report.claims
        if (not states or claim.verdict in states)
        and (not statuses or claim.status in statuses)
        and (not findings or (claim.guaranteed and not claim.supported))
    ]
    report = assessment.report.model_copy(update={"claims": listed})
    answer(output, report, report_lines(report))
    if check and (report.findings or assessment.doubts):
        raise SystemExit(EXIT_FINDING)
