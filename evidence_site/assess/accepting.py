"""Records reviews: what a person accepts of a claim, as it is in the working tree."""

from collections.abc import Sequence
from datetime import date

from evidence_site.assess.accepted_tests import accepted_tests_of
from evidence_site.assess.judge import Judge
from evidence_site.assess.replay_plan import ReplayPlan
from evidence_site.catalog.declarations import Declarations
from evidence_site.model.config import CONFIG_PATH
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.reviews import Review
from evidence_site.project.reviews import refuse_ignored_reviews, write_review


def accept(declared: Declarations, judge: Judge, ids: Sequence[str], today: date, note: str | None = None) -> list[str]:
    """Write a review of each of these claims in the name of git's user, and return the paths of the new files.

    `judge` must judge the working tree. Nothing is written if any of the claims cannot be reviewed.
    """
    if not ids:
        return []
    checkout, plan = judge.edits.checkout, ReplayPlan(declared, judge)
    if not (reviewer := checkout.git.user_name()):
        raise Missing("Git does not know who you are. Run `git config user.name NAME`, then try again.")
    refuse_ignored_reviews(checkout)
    edited, reviews = [*judge.edits.uncommitted, *judge.edits.as_written], []
    for claim in (declared.claims.by_id[claim_id] for claim_id in ids):
        if why := plan.reviews.why_unreviewable(claim):
            raise Refused(f"{claim.id}: {why} Nothing was written.")
        tests, earlier = [*accepted_tests_of(declared, claim.id, plan.reviews.tests)], plan.reviews.files_of(claim.id)
        runners = [declared.runners.by_name[name] for name in sorted({test.runner for test in tests})]
        sides = {runner.name: plan.accepted.side(runner.name) for runner in runners}
        is_edited = CONFIG_PATH in edited or any(side.is_decided_by(path) for side in sides.values() for path in edited)
        review = Review(
            claim=claim.id,
            by=reviewer,
            on=today,
            note=note,
            sequence=max((file.review.sequence + 1 for file in earlier if isinstance(file.review, Review)), default=0),
            commit=checkout.head,
            committed=not is_edited,
            promise=plan.reviews.promise_of(claim),
            tests=tests,
            sides={name: side.accepted for name, side in sides.items()},
            follows=[file.path for file in earlier if file.review is None or file.claim_id != claim.id],
        )
        reviews.append(review)
    return [write_review(checkout, review) for review in reviews]
