"""Convert Go's results, which are reported for each package, into results for each test file."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from functools import cache

from evidence_site.model.paths import ROOT
from evidence_site.model.text import decode
from evidence_site.runners.api import WHOLE_FILE, Case, Outcome, ParsedReport, Refused, Runner, Snapshot, outline_at
from evidence_site.runners.formats.go_json import GoPackageEvents, GoReport

_MODULE = re.compile(r"^\s*module\s+\"?([^\s\"]+)", re.MULTILINE)
_PANIC = re.compile(r"^(?:panic|fatal error): ", re.MULTILINE)
# The cases that go-junit-report and gotestsum invent for a package that failed outside its tests.
_INVENTED = re.compile(r"\[.*\]|TestMain|Failure")


def correct_packages(report: ParsedReport, name: str) -> None:
    """Rewrite a Go report's cases to account for retries, timeouts and packages that failed as a whole.

    Afterwards each case has its package's import path as its `classname`.
    """
    if report.format in ("go-json", "junit"):
        by_package = _from_events(report, name) if isinstance(report, GoReport) else _from_junit(report)
        report.cases = [replace(c, classname=package, file="") for package, cases in by_package.items() for c in cases]
        # A failure that the totals count is its package's, and says nothing about the others.
        report.failure = None if any(not case.name for case in report.cases) else report.failure


def place_in_packages(report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
    """Find the file of each Go case, among its package's test files, by the function that it names."""
    if report.format not in ("go-json", "junit"):
        return
    files_of = _files_by_package(runner, sources)
    declaring = cache(lambda package: _declaring(files_of[package], sources))
    for case in report.cases:
        package, test = case.classname, case.name.partition("/")[0]
        case.fits = declaring(package)[test] if test else files_of[package]
        if len(case.fits) == 1:
            case.file = ""
        else:
            # This is only shown, to say which result could not be placed.
            case.file = f"{package}.{test}" if files_of[package] else package


def _from_events(report: GoReport, name: str) -> dict[str, list[Case]]:
    """Return the final cases of each package in a `go test -json` report, merging retries into their run."""
    by_package: dict[str, list[Case]] = {}
    for package in report.packages:
        if package.outcome is None and not package.summed_up:
            raise Refused(f"{name}: the report is truncated: {package.name} never ends. Run the tests again.")
        cases, earlier = _cases_of(package), by_package.get(package.name, [])
        failed = {case.name for case in earlier if case.outcome.failed}
        # A retry has only what failed. Two whole runs in one file are two runs, and a pass erases no failure.
        if cases and all(_is_related(case.name, failed) for case in cases) and len(cases) < len(earlier):
            retried = {case.name for case in cases}
            earlier = [case for case in earlier if case.name not in retried]
            for case in cases:
                case.flaky = case.name in failed
        by_package[package.name] = earlier + cases
    return by_package


def _is_related(name: str, failed: set[str]) -> bool:
    """Return whether a test, or the top-level test above it, is among the failed ones."""
    return name in failed or name.partition("/")[0] in failed


def _cases_of(package: GoPackageEvents) -> list[Case]:
    """Return the cases of one run of a package. If it failed outside any test, its passes become errors."""
    # With `-count`, a later pass does not undo a failure: the package fails.
    cases = list((package.tests | package.failed).values())
    for case in cases:
        case.flaky, case.reused = False, package.cached
        if case.outcome is Outcome.FAIL:
            # A panic fails the test's parents too, and its trace may follow any of them.
            family = (other for other in cases if other.name.partition("/")[0] == case.name.partition("/")[0])
            case.check_failed = not any(map(_PANIC.search, (package.output, *(other.message for other in family))))
        if case.outcome is Outcome.ERROR and package.timed_out:
            case.outcome, case.reason = Outcome.TIMEOUT, "it was still running when `go test` timed out"
        elif case.name == package.cut_short and case.outcome is Outcome.PASS:
            case.outcome, case.reason = Outcome.ERROR, "the process exited in the middle of it"
    if package.outcome is Outcome.FAIL and not any(case.outcome.failed for case in cases):
        reason = "its package did not build" if package.build_failed else "its package failed outside any test"
        return [*_as_errors(cases, reason), Case(WHOLE_FILE, Outcome.ERROR, message=package.output, reason=reason)]
    return cases


def _from_junit(report: ParsedReport) -> dict[str, list[Case]]:
    """Group the Go test cases of a JUnit report from gotestsum or go-junit-report by their package."""
    by_package: dict[str, list[Case]] = defaultdict(list)
    for case in report.cases:
        package = case.classname if "/" in case.classname or not case.suites else case.suites[-1]
        if _INVENTED.fullmatch(case.name) and case.outcome.failed:
            case.name, case.outcome, case.reason = WHOLE_FILE, Outcome.ERROR, "its package failed outside any test"
        by_package[package].append(case)
    return by_package


def _as_errors(cases: list[Case], reason: str) -> list[Case]:
    return [replace(c, outcome=Outcome.ERROR, reason=reason) if c.outcome is Outcome.PASS else c for c in cases]


def _files_by_package(runner: Runner, sources: Snapshot) -> dict[str, list[str]]:
    """Map the import path of each Go package under the runner's root to its test files."""
    modules = {}
    for path in sources.files.matching("**/go.mod"):
        if module := _MODULE.search(decode(sources.read(path) or b"", path, errors="replace")):
            modules[posixpath.dirname(path)] = module[1]
    files = defaultdict(list)
    for path in sources.files.matching(posixpath.normpath(f"{runner.root}/**/*_test.go")):
        folder = root = posixpath.dirname(path)
        while root and root not in modules:
            root = posixpath.dirname(root)
        inside = posixpath.relpath(folder or ROOT, root or ROOT)
        files[posixpath.normpath(posixpath.join(modules.get(root, ""), inside))].append(path)
    return files


def _declaring(files: list[str], sources: Snapshot) -> dict[str, list[str]]:
    """Map the name of each top-level test function to those of the given files that declare it."""
    declaring = defaultdict(list)
    for path in files:
        outline = outline_at(path, sources)
        if outline:
            for test in outline.tests:
                if len(test.titles) == 1:
                    declaring[test.titles[0].text].append(path)
    return declaring
