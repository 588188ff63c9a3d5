"""Judges each claim from its own tests, the remarks on it, and the claims that it rests on."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from evidence_site.assess.accepted_tests import AcceptedTests
from evidence_site.assess.implementations import misses, suggest_implementation
from evidence_site.assess.judge import Judge
from evidence_site.assess.replay_results import RUN_THE_REPLAY, Replayed, judge_replays
from evidence_site.assess.reviews import Reviewed, Reviews
from evidence_site.assess.strengths import Strengths
from evidence_site.assess.unwatched_code import UnwatchedCode
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.imports import OUT_OF_STEP
from evidence_site.catalog.promises import statements_of
from evidence_site.model.aggregating import Aggregator
from evidence_site.model.claims import COMPONENT_MARK, PLANNED, REJECTED, Claim
from evidence_site.model.deciding import Reason
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.remarks import (
    NEEDS_REVIEW,
    NO_CHECK_RAN,
    NO_CHECKS,
    ONLY_PLANNED,
    STRENGTH,
    WITHDRAWN,
    needs_review,
    run_remarks,
    strength_remarks,
)
from evidence_site.model.report import ComponentVerdict
from evidence_site.model.states import State
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.subjects import Kind, Route
from evidence_site.model.verdicts import ClaimVerdict, MemberVerdict, Remark, RouteVerdict, Verdict
from evidence_site.model.words import few

# A run spoke against the test: it failed, was skipped, or was left out.
_BROKEN = {Reason.FAILED, Reason.UNSTARTED, Reason.SKIPPED, Reason.CASES_SKIPPED, Reason.PARTIAL, Reason.LEFT_OUT}
_BROKEN |= {Reason.JOB_ABSENT, Reason.OFF_DISK, Reason.OTHER_COPY, Reason.UNLINKED}
_BROKEN_WORDS = {reason.word for reason in _BROKEN}
_REMEDIES = {
    OUT_OF_STEP: "make the claim agree with the file that it was imported from, as described above",
    STRENGTH: "make its tests check the code, commit, then run `evidence-site challenge {}`",
    NO_CHECKS: "give its test an assertion, or set `allow_no_checks: true` on the claim",
    NEEDS_REVIEW: "read the claim and its tests, and if the tests check what it says, run `evidence-site review {}`",
}


class ClaimJudge:
    """Computes the verdict of every claim. The results are in `verdicts`, by id, with those of included repositories
    (components).
    """

    def __init__(self, declared: Declarations, judge: Judge, components: Sequence[ComponentVerdict]) -> None:
        self._declared, self._judge = declared, judge
        records, claims = judge.records, declared.claims
        self._strengths = Strengths(declared, judge.edits, at_head=records.at_head, carried=records.challenges)
        self.reviews = Reviews(declared, judge.edits.checkout, judge.comparer.inputs, statements_of(components))
        self._accepted = AcceptedTests(declared, judge, self.reviews)
        self._supports: dict[str, list[str]] = defaultdict(list)
        for claim_id, claim in claims.by_id.items():
            for child in claim.rests_on:
                self._supports[child].append(claim_id)

        self.aggregator = Aggregator()
        self.verdicts: dict[str, ClaimVerdict] = {}
        self._unwatched = UnwatchedCode(declared, judge.comparer.inputs, judge.edits, self.verdicts)
        for verdict in (claim for component in components for claim in component.claims):
            above = self._supports.get(verdict.id)
            linked = {"supports": [*verdict.supports, *above]} if above else None
            self.verdicts[verdict.id] = verdict.model_copy(update=linked)
            self.aggregator.pass_up(verdict.key, verdict.id, verdict.remarks)
        for claim_id in claims.parts_first:
            self.verdicts[claim_id] = self._verdict(claims.by_id[claim_id])

    def as_part_of_product(self, component: ComponentVerdict) -> ComponentVerdict:
        """Return the verdicts of an included repository (a component), with each of its claims also listing the
        including repository's claims that depend on it.
        """
        return component.model_copy(update={"claims": [self.verdicts[claim.id] for claim in component.claims]})

    def test_remarks(self, key: TestKey | None, beside: Sequence[TestKey | None]) -> list[Remark]:
        """Return the caveats about a test, such as that it asserts nothing, that also apply to a rule or command which
        uses it. `beside` are all the tests of that rule or command.
        """
        remarks = self._hollow_remarks(key)
        if key in self._unchecked_tests or all(self._is_unchecked(other) for other in beside if other):
            remarks += [NO_CHECK_RAN] if self._is_unchecked(key) else []
        return remarks

    def _is_unchecked(self, key: TestKey | None) -> bool:
        """Return whether no assertion ran in the test, and no claim that names the test says that none is needed."""
        row = self._judge.rows.get(key) if key else None
        return bool(row and row.no_checks) and (key in self._unchecked_tests or key not in self._excused_tests)

    @cached_property
    def _unchecked_tests(self) -> set[TestKey | None]:
        """The tests of the claims that are flagged `no_checks`, because no assertion ran in their tests."""
        own = (self.verdicts[claim_id] for claim_id in self._declared.claims.by_id)
        return {route.test_key for claim in own if NO_CHECK_RAN in claim.remarks for route in claim.routes}

    @cached_property
    def _excused_tests(self) -> set[TestKey | None]:
        claims = self._declared.claims.by_id.values()
        excused = (claim for claim in claims if _needs_no_checks(claim, self.verdicts[claim.id].strength))
        return {route.key for claim in excused for route in self._declared.routes[claim.id]}

    def _hollow_remarks(self, key: TestKey | None) -> list[Remark]:
        if key not in self._hollow_tests:
            return []
        hollow = StrengthKind.HOLLOW.value
        detail = f"Its test did not notice the breaks that were tried for {self._hollow_tests[key]}."
        return [Remark(kind=STRENGTH, cause=hollow, text=hollow, detail=detail, withholds_green=True)]

    @cached_property
    def _hollow_tests(self) -> dict[TestKey | None, str]:
        """Map each test that caught no mutant (deliberate fault in the code), for any claim, to one claim for which it
        was tried.
        """
        if not self._strengths.stored.results:
            return {}
        found: dict[StrengthKind, dict[TestKey | None, str]] = defaultdict(dict)
        for claim in self._declared.claims.by_id.values():
            routes = self._declared.routes[claim.id]
            found[self._strengths.of(claim).kind] |= {route.key: claim.id for route in routes if route.key}
        hollow = found[StrengthKind.HOLLOW]
        return {key: claim for key, claim in hollow.items() if key not in found[StrengthKind.NOTICES]}

    def _verdict(self, claim: Claim) -> ClaimVerdict:
        named = [route for route in self._declared.routes[claim.id] if route.path or not claim.rests_on]
        routes = [self._judge.route(route) for route in named]
        children = [self.verdicts[child] for child in claim.rests_on]
        passes = all(route.state.supports for route in routes)
        strength = self._strength(claim, named if passes else [])
        review, replayed = self.reviews.of(claim), judge_replays(claim, named, routes, self._accepted, self._judge)
        own = [*self._remarks(claim, routes, strength), *self.reviews.imports.remarks_on(claim.id)]
        if review.why or replayed.why:
            own.append(needs_review(" ".join(filter(None, [review.why, replayed.why]))))
        if withholding := [remark for remark in own if remark.withholds_green]:
            routes = [route.model_copy(update={"remarks": [*withholding, *route.remarks]}) for route in routes]

        key, members = Kind.CLAIM.key(claim.id), [child.as_member(counts=True) for child in children]
        whole, explained = self._combined(claim, routes, members, own)
        self.aggregator.pass_up(key, claim.id, own)
        explained["remedy"] = _remedy(claim, whole, explained.get("remedy"), _review_remedy(review, replayed))
        return ClaimVerdict(
            **whole.as_part,
            **explained,
            **self._as_declared(claim),
            **_what_is_known(claim, routes, children, strength),
            key=key,
            meaning=whole.state.meaning,
            routes=routes,
            members=members,
            strength=strength,
            **_review_fields(review, replayed),
            promise_doubt=review.why,
            test_doubt=replayed.why,
            suggested_implementation=None if claim.implementation else self._suggestion(named),
        )

    def _combined(
        self, claim: Claim, routes: Sequence[RouteVerdict], members: Sequence[MemberVerdict], own: Sequence[Remark]
    ) -> tuple[Verdict, dict[str, Any]]:
        """Combine the verdicts on a claim's tests (`routes`) and on the claims that it depends on (`members`) into its
        own verdict, and return that with the fields that explain it.
        """
        key = Kind.CLAIM.key(claim.id)
        parts = [_test_as_part(one.state, one.current) for one in routes]
        parts += members
        whole = self.aggregator.whole(key, parts, own)
        if not routes and whole.state.supports and (unwatched := self._unwatched.of(claim, whole.state)):
            parts.append(MemberVerdict(key="", state=State.STALE, carries_proof=True))
            return self.aggregator.whole(key, parts, own), {
                "detail": f"Its implementation has {few(unwatched)}, which the claims that it rests on do not test.",
                "remedy": "give it a test of its own, or remove its `implementation`",
            }
        return whole, _explanation(whole.state, routes, [self.verdicts[child] for child in claim.rests_on])

    def _as_declared(self, claim: Claim) -> dict[str, Any]:
        """Return the fields of a verdict that only repeat the claims file."""
        place, attributes = self._declared.claims.places[claim.id], self._declared.claims.attributes[claim.id]
        shown = {key: _as_text(attributes[key]) for key in self._declared.config.site.fields if key in attributes}
        return {
            "id": claim.id,
            "claim": claim.claim,
            "status": claim.status,
            "source": _as_typed(claim.source),
            "implementation": _as_typed(claim.implementation),
            "note": claim.note or None,
            "responsibility": claim.responsibility or None,
            "tags": claim.tags,
            "file": place.file,
            "line": place.line,
            "fields": shown or None,
            "rests_on": claim.rests_on,
            "supports": self._supports.get(claim.id, ()),
            "quote": claim.quote or None,
        }

    def _strength(self, claim: Claim, routes: Sequence[Route]) -> Strength:
        reaches = [self._judge.reach(route) for route in routes]
        return misses(self._judge.comparer.inputs, claim.implementation, reaches) or self._strengths.of(claim)

    def _remarks(self, claim: Claim, routes: Sequence[RouteVerdict], strength: Strength) -> list[Remark]:
        remarks = strength_remarks(strength)
        if not remarks and routes and all(one.test_key in self._hollow_tests for one in routes):
            remarks = self._hollow_remarks(routes[0].test_key)
        is_unchecked = all(route.execution and route.execution.no_checks for route in routes)
        if routes and is_unchecked and not _needs_no_checks(claim, strength):
            remarks.append(NO_CHECK_RAN)
        remarks += run_remarks((route.execution for route in routes), (route.sign_off for route in routes))
        if claim.status == PLANNED:
            remarks.append(ONLY_PLANNED)
        if claim.status == REJECTED:
            remarks.append(WITHDRAWN)
        return remarks

    def _suggestion(self, routes: Sequence[Route]) -> list[str] | None:
        reaches = ((join_test(route.path or "", route.case), self._judge.reach(route)) for route in routes)
        found = (suggest_implementation(self._declared.runners, test, reach) for test, reach in reaches if reach)
        return list(dict.fromkeys(name for names in found for name in names)) or None


@cache
def _test_as_part(state: State, current: bool) -> MemberVerdict:
    """Return a test's state as one part of a claim's verdict. It is immutable, so all claims can share it."""
    return MemberVerdict(key="", state=state, current=current, carries_proof=True)


def _needs_no_checks(claim: Claim, strength: Strength) -> bool:
    """Return whether a claim's tests may lack assertions: the claim allows that, or the tests crashed on the mutants
    that the claim lists.
    """
    return claim.allow_no_checks or (bool(claim.breaks) and strength.kind is StrengthKind.NOTICES)


def _what_is_known(
    claim: Claim, routes: Sequence[RouteVerdict], children: Sequence[ClaimVerdict], strength: Strength
) -> dict[str, Any]:
    """Return the fields of a claim's verdict, other than its state, that sum up its tests (`routes`) and the claims
    that it depends on (`children`).
    """
    is_broken = any(route.capped_by or route.reason in _BROKEN_WORDS for route in routes)
    can_be_run = bool(routes) and all(route.state.supports and not route.by_hand for route in routes)
    can_be_broken = claim.challenge and bool(claim.implementation or claim.breaks)
    return {
        "changed": sorted({path for route in routes for path in route.changed}),
        "flaky": any(route.execution and route.execution.flaky for route in routes),
        "broken": is_broken or any(child.broken for child in children),
        "strong": (not routes or strength.kind is StrengthKind.NOTICES) and all(child.strong for child in children),
        "challengeable": strength.kind is StrengthKind.UNCHALLENGED and can_be_run and can_be_broken,
    }


def _explanation(state: State, routes: Sequence[RouteVerdict], children: Sequence[ClaimVerdict]) -> dict[str, Any]:
    """Return the explanatory fields that a claim's verdict copies from whichever of its tests, or of the claims that it
    depends on, decided its state.
    """
    part = min((part for part in (*routes, *children) if part.state is state), key=lambda part: part.current)
    if isinstance(part, RouteVerdict):
        return {
            "test_path": part.path and join_test(part.path, part.case or ""),
            "test": part.test,
            "execution": part.execution,
            "detail": part.detail,
            "reproduce": part.reproduce,
            "remedy": part.remedy,
        }
    if isinstance(part, ClaimVerdict) and state is not State.PROVEN:
        cause = part.decided_by or part.id
        return {
            "decided_by": cause,
            "detail": _detail_from_below(part),
            "remedy": f"run `evidence-site claim {cause}` to see what that claim needs",
        }
    return {"detail": "The tests of every claim that it rests on passed on exactly this code."}


def _detail_from_below(part: ClaimVerdict) -> str:
    """Explain a state that a claim inherits from `part`, a claim that it depends on. The sentence names the claim that
    is the cause, and its repository if that is another.
    """
    if part.decided_by and COMPONENT_MARK not in part.id:
        return part.detail
    cause = part.decided_by or part.id
    component = cause.rpartition(COMPONENT_MARK)[0]
    named = f"{cause} of the component {component}" if component else cause
    # A component's own explanation of a cause further down calls that by its id there, which means another claim here.
    why = "" if part.decided_by else f" {part.detail}"
    return f"It rests on {named}, which is {part.state}.{why}"


def _review_fields(review: Reviewed, replayed: Replayed) -> dict[str, Any]:
    """Return the fields of a verdict that say who reviewed the claim, and whether the approved versions of its tests
    pass on today's code.
    """
    summaries = review.summaries
    if replayed.why and replayed.remedy != RUN_THE_REPLAY:
        summaries = [summary.model_copy(update={"holds": False}) for summary in summaries]
    last = next(reversed([summary for summary in summaries if summary.holds] or summaries), None)
    return {"review": last, "reviews": summaries or None, "replay": replayed.verdict}


def _review_remedy(review: Reviewed, replayed: Replayed) -> str | None:
    """Return what to do about a claim that needs a review, where that is more than to read it and record one."""
    if review.is_misquoted:
        return "make its `quote` say what the document says; `evidence-site review` shows both"
    return None if review.why and replayed.remedy == RUN_THE_REPLAY else replayed.remedy


def _remedy(claim: Claim, whole: Verdict, of_state: str | None, of_review: str | None) -> str | None:
    """Return advice on what would make a claim count as proven. `of_review` is the advice for a doubt that a plain
    review does not settle.
    """
    if claim.status == REJECTED:
        return None
    if of_review or not whole.withheld:
        return of_review or of_state
    own = [remark for remark in whole.remarks if remark.withholds_green and not remark.parts]
    for remark in own:
        if remark.kind in _REMEDIES:
            return _REMEDIES[remark.kind].format(claim.id)
    return (
        of_state
        if own
        else f"resolve the doubts about the claims that it rests on, which `evidence-site claim {claim.id}` lists"
    )


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else str(value)


def _as_typed(paths: tuple[str, ...]) -> str | tuple[str, ...] | None:
    return paths[0] if len(paths) == 1 else paths or None
