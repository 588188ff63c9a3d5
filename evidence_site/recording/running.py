"""Runs tests, and measures the checkout before and after."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import EvidenceError, Missing, Refused
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import is_within, join_test
from evidence_site.model.runs import Crash, Stamp
from evidence_site.model.states import Outcome, Tree, weakest_tree
from evidence_site.model.words import short
from evidence_site.recording.jobs import Job
from evidence_site.recording.processes import STDOUT, Unsaved, execute, find_program
from evidence_site.recording.stamping import dirty_test_digests, measure_toolchain, new_stamp, read_report
from evidence_site.runners.runner import Invocation, Launch, ReportFile


@dataclass(frozen=True)
class RunOptions:
    arguments: tuple[str, ...] = ()
    job: str | None = None
    timeout: float | None = None
    echo: int = STDOUT


@dataclass
class _Ending:
    """How one runner's processes ended."""

    reports: list[ReportFile]
    exit_code: int = 0
    crash: Crash | None = None

    def blame(self, launch: Launch, invocation: Invocation, reason: str) -> None:
        if report := launch.runner.preset.crash_report(launch, invocation, reason):
            self.reports.append(report)
        else:
            self.crash = Crash(outcome=Outcome.ERROR, reason=reason)


def run_tests(
    workspace: Workspace, selection: Mapping[str, Sequence[TestKey] | None], options: RunOptions
) -> Iterator[Job]:
    """`selection` has, for each runner by name, the tests to run, or None for all."""
    commit = workspace.checkout.require_head()
    dirty, digests = set(workspace.dirty_paths), dirty_test_digests(workspace)
    with tempfile.TemporaryDirectory(prefix="evidence-site-", ignore_cleanup_errors=True) as scratch:
        # Every runner is found before any starts, so a missing one costs no run.
        plans = [_plan(workspace, name, tests, Path(scratch), options) for name, tests in selection.items()]
        for launch, programs in plans:
            ending = _start(launch, programs, options)
            after = workspace.measured_again()
            if after.checkout.head != commit:
                raise Refused(
                    f"HEAD moved away from {short(commit)} during the run, so its results are about no one "
                    "commit. Nothing was recorded. Run again."
                )
            outputs = after.checkout.untracked.intersection(after.dirty_paths) - workspace.checkout.untracked
            dirty |= set(after.dirty_paths) - outputs

            stamp = new_stamp(commit, launch.runner.name, sorted(dirty), ending.reports)
            stamp.dirty_digests, stamp.outputs = digests or None, sorted(outputs) or None
            stamp.job, stamp.exit_code, stamp.crash = options.job, ending.exit_code, ending.crash
            stamp.off_disk = workspace.checkout.off_disk
            _describe_launch(stamp, workspace, launch)
            yield Job(launch.runner.name, stamp, ending.reports)


def _plan(
    workspace: Workspace, name: str, tests: Sequence[TestKey] | None, scratch: Path, options: RunOptions
) -> tuple[Launch, list[tuple[Invocation, str]]]:
    runner = workspace.runners.named(name)
    folder = workspace.root / runner.root
    if not folder.is_dir():
        raise Missing(f"The {name} runner's root, {runner.root}, is no folder. Correct it in evidence.toml.")
    if not runner.command and not runner.preset.startable:
        raise Missing(f"The {name} runner has no `command` in evidence.toml. Add one, or use `record`.")
    (scratch / name).mkdir()
    selected = None if tests is None else tuple(tests)
    launch = Launch(runner, workspace.checkout, folder, scratch / name, options.arguments, selected)
    if selected == ():
        return launch, []
    return launch, [(call, find_program(call, folder, name)) for call in runner.preset.invocations(launch)]


def _start(launch: Launch, programs: list[tuple[Invocation, str]], options: RunOptions) -> _Ending:
    runner, ending = launch.runner, _Ending([])
    timeout = options.timeout or runner.timeout
    for invocation, program in programs:
        before = _left_behind(invocation, launch)
        try:
            status = execute(invocation, program, launch.folder, timeout, options.echo)
        except Unsaved as error:
            ending.blame(launch, invocation, f"what {runner.name} printed could not be saved ({error})")
            continue
        if status is None:
            reason = f"{runner.name} was stopped after its time limit of {timeout:g} s"
            return replace(ending, exit_code=1, crash=Crash(outcome=Outcome.TIMEOUT, reason=reason))
        ending.exit_code = ending.exit_code or status
        try:
            reports = _reports_of(invocation, launch, before)
            readings = [runner.preset.read(runner, report, launch.sources) for report in reports]
        except EvidenceError as error:
            cause = "" if isinstance(error, Missing) else f" ({error})".replace(f"{launch.scratch}/", "")
            reason = f"{runner.name} exited with status {status} and left no readable report{cause}"
            ending.blame(launch, invocation, reason)
            continue
        ending.reports += reports
        # One stamp covers all the processes, so another's failure must not explain this one's status.
        if status and len(programs) > 1 and not any(reading.has_failure for reading in readings):
            reason = f"{runner.name} exited with status {status}, and its report has no failure"
            ending.blame(launch, invocation, reason)
    return ending


def _left_behind(invocation: Invocation, launch: Launch) -> set[tuple[Path, int]]:
    return {(file, file.stat().st_mtime_ns) for pattern in invocation.leaves for file in launch.folder.glob(pattern)}


def _reports_of(invocation: Invocation, launch: Launch, before: set[tuple[Path, int]]) -> list[ReportFile]:
    preset = launch.runner.preset
    files = [path for path in invocation.report.rglob("*") if path.is_file()]
    # A folder of reports may also hold attachments and logs.
    files = [path for path in files if path.suffix == preset.report_suffix] or files
    files += (file for file, _ in _left_behind(invocation, launch) - before)
    unfiltered = preset.filters(launch) is False
    return [
        preset.keep(launch, invocation, ReportFile(file.name, read_report(file).data, unfiltered, from_run=True))
        for file in sorted(files) or [invocation.report]
    ]


def _describe_launch(stamp: Stamp, workspace: Workspace, launch: Launch) -> None:
    runner = launch.runner
    named = (
        [key for key in workspace.named_tests if key.runner == runner.name] if launch.tests is None else launch.tests
    )
    narrowed = runner.preset.narrowed_to(launch) if launch.arguments and not launch.tests else None
    stamp.planned = [
        join_test(key.path, key.case)
        for key in named
        if narrowed is None or any(is_within(key.path, path) for path in narrowed)
    ]
    filters = runner.preset.filters(launch)
    stamp.unfiltered = None if filters is None else not filters
    stamp.toolchain = measure_toolchain(launch)

    patterns = {pattern for claim in workspace.claims.by_id.values() for pattern in claim.implementation}
    implementations = workspace.inputs.touched(patterns, workspace.checkout.files)
    if doubt := runner.preset.tree_doubt(launch, implementations):
        stamp.tree_reason, stamp.working_tree = doubt, weakest_tree([stamp.working_tree, Tree.UNKNOWN])
