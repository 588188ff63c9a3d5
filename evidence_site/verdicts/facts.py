"""Gathers the facts about one test that the table of states decides on."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from pydantic import ValidationError

from evidence_site.catalog.workspace import Workspace
from evidence_site.model.config import CONFIG_PATH, DEFAULT_SUBJECTS_PATH
from evidence_site.model.deciding import Facts, Reason, Withheld
from evidence_site.model.ledger import Execution, Skips, TestKey
from evidence_site.model.paths import PathSet, join_test
from evidence_site.model.recording import RecordingFacts, not_on_disk
from evidence_site.model.states import Outcome, Tree, weakest_tree
from evidence_site.model.subjects import Route
from evidence_site.model.words import count, few, short
from evidence_site.verdicts.changes import Comparer
from evidence_site.verdicts.grounds import Grounds


class FactFinder:
    def __init__(self, workspace: Workspace, grounds: Grounds) -> None:
        self._workspace = workspace
        self._grounds = grounds
        self.rows = grounds.ledger.by_key() if grounds.ledger else {}
        passes = (row.commit for row in self.rows.values() if row.outcome is Outcome.PASS)
        self.comparer = Comparer(workspace, passes, at_head=grounds.at_head)
        self._digest_matches: dict[tuple[str, str], bool] = {}
        self._recordings: dict[str | None, RecordingFacts | None] = {None: RecordingFacts()}
        self._outside_failures: dict[TestKey, list[Execution]] = defaultdict(list)
        for row in grounds.outside:
            if row.outcome.failed and row.working_tree is Tree.CLEAN:
                self._outside_failures[row.key].append(row)

    def about(self, route: Route) -> Facts:
        key = route.key
        execution = self.rows.get(key) if key else None
        withheld = next(self._withheld(route, execution), None)
        if withheld or execution is None or execution.outcome is not Outcome.PASS:
            return Facts(route.path, route.runner is not None, execution, withheld=withheld)
        difference = self.comparer.difference(execution.commit, route.inputs)
        return Facts(
            test=route.path,
            owned=True,
            execution=execution,
            difference=difference,
            shallow=difference is None and self._workspace.git.is_shallow,
            digest_matches=self.digest_matches(execution),
            cannot_vouch=route.cannot_vouch or self._uncommitted_terms or self.comparer.why_cannot_vouch(route.inputs),
            presented_tree=self._presented_tree,
            later_failure=self._later_failure(execution),
            edited=self._edited(route, execution),
        )

    def recording_of(self, execution: Execution) -> RecordingFacts | None:
        """None if the row's entry is lost or damaged."""
        name, ledger = execution.recording, self._grounds.ledger
        if name not in self._recordings:
            try:
                self._recordings[name] = RecordingFacts.model_validate(
                    ledger and (ledger.recordings or {}).get(name or "")
                )
            except ValidationError:
                self._recordings[name] = None
        return self._recordings[name]

    def _withheld(self, route: Route, run: Execution | None) -> Iterator[Withheld]:
        inputs = self.comparer.inputs
        if run and run.shadowed:
            packages = list(run.shadowed) if route.cannot_vouch else inputs.overlapping(route.inputs, run.shadowed)
            for package in packages:
                yield Withheld(Reason.OTHER_COPY, f"The run was not of this code. {run.shadowed[package]}")
        if run and run.outcome is not Outcome.PASS:
            return
        if route.key in self._grounds.withheld:
            yield self._grounds.withheld[route.key]
        if run is None:
            return
        recording = self.recording_of(run)
        if recording and (missing := inputs.overlapping(route.inputs, recording.off_disk)):
            yield Withheld(Reason.OFF_DISK, f"In the run at {short(run.commit)}, {not_on_disk(missing)}.")
        if run.counts and run.counts.skipped and route.allowed_skips is not True:
            refused = self._refused_skips(route, run)
            if refused or not run.skips:
                total = count(run.counts.passed + run.counts.skipped, "case")
                detail = f"Only {run.counts.passed:,} of its {total} ran at {short(run.commit)}"
                yield Withheld(Reason.CASES_SKIPPED, f"{detail}. Not run: {few(refused)}." if refused else f"{detail}.")

    def _refused_skips(self, route: Route, run: Execution) -> list[str]:
        allowed = set(route.allowed_skips) if isinstance(route.allowed_skips, tuple) else set()
        preset = self._workspace.runners.by_name[run.runner].preset

        def is_allowed(case: str) -> bool:
            names = preset.names_for(run.source, case)
            return any(name in allowed or join_test(run.source, name) in allowed for name in names)

        refused = ((skips, [case for case in skips.cases if not is_allowed(case)]) for skips in run.skips or ())
        return [str(Skips(kind=skips.kind, reason=skips.reason, cases=cases)) for skips, cases in refused if cases]

    def _edited(self, route: Route, run: Execution) -> tuple[str, ...]:
        if run.working_tree is not Tree.DIRTY:
            return ()
        recording = self.recording_of(run)
        if recording is None:
            return route.inputs
        return tuple(self.comparer.inputs.touched(route.inputs, PathSet(recording.dirty)))

    @cached_property
    def _presented_tree(self) -> Tree:
        """The working tree's changes are in the comparison, so they do not count a second time here."""
        measured = self._workspace.tree if self._grounds.at_head else Tree.CLEAN
        return weakest_tree([measured, self._grounds.tree_at_best])

    @cached_property
    def _uncommitted_terms(self) -> str | None:
        """Claims are read from the working tree, and an edit there must not make a commit look better."""
        workspace = self._workspace
        naming = (CONFIG_PATH, *workspace.config.claims, *(workspace.config.subjects or [DEFAULT_SUBJECTS_PATH]))
        edited = workspace.uncommitted_inputs(naming) if self._grounds.at_head else []
        return next((f"{path} has uncommitted edits" for path in edited if path in self.comparer.presented.files), None)

    def digest_matches(self, execution: Execution) -> bool:
        """An unedited file matches as it is on disk and as it is in git, which differ in line ends only."""
        path, checkout = execution.source, self._workspace.checkout
        if (path, execution.digest) not in self._digest_matches:
            forms = [self.comparer.presented] if path in checkout.changes else [checkout, checkout.committed]
            self._digest_matches[path, execution.digest] = path in self.comparer.presented.files and any(
                form.digest(path) == execution.digest for form in forms
            )
        return self._digest_matches[path, execution.digest]

    def _later_failure(self, execution: Execution) -> Execution | None:
        git, head = self._workspace.git, self._workspace.checkout.head or ""
        for failure in self._outside_failures.get(execution.key, ()):
            if git.contains(failure.commit, execution.commit) and git.contains(head, failure.commit):
                return failure
        return None
