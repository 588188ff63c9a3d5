"""The answer of the `import` command, and the record that it keeps of each source of requirements."""

from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document, Stored


class Imported(Document):
    """What `import` changed, or with `--check` would change."""

    version: Literal[1] = 1
    source: str
    requirements: int
    added: list[str] = Field(default_factory=list)
    reworded: list[str] = Field(default_factory=list)
    updated: list[str] = Field(default_factory=list, description="Claims of which only other keys changed.")
    gone: list[str] = Field(default_factory=list, description="Claims that are no longer in the source.")
    features: list[str] = Field(default_factory=list, description="Features that were added or changed.")
    left_out: list[str] = Field(default_factory=list, description="Headings, and items that are empty or inactive.")
    filtered: list[str] = Field(default_factory=list, description="Requirements that `--where` left out.")
    unlinked: dict[str, list[str]] = Field(
        default_factory=dict, description="For each parent, the children whose link the source has withdrawn."
    )
    record_changed: bool = Field(default=False, description="The record of the last import was missing or out of date.")
    written: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)

    @property
    def differs(self) -> bool:
        """Whether the claims differed from the requirements file that was imported."""
        return bool(self.added or self.reworded or self.updated or self.gone or self.features or self.record_changed)


class Reference(Stored):
    """A Doorstop item's pointer into the repository. With no path, the keyword is in any file or is its name."""

    path: str
    keyword: str


class FollowedReferences(Stored):
    """A Doorstop item's references, and where they led when it was imported."""

    references: list[Reference]
    keys: dict[str, list[str]] = Field(description="The claim's `test` or `implementation` that was made from them.")
    doubts: list[str] = Field(default_factory=list, description="Why a person has to confirm those tests.")


class ImportRecord(Stored):
    """What one file of requirements said when it was last imported.

    With it, a later change to the source or to its claims is noticed without reading the source again.
    """

    version: Literal[1] = 1
    source: str
    digest: str | None = Field(default=None, description="Of the source's files. Absent if git does not see them.")
    requirements: dict[str, str] = Field(description="The digest of each requirement's wording, by its id.")
    links: dict[str, list[str]] = Field(default_factory=dict, description="The children that it gives each parent.")
    typed_links: dict[str, list[str]] = Field(
        default_factory=dict, description="Those of `links` that a person had typed first. No import removes them."
    )
    unexplained_links: dict[str, list[str]] = Field(
        default_factory=dict,
        description="Links to its requirements that it does not state, and that are older than its first record.",
    )
    doubts: dict[str, list[str]] = Field(
        default_factory=dict, description="For each claim, what the source leaves in doubt until a person reviews it."
    )
    unlinked_children: dict[str, dict[str, str]] = Field(
        default_factory=dict,
        description="For each claim, the children that it has besides `links`, each with a sentence that says how.",
    )
    followed: dict[str, FollowedReferences] = Field(
        default_factory=dict, description="For each claim whose keys were made from references, where those led."
    )
