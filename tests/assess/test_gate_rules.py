"""The gate's rules for one claim, in every combination."""

import itertools

import pytest

from evidence_site.model.gate import Demands, hold
from evidence_site.model.report import ClaimVerdict, Report
from evidence_site.model.states import State

BASELINES = {"strict": None, "unknown": {}, "debt": {"a": False}, "held": {"a": True}}


@pytest.mark.parametrize("before", BASELINES)
def test_one_claim(before):
    for status, state, current, demanding in itertools.product(("guaranteed", "advisory"), State, *[(True, False)] * 2):
        claim = ClaimVerdict.model_construct(id="a", status=status, state=state, current=current)
        gate = hold(Report.model_construct(claims=[claim]), BASELINES[before], Demands(current=demanding))

        guaranteed = status == "guaranteed"
        supported = guaranteed and state in ("proven", "inputs_unchanged") and (current or not demanding)
        unsupported = guaranteed and not supported
        wanted = {
            "lost": before == "held" and unsupported,
            "withdrawn": before == "held" and not guaranteed,
            "new_debt": before in ("strict", "unknown") and unsupported,
            "paid": before == "debt" and supported,
            "accepted_not_current": supported and not current,
            "passed": {"strict": not unsupported, "held": supported}.get(before, True),
            "strict": before == "strict",
        }
        assert {name: bool(getattr(gate, name)) for name in wanted} == wanted
