"""Parses one job's reports, and corrects the results for a crash or an unexplained exit status."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from evidence_site.model.base import digest_of
from evidence_site.model.cases import Case, Reading, Stray
from evidence_site.model.errors import Refused
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.reach import Reach, ReachTable, Unusable
from evidence_site.model.runs import Stamp
from evidence_site.model.states import Outcome, Tree, combine_outcomes
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.record.jobs import Job
from evidence_site.record.secrets import Secrets, with_masks
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.reading import read
from evidence_site.runners.registry import Runners
from evidence_site.runners.runner import Runner

# Shells report death by a signal as 128 plus its number, and Python as the negative number.
_ENDED_BY_A_SIGNAL = (*range(-31, 0), *range(129, 160))


@dataclass
class FinishedJob:
    """One execution of a test runner, with its reports parsed."""

    job: Job
    runner: Runner
    # The files as they were when it ran, as far as that is known.
    sources: Snapshot
    off_disk: list[str]
    readings: list[Reading] = field(default_factory=list)
    # What went wrong with the run as a whole.
    failure: str | None = None
    reach: ReachTable | None = None
    reach_dropped: str | None = None

    @property
    def cases(self) -> list[Case]:
        return [case for reading in self.readings for case in reading.cases]

    @property
    def unstarted(self) -> bool:
        """Whether the runner could not even start, for example because its build failed."""
        return bool(self.job.stamp and self.job.stamp.crash and self.job.stamp.crash.unstarted)

    def shadowed_for(self, test_file: str) -> dict[str, str]:
        """Return the files of which the run loaded another copy than the repository's, each with advice.

        Entries for other test files are left out, as they say nothing about `test_file`.
        """
        shadowed = (self.job.stamp and self.job.stamp.shadowed) or {}
        return {
            path: cure for path, cure in shadowed.items() if path == test_file or not self.runner.is_test_file(path)
        }

    @property
    def unfiltered(self) -> bool:
        """Whether the runner is known to have been started without any filter on its tests."""
        return bool(self.job.stamp and self.job.stamp.unfiltered)

    def reach_of(self, case: Case) -> Reach | None:
        """Return the traced dependencies of a test case, or None if it was not traced."""
        return self.reach.of_case(case.path, case.name) if self.reach else None


def read_job(checkout: Checkout, runners: Runners, job: Job) -> FinishedJob:
    """Parse a job's reports, with secrets masked, and correct the results for the way in which the runner ended."""
    runner = runners.named(job.producer)
    if runner.preset.by_hand:
        raise Refused(f"{runner.name} has no reports. Use `evidence-site sign-off PROCEDURE --outcome pass`.")
    sources = checkout.committed if job.tree is Tree.CLEAN else checkout
    off_disk = job.stamp.off_disk if job.stamp and job.stamp.off_disk is not None else checkout.off_disk
    finished = FinishedJob(job, runner, sources, off_disk)
    secrets = Secrets(checkout)
    reports = [_masked(_in_context(one, job.stamp, checkout.root), job.stamp, secrets, runner) for one in job.reports]
    finished.readings = [read(runner, report, sources) for report in reports]
    for reading in finished.readings:
        _set_aside_strays(checkout, runners, finished, reading)

    finished.failure = _run_failure(finished)
    _apply_abnormal_end(finished)
    if job.stamp:
        _unpack_reach(finished, job.stamp)
    return finished


def _apply_abnormal_end(finished: FinishedJob) -> None:
    """If the test runner failed as a whole or crashed, give an error to each test whose result cannot be trusted."""
    runner, stamp = finished.runner, finished.job.stamp
    if finished.failure:
        for case in finished.cases:
            if case.outcome is Outcome.PASS:
                case.outcome, case.reason = Outcome.ERROR, finished.failure
        finished.readings.append(Reading(_failures_for_missing_tests(finished, finished.failure)))
    elif stamp and stamp.exit_code in (*_ENDED_BY_A_SIGNAL, *runner.preset.crash_statuses):
        # A failure in the report explains an ordinary status, but not a death.
        reason = f"{runner.name} crashed or was killed before it had finished"
        finished.readings.append(Reading(_failures_for_missing_tests(finished, reason)))
    elif stamp and stamp.exit_code and finished.unfiltered and runner.preset.runs_past_failures:
        heard, reason = {case.path for case in finished.cases}, f"{runner.name} failed, and gave no result for its file"
        finished.readings.append(
            Reading([case for case in _failures_for_missing_tests(finished, reason) if case.path not in heard])
        )


def _unpack_reach(finished: FinishedJob, stamp: Stamp) -> None:
    """Decode the files that each test was traced to use, from a job's metadata `stamp` into `finished`, or note why
    they cannot be used.
    """
    finished.reach_dropped = stamp.reach_dropped
    try:
        finished.reach = None if stamp.reach is None else ReachTable.unpacked(stamp.reach)
    except Unusable as why:
        finished.reach_dropped = str(why)


def _masked(report: ReportFile, stamp: Stamp | None, secrets: Secrets, runner: Runner) -> ReportFile:
    """Return a test report with its secrets masked: those whose positions the job's metadata `stamp` gives, and those
    known to this process.

    The job that ran the tests may have had secrets that this one lacks.
    """
    data = report.data
    if stamp and stamp.masks:
        data = with_masks(data, stamp.masks.get(digest_of(data), ()))
    return replace(report, data=with_masks(data, secrets.masks_for_report(replace(report, data=data), runner)))


def _in_context(report: ReportFile, stamp: Stamp | None, root: Path) -> ReportFile:
    """Add to a report what its parser needs to know of the run, such as the exit status and any filter."""
    report = replace(report, checkout=root.as_posix())
    if stamp is None:
        return report
    from_run = stamp.planned is not None
    return replace(report, filtered=stamp.unfiltered is False, from_run=from_run, exit_code=stamp.exit_code)


def _set_aside_strays(checkout: Checkout, runners: Runners, finished: FinishedJob, reading: Reading) -> None:
    """Move the results for test files that are missing, or that this runner does not own, into `reading.strays`, the
    results that are not recorded.
    """
    aside: dict[str, str | None] = {}
    for path in {case.path for case in reading.cases}:
        if path not in finished.sources.files or path not in checkout.files:
            aside[path] = None
        elif (owner := runners.owner(path)) is not finished.runner:
            aside[path] = f"the file belongs to {owner.name}" if owner else "no runner owns the file"
    for path, reason in sorted(aside.items()):
        outcome = combine_outcomes(case.outcome for case in reading.cases if case.path == path)
        reading.strays.append(Stray(path, outcome, reason))
    reading.cases = [case for case in reading.cases if case.path not in aside]


def _run_failure(finished: FinishedJob) -> str | None:
    """Say why the run failed as a whole, such as by a crash or an unexplained exit status, or return None."""
    stamp, readings = finished.job.stamp, finished.readings
    if stamp and stamp.crash:
        return stamp.crash.reason
    if reported := next((reading.run_failure for reading in readings if reading.run_failure), None):
        return reported
    if not stamp or not stamp.exit_code or any(reading.has_failure for reading in readings):
        return None
    if not finished.cases and stamp.exit_code == finished.runner.preset.nothing_selected_status:
        return None
    return f"{finished.runner.name} exited with status {stamp.exit_code}, and its report has no failure"


def _failures_for_missing_tests(finished: FinishedJob, reason: str) -> list[Case]:
    """Make a failed result for each test that was to run and has none, so that its earlier pass is replaced."""
    stamp, preset = finished.job.stamp, finished.runner.preset
    if stamp is None:
        return []
    accounted: set[str] = set()
    for case in finished.cases:
        names = preset.names_for(case.path, case.name) if case.outcome.failed else [case.name]
        accounted.update(join_test(case.path, name) for name in names)
    outcome = stamp.crash.outcome if stamp.crash else Outcome.ERROR
    planned = (split_test(test) for test in stamp.planned or () if test not in accounted)
    return [
        Case(name, outcome, reason=reason, path=path)
        for path, name in planned
        if path in finished.sources.files and finished.runner.owns(path)
    ]
