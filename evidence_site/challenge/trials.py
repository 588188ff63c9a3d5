"""Runs one runner's tests unbroken and against breaks, and says what each test made of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evidence_site.challenge.bench import Bench, Ran, TrialResult
from evidence_site.challenge.breaks import Break
from evidence_site.challenge.checks import is_check
from evidence_site.model.cases import WHOLE_FILE, Case
from evidence_site.model.ledger import TestKey
from evidence_site.model.reach import Reach
from evidence_site.model.states import Outcome
from evidence_site.project.checkout import Checkout
from evidence_site.project.outlines import has_outline
from evidence_site.record.reaches import table_of
from evidence_site.runners.runner import Runner

# No language reads it, and PHP only reads what follows its mark.
_UNLOADABLE = b"<?php )( this file was made unloadable\n"


class Trials:
    def __init__(self, runner: Runner, tests: Sequence[TestKey], checkout: Checkout, bench: Bench) -> None:
        """Runs them all once, unbroken and observed."""
        self._runner, self._tests, self._checkout = runner, tests, checkout
        self.first = bench.run_cold(runner, tests, None, observing=runner.reach)
        self._table = self.first.observed and table_of(self.first.observed, checkout)
        self._cases = self._by_test(self.first.cases)
        self._controls: dict[tuple[bool, frozenset[TestKey]], dict[TestKey, TrialResult]] = {}

    def _by_test(self, cases: Iterable[Case]) -> dict[TestKey, list[Case]]:
        found = defaultdict(list)
        for case in cases:
            for name in set(self._runner.preset.names_for(case.path, case.name)) if case.ran else ():
                found[TestKey(self._runner.name, case.path, name)].append(case)
        return dict(found)

    def _passes(self, test: TestKey) -> list[Case]:
        return [case for case in self._cases.get(test, ()) if case.outcome is Outcome.PASS]

    def trouble_with(self, test: TestKey) -> str | None:
        """What it printed, if it did not pass steadily with nothing broken."""
        cases = self._cases.get(test) or [c for c in self.first.cases if c.path == test.path and not c.name]
        if failed := [case for case in cases if case.outcome.failed or case.flaky]:
            return failed[0].error or failed[0].reason or "It passed only on a retry."
        if self.first.ending or not self._passes(test):
            return self.first.trouble or ("It was skipped." if cases else "The runner has no such test.")
        return None

    def reach_of(self, test: TestKey) -> Reach | None:
        parts = [self._table.of_case(case.path, case.name) for case in self._passes(test)] if self._table else []
        bits = 0
        for part in parts:
            if part is None:
                return None
            bits |= part.bits
        return replace(parts[0], bits=bits) if parts and parts[0] else None

    def needing(self, file: str, tests: Sequence[TestKey], bench: Bench) -> set[TestKey]:
        """Those that no longer pass when the file cannot be loaded."""
        with bench.copy.with_file(file, _UNLOADABLE if has_outline(file) else None):
            ran = bench.run_cold(self._runner, tests, self._usual_cold(tests), file)
        return {
            test for test, result in self._results(ran, tests, file, bench).items() if result is not TrialResult.PASSED
        }

    def against(self, broken: Break, tests: Sequence[TestKey], bench: Bench) -> dict[TestKey, TrialResult]:
        bench.warm_up(self._runner, self._tests, self.first.seconds)
        with bench.copy.with_file(broken.file, broken.broken):
            ran = bench.run_warm(self._runner, tests, self._usual_warm(tests), broken)
            ran = ran or bench.run_cold(self._runner, tests, self._usual_cold(tests), broken.file)
        results = self._results(ran, tests, broken.file, bench)

        if (ran.was_warm or not ran.ending) and any(result is not TrialResult.PASSED for result in results.values()):
            control = self._control(tests, bench, warm=ran.was_warm)
            unsteady = [test for test in tests if control[test] is not TrialResult.PASSED]
            if unsteady and ran.was_warm:
                bench.cool(self._runner)
                return self.against(broken, tests, bench)
            results.update(dict.fromkeys(unsteady, TrialResult.FLAKY))
        # One test's crash, or a setting that stops at the first failure, may have kept others from running.
        absent = [test for test in tests if results[test] is TrialResult.ABSENT]
        return results | self.against(broken, absent, bench) if 0 < len(absent) < len(tests) else results

    def _control(self, tests: Sequence[TestKey], bench: Bench, *, warm: bool) -> dict[TestKey, TrialResult]:
        """A failure is the break's doing only if the same tests, started the same way, pass without it."""
        key = warm, frozenset(tests)
        if key not in self._controls:
            ran = bench.run_warm(self._runner, tests, self._usual_warm(tests), None) if warm else None
            ran = ran or bench.run_cold(self._runner, tests, self._usual_cold(tests))
            self._controls[key] = self._results(ran, tests, "", bench)
        return self._controls[key]

    def _usual_warm(self, tests: Sequence[TestKey]) -> float:
        return sum(case.seconds for test in tests for case in self._passes(test))

    def _usual_cold(self, tests: Sequence[TestKey]) -> float:
        paths = {test.path for test in tests}
        others = sum(case.seconds for case in self.first.cases if case.path not in paths)
        return max(self.first.seconds - others, self._usual_warm(tests), 0.1)

    def _results(self, ran: Ran, tests: Sequence[TestKey], broken: str, bench: Bench) -> dict[TestKey, TrialResult]:
        by_test = self._by_test(ran.cases)
        unloaded = {case.path for case in ran.cases if case.name == WHOLE_FILE and case.outcome.failed}

        def result(test: TestKey) -> TrialResult:
            # A script is one case with no name. For any other test, that stands for a file that did not load.
            is_script = any(case.name == WHOLE_FILE for case in self._passes(test))
            cases = [case for case in by_test.get(test, ()) if case.name or is_script]
            if failed := [case for case in cases if case.outcome.failed]:
                checked = (is_check(case, broken, self._runner, self._checkout, bench.copy.root) for case in failed)
                return TrialResult.CHECK_FAILED if any(checked) else TrialResult.CRASHED
            if sum(case.outcome is Outcome.PASS for case in cases) >= len(self._passes(test)):
                return TrialResult.PASSED
            return TrialResult.UNBUILT if test.path in unloaded else TrialResult.ABSENT

        return {test: ran.ending or result(test) for test in tests}
