"""`init`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from evidence_site.cli.common import examples, note, repo_folder, repo_option, warn
from evidence_site.model.words import count

if TYPE_CHECKING:
    from evidence_site.adoption.initializing import Adoption


@click.command(epilog=examples("init --github", "init --gitlab --source git+https://HOST/OWNER/evidence-site@COMMIT"))
@click.option("--github", is_flag=True, help="Also write a GitHub Actions workflow that publishes to Pages.")
@click.option("--gitlab", is_flag=True, help="Also write a GitLab pipeline that publishes to Pages.")
@click.option(
    "--source", metavar="URL", help="The git URL that CI installs evidence-site from.  [default: this copy's own]"
)
@repo_option
def init(github: bool, gitlab: bool, source: str | None) -> None:
    """Detect the runners, and write the config, first claims and CI workflow.

    It overwrites nothing, so it can be run again.
    """
    if github and gitlab:
        raise click.UsageError("Use one of --github and --gitlab. Run `init` again for the other.")
    if source is not None and not (github or gitlab):
        raise click.UsageError("--source is for the workflow. Add --github or --gitlab.")

    from evidence_site.adoption.initializing import initialize
    from evidence_site.adoption.source import given_source, installed_source
    from evidence_site.forges.github import GITHUB
    from evidence_site.forges.gitlab import GITLAB

    forge = GITHUB if github else GITLAB if gitlab else None
    adoption = initialize(repo_folder(), forge, installed_source() if source is None else given_source(source))
    note("\n".join(_done_lines(adoption)))
    for task in adoption.to_do:
        warn(task)

    note("\n".join(["", "Next:", *_next_lines(adoption)]))


def _next_lines(adoption: "Adoption") -> Iterator[str]:
    yield '  1. git add -A && git commit -m "Add evidence-site"'
    if adoption.runs_tests:
        yield "  2. evidence-site run && evidence-site generate site"
    else:
        yield "  2. evidence-site generate site"
    yield f"  3. {adoption.publish}"
    if not adoption.runners:
        yield f"Once there are tests, give their runner a table in evidence.toml. Name them in {adoption.claims_path}."
    else:
        first = "Reword the planned claims" if adoption.drafts else "Look over the claims"
        yield f"{first} in {adoption.claims_path} whenever you like."


def _done_lines(adoption: "Adoption") -> Iterator[str]:
    yield f"Runners: {', '.join(adoption.runners)}" if adoption.runners else "No tests were found, so no runner is set."
    for path in adoption.written:
        drafted = path == adoption.claims_path and adoption.drafts
        yield f"  wrote {path}" + (f", with {count(adoption.drafts, 'planned claim')}" if drafted else "")
    if adoption.ignore_lines:
        yield f"  added {count(len(adoption.ignore_lines), 'line')} to .gitignore"
    yield from (f"  kept {path} as it is" for path in adoption.kept)
