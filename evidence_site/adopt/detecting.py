"""Detects which test runners a repository uses, and which files belong to each."""

import posixpath
import re
from collections.abc import Collection
from functools import cached_property
from itertools import count

from evidence_site.model import limits
from evidence_site.model.config import Config, RunnerConfig
from evidence_site.model.paths import ROOT, PathSet, compile_glob, is_within
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.project.config import ConfigFile
from evidence_site.runners import presets
from evidence_site.runners.registry import Runners
from evidence_site.runners.runner import Runner

_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.tox|\.nox|vendor|target)/")


class ProjectFiles(Snapshot):
    """The project's own files: the checkout without submodules and installed dependencies.

    A dependency that git does not ignore yet has tests too, and they must not be taken for the project's.
    """

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout

    @cached_property
    def files(self) -> PathSet:
        checkout = self.checkout
        installed = {path for path in checkout.untracked if _INSTALLED.search(path)}
        return PathSet(set(checkout.files) - installed - checkout.submodule_files)

    @property
    def links(self) -> dict[str, str]:
        return self.checkout.links

    @property
    def submodules(self) -> list[str]:
        return self.checkout.submodules

    def read(self, path: str, limit: int = limits.STORED_FILE_BYTES) -> bytes | None:
        return self.checkout.read(path, limit)


def detect_runners(sources: Snapshot) -> dict[str, RunnerConfig]:
    """Return the `[runners]` tables for a new evidence.toml, chosen so that no file belongs to two runners."""
    tables: dict[str, RunnerConfig] = {}
    written_for: dict[str, Collection[str]] = {}
    for preset in presets.names():
        found = presets.load(preset).detect(sources)
        for root, files, command, build in found:
            name = preset if len(found) == 1 or root == ROOT else unused_name(f"{preset}-{root}", tables.keys())
            tables[name] = RunnerConfig(
                preset=None if name == preset else preset, root=root, command=[*command] or None, build=[*build] or None
            )
            written_for[name] = set(files)

    runners = Runners(ConfigFile(Config(runners=tables), ""), sources)
    rivals: dict[str, list[Runner]] = {}
    # A runner that is on without a table, such as the one for checks by hand, needs none written.
    for runner in map(runners.named, tables):
        for path in runners.files_of(runner):
            rivals.setdefault(path, []).append(runner)
    # The runner that a file is written for, else the innermost one.
    owners = {
        path: max(claimants, key=lambda runner: (path in written_for[runner.name], len(runner.root.strip(ROOT))))
        for path, claimants in rivals.items()
    }
    for runner in map(runners.named, list(tables)):
        own = [path for path in runners.files_of(runner) if owners[path] is runner]
        if not own:
            del tables[runner.name]
        elif own != runners.files_of(runner):
            tables[runner.name] = tables[runner.name].model_copy(update={"tests": _narrowed(runner, own, sources)})
    return tables


def unused_name(wanted: str, taken: Collection[str]) -> str:
    """Turn text into a short lower-case name that is not in `taken`, fit for a claim's id or a CI job."""
    stem = re.sub(r"[^a-z0-9]+", "-", wanted.lower()).strip("-")[:60].rstrip("-") or "test"
    numbered = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in numbered if name not in taken)


def _narrowed(runner: Runner, own: list[str], sources: Snapshot) -> tuple[str, ...]:
    """Return the widest globs that match the test files `own` of a runner and no other runner's, so that new tests
    match too.
    """
    allowed, patterns, covered = set(own), [], set[str]()
    for path in own:
        if path in covered or not runner.is_test_file(path):
            continue
        fitting = next(p for p in runner.tests if compile_glob(p, with_contents=True).match(path))
        name, folders = posixpath.basename(fitting), path.split("/")[:-1]
        widest_first = ["/".join([*folders[:depth], "**", name]) for depth in range(len(folders) + 1)]
        choices = (p for p in (*widest_first, "/".join([*folders, name])) if is_within(p, runner.root))
        patterns.append(next((p for p in choices if allowed.issuperset(sources.files.matching(p))), path))
        covered.update(sources.files.matching(patterns[-1]))
    return tuple(patterns)
