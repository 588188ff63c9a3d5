"""Defines the command-line options that name test reports, their stamps and where the results go."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from evidence_site.ci.services.current import default_origin
from evidence_site.commands._options import FILE, Function
from evidence_site.model.states import Origin
from evidence_site.record.jobs import Argument

origin_option = click.option(
    "--origin",
    type=click.Choice([o.value for o in Origin]),
    help="[default: ci inside GitHub or GitLab CI, else local]",
)


ledger_option = click.option(
    "--ledger", type=click.Choice(["repo", "local"]), default="repo", help="A local ledger moves no verdict."
)


receipt_option = click.option("--receipt", type=FILE, help="Also write a receipt to this new file.")


job_option = click.option("--job", metavar="LABEL", help="Names this shard or matrix leg.")


def report_options(function: Function) -> Function:
    """Add to a command the options that `record` and `collect` share."""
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


def report_arguments(words: Sequence[str], options: dict[str, Any]) -> tuple[list[Argument], list[Argument], Origin]:
    """Parse a command's arguments and options into the report files, the stamp files (which record the commit that a
    run tested) and the run's origin.
    """
    producers = {"suite": "suite", "crate_output": "crate", "coverage": "coverage"}
    reports = [*map(Argument.parse, words)]
    reports += (Argument(producer, Path(file)) for key, producer in producers.items() for file in options[key])
    return reports, [*map(Argument.parse, options["provenance"])], origin_of(options["origin"])


def origin_of(given: str | None) -> Origin:
    """Return where test results come from: the value that the user gave, or else `ci` inside CI and `local` elsewhere."""
    return Origin(given) if given else default_origin()
