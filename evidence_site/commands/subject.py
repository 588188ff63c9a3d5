"""`subject`: explains a feature, rule or other subject."""

from pathlib import Path

import click

from evidence_site.assess.assessing import Asked
from evidence_site.commands._help import Command
from evidence_site.commands._options import (
    examples,
    format_option,
    from_option,
    open_workspace,
    presented_option,
    repo_option,
)
from evidence_site.commands._output import answer, warn
from evidence_site.render.report_text import subject_lines


@click.command(cls=Command, epilog=examples("subject feature:sign-in", "subject 'command:user lock'"))
@click.argument("key")
@from_option
@presented_option
@format_option()
@repo_option
def subject(key: str, folders: tuple[Path, ...], presented: str | None, output: str) -> None:
    """Show the verdict of a feature, a rule or another group of claims and tests.

    Such a group is called a subject, and is declared in docs/SUBJECTS.yaml. KEY is KIND:ID, where KIND is claim,
    rule, command, capability, mcp, use_case or feature.
    """
    found = Asked(presented, folders, warn=warn).assess(open_workspace()).subject(key)
    answer(output, found, subject_lines(found))
