"""The `spec` command, which lists the requirements of the project's documents and whether claims cover them."""

from pathlib import Path

import click

from evidence_site.assess.assessing import Asked, assessment_of
from evidence_site.commands._options import examples, format_option, from_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.model.specs import SpecAnswer
from evidence_site.render.spec_text import spec_lines


@click.command(epilog=examples("spec", "spec docs/spec.md --open", "spec --format json"))
@click.argument("file", required=False)
@click.option("--open", "only_open", is_flag=True, help="Only what no claim covers or waives.")
@from_option
@format_option()
@repo_option
def spec(file: str | None, only_open: bool, folders: tuple[Path, ...], output: str) -> None:
    """Say which requirements of the documents are covered, waived or open."""
    workspace = open_workspace()
    specs = assessment_of(*Asked(artifacts=folders, warn=warn).judge(workspace)).specs
    if file and not any(one.path == file for one in specs):
        file = workspace.checkout.relative(Path(file)) or file
    found = SpecAnswer.of(specs, file, only_open=only_open)
    answer(output, found, spec_lines(found, in_full=bool(file) or only_open or len(found.specs) == 1))
