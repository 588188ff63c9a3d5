"""Runs some tests without recording anything, and says for each whether it passed whole."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from evidence_site.model.cases import WHOLE_FILE, Case, Reading
from evidence_site.model.errors import EvidenceError
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reviews import AcceptedTest
from evidence_site.model.states import Outcome
from evidence_site.record.file_results import CombinedResult, FileInReport, FileResults
from evidence_site.record.ignored_code import unbuilt_code
from evidence_site.record.row_making import skip_reason
from evidence_site.record.running import Tried, try_tests
from evidence_site.runners.pipeline.explaining import error_line
from evidence_site.runners.runner import Launch

_OUTPUT_BYTES_READ = 64 * 1024
_THROWN_ERROR = re.compile(r"\b\w*Error(?: \[\w+\])?: .*")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class TestResult:
    """How one named test fared in a run that is not recorded. Its cases are named `FILE::CASE`."""

    # Each case that failed, was skipped without permission or is missing, with its message. Empty for a pass.
    faults: Mapping[str, str]
    passed: frozenset[str] = frozenset()
    # The runner or the test's file never got as far as its cases.
    did_not_load: bool = False
    # It loaded an installed or prebuilt copy of the code.
    ran_other_code: bool = False


@dataclass
class TrialRun:
    """The results of one test run that is not recorded."""

    launch: Launch
    results: dict[TestKey, CombinedResult] = field(default_factory=dict)
    # What went wrong with the run as a whole, if anything did.
    failure: str | None = None
    timed_out: bool = False
    # By test file or package: what was loaded from outside the files under test, and how to mend that.
    other_code: dict[str, str] = field(default_factory=dict)
    seconds: float = 0

    def of(self, test: AcceptedTest) -> TestResult:
        """Return the result of one test in this run. A skipped case counts against the test unless the test allows that
        skip.
        """
        name, result, runner = join_test(test.path, test.case), self.results.get(test.key), self.launch.runner
        for path, cure in self.other_code.items():
            if path == test.path or not runner.is_test_file(path):
                return TestResult({name: cure}, ran_other_code=True)
        if result is None or (self.failure and not result.outcome.failed):
            return TestResult({name: self.failure or "the runner gave no result for it"}, did_not_load=True)
        faults, passed = {}, set()
        for case in result.distinct:
            case_name = join_test(test.path, case.name)
            if case.outcome.failed:
                faults[case_name] = _what_went_wrong(case)
            elif case.outcome is Outcome.PASS:
                passed.add(case_name)
            elif result.outcome is Outcome.SKIP or not self._may_skip(test, case):
                faults[case_name] = f"it was skipped: {skip_reason(case)}".removesuffix(": ")
        if not result.settled:
            faults[name] = result.partial or ""
        is_unloaded = not passed and all(case.name == WHOLE_FILE for case in result.distinct)
        return TestResult(faults, frozenset(passed), did_not_load=is_unloaded)

    def _may_skip(self, test: AcceptedTest, case: Case) -> bool:
        if isinstance(test.allow_skips, bool):
            return test.allow_skips
        names = self.launch.runner.preset.names_for(test.path, case.name)
        return any(name in test.allow_skips or join_test(test.path, name) in test.allow_skips for name in names)


def _what_went_wrong(case: Case) -> str:
    """Return a failed case's own error line, or its whole message where that line only leads up to the rest."""
    line = case.error or case.reason
    return line if line and not line.endswith(":") else case.message or line


def run_on_trial(launch: Launch, timeout: float, environment: Mapping[str, str]) -> TrialRun:
    """Run the tests of `launch` quietly. Those that another's failure kept from running are started again."""
    trial = _run_once(launch, timeout, environment)
    unreached = tuple(key for key in launch.tests or () if key not in trial.results or not trial.results[key].settled)
    has_failure = any(result.outcome.failed for result in trial.results.values())
    if unreached and has_failure and not trial.failure:
        again = replace(
            launch, tests=unreached, named=unreached, scratch=launch.scratch.with_name(f"{launch.scratch.name}+")
        )
        rest = run_on_trial(again, timeout, environment)
        if not rest.failure:
            trial.results |= rest.results
            trial.other_code |= rest.other_code
    return trial


def _run_once(launch: Launch, timeout: float, environment: Mapping[str, str]) -> TrialRun:
    trial, runner, started_ns = TrialRun(launch), launch.runner, time.time_ns()
    log = launch.scratch.with_name(f"{launch.scratch.name}.log")
    try:
        tried = try_tests(launch, timeout, environment, log)
    except EvidenceError as error:
        trial.failure = str(error)
        return trial
    trial.failure = _failure_of_run(tried, runner.name, log)
    trial.timed_out = bool(tried.crash and tried.crash.outcome is Outcome.TIMEOUT)
    trial.other_code = runner.preset.shadowed(launch) if tried.readings else {}
    if tried.observed and not tried.was_built:
        trial.other_code |= unbuilt_code(tried.observed, launch, started_ns)
    for path in sorted({key.path for key in launch.named}):
        results = FileResults([_appearance(launch, one, path) for one in tried.readings], runner.preset, path)
        keys = [key for key in launch.named if key.path == path]
        meant = results.meant_by(key.case for key in keys)
        trial.results |= {key: result for key in keys if (result := results.of(meant[key.case]))}
    return trial


def _failure_of_run(tried: Tried, runner: str, log: Path) -> str | None:
    """Return what went wrong with a run as a whole, if anything did. `log` has what the runner printed."""
    if crash := tried.crash:
        is_explained = crash.unstarted or crash.outcome is Outcome.TIMEOUT
        return crash.reason if is_explained else _with_printed_error(crash.reason, log)
    if reported := next(filter(None, (reading.run_failure for reading in tried.readings)), None):
        return reported
    if tried.exit_code and not any(reading.has_failure for reading in tried.readings):
        return _with_printed_error(f"{runner} exited with status {tried.exit_code}, and its report has no failure", log)
    return None


def _with_printed_error(failure: str, log: Path) -> str:
    """Put the line of a crashed runner's output that states the error, if it printed any, before the `failure`."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _OUTPUT_BYTES_READ))
        output = _COLOUR.sub("", file.read().decode(errors="replace")).strip()
    thrown = _THROWN_ERROR.search(output)
    line = error_line(output, otherwise=thrown[0] if thrown else output.rpartition("\n")[2])
    return f"{line} ({failure})" if line else failure


def _appearance(launch: Launch, reading: Reading, path: str) -> FileInReport:
    expected = reading.expected.get(path)
    if expected is None:
        expected = launch.runner.preset.declared(launch.runner, path, launch.sources)
    cases = [case for case in reading.cases if case.path == path]
    return FileInReport(0, cases, expected or [], reading.doubts.get(path))
