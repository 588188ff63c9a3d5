"""Puts the result of the CI gate, which `check` runs, into words for the terminal, the job summary and the site."""

from collections.abc import Iterator
from typing import NamedTuple

from evidence_site.model.gate import GateResult
from evidence_site.model.replays import ReplayOutcome
from evidence_site.model.words import count, few
from evidence_site.render.report_text import attention_lines, claim_line, summary_lines
from evidence_site.render.terminal import heading, plain

_BASELINE = "`evidence-site check --baseline`"


class GateList(NamedTuple):
    """One group of guarantees in the CI gate's result, such as those that lost their evidence."""

    title: str
    meaning: str
    claims: list[str]
    fails: bool = False


def gate_lists(gate: GateResult) -> list[GateList]:
    """Return the groups of guarantees in the CI gate's result that are not empty. Those that fail the gate come
    first.
    """
    if gate.strict:
        lists = [
            GateList(
                "Unsupported", "These guarantees have no passing test that supports them.", gate.unsupported, fails=True
            )
        ]
    else:
        lists = [
            GateList(
                "Lost",
                "These guarantees held when the baseline was written, and do not hold now.",
                gate.lost,
                fails=True,
            ),
            GateList(
                "Broken",
                "These guarantees have a test that failed, did not run or is in doubt.",
                gate.broken,
                fails=True,
            ),
            GateList(
                "Withdrawn",
                "These held when the baseline was written, and are no longer guarantees.",
                gate.withdrawn,
                fails=True,
            ),
            GateList(
                "New debt",
                "These new guarantees have no test or no up-to-date run yet, which does not fail the gate.",
                gate.new_debt,
            ),
            GateList(
                "Paid",
                f"These guarantees hold now. To keep it so, add them to the baseline with {_BASELINE}.",
                gate.paid,
            ),
            GateList(
                "Known debt",
                "The baseline lists these guarantees as unsupported, so the gate allows them.",
                gate.known_debt,
            ),
        ]
    return [one for one in lists if one.claims]


def gate_sentence(gate: GateResult) -> str:
    """Say in one sentence whether the CI gate passes, and why."""
    if gate.passed:
        gaps = f" It lets {count(len(gate.unsupported), 'unsupported one')} through." if gate.unsupported else ""
        if not gate.guarded:
            return f"The gate guards nothing: no guarantee is supported.{gaps}"
        return f"The gate passes: {count(gate.guarded, 'guarantee is', 'guarantees are')} supported.{gaps}"
    open_requirements = gate.report.open_requirements if gate.require_complete else 0
    causes = [
        (len(gate.unsupported) if gate.strict else 0, "guarantee is unsupported", "guarantees are unsupported"),
        (len(gate.lost), "guarantee has lost its evidence", "guarantees have lost their evidence"),
        (0 if gate.strict else len(gate.broken), "guarantee is broken", "guarantees are broken"),
        (len(gate.withdrawn), "guarantee was withdrawn", "guarantees were withdrawn"),
        (open_requirements, "MUST requirement is open", "MUST requirements are open"),
        (len(gate.doubts), "newer run could not be read", "newer runs could not be read"),
    ]
    return f"The gate fails: {', and '.join(count(*cause) for cause in causes if cause[0])}."


def _with_unchecked_edits(gate: GateResult) -> list[str]:
    """Return the ids of the passing guarantees with a test edit that neither a replay nor a review has checked."""
    supported = (claim for claim in gate.report.claims if claim.guaranteed and claim.supported and not claim.review)
    return [claim.id for claim in supported if claim.replay and claim.replay.outcome is ReplayOutcome.IMPOSSIBLE]


def gate_lines(gate: GateResult) -> Iterator[str]:
    """Yield the terminal output of the `check` command, which is the CI gate."""
    claims = {claim.id: claim for claim in gate.report.claims}
    for listed in gate_lists(gate):
        yield heading(f"{listed.title}: {listed.meaning[0].lower()}{listed.meaning[1:-1]}")
        for name in listed.claims:
            if name not in claims:
                yield f"  {plain(name)} is gone from the claims"
            elif claims[name].guaranteed and listed.title != "Paid":
                yield from attention_lines(claims[name])
            else:
                yield claim_line(claims[name])
    if gate.withdrawn:
        yield f"Restore what was withdrawn, or accept the change with {_BASELINE}."
    if gate.no_longer_guarded:
        yield heading("No longer guarded")
        yield from (f"  {plain(claim)}" for claim in gate.no_longer_guarded)
    yield from map(plain, (*gate.absent, *gate.doubts))
    yield from summary_lines(gate.report)
    if gate.require_strong and not gate.passed:
        yield "With --strong, a guarantee fails until `evidence-site challenge` has seen its tests notice a fault."
    if unchecked := _with_unchecked_edits(gate):
        yield (
            f"Not checked: the tests of {plain(few(unchecked))} changed, and their accepted version could not be run. "
            "Read those edits yourself. `evidence-site claim ID` says why."
        )
    if gate.accepted_not_current:
        needing = count(len(gate.accepted_not_current), "guarantee that needs", "guarantees that need")
        yield f"The gate allowed {needing} another run. With --current it would not."
    yield heading(gate_sentence(gate))
