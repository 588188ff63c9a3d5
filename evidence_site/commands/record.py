"""`record`: merges test reports into the ledger."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import click

from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._help import CiOption, Command
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer
from evidence_site.commands._reports import ledger_option, receipt_option, report_arguments, report_options
from evidence_site.model.errors import Missing
from evidence_site.model.runs import RunRecord
from evidence_site.model.states import Origin
from evidence_site.project.files import write_atomically
from evidence_site.record.jobs import Argument, GivenReport, pair_with_stamps, read_stamp
from evidence_site.record.output_paths import check_output
from evidence_site.record.recorder import Destination, Recording, refuse
from evidence_site.record.stamping import read_report
from evidence_site.render.run_text import record_lines


@click.command(
    cls=Command, epilog=examples("record pytest=junit.xml --provenance stamp.json", "record --suite results.tsv")
)
@click.argument("reports", nargs=-1, metavar="[RUNNER=]REPORT...")
@report_options
@ledger_option
@click.option(
    "--run-record", type=FILE, cls=CiOption, help="Also write a summary of what was recorded to this file, as JSON."
)
@receipt_option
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
    """Record the results in test reports that you made without `evidence-site run`.

    Name each report with its runner, as in pytest=junit.xml. A report does not say which code was tested, so it
    cannot prove a claim by itself. Run `evidence-site stamp` right after the tests, and give the file that it writes
    as --provenance.
    """
    report_files, stamp_files, origin = report_arguments(reports, options)
    if not report_files and not stamp_files:
        raise Missing(
            "No report was given, so there is nothing to record. Name one: evidence-site record pytest=junit.xml"
        )
    stored = _record(open_workspace(), report_files, stamp_files, origin, Destination(ledger, receipt), run_record)
    answer(output, stored, record_lines(stored))


def _record(
    workspace: Workspace,
    reports: Sequence[Argument],
    stamps: Sequence[Argument],
    origin: Origin,
    destination: Destination,
    run_record: Path | None,
) -> RunRecord:
    """Read test reports and their stamp files (a run's commit and environment), store the results, and write the run's
    record to `run_record` if it is given.
    """
    workspace.checkout.require_head()
    if run_record:
        others = [*(argument.path for argument in (*reports, *stamps)), *filter(None, [destination.receipt])]
        check_output(workspace.checkout, workspace.config, run_record, b'"provenance"', others)
    given = [GivenReport(argument.producer, read_report(argument.path)) for argument in reports]
    jobs = pair_with_stamps(workspace.checkout, workspace.runners, given, [*map(read_stamp, stamps)], origin, refuse)
    stored = Recording(workspace, jobs, origin).store(destination)
    if run_record:
        write_atomically(run_record, stored.to_json())
    return stored
