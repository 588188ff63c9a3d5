"""A review: a person read a claim beside its tests, and found that they fit."""

from datetime import date
from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document, Stored


class WhatWasRead(Stored):
    """Each part as people read it, to show a diff, and by a digest that leaves out what is no change."""

    texts: dict[str, list[str]]
    digests: dict[str, str]


class Review(Stored):
    version: Literal[1] = 1
    claim: str
    by: str
    on: date
    note: str | None = None
    read: WhatWasRead


class ReviewNeeded(Document):
    id: str
    claim: str
    why: str
    diff: list[str] = Field(description="From what was last reviewed, as lines of a unified diff.")


class ReviewAnswer(Document):
    version: Literal[1] = 1
    needed: list[ReviewNeeded] = Field(default_factory=list)
    written: list[str] = Field(default_factory=list)
