"""Defines the files on the archive's git branch, which keeps past CI runs and releases, and the answers about them."""

from datetime import date
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evidence_site.model.artifact import PublicationState
from evidence_site.model.base import Document, Stored
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.ledger import CiRun
from evidence_site.model.states import State, Word, totals_by_word
from evidence_site.model.words import count, few, short

LETTERS = dict(zip(State, "pisfnut", strict=True))
# Proven, with something beside it that withholds the green, such as a test that cannot fail.
QUALIFIED = "q"
NAME_LENGTH = 100
RELEASE_NAME = r"^[A-Za-z0-9_](?:[A-Za-z0-9_+@-]|[./][A-Za-z0-9_])*$"

_QUALIFIED_GUARANTEES = "Of those in the state `proven`, how many were unconfirmed."

CommitName = Annotated[str, Field(pattern=r"^(?:[0-9a-f]{40}|[0-9a-f]{64})$")]


class Roster(Stored):
    """The ids of all claims at a commit, with digests of their wording. Runs share one until a claim changes."""

    version: Literal[1] = 1
    ids: list[str]
    wordings: list[str] = Field(description="For each id, the first 16 digits of its sentence's SHA-256.")
    prose: list[str] | None = Field(
        default=None, description="The same, of each sentence without its markup and its kind of quotation marks."
    )

    def wordings_by_id(self) -> dict[str, frozenset[str]]:
        """Return the digests of each claim's sentence. Two sentences that share a digest are worded alike."""
        digests = map(frozenset, zip(self.wordings, self.prose or self.wordings, strict=True))
        return dict(zip(self.ids, digests, strict=True))

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if not len(self.ids) == len(self.wordings) == len(self.prose or self.wordings):
            raise ValueError("ids and wordings differ in number")
        return self


class Entry(Stored):
    """The archived verdicts of one CI run, as one letter for each claim."""

    version: Literal[1] = 1
    commit: CommitName
    run: CiRun | None = None
    produced_at: str
    sequence: int = Field(default=0, description="How many entries its commit had before it.")
    state: PublicationState
    roster: str = Field(pattern="^[0-9a-f]{64}$", description="The SHA-256 of the file that lists the claims.")
    states: str = Field(
        pattern="^[pisfnutqPISFNUTQ]*$",
        description="A letter for each claim of the roster, in upper case for a guarantee: "
        + ", ".join(f"{letter} {state}" for state, letter in LETTERS.items())
        + f", {QUALIFIED} proven but unconfirmed",
    )
    flaky: list[str] = Field(default_factory=list, description="The claims whose test passed only on a retry.")
    withheld: list[str] | None = Field(default=None, description="Those `inputs_unchanged` that a remark withholds.")


class Archived(Document):
    """The output of the `archive` command: which CI runs it added to which git branch."""

    version: Literal[1] = 1
    branch: str
    commits: list[str]
    added: int = Field(description="Entries that the archive did not have yet.")
    pushed: bool


class Point(Document):
    """One archived CI run in a history: with one claim's verdict or the totals of all guarantees."""

    commit: str
    produced_at: str
    run: CiRun | None = None
    publication: PublicationState
    gap: int = Field(description="Commits with no entry between this one and the next newer entry, or HEAD.")
    state: State | None = Field(default=None, description="Of the one claim.")
    verdict: Word | None = Field(default=None, description="Of the one claim.")
    qualified: bool | None = Field(default=None, description="Its verdict was `unconfirmed`.")
    flaky: bool | None = None
    reworded: bool | None = None
    guarantees: dict[State, int] | None = Field(default=None, description="How many were in each state.")
    qualified_guarantees: int | None = Field(default=None, description=_QUALIFIED_GUARANTEES)
    verdicts: dict[Word, int] | None = Field(default=None, description="How many guarantees had each verdict.")


class CommitRange(Document):
    """A range of git commits, which excludes `after` and includes `until`."""

    after: str
    until: str


class ClaimHistory(Document):
    """A summary of one claim's past: since when it has held, and when it last failed or was reworded."""

    id: str
    runs: int
    holds_since: Point | None = Field(
        default=None, description="The oldest entry since which every entry supports it, as it is worded now."
    )
    gaps_since: int = Field(default=0, description="Commits since then that have no entry, of which nothing is known.")
    last_failed: Point | None = None
    broke: CommitRange | None = Field(default=None, description="Where it last went from passing to failing.")
    last_reworded: Point | None = None
    flaky: int = Field(description="Commits at which it both failed and passed, or passed only on a retry.")


class StateChange(Document):
    """One claim whose verdict differs between two runs."""

    id: str
    before: State
    after: State
    was_withheld: bool = Field(description="A remark kept the earlier state from supporting it.")
    withheld: bool


class Changes(Document):
    """The claims that were added, removed, reworded or changed their verdict between two runs or releases."""

    span: CommitRange
    added: list[str]
    removed: list[str]
    reworded: list[str]
    withdrawn: list[str] = Field(description="Guarantees that are none any more.")
    promoted: list[str] = Field(description="Claims that were there, and have become guarantees.")
    other_status: list[str] = Field(
        description="Claims that went from one other status to another. Releases keep that, and archived runs do not."
    )
    lost: list[str] = Field(description="Guarantees that were supported, and are not.")
    broken: list[str] = Field(description="Those of the lost that are failing.")
    gained: list[str] = Field(description="Guarantees that are supported, and were not or were no guarantees.")
    changed: list[StateChange] = Field(description="Claims of any status whose state or green changed.")


class HistoryAnswer(Document):
    """The output of the `history` command."""

    version: Literal[1] = 1
    branch: str
    claim: ClaimHistory | None = None
    entries: list[Point] = Field(description="Newest first, along the first parents of HEAD.")
    changes: Changes | None = Field(default=None, description="Since the previous commit that has an entry.")
    warnings: list[str]


class FrozenClaim(Stored):
    """A claim and its verdict, as a release's summary keeps them."""

    id: str
    claim: str
    status: str
    state: State
    withheld: bool | None = Field(default=None, description="A remark kept the state from supporting it.")
    verdict: Word | None = Field(default=None, description="Releases of earlier versions do not have it.")


class ShippedFile(Stored):
    """A file that was attached to a release, such as the built program."""

    name: str
    sha256: str
    bytes: int
    included: bool = Field(description="The file itself is in the release, below shipped/.")


class Release(Stored):
    """The summary of a release, which is stored in its zip as `release.json`."""

    version: Literal[1] = 1
    name: str = Field(pattern=RELEASE_NAME, max_length=NAME_LENGTH)
    commit: CommitName
    frozen_at: str = Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
    as_of: date = Field(description="The day by which sign-offs were judged.")
    rules: int = Field(ge=1, description="The version of the rules that judged it.")
    signed: bool
    state: PublicationState
    guarantees: dict[State, int]
    qualified_guarantees: int = Field(description=_QUALIFIED_GUARANTEES)
    claims: list[FrozenClaim]
    signed_off: dict[str, str] = Field(default_factory=dict, description="By claim: whose sign-off holds, and of when.")
    void_sign_offs: dict[str, str] = Field(
        default_factory=dict, description="By claim: a sign-off that failed, expired or is outdated."
    )
    reviewed: dict[str, str] = Field(default_factory=dict, description="By claim: who reviewed it, and when.")
    open_requirements: int = 0
    components: dict[str, str] = Field(default_factory=dict, description="The commit of each.")
    red_runs: list[str] = Field(default_factory=list, description="Other runs of this commit in which a test failed.")
    failed_later: dict[str, list[str]] | None = Field(
        default=None,
        description="By the time of each of those runs that came after the frozen one: its failing claims, "
        "or `NAME/` for a component's test that no claim names.",
    )
    shipped: list[ShippedFile] = Field(default_factory=list)
    redline_against: str | None = Field(default=None, description="The release that its redline compares it with.")
    sheets: dict[str, bool] | None = Field(
        default=None, description="For each source that claims were imported from: whether it is below sheets/."
    )

    @property
    def verdicts(self) -> dict[Word, int]:
        """How many of the release's guaranteed claims have each verdict."""
        guarantees = (claim for claim in self.claims if claim.status == GUARANTEED)
        return totals_by_word(Word.of(claim.state, withheld=bool(claim.withheld)) for claim in guarantees)

    @property
    def remarks(self) -> list[str]:
        """Sentences to show beside the release's totals, on failed runs, sign-offs, reviews, included repositories and
        attachments.
        """
        said = {
            "This commit also had a red run": self.red_runs,
            "Checks by hand that do not hold": [f"{claim} ({why})" for claim, why in self.void_sign_offs.items()],
            "Signed off by hand": [f"{claim} ({who})" for claim, who in self.signed_off.items()],
            "Reviewed": [f"{claim} ({who})" for claim, who in self.reviewed.items()],
            "Left open": [count(self.open_requirements, "MUST requirement")] if self.open_requirements else [],
            "Components": [f"{name} at {short(commit)}" for name, commit in self.components.items()],
        }
        shipped = (f"Shipped: {file.name}, with the SHA-256 {file.sha256}." for file in self.shipped)
        return [*(f"{title}: {few(listed, 5)}." for title, listed in said.items() if listed), *shipped]


class Signature(StrEnum):
    """What checking a release's signature found."""

    NONE = "none"
    # It fits the files, and nothing says whose key made it.
    UNATTRIBUTED = "unattributed"
    ALLOWED = "allowed"
    BAD = "bad"


class Verification(Document):
    """The output of the `verify` command: what was checked of a release, what was not, and each mismatch."""

    version: Literal[1] = 1
    passed: bool = False
    name: str | None = None
    commit: str | None = None
    state: PublicationState | None = None
    guarantees: dict[State, int] | None = None
    qualified_guarantees: int | None = None
    verdicts: dict[Word, int] | None = Field(default=None, description="How many guarantees have each verdict.")
    signature: Signature = Signature.NONE
    signer: str | None = None
    signers: list[str] = Field(
        default_factory=list, description="All who are allowed and signed. `signer` is the first."
    )
    remarks: list[str] = Field(default_factory=list)
    checked: list[str] = Field(default_factory=list)
    not_checked: list[str] = Field(default_factory=list)
    rejudged: list[str] = Field(default_factory=list, description="What later rules judge differently.")
    mismatches: list[str] = Field(default_factory=list)


def slug_of(name: str) -> str:
    """Turn a release's name into one that can be used for a file."""
    return name.replace("/", "-")
