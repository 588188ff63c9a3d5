"""`run`: starts the runners and records their results."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import click

from evidence_site.assess.judge import Judge
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.services.current import is_pull_request
from evidence_site.commands._help import CiOption, Command
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_option, run_url_option
from evidence_site.commands._output import answer, note, warn
from evidence_site.commands._replays import add_replays, awaiting_replay, copy_for_replays
from evidence_site.commands._reports import job_option, ledger_option, origin_of, origin_option, receipt_option
from evidence_site.model.errors import EXIT_FINDING, Missing, Refused
from evidence_site.model.ledger import Ledger, TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Unusable
from evidence_site.model.runs import RunRecord
from evidence_site.model.states import Origin
from evidence_site.model.words import count, few
from evidence_site.record.jobs import Job
from evidence_site.record.output_paths import check_folder
from evidence_site.record.processes import STDERR, STDOUT
from evidence_site.record.reaches import table_of
from evidence_site.record.recorder import Destination, Recording
from evidence_site.record.results_folder import Slot, scan
from evidence_site.record.running import RunOptions, run_tests
from evidence_site.record.stamping import measure_packages, new_stamp
from evidence_site.render.run_text import record_lines

_ARGUMENTS = "evidence_site.runner_arguments"


class _WithRunnerArguments(Command):
    """A click command that keeps the words after `--` apart, to pass them on to the test runner."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta[_ARGUMENTS] = tuple(args[split + 1 :])
        return super().parse_args(ctx, args[:split])


@click.command(
    cls=_WithRunnerArguments,
    epilog=examples("run", "run --needed", "run pytest -- -n 4", "run --out results --job linux"),
)
@click.argument("runners", nargs=-1, metavar="[RUNNER]... [-- ARGS]")
@click.option(
    "--needed", is_flag=True, help="Run only the tests of claims that need a run, such as those whose code changed."
)
@click.option(
    "--out",
    type=FILE,
    metavar="DIR",
    cls=CiOption,
    help="Write the results to this folder, for `collect` to pick up, instead of recording them.",
)
@job_option
@run_url_option
@receipt_option
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Stop a runner after this many seconds, and record that its tests timed out.",
)
@ledger_option
@origin_option
@format_option()
@repo_option
def run(
    runners: tuple[str, ...],
    needed: bool,
    out: Path | None,
    job: str | None,
    receipt: Path | None,
    timeout: float | None,
    ledger: Literal["repo", "local"],
    origin: str | None,
    output: str,
) -> None:
    """Run the tests, and record their results for the current commit.

    Commit your changes first, as only a run on committed code proves a claim. If a guarantee's tests were edited,
    this also runs their accepted version: the one that was reviewed, or else the main branch's.

    A RUNNER is a test tool, such as pytest. By default, every runner starts that has a test which a claim names. ARGS
    are passed on to the runner. If tests fail, the command records that and exits with 10.
    """
    arguments = click.get_current_context().meta[_ARGUMENTS]
    options = RunOptions(arguments, job, timeout, STDERR if output == "json" else STDOUT)
    notifier, destination = Notifier(partial(note, err=True), warn), Destination(ledger, receipt)
    record = run_and_record(
        open_workspace(), runners, options, origin_of(origin), notifier, needed=needed, destination=destination, out=out
    )
    if output == "text":
        # Runners that were not asked for, and the other shards, are not this command's to report.
        record.absent = []
    lines = record_lines(record, f"Wrote {out}, for `collect`, with" if out else "Recorded")
    answer(output, record, lines if record.provenance else ())
    if record.failures or any(stamp.exit_code for stamp in record.provenance):
        raise SystemExit(EXIT_FINDING)


@dataclass(frozen=True)
class Notifier:
    """The callbacks through which a long operation prints notes and warnings."""

    note: Callable[[str], None]
    warn: Callable[[str], None]


@dataclass(frozen=True)
class Selection:
    """Which runners to start, and on which tests."""

    # For each runner to start, its tests; None is all of them.
    tests: dict[str, list[TestKey] | None]
    # Under `--needed`, the tests that need no run.
    current: Sequence[TestKey] = ()


def select(workspace: Workspace, runners: Sequence[str], notifier: Notifier, *, needed: bool) -> Selection:
    """Decide what to run: all tests of the given or relevant runners, or with `needed` only those that need a run."""
    owning = {key.runner for key in workspace.named_tests} - workspace.by_hand
    names = [workspace.runners.named(name).name for name in runners]
    if workspace.by_hand.intersection(names):
        raise Refused(
            "That runner's tests are checks that a person carries out by hand. Use `evidence-site sign-off "
            "PROCEDURE --outcome pass`."
        )
    if not names:
        names = [runner.name for runner in workspace.runners if runner.name in owning]
    if not names and workspace.named_tests:
        notifier.note("Every named test is a procedure that a person signs off, so there is nothing to run.")
        return Selection({})
    if not names:
        raise Missing(
            "No claim names a test that a runner in evidence.toml can run, so there is nothing to run. Add a "
            "`test` to a claim, or name a runner: evidence-site run pytest"
        )
    if not needed:
        return Selection(dict.fromkeys(names))
    return _select_needed(workspace, names, notifier)


def _select_needed(workspace: Workspace, names: Sequence[str], notifier: Notifier) -> Selection:
    """Select the named tests of these runners that need a run, and tell the user which are left out."""
    judge = Judge.of(workspace)
    named = {key for key in workspace.named_tests if key.runner in names}
    packages = {name: measure_packages(workspace.checkout, workspace.runners.by_name[name]) for name in names}
    absent = {key for key in named if key.path not in workspace.checkout.files}
    wanted = {key for key in named - absent if judge.is_needed(key, packages[key.runner])}
    wanted |= awaiting_replay(workspace, judge) & (named - absent)
    current = sorted(named - absent - wanted)
    # Running them again would not find them.
    misnamed = {key for key in wanted if judge.misnaming(workspace.named_tests[key][0])}
    wanted -= misnamed

    def note_left_out(keys: Collection[TestKey], why: str) -> None:
        if keys:
            left_out = sorted(map(workspace.runners.identity, keys))
            notifier.note(f"Left out {count(len(keys), 'test')}, {why}: {few(left_out, 10)}.")

    note_left_out(current, "whose results still apply")
    note_left_out(absent, "not in the repository")
    note_left_out(misnamed, "with no test of that name in the file")
    if absent or misnamed:
        notifier.note("Correct those names. `evidence-site generate site --check` suggests similar ones.")
    nothing = "Nothing else needs a run." if absent or misnamed else "Nothing needs a run."
    notifier.note(f"Running {count(len(wanted), 'needed test')}." if wanted else nothing)
    return Selection(_by_runner(wanted, names), current)


def _by_runner(tests: Collection[TestKey], names: Sequence[str]) -> dict[str, list[TestKey] | None]:
    """Group tests by runner, in the order of `names`. A runner with none of them is left out."""
    grouped = {name: sorted(key for key in tests if key.runner == name) for name in names}
    return {name: keys for name, keys in grouped.items() if keys}


def run_and_record(
    workspace: Workspace,
    runners: Sequence[str],
    options: RunOptions,
    origin: Origin,
    notifier: Notifier,
    *,
    needed: bool = False,
    destination: Destination,
    out: Path | None = None,
    advise_commit: bool = True,
) -> RunRecord:
    """Run the tests, store the results, and return the record of the run.

    With `out`, the reports and their metadata are saved in that folder, and the repository's recorded results are not
    changed. A caller that prints its own next steps turns `advise_commit` off.
    """
    commit = workspace.checkout.require_head()
    destination.check(workspace)
    if out:
        check_folder(out)
        workspace = workspace.disregarding(scan([out]).files)
    if destination.receipt:
        workspace = workspace.disregarding([destination.receipt])
    selection = select(workspace, runners, notifier, needed=needed)
    if selection.tests:
        _warn_of_uncommitted_changes(workspace, notifier, " Commit them, then run again." if advise_commit else "")
    _warn_of_unknown_merge_base(workspace, notifier)

    filters = ("--needed", *options.arguments) if needed else options.arguments

    def slot(folder: Path, runner: str) -> Slot:
        return Slot(folder, runner, options.job, filters)

    if out:
        for runner in {*selection.tests, *(key.runner for key in selection.current)}:
            slot(out, runner).clear(commit)
    with copy_for_replays(workspace, options.timeout, notifier.warn) as copy:
        if copy:
            options = replace(options, around_build=copy.around_build)
        jobs = list(run_tests(workspace, selection.tests, options))
        if out:
            jobs += _jobs_with_nothing_to_run(workspace, selection, options)
        for job in jobs:
            _complete_stamp(job, selection, workspace)
        recording = Recording(workspace, jobs, origin)
        if copy:
            add_replays(workspace, jobs, recording.into(Ledger.empty())[0], copy, notifier.note, notifier.warn)
    if any(job.stamp and job.stamp.replays for job in jobs):
        recording = Recording(workspace, jobs, origin)
    if out:
        for job in jobs:
            slot(out, job.producer).fill(job)
        record = recording.into(Ledger.empty())[1]
        if destination.receipt:
            recording.write_receipt(destination.receipt, record)
    else:
        record = recording.store(destination)
    if unreached := recording.unreached():
        notifier.warn(
            f"the runner gave no result for {count(len(unreached), 'named test')}: {few(unreached, 10)}. "
            "Check each name, and that the runner's own settings collect it."
        )
    return record


def _complete_stamp(job: Job, selection: Selection, workspace: Workspace) -> None:
    """Add to a test job's metadata (its stamp) the tests that `--needed` left out, the files that `start` wrote, and
    the files that each test was traced to use.
    """
    if job.stamp is None:
        return
    left_out = [join_test(key.path, key.case) for key in selection.current if key.runner == job.producer]
    job.stamp.left_out, job.stamp.as_written = left_out or None, workspace.as_written or None
    job.stamp.merge_base = workspace.merge_base.commit
    if job.observed:
        try:
            job.stamp.reach = table_of(job.observed, workspace.checkout).packed
        except Unusable as why:
            job.stamp.reach_dropped = str(why)


def _jobs_with_nothing_to_run(workspace: Workspace, selection: Selection, options: RunOptions) -> Iterator[Job]:
    """Yield an empty job for each runner that `--needed` skipped, so that `collect` does not report it absent."""
    for runner in sorted({key.runner for key in selection.current} - selection.tests.keys()):
        made = new_stamp(workspace.checkout.require_head(), runner, list(workspace.dirty_paths), [])
        made.job = options.job
        yield Job(runner, made)


def _warn_of_unknown_merge_base(workspace: Workspace, notifier: Notifier) -> None:
    """Warn if this is a pull request whose clone lacks the history that has the main branch's tests."""
    if is_pull_request() and not workspace.merge_base.is_known:
        notifier.warn(
            "this is a pull request, but the clone does not show where it left the main branch, so its guarantees are "
            "not held to that branch's tests. Fetch the whole history and the main branch, then name it with "
            "`git remote set-head origin BRANCH`."
        )


def _warn_of_uncommitted_changes(workspace: Workspace, notifier: Notifier, advice: str) -> None:
    """Warn before a run that uncommitted changes will keep its results from proving anything."""
    patterns = {pattern for routes in workspace.named_tests.values() for route in routes for pattern in route.inputs}
    if inputs := workspace.uncommitted_inputs(patterns):
        notifier.warn(
            f"files that claims depend on have uncommitted changes ({few(inputs)}), so this run cannot prove those "
            f"claims.{advice}"
        )
    elif dirty := list(workspace.dirty_paths):
        notifier.warn(f"there are uncommitted changes ({few(dirty)}), so this run cannot prove any claim.{advice}")
