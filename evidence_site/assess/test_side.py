"""Compares a runner's test side (its tests, their helpers, data and settings) with a version that was accepted."""

import posixpath
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from evidence_site.assess.changes import ChangedPaths, Comparer
from evidence_site.catalog.code_files import CodeFiles
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.displacing_modules import displacing_files, possible_displacers
from evidence_site.catalog.helper_modules import SOURCE_SUFFIXES, TestModules, looks_like_helper
from evidence_site.model.base import short_digest
from evidence_site.model.config import CONFIG_PATH, Config, RunnerConfig
from evidence_site.model.paths import ROOT, is_within
from evidence_site.model.reach import Reach, Use
from evidence_site.model.reviews import AcceptedSide
from evidence_site.project.change_detection import digest_of_entries, normalised_code
from evidence_site.project.checkout import Commit, Snapshot
from evidence_site.project.documents import is_document
from evidence_site.project.install_hooks import install_hooks_in
from evidence_site.project.manifests import settings_in
from evidence_site.project.outlines import has_outline
from evidence_site.runners.runner import Runner, matches_any

# The keys of a runner's table that decide which tests run, and how.
_SETTINGS = {"preset", "tests", "root", "command", "build", "format", "support", "generated"}
# These are on the test side, and also say where packages are installed from.
_REGISTRY_SETTINGS = (".npmrc", ".yarnrc", "pnpm-workspace.yaml")


def runner_settings(config: Config, runner: str) -> dict[str, object]:
    """Return the settings in `evidence.toml` that decide which of a runner's tests run, and how."""
    table = (config.runners or {}).get(runner) or RunnerConfig()
    return table.model_dump(include=_SETTINGS, exclude_defaults=True)


def shared_keys(runner: Runner, path: str) -> Sequence[str]:
    """Return the keys under which this file holds the runner's settings beside those of other tools, if it does."""
    keys = runner.preset.shared_settings.get(posixpath.basename(path), ())
    is_in_reach = is_within(path, runner.root) or is_within(runner.root, posixpath.dirname(path) or ROOT)
    return keys if is_in_reach and not runner.is_foreign(path) else ()


def may_hold_install_hooks(runner: Runner, path: str) -> bool:
    """Return whether a file is a manifest through which installing the project can change the runner's test tool."""
    return matches_any(path, runner.preset.hook_manifests) and not runner.is_foreign(path)


def _install_hook_differs(runner: Runner, path: str, then: Snapshot, now: Snapshot) -> bool:
    if not may_hold_install_hooks(runner, path):
        return False
    return install_hooks_in(path, then.read(path)) != install_hooks_in(path, now.read(path))


def _changed_install_hooks(runner: Runner, changes: ChangedPaths, now: Snapshot) -> tuple[str, ...]:
    """Return the changed files through which a revision may put code of its own among the installed packages."""
    hooks = [path for path in changes.paths if _install_hook_differs(runner, path, changes.then, now)]
    # Installers have too many settings to tell which one picks up such a file, so any change to them counts.
    installable = [path for path in changes.paths if matches_any(path, runner.preset.installable) and path in now.files]
    if installable and any(matches_any(path, runner.environment) for path in changes.paths):
        hooks += installable
    return tuple(hooks)


def _is_document_with_tests(runner: Runner, path: str, snapshot: Snapshot) -> bool:
    """Return whether a file is a document, such as a README, whose examples this test runner runs as doctests."""
    if not is_document(path) or path not in snapshot.files or not is_within(path, runner.root):
        return False
    return matches_any(runner.local(path), runner.preset.hosts) and runner.preset.holds_tests(path, snapshot)


def may_change_tests(runner: Runner, changes: ChangedPaths, now: Snapshot) -> bool:
    """Return whether any of the changed paths may belong to a runner's test side, or change an install hook.

    This is a quick check that needs no claims. `SideChanges.find` decides.
    """
    then, added = changes.then, []
    for path in changes.paths:
        if runner.is_test_side(path) or runner.owns(path) or shared_keys(runner, path) or path not in now.files:
            return True
        if _is_document_with_tests(runner, path, then):
            return True
        if matches_any(path, runner.preset.installable):
            return True
        if looks_like_helper(then, path) or _install_hook_differs(runner, path, then, now):
            return True
        if path not in then.entries:
            added.append(path)
    stand_ins = _stand_ins(runner, then, added, lambda path: looks_like_helper(then, path))
    return bool(stand_ins or displacing_files(runner, then, now, changes.paths, lambda _: False))


def _stand_ins(runner: Runner, snapshot: Snapshot, paths: Sequence[str], is_helper: Callable[[str], bool]) -> set[str]:
    """Return those of the `paths` that would be loaded in place of a module of the test tool, of the language, or of
    the test side that `snapshot` has.
    """
    paths = [path for path in paths if not runner.is_test_side(path) and not runner.is_foreign(path)]
    if not paths:
        return set()
    # Only a module with the same name can be hidden, which spares reading the others.
    names = {step.partition(".")[0] for path in paths for step in path.split("/")[-2:]}
    alike = (path for path in snapshot.files if not names.isdisjoint(path.replace(".", "/").split("/")[:-1]))
    modules = TestModules(snapshot, runner, (path for path in alike if runner.is_test_side(path) or is_helper(path)))
    return {path for path in paths if runner.preset.hides_a_tool(runner.local(path)) or modules.is_shadowed_by(path)}


class CurrentSide:
    """One runner's tests with their helpers, data and settings, as they are in the revision that is being judged."""

    def __init__(self, declared: Declarations, comparer: Comparer, runner: Runner) -> None:
        self._config, self._comparer, self._runner = declared.config, comparer, runner
        self.code = CodeFiles(comparer.presented, runner, declared.claims.by_id.values())
        self._contents: dict[tuple[str, ...], str] = {}

    @cached_property
    def paths(self) -> list[str]:
        """The files whose names mark them as the runner's tests, helpers, data or settings. Some may turn out to be
        product code.
        """
        return sorted(filter(self._runner.is_test_side, self._comparer.entries))

    def content(self, helpers: tuple[str, ...]) -> str:
        """Return a digest that changes with any byte of the runner's tests, helpers, data and settings, and with any
        new file that would be loaded in place of one. `helpers` are the test helpers that no convention names.
        """
        if helpers not in self._contents:
            entries = self._comparer.entries
            files = digest_of_entries(entries, [*self.paths, *(path for path in helpers if path in entries)])
            displacers = possible_displacers(self._runner, self._comparer.presented)
            stand_ins = "\0".join(sorted({*self._stand_ins(helpers), *displacers}))
            self._contents[helpers] = short_digest((files + self._settings + stand_ins).encode())
        return self._contents[helpers]

    def support(self, code: Sequence[str], helpers: Sequence[str]) -> str:
        """Return a digest of the runner's test helpers, data and settings that ignores comments and layout. Test files,
        and the product files in `code`, are left out.
        """
        files = [one for one in self._support if one[0] not in code]
        files += ((path, self._digest_as_code(path)) for path in helpers if path in self._comparer.entries)
        return short_digest(ascii([files, self._settings]).encode())

    def is_decided_by(self, path: str) -> bool:
        """Return whether an edit of this file can change what a review of the runner's tests accepts."""
        runner = self._runner
        if runner.is_test_side(path) or runner.owns(path) or shared_keys(runner, path):
            return True
        return may_hold_install_hooks(runner, path) or path in self._unconventional

    @cached_property
    def _unconventional(self) -> set[str]:
        return self.code.helpers | self._stand_ins(self.accepted.helpers)

    def _stand_ins(self, helpers: Sequence[str]) -> set[str]:
        others = [path for path in self._comparer.entries if path not in helpers]
        return _stand_ins(self._runner, self._comparer.presented, others, helpers.__contains__)

    @cached_property
    def accepted(self) -> AcceptedSide:
        """The digests of the runner's tests, helpers, data and settings, in the form that a review stores."""
        code, helpers = tuple(filter(self.code.is_code, self.paths)), tuple(sorted(self.code.helpers))
        return AcceptedSide(
            content=self.content(helpers), support=self.support(code, helpers), code=code, helpers=helpers
        )

    @cached_property
    def _support(self) -> list[tuple[str, str]]:
        return [(path, self._digest_as_code(path)) for path in self.paths if not self._runner.owns(path)]

    def _digest_as_code(self, path: str) -> str:
        source = self._comparer.presented.read(path) if has_outline(path) else None
        if source is None:
            return self._comparer.entries[path].blob
        return short_digest(normalised_code(path, source.replace(b"\r\n", b"\n")))

    @cached_property
    def _settings(self) -> str:
        snapshot, found = self._comparer.presented, {CONFIG_PATH: runner_settings(self._config, self._runner.name)}
        for path in sorted(self._comparer.entries):
            if (keys := shared_keys(self._runner, path)) and (values := settings_in(path, snapshot.read(path), keys)):
                found[path] = values
            if may_hold_install_hooks(self._runner, path) and (hooks := install_hooks_in(path, snapshot.read(path))):
                found.setdefault(path, {})["install hooks"] = hooks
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
    # Manifests whose pytest plugins, install scripts or local packages differ. Those act on the installed packages,
    # which a replay shares with today's tests.
    install_hooks: tuple[str, ...]
    _changed_code: dict[tuple[str, ...], bool] = field(default_factory=dict, repr=False)

    @classmethod
    def find(
        cls,
        changes: ChangedPaths,
        now: Snapshot,
        runner: Runner,
        was_code: Callable[[str], bool],
        was_helper: Callable[[str], bool],
        code_now: CodeFiles,
        *,
        is_in_product: Callable[[str], bool],
        is_reconfigured: bool,
    ) -> "SideChanges":
        """Pick from the changed paths those that are a runner's tests, helpers, data or settings. `was_code` and
        `was_helper` tell whether a file of the approved commit was product code, or a test helper, despite its name.
        """
        then, files, code = changes.then, list[str](), list[str]()
        settings = [CONFIG_PATH] if is_reconfigured else []
        stand_ins = _stand_ins(runner, then, [path for path in changes.paths if path not in then.entries], was_helper)
        stand_ins |= displacing_files(runner, then, now, changes.paths, is_in_product)
        for path in changes.paths:
            if runner.is_test_side(path):
                is_code = was_code(path) if path in then.entries else code_now.is_imported(path)
                is_test_side = not is_code
            else:
                is_test_side = path in stand_ins or was_helper(path) or _is_document_with_tests(runner, path, then)
            (files if is_test_side else code).append(path)
            keys = () if is_test_side else shared_keys(runner, path)
            if keys and settings_in(path, then.read(path), keys) != settings_in(path, now.read(path), keys):
                settings.append(path)
        has_deletions = any(path not in now.files for path in files)
        hooks = _changed_install_hooks(runner, changes, now)
        return cls(then, runner, tuple(files), tuple(settings), tuple(code), has_deletions, hooks)

    @cached_property
    def paths(self) -> list[str]:
        """All the test files, helpers, data and settings files that differ from the approved version."""
        return sorted({*self.files, *self.settings})

    @cached_property
    def accepted_side(self) -> Hashable:
        """A value that two comparisons share if their approved commits have the same test side and start the runner in
        the same way, so that one replay answers for both.
        """
        then, runner = self.then, self.runner
        files = tuple((path, then.entries.get(path)) for path in self.files)
        shared = [
            (path, settings_in(path, then.read(path), keys))
            for path in self.settings
            if (keys := shared_keys(runner, path))
        ]
        start = [type(runner.preset), *(getattr(runner, key) for key in sorted(_SETTINGS - {"preset"}))]
        return runner.name, files, ascii([start, shared])

    @cached_property
    def accepted_code(self) -> Hashable:
        """A value that two comparisons share if their approved commits have the same code."""
        return tuple((path, self.then.entries.get(path)) for path in self.code)

    @cached_property
    def dependency_files(self) -> list[str]:
        """The changed files that say which packages are installed."""
        found = [path for path in self.code if matches_any(path, self.runner.environment)]
        return found + [path for path in self.files if posixpath.basename(path).startswith(_REGISTRY_SETTINGS)]

    def install_hooks_for(self, reaches: Iterable[Reach | None], implementation: Sequence[str]) -> tuple[str, ...]:
        """Return the manifests with a changed install hook if a claim's code changed too, as the hook could then hide a
        break from every version of its tests. `reaches` are the traced dependencies of those tests.
        """
        if not self.install_hooks or self._changes_code_of(implementation):
            return self.install_hooks
        sources = [path for path in self.code if path.endswith(SOURCE_SUFFIXES) and path not in self.install_hooks]
        is_used = any(reach.has(Use.FILE, path) for reach in reaches if reach for path in sources)
        return self.install_hooks if is_used or (sources and not implementation) else ()

    def _changes_code_of(self, implementation: Sequence[str]) -> bool:
        patterns = tuple(implementation)
        if patterns not in self._changed_code:
            self._changed_code[patterns] = any(matches_any(path, patterns) for path in self.code)
        return self._changed_code[patterns]

    @cached_property
    def _affects_every_test(self) -> bool:
        is_set_up = any(matches_any(path, self.runner.support) for path in self.files)
        return bool(self.settings) or self.has_deletions or is_set_up

    def may_affect(self, reaches: Iterable[Reach | None], implementation: Sequence[str]) -> bool:
        """Return whether the changed tests, helpers, data and settings can matter to tests whose traced dependencies
        are `reaches`.
        """
        if not self.paths:
            return False
        if self._affects_every_test:
            return True
        # One test can stub a function for all that run after it. That can hide something only if the code changed.
        if self._changes_code_of(implementation):
            return True
        return any(not (reach and reach.complete) or self._is_seen_in(reach.widened) for reach in reaches)

    def _is_seen_in(self, reach: Reach) -> bool:
        if reach.has(Use.ESCAPED):
            return True
        if any(reach.has(use, path) for path in (*self.files, *self.code) for use in (Use.FILE, Use.ABSENT)):
            return True
        return any(reach.has(Use.LISTED, posixpath.dirname(path) or ROOT) for path in self.files)
