"""Check one file's reported results against its source, and correct those that look better than the run really was."""

from collections import Counter
from dataclasses import dataclass

from evidence_site.model.cases import WHOLE_FILE, Case, Expected, ParsedReport, Reading, covering_names
from evidence_site.model.states import Declined, Outcome
from evidence_site.project.outlines.outline import Mark, Outline
from evidence_site.runners.api import Preset
from evidence_site.runners.invocation import ReportFile

_DECLINED = {Mark.TODO: Declined.TODO, Mark.SKIP: Declined.SKIPPED}
_UNPARSED = "its source does not parse, so it may hold tests that the report lacks. Name cases as FILE::CASE"
_EXCLUSIVE = "a test in it is marked to run alone, with `only` or `focus`"
_UNCOUNTED = "a filter was given, and the source does not show how many tests it has. Run it without the filter"


@dataclass
class Corrector:
    """Corrects the test results of one report, file by file, against what each file's source declares, and adds them to
    a `Reading`.
    """

    preset: Preset
    report: ParsedReport
    file: ReportFile
    reading: Reading

    def correct(self, path: str, cases: list[Case], outline: Outline | None) -> None:
        """Correct one file's cases, and note which tests it should have had and any doubt that it ran whole."""
        for case in cases:
            if not case.ran:
                case.outcome = Outcome.SKIP
        if outline:
            self._apply_marks(cases, outline)
            cases = self._without_groups(cases, outline)
            cases += self._unlisted_skips(path, cases, outline)
        else:
            self._apply_marks([case for case in cases if case.outcome is Outcome.SKIP], Outline())
        self._settle_parents(cases, outline)
        self.reading.cases += (case for case in cases if case.ran)
        if (expected := self._expected(cases, outline)) is not None:
            self.reading.expected[path] = [*self.report.expected.get(path, ()), *expected]
        if doubt := self._doubt(cases, outline):
            self.reading.doubts.setdefault(path, doubt)

    def _apply_marks(self, cases: list[Case], outline: Outline) -> None:
        """Use the source's skip, todo and expected-failure marks to correct the outcomes of cases."""
        for case in cases:
            if case.outcome.failed or not case.ran or case.name == WHOLE_FILE:
                continue
            marks = {declared.mark for declared in outline.find(case.name)}
            if case.outcome is Outcome.SKIP:
                if Mark.TODO in marks:
                    case.declined = Declined.TODO
                has_cause = bool(case.message) or case.declined is not Declined.SKIPPED
                case.ran = has_cause or not self.preset.skips_need_cause or self._skips_itself(marks, outline)
            elif self.report.format == "cases":
                continue  # Our own reporters know better than the source.
            elif Mark.EXPECTED_TO_FAIL in marks:
                case.decline(Declined.EXPECTED_TO_FAIL)
            elif Mark.TODO in marks:
                case.decline(Declined.TODO)

    def _skips_itself(self, marks: set[Mark], outline: Outline) -> bool:
        """Return whether a skipped test was skipped by a mark or a call in its own source, and not left out by a
        filter.

        Some reports show both in the same way.
        """
        if not marks:
            return self.file.unfiltered and not outline.exclusive
        return max(marks).never_runs or (Mark.MAY_SKIP in marks and not self.file.filtered)

    def _without_groups(self, cases: list[Case], outline: Outline) -> list[Case]:
        """Return the cases without the passes of groups, which are not tests themselves.

        A pass for a file in which no test ran becomes a skip, or an error if it should have run some.
        """
        kept = []
        for case in cases:
            if case.outcome is not Outcome.PASS:
                kept.append(case)
            elif case.name == WHOLE_FILE:
                case.outcome, case.message, case.ran = Outcome.SKIP, "it has no tests", not outline.tests
                if (
                    self.file.unfiltered
                    and (outline.expected(unfiltered=True) or not outline.parsed)
                    and len(cases) == 1
                ):
                    case.outcome, case.reason, case.ran = Outcome.ERROR, "the process ended before its tests did", True
                kept.append(case)
            elif not (case.name in outline.by_name and _is_group(case.name, outline)):
                kept.append(case)
        return kept

    def _unlisted_skips(self, path: str, cases: list[Case], outline: Outline) -> list[Case]:
        """Return a skip for each test that the source marks as skipped and the report leaves out."""
        if not any(case.ran and case.name for case in cases):
            return []
        skipped = [test for test in outline.tests if test.mark.never_runs]
        if not skipped:
            return []
        names = {name for case in cases for name in self._covering(case.name)}
        listed = {test for name in names for test in outline.find(name)}
        return [
            Case(outline.name_of(test), Outcome.SKIP, path=path, declined=_DECLINED[test.mark])
            for test in skipped
            if test not in listed and test.cases and outline.name_of(test) not in names
        ]

    def _settle_parents(self, cases: list[Case], outline: Outline | None) -> None:
        """Make the outcomes of tests and groups agree with those of the subtests and tests inside them.

        A test whose subtests were all skipped is a skip, and a group that failed by itself turns its passes into
        errors.
        """
        if all(case.outcome is Outcome.PASS and case.ran for case in cases):
            return
        below = self._descendants_by_name(cases)
        for parent in sorted(cases, key=lambda case: -len(case.name)):
            children = below.get(parent.name, [])
            outcomes = {child.outcome if child.ran else Outcome.SKIP for child in children}
            if parent.outcome is Outcome.PASS and outcomes == {Outcome.SKIP} and self.preset.lists_passed_subtests:
                parent.outcome, parent.message = Outcome.SKIP, "all its subtests were skipped"
            elif parent.outcome.failed and outline and _is_group(parent.name, outline):
                _blame_group_hook(parent, children, outcomes)

    def _descendants_by_name(self, cases: list[Case]) -> dict[str, list[Case]]:
        """Map each test case's name to the cases below it, such as its subtests or a group's members."""
        below: dict[str, list[Case]] = {case.name: [] for case in cases if case.name}
        for case in cases:
            for name in self._covering(case.name):
                if name != case.name and name in below:
                    below[name].append(case)
        return below

    def _expected(self, cases: list[Case], outline: Outline | None) -> list[Expected] | None:
        """Return the tests that a complete run of the file must report, or None if that cannot be told here."""
        unrun = {case.name for case in cases if not case.ran and case.name}
        expected = [Expected(*counted) for counted in Counter(c.name for c in cases if c.name in unrun).items()]
        if self.report.lists_all:
            return expected + self._expected_total(cases, outline)
        if outline is None or not outline.tests:
            return expected if expected and self.file.unfiltered else None
        # A test that skipped itself never got as far as its subtests.
        skipped = {case.name for case in cases if case.ran and case.outcome is Outcome.SKIP and case.name}
        declared = outline.expected(unfiltered=self.file.unfiltered)
        return expected + [test for test in declared if skipped.isdisjoint(self._parents(test.name))]

    def _expected_total(self, cases: list[Case], outline: Outline | None) -> list[Expected]:
        """Return the number of cases that the source declares, if a report that should list them all has fewer.

        Only the numbers are compared, since a reporter's settings may change the names.
        """
        if outline is None or self.report.format == "cases":
            return []
        declared = sum(test.cases for test in outline.tests if test.counted and not test.mark.never_runs)
        return [Expected(WHOLE_FILE, declared)] if len(cases) < declared else []

    def _doubt(self, cases: list[Case], outline: Outline | None) -> str | None:
        """Return why this report cannot prove that the whole file ran, or None if nothing suggests that."""
        if outline and not outline.parsed:
            return _UNPARSED
        if outline is None or not outline.tests:
            return self.report.stopped
        uncounted = not all(test.counted for test in outline.tests)
        if outline.exclusive and not self.report.lists_all:
            return _EXCLUSIVE
        if uncounted and self.file.filtered and not self.report.lists_all:
            return _UNCOUNTED
        return self.preset.doubt(cases, outline, self.report, self.file) or (self.report.stopped if uncounted else None)

    def _covering(self, name: str) -> list[str]:
        return list(covering_names(name, self.preset.separators))

    def _parents(self, name: str) -> list[str]:
        """Return the names of the groups and parent tests above a case, without the file itself."""
        return self._covering(name)[2:]


def _blame_group_hook(group: Case, members: list[Case], outcomes: set[Outcome]) -> None:
    """Turn the passes in a failed group into errors, unless the failure of one of its members explains it."""
    if any(outcome.failed for outcome in outcomes):
        return
    for member in members:
        if member.outcome is Outcome.PASS:
            member.outcome, member.reason = Outcome.ERROR, f"a hook of {group.name} failed"


def _is_group(name: str, outline: Outline) -> bool:
    found = outline.find(name)
    return bool(found) and all(declared.is_group for declared in found)
