"""`generate site`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from evidence_site.cli.common import (
    FILE,
    answer,
    examples,
    format_option,
    note,
    open_workspace,
    presented_option,
    repo_option,
    warn,
)
from evidence_site.cli.fetching import fetched
from evidence_site.cli.github_actions import tell_github
from evidence_site.errors import Refused

if TYPE_CHECKING:
    from evidence_site.catalog.workspace import Workspace


@click.group()
@repo_option
def generate() -> None:
    """Build the evidence site, or check that it can be trusted to build."""


@generate.command(
    epilog=examples("generate site", "generate site --from artifact --out public", "generate site --check")
)
@click.option("--from", "folders", multiple=True, type=FILE, metavar="DIR", help="A CI artifact to choose from.")
@click.option("--fetch", "fetching", is_flag=True, help="Choose from the CI service's artifacts.")
@presented_option
@click.option("--out", type=FILE, metavar="DIR", help="The site goes into DIR/evidence.  [default: site.out]")
@click.option("--single-file", type=FILE, help="Also write the verdicts as one self-contained HTML file.")
@click.option("--source/--no-source", default=None, help="Publish tests, code and passages.  [default: site.source]")
@click.option("--check", is_flag=True, help="Write nothing; fail if the subject index or a named path is wrong.")
@format_option()
@repo_option
def site(
    folders: tuple[Path, ...],
    fetching: bool,
    presented: str | None,
    out: Path | None,
    single_file: Path | None,
    source: bool | None,
    check: bool,
    output: str,
) -> None:
    """Write the pages, evidence.json and the subject index."""
    if fetching and folders:
        raise click.UsageError("--fetch and --from each say where the artifact comes from. Use one of them.")
    if presented == "":
        raise click.UsageError("--presented is empty, so it names no commit. Use `--presented HEAD`.")
    workspace = open_workspace()
    if check:
        building = {"--from": folders, "--fetch": fetching, "--presented": presented, "--out": out}
        building |= {"--single-file": single_file, "--source": source}
        if ignored := [flag for flag, given in building.items() if given]:
            warn(f"--check builds no site, so it ignores {', '.join(ignored)}. Leave out --check to build one.")
        _check_site(workspace, output)
        return

    from evidence_site.commands.generating import SiteRequest, generate_site
    from evidence_site.model.config import SUBJECT_INDEX_PATH
    from evidence_site.presentation.annotations import annotation, report_annotations
    from evidence_site.presentation.job_summary import publication_summary
    from evidence_site.presentation.report_text import summary_lines
    from evidence_site.presentation.terminal import heading, plain

    request = SiteRequest(folders, fetched if fetching else None, presented, out, single_file, source)
    done = generate_site(workspace, request, warn)
    evidence = done.evidence
    if done.index_updated:
        note(f"Updated {SUBJECT_INDEX_PATH}. Commit it.", err=True)
    annotations = list(report_annotations(evidence.report))
    if done.unavailable:
        annotations.insert(0, annotation("warning", "The evidence is unavailable", [evidence.reason or ""]))
    tell_github(output, publication_summary(evidence), annotations)
    lines = [f"{heading(evidence.state)}: {plain(evidence.summary)}", *(f"  {plain(r)}" for r in evidence.unconfirmed)]
    answer(output, evidence, [*lines, *summary_lines(evidence.report), f"The site is at {plain(done.overview)}"])


def _check_site(workspace: "Workspace", output: str) -> None:
    from evidence_site.commands.checking import check_site
    from evidence_site.model.config import SUBJECT_INDEX_PATH
    from evidence_site.presentation.terminal import plain

    found = check_site(workspace)
    for finding in workspace.advisory_findings:
        warn(f"{finding.subject}: {finding.code}: {finding.message}")
    drift = f"{SUBJECT_INDEX_PATH} is missing or out of date. Run `evidence-site generate site`, and commit it."
    failures = [*found.problems, drift] if found.diff else found.problems
    answer(
        output,
        found,
        map(plain, found.diff) if failures else ["The subject index is up to date, and every named path exists."],
    )
    if failures:
        raise Refused("\n".join(failures))
