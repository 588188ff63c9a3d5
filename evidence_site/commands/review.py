"""`review`: records that a person read a claim beside its tests."""

from collections.abc import Iterator

import click

from evidence_site.assess.reviews import Reviews, review_path
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._options import examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer
from evidence_site.model.claims import Claim
from evidence_site.model.errors import Missing, Refused, UnknownId
from evidence_site.model.reviews import Review, ReviewAnswer, ReviewNeeded
from evidence_site.model.words import count, few
from evidence_site.project.files import write_atomically
from evidence_site.render.terminal import heading, plain


@click.command(epilog=examples("review", "review lockout --note 'The test tries six passwords'", "review --all"))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Every claim that needs a review.")
@click.option("--note", "remark", metavar="TEXT", help="What you checked. It is published with the claim.")
@format_option()
@repo_option
def review(ids: tuple[str, ...], everything: bool, remark: str | None, output: str) -> None:
    """Record that you read a claim beside its tests, and that they fit.

    With no id, list what needs a review, each with what changed, and write nothing.
    """
    workspace = open_workspace()
    reviews, by_id = Reviews(workspace.declarations, workspace.inputs), workspace.claims.by_id
    if unknown := [name for name in ids if name not in by_id]:
        raise UnknownId("claim", unknown[0], by_id)
    judged = {name: reviews.of(claim) for name, claim in by_id.items()}
    reasons = {name: one.why for name, one in judged.items() if one.why}
    misquoted = {name for name, one in judged.items() if one.is_misquoted}
    if refused := [name for name in ids if name in misquoted]:
        raise Refused(f"{refused[0]}: {reasons[refused[0]]} Edit the quote first. Nothing was written.")
    chosen = dict.fromkeys([*ids, *(name for name in reasons if everything and name not in misquoted)])
    found = ReviewAnswer(written=[_write(workspace, reviews, by_id[name], remark) for name in chosen])
    for name, why in reasons.items():
        if name not in chosen and not ids:
            found.needed.append(ReviewNeeded(id=name, claim=by_id[name].claim, why=why, diff=reviews.diff(by_id[name])))
    answer(output, found, _lines(found))


def _write(workspace: Workspace, reviews: Reviews, claim: Claim, remark: str | None) -> str:
    path = review_path(claim.id)
    if workspace.checkout.relative(workspace.root / path) is None:
        raise Refused(f"{path} is behind a link that leaves the repository. Replace that with a folder.")
    if not (reviewer := workspace.git.user_name()):
        raise Missing("Git does not know who you are. Run `git config user.name NAME`, then review.")
    done = Review(claim=claim.id, by=reviewer, on=workspace.today, note=remark, read=reviews.read(claim))
    write_atomically(workspace.root / path, done.to_json())
    return path


def _lines(found: ReviewAnswer) -> Iterator[str]:
    for one in found.needed:
        yield from (f"{heading(one.id)}  {plain(one.claim)}", f"  {plain(one.why)}")
        yield from (f"    {plain(line)}" for line in one.diff)
    if found.written:
        yield f"Wrote {plain(few(found.written))}. Commit {'them' if found.written[1:] else 'it'}."
    if found.needed:
        yield f"{count(len(found.needed), 'claim')} to review. Read each with its tests, then: evidence-site review ID"
    elif not found.written:
        yield "No claim needs a review."
