"""Gathers the facts from which a test's state is decided: its latest result, and what has changed since."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache, cached_property

from evidence_site.assess.by_hand import SignOffs
from evidence_site.assess.changes import ChangedPaths, Comparer
from evidence_site.assess.records import JudgedRecords
from evidence_site.assess.sources import UnclearedChanges
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.edits import Edits
from evidence_site.catalog.parts import stored_name
from evidence_site.model.deciding import Content, Facts, Reason, Withheld
from evidence_site.model.ledger import Execution, Skips, TestKey
from evidence_site.model.paths import PathSet, join_test
from evidence_site.model.reach import Reach, Use
from evidence_site.model.recording import RecordingFacts, Recordings, not_on_disk
from evidence_site.model.states import Outcome, Tree, weakest_tree
from evidence_site.model.subjects import Route
from evidence_site.model.words import count, few, short
from evidence_site.project.change_detection import file_has_digest

# A row that names its commit in any other way is damaged, and so may its digests be.
_FULL_NAME = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")


class FactFinder:
    """Looks up, for any test, its recorded result and what git says has changed since that run."""

    def __init__(self, declared: Declarations, edits: Edits, records: JudgedRecords, today: date) -> None:
        self._config, self._runners, self._edits, self._records = declared.config, declared.runners, edits, records
        checkout = self._checkout = edits.checkout
        self._by_hand = {runner.name for runner in self._runners if runner.preset.by_hand}
        self.sign_offs = SignOffs(self._runners, checkout.committed if records.at_head else checkout, today)
        recorded = records.ledger.by_key() if records.ledger else {}
        self.rows = {key: row for key, row in recorded.items() if key.runner not in self._by_hand}
        self.rows |= self.sign_offs.rows
        self.recordings = Recordings(
            {**((records.ledger and records.ledger.recordings) or {}), **self.sign_offs.recordings}
        )
        commits = (row.commit for row in self.rows.values())
        self.comparer = Comparer(self._config, edits, commits, at_head=records.at_head)
        self._uncleared_changes = cache(self._uncleared_among)
        self._digest_matches: dict[tuple[str, str], bool] = {}
        self._outside_failures: dict[TestKey, list[Execution]] = defaultdict(list)
        outside = [*records.outside]
        if records.at_head and checkout.changes:
            outside += SignOffs(self._runners, checkout, today).rows.values()
        for row in outside:
            if row.outcome.failed and row.working_tree is Tree.CLEAN:
                self._outside_failures[row.key].append(row)

    def about(self, route: Route) -> Facts:
        """Return all the facts that the state of this test depends on."""
        key = route.key
        run = self.rows.get(key) if key else None
        withheld, by_hand = next(self._withheld(route, run), None), route.runner in self._by_hand
        if withheld or run is None or run.outcome is not Outcome.PASS:
            return Facts(route.path, route.runner is not None, run, withheld=withheld, by_hand=by_hand)
        recording, reach = self.recordings.facts_of(run), self.recordings.reach_of(run)
        changes = self.comparer.since(run.commit, recording.as_written)
        contained = changes is not None and changes.contained
        uncleared: tuple[str, ...] = ()
        if changes and changes.paths:
            uncleared = self._uncleared_changes(changes, run.runner).uncleared(None if run.replays else reach)
        return Facts(
            test=route.path,
            owned=True,
            execution=run,
            difference=self.comparer.difference(changes, route.inputs, reach) if changes else None,
            shallow=changes is None and self._checkout.git.is_shallow,
            digest_matches=self.digest_matches(run),
            cannot_vouch=self._cannot_vouch(route, recording),
            presented_tree=self._presented_tree,
            later_failure=self._later_failure(run, contained=contained),
            edited=self._edited(route, run, reach),
            uncleared=uncleared,
            content=None if contained else self._content(route, run, reach),
            by_hand=by_hand,
        )

    def is_from_report(self, row: Execution) -> bool:
        """Return whether a recorded test result is known to come from a report file given to the `record` command, and
        not from the `run` command.
        """
        return not (self.recordings.facts_of(row).from_run or self.recordings.is_damaged(row))

    def may_differ(self, file_row: Execution) -> bool:
        """Return whether running a test file again might find other cases in it than its recorded run did.

        A change in another file counts too, because cases may be inherited from there.
        """
        changes = self.comparer.since(file_row.commit)
        if changes is None or not self.digest_matches(file_row):
            return True
        return bool(self._uncleared_changes(changes, file_row.runner).uncleared(None))

    def _uncleared_among(self, changes: ChangedPaths, runner: str) -> UnclearedChanges:
        return UnclearedChanges(self._config, self.comparer, changes, self._runners.by_name[runner])

    def _cannot_vouch(self, route: Route, recording: RecordingFacts) -> str | None:
        """Return why a test's pass might no longer hold even though none of its declared files changed, or None if
        unchanged files are enough.
        """
        # Any of the changed files may have been in it.
        lost = (
            recording.reach_dropped
            and f"the list of files that the test used was not kept, as {recording.reach_dropped}"
        )
        return (
            route.cannot_vouch or self._uncommitted_declarations or self.comparer.why_cannot_vouch(route.inputs) or lost
        )

    def _withheld(self, route: Route, run: Execution | None) -> Iterator[Withheld]:
        """Yield each reason why a test's recorded result does not count as evidence, or why it has no result."""
        inputs = self.comparer.inputs
        if route.unlinked:
            yield Withheld(Reason.UNLINKED if route.runner else Reason.MISTYPED, route.unlinked)
        if run and run.shadowed:
            packages = list(run.shadowed) if route.cannot_vouch else inputs.overlapping(route.inputs, run.shadowed)
            for package in packages:
                yield Withheld(Reason.OTHER_COPY, f"The run was not of this code. {run.shadowed[package]}")
        if run and run.outcome is not Outcome.PASS:
            return
        if (key := route.key) and key in self._records.withheld:
            yield self._records.withheld[key]
        if run:
            yield from self._flaws_of_pass(route, run)

    def _flaws_of_pass(self, route: Route, run: Execution) -> Iterator[Withheld]:
        """Yield each reason why a recorded pass does not count: a lapsed sign-off, missing files or skips."""
        if lapsed := self.sign_offs.lapsed(route):
            yield lapsed
        if missing := self.comparer.inputs.overlapping(route.inputs, self.recordings.facts_of(run).off_disk):
            yield Withheld(Reason.OFF_DISK, f"In the run at {short(run.commit)}, {not_on_disk(missing)}.")
        if run.counts and run.counts.skipped and route.allowed_skips is not True:
            refused = self._refused_skips(route, run)
            if refused or not run.skips:
                total = count(run.counts.passed + run.counts.skipped, "case")
                detail = f"Only {run.counts.passed:,} of its {total} ran at {short(run.commit)}"
                yield Withheld(Reason.CASES_SKIPPED, f"{detail}. Not run: {few(refused)}." if refused else f"{detail}.")

    def _refused_skips(self, route: Route, run: Execution) -> list[str]:
        """Return a description of each group of skipped cases that the claim does not allow."""
        allowed = set(route.allowed_skips) if isinstance(route.allowed_skips, tuple) else set()
        preset = self._runners.by_name[run.runner].preset

        def is_allowed(case: str) -> bool:
            names = preset.names_for(run.source, case)
            return any(name in allowed or join_test(run.source, name) in allowed for name in names)

        refused = ((skips, [case for case in skips.cases if not is_allowed(case)]) for skips in run.skips or ())
        return [str(Skips(kind=skips.kind, reason=skips.reason, cases=cases)) for skips, cases in refused if cases]

    def _edited(self, route: Route, run: Execution, reach: Reach | None) -> tuple[str, ...]:
        """Return the files that a test declares or was traced to use, and that had uncommitted edits when it ran."""
        if run.working_tree is not Tree.DIRTY:
            return ()
        if self.recordings.is_damaged(run):
            return tuple(map(stored_name, route.inputs))
        used = [*reach.names(Use.FILE), *reach.names(Use.ABSENT)] if reach else []
        return tuple(self.comparer.inputs.touched([*route.inputs, *used], PathSet(self.recordings.facts_of(run).dirty)))

    def _content(self, route: Route, run: Execution, reach: Reach | None) -> Content | None:
        """Compare the file digests stored with a test's result with the files of the judged revision. Return None if it
        has no usable digests.
        """
        recording, comparer = self.recordings.facts_of(run), self.comparer
        if recording.tree is None or run.working_tree is not Tree.CLEAN or not _FULL_NAME.fullmatch(run.commit):
            return None
        contents, differing = comparer.contents, comparer.inputs.lost_links(route.inputs)
        same_tree = recording.tree == contents.tree
        # The tree's digest leaves out the bookkeeping, on which a claim that names it does depend.
        asked = [*self._config.bookkeeping_among(PathSet(route.inputs))] if same_tree else [*route.inputs]
        if reach and not same_tree:
            asked += reach.names(Use.FILE)
            differing += comparer.paths_come_or_gone(reach)
        differing += (
            pattern for pattern in asked if recording.digests.get(stored_name(pattern)) != contents.of(pattern)
        )
        return Content(same_tree, tuple(sorted({*map(comparer.inputs.file_of, differing)})))

    @cached_property
    def _presented_tree(self) -> Tree:
        """Whether the revision that is being judged counts as free of uncommitted changes.

        When the working tree is judged, its edits are in the comparison already, and do not count a second time here.
        """
        measured = self._edits.tree if self._records.at_head else Tree.CLEAN
        return weakest_tree([measured, self._records.tree_at_best])

    @cached_property
    def _uncommitted_declarations(self) -> str | None:
        """A phrase that names a claims or settings file with uncommitted edits, if there is one while a commit is being
        judged.

        Claims are read from the working tree, and an edit there must not make a commit look better.
        """
        if not self._records.at_head:
            return None
        edited = self.comparer.inputs.touched(self._config.declaring_files, self._edits.dirty_paths)
        return next((f"{path} has uncommitted edits" for path in edited if path in self.comparer.presented.files), None)

    def digest_matches(self, execution: Execution) -> bool:
        """Return whether the test's file has the same content as when this result was recorded.

        An unedited file may match as it is on disk or as it is in git, which differ in line ends only.
        """
        asked = execution.source, execution.digest
        if asked not in self._digest_matches:
            self._digest_matches[asked] = file_has_digest(self._checkout, self.comparer.presented, *asked)
        return self._digest_matches[asked]

    def _later_failure(self, execution: Execution, *, contained: bool) -> Execution | None:
        """Return a failure of the same test that may be newer than the pass `execution`, from results other than the
        recorded ones that are being judged.

        If the pass's commit is not `contained` in this history, no failure is known to be the older of the two.
        """
        git, head = self._checkout.git, self._checkout.head or ""
        for failure in self._outside_failures.get(execution.key, ()):
            if git.contains(head, failure.commit) and (not contained or git.contains(failure.commit, execution.commit)):
                return failure
        return None
