"""The answer of the `draft` command."""

from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document


class DraftedClaim(Document):
    """A planned claim that `draft` added, either for a test or for a sentence of a document."""

    id: str
    claim: str
    test: str | None = None
    implementation: list[str] = Field(default_factory=list)
    source: str | None = None
    candidates: list[str] | None = Field(default=None, description="Tests that share words with a quote.")


class Drafted(Document):
    """The claims that `draft` added, and the files that it wrote."""

    version: Literal[1] = 1
    claims: list[DraftedClaim]
    unnamed: int = Field(description="Tests or promises in the chosen places that still no claim names.")
    unquotable: list[str] | None = Field(default=None, description="Open requirements that no quote can single out.")
    written: list[str]
