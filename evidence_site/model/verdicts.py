"""The nodes of an assessment: a claim, a subject, or one test's use by either. Each is a `Verdict`."""

from datetime import date
from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from evidence_site.model.base import Document
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Reach, Use
from evidence_site.model.sign_offs import SignedOff
from evidence_site.model.states import State
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.subjects import Kind, RuleStanding, SubjectFinding

WITHHELD_MEANING = "The test passed on exactly this code, but a remark beside it withholds the green."


class Remark(Document):
    """A fact that stands beside a state, wherever that is shown."""

    kind: str
    text: str = Field(description="A few words, for a list or a badge.")
    detail: str
    withholds_green: bool = False
    expires: date | None = Field(default=None, description="The last day on which the state holds.")
    parts: int | None = Field(default=None, description="If it rose from parts of a whole: from how many.")


class Verdict(Document):
    """A state, and what stands beside it. This is the one place that decides what is green."""

    state: State
    current: bool = False
    green: bool = Field(default=False, description="The state is `proven`, and no remark withholds it.")
    remarks: list[Remark] = Field(default_factory=list)

    def model_post_init(self, _: object) -> None:
        self.__dict__["green"] = self.state is State.PROVEN and not self.withheld

    @property
    def withheld(self) -> bool:
        """Whether the state would support a guarantee, but for a remark."""
        return bool(self.remarks) and self.state.supports and any(remark.withholds_green for remark in self.remarks)

    @property
    def supported(self) -> bool:
        return self.state.supports and not self.withheld

    @property
    def expires(self) -> date | None:
        """The last day on which a supporting state holds."""
        if not self.remarks or not self.state.supports:
            return None
        return min((remark.expires for remark in self.remarks if remark.expires), default=None)

    @property
    def as_part(self) -> dict[str, Any]:
        """The keys that repeat this verdict in a whole's list of members."""
        return {"state": self.state, "current": self.current, "remarks": self.remarks}


class ReachSummary(Document):
    """What a test was seen to use. Only the answer about one claim has the lists."""

    complete: bool = Field(description="Reads, folder listings and child processes were all watched.")
    file_count: int
    function_count: int | None = Field(default=None, description="Absent where the runner sees only files.")
    files: list[str] | None = None
    functions: list[str] | None = Field(default=None, description="Null where the runner sees only files.")
    listed: list[str] | None = Field(default=None, description="Folders whose entries it listed.")

    @classmethod
    def of(cls, reach: Reach, *, in_full: bool = False) -> "ReachSummary":
        by_function = reach.table.by_function
        summary = cls(
            complete=reach.complete,
            file_count=reach.count(Use.FILE),
            function_count=reach.count(Use.FUNCTION) if by_function else None,
        )
        if in_full:
            summary.files, summary.listed = reach.names(Use.FILE), reach.names(Use.LISTED)
            summary.functions = reach.names(Use.FUNCTION) if by_function else None
        return summary

    @model_serializer(mode="wrap")
    def _with_null_functions(self, serialized: SerializerFunctionWrapHandler) -> Any:
        return serialized(self) if self.files is None else serialized(self) | {"functions": self.functions}


class RouteVerdict(Verdict):
    """One test of a claim or subject, judged."""

    via: str
    test: str | None = None
    path: str | None = None
    case: str | None = None
    runner: str | None = None
    by_hand: bool | None = Field(default=None, description="A person carries it out.")
    row: int = Field(description="The row of the table of states that decided.")
    reason: str = Field(description="Why, as a word. Later releases may add words.")
    detail: str
    changed: list[str] = Field(description="Inputs that changed since the run.")
    changed_total: int | None = Field(default=None, description="All paths that changed, inputs or not.")
    uncommitted: list[str] | None = Field(default=None, description="Those of `changed` that are not committed.")
    observed: list[str] | None = Field(default=None, description="Those of `changed` that only its reach names.")
    uncleared: list[str] | None = Field(
        default=None, description="In the answer about one claim: changed sources that keep it from being current."
    )
    reach: ReachSummary | None = None
    linked_at: int | None = Field(default=None, description="The line of the comment that links it to the claim.")
    sign_off: SignedOff | None = None
    execution: Execution | None = None
    capped_by: Execution | None = None
    reproduce: str | None = Field(default=None, description="The runner's command for this test alone.")
    remedy: str | None = Field(default=None, description="What would settle it; absent when it is proven.")

    @property
    def key(self) -> TestKey | None:
        return TestKey(self.runner, self.path, self.case or "") if self.runner and self.path else None

    @property
    def name(self) -> str:
        return self.test or join_test(self.path or "", self.case or "")


class ReviewSummary(Document):
    """Who read a claim beside its tests, and found that they fit."""

    by: str
    on: date
    note: str | None = None
    holds: bool = Field(description="Nothing that they read has changed since.")


class ClaimVerdict(Verdict):
    """`test`, `test_path`, `execution`, `detail` and `reproduce` are those of the route that decided."""

    id: str
    claim: str
    status: str
    source: str | list[str] | None = None
    implementation: str | list[str] | None = None
    test_path: str | None = None
    test: str | None = None
    meaning: str
    execution: Execution | None = None
    changed: list[str]
    detail: str
    reproduce: str | None = None
    remedy: str | None = None
    flaky: bool
    note: str | None = None
    responsibility: str | None = None
    tags: list[str]
    file: str
    line: int
    routes: list[RouteVerdict]
    strength: Strength = Field(default_factory=lambda: Strength(kind=StrengthKind.UNCHALLENGED))
    fields: dict[str, str] | None = Field(default=None, description="Its `x-` keys that `site.fields` lists.")

    rests_on: list[str] = Field(default_factory=list)
    supports: list[str] = Field(default_factory=list, description="The claims that rest on it.")
    decided_by: str | None = Field(default=None, description="The claim below it, at any depth, that gives its state.")
    broken: bool = Field(default=False, description="A test of it, or below it, failed, was skipped or was left out.")
    strong: bool = Field(default=False, description="Its tests, and all below it, were seen to notice broken code.")
    challengeable: bool = Field(default=False, description="`challenge` could tell its strength, which is not known.")
    suggested_implementation: list[str] | None = Field(default=None, description="From its reach, if it names none.")
    # For the terminal alone. JSON is published, and a quote is source.
    quote: list[str] | None = Field(default=None, exclude=True)
    review: ReviewSummary | None = None

    @property
    def guaranteed(self) -> bool:
        return self.status == GUARANTEED

    @property
    def sources(self) -> list[str]:
        return [self.source] if isinstance(self.source, str) else self.source or []

    @property
    def implementations(self) -> list[str]:
        return [self.implementation] if isinstance(self.implementation, str) else self.implementation or []

    def as_member(self, *, counts: bool = False) -> "MemberVerdict":
        """A guarantee counts in a whole even with no test, so that untested ones cannot hide behind a proven one."""
        counts = counts or self.guaranteed or self.state.has_runnable_test
        return MemberVerdict(**self.as_part, key=Kind.CLAIM.key(self.id), title=self.claim, carries_proof=counts)

    @property
    def reason(self) -> str:
        """Why it is not green, or else why it is."""
        doubts = (remark.detail for remark in self.remarks if remark.withholds_green)
        return " ".join(doubts) if self.withheld else self.detail


class MemberVerdict(Verdict):
    key: str
    title: str | None = None
    carries_proof: bool
    resolved: bool = True


class SubjectVerdict(Verdict):
    version: Literal[1] = 1
    key: str
    kind: Kind
    id: str
    title: str | None = None
    status: str | None = None
    description: str | None = None
    file: str
    line: int
    meaning: str
    detail: str
    carries_proof: bool
    rule_state: RuleStanding | None = None
    blocking: bool | None = Field(default=None, description="Of a rule.")
    alias_of: str | None = None
    totals: dict[State, int]
    members: list[MemberVerdict]
    routes: list[RouteVerdict]
    mechanisms: list[str] = Field(default_factory=list)
    scenarios: list[str] = Field(default_factory=list)
    programs: list[str] = Field(default_factory=list)
    part_of: list[str]
    findings: list[SubjectFinding] = Field(default_factory=list)
