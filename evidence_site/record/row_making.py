"""Builds ledger rows from parsed test results: one for each test file, and one for each case that is named."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evidence_site.catalog.test_text import TestSources
from evidence_site.model import limits
from evidence_site.model.cases import WHOLE_FILE, Case, Reading
from evidence_site.model.ledger import CiRun, Counts, Execution, JobOutcome, Skips, TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Reach
from evidence_site.model.states import Declined, Origin, Outcome, Tree, combine_outcomes, weakest_tree
from evidence_site.model.subjects import Route
from evidence_site.model.words import cut, few
from evidence_site.progress import with_progress
from evidence_site.project.checkout import Checkout
from evidence_site.record.file_results import CombinedResult, FileInReport, FileResults, JobCase
from evidence_site.record.finished_jobs import FinishedJob
from evidence_site.runners.registry import Runners

# Each test that a claim or another subject names, with the routes that lead to it.
NamedTests = Mapping[TestKey, Sequence[Route]]

_CANNOT_TELL = (
    "neither its report nor its source shows that the whole file ran. "
    "Use `evidence-site run` with no extra arguments, or name single cases as FILE::CASE"
)


@dataclass(frozen=True)
class RecordingContext:
    """The commit, time, origin and CI run that all the test results which are recorded together have in common."""

    commit: str
    at: str
    origin: Origin
    run: CiRun | None


@dataclass
class NewRow:
    """A test's result that has just been built for storing, with the files and functions that its cases were traced to
    use.
    """

    execution: Execution
    # From a partial run with no failure: it stands only where the test has no earlier row.
    provisional: bool
    # That of each case. None for one that ran unobserved.
    reaches: list[Reach | None]


class RowMaker:
    """Builds the results to store, one for each test, from a set of finished test jobs."""

    def __init__(
        self,
        finished_jobs: Sequence[FinishedJob],
        context: RecordingContext,
        checkout: Checkout,
        runners: Runners,
        named_tests: NamedTests,
    ) -> None:
        self._checkout, self._runners, self._named_tests = checkout, runners, named_tests
        self._finished_jobs = finished_jobs
        self._context = context
        self._test_sources = TestSources(checkout, runners)

    def rows(self) -> Iterator[NewRow]:
        """Yield a result to store for each test file that was reported, and for each of its cases that a claim, rule or
        command names.
        """
        named: dict[TestKey, set[str]] = defaultdict(set)
        for key in self._named_tests:
            named[key._replace(case=WHOLE_FILE)].add(key.case)
        files = self._appearances()
        for file, appearances in with_progress(files.items(), "Test files", len(files), long_from=200):
            preset = self._runners.by_name[file.runner].preset
            results = FileResults(appearances, preset, file.path)
            meant = results.meant_by({WHOLE_FILE, *named[file]})
            digest = self._digest(file.path, {appearance.job for appearance in appearances})
            for name in sorted(meant):
                if tested := results.of(meant[name]) or results.ambiguous(name) or results.missing_subtest(name):
                    execution = self._execution(file._replace(case=name), tested, digest)
                    if name == WHOLE_FILE and (unmatched := results.unmatched(meant.values())):
                        execution = execution.model_copy(update={"unmatched": unmatched})
                    yield NewRow(execution, not tested.settled, self._reaches(tested))

    def _reaches(self, tested: CombinedResult) -> list[Reach | None]:
        """Return the traced dependencies of each of a test's results, with None for a case that ran untraced."""
        found = ((case, self._finished_jobs[job].reach_of(case)) for job, case, _ in tested.results)
        return [reach for case, reach in found if reach or case.outcome is not Outcome.SKIP]

    def _appearances(self) -> dict[TestKey, list[FileInReport]]:
        """Group the results by test file, with one entry for each report that mentions the file."""
        reported: list[tuple[int, Reading, dict[str, list[Case]]]] = []
        files: set[TestKey] = set()
        for number, finished in enumerate(self._finished_jobs):
            for reading in finished.readings:
                by_path: dict[str, list[Case]] = defaultdict(list)
                for case in reading.cases:
                    by_path[case.path].append(case)
                reported.append((number, reading, by_path))
                files.update(TestKey(finished.runner.name, path) for path in by_path)

        appearances = defaultdict(list)
        for number, reading, by_path in reported:
            for path in {*by_path, *reading.expected, *reading.doubts}:
                file = TestKey(self._finished_jobs[number].runner.name, path)
                if file in files:
                    appearances[file].append(self._appearance(number, reading, path, by_path[path]))
        return dict(sorted(appearances.items()))

    def _appearance(self, number: int, reading: Reading, path: str, cases: list[Case]) -> FileInReport:
        """Describe one test file in one report, with the cases that the runner or the source says it should have."""
        finished, doubt = self._finished_jobs[number], reading.doubts.get(path)
        expected = reading.expected.get(path)
        if expected is None:
            expected = finished.runner.preset.declared(finished.runner, path, finished.sources)
        if expected is None and not finished.unfiltered:
            doubt = doubt or _CANNOT_TELL
        return FileInReport(number, cases, expected or [], doubt)

    def _digest(self, path: str, jobs: set[int]) -> str:
        """Return the digest of a test file as it was when these jobs ran it.

        The committed bytes are used where the file was unchanged, so that a checkout's line ends do not matter.
        """
        checkout = self._checkout
        stamps = [self._finished_jobs[number].job.stamp for number in sorted(jobs)]
        for stamp in stamps:
            if stamp and path in (stamp.dirty_digests or {}):
                return (stamp.dirty_digests or {})[path]
        measured = all(stamp and (stamp.working_tree is Tree.CLEAN or stamp.dirty is not None) for stamp in stamps)
        as_committed = checkout.committed.digest(path) if measured or path not in checkout.changes else None
        return as_committed or checkout.digest(path) or ""

    def _execution(self, key: TestKey, tested: CombinedResult, digest: str) -> Execution:
        """Build the result to store for one test from those of its cases. Optional fields are set only where they have
        a value.
        """
        by_job: dict[int, list[JobCase]] = defaultdict(list)
        for result in tested.results:
            by_job[result.job].append(result)
        jobs = [self._job_outcome(number, results) for number, results in by_job.items()]
        outcome = tested.outcome if tested.settled else Outcome.SKIP
        seconds = sum(result.case.seconds for result in tested.results)
        finished = [self._finished_jobs[number] for number in by_job]
        optional = self._fields_from_cases(key, tested, outcome) | self._fields_from_jobs(key, finished, jobs)
        return Execution.model_validate(
            {
                "test": self._runners.identity(key),
                "runner": key.runner,
                "source": key.path,
                "outcome": outcome,
                "seconds": round(seconds),
                "commit": self._context.commit,
                "working_tree": weakest_tree(job.working_tree for job in jobs),
                "digest": digest,
                "at": self._context.at,
                "origin": self._context.origin,
                "command": self._runners.rerun(key),
                "milliseconds": round(seconds * 1000),
                **{name: value for name, value in optional.items() if value},
            }
        )

    def _fields_from_cases(self, key: TestKey, tested: CombinedResult, outcome: Outcome) -> dict[str, object]:
        """Return the optional fields of a test's stored result that describe its cases, such as their counts and
        skips.
        """
        cases = [result.case for result in tested.results]
        fields: dict[str, object] = {
            "counts": _counts(tested.distinct),
            "reason": cut(_reason(key, tested), limits.EXPLANATION_CHARACTERS),
            "partial": not tested.settled,
            "reused": any(case.reused for case in cases),
            "skips": _skips(tested.distinct),
        }
        if outcome is Outcome.PASS:
            fields["flaky"] = any(case.flaky for case in cases)
            fields["no_checks"] = self._ran_no_check(key, cases)
        if outcome.failed:
            fields["unstarted"] = all(self._unstarted(one) for one in tested.results if one.case.outcome.failed)
        if key.case == WHOLE_FILE:
            failed = [case.name for case in tested.distinct if case.outcome.failed]
            fields["failed_cases"] = failed[: limits.FAILED_CASES]
        return fields

    def _fields_from_jobs(
        self, key: TestKey, finished: Sequence[FinishedJob], outcomes: list[JobOutcome]
    ) -> dict[str, object]:
        """Return the optional fields of a test's stored result that describe where the test ran, such as the CI run and
        its jobs.
        """
        stamp = finished[0].job.stamp
        fields: dict[str, object] = {
            "shadowed": {path: cure for job in finished for path, cure in job.shadowed_for(key.path).items()}
        }
        if self._context.run:
            fields["run"] = stamp.run if stamp and stamp.run else self._context.run
        if len(outcomes) > 1 or (stamp and stamp.job):
            fields["jobs"] = outcomes
        stamps = (job.job.stamp for job in finished)
        carried = (one.replays.get(join_test(key.path, key.case), ()) for one in stamps if one and one.replays)
        fields["replays"] = list(dict.fromkeys(replay.without_messages() for found in carried for replay in found))
        return fields

    def _ran_no_check(self, key: TestKey, cases: Sequence[Case]) -> bool:
        """Whether a test passed without running any assertion, as far as its report and its source show."""
        if not all(case.no_checks for case in cases if case.outcome is Outcome.PASS):
            return False
        preset, text = self._runners.by_name[key.runner].preset, self._test_sources.of(key).text
        return not preset.may_check_uncounted(key.path, text.encode(), self._checkout)

    def _unstarted(self, result: JobCase) -> bool:
        return self._finished_jobs[result.job].unstarted

    def _job_outcome(self, number: int, results: list[JobCase]) -> JobOutcome:
        job = self._finished_jobs[number].job
        reused = any(result.case.reused for result in results)
        return JobOutcome(
            job=job.label or f"job {number + 1}",
            outcome=combine_outcomes(result.case.outcome for result in results),
            working_tree=weakest_tree([job.tree, Tree.UNKNOWN]) if reused else job.tree,
        )


def _counts(cases: list[Case]) -> Counts:
    """Count the passed, failed and skipped cases, and the skips that are todos or expected failures."""
    passed = sum(case.outcome is Outcome.PASS for case in cases)
    if passed == len(cases):
        return Counts(passed=passed, failed=0, skipped=0)
    declined = Counter(case.declined for case in cases if case.outcome is Outcome.SKIP)
    marked = {"todo": declined[Declined.TODO], "expected_to_fail": declined[Declined.EXPECTED_TO_FAIL]}
    numbers = {"passed": passed, "failed": len(cases) - passed - declined.total(), "skipped": declined.total()}
    return Counts.model_validate(numbers | {word: number for word, number in marked.items() if number})


def _skips(cases: list[Case]) -> list[Skips]:
    """Group the skipped cases by the kind of skip and its reason."""
    alike = defaultdict(list)
    for case in cases:
        if case.outcome is Outcome.SKIP:
            alike[case.declined, skip_reason(case)].append(case.name)
    return [
        Skips.model_validate({"kind": kind, **({"reason": reason} if reason else {}), "cases": names})
        for (kind, reason), names in alike.items()
    ]


def skip_reason(case: Case) -> str:
    """Return the first line of the reason why a case was skipped, shortened to the limit."""
    return cut((case.reason or case.message).strip().partition("\n")[0], limits.REASON_CHARACTERS)


def _reason(key: TestKey, tested: CombinedResult) -> str:
    """Explain a test's outcome in a few words, such as which cases failed or why it was skipped.

    It is never a failure's message, because the file of results is committed and must hold no captured output.
    """
    outcome = tested.outcome
    deciding = [result.case for result in tested.results if result.case.outcome is outcome]
    if not tested.settled:
        return tested.partial or ""
    if outcome is Outcome.SKIP:
        return next(filter(None, map(skip_reason, deciding)), "")
    if outcome is Outcome.PASS:
        return ""
    if explained := next((case.reason for case in deciding if case.reason), None):
        return explained
    others = list(dict.fromkeys(case.name or "the file as a whole" for case in deciding if case.name != key.case))
    return f"in {few(others)}" if others else ""
