"""A subject's verdict: its own routes and its members' verdicts, aggregated."""

from collections import defaultdict

from evidence_site.assess.judge import Judge
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.errors import UnknownId
from evidence_site.model.report import RouteVerdict
from evidence_site.model.states import Part, State, aggregate, totals_of
from evidence_site.model.subjects import Kind, MemberVerdict, Subject, SubjectVerdict
from evidence_site.model.words import few


class SubjectJudge:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.subjects = judge.workspace.subjects
        self._verdicts: dict[str, SubjectVerdict] = {}
        self.part_of: dict[str, list[str]] = defaultdict(list)
        for key, subject in sorted(self.subjects.items()):
            for member in subject.members:
                self.part_of[member].append(key)

    def verdict(self, key: str) -> SubjectVerdict:
        if key not in self.subjects:
            raise UnknownId("subject", key, self.subjects)
        if key not in self._verdicts:
            self._verdicts[key] = self._judged(self.subjects[key])
        return self._verdicts[key]

    def _member(self, key: str) -> MemberVerdict:
        if key not in self.subjects:
            # So that a typo cannot drop a failing claim from its feature.
            return MemberVerdict(key=key, state=State.UNRUNNABLE, carries_proof=True, resolved=False)
        verdict = self.verdict(key)
        return MemberVerdict(
            key=key, title=verdict.title, state=verdict.state, carries_proof=verdict.carries_proof, resolved=True
        )

    def _routes(self, subject: Subject) -> list[RouteVerdict]:
        if subject.kind is Kind.CLAIM:
            return self._judge.claims[subject.id].routes
        return [self._judge.route(route) for route in subject.routes]

    def _judged(self, subject: Subject) -> SubjectVerdict:
        routes, members = self._routes(subject), [self._member(key) for key in subject.members]
        is_claim = subject.kind is Kind.CLAIM
        parts: list[tuple[Part, str]] = []
        for route, verdict in zip(subject.routes, routes, strict=True):
            counts = is_claim or route.misnamed or verdict.state.has_runnable_test
            parts.append((Part(verdict.state, counts), verdict.detail))
        parts += ((Part(member.state, member.carries_proof), member.key) for member in members)
        if subject.standing:
            parts.append((subject.standing.reads_as(blocking=subject.blocking), subject.standing_detail))

        state = aggregate(part for part, _ in parts)
        if is_claim:
            carries_proof = subject.status == GUARANTEED or state.has_runnable_test
        else:
            carries_proof = any(part.carries_proof for part, _ in parts)
        deciding = [
            why for part, why in parts if part.state is state and (part.carries_proof or why not in subject.members)
        ]
        keys = [why for part, why in parts if part.state is state and part.carries_proof and why in subject.members]
        nothing = "None of its members has a test that can count." if members else "It has no tests and no members."
        return SubjectVerdict(
            key=subject.key,
            kind=subject.kind,
            id=subject.id,
            title=subject.title or None,
            status=subject.status or None,
            description=subject.description or None,
            file=subject.file,
            line=subject.line,
            state=state,
            meaning=state.meaning,
            detail=f"Decided by {few(keys)}." if keys else next(iter(deciding), nothing),
            carries_proof=carries_proof,
            rule_state=subject.standing,
            alias_of=subject.alias_of,
            totals=totals_of(part.state for part, _ in parts),
            members=members,
            routes=routes,
            mechanisms=subject.mechanisms,
            scenarios=subject.scenarios,
            programs=subject.programs,
            part_of=self.part_of.get(subject.key, []),
            findings=subject.findings,
        )
