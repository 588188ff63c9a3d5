"""Compares a branch with its merge base, and says what it does to the claims. This is what `diff` shows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from evidence_site.assess.assessing import assessment_of, judge_for
from evidence_site.assess.branch_tests import HeldGuarantees, review_changes
from evidence_site.assess.changes import Comparer
from evidence_site.assess.document_changes import edits_of_document, left_open, removed_with_document, required_texts
from evidence_site.assess.judge import Judge
from evidence_site.assess.records import JudgedRecords
from evidence_site.assess.reviews import Reviews
from evidence_site.assess.sources import UnclearedChanges
from evidence_site.assess.weakening import (
    ClaimWithTests,
    Weakening,
    allows_more_skips,
    no_longer_watched,
    weaker_settings,
)
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.promises import Promises, statements_of
from evidence_site.catalog.quotes import Specifications
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.choosing import Choice, choose
from evidence_site.frozen.entries import summaries_of
from evidence_site.model import limits
from evidence_site.model.archive import CommitRange
from evidence_site.model.assessment import Assessment
from evidence_site.model.branch import BranchDiff, ClaimChange, DocumentChange
from evidence_site.model.comparing import compare
from evidence_site.model.config import CONFIG_PATH
from evidence_site.model.errors import EvidenceError, Missing, Refused
from evidence_site.model.gate import Guard, weakened
from evidence_site.model.ledger import Execution, Ledger, TestKey
from evidence_site.model.remarks import NO_CHECKS
from evidence_site.model.replays import ReplayOutcome
from evidence_site.model.strength import CHALLENGES_PATH, Strength, StrengthKind
from evidence_site.model.subjects import Route
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import few, short
from evidence_site.project.baseline import read_baseline
from evidence_site.project.challenges import parse_challenges
from evidence_site.project.change_detection import same_wording
from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.git_scratch import checked_out
from evidence_site.project.ledger import read_ledger


def diff_branch(judge: Judge, choice: Choice | None, base: str) -> BranchDiff:
    """Compare the working tree with the merge base of `base` and HEAD. `choice` is the CI run, if one was given."""
    workspace, assessment = judge.workspace, assessment_of(judge, choice)
    merge_base = _merge_base(workspace.checkout, base)
    at_base = _workspace_at(workspace.checkout, merge_base)
    branch = _Branch(judge, assessment, merge_base, at_base)
    added = [claim_id for claim_id in branch.after if claim_id not in branch.before]
    of_components = statements_of(assessment.report.components or ())
    reviews = Reviews(workspace.declarations, workspace.checkout, workspace.inputs, of_components)
    diff = BranchDiff(
        base=base,
        merge_base=merge_base,
        added=added,
        removed=[claim_id for claim_id in branch.before if claim_id not in branch.after],
        reworded=branch.reworded,
        affected=branch.affected,
        weakened=branch.weakened,
        retargeted=branch.retargeted,
        newly_skipped=[claim_id for claim_id, change in branch.claims.items() if change.new_skips],
        commands=[],
        claims=branch.claims,
        proved_again=[claim_id for claim_id in branch.affected if choice and assessment.claims[claim_id].green],
        documents=[*branch.document_changes()],
        reviews=[*review_changes(branch.changes.then, workspace.checkout, reviews)],
        orphaned_reviews=reviews.orphans,
    )
    if at_base:
        then = _compare_verdicts(diff, workspace, choice, assessment)
        of_components_then = of_components | statements_of((then and then.report.components) or ())
        promises = Promises(at_base.claims, at_base.inputs, of_components_then)
        held = HeldGuarantees(judge, branch.changes, at_base.declarations, promises, reviews)
        held.add_to(diff, assessment.claims)
        diff.weakened_settings = [
            *weaker_settings(at_base.declarations, workspace.declarations),
            *_weaker_baseline(at_base, assessment),
        ]
    to_prove = dict.fromkeys([*added, *branch.affected, *diff.unchecked])
    commands = (command for claim_id in to_prove for command in _runs_needed(assessment.claims[claim_id]))
    diff.commands = list(dict.fromkeys(commands))
    return diff


def _runs_needed(claim: ClaimVerdict) -> list[str]:
    """Return the command that runs each of a claim's tests that needs a run. All need one while an earlier, approved
    version of a test has yet to be run on today's code.
    """
    awaits_replay = claim.replay is not None and claim.replay.outcome is ReplayOutcome.NOT_RUN
    return [route.reproduce for route in claim.routes if route.reproduce and (awaits_replay or not route.current)]


def _weaker_baseline(at_base: Workspace, now: Assessment) -> Iterator[str]:
    """Yield a phrase that names the guarantees which the CI gate's baseline protects less than it did at the git merge
    base.
    """
    try:
        before = read_baseline(at_base.snapshot, at_base.config.baseline)
    except EvidenceError:
        before = {}
    # A guarantee that it does not list at all still fails the gate if a run speaks against it.
    unlisted = {claim.id: Guard.SUPPORTED for claim in at_base.claims.by_id.values() if claim.guaranteed}
    before = {**unlisted, **before}
    after = now.baseline or {}
    if less := [claim_id for claim_id in weakened(before, after) if claim_id in after]:
        yield f"the baseline now allows {few(less, 10)} to be unsupported"


def _compare_verdicts(
    diff: BranchDiff, workspace: Workspace, choice: Choice | None, now: Assessment
) -> Assessment | None:
    """Judge the merge base in a scratch checkout, and list each claim whose verdict there is not today's.

    Returns the verdicts of the merge base, or None if it cannot be judged.
    """
    try:
        with checked_out(workspace.git, diff.merge_base, own_history_only=False) as scratch:
            then = _assess_base(Workspace(Checkout(scratch)).as_of(workspace.today), workspace, choice)
    except EvidenceError as error:
        diff.not_compared = " ".join(str(error).split())
        return None
    span = CommitRange(after=diff.merge_base, until=workspace.checkout.require_head())
    diff.verdicts = compare(span, summaries_of(then.report.all_claims), summaries_of(now.report.all_claims)).changed
    diff.base_has_results = then.report.ledger.present
    return then


def _assess_base(base: Workspace, branch: Workspace, offered: Choice | None) -> Assessment:
    if offered:
        choice = choose(base.checkout, offered.others)
        return assessment_of(judge_for(base, choice), choice)
    if base.config.ledger in base.checkout.files:
        return assessment_of(Judge.of(base))
    # A ledger that is not committed is the same file on both branches. Only its earlier runs speak for the base.
    ledger = read_ledger(branch.checkout, branch.config.ledger) or Ledger.empty()
    earlier = base.git.contained_in("HEAD", base.git.known_commits(row.commit for row in ledger.executions))
    later = {row.key for row in ledger.executions if row.commit not in earlier}
    return assessment_of(Judge(base, JudgedRecords(ledger.without(later))))


class _Branch:
    """Works out what the current git branch changes about each claim. `claims` holds those that it touches in any
    way.
    """

    def __init__(self, judge: Judge, assessment: Assessment, merge_base: str, at_base: Workspace | None) -> None:
        workspace = judge.workspace
        self._judge, self._assessment, self._ledger_path = judge, assessment, workspace.config.ledger
        self._comparer = Comparer(workspace.config, workspace.edits, [merge_base], at_head=False)
        self.changes = self._comparer.changes[merge_base]
        self._then = at_base.inputs if at_base else Inputs(self.changes.then)
        self._specs_before = at_base.spec_paths() if at_base else []
        self._documents_before = Specifications(at_base.config.specs if at_base else (), self._then)
        self._weakening = Weakening(self._then, workspace.inputs)
        self._uncleared_changes = {
            runner.name: UnclearedChanges(workspace.config, self._comparer, self.changes, runner)
            for runner in workspace.runners
        }
        self.before, self.after = (
            _claims_of(at_base.declarations) if at_base else {},
            _claims_of(workspace.declarations),
        )
        self.claims: dict[str, ClaimChange] = {}
        self.reworded: list[str] = []
        self.affected: list[str] = []
        self.weakened: list[str] = []
        self.retargeted: list[str] = []
        for claim_id, new in self.after.items():
            self._compare(self.before.get(claim_id), new)
        for claim_id, (old, _) in self.before.items():
            if claim_id not in self.after:
                alerts = ["the guarantee was removed"] if old.guaranteed else []
                self.claims[claim_id] = ClaimChange(before=old.claim, status=old.status, changed=[], alerts=alerts)
                if alerts:
                    self.weakened.append(claim_id)

    def _compare(self, old: ClaimWithTests | None, new: ClaimWithTests) -> None:
        verdict = self._assessment.claims[new.claim.id]
        changed, observed, uncleared = self._effects_on(new.routes)
        change = ClaimChange(
            before=old.claim.claim if old else None,
            after=verdict.claim,
            status=verdict.status,
            state=verdict.state,
            verdict=verdict.verdict,
            changed=changed,
            observed=observed or None,
            uncleared=uncleared[: limits.UNCLEARED_PATHS] or None,
            alerts=[],
            new_skips=_new_skips(verdict, self._rows_before, touched=bool(changed) or not old) or None,
            remarks=verdict.remarks or None,
        )
        if old is None or self._classify(old, new, change):
            self.claims[verdict.id] = change

    def _classify(self, old: ClaimWithTests, new: ClaimWithTests, change: ClaimChange) -> bool:
        """Add a claim that exists both at the merge base and on the branch to the list for each kind of change that it
        has, and return whether it has any.
        """
        claim_id = new.claim.id
        is_reworded = not same_wording(old.claim.claim, new.claim.claim)
        if is_reworded:
            self.reworded.append(claim_id)
        is_redefined = _definition(old) != _definition(new) or no_longer_watched(old.routes, new.routes)
        is_affected = bool(change.changed or change.uncleared or is_redefined)
        if is_affected:
            self.affected.append(claim_id)
        if old.claim.guaranteed:
            change.alerts = self._alerts(old, new, change)
            if change.alerts:
                self.weakened.append(claim_id)
            if set(old.claim.test) - set(new.claim.test):
                self.retargeted.append(claim_id)
                change.alerts.append(f"its test was {few(old.claim.test)}, and is now {few(new.claim.test) or 'none'}")
        return is_reworded or is_affected or bool(change.alerts or change.new_skips)

    def _alerts(self, old: ClaimWithTests, new: ClaimWithTests, change: ClaimChange) -> list[str]:
        alerts = [*self._weakening.of(old, new)]
        if change.changed:
            alerts += self._fallen_strength(self._assessment.claims[new.claim.id])
        if change.new_skips and not allows_more_skips(old.routes, new.routes):
            alerts.append("it skips cases that it did not")
        return alerts

    def _fallen_strength(self, claim: ClaimVerdict) -> Iterator[str]:
        then, now = self._strengths_before.get(claim.id), claim.strength
        if now.is_weak and not (then and then.is_weak):
            yield f"its strength is now {now.text}"
        elif then and _notices_less(then, now):
            yield f"its strength fell from “{then.text}” to “{now.text}”"
        rows = [self._rows_before.get(route.test_key) if route.test_key else None for route in claim.routes]
        was_unchecked = all(row and row.no_checks for row in rows)
        if not was_unchecked and any(remark.kind == NO_CHECKS and not remark.parts for remark in claim.remarks):
            yield "no check runs in its tests"

    @cached_property
    def _rows_before(self) -> dict[TestKey, Execution]:
        with suppress(Refused):
            if ledger := read_ledger(self.changes.then, self._ledger_path):
                return ledger.by_key()
        return {}

    @cached_property
    def _strengths_before(self) -> dict[str, Strength]:
        with suppress(Refused):
            stored = parse_challenges(self.changes.then.read(CHALLENGES_PATH), CHALLENGES_PATH)
            return {result.claim: result.strength for result in stored.results}
        return {}

    def document_changes(self) -> Iterator[DocumentChange]:
        """Yield the requirements that the branch adds, rewords, removes or leaves without a claim."""
        specs, now = self._assessment.specs, self._comparer.inputs
        required = required_texts(specs)
        for spec in specs:
            # The settings choose a document's keywords.
            if not spec.imported and (spec.path in self.changes.paths or CONFIG_PATH in self.changes.paths):
                then, earlier = self._then.document(spec.path), self._documents_before.requirements_of(spec.path).found
                yield from edits_of_document(spec, then, now.document(spec.path), earlier, required)
        for path in sorted({*self._specs_before} - {spec.path for spec in specs}):
            yield from removed_with_document(path, self._documents_before.requirements_of(path).found, required)
        yield from left_open(specs, (claim for claim, _ in self.before.values()), self._then)

    def _effects_on(self, routes: Sequence[Route]) -> tuple[list[str], list[str], list[str]]:
        """Return what the branch changes for a claim's tests: the changed files that they depend on, those of them
        known only from tracing, and other changes that may matter.
        """
        changed, observed, uncleared = set[str](), set[str](), set[str]()
        for route in routes:
            reach = self._judge.reach(route)
            difference = self._comparer.difference(self.changes, route.inputs, reach)
            changed.update(difference.inputs)
            observed.update(difference.observed)
            if route.runner:
                uncleared.update(self._uncleared_changes[route.runner].uncleared(reach))
        return sorted(changed), sorted(observed), sorted(uncleared - changed)


def _merge_base(checkout: Checkout, base: str) -> str:
    git = checkout.git
    deepen = " This clone is shallow: run `git fetch --unshallow`." if git.is_shallow else ""
    commit = git.resolve(base)
    if commit is None:
        raise Missing(f"{base!r} is not a branch, tag or commit in this clone. Fetch it, or check its name.{deepen}")
    merge_base = git.merge_base(commit, checkout.require_head())
    if merge_base is None:
        raise Missing(f"{base!r} and HEAD share no history.{deepen}")
    return merge_base


def _claims_of(declared: Declarations) -> dict[str, ClaimWithTests]:
    return {name: ClaimWithTests(claim, declared.routes[name]) for name, claim in declared.claims.by_id.items()}


def _workspace_at(checkout: Checkout, commit: str) -> Workspace | None:
    """Open the repository as of a commit, or return None if it had no claims then."""
    try:
        workspace = Workspace(checkout, Commit(checkout, commit))
        return workspace if workspace.declarations.claims.by_id else None
    except Missing:
        return None
    except Refused as error:
        raise Refused(f"The claims at the merge base, {short(commit)}, cannot be read:\n{error}") from None


def _notices_less(then: Strength, now: Strength) -> bool:
    """Return whether a claim's tests catch fewer mutants (deliberate faults in the code) than they did, both in number
    and as a share.
    """
    if not then.kind is now.kind is StrengthKind.NOTICES:
        return False
    return now.noticed < then.noticed and now.noticed * then.tried < then.noticed * now.tried


def _new_skips(claim: ClaimVerdict, rows_before: Mapping[TestKey, Execution], *, touched: bool) -> list[str]:
    """Return the claim's skipped cases that are not known to have been skipped at the merge base.

    Where the base has no result to compare with, all skips of a claim that the branch `touched` may be new.
    """
    found: list[str] = []
    for run in filter(None, (route.execution for route in claim.routes)):
        earlier = rows_before.get(run.key)
        if not (earlier or touched):
            continue
        known = {case for skips in (earlier and earlier.skips) or () for case in skips.cases}
        for skips in run.skips or ():
            found += (str(skips.model_copy(update={"cases": [case]})) for case in skips.cases if case not in known)
    return list(dict.fromkeys(found))


def _definition(declared: ClaimWithTests) -> tuple[object, ...]:
    """Return all that defines a claim other than its wording, in a form that can be compared."""
    claim, routes = declared
    tests, skips = {(route.path, route.case) for route in routes}, {route.allowed_skips for route in routes}
    return claim.status, set(claim.source), set(claim.implementation), tests, skips, claim.rests_on
