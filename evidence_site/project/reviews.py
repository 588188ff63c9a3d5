"""Reads and writes the review files under `.evidence/reviews/`."""

import uuid
from typing import NamedTuple

from pydantic import ValidationError

from evidence_site.model import limits
from evidence_site.model.config import REVIEWS_FOLDER
from evidence_site.model.errors import Refused
from evidence_site.model.platforms import portable_path
from evidence_site.model.reviews import Review, ReviewVersion1
from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.project.files import write_atomically


class ReviewFile(NamedTuple):
    """A person's stored review of a claim, and the path of its file. `review` is None if the file cannot be read."""

    path: str
    review: Review | ReviewVersion1 | None

    @property
    def claim_id(self) -> str:
        """The id that the claim had when it was reviewed. The path tells it where the file cannot be read."""
        if self.review:
            return self.review.claim
        folder, is_folder, _ = self.path.removeprefix(f"{REVIEWS_FOLDER}/").partition("/")
        return (folder if is_folder else folder.removesuffix(".json")).removeprefix("~")


def review_paths(snapshot: Snapshot) -> list[str]:
    """List the files of a revision that hold people's reviews of claims."""
    return [path for path in snapshot.files.within(REVIEWS_FOLDER) if path.endswith(".json")]


def read_review(snapshot: Snapshot, path: str) -> ReviewFile:
    """Read one review of a claim from its file. A damaged file raises nothing, since it must keep the claim from
    counting as proven and never stop a build.
    """
    try:
        text = decode(snapshot.read(path, limits.TYPED_FILE_BYTES) or b"", path)
    except Refused:
        return ReviewFile(path, None)
    for model in (Review, ReviewVersion1):
        try:
            return ReviewFile(path, model.model_validate_json(text))
        except ValidationError:
            continue
    return ReviewFile(path, None)


def refuse_ignored_reviews(checkout: Checkout) -> None:
    """Raise Refused if git would ignore a new review, which would then never count and never be committed."""
    if rule := checkout.git.rule_that_ignores(f"{REVIEWS_FOLDER}/claim/review.json"):
        raise Refused(
            f"Git ignores {REVIEWS_FOLDER}/, by {rule}, so a review would be lost. "
            "Remove that rule, or add the line `!/.evidence/` to .gitignore."
        )


def write_review(checkout: Checkout, review: Review) -> str:
    """Store a review in a new file, so that it replaces none and two branches never conflict. Return its path."""
    path = f"{REVIEWS_FOLDER}/{portable_path(review.claim)}/{review.on}-{uuid.uuid4().hex[:8]}.json"
    if checkout.relative(checkout.root / path) is None:
        raise Refused(f"{path} is behind a link that leaves the repository. Replace that with a folder.")
    write_atomically(checkout.root / path, review.to_json(), exclusive=True)
    return path
