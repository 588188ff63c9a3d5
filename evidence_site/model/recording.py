"""The data that all results of one runner in one run share, such as file digests. The ledger stores it once."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field, ValidationError

from evidence_site.model.base import Stored
from evidence_site.model.ledger import Execution
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Reach, ReachTable, Unusable
from evidence_site.model.runs import Toolchain
from evidence_site.model.words import few


class RecordingFacts(Stored):
    """What all results of one runner in one run share: uncommitted paths, toolchains, digests and traces."""

    dirty: list[str] = Field(default_factory=list, description="Paths that had uncommitted edits in the run.")
    off_disk: list[str] = Field(default_factory=list, description="Tracked paths that no job had on its disk.")
    as_written: dict[str, str] = Field(default_factory=dict, description="As in the stamp.")
    toolchains: list[Toolchain] = Field(default_factory=list)
    packages: list[str] = Field(default_factory=list, description="Each job's digest of the installed packages.")
    from_run: bool = Field(default=False, description="`run` started the tests, and so could replay accepted ones.")
    tree: str | None = Field(default=None, description="A digest of the clean tree, less the bookkeeping.")
    digests: dict[str, str] = Field(default_factory=dict, description="Of each input and each file of the reach.")
    reach: str | None = Field(default=None, description="What each row's test used, packed.")
    reach_dropped: str | None = Field(default=None, description="Why a reach that was observed is not here.")


def not_on_disk(paths: Sequence[str]) -> str:
    """Return the message for tracked paths that were not checked out when the tests ran."""
    return f"{few(paths)} was outside a sparse checkout, or an empty submodule. Check it out"


_DAMAGED = RecordingFacts(reach_dropped="its recording is lost or damaged")


class Recordings:
    """Looks up, for a recorded test result, the data that all results of its run share, such as toolchains and traces.
    Each run's data is parsed when first needed.
    """

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self._stored = stored
        self._read: dict[str | None, tuple[RecordingFacts, ReachTable | None]] = {None: (RecordingFacts(), None)}

    def facts_of(self, row: Execution) -> RecordingFacts:
        """Return the data that a recorded test result shares with the others of its run, such as toolchains and file
        digests.
        """
        return self._of(row)[0]

    def is_damaged(self, row: Execution) -> bool:
        """Return whether the data that a recorded test result shares with the others of its run is missing or cannot be
        read.
        """
        return self.facts_of(row) is _DAMAGED

    def reach_of(self, row: Execution) -> Reach | None:
        """Return the files and functions that this result's test was traced to use, or None if unknown."""
        table = self._of(row)[1]
        return table.of(join_test(row.source, row.key.case)) if table else None

    def packed_reaches(self) -> dict[str, str]:
        """Return the compressed table of the files and functions that tests were traced to use, for each recorded run
        that has one, by the run's name.
        """
        packed = {name: entry.get("reach") for name, entry in self._stored.items() if isinstance(entry, dict)}
        return {name: text for name, text in packed.items() if isinstance(text, str)}

    def _of(self, row: Execution) -> tuple[RecordingFacts, ReachTable | None]:
        if row.recording not in self._read:
            self._read[row.recording] = _opened(self._stored.get(row.recording or ""))
        return self._read[row.recording]


def _opened(entry: Any) -> tuple[RecordingFacts, ReachTable | None]:
    try:
        facts = RecordingFacts.model_validate(entry)
    except ValidationError:
        return _DAMAGED, None
    try:
        return facts, None if facts.reach is None else ReachTable.unpacked(facts.reach)
    except Unusable as why:
        return facts.model_copy(update={"reach_dropped": str(why)}), None
