"""What the commands share: options, opening the repository, and printing."""

import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from evidence_site.catalog.workspace import Workspace
    from evidence_site.model.base import Document

Function = TypeVar("Function", bound=Callable[..., Any])

FILE = click.Path(path_type=Path)
_REPO = "evidence_site.repo"
# CI services obey these in a log, wherever the text came from.
_LOG_COMMAND = re.compile(r"^(\s*:)(?=:)|(##)(?=\[|vso\[)", re.MULTILINE)


def _remember_repo(context: click.Context, _: click.Parameter, value: Path | None) -> None:
    if value is not None:
        context.meta[_REPO] = value


repo_option = click.option(
    "--repo",
    type=FILE,
    expose_value=False,
    callback=_remember_repo,
    help="The repository, or any folder in it.  [default: the current folder]",
)


def _names_a_commit(_context: click.Context, _: click.Parameter, value: str | None) -> str | None:
    if value == "":
        raise click.UsageError("--presented is empty, so it names no commit. Use `--presented HEAD`.")
    return value


presented_option = click.option(
    "--presented",
    metavar="HEAD",
    callback=_names_a_commit,
    help="Judge the checked-out commit and its committed ledger.",
)
from_option = click.option(
    "--from", "folders", multiple=True, type=FILE, metavar="DIR", help="Judge with this CI artifact's rows."
)


def format_option(*others: str) -> Callable[[Function], Function]:
    choices = click.Choice(["text", "json", *others])
    return click.option("--format", "output", type=choices, default="text", help="With json, stdout is only JSON.")


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  evidence-site {line}" for line in lines)


def repo_folder() -> Path:
    folder: Path = click.get_current_context().meta.get(_REPO, Path())
    return folder


def open_workspace() -> "Workspace":
    """With the claims read, so that their mistakes come before any work is done."""
    from evidence_site.catalog.workspace import Workspace

    workspace = Workspace.open(repo_folder())
    for warning in workspace.claims.warnings:
        warn(str(warning))
    return workspace


def say(lines: Iterable[str], *, err: bool = False) -> None:
    """Lines from `presentation`, in which users' text is already plain."""
    if text := "\n".join(lines):
        click.echo(_LOG_COMMAND.sub(r"\g<0> ", text), err=err)


def note(message: str, *, err: bool = False) -> None:
    """A message that may hold users' text."""
    from evidence_site.presentation.terminal import plain

    say(map(plain, message.split("\n")), err=err)


def warn(message: str) -> None:
    note(f"warning: {message}", err=True)


def print_json(text: str) -> None:
    """As UTF-8 whatever the terminal's encoding, and with no character that a terminal would obey."""
    unsafe = "[\x7f-\x9f\u202a-\u202e\u2066-\u2069]|#(?=#(?:vso)?\\[)"
    sys.stdout.flush()
    click.echo(re.sub(unsafe, lambda found: f"\\u{ord(found[0]):04x}", text).encode(), nl=False)


def answer(output: str, document: "Document", lines: Iterable[str]) -> None:
    if output == "json":
        print_json(document.to_json())
    else:
        say(lines)
