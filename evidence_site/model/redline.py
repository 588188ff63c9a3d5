"""Defines `redline.json`, the data behind a release's HTML comparison with the previous release (its redline)."""

from typing import Literal

from pydantic import Field

from evidence_site.model.archive import NAME_LENGTH, RELEASE_NAME, CommitName
from evidence_site.model.base import Stored


class ComparedClaim(Stored):
    """One claim as a release has it. Each value is the text that the comparison of two releases shows."""

    text: str
    facts: dict[str, list[str]] = Field(description="Its status, verdict, links, reviews and sign-offs, by label.")


class Passage(Stored):
    """A requirement of a specification, or a claim's quote."""

    text: str
    context: list[str] = Field(
        default_factory=list, description="The text that gives it its meaning, such as its heading or its table's row."
    )


class ComparedRelease(Stored):
    """One of the two releases that are compared, with its claims and the text of its specifications."""

    name: str = Field(pattern=RELEASE_NAME, max_length=NAME_LENGTH)
    commit: CommitName
    claims: dict[str, ComparedClaim] = Field(description="By id, with those of the components.")
    passages: dict[str, list[Passage]] | None = Field(
        default=None,
        description="The requirements of each specification, and the quotes of each claim, by a heading. "
        "They are source, so they are absent where that is not published.",
    )


class Redline(Stored):
    """A release and the one before it. The page is made from this alone, and `version` fixes its every byte."""

    version: Literal[1] = 1
    before: ComparedRelease
    after: ComparedRelease
