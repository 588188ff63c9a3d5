"""Defines the command-line options that name test reports, their stamps and where the results go."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from evidence_site.ci.services.current import default_origin
from evidence_site.commands._help import CiOption
from evidence_site.commands._options import FILE, Function
from evidence_site.model.states import Origin
from evidence_site.record.jobs import Argument

origin_option = click.option(
    "--origin",
    type=click.Choice([o.value for o in Origin]),
    cls=CiOption,
    help="Where the tests ran. This is stored with the results.  [default: ci inside GitHub or GitLab CI, else local]",
)


ledger_option = click.option(
    "--ledger",
    type=click.Choice(["repo", "local"]),
    default="repo",
    help="Where to record the results. `repo` is the ledger, the file that verdicts come from. `local` is a "
    "scratch file that changes no verdict.  [default: repo]",
)


receipt_option = click.option(
    "--receipt",
    type=FILE,
    help="Also write the result of each test case to this new file, which `evidence-site receipt` reads.",
)


job_option = click.option(
    "--job",
    metavar="LABEL",
    cls=CiOption,
    help="A name for this job, when several jobs run the same tests or share them out.",
)


def report_options(function: Function) -> Function:
    """Add to a command the options that `record` and `collect` share."""
    options: list[Callable[[Function], Function]] = [
        click.option(
            "--provenance",
            multiple=True,
            metavar="[RUNNER=]FILE",
            help="The file that `evidence-site stamp` wrote for a report, which says what code was tested. Repeat it "
            "for several.",
        ),
        click.option(
            "--suite",
            multiple=True,
            metavar="FILE",
            help="A report of the `suite` runner, for shell scripts. The same as the argument suite=FILE.",
        ),
        click.option(
            "--crate-output",
            multiple=True,
            metavar="FILE",
            help="What `cargo test` printed. The same as the argument crate=FILE.",
        ),
        click.option(
            "--coverage",
            multiple=True,
            metavar="FILE",
            help="A coverage report to keep with the run: Cobertura, LCOV or coverage.py's JSON.",
        ),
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
    """Return where test results come from: the value that the user gave, else `ci` in CI and `local` elsewhere."""
    return Origin(given) if given else default_origin()
