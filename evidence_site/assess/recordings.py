"""What a row shares with the others of its recording. It is read when a verdict needs it."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from evidence_site.model.ledger import Execution
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Reach, ReachTable, Unusable
from evidence_site.model.recording import RecordingFacts

_DAMAGED = RecordingFacts(reach_dropped="its recording is lost or damaged")


class Recordings:
    def __init__(self, stored: Mapping[str, Any]) -> None:
        self._stored = stored
        self._read: dict[str | None, tuple[RecordingFacts, ReachTable | None]] = {None: (RecordingFacts(), None)}

    def facts_of(self, row: Execution) -> RecordingFacts:
        return self._of(row)[0]

    def is_damaged(self, row: Execution) -> bool:
        return self.facts_of(row) is _DAMAGED

    def reach_of(self, row: Execution) -> Reach | None:
        table = self._of(row)[1]
        return table.of(join_test(row.source, row.key.case)) if table else None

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
