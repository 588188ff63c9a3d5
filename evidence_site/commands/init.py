"""The `init` command, which sets a repository up."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from evidence_site.adopt.drafts import FEW_DRAFTS, TOO_FEW, first_document
from evidence_site.adopt.initializing import SetupOptions, SetupResult, initialize
from evidence_site.adopt.install_source import given_source
from evidence_site.adopt.workflows import platform_in_use
from evidence_site.catalog.subject_index import write_index
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.services.forge import CiPlatform
from evidence_site.ci.services.github import GITHUB
from evidence_site.ci.services.gitlab import GITLAB
from evidence_site.commands._options import Function, examples, repo_folder, repo_option
from evidence_site.commands._output import note, say, warn
from evidence_site.model.config import REVIEWS_FOLDER
from evidence_site.model.errors import EvidenceError
from evidence_site.model.words import count


def workflow_options(function: Function) -> Function:
    """Add the options about the CI workflow, which `init` and `start` share, to a command."""
    options = [
        click.option(
            "--github",
            is_flag=True,
            help="Also write a GitHub Actions workflow that runs the tests and the gate, and publishes the site to "
            "Pages.",
        ),
        click.option(
            "--gitlab",
            is_flag=True,
            help="Also write a GitLab pipeline that runs the tests and the gate, and publishes the site to Pages.",
        ),
        click.option(
            "--join",
            is_flag=True,
            help="For a GitHub workflow that runs your tests already: write only the jobs that come after the tests, "
            "and print the lines to add to yours.",
        ),
        click.option(
            "--archive",
            is_flag=True,
            help="Add a job to the workflow that keeps the history of verdicts, and the evidence of each tag.",
        ),
        click.option(
            "--source",
            metavar="URL",
            help="The git URL that CI installs evidence-site from.  [default: where this copy came from]",
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def setup_options(
    *, github: bool, gitlab: bool, join: bool, archive: bool, source: str | None, usual: CiPlatform | None
) -> SetupOptions:
    """Check the workflow flags against each other. `usual` is the CI platform to use if no flag names one."""
    if github and gitlab:
        raise click.UsageError("Use one of --github and --gitlab. Run `init` afterwards for the other.")
    if join and gitlab:
        raise click.UsageError(
            "--join is for GitHub. On GitLab, put your own steps into the test jobs that --gitlab writes."
        )
    forge = GITHUB if github or join else GITLAB if gitlab else usual
    if forge is None and (archive or source is not None):
        flag = "--archive" if archive else "--source"
        raise click.UsageError(f"{flag} is for the workflow. Add --github or --gitlab.")
    return SetupOptions(forge, None if source is None else given_source(source), archive, join=join)


@click.command(
    epilog=examples(
        "init --github", "init --github --archive", "init --gitlab --source git+https://HOST/OWNER/evidence-site@COMMIT"
    )
)
@workflow_options
@repo_option
def init(github: bool, gitlab: bool, join: bool, archive: bool, source: str | None) -> None:
    """Write evidence.toml, a claims file and, if you ask for one, a CI workflow.

    It finds out which test tools the project uses, and runs no test. `evidence-site start` does this too, and goes on
    to build a site. Neither overwrites a file of yours, so you can run them again.
    """
    usual = platform_in_use(repo_folder()) if archive else None
    setup = setup_options(github=github, gitlab=gitlab, join=join, archive=archive, source=source, usual=usual)
    result = set_up(repo_folder(), setup)
    note("\n".join(done_lines(result)))
    for task in result.to_do:
        warn(task)

    if result.joining:
        say(["", result.joining])
    if result.suggests_owners:
        note(
            "\nAnyone who can commit can write a review. To have new ones approved, add this line to CODEOWNERS:\n"
            f"  /{REVIEWS_FOLDER}/ @MAINTAINER"
        )
    note("\n".join(["", "Next:", *_next_lines(result)]))


def set_up(folder: Path, setup: SetupOptions) -> SetupResult:
    """Write the settings, claims and other starting files of the repository at `folder`, and then the generated index
    of its claims.
    """
    before = Workspace.open(folder)
    result = initialize(before.checkout, before.config_file, setup)
    try:
        workspace = Workspace.open(folder)
        result.runs_tests, result.document = bool(workspace.named_tests), first_document(workspace.spec_paths())
        result.has_several_documents = len(workspace.spec_paths()) > 1
        index = workspace.config.site.index
        if os.path.lexists(workspace.root / index):
            result.kept.append(index)
        else:
            write_index(workspace)
            result.written.append(index)
    except EvidenceError as error:
        result.to_do.insert(0, f"Fix this, then run `init` again:\n{error}")
    return result


def _next_lines(result: SetupResult) -> Iterator[str]:
    yield '  1. git add -A && git commit -m "Add evidence-site"'
    if result.runs_tests:
        yield "  2. evidence-site run && evidence-site generate site"
    else:
        yield "  2. evidence-site generate site"
    yield f"  3. {result.publish}"
    if not result.runners:
        yield (
            "Once there are tests, add their tool to evidence.toml, as in [runners.pytest], and name them in "
            f"{result.claims_path}."
        )
    elif result.claims_path in result.written and result.drafts < FEW_DRAFTS:
        yield TOO_FEW.format(result.document)
    else:
        first = "Reword the planned claims" if result.drafts else "Look over the claims"
        yield f"{first} in {result.claims_path} whenever you like."


def done_lines(result: SetupResult) -> Iterator[str]:
    """Yield the lines that tell the user which runners were found, and which files were written or kept."""
    yield f"Runners: {', '.join(result.runners)}" if result.runners else "No tests were found, so no runner is set."
    for path in result.written:
        drafted = path == result.claims_path and result.drafts
        yield f"  wrote {path}" + (f", with {count(result.drafts, 'planned claim')}" if drafted else "")
    if result.ignore_lines:
        yield f"  added {count(len(result.ignore_lines), 'line')} to .gitignore"
    yield from (f"  kept {path} as it is" for path in result.kept)
