"""What a branch does to the claims: its merge base against the working tree."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import Missing, Refused
from evidence_site.model.branch import BranchDiff, ClaimChange
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import matches, split_test
from evidence_site.model.report import ClaimVerdict
from evidence_site.model.subjects import Route
from evidence_site.model.words import few, short
from evidence_site.repository.checkout import Commit
from evidence_site.repository.ledger import read_ledger
from evidence_site.verdicts.changes import Comparer
from evidence_site.verdicts.judge import Judge


def diff_branch(judge: Judge, base: str) -> BranchDiff:
    workspace = judge.workspace
    merge_base = _merge_base(workspace, base)
    (before, routes_before), after = _claims_at(workspace, merge_base), workspace.claims.by_id
    rows_before = _rows_at(workspace, merge_base)
    comparer = Comparer(workspace, [merge_base], at_head=False)

    changes: dict[str, ClaimChange] = {}
    reworded, affected, weakened, retargeted = [], [], [], []
    for claim_id in {**after, **before}:
        old, new = before.get(claim_id), after.get(claim_id)
        routes = workspace.routes.get(claim_id, ())
        difference = comparer.difference(merge_base, routes[0].inputs) if routes else None
        changed = list(difference.inputs) if difference else []
        unwatched = _unwatched(old, routes_before[claim_id], routes) if old and new else []
        touched = bool(changed) or not old
        new_skips = _new_skips(judge.claims[claim_id], rows_before, touched=touched) if new else []
        if old and new:
            if old.claim != new.claim:
                reworded.append(claim_id)
            if changed or unwatched or _terms(old, routes_before[claim_id]) != _terms(new, routes):
                affected.append(claim_id)
            elif old.claim == new.claim and not new_skips:
                continue
        alerts = list(_weakenings(old, new, unwatched)) if old and old.guaranteed else []
        if old and new and old.guaranteed and _allows_more_skips(routes_before[claim_id], routes):
            alerts.append("it allows more of its cases to be skipped")
        if alerts:
            weakened.append(claim_id)
        if old and new and old.guaranteed and set(old.test) - set(new.test):
            retargeted.append(claim_id)
            alerts.append(f"its test was {few(old.test)}, and is now {few(new.test) or 'none'}")
        changes[claim_id] = ClaimChange(
            before=old.claim if old else None,
            after=new.claim if new else None,
            status=(new or before[claim_id]).status,
            state=judge.claims[claim_id].state if new else None,
            changed=changed,
            alerts=alerts,
            new_skips=new_skips or None,
            remarks=judge.claims[claim_id].remarks or None if new else None,
        )

    added = [claim_id for claim_id in after if claim_id not in before]
    to_prove = (route for claim_id in [*added, *affected] for route in judge.claims[claim_id].routes)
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
    return claim.status, set(claim.source), set(claim.implementation), set(claim.test), skips


def _unwatched(old: Claim, before: Sequence[Route], after: Sequence[Route]) -> list[str]:
    """Inputs that it had and has no longer, its runner's too. A change of test is reported by itself."""
    tests = {split_test(test)[0] for test in old.test}
    had = [path for path in before[0].inputs if path not in tests]
    return [path for path in had if not any(matches(kept, path) for kept in after[0].inputs)]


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
