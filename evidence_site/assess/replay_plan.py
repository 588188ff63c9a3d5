"""Tells `run` which accepted tests it has to replay."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from evidence_site.assess.accepted_tests import AcceptedTests, DueReplay
from evidence_site.assess.judge import Judge
from evidence_site.assess.replay_results import recorded_replays
from evidence_site.assess.reviews import Reviews
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.promises import statements_of
from evidence_site.model.ledger import TestKey


class PlannedReplay(NamedTuple):
    """An earlier, approved version of a test that has to be run on today's code, and today's test with whose result the
    outcome will be stored.
    """

    due: DueReplay
    carrier: TestKey


class ReplayPlan:
    """Works out which earlier, approved tests still have to be run on today's code, given the results that `judge`
    has.
    """

    def __init__(self, declared: Declarations, judge: Judge) -> None:
        self._declared, self._judge = declared, judge
        components = []
        if declared.config.components:
            # Imported here, as it brings in all that judges and publishes, which `run` has no other use for.
            from evidence_site.assess.assessing import components_of

            components = [component.verdict for component in components_of(judge, None).values()]
        statements = statements_of(components)
        self.reviews = Reviews(declared, judge.edits.checkout, judge.comparer.inputs, statements)
        self.accepted = AcceptedTests(declared, judge, self.reviews)

    def lacking(self) -> Iterator[tuple[list[TestKey], DueReplay]]:
        """Yield each earlier, approved test that has to be run on today's code, can be, and has no recorded result,
        with today's tests of its claim.
        """
        for claim in self._declared.claims.by_id.values():
            for due in self.accepted.due(claim):
                if not due.obstacle and not recorded_replays(due, self._declared.routes[claim.id], self._judge):
                    yield self._declared.tests_of(claim.id), due

    def after_run(self, started: Collection[str]) -> Iterator[PlannedReplay]:
        """Yield the earlier, approved tests to run on today's code, for the claims whose present tests have just run
        and not failed. `started` names the runners that ran.
        """
        rows = self._judge.rows
        for keys, due in self.lacking():
            # A test of its own runner may run in another job, which then has the right tools for the replay too.
            carriers = [key for key in keys if key.runner == due.test.runner] or keys
            ran = [key for key in carriers if key in rows and key.runner in started]
            if ran and not any(rows[key].outcome.failed for key in keys if key in rows):
                yield PlannedReplay(due, ran[0])
