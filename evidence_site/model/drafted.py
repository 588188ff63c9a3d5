"""What `draft` added."""

from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document


class DraftedClaim(Document):
    id: str
    claim: str
    test: str
    implementation: list[str]


class Drafted(Document):
    version: Literal[1] = 1
    claims: list[DraftedClaim]
    unnamed: int = Field(description="Tests in the chosen places that still no claim names.")
    written: list[str]
