"""Support for Vitest. `run` injects our reporter, and `record` reads Vitest's JUnit, JSON or TAP report."""

from evidence_site.runners.api import Outcome, ParsedReport, ReportFile, Runner, Snapshot
from evidence_site.runners.families.javascript import JavaScriptRunner, as_glob, with_extensions

_UNHANDLED = "vitest unhandled errors"


class Vitest(JavaScriptRunner):
    """The test-runner adapter that runs Vitest and reads its reports."""

    tests = with_extensions("**/*.test", "**/*.spec")
    package, imported, settings, rank = "vitest", "vitest", "vitest.config.*", 1
    support = (
        *JavaScriptRunner.support,
        f"**/{settings}",
        "**/vite.config.*",
        "**/vitest.workspace.*",
        "**/vitest.setup.*",
        "**/vitest-setup.*",
    )
    environment = (*JavaScriptRunner.environment, settings, "vite.config.*", "vitest.workspace.*", ".env*")
    loaded_unasked = ("__mocks__/**", "*.snap")
    leftovers_beside = (("package.json", "coverage/"),)
    command = ("vitest",)
    reporter = "reporter.mjs"
    reporting = ("--run", "--reporter=default", "--reporter={reporter}", "--no-cache")
    filter_options = ("-t", "--testNamePattern", "--tagsFilter")
    skips_need_cause = True

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        report.lists_all = report.lists_all or report.format in ("junit", "tap")
        if report.format == "junit":
            if any(case.classname == _UNHANDLED for case in report.cases):
                report.failure = "an error was thrown outside any test"
            report.cases = [case for case in report.cases if case.classname != _UNHANDLED]
            for case in report.cases:
                case.file = case.file or (case.suites[0] if case.suites else case.classname)
                # After `--bail` it writes the tests that it never reached as passes that took no time.
                case.ran = case.outcome is not Outcome.PASS or case.seconds > 0
        elif report.format == "tap":
            # Its groups and files are no tests, and fail whenever a test in them does.
            failing = {
                case.suites[:n] for case in report.cases if case.outcome.failed for n in range(len(case.suites) + 1)
            }
            report.parents = [c for c in report.parents if c.outcome.failed and (*c.suites, c.name) not in failing]
            for case in (*report.cases, *report.parents):
                case.file = (*case.suites, case.name)[0]
        super().interpret(report, file)

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        local = runner.local(path)
        words = ["--run", runner.argument(path)]
        # It runs every file whose path contains the word.
        for other in map(runner.local, runner.files(sources)):
            if other != local and local.lower() in other.lower():
                words.append(f"--exclude={as_glob(other)}")
        return [*words, "-t", self.name_pattern(path, case, sources)] if case else words
