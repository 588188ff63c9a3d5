"""Works out every file first, and then writes those that are not there yet."""

import codecs
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from evidence_site.adopt.detecting import ProjectFiles, detect_runners
from evidence_site.adopt.drafts import first_document, first_drafts
from evidence_site.adopt.ignoring import missing_lines
from evidence_site.adopt.rendering import render
from evidence_site.adopt.source import installed_source
from evidence_site.adopt.workflows import Workflow
from evidence_site.catalog.subject_index import write_index
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.services.forge import CiPlatform
from evidence_site.model import limits
from evidence_site.model.config import CONFIG_PATH, INDEX_ELSEWHERE, SUBJECT_INDEX_PATH, Config, SiteConfig
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.paths import is_glob
from evidence_site.model.text import decode
from evidence_site.project import majordomus
from evidence_site.project.config import ConfigFile
from evidence_site.project.documents import is_document
from evidence_site.project.files import write_atomically
from evidence_site.project.git import Git
from evidence_site.runners.registry import Runners

IGNORE_FILE = ".gitignore"

_NO_PROMISES = re.compile(r"(?i)change|history|news|release|contribut|conduct|licen[cs]e|authors|/[_.]")
_MOST_PAGES = 50


@dataclass(frozen=True)
class Wishes:
    forge: CiPlatform | None = None
    # Where CI installs evidence-site from. None is where this copy came from.
    source: str | None = None
    archive: bool = False
    # For `start`, which drafts claims itself once the tests have run.
    starting: bool = False
    ignore_ledger: bool = False
    # Only the publishing jobs, for the project's own workflow to call.
    join: bool = False


@dataclass
class Adoption:
    runners: list[str]
    branch: str
    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    ignore_lines: list[str] = field(default_factory=list)
    ledger_ignored: bool = False
    claims_path: str = ""
    drafts: int = 0
    joining: str = ""
    document: str = "README.md"
    # Whether a claim names a test that `run` could start.
    runs_tests: bool = False
    publish: str = "To publish from CI: evidence-site init --github"
    # What only the maintainer can finish.
    to_do: list[str] = field(default_factory=list)


def initialize(folder: Path, wishes: Wishes) -> Adoption:
    workspace = Workspace.open(folder)
    sources, root = ProjectFiles(workspace.checkout), workspace.root
    config = workspace.config if _exists(root / CONFIG_PATH) else _new_config(sources)
    runners = Runners(ConfigFile(config, workspace.config_file.text), sources)
    used = [runner for runner in runners if runners.files_of(runner)]
    adoption = Adoption([runner.name for runner in used], config.ci.branch or _main_branch(workspace.git))

    files = _first_files(adoption, root, config, wishes, runners, sources)
    workflow = (
        Workflow(wishes.forge, config, runners, sources, adoption.branch, join=wishes.join) if wishes.forge else None
    )
    if workflow:
        files[workflow.placement.path] = workflow.text(wishes.source or installed_source(), archive=wishes.archive)
    for path in (*files, config.site.index):
        if not _exists(root / path) and workspace.checkout.relative(root / path) is None:
            raise Refused(f"{path} would be written through a link that leaves the repository. Remove the link.")

    for path, text in files.items():
        if _exists(root / path):
            adoption.kept.append(path)
        else:
            write_atomically(root / path, text, exclusive=True)
            adoption.written.append(path)
    if not config.dialect:
        # As git reads it, which is never as UTF-16.
        existing = (sources.read(IGNORE_FILE) or b"").removeprefix(codecs.BOM_UTF8).decode(errors="replace")
        lines = missing_lines(existing, config, used, sources, ledger=wishes.ignore_ledger)
        adoption.ledger_ignored = f"/{config.ledger}" in (*lines, *existing.splitlines())
        _add_ignore_lines(adoption, root / IGNORE_FILE, lines)
    _add_index(adoption, root)
    if workflow:
        _finish_workflow(adoption, root, workflow, wishes)
    return adoption


def _first_files(
    adoption: Adoption, root: Path, config: Config, wishes: Wishes, runners: Runners, sources: ProjectFiles
) -> dict[str, str]:
    branch = wishes.forge and adoption.branch
    first = {CONFIG_PATH: render("evidence.toml", config=config, branch=branch, default_index=SUBJECT_INDEX_PATH)}
    path = adoption.claims_path = config.claims[0]
    if not is_glob(path):
        drafts = {} if wishes.starting or _exists(root / path) else first_drafts(runners, sources)
        adoption.drafts = len(drafts)
        drafted = bool(drafts or (wishes.starting and adoption.runners))
        first[path] = render("claims.yaml", drafts=drafts, drafted=drafted)
    return first


def _finish_workflow(adoption: Adoption, root: Path, workflow: Workflow, wishes: Wishes) -> None:
    placement, forge = workflow.placement, workflow.forge
    file = root / placement.path
    as_read = file.read_bytes() if file.is_file() else b""
    text = decode(as_read, placement.path, errors="replace")
    if wishes.archive and "evidence-site archive" not in text:
        if not file.is_symlink() and (extended := workflow.with_archive(text, wishes.source)):
            write_atomically(file, text := extended, as_read=as_read)
            adoption.kept.remove(placement.path)
            adoption.written.append(placement.path)
        else:
            adoption.to_do.append(
                f"{placement.path} is not as this version writes it, so the archive's job was not added. Move it away, "
                f"run `evidence-site init --{forge.name} --archive`, and carry your edits over to the new one."
            )
    adoption.publish = f"Push {adoption.branch}." if placement.other_site else forge.first_publication(adoption.branch)
    if wishes.join and "workflow_call" not in text:
        adoption.to_do.append(
            f"{placement.path} runs the tests itself. Delete it, then run `evidence-site init --join`."
        )
    elif wishes.join:
        adoption.joining = workflow.joining(wishes.source or installed_source(), archive=wishes.archive)
    elif placement.path in adoption.written and (theirs := placement.values.get("tests_in")):
        adoption.joining = (
            f"{theirs} runs the tests already. To use its runs, delete {placement.path} and run: "
            "evidence-site init --join"
        )
    adoption.to_do += [*workflow.source_to_do(text), *placement.to_do]
    if wishes.archive and placement.path in adoption.written and forge.archive_step:
        adoption.to_do.append(forge.archive_step)


def _exists(path: Path) -> bool:
    return os.path.lexists(path)


def _new_config(sources: ProjectFiles) -> Config:
    if majordomus.has_layout(sources):
        return Config(dialect="majordomus")
    is_ignored = sources.checkout.git.rule_that_ignores(SUBJECT_INDEX_PATH)
    site = SiteConfig(index=INDEX_ELSEWHERE if is_ignored else SUBJECT_INDEX_PATH)
    return Config(runners=detect_runners(sources) or None, site=site, specs=_documents(sources))


def _documents(sources: ProjectFiles) -> tuple[str, ...]:
    """The README and the pages of the docs. A changelog promises nothing of today's code."""
    readmes = [path for path in sources.files.matching("*") if path.lower().startswith("readme.") and is_document(path)]
    pages = (f"{folder}/**/*.{suffix}" for folder in ("docs", "doc") for suffix in ("md", "rst"))
    found = {pattern: sorted(sources.files.matching(pattern)) for pattern in pages}
    usable = {
        pattern: [path for path in paths if not _NO_PROMISES.search(path) and _is_small(sources, path)]
        for pattern, paths in found.items()
    }
    listed = (
        [pattern] if paths == found[pattern] else paths[:_MOST_PAGES] for pattern, paths in usable.items() if paths
    )
    return (*(path for path in readmes if _is_small(sources, path)), *(one for paths in listed for one in paths))


def _is_small(sources: ProjectFiles, path: str) -> bool:
    return len(sources.read(path) or b"") <= limits.SPEC_BYTES


def _main_branch(git: Git) -> str:
    """`init` is often run on a branch of its own, which is not the one to publish."""
    usual = (name for name in ("main", "master") if git.resolve(f"refs/heads/{name}"))
    return git.default_branch() or next(usual, None) or git.branch() or "main"


def _add_ignore_lines(adoption: Adoption, file: Path, lines: list[str]) -> None:
    if not lines:
        return
    if file.is_symlink():
        adoption.to_do.append(f"{IGNORE_FILE}: git reads no link. Put a file in its place, then run `init` again")
        return
    before = file.read_bytes() if file.exists() else b""
    line_end = "\r\n" if b"\r\n" in before else "\n"
    gap = [] if not before else [""] if before.endswith(b"\n") else ["", ""]
    added = line_end.join([*gap, "# evidence-site: any other untracked file counts as a change.", *lines, ""])
    write_atomically(file, before + added.encode(), as_read=before)
    adoption.ignore_lines = lines


def _add_index(adoption: Adoption, root: Path) -> None:
    try:
        workspace = Workspace.open(root)
        adoption.runs_tests, adoption.document = bool(workspace.named_tests), first_document(workspace)
        index = workspace.config.site.index
        if _exists(root / index):
            adoption.kept.append(index)
        else:
            write_index(workspace)
            adoption.written.append(index)
    except EvidenceError as error:
        adoption.to_do.append(f"Mend this, then run `init` again:\n{error}")
