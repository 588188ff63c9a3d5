"""`run`, `stamp` and `record`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import Missing, Refused
from evidence_site.model.ledger import Ledger, TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Unusable
from evidence_site.model.runs import RunRecord, Stamp
from evidence_site.model.states import Origin
from evidence_site.model.words import count, few
from evidence_site.recording.jobs import Argument, GivenReport, Job, pair, read_stamp
from evidence_site.recording.output_paths import check_folder, check_output
from evidence_site.recording.reaches import table_of
from evidence_site.recording.receipts import write_receipt
from evidence_site.recording.recorder import Destination, Recording, refuse
from evidence_site.recording.results_folder import Slot, scan
from evidence_site.recording.running import RunOptions, run_tests
from evidence_site.recording.stamping import measure_packages, new_stamp, read_report, stamp_checkout
from evidence_site.repository.files import write_atomically


@dataclass(frozen=True)
class Voice:
    """Where remarks go while a command works."""

    note: Callable[[str], None]
    warn: Callable[[str], None]


@dataclass(frozen=True)
class Selection:
    # For each runner to start, its tests; None is all of them.
    tests: dict[str, list[TestKey] | None]
    # Under `--needed`, the tests that need no run.
    current: Sequence[TestKey] = ()


def select(workspace: Workspace, runners: Sequence[str], voice: Voice, *, needed: bool) -> Selection:
    owning = {key.runner for key in workspace.named_tests} - workspace.by_hand
    names = [workspace.runners.named(name).name for name in runners]
    if workspace.by_hand.intersection(names):
        raise Refused("A procedure is carried out by a person. Use `evidence-site sign-off PROCEDURE --outcome pass`.")
    names = names or [runner.name for runner in workspace.runners if runner.name in owning]
    if not names and workspace.named_tests:
        voice.note("Every named test is a procedure that a person signs off, so there is nothing to run.")
        return Selection({})
    if not names:
        raise Missing(
            "No claim names a test that a runner owns, so there is nothing to run. "
            "Add a `test` to a claim, or name a runner: evidence-site run pytest"
        )
    if not needed:
        return Selection(dict.fromkeys(names))

    from evidence_site.verdicts.judge import Judge
    from evidence_site.verdicts.questions import is_needed

    judge = Judge.of(workspace)
    named = {key for key in workspace.named_tests if key.runner in names}
    packages = {name: measure_packages(workspace, workspace.runners.by_name[name]) for name in names}
    absent = {key for key in named if key.path not in workspace.checkout.files}
    wanted = {key for key in named - absent if is_needed(judge, key, packages[key.runner])}
    current = sorted(named - absent - wanted)
    # Running them again would not find them.
    misnamed = {key for key in wanted if judge.misnaming(workspace.named_tests[key][0])}
    wanted -= misnamed
    left = {"current": current, "not in the repository": absent, "with no test of that name in the file": misnamed}
    for why, keys in left.items():
        if keys:
            left_out = sorted(map(workspace.runners.identity, keys))
            voice.note(f"Left out {count(len(keys), 'test')}, {why}: {few(left_out, 10)}.")
    if absent or misnamed:
        voice.note("Correct those names; `evidence-site generate site --check` gives the nearest.")
    nothing = "Nothing else needs a run." if absent or misnamed else "Nothing needs a run."
    voice.note(f"Running {count(len(wanted), 'needed test')}." if wanted else nothing)
    by_runner = {name: sorted(key for key in wanted if key.runner == name) for name in names}
    return Selection({name: keys for name, keys in by_runner.items() if keys}, current)


def run(
    workspace: Workspace,
    runners: Sequence[str],
    options: RunOptions,
    origin: Origin,
    voice: Voice,
    *,
    needed: bool = False,
    destination: Destination,
    out: Path | None = None,
) -> RunRecord:
    """With `out`, reports and stamps are left there, and nothing is recorded."""
    commit = workspace.checkout.require_head()
    destination.check(workspace)
    if out:
        check_folder(out)
    workspace = workspace.disregarding([*scan([out] if out else []).files, *filter(None, [destination.receipt])])
    selection = select(workspace, runners, voice, needed=needed)
    if selection.tests:
        _warn_of_dirt(workspace, voice)

    def slot(folder: Path, runner: str) -> Slot:
        return Slot(folder, runner, options.job, (*(["--needed"] if needed else []), *options.arguments))

    if out:
        for runner in {*selection.tests, *(key.runner for key in selection.current)}:
            slot(out, runner).clear(commit)
    jobs = list(run_tests(workspace, selection.tests, options))
    if out:
        jobs += _jobs_with_nothing_to_run(workspace, selection, options)
    for job in jobs:
        if job.stamp:
            current = [join_test(key.path, key.case) for key in selection.current if key.runner == job.producer]
            job.stamp.left_out, job.stamp.as_written = current or None, workspace.as_written or None
            if job.observed:
                try:
                    job.stamp.reach = table_of(job.observed, workspace.checkout).packed
                except Unusable as why:
                    job.stamp.reach_dropped = str(why)

    recording = Recording(workspace, jobs, origin)
    if out:
        for job in jobs:
            slot(out, job.producer).fill(job)
        record = recording.into(Ledger.empty())[1]
        if destination.receipt:
            write_receipt(destination.receipt, workspace, recording.finished_jobs, record)
    else:
        record = recording.store(destination)
    if unreached := recording.unreached():
        voice.warn(
            f"the runner gave no result for {count(len(unreached), 'named test')}: {few(unreached, 10)}. "
            "Check each name, and that the runner's own settings collect it."
        )
    return record


def _jobs_with_nothing_to_run(workspace: Workspace, selection: Selection, options: RunOptions) -> Iterator[Job]:
    """Their stamps tell `collect` that the runner is not absent."""
    for runner in sorted({key.runner for key in selection.current} - selection.tests.keys()):
        made = new_stamp(workspace.checkout.require_head(), runner, list(workspace.dirty_paths), [])
        made.job = options.job
        yield Job(runner, made)


def _warn_of_dirt(workspace: Workspace, voice: Voice) -> None:
    patterns = {pattern for routes in workspace.named_tests.values() for route in routes for pattern in route.inputs}
    if inputs := workspace.uncommitted_inputs(patterns):
        voice.warn(f"inputs are uncommitted ({few(inputs)}), so no run can settle their claims: commit, then run.")
    elif dirty := list(workspace.dirty_paths):
        voice.warn(f"the tree is dirty ({few(dirty)}), so nothing will be proven: commit, then run.")


def stamp(
    workspace: Workspace,
    producer: str,
    reports: Sequence[Path],
    out: Path,
    *,
    exclude: Sequence[Path],
    exit_code: int | None,
    job: str | None,
) -> Stamp:
    check_output(workspace, out, b'"measured_at"', reports)
    made = stamp_checkout(workspace, producer, reports, out, exclude)
    made.exit_code, made.job, made.as_written = exit_code, job, workspace.as_written or None
    write_atomically(out, made.to_json())
    return made


def record(
    workspace: Workspace,
    reports: Sequence[Argument],
    stamps: Sequence[Argument],
    origin: Origin,
    destination: Destination,
    run_record: Path | None,
) -> RunRecord:
    workspace.checkout.require_head()
    if run_record:
        others = [*(argument.path for argument in (*reports, *stamps)), *filter(None, [destination.receipt])]
        check_output(workspace, run_record, b'"provenance"', others)
    given = [GivenReport(argument.producer, read_report(argument.path)) for argument in reports]
    jobs = pair(workspace, given, [*map(read_stamp, stamps)], origin, refuse)
    stored = Recording(workspace, jobs, origin).store(destination)
    if run_record:
        write_atomically(run_record, stored.to_json())
    return stored
