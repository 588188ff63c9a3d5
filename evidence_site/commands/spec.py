"""The `spec` command, which lists the requirements of the project's documents and whether claims cover them."""

from pathlib import Path

import click

from evidence_site.assess.assessing import Asked, assessment_of
from evidence_site.commands._help import Command
from evidence_site.commands._options import examples, format_option, from_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.model.specs import SpecAnswer
from evidence_site.render.spec_text import spec_lines


@click.command(cls=Command, epilog=examples("spec", "spec docs/spec.md --open", "spec --format json"))
@click.argument("file", required=False)
@click.option("--open", "only_open", is_flag=True, help="List only the open requirements.")
@from_option
@format_option()
@repo_option
def spec(file: str | None, only_open: bool, folders: tuple[Path, ...], output: str) -> None:
    """Show which requirements in your documents have a guarantee, and which do not.

    A requirement is covered if a guarantee quotes it. It is waived if a rejected or advisory claim quotes it, with a
    note that says why. Any other is open.

    The documents are those that `specs` names in evidence.toml. Give one as FILE to see all its requirements.
    """
    workspace = open_workspace()
    specs = assessment_of(*Asked(artifacts=folders, warn=warn).judge(workspace)).specs
    if file and not any(one.path == file for one in specs):
        file = workspace.checkout.relative(Path(file)) or file
    found = SpecAnswer.of(specs, file, only_open=only_open)
    answer(output, found, spec_lines(found, in_full=bool(file) or only_open or len(found.specs) == 1))
