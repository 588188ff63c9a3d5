"""Prints a command's result, notes and warnings, so that users' text cannot control the terminal or a CI log."""

import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from evidence_site.model.base import Document

# CI services obey these in a log, wherever the text came from.
_LOG_COMMAND = re.compile(r"^(\s*:)(?=:)|(##)(?=\[|vso\[)", re.MULTILINE)


def say(lines: Iterable[str], *, err: bool = False) -> None:
    """Print lines that `render` has already made safe for a terminal, and defuse any CI log command in them."""
    if text := "\n".join(lines):
        click.echo(_LOG_COMMAND.sub(r"\g<0> ", text), err=err)


def note(message: str, *, err: bool = False) -> None:
    """Print a message that may hold users' text, after making it safe for a terminal."""
    from evidence_site.render.terminal import plain

    say(map(plain, message.split("\n")), err=err)


def warn(message: str) -> None:
    note(f"warning: {message}", err=True)


def print_json(text: str) -> None:
    """Print JSON as UTF-8, with escapes for the characters that a terminal or a CI log would act on."""
    unsafe = "[\x7f-\x9f\u202a-\u202e\u2066-\u2069]|#(?=#(?:vso)?\\[)"
    sys.stdout.flush()
    click.echo(re.sub(unsafe, lambda found: f"\\u{ord(found[0]):04x}", text).encode(), nl=False)


def answer(output: str, document: "Document", lines: Iterable[str]) -> None:
    """Print a command's result: `document` if the `output` format is JSON, and otherwise the text `lines`."""
    if output == "json":
        print_json(document.to_json())
    else:
        say(lines)
