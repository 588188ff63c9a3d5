"""The gate's rules. The gate reads the report, and has no opinion of its own about any claim."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document
from evidence_site.model.report import Report
from evidence_site.model.verdicts import ClaimVerdict


class Guard(StrEnum):
    """What the baseline says of a guarantee, by the sign before its id. Strongest first."""

    SUPPORTED = "+"
    # Only a remark keeps it from being supported. Its state is still guarded.
    REMARKED = "~"
    DEBT = ""


Baseline = Mapping[str, Guard]


class GateResult(Document):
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
        placed = {*self.lost, *self.broken, *self.new_debt}
        return [claim for claim in self.unsupported if claim not in placed]


@dataclass(frozen=True)
class Demands:
    """What the gate asks for beside support."""

    current: bool = False
    strong: bool = False
    complete: bool = False

    def guard_of(self, claim: ClaimVerdict) -> Guard:
        if not claim.state.supports or (self.current and not claim.current):
            return Guard.DEBT
        return Guard.REMARKED if claim.withheld or (self.strong and not claim.strong) else Guard.SUPPORTED


NO_DEMANDS = Demands()


def strongest(*guards: Guard) -> Guard:
    return min(guards, key=list(Guard).index)


def baseline_of(report: Report, demands: Demands) -> Baseline:
    return {claim.id: demands.guard_of(claim) for claim in report.claims if claim.guaranteed}


def weakened(before: Baseline, now: Baseline) -> list[str]:
    """The ids that `before` guards, and that are weaker in `now` or missing from it."""
    return [claim for claim, guard in before.items() if strongest(guard, after := now.get(claim, Guard.DEBT)) != after]


def hold(
    report: Report, baseline: Baseline | None, demands: Demands = NO_DEMANDS, doubts: Sequence[str] = ()
) -> GateResult:
    """With None for a baseline the gate is strict, and fails on every unsupported guarantee."""
    now, before = baseline_of(report, demands), baseline or {}
    supported = [claim for claim in report.claims if now.get(claim.id) is Guard.SUPPORTED]
    unsupported = [claim for claim in report.claims if now.get(claim.id, Guard.SUPPORTED) is not Guard.SUPPORTED]
    weaker = dict.fromkeys(weakened(before, now))
    unlisted = [claim for claim in unsupported if claim.id not in before]
    broken = {claim.id: None for claim in unlisted if claim.broken or any(r.withholds_green for r in claim.remarks)}
    fails = unsupported if baseline is None else weaker or broken
    return GateResult(
        passed=not (fails or doubts or (demands.complete and report.open_requirements)),
        strict=baseline is None,
        require_current=demands.current,
        require_strong=demands.strong,
        require_complete=demands.complete,
        lost=[claim for claim in now if claim in weaker],
        withdrawn=[claim for claim in weaker if claim not in now],
        broken=[*broken],
        new_debt=[claim.id for claim in unlisted if claim.id not in broken],
        paid=[claim.id for claim in supported if before.get(claim.id, Guard.SUPPORTED) is not Guard.SUPPORTED],
        unsupported=[claim.id for claim in unsupported],
        accepted_not_current=[claim.id for claim in supported if not claim.current],
        accepted_weak=[claim for claim, guard in now.items() if guard is Guard.REMARKED is before.get(claim)],
        guarded=len(supported),
        doubts=[*doubts],
        report=report,
    )
