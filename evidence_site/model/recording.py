"""What the rows of one runner in one recording share. It is stored once, beside them."""

from collections.abc import Sequence

from pydantic import Field

from evidence_site.model.base import Stored
from evidence_site.model.runs import Toolchain
from evidence_site.model.words import few


class RecordingFacts(Stored):
    dirty: list[str] = Field(default_factory=list, description="Paths that had uncommitted edits in the run.")
    off_disk: list[str] = Field(default_factory=list, description="Tracked paths that no job had on its disk.")
    as_written: dict[str, str] = Field(default_factory=dict, description="As in the stamp.")
    toolchains: list[Toolchain] = Field(default_factory=list)
    packages: list[str] = Field(default_factory=list, description="Each job's digest of the installed packages.")
    tree: str | None = Field(default=None, description="A digest of the clean tree, less the bookkeeping.")
    digests: dict[str, str] = Field(default_factory=dict, description="Of each input and each file of the reach.")
    reach: str | None = Field(default=None, description="What each row's test used, packed.")
    reach_dropped: str | None = Field(default=None, description="Why a reach that was observed is not here.")


def not_on_disk(paths: Sequence[str]) -> str:
    return f"{few(paths)} was outside a sparse checkout, or an empty submodule. Check it out"
