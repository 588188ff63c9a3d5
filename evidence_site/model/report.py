"""The report, and the answers about one claim or test. Every surface presents these."""

from datetime import date
from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from evidence_site.model.base import Document
from evidence_site.model.ledger import Execution
from evidence_site.model.sign_offs import SignedOff
from evidence_site.model.states import State, Tree
from evidence_site.model.strength import Strength, StrengthKind

WORKING_TREE = "working_tree"


class ReachSummary(Document):
    """What a test was seen to use. Only the answer about one claim has the lists."""

    complete: bool = Field(description="Reads, folder listings and child processes were all watched.")
    file_count: int
    function_count: int | None = Field(default=None, description="Absent where the runner sees only files.")
    files: list[str] | None = None
    functions: list[str] | None = Field(default=None, description="Null where the runner sees only files.")
    listed: list[str] | None = Field(default=None, description="Folders whose entries it listed.")

    @model_serializer(mode="wrap")
    def _with_null_functions(self, serialized: SerializerFunctionWrapHandler) -> Any:
        return serialized(self) if self.files is None else serialized(self) | {"functions": self.functions}


class RouteVerdict(Document):
    """One test of a claim or subject, judged."""

    via: str
    test: str | None = None
    path: str | None = None
    case: str | None = None
    state: State
    row: int = Field(description="The row of the table of states that decided.")
    reason: str = Field(description="Why, as a word. Later releases may add words.")
    current: bool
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


class Remark(Document):
    """Stands beside a claim's state, wherever that is shown."""

    kind: str
    text: str = Field(description="A few words, for a list or a badge.")
    detail: str
    withholds_green: bool = False
    expires: date | None = Field(default=None, description="The last day on which the state holds.")


class ClaimVerdict(Document):
    """`test`, `test_path`, `execution`, `detail` and `reproduce` are those of the route that decided."""

    id: str
    claim: str
    status: str
    source: str | list[str] | None = None
    implementation: str | list[str] | None = None
    test_path: str | None = None
    test: str | None = None
    state: State
    meaning: str
    current: bool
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
    remarks: list[Remark] = Field(default_factory=list)
    fields: dict[str, str] | None = Field(default=None, description="Its `x-` keys that `site.fields` lists.")

    @property
    def looks_green(self) -> bool:
        return self.state is State.PROVEN and not any(remark.withholds_green for remark in self.remarks)


class Finding(Document):
    """A guarantee that its evidence does not support."""

    claim: str
    status: str
    state: State
    reason: str
    reproduce: str | None = None
    remedy: str | None = None


class Presented(Document):
    revision: str
    tree: Tree
    uncommitted: list[str] | None = None


class LedgerSummary(Document):
    path: str
    present: bool
    exists: bool = Field(description="Tells an empty ledger from a missing one.")
    executions: int
    newest: str | None = None
    commits: list[str]


class Examined(Document):
    """A claims file is read whole or refused, so a report is always complete."""

    examined: int
    complete: bool = True
    excluded: list[str] = Field(default_factory=list)


class Report(Document):
    version: Literal[1] = 1
    head: str | None = None
    working_tree: Tree
    presented: Presented
    ledger: LedgerSummary
    subject: Examined
    claims: list[ClaimVerdict]
    totals: dict[State, int]
    findings: list[Finding]
    as_of: date | None = Field(default=None, description="The day that was judged, if anything can expire.")
    unclaimed_failures: list[str] = Field(default_factory=list, description="Failing tests that no claim names.")

    def without_source(self) -> "Report":
        """A surviving break's diff quotes the code."""
        claims = [
            claim.model_copy(update={"strength": claim.strength.without_source()})
            if claim.strength.tried or claim.strength.inconclusive
            else claim
            for claim in self.claims
        ]
        return self.model_copy(update={"claims": claims})


class ClaimAnswer(ClaimVerdict):
    version: Literal[1] = 1
    executions: list[Execution]
    also_proves: list[str]
    suggested_implementation: list[str] | None = Field(default=None, description="From its reach, if it names none.")


class TestAnswer(Document):
    version: Literal[1] = 1
    test: str
    runner: str
    source: str
    present: bool = Field(description="Whether the test's file is in the repository.")
    reproduce: str
    execution: Execution | None = None
    digest_matches: bool | None = None
    proves: list[str] = Field(description="The claims that name it, whatever their states.")
    states: dict[str, State] = Field(description="The state of each of those claims.")
