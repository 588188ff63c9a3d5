"""Takes claims through their unbroken run and their breaks, in as many copies as there are jobs."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from queue import SimpleQueue

from evidence_site.assess.implementations import misses
from evidence_site.catalog.workspace import Workspace
from evidence_site.challenge.bench import Bench, TrialResult
from evidence_site.challenge.breaks import Break
from evidence_site.challenge.copying import MOST_IGNORED_BYTES
from evidence_site.challenge.planning import Planner
from evidence_site.challenge.scratch import Stopped, scratch_folder
from evidence_site.challenge.tallies import Tally
from evidence_site.challenge.trials import Trials
from evidence_site.model import limits
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.strength import Strength
from evidence_site.model.words import few
from evidence_site.progress import with_progress
from evidence_site.record.processes import handling

_NOTHING_RAN = (
    "Its tests ran no function of its `implementation`, though they may check what that declares. "
    "Have a test call it, or list `breaks` on the claim."
)


@dataclass(frozen=True)
class Bounds:
    jobs: int = 1
    budget: float | None = None
    mebibytes: int = 2048


@dataclass
class Campaign:
    workspace: Workspace
    planner: Planner
    tallies: list[Tally]
    # By claim, the keys of the breaks that an earlier run saw its tests notice.
    noticed_before: dict[str, list[str]]
    warn: Callable[[str], None]
    _trials: dict[str, Trials] = field(default_factory=dict)
    _checked_files: dict[str, threading.Lock] = field(default_factory=dict)

    def run(self, bounds: Bounds) -> bool:
        """True if it was interrupted. The tallies keep what was finished."""
        with ExitStack() as stack:
            scratch = stack.enter_context(scratch_folder(bounds.mebibytes * limits.MIB))
            if bounds.budget is not None:
                timer = threading.Timer(min(bounds.budget, threading.TIMEOUT_MAX), scratch.stop)
                stack.callback(timer.cancel)
                timer.start()
            pool = ThreadPoolExecutor(bounds.jobs)
            try:
                benches = [stack.enter_context(closing(Bench(self.workspace.checkout, scratch, 0)))]
                pool.submit(self._begin, benches[0]).result()
                order = self._order()
                for number in range(1, min(bounds.jobs, len(order))):
                    benches.append(stack.enter_context(closing(Bench(self.workspace.checkout, scratch, number))))
                    benches[-1].copy.keep(benches[0].copy.keep_outputs())
                free: SimpleQueue[Bench] = SimpleQueue()
                for bench in benches:
                    free.put(bench)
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
                with handling(("SIGINT", "SIGTERM", "SIGHUP"), lambda *_: None):
                    scratch.stop()
                    pool.shutdown(cancel_futures=True)
        return False

    def _begin(self, bench: Bench) -> None:
        chosen = _by_runner(test for tally in self.tallies for test in tally.tests)
        for name, tests in with_progress(chosen.items(), "Running the tests unbroken", len(chosen), long_from=1):
            self._trials[name] = Trials(self.workspace.runners.by_name[name], tests, self.workspace.checkout, bench)
        bench.copy.keep_outputs()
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
        if troubles and bench.copy.too_large:
            size = f"{MOST_IGNORED_BYTES // limits.MIB} MiB"
            self.warn(f"The copy lacks {few(bench.copy.too_large)}, which git ignores and which is larger than {size}.")

    def _plan(self, tally: Tally) -> None:
        claim, reaches = tally.claim, [self._trials[test.runner].reach_of(test) for test in tally.tests]
        if not tally.obstacle:
            tally.settled = misses(self.workspace.inputs, claim.implementation, reaches)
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
        """Every claim's first break comes before any claim's second."""
        placed = sorted(((n, one) for tally in self.tallies for one, n in tally.breaks.items()), key=lambda p: p[0])
        order = list(dict.fromkeys(one for _, one in placed))
        self._checked_files = {one.file: threading.Lock() for one in order}
        return order

    def _try(self, one: Break, wants: Callable[[Tally, Break], bool], free: "SimpleQueue[Bench]") -> None:
        if not any(wants(tally, one) for tally in self.tallies):
            return
        bench = free.get()
        try:
            wanting, results = [tally for tally in self.tallies if tally.wants(one)], {}
            for name, tests in _by_runner(test for tally in wanting for test in tally.tests).items():
                results.update(self._trials[name].against(one, tests, bench))
            for tally in wanting:
                if any(results[test] in (TrialResult.CHECK_FAILED, TrialResult.CRASHED) for test in tally.tests):
                    tally.needed.add(one.file)
            if any(one.file not in tally.needed for tally in wanting):
                self._find_who_needs(one.file, bench)
            for tally in wanting:
                if one.file not in tally.unneeded:
                    tally.take(one, results)
        finally:
            free.put(bench)

    def _find_who_needs(self, file: str, bench: Bench) -> None:
        """A break that survives says something only if the tests use this copy of its file."""
        with self._checked_files[file]:
            unsure = [t for t in self.tallies if not t.obstacle and file not in t.needed | t.unneeded]
            unsure = [tally for tally in unsure if any(one.file == file for one in tally.breaks)]
            chosen = _by_runner(test for tally in unsure for test in tally.tests)
            needing = {test for name in chosen for test in self._trials[name].needing(file, chosen[name], bench)}
            for tally in unsure:
                (tally.unneeded if needing.isdisjoint(tally.tests) else tally.needed).add(file)


def _by_runner(tests: Iterable[TestKey]) -> dict[str, Sequence[TestKey]]:
    ordered = sorted(set(tests))
    return {name: [test for test in ordered if test.runner == name] for name in sorted({t.runner for t in ordered})}
