"""`proves`: explains one test."""

from pathlib import Path

import click

from evidence_site.assess.assessing import Asked
from evidence_site.commands._help import Command
from evidence_site.commands._options import (
    examples,
    format_option,
    from_option,
    open_workspace,
    presented_option,
    repo_option,
)
from evidence_site.commands._output import answer, warn
from evidence_site.render.report_text import test_lines


@click.command(cls=Command, epilog=examples("proves tests/test_login.py::test_lockout", "proves suite:84_install"))
@click.argument("test")
@from_option
@presented_option
@format_option()
@repo_option
def proves(test: str, folders: tuple[Path, ...], presented: str | None, output: str) -> None:
    """Show a test's latest result, and the claims that name the test.

    TEST is FILE or FILE::CASE, with the path from the repository's root. The name that other commands print, such as
    pytest:tests/test_login.py, works too.
    """
    found = Asked(presented, folders, warn=warn).assess(open_workspace()).test(test)
    answer(output, found, test_lines(found))
