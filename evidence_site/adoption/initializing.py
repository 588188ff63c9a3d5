"""Works out every file first, and then writes those that are not there yet."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from evidence_site.adoption.detecting import ProjectFiles, detect_runners, unused_name
from evidence_site.adoption.drafts import draft_claims
from evidence_site.adoption.ignoring import missing_lines
from evidence_site.adoption.source import step_for
from evidence_site.adoption.toolchains import PYTHON_IMAGE, Toolchain, toolchain_for
from evidence_site.catalog.subject_index import write_index
from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import EvidenceError, Refused
from evidence_site.forges.forge import Forge
from evidence_site.model.config import CONFIG_PATH, SUBJECT_INDEX_PATH, Config
from evidence_site.model.paths import is_glob
from evidence_site.repository import majordomus
from evidence_site.repository.config import ConfigFile
from evidence_site.repository.files import decode, write_atomically
from evidence_site.repository.git import Git
from evidence_site.runners.registry import Runners

_IGNORE_FILE = ".gitignore"
_SOURCE_LINE = re.compile(r"""\s*EVIDENCE_SITE_SOURCE:\s*["']?([^"'\s]*)""")
# A CI service would read anything else in these names as a pattern, an expression or a variable.
_PLAIN_BRANCH = re.compile(r"[\w./-]+")


@dataclass
class Adoption:
    runners: list[str]
    branch: str
    written: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    ignore_lines: list[str] = field(default_factory=list)
    claims_path: str = ""
    drafts: int = 0
    # Whether a claim names a test that `run` could start.
    runs_tests: bool = False
    publish: str = "To publish from CI: evidence-site init --github"
    # What only the maintainer can finish.
    to_do: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Job:
    name: str
    runner: str
    shards: int
    toolchain: Toolchain


def initialize(folder: Path, forge: Forge | None, source: str | None) -> Adoption:
    workspace = Workspace.open(folder)
    sources, root = ProjectFiles(workspace.checkout), workspace.root
    config = workspace.config if _exists(root / CONFIG_PATH) else _new_config(sources)
    runners = Runners(ConfigFile(config, workspace.config_file.text), sources)
    used = [runner for runner in runners if runners.files_of(runner)]
    adoption = Adoption([runner.name for runner in used], config.ci.branch or _main_branch(workspace.git))

    files = {CONFIG_PATH: _render("evidence.toml", config=config, branch=forge and adoption.branch)}
    adoption.claims_path = config.claims[0]
    if not is_glob(adoption.claims_path):
        drafts = [] if _exists(root / adoption.claims_path) else draft_claims(runners, sources)
        files[adoption.claims_path], adoption.drafts = _render("claims.yaml", drafts=drafts), len(drafts)
    placement = forge.place_workflow(workspace.checkout, adoption.branch) if forge else None
    if forge and placement:
        files[placement.path] = _render(
            "workflow.yml",
            type(forge).__module__,
            jobs=list(_jobs(runners, sources)),
            branch=_plain_branch(adoption.branch),
            artifact=_literal(config.ci.artifact),
            source=source or "",
            submodules=bool(sources.submodules),
            deploy=not placement.other_site,
            **placement.values,
        )
        push = f"Push {adoption.branch}."
        adoption.publish = push if placement.other_site else forge.first_publication(adoption.branch)
    for path in (*files, SUBJECT_INDEX_PATH):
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
        existing = (sources.read(_IGNORE_FILE) or b"").decode("utf-8-sig", errors="replace")
        _add_ignore_lines(adoption, root / _IGNORE_FILE, missing_lines(existing, config, used, sources))
    _add_index(adoption, root)
    if placement:
        adoption.to_do += [*_source_to_do(root, placement.path), *placement.to_do]
    return adoption


def _exists(path: Path) -> bool:
    return os.path.lexists(path)


def _new_config(sources: ProjectFiles) -> Config:
    if majordomus.has_layout(sources):
        return Config(dialect="majordomus")
    return Config(runners=detect_runners(sources) or None)


def _main_branch(git: Git) -> str:
    """`init` is often run on a branch of its own, which is not the one to publish."""
    usual = (name for name in ("main", "master") if git.resolve(f"refs/heads/{name}"))
    return git.default_branch() or next(usual, None) or git.branch() or "main"


def _plain_branch(branch: str) -> str:
    if not _PLAIN_BRANCH.fullmatch(branch):
        raise Refused(f"A workflow cannot name the branch {branch!r}. Set `ci.branch` in {CONFIG_PATH} to another.")
    return branch


def _literal(name: str) -> str:
    if "$" in name:
        raise Refused(f"A CI service would read the `$` in {name!r} as a variable. Rename it.")
    return name


def _jobs(runners: Runners, sources: ProjectFiles) -> Iterator[_Job]:
    names: list[str] = []
    for runner in filter(runners.files_of, runners):
        _literal(runner.root)
        toolchain = toolchain_for(runner, sources)
        for command in toolchain.commands:
            _literal(command)
        names.append(unused_name(runner.name, names))
        yield _Job(names[-1], runner.name, runner.shards, toolchain)
    if not names:
        yield _Job("all", "", 1, Toolchain())


def _add_ignore_lines(adoption: Adoption, file: Path, lines: list[str]) -> None:
    if not lines:
        return
    if file.is_symlink():
        adoption.to_do.append(f"{_IGNORE_FILE}: git reads no link. Put a file in its place, then run `init` again")
        return
    before = file.read_bytes() if file.exists() else b""
    line_end = "\r\n" if b"\r\n" in before else "\n"
    gap = [] if not before else [""] if before.endswith(b"\n") else ["", ""]
    added = line_end.join([*gap, "# evidence-site: any other untracked file counts as a change.", *lines, ""])
    write_atomically(file, before + added.encode())
    adoption.ignore_lines = lines


def _add_index(adoption: Adoption, root: Path) -> None:
    try:
        workspace = Workspace.open(root)
        adoption.runs_tests = bool(workspace.named_tests)
        if _exists(root / SUBJECT_INDEX_PATH):
            adoption.kept.append(SUBJECT_INDEX_PATH)
        else:
            write_index(workspace)
            adoption.written.append(SUBJECT_INDEX_PATH)
    except EvidenceError as error:
        adoption.to_do.append(f"Mend this, then run `init` again:\n{error}")


def _source_to_do(root: Path, workflow: str) -> Iterator[str]:
    """Read from the file, so that a second `init` repeats whatever is still undone."""
    file = root / workflow
    text = decode(file.read_bytes(), workflow, errors="replace") if file.is_file() else ""
    for number, line in enumerate(text.splitlines(), 1):
        if (found := _SOURCE_LINE.match(line)) and (step := step_for(found[1])):
            yield f"{workflow}:{number}: {step}"


def _render(name: str, package: str | None = None, **values: object) -> str:
    # The usual delimiters are GitHub's too.
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "") if package else jinja2.PackageLoader(__package__),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    # A JSON string or list means the same in YAML and in TOML.
    environment.filters.update(quoted=lambda value: json.dumps(value, ensure_ascii=False), shell=shlex.quote)
    return environment.get_template(f"{name}.jinja").render(python_image=PYTHON_IMAGE, **values)
