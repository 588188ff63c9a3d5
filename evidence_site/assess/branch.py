"""What a branch does to the claims: its merge base against the working tree."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from evidence_site.assess.assessing import assessment_of
from evidence_site.assess.changes import Comparer
from evidence_site.assess.judge import Judge
from evidence_site.assess.sources import UnclearedChanges
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.choosing import Choice
from evidence_site.model import limits
from evidence_site.model.branch import BranchDiff, ClaimChange
from evidence_site.model.claims import Claim
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import join_test, matches
from evidence_site.model.subjects import Route
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import few, short
from evidence_site.project.checkout import Commit
from evidence_site.project.ledger import read_ledger
from evidence_site.project.outlines import outline_of


def diff_branch(judge: Judge, choice: Choice | None, base: str) -> BranchDiff:
    workspace, verdicts = judge.workspace, assessment_of(judge, choice).claims
    merge_base = _merge_base(workspace, base)
    (before, routes_before), after = _claims_at(workspace, merge_base), workspace.claims.by_id
    rows_before = _rows_at(workspace, merge_base)
    branch = _Branch(judge, merge_base)

    changes: dict[str, ClaimChange] = {}
    reworded, affected, weakened, retargeted = [], [], [], []
    for claim_id in {**after, **before}:
        old, new = before.get(claim_id), after.get(claim_id)
        routes = workspace.routes.get(claim_id, ())
        changed, observed, uncleared = branch.effects_on(routes)
        unwatched = _unwatched(routes_before[claim_id], routes) if old and new else []
        touched = bool(changed) or not old
        new_skips = _new_skips(verdicts[claim_id], rows_before, touched=touched) if new else []
        if old and new:
            if old.claim != new.claim:
                reworded.append(claim_id)
            if changed or uncleared or unwatched or _terms(old, routes_before[claim_id]) != _terms(new, routes):
                affected.append(claim_id)
            elif old.claim == new.claim and not new_skips:
                continue
        alerts = list(_weakenings(old, new, unwatched)) if old and old.guaranteed else []
        if old and new and old.guaranteed and _allows_more_skips(routes_before[claim_id], routes):
            alerts.append("it allows more of its cases to be skipped")
        if old and new and old.guaranteed:
            alerts += _lost_links(workspace, routes_before[claim_id], routes)
        if alerts:
            weakened.append(claim_id)
        if old and new and old.guaranteed and set(old.test) - set(new.test):
            retargeted.append(claim_id)
            alerts.append(f"its test was {few(old.test)}, and is now {few(new.test) or 'none'}")
        changes[claim_id] = ClaimChange(
            before=old.claim if old else None,
            after=new.claim if new else None,
            status=(new or before[claim_id]).status,
            state=verdicts[claim_id].state if new else None,
            changed=changed,
            observed=observed or None,
            uncleared=uncleared[: limits.UNCLEARED_PATHS] or None,
            alerts=alerts,
            new_skips=new_skips or None,
            remarks=verdicts[claim_id].remarks or None if new else None,
        )

    added = [claim_id for claim_id in after if claim_id not in before]
    to_prove = (route for claim_id in [*added, *affected] for route in verdicts[claim_id].routes)
    return BranchDiff(
        base=base,
        merge_base=merge_base,
        added=added,
        removed=[claim_id for claim_id in before if claim_id not in after],
        reworded=reworded,
        affected=affected,
        weakened=weakened,
        retargeted=retargeted,
        newly_skipped=[claim_id for claim_id, change in changes.items() if change.new_skips],
        commands=list(dict.fromkeys(route.reproduce for route in to_prove if route.reproduce)),
        claims=changes,
    )


class _Branch:
    def __init__(self, judge: Judge, merge_base: str) -> None:
        workspace = judge.workspace
        self._judge, self._comparer = judge, Comparer(workspace, [merge_base], at_head=False)
        self._changes = self._comparer.changes[merge_base]
        self._uncleared_changes = {
            r.name: UnclearedChanges(workspace, self._comparer, self._changes, r) for r in workspace.runners
        }

    def effects_on(self, routes: Sequence[Route]) -> tuple[list[str], list[str], list[str]]:
        """The inputs that it changes, those of them that only a reach names, and what else may matter."""
        changed, observed, uncleared = set[str](), set[str](), set[str]()
        for route in routes:
            reach = self._judge.reach(route)
            difference = self._comparer.difference(self._changes, route.inputs, reach)
            changed.update(difference.inputs)
            observed.update(difference.observed)
            uncleared.update(self._uncleared_changes[route.runner].uncleared(reach) if route.runner else ())
        return sorted(changed), sorted(observed), sorted(uncleared - changed)


def _merge_base(workspace: Workspace, base: str) -> str:
    git = workspace.git
    deepen = " This clone is shallow: run `git fetch --unshallow`." if git.is_shallow else ""
    commit = git.resolve(base)
    if commit is None:
        raise Missing(f"{base!r} is no branch, tag or commit here. Fetch it, or check its name.{deepen}")
    merge_base = git.merge_base(commit, workspace.checkout.require_head())
    if merge_base is None:
        raise Missing(f"{base!r} and HEAD share no history.{deepen}")
    return merge_base


def _claims_at(workspace: Workspace, commit: str) -> tuple[dict[str, Claim], dict[str, list[Route]]]:
    try:
        then = Workspace(workspace.checkout, Commit(workspace.checkout, commit))
        return then.claims.by_id, then.routes
    except Missing:
        return {}, {}
    except Refused as error:
        raise Refused(f"The claims at the merge base, {short(commit)}, cannot be read:\n{error}") from None


def _rows_at(workspace: Workspace, commit: str) -> dict[TestKey, Execution]:
    with suppress(Refused):
        if ledger := read_ledger(Commit(workspace.checkout, commit), workspace.config.ledger):
            return ledger.by_key()
    return {}


def _new_skips(claim: ClaimVerdict, rows_before: dict[TestKey, Execution], *, touched: bool) -> list[str]:
    """Where the base has no row to compare with, the skips of a claim that the branch touches may all be new."""
    found: list[str] = []
    for run in filter(None, (route.execution for route in claim.routes)):
        earlier = rows_before.get(run.key)
        known = {case for skips in (earlier and earlier.skips) or () for case in skips.cases}
        for skips in (run.skips or ()) if earlier or touched else ():
            found += (str(skips.model_copy(update={"cases": [case]})) for case in skips.cases if case not in known)
    return list(dict.fromkeys(found))


def _allows_more_skips(before: Sequence[Route], after: Sequence[Route]) -> bool:
    allowed = {route.identity: route.allowed_skips for route in before}
    for route in after:
        then, now = allowed.get(route.identity, True), route.allowed_skips
        if then is not True and (now is True or not set(now or ()) <= set(then or ())):
            return True
    return False


def _terms(claim: Claim, routes: Sequence[Route]) -> tuple[object, ...]:
    skips = {route.allowed_skips for route in routes}
    return claim.status, set(claim.source), set(claim.implementation), {(r.path, r.case) for r in routes}, skips


def _unwatched(before: Sequence[Route], after: Sequence[Route]) -> list[str]:
    """Inputs that it had and has no longer, its runner's too. A change of test is reported by itself."""
    tests = {route.path for route in before}
    had = [path for path in before[0].inputs if path not in tests]
    return [path for path in had if not any(matches(kept, p) for kept in after[0].inputs for p in _wholes(path))]


def _wholes(pattern: str) -> tuple[str, ...]:
    return (pattern, part.path) if (part := FilePart.of(pattern)) else (pattern,)


def _lost_links(workspace: Workspace, before: Sequence[Route], after: Sequence[Route]) -> list[str]:
    """A link that went with its test to a new name or file is not lost."""
    kept = {route.key for route in after if route.key and not route.unlinked}
    gone = [route.key for route in before if route.linked_at and route.key and route.key not in kept]
    if len(gone) <= len(kept - {route.key for route in before}):
        files = workspace.checkout.files
        gone = [key for key in gone if key.path in files and _is_declared(workspace, key)]
    return [f"it lost its `evidence-proves:` link to {few([join_test(k.path, k.case) for k in gone])}"] if gone else []


def _is_declared(workspace: Workspace, key: TestKey) -> bool:
    outline = outline_of(key.path, workspace.checkout.read(key.path) or b"")
    return not key.case or bool(outline and key.case in outline.by_name)


def _weakenings(old: Claim, new: Claim | None, unwatched: list[str]) -> Iterator[str]:
    if new is None:
        yield "the guarantee was removed"
        return
    if not new.guaranteed:
        yield f"it was guaranteed, and is now {new.status}"
    if set(new.test) < set(old.test):
        yield "it names fewer tests"
    if unwatched:
        yield f"it no longer watches {few(unwatched)}"
