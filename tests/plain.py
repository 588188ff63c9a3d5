"""Assessments as plain values, for tests of rules and rendering that need no repository."""

from evidence_site.model.artifact import Evidence
from evidence_site.model.assessment import Assessment
from evidence_site.model.report import Examined, LedgerSummary, Presented, Report
from evidence_site.model.states import State, totals_of
from evidence_site.model.verdicts import ClaimVerdict, Remark, RouteVerdict

COMMIT = "a" * 40
HOLLOW = Remark(kind="strength", text="hollow", detail="Its tests noticed nothing.", withholds_green=True)


def claim(claim_id, state=State.PROVEN, **keys):
    route = RouteVerdict(via="claim", state=state, row=10, reason="nothing_changed", detail="Because.", changed=[])
    usual = {"claim": f"The sentence of {claim_id}", "status": "guaranteed", "meaning": state.meaning, "changed": []}
    usual |= {
        "detail": "Because.",
        "flaky": False,
        "tags": [],
        "file": "docs/CLAIMS.yaml",
        "line": 1,
        "routes": [route],
    }
    return ClaimVerdict(id=claim_id, state=state, **usual | keys)


def report(*claims):
    return Report(
        head=COMMIT,
        working_tree="clean",
        presented=Presented(revision=COMMIT, tree="clean"),
        ledger=LedgerSummary(path="ledger.json", present=False, exists=False, executions=0, commits=[]),
        subject=Examined(examined=len(claims)),
        claims=claims,
        totals=totals_of(one.state for one in claims),
        withheld=sum(one.state == "proven" and not one.green for one in claims),
        findings=[],
    )


def assessment(*claims, **keys):
    evidence = Evidence(
        state="current",
        available=True,
        current=True,
        summary="A run.",
        published_commit=COMMIT,
        commit=COMMIT,
        basis="run",
        report=report(*claims),
    )
    return Assessment(title="Acme", evidence=evidence, **keys)
