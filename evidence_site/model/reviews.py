"""A review: a person's word that a claim's promise and its tests fit each other, as they were at one moment."""

from datetime import date
from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document, Stored
from evidence_site.model.ledger import TestKey


class AcceptedTest(Stored):
    """One of the tests that a claim named when it was approved, by a review or by being on the main branch."""

    runner: str
    path: str
    case: str = ""
    allow_skips: bool | tuple[str, ...] = False
    text: str | None = Field(default=None, description="A digest of it and of its helpers in the same file, as code.")

    @property
    def key(self) -> TestKey:
        return TestKey(self.runner, self.path, self.case)


class AcceptedSide(Stored):
    """Digests of one runner's tests with their helpers, data and settings, as a reviewer approved them."""

    content: str = Field(description="Of all its files, as bytes.")
    support: str = Field(description="Of those that are no test file, without comments and layout.")
    code: tuple[str, ...] = Field(default=(), description="Files that are named like test support, and are code.")
    helpers: tuple[str, ...] = Field(default=(), description="Test helpers that no convention names. Both cover them.")


class Review(Stored):
    """One person's approval of a claim and its tests, stored in a file of its own. It holds digests only, because git
    has the text.
    """

    version: Literal[2] = 2
    claim: str
    by: str
    on: date
    note: str | None = None
    sequence: int = Field(description="How many reviews the claim had before this one.")
    commit: str | None = Field(default=None, description="The commit that was checked out.")
    committed: bool = Field(description="The test side was exactly as that commit has it.")
    promise: dict[str, str] = Field(description="A digest of each part of the promise.")
    tests: list[AcceptedTest]
    sides: dict[str, AcceptedSide] = Field(description="By runner.")
    follows: list[str] = Field(default_factory=list, description="Reviews under an earlier id, and unreadable ones.")


class WhatWasRead(Stored):
    """A copy of each part of a claim that a reviewer read, with its digest, as version 1 of the review file format
    stored it.
    """

    texts: dict[str, list[str]]
    digests: dict[str, str]


class ReviewVersion1(Stored):
    """A review as 0.2.0 wrote it. It names no commit, so its tests are compared as text and are not run again on
    today's code.
    """

    version: Literal[1] = 1
    claim: str
    by: str
    on: date
    note: str | None = None
    read: WhatWasRead


class ReviewNeeded(Document):
    """A claim that needs a review, with the reason and what changed."""

    id: str
    claim: str
    why: str
    diff: list[str] = Field(description="From what was last accepted, as lines of a unified diff.")


class ReviewAnswer(Document):
    """The output of the `review` command: the claims that need a review, and the review files that it wrote."""

    version: Literal[1] = 1
    needed: list[ReviewNeeded] = Field(default_factory=list)
    never_reviewed: list[str] = Field(default_factory=list, description="Other guarantees that have no review.")
    written: list[str] = Field(default_factory=list)
