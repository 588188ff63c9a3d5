"""The verdict of each subject other than a claim: its own tests and its members' verdicts, aggregated."""

from collections import defaultdict
from functools import cache

from evidence_site.assess.claims import ClaimJudge
from evidence_site.assess.judge import Judge
from evidence_site.model.states import Part, State, aggregate, totals_of
from evidence_site.model.subjects import Kind
from evidence_site.model.verdicts import MemberVerdict, SubjectVerdict
from evidence_site.model.words import few


class SubjectJudge:
    def __init__(self, judge: Judge, claims: ClaimJudge) -> None:
        self._judge, self._claims = judge, claims
        self._subjects = {key: one for key, one in judge.workspace.subjects.items() if one.kind is not Kind.CLAIM}
        self._part_of: dict[str, list[str]] = defaultdict(list)
        for key, subject in sorted(self._subjects.items()):
            for member in subject.members:
                self._part_of[member].append(key)
        self._verdict = cache(self._judged)
        self.verdicts = {key: self._verdict(key) for key in self._subjects}

    def _member(self, key: str) -> MemberVerdict:
        kind, _, name = key.partition(":")
        if kind == Kind.CLAIM and name in self._claims.verdicts:
            return self._claims.verdicts[name].as_member()
        if key not in self._subjects:
            # So that a typo cannot drop a failing claim from its feature.
            return MemberVerdict(key=key, state=State.UNRUNNABLE, carries_proof=True, resolved=False)
        verdict = self._verdict(key)
        return MemberVerdict(**verdict.as_part, key=key, title=verdict.title, carries_proof=verdict.carries_proof)

    def _judged(self, key: str) -> SubjectVerdict:
        subject, rising = self._subjects[key], self._claims.rising
        routes = [self._judge.route(route, self._claims.test_remarks(route.key)) for route in subject.routes]
        members = [*map(self._member, subject.members)]
        parts: list[tuple[Part, str]] = []
        for route, verdict in zip(subject.routes, routes, strict=True):
            parts.append((Part(verdict.state, route.misnamed or verdict.state.has_runnable_test), verdict.detail))
            rising.add(f"{key} {verdict.name}", verdict.name, verdict.remarks)
        parts += ((Part(member.state, member.carries_proof), member.key) for member in members)
        if subject.standing:
            parts.append((subject.standing.reads_as(blocking=subject.blocking), subject.standing_detail))

        state = aggregate(part for part, _ in parts)
        counted = [member for member in members if member.carries_proof]
        deciding = [member.key for member in counted if member.state is state]
        own = (why for part, why in parts if part.state is state and why not in subject.members)
        nothing = "None of its members has a test that can count." if members else "It has no tests and no members."
        below = [*(f"{key} {route.name}" for route in routes), *(member.key for member in counted)]
        return SubjectVerdict(
            state=state,
            current=state.supports and all(part.current for part in (*routes, *counted) if part.state.supports),
            remarks=rising.add(key, key, (), below),
            key=key,
            kind=subject.kind,
            id=subject.id,
            title=subject.title or None,
            status=subject.status or None,
            description=subject.description or None,
            file=subject.file,
            line=subject.line,
            meaning=state.meaning,
            detail=f"Decided by {few(deciding)}." if deciding else next(own, nothing),
            carries_proof=any(part.carries_proof for part, _ in parts),
            rule_state=subject.standing,
            blocking=subject.blocking if subject.kind is Kind.RULE else None,
            alias_of=subject.alias_of,
            totals=totals_of(part.state for part, _ in parts),
            members=members,
            routes=routes,
            mechanisms=subject.mechanisms,
            scenarios=subject.scenarios,
            programs=subject.programs,
            part_of=self._part_of.get(key, []),
            findings=subject.findings,
        )
