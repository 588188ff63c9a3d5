"""Runs the test runners, and notes the state of the checkout before and after each."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from evidence_site.catalog.workspace import Workspace
from evidence_site.model.cases import Case, Reading
from evidence_site.model.errors import EvidenceError, Missing, Refused
from evidence_site.model.ledger import TestKey
from evidence_site.model.observed import Observed
from evidence_site.model.paths import is_within, join_test
from evidence_site.model.runs import Crash, Stamp
from evidence_site.model.states import Outcome
from evidence_site.model.words import cut, short
from evidence_site.record.ignored_code import unbuilt_code
from evidence_site.record.jobs import Job
from evidence_site.record.processes import STDOUT, OutputLost, execute
from evidence_site.record.secrets import Secrets, with_masks
from evidence_site.record.stamping import dirty_test_digests, measure_packages, new_stamp, read_report
from evidence_site.runners.invocation import SUFFIXES, CannotStart, Invocation, ReportFile
from evidence_site.runners.pipeline import launching
from evidence_site.runners.pipeline.explaining import error_line
from evidence_site.runners.pipeline.reading import read
from evidence_site.runners.runner import Launch


@dataclass(frozen=True)
class RunOptions:
    """The user's options for a test run: extra arguments, the job's label, a time limit, and where output goes."""

    arguments: tuple[str, ...] = ()
    job: str | None = None
    timeout: float | None = None
    echo: int = STDOUT
    # Each build command runs inside the context that this returns.
    around_build: Callable[[], AbstractContextManager[None]] = nullcontext


@dataclass
class _Run:
    """The processes that one test runner needs, and the reports and exit status that they left."""

    launch: Launch
    builds: list[Invocation] = field(default_factory=list)
    invocations: list[Invocation] = field(default_factory=list)
    reports: list[ReportFile] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    seconds: float = 0
    exit_code: int = 0
    crash: Crash | None = None
    around_build: Callable[[], AbstractContextManager[None]] = nullcontext

    def plan(self) -> "_Run":
        """Work out the build and test commands without starting them. Raises Missing if a program is absent."""
        launch = self.launch
        if not launch.folder.is_dir():
            name, root = launch.runner.name, launch.runner.root
            raise Missing(f"The {name} runner's root, {root}, is not a folder. Correct it in evidence.toml.")
        launch.scratch.mkdir(exist_ok=True)
        try:
            if launch.tests != ():
                self.builds, self.invocations = launching.builds(launch), launching.plan(launch)
        except CannotStart as error:
            self._unstarted(str(error))
        # A build may make the program that follows it.
        if planned := self.builds or self.invocations:
            launch.find(planned[0].words[0])
        return self

    def start(self, timeout: float | None, echo: int, environment: Mapping[str, str] | None = None) -> None:
        """Run the build commands and then the test commands, and collect their reports or note the crash."""
        launch, timeout = self.launch, timeout or self.launch.runner.timeout
        for planned in (*self.builds, *self.invocations):
            before = _left_behind(planned, launch)
            invocation = replace(planned, environment={**(environment or {}), **planned.environment})
            try:
                with self.around_build() if planned in self.builds else nullcontext():
                    status = execute(invocation, launch.folder, timeout, echo)
            except OutputLost as error:
                self._record_crash(planned, f"what {launch.runner.name} printed could not be saved ({error})")
                continue
            except OSError as error:
                cause = error.strerror
                return self._unstarted(f"`{planned.words[0]}` does not run ({cause}). Install it, or correct `command`")
            if status is None:
                reason = f"{launch.runner.name} was stopped after its time limit of {timeout:g} s"
                self.exit_code, self.crash = 1, Crash(outcome=Outcome.TIMEOUT, reason=reason)
                return None
            self.exit_code = self.exit_code or status
            if planned not in self.builds:
                self._take_reports(planned, status, before)
            elif status:
                said = error_line(planned.report.read_text(errors="replace"), otherwise=f"status {status}")
                return self._unstarted(f"its build failed ({cut(said, 200)}). Fix the build, then run again")
        return None

    def _take_reports(self, invocation: Invocation, status: int, before: set[tuple[Path, int]]) -> None:
        """Read one finished command's reports. A missing report or an unexplained exit status counts as a crash."""
        launch, name = self.launch, self.launch.runner.name
        try:
            reports = _reports_of(invocation, launch, before)
            readings = [read(launch.runner, report, launch.sources) for report in reports]
        except EvidenceError as error:
            if why := launching.why_unstarted(launch, status):
                return self._unstarted(why)
            cause = "" if isinstance(error, Missing) else f" ({error})"
            return self._record_crash(
                invocation, f"{name} exited with status {status} and left no readable report{cause}"
            )
        self.reports += reports
        self.readings += readings
        # One stamp covers all the processes, so another's failure must not explain this one's status.
        unexplained = status not in (0, launch.runner.preset.nothing_selected_status)
        if unexplained and len(self.invocations) > 1 and not any(reading.has_failure for reading in readings):
            self._record_crash(invocation, f"{name} exited with status {status}, and its report has no failure")
        return None

    def _record_crash(self, invocation: Invocation, reason: str) -> None:
        """Record that one command went wrong: as an error of its own tests if possible, or else of the whole run."""
        if report := launching.crash_report(self.launch, invocation, self._portable(reason)):
            self.reports.append(report)
        else:
            self.crash = Crash(outcome=Outcome.ERROR, reason=self._portable(reason))

    def _unstarted(self, why: str) -> None:
        """Record that the runner could not start at all."""
        reason = self._portable(f"{self.launch.runner.name} could not start: {why}")
        self.exit_code, self.crash = self.exit_code or 1, Crash(outcome=Outcome.ERROR, reason=reason, unstarted=True)

    def _portable(self, reason: str) -> str:
        """Remove this machine's folder names from a message that will be stored with the test results."""
        return reason.replace(f"{self.launch.scratch}/", "").replace(f"{self.launch.checkout}/", "")


def run_tests(
    workspace: Workspace, selection: Mapping[str, Sequence[TestKey] | None], options: RunOptions
) -> Iterator[Job]:
    """Run the selected tests, and yield for each runner a job with its reports and a record of the commit and
    environment that it ran in.

    `selection` maps a runner's name to the tests to run, or to None for all. Raises Refused if HEAD moves meanwhile.
    """
    commit = workspace.checkout.require_head()
    dirty, digests = set(workspace.dirty_paths), dirty_test_digests(workspace.edits, workspace.runners)
    with _scratch() as scratch:
        # Every runner is found before any starts, so a missing one costs no run.
        launches = (_launch(workspace, *chosen, Path(scratch), options) for chosen in selection.items())
        runs = [_Run(launch, around_build=options.around_build).plan() for launch in launches]
        for run in runs:
            # By the file system's clock, which may lag behind ours.
            started_ns = run.launch.scratch.stat().st_mtime_ns
            started = time.monotonic()
            run.start(options.timeout, options.echo)
            run.seconds = time.monotonic() - started
            observed = None if run.crash or not run.reports else _observed(run)
            _mask(run, observed, Secrets(workspace.checkout))
            after = workspace.measured_again()
            if after.checkout.head != commit:
                raise Refused(
                    f"The checked-out commit changed from {short(commit)} during the run, so it is not known which "
                    "code was tested. Nothing was recorded. Run again."
                )
            outputs = after.checkout.untracked.intersection(after.dirty_paths) - workspace.checkout.untracked
            dirty |= set(after.dirty_paths) - outputs

            name = run.launch.runner.name
            stamp = new_stamp(commit, name, sorted(dirty), run.reports)
            stamp.dirty_digests, stamp.outputs = digests or None, sorted(outputs) or None
            stamp.job, stamp.exit_code, stamp.crash = options.job, run.exit_code, run.crash
            stamp.off_disk = workspace.checkout.off_disk
            stamp.packages = measure_packages(workspace.checkout, run.launch.runner)
            _describe_launch(stamp, run.launch)
            if observed and not run.builds:
                stamp.shadowed = (stamp.shadowed or {}) | unbuilt_code(observed, run.launch, started_ns) or None
            yield Job(name, stamp, run.reports, observed, run.seconds)


def _mask(run: _Run, observed: Observed | None, secrets: Secrets) -> None:
    """Mask the secrets in a run's reports, crash message and traced case names, before any of it is saved."""
    runner = run.launch.runner
    run.reports = [replace(r, data=with_masks(r.data, secrets.masks_for_report(r, runner))) for r in run.reports]
    if run.crash:
        run.crash.reason = secrets.masked(run.crash.reason)
    if observed:
        renamed: dict[tuple[str, str], tuple[str, str]] = {}
        for path, cases in observed.cases.items():
            names = json.loads(secrets.masked(json.dumps([*cases], ensure_ascii=False)))
            observed.cases[path] = dict(zip(names, cases.values(), strict=True))
            renamed |= {(path, case): (path, name) for case, name in zip(cases, names, strict=True)}
        observed.order = [renamed[test] for test in observed.order]


class Tried(NamedTuple):
    """The outcome of a test run whose results are not stored."""

    readings: list[Reading]
    exit_code: int
    crash: Crash | None
    observed: Observed | None
    was_built: bool

    @property
    def cases(self) -> list[Case]:
        return [case for reading in self.readings for case in reading.cases]


def try_tests(launch: Launch, timeout: float | None, environment: Mapping[str, str], log: Path | None = None) -> Tried:
    """Run tests without recording them, and return their results, any crash, and what was traced. What they print goes
    to the file `log`, or nowhere.
    """
    with (log or Path(os.devnull)).open("wb") as output:
        run = _Run(launch).plan()
        run.start(timeout, output.fileno(), environment)
    observed = None if run.crash or not run.reports else _observed(run)
    return Tried(run.readings, run.exit_code, run.crash, observed, bool(run.builds))


def _scratch() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="evidence-site-", ignore_cleanup_errors=True)


def _launch(
    workspace: Workspace, name: str, tests: Sequence[TestKey] | None, scratch: Path, options: RunOptions
) -> Launch:
    """Describe how to start one runner on the chosen tests, or on all of its own if `tests` is None."""
    runner = workspace.runners.named(name)
    named = tuple(key for key in workspace.named_tests if key.runner == name)
    chosen = None if tests is None else tuple(tests)
    of_components = (path for folder in runner.foreign for path in workspace.checkout.files.within(folder))
    if chosen is None and any(map(runner.is_test_file, of_components)):
        # Left to find its tests, the runner would run a component's too.
        chosen = tuple(TestKey(name, path) for path in workspace.runners.files_of(runner))
    return Launch(
        runner, workspace.checkout, workspace.root, scratch / name, options.arguments, chosen, named, runner.reach
    )


def _left_behind(invocation: Invocation, launch: Launch) -> set[tuple[Path, int]]:
    """List the report files that a runner writes into the project's folder, each with its modification time."""
    return {(file, file.stat().st_mtime_ns) for pattern in invocation.leaves for file in launch.folder.glob(pattern)}


def _reports_of(invocation: Invocation, launch: Launch, before: set[tuple[Path, int]]) -> list[ReportFile]:
    """Read the reports that one command wrote. Files listed in `before` are older, and are ignored."""
    files = [path for path in invocation.report.rglob("*") if path.is_file()]
    # A folder of reports may also hold attachments and logs.
    suffix = SUFFIXES.get(launch.runner.format or "", invocation.report.suffix)
    files = [path for path in files if path.suffix == suffix] or files
    files += (file for file, _ in _left_behind(invocation, launch) - before)
    if not files and not invocation.report.is_file():
        raise Missing("There is no report.")
    context = ReportFile("", b"", launch.runner.preset.filters(launch) is False, from_run=True)
    context = replace(context, checkout=launch.checkout.as_posix())
    return [
        launching.kept(launch, invocation, replace(context, name=file.name, data=read_report(file).data))
        for file in sorted(files) or [invocation.report]
    ]


def _describe_launch(stamp: Stamp, launch: Launch) -> None:
    """Fill in a job's metadata, `stamp`, with the tests that were to run, whether a filter was given, and the tools'
    versions.
    """
    preset = launch.runner.preset
    narrowed = preset.narrowed_to(launch) if launch.arguments and not launch.tests else None
    stamp.planned = [
        join_test(key.path, key.case)
        for key in (launch.named if launch.tests is None else launch.tests)
        if narrowed is None or any(is_within(key.path, path) for path in narrowed)
    ]
    filters = preset.filters(launch)
    stamp.unfiltered = None if filters is None else not filters
    if launch.tests != ():
        stamp.toolchain, stamp.shadowed = launching.toolchain(launch), preset.shadowed(launch) or None


def _observed(run: _Run) -> Observed | None:
    """Return what the tracer saw the tests use, or None. If the tracer fails, it warns and the results still count."""
    launch = run.launch
    try:
        return launch.runner.preset.observe(launch) if launch.observing else None
    except Exception as error:
        # Tests that could not load leave no trace either, and a warning would point away from their own error.
        if not any(case.outcome is Outcome.PASS for reading in run.readings for case in reading.cases):
            return None
        print(
            f"Warning: it is not known which files the tests of {launch.runner.name} used, because tracing them "
            f"failed: {cut(str(error), 300)}. The test results still count. To turn tracing off, set "
            "`reach = false` on the runner in evidence.toml.",
            file=sys.stderr,
        )
        return None
