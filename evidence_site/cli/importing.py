"""`import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evidence_site.cli.common import FILE, answer, examples, format_option, repo_folder, repo_option, warn
from evidence_site.errors import EXIT_FINDING, suggest
from evidence_site.model.words import count, few

if TYPE_CHECKING:
    from evidence_site.model.imports import Imported

_SHOWN = 10


@click.command(
    "import",
    epilog=examples("import requirements.xlsx", "import reqs.csv --column claim=Wording", "import reqs --check"),
)
@click.argument("source", type=FILE, metavar="FILE_OR_FOLDER")
@click.option("--into", type=FILE, metavar="CLAIMS_FILE", help="Where new claims go.  [default: the first of `claims`]")
@click.option("--column", "pairs", multiple=True, metavar="KEY=HEADER", help="Which column holds id, claim, parent...")
@click.option("--status", default="planned", show_default=True, help="The status of new claims.")
@click.option("--check", is_flag=True, help="Write nothing; fail if the claims differ from the source.")
@format_option()
@repo_option
def import_(source: Path, into: Path | None, pairs: tuple[str, ...], status: str, check: bool, output: str) -> None:
    """Read requirements from CSV, XLSX, ReqIF or a Doorstop tree as claims.

    Importing again updates their wording by id, and keeps the tests, status and comments that you added.
    """
    from evidence_site.catalog.workspace import Workspace
    from evidence_site.commands.importing import import_requirements
    from evidence_site.presentation.terminal import plain

    columns = dict(map(_column, pairs))
    result = import_requirements(Workspace.open(repo_folder()), source, into, columns, status, check=check)
    for warning in result.warnings:
        warn(warning)
    answer(output, result, map(plain, _lines(result, check=check)))
    if check and result.differs:
        raise SystemExit(EXIT_FINDING)


def _column(pair: str) -> tuple[str, str]:
    from evidence_site.importing.columns import KEYS

    key, _, header = (part.strip() for part in pair.partition("="))
    if not header:
        raise click.UsageError(f"--column {pair} names no header. Write it as KEY=HEADER, such as claim=Wording.")
    if key.lower() not in KEYS and not key.startswith("x-"):
        raise click.UsageError(f"--column: {key!r} is no key. {suggest(key, KEYS)} Your own keys start with x-.")
    return key.lower(), header


def _lines(result: "Imported", *, check: bool) -> Iterator[str]:
    source = "The repository" if result.source == "." else result.source
    yield f"{source} has {count(result.requirements, 'requirement')}."
    listed = {
        "new": result.added,
        "reworded": result.reworded,
        "other keys changed": result.updated,
        "features new or changed": result.features,
        "left out as headings, empty or inactive": result.left_out,
    }
    yield from (f"  {label} ({len(ids):,}): {few(ids, _SHOWN)}" for label, ids in listed.items() if ids)
    if result.gone:
        yield f"  no longer in the source, and kept ({len(result.gone):,}): {', '.join(result.gone)}"
        yield "  Delete those claims, or set their status to rejected."
    if result.written:
        yield f"Wrote {', '.join(result.written)}."
    elif check and result.differs:
        yield "The claims differ from the source. Nothing was written."
    else:
        yield "Nothing had to be written."
