"""Asks the table of states about each test, and arranges its verdicts into the report."""

from collections.abc import Iterator
from functools import cached_property

from evidence_site.assess.facts import FactFinder
from evidence_site.assess.implementations import misses
from evidence_site.assess.records import JudgedRecords, tracked_records
from evidence_site.assess.remedies import remedy_for
from evidence_site.assess.strengths import Strengths
from evidence_site.catalog.misnamed import lacked_case
from evidence_site.catalog.workspace import Workspace
from evidence_site.model import limits
from evidence_site.model.claims import GUARANTEED, REJECTED, Claim
from evidence_site.model.deciding import Decision, decide
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Reach, Use
from evidence_site.model.remarks import remarks_on
from evidence_site.model.report import (
    WORKING_TREE,
    ClaimVerdict,
    Examined,
    Finding,
    LedgerSummary,
    Presented,
    ReachSummary,
    Report,
    RouteVerdict,
)
from evidence_site.model.states import Part, State, Tree, aggregate, totals_of, weakest_tree
from evidence_site.model.strength import Strength
from evidence_site.model.subjects import Route
from evidence_site.model.words import few


class Judge:
    def __init__(self, workspace: Workspace, records: JudgedRecords) -> None:
        self.workspace = workspace
        self.records = records
        self.facts = FactFinder(workspace, records)
        self.rows = self.facts.rows
        self.comparer = self.facts.comparer

    @classmethod
    def of(cls, workspace: Workspace, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN) -> "Judge":
        return cls(workspace, tracked_records(workspace, presented, tree_at_best))

    def digest_matches(self, execution: Execution) -> bool:
        return self.facts.digest_matches(execution)

    # One test

    def reach(self, route: Route) -> Reach | None:
        """What its test was seen to use."""
        row = self.rows.get(key) if (key := route.key) else None
        return self.facts.recordings.reach_of(row) if row else None

    def route(self, route: Route, *, in_full: bool = False) -> RouteVerdict:
        """`in_full` adds the lists that would make a report of thousands of claims too large."""
        key, facts = route.key, self.facts.about(route)
        verdict = decide(facts)
        misnaming = None if verdict.state is State.PROVEN else self.misnaming(route)
        uncommitted = () if self.records.at_head else self.workspace.uncommitted
        uncleared = facts.uncleared[: limits.UNCLEARED_PATHS] if in_full and verdict.state.supports else ()
        observed = facts.difference.observed if facts.difference and verdict.changed else ()
        return RouteVerdict(
            via=route.via,
            test=route.identity,
            path=route.path,
            case=route.case or None,
            state=verdict.state,
            row=verdict.reason.row,
            reason=verdict.reason.word,
            current=verdict.current,
            detail=" ".join(filter(None, [verdict.detail, misnaming or self._lost_links(route, verdict)])),
            changed=list(verdict.changed),
            changed_total=facts.difference.total if facts.difference else None,
            uncommitted=[path for path in verdict.changed if path in uncommitted] or None,
            observed=list(observed) or None,
            uncleared=list(uncleared) or None,
            reach=_summary(self.reach(route), in_full=in_full),
            linked_at=route.linked_at,
            sign_off=self.facts.sign_offs.shown(key),
            execution=facts.execution,
            capped_by=verdict.capped_by,
            reproduce=self.workspace.runners.rerun(key) if key else None,
            remedy=remedy_for(self.workspace, route, verdict, misnamed=misnaming is not None),
        )

    def misnaming(self, route: Route) -> str | None:
        """Why there is no such test to run."""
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
        if may_be_back or (row and not self.digest_matches(row)):
            # No run says whether it is there now, but the source may.
            alike, lack = lacked_case(self.workspace, key), f"{route.path} has no test {route.case}."
        return None if alike is None else lack + (f" Nearest: {few(alike)}." if alike else "")

    def _lost_links(self, route: Route, verdict: Decision) -> str | None:
        links = self.comparer.inputs.lost_links(route.inputs) if verdict.changed else ()
        return f"{few(links)} links out of the repository, where a change cannot be ruled out." if links else None

    # All the claims

    def _claim(self, claim: Claim) -> ClaimVerdict:
        routes = [self.route(route) for route in self.workspace.routes[claim.id]]
        state = aggregate(Part(route.state, carries_proof=True) for route in routes)
        deciding = min((route for route in routes if route.state is state), key=lambda route: route.current)
        place = self.workspace.claims.places[claim.id]
        attributes = self.workspace.claims.attributes[claim.id]
        shown = {key: attributes[key] for key in self.workspace.config.site.fields if key in attributes}
        verdict = ClaimVerdict(
            id=claim.id,
            claim=claim.claim,
            status=claim.status,
            source=_as_typed(claim.source),
            implementation=_as_typed(claim.implementation),
            test_path=deciding.path and join_test(deciding.path, deciding.case or ""),
            test=deciding.test,
            state=state,
            meaning=state.meaning,
            current=all(route.current for route in routes),
            execution=deciding.execution,
            changed=sorted({path for route in routes for path in route.changed}),
            detail=deciding.detail,
            reproduce=deciding.reproduce,
            remedy=None if claim.status == REJECTED else deciding.remedy,
            flaky=any(route.execution and route.execution.flaky for route in routes),
            note=claim.note or None,
            responsibility=claim.responsibility or None,
            tags=list(claim.tags),
            file=place.file,
            line=place.line,
            routes=routes,
            strength=self._strength(claim, state),
            fields={key: _as_text(value) for key, value in shown.items()} or None,
        )
        verdict.remarks = list(remarks_on(verdict))
        return verdict

    def _strength(self, claim: Claim, state: State) -> Strength:
        reaches = [self.reach(route) for route in self.workspace.routes[claim.id]] if state.supports else []
        return misses(self.comparer.inputs, claim.implementation, reaches) or self._challenged.of(claim)

    @cached_property
    def _challenged(self) -> Strengths:
        return Strengths(self.workspace, at_head=self.records.at_head, carried=self.records.challenges)

    @cached_property
    def claims(self) -> dict[str, ClaimVerdict]:
        return {claim.id: self._claim(claim) for claim in self.workspace.claims.by_id.values()}

    @cached_property
    def report(self) -> Report:
        workspace, records, claims = self.workspace, self.records, list(self.claims.values())
        head, rows = workspace.checkout.head, [row for row in self.rows.values() if row.runner not in workspace.by_hand]
        return Report(
            head=head,
            working_tree=workspace.tree,
            presented=Presented(
                revision=head if head and records.at_head else WORKING_TREE,
                tree=weakest_tree([workspace.tree, records.tree_at_best]),
                uncommitted=list(records.uncommitted) or None,
            ),
            ledger=LedgerSummary(
                path=workspace.config.ledger,
                present=bool(rows),
                exists=records.ledger is not None,
                executions=len(rows),
                newest=max((row.at for row in rows), default=None),
                commits=sorted({row.commit for row in rows}),
            ),
            subject=Examined(examined=len(claims)),
            claims=claims,
            totals=totals_of(claim.state for claim in claims),
            findings=[
                Finding(
                    claim=c.id, status=c.status, state=c.state, reason=c.detail, reproduce=c.reproduce, remedy=c.remedy
                )
                for c in claims
                if c.status == GUARANTEED and not c.state.supports
            ],
            as_of=workspace.today if any(r.expires for claim in claims for r in claim.remarks) else None,
            unclaimed_failures=list(self._unclaimed_failures()),
        )

    def _unclaimed_failures(self) -> Iterator[str]:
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


def _summary(reach: Reach | None, *, in_full: bool) -> ReachSummary | None:
    if reach is None:
        return None
    by_function = reach.table.by_function
    summary = ReachSummary(
        complete=reach.complete,
        file_count=reach.count(Use.FILE),
        function_count=reach.count(Use.FUNCTION) if by_function else None,
    )
    if in_full:
        summary.files, summary.listed = reach.names(Use.FILE), reach.names(Use.LISTED)
        summary.functions = reach.names(Use.FUNCTION) if by_function else None
    return summary


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else str(value)


def _as_typed(paths: tuple[str, ...]) -> str | list[str] | None:
    return paths[0] if len(paths) == 1 else list(paths) or None
