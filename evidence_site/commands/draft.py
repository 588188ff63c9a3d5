"""The `draft` command, which appends planned claims."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from evidence_site.adopt.candidates import CandidateTests
from evidence_site.adopt.drafts import FEW_DRAFTS, TOO_FEW, first_document, unclaimed_tests
from evidence_site.adopt.from_documents import (
    UNQUOTABLE,
    append_quoting_claims,
    document_place,
    most_binding_first,
    unquotable_lines,
    unquoted_sentences,
)
from evidence_site.adopt.from_tests import Drafter
from evidence_site.catalog.editing import EditedFile, claims_file_for, save
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._options import FILE, editing, examples, format_option, repo_option
from evidence_site.commands._output import answer
from evidence_site.model.drafted import Drafted
from evidence_site.model.words import count
from evidence_site.project.ledger import read_ledger
from evidence_site.render.terminal import plain


@click.command(
    epilog=examples("draft README.md", "draft tests/auth --limit 5", "draft tests/test_login.py::test_lockout")
)
@click.argument("places", nargs=-1, metavar="[DOCUMENT_TEST_OR_FOLDER]...")
@click.option(
    "--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="Add at most this many claims."
)
@click.option(
    "--into",
    type=FILE,
    metavar="CLAIMS_FILE",
    help="The claims file to add them to.  [default: the first that `claims` names in evidence.toml]",
)
@format_option()
@repo_option
def draft(places: tuple[str, ...], limit: int, into: Path | None, output: str) -> None:
    """Add planned claims to the claims file, for you to finish by hand.

    From a document, it quotes the requirements and promises that have no claim yet, and suggests tests in a comment.
    From tests that no claim names, it takes those whose docstring or title is a sentence, and any that you name one
    by one. It runs no test.
    """
    with editing() as workspace:
        spec_paths = workspace.spec_paths()
        parsed = (document_place(workspace.checkout, workspace.runners, spec_paths, place) for place in places)
        documents = [part for part in parsed if part]
        if documents and len(documents) < len(places):
            raise click.UsageError("Name documents or tests, and not both.")
        if documents:
            drafted = _draft_from_documents(workspace, documents, limit, into)
        else:
            ledger = read_ledger(workspace.checkout, workspace.config.ledger)
            drafted = drafter_for(workspace, places, into).draft(places, limit, ledger)
    steps = _quoting_steps(drafted) if documents else _test_steps(drafted, first_document(spec_paths))
    answer(output, drafted, map(plain, [*_added_lines(drafted), *steps]))


def drafter_for(workspace: Workspace, places: Sequence[str] = (), into: Path | None = None) -> Drafter:
    """Prepare to propose claims for the tests that no claim names, within the files and folders `places` or else in the
    whole repository.
    """
    checkout, runners = workspace.checkout, workspace.runners
    unclaimed = unclaimed_tests(checkout, runners, workspace.routes_covering, places)
    path = claims_file_for(checkout, workspace.config, into)
    return Drafter(checkout, runners, workspace.inputs, workspace.claims.by_id, path, unclaimed)


def _draft_from_documents(workspace: Workspace, parts: Sequence[FilePart], limit: int, into: Path | None) -> Drafted:
    checkout, claims = workspace.checkout, workspace.claims.by_id
    file = EditedFile(checkout, claims_file_for(checkout, workspace.config, into))
    sentences = unquoted_sentences(parts, claims.values(), workspace.inputs, workspace.config.specs)
    quotable = most_binding_first([one for one in sentences if one.quote])
    added = append_quoting_claims(file, quotable[:limit], claims, CandidateTests(workspace.runners, checkout))
    unquotable, written = unquotable_lines(sentences) or None, save(checkout, [file])
    return Drafted(claims=added, unnamed=len(quotable) - len(added), unquotable=unquotable, written=written)


def _added_lines(drafted: Drafted) -> Iterator[str]:
    yield from (f"  {claim.id}  {claim.claim}" for claim in drafted.claims)
    if drafted.claims:
        yield f"Added {count(len(drafted.claims), 'planned claim')} to {drafted.written[0]}."


def _quoting_steps(drafted: Drafted) -> Iterator[str]:
    """Yield the advice to print after `draft` has added claims that quote documents."""
    if drafted.unquotable:
        yield UNQUOTABLE
        yield from (f"  {line}" for line in drafted.unquotable)
    if not drafted.claims:
        other = "other" if drafted.unquotable else "new"
        yield f"No {other} requirement or promise was found, so nothing was written."
        yield 'To add a sentence that was missed, use `evidence-site link FILE --quote "SENTENCE" --test TEST`.'
        return
    if drafted.unnamed:
        yield f"{count(drafted.unnamed, 'other sentence')} could be drafted too."
    yield "Choose their tests with `evidence-site link`, or give each its `test` and `status: guaranteed` yourself."


def _test_steps(drafted: Drafted, document: str) -> Iterator[str]:
    """Yield the advice to print after `draft` has added claims for tests. `document` is the one to suggest as a source
    of claims if few tests were suitable.
    """
    if drafted.unnamed:
        yield f"{count(drafted.unnamed, 'other test has', 'other tests have')} no claim."
        if len(drafted.claims) < FEW_DRAFTS:
            yield TOO_FEW.format(document)
    if not drafted.claims:
        yield ("Nothing was written." if drafted.unnamed else "Every test has a claim already, so nothing was written.")
        return
    if not any(claim.implementation for claim in drafted.claims):
        yield "These claims have no `implementation`. Add that key yourself, naming the code that keeps each promise."
    yield "Reword them, commit, then run `evidence-site run --needed`."
