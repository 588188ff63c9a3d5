"""`import`."""

from collections.abc import Mapping
from pathlib import Path

from evidence_site.catalog.editing import claims_file_for, claims_so_far, save
from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import Refused, suggest
from evidence_site.importing.doorstop import read_doorstop
from evidence_site.importing.merging import Merge
from evidence_site.importing.reqif_files import read_reqif
from evidence_site.importing.requirements import FILE_BYTES, Table, requirements_of
from evidence_site.importing.spreadsheets import read_csv, read_xlsx
from evidence_site.model.config import CONFIG_PATH
from evidence_site.model.imports import Imported
from evidence_site.model.paths import matches
from evidence_site.model.words import few
from evidence_site.repository.files import read_bytes


def import_requirements(
    workspace: Workspace, source: Path, into: Path | None, columns: Mapping[str, str], status: str, *, check: bool
) -> Imported:
    checkout = workspace.checkout
    target = claims_file_for(workspace, into)
    claims = claims_so_far(workspace, target)
    if status.lower() not in claims.statuses:
        raise Refused(f"--status: {status!r} is unknown. {suggest(status, claims.statuses)}")
    other_sheets: list[str] = []
    found = requirements_of(_read(source, columns, other_sheets), columns)
    if not found.by_id:
        raise Refused(f"{source}: it holds no requirement that has both an id and a wording. Check `--column`.")
    # The claims are published, so a place on this machine stays out of them.
    name = checkout.relative(source) or source.resolve().name
    result = Imported(source=name, requirements=len(found.by_id), left_out=found.left_out)
    if other_sheets:
        result.warnings.append(f"these sheets are hidden or lack the columns, and were not read: {few(other_sheets)}.")
    if not any(matches(pattern, target) for pattern in workspace.config.claims):
        result.warnings.append(f"{target} is not read until you add it to `claims` in {CONFIG_PATH}.")
    merge = Merge(checkout, workspace.config, claims, result)
    merge.take(found, target, status.lower())
    result.written = save(checkout, merge.files.values(), write=not check)
    return result


def _read(source: Path, columns: Mapping[str, str], other_sheets: list[str]) -> list[Table]:
    if source.is_dir():
        return read_doorstop(source)
    data, name = read_bytes(source, FILE_BYTES), str(source)
    match source.suffix.lower():
        case ".xlsx" | ".xlsm":
            return read_xlsx(data, name, columns, other_sheets)
        case ".reqif" | ".reqifz" | ".xml":
            return read_reqif(data, name)
        case ".csv" | ".tsv" | ".txt":
            return read_csv(data, name, columns)
    raise Refused(
        f"{name}: not a kind that can be imported. Give a .csv, .xlsx, .reqif or .reqifz, or Doorstop's folder."
    )
