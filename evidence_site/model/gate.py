"""The gate's rules. It reads the report, and has no opinion of its own about any claim."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from evidence_site.model.base import Document
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.report import ClaimVerdict, Report

# Whether each guarantee is supported.
Baseline = dict[str, bool]


class GateResult(Document):
    version: Literal[1] = 1
    passed: bool
    strict: bool
    require_current: bool
    require_strong: bool = False
    lost: list[str]
    withdrawn: list[str]
    new_debt: list[str]
    paid: list[str]
    unsupported: list[str]
    accepted_not_current: list[str] = Field(description="Supported, but `--current` would not accept them.")
    accepted_weak: list[str] = Field(default_factory=list, description="The same, for `--strong`.")
    guarded: int = Field(default=0, description="How many guarantees the gate would fail without.")
    absent: list[str] = Field(default_factory=list, description="Why some of the run's results are not there.")
    no_longer_guarded: list[str] | None = Field(default=None, description="What `--baseline` has just let go.")
    report: Report


@dataclass(frozen=True)
class Demands:
    """What a guarantee needs beside a supporting state."""

    current: bool = False
    strong: bool = False

    def met_by(self, claim: ClaimVerdict) -> bool:
        is_refused = (self.current and not claim.current) or (self.strong and claim.strength.is_weak)
        return claim.state.supports and not is_refused


NO_DEMANDS = Demands()


def support_of(report: Report, demands: Demands) -> Baseline:
    return {claim.id: demands.met_by(claim) for claim in report.claims if claim.status == GUARANTEED}


def hold(report: Report, baseline: Baseline | None, demands: Demands = NO_DEMANDS) -> GateResult:
    """With no baseline the gate is strict, and fails on every unsupported guarantee."""
    support = support_of(report, demands)
    unsupported = [claim for claim, supported in support.items() if not supported]
    before = baseline or {}
    lost = [claim for claim in unsupported if before.get(claim)]
    withdrawn = [claim for claim, was_supported in before.items() if was_supported and claim not in support]
    return GateResult(
        passed=not (unsupported if baseline is None else lost or withdrawn),
        strict=baseline is None,
        require_current=demands.current,
        require_strong=demands.strong,
        lost=lost,
        withdrawn=withdrawn,
        new_debt=[claim for claim in unsupported if claim not in before],
        paid=[claim for claim, supported in support.items() if supported and before.get(claim) is False],
        unsupported=unsupported,
        accepted_not_current=[claim.id for claim in report.claims if support.get(claim.id) and not claim.current],
        accepted_weak=[claim.id for claim in report.claims if support.get(claim.id) and claim.strength.is_weak],
        guarded=len(support) if baseline is None else sum(before.get(claim, False) for claim in support),
        report=report,
    )
