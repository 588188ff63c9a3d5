"""Turns the jobs of one test run into ledger rows and a summary of the run, and stores them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.services import current
from evidence_site.model import limits
from evidence_site.model.cases import Case, Stray
from evidence_site.model.config import COVERAGE, LOCAL_LEDGER_PATH
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.ledger import CiRun, Execution, Ledger, TestKey
from evidence_site.model.paths import split_test
from evidence_site.model.recording import not_on_disk
from evidence_site.model.runs import Absent, CaseResult, Dropped, PartialTest, RunRecord, RunTotals, Stamp
from evidence_site.model.states import Origin, Outcome, weakest_tree
from evidence_site.model.words import cut, short
from evidence_site.project.clock import now
from evidence_site.project.ledger import in_natural_order, locked, read_ledger, write_ledger
from evidence_site.record import last_run
from evidence_site.record.finished_jobs import FinishedJob, read_job
from evidence_site.record.jobs import Job, OnRefusal, count_distinct
from evidence_site.record.output_paths import check_output
from evidence_site.record.receipts import receipt_cases, tests_without_results, write_receipt
from evidence_site.record.row_making import RecordingContext, RowMaker, skip_reason
from evidence_site.record.shared_facts import share_facts

if TYPE_CHECKING:
    from evidence_site.runners.coverage.merging import CoverageReader

LedgerChoice = Literal["repo", "local"]


def refuse(producer: str, error: EvidenceError) -> None:
    """Raise the error. This is the `on_refusal` callback for commands that stop at the first bad input."""
    raise error


def _ci_run(jobs: Sequence[Job], origin: Origin) -> CiRun | None:
    """Return the CI run to store with these jobs' results, or None if they are not from CI."""
    stamped = next((job.stamp.run for job in jobs if job.stamp and job.stamp.run), None)
    # Only the stamp knows a build that `--run-url` named.
    if (origin is Origin.CI and current.in_ci()) or (stamped and stamped.provider == current.ANY_OTHER):
        return current.current_run() or stamped
    return None


def _record_id(context: RecordingContext) -> str:
    """Make the id of a recorded test run from its CI run and attempt, or else from its commit and time."""
    if run := context.run:
        return f"{context.origin}:{run.provider}:{run.id}:{run.attempt}"
    moment = context.at.replace("-", "").replace(":", "")
    return f"{context.origin}:{short(context.commit)}:{moment}"


def _message(case: Case) -> str:
    """Return the shortened text to publish for a case: why it was skipped, or its failure's message."""
    if case.outcome is Outcome.SKIP:
        return skip_reason(case)
    return cut(case.reason or case.message, limits.FAILURE_MESSAGE_CHARACTERS)


@dataclass(frozen=True)
class Destination:
    """Where a test run's results are stored: in the repository's results file (the ledger) or in a local, git-ignored
    one, and perhaps also in a separate receipt file.
    """

    ledger: LedgerChoice = "repo"
    receipt: Path | None = None

    def ledger_path(self, workspace: Workspace) -> str:
        return LOCAL_LEDGER_PATH if self.ledger == "local" else workspace.config.ledger

    def check(self, workspace: Workspace) -> Ledger:
        """Raise an error if test results could not be stored at this destination, and otherwise return the results that
        it holds now.
        """
        path = self.ledger_path(workspace)
        if self.receipt and (self.receipt.exists() or self.receipt.is_symlink()):
            raise Refused(f"{self.receipt} exists, and a receipt is never replaced. Name a new file.")
        if self.receipt:
            check_output(workspace.checkout, workspace.config, self.receipt, b"", [workspace.root / path])
        if path in workspace.checkout.outside_sparse:
            folder = path.rpartition("/")[0]
            raise Refused(f"{path} is outside this sparse checkout. Run `git sparse-checkout add {folder}`.")
        return read_ledger(workspace.checkout, path) or Ledger.empty()


class Recording:
    """The results of a set of test jobs, parsed into one result for each test and ready to store. Creating one reads
    the reports and writes nothing.
    """

    def __init__(
        self, workspace: Workspace, jobs: Sequence[Job], origin: Origin, on_refusal: OnRefusal = refuse
    ) -> None:
        self.workspace = workspace
        checkout = workspace.checkout
        self.context = RecordingContext(checkout.require_head(), now(), origin, _ci_run(jobs, origin))
        self.jobs: list[Job] = []
        self.finished_jobs: list[FinishedJob] = []
        for job in jobs:
            try:
                self._read(job)
                self.jobs.append(job)
            except EvidenceError as error:
                on_refusal(job.producer, error)
        named = workspace.named_tests
        self.rows = list(RowMaker(self.finished_jobs, self.context, checkout, workspace.runners, named).rows())
        self._shared = share_facts(self.finished_jobs, self.rows, checkout, workspace.config, named)

    def _read(self, job: Job) -> None:
        if job.producer != COVERAGE:
            finished = read_job(self.workspace.checkout, self.workspace.runners, job)
            if finished.off_disk:
                self._skip_passes_without_inputs(finished)
            self.finished_jobs.append(finished)
            return
        for report in job.reports:
            self._coverage.add(report, job.tree)

    def _skip_passes_without_inputs(self, finished: FinishedJob) -> None:
        """Turn a pass into a skip if a file that the test depends on was not on disk, as the pass says nothing about
        that file.
        """
        for case in finished.cases:
            if case.outcome is Outcome.PASS:
                inputs = self.workspace.known_inputs(TestKey(finished.runner.name, case.path, case.name))
                if missing := self.workspace.inputs.overlapping(inputs, finished.off_disk):
                    case.outcome, case.reason = Outcome.SKIP, not_on_disk(missing)

    @cached_property
    def _coverage(self) -> "CoverageReader":
        from evidence_site.runners.coverage.merging import CoverageReader

        roots = [runner.root for runner in self.workspace.runners]
        return CoverageReader(self.workspace.checkout, self.context.commit, roots)

    def into(self, ledger: Ledger) -> tuple[Ledger, RunRecord]:
        """Return a copy of the stored test results, `ledger`, with this run's results merged in, and a record that
        summarises the run.
        """
        ledger = ledger.without(self._obsolete_rows(ledger))
        earlier = ledger.by_key()
        rows = [row.execution for row in self.rows if not (row.provisional and row.execution.key in earlier)]
        context, strays = self.context, self._strays()
        record = RunRecord(
            schema=1,
            id=_record_id(context),
            origin=context.origin,
            commit=context.commit,
            working_tree=weakest_tree([*(job.tree for job in self.jobs), *(row.working_tree for row in rows)]),
            recorded_at=context.at,
            run=context.run,
            provenance=list(self._stamps()),
            totals=RunTotals.of(rows),
            absent=list(self._absent()),
            dropped=[Dropped(producer=runner, what=s.what, reason=s.reason) for runner, s in strays if s.reason],
            unknown=sorted({f"{runner}:{stray.what}" for runner, stray in strays if not stray.reason}),
            partial=[
                PartialTest(test=r.execution.test, reason=r.execution.reason or "") for r in self.rows if r.provisional
            ],
            failures=self._failures(rows),
            coverage=self._coverage.result() if any(job.producer == COVERAGE for job in self.jobs) else None,
            executions=in_natural_order(rows),
            recordings=self._shared or None,
        )
        return ledger.with_rows(rows, self._shared), record

    def _strays(self) -> list[tuple[str, Stray]]:
        """List the reported results that belong to no test file of their runner, each with the runner's name."""
        readings = ((job.runner.name, reading) for job in self.finished_jobs for reading in job.readings)
        return [(runner, stray) for runner, reading in readings for stray in reading.strays]

    def _failures(self, rows: Sequence[Execution]) -> list[str]:
        """Name everything that failed in this run: the tests of the results `rows`, reported cases that are not stored,
        and whole jobs.
        """
        failures = [row.test for row in rows if row.outcome.failed]
        failures += (f"{runner}:{stray.what}" for runner, stray in self._strays() if stray.outcome.failed)
        failures += (finished.failure for finished in self.finished_jobs if finished.failure)
        return list(dict.fromkeys(failures))

    def _obsolete_rows(self, ledger: Ledger) -> set[TestKey]:
        """Return the tests whose earlier result in `ledger` this run does not replace, but shows to be no longer
        true.
        """
        # A runner's failure to start is over once it has started, whatever it ran then.
        started = {job.runner.name for job in self.finished_jobs if job.job.reports and not job.unstarted}
        # An inherited case can go away with no edit to its file, which would leave its pass standing.
        whole = (row.execution for row in self.rows if not row.provisional)
        gone = {(row.key._replace(case=case), row.digest) for row in whole for case in row.unmatched or ()}
        return {
            row.key
            for row in ledger.executions
            if (row.unstarted and row.runner in started) or (row.key, row.digest) in gone
        }

    def _stamps(self) -> Iterator[Stamp]:
        """Yield each job's metadata (its stamp) as it is published, without the traced dependencies, which are stored
        with the test results.
        """
        dropped = {id(finished.job): finished.reach_dropped for finished in self.finished_jobs}
        for job in sorted(self.jobs, key=lambda job: job.producer == COVERAGE):
            if job.stamp:
                yield job.stamp.as_published().model_copy(update={"reach_dropped": dropped.get(id(job))})

    def _absent(self) -> Iterator[Absent]:
        """Yield each expected runner for which fewer jobs delivered results than are configured."""
        workspace = self.workspace
        for producer in workspace.expected_producers:
            arrived = count_distinct([job for job in self.jobs if job.producer == producer])
            shards = 1 if producer == COVERAGE else workspace.runners.by_name[producer].shards
            if arrived < shards:
                reason = f"{arrived} of its {shards} shards arrived" if shards > 1 else "no report arrived"
                yield Absent(producer=producer, reason=reason)

    def unreached(self) -> list[str]:
        """Return the named tests that an unfiltered run should have executed, but that have no result."""
        keys = {row.execution.key for row in self.rows}
        whole_runs = [(job.producer, job.stamp) for job in self.jobs if job.stamp and job.stamp.unfiltered]
        planned = (TestKey(runner, *split_test(test)) for runner, stamp in whole_runs for test in stamp.planned or ())
        return [self.workspace.runners.identity(key) for key in planned if key not in keys]

    def case_results(self) -> Iterator[CaseResult]:
        """Yield the individual result of each case that belongs to a named test, and of each that failed."""
        named = self.workspace.named_tests
        for finished in self.finished_jobs:
            runner = finished.runner
            for case in finished.cases:
                covering = self.workspace.covering_tests.of(TestKey(runner.name, case.path, case.name))
                if case.outcome.failed or any(key in named for key in covering):
                    yield CaseResult(
                        runner=runner.name,
                        path=case.path,
                        name=case.name,
                        outcome=case.outcome,
                        seconds=round(case.seconds, 3),
                        job=finished.job.label,
                        flaky=case.flaky or None,
                        declined=case.declined if case.outcome is Outcome.SKIP else None,
                        error=case.error or None,
                        message=_message(case) or None,
                    )

    def store(self, destination: Destination) -> RunRecord:
        """Merge this run's results into the results file on disk, write a separate receipt of the run if one is wanted,
        and return the run's summary.
        """
        checkout = self.workspace.checkout
        with locked(checkout):
            ledger, record = self.into(destination.check(self.workspace))
            record.ledger = destination.ledger
            if destination.receipt:
                self.write_receipt(destination.receipt, record)
            try:
                if record.executions:
                    write_ledger(checkout, destination.ledger_path(self.workspace), ledger)
            except BaseException:
                # Left in place, the receipt would have the second try refused.
                if destination.receipt:
                    destination.receipt.unlink()
                raise
            if destination.ledger == "repo":
                self._save_last_run(record)
        return record

    def write_receipt(self, path: Path, record: RunRecord) -> None:
        """Write a new file that lists each test case's result with the digests of the files that it depends on."""
        workspace = self.workspace
        cases = receipt_cases(self.finished_jobs, workspace.runners, workspace.known_inputs)
        missing = tests_without_results(workspace.runners, workspace.named_tests, cases)
        identities = [workspace.runners.identity(key) for key in missing]
        write_receipt(path, workspace.checkout.committed, self.finished_jobs, record, cases, identities)

    def _save_last_run(self, record: RunRecord) -> None:
        """Keep the failure messages, and the files that each test case was traced to use, in the `.git` folder, as the
        committed results hold neither.
        """
        failures = []
        if record.failures:
            failures = [case for case in self.case_results() if case.outcome.failed]
        reach = {one.runner.name: one.job.stamp.reach for one in self.finished_jobs if one.reach and one.job.stamp}
        parts = last_run.parts_of_passed_tests(self.finished_jobs, record.recorded_at)
        last_run.keep(self.workspace.checkout, record, failures, reach, parts)
