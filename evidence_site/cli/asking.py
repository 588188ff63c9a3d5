"""`show`, `claim`, `proves` and `subject`."""

from pathlib import Path

import click

from evidence_site.cli.common import (
    answer,
    examples,
    format_option,
    from_option,
    open_workspace,
    presented_option,
    repo_option,
    warn,
)
from evidence_site.errors import EXIT_FINDING, suggest
from evidence_site.model.states import State, Tree


@click.command(epilog=examples("show --findings", "show --state stale --format json", "show --presented HEAD"))
@click.option("--state", "states", multiple=True, type=click.Choice([s.value for s in State]), help="List only these.")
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
    from evidence_site.commands import asking
    from evidence_site.presentation.report_text import report_lines

    workspace = open_workspace()
    for status in set(statuses) - workspace.claims.statuses.keys():
        raise click.BadParameter(f"{status!r}. {suggest(status, workspace.claims.statuses)}", param_hint="--status")
    asked = asking.Asked(presented, folders, Tree(presented_tree), warn)
    report = asking.show(workspace, asked, states=states, statuses=statuses, only_findings=findings)
    answer(output, report, report_lines(report))
    if check and report.findings:
        raise SystemExit(EXIT_FINDING)


@click.command(epilog=examples("claim lockout"))
@click.argument("claim_id", metavar="ID")
@from_option
@presented_option
@format_option()
@repo_option
def claim(claim_id: str, folders: tuple[Path, ...], presented: str | None, output: str) -> None:
    """Say what proves one claim, what changed, and how to rerun it."""
    from evidence_site.commands import asking
    from evidence_site.presentation.report_text import claim_lines

    found = asking.claim(open_workspace(), claim_id, asking.Asked(presented, folders, warn=warn))
    answer(output, found, claim_lines(found))


@click.command(epilog=examples("proves tests/test_login.py::test_lockout", "proves suite:84_install"))
@click.argument("test")
@from_option
@presented_option
@format_option()
@repo_option
def proves(test: str, folders: tuple[Path, ...], presented: str | None, output: str) -> None:
    """Show a test's latest run and the claims that name it.

    TEST is an identity, or a path from the repository's root.
    """
    from evidence_site.commands import asking
    from evidence_site.presentation.report_text import test_lines

    found = asking.proves(open_workspace(), test, asking.Asked(presented, folders, warn=warn))
    answer(output, found, test_lines(found))


@click.command(epilog=examples("subject feature:sign-in", "subject 'command:user lock'"))
@click.argument("key")
@from_option
@presented_option
@format_option()
@repo_option
def subject(key: str, folders: tuple[Path, ...], presented: str | None, output: str) -> None:
    """Show the verdict and parts of a feature, rule or other subject.

    KEY is KIND:ID, where KIND is claim, rule, command, capability, mcp, use_case or feature.
    """
    from evidence_site.commands import asking
    from evidence_site.presentation.report_text import subject_lines

    found = asking.subject(open_workspace(), key, asking.Asked(presented, folders, warn=warn))
    answer(output, found, subject_lines(found))
