"""`show`: lists every claim with its verdict."""

from pathlib import Path

import click

from evidence_site.assess.assessing import Asked
from evidence_site.commands._help import CiOption, Command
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


@click.command(
    cls=Command, epilog=examples("show --findings", "show --state stale --format json", "show --presented HEAD")
)
@click.option(
    "--state",
    "states",
    multiple=True,
    type=click.Choice([w.value for w in Word]),
    help="List only the claims with this verdict. Repeat it for several.",
)
@click.option(
    "--status",
    "statuses",
    multiple=True,
    metavar="STATUS",
    help="List only the claims with this status, such as guaranteed or planned.",
)
@click.option("--findings", is_flag=True, help="List only the guarantees that their tests do not support.")
@click.option("--check", is_flag=True, help="Exit with 10 if there is a guarantee that its tests do not support.")
@from_option
@presented_option
@click.option(
    "--presented-tree",
    type=click.Choice([tree.value for tree in Tree]),
    default=Tree.CLEAN.value,
    cls=CiOption,
    help="With --presented: say that the checkout has uncommitted changes (dirty), or may have (unknown), "
    "although git sees none. No claim is then proven.",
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
    """List every claim with its verdict, and say what to do about those that need attention.

    It reads the recorded results and runs no test. The options that filter the list leave the totals as they are.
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
