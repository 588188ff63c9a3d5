"""`run`, `stamp` and `record`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from evidence_site.cli.common import (
    FILE,
    Function,
    answer,
    examples,
    format_option,
    note,
    open_workspace,
    repo_option,
    warn,
)
from evidence_site.errors import EXIT_FINDING, Missing
from evidence_site.model.states import Origin
from evidence_site.model.words import count, few, short

if TYPE_CHECKING:
    from evidence_site.catalog.workspace import Workspace
    from evidence_site.model.ledger import TestKey
    from evidence_site.recording.jobs import Argument
    from evidence_site.recording.recorder import Recording

_ARGUMENTS = "evidence_site.runner_arguments"

origin_option = click.option(
    "--origin",
    type=click.Choice([o.value for o in Origin]),
    help="[default: ci inside GitHub or GitLab CI, else local]",
)
_ledger_option = click.option(
    "--ledger", type=click.Choice(["repo", "local"]), default="repo", help="A local ledger moves no verdict."
)
_receipt_option = click.option("--receipt", type=FILE, help="Also write a receipt to this new file.")
_job_option = click.option("--job", metavar="LABEL", help="Names this shard or matrix leg.")


def report_options(function: Function) -> Function:
    """What `record` and `collect` both take beside their arguments."""
    options: list[Callable[[Function], Function]] = [
        click.option("--provenance", multiple=True, metavar="[RUNNER=]FILE", help="A report's stamp."),
        click.option("--suite", multiple=True, metavar="FILE", help="The same as suite=FILE."),
        click.option("--crate-output", multiple=True, metavar="FILE", help="The same as crate=FILE."),
        click.option("--coverage", multiple=True, metavar="FILE", help="A coverage report."),
        origin_option,
    ]
    for option in reversed(options):
        function = option(function)
    return function


def report_arguments(
    words: Sequence[str], options: dict[str, Any]
) -> tuple[list["Argument"], list["Argument"], Origin]:
    """The reports, the stamps and the origin."""
    from evidence_site.recording.jobs import Argument

    producers = {"suite": "suite", "crate_output": "crate", "coverage": "coverage"}
    reports = [*map(Argument.parse, words)]
    reports += (Argument(producer, Path(file)) for key, producer in producers.items() for file in options[key])
    return reports, [*map(Argument.parse, options["provenance"])], _origin(options["origin"])


def _origin(given: str | None) -> Origin:
    from evidence_site.recording.ci import default_origin

    return Origin(given) if given else default_origin()


class _WithRunnerArguments(click.Command):
    """Click drops the `--` that tells runners' names from their arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta[_ARGUMENTS] = tuple(args[split + 1 :])
        return super().parse_args(ctx, args[:split])


@click.command(
    cls=_WithRunnerArguments,
    epilog=examples("run", "run --needed", "run pytest -- -n 4", "run --out results --job linux"),
)
@click.argument("runners", nargs=-1, metavar="[RUNNER]... [-- ARGS]")
@click.option("--needed", is_flag=True, help="Only the named tests whose verdicts are not current.")
@click.option("--out", type=FILE, metavar="DIR", help="Leave reports and stamps here, and record nothing.")
@_job_option
@_receipt_option
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Stop a runner after this long."
)
@_ledger_option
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
    """Run the tests, measure the checkout, and record the results.

    By default it starts each runner that owns a named test. ARGS go to the runner.
    It exits 10 if tests failed, after recording them.
    """
    from evidence_site.model.ledger import Ledger
    from evidence_site.presentation.run_text import record_lines
    from evidence_site.recording import results_folder
    from evidence_site.recording.output_paths import check_folder
    from evidence_site.recording.processes import STDERR, STDOUT
    from evidence_site.recording.receipts import write_receipt
    from evidence_site.recording.recorder import Destination, Recording
    from evidence_site.recording.running import RunOptions, run_tests

    workspace, destination = open_workspace(), Destination(ledger, receipt)
    workspace.checkout.require_head()
    destination.check(workspace)
    if out:
        check_folder(out)
    workspace.disregard([*results_folder.scan([out] if out else []).files, *([receipt] if receipt else [])])
    selection = _selection(workspace, runners, needed)
    if not selection and output == "text" and not receipt:
        return
    _warn_of_dirt(workspace)

    for name in selection if out else ():
        results_folder.forget_earlier(out or Path(), name, job)
    arguments = click.get_current_context().meta[_ARGUMENTS]
    options = RunOptions(arguments, job, timeout, STDERR if output == "json" else STDOUT)
    jobs = list(run_tests(workspace, selection, options))
    recording = Recording(workspace, jobs, _origin(origin))
    if out:
        for finished in jobs:
            results_folder.leave_results(out, finished)
        record = recording.into(Ledger.empty())[1]
        if receipt:
            write_receipt(receipt, workspace, recording.finished_jobs, record)
    else:
        record = recording.store(destination)
    _warn_of_unreached(recording)
    if output == "text":
        # Runners that were not asked for, and the other shards, are not this command's to report.
        record.absent = []
    answer(output, record, record_lines(record, f"Left in {out}, unrecorded:" if out else "Recorded"))
    if record.failures or any(stamp.exit_code for stamp in record.provenance):
        raise SystemExit(EXIT_FINDING)


def _selection(workspace: "Workspace", names: Sequence[str], needed: bool) -> dict[str, list["TestKey"] | None]:
    owners = [
        runner.name for runner in workspace.runners if any(key.runner == runner.name for key in workspace.named_tests)
    ]
    names = [workspace.runners.named(name).name for name in names] or owners
    if not names:
        raise Missing(
            "No claim names a test that a runner owns, so there is nothing to run. "
            "Add a `test` to a claim, or name a runner: evidence-site run pytest"
        )
    if not needed:
        return dict.fromkeys(names)

    from evidence_site.verdicts.judge import Judge
    from evidence_site.verdicts.questions import needed_tests

    named = [key for key in workspace.named_tests if key.runner in names]
    wanted = needed_tests(Judge.of(workspace)).intersection(named)
    present = [key for key in named if key.path in workspace.checkout.files]
    for why, keys in (("current", set(present) - wanted), ("not in the repository", set(named) - set(present))):
        if keys:
            left_out = sorted(map(workspace.runners.identity, keys))
            note(f"Left out {count(len(keys), 'test')}, {why}: {few(left_out, 10)}.", err=True)
    note(f"Running {count(len(wanted), 'needed test')}." if wanted else "Nothing needs a run.", err=True)
    by_runner = {name: sorted(key for key in wanted if key.runner == name) for name in names}
    return {name: keys for name, keys in by_runner.items() if keys}


def _warn_of_unreached(recording: "Recording") -> None:
    if unreached := recording.unreached():
        warn(
            f"the runner gave no result for {count(len(unreached), 'named test')}: {few(unreached, 10)}. "
            "Check each name, and that the runner's own settings collect it."
        )


def _warn_of_dirt(workspace: "Workspace") -> None:
    patterns = {pattern for routes in workspace.named_tests.values() for route in routes for pattern in route.inputs}
    if inputs := workspace.uncommitted_inputs(patterns):
        warn(f"inputs are uncommitted ({few(inputs)}), so no run can settle their claims: commit, then run.")
    elif workspace.dirty_paths:
        warn(f"the tree is dirty ({few(list(workspace.dirty_paths))}), so nothing will be proven: commit, then run.")


@click.command(epilog=examples("stamp --producer pytest --report junit.xml --exit-code 0 --out stamp.json"))
@click.option("--producer", required=True, metavar="RUNNER", help="The runner that wrote the report, or `coverage`.")
@click.option("--report", "reports", required=True, multiple=True, type=FILE, metavar="FILE...", help="The reports.")
@click.argument("more_reports", nargs=-1, type=FILE, metavar="")
@click.option("--out", required=True, type=FILE, metavar="FILE", help="Where the stamp goes.")
@click.option("--exclude", multiple=True, type=FILE, help="Untracked output of the run, which is no dirt.")
@click.option("--exit-code", type=int, metavar="N", help="The runner's exit status.")
@_job_option
@format_option()
@repo_option
def stamp(
    producer: str,
    reports: tuple[Path, ...],
    more_reports: tuple[Path, ...],
    out: Path,
    exclude: tuple[Path, ...],
    exit_code: int | None,
    job: str | None,
    output: str,
) -> None:
    """Measure the checkout right after a run that was made some other way."""
    from evidence_site.presentation.run_text import stamp_lines
    from evidence_site.recording.output_paths import check_output
    from evidence_site.recording.stamping import stamp_checkout
    from evidence_site.repository.files import write_atomically

    reports += more_reports
    workspace = open_workspace()
    check_output(workspace, out, b'"measured_at"', reports)
    made = stamp_checkout(workspace, producer, reports, out, exclude)
    made.exit_code, made.job = exit_code, job
    write_atomically(out, made.to_json())
    answer(output, made, [f"Stamped {short(made.commit)}; the tree is {made.working_tree}.", *stamp_lines([made])])


@click.command(epilog=examples("record pytest=junit.xml --provenance stamp.json", "record --suite results.tsv"))
@click.argument("reports", nargs=-1, metavar="[RUNNER=]REPORT...")
@report_options
@_ledger_option
@click.option("--run-record", type=FILE, help="Also write the run record to this file.")
@_receipt_option
@format_option()
@repo_option
def record(
    reports: tuple[str, ...],
    ledger: Literal["repo", "local"],
    run_record: Path | None,
    receipt: Path | None,
    output: str,
    **options: Any,
) -> None:
    """Merge the results in test reports into the ledger.

    Without a stamp the tree is unknown, and nothing can be proven.
    """
    from evidence_site.presentation.run_text import record_lines
    from evidence_site.recording.jobs import GivenReport, pair, read_stamp
    from evidence_site.recording.output_paths import check_output
    from evidence_site.recording.recorder import Destination, Recording, refuse
    from evidence_site.recording.stamping import read_report
    from evidence_site.repository.files import write_atomically

    report_files, stamp_files, origin = report_arguments(reports, options)
    if not report_files and not stamp_files:
        raise Missing(
            "No report was given, so there is nothing to record. Name one: evidence-site record pytest=junit.xml"
        )
    workspace = open_workspace()
    workspace.checkout.require_head()
    if run_record:
        others = [*(argument.path for argument in (*report_files, *stamp_files)), *filter(None, [receipt])]
        check_output(workspace, run_record, b'"provenance"', others)
    given = [GivenReport(argument.producer, read_report(argument.path)) for argument in report_files]
    jobs = pair(workspace, given, [*map(read_stamp, stamp_files)], origin, refuse)
    stored = Recording(workspace, jobs, origin).store(Destination(ledger, receipt))
    if run_record:
        write_atomically(run_record, stored.to_json())
    answer(output, stored, record_lines(stored))
