"""`draft`: appends planned claims."""

from collections.abc import Iterator
from pathlib import Path

import click

from evidence_site.adopt.drafting import draft_from_tests
from evidence_site.adopt.drafts import FEW_DRAFTS, TOO_FEW, first_document
from evidence_site.adopt.quoting import document_place, draft_from_documents
from evidence_site.commands._options import FILE, editing, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer
from evidence_site.model.drafted import Drafted
from evidence_site.model.words import count
from evidence_site.render.terminal import plain


@click.command(
    epilog=examples("draft README.md", "draft tests/auth --limit 5", "draft tests/test_login.py::test_lockout")
)
@click.argument("places", nargs=-1, metavar="[DOCUMENT_TEST_OR_FOLDER]...")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="At most this many.")
@click.option("--into", type=FILE, metavar="CLAIMS_FILE", help="Where they go.  [default: the first of `claims`]")
@format_option()
@repo_option
def draft(places: tuple[str, ...], limit: int, into: Path | None, output: str) -> None:
    """Append planned claims that quote a document, or that stand for tests which none names.

    From a document it takes what is open or reads as a promise, with candidate tests in a comment. From tests it takes
    those whose own words make a sentence. It runs no test.
    """
    with editing():
        workspace = open_workspace()
        documents = [*filter(None, (document_place(workspace, place) for place in places))]
        if documents and len(documents) < len(places):
            raise click.UsageError("Name documents or tests, and not both.")
        if documents:
            drafted = draft_from_documents(workspace, documents, limit, into)
        else:
            drafted = draft_from_tests(workspace, places, limit, into)
    steps = _quoting_steps(drafted) if documents else _test_steps(drafted, first_document(workspace))
    answer(output, drafted, map(plain, [*_added_lines(drafted), *steps]))


def _added_lines(drafted: Drafted) -> Iterator[str]:
    yield from (f"  {claim.id}  {claim.claim}" for claim in drafted.claims)
    if drafted.claims:
        yield f"Added {count(len(drafted.claims), 'planned claim')} to {drafted.written[0]}."


def _quoting_steps(drafted: Drafted) -> Iterator[str]:
    if not drafted.claims:
        yield "Nothing there is open or reads as a promise that no claim quotes, so nothing was written."
        return
    if drafted.unnamed:
        yield f"{count(drafted.unnamed, 'other sentence')} could be drafted too."
    yield "Give each that you promise its `test`, and `status: guaranteed`. Delete the others."


def _test_steps(drafted: Drafted, document: str) -> Iterator[str]:
    if drafted.unnamed:
        yield f"{count(drafted.unnamed, 'other test has', 'other tests have')} no claim."
        yield from [TOO_FEW.format(document)] if len(drafted.claims) < FEW_DRAFTS else ()
    if not drafted.claims:
        yield (
            "Nothing was written."
            if drafted.unnamed
            else "There is no test that no claim names, so nothing was written."
        )
        return
    if not any(claim.implementation for claim in drafted.claims):
        yield "No local run has shown what these tests use, so name each `implementation` yourself."
    yield "Reword them, commit, then run `evidence-site run --needed`."
