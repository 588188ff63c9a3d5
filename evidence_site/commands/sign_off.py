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
@click.option("--outcome", required=True, type=click.Choice(["pass", "fail"], case_sensitive=False))
@click.option("--note", metavar="TEXT", help="What you saw. It is published.")
@click.option("--attach", multiple=True, type=FILE, help="A file to keep with it, such as a log.")
@format_option()
@repo_option
def sign_off(
    procedure: Path, outcome: Literal["pass", "fail"], note: str | None, attach: tuple[Path, ...], output: str
) -> None:
    """Record that you carried out a procedure by hand, on the checked-out commit."""
    path, made = file_sign_off(open_workspace(), procedure, outcome, note, attach)
    if not made.claims:
        warn(f"no claim names {made.procedure} as its test, so this sign-off supports none.")
    lines = [f"{made.by} signed off {made.procedure}: {outcome}.", *(f"  {c}: {s}" for c, s in made.claims.items())]
    answer(output, made, map(plain, [*lines, f"Wrote {path}. Commit it{' with its folder' if attach else ''}."]))
