"""The `link` command, which makes a promise a guarantee by giving it its tests."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from evidence_site.adopt.drafts import first_document
from evidence_site.adopt.from_documents import UNQUOTABLE, Unquoted, document_place, unquotable_lines
from evidence_site.adopt.linking import (
    OpenPromise,
    claims_quoting,
    file_naming,
    has_source_in,
    open_promises,
    promise_of,
    sentence_at,
    unsettled_claims,
)
from evidence_site.catalog.editing import claims_file_for
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._link_dialogue import Dialogue, Move
from evidence_site.commands._link_saving import Answer, ReviewedAnswer, existing_test, save_answer, save_with_review
from evidence_site.commands._options import FILE, editing, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer, note, warn
from evidence_site.model.claims import GUARANTEED, PLANNED
from evidence_site.model.errors import Missing, Refused, UnknownId
from evidence_site.model.linked import Linked
from evidence_site.model.words import count, few
from evidence_site.project.documents import is_document
from evidence_site.project.reviews import refuse_ignored_reviews
from evidence_site.render.terminal import plain

_EXIT_INTERRUPTED = 130
_WITHOUT_QUESTIONS = """\
`link` asks its questions only at a terminal. These forms ask none:
  evidence-site link FILE --quote TEXT --test TEST [--id ID]   adds a guarantee that quotes the document
  evidence-site link ID --test TEST                            gives a claim its tests, and makes it a guarantee
`evidence-site draft FILE` finds the promises of a document, each with candidate tests."""
_THEN_RUN = "Commit, then run `evidence-site run`."


@click.command(
    epilog=examples(
        "link README.md",
        "link README.md --quote 'Five wrong passwords lock the account.' --test tests/test_login.py::test_lockout",
        "link lockout --test tests/test_login.py::test_lockout",
    )
)
@click.argument("target", required=False, metavar="[FILE_OR_ID]")
@click.option(
    "--quote",
    metavar="TEXT",
    help="The promise to guarantee: one or more whole sentences, as they stand in the document.",
)
@click.option(
    "--test",
    "tests",
    multiple=True,
    metavar="TEST",
    help="The test that checks it, as FILE or FILE::CASE. Repeat it for several.",
)
@click.option("--id", "new_id", metavar="ID", help="The id to give the new guarantee.  [default: made from its words]")
@click.option(
    "--into",
    type=FILE,
    metavar="CLAIMS_FILE",
    help="The claims file to add new claims to.  [default: the first that `claims` names in evidence.toml]",
)
@format_option()
@repo_option
def link(
    target: str | None, quote: str | None, tests: tuple[str, ...], new_id: str | None, into: Path | None, output: str
) -> None:
    """Turn a promise into a guarantee, by choosing the test that checks it.

    Given a document, it shows each sentence that reads as a promise, with tests that may check it, and asks you to
    choose. Each answer is saved as a claim, together with your review of it.

    With --test it asks nothing and records no review. Give it a document and --quote to add a guarantee, or the id of
    a claim to make that claim a guarantee.
    """
    if quote is not None and not (quote.strip() and target and tests):
        raise click.UsageError("--quote needs its text, the FILE that has it, and a --test.")
    if new_id is not None and quote is None:
        raise click.UsageError("--id names a new guarantee, so it needs --quote. For a claim, use `link ID --test`.")
    if tests and not target:
        raise click.UsageError("--test needs a claim's ID, or a FILE and --quote.")
    if target and tests:
        linked = _link_without_questions(target, quote, tests, new_id, into)
        answer(output, linked, map(plain, _linked_lines(linked)))
    elif output == "text" and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        _link_at_terminal(target, into)
    else:
        raise click.UsageError(_WITHOUT_QUESTIONS)


def _link_without_questions(
    target: str, quote: str | None, tests: Sequence[str], new_id: str | None, into: Path | None
) -> Linked:
    with editing() as workspace:
        subject: str | Unquoted = target
        if quote is not None:
            subject = _quoted_subject(workspace, target, quote, new_id)
        elif target not in workspace.claims.by_id and is_document(target.partition("#")[0]):
            raise click.UsageError(f"Say which sentence of {plain(target)} the test checks, with --quote.")
        keys = list(dict.fromkeys(existing_test(workspace, test) for test in tests))
        naming = None
        if new_id and isinstance(subject, str):
            declared_in = workspace.claims.places[subject].file
            generated = {workspace.config.site.index, *workspace.own_files}
            naming = file_naming(subject, declared_in, generated, workspace.checkout)
        linked = save_answer(workspace, subject, Answer(keys), into, None if naming else new_id)
    if naming:
        warn(f"The planned claim with that quote keeps its id {linked.id}, because {naming} names it.")
    return linked


def _quoted_subject(workspace: Workspace, target: str, quote: str, new_id: str | None) -> str | Unquoted:
    """Return the sentence that --quote gives, or the id of the planned claim that quotes it already."""
    claims = workspace.claims.by_id
    sentence = sentence_at(_document(workspace, target), quote, workspace.inputs, workspace.config.specs)
    quoting = claims_quoting(sentence, claims.values(), workspace.inputs)
    planned = [claim.id for claim in quoting if claim.status == PLANNED]
    if new_id in claims:
        raise Refused(f"There is a claim {new_id} already. Choose another --id, or use `link {new_id} --test TEST`.")
    settled = next((claim.id for claim in quoting if claim.status != PLANNED), None)
    if settled and not new_id:
        raise Refused(f"{settled} quotes that already. Use `link {settled} --test TEST`, or add another with --id.")
    return planned[0] if planned else sentence


def _document(workspace: Workspace, typed: str, what: str = "document") -> FilePart:
    """Return the document or section that the user typed. Raises UnknownId, with the nearest, if there is none."""
    if part := document_place(workspace.checkout, workspace.runners, workspace.spec_paths(), typed):
        return part
    raise UnknownId(what, typed, [*filter(is_document, workspace.checkout.files), *workspace.claims.by_id])


def _linked_lines(linked: Linked) -> Iterator[str]:
    yield f"{linked.id} is guaranteed by {few(linked.test)}. Wrote {few(linked.written)}."
    if not linked.implementation:
        yield "The claim has no `implementation`. Add that key yourself, naming the code that keeps the promise."
    yield (
        f"{_THEN_RUN} Once a person has read the claim and its tests, they can record a review: evidence-site "
        f"review {linked.id}"
    )


def _link_at_terminal(target: str | None, into: Path | None) -> None:
    """Ask at the terminal which tests prove each documented statement that has none, and save each answer at once."""
    workspace = open_workspace()
    # Whatever would keep an answer from being saved is refused before the first question.
    claims_file_for(workspace.checkout, workspace.config, into)
    workspace.checkout.require_head()
    refuse_ignored_reviews(workspace.checkout)
    if not (reviewer := workspace.git.user_name()):
        raise Missing("Git does not know who you are. Run `git config user.name NAME`, then try again.")
    promises = _promises(workspace, target)
    if not promises:
        note(
            "No sentence was found that reads as a promise and has no claim yet. To link any other sentence, use "
            "`link FILE --quote TEXT --test TEST`."
        )
        return
    note(f"{count(len(promises), 'open promise')}. Each answer is saved at once, with a review by {reviewer}.")
    saved: dict[int, ReviewedAnswer] = {}
    try:
        _ask_each(Dialogue(workspace), promises, into, saved)
    except EOFError:
        note(" ")
    except (KeyboardInterrupt, click.Abort):
        note("\n".join([" ", *_summary([one.linked for one in saved.values()])]))
        raise SystemExit(_EXIT_INTERRUPTED) from None
    note("\n".join(_summary([one.linked for one in saved.values()])))


def _promises(workspace: Workspace, target: str | None) -> list[OpenPromise]:
    """List the statements for `link` to ask about: the one claim that `target` names, or those without a test in one
    document or in all.
    """
    claims, inputs, routes = workspace.claims.by_id, workspace.inputs, workspace.routes
    if target is not None and target in claims:
        return [promise_of(claims[target], routes[target], inputs)]
    unsettled = unsettled_claims(claims.values(), routes)
    if target is None:
        paths = workspace.spec_paths() or [first_document([])]
        parts = [FilePart(path, "", is_section=True) for path in paths if path in workspace.checkout.files]
    else:
        parts = [_document(workspace, target, "document or claim")]
        unsettled = [claim for claim in unsettled if has_source_in(claim, parts[0], inputs)]
    found = open_promises(parts, claims.values(), inputs, workspace.config.specs)
    sentences = [one.subject for one in found if isinstance(one.subject, Unquoted)]
    if unquotable := unquotable_lines(sentences):
        note("\n  ".join([UNQUOTABLE, *unquotable]))
    quotable = [one for one, sentence in zip(found, sentences, strict=True) if sentence.quote]
    return [*(promise_of(claim, routes[claim.id], inputs) for claim in unsettled), *quotable]


def _ask_each(
    dialogue: Dialogue, promises: Sequence[OpenPromise], into: Path | None, saved: dict[int, ReviewedAnswer]
) -> None:
    """Ask which tests prove each of the statements `promises`, and keep in `saved` each answer that was written to
    disk, by the statement's index.
    """
    index = 0
    while index < len(promises):
        reply = dialogue.ask(promises[index], f"{index + 1}/{len(promises)}")
        if reply is Move.STOP:
            return
        try:
            if isinstance(reply, Answer):
                with _uninterrupted(), editing() as workspace:
                    saved[index] = save_with_review(workspace, promises[index].subject, reply, into)
                note(f"Saved {saved[index].linked.id} as {reply.status}.")
                index += 1
            elif reply is Move.SKIP:
                index += 1
            elif saved:
                with _uninterrupted(), editing():
                    saved[max(saved)].undo()
                    index, undone = saved.popitem()
                note(f"Took back the answer for {undone.linked.id}.")
            else:
                note("There is no answer to undo.")
        except (Refused, Missing) as error:
            note(f"error: {error}")


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, for git's processes too, so that an answer is never half saved."""
    if sys.platform == "win32":
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _summary(saved: Sequence[Linked]) -> Iterator[str]:
    if not saved:
        yield "Nothing was written."
        return
    guarantees = [one for one in saved if one.status == GUARANTEED]
    waivers = f" and {count(len(saved) - len(guarantees), 'waiver')}" if len(guarantees) < len(saved) else ""
    yield f"Saved {count(len(guarantees), 'guarantee')}{waivers}, each with your review. {_THEN_RUN}"
    if lacking := [one.id for one in guarantees if not one.implementation]:
        yield f"Add an `implementation` to {few(lacking)} yourself, naming the code that keeps the promise."
