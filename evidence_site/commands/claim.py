"""`claim`: explains one claim."""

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
from evidence_site.render.report_text import claim_lines


@click.command(cls=Command, epilog=examples("claim lockout"))
@click.argument("claim_id", metavar="ID")
@from_option
@presented_option
@format_option()
@repo_option
def claim(claim_id: str, folders: tuple[Path, ...], presented: str | None, output: str) -> None:
    """Explain one claim's verdict: its tests, what changed since they ran, and what to do next.

    ID is the claim's id, as `evidence-site show` lists it.
    """
    found = Asked(presented, folders, warn=warn).assess(open_workspace()).claim(claim_id)
    answer(output, found, claim_lines(found))
