"""Support for Playwright Test. `run` injects our reporter, and `record` reads Playwright's JUnit report."""

import posixpath
import re
import shlex

from evidence_site.runners.api import (
    NESTING,
    Declined,
    Folder,
    Launch,
    Outcome,
    ParsedReport,
    ReportFile,
    Runner,
    Setup,
    Snapshot,
    escape,
)
from evidence_site.runners.families.javascript import JavaScriptRunner, with_extensions

_ITS_NESTING = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
_TAGS = r"(?: @\S+)*"


class Playwright(JavaScriptRunner):
    """The test-runner adapter that runs Playwright Test and reads its reports."""

    watchable = False
    tests = with_extensions("**/*.spec", "**/*.test")
    package, imported, settings, rank = "@playwright/test", "@playwright/test", "playwright.config.*", 4
    support = (
        *JavaScriptRunner.support,
        f"**/{settings}",
        "e2e/**",
        "**/*-snapshots/**",
        "**/global-setup.*",
        "**/global-teardown.*",
    )
    environment = (*JavaScriptRunner.environment, settings)
    leftovers = (*JavaScriptRunner.leftovers, "test-results/", "playwright-report/", "blob-report/")
    command = ("playwright", "test")
    reporter = "reporter.cjs"
    reporting = ("--reporter=list,{reporter}", "--pass-with-no-tests")
    filter_options = ("-g", "--grep", "--grep-invert", "--shard", "--last-failed", "--test-list")
    paths_from_any_folder = True
    tells_checks = False
    path_advice = "Give the runner a `root` or `tests` that has only one of them, or use `evidence-site run`"

    def own_folder(self, package: Folder) -> str:
        settings = b"".join(package.sources.read(path) or b"" for path in package.matching(self.settings))
        named = re.search(rb"""\btestDir\s*:\s*['"]([^'"]+)""", settings)
        return package.join(named[1].decode(errors="replace") if named else "e2e")

    def setup(self, runner: Runner, root: Folder) -> Setup:
        setup, browsers = super().setup(runner, root), "npx playwright install --with-deps"
        inside = posixpath.relpath(root.path, setup.folder)
        setup.commands.append(browsers if inside == "." else f"(cd {shlex.quote(f'./{inside}')} && {browsers})")
        return setup

    def targets(self, launch: Launch) -> list[str]:
        # Its output folder holds a cache as well as traces, which are worth keeping where git ignores them.
        ignores = (launch.sources.read(path) or b"" for path in {".gitignore", launch.runner.from_root(".gitignore")})
        is_placed = any(b"test-results" in text for text in ignores) or any(
            w.startswith("--output") for w in launch.words
        )
        output = [] if is_placed else [f"--output={launch.scratch / 'output'}"]
        return [*output, *(_file_pattern(launch.runner, path, launch.sources) for path in launch.paths)]

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        super().interpret(report, file)
        if report.format != "junit":
            return
        for case in report.cases:
            details = case.details or {}
            case.file, case.name = case.classname, case.name.replace(_ITS_NESTING, NESTING)
            if case.outcome is Outcome.SKIP:
                # Without one of these it is a test that the run never reached.
                case.ran = "property skip" in details or "property fixme" in details
                case.message = details.get("property skip") or details.get("property fixme", "")
                case.declined = Declined.TODO if "property fixme" in details else Declined.SKIPPED
            elif case.outcome is Outcome.PASS and "property fail" in details:
                case.decline(Declined.EXPECTED_TO_FAIL, details["property fail"])

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        words = [_file_pattern(runner, path, sources)]
        if not case:
            return words
        # It searches the project, the file, the titles and their tags, all joined by spaces.
        title, is_group = self.full_title(path, case, sources, f"{_TAGS} (?:> )?")
        ending = " " if is_group else f"{_TAGS}$"
        return [*words, "-g", f"/{escape(path.rpartition('/')[2])} {title}{ending}/"]


def _file_pattern(runner: Runner, path: str, sources: Snapshot) -> str:
    """Return a regular expression that selects exactly one test file.

    Playwright takes no plain paths. It searches each file's absolute path for the expression.
    """
    local = runner.local(path)
    longer = [other.removesuffix(local) for other in map(runner.local, runner.files(sources)) if other.endswith(local)]
    unlike = "".join(f"(?<!{escape(start)})" for start in longer if start)
    return f"{unlike}{'[-]' if local[0] == '-' else escape(local[0])}{escape(local[1:])}$"
