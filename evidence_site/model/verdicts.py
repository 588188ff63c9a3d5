"""The nodes of an assessment: a claim, a subject, or one test's use by either. Each is a `Verdict`."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer
from pydantic.json_schema import SkipJsonSchema

from evidence_site.model.claims import GUARANTEED
from evidence_site.model.immutable import Immutable, Items, Table
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.reach import Reach, Use
from evidence_site.model.replays import ReplayVerdict
from evidence_site.model.sign_offs import SignedOff
from evidence_site.model.states import State, Word
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.subjects import Kind, RuleStanding, SubjectFinding


class Remark(Immutable):
    """A fact that is shown beside a state, such as that a test was flaky or that a claim needs a review."""

    kind: str
    cause: str | None = Field(default=None, description="What exactly, where a kind has several causes.")
    text: str = Field(description="A few words, for a list or a badge.")
    detail: str
    withholds_green: bool = False
    expires: date | None = Field(default=None, description="The last day on which the state holds.")
    parts: int | None = Field(default=None, description="If it rose from parts of a whole: from how many.")


class Verdict(Immutable):
    """A state of evidence, such as `proven` or `stale`, with its caveats (remarks). This is the one place that decides
    what is shown as green, and with which word.
    """

    state: State
    verdict: Word = Field(
        default=Word.NO_TEST, description="The state, or `unconfirmed` for a pass whose green a remark withholds."
    )
    current: bool = Field(default=False, description="It needs no run.")
    green: bool = Field(default=False, description="The state is `proven`, and no remark withholds it.")
    remarks: Items[Remark] = ()

    def model_post_init(self, _: object) -> None:
        """Derive the displayed word, `verdict`, and whether it counts as proven, `green`, whatever a file or a caller
        gave for them.
        """
        word = Word.of(self.state, withheld=any(remark.withholds_green for remark in self.remarks))
        self.__dict__.update(verdict=word, green=word is Word.PROVEN)

    @property
    def withheld(self) -> bool:
        """Whether the tests passed and a caveat, such as a needed review, puts that pass in doubt, which makes the
        verdict `unconfirmed`.
        """
        return self.verdict is Word.UNCONFIRMED

    @property
    def supported(self) -> bool:
        """Whether the evidence is good enough for a guarantee to pass the CI gate."""
        return self.state.supports and not self.withheld

    @property
    def label(self) -> str:
        """The verdict's word, followed by the reason if it is `unconfirmed`, as in "unconfirmed: needs review"."""
        return f"{self.verdict}: {', '.join(self.reasons)}" if self.withheld else self.verdict.value

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the verdict is `unconfirmed`, in a few words for each caveat that puts the pass in doubt. Any other
        verdict has none.
        """
        if not self.withheld:
            return ()
        return tuple(dict.fromkeys(remark.text for remark in self.remarks if remark.withholds_green))

    @property
    def other_remarks(self) -> tuple[str, ...]:
        """The short text of each note on the verdict that is not one of the reasons why it is `unconfirmed`."""
        return tuple(remark.text for remark in self.remarks if not (self.withheld and remark.withholds_green))

    @property
    def need_for_a_run(self) -> str:
        """The words that tell people whether the tests need another run, which the field `current` tells programs."""
        return "needs no run" if self.current else "needs a run"

    @property
    def expires(self) -> date | None:
        """The last day on which a passing verdict holds, if it rests on a manual check that expires."""
        if not self.remarks or not self.state.supports:
            return None
        return min((remark.expires for remark in self.remarks if remark.expires), default=None)

    @property
    def as_part(self) -> dict[str, Any]:
        """The keyword arguments with which to build another object that repeats this verdict."""
        return {"state": self.state, "current": self.current, "remarks": self.remarks}


class MemberVerdict(Verdict):
    """A reference from a feature, rule or claim to one of the things that it is made of, which repeats that part's
    verdict.
    """

    key: str
    title: str | None = None
    carries_proof: bool = Field(description="It counts towards the verdict of the whole.")
    resolved: bool = Field(default=True, description="Something has this key.")


class Node(Verdict):
    """Anything that gets a verdict: a claim, a group of claims such as a feature, or one test as evidence for
    either.
    """

    key: str = Field(default="", description="`KIND:ID`.")
    routes: Items[Verdict] = Field(default=(), description="Its own tests.")
    members: Items[MemberVerdict] = Field(default=(), description="The claims and subjects that it is made of.")


class ReachSummary(Immutable):
    """How many files and functions a test was traced to use. Only the answer about one claim also lists them."""

    complete: bool = Field(description="Reads, folder listings and child processes were all watched.")
    file_count: int
    function_count: int | None = Field(default=None, description="Absent where the runner sees only files.")
    files: Items[str] | None = None
    functions: Items[str] | None = Field(default=None, description="Null where the runner sees only files.")
    listed: Items[str] | None = Field(default=None, description="Folders whose entries it listed.")

    @classmethod
    def of(cls, reach: Reach, *, in_full: bool = False) -> "ReachSummary":
        by_function = reach.table.by_function
        lists = {}
        if in_full:
            lists = {"files": reach.names(Use.FILE), "listed": reach.names(Use.LISTED)}
            if by_function:
                lists["functions"] = reach.names(Use.FUNCTION)
        return cls(
            complete=reach.complete,
            file_count=reach.count(Use.FILE),
            function_count=reach.count(Use.FUNCTION) if by_function else None,
            **lists,
        )

    @model_serializer(mode="wrap")
    def _with_null_functions(self, serialized: SerializerFunctionWrapHandler) -> Any:
        return serialized(self) if self.files is None else serialized(self) | {"functions": self.functions}


class RouteVerdict(Node):
    """The verdict on one test, as evidence for the one claim, rule or command that names it."""

    # A test is a leaf of the graph.
    routes: Annotated[SkipJsonSchema[tuple[()]], Field(exclude=True)] = ()
    members: Annotated[SkipJsonSchema[tuple[()]], Field(exclude=True)] = ()

    via: str
    test: str | None = None
    path: str | None = None
    case: str | None = None
    runner: str | None = None
    by_hand: bool | None = Field(default=None, description="A person carries it out.")
    row: int = Field(description="The row of the table of states that decided.")
    reason: str = Field(description="Why, as a word. Later releases may add words.")
    detail: str
    changed: Items[str] = Field(description="Inputs that changed since the run.")
    changed_total: int | None = Field(default=None, description="All paths that changed, inputs or not.")
    uncommitted: Items[str] | None = Field(default=None, description="Those of `changed` that are not committed.")
    observed: Items[str] | None = Field(default=None, description="Those of `changed` that only its reach names.")
    uncleared: Items[str] | None = Field(
        default=None, description="In the answer about one claim: changed sources that make it need a run."
    )
    reach: ReachSummary | None = None
    linked_at: int | None = Field(default=None, description="The line of the comment that links it to the claim.")
    sign_off: SignedOff | None = None
    execution: Execution | None = None
    capped_by: Execution | None = None
    reproduce: str | None = Field(default=None, description="The runner's command for this test alone.")
    remedy: str | None = Field(default=None, description="The next step towards proving it; absent when it is proven.")

    @property
    def test_key(self) -> TestKey | None:
        """The runner, file and case of the test, or None if no runner owns it."""
        return TestKey(self.runner, self.path, self.case or "") if self.runner and self.path else None

    @property
    def name(self) -> str:
        return self.test or join_test(self.path or "", self.case or "")


class ReviewSummary(Immutable):
    """Who reviewed a claim against its tests and when, and whether that review still holds."""

    by: str
    on: date
    note: str | None = None
    holds: bool = Field(description="Nothing that they read has changed since.")


class ClaimVerdict(Node):
    """The verdict on one claim, with the claim's own fields.

    `test`, `test_path`, `execution`, `detail` and `reproduce` are those of the test that decided its state.
    """

    id: str
    claim: str
    status: str
    source: str | Items[str] | None = None
    implementation: str | Items[str] | None = None
    test_path: str | None = None
    test: str | None = None
    meaning: str
    execution: Execution | None = None
    changed: Items[str]
    detail: str
    reproduce: str | None = None
    remedy: str | None = None
    flaky: bool
    note: str | None = None
    responsibility: str | None = None
    tags: Items[str]
    file: str
    line: int
    routes: Items[RouteVerdict] = ()
    strength: Strength = Field(default_factory=lambda: Strength(kind=StrengthKind.UNCHALLENGED))
    fields: Table[str, str] | None = Field(default=None, description="Its `x-` keys that `site.fields` lists.")

    rests_on: Items[str] = ()
    supports: Items[str] = Field(default=(), description="The claims that rest on it.")
    decided_by: str | None = Field(default=None, description="The claim below it, at any depth, that gives its state.")
    broken: bool = Field(default=False, description="A test of it, or below it, failed, was skipped or was left out.")
    strong: bool = Field(default=False, description="Its tests, and all below it, were seen to notice broken code.")
    challengeable: bool = Field(default=False, description="`challenge` could tell its strength, which is not known.")
    suggested_implementation: Items[str] | None = Field(default=None, description="From its reach, if it names none.")
    # For the terminal alone. JSON is published, and a quote is source.
    quote: Items[str] | None = Field(default=None, exclude=True)
    review: ReviewSummary | None = Field(
        default=None, description="The last of `reviews` that holds, or else the last."
    )
    reviews: Items[ReviewSummary] | None = Field(default=None, description="All its reviews, oldest first.")
    replay: ReplayVerdict | None = None
    # Why it needs a review whatever its replay says. JSON has that in the remark.
    promise_doubt: str | None = Field(default=None, exclude=True)
    # Why it needs a review for its tests' sake: their accepted version failed, has not run, or is gone.
    test_doubt: str | None = Field(default=None, exclude=True)

    @property
    def guaranteed(self) -> bool:
        return self.status == GUARANTEED

    @property
    def is_stand_in(self) -> bool:
        """Whether this verdict is only a placeholder for a claim of an included repository, which lacks that claim or
        is not available.
        """
        return not self.routes and not self.rests_on

    @property
    def sources(self) -> list[str]:
        return [self.source] if isinstance(self.source, str) else list(self.source or ())

    @property
    def implementations(self) -> list[str]:
        return [self.implementation] if isinstance(self.implementation, str) else list(self.implementation or ())

    def as_member(self, *, counts: bool = False) -> "MemberVerdict":
        """Return the reference by which a feature or another claim lists this claim as a part. With `counts`, it
        affects their state whatever its status.

        A guarantee counts even with no test, so that untested ones cannot hide behind a proven one.
        """
        counts = counts or self.guaranteed or self.state.has_runnable_test
        return MemberVerdict(**self.as_part, key=Kind.CLAIM.key(self.id), title=self.claim, carries_proof=counts)

    @property
    def reason(self) -> str:
        """The sentences that explain a claim's verdict: the doubts about its pass if it is `unconfirmed`, and otherwise
        the `detail` field.
        """
        doubts = (remark.detail for remark in self.remarks if remark.withholds_green)
        return " ".join(doubts) if self.withheld else self.detail


class SubjectVerdict(Node):
    """The verdict on a feature, rule, command, capability or use case, combined from those on its tests and on the
    things that it groups.
    """

    version: Literal[1] = 1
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
    totals: Table[State, int]
    routes: Items[RouteVerdict] = ()
    mechanisms: Items[str] = ()
    scenarios: Items[str] = ()
    programs: Items[str] = ()
    part_of: Items[str]
    findings: Items[SubjectFinding] = ()
