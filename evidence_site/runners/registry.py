"""Build a repository's runners from its configuration, and find which of them owns each test file."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import PurePosixPath

from evidence_site.model.claims import ID
from evidence_site.model.config import COVERAGE, RunnerConfig
from evidence_site.model.errors import Problem, Problems, Refused, UnknownId, suggest
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import ROOT, fixed_part, is_within, join_test
from evidence_site.project.checkout import Snapshot
from evidence_site.project.config import ConfigFile
from evidence_site.runners import presets
from evidence_site.runners.invocation import SUFFIXES
from evidence_site.runners.pipeline.rerunning import rerun_command
from evidence_site.runners.runner import Runner, matches_any, stem_of

_NAMED_BY_PRESET = ("go-json", "trx")


class Runners:
    """All the active test runners of one repository."""

    def __init__(self, config_file: ConfigFile, sources: Snapshot) -> None:
        self.sources = sources
        self._owners: dict[str, Runner | None] = {}
        self._reruns: dict[TestKey, str] = {}
        self._files: dict[str, list[str]] = {}
        tables = config_file.config.runners
        if tables is None:
            tables = {name: RunnerConfig() for name in presets.ACTIVE_BY_DEFAULT}
        if problems := list(_problems(config_file, tables)):
            raise Problems(problems)
        active = {*tables, *(table.preset for table in tables.values())}
        has_procedures = any(map(sources.files.matching, presets.load(presets.BY_HAND).hosts))
        if has_procedures and presets.BY_HAND not in active:
            tables = {**tables, presets.BY_HAND: RunnerConfig()}
        foreign = tuple(table.path for table in config_file.config.components.values() if table.path)
        built = (_build(name, table, cache(partial(self._hosts, name))) for name, table in tables.items())
        self.by_name = {runner.name: replace(runner, foreign=foreign) for runner in built}

    def __iter__(self) -> Iterator[Runner]:
        return iter(self.by_name.values())

    def named(self, name: str) -> Runner:
        """Return the active runner with this name, or raise an error that says how to correct the name."""
        if name not in self.by_name:
            if presets.exists(name):
                raise Refused(f"The {name} runner is not active. Add `[runners.{name}]` to evidence.toml.")
            raise UnknownId("runner", name, self.by_name)
        return self.by_name[name]

    def owner(self, path: str) -> Runner | None:
        """Return the runner that runs the tests in a file, or None. Raise `Refused` if two runners own it."""
        if path not in self._owners:
            owners = [runner for runner in self if runner.owns(path)]
            if len(owners) > 1:
                raise Refused(
                    f"{path} is owned by two runners, {owners[0].name} and {owners[1].name}. "
                    "Narrow the `tests` or `root` of one of them in evidence.toml."
                )
            self._owners[path] = owners[0] if owners else None
        return self._owners[path]

    def _hosts(self, name: str, path: str) -> bool:
        """Return whether the named runner owns the tests inside a file that is no test file, such as doctests.

        If several runners could, the one with the innermost root does, or else the first.
        """
        able = [r for r in self if r.preset.hosts and matches_any(path, [*map(r.from_root, r.preset.hosts)])]
        if not able or path not in self.sources.files or any(runner.is_test_file(path) for runner in self):
            return False
        holding = [runner for runner in able if runner.preset.holds_tests(path, self.sources)]
        return bool(holding) and max(holding, key=lambda r: (r.preset.by_hand, len(r.root.strip(ROOT)))).name == name

    def files_of(self, runner: Runner) -> list[str]:
        """Return the paths of a runner's test files. The result is cached."""
        if runner.name not in self._files:
            self._files[runner.name] = runner.files(self.sources)
        return self._files[runner.name]

    @cached_property
    def _stems(self) -> Counter[tuple[str, str]]:
        """Count how many test files share each file stem, for the runners that name their tests by stem."""
        by_stem = (runner for runner in self if runner.preset.by_stem)
        files = ((runner, path) for runner in by_stem for path in self.files_of(runner))
        return Counter((runner.name, stem_of(path)) for runner, path in files if _goes_by_stem(runner, path))

    def identity(self, key: TestKey) -> str:
        """Return the string that identifies a test in the stored results, such as `pytest:tests/a.py::test_b`."""
        name = key.path
        if _goes_by_stem(self.by_name[key.runner], key.path):
            others = self._stems[key.runner, stem_of(key.path)] - (key.path in self.sources.files)
            name = key.path if others else stem_of(key.path)
        return f"{key.runner}:{join_test(name, key.case)}"

    def rerun(self, key: TestKey) -> str:
        """Return the shell command with which a person can run one test again."""
        if key not in self._reruns:
            self._reruns[key] = rerun_command(self.by_name[key.runner], key.path, key.case, self.sources)
        return self._reruns[key]


def _goes_by_stem(runner: Runner, path: str) -> bool:
    """Return whether a test file's identity uses its stem, as in `suite:install`, in place of its path."""
    hosted = not runner.is_test_file(path) and matches_any(path, [*map(runner.from_root, runner.preset.hosts)])
    return runner.preset.by_stem and not hosted


def _build(name: str, table: RunnerConfig, hosts: Callable[[str], bool]) -> Runner:
    """Create a `Runner` from its table in evidence.toml, with its test tool's defaults for what the table leaves
    out.
    """
    if table.preset or presets.exists(name):
        preset = presets.load(table.preset or name)
    else:
        # Only its native preset can tell what such a report's cases are called.
        preset = presets.for_format(table.format) if table.format in _NAMED_BY_PRESET else presets.load(presets.CUSTOM)

    def below(given: tuple[str, ...] | None, usual: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(_below(table.root, pattern) for pattern in (usual if given is None else given))

    def around(patterns: tuple[str, ...]) -> tuple[str, ...]:
        above = (posixpath.normpath(f"{up}/{p}") for up in PurePosixPath(table.root).parents for p in patterns)
        return (*(posixpath.normpath(f"{table.root}/**/{pattern}") for pattern in patterns), *above)

    # A file such as the repository's lock file may lie outside the root, so what the user types is taken both ways.
    def either(given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*below(given, ()), *(p for p in given if fixed_part(p) != ROOT))))

    return Runner(
        name=name,
        preset=preset,
        tests=below(table.tests, preset.tests),
        root=table.root,
        inputs=table.inputs,
        shards=table.shards,
        command=tuple(table.command) if table.command else None,
        format=table.format,
        reproduce=tuple(table.reproduce) if table.reproduce else None,
        timeout=table.timeout,
        build=None if table.build is None else tuple(table.build),
        generated=either(table.generated),
        sources=below(None, preset.sources) if table.sources is None else either(table.sources),
        environment=around(preset.environment) if table.environment is None else either(table.environment),
        loaded_unasked=around(preset.loaded_unasked),
        support=(*_preset_support(preset.support, table.root), *either(table.support)),
        reach=table.reach,
        replay=table.replay,
        hosts=hosts,
    )


def _preset_support(patterns: tuple[str, ...], root: str) -> Iterator[str]:
    """Yield a test tool's default globs for helpers, fixtures and settings, made relative to the repository's root.

    A file that may stand at any depth, as `conftest.py` may, also counts in the folders above the runner's root.
    """
    for pattern in patterns:
        yield posixpath.normpath(f"{root}/{pattern}")
        name = pattern.removeprefix("**/")
        if name != pattern and "/" not in name:
            yield from (posixpath.normpath(f"{folder}/{name}") for folder in PurePosixPath(root).parents)


def _below(root: str, pattern: str) -> str:
    """Make a user's glob relative to the repository's root. It may be written from there, or from the runner's root."""
    return pattern if root == ROOT or is_within(fixed_part(pattern), root) else posixpath.normpath(f"{root}/{pattern}")


def _problems(config_file: ConfigFile, tables: dict[str, RunnerConfig]) -> Iterator[Problem]:
    """Yield each mistake in the `[runners]` tables of evidence.toml, and in the runners that `ci.expect` names."""
    for name, table in tables.items():
        if not ID.fullmatch(name) or name == COVERAGE:
            yield config_file.problem(("runners", name), f"a runner cannot be called {name!r}. Rename it.")
        if table.preset is not None and not presets.exists(table.preset):
            message = f"unknown preset {table.preset!r}. {suggest(table.preset, presets.names())}"
            yield config_file.problem(("runners", name, "preset"), message)
        if table.format is not None and table.format not in SUFFIXES:
            message = f"unknown format {table.format!r}. {suggest(table.format, SUFFIXES)}"
            yield config_file.problem(("runners", name, "format"), message)
        if table.preset is None and not presets.exists(name) and not (table.tests and table.format):
            yield config_file.problem(
                ("runners", name),
                f"{name!r} is not a test tool that evidence-site knows, so it needs `preset`, or `tests` and "
                "`format`. " + suggest(name, presets.names()),
            )
    producers = {*tables, COVERAGE}
    for name in set(config_file.config.ci.expect or ()) - producers:
        message = f"`expect` names {name!r}, which is not an active runner. {suggest(name, producers)}"
        yield config_file.problem(("ci", "expect"), message)
