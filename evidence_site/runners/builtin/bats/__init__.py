"""Support for Bats, the shell test framework, through its JUnit report."""

import html
import posixpath
import re
from dataclasses import replace

from evidence_site.runners.api import (
    WHOLE_FILE,
    Case,
    Folder,
    Invocation,
    Launch,
    Outcome,
    ParsedReport,
    Preset,
    ReportFile,
    Runner,
    Setup,
    Snapshot,
    escape,
)
from evidence_site.runners.families.javascript import node_setup

_FILE_HOOK = re.compile(r"(?:setup|teardown)_(?:file|suite)(?: failed)?|bats-gather-tests")


class Bats(Preset):
    """The test-runner adapter that runs Bats tests and reads their reports."""

    tests = ("**/*.bats",)
    support = ("**/setup_suite.bash",)
    formats = ("junit", "tap")
    loaded_unasked = ("setup_suite.bash",)
    leftovers_beside = (("package.json", "node_modules/"),)
    separators = ()
    command = ("bats",)
    program_folder = "node_modules/.bin"
    reporting = ("--formatter", "junit")
    capture = "stdout"
    filter_options = ("-f", "--filter", "--filter-tags", "--filter-status", "--negative-filter")
    outlined = True
    declares_unseen = rb"bats_test_function|^\s*(?:load|source|\.) |# *@test"
    paths_from_any_folder = True
    path_advice = "Use `bats --formatter junit` on the folder that holds all its tests, or `evidence-site run`"

    def setup(self, runner: Runner, root: Folder) -> Setup:
        return node_setup(root) if '"bats"' in root.text("package.json") else Setup(packages=["bats"])

    def invocations(self, launch: Launch) -> list[Invocation]:
        paths = launch.files_to_run()
        invocation = self.invocation(launch, [*launch.arguments, *paths])
        return [replace(invocation, path=launch.runner.from_root(paths[0]) if paths else "", shown=_as_text)]

    def annotate(self, report: ParsedReport, launch: Launch, invocation: Invocation) -> bool:
        """Complete the file paths in a Bats report, and add an error for each file that it leaves out.

        Bats names files relative to the folder of the first one that it was given.
        """
        if report.format != "junit":
            return False
        folder = posixpath.dirname(launch.runner.local(invocation.path))
        for case in report.cases:
            case.file = case.file and posixpath.join(folder, case.file)
        if not launch.words and not launch.runner.has_own_command:
            report.cases += self._errors_for_missing_files(report, launch)
        return True

    def _errors_for_missing_files(self, report: ParsedReport, launch: Launch) -> list[Case]:
        """Return an error for each test file that should have run but has no result in the report.

        Bats says nothing about a file whose process died, and another file's failure would explain the exit status.
        """
        reported = {posixpath.basename(case.file) for case in report.cases}
        silent = (
            p for p in launch.paths or launch.runner.files(launch.sources) if posixpath.basename(p) not in reported
        )
        return [
            Case(WHOLE_FILE, Outcome.ERROR, reason="its process ended with no result", file=launch.runner.local(path))
            for path in silent
            if self.declared(launch.runner, path, launch.sources)
        ]

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        for case in report.cases:
            if report.format == "junit":
                case.file, case.classname = case.classname, ""
            if case.outcome.failed and _FILE_HOOK.fullmatch(case.name):
                case.name = WHOLE_FILE

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        outline = self.outline(path, sources)
        found = outline.find(case) if outline else []
        # It filters by the title as typed, before the shell fills it in.
        typed = found[0].titles[0].text if found and not found[0].literal else case
        pattern = re.sub("[\"']", r"\\\\?\g<0>", escape(typed))
        return [*(["--filter", f"^{pattern}$"] if case else []), runner.argument(path)]


def _as_text(line: bytes) -> bytes:
    """Turn a line of Bats's JUnit output into readable text for the terminal, which gets no other output."""
    if suite := re.match(rb'<testsuite name="(.*?)" tests="(\d+)" failures="(\d+)"', line):
        return b"%s: %s tests, %s failed\n" % suite.groups()
    text = re.sub(rb"<[^>]*>", b"", line)
    return html.unescape(text.decode(errors="replace")).encode() if text.strip() else b""
