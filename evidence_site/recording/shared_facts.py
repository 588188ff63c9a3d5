"""What the rows of one runner in one recording share, which is stored once."""

import json
from collections.abc import Sequence
from typing import Any

from evidence_site.model.base import short_digest
from evidence_site.model.recording import RecordingFacts
from evidence_site.recording.finished_jobs import FinishedJob
from evidence_site.recording.row_making import NewRow


def share_facts(finished_jobs: Sequence[FinishedJob], rows: Sequence[NewRow]) -> dict[str, Any]:
    """Points each row at its entry, and returns the entries."""
    entries = {}
    for runner in dict.fromkeys(row.execution.runner for row in rows):
        jobs = [finished for finished in finished_jobs if finished.runner.name == runner]
        facts = RecordingFacts(
            dirty=sorted({path for finished in jobs if finished.job.stamp for path in finished.job.stamp.dirty or ()}),
            off_disk=sorted(set.intersection(*(set(finished.off_disk) for finished in jobs))),
        )
        if entry := facts.model_dump(mode="json", exclude_defaults=True):
            name = short_digest(json.dumps(entry).encode())
            entries[name] = entry
            for row in rows:
                if row.execution.runner == runner:
                    row.execution.recording = name
    return entries
