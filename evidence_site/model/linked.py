"""The answer of the `link` command."""

from typing import Literal

from evidence_site.model.base import Document


class Linked(Document):
    """The claim that `link` added or changed, as it is now, and the files that it wrote."""

    version: Literal[1] = 1
    id: str
    claim: str
    status: str
    source: list[str]
    test: list[str]
    implementation: list[str]
    written: list[str]
