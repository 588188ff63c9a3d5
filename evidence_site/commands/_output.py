"""Prints answers, notes and warnings."""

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
    """Lines from `render`, in which users' text is already plain."""
    if text := "\n".join(lines):
        click.echo(_LOG_COMMAND.sub(r"\g<0> ", text), err=err)


def note(message: str, *, err: bool = False) -> None:
    """A message that may hold users' text."""
    from evidence_site.render.terminal import plain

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
