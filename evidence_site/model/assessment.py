"""The result of judging a repository. The terminal, the pages, the CI gate, the archive and the API only present it."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from pydantic import Field

from evidence_site.model.artifact import Evidence
from evidence_site.model.claims import COMPONENT_MARK, STATUS_MEANINGS
from evidence_site.model.errors import UnknownId
from evidence_site.model.gate import NO_DEMANDS, Baseline, Demands, GateResult, Guard, hold
from evidence_site.model.headline import SiteBadge, badge_of, headline_of
from evidence_site.model.immutable import Immutable, Items, ReadOnlyDict, Table
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import normalise, split_test
from evidence_site.model.reach import Reach
from evidence_site.model.recording import Recordings
from evidence_site.model.report import ClaimAnswer, Report, TestAnswer
from evidence_site.model.specs import SpecVerdict
from evidence_site.model.states import totals_of
from evidence_site.model.subjects import Kind
from evidence_site.model.verdicts import ClaimVerdict, ReachSummary, RouteVerdict, SubjectVerdict


class KnownTest(Immutable):
    """A test with its latest result. It is named by a claim, rule or command, was recorded, or is a runner's test
    file.
    """

    key: TestKey
    identity: str
    present: bool
    reproduce: str | None = Field(default=None, description="None if its runner is no longer configured.")
    execution: Execution | None = None
    digest_matches: bool | None = None
    named: bool = False
    uncleared: Items[str] | None = None


class Assessment(Immutable):
    """All verdicts for one revision. It goes to JSON and back without loss."""

    title: str
    evidence: Evidence
    specs: Items[SpecVerdict] = ()
    tests: Items[KnownTest] = ()
    reaches: Table[str, str] = Field(default_factory=ReadOnlyDict, description="By recording: what its tests used.")
    statuses: Table[str, str] = Field(default_factory=lambda: ReadOnlyDict(STATUS_MEANINGS))
    fields: tuple[str, ...] = ()
    baseline_path: str = ""
    baseline: Table[str, Guard] | None = None
    baseline_problem: str | None = None
    absent: Items[str] = Field(default=(), description="Why some of the run's results are not there.")
    doubts: Items[str] = Field(default=(), description="Why a newer run than the judged one may have failed.")
    uncommitted: Items[str] = Field(default=(), description="Edited files that the verdicts take into account.")
    changed_since: Table[str, Items[str]] = Field(
        default_factory=ReadOnlyDict, description="By the commit of each run that git can compare: the changed files."
    )
    headline: str = Field(default="", description="Whether the guarantees hold, in one sentence.")
    badge: SiteBadge = Field(default_factory=SiteBadge)

    def model_post_init(self, _: object) -> None:
        """Derive `headline` and `badge`, whatever a file or a caller gave for them."""
        self.__dict__.update(headline=headline_of(self.evidence), badge=badge_of(self.evidence))

    @property
    def report(self) -> Report:
        return self.evidence.report

    @cached_property
    def claims(self) -> dict[str, ClaimVerdict]:
        """The verdict on every claim, by its id. The claims of included repositories (components) are included."""
        return {claim.id: claim for claim in self.report.all_claims}

    @cached_property
    def tests_by_key(self) -> dict[TestKey, KnownTest]:
        return {test.key: test for test in self.tests}

    @cached_property
    def claims_by_test(self) -> dict[TestKey, list[str]]:
        """The ids of the claims that name each test."""
        naming = defaultdict(list)
        for claim in self.report.claims:
            for key in filter(None, (route.test_key for route in claim.routes)):
                naming[key].append(claim.id)
        return dict(naming)

    @cached_property
    def part_of(self) -> dict[str, list[str]]:
        """Maps the key of each claim, rule or the like to the keys of the features and other groups that contain it."""
        wholes = defaultdict(list)
        for key, subject in sorted(self.evidence.subjects.items()):
            for member in subject.members:
                wholes[member.key].append(key)
        return dict(wholes)

    @cached_property
    def _recordings(self) -> Recordings:
        return Recordings({name: {"reach": packed} for name, packed in self.reaches.items()})

    def reach_of(self, route: RouteVerdict) -> Reach | None:
        """Return the files and functions that a test was traced to use, or None if it was not traced."""
        return self._recordings.reach_of(route.execution) if route.reach and route.execution else None

    # The questions

    def gate(self, baseline: Baseline | None, demands: Demands = NO_DEMANDS) -> GateResult:
        """Apply the CI gate to these verdicts. With no baseline (the list of guarantees that the gate protects), every
        guarantee must be supported.
        """
        result = hold(self.report, baseline, demands, self.doubts)
        result.absent = [*self.absent]
        return result

    def claim(self, claim_id: str, most_others: int | None = None) -> ClaimAnswer:
        """Return all that is known of one claim. Raises UnknownId.

        `most_others` limits how many other claims are listed as naming the same tests.
        """
        if claim_id not in self.claims:
            raise UnknownId("claim", claim_id, self.claims)
        claim = self.claims[claim_id]
        keys = (route.test_key for route in claim.routes if route.test_key and COMPONENT_MARK not in claim_id)
        sharing = (other for key in keys for other in islice(self.claims_by_test[key], most_others and most_others + 1))
        keys_in_full: dict[str, Any] = vars(claim) | {"routes": [*map(self._in_full, claim.routes)]}
        return ClaimAnswer(
            **keys_in_full,
            executions=[route.execution for route in claim.routes if route.execution],
            also_proves=[other for other in dict.fromkeys(sharing) if other != claim_id][:most_others],
        )

    def _in_full(self, route: RouteVerdict) -> RouteVerdict:
        """Return a test's verdict with its lists of files, which a report of all claims leaves out for size."""
        reach, test = self.reach_of(route), self.tests_by_key.get(route.test_key) if route.test_key else None
        added: dict[str, object] = {"reach": ReachSummary.of(reach, in_full=True)} if reach else {}
        if test and test.uncleared and route.state.supports:
            added["uncleared"] = test.uncleared
        return route.model_copy(update=added) if added else route

    def test(self, asked: str) -> TestAnswer:
        """Return a test's latest result and the claims that name it. Raises UnknownId.

        `asked` is the test's identity or its path. It only selects among known tests, and is never opened as a file.
        """
        # A row of a file that is gone may bear the identity that another file has now.
        tests = sorted((test for test in self.tests[::-1] if test.reproduce is not None), key=lambda test: test.present)
        by_identity = {test.identity: test for test in tests}
        test = by_identity.get(asked)
        with suppress(ValueError):
            path, case = split_test(asked)
            test = test or {known.key[1:]: known for known in tests}.get((normalise(path), case))
        if test is None:
            raise UnknownId("test", asked, by_identity)
        # Asked about a file, people mean the claims on its cases too.
        naming = (ids for key, ids in self.claims_by_test.items() if test.key in (key, key._replace(case="")))
        claims = {claim: self.claims[claim] for ids in naming for claim in ids}
        return TestAnswer(
            test=test.identity,
            runner=test.key.runner,
            source=test.key.path,
            present=test.present,
            reproduce=test.reproduce or "",
            execution=test.execution,
            digest_matches=test.digest_matches,
            proves=[*claims],
            states={name: claim.state for name, claim in claims.items()},
            claims=[claim.as_member() for claim in claims.values()],
        )

    def subject(self, key: str) -> SubjectVerdict:
        """Return the verdict on the feature, rule, claim or the like with this key. Raises UnknownId."""
        kind, _, name = key.partition(":")
        if key in self.evidence.subjects:
            return self.evidence.subjects[key]
        if kind != Kind.CLAIM or name not in self.claims:
            raise UnknownId("subject", key, [*self.evidence.subjects, *map(Kind.CLAIM.key, self.claims)])
        claim = self.claims[name]
        return SubjectVerdict(
            **claim.as_part,
            key=key,
            kind=Kind.CLAIM,
            id=name,
            title=claim.claim,
            status=claim.status,
            file=claim.file,
            line=claim.line,
            meaning=claim.meaning,
            detail=claim.detail,
            carries_proof=claim.as_member().carries_proof,
            totals=totals_of(part.state for part in (*claim.routes, *claim.members)),
            members=claim.members,
            routes=claim.routes,
            part_of=[*self.part_of.get(key, ()), *map(Kind.CLAIM.key, claim.supports)],
        )
