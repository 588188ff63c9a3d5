"""Gathers the facts about each test for the table of states, and arranges its verdicts into the report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import Refused
from evidence_site.model.claims import GUARANTEED, REJECTED, Claim
from evidence_site.model.config import CONFIG_PATH, DEFAULT_SUBJECTS_PATH
from evidence_site.model.deciding import Facts, Verdict, decide
from evidence_site.model.ledger import Execution, Ledger, TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.report import (
    WORKING_TREE,
    ClaimVerdict,
    Examined,
    Finding,
    LedgerSummary,
    Presented,
    Report,
    RouteVerdict,
)
from evidence_site.model.states import Outcome, Part, State, Tree, aggregate, totals_of, weakest_tree
from evidence_site.model.subjects import Route
from evidence_site.model.words import few, short
from evidence_site.repository.ledger import read_ledger
from evidence_site.verdicts.changes import Comparer

RUN_NEEDED = "evidence-site run --needed"


@dataclass(frozen=True)
class Grounds:
    """What is judged, and for which revision."""

    ledger: Ledger | None
    at_head: bool = False
    tree_at_best: Tree = Tree.CLEAN
    # Records from outside the judged ledger. They can withhold a good state, and never grant one.
    outside: Sequence[Execution] = ()
    uncommitted: Sequence[str] = ()


def grounds_for(workspace: Workspace, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN) -> Grounds:
    checkout, path = workspace.checkout, workspace.config.ledger
    working = read_ledger(checkout, path)
    if presented is None:
        return Grounds(working, tree_at_best=tree_at_best)
    head = checkout.require_head()
    if workspace.git.resolve(presented) != head:
        raise Refused(
            f"--presented {presented} is not the checked-out commit, {short(head)}. "
            "Check it out, then use `--presented HEAD`."
        )
    committed = read_ledger(checkout.committed, path)
    committed_rows = committed.by_key() if committed else {}
    rows = [row for row in (working.executions if working else ()) if committed_rows.get(row.key) != row]
    return Grounds(committed, True, tree_at_best, rows, [row.test for row in rows])


class Judge:
    def __init__(self, workspace: Workspace, grounds: Grounds) -> None:
        self.workspace = workspace
        self.grounds = grounds
        self.rows = grounds.ledger.by_key() if grounds.ledger else {}
        passes = (row.commit for row in self.rows.values() if row.outcome is Outcome.PASS)
        self.history = self.comparer = Comparer(workspace, passes, at_head=grounds.at_head)
        self._digest_matches: dict[tuple[str, str], bool] = {}
        self._outside_failures: dict[TestKey, list[Execution]] = defaultdict(list)
        for row in grounds.outside:
            if row.outcome.failed and row.working_tree is Tree.CLEAN:
                self._outside_failures[row.key].append(row)

    @classmethod
    def of(cls, workspace: Workspace, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN) -> "Judge":
        return cls(workspace, grounds_for(workspace, presented, tree_at_best))

    @cached_property
    def _presented_tree(self) -> Tree:
        """The working tree's changes are in the comparison, so they do not count a second time here."""
        measured = self.workspace.tree if self.grounds.at_head else Tree.CLEAN
        return weakest_tree([measured, self.grounds.tree_at_best])

    @cached_property
    def _uncommitted_terms(self) -> str | None:
        """Claims are read from the working tree, and an edit there must not make a commit look better."""
        workspace = self.workspace
        naming = (CONFIG_PATH, *workspace.config.claims, *(workspace.config.subjects or [DEFAULT_SUBJECTS_PATH]))
        edited = workspace.uncommitted_inputs(naming) if self.grounds.at_head else []
        return next((f"{path} has uncommitted edits" for path in edited if path in self.comparer.presented.files), None)

    # One test

    def route(self, route: Route) -> RouteVerdict:
        key = route.key
        execution = self.rows.get(key) if key else None
        facts = self._facts(route, execution)
        verdict = decide(facts)
        return RouteVerdict(
            via=route.via,
            test=route.identity,
            path=route.path,
            case=route.case or None,
            state=verdict.state,
            row=verdict.row,
            current=verdict.current,
            detail=verdict.detail + self._remarks(route, verdict),
            changed=list(verdict.changed),
            changed_total=facts.difference.total if facts.difference else None,
            execution=execution,
            capped_by=verdict.capped_by,
            reproduce=self.workspace.runners.rerun(key) if key else None,
            remedy=self._remedy(route, verdict),
        )

    def _facts(self, route: Route, execution: Execution | None) -> Facts:
        if execution is None or execution.outcome is not Outcome.PASS:
            return Facts(route.path, route.runner is not None, execution)
        difference = self.comparer.difference(execution.commit, route.inputs)
        return Facts(
            test=route.path,
            owned=True,
            execution=execution,
            difference=difference,
            shallow=difference is None and self.workspace.git.is_shallow,
            digest_matches=self.digest_matches(execution),
            cannot_vouch=route.cannot_vouch or self._uncommitted_terms or self.comparer.why_cannot_vouch(route.inputs),
            presented_tree=self._presented_tree,
            later_failure=self._later_failure(execution),
        )

    def digest_matches(self, execution: Execution) -> bool:
        """An unedited file matches as it is on disk and as it is in git, which differ in line ends only."""
        path, checkout = execution.source, self.workspace.checkout
        if (path, execution.digest) not in self._digest_matches:
            forms = [self.comparer.presented] if path in checkout.changes else [checkout, checkout.committed]
            self._digest_matches[path, execution.digest] = path in self.comparer.presented.files and any(
                form.digest(path) == execution.digest for form in forms
            )
        return self._digest_matches[path, execution.digest]

    def _later_failure(self, execution: Execution) -> Execution | None:
        git, head = self.workspace.git, self.workspace.checkout.head or ""
        for failure in self._outside_failures.get(execution.key, ()):
            if git.contains(failure.commit, execution.commit) and git.contains(head, failure.commit):
                return failure
        return None

    def _remarks(self, route: Route, verdict: Verdict) -> str:
        if verdict.state is State.PROVEN or route.key is None or route.path is None:
            return ""
        if route.path not in self.comparer.presented.files:
            return f" {route.path} is not a file that git sees."
        file_row = self.rows.get(route.key._replace(case=""))
        alike = (file_row.unmatched or {}).get(route.case) if file_row else None
        if alike is not None:
            return f" Its file's latest run had no case {route.case}." + (f" Nearest: {few(alike)}." if alike else "")
        if verdict.changed and (links := self.comparer.inputs.lost_links(route.inputs)):
            return f" {few(links)} links out of the repository, where a change cannot be ruled out."
        return ""

    def _remedy(self, route: Route, verdict: Verdict) -> str | None:
        if verdict.state is State.PROVEN:
            return None
        if verdict.state is State.NO_TEST:
            return "name a test for it, then run `evidence-site run`"
        if verdict.state is State.UNRUNNABLE:
            return "correct the path, or give it a runner under [runners] in evidence.toml"
        if verdict.current:
            return f"run `evidence-site run {route.runner}` on a clean tree to prove it"
        uncommitted = self.workspace.dirty_paths
        if verdict.state is State.FAILING:
            return f"fix it, commit, then run `{RUN_NEEDED}`"
        if uncommitted and (verdict.row in (11, 12, 13, 14) or self.workspace.uncommitted_inputs(route.inputs)):
            return f"commit, then run `{RUN_NEEDED}`"
        return f"run `{RUN_NEEDED}`"

    # All the claims

    def _claim(self, claim: Claim) -> ClaimVerdict:
        routes = [self.route(route) for route in self.workspace.routes[claim.id]]
        state = aggregate(Part(route.state, carries_proof=True) for route in routes)
        deciding = min((route for route in routes if route.state is state), key=lambda route: route.current)
        place = self.workspace.claims.places[claim.id]
        return ClaimVerdict(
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
        )

    @cached_property
    def claims(self) -> dict[str, ClaimVerdict]:
        return {claim.id: self._claim(claim) for claim in self.workspace.claims.by_id.values()}

    @cached_property
    def report(self) -> Report:
        workspace, grounds, claims = self.workspace, self.grounds, list(self.claims.values())
        head, rows = workspace.checkout.head, self.rows.values()
        return Report(
            head=head,
            working_tree=workspace.tree,
            presented=Presented(
                revision=head if head and grounds.at_head else WORKING_TREE,
                tree=weakest_tree([workspace.tree, grounds.tree_at_best]),
                uncommitted=list(grounds.uncommitted) or None,
            ),
            ledger=LedgerSummary(
                path=workspace.config.ledger,
                present=bool(rows),
                exists=grounds.ledger is not None,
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
        )


def _as_typed(paths: tuple[str, ...]) -> str | list[str] | None:
    return paths[0] if len(paths) == 1 else list(paths) or None
