"""Collects the facts that all of a runner's rows in one recording share, so that the ledger stores them once."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from evidence_site.catalog.contents import ContentDigests
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import stored_name
from evidence_site.model.base import short_digest
from evidence_site.model.config import Config
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Reach, ReachTable, Unusable, Use
from evidence_site.model.recording import RecordingFacts
from evidence_site.model.states import Outcome, Tree
from evidence_site.project.checkout import PLAIN_MODE, Checkout
from evidence_site.project.git import TreeEntry
from evidence_site.record.finished_jobs import FinishedJob
from evidence_site.record.reaches import ReachMerger
from evidence_site.record.row_making import NamedTests, NewRow


def share_facts(
    finished_jobs: Sequence[FinishedJob],
    rows: Sequence[NewRow],
    checkout: Checkout,
    config: Config,
    named_tests: NamedTests,
) -> dict[str, Any]:
    """Return the data that each runner's test results have in common, such as toolchains and file digests, keyed by a
    digest of that data.

    The key is also set on each of the runner's results in `rows`.
    """
    entries = {}
    for runner in dict.fromkeys(row.execution.runner for row in rows):
        own_rows = [row for row in rows if row.execution.runner == runner]
        own_jobs = [finished for finished in finished_jobs if finished.runner.name == runner]
        facts = _facts(own_jobs, own_rows, checkout, config, named_tests)
        if entry := facts.model_dump(mode="json", exclude_defaults=True):
            name = short_digest(json.dumps(entry).encode())
            entries[name] = entry
            for row in own_rows:
                row.execution = row.execution.model_copy(update={"recording": name})
    return entries


def _facts_in_stamps(jobs: Sequence[FinishedJob]) -> RecordingFacts:
    """Combine what one runner's jobs recorded about the state of the checkout and the installed tools."""
    stamps = [finished.job.stamp for finished in jobs if finished.job.stamp]
    return RecordingFacts(
        dirty=sorted({path for stamp in stamps for path in stamp.dirty or ()}),
        off_disk=sorted(set.intersection(*(set(finished.off_disk) for finished in jobs))),
        as_written={path: blob for stamp in stamps for path, blob in (stamp.as_written or {}).items()},
        toolchains=list({stamp.toolchain.to_json(): stamp.toolchain for stamp in stamps if stamp.toolchain}.values()),
        from_run=any(stamp.planned is not None for stamp in stamps),
        packages=sorted({stamp.packages for stamp in stamps if stamp.packages}),
    )


def _facts(
    jobs: Sequence[FinishedJob], rows: Sequence[NewRow], checkout: Checkout, config: Config, named_tests: NamedTests
) -> RecordingFacts:
    """Work out the data that all of one runner's test results share: the state of the checkout and tools, the files
    that its tests were traced to use, and digests of the files that they depend on.
    """
    facts = _facts_in_stamps(jobs)
    table, facts.reach_dropped = merged_reach(jobs, {join_test(*row.execution.key[1:]): row.reaches for row in rows})
    facts.reach = table.packed if table else None
    passes = (row.execution for row in rows if row.execution.outcome is Outcome.PASS)
    if clean := [row.key for row in passes if row.working_tree is Tree.CLEAN]:
        inputs = {pattern for key in clean for route in named_tests.get(key, ()) for pattern in route.inputs}
        if table:
            inputs.update(table.paths[Use.FILE])
        contents = contents_at_head(checkout, config, facts.as_written)
        facts.tree = contents.tree
        facts.digests = {stored_name(pattern): contents.of(pattern) for pattern in sorted(inputs)}
    return facts


def contents_at_head(checkout: Checkout, config: Config, as_written: dict[str, str]) -> ContentDigests:
    """Return an object that gives the digest of any file, glob or section that a claim depends on, as it is in HEAD.

    `as_written` has the object ids of files that `start` wrote, which count as if they were committed.
    """
    committed = checkout.committed
    written = {path: TreeEntry(PLAIN_MODE, blob) for path, blob in as_written.items()}
    return ContentDigests(config, committed.entries | written, Inputs(committed))


def merged_reach(
    jobs: Sequence[FinishedJob], reaches: Mapping[str, Sequence[Reach | None]]
) -> tuple[ReachTable | None, str | None]:
    """Merge these tests' traced dependencies into one table, and return it with the reason if any were dropped."""
    dropped = next((finished.reach_dropped for finished in jobs if finished.reach_dropped), None)
    tables = [finished.reach for finished in jobs if finished.reach]
    if not tables:
        return None, dropped
    merger = ReachMerger(tables)
    for test, parts in reaches.items():
        merger.add(test, parts)
    try:
        return merger.table if merger.table.packed else None, dropped
    except Unusable as why:
        return None, str(why)
