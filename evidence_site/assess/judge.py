"""Gives each test its verdict, by gathering the facts about it and applying the rules of `model.deciding`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from evidence_site.assess.facts import FactFinder
from evidence_site.assess.records import JudgedRecords, tracked_records
from evidence_site.assess.remedies import remedy_for
from evidence_site.catalog.misnamed import lacked_case
from evidence_site.catalog.workspace import Workspace
from evidence_site.model import limits
from evidence_site.model.deciding import Decision, Facts, decide
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Reach
from evidence_site.model.remarks import run_remarks
from evidence_site.model.replays import Replay
from evidence_site.model.runs import replays_in
from evidence_site.model.states import State, Tree
from evidence_site.model.subjects import Route
from evidence_site.model.verdicts import ReachSummary, Remark, RouteVerdict
from evidence_site.model.words import NEAREST, few
from evidence_site.record.last_run import LastRun


class Judge:
    """Decides the state of single tests, from one set of recorded results and the repository as it is now."""

    def __init__(self, workspace: Workspace, records: JudgedRecords) -> None:
        self.workspace = workspace
        self.records = records
        self.edits = workspace.edits
        self.facts = FactFinder(workspace.declarations, self.edits, records, workspace.today)
        self.by_hand = workspace.by_hand
        self.rows = self.facts.rows
        self.comparer = self.facts.comparer
        # By test: the changed files that keep it from being current.
        self.uncleared: dict[TestKey, list[str]] = {}

    @classmethod
    def of(cls, workspace: Workspace, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN) -> "Judge":
        """Return a judge that uses the test results recorded in the repository itself, and no CI run."""
        return cls(workspace, tracked_records(workspace.checkout, workspace.config.ledger, presented, tree_at_best))

    @cached_property
    def merge_base(self) -> str | None:
        """The commit at which this branch left the main branch. If this clone cannot tell, the commit that the test run
        recorded is used.
        """
        found = self.workspace.merge_base
        if found.is_known:
            return found.commit
        return next((stamp.merge_base for stamp in self.records.stamps if stamp.merge_base), None)

    def with_messages(self, replay: Replay) -> Replay:
        """Return the recorded result of running an earlier, approved test on today's code, with its failure messages
        added if its run kept them.
        """
        return self._replays_with_messages.get(replay, replay)

    @cached_property
    def _replays_with_messages(self) -> dict[Replay, Replay]:
        replays = replays_in(self.records.stamps) if self.records.stamps else LastRun.of(self.edits.checkout).replays
        return {replay.without_messages(): replay for replay in replays}

    def reach(self, route: Route) -> Reach | None:
        """Return the files and functions that a test was traced to use in its latest run, or None if unknown."""
        row = self.rows.get(key) if (key := route.key) else None
        return self.facts.recordings.reach_of(row) if row else None

    def route(self, route: Route, remarks: Sequence[Remark] = ()) -> RouteVerdict:
        """Return the verdict on one test, as evidence for the claim, rule or command that names it.

        `remarks` are caveats about the test that do not come from its run.
        """
        key, facts, runners = route.key, self.facts.about(route), self.workspace.runners
        verdict = decide(facts)
        misnaming = None if verdict.state is State.PROVEN else self.misnaming(route)
        if misnaming and NEAREST in verdict.detail:
            # The recorded result of a missing subtest suggests names already.
            misnaming = misnaming.partition(f" {NEAREST}")[0]
        if key and facts.uncleared:
            self.uncleared[key] = [*facts.uncleared[: limits.UNCLEARED_PATHS]]
        reach, sign_off = self.reach(route), self.facts.sign_offs.shown(key)
        return RouteVerdict(
            key=f"test:{route.identity or join_test(route.path or '', route.case)}",
            via=route.via,
            test=route.identity,
            path=route.path,
            case=route.case or None,
            state=verdict.state,
            row=verdict.reason.row,
            reason=verdict.reason.word,
            current=verdict.current,
            detail=" ".join(filter(None, [verdict.detail, misnaming or self._lost_links(route, verdict)])),
            **self._changes(facts, verdict),
            reach=ReachSummary.of(reach) if reach else None,
            remarks=[*remarks, *run_remarks([facts.execution], [sign_off])],
            runner=route.runner,
            by_hand=route.runner in self.workspace.by_hand or None,
            linked_at=route.linked_at,
            sign_off=sign_off,
            execution=facts.execution,
            capped_by=verdict.capped_by,
            reproduce=runners.rerun(key) if key else None,
            remedy=remedy_for(
                route, verdict, runners, self.comparer.inputs, self.edits.dirty_paths, misnamed=misnaming is not None
            ),
        )

    def _changes(self, facts: Facts, verdict: Decision) -> dict[str, Any]:
        """Return the fields of a test's verdict that say which files changed since its run."""
        uncommitted = () if self.records.at_head else self.edits.uncommitted
        observed = facts.difference.observed if facts.difference and verdict.changed else ()
        return {
            "changed": verdict.changed,
            "changed_total": facts.difference.total if facts.difference else None,
            "uncommitted": [path for path in verdict.changed if path in uncommitted] or None,
            "observed": observed or None,
        }

    def misnaming(self, route: Route) -> str | None:
        """Return a sentence that says why the named test does not exist, or None if it may."""
        if (key := route.key) is None:
            return None
        if route.path not in self.comparer.presented.files:
            return f"{route.path} is not a file that git sees."
        if route.case and route.runner in self.workspace.by_hand:
            return "A procedure is signed off whole, and has no cases."
        row, file_row = self.rows.get(key), self.rows.get(key._replace(case=""))
        alike = (file_row.unmatched or {}).get(route.case) if file_row else None
        lack = f"Its file's latest run had no case {route.case}."
        may_be_back = file_row and alike is not None and self.facts.may_differ(file_row)
        if may_be_back or (row and not self.facts.digest_matches(row)):
            # No run says whether it is there now, but the source may.
            alike, lack = lacked_case(self.workspace, key), f"{route.path} has no test {route.case}."
        return None if alike is None else lack + (f" {NEAREST} {few(alike)}." if alike else "")

    def _lost_links(self, route: Route, verdict: Decision) -> str | None:
        """Return a sentence that names those of a test's declared files that are symbolic links out of the repository,
        if there are any.
        """
        links = self.comparer.inputs.lost_links(route.inputs) if verdict.changed else ()
        return f"{few(links)} links out of the repository, where a change cannot be ruled out." if links else None

    def is_needed(self, key: TestKey, packages: str | None) -> bool:
        """Return whether a test must be run again.

        It must if its result is out of date for anything that names it, or if it ran with other installed `packages`.
        """
        routes = [route for route in self.workspace.named_tests[key] if not route.unlinked]
        if not all(self.route(route).current for route in routes):
            return True
        then = self.facts.recordings.facts_of(self.rows[key]).packages if routes else ()
        return bool(then) and packages not in then

    def unclaimed_failures(self) -> Iterator[str]:
        """Yield the name of each failing test that no claim names."""
        workspace = self.workspace
        failed = [row for row in self.rows.values() if row.outcome.failed and row.runner in workspace.runners.by_name]
        claimed = {route.key for routes in workspace.routes.values() for route in routes} if failed else set()
        failing_claims = {row.key._replace(case="") for row in failed if row.key in claimed}
        for row in failed:
            if row.key.case or row.source not in self.comparer.presented.files:
                continue
            for key in (TestKey(row.runner, row.source, case) for case in row.failed_cases or [""]):
                # Where only the file is known to have failed, a failing claim on it may be all there is to say.
                explained = claimed.intersection(route.key for route in workspace.routes_covering(key))
                if not explained and (key.case or key not in failing_claims):
                    yield workspace.runners.identity(key)
