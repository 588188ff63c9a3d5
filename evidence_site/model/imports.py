"""What `import` did, or with `--check` would do."""

from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document


class Imported(Document):
    version: Literal[1] = 1
    source: str
    requirements: int
    added: list[str] = Field(default_factory=list)
    reworded: list[str] = Field(default_factory=list)
    updated: list[str] = Field(default_factory=list, description="Claims of which only other keys changed.")
    gone: list[str] = Field(default_factory=list, description="Claims that are no longer in the source.")
    features: list[str] = Field(default_factory=list, description="Features that were added or changed.")
    left_out: list[str] = Field(default_factory=list, description="Headings, and items that are empty or inactive.")
    written: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)

    @property
    def differs(self) -> bool:
        return bool(self.added or self.reworded or self.updated or self.gone or self.features)
