"""The `history` command, which shows what earlier CI runs said about one claim or about all guarantees."""

import click

from evidence_site.archive.history import history_answer
from evidence_site.commands._options import examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.model.history import RECENT_COMMITS
from evidence_site.render.archive_text import history_lines


@click.command(epilog=examples("history", "history lockout", "history lockout --format json"))
@click.argument("claim_id", metavar="[ID]", required=False)
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="List only the newest N runs.  [default: 20, or all in JSON]"
)
@format_option()
@repo_option
def history(claim_id: str | None, limit: int | None, output: str) -> None:
    """Show since when a claim has held and when it last failed.

    Without an ID, it lists all the runs that `evidence-site archive` has kept. It follows this branch's own commits,
    and not those of branches that were merged into it. A commit with no archived run counts as a gap, never as a
    pass.
    """
    workspace = open_workspace()
    found = history_answer(workspace.checkout, workspace.config.ci.archive, workspace.claims, claim_id)
    for warning in found.warnings:
        warn(warning)
    listed = found.model_copy(update={"entries": found.entries[:limit]})
    answer(output, listed, history_lines(found, limit or RECENT_COMMITS))
