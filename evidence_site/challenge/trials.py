"""Runs one runner's tests on the unchanged code and against mutants, and classifies each test's result."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evidence_site.challenge.breaks import Break
from evidence_site.challenge.checks import is_check
from evidence_site.challenge.worker import RunResult, TrialResult, Worker
from evidence_site.model.cases import WHOLE_FILE, Case
from evidence_site.model.ledger import TestKey
from evidence_site.model.reach import Reach
from evidence_site.model.states import Outcome
from evidence_site.project.checkout import Checkout
from evidence_site.project.outlines import has_outline
from evidence_site.record.reaches import table_of
from evidence_site.runners.covering import CoveringTests
from evidence_site.runners.runner import Runner

# No language reads it, and PHP only reads what follows its mark.
_UNLOADABLE = b"<?php )( this file was made unloadable\n"


class Trials:
    """Runs the tests of one runner against mutants, and compares each result with a run of the unchanged code."""

    def __init__(self, runner: Runner, tests: Sequence[TestKey], checkout: Checkout, worker: Worker) -> None:
        """Run all the tests once on the unchanged code, tracing what they use. That run is kept as `first`."""
        self._runner, self._tests, self._checkout = runner, tests, checkout
        self.first = worker.run_in_new_process(runner, tests, None, observing=runner.reach)
        self._table = self.first.observed and table_of(self.first.observed, checkout)
        real = {TestKey(runner.name, case.path, case.name) for case in self.first.cases}
        self._covering = CoveringTests({runner.name: runner}, (test for test in tests if test not in real))
        self._cases = self._by_test(self.first.cases)
        self._controls: dict[tuple[bool, frozenset[TestKey]], dict[TestKey, TrialResult]] = {}

    def _by_test(self, cases: Iterable[Case]) -> dict[TestKey, list[Case]]:
        """Group the cases that ran under each test name that covers them: the case, a glob, a group or its file."""
        found = defaultdict(list)
        for case in cases:
            if not case.ran:
                continue
            for test in self._covering.of(TestKey(self._runner.name, case.path, case.name)):
                found[test].append(case)
        return dict(found)

    def _passes(self, test: TestKey) -> list[Case]:
        """Return the cases of this test that passed on the unchanged code."""
        return [case for case in self._cases.get(test, ()) if case.outcome is Outcome.PASS]

    def trouble_with(self, test: TestKey) -> str | None:
        """Return why a test did not pass at the first attempt on the unchanged code, or None if it did."""
        cases = self._cases.get(test) or [c for c in self.first.cases if c.path == test.path and not c.name]
        if failed := [case for case in cases if case.outcome.failed or case.flaky]:
            return failed[0].error or failed[0].reason or "It passed only on a retry."
        if self.first.ending or not self._passes(test):
            return self.first.trouble or ("It was skipped." if cases else "The runner has no such test.")
        return None

    def reach_of(self, test: TestKey) -> Reach | None:
        """Return the files and functions that a test's passing cases used, or None if any was not traced."""
        parts = [self._table.of_case(case.path, case.name) for case in self._passes(test)] if self._table else []
        bits = 0
        for part in parts:
            if part is None:
                return None
            bits |= part.bits
        return replace(parts[0], bits=bits) if parts and parts[0] else None

    def needing(self, file: str, tests: Sequence[TestKey], worker: Worker) -> set[TestKey]:
        """Return those of the tests that stop passing when `file` is made impossible to load."""
        with worker.copy.with_file(file, _UNLOADABLE if has_outline(file) else None):
            ran = worker.run_in_new_process(self._runner, tests, self._seconds_in_new_process(tests), file)
        return {
            test for test, result in self._results(ran, tests, file, worker).items() if result is not TrialResult.PASSED
        }

    def against(self, broken: Break, tests: Sequence[TestKey], worker: Worker) -> dict[TestKey, TrialResult]:
        """Apply a mutant in the worker's copy, run the tests, and return the result of each."""
        worker.start_fork_server(self._runner, self._tests, self.first.seconds)
        with worker.copy.with_file(broken.file, broken.broken):
            ran = worker.run_in_fork(self._runner, tests, self._seconds_in_fork(tests), broken)
            ran = ran or worker.run_in_new_process(
                self._runner, tests, self._seconds_in_new_process(tests), broken.file
            )
        results = self._results(ran, tests, broken.file, worker)

        if (ran.was_forked or not ran.ending) and any(result is not TrialResult.PASSED for result in results.values()):
            control = self._control(tests, worker, forked=ran.was_forked)
            unsteady = [test for test in tests if control[test] is not TrialResult.PASSED]
            if unsteady and ran.was_forked:
                worker.stop_forking(self._runner)
                return self.against(broken, tests, worker)
            results.update(dict.fromkeys(unsteady, TrialResult.FLAKY))
        # One test's crash, or a setting that stops at the first failure, may have kept others from running.
        absent = [test for test in tests if results[test] is TrialResult.ABSENT]
        if 0 < len(absent) < len(tests):
            results |= self.against(broken, absent, worker)
        return results

    def _control(self, tests: Sequence[TestKey], worker: Worker, *, forked: bool) -> dict[TestKey, TrialResult]:
        """Run the tests on unmutated code, started as they are for a mutant, and return their results. This is cached.

        A failure is the mutant's doing only if the test passes in this control run.
        """
        key = forked, frozenset(tests)
        if key not in self._controls:
            ran = worker.run_in_fork(self._runner, tests, self._seconds_in_fork(tests), None) if forked else None
            ran = ran or worker.run_in_new_process(self._runner, tests, self._seconds_in_new_process(tests))
            self._controls[key] = self._results(ran, tests, "", worker)
        return self._controls[key]

    def _seconds_in_fork(self, tests: Sequence[TestKey]) -> float:
        """Return how long these tests took on the unchanged code, without the runner's start-up."""
        # A subtest runs only with all the others of its test.
        return sum(case.seconds for test in set(map(self._outer, tests)) for case in self._passes(test))

    def _outer(self, test: TestKey) -> TestKey:
        return test._replace(case=self._runner.preset.outer_test(test.case))

    def _seconds_in_new_process(self, tests: Sequence[TestKey]) -> float:
        """Estimate how long these tests take on the unchanged code, with the runner's start-up."""
        paths = {test.path for test in tests}
        others = sum(case.seconds for case in self.first.cases if case.path not in paths)
        return max(self.first.seconds - others, self._seconds_in_fork(tests), 0.1)

    def _results(
        self, ran: RunResult, tests: Sequence[TestKey], broken: str, worker: Worker
    ) -> dict[TestKey, TrialResult]:
        """Classify what each test did in one run against a mutant. `broken` is the path of the mutated file."""
        by_test = self._by_test(ran.cases)
        unloaded = {case.path for case in ran.cases if case.name == WHOLE_FILE and case.outcome.failed}

        def result(test: TestKey) -> TrialResult:
            # A script is one case with no name. For any other test, that stands for a file that did not load.
            is_script = any(case.name == WHOLE_FILE for case in self._passes(test))
            cases = [case for case in by_test.get(test, ()) if case.name or is_script]
            if not cases and test.case:
                # A test that failed before it reached any subtest speaks for them.
                outer = self._outer(test)
                reached = by_test.get(outer, [])
                cases = reached if all(case.name == outer.case and case.outcome.failed for case in reached) else []
            if failed := [case for case in cases if case.outcome.failed]:
                checked = (is_check(case, broken, self._runner, self._checkout, worker.copy.root) for case in failed)
                return TrialResult.CHECK_FAILED if any(checked) else TrialResult.CRASHED
            if sum(case.outcome is Outcome.PASS for case in cases) >= len(self._passes(test)):
                return TrialResult.PASSED
            return TrialResult.UNBUILT if test.path in unloaded else TrialResult.ABSENT

        return {test: ran.ending or result(test) for test in tests}
