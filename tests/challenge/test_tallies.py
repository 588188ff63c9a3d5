"""How many breaks a claim gets, and what may be said while some are untried."""

import pytest

from evidence_site.challenge.breaks import Break, BreakKind, Edit
from evidence_site.challenge.tallies import ALWAYS_TRIED, Tally
from evidence_site.challenge.worker import TrialResult
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import TestKey as Key

TEST = Key("pytest", "test_a.py")


def tally_after(results, breaks, *, written=0):
    changes = [BreakKind.WRITTEN] * written + [BreakKind.EARLY_RETURN] * breaks
    order = {Break("a.py", Edit(change, 0, 0, b"%d" % n), b""): n for n, change in enumerate(changes)}
    tally = Tally(Claim(id="a", claim="A", status="guaranteed"), [TEST], breaks=order)
    for one, result in zip(order, results, strict=False):
        if result and tally.wants(one):
            tally.take(one, {TEST: result})
    return tally


def test_more_breaks_are_tried_only_until_one_is_noticed():
    passes = [TrialResult.PASSED] * (ALWAYS_TRIED + 5)
    assert tally_after([TrialResult.CHECK_FAILED, *passes], 50).strength.tried == ALWAYS_TRIED
    assert tally_after([*passes, TrialResult.CHECK_FAILED, *passes], 50).strength.tried == ALWAYS_TRIED + 6


@pytest.mark.parametrize(
    ("results", "written", "kind"),
    [
        ([TrialResult.PASSED], 0, "unchallenged"),
        ([TrialResult.CHECK_FAILED], 0, "notices"),
        ([TrialResult.PASSED], 1, "hollow"),
        ([None, TrialResult.CHECK_FAILED], 1, "unchallenged"),
        ([TrialResult.TIMED_OUT, TrialResult.CHECK_FAILED], 1, "unchallenged"),
    ],
)
def test_with_breaks_left_out_only_what_is_certain_is_said(results, written, kind):
    tally = tally_after(results, 3, written=written)
    assert tally.strength.kind == kind
    assert not tally.is_finished


@pytest.mark.parametrize("result", TrialResult)
def test_only_a_failed_check_notices_a_generated_break(result):
    assert tally_after([result], 1).strength.noticed == (result is TrialResult.CHECK_FAILED)
    assert tally_after([result], 0, written=1).strength.noticed == (
        result in (TrialResult.CHECK_FAILED, TrialResult.CRASHED)
    )
