"""What the rows of one runner in one recording share. It is stored once, beside them."""

from collections.abc import Sequence

from pydantic import Field

from evidence_site.model.base import Stored
from evidence_site.model.words import few


class RecordingFacts(Stored):
    dirty: list[str] = Field(default_factory=list, description="Paths that had uncommitted edits in the run.")
    off_disk: list[str] = Field(default_factory=list, description="Tracked paths that no job had on its disk.")


def not_on_disk(paths: Sequence[str]) -> str:
    return f"{few(paths)} was outside a sparse checkout, or an empty submodule. Check it out"
