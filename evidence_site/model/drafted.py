"""What `draft` added."""

from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document


class DraftedClaim(Document):
    id: str
    claim: str
    test: str | None = None
    implementation: list[str] = Field(default_factory=list)
    source: str | None = None
    candidates: list[str] | None = Field(default=None, description="Tests that share words with a quote.")


class Drafted(Document):
    version: Literal[1] = 1
    claims: list[DraftedClaim]
    unnamed: int = Field(description="Tests or promises in the chosen places that still no claim names.")
    written: list[str]
