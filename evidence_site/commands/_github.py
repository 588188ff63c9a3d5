"""Writes job summaries and annotations when a command runs inside GitHub Actions."""

from collections.abc import Iterable

import click

from evidence_site.ci.services import current
from evidence_site.ci.services.github import GITHUB
from evidence_site.commands._output import warn


def tell_github(output: str, summary: Iterable[str], annotations: Iterable[str] = ()) -> None:
    """Print the annotations and append to the job summary, if this is GitHub Actions. `output` is the `--format`."""
    if current.provider() is not GITHUB:
        return
    for line in annotations:
        # The runner reads both streams, and with JSON stdout holds nothing else.
        click.echo(line, err=output == "json")
    if file := GITHUB.summary_file():
        try:
            with file.open("a", encoding="utf-8") as stream:
                stream.write("\n".join(summary) + "\n\n")
        except OSError as error:
            warn(f"the job summary was not written: {error.strerror}.")
