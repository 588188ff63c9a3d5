"""Combines the results for one test file, from all reports, into an outcome for the file and each named case."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from evidence_site.model.cases import WHOLE_FILE, Case, Expected, covering_names, may_start_match, resolve
from evidence_site.model.errors import nearest
from evidence_site.model.states import Outcome, combine_outcomes
from evidence_site.model.words import NEAREST, few
from evidence_site.runners.runner import Preset

_MOST_HINTS = 20
# What stands for the part of a subtest's name that was too long to report.
_CUT_MARK = "..."
# Go starts what a test itself reports with its place, as in "a_test.go:12: ".
_SOURCE_LINE = re.compile(r"\.\w+:\d+: ")


class FileInReport(NamedTuple):
    """What one report says about one test file: the cases that ran, and those that should have run."""

    job: int
    cases: list[Case]
    expected: list[Expected]
    doubt: str | None = None


class JobCase(NamedTuple):
    """The result of one test case in one CI job. `job` is that job's index among the jobs being recorded."""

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
        """Whether the reported cases decide the test's outcome: all of it ran, or some of it failed."""
        return self.partial is None or self.outcome.failed

    @cached_property
    def distinct(self) -> list[Case]:
        """Each test case once, with its deciding result. A case that one job skipped and another ran counts as run."""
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
        """Whether another CI job ran the tests of a file or group that the results `skips` report as skipped as a
        whole.
        """
        name, jobs = skips[0].case.name, {skip.job for skip in skips}
        return any(self._parents_by_job[job].get(name) for job in self._parents_by_job.keys() - jobs)

    @cached_property
    def _parents_by_job(self) -> dict[int, Counter[str]]:
        """For each job, how many of its results lie under each group, parametrised test or file."""
        parents: dict[int, Counter[str]] = defaultdict(Counter)
        for job, case, _ in self.results:
            parents[job].update(name for name in covering_names(case.name, self.separators) if name != case.name)
        return parents


def _has_own_failure(case: Case) -> bool:
    """Whether a failed test shows a failure apart from its subtests', as in its set-up, its body or its teardown."""
    is_explained = bool(case.message) and (case.check_failed is not None or bool(_SOURCE_LINE.search(case.message)))
    return is_explained or case.outcome is Outcome.ERROR


class FileResults:
    """An index of one test file's results from all reports, which also knows which of its cases did not run."""

    def __init__(self, appearances: Sequence[FileInReport], preset: Preset, path: str) -> None:
        self._preset, self._path = preset, path
        self._spellings = partial(preset.spellings, path)
        self._separators = separators = preset.separators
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
        self._left_out = set(lacking) - {WHOLE_FILE}
        self._gaps: dict[str, list[str]] = defaultdict(list)
        for name in filter(None, lacking):
            for covering in covering_names(name, separators):
                self._gaps[covering].append(name)
        self._doubt = None if spoke_as_one else self._standing_doubt(appearances)
        if WHOLE_FILE in lacking:
            self._doubt = self._doubt or "some of its tests were filtered out"

    def _lacking(self, expected: Iterable[Expected]) -> list[str]:
        """Return the names of a test file's expected cases that have fewer results than they should."""
        return sorted({test.name for test in expected if self._count(test) < test.at_least})

    def _count(self, test: Expected) -> int:
        """Count the distinct results that belong to an expected case, including its parameters and children."""
        results = self._under.get(test.name, [])
        if test.spelled:
            spelled = re.compile(test.spelled, re.DOTALL)
            results = [result for name, found in self._exact.items() if spelled.fullmatch(name) for result in found]
        return len({(result.case.name, result.occurrence) for result in results if result.case.name})

    def _standing_doubt(self, appearances: Sequence[FileInReport]) -> str | None:
        """Return a report's reason to doubt that the whole test file ran, unless the other reports show that it did."""
        doubt = next((appearance.doubt for appearance in appearances if appearance.doubt), None)
        others = [appearance for appearance in appearances if not appearance.doubt]
        if doubt and any(case.name for appearance in others for case in appearance.cases):
            return doubt if FileResults(others, self._preset, self._path)._why_partial(WHOLE_FILE) else None
        return doubt

    def _why_partial(self, name: str) -> str | None:
        """Say why a case or the file may have run only in part, or return None if it ran whole."""
        if name in self._gaps:
            return f"the run was partial, and left out all or part of {few(self._gaps[name])}"
        is_single_case = name and len(self._exact.get(name, ())) == len(self._under.get(name, ()))
        return f"the run was partial: {self._doubt}" if self._doubt and not is_single_case else None

    def meant_by(self, typed: Iterable[str]) -> dict[str, str]:
        """Map each case name that a claim gives to the name that the reports use for that case."""
        return resolve(typed, self._real_names, self._spellings)

    @cached_property
    def _real_names(self) -> set[str]:
        return {*self._under, *self._gaps, *(test.name for test in self._expected)} - {WHOLE_FILE}

    def ambiguous(self, name: str) -> CombinedResult | None:
        """Return the result for a test name that matches several test cases: a failure if any failed, and otherwise a
        skip.

        Returns None if the name is not ambiguous.
        """
        fitting = [] if name in self._real_names else sorted(n for n in self._real_names if name in self._spellings(n))
        ran = next((self._under[real] for real in fitting if self._under.get(real)), None)
        if len(fitting) < 2 or not ran:
            return None
        if failed := [result for real in fitting for result in self._under.get(real, ()) if result.case.outcome.failed]:
            return CombinedResult(failed, None)
        reason = f"its name fits {few(fitting, _MOST_HINTS)}. Name one of them in full"
        return CombinedResult([JobCase(ran[0].job, Case(name, Outcome.SKIP, reason=reason), 1)], None)

    def missing_subtest(self, name: str) -> CombinedResult | None:
        """Return a skip for a subtest, parameter or glob that has no result although its test ran whole, or None.

        The skip replaces an earlier pass, which would otherwise outlive a deleted test vector.
        """
        test = self._preset.outer_test(name)
        if test == name or test not in self._under or self._why_partial(test):
            return None
        others = {result.case.name for result in self._under[test]} - {test}
        hint = f". {NEAREST} {few(alike)}" if (alike := nearest(name, others, 0.4)) else ""
        skip = Case(name, Outcome.SKIP, reason=f"no subtest or parameter of its test has this name{hint}")
        return CombinedResult([JobCase(self._under[test][0].job, skip, 1)], None)

    def of(self, name: str) -> CombinedResult | None:
        """Gather the results for a case, or for the whole file if `name` is empty. Returns None if there are none."""
        if self._preset.is_glob(name) and name not in self._real_names:
            return self._of_glob(name)
        own = self._under.get(name, [])
        # What holds it may have failed or been skipped before reaching it. A parent's pass says nothing.
        parents = [parent for parent in covering_names(name, self._separators) if parent != name]
        above = [result for parent in parents for result in self._exact.get(parent, ())]
        if not own:
            inherited = [result for result in above if result.case.outcome is not Outcome.PASS]
            return CombinedResult(inherited, None) if inherited else None
        reached = {result.job for result in own}
        failed = [r for r in above if r.case.outcome.failed and not (r.job in reached and self._failed_for_child(r))]
        return CombinedResult(own + failed, self._why_partial(name), self._separators)

    def _children(self, parent: JobCase) -> list[Case]:
        """Return the test cases below a test or group that ran in the same job, in the report's order."""
        below = self._under[parent.case.name]
        return [case for job, case, _ in below if job == parent.job and case.name != parent.case.name]

    def _failed_for_child(self, parent: JobCase) -> bool:
        """Whether the failure of a test or group is explained by a failed case below it, and so does not count against
        its other cases.
        """
        if parent.case.name == WHOLE_FILE:
            return False
        # Other tools' reports need not list the child that failed.
        if not self._preset.subtest_mark:
            return True
        return not _has_own_failure(parent.case) and any(case.outcome.failed for case in self._children(parent))

    def _of_glob(self, glob: str) -> CombinedResult | None:
        """Gather the results of the subtests or parameters that a glob matches. Returns None if there are none.

        They settle nothing unless their test ran to its end, since a vector that it did not reach might match too.
        """
        test = self._preset.outer_test(glob)
        if not (whole := self.of(test)):
            return None
        own, around = list[JobCase](), list[JobCase]()
        names = (glob, *(result.case.name for result in whole.results))
        is_nested = any(name.count(self._preset.subtest_mark) > 1 for name in names)
        for result in whole.results:
            if self._preset.globs_for(self._path, result.case.name, [glob]):
                own.append(result)
            elif result.case.outcome is Outcome.PASS:
                continue
            elif self._may_hide_matches(result, test) or self._may_hold_match(result, glob, is_nested=is_nested):
                around.append(result)
        if not own:
            inherited = [result for result in around if not self._failed_for_child(result)]
            return CombinedResult(inherited, None) if inherited else None
        reached = {result.job for result in own}
        failed = [r for r in around if r.case.outcome.failed and not self._failed_for_child(r)]
        is_cut_short = any(r.job in reached or r.case.outcome.failed for r in around)
        why_partial = f"{test} may have stopped before its last subtest" if is_cut_short else whole.partial
        return CombinedResult(own + failed, why_partial, self._separators)

    def _may_hold_match(self, result: JobCase, glob: str, *, is_nested: bool) -> bool:
        """Whether a failed or skipped case that a glob does not match could stand for one that it does.

        It could if its name was cut short, or if it ended before its own subtests began. `is_nested` says that the
        glob or the test's results show subtests inside subtests or parameters.
        """
        name = result.case.name
        if result.case.outcome is Outcome.SKIP:
            elsewhere = (other for other in self._under[name] if other.job != result.job)
            if any(other.case.outcome is not Outcome.SKIP for other in elsewhere):
                return False
        if _CUT_MARK in name:
            start = name.partition(_CUT_MARK)[0]
        elif is_nested and not self._children(result):
            start = name + self._preset.subtest_mark
        else:
            return False
        return any(may_start_match(glob, spelling) for spelling in (start, *self._spellings(start)))

    def _may_hide_matches(self, result: JobCase, test: str) -> bool:
        """Whether a failed or skipped result may have ended `test`, or a part of it, before all its subtests ran."""
        case, children = result.case, self._children(result)
        if not children:
            return case.name in covering_names(test, self._separators)
        # Go fails a parent, with no message, for a subtest's sake. That a later one passed shows that it went on.
        return bool(case.message or case.reason) or not self._failed_for_child(result) or children[-1].outcome.failed

    def unmatched(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Map each of these case names that the file does not have to the most similar names that it does have."""
        if self._doubt:
            return {}
        real = {*self._under, *self._gaps} - {WHOLE_FILE}
        absent = [name for name in sorted(names) if name and name not in real and self.of(name) is None]
        # A test that was left out of the run says nothing about its subtests.
        absent = [name for name in absent if self._left_out.isdisjoint(covering_names(name, self._separators))]
        # A separator inside a parameter makes a parent that nobody could mean.
        real = {name for name in real if name.count("[") <= name.count("]")} if absent else real
        return {name: nearest(name, real, 0.4) if n < _MOST_HINTS else [] for n, name in enumerate(absent)}
