"""Support for Mocha. `run` injects our reporter, and `record` reads reports of `xunit` or mocha-junit-reporter."""

import posixpath
import re

from evidence_site.runners.api import Launch, ParsedReport, ReportFile, Runner, Snapshot
from evidence_site.runners.families.javascript import JavaScriptRunner, as_glob, with_extensions
from evidence_site.runners.formats.junit import JUnitReport

_HOOK = re.compile(r'(?:^| )"(?:before|after) (?:all|each)" hook\b.*', re.DOTALL)
_SPEC_SETTING = re.compile(rb"\bspec[\"']?\s*:")


class Mocha(JavaScriptRunner):
    """The test-runner adapter that runs Mocha and reads its reports."""

    tests = with_extensions("test/*", "**/*.test", "**/*.spec", extensions=("js", "mjs", "cjs", "ts"))
    package, settings, rank = "mocha", ".mocharc.*", 3
    support = (*JavaScriptRunner.support, f"**/{settings}")
    environment = (*JavaScriptRunner.environment, settings)
    leftovers = (*JavaScriptRunner.leftovers, ".nyc_output/")
    flat_formats = ("junit", "tap", "ctrf")
    command = ("mocha",)
    reporter = "reporter.cjs"
    reporting = ("--reporter={reporter}",)
    filter_options = ("-g", "--grep", "-f", "--fgrep")
    path_advice = "Use Mocha 10.4 or later, mocha-junit-reporter, or `evidence-site run`"

    def targets(self, launch: Launch) -> list[str]:
        """Return the test files as arguments, unless the project's command or settings already name them.

        By itself Mocha looks only in `test/`.
        """
        if not launch.paths and (launch.runner.command or _names_its_files(launch.runner, launch.sources)):
            return []
        return launch.files_to_run()

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        super().interpret(report, file)
        if not isinstance(report, JUnitReport):
            return
        for case in report.cases:
            if report.root == "testsuite":
                case.name = f"{case.classname} {case.name}".strip()
            else:
                # mocha-junit-reporter has the full title in one of the two, as its settings choose.
                case.name = max(case.name, case.classname, key=len).strip()
            if case.outcome.failed:
                case.name = _HOOK.sub("", case.name)

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        words = [runner.argument(path)]
        if _names_its_files(runner, sources):
            # The files in its settings are run beside those on the command line.
            words.append(f"--ignore=!**/{as_glob(runner.local(path))}")
        return [*words, "-g", self.name_pattern(path, case, sources)] if case else words


def _names_its_files(runner: Runner, sources: Snapshot) -> bool:
    """Return whether the project's Mocha settings list the test files, with a `spec` key."""
    settings = [
        *sources.files.matching(posixpath.normpath(f"{runner.root}/.mocharc.*")),
        runner.from_root("package.json"),
    ]
    return any(_SPEC_SETTING.search(sources.read(path) or b"") for path in settings)
