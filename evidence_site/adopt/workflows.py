"""Generates the CI workflow file that `init` writes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evidence_site.adopt.detecting import ProjectFiles, unused_name
from evidence_site.adopt.file_templates import render
from evidence_site.adopt.install_source import remaining_step
from evidence_site.ci.services.current import FORGES
from evidence_site.ci.services.forge import CiPlatform, Placement
from evidence_site.ci.services.remote import Remote
from evidence_site.model.config import CONFIG_PATH, Config
from evidence_site.model.errors import Refused
from evidence_site.project.checkout import Checkout
from evidence_site.project.git import Git
from evidence_site.runners.projects import PYTHON_IMAGE, Folder, Setup
from evidence_site.runners.registry import Runners

_SOURCE_LINE = re.compile(r"""^ *EVIDENCE_SITE_SOURCE: *["']?([^"'\s]*)""", re.MULTILINE)
# A CI service would read anything else in these names as a pattern, an expression or a variable.
_PLAIN_BRANCH = re.compile(r"[\w./-]+")
_OTHER_CI = (".circleci/config.yml", "Jenkinsfile", "azure-pipelines.yml", "bitbucket-pipelines.yml", ".buildkite")


@dataclass(frozen=True)
class _Job:
    """One test job of a generated workflow."""

    name: str
    runner: str
    shards: int
    toolchain: Setup


_ANY_TESTS = _Job("all", "", 1, Setup())


def platform_in_use(folder: Path) -> CiPlatform | None:
    """Return the CI platform for which the repository has files. Of two, prefer the one that hosts it."""
    checkout = Checkout(Git.discover(folder))
    host = Remote.parse(checkout.git.remote_url() or "").host
    used = [forge for forge in FORGES if checkout.files.matching(forge.ci_files)]
    return max(used, key=lambda forge: forge.name in host, default=None)


def has_ci(checkout: Checkout) -> bool:
    """Whether the repository has the settings file of any CI service that we know of."""
    return any(map(checkout.files.matching, (*(forge.ci_files for forge in FORGES), *_OTHER_CI)))


class Workflow:
    """The workflow file for one CI platform, with a test job for each runner and the jobs that publish the site."""

    def __init__(
        self,
        forge: CiPlatform,
        config: Config,
        runners: Runners,
        sources: ProjectFiles,
        branch: str,
        *,
        join: bool = False,
    ) -> None:
        self.forge, self._archive = forge, config.ci.archive
        self.placement: Placement = forge.place_workflow(sources.checkout, branch)
        jobs = [] if join else list(_jobs(runners, sources))
        if not (jobs or join or config.components):
            jobs = [_ANY_TESTS]
        self._values: dict[str, Any] = {
            "jobs": jobs,
            "join": join,
            "components": any(table.path for table in config.components.values()),
            "branch": _plain_branch(branch, "ci.branch"),
            "artifact": _literal(config.ci.artifact),
            "submodules": bool(sources.submodules),
            "deploy": not self.placement.other_site,
            "python_image": PYTHON_IMAGE,
            **self.placement.values,
        }

    def text(self, source: str | None, *, archive: bool) -> str:
        """Render the workflow file. It installs evidence-site from `source`."""
        branch = _plain_branch(self._archive, "ci.archive") if archive else None
        return render("workflow.yml", type(self.forge).__module__, source=source or "", archive=branch, **self._values)

    def joining(self, source: str | None, *, archive: bool) -> str:
        """Render the instructions for calling the generated CI workflow from the workflow that the project already
        has.
        """
        values = {"tests_in": "your workflow", "test_job": "TEST_JOB"} | self._values
        return render("join.txt", type(self.forge).__module__, source=source, archive=archive, **values)

    def with_archive(self, existing: str, source: str | None) -> str | None:
        """Return the text of an existing CI workflow with the job that archives results added, or None if that would
        lose someone's edits.
        """
        named = _SOURCE_LINE.search(existing)
        if not named or existing.replace("\r\n", "\n") != self.text(named[1], archive=False):
            return None
        return self.text(source or named[1], archive=True)

    def source_to_do(self, text: str) -> Iterator[str]:
        """Yield a task for the maintainer for each line of a CI workflow whose URL for installing evidence-site is
        missing or not pinned.
        """
        for found in _SOURCE_LINE.finditer(text):
            if step := remaining_step(found[1]):
                line = text.count("\n", 0, found.start()) + 1
                yield f"{self.placement.path}:{line}: {step}"


def _plain_branch(branch: str, key: str) -> str:
    """Return a branch's name, refusing one that a CI service would read as a pattern. `key` is its setting."""
    if not _PLAIN_BRANCH.fullmatch(branch):
        raise Refused(f"A workflow cannot name the branch {branch!r}. Set `{key}` in {CONFIG_PATH} to another.")
    return branch


def _literal(name: str) -> str:
    """Return a name unchanged, refusing one in which a CI service would expand a variable."""
    if "$" in name:
        raise Refused(f"A CI service would read the `$` in {name!r} as a variable. Rename it.")
    return name


def _jobs(runners: Runners, sources: ProjectFiles) -> Iterator[_Job]:
    names: list[str] = []
    for runner in (runner for runner in runners if runners.files_of(runner) and not runner.preset.by_hand):
        toolchain = runner.preset.setup(runner, Folder(_literal(runner.root), sources))
        for command in toolchain.commands:
            _literal(command)
        names.append(unused_name(runner.name, names))
        yield _Job(names[-1], runner.name, runner.shards, toolchain)
