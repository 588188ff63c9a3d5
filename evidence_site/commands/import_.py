"""The `import` command, which turns the requirements of a sheet or another tool into claims."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import click

from evidence_site.adopt.importing.columns import KEYS
from evidence_site.adopt.importing.doorstop import read_doorstop
from evidence_site.adopt.importing.merging import Merge
from evidence_site.adopt.importing.references import follow_references
from evidence_site.adopt.importing.reqif_files import read_reqif
from evidence_site.adopt.importing.requirements import Condition, Requirements, requirements_of
from evidence_site.adopt.importing.sphinx_needs import read_needs
from evidence_site.adopt.importing.spreadsheets import read_csv
from evidence_site.adopt.importing.tables import FILE_BYTES, Table
from evidence_site.adopt.importing.workbooks import read_xlsx
from evidence_site.catalog.editing import claims_file_for, claims_so_far, save
from evidence_site.catalog.imports import record_path
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._options import FILE, editing, examples, format_option, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.model.config import CONFIG_PATH
from evidence_site.model.errors import EXIT_FINDING, Refused, suggest
from evidence_site.model.imports import Imported, ImportRecord
from evidence_site.model.paths import matches
from evidence_site.model.words import count, few
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import read_bytes, write_atomically
from evidence_site.record.secrets import Secrets
from evidence_site.render.terminal import plain

_SHOWN = 10


@click.command(
    "import",
    epilog=examples("import requirements.xlsx", "import reqs.csv --column claim=Wording", "import reqs --check"),
)
@click.argument("source", type=FILE, metavar="FILE_OR_FOLDER")
@click.option(
    "--into",
    type=FILE,
    metavar="CLAIMS_FILE",
    help="The claims file to add new claims to.  [default: the first that `claims` names in evidence.toml]",
)
@click.option(
    "--column",
    "pairs",
    multiple=True,
    metavar="KEY=HEADER",
    help="Say which column holds a claim's key, as in id=Number or claim=Wording. Repeat it for several.",
)
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Import only the rows that have this value. COLUMN!=VALUE leaves those rows out instead.",
)
@click.option("--encoding", metavar="NAME", help="The encoding of a CSV file that is not UTF-8, such as cp1252.")
@click.option("--status", default="planned", show_default=True, help="The status to give new claims.")
@click.option(
    "--replaces",
    metavar="SOURCE",
    help="The file that the claims were imported from before, if this one takes its place.",
)
@click.option("--check", is_flag=True, help="Write nothing. Fail if the claims differ from the requirements.")
@format_option()
@repo_option
def import_(
    source: Path,
    into: Path | None,
    pairs: tuple[str, ...],
    where: tuple[str, ...],
    encoding: str | None,
    status: str,
    replaces: str | None,
    check: bool,
    output: str,
) -> None:
    """Turn the requirements in a CSV, XLSX or ReqIF file, or in a Doorstop folder, into claims.

    Run it again when the requirements change. It updates each claim's wording by its id, and keeps the tests, status
    and comments that you added.
    """
    columns = dict(map(_column, pairs))
    notes: list[str] = []
    conditions = [*map(_condition, where)]
    found = requirements_of(_read(source, columns, conditions, encoding, notes), columns, conditions)
    with editing() as workspace:
        if any(requirement.keys_from_references for requirement in found.by_id.values()):
            follow_references(found, workspace.checkout, workspace.config, workspace.runners, notes)
        _mask_secrets(found, Secrets(workspace.checkout), notes)
        result = import_requirements(workspace, source, found, into, status, replaces=replaces, check=check)
    result.warnings[:0] = dict.fromkeys(notes)
    for warning in result.warnings[: 2 * _SHOWN]:
        warn(warning)
    if more := len(result.warnings[2 * _SHOWN :]):
        warn(f"and {more:,} more, which --format json lists.")
    answer(output, result, map(plain, _lines(result, check=check)))
    if check and result.differs:
        raise SystemExit(EXIT_FINDING)


def _mask_secrets(found: Requirements, secrets: Secrets, notes: list[str]) -> None:
    """Mask the secrets in the requirements' wording and attributes, which go into a committed file."""
    texts = {name: "\n".join([one.text, *one.attributes.values()]) for name, one in found.by_id.items()}
    # One search of the whole source is far quicker than one for each requirement.
    if not secrets.masks_for("\n".join(texts.values()).encode(errors="replace")):
        return
    for name, one in found.by_id.items():
        if secrets.masked(texts[name]) != texts[name]:
            attributes = {key: secrets.masked(value) for key, value in one.attributes.items()}
            found.by_id[name] = replace(one, text=secrets.masked(one.text), attributes=attributes)
            notes.append(f"{name} holds a secret, which is masked in the claim. Take it out of the source.")


def _column(pair: str) -> tuple[str, str]:
    """Parse the value of `--column` into a key and a header."""
    key, _, header = (part.strip() for part in pair.partition("="))
    if not header:
        raise click.UsageError(f"--column {pair} names no header. Write it as KEY=HEADER, such as claim=Wording.")
    if key.lower() not in KEYS and not key.startswith("x-"):
        raise click.UsageError(
            f"--column: {key!r} is not a key of a claim. {suggest(key, KEYS)} Your own keys start with x-."
        )
    return key.lower(), header


def _condition(typed: str) -> Condition:
    """Parse the value of `--where`."""
    if not (found := re.fullmatch(r"(.+?)(!?)=(.*)", typed, re.DOTALL)):
        raise click.UsageError(f"--where {typed} names no value. Write it as COLUMN=VALUE, such as Level=1.")
    return Condition(found[1].strip(), found[3].strip(), is_wanted=not found[2])


def _lines(result: Imported, *, check: bool) -> Iterator[str]:
    source = "The repository" if result.source == "." else result.source
    yield f"{source} has {count(result.requirements, 'requirement')}."
    listed = {
        "new": result.added,
        "reworded": result.reworded,
        "other keys changed": result.updated,
        "links removed, as the source no longer has them": [
            f"{parent} on {child}" for parent, children in result.unlinked.items() for child in children
        ],
        "features new or changed": result.features,
        "left out by --where": result.filtered,
        "left out as headings, empty or inactive": result.left_out,
    }
    yield from (f"  {label} ({len(ids):,}): {few(ids, _SHOWN)}" for label, ids in listed.items() if ids)
    if result.gone:
        yield f"  no longer in the source, and kept ({len(result.gone):,}): {', '.join(result.gone)}"
        yield "  Delete those claims, or set their status to rejected."
    if result.written:
        yield f"Wrote {', '.join(result.written)}."
    elif check and result.differs:
        yield "The claims, or the record of their last import, differ from the source. Nothing was written."
    else:
        yield "Nothing had to be written."


def import_requirements(
    workspace: Workspace,
    source: Path,
    found: Requirements,
    into: Path | None,
    status: str,
    *,
    replaces: str | None,
    check: bool,
) -> Imported:
    """Merge the requirements into the claims, and write the files and the import's record unless `check` is set."""
    checkout = workspace.checkout
    target = claims_file_for(checkout, workspace.config, into)
    claims = claims_so_far(checkout, workspace.config, target)
    if status.lower() not in claims.statuses:
        raise Refused(f"--status: {status!r} is unknown. {suggest(status, claims.statuses)}")
    if not found.by_id:
        raise Refused(
            f"{source}: it holds no requirement that has both an id and a wording. Check `--column` and `--where`."
        )
    # The claims are published, so a place on this machine stays out of them.
    name = checkout.relative(source) or source.resolve().name
    result = Imported(source=name, requirements=len(found.by_id), left_out=found.left_out, filtered=[*found.filtered])
    if not any(matches(pattern, target) for pattern in workspace.config.claims):
        result.warnings.append(f"{target} is not read until you add it to `claims` in {CONFIG_PATH}.")
    linked = workspace.links.by_claim if claims.by_id and checkout.files.matching(target) else ()
    merge = Merge(checkout, workspace.config, claims, found, result, linked, replaces)
    record = merge.apply(target, status.lower())
    if checkout.relative(checkout.root / record_path(name)) is None:
        raise Refused(f"{record_path(name)} would be written through a link that leaves the repository. Remove it.")
    result.written = save(checkout, merge.files.values(), write=not check)
    # The record comes last. If the command is killed before this, the claims are seen to be out of step.
    if result.record_changed and not check:
        result.written.append(_write_record(checkout, record))
    if replaces and replaces != name and not check:
        (checkout.root / record_path(replaces)).unlink(missing_ok=True)
    return result


def _write_record(checkout: Checkout, record: ImportRecord) -> str:
    path = record_path(record.source)
    write_atomically(checkout.root / path, record.to_json())
    if checkout.git.rule_that_ignores(path):
        warn(f"git ignores {path}. The imported claims are not green until it is committed.")
    return path


def _read(
    source: Path, columns: Mapping[str, str], where: Sequence[Condition], encoding: str | None, notes: list[str]
) -> list[Table]:
    """Read a file of requirements into tables, with the reader that its suffix calls for. A folder is a Doorstop
    tree.
    """
    if source.is_dir():
        return read_doorstop(source, notes)
    data, name = read_bytes(source, FILE_BYTES), str(source)
    match source.suffix.lower():
        case ".xlsx" | ".xlsm":
            return read_xlsx(data, name, columns, notes)
        case ".reqif" | ".reqifz" | ".xml":
            return read_reqif(data, name, columns, notes)
        case ".json":
            return read_needs(data, name, columns, [condition.header for condition in where], notes)
        case ".csv" | ".tsv" | ".txt":
            return read_csv(data, name, columns, encoding)
    raise Refused(
        f"{name}: not a kind that can be imported. "
        "Give a .csv, .xlsx, .reqif or .reqifz, a needs.json, or Doorstop's folder."
    )
