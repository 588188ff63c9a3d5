"""`draft`: appends planned claims."""

from collections.abc import Iterator
from pathlib import Path

import click

from evidence_site.adopt.drafting import draft_from_tests
from evidence_site.commands._options import FILE, editing, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer
from evidence_site.model.drafted import Drafted
from evidence_site.model.words import count
from evidence_site.render.terminal import plain


@click.command(epilog=examples("draft", "draft tests/auth --limit 5", "draft tests/test_login.py::test_lockout"))
@click.argument("places", nargs=-1, metavar="[TEST_OR_FOLDER]...")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="At most this many.")
@click.option("--into", type=FILE, metavar="CLAIMS_FILE", help="Where they go.  [default: the first of `claims`]")
@format_option()
@repo_option
def draft(places: tuple[str, ...], limit: int, into: Path | None, output: str) -> None:
    """Append planned claims for tests that none names.

    Each sentence comes from its test's docstring, title or name, and `implementation` from what the test used in the
    last `run`. It runs no test.
    """
    with editing():
        drafted = draft_from_tests(open_workspace(), places, limit, into)
    answer(output, drafted, map(plain, _drafted_lines(drafted)))


def _drafted_lines(drafted: Drafted) -> Iterator[str]:
    if not drafted.claims:
        yield "There is no test that no claim names, so nothing was written."
        return
    for claim in drafted.claims:
        yield f"  {claim.id}  {claim.claim}"
    yield f"Added {count(len(drafted.claims), 'planned claim')} to {drafted.written[0]}."
    if drafted.unnamed:
        yield f"{count(drafted.unnamed, 'other test has', 'other tests have')} no claim."
    if not any(claim.implementation for claim in drafted.claims):
        yield "No local run has shown what these tests use, so name each `implementation` yourself."
    yield "Reword them, commit, then run `evidence-site run --needed`."
