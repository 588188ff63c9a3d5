"""Support for Jest, through the report of `jest --json`. `record` also reads the reports of jest-junit."""

from evidence_site.runners.api import WHOLE_FILE, Launch, ParsedReport, ReportFile, Runner, Snapshot
from evidence_site.runners.families.javascript import JavaScriptRunner, with_extensions

_DID_NOT_LOAD = "Test suite failed to run"
_HOOK_FAILED = "Test execution failure: could be caused by test hooks"


class Jest(JavaScriptRunner):
    """The test-runner adapter that runs Jest and reads its reports."""

    tests = with_extensions("**/*.test", "**/*.spec", "**/__tests__/**/*")
    package, imported, settings, rank = "jest", "@jest/globals", "jest.config.*", 2
    support = (*JavaScriptRunner.support, f"**/{settings}", "**/jest.setup.*", "**/jest-setup.*")
    environment = (*JavaScriptRunner.environment, settings)
    loaded_unasked = ("__mocks__/**", "*.snap")
    leftovers_beside = (("package.json", "coverage/"),)
    writes = "jest-json"
    flat_formats = ("junit", "ctrf")
    command = ("jest",)
    # `--ci` keeps it from writing a missing snapshot, which would pass by comparing a value with itself.
    reporting = ("--json", "--outputFile={report}", "--ci", "--coverageThreshold={}")
    filter_options = ("-t", "--testNamePattern")
    skips_need_cause = True
    suite_is_file = True
    path_advice = "Set JEST_JUNIT_ADD_FILE_ATTRIBUTE=true, or use `jest --json`"

    def targets(self, launch: Launch) -> list[str]:
        return ["--runTestsByPath", *super().targets(launch)] if launch.paths else []

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        super().interpret(report, file)
        if report.format != "junit":
            return
        report.lists_all = True
        for case in report.cases:
            case.name = case.name.strip()
            if case.classname == _DID_NOT_LOAD:
                case.file, case.name = case.file or case.name, WHOLE_FILE
            elif case.name.startswith(_HOOK_FAILED):
                case.name = WHOLE_FILE

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        words = ["--runTestsByPath", runner.argument(path)]
        return [*words, "-t", self.name_pattern(path, case, sources)] if case else words
