"""How many breaks a claim gets, and what may be said while some are untried."""

import pytest

from evidence_site.challenge.bench import Result
from evidence_site.challenge.breaks import Break, Change, Edit
from evidence_site.challenge.tallies import ALWAYS_TRIED, Tally
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import TestKey as Key

TEST = Key("pytest", "test_a.py")


def tally_after(results, breaks, *, written=0):
    changes = [Change.WRITTEN] * written + [Change.EMPTIED] * breaks
    order = {Break("a.py", Edit(change, 0, 0, b"%d" % n), b""): n for n, change in enumerate(changes)}
    tally = Tally(Claim(id="a", claim="A", status="guaranteed"), [TEST], breaks=order)
    for one, result in zip(order, results, strict=False):
        if result and tally.wants(one):
            tally.take(one, {TEST: result})
    return tally


def test_more_breaks_are_tried_only_until_one_is_noticed():
    passes = [Result.PASSED] * (ALWAYS_TRIED + 5)
    assert tally_after([Result.CHECK_FAILED, *passes], 50).strength.tried == ALWAYS_TRIED
    assert tally_after([*passes, Result.CHECK_FAILED, *passes], 50).strength.tried == ALWAYS_TRIED + 6


@pytest.mark.parametrize(
    ("results", "written", "kind"),
    [
        ([Result.PASSED], 0, "unchallenged"),
        ([Result.CHECK_FAILED], 0, "notices"),
        ([Result.PASSED], 1, "hollow"),
        ([None, Result.CHECK_FAILED], 1, "unchallenged"),
        ([Result.TIMED_OUT, Result.CHECK_FAILED], 1, "unchallenged"),
    ],
)
def test_with_breaks_left_out_only_what_is_certain_is_said(results, written, kind):
    tally = tally_after(results, 3, written=written)
    assert tally.strength.kind == kind
    assert not tally.is_finished


@pytest.mark.parametrize("result", Result)
def test_only_a_failed_check_notices_a_generated_break(result):
    assert tally_after([result], 1).strength.noticed == (result is Result.CHECK_FAILED)
    assert tally_after([result], 0, written=1).strength.noticed == (result in (Result.CHECK_FAILED, Result.CRASHED))
