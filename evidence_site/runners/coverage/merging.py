"""The coverage reports of one recording, merged and mapped to the repository's paths."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from evidence_site.model.coverage import Coverage, Dimensions, Ratio
from evidence_site.model.errors import Refused
from evidence_site.model.paths import ROOT, is_within
from evidence_site.model.states import Tree, weakest_tree
from evidence_site.project.checkout import Snapshot
from evidence_site.project.files import parse_json, validate_stored
from evidence_site.runners.coverage.formats import Hits, Measured, note, read_cobertura, read_coverage_py, read_lcov
from evidence_site.runners.formats.common import report_text
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.paths import Locator, tidy


class CoverageReader:
    """A line is covered if any report says so. `roots` are the runners', from which a report may name its files."""

    def __init__(self, sources: Snapshot, commit: str, roots: Sequence[str] = ()) -> None:
        self._sources, self._commit, self._roots = sources, commit, roots
        self._trees: list[Tree] = []
        self._summaries: list[Coverage] = []
        self._tools: dict[str, None] = {}
        # By file, then by tool, because only lines are named alike by all of them.
        self._hits: dict[str, dict[str, Hits]] = defaultdict(lambda: defaultdict(Hits))
        self._unmapped: set[str] = set()

    def add(self, report: ReportFile, tree: Tree) -> None:
        """Raises Refused, and then keeps nothing of the report."""
        text = report_text(report.data, report.name).lstrip()
        if text.startswith("<"):
            self._add_measured(read_cobertura(report.data, report.name), report.name)
        elif re.search(r"^SF:", text, re.MULTILINE):
            self._add_measured(read_lcov(report.data, report.name), report.name)
        elif not text.startswith("{"):
            raise _not_coverage(report.name)
        elif isinstance(document := parse_json(text, report.name), dict) and "meta" in document:
            self._add_measured(read_coverage_py(report.data, report.name), report.name)
        else:
            self._add_summary(document, report.name, tree)
        self._trees.append(tree)

    def _add_summary(self, document: object, name: str, tree: Tree) -> None:
        if not isinstance(document, dict) or "crate" not in document:
            raise _not_coverage(name)
        if document.get("commit", self._commit) != self._commit:
            raise Refused(f"{name}: this coverage is of another commit. Measure it again.")
        own_tree = document.get("working_tree")
        summary = validate_stored(Coverage, {"working_tree": tree, **document, "commit": self._commit}, name)
        (summary.model_extra or {}).pop("schema", None)
        self._summaries.append(summary)
        if own_tree:
            self._trees.append(summary.working_tree)

    def _add_measured(self, measured: Measured, name: str) -> None:
        if not any(hits.lines for hits in measured.files.values()):
            raise Refused(f"{name}:1: the coverage report measures no line. Check what the tool was told to measure.")
        self._tools[measured.tool] = None
        for spelled, path in self._paths(measured, name).items():
            if path is None:
                self._unmapped.add(tidy(spelled))
            merged, hits = self._hits[path or f"\0{tidy(spelled)}"][measured.tool], measured.files[spelled]
            for into, more in zip(vars(merged).values(), vars(hits).values(), strict=True):
                for key, ran in more.items():
                    note(into, key, ran)

    def _paths(self, measured: Measured, report_name: str) -> dict[str, str | None]:
        """Each file is tried under each source folder, and then as it stands. One that fits two files is neither."""
        # A report that lies in a runner's root is about that root.
        around = sorted((root for root in self._roots if is_within(tidy(report_name), root)), key=len, reverse=True)
        locator = Locator(self._sources.files, list(dict.fromkeys([*around, ROOT])), containers=self._roots)
        under = {
            file: [posixpath.join(tidy(source), file.replace("\\", "/")) for source in measured.sources]
            for file in measured.files
        }
        located = locator.locate({spelled for spellings in under.values() for spelled in spellings})
        as_it_stands = locator.locate([file for file in under if not any(map(located.get, under[file]))])
        paths: dict[str, str | None] = {}
        for file, spellings in under.items():
            found = {path for spelled in spellings for path in located[spelled]} or set(as_it_stands[file])
            paths[file] = found.pop() if len(found) == 1 else None
        return paths

    def result(self) -> Coverage | None:
        if not self._trees:
            return None
        tree = weakest_tree(self._trees)
        if len(self._summaries) == 1 and not self._hits:
            return self._summaries[0].model_copy(update={"working_tree": tree})
        # A summary has no lines to merge, so of two accounts of one file the more detailed stands.
        files = {path: sizes for summary in self._summaries for path, sizes in summary.files.items()}
        files |= {path: _dimensions(list(by_tool.values())) for path, by_tool in self._hits.items()}
        unlisted = [summary.crate for summary in self._summaries if not summary.files]
        tools = [*self._tools, *filter(None, (summary.measurement for summary in self._summaries))]
        return Coverage(
            commit=self._commit,
            working_tree=tree,
            measurement=", ".join(dict.fromkeys(tools)),
            crate=Dimensions.total([*files.values(), *unlisted]),
            domain=next((summary.domain for summary in self._summaries if summary.domain), None),
            files={path: files[path] for path in sorted(files) if not path.startswith("\0")},
            floors={key: floor for summary in self._summaries for key, floor in summary.floors.items()},
            unmapped=sorted(self._unmapped) or None,
        )


def _dimensions(by_tool: list[Hits]) -> Dimensions:
    lines: dict[str, bool] = {}
    for hits in by_tool:
        for line, ran in hits.lines.items():
            note(lines, line, ran)
    return Dimensions(
        lines=Ratio.of(sum(lines.values()), len(lines)),
        branches=_best(hits.branches for hits in by_tool),
        functions=_best(hits.functions for hits in by_tool),
    )


def _best(accounts: Iterable[dict[str, bool]]) -> Ratio | None:
    ratios = [Ratio.of(sum(hits.values()), len(hits)) for hits in accounts if hits]
    return max(ratios, key=lambda ratio: ratio.covered, default=None)


def _not_coverage(name: str) -> Refused:
    return Refused(
        f"{name}:1: this is not a coverage report. Give Cobertura, LCOV, coverage.py's JSON or a Majordomus summary."
    )
