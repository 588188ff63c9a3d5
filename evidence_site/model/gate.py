"""The rules of the CI gate, which fails a build when guaranteed claims lose their evidence.

The gate only reads the verdicts in the report. The baseline is a committed list of how well each guarantee was
supported, so that a project fails on regressions and not on known gaps.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document
from evidence_site.model.report import Report
from evidence_site.model.verdicts import ClaimVerdict


class Guard(StrEnum):
    """How well the CI gate's baseline file says that a guaranteed claim is supported, written as a sign before its id.
    The strongest is first.
    """

    SUPPORTED = "+"
    # Only a remark keeps it from being supported. Its state is still guarded.
    REMARKED = "~"
    DEBT = ""


Baseline = Mapping[str, Guard]


class GateResult(Document):
    """Whether the CI gate passed, with the ids of the guarantees that got worse, got better or lack support."""

    version: Literal[1] = 1
    passed: bool
    strict: bool
    require_current: bool
    require_strong: bool = False
    require_complete: bool = False
    lost: list[str]
    withdrawn: list[str]
    broken: list[str] = Field(default_factory=list, description="Not in the baseline, and a run spoke against them.")
    new_debt: list[str]
    paid: list[str]
    unsupported: list[str]
    accepted_not_current: list[str] = Field(description="Supported, but `--current` would not accept them.")
    accepted_weak: list[str] = Field(default_factory=list, description="Accepted by `~id`, though a remark withholds.")
    guarded: int = Field(default=0, description="How many guarantees are supported.")
    absent: list[str] = Field(default_factory=list, description="Why some of the run's results are not there.")
    doubts: list[str] = Field(default_factory=list, description="Why a newer run may have failed. Any fails the gate.")
    no_longer_guarded: list[str] | None = Field(default=None, description="What `--baseline` has just let go.")
    report: Report

    @property
    def known_debt(self) -> list[str]:
        """The guaranteed claims that lack evidence, and that the CI gate's baseline already accepts as lacking it."""
        placed = {*self.lost, *self.broken, *self.new_debt}
        return [claim for claim in self.unsupported if claim not in placed]


@dataclass(frozen=True)
class Demands:
    """The optional, stricter conditions of the CI gate: no test needs another run, the tests catch mutants, and every
    mandatory requirement has a claim.
    """

    current: bool = False
    strong: bool = False
    complete: bool = False

    def guard_of(self, claim: ClaimVerdict) -> Guard:
        """Return how well a claim's evidence supports it, given the CI gate's optional, stricter conditions."""
        if not claim.state.supports or (self.current and not claim.current):
            return Guard.DEBT
        return Guard.REMARKED if claim.withheld or (self.strong and not claim.strong) else Guard.SUPPORTED


NO_DEMANDS = Demands()


def strongest(*guards: Guard) -> Guard:
    return min(guards, key=list(Guard).index)


def baseline_of(report: Report, demands: Demands) -> Baseline:
    """Return the CI gate's baseline for this report: how well each guaranteed claim is supported now."""
    return {claim.id: demands.guard_of(claim) for claim in report.claims if claim.guaranteed}


def weakened(before: Baseline, now: Baseline) -> list[str]:
    """Return the ids of the claims that are less well supported in `now` than in `before`, or are gone from it."""
    return [claim for claim, guard in before.items() if strongest(guard, after := now.get(claim, Guard.DEBT)) != after]


def _split_by_support(report: Report, guards: Baseline) -> tuple[list[ClaimVerdict], list[ClaimVerdict]]:
    """Split a report's guaranteed claims into those that their evidence supports, and those that it does not."""
    guarantees = [claim for claim in report.claims if claim.id in guards]
    supported = [claim for claim in guarantees if guards[claim.id] is Guard.SUPPORTED]
    return supported, [claim for claim in guarantees if guards[claim.id] is not Guard.SUPPORTED]


def _has_evidence_against(claim: ClaimVerdict) -> bool:
    """Return whether a test of the claim failed or was skipped, or a caveat, such as a needed review, puts its pass in
    doubt.
    """
    return claim.broken or any(remark.withholds_green for remark in claim.remarks)


def _newly_supported(supported: Sequence[ClaimVerdict], before: Baseline) -> list[str]:
    """Return the ids of those supported claims that the CI gate's baseline `before` lists as not supported."""
    return [claim.id for claim in supported if before.get(claim.id, Guard.SUPPORTED) is not Guard.SUPPORTED]


def _remarked_in_both(before: Baseline, now: Baseline) -> list[str]:
    """Return the ids of the claims whose pass is put in doubt by a caveat both in the CI gate's baseline `before` and
    `now`.
    """
    return [claim for claim, guard in now.items() if guard is Guard.REMARKED and before.get(claim) is Guard.REMARKED]


def hold(
    report: Report, baseline: Baseline | None, demands: Demands = NO_DEMANDS, doubts: Sequence[str] = ()
) -> GateResult:
    """Apply the CI gate to a report: fail if a guarantee is worse than the baseline says, or if there is evidence
    against a new one.

    With None for a baseline the gate is strict, and fails on every unsupported guarantee. Any of `doubts` fails it too.
    """
    now, before = baseline_of(report, demands), baseline or {}
    supported, unsupported = _split_by_support(report, now)
    weaker = dict.fromkeys(weakened(before, now))
    unlisted = [claim for claim in unsupported if claim.id not in before]
    broken = {claim.id: None for claim in unlisted if _has_evidence_against(claim)}
    fails = unsupported if baseline is None else weaker or broken
    return GateResult(
        passed=not any([fails, doubts, demands.complete and report.open_requirements]),
        strict=baseline is None,
        require_current=demands.current,
        require_strong=demands.strong,
        require_complete=demands.complete,
        lost=[claim for claim in now if claim in weaker],
        withdrawn=[claim for claim in weaker if claim not in now],
        broken=[*broken],
        new_debt=[claim.id for claim in unlisted if claim.id not in broken],
        paid=_newly_supported(supported, before),
        unsupported=[claim.id for claim in unsupported],
        accepted_not_current=[claim.id for claim in supported if not claim.current],
        accepted_weak=_remarked_in_both(before, now),
        guarded=len(supported),
        doubts=[*doubts],
        report=report,
    )
