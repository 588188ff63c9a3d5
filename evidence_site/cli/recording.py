"""`run`, `stamp` and `record`."""

from collections.abc import Callable, Sequence
from functools import partial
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
from evidence_site.model.words import short

if TYPE_CHECKING:
    from evidence_site.recording.jobs import Argument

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
    from evidence_site.forges.ci import default_origin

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
    from evidence_site.commands import recording
    from evidence_site.presentation.run_text import record_lines
    from evidence_site.recording.processes import STDERR, STDOUT
    from evidence_site.recording.recorder import Destination
    from evidence_site.recording.running import RunOptions

    arguments = click.get_current_context().meta[_ARGUMENTS]
    options = RunOptions(arguments, job, timeout, STDERR if output == "json" else STDOUT)
    voice, destination = recording.Voice(partial(note, err=True), warn), Destination(ledger, receipt)
    record = recording.run(
        open_workspace(), runners, options, _origin(origin), voice, needed=needed, destination=destination, out=out
    )
    if output == "text":
        # Runners that were not asked for, and the other shards, are not this command's to report.
        record.absent = []
    lines = record_lines(record, f"Left in {out}, unrecorded:" if out else "Recorded")
    answer(output, record, lines if record.provenance else ())
    if record.failures or any(stamp.exit_code for stamp in record.provenance):
        raise SystemExit(EXIT_FINDING)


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
    from evidence_site.commands import recording
    from evidence_site.presentation.run_text import stamp_lines

    made = recording.stamp(
        open_workspace(), producer, reports + more_reports, out, exclude=exclude, exit_code=exit_code, job=job
    )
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
    from evidence_site.commands import recording
    from evidence_site.presentation.run_text import record_lines
    from evidence_site.recording.recorder import Destination

    report_files, stamp_files, origin = report_arguments(reports, options)
    if not report_files and not stamp_files:
        raise Missing(
            "No report was given, so there is nothing to record. Name one: evidence-site record pytest=junit.xml"
        )
    stored = recording.record(
        open_workspace(), report_files, stamp_files, origin, Destination(ledger, receipt), run_record
    )
    answer(output, stored, record_lines(stored))
