"""`init`: sets a repository up."""

from collections.abc import Iterator

import click

from evidence_site.adopt.drafts import FEW_DRAFTS, TOO_FEW
from evidence_site.adopt.initializing import Adoption, Wishes, initialize
from evidence_site.adopt.source import given_source
from evidence_site.adopt.workflows import forge_in_use
from evidence_site.ci.services.forge import CiPlatform
from evidence_site.ci.services.github import GITHUB
from evidence_site.ci.services.gitlab import GITLAB
from evidence_site.commands._options import Function, examples, repo_folder, repo_option
from evidence_site.commands._output import note, say, warn
from evidence_site.model.words import count


def workflow_options(function: Function) -> Function:
    options = [
        click.option("--github", is_flag=True, help="Also write a GitHub Actions workflow that publishes to Pages."),
        click.option("--gitlab", is_flag=True, help="Also write a GitLab pipeline that publishes to Pages."),
        click.option(
            "--join", is_flag=True, help="Write only the publishing jobs, for your own GitHub workflow to call."
        ),
        click.option("--archive", is_flag=True, help="Give it a job that keeps history, and each tag as a release."),
        click.option(
            "--source", metavar="URL", help="The git URL that CI installs evidence-site from.  [default: this copy's]"
        ),
    ]
    for option in reversed(options):
        function = option(function)
    return function


def wishes_of(
    *, github: bool, gitlab: bool, join: bool, archive: bool, source: str | None, usual: CiPlatform | None
) -> Wishes:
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
    return Wishes(forge, None if source is None else given_source(source), archive, join=join)


@click.command(
    epilog=examples(
        "init --github", "init --github --archive", "init --gitlab --source git+https://HOST/OWNER/evidence-site@COMMIT"
    )
)
@workflow_options
@repo_option
def init(github: bool, gitlab: bool, join: bool, archive: bool, source: str | None) -> None:
    """Detect the runners, and write the config, first claims and CI workflow.

    It overwrites nothing of yours, so it can be run again.
    """
    usual = forge_in_use(repo_folder()) if archive else None
    wishes = wishes_of(github=github, gitlab=gitlab, join=join, archive=archive, source=source, usual=usual)
    adoption = initialize(repo_folder(), wishes)
    note("\n".join(done_lines(adoption)))
    for task in adoption.to_do:
        warn(task)

    say(["", adoption.joining] if adoption.joining else [])
    note("\n".join(["", "Next:", *_next_lines(adoption)]))


def _next_lines(adoption: Adoption) -> Iterator[str]:
    yield '  1. git add -A && git commit -m "Add evidence-site"'
    if adoption.runs_tests:
        yield "  2. evidence-site run && evidence-site generate site"
    else:
        yield "  2. evidence-site generate site"
    yield f"  3. {adoption.publish}"
    if not adoption.runners:
        yield f"Once there are tests, give their runner a table in evidence.toml. Name them in {adoption.claims_path}."
    elif adoption.claims_path in adoption.written and adoption.drafts < FEW_DRAFTS:
        yield TOO_FEW.format(adoption.document)
    else:
        first = "Reword the planned claims" if adoption.drafts else "Look over the claims"
        yield f"{first} in {adoption.claims_path} whenever you like."


def done_lines(adoption: Adoption) -> Iterator[str]:
    yield f"Runners: {', '.join(adoption.runners)}" if adoption.runners else "No tests were found, so no runner is set."
    for path in adoption.written:
        drafted = path == adoption.claims_path and adoption.drafts
        yield f"  wrote {path}" + (f", with {count(adoption.drafts, 'planned claim')}" if drafted else "")
    if adoption.ignore_lines:
        yield f"  added {count(len(adoption.ignore_lines), 'line')} to .gitignore"
    yield from (f"  kept {path} as it is" for path in adoption.kept)
