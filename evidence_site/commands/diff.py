"""`diff`: what a branch does to the claims."""

from pathlib import Path

import click

from evidence_site.assess.assessing import Asked
from evidence_site.assess.branch import diff_branch
from evidence_site.commands._help import Command
from evidence_site.commands._options import examples, format_option, from_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.render.branch_text import branch_lines, branch_markdown


@click.command(cls=Command, epilog=examples("diff main", "diff origin/main --format markdown"))
@click.argument("base")
@from_option
@format_option("markdown")
@repo_option
def diff(base: str, folders: tuple[Path, ...], output: str) -> None:
    """Show what this branch does to the claims, for whoever reviews it.

    It lists guarantees that were removed or weakened, tests that were edited, and claims whose code changed. It
    compares your files as they are now with the commit where this branch left BASE, which is usually main.
    """
    found = diff_branch(*Asked(artifacts=folders, warn=warn).judge(open_workspace()), base)
    answer(output, found, branch_markdown(found) if output == "markdown" else branch_lines(found))
