"""The contract between evidence-site and a test runner. It is public, and docs/add-a-runner.md explains it.

A runner is a subclass of `Preset`, registered under the `evidence_site.runners` entry point. It sets the attributes,
and overrides a hook only where data cannot say what is needed.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from evidence_site.model.cases import WHOLE_FILE, Case, Expected, ParsedReport, covering_names, resolve
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.observed import Observed, Used
from evidence_site.model.states import Declined, Outcome
from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines import outline_of
from evidence_site.project.outlines.outline import NESTING, Outline, escape
from evidence_site.runners.memos import per_snapshot
from evidence_site.runners.projects import Detected, Folder, Setup, project_roots
from evidence_site.runners.runner import SUFFIXES, CannotStart, Invocation, Launch, ReportFile, Runner, fill

__all__ = [
    "NESTING",
    "WHOLE_FILE",
    "CannotStart",
    "Case",
    "Declined",
    "Detected",
    "Expected",
    "Folder",
    "Invocation",
    "Launch",
    "Missing",
    "Observed",
    "Outcome",
    "Outline",
    "ParsedReport",
    "Preset",
    "Refused",
    "ReportFile",
    "Runner",
    "Setup",
    "Snapshot",
    "Used",
    "escape",
]


class Preset:
    """A preset's globs are relative to the runner's root."""

    # Which files are its

    tests: tuple[str, ...] = ()
    # Other files that may hold tests, as code holds its examples. It owns those that `holds_tests` accepts.
    hosts: tuple[str, ...] = ()
    # It runs the tests in those without being asked to.
    finds_hosted = False
    # Files that mark the root of a project which uses it.
    markers: tuple[str, ...] = ()
    # What its tests may depend on. Empty trusts the inputs that claims name.
    sources: tuple[str, ...] = (".",)
    # Lock files, manifests and settings, at any depth or above its root. A change there concerns every test.
    environment: tuple[str, ...] = ()
    # Files that it loads only because they are there, so that a new one concerns every test.
    loaded_unasked: tuple[str, ...] = ()
    # Untracked files that list the installed packages.
    installed: tuple[str, ...] = ()
    # For .gitignore: names at any depth; names that are its only beside another file; a lock file that it writes.
    leftovers: tuple[str, ...] = ()
    leftovers_beside: tuple[tuple[str, str], ...] = ()
    lock_file = ""

    # How it is started

    command: tuple[str, ...] = ()
    # Follows `command`, or the user's, to make it report. It may use {report}, {reporter}, {reporter_url}, {scratch}.
    reporting: tuple[str, ...] = ()
    # False if a `command` of the user's is always run as it is.
    extends_command = True
    # A file beside the preset's module. It writes to the path in EVIDENCE_SITE_REPORT.
    reporter = ""
    # Its report is what it prints: "stdout", or "both" with stderr merged in.
    capture: str | None = None
    # Where a project keeps its own copy of the program, in the runner's root or a folder above.
    program_folder = ""
    install_advice = "Install it"
    version_option: tuple[str, ...] = ("--version",)
    filter_options: tuple[str, ...] = ()
    # A pattern for the words that make it test what was built earlier. Without a `build`, it then does not start.
    skips_build = ""
    # The exit status that says only that a filter matched nothing, which is no crash.
    nothing_selected_status: int | None = None
    # Those that say that the runner itself broke, whatever failures it had reported by then.
    crash_statuses: tuple[int, ...] = ()
    # A failure never stops it early, so a file with no result in a red run died or was not built.
    runs_past_failures = False
    # What follows the program to run one file, or one case, with {path}, {stem} and {case}.
    rerun_file: tuple[str, ...] = ()
    rerun_case: tuple[str, ...] = ()
    # People carry out its tests and sign them off. `run` never starts it, and CI is not expected to.
    by_hand = False

    # What its reports mean

    # The formats that it reads, the usual one first. Any preset also reads "cases".
    formats: tuple[str, ...] = ("cases",)
    # The format that it writes under `run`, if that is not the first.
    writes = ""
    # Only it can find the files in a report of this format, so it does that for other runners too.
    native_format = ""
    # What follows a case's name in the names of its parameters and children.
    separators: tuple[str, ...] = (NESTING,)
    # The identities of its test files have the file's stem in place of its path.
    by_stem = False
    # Of its tests, in the subject index.
    category: str | None = None
    # Its cases are named as its files' outlines name them, so a report can be checked against the source.
    outlined = False
    # A pattern for whatever may give a file tests that its outline lacks. With none, any file may have such tests.
    declares_unseen = b""
    # Its reports show a test that was left out as skipped, so a skip needs a message or a mark in the source.
    skips_need_cause = False
    # If so, a test whose subtests in the report were all skipped is a skip itself.
    lists_passed_subtests = True
    # The formats in which it runs a group's title and its test's together.
    flat_formats: tuple[str, ...] = ()
    # Its reports name files from a folder that they do not name.
    paths_from_any_folder = False
    # Each suite of its JUnit report is one file, and has all of that file's tests.
    suite_is_file = False
    # It writes a report for each class or project, even one with no tests.
    writes_empty_reports = False
    # Its failures have `check_failed`, so `challenge` can generate breaks for its tests.
    tells_checks = False
    # How to make its reports name their files.
    path_advice = "Have the runner write each case's file, or use `evidence-site run`"

    # Hooks for `init`

    def detect(self, sources: Snapshot) -> list[Detected]:
        """Where the repository uses this runner."""
        return [*map(Detected, project_roots(sources, self.markers, self.tests))]

    def setup(self, runner: Runner, root: Folder) -> Setup:
        return Setup()

    def holds_tests(self, path: str, sources: Snapshot) -> bool:
        """Of a file that fits `hosts`."""
        return False

    # Hooks for `run`

    def program(self, launch: Launch) -> list[str]:
        """The words that start it. Raises Missing if it is not installed, or CannotStart."""
        if launch.runner.command:
            return list(launch.runner.command)
        first, *rest = self.usual_command(launch.runner, launch.sources)
        return [launch.find(first), *rest]

    def usual_command(self, runner: Runner, sources: Snapshot) -> Sequence[str]:
        """`command`, unless the project has a way of its own, such as a wrapper script."""
        return self.command

    def building(self, launch: Launch) -> list[Sequence[str]]:
        """Commands that run first, unless the user gives a `build`."""
        return []

    def targets(self, launch: Launch) -> list[str]:
        """The words that choose the files to run."""
        return [*map(launch.runner.argument, launch.paths)]

    def invocations(self, launch: Launch) -> list[Invocation]:
        """Not asked if the user's `command` sees to its own report."""
        return [self.invocation(launch, [*launch.arguments, *self.targets(launch)])]

    def prepared(self, launch: Launch, invocation: Invocation) -> Invocation:
        """Each invocation just before it starts, the user's own too."""
        return invocation

    def filters(self, launch: Launch) -> bool | None:
        """Whether the run may leave out tests of the files that it runs. None if in doubt."""
        known = any(word.partition("=")[0] in self.filter_options for word in launch.words)
        return known or (None if launch.arguments else False)

    def narrowed_to(self, launch: Launch) -> list[str] | None:
        return launch.narrowed_to

    def why_unstarted(self, launch: Launch, status: int) -> str | None:
        """Of a process that left no report: the cause and the cure, if it never got as far as the tests."""
        return None

    def annotate(self, report: ParsedReport, launch: Launch, invocation: Invocation) -> bool:
        """Adds what only this run can know, for a reader who did not see it. True if the report was changed."""
        return False

    def observe(self, launch: Launch) -> Observed | None:
        """After a run with `launch.observing`: what its tests used."""
        return None

    def may_check_uncounted(self, path: str, text: bytes, sources: Snapshot) -> bool:
        """Whether a test may check in a way that its runner does not count. `text` is its own and its helpers'."""
        return False

    def shadowed(self, launch: Launch) -> dict[str, str]:
        """After a run: the code that it took from a differing copy, each with the place and the cure."""
        return {}

    def packages(self, launch: Launch) -> list[bytes]:
        """Whatever names the installed packages."""
        files = (file for folder in launch.folders for pattern in self.installed for file in folder.glob(pattern))
        return [file.read_bytes() for file in files if file.is_file()]

    # Hooks for reading a report, in the order of their calls

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        """Gives each case the `file` that the report means, and the `name` that a claim would write."""
        for case in (*report.cases, *report.parents) if report.format not in ("junit", "trx", "tsv") else ():
            titles = [*case.suites, case.name]
            if case.file and case.suites and f"/{case.file}".replace("\\", "/").endswith(f"/{titles[0]}"):
                del titles[0]
            case.name, case.suites = NESTING.join(titles), ()

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        """Sets `fits` on the cases that neither their `file` nor their name in the source would place."""

    def name_in(self, path: str, case: Case, sources: Snapshot) -> str:
        """The case's name, once its file is known."""
        return case.name

    def doubt(self, cases: list[Case], outline: Outline, report: ParsedReport, file: ReportFile) -> str | None:
        """Why this report cannot show that the file with these cases passed as a whole."""
        return None

    # Hooks for naming tests

    def outline(self, path: str, sources: Snapshot) -> Outline | None:
        """What its reports are checked against."""
        return outline_at(path, sources) if self.outlined else None

    def declared(self, runner: Runner, path: str, sources: Snapshot) -> list[Expected] | None:
        """The tests in a file's source, or None if that cannot tell. One that need not run has `at_least` 0."""
        outline = self.outline(path, sources)
        return tests_of(outline) if outline else None

    def certain_names(self, runner: Runner, path: str, sources: Snapshot) -> list[str] | None:
        """All the tests in a file, or None unless its source shows that it can have no other."""
        outline = self.outline(path, sources)
        if not (outline and outline.parsed and self.declares_unseen and all(d.literal for d in outline.declared)):
            return None
        has_more = re.search(self.declares_unseen, sources.read(path) or b"", re.MULTILINE)
        return None if has_more else [*map(outline.name_of, outline.tests)]

    def spellings(self, path: str, name: str) -> Iterator[str]:
        """Other ways in which a claim may name this case or group, if they fit no other."""
        titles = name.split(NESTING) if NESTING in self.separators else []
        for start in range(len(titles)):
            for joiner in (NESTING, " ", " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ", "::"):
                yield joiner.join(titles[start:])

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        """How a person starts it, from the runner's root, to run this file."""
        return runner.command or self.usual_command(runner, sources)

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        """The words after those that run exactly this file or case. Empty if there are none."""
        return fill(self.rerun_case if case and self.rerun_case else self.rerun_file, runner.placeholders(path, case))

    # For the hooks to call

    @property
    def report_suffix(self) -> str:
        return SUFFIXES[self.formats[0]]

    def invocation(self, launch: Launch, words: Sequence[str], number: int = 0) -> Invocation:
        """The program and `reporting`, and then these words."""
        report = launch.scratch / f"report-{number}{SUFFIXES[self.writes or self.formats[0]]}"
        reporter = launch.scratch / self.reporter
        values = {"report": report, "reporter": reporter, "reporter_url": reporter.as_uri(), "scratch": launch.scratch}
        reporting = fill(self.reporting, {name: str(value) for name, value in values.items()})
        environment = {"EVIDENCE_SITE_REPORT": str(report)}
        return Invocation([*self.program(launch), *reporting, *words], report, environment, self.capture)

    def beside(self, name: str) -> Path:
        return Path(sys.modules[type(self).__module__].__file__ or "").absolute().parent / name

    def names_for(self, path: str, name: str) -> Iterator[str]:
        """Everything after `::` by which a claim might mean this case."""
        for covering in covering_names(name, self.separators):
            yield covering
            yield from self.spellings(path, covering) if covering else ()

    def real_name(self, path: str, typed: str, sources: Snapshot) -> str:
        """What the source calls the case that a claim names."""
        outline = self.outline(path, sources)
        names = outline.by_name if outline else ()
        real = {parent for name in names for parent in covering_names(name, self.separators)}
        return resolve([typed], real, lambda name: self.spellings(path, name))[typed]


@per_snapshot()
def outline_at(path: str, sources: Snapshot) -> Outline | None:
    source = sources.read(path) if path in sources.files else None
    return None if source is None else outline_of(path, source)


def tests_of(outline: Outline) -> list[Expected] | None:
    if not (outline.parsed and outline.tests):
        return None
    expected = outline.expected(unfiltered=False)
    rest = {outline.name_of(test) for test in outline.tests if test.literal} - {test.name for test in expected}
    return [*expected, *(Expected(name, 0) for name in sorted(rest))]
