"""The `stamp` command: notes the commit and the state of the checkout for a report of a test run made elsewhere."""

from pathlib import Path

import click

from evidence_site.commands._help import Command
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_option, run_url_option
from evidence_site.commands._output import answer
from evidence_site.commands._reports import job_option
from evidence_site.model.words import short
from evidence_site.project.files import write_atomically
from evidence_site.record.output_paths import check_output
from evidence_site.record.stamping import stamp_checkout
from evidence_site.render.run_text import stamp_lines
from evidence_site.render.terminal import TREE_WORDS, plain


@click.command(
    cls=Command, epilog=examples("stamp --producer pytest --report junit.xml --exit-code 0 --out stamp.json")
)
@click.option(
    "--producer",
    required=True,
    metavar="RUNNER",
    help="The runner that wrote the reports, such as pytest, or `coverage` for a coverage report.",
)
@click.option(
    "--report",
    "reports",
    required=True,
    multiple=True,
    type=FILE,
    metavar="FILE...",
    help="The reports that the tests wrote.",
)
@click.argument("more_reports", nargs=-1, type=FILE, metavar="")
@click.option("--out", required=True, type=FILE, metavar="FILE", help="The file to write the stamp to.")
@click.option(
    "--exclude",
    multiple=True,
    type=FILE,
    help="An untracked file or folder that the tests wrote, so that it does not count as an uncommitted change.",
)
@click.option(
    "--exit-code",
    type=int,
    metavar="N",
    help="The exit status of the test command. Give it, so that a crash that the report does not show is noticed.",
)
@job_option
@run_url_option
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
    """Note which code was tested, right after you ran the tests without `evidence-site run`.

    It writes a small file, the stamp, with the commit, any uncommitted changes and a checksum of each report. Give
    that file to `record` or `collect` as --provenance.
    """
    workspace, reports = open_workspace(), reports + more_reports
    check_output(workspace.checkout, workspace.config, out, b'"measured_at"', reports)
    edits = workspace.disregarding([*reports, out]).edits
    made = stamp_checkout(edits, workspace.config, workspace.runners, producer, reports, exclude)
    made.exit_code, made.job, made.as_written = exit_code, job, workspace.as_written or None
    write_atomically(out, made.to_json())
    answer(
        output,
        made,
        [
            f"Wrote {plain(out)}, the stamp of a run on commit {short(made.commit)}{TREE_WORDS[made.working_tree]}.",
            *stamp_lines([made]),
        ],
    )
