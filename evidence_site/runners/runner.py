"""The three types at the centre of every test run, which refer to one another.

A `Preset` is the code that knows one test tool. A `Runner` is a preset with one repository's settings. A `Launch` is
one request to run a runner's tests.
"""

import os
import posixpath
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from evidence_site.model.cases import Case, Expected, ParsedReport, covering_names, matches_glob, resolve
from evidence_site.model.errors import Missing
from evidence_site.model.ledger import TestKey
from evidence_site.model.observed import Observed
from evidence_site.model.paths import ROOT, compile_glob, is_glob, is_within
from evidence_site.model.platforms import runnable_suffixes
from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines import outline_of
from evidence_site.project.outlines.outline import NESTING, Outline
from evidence_site.runners.conventions import is_named_like_test_support
from evidence_site.runners.invocation import SUFFIXES, Invocation, ReportFile, fill
from evidence_site.runners.memos import per_snapshot
from evidence_site.runners.preset_attributes import PresetAttributes
from evidence_site.runners.projects import Detected, Folder, Setup, project_roots

_ANSWER_SECONDS = 60
_SHARED_SUPPORT = re.compile(r"(?:tests?|test[_-]?(?:data|vectors)|fixtures|__fixtures__)/|conftest\.py")


@dataclass(frozen=True)
class Runner:
    """A test tool as one repository configures it. All its globs are relative to the repository's root."""

    name: str
    preset: "Preset"
    tests: tuple[str, ...]
    root: str = ROOT
    inputs: tuple[str, ...] = ()
    shards: int = 1
    command: tuple[str, ...] | None = None
    format: str | None = None
    reproduce: tuple[str, ...] | None = None
    timeout: float | None = None
    build: tuple[str, ...] | None = None
    generated: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    # Globs of the files on its test side, besides its tests and what the shared conventions find.
    support: tuple[str, ...] = ()
    # The folders of components, whose tests are their own.
    foreign: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    loaded_unasked: tuple[str, ...] = ()
    reach: bool = True
    replay: bool = True
    # Whether a file outside `tests` holds tests of this runner beside its other contents.
    hosts: Callable[[str], bool] = field(default=lambda path: False, compare=False)

    def __hash__(self) -> int:
        # A runner is a cache key for every test, and hashing all its globs each time is slow.
        return hash(self.name)

    def is_test_file(self, path: str) -> bool:
        """Return whether a path matches this runner's `tests` globs."""
        return _is_test_file(path, self.root, self.tests)

    def owns(self, path: str) -> bool:
        """Return whether this runner runs the tests in a file: a test file, or a source file that holds tests."""
        return (self.is_test_file(path) or self.hosts(path)) and not self.is_foreign(path)

    def is_test_side(self, path: str, *, code_folder: str = ROOT) -> bool:
        """Return whether a file is one of this runner's tests, or a helper, fixture, snapshot or setting of theirs.

        This is the product's one definition of test code. It goes by the path alone, so it holds for a deleted file
        too. A file that holds both code and tests, such as a Rust module, is code. `code_folder` is a folder that is
        known to be code, so that its own name, such as `src/testing`, says nothing about the files in it.
        """
        if self.is_foreign(path):
            return False
        if self.is_test_file(path) or matches_any(path, self.support):
            return True
        if self.preset.by_hand:
            return is_within(path, self.root) and matches_any(self.local(path), self.preset.hosts)
        if not is_within(path, self.root):
            return self._is_shared_support(path)
        if code_folder != ROOT and is_within(path, code_folder) and is_within(code_folder, self.root):
            return is_named_like_test_support(path.removeprefix(f"{code_folder}/"))
        return is_named_like_test_support(self.local(path))

    def _is_shared_support(self, path: str) -> bool:
        """Return whether a file outside the root is test support that the packages of a monorepo share.

        That is a `testdata/` or `tests/` beside the root or above it, and never the tests of another package.
        """
        common = posixpath.commonpath([path, self.root])
        name, slash, _ = path.removeprefix(common).lstrip("/").partition("/")
        return bool(_SHARED_SUPPORT.fullmatch(name + slash))

    def test_side(self, sources: Snapshot) -> list[str]:
        """Return the paths of all the files in a revision that are this runner's tests, or their helpers, fixtures,
        snapshots or settings.
        """
        return [path for path in sources.files if self.is_test_side(path)]

    def is_foreign(self, path: str) -> bool:
        """Return whether a path lies in a component, a sub-repository that runs its own tests."""
        return bool(self.foreign) and any(is_within(path, folder) for folder in self.foreign)

    def files(self, sources: Snapshot) -> list[str]:
        """Return the sorted paths of the files whose tests this runner finds without being told of them."""
        patterns = list(self.tests)
        if self.preset.finds_hosted:
            patterns += map(self.from_root, self.preset.hosts)
        near = {path for pattern in patterns for path in sources.files.matching(pattern)}
        return sorted(filter(self.owns, near))

    @property
    def has_own_command(self) -> bool:
        """Whether the user's `command` produces the report by itself, and so is run exactly as written.

        Any other `command` only says how to start the program, and the options that make it write a report are added.
        """
        filled = any(mark in word for word in self.command or () for mark in ("{report}", "{path}", "{stem}"))
        return bool(self.command and (filled or self.format or not self.preset.extends_command))

    def local(self, path: str) -> str:
        """Convert a path from the repository's root into one from this runner's root."""
        return path if self.root == ROOT else path.removeprefix(f"{self.root}/")

    def from_root(self, path: str) -> str:
        """Convert a path from this runner's root into one from the repository's root."""
        return posixpath.normpath(posixpath.join(self.root, path.replace("\\", "/")))

    def argument(self, path: str) -> str:
        """Return a file's path as a command-line argument, with `./` before one that looks like an option."""
        local = self.local(path)
        return f"./{local}" if local.startswith("-") else local

    def placeholders(self, path: str, case: str = "") -> dict[str, str]:
        """Return the values of `{path}`, `{stem}` and `{case}` in a command that runs one file or case."""
        return {"path": self.argument(path), "stem": stem_of(path), "case": case}


@dataclass(frozen=True)
class Launch:
    """A request to run one runner's tests: which tests, with which arguments, and in which folders."""

    runner: Runner
    sources: Snapshot
    # Where the repository is on disk.
    checkout: Path
    # A temporary folder outside the checkout, for reports, reporters and caches.
    scratch: Path
    arguments: tuple[str, ...] = ()
    # With `--needed`, the tests to run; a preset may run the rest of their files too. None is all.
    tests: tuple[TestKey, ...] | None = None
    # The runner's tests that something names.
    named: tuple[TestKey, ...] = ()
    observing: bool = False
    # Another test's crash must not keep `tests` from running, so a preset that can leave the others out does.
    exactly: bool = False

    @property
    def folder(self) -> Path:
        """The runner's root folder on disk, in which its commands start."""
        return self.checkout / self.runner.root

    @property
    def folders(self) -> list[Path]:
        """The runner's root folder on disk, followed by each parent up to the repository's root."""
        return [self.folder, *self.folder.parents[: len(PurePosixPath(self.runner.root).parts)]]

    @property
    def paths(self) -> list[str]:
        """The files of the requested tests. Empty if all tests are to run."""
        return sorted({test.path for test in self.tests or ()})

    @property
    def words(self) -> tuple[str, ...]:
        """The words that the user chose for the command line: the configured `command`, then the extra arguments."""
        return (*(self.runner.command or ()), *self.arguments)

    @property
    def narrowed_to(self) -> list[str] | None:
        """The files and folders to which the user's extra arguments surely limit the run, or else None."""
        named = []
        for before, word in zip(("", *self.arguments), self.arguments, strict=False):
            path = self.runner.from_root(word.partition("::")[0])
            if not word.startswith("-") and self.sources.files.matching(path):
                # It may be the value of something like `--ignore` or `-k`, which means something else.
                if before.startswith("-") and "=" not in before and not re.fullmatch("-[qvx]+", before):
                    return None
                named.append(path)
        return named or None

    def files_to_run(self) -> list[str]:
        """Return the test files as command-line arguments, for a tool that does not find them by itself.

        The list is empty if the user's extra arguments already name files.
        """
        paths = self.paths or ([] if self.narrowed_to else self.runner.files(self.sources))
        return [*map(self.runner.argument, paths)]

    def tracked_as(self, file: Path) -> str:
        """Convert a path on disk into a path from the repository's root. It is empty if it lies outside."""
        real, root = file.resolve(), self.checkout.resolve()
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else ""

    def find(self, program: str) -> str:
        """Return the absolute path of a program, preferring the project's own copy to one on PATH.

        Raise `Missing` if there is neither.
        """
        preset = self.runner.preset
        own = os.pathsep.join(str(folder / preset.program_folder) for folder in self.folders if preset.program_folder)
        names = [program + suffix for suffix in runnable_suffixes(program)]
        places = [*((name, own) for name in names), *((str(self.folder / n) if "/" in n else n, None) for n in names)]
        found = next(filter(None, (shutil.which(name, path=path) for name, path in places)), None)
        if found is None:
            raise Missing(
                f"The {self.runner.name} runner needs `{program}`, which is not installed or not on PATH. "
                f"{preset.install_advice}, or set the runner's `command` in evidence.toml. Nothing was recorded."
            )
        return Path(found).absolute().as_posix()

    def ask(self, *words: str) -> "subprocess.CompletedProcess[str]":
        """Run a short command in the runner's root and capture its output.

        A command that cannot start, or that hangs, gets exit status 1.
        """
        try:
            return subprocess.run(
                [shutil.which(words[0]) or words[0], *words[1:]],
                cwd=self.folder,
                input="",
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_ANSWER_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return subprocess.CompletedProcess(words, 1, "", str(error))


class Preset(PresetAttributes):
    """The code that knows one test tool. A subclass sets attributes, and overrides hooks where data is not enough."""

    def hides_a_tool(self, path: str) -> bool:
        """Return whether a new file at this path would be loaded in place of a module of the tool or the language."""
        return False

    # Hooks for `init`

    def detect(self, sources: Snapshot) -> list[Detected]:
        """Return the folders in which the repository uses this test tool."""
        return [*map(Detected, project_roots(sources, self.markers, self.tests))]

    def setup(self, runner: Runner, root: Folder) -> Setup:
        """Return the steps with which a CI job installs this tool and the project's dependencies."""
        return Setup()

    def holds_tests(self, path: str, sources: Snapshot) -> bool:
        """Return whether a file that matches the `hosts` globs really contains tests, such as doctests."""
        return False

    # Hooks for `run`

    def program(self, launch: Launch) -> list[str]:
        """Return the command that starts the test tool. Raise `Missing` or `CannotStart` if it cannot be run."""
        if launch.runner.command:
            return list(launch.runner.command)
        first, *rest = self.usual_command(launch.runner, launch.sources)
        return [launch.find(first), *rest]

    def usual_command(self, runner: Runner, sources: Snapshot) -> Sequence[str]:
        """Return the command to use if the user configures none, such as the project's wrapper script."""
        return self.command

    def building(self, launch: Launch) -> list[Sequence[str]]:
        """Return the build commands to run before the tests, for a runner that has no `build` setting."""
        return []

    def targets(self, launch: Launch) -> list[str]:
        """Return the command-line arguments that select the test files to run."""
        return [*map(launch.runner.argument, launch.paths)]

    def invocations(self, launch: Launch) -> list[Invocation]:
        """Return the test processes to start. It is not called if the user's `command` is run as written."""
        return [self.invocation(launch, [*launch.arguments, *self.targets(launch)])]

    def prepared(self, launch: Launch, invocation: Invocation) -> Invocation:
        """Adjust a test process just before it starts. It is called for the user's own `command` too."""
        return invocation

    def filters(self, launch: Launch) -> bool | None:
        """Return whether the command line makes the tool leave out some tests of a file. None if in doubt."""
        known = any(word.partition("=")[0] in self.filter_options for word in launch.words)
        return known or (None if launch.arguments else False)

    def narrowed_to(self, launch: Launch) -> list[str] | None:
        """Return the files and folders to which the user's arguments surely limit the run, or else None."""
        return launch.narrowed_to

    def why_unstarted(self, launch: Launch, status: int) -> str | None:
        """Explain why a process left no report, if it failed before reaching the tests. Otherwise None."""
        return None

    def annotate(self, report: ParsedReport, launch: Launch, invocation: Invocation) -> bool:
        """Add facts to a report that are known only during the run, such as the file of each case.

        Return True if the report was changed.
        """
        return False

    def observe(self, launch: Launch) -> Observed | None:
        """Return the files and functions that each test used, after a run with `launch.observing` set."""
        return None

    def may_check_uncounted(self, path: str, text: bytes, sources: Snapshot) -> bool:
        """Return whether a test may assert in a way that its tool's count of assertions misses.

        `text` is the source of the test and of its helpers in the same file.
        """
        return False

    def shadowed(self, launch: Launch) -> dict[str, str]:
        """Return the repository's packages that the finished run loaded from a different, outside copy.

        Each package's path maps to a message that says where the copy is and how to avoid it.
        """
        return {}

    def packages(self, launch: Launch) -> list[bytes]:
        """Return data that identifies the installed dependencies, so that a change in them can be noticed."""
        files = (file for folder in launch.folders for pattern in self.installed for file in folder.glob(pattern))
        return [file.read_bytes() for file in files if file.is_file()]

    def tool_folders(self, launch: Launch) -> list[Path]:
        """Return the folders that the test tool and its plugins are loaded from, other than `node_modules`."""
        return []

    # Hooks for reading a report, in the order of their calls

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        """Correct a parsed report in place, giving each case its `file` and the `name` that a claim would use."""
        if report.format in ("junit", "trx", "tsv"):
            return
        for case in (*report.cases, *report.parents):
            titles = [*case.suites, case.name]
            if case.file and case.suites and f"/{case.file}".replace("\\", "/").endswith(f"/{titles[0]}"):
                del titles[0]
            case.name, case.suites = NESTING.join(titles), ()

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        """Set `fits`, the files that a test case may belong to, on each case whose file its `file` field or its name
        does not settle.
        """

    def name_in(self, path: str, case: Case, sources: Snapshot) -> str:
        """Return the name by which claims refer to a case, now that its file is known to be `path`."""
        return case.name

    def doubt(self, cases: list[Case], outline: Outline, report: ParsedReport, file: ReportFile) -> str | None:
        """Return why this report cannot prove that the whole file with these cases passed, or None if it can."""
        return None

    # Hooks for naming tests

    def outline(self, path: str, sources: Snapshot) -> Outline | None:
        """Return the tests that a file's source declares, or None if this tool's reports are not checked against the
        source.
        """
        return outline_at(path, sources) if self.outlined else None

    def declared(self, runner: Runner, path: str, sources: Snapshot) -> list[Expected] | None:
        """Return the tests that a complete run of a file reports, or None if its source cannot tell.

        A test that need not run, such as a skipped one, has `at_least` 0.
        """
        outline = self.outline(path, sources)
        return tests_of(outline) if outline else None

    def certain_names(self, runner: Runner, path: str, sources: Snapshot) -> list[str] | None:
        """Return the names of all the tests in a file, or None if it might have more than its source shows."""
        outline = self.outline(path, sources)
        if not (outline and outline.parsed and self.declares_unseen and all(d.literal for d in outline.declared)):
            return None
        has_more = re.search(self.declares_unseen, sources.read(path) or b"", re.MULTILINE)
        return None if has_more else [*map(outline.name_of, outline.tests)]

    def spellings(self, path: str, name: str) -> Iterator[str]:
        """Yield the other names by which a claim may refer to a case or group, such as its title alone.

        Such a name is accepted only if it fits no other case of the file.
        """
        titles = name.split(NESTING) if NESTING in self.separators else []
        for start in range(len(titles)):
            for joiner in (NESTING, " ", " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ", "::"):
                yield joiner.join(titles[start:])

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        """Return the command that a person would type in the runner's root to start the tool for a file."""
        return runner.command or self.usual_command(runner, sources)

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        """Return the arguments after `typed_command` that run exactly one file or case. Empty if there are none."""
        return fill(self.rerun_case if case and self.rerun_case else self.rerun_file, runner.placeholders(path, case))

    # For the hooks to call

    @property
    def report_suffix(self) -> str:
        """The file extension for a report in this test tool's usual format."""
        return SUFFIXES[self.formats[0]]

    def invocation(self, launch: Launch, words: Sequence[str], number: int = 0) -> Invocation:
        """Build a test process from the program, its reporting options and then `words`.

        `number` keeps the report files of several processes apart.
        """
        report = launch.scratch / f"report-{number}{SUFFIXES[self.writes or self.formats[0]]}"
        reporter = launch.scratch / self.reporter
        values = {"report": report, "reporter": reporter, "reporter_url": reporter.as_uri(), "scratch": launch.scratch}
        reporting = fill(self.reporting, {name: str(value) for name, value in values.items()})
        environment = {"EVIDENCE_SITE_REPORT": str(report)}
        return Invocation([*self.program(launch), *reporting, *words], report, environment, self.capture)

    def beside(self, name: str) -> Path:
        """Return the path of a data file in the same folder as the module of this test-runner adapter."""
        return Path(sys.modules[type(self).__module__].__file__ or "").absolute().parent / name

    def outer_test(self, case: str) -> str:
        """Return a test case's name without its subtests and parameters, if this tool lets a glob select those."""
        return case.partition(self.subtest_mark)[0] if self.subtest_mark else case

    def is_glob(self, case: str) -> bool:
        """Return whether a name spells out one test, and has wildcards for its subtests or parameters."""
        return is_glob(case) and not is_glob(self.outer_test(case))

    def globs_for(self, path: str, name: str, globs: Iterable[str]) -> list[str]:
        """Return those of the globs that match a test case, under any of the names by which a claim may refer to it."""
        return [glob for glob in globs if any(matches_glob(glob, one) for one in self.names_for(path, name))]

    def names_for(self, path: str, name: str) -> Iterator[str]:
        """Yield every name that a claim could write after `::` to cover a case, including those of its groups."""
        for covering in covering_names(name, self.separators):
            yield covering
            if covering:
                yield from self.spellings(path, covering)

    def real_name(self, path: str, typed: str, sources: Snapshot) -> str:
        """Return the full name in the source of the case that a claim names as `typed`, perhaps in short form."""
        outline = self.outline(path, sources)
        names = outline.by_name if outline else ()
        real = {parent for name in names for parent in covering_names(name, self.separators)}
        return resolve([typed], real, lambda name: self.spellings(path, name))[typed]


@per_snapshot()
def outline_at(path: str, sources: Snapshot) -> Outline | None:
    """Return the tests that a file in a snapshot declares. None if it is absent, or in an unknown language."""
    source = sources.read(path) if path in sources.files else None
    return None if source is None else outline_of(path, source)


def tests_of(outline: Outline) -> list[Expected] | None:
    """List the tests that a source file declares, each with the least number of results that a report must have for it.
    None if `outline` shows no tests.
    """
    if not (outline.parsed and outline.tests):
        return None
    expected = outline.expected(unfiltered=False)
    rest = {outline.name_of(test) for test in outline.tests if test.literal} - {test.name for test in expected}
    return [*expected, *(Expected(name, 0) for name in sorted(rest))]


@lru_cache(maxsize=4096)
def _is_test_file(path: str, root: str, tests: tuple[str, ...]) -> bool:
    """Return whether a path is below `root` and matches a glob. Cached, as it is asked for each named case."""
    return is_within(path, root) and matches_any(path, tests)


def matches_any(path: str, patterns: Sequence[str]) -> bool:
    """Return whether a path matches one of the globs, or is or lies within one of the plain paths."""
    return any(
        compile_glob(pattern, with_contents=False).match(path) if is_glob(pattern) else is_within(path, pattern)
        for pattern in patterns
    )


def stem_of(path: str) -> str:
    return PurePosixPath(path).stem
