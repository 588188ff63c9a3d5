"""Finds what changed between the commits on which tests ran and the revision that is being judged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice

from evidence_site.catalog.contents import ContentDigests
from evidence_site.catalog.edits import Edits
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import symbols_in
from evidence_site.model.config import Config
from evidence_site.model.deciding import Difference
from evidence_site.model.paths import PathSet, join_test
from evidence_site.model.reach import Reach, ReachTable, Use
from evidence_site.project.checkout import Commit, Snapshot
from evidence_site.project.git import TreeEntry

_SAMPLE = 3


@dataclass(frozen=True, eq=False)
class ChangedPaths:
    """The paths that differ between the commit `then` and the revision that is being judged.

    `contained` says that the commit is an ancestor of that revision. Changed files that only record evidence, such as
    the ledger, are in `bookkeeping` and not in `paths`.
    """

    then: Commit
    contained: bool
    paths: PathSet
    bookkeeping: frozenset[str]
    # Answers that many tests share.
    named: dict[tuple[str, ...], frozenset[str]] = field(default_factory=dict)
    in_tables: dict[ReachTable, list[tuple[Use, str]]] = field(default_factory=dict)
    bodies: dict[str, list[str] | None] = field(default_factory=dict)


class Comparer:
    """Compares earlier commits with the revision that is being judged. It asks git once for each commit."""

    def __init__(self, config: Config, edits: Edits, commits: Iterable[str], *, at_head: bool) -> None:
        """Prepare to compare earlier commits with the checked-out commit if `at_head` is set, and otherwise with the
        working tree.
        """
        self._config, self._edits, self._checkout = config, edits, edits.checkout
        self._commits = set(commits)
        self._at_head = at_head
        self._with_written: dict[tuple[object, ...], ChangedPaths] = {}
        self._inputs_at = cache(Inputs)
        self.why_cannot_vouch = cache(self._why_cannot_vouch)
        self.presented: Snapshot = self._checkout.committed if at_head else self._checkout
        self.inputs = Inputs(self.presented)

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        """Git's mode and content hash of every file in the judged revision, by path."""
        edited = [] if self._at_head else [*self._edits.uncommitted, *self._edits.as_written]
        return self._checkout.entries_with(edited)

    @cached_property
    def contents(self) -> ContentDigests:
        """The digests of the judged revision's files, for checking test results whose commit git no longer has."""
        return ContentDigests(self._config, self.entries, self.inputs)

    @cached_property
    def changes(self) -> dict[str, ChangedPaths]:
        """The paths that changed between each of the earlier commits and the revision that is being judged. A commit
        that git does not know is left out.
        """
        git, head = self._checkout.git, self._checkout.head
        known = git.known_commits(self._commits)
        if head is None or not known:
            return {}
        contained = git.contained_in(head, known)
        return {
            commit: self._with_uncommitted(commit, entries, contained=commit in contained)
            for commit, entries in git.differences(known, head)
        }

    def _with_uncommitted(self, commit: str, up_to_head: dict[str, TreeEntry], *, contained: bool) -> ChangedPaths:
        checkout = self._checkout
        uncommitted = frozenset() if self._at_head else self._edits.uncommitted
        # An uncommitted edit may put back what a later commit changed.
        restored = checkout.same_as({path: up_to_head[path] for path in uncommitted & up_to_head.keys()})
        changed = PathSet((up_to_head.keys() | uncommitted) - restored)
        bookkeeping = self._config.bookkeeping_among(changed)
        then = checkout.committed if commit == checkout.head else Commit(checkout, commit, up_to_head)
        return ChangedPaths(then, contained, changed.without(bookkeeping), bookkeeping)

    def since(self, commit: str, as_written: Mapping[str, str] | None = None) -> ChangedPaths | None:
        """Return the paths that changed since a run at `commit`, or None if git cannot compare with it.

        `as_written` maps each file that the run had in place of the commit's to its content hash.
        """
        changes = self.changes.get(commit)
        if changes is None or not as_written:
            return changes
        key = (commit, *as_written.items())
        if key not in self._with_written:
            same = {path for path, blob in as_written.items() if self.entries.get(path, TreeEntry("", "")).blob == blob}
            paths = PathSet({*changes.paths, *as_written} - same)
            paths = paths.without(self._config.bookkeeping_among(paths))
            self._with_written[key] = replace(changes, paths=paths, named={}, in_tables={}, bodies={})
        return self._with_written[key]

    def difference(self, changes: ChangedPaths, inputs: tuple[str, ...], reach: Reach | None = None) -> Difference:
        """Return which of the changed files concern one test: those among its declared `inputs`, and those that it was
        traced to use, which `reach` lists.
        """
        # A claim that names one of the bookkeeping files itself does depend on it.
        bookkeeping = changes.bookkeeping.intersection(inputs)
        if inputs not in changes.named:
            touched = (path for pattern in inputs for path in self._touched(changes, pattern))
            changes.named[inputs] = frozenset([*touched, *bookkeeping, *self.inputs.lost_links(inputs)])
        named = {*changes.named[inputs], *self._files_around_symbols(changes, inputs, reach)}
        observed = self.observed(changes, reach) - named if reach else set()
        return Difference(
            contained=changes.contained,
            total=len(changes.paths) + len(bookkeeping),
            sample=tuple(islice(changes.paths, _SAMPLE)),
            inputs=tuple(sorted(named | observed)),
            observed=tuple(sorted(observed)),
        )

    def _why_cannot_vouch(self, inputs: tuple[str, ...]) -> str | None:
        """Return a reason why the files that a test declares as `inputs` cannot show that nothing changed, because one
        of them is missing, or else None.
        """
        missing = next((pattern for pattern in inputs if not self.inputs.exists(pattern)), None)
        if missing and (part := self.inputs.part(missing)) and part.quote:
            return f"what it quotes is not in {part.path}"
        if missing and part and self.inputs.exists(part.path):
            return f"{part.path} has no {'section' if part.is_section else 'function or class'} {part.name}"
        return missing and f"{missing} matches no file that git sees"

    # What a claim names

    def _touched(self, changes: ChangedPaths, pattern: str) -> list[str]:
        """Return the changed paths that one path or glob of a claim matches. If it names a function, class or section,
        that counts only if its text changed.
        """
        touched = self.inputs.touched([pattern], changes.paths)
        part = self.inputs.part(pattern) if touched else None
        return [] if part and touched == [part.path] and self._part_is_unchanged(changes, pattern) else touched

    def _part_is_unchanged(self, changes: ChangedPaths, pattern: str) -> bool:
        return self._inputs_at(changes.then).text_of(pattern) == self.inputs.text_of(pattern)

    def _files_around_symbols(
        self, changes: ChangedPaths, inputs: tuple[str, ...], reach: Reach | None
    ) -> Iterable[str]:
        """Yield the changed files of which a claim's `inputs` name only a function or class.

        The rest of such a file counts too, unless the test is known not to have run what changed there.
        """
        if not changes.paths:
            return
        for part in map(self.inputs.part, inputs):
            is_changed = part and not part.is_section and part.path in changes.paths
            if (
                part
                and is_changed
                and not (reach and reach.complete and self._only_unrun_functions_changed(changes, part.path, reach))
            ):
                yield part.path

    # What its test used

    def observed(self, changes: ChangedPaths, reach: Reach) -> set[str]:
        """Return the changed paths that a test was traced to use."""
        table = reach.table
        if table not in changes.in_tables:
            changes.in_tables[table] = self._changed_in(table, changes)
        used = (item for item in changes.in_tables[table] if reach.has(*item))
        return {
            path
            for use, path in used
            if use is not Use.FILE or not self._only_unrun_functions_changed(changes, path, reach)
        }

    def _changed_in(self, table: ReachTable, changes: ChangedPaths) -> list[tuple[Use, str]]:
        """Return which of the files, folders and functions in a table of tests' traced dependencies are affected by the
        changes.
        """
        # A change inside a submodule, or behind a link, is listed as one path.
        found = [(Use.FILE, file) for path in changes.paths for file in table.paths[Use.FILE].within(path)]
        for use in (Use.ABSENT, Use.FOLDER):
            found += ((use, p) for p in table.paths[use] if changes.paths.within(p) and self._presence_changed(use, p))
        return found

    def paths_come_or_gone(self, reach: Reach) -> list[str]:
        """Return the paths that a test looked for in vain and that now exist, and its folders that are gone."""
        return [
            path for use in (Use.ABSENT, Use.FOLDER) for path in reach.names(use) if self._presence_changed(use, path)
        ]

    def _presence_changed(self, use: Use, path: str) -> bool:
        return bool(self.presented.files.within(path)) == (use is Use.ABSENT)

    def _only_unrun_functions_changed(self, changes: ChangedPaths, path: str, reach: Reach) -> bool:
        """Return whether a file changed only inside the bodies of functions that the test did not run."""
        if not reach.table.by_function or reach.has(Use.DATA, path):
            return False
        if path not in changes.bodies:
            changes.bodies[path] = self._changed_bodies(changes, path)
        bodies = changes.bodies[path]
        return bodies is not None and not any(reach.has(Use.FUNCTION, function) for function in bodies)

    def _changed_bodies(self, changes: ChangedPaths, path: str) -> list[str] | None:
        """Return the functions whose bodies changed in a Python file, or None if anything else changed too."""
        then, now = changes.then.entries.get(path), self.entries.get(path)
        if not (then and now and then.mode == now.mode and path.endswith(".py")) or path in self.presented.links:
            return None
        before, after = (symbols_in(path, snapshot.read(path)) for snapshot in (changes.then, self.presented))
        names = before.bodies_changed_in(after) if before and after else None
        return None if names is None else [join_test(path, name) for name in names]
