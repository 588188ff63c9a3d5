"""Defines the options that several commands share, and opens the repository that `--repo` names."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from evidence_site.commands._help import CiOption
from evidence_site.commands._output import warn

if TYPE_CHECKING:
    from evidence_site.catalog.workspace import Workspace

Function = TypeVar("Function", bound=Callable[..., Any])


FILE = click.Path(path_type=Path)


_REPO = "evidence_site.repo"


def _remember_repo(context: click.Context, _: click.Parameter, value: Path | None) -> None:
    if value is not None:
        context.meta[_REPO] = value


repo_option = click.option(
    "--repo",
    type=FILE,
    expose_value=False,
    callback=_remember_repo,
    help="The repository to work in, or any folder inside it.  [default: the current folder]",
)


def _names_a_commit(_context: click.Context, _: click.Parameter, value: str | None) -> str | None:
    if value == "":
        raise click.UsageError("--presented is empty, so it names no commit. Use `--presented HEAD`.")
    return value


presented_option = click.option(
    "--presented",
    metavar="HEAD",
    callback=_names_a_commit,
    cls=CiOption,
    help="Judge the checked-out commit with the results that are committed in it. Uncommitted changes then "
    "count against it, and never for it.",
)


from_option = click.option(
    "--from",
    "folders",
    multiple=True,
    type=FILE,
    metavar="DIR",
    cls=CiOption,
    help="Use the results of a CI run: a folder that `collect` or `fetch` wrote. Repeat it for several.",
)


def format_option(*others: str) -> Callable[[Function], Function]:
    """Build the `--format` option, which offers text, JSON and any `others`."""
    choices = click.Choice(["text", "json", *others])
    return click.option(
        "--format",
        "output",
        type=choices,
        default="text",
        help="How to print the answer. With json, standard output holds nothing but the JSON.  [default: text]",
    )


def examples(*lines: str) -> str:
    """Format example command lines for the end of a command's `--help`."""
    return "\b\nExamples:\n" + "\n".join(f"  evidence-site {line}" for line in lines)


def repo_folder() -> Path:
    """Return the folder that `--repo` names, or else the current one."""
    folder: Path = click.get_current_context().meta.get(_REPO, Path())
    return folder


def open_workspace() -> "Workspace":
    """Open the repository and load its claims, so that their errors and warnings come before any other work."""
    from evidence_site.catalog.workspace import Workspace

    workspace = Workspace.open(repo_folder())
    for warning in workspace.claims.warnings:
        warn(str(warning))
    return workspace


@contextmanager
def editing() -> Iterator["Workspace"]:
    """Open the repository under a lock, for a command that rewrites the claims.

    Another such command waits, and then reads what this one wrote.
    """
    from evidence_site.catalog.workspace import Workspace
    from evidence_site.project.ledger import locked

    with locked(Workspace.open(repo_folder()).checkout):
        yield Workspace.open(repo_folder())


def _set_run_url(context: click.Context, _: click.Parameter, url: str | None) -> None:
    """Validate `--run-url`, and put it in the environment for as long as the command runs."""
    if url is None:
        return
    if not re.match(r"https?://[^\s/@]+(?:/\S*)?$", url):
        raise click.BadParameter("give the build's http or https address, without a password.")
    from evidence_site.ci.services.current import RUN_URL

    os.environ[RUN_URL] = url
    context.call_on_close(lambda: os.environ.pop(RUN_URL, None))


run_url_option = click.option(
    "--run-url",
    metavar="URL",
    expose_value=False,
    callback=_set_run_url,
    cls=CiOption,
    help="The address of this build's page. Give it on a CI service that evidence-site does not recognise.",
)
