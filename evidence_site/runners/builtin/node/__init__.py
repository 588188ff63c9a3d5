"""Support for `node --test`. `run` injects our reporter, and `record` reads Node's JUnit or TAP report."""

import re
from collections.abc import Sequence

from evidence_site.runners.api import (
    NESTING,
    Case,
    Declined,
    Launch,
    Outcome,
    Outline,
    ParsedReport,
    ReportFile,
    Runner,
    Snapshot,
    escape,
)
from evidence_site.runners.families.javascript import EXTENSIONS, JavaScriptRunner, with_extensions

_FILTERED = ("test name does not match pattern", "'only' option not set")
_GLOB_SIGNS = re.compile(r"[][(){}*?]")
_TEST_FILE = re.compile(r"(?:(?:/|[A-Za-z]:\\).*|(?=.*test)\S+)\.[cm]?[jt]s")
_FIRST_WITH_GLOBS = 21
_FAILURES = re.compile(rb"<!-- (?:fail|cancelled) (\d{1,9}) -->")


class Node(JavaScriptRunner):
    """The test-runner adapter that runs Node's built-in test runner and reads its reports."""

    tests = with_extensions(
        *("**/*.test", "**/*-test", "**/*_test", "**/test-*", "**/test/**/*"),
        extensions=[extension for extension in EXTENSIONS if not extension.endswith("x")],
    )
    imported = "node:test"
    support = (*JavaScriptRunner.support, "node.config.json")
    environment = (*JavaScriptRunner.environment, "node.config.json")
    command = ("node", "--test")
    program_folder = ""
    install_advice = "Install Node.js 20 or later"
    reporter = "reporter.mjs"
    reporting = (
        *("--test-reporter=spec", "--test-reporter-destination=stdout"),
        *("--test-reporter={reporter_url}", "--test-reporter-destination={report}"),
    )
    filter_options = ("--test-name-pattern", "--test-skip-pattern", "--test-only")
    path_advice = "Node 20 writes no paths: use `evidence-site run`, or the JUnit report of a later Node"

    def targets(self, launch: Launch) -> list[str]:
        paths = launch.files_to_run()
        if any(map(_GLOB_SIGNS.search, paths)) and self._takes_globs(launch):
            return [_GLOB_SIGNS.sub(lambda sign: "?" if sign[0] in "{}" else f"[{sign[0]}]", path) for path in paths]
        return paths

    def _takes_globs(self, launch: Launch) -> bool:
        """Return whether the installed Node reads the arguments after `--test` as globs."""
        major = re.match(r"v(\d+)", launch.ask("node", "--version").stdout)
        return bool(major and int(major[1]) >= _FIRST_WITH_GLOBS)

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        for case in (*report.cases, *report.parents):
            details = case.details or {}
            case.ran = case.ran and not (case.outcome is Outcome.SKIP and case.message in _FILTERED)
            if case.declined is Declined.TODO and case.outcome.failed:
                case.decline(Declined.TODO)
            elif case.outcome is Outcome.SKIP and case.message == "true":
                case.message = ""
            if report.format != "cases":
                is_file = not case.suites and _TEST_FILE.fullmatch(case.name)
                case.file = case.file or details.get("location") or (case.name if is_file else "")
                case.classname = ""
        if report.format == "junit":
            self._name_parents(report, file)
        report.cases = [case for case in report.cases if not _is_passing_suite(case)]
        report.parents = [case for case in report.parents if not _is_passing_suite(case)]
        for case in (*report.cases, *report.parents):
            case.name, case.suites = NESTING.join((*case.suites, case.name)), ()

    def _name_parents(self, report: ParsedReport, file: ReportFile) -> None:
        """Add a passing result for each test that has subtests, if the report's totals show that all passed.

        Node's JUnit report writes such a test as a suite, with no outcome.
        """
        totals = _FAILURES.findall(file.data[-1000:])
        if any(map(int, totals)):
            report.note_failed_run()
        if totals and sum(map(int, totals)) == sum(case.outcome.failed for case in report.cases):
            parents = {(case.file, case.suites[: n + 1]) for case in report.cases for n in range(len(case.suites))}
            report.parents = [
                Case(titles[-1], Outcome.PASS, file=path, suites=titles[:-1]) for path, titles in sorted(parents)
            ]

    def doubt(self, cases: list[Case], outline: Outline, report: ParsedReport, file: ReportFile) -> str | None:
        if report.format != "junit":
            return None
        parents = {case.name.rpartition(NESTING)[0] for case in cases}
        if not report.parents and any(not d.is_group for parent in parents if parent for d in outline.find(parent)):
            return "this report does not say whether a test with subtests passed. Use `run`, or node's TAP report"
        if outline.has_closing_hook and file.exit_code != 0:
            return "this report would hide a failed `after` hook. Use `run`, or stamp a green run with `--exit-code 0`"
        return None

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        """Return the command that runs one file, without `--test` if the path has glob characters.

        Later versions of Node read the arguments after `--test` as globs. Without it, every version runs just that
        file.
        """
        words = runner.command or self.command
        return [word for word in words if word != "--test"] if _GLOB_SIGNS.search(runner.local(path)) else words

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        return [*(f"--test-name-pattern={p}" for p in self._patterns(path, case, sources)), runner.argument(path)]

    def _patterns(self, path: str, case: str, sources: Snapshot) -> list[str]:
        """Return the values of `--test-name-pattern` that run one case: its own title and its parent tests'.

        Node 20 matches single titles only, and would run nothing for a pattern that includes the groups.
        """
        if not case:
            return []
        name, outline = self.real_name(path, case, sources), self.outline(path, sources)
        found = outline.find(name) if outline else []
        titles = [title.text for title in found[0].titles] if found and found[0].literal else name.split(NESTING)
        parents = (outline.find(NESTING.join(titles[: n + 1])) if outline else [] for n in range(len(titles) - 1))
        # A subtest is reached only by running its parents.
        above = [title for title, found in zip(titles, parents, strict=False) if any(not d.is_group for d in found)]
        return [f"^{escape(title)}$" for title in (*above, titles[-1])]


def _is_passing_suite(case: Case) -> bool:
    return case.outcome is Outcome.PASS and (case.details or {}).get("type") == "suite"
