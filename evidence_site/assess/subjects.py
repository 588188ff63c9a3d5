"""Judges the subjects other than claims, such as features and rules, from their own tests and their members."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from evidence_site.assess.claims import ClaimJudge
from evidence_site.assess.judge import Judge
from evidence_site.model.states import State, totals_of
from evidence_site.model.subjects import Kind, Subject
from evidence_site.model.verdicts import MemberVerdict, SubjectVerdict
from evidence_site.model.words import few


class SubjectJudge:
    """Computes the verdict of every feature, rule, command or other thing that groups claims and tests. The results are
    in `verdicts`, by key.
    """

    def __init__(self, subjects: Mapping[str, Subject], judge: Judge, claims: ClaimJudge) -> None:
        self._judge, self._claims = judge, claims
        self._subjects = {key: subject for key, subject in subjects.items() if subject.kind is not Kind.CLAIM}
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
        subject, aggregator = self._subjects[key], self._claims.aggregator
        keys = [route.key for route in subject.routes]
        routes = [self._judge.route(route, self._claims.test_remarks(route.key, keys)) for route in subject.routes]
        members = [self._member(member) for member in subject.members]
        # The parts that are not members. Each has its explanation for a title.
        own: list[MemberVerdict] = []
        for route, verdict in zip(subject.routes, routes, strict=True):
            use, counts = f"{key} {verdict.name}", route.misnamed or verdict.state.has_runnable_test
            own.append(MemberVerdict(**verdict.as_part, key=use, title=verdict.detail, carries_proof=counts))
            aggregator.pass_up(use, verdict.name, verdict.remarks)
        if subject.standing:
            state, counts = subject.standing.reads_as(blocking=subject.blocking)
            own.append(MemberVerdict(state=state, key="", title=subject.standing_detail, carries_proof=counts))
        parts = [*own, *members]
        whole = aggregator.whole(key, parts)
        return SubjectVerdict(
            **whole.as_part,
            key=key,
            kind=subject.kind,
            id=subject.id,
            title=subject.title or None,
            status=subject.status or None,
            description=subject.description or None,
            file=subject.file,
            line=subject.line,
            meaning=whole.state.meaning,
            detail=_explanation(whole.state, own, members),
            carries_proof=any(part.carries_proof for part in parts),
            rule_state=subject.standing,
            blocking=subject.blocking if subject.kind is Kind.RULE else None,
            alias_of=subject.alias_of,
            totals=totals_of(part.state for part in parts),
            members=members,
            routes=routes,
            mechanisms=subject.mechanisms,
            scenarios=subject.scenarios,
            programs=subject.programs,
            part_of=self._part_of.get(key, []),
            findings=subject.findings,
        )


def _explanation(state: State, own: list[MemberVerdict], members: list[MemberVerdict]) -> str:
    if deciding := [member.key for member in members if member.carries_proof and member.state is state]:
        return f"Decided by {few(deciding)}."
    for part in own:
        if part.state is state and part.title:
            return part.title
    return "None of its members has a test that can be run." if members else "It has no tests and no members."
