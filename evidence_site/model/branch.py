"""The format of `diff`'s answer: how a branch changes the claims, compared with its merge base."""

from datetime import date
from typing import Literal

from pydantic import Field

from evidence_site.model.archive import StateChange
from evidence_site.model.base import Document
from evidence_site.model.immutable import Items
from evidence_site.model.replays import ReplayVerdict
from evidence_site.model.specs import Standing
from evidence_site.model.states import State, Word
from evidence_site.model.verdicts import Remark


class ClaimChange(Document):
    """How a branch changes one claim: its wording, the files that it depends on, and its tests."""

    before: str | None = Field(default=None, description="The sentence at the merge base.")
    after: str | None = None
    status: str
    state: State | None = None
    verdict: Word | None = None
    remarks: Items[Remark] | None = None
    changed: list[str] = Field(description="Its inputs that the branch changes.")
    observed: list[str] | None = Field(default=None, description="Those of `changed` that only its reach names.")
    uncleared: list[str] | None = Field(default=None, description="Some other changes that its tests may depend on.")
    alerts: list[str] = Field(description="How a guarantee was weakened, or pointed at another test.")
    new_skips: list[str] | None = Field(default=None, description="Skipped, and not known to be so at the base.")
    replay: ReplayVerdict | None = None
    test_side: list[str] | None = Field(default=None, description="The changed files of its tests, data and settings.")
    test_side_diff: list[str] | None = Field(default=None, description="Their changed lines, unless a replay passed.")
    promise_diff: list[str] | None = Field(default=None, description="The changed lines of its promise.")
    unchecked: str | None = Field(default=None, description="Why its earlier tests were not run on this code.")


class ReviewChange(Document):
    """A review that a branch adds, edits or deletes. `by` and `on` are absent if its file cannot be read."""

    path: str
    change: Literal["deleted", "edited", "added"]
    claim: str
    by: str | None = None
    on: date | None = None
    note: str | None = None


class DocumentChange(Document):
    """A requirement in a specification that a branch adds, rewords, removes or leaves without a claim.

    If `section` is set, it is a new section that no claim is about.
    """

    path: str
    line: int | None = None
    text: str
    before: str | None = None
    standing: Standing | None = None
    section: str | None = None
    weaker: Literal["softened", "removed"] | None = Field(default=None, description="It binds less, or is gone.")


class BranchDiff(Document):
    """All that a branch changes about the claims. The lists hold claim ids, and `claims` has the details."""

    version: Literal[1] = 1
    base: str
    merge_base: str
    added: list[str]
    removed: list[str]
    reworded: list[str]
    affected: list[str]
    weakened: list[str]
    retargeted: list[str]
    newly_skipped: list[str] = Field(default_factory=list)
    replay_failed: list[str] = Field(default_factory=list, description="Their accepted tests fail on this code.")
    accepted_anew: list[str] = Field(
        default_factory=list, description="The branch changes their promise or test side, and adds a review of that."
    )
    promise_changed: list[str] = Field(
        default_factory=list, description="Other guarantees whose promise changed in more than its sentence."
    )
    unchecked: list[str] = Field(default_factory=list, description="Their test side changed, and no replay ran.")
    replay_passed: list[str] = Field(
        default_factory=list, description="Their test side changed, and the accepted tests pass too."
    )
    test_side: list[str] = Field(default_factory=list, description="The changed files of every runner's test side.")
    reviews: list[ReviewChange] = Field(default_factory=list)
    orphaned_reviews: list[str] = Field(default_factory=list, description="Review files that match no claim.")
    weakened_settings: list[str] = Field(default_factory=list, description="How the settings now demand less.")
    commands: list[str]
    claims: dict[str, ClaimChange]
    proved_again: list[str] = Field(default_factory=list, description="Affected claims that the given run proves.")
    documents: list[DocumentChange] = Field(default_factory=list)
    verdicts: list[StateChange] = Field(
        default_factory=list, description="Every claim whose verdict is not the base's."
    )
    base_has_results: bool = Field(default=False, description="A run is recorded that speaks for the merge base.")
    not_compared: str | None = Field(default=None, description="Why the merge base could not be judged.")
