"""Finds changed files that a test may depend on, although no claim names them and no trace shows their use."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from evidence_site.assess.changes import ChangedPaths, Comparer
from evidence_site.catalog.inputs import Inputs
from evidence_site.model.config import CONFIG_PATH, Config, RunnerConfig
from evidence_site.model.errors import Refused
from evidence_site.model.paths import PathSet
from evidence_site.model.reach import Reach, Use
from evidence_site.project.config import load_config
from evidence_site.runners.runner import Runner

_HOW_IT_RUNS = {"preset", "root", "command", "build", "format"}


def sources_among(paths: PathSet, config: Config, runner: Runner, inputs: Inputs) -> list[str]:
    """Return those of `paths` that match the runner's `sources`, other than the claims and settings files."""
    own = set(inputs.touched(config.declaring_files, paths))
    return [path for path in inputs.touched(runner.sources, paths) if path not in own]


class UnclearedChanges:
    """Works out which of a set of changed files cannot be ruled out as affecting one runner's tests."""

    def __init__(self, config: Config, comparer: Comparer, changes: ChangedPaths, runner: Runner) -> None:
        self._config, self._comparer, self._changes, self._runner = config, comparer, changes, runner
        self._settings = _settings(config, runner.name)

    def uncleared(self, reach: Reach | None) -> tuple[str, ...]:
        """Return the changed files that may affect a test whose traced dependencies are `reach`. For a test that was
        not traced, that is all of them.
        """
        if reach is None or not self._runner.sources:
            return self._all
        wide = reach.widened
        found = {*(self._environment if reach.rules_out else self._all)}
        found.update(
            path for folder, paths in self._by_folder.items() if wide.has(Use.LISTED, folder) for path in paths
        )
        if reach.served:
            found.update(
                self._comparer.inputs.touched(
                    self._runner.sources, PathSet(self._comparer.observed(self._changes, wide))
                )
            )
        if wide.has(Use.BUILT):
            found.update(path for path in self._sources if not path.endswith(".py"))
        if not reach.table.by_function:
            # Nothing shows where a module was looked for, and a new file may be found first.
            found.update(self._new_code)
        return tuple(sorted(found))

    @cached_property
    def _all(self) -> tuple[str, ...]:
        return tuple(sorted({*self._environment, *self._sources}))

    def _changed(self, patterns: tuple[str, ...]) -> list[str]:
        return self._comparer.inputs.touched(patterns, self._changes.paths)

    @cached_property
    def _sources(self) -> list[str]:
        return sources_among(self._changes.paths, self._config, self._runner, self._comparer.inputs)

    @cached_property
    def _environment(self) -> list[str]:
        """The changed files that affect every test of the runner, such as lock files and settings files."""
        runner = self._runner
        if not runner.sources:
            return self._changed(runner.environment) if self._settings.environment else []
        unasked = [path for path in self._changed(runner.loaded_unasked) if path not in self._changes.then.files]
        settings = [CONFIG_PATH] if CONFIG_PATH in self._changes.paths and not self._starts_as_it_did() else []
        return [*self._changed(runner.environment), *unasked, *settings]

    def _starts_as_it_did(self) -> bool:
        """Return whether the settings that say how the runner is started are unchanged."""
        with suppress(Refused):
            then = _settings(load_config(self._changes.then).config, self._runner.name)
            return then.model_dump(include=_HOW_IT_RUNS) == self._settings.model_dump(include=_HOW_IT_RUNS)
        return False

    @cached_property
    def _new_code(self) -> list[str]:
        """The source files that were added, other than test files."""
        then = self._changes.then.files
        return [path for path in self._sources if path not in then and not self._runner.is_test_file(path)]

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        """The added and removed files, under each folder whose listing they change."""
        then, now, found = self._changes.then.files, self._comparer.presented.files, defaultdict(list)
        for path in self._changes.paths:
            entry = PurePosixPath(path)
            for folder in entry.parents:
                if bool(then.within(str(entry))) == bool(now.within(str(entry))):
                    break
                found[str(entry := folder)].append(path)
            if path in self._comparer.presented.submodules:
                for inner in {str(f) for file in now.within(path) for f in PurePosixPath(file).parents}:
                    if f"{inner}/".startswith(f"{path}/"):
                        found[inner].append(path)
        return found


def _settings(config: Config, runner: str) -> RunnerConfig:
    return (config.runners or {}).get(runner) or RunnerConfig()
