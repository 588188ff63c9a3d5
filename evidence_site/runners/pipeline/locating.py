"""Find the test file of each case in a report: as its preset says, by the path in the report, or by its name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from evidence_site.model.cases import WHOLE_FILE, Case, ParsedReport, Reading, Stray, covering_names
from evidence_site.model.paths import ROOT, join_test
from evidence_site.model.states import Outcome
from evidence_site.model.words import few
from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines.outline import Outline
from evidence_site.runners.api import Preset
from evidence_site.runners.formats.junit import SUITE_NUMBER
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.paths import Locator, normalise_reported_path
from evidence_site.runners.runner import Runner


class _NameIndex:
    """An index of test files by the names that they declare, so that not every file is searched for every case."""

    def __init__(self, outlines: dict[str, Outline | None]) -> None:
        self._by_name: dict[str, set[str]] = defaultdict(set)
        # Files with titles that are filled in at run time, by the word that such a name starts with, if that is known.
        self._by_first_word: dict[str, set[str]] = defaultdict(set)
        for path, outline in outlines.items():
            if outline is None:
                self._by_first_word[""].add(path)
                continue
            for name in outline.by_flat_name:
                self._by_name[name].add(path)
            for word in outline.first_words_of_patterns():
                self._by_first_word[word].add(path)

    def candidates(self, name: str, separators: Sequence[str]) -> list[str]:
        """Return the files that could declare a case of this name, or one of its parents."""
        paths = self._by_first_word[""] | self._by_first_word[name.partition(" ")[0]]
        for covering in covering_names(name, separators):
            paths.update(self._by_name.get(covering, ()))
        return sorted(paths)


class CasePlacer:
    """Assigns the cases of one report to the repository's test files.

    A case that fits two files is credited to neither, and neither file is then known to have run whole.
    """

    def __init__(
        self,
        preset: Preset,
        runner: Runner,
        report: ParsedReport,
        file: ReportFile,
        sources: Snapshot,
        reading: Reading,
    ) -> None:
        self.preset, self.runner, self.file, self.sources, self.reading = preset, runner, file, sources, reading
        self.flat = report.format in preset.flat_formats
        self.from_any_folder = preset.paths_from_any_folder and report.format != "cases"
        self.by_path: dict[str, list[Case]] = defaultdict(list)
        self.texts: dict[str, str] = {}
        self.lost_failure: str | None = None

    def place(self, cases: list[Case]) -> dict[str, list[Case]]:
        """Return the test cases grouped by their file. Those whose file cannot be found are noted among the results
        that are not recorded.
        """
        by_reported_path: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            if case.fits is None:
                by_reported_path[case.file].append(case)
            else:
                self.credit(case, case.fits)
        pathless = by_reported_path.pop("", [])

        def is_confirmed(reported: str, path: str) -> bool:
            outline = self.preset.outline(path, self.sources)
            named = [case for case in by_reported_path[reported] if case.name and not _is_named_after(case, path)]
            return not (outline and outline.tests and named) or any(self.declares(path, case) for case in named)

        own = [p for p in self.sources.files if not self.runner.is_foreign(p)] if by_reported_path else ()
        locator = Locator(own, (self.runner.root, ROOT), self.file.checkout)
        for reported, paths in locator.locate(
            by_reported_path, is_confirmed, from_any_folder=self.from_any_folder
        ).items():
            paths = [*filter(self.runner.owns, paths)] or paths
            for case in by_reported_path[reported]:
                self.credit(case, paths)
        if pathless:
            for case, paths in zip(pathless, self.by_name(pathless), strict=True):
                case.classname = case.classname if len(paths) == 1 else ""
                self.credit(case, paths)
        if self.lost_failure:
            for path in self.by_path:
                self.reading.doubts.setdefault(path, f"{self.lost_failure} failed, and may be one of its tests")
        self.reading.strays = list(dict.fromkeys(self.reading.strays))
        return self.by_path

    def credit(self, case: Case, paths: list[str]) -> None:
        """Assign a case to its file if `paths` has exactly one, and otherwise record why it could not be placed."""
        if len(paths) == 1:
            case.path, case.name = paths[0], self.name_in(paths[0], case)
            self.by_path[case.path].append(case)
            return
        if case.fits and not case.name and case.outcome is not Outcome.PASS:
            # A package or folder that did not load, or was skipped, does the same to each test file in it.
            for path in paths:
                self.by_path[path].append(replace(case, path=path))
            return
        what = (
            normalise_reported_path(case.file) if case.file else join_test(case.classname, case.name).removeprefix("::")
        )
        reason = None
        if paths:
            reason = f"it fits {few(paths)}. {self.preset.path_advice}"
            for path in paths:
                self.reading.doubts[path] = f"{what} fits it and another file. {self.preset.path_advice}"
        elif case.reason:
            reason = case.reason
        elif not case.file and not case.classname:
            reason = f"the report does not name its file. {self.preset.path_advice}"
            self.lost_failure = self.lost_failure or (what if case.outcome.failed else None)
        if case.ran:
            self.reading.strays.append(Stray(what, case.outcome, reason))

    def name_in(self, path: str, case: Case) -> str:
        """Return the name by which claims refer to a case, given that its file is `path`."""
        if _is_named_after(case, path):
            return WHOLE_FILE
        name = self.preset.name_in(path, case, self.sources)
        outline = self.preset.outline(path, self.sources) if self.flat else None
        return outline.nested(name) if outline and name else name

    def declares(self, path: str, case: Case) -> bool:
        """Return whether a file declares a case's test. If the file cannot be parsed for its tests, search its text for
        the name.
        """
        outline = self.preset.outline(path, self.sources)
        if outline:
            return outline.holds(self.name_in(path, case), self.preset.separators)
        if path not in self.texts:
            self.texts[path] = (self.sources.read(path) or b"").decode(errors="replace")
        text = self.texts[path]
        return case.name in text and bool(re.search(rf"(?<!\w){re.escape(case.name)}(?!\w)", text))

    def by_name(self, cases: list[Case]) -> list[list[str]]:
        """Return, for each case that has no path, the files whose source declares a test of its name.

        Cases that are known to share a file are looked up together.
        """
        index = _NameIndex({path: self.preset.outline(path, self.sources) for path in self.runner.files(self.sources)})

        together: dict[object, list[Case]] = defaultdict(list)
        for case in cases:
            suite = (case.details or {}).get(SUITE_NUMBER)
            together[suite if suite and self.preset.suite_is_file else id(case)].append(case)
        fitting: dict[int, list[str]] = {}
        for group in together.values():
            fitting |= dict.fromkeys(map(id, group), self._files_declaring_all(group, index))
        return [fitting[id(case)] for case in cases]

    def _files_declaring_all(self, cases: list[Case], index: _NameIndex) -> list[str]:
        """Return the files that may hold a group of cases which are known to share one file."""
        paths: list[str] = []
        for case in cases:
            if case.name:
                candidates = paths or index.candidates(case.name, self.preset.separators)
                paths = [path for path in candidates if self.declares(path, case)] or paths
        if self.preset.suite_is_file:
            paths = [path for path in paths if self.is_all_of(path, cases)] or paths
        return paths

    def is_all_of(self, path: str, cases: list[Case]) -> bool:
        """Return whether the cases include every test that a file surely declares."""
        outline = self.preset.outline(path, self.sources)
        names = {self.name_in(path, case) for case in cases}
        return not outline or all(outline.name_of(t) in names for t in outline.tests if t.literal and t.counted)


def _is_named_after(case: Case, path: str) -> bool:
    """Return whether a case's name is just its file's path.

    Test tools report a file that did not load, or that has no tests, in that way.
    """
    base = path.rpartition("/")[2]
    return (
        case.name.endswith(base)
        and bool(case.file)
        and f"/{normalise_reported_path(case.file)}".endswith(f"/{normalise_reported_path(case.name).lstrip('/')}")
    )
