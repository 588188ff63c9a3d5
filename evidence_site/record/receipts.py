"""Writes and reads receipts: immutable files that list one run's result for each case, with digests of its inputs."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from evidence_site.catalog.inputs import Inputs
from evidence_site.model.errors import Refused
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Use
from evidence_site.model.receipt import RECEIPT_SCHEMA, CaseOutcome, Receipt, ReceiptCase, content_digest
from evidence_site.model.runs import RunRecord
from evidence_site.model.states import Outcome, Tree
from evidence_site.project.checkout import Snapshot
from evidence_site.project.files import read_json, validate_stored, write_atomically
from evidence_site.record.finished_jobs import FinishedJob
from evidence_site.record.shared_facts import merged_reach
from evidence_site.runners.covering import CoveringTests
from evidence_site.runners.registry import Runners

_OUTCOMES: dict[Outcome, CaseOutcome] = {Outcome.PASS: "pass", Outcome.FAIL: "fail", Outcome.SKIP: "skip"}


def tests_without_results(
    runners: Runners, named_tests: Iterable[TestKey], cases: Iterable[ReceiptCase]
) -> list[TestKey]:
    """Return the automated tests that are named as evidence, and that have no result among the `cases` of a saved test
    run.
    """
    by_name, named_tests = runners.by_name, list(named_tests)
    covering = CoveringTests(by_name, named_tests)
    keys = (TestKey(case.runner, case.path, case.name) for case in cases if case.runner in by_name)
    observed = {test for key in keys for test in covering.of(key)}
    return [key for key in named_tests if key not in observed and not by_name[key.runner].preset.by_hand]


def receipt_cases(
    finished_jobs: Sequence[FinishedJob], runners: Runners, inputs_of: Callable[[TestKey], list[str]]
) -> list[ReceiptCase]:
    """Describe each test case that the jobs ran, with its outcome and the files that it depends on, for a receipt (a
    saved record of one test run).
    """
    return [
        ReceiptCase(
            test=runners.identity(key),
            runner=key.runner,
            path=key.path,
            name=key.case,
            outcome=_OUTCOMES.get(case.outcome, "error"),
            origin="reused" if case.reused else "fresh",
            flaky=case.flaky,
            # A run of another copy of the code was not measured.
            working_tree=Tree.UNKNOWN if finished.shadowed_for(key.path) else finished.job.tree,
            toolchain=finished.job.stamp.toolchain if finished.job.stamp else None,
            inputs=inputs_of(key),
        )
        for finished in finished_jobs
        for case in finished.cases
        for key in [TestKey(finished.runner.name, case.path, case.name)]
    ]


def write_receipt(
    path: Path,
    committed: Snapshot,
    finished_jobs: Sequence[FinishedJob],
    record: RunRecord,
    cases: list[ReceiptCase],
    missing: list[str],
) -> None:
    """Write a receipt (a saved record of one test run) to a new file, with the digests that the files which each case
    depends on have in the commit `committed`.

    `missing` lists the named tests that have no result. Raises Refused if the file exists.
    """
    # Only on a clean tree is it known what the inputs were when the case ran: the commit's.
    patterns = {pattern for case in cases if case.working_tree is Tree.CLEAN for pattern in case.inputs}
    reach = _reach_by_runner(finished_jobs)
    patterns.update(path for finished in finished_jobs if finished.reach for path in finished.reach.paths[Use.FILE])
    digests = {file: committed.digest(file) for file in Inputs(committed).touched(patterns, committed.files)}
    document = Receipt(
        schema=RECEIPT_SCHEMA,
        digest="",
        commit=record.commit,
        recorded_at=record.recorded_at,
        origin=record.origin,
        run=record.run,
        partial=[partial.test for partial in record.partial],
        missing=missing,
        other_failures=sorted(set(record.failures) - {row.test for row in record.executions}),
        digests={file: digest for file, digest in digests.items() if digest},
        reach=reach,
        cases=cases,
    ).model_dump(mode="json")
    document["digest"] = content_digest(document)
    try:
        write_atomically(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n", exclusive=True)
    except FileExistsError:
        raise Refused(f"{path} exists, and a receipt is never replaced. Name a new file.") from None


def _reach_by_runner(finished_jobs: Sequence[FinishedJob]) -> dict[str, str | None]:
    """Return each runner's traced dependencies in their stored form, or None for one whose trace was dropped."""
    packed: dict[str, str | None] = {}
    for runner in dict.fromkeys(finished.runner.name for finished in finished_jobs):
        jobs = [finished for finished in finished_jobs if finished.runner.name == runner]
        reaches = defaultdict(list)
        for finished in jobs:
            for case in finished.cases:
                reaches[join_test(case.path, case.name)].append(finished.reach_of(case))
        table, dropped = merged_reach(jobs, reaches)
        if table or dropped:
            packed[runner] = None if dropped or not table else table.packed
    return packed


def read_receipt(path: Path) -> Receipt:
    """Load a receipt, the saved record of one test run. Raises Refused if its schema is unknown, or if it no longer
    matches its own digest.
    """
    document = read_json(path)
    schema = document.get("schema") if isinstance(document, dict) else None
    if not isinstance(document, dict) or schema != RECEIPT_SCHEMA:
        raise Refused(f"{path}: its schema is {schema!r:.60}, and this release reads only {RECEIPT_SCHEMA}.")
    if document.get("digest") != content_digest(document):
        raise Refused(f"{path}: the receipt is damaged: it no longer matches its digest. Get the original.")
    return validate_stored(Receipt, document, str(path))
