"""What a branch does to the claims: its merge base against the working tree."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from evidence_site.assess.assessing import assessment_of
from evidence_site.assess.changes import Comparer
from evidence_site.assess.judge import Judge
from evidence_site.assess.sources import UnclearedChanges
from evidence_site.assess.weakening import Weakening
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.quotes import quotes_of
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.choosing import Choice
from evidence_site.model import limits
from evidence_site.model.branch import BranchDiff, ClaimChange, DocumentChange
from evidence_site.model.claims import PLANNED, Claim
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import join_test, matches
from evidence_site.model.remarks import NO_CHECKS
from evidence_site.model.specs import SpecVerdict, Standing
from evidence_site.model.states import State
from evidence_site.model.strength import CHALLENGES_PATH, Strength, StrengthKind
from evidence_site.model.subjects import Route
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import few, short
from evidence_site.project.challenges import parse_challenges
from evidence_site.project.checkout import Commit
from evidence_site.project.documents.parsed import spelling
from evidence_site.project.ledger import read_ledger
from evidence_site.project.outlines import outline_of


def diff_branch(judge: Judge, choice: Choice | None, base: str) -> BranchDiff:
    workspace, assessment = judge.workspace, assessment_of(judge, choice)
    verdicts = assessment.claims
    merge_base = _merge_base(workspace, base)
    (before, routes_before), after = _claims_at(workspace, merge_base), workspace.claims.by_id
    rows_before = _rows_at(workspace, merge_base)
    branch = _Branch(judge, merge_base, before.values())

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
        alerts = list(_weakenings(old, new, unwatched)) if old and old.guaranteed else []
        if old and new and old.guaranteed and _allows_more_skips(routes_before[claim_id], routes):
            alerts.append("it allows more of its cases to be skipped")
        if old and new and old.guaranteed:
            alerts += _lost_links(workspace, routes_before[claim_id], routes)
            kept = {route.key for route in routes_before[claim_id]}
            alerts += branch.weakening.of_tests([route.key for route in routes if route.key and route.key in kept])
            alerts += branch.weakening.of_source(new) if old.claim == new.claim else ()
            alerts += branch.fallen_strength(verdicts[claim_id], rows_before) if touched else ()
            alerts += ["it skips cases that it did not"] if new_skips and not any("skip" in a for a in alerts) else ()
        if old and new and not (alerts or new_skips or claim_id in affected or claim_id in reworded):
            continue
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
    proved_again = [claim_id for claim_id in affected if choice and verdicts[claim_id].green]
    unproved = (
        verdicts[claim_id]
        for claim_id in [*added, *affected]
        if not (choice and verdicts[claim_id].state is State.PROVEN)
    )
    to_prove = (route for claim in unproved for route in claim.routes)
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
        proved_again=proved_again,
        documents=[*branch.document_changes(assessment.specs)],
    )


class _Branch:
    def __init__(self, judge: Judge, merge_base: str, claims_before: Iterable[Claim]) -> None:
        workspace = judge.workspace
        self._judge, self._comparer = judge, Comparer(workspace.config, workspace.edits, [merge_base], at_head=False)
        self._changes = self._comparer.changes[merge_base]
        self._then, self._claims_before = Inputs(self._changes.then), [*claims_before]
        self.weakening = Weakening(self._then, workspace.inputs, workspace.runners)
        self._uncleared_changes = {
            r.name: UnclearedChanges(workspace.config, self._comparer, self._changes, r) for r in workspace.runners
        }

    def fallen_strength(self, claim: ClaimVerdict, rows_before: dict[TestKey, Execution]) -> Iterator[str]:
        then, now = self._strengths_before.get(claim.id), claim.strength
        if now.is_weak and not (then and then.is_weak):
            yield f"its strength is now {now.text}"
        elif (
            then
            and then.kind is now.kind is StrengthKind.NOTICES
            and now.noticed * then.tried < then.noticed * now.tried
        ):
            yield from [f"its strength fell from “{then.text}” to “{now.text}”"] if now.noticed < then.noticed else ()
        was_idle = all((key := route.test_key) in rows_before and rows_before[key].no_checks for route in claim.routes)
        if not was_idle and any(remark.kind == NO_CHECKS and not remark.parts for remark in claim.remarks):
            yield "no check runs in its tests"

    @cached_property
    def _strengths_before(self) -> dict[str, Strength]:
        with suppress(Refused):
            stored = parse_challenges(self._changes.then.read(CHALLENGES_PATH), CHALLENGES_PATH)
            return {result.claim: result.strength for result in stored.results}
        return {}

    def document_changes(self, specs: Sequence[SpecVerdict]) -> Iterator[DocumentChange]:
        for spec in (spec for spec in specs if not spec.imported and spec.path in self._changes.paths):
            then, now = self._then.document(spec.path), self._comparer.inputs.document(spec.path)
            said, says = ({spelling(one.text) for one in document.statements} for document in (then, now))
            gone = [one.text for one in then.statements if one.level and spelling(one.text) not in says]
            for one in (one for one in spec.requirements if spelling(one.text) not in said):
                before = next(iter(difflib.get_close_matches(one.text, gone[:200], 1)), None)
                yield DocumentChange(path=spec.path, line=one.line, text=one.text, before=before, standing=one.standing)
            for section in spec.sections if then.statements else ():
                if section.anchor.lower() not in then.by_anchor and not section.claims:
                    yield DocumentChange(path=spec.path, text=section.title, section=section.anchor)
        yield from self._left_open(specs)

    def _left_open(self, specs: Sequence[SpecVerdict]) -> Iterator[DocumentChange]:
        """Requirements that are as they were, and whose claims are not."""
        quotes = (
            one for claim in self._claims_before if claim.status != PLANNED for one in quotes_of(claim, self._then)
        )
        quoted = {(q.part.path, spelling(q.document.statements[place].text)) for q in quotes for place in q.places}
        for spec in specs if quoted else ():
            still_said = (one for one in spec.requirements if (spec.path, spelling(one.text)) in quoted)
            for one in (one for one in still_said if one.standing is Standing.OPEN):
                yield DocumentChange(
                    path=spec.path, line=one.line, text=one.text, before=one.text, standing=one.standing
                )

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
    return (
        claim.status,
        set(claim.source),
        set(claim.implementation),
        {(r.path, r.case) for r in routes},
        skips,
        claim.rests_on,
    )


def _unwatched(before: Sequence[Route], after: Sequence[Route]) -> list[str]:
    """Inputs that it had and has no longer, its runner's too. A change of test is reported by itself."""
    tests = {route.path for route in before}
    # A quote that was edited is a rewording, and one that takes a section's place is more exact.
    quoted = {part.path for path in after[0].inputs if (part := FilePart.of(path)) and part.quote}
    had = [path for path in before[0].inputs if path not in tests and _wholes(path)[-1] not in quoted]
    had = [part.path if (part := FilePart.of(path)) and part.quote else path for path in had]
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
    if new.allow_no_checks > old.allow_no_checks:
        yield "it now allows a test with no checks"
    if lost := [child for child in old.rests_on if child not in new.rests_on]:
        yield f"it no longer rests on {few(lost)}"
    if len(new.breaks) < len(old.breaks) or new.challenge < old.challenge:
        yield "it is challenged with fewer breaks"
    if unwatched:
        yield f"it no longer watches {few(unwatched)}"
