"""What differs between recorded commits and the presented revision. Git is asked once for each commit."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from evidence_site.catalog.workspace import Workspace
from evidence_site.model.deciding import Difference
from evidence_site.model.paths import PathSet
from evidence_site.repository.checkout import Snapshot
from evidence_site.repository.git import Entry
from evidence_site.repository.inputs import Inputs

_SAMPLE = 3


@dataclass(frozen=True)
class Changes:
    contained: bool
    paths: PathSet
    bookkeeping: frozenset[str]


class Comparer:
    def __init__(self, workspace: Workspace, commits: Iterable[str], *, at_head: bool) -> None:
        """`at_head` presents the checked-out commit, and otherwise the working tree."""
        self._workspace = workspace
        self._commits = set(commits)
        self._at_head = at_head
        self._differences: dict[tuple[str, tuple[str, ...]], Difference] = {}
        self.presented: Snapshot = workspace.checkout.committed if at_head else workspace.checkout
        self.inputs = Inputs(self.presented) if at_head else workspace.inputs

    @cached_property
    def changes(self) -> dict[str, Changes]:
        """For each commit that git can compare."""
        git, head = self._workspace.git, self._workspace.checkout.head
        known = git.known_commits(self._commits)
        if head is None or not known:
            return {}
        contained = git.contained_in(head, known)
        return {
            commit: self._with_uncommitted(entries, contained=commit in contained)
            for commit, entries in git.differences(known, head)
        }

    def _with_uncommitted(self, up_to_head: dict[str, Entry], *, contained: bool) -> Changes:
        workspace = self._workspace
        uncommitted = frozenset() if self._at_head else workspace.uncommitted
        # An uncommitted edit may put back what a later commit changed.
        restored = workspace.checkout.same_as({path: up_to_head[path] for path in uncommitted & up_to_head.keys()})
        changed = PathSet((up_to_head.keys() | uncommitted) - restored)
        bookkeeping = workspace.bookkeeping_among(changed)
        return Changes(contained, changed.without(bookkeeping), bookkeeping)

    def difference(self, commit: str, inputs: tuple[str, ...]) -> Difference | None:
        changes = self.changes.get(commit)
        if changes is None:
            return None
        if (commit, inputs) not in self._differences:
            # A claim that names one of the bookkeeping files itself does depend on it.
            named = changes.bookkeeping.intersection(inputs)
            touched = {*self.inputs.touched(inputs, changes.paths), *named, *self.inputs.lost_links(inputs)}
            self._differences[commit, inputs] = Difference(
                contained=changes.contained,
                total=len(changes.paths) + len(named),
                sample=tuple(islice(changes.paths, _SAMPLE)),
                inputs=tuple(sorted(touched)),
            )
        return self._differences[commit, inputs]

    def why_cannot_vouch(self, inputs: Collection[str]) -> str | None:
        missing = next((pattern for pattern in inputs if not self.inputs.exists(pattern)), None)
        return missing and f"{missing} matches no file that git sees"
