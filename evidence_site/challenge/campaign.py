"""Drives a mutation-testing run: first the tests with nothing broken, then against each mutant, in parallel."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from queue import SimpleQueue

from evidence_site.assess.implementations import misses
from evidence_site.catalog.inputs import Inputs
from evidence_site.challenge.breaks import Break
from evidence_site.challenge.copying import MOST_IGNORED_BYTES
from evidence_site.challenge.planning import Planner
from evidence_site.challenge.scratch import Stopped, scratch_folder
from evidence_site.challenge.tallies import Tally
from evidence_site.challenge.trials import Trials
from evidence_site.challenge.worker import TrialResult, Worker
from evidence_site.model import limits
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.strength import Strength
from evidence_site.model.words import few
from evidence_site.progress import with_progress
from evidence_site.project.checkout import Checkout
from evidence_site.record.processes import signal_handler
from evidence_site.runners.registry import Runners

_NOTHING_RAN = (
    "Its tests ran no function of its `implementation`, though they may check what that declares. "
    "Have a test call it, or list `breaks` on the claim."
)


@dataclass(frozen=True)
class ResourceLimits:
    """How many jobs run at once, how many seconds all may take, and how much memory each may use."""

    jobs: int = 1
    budget: float | None = None
    mebibytes: int = 2048


@dataclass
class Campaign:
    """One mutation-testing run over several claims. It writes each claim's results into that claim's `Tally`, its
    running score.
    """

    checkout: Checkout
    inputs: Inputs
    runners: Runners
    planner: Planner
    tallies: list[Tally]
    # By claim, the keys of the breaks that an earlier run saw its tests notice.
    noticed_before: dict[str, list[str]]
    warn: Callable[[str], None]
    _trials: dict[str, Trials] = field(default_factory=dict)
    _checked_files: dict[str, threading.Lock] = field(default_factory=dict)

    def run(self, bounds: ResourceLimits) -> bool:
        """Try mutants until all are done or the time is up. Return True if the user interrupted the run.

        Either way, the tallies keep the results that were finished.
        """
        with ExitStack() as stack:
            scratch = stack.enter_context(scratch_folder(bounds.mebibytes * limits.MIB))
            if bounds.budget is not None:
                timer = threading.Timer(min(bounds.budget, threading.TIMEOUT_MAX), scratch.stop)
                stack.callback(timer.cancel)
                timer.start()
            pool = ThreadPoolExecutor(bounds.jobs)
            try:
                workers = [stack.enter_context(closing(Worker(self.checkout, scratch, 0)))]
                pool.submit(self._run_unbroken, workers[0]).result()
                order = self._order()
                for number in range(1, min(bounds.jobs, len(order))):
                    workers.append(stack.enter_context(closing(Worker(self.checkout, scratch, number))))
                    workers[-1].copy.keep(workers[0].copy.keep_outputs())
                free: SimpleQueue[Worker] = SimpleQueue()
                for worker in workers:
                    free.put(worker)
                # Every claim gets its strength before any gets its whole count, so that a budget goes far.
                for label, wants in (("Trying breaks", Tally.needs), ("Trying the rest", Tally.wants)):
                    wanted = [one for one in order if any(wants(tally, one) for tally in self.tallies)]
                    futures = [pool.submit(self._try, one, wants, free) for one in wanted]
                    for future in with_progress(as_completed(futures), label, len(futures), long_from=2):
                        future.result()
            except Stopped:
                return False
            except KeyboardInterrupt:
                return True
            finally:
                with signal_handler(("SIGINT", "SIGTERM", "SIGHUP"), lambda *_: None):
                    scratch.stop()
                    pool.shutdown(cancel_futures=True)
        return False

    def _run_unbroken(self, worker: Worker) -> None:
        """Run all the tests once on the unchanged code, warn of those that fail, and plan the mutants."""
        chosen = _by_runner(test for tally in self.tallies for test in tally.tests)
        for name, tests in with_progress(chosen.items(), "Running the tests unbroken", len(chosen), long_from=1):
            self._trials[name] = Trials(self.runners.by_name[name], tests, self.checkout, worker)
        worker.copy.keep_outputs()
        troubles: dict[str, list[str]] = {}
        for tally in self.tallies:
            for test in tally.tests:
                if trouble := self._trials[test.runner].trouble_with(test):
                    name = join_test(test.path, test.case)
                    tally.obstacle = f"{name} did not pass in a copy of the checkout with nothing broken."
                    troubles.setdefault(trouble, []).append(name)
            self._plan(tally)
        for trouble, names in troubles.items():
            self.warn(f"{few(list(dict.fromkeys(names)))} did not pass with nothing broken: {trouble}")
        if troubles and worker.copy.too_large:
            size = f"{MOST_IGNORED_BYTES // limits.MIB} MiB"
            self.warn(
                f"The copy lacks {few(worker.copy.too_large)}, which git ignores and which is larger than {size}."
            )

    def _plan(self, tally: Tally) -> None:
        """Choose a claim's mutants from what its tests executed, or settle the claim's result if there are none to
        try.
        """
        claim, reaches = tally.claim, [self._trials[test.runner].reach_of(test) for test in tally.tests]
        if not tally.obstacle:
            tally.settled = misses(self.inputs, claim.implementation, reaches)
        if not (tally.obstacle or tally.settled):
            tally.breaks = {one: place for place, one in enumerate(self.planner.breaks_for(claim, reaches))}
            before = self.noticed_before.get(claim.id, ())
            tally.results = {one: TrialResult.CHECK_FAILED for one in tally.breaks if one.key in before}
            if not tally.breaks:
                is_watched = all(reach and reach.complete for reach in reaches)
                unused = "Its tests load no function of its `implementation`. List `breaks` on the claim."
                tally.settled = Strength.unchallenged(_NOTHING_RAN if is_watched else unused)
        tally.scope = self.planner.scope_of(claim, reaches)

    def _order(self) -> list[Break]:
        """Return all mutants in the order to try them: every claim's first comes before any claim's second."""
        placed = sorted(((n, one) for tally in self.tallies for one, n in tally.breaks.items()), key=lambda p: p[0])
        order = list(dict.fromkeys(one for _, one in placed))
        self._checked_files = {one.file: threading.Lock() for one in order}
        return order

    def _try(self, one: Break, wants: Callable[[Tally, Break], bool], free: "SimpleQueue[Worker]") -> None:
        """Run the mutant `one` on a free worker, against the tests of each claim that still has to try it, and record
        the results.
        """
        if not any(wants(tally, one) for tally in self.tallies):
            return
        worker = free.get()
        try:
            wanting, results = [tally for tally in self.tallies if tally.wants(one)], {}
            for name, tests in _by_runner(test for tally in wanting for test in tally.tests).items():
                results.update(self._trials[name].against(one, tests, worker))
            for tally in wanting:
                if any(results[test] in (TrialResult.CHECK_FAILED, TrialResult.CRASHED) for test in tally.tests):
                    tally.needed.add(one.file)
            if any(one.file not in tally.needed for tally in wanting):
                self._check_file_is_loaded(one.file, worker)
            for tally in wanting:
                if one.file not in tally.unneeded:
                    tally.take(one, results)
        finally:
            free.put(worker)

    def _check_file_is_loaded(self, file: str, worker: Worker) -> None:
        """Find out which claims' tests really load this file, by making it unloadable.

        A surviving mutant says something only if the tests use this copy of its file, and not an installed one.
        """
        with self._checked_files[file]:
            unsure = [t for t in self.tallies if not t.obstacle and file not in t.needed | t.unneeded]
            unsure = [tally for tally in unsure if any(one.file == file for one in tally.breaks)]
            chosen = _by_runner(test for tally in unsure for test in tally.tests)
            needing = {test for name in chosen for test in self._trials[name].needing(file, chosen[name], worker)}
            for tally in unsure:
                (tally.unneeded if needing.isdisjoint(tally.tests) else tally.needed).add(file)


def _by_runner(tests: Iterable[TestKey]) -> dict[str, Sequence[TestKey]]:
    ordered = sorted(set(tests))
    return {name: [test for test in ordered if test.runner == name] for name in sorted({t.runner for t in ordered})}
