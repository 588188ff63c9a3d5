"""Combines the results for one test file, from all reports, into an outcome for the file and each named case."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evidence_site.model.cases import WHOLE_FILE, Case, Expected, Spellings, covering_names, resolve
from evidence_site.model.errors import nearest
from evidence_site.model.states import Outcome, combine_outcomes
from evidence_site.model.words import few

_MOST_HINTS = 20


class FileInReport(NamedTuple):
    """What one report says about one test file: the cases that ran, and those that should have run."""

    job: int
    cases: list[Case]
    expected: list[Expected]
    doubt: str | None = None


class JobCase(NamedTuple):
    """The result of one test case in one job. `job` is that job's index in the recording."""

    job: int
    case: Case
    # Two tests of one name in a report are two tests; one name in two reports is one test, run twice.
    occurrence: int


@dataclass
class CombinedResult:
    """All the results that bear on one test, which is a whole file or one named case in it."""

    results: list[JobCase]
    # Why its results are not all of it.
    partial: str | None
    separators: Sequence[str] = ()

    @cached_property
    def outcome(self) -> Outcome:
        return combine_outcomes(result.case.outcome for result in self.results)

    @property
    def settled(self) -> bool:
        """Whether the results decide the test's outcome: all of it ran, or some of it failed."""
        return self.partial is None or self.outcome.failed

    @cached_property
    def distinct(self) -> list[Case]:
        """Each case once, with its deciding result. A case that one job skipped and another ran counts as run."""
        by_test = defaultdict(list)
        for result in self.results:
            by_test[result.case.name, result.occurrence].append(result)
        deciding = []
        for results in by_test.values():
            case = results[0].case
            if len(results) > 1:
                outcome = combine_outcomes(result.case.outcome for result in results)
                case = next(result.case for result in results if result.case.outcome is outcome)
            if case.outcome is not Outcome.SKIP or not self._ran_elsewhere(results):
                deciding.append(case)
        return deciding

    def _ran_elsewhere(self, skips: list[JobCase]) -> bool:
        """Whether another job ran the members of a file or group that these jobs skipped as a whole."""
        name, jobs = skips[0].case.name, {skip.job for skip in skips}
        return any(self._parents_by_job[job].get(name) for job in self._parents_by_job.keys() - jobs)

    @cached_property
    def _parents_by_job(self) -> dict[int, Counter[str]]:
        """For each job, how many of its results lie under each group, parametrised test or file."""
        parents: dict[int, Counter[str]] = defaultdict(Counter)
        for job, case, _ in self.results:
            parents[job].update(name for name in covering_names(case.name, self.separators) if name != case.name)
        return parents


class FileResults:
    """An index of one test file's results from all reports, which also knows which of its cases did not run."""

    def __init__(self, appearances: Sequence[FileInReport], separators: Sequence[str]) -> None:
        self._separators = separators
        self._under: dict[str, list[JobCase]] = defaultdict(list)
        self._exact: dict[str, list[JobCase]] = defaultdict(list)
        for appearance in appearances:
            occurrences: Counter[str] = Counter()
            for case in appearance.cases:
                occurrences[case.name] += 1
                result = JobCase(appearance.job, case, occurrences[case.name])
                self._exact[case.name].append(result)
                for name in covering_names(case.name, separators):
                    self._under[name].append(result)

        self._expected = {expected for appearance in appearances for expected in appearance.expected}
        # A script, or a file that was skipped or failed as a whole, has no cases to lack.
        spoke_as_one = self._exact.keys() == {WHOLE_FILE}
        lacking = [] if spoke_as_one else self._lacking(self._expected)
        self._gaps: dict[str, list[str]] = defaultdict(list)
        for name in filter(None, lacking):
            for covering in covering_names(name, separators):
                self._gaps[covering].append(name)
        self._doubt = None if spoke_as_one else self._standing_doubt(appearances)
        if WHOLE_FILE in lacking:
            self._doubt = self._doubt or "some of its tests were filtered out"

    def _lacking(self, expected: Iterable[Expected]) -> list[str]:
        """Return the names of the expected cases that have fewer results than they should."""
        return sorted({test.name for test in expected if self._count(test) < test.at_least})

    def _count(self, test: Expected) -> int:
        """Count the distinct results that belong to an expected case, including its parameters and children."""
        results = self._under.get(test.name, [])
        if test.spelled:
            spelled = re.compile(test.spelled, re.DOTALL)
            results = [result for name, found in self._exact.items() if spelled.fullmatch(name) for result in found]
        return len({(result.case.name, result.occurrence) for result in results if result.case.name})

    def _standing_doubt(self, appearances: Sequence[FileInReport]) -> str | None:
        """Return a report's reason to doubt that the whole file ran, unless the other reports show that it did."""
        doubt = next((appearance.doubt for appearance in appearances if appearance.doubt), None)
        others = [appearance for appearance in appearances if not appearance.doubt]
        if doubt and any(case.name for appearance in others for case in appearance.cases):
            return doubt if FileResults(others, self._separators)._why_partial(WHOLE_FILE) else None
        return doubt

    def _why_partial(self, name: str) -> str | None:
        """Say why a case or the file may have run only in part, or return None if it ran whole."""
        if name in self._gaps:
            return f"the run was partial, and left out all or part of {few(self._gaps[name])}"
        is_single_case = name and len(self._exact.get(name, ())) == len(self._under.get(name, ()))
        return f"the run was partial: {self._doubt}" if self._doubt and not is_single_case else None

    def meant_by(self, typed: Iterable[str], spellings: Spellings) -> dict[str, str]:
        """Map each case name that a claim gives to the name that the reports use for that case."""
        return resolve(typed, self._real_names, spellings)

    @cached_property
    def _real_names(self) -> set[str]:
        return {*self._under, *self._gaps, *(test.name for test in self._expected)} - {WHOLE_FILE}

    def ambiguous(self, name: str, spellings: Spellings) -> CombinedResult | None:
        """Return the result for a name that matches several cases: a failure if any failed, and otherwise a skip.

        Returns None if the name is not ambiguous.
        """
        fitting = [] if name in self._real_names else sorted(n for n in self._real_names if name in spellings(n))
        ran = next((self._under[real] for real in fitting if self._under.get(real)), None)
        if len(fitting) < 2 or not ran:
            return None
        if failed := [result for real in fitting for result in self._under.get(real, ()) if result.case.outcome.failed]:
            return CombinedResult(failed, None)
        reason = f"its name fits {few(fitting, _MOST_HINTS)}. Name one of them in full"
        return CombinedResult([JobCase(ran[0].job, Case(name, Outcome.SKIP, reason=reason), 1)], None)

    def of(self, name: str) -> CombinedResult | None:
        """Gather the results for a case, or for the whole file if `name` is empty. Returns None if there are none."""
        own = self._under.get(name, [])
        # What holds it may have failed or been skipped before reaching it. A parent's pass says nothing.
        parents = [parent for parent in covering_names(name, self._separators) if parent != name]
        above = [result for parent in parents for result in self._exact.get(parent, ())]
        if not own:
            inherited = [result for result in above if result.case.outcome is not Outcome.PASS]
            return CombinedResult(inherited, None) if inherited else None
        # In a job that did reach it, a parent may have failed for a sibling's sake. The file's failure always counts.
        reached = {result.job for result in own}
        failed = [r for r in above if r.case.outcome.failed and (r.job not in reached or r.case.name == WHOLE_FILE)]
        return CombinedResult(own + failed, self._why_partial(name), self._separators)

    def unmatched(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Map each of these case names that the file does not have to the most similar names that it does have."""
        if self._doubt:
            return {}
        real = {*self._under, *self._gaps} - {WHOLE_FILE}
        absent = [name for name in sorted(names) if name and name not in real and self.of(name) is None]
        # A separator inside a parameter makes a parent that nobody could mean.
        real = {name for name in real if name.count("[") <= name.count("]")} if absent else real
        return {name: nearest(name, real, 0.4) if n < _MOST_HINTS else [] for n, name in enumerate(absent)}
