"""`challenge`."""

from pathlib import Path

import click

from evidence_site.cli.common import FILE, answer, examples, format_option, note, open_workspace, repo_option, warn
from evidence_site.errors import EXIT_FINDING

_EXIT_INTERRUPTED = 130


@click.command(epilog=examples("challenge", "challenge lockout --again", "challenge --out results --budget 300"))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Try this many breaks at once. The tests must then share no port or database.  [default: 1]",
)
@click.option("--budget", type=click.FloatRange(0), metavar="SECONDS", help="Stop after this long, and name the rest.")
@click.option(
    "--memory", type=click.IntRange(1), default=2048, metavar="MIB", help="What one job may take.  [default: 2048]"
)
@click.option("--runner", metavar="NAME", help="Only the claims that have a test of this runner.")
@click.option("--again", is_flag=True, help="Also the claims whose results still hold.")
@click.option("--out", type=FILE, metavar="DIR", help="Leave the results here, for `collect`.")
@format_option()
@repo_option
def challenge(
    ids: tuple[str, ...],
    jobs: int,
    budget: float | None,
    memory: int,
    runner: str | None,
    again: bool,
    out: Path | None,
    output: str,
) -> None:
    """Break each claim's code in a scratch copy, and see whether its tests notice.

    By default it takes every guarantee whose strength is not known. It exits 10 if one is `hollow` or `misses`.

    It runs your tests against broken code, so put `challenge: false` on a claim whose tests act on anything real.
    """
    from evidence_site.challenging.campaign import Bounds
    from evidence_site.commands import challenging
    from evidence_site.presentation.challenge_text import challenge_lines

    found = challenging.challenge(
        open_workspace(), ids, Bounds(jobs, budget, memory), warn, again=again, runner=runner, out=out
    )
    answer(output, found, challenge_lines(found, every_survivor=bool(ids)))
    if found.interrupted:
        note("Interrupted. What was finished is kept, and `evidence-site challenge` goes on from there.", err=True)
        raise SystemExit(_EXIT_INTERRUPTED)
    if found.weak_guarantees:
        raise SystemExit(EXIT_FINDING)
