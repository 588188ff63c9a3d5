"""Merge the coverage reports of one test run, and map their paths to the repository's files."""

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
from evidence_site.runners.coverage.formats import (
    Hits,
    ParsedCoverage,
    read_cobertura,
    read_coverage_py,
    read_lcov,
    record_hit,
)
from evidence_site.runners.formats.common import report_text
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.paths import Locator, normalise_reported_path


class CoverageReader:
    """Accumulates coverage reports into one result, in which a line is covered if any report says so.

    `roots` are the runners' root folders, from which a report may name its files.
    """

    def __init__(self, sources: Snapshot, commit: str, roots: Sequence[str] = ()) -> None:
        self._sources, self._commit, self._roots = sources, commit, roots
        self._trees: list[Tree] = []
        self._summaries: list[Coverage] = []
        self._tools: dict[str, None] = {}
        # By file, then by tool, because only lines are named alike by all of them.
        self._hits: dict[str, dict[str, Hits]] = defaultdict(lambda: defaultdict(Hits))
        self._unmapped: set[str] = set()

    def add(self, report: ReportFile, tree: Tree) -> None:
        """Add a coverage report in any known format. Raise `Refused`, and keep none of it, if it is invalid."""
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
        """Add a JSON report that has only totals for each file, and no single lines."""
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

    def _add_measured(self, measured: ParsedCoverage, name: str) -> None:
        if not any(hits.lines for hits in measured.files.values()):
            raise Refused(f"{name}:1: the coverage report measures no line. Check what the tool was told to measure.")
        self._tools[measured.tool] = None
        for reported, path in self._paths(measured, name).items():
            if path is None:
                self._unmapped.add(normalise_reported_path(reported))
            merged, hits = (
                self._hits[path or f"\0{normalise_reported_path(reported)}"][measured.tool],
                measured.files[reported],
            )
            for into, more in zip(vars(merged).values(), vars(hits).values(), strict=True):
                for key, ran in more.items():
                    record_hit(into, key, ran)

    def _paths(self, measured: ParsedCoverage, report_name: str) -> dict[str, str | None]:
        """Map each path in a coverage report to the repository's file, or to None if not exactly one fits.

        A path is tried under each of the report's source folders first, and then as it stands.
        """
        # A report that lies in a runner's root is about that root.
        around = sorted(
            (root for root in self._roots if is_within(normalise_reported_path(report_name), root)),
            key=len,
            reverse=True,
        )
        locator = Locator(self._sources.files, list(dict.fromkeys([*around, ROOT])), containers=self._roots)
        under = {
            file: [
                posixpath.join(normalise_reported_path(source), file.replace("\\", "/")) for source in measured.sources
            ]
            for file in measured.files
        }
        located = locator.locate({reported for reported_paths in under.values() for reported in reported_paths})
        as_it_stands = locator.locate([file for file in under if not any(map(located.get, under[file]))])
        paths: dict[str, str | None] = {}
        for file, reported_paths in under.items():
            found = {path for reported in reported_paths for path in located[reported]} or set(as_it_stands[file])
            paths[file] = found.pop() if len(found) == 1 else None
        return paths

    def result(self) -> Coverage | None:
        """Return the merged coverage of all the reports added so far, or None if there were none."""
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
    """Combine several tools' coverage of one file into its line, branch and function ratios."""
    lines: dict[str, bool] = {}
    for hits in by_tool:
        for line, ran in hits.lines.items():
            record_hit(lines, line, ran)
    return Dimensions(
        lines=Ratio.of(sum(lines.values()), len(lines)),
        branches=_best(hits.branches for hits in by_tool),
        functions=_best(hits.functions for hits in by_tool),
    )


def _best(accounts: Iterable[dict[str, bool]]) -> Ratio | None:
    """Return the coverage ratio of the tool that reports the most as covered. Tools name branches too differently to
    merge them.
    """
    ratios = [Ratio.of(sum(hits.values()), len(hits)) for hits in accounts if hits]
    return max(ratios, key=lambda ratio: ratio.covered, default=None)


def _not_coverage(name: str) -> Refused:
    return Refused(
        f"{name}:1: this is not a coverage report. Give Cobertura, LCOV, coverage.py's JSON or a Majordomus summary."
    )
