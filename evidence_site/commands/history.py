"""The `history` command, which shows what earlier CI runs said about one claim or about all guarantees."""

import click

from evidence_site.archive.history import history_answer
from evidence_site.commands._options import examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.model.history import RECENT_COMMITS
from evidence_site.render.archive_text import history_lines


@click.command(epilog=examples("history", "history lockout", "history lockout --format json"))
@click.argument("claim_id", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the newest N.  [default: 20; in JSON, all]")
@format_option()
@repo_option
def history(claim_id: str | None, limit: int | None, output: str) -> None:
    """Say since when a claim has held and when it last failed, or list all the archived runs.

    It follows the first parents of HEAD. A commit with no entry is a gap, never a pass.
    """
    workspace = open_workspace()
    found = history_answer(workspace.checkout, workspace.config.ci.archive, workspace.claims, claim_id)
    for warning in found.warnings:
        warn(warning)
    listed = found.model_copy(update={"entries": found.entries[:limit]})
    answer(output, listed, history_lines(found, limit or RECENT_COMMITS))
