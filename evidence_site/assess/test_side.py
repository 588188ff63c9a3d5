"""Compares a runner's test side (its tests, their helpers, data and settings) with a version that was accepted."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from evidence_site.assess.changes import ChangedPaths, Comparer
from evidence_site.catalog.code_files import CodeFiles
from evidence_site.catalog.declarations import Declarations
from evidence_site.model.base import short_digest
from evidence_site.model.config import CONFIG_PATH, Config, RunnerConfig
from evidence_site.model.paths import ROOT, is_within
from evidence_site.model.reach import Reach, Use
from evidence_site.model.reviews import AcceptedSide
from evidence_site.project.change_detection import digest_of_entries, normalised_code
from evidence_site.project.checkout import Commit, Snapshot
from evidence_site.project.manifests import settings_in
from evidence_site.project.outlines import has_outline
from evidence_site.runners.runner import Runner, matches_any

# The keys of a runner's table that decide which tests run, and how.
_SETTINGS = {"preset", "tests", "root", "command", "build", "format", "support", "generated"}


def runner_settings(config: Config, runner: str) -> dict[str, object]:
    """Return the settings in `evidence.toml` that decide which of a runner's tests run, and how."""
    table = (config.runners or {}).get(runner) or RunnerConfig()
    return table.model_dump(include=_SETTINGS, exclude_defaults=True)


def shared_keys(runner: Runner, path: str) -> Sequence[str]:
    """Return the keys under which this file holds the runner's settings beside those of other tools, if it does."""
    keys = runner.preset.shared_settings.get(posixpath.basename(path), ())
    is_in_reach = is_within(path, runner.root) or is_within(runner.root, posixpath.dirname(path) or ROOT)
    return keys if is_in_reach and not runner.is_foreign(path) else ()


class CurrentSide:
    """One runner's tests with their helpers, data and settings, as they are in the revision that is being judged."""

    def __init__(self, declared: Declarations, comparer: Comparer, runner: Runner) -> None:
        self._config, self._comparer, self._runner = declared.config, comparer, runner
        self.code = CodeFiles(comparer.presented, runner, declared.claims.by_id.values())

    @cached_property
    def paths(self) -> list[str]:
        """The files whose names mark them as the runner's tests, helpers, data or settings. Some may turn out to be
        product code.
        """
        return sorted(filter(self._runner.is_test_side, self._comparer.entries))

    @cached_property
    def content(self) -> str:
        """A digest that changes with any byte of the runner's tests, helpers, data and settings."""
        return short_digest((digest_of_entries(self._comparer.entries, self.paths) + self._settings).encode())

    def support(self, code: Sequence[str]) -> str:
        """Return a digest of the runner's test helpers, data and settings that ignores comments and layout. Test files,
        and the product files in `code`, are left out.
        """
        return short_digest(ascii([[one for one in self._support if one[0] not in code], self._settings]).encode())

    @cached_property
    def accepted(self) -> AcceptedSide:
        """The digests of the runner's tests, helpers, data and settings, in the form that a review stores."""
        code = tuple(filter(self.code.is_code, self.paths))
        return AcceptedSide(content=self.content, support=self.support(code), code=code)

    @cached_property
    def _support(self) -> list[tuple[str, str]]:
        found, snapshot = [], self._comparer.presented
        for path in self.paths:
            if self._runner.owns(path):
                continue
            source = snapshot.read(path) if has_outline(path) else None
            if source is None:
                found.append((path, self._comparer.entries[path].blob))
            else:
                found.append((path, short_digest(normalised_code(path, source.replace(b"\r\n", b"\n")))))
        return found

    @cached_property
    def _settings(self) -> str:
        snapshot, found = self._comparer.presented, {CONFIG_PATH: runner_settings(self._config, self._runner.name)}
        for path in sorted(self._comparer.entries):
            if (keys := shared_keys(self._runner, path)) and (values := settings_in(path, snapshot.read(path), keys)):
                found[path] = values
        return ascii(found)


@dataclass(frozen=True, eq=False)
class SideChanges:
    """How a runner's tests, helpers, data and settings differ from the version that was approved, by a review or on the
    main branch.

    The runner is the one that the approved commit configured, so a branch has no say in which files count.
    """

    then: Commit
    runner: Runner
    # Files of the test side that were edited, added or deleted.
    files: tuple[str, ...]
    # Shared manifests, and `evidence.toml`, in which the runner's settings differ.
    settings: tuple[str, ...]
    # Everything else that differs.
    code: tuple[str, ...]
    has_deletions: bool

    @classmethod
    def find(
        cls,
        changes: ChangedPaths,
        now: Snapshot,
        runner: Runner,
        was_code: Callable[[str], bool],
        code_now: CodeFiles,
        *,
        is_reconfigured: bool,
    ) -> "SideChanges":
        """Pick from the changed paths those that are a runner's tests, helpers, data or settings. `was_code` tells
        whether a file of the approved commit was product code there.
        """
        then, files, code = changes.then, list[str](), list[str]()
        settings = [CONFIG_PATH] if is_reconfigured else []
        for path in changes.paths:
            if runner.is_test_side(path):
                is_code = was_code(path) if path in then.entries else code_now.is_imported(path)
                is_test_side = not is_code
            else:
                is_test_side = runner.preset.hides_a_tool(runner.local(path)) and path not in then.entries
            (files if is_test_side else code).append(path)
            keys = () if is_test_side else shared_keys(runner, path)
            if keys and settings_in(path, then.read(path), keys) != settings_in(path, now.read(path), keys):
                settings.append(path)
        has_deletions = any(path not in now.files for path in files)
        return cls(then, runner, tuple(files), tuple(settings), tuple(code), has_deletions)

    @property
    def paths(self) -> list[str]:
        """All the test files, helpers, data and settings files that differ from the approved version."""
        return sorted({*self.files, *self.settings})

    @property
    def changes_dependencies(self) -> bool:
        """Whether a file changed that says which packages are installed."""
        return any(matches_any(path, self.runner.environment) for path in self.code)

    def may_affect(self, reaches: Iterable[Reach | None], implementation: Sequence[str]) -> bool:
        """Return whether the changed tests, helpers, data and settings can matter to tests whose traced dependencies
        are `reaches`.
        """
        if not self.paths:
            return False
        if self.settings or self.has_deletions or any(matches_any(p, self.runner.support) for p in self.files):
            return True
        # One test can stub a function for all that run after it. That can hide something only if the code changed.
        if any(matches_any(path, implementation) for path in self.code):
            return True
        return any(not (reach and reach.complete) or self._is_seen_in(reach.widened) for reach in reaches)

    def _is_seen_in(self, reach: Reach) -> bool:
        if reach.has(Use.ESCAPED):
            return True
        if any(reach.has(use, path) for path in (*self.files, *self.code) for use in (Use.FILE, Use.ABSENT)):
            return True
        return any(reach.has(Use.LISTED, posixpath.dirname(path) or ROOT) for path in self.files)
