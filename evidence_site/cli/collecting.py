"""`collect`."""

from pathlib import Path
from typing import Any

import click

from evidence_site.cli.common import FILE, answer, examples, format_option, open_workspace, repo_option, warn
from evidence_site.cli.recording import report_arguments, report_options


@click.command(
    epilog=examples("collect --out artifact results", "collect --out artifact pytest=junit.xml --provenance stamp.json")
)
@click.argument("sources", nargs=-1, metavar="[RESULTS_DIR | [RUNNER=]REPORT]...")
@click.option("--out", required=True, type=FILE, metavar="DIR", help="Where the artifact goes.")
@report_options
@format_option()
@repo_option
def collect(sources: tuple[str, ...], out: Path, output: str, **options: Any) -> None:
    """Write the CI artifact from folders of reports and stamps.

    A missing or refused report is named in the artifact, and does not fail the command.
    """
    from evidence_site.presentation.run_text import record_lines
    from evidence_site.publication.collecting import collect as write_artifact

    # When every job was lost, their folder was never made. That is an absence, not a refused report.
    folders = [Path(word) for word in sources if Path(word).is_dir()]
    lost = [word for word in sources if not Path(word).exists() and not Path(word).suffix and "=" not in word]
    words = [word for word in sources if Path(word) not in folders and word not in lost]
    manifest, record = write_artifact(open_workspace(), out, folders, *report_arguments(words, options))
    for word in lost:
        warn(f"{word}: no such folder.")
    for refusal in manifest.refused:
        warn(f"refused for {refusal.runner}: {refusal.reason}")
    answer(output, manifest, record_lines(record, f"Wrote {out} with"))
