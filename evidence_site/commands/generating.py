"""`generate site`: from an artifact or the working tree to the site, and the files beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from evidence_site.catalog.subject_index import index_drift, write_index
from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import Refused
from evidence_site.forges import ci
from evidence_site.model import limits
from evidence_site.model.artifact import Evidence
from evidence_site.model.config import SITE_DATA_PATH, SUBJECT_INDEX_PATH
from evidence_site.publication.choosing import Choice, artifact_files, choose, local_candidates
from evidence_site.publication.publishing import check_not_run_limit, publish
from evidence_site.recording.output_paths import check_folder
from evidence_site.repository.files import read_bytes
from evidence_site.repository.generated import EXPORT_MARK, SITE_FOLDER, bears
from evidence_site.site.build import Site
from evidence_site.site.writing import write_site

# A key that stands in every file of that kind, also in one that a merge has spoiled.
_OWN_KEYS = {SITE_DATA_PATH: b'"published_commit"', SUBJECT_INDEX_PATH: b'"generator"'}


@dataclass(frozen=True)
class SiteRequest:
    folders: Sequence[Path] = ()
    # Chooses among the CI service's artifacts, in place of `folders`.
    fetch: Callable[[Workspace], Choice] | None = None
    presented: str | None = None
    out: Path | None = None
    single_file: Path | None = None
    # None leaves it to `site.source`.
    source: bool | None = None


@dataclass(frozen=True)
class Generated:
    evidence: Evidence
    overview: Path
    index_updated: bool
    # An artifact was asked for, and none could be used.
    unavailable: bool


def generate_site(workspace: Workspace, request: SiteRequest, warn: Callable[[str], None]) -> Generated:
    out, export = request.out or workspace.root / workspace.config.site.out, request.single_file
    _refuse_to_replace(workspace, out, export)
    workspace = workspace.disregarding([*artifact_files(request.folders), *filter(None, [export])])
    choice = request.fetch(workspace) if request.fetch else None
    if request.folders:
        choice = choose(workspace.checkout, *local_candidates(request.folders))
    publication = publish(workspace, choice, request.presented)
    evidence = publication.evidence
    unavailable = choice is not None and not evidence.available
    for remark in [f"the site is UNAVAILABLE. {evidence.reason}"] if unavailable else evidence.passed_over:
        warn(remark)
    check_not_run_limit(publication)

    source = workspace.config.site.source if request.source is None else request.source
    site = Site(publication, source=source, archive=True)
    overview = write_site(site, out, workspace.root / SITE_DATA_PATH, export)
    for mistake in site.mistakes:
        warn(mistake)
    # In CI nobody would commit the index, and a later `--check` would pass on the rewritten file.
    in_ci = bool(choice and ci.provider())
    if in_ci and index_drift(workspace):
        warn(f"{SUBJECT_INDEX_PATH} is out of date. Run `evidence-site generate site` locally, and commit it.")
    return Generated(evidence, overview, not in_ci and write_index(workspace), unavailable)


def _refuse_to_replace(workspace: Workspace, out: Path, export: Path | None) -> None:
    check_folder(out)
    for name, key in _OWN_KEYS.items():
        file = workspace.root / name
        content = read_bytes(file, limits.STORED_FILE_BYTES, name) if file.exists() else b""
        if content.strip() and key not in content:
            raise Refused(f"{name} was not written by evidence-site, so it is left alone. Move it away.")
    if export is None:
        return
    check_folder(export.parent)
    reserved = (workspace.config.ledger, workspace.config.baseline, *_OWN_KEYS)
    if workspace.checkout.relative(export) in reserved or export.resolve().is_relative_to(out.resolve() / SITE_FOLDER):
        raise Refused(f"{export} is the place of another of evidence-site's files. Name another file.")
    if export.exists() and not (bears(export, EXPORT_MARK) or (export.is_file() and not export.stat().st_size)):
        raise Refused(f"{export} is not an earlier export, so it is left alone. Name another file.")
