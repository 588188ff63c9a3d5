"""The formats of the report on all claims, and of the answers about a single claim or test."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Literal

from pydantic import Field

from evidence_site.model.immutable import Immutable, Items, Table
from evidence_site.model.ledger import Execution
from evidence_site.model.specs import Standing
from evidence_site.model.states import State, Tree, Word, totals_by_word
from evidence_site.model.verdicts import ClaimVerdict, MemberVerdict

WORKING_TREE = "working_tree"


class Finding(Immutable):
    """A guaranteed claim that its evidence does not support, with the reason and what to do."""

    claim: str
    status: str
    state: State
    verdict: Word | None = Field(default=None, description="Reports of earlier versions do not have it.")
    reason: str
    reproduce: str | None = None
    remedy: str | None = None


class Presented(Immutable):
    """The revision that was judged, a commit or the working tree, and whether it was clean."""

    revision: str
    tree: Tree
    uncommitted: Items[str] | None = None


class LedgerSummary(Immutable):
    """How many test results the repository has recorded, from which commits, and how recent they are."""

    path: str
    present: bool
    exists: bool = Field(description="Tells an empty ledger from a missing one.")
    executions: int
    newest: str | None = None
    commits: Items[str]


class Examined(Immutable):
    """How many claims were judged. A claims file is read whole or refused, so `complete` is always true."""

    examined: int
    complete: bool = True
    excluded: Items[str] = ()


class ComponentVerdict(Immutable):
    """The verdicts on the claims of a component, another repository that this one's claims may rest on."""

    name: str
    commit: str | None = None
    evidence: str = Field(description="Where its verdicts come from, in a few words.")
    problem: str | None = Field(default=None, description="Why nothing is known of its claims.")
    claims: Items[ClaimVerdict] = Field(default=(), description="Each id starts with `NAME/`.")
    lacking: Items[str] = Field(default=(), description="Ids that are named here, and that it does not have.")
    inner_commits: Table[str, str] | None = Field(
        default=None, description="The commit of each component that it includes, by a name such as `lib/codec`."
    )


class Report(Immutable):
    """The verdicts on all claims of one revision, with their totals and the guarantees that lack support."""

    version: Literal[1] = 1
    head: str | None = None
    working_tree: Tree
    presented: Presented
    ledger: LedgerSummary
    subject: Examined
    claims: Items[ClaimVerdict]
    totals: Table[State, int]
    verdicts: Table[Word, int] | None = Field(default=None, description="How many claims have each verdict.")
    withheld: int = Field(default=0, description="How many of the `proven` claims are not green.")
    findings: Items[Finding]
    requirements: Table[Standing, int] | None = Field(default=None, description="The specifications' `must`s.")
    components: Items[ComponentVerdict] | None = None
    as_of: date | None = Field(default=None, description="The day that was judged, if anything can expire.")
    unclaimed_failures: Items[str] = Field(default=(), description="Failing tests that no claim names.")

    @property
    def verdict_totals(self) -> Mapping[Word, int]:
        """How many claims have each verdict. An earlier version's report does not say, so its claims are counted."""
        return self.verdicts or totals_by_word(claim.verdict for claim in self.claims)

    @property
    def open_requirements(self) -> int:
        """How many mandatory requirements of the specifications no claim covers."""
        return (self.requirements or {}).get(Standing.OPEN, 0)

    @property
    def all_claims(self) -> list[ClaimVerdict]:
        """The verdicts on this repository's own claims, followed by those on the claims of the repositories that it
        includes.
        """
        return [*self.claims, *(claim for component in self.components or () for claim in component.claims)]

    @property
    def component_claims_relied_on(self) -> list[ClaimVerdict]:
        """The claims of included repositories (components) that this repository's guarantees rest on, directly or
        through other claims.
        """
        if not self.components:
            return []
        by_id = {claim.id: claim for claim in self.all_claims}
        waiting = [claim for claim in self.claims if claim.guaranteed]
        reached = {claim.id for claim in waiting}
        for claim in waiting:
            new = {child for child in claim.rests_on if child in by_id} - reached
            reached |= new
            waiting += (by_id[child] for child in new)
        return [claim for component in self.components for claim in component.claims if claim.id in reached]

    def with_claims(self, changed: Callable[[ClaimVerdict], ClaimVerdict]) -> "Report":
        """Return a copy in which `changed` was applied to every claim, those of included repositories too."""
        components = [one.model_copy(update={"claims": [*map(changed, one.claims)]}) for one in self.components or ()]
        return self.model_copy(update={"claims": [*map(changed, self.claims)], "components": components or None})


class ClaimAnswer(ClaimVerdict):
    """The verdict on one claim in full, with its tests' results and the other claims that name those tests."""

    version: Literal[1] = 1
    executions: Items[Execution]
    also_proves: Items[str]


class TestAnswer(Immutable):
    """One test's latest result, with the verdicts on the claims that name it."""

    version: Literal[1] = 1
    test: str
    runner: str
    source: str
    present: bool = Field(description="Whether the test's file is in the repository.")
    reproduce: str
    execution: Execution | None = None
    digest_matches: bool | None = None
    proves: Items[str] = Field(description="The claims that name it, whatever their states.")
    states: Table[str, State] = Field(description="The state of each of those claims.")
    claims: Items[MemberVerdict] = Field(default=(), description="The verdict of each of those claims.")
