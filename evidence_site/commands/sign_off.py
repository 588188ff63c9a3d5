"""`sign-off`: records a procedure that a person carried out."""

from pathlib import Path
from typing import Literal

import click

from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.record.sign_offs import file_sign_off
from evidence_site.render.terminal import plain


@click.command("sign-off", epilog=examples("sign-off checks/restore.md --outcome pass --attach restore.log"))
@click.argument("procedure", type=FILE)
@click.option(
    "--outcome",
    required=True,
    type=click.Choice(["pass", "fail"], case_sensitive=False),
    help="Whether the procedure passed or failed.",
)
@click.option("--note", metavar="TEXT", help="Say what you saw. This is published with the claim.")
@click.option(
    "--attach", multiple=True, type=FILE, help="A file to keep with the result, such as a log. Repeat it for several."
)
@format_option()
@repo_option
def sign_off(
    procedure: Path, outcome: Literal["pass", "fail"], note: str | None, attach: tuple[Path, ...], output: str
) -> None:
    """Record the result of a check that you carried out by hand, on the checked-out commit.

    PROCEDURE is a Markdown file under checks/ that lists the steps. A claim names that file as its test.
    """
    path, made = file_sign_off(open_workspace(), procedure, outcome, note, attach)
    if not made.claims:
        warn(f"no claim names {made.procedure} as its test, so this sign-off supports none.")
    lines = [f"{made.by} signed off {made.procedure}: {outcome}.", *(f"  {c}: {s}" for c, s in made.claims.items())]
    answer(output, made, map(plain, [*lines, f"Wrote {path}. Commit it{' with its folder' if attach else ''}."]))
