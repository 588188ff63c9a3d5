"""The gate's rules for one claim, in every combination."""

import itertools

import pytest

from evidence_site.model.gate import Demands, Guard, hold
from evidence_site.model.states import State
from tests import plain

BASELINES = {
    "strict": None,
    "unknown": {},
    "debt": {"a": Guard.DEBT},
    "remarked": {"a": Guard.REMARKED},
    "held": {"a": Guard.SUPPORTED},
}


@pytest.mark.parametrize("before", BASELINES)
def test_one_claim(before):
    choices = itertools.product(("guaranteed", "advisory"), State, *[(True, False)] * 4)
    for status, state, current, demanding, hollow, refuted in choices:
        claim = plain.claim("a", state, status=status, current=current, remarks=[plain.HOLLOW] * hollow, broken=refuted)
        gate = hold(plain.report(claim), BASELINES[before], Demands(current=demanding))

        guaranteed = status == "guaranteed"
        passing = guaranteed and state in ("proven", "inputs_unchanged") and (current or not demanding)
        supported = passing and not hollow
        new = before in ("strict", "unknown") and guaranteed and not supported
        broken = new and (hollow or refuted)
        wanted = {
            "lost": guaranteed and {"held": not supported, "remarked": not passing}.get(before, False),
            "withdrawn": before in ("held", "remarked") and not guaranteed,
            "broken": broken,
            "new_debt": new and not broken,
            "paid": before in ("debt", "remarked") and supported,
            "accepted_not_current": supported and not current,
            "passed": {"strict": not new, "held": supported, "remarked": passing, "unknown": not broken, "debt": True}[
                before
            ],
            "strict": before == "strict",
        }
        assert {name: bool(getattr(gate, name)) for name in wanted} == wanted


def test_a_doubt_about_a_newer_run_fails_any_gate():
    report = plain.report(plain.claim("a"))
    assert [hold(report, baseline, doubts=["unreadable"]).passed for baseline in BASELINES.values()] == [False] * 5
