"""Checks whether the test results in a receipt, a portable record of one run, still apply to the current checkout."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from evidence_site.assess.changes import Comparer
from evidence_site.catalog.parts import input_named
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.deciding import Difference
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import PathSet, join_test
from evidence_site.model.reach import ReachTable, Unusable, Use
from evidence_site.model.receipt import (
    RECEIPT_SCHEMA,
    Applicability,
    ComparedCase,
    ComparedWith,
    Receipt,
    ReceiptAnswer,
    ReceiptCase,
)
from evidence_site.model.states import Tree
from evidence_site.model.words import count, few, short
from evidence_site.project.change_detection import file_has_digest
from evidence_site.project.checkout import Commit
from evidence_site.record.receipts import tests_without_results


def compare_receipt(workspace: Workspace, receipt: Receipt, name: str) -> ReceiptAnswer:
    """Say of each test case in a receipt (a saved record of one test run) whether its result still applies to the
    checkout, whatever the outcome was.
    """
    comparison = _Comparison(workspace, receipt)
    cases = [*map(comparison.recorded, receipt.cases), *comparison.missing()]
    counted = Counter(case.applicability for case in cases)
    return ReceiptAnswer(
        receipt=name,
        digest=receipt.digest,
        recorded_at=receipt.recorded_at,
        compared_with=ComparedWith(head=workspace.checkout.head, working_tree=workspace.tree),
        totals={applicability: counted[applicability] for applicability in Applicability},
        other_failures=receipt.other_failures,
        cases=cases,
    )


class _Comparison:
    """Compares the test cases of one receipt (a saved record of one test run) with the working tree."""

    def __init__(self, workspace: Workspace, receipt: Receipt) -> None:
        self.workspace = workspace
        self.receipt = receipt
        self.comparer = Comparer(workspace.config, workspace.edits, [receipt.commit], at_head=False)
        self._by_digest: dict[tuple[str, ...], Difference] = {}
        self._recorded_files = PathSet(receipt.digests)
        self._then = Commit(workspace.checkout, receipt.commit)
        self._removed: dict[str, set[str]] = {}
        self._tables: dict[str, ReachTable] = {}
        for runner, packed in receipt.reach.items():
            with suppress(Unusable):
                self._tables[runner] = ReachTable.unpacked(packed)

    def missing(self) -> Iterator[ComparedCase]:
        """Yield the tests that the repository now names as evidence, and that the saved test run lacks or has only a
        part of.
        """
        lacking = set(tests_without_results(self.workspace.runners, self.workspace.named_tests, self.receipt.cases))
        for key in self.workspace.named_tests:
            test = self.workspace.runners.identity(key)
            if key in lacking or test in self.receipt.partial:
                detail = "It is named, and the receipt lacks it." if key in lacking else "Only part of it ran."
                yield ComparedCase(test=test, applicability=Applicability.MISSING, detail=detail)

    def recorded(self, case: ReceiptCase) -> ComparedCase:
        """Return one test case of the saved run, with whether its result still applies to the working tree."""
        applicability, changed, detail = self._applicability(case)
        return ComparedCase(
            test=case.test,
            outcome=case.outcome,
            origin=case.origin,
            flaky=case.flaky,
            commit=self.receipt.commit if case.working_tree is Tree.CLEAN and case.origin == "fresh" else None,
            toolchain=case.toolchain,
            applicability=applicability,
            changed=list(changed),
            detail=detail,
        )

    def _applicability(self, case: ReceiptCase) -> tuple[Applicability, tuple[str, ...], str]:
        """Return whether a test case's saved result still applies, the paths that changed since, and a sentence on
        why.
        """
        if case.path not in self.workspace.checkout.files:
            return Applicability.HISTORICAL, (), f"{case.path} is no longer in the repository."
        if self._was_removed(case):
            return Applicability.HISTORICAL, (), f"{case.path} no longer declares it."
        if case.outcome == "error":
            return Applicability.UNKNOWN, (), "It ended in an error."
        if case.origin == "reused":
            return Applicability.UNKNOWN, (), "The runner replayed it from a cache."
        if case.working_tree is not Tree.CLEAN:
            return (
                Applicability.UNKNOWN,
                (),
                f"The run was not known to be free of uncommitted changes ({case.working_tree}).",
            )

        key = TestKey(case.runner, case.path, case.name)
        active = case.runner in self.workspace.runners.by_name
        inputs = tuple(sorted({*map(input_named, case.inputs), *(self.workspace.known_inputs(key) if active else ())}))
        difference = self._difference(case, inputs)
        if difference.inputs:
            return Applicability.STALE, difference.inputs, f"Changed: {few(difference.inputs)}."
        if difference.total and (cannot_vouch := self._cannot_vouch(key, inputs)):
            moved = f"{count(difference.total, 'path')} changed"
            if not difference.sample:
                moved = f"Git cannot compare with {short(self.receipt.commit)}"
            return Applicability.STALE, difference.sample, f"{moved}, and {cannot_vouch}."
        return Applicability.APPLICABLE, (), "Its known inputs are as they were."

    def _difference(self, case: ReceiptCase, inputs: tuple[str, ...]) -> Difference:
        table, changes = self._tables.get(case.runner), self.comparer.since(self.receipt.commit)
        reach = table.of(join_test(case.path, case.name)) if table else None
        if changes:
            return self.comparer.difference(changes, inputs, reach)
        return self._digest_difference((*inputs, *reach.names(Use.FILE), *reach.names(Use.ABSENT)) if reach else inputs)

    def _cannot_vouch(self, key: TestKey, inputs: tuple[str, ...]) -> str | None:
        """Return why a test case's saved result might not apply even though none of its declared files changed, or None
        if unchanged files are enough.
        """
        is_active = key.runner in self.workspace.runners.by_name
        routes = [route for route in self.workspace.routes_covering(key) if route.inputs] if is_active else []
        reasons = [route.cannot_vouch for route in routes] or ["nothing says which files it depends on"]
        if key.runner in self.receipt.reach and key.runner not in self._tables:
            reasons.append("the list of files that the test used was not kept")
        return next(filter(None, reasons), None) or self.comparer.why_cannot_vouch(inputs)

    def _was_removed(self, case: ReceiptCase) -> bool:
        """Return whether a test case was declared in its file at the commit of the saved run, and no longer is."""
        runner = self.workspace.runners.by_name.get(case.runner)
        changes = self.comparer.changes.get(self.receipt.commit)
        if runner is None or changes is None or case.path not in changes.paths:
            return False
        if case.path not in self._removed:
            then, now = (runner.preset.declared(runner, case.path, s) for s in (self._then, self.workspace.checkout))
            gone = {test.name for test in then or ()} - {test.name for test in now or ()}
            self._removed[case.path] = set() if now is None else gone - {""}
        return not self._removed[case.path].isdisjoint(runner.preset.names_for(case.path, case.name))

    def _digest_difference(self, inputs: tuple[str, ...]) -> Difference:
        """Compare a test's declared files with the digests that the saved run has of them, for when git lacks that
        run's commit.

        Any other file may have changed too.
        """
        if inputs not in self._by_digest:
            checkout, finder = self.workspace.checkout, self.comparer.inputs
            paths = {*finder.touched(inputs, checkout.files), *finder.touched(inputs, self._recorded_files)}
            digests = self.receipt.digests
            changed = [path for path in paths if not file_has_digest(checkout, checkout, path, digests.get(path, ""))]
            self._by_digest[inputs] = Difference(False, 1, (), tuple(sorted({*changed, *finder.lost_links(inputs)})))
        return self._by_digest[inputs]


def as_in_toto(receipt: Receipt, missing_today: Iterable[str] = ()) -> dict[str, Any]:
    """Convert a receipt (a saved record of one test run) to an in-toto test-result attestation.

    That format has no list for skipped tests, so they are listed as warnings and not as passes.
    """
    failed = {case.test for case in receipt.cases if case.outcome in ("fail", "error")}
    failed.update(receipt.other_failures)
    unsure = {
        case.test
        for case in receipt.cases
        if case.flaky or case.origin == "reused" or case.working_tree is not Tree.CLEAN
    }
    passed = {case.test for case in receipt.cases if case.outcome == "pass"} - failed - unsure
    warned = (
        {*(case.test for case in receipt.cases), *receipt.partial, *receipt.missing, *missing_today} - failed - passed
    )
    predicate = {
        "result": "FAILED" if failed else "WARNED" if warned or not passed else "PASSED",
        "configuration": [{"name": RECEIPT_SCHEMA, "digest": {"sha256": receipt.digest.removeprefix("sha256:")}}],
        **({"url": receipt.run.url} if receipt.run and receipt.run.url else {}),
        "passedTests": sorted(passed),
        "warnedTests": sorted(warned),
        "failedTests": sorted(failed),
    }
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"digest": {"gitCommit": receipt.commit}}],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": predicate,
    }
