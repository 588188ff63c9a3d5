"""`review`: records that a person accepts a claim's promise together with its tests."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import click

from evidence_site.assess.accepting import accept
from evidence_site.assess.assessing import Asked, assessment_of
from evidence_site.assess.judge import Judge
from evidence_site.assess.replay_plan import ReplayPlan
from evidence_site.assess.review_diffs import ReviewDiffs, Section
from evidence_site.assess.reviews import Reviews
from evidence_site.commands._help import Command
from evidence_site.commands._options import examples, format_option, from_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.model.claims import Claim
from evidence_site.model.errors import UnknownId
from evidence_site.model.remarks import NEEDS_REVIEW
from evidence_site.model.reviews import ReviewAnswer, ReviewNeeded
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import count, few
from evidence_site.render.terminal import heading, plain


@click.command(
    cls=Command, epilog=examples("review", "review lockout --note 'The test tries six passwords'", "review --all")
)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Review every claim that needs it, and every guarantee that has never been reviewed.",
)
@click.option("--note", "remark", metavar="TEXT", help="Say what you checked. This is published with the claim.")
@from_option
@format_option()
@repo_option
def review(ids: tuple[str, ...], everything: bool, remark: str | None, folders: tuple[Path, ...], output: str) -> None:
    """Record that you read a claim and its tests, and that the tests check what it says.

    Today's tests then become the claim's accepted tests. If someone edits them later, `evidence-site run` also runs
    the accepted version, and the gate fails if that fails. Commit the file that this writes.

    Without an ID, it lists the claims that need a review and what changed in them, and writes nothing.
    """
    workspace = open_workspace()
    claims = workspace.claims.by_id
    if unknown := [name for name in ids if name not in claims]:
        raise UnknownId("claim", unknown[0], claims)
    judge, choice = Asked(artifacts=folders, warn=warn).judge(workspace)
    verdicts, plan = assessment_of(judge, choice).claims, ReplayPlan(workspace.declarations, judge)
    reasons = {name: why for name in claims if (why := _why_needed(verdicts[name]))}
    never = _never_reviewed(claims, plan.reviews)
    chosen = list(dict.fromkeys(ids))
    if everything:
        chosen = list(dict.fromkeys([*chosen, *_reviewable([*reasons, *never], claims, plan.reviews)]))
    found = ReviewAnswer(written=accept(workspace.declarations, Judge.of(workspace), chosen, workspace.today, remark))
    sections: dict[str, list[Section]] = {}
    if not ids:
        diffs = ReviewDiffs(workspace.checkout, judge.comparer.inputs, plan.reviews)
        for name in _without(reasons, chosen):
            sections[name] = [*diffs.of_promise(claims[name]), *diffs.of_test_side(verdicts[name])]
            found.needed.append(_needed(claims[name], reasons[name], sections[name]))
        found.never_reviewed = _without(never, {*chosen, *reasons})
    replayed = [name for name in chosen if verdicts[name].replay]
    answer(output, found, _lines(found, sections, replayed))


def _never_reviewed(claims: Mapping[str, Claim], reviews: Reviews) -> list[str]:
    """Return the ids of the guarantees that have no review at all."""
    return [name for name, claim in claims.items() if claim.guaranteed and not reviews.files_of(name)]


def _reviewable(names: Iterable[str], claims: Mapping[str, Claim], reviews: Reviews) -> list[str]:
    """Return those of the ids for which a review can be recorded now. A misquoted claim must be edited first."""
    return [name for name in names if not reviews.why_unreviewable(claims[name])]


def _without(names: Iterable[str], unwanted: Collection[str]) -> list[str]:
    return [name for name in names if name not in unwanted]


def _needed(claim: Claim, why: str, sections: Sequence[Section]) -> ReviewNeeded:
    """Return the item that the `review` command's JSON output has for a claim that needs a review."""
    return ReviewNeeded(id=claim.id, claim=claim.claim, why=why, diff=[line for one in sections for line in one])


def _why_needed(claim: ClaimVerdict) -> str | None:
    """Return why a claim itself needs a review, or None if it does not."""
    return next((remark.detail for remark in claim.remarks if remark.kind == NEEDS_REVIEW and not remark.parts), None)


def _lines(found: ReviewAnswer, sections: Mapping[str, Sequence[Section]], replayed: Sequence[str]) -> Iterator[str]:
    yield from _needed_lines(found.needed, sections)
    if found.written:
        yield f"Wrote {plain(few(found.written))}. Commit {'them' if found.written[1:] else 'it'}."
    if replayed:
        yield (
            "Today's tests are now the accepted ones, so `run` no longer runs an earlier version for "
            f"{plain(few(replayed))}."
        )
    if found.needed:
        yield (
            f"{count(len(found.needed), 'claim')} to review. Read each with its tests, and if the tests check what "
            "it says, run: evidence-site review ID"
        )
    elif not found.written:
        yield "No claim needs a review."
    if never := found.never_reviewed:
        yield (
            f"{count(len(never), 'guarantee has', 'guarantees have')} never been reviewed: {plain(few(never))}. "
            "`evidence-site review --all` accepts them too."
        )


def _needed_lines(needed: Sequence[ReviewNeeded], sections: Mapping[str, Sequence[Section]]) -> Iterator[str]:
    """Yield each claim with its reason and its diffs. A diff that several claims share is shown only for the first."""
    shown_for: dict[Section, str] = {}
    for one in needed:
        yield f"{heading(one.id)}  {plain(one.claim)}"
        yield f"  {plain(one.why)}"
        repeated = dict.fromkeys(shown_for[section] for section in sections[one.id] if section in shown_for)
        for section in sections[one.id]:
            if section not in shown_for:
                shown_for[section] = one.id
                yield from (f"    {plain(line)}" for line in section)
        if repeated:
            yield f"    See the changes shown for {plain(few([*repeated]))}."
