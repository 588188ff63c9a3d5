"""Writes the files with which a repository starts: its config, claims, CI workflow and .gitignore lines."""

import codecs
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from evidence_site.adopt.detecting import ProjectFiles, detect_runners
from evidence_site.adopt.drafts import first_drafts
from evidence_site.adopt.file_templates import render
from evidence_site.adopt.gitignore import lines_to_keep, missing_lines
from evidence_site.adopt.install_source import installed_source
from evidence_site.adopt.workflows import Workflow
from evidence_site.ci.services.forge import CiPlatform
from evidence_site.model import limits
from evidence_site.model.config import CONFIG_PATH, INDEX_ELSEWHERE, SUBJECT_INDEX_PATH, Config, SiteConfig, SpecConfig
from evidence_site.model.errors import Refused
from evidence_site.model.paths import is_glob
from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout
from evidence_site.project.config import ConfigFile
from evidence_site.project.dialects import detect_dialect, dialect_of
from evidence_site.project.documents import is_document
from evidence_site.project.files import write_atomically
from evidence_site.project.git import Git
from evidence_site.runners.registry import Runners

IGNORE_FILE = ".gitignore"

_NO_PROMISES = re.compile(r"(?i)change|history|news|release|contribut|conduct|licen[cs]e|authors|/[_.]")
_MOST_PAGES = 50
_CODEOWNERS = ("CODEOWNERS", ".github/CODEOWNERS", ".gitlab/CODEOWNERS", "docs/CODEOWNERS")
_OWNED = re.compile(rb"(?m)^/?\.evidence(?:/reviews)?(?:/|/\*\*)?\s")


@dataclass(frozen=True)
class SetupOptions:
    """What the user asked `init` or `start` to set up."""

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
class SetupResult:
    """What setting up a repository wrote and kept, and what to tell the user to do next."""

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
    has_several_documents: bool = False
    # Whether a claim names a test that `run` could start.
    runs_tests: bool = False
    publish: str = "To publish from CI: evidence-site init --github"
    # No CODEOWNERS file names the folder of the reviews yet.
    suggests_owners: bool = False
    # What only the maintainer can finish.
    to_do: list[str] = field(default_factory=list)


def initialize(checkout: Checkout, config_file: ConfigFile, setup: SetupOptions) -> SetupResult:
    """Write the files that a repository needs to start using evidence-site, such as its settings and claims, unless
    they exist.

    Every file is worked out before any is written, so a mistake leaves nothing half done.
    """
    sources, root = ProjectFiles(checkout), checkout.root
    config = config_file.config if _exists(root / CONFIG_PATH) else _new_config(sources)
    runners = Runners(ConfigFile(config, config_file.text), sources)
    used = [runner for runner in runners if runners.files_of(runner)]
    result = SetupResult([runner.name for runner in used], config.ci.branch or _main_branch(checkout.git))

    files = _first_files(result, root, config, setup, runners, sources)
    workflow = Workflow(setup.forge, config, runners, sources, result.branch, join=setup.join) if setup.forge else None
    if workflow:
        files[workflow.placement.path] = workflow.text(setup.source or installed_source(), archive=setup.archive)
    for path in (*files, config.site.index):
        if not _exists(root / path) and checkout.relative(root / path) is None:
            raise Refused(f"{path} would be written through a link that leaves the repository. Remove the link.")

    _write_missing_files(result, root, files)
    if not dialect_of(config).is_read_only:
        # As git reads it, which is never as UTF-16.
        existing = (sources.read(IGNORE_FILE) or b"").removeprefix(codecs.BOM_UTF8).decode(errors="replace")
        lines = missing_lines(existing, config, used, sources, ledger=setup.ignore_ledger)
        if workflow:
            lines += lines_to_keep(workflow.placement.path, existing, checkout.git)
        result.ledger_ignored = f"/{config.ledger}" in (*lines, *existing.splitlines())
        _add_ignore_lines(result, root / IGNORE_FILE, lines)
    if workflow:
        _finish_workflow(result, root, workflow, setup)
    result.to_do += _ignored_files([*files, IGNORE_FILE] if result.ignore_lines else files, checkout.git)
    result.suggests_owners = not any(_OWNED.search(sources.read(path) or b"") for path in _CODEOWNERS)
    return result


def _write_missing_files(result: SetupResult, root: Path, files: dict[str, str]) -> None:
    """Write each of the `files` that does not exist yet, and note in `result` which were written and which kept."""
    for path, text in files.items():
        if _exists(root / path):
            result.kept.append(path)
        else:
            write_atomically(root / path, text, exclusive=True)
            result.written.append(path)


def _ignored_files(paths: Iterable[str], git: Git) -> list[str]:
    """Return a warning for each of these files that git ignores, as `git add -A` would leave it out unnoticed."""
    return [
        f"git ignores {path}, because of {rule}, so CI would never see it. Add it with `git add --force {path}`."
        for path in paths
        if (rule := git.rule_that_ignores(path))
    ]


def _first_files(
    result: SetupResult, root: Path, config: Config, setup: SetupOptions, runners: Runners, sources: ProjectFiles
) -> dict[str, str]:
    """Return the text of a new evidence.toml and a new claims file, keyed by path."""
    branch = setup.forge and result.branch
    first = {
        CONFIG_PATH: render(
            "evidence.toml", config=config, dialect=dialect_of(config), branch=branch, default_index=SUBJECT_INDEX_PATH
        )
    }
    path = result.claims_path = config.claims[0]
    if not is_glob(path):
        drafts = {} if setup.starting or _exists(root / path) else first_drafts(runners, sources)
        result.drafts = len(drafts)
        drafted = bool(drafts or (setup.starting and result.runners))
        first[path] = render("claims.yaml", drafts=drafts, drafted=drafted)
    return first


def _finish_workflow(result: SetupResult, root: Path, workflow: Workflow, setup: SetupOptions) -> None:
    """Add the job that archives results to an unedited CI workflow if that was asked for, and note what the user still
    has to do.
    """
    placement, forge = workflow.placement, workflow.forge
    file = root / placement.path
    as_read = file.read_bytes() if file.is_file() else b""
    text = decode(as_read, placement.path, errors="replace")
    if setup.archive and "evidence-site archive" not in text:
        if not file.is_symlink() and (extended := workflow.with_archive(text, setup.source)):
            write_atomically(file, text := extended, as_read=as_read)
            result.kept.remove(placement.path)
            result.written.append(placement.path)
        else:
            result.to_do.append(
                f"{placement.path} is not as this version writes it, so the archive's job was not added. Move it away, "
                f"run `evidence-site init --{forge.name} --archive`, and carry your edits over to the new one."
            )
    result.publish = f"Push {result.branch}." if placement.other_site else forge.first_publication(result.branch)
    join_command = f"evidence-site {'start' if setup.starting else 'init'} --join"
    if setup.join and "workflow_call" not in text:
        result.to_do.append(f"{placement.path} runs the tests itself. Delete it, then run `{join_command}`.")
    elif setup.join:
        result.joining = workflow.joining(setup.source or installed_source(), archive=setup.archive)
    elif placement.path in result.written and (theirs := placement.values.get("tests_in")):
        result.joining = (
            f"{theirs} runs the tests already. To use its runs, delete {placement.path} and run: {join_command}"
        )
    result.to_do += [*workflow.source_to_do(text), *placement.to_do]
    if setup.archive and placement.path in result.written and forge.archive_step:
        result.to_do.append(forge.archive_step)


def _exists(path: Path) -> bool:
    return os.path.lexists(path)


def _new_config(sources: ProjectFiles) -> Config:
    """Work out the settings for a repository that has no evidence.toml yet."""
    if dialect := detect_dialect(sources).name:
        return Config.model_validate({"dialect": dialect})
    is_ignored = sources.checkout.git.rule_that_ignores(SUBJECT_INDEX_PATH)
    site = SiteConfig(index=INDEX_ELSEWHERE if is_ignored else SUBJECT_INDEX_PATH)
    specs = tuple(SpecConfig(path=path) for path in _documents(sources))
    return Config(runners=detect_runners(sources) or None, site=site, specs=specs)


def _documents(sources: ProjectFiles) -> tuple[str, ...]:
    """Choose the documents that a new configuration treats as specifications: the README and the pages of the docs, but
    no changelog, licence or the like.
    """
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
    """Guess the branch to publish from. `init` is often run on another, so the current branch comes last."""
    usual = (name for name in ("main", "master") if git.resolve(f"refs/heads/{name}"))
    return git.default_branch() or next(usual, None) or git.branch() or "main"


def _add_ignore_lines(result: SetupResult, file: Path, lines: list[str]) -> None:
    """Append lines to the .gitignore at `file`, using the line ends that it has."""
    if not lines:
        return
    if file.is_symlink():
        result.to_do.append(
            f"{IGNORE_FILE}: git ignores this file when it is a symbolic link. Put a regular file in its place, "
            "then run `init` again"
        )
        return
    before = file.read_bytes() if file.exists() else b""
    line_end = "\r\n" if b"\r\n" in before else "\n"
    gap = []
    if before:
        # An empty line, after ending the last one if that lacks its line end.
        gap = [""] if before.endswith(b"\n") else ["", ""]
    why = "# Added by evidence-site. A file that git neither tracks nor ignores keeps a test run from proving claims."
    added = line_end.join([*gap, why, *lines, ""])
    write_atomically(file, before + added.encode(), as_read=before)
    result.ignore_lines = lines
