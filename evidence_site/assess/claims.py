"""Each claim's verdict: its own tests, its remarks, and the claims that it rests on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from evidence_site.assess.implementations import misses, suggest_implementation
from evidence_site.assess.judge import Judge
from evidence_site.assess.reviews import Reviews
from evidence_site.assess.strengths import Strengths
from evidence_site.model.claims import PLANNED, REJECTED, Claim
from evidence_site.model.deciding import Reason
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.remarks import (
    NEEDS_REVIEW,
    NO_CHECK_RAN,
    NO_CHECKS,
    ONLY_PLANNED,
    STRENGTH,
    RisingRemarks,
    run_remarks,
    strength_remarks,
)
from evidence_site.model.states import Part, State, aggregate
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.subjects import Kind, Route
from evidence_site.model.verdicts import ClaimVerdict, Remark, RouteVerdict

# A run spoke against the test: it failed, was skipped, or was left out.
_BROKEN = {Reason.FAILED, Reason.UNSTARTED, Reason.SKIPPED, Reason.CASES_SKIPPED, Reason.PARTIAL, Reason.LEFT_OUT}
_BROKEN |= {Reason.JOB_ABSENT, Reason.OFF_DISK, Reason.OTHER_COPY, Reason.UNLINKED}
_BROKEN_WORDS = {reason.word for reason in _BROKEN}
_CURES = {
    STRENGTH: "make its tests check the code, commit, then run `evidence-site challenge {}`",
    NO_CHECKS: "give its test an assertion, or set `allow_no_checks: true` on the claim",
    NEEDS_REVIEW: "read it beside its tests, then run `evidence-site review {}`",
}


class ClaimJudge:
    def __init__(self, judge: Judge, of_components: Mapping[str, ClaimVerdict]) -> None:
        self._judge, self._workspace = judge, judge.workspace
        self._strengths = Strengths(self._workspace, at_head=judge.records.at_head, carried=judge.records.challenges)
        self._reviews = Reviews(self._workspace, judge.comparer.inputs)
        self.rising = RisingRemarks()
        self.verdicts = dict(of_components)
        for claim in of_components.values():
            self.rising.add(Kind.CLAIM.key(claim.id), claim.id, claim.remarks)
        claims = self._workspace.claims
        self._supports: dict[str, list[str]] = defaultdict(list)
        for claim_id, typed in claims.by_id.items():
            for child in typed.rests_on:
                self._supports[child].append(claim_id)
        for claim in of_components.values():
            claim.supports = [*claim.supports, *self._supports.get(claim.id, ())]
        for claim_id in claims.parts_first:
            self.verdicts[claim_id] = self._verdict(claims.by_id[claim_id])

    def test_remarks(self, key: TestKey | None) -> list[Remark]:
        """What is known about a test, which follows it into every subject that uses it."""
        if key not in self._hollow_tests:
            return []
        detail = f"Its test did not notice the breaks that were tried for {self._hollow_tests[key]}."
        return [Remark(kind=STRENGTH, text=StrengthKind.HOLLOW.value, detail=detail, withholds_green=True)]

    @cached_property
    def _hollow_tests(self) -> dict[TestKey | None, str]:
        """Each with a claim for which it noticed nothing. A test that noticed a break for any claim is not hollow."""
        found: dict[StrengthKind, dict[TestKey | None, str]] = defaultdict(dict)
        for claim in self._workspace.claims.by_id.values() if self._strengths.stored.results else ():
            routes = self._workspace.routes[claim.id]
            found[self._strengths.of(claim).kind] |= {route.key: claim.id for route in routes if route.key}
        hollow = found[StrengthKind.HOLLOW]
        return {key: claim for key, claim in hollow.items() if key not in found[StrengthKind.NOTICES]}

    def _verdict(self, claim: Claim) -> ClaimVerdict:
        workspace = self._workspace
        typed = [route for route in workspace.routes[claim.id] if route.path or not claim.rests_on]
        routes = [*map(self._judge.route, typed)]
        children = [self.verdicts[child] for child in claim.rests_on]
        state = aggregate(Part(part.state, carries_proof=True) for part in (*routes, *children))
        passes = all(route.state.supports for route in routes)
        strength = self._strength(claim, typed if passes else [])
        own, review = self._remarks(claim, routes, strength), self._reviews.of(claim)
        if review.why:
            own.append(Remark(kind=NEEDS_REVIEW, text="needs review", detail=review.why, withholds_green=True))
        if withholding := [remark for remark in own if remark.withholds_green]:
            routes = [self._judge.route(route, withholding) for route in typed]
        risen = self.rising.add(Kind.CLAIM.key(claim.id), claim.id, own, map(Kind.CLAIM.key, claim.rests_on))
        place, attributes = workspace.claims.places[claim.id], workspace.claims.attributes[claim.id]
        is_unknown = strength.kind is StrengthKind.UNCHALLENGED and passes and not any(r.by_hand for r in routes)
        verdict = ClaimVerdict(
            **_deciding(state, routes, children),
            state=state,
            current=all(part.current for part in (*routes, *children)),
            remarks=[*own, *risen],
            id=claim.id,
            claim=claim.claim,
            status=claim.status,
            source=_as_typed(claim.source),
            implementation=_as_typed(claim.implementation),
            meaning=state.meaning,
            changed=sorted({path for route in routes for path in route.changed}),
            flaky=any(route.execution and route.execution.flaky for route in routes),
            note=claim.note or None,
            responsibility=claim.responsibility or None,
            tags=list(claim.tags),
            file=place.file,
            line=place.line,
            routes=routes,
            strength=strength,
            fields={key: _as_text(attributes[key]) for key in workspace.config.site.fields if key in attributes}
            or None,
            rests_on=[*claim.rests_on],
            quote=[*claim.quote] or None,
            review=review.summary,
            supports=self._supports.get(claim.id, []),
            broken=any(r.capped_by or r.reason in _BROKEN_WORDS for r in routes) or any(c.broken for c in children),
            strong=(not routes or strength.kind is StrengthKind.NOTICES) and all(child.strong for child in children),
            challengeable=is_unknown and claim.challenge and bool(routes and (claim.implementation or claim.breaks)),
            suggested_implementation=None if claim.implementation else self._suggestion(typed),
        )
        if claim.status == REJECTED:
            verdict.remedy = None
        elif review.is_misquoted:
            verdict.remedy = "make its `quote` say what the document says; `evidence-site review` shows both"
        elif verdict.withheld:
            cures = (_CURES[remark.kind].format(claim.id) for remark in withholding if remark.kind in _CURES)
            verdict.remedy = next(cures, "settle the claims that it rests on" if not withholding else verdict.remedy)
        return verdict

    def _strength(self, claim: Claim, routes: Sequence[Route]) -> Strength:
        reaches = [*map(self._judge.reach, routes)]
        return misses(self._judge.comparer.inputs, claim.implementation, reaches) or self._strengths.of(claim)

    def _remarks(self, claim: Claim, routes: Sequence[RouteVerdict], strength: Strength) -> list[Remark]:
        remarks = strength_remarks(strength)
        if not remarks and routes and claim.challenge and all(route.key in self._hollow_tests for route in routes):
            remarks = self.test_remarks(routes[0].key)
        # A written break that was noticed shows that a crash is the check.
        is_settled = claim.allow_no_checks or (claim.breaks and strength.kind is StrengthKind.NOTICES)
        if routes and not is_settled and all(route.execution and route.execution.no_checks for route in routes):
            remarks.append(NO_CHECK_RAN)
        remarks += run_remarks((route.execution for route in routes), (route.sign_off for route in routes))
        return [*remarks, ONLY_PLANNED] if claim.status == PLANNED else remarks

    def _suggestion(self, routes: Sequence[Route]) -> list[str] | None:
        reaches = ((join_test(route.path or "", route.case), self._judge.reach(route)) for route in routes)
        found = (suggest_implementation(self._workspace.runners, test, reach) for test, reach in reaches if reach)
        return list(dict.fromkeys(name for names in found for name in names)) or None


def _deciding(state: State, routes: Sequence[RouteVerdict], children: Sequence[ClaimVerdict]) -> dict[str, Any]:
    """The keys that a claim takes from the test, or the claim below it, that gives its state."""
    part = min((part for part in (*routes, *children) if part.state is state), key=lambda part: part.current)
    if isinstance(part, RouteVerdict):
        path = part.path and join_test(part.path, part.case or "")
        shared = {
            "execution": part.execution,
            "detail": part.detail,
            "reproduce": part.reproduce,
            "remedy": part.remedy,
        }
        return {"test_path": path, "test": part.test, **shared}
    if isinstance(part, ClaimVerdict) and state is not State.PROVEN:
        cause = part.decided_by or part.id
        detail = part.detail if part.decided_by else f"It rests on {cause}, which is {state}. {part.detail}"
        return {"decided_by": cause, "detail": detail, "remedy": f"settle {cause}"}
    return {"detail": "Every claim that it rests on is proven."}


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else str(value)


def _as_typed(paths: tuple[str, ...]) -> str | list[str] | None:
    return paths[0] if len(paths) == 1 else list(paths) or None
