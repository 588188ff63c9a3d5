"""Support for CMake projects, through CTest's JUnit report and the GoogleTest or Unity output inside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evidence_site.runners.api import (
    CannotStart,
    Case,
    Detected,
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
)
from evidence_site.runners.builtin.ctest.programs import ask_for_targets, sources_by_test
from evidence_site.runners.builtin.ctest.results import PROGRAM, cases_of_programs

_MANIFEST = "CMakeLists.txt"
_STEMS = ("test*", "*test", "*tests", "*Test", "*Tests", "test/**/*", "tests/**/*")
_HAS_TESTS = re.compile(rb"enable_testing|include\s*\(\s*CTest|add_test|_discover_tests", re.IGNORECASE)
_WHOLE_OUTPUT = str(64 * 1024 * 1024)


class Ctest(Preset):
    """The test-runner adapter that builds a CMake project, runs CTest, and traces each result to a source file."""

    tests = tuple(f"**/{stem}.{extension}" for stem in _STEMS for extension in ("c", "cc", "cpp", "cxx"))
    support = ("**/CTestConfig.cmake", "**/CTestCustom.cmake*")
    markers = (_MANIFEST,)
    environment = (_MANIFEST, "*.cmake", "CMakePresets.json", "conanfile.*", "vcpkg.json")
    formats = ("junit",)
    separators = ("/", ".")
    command = ("ctest",)
    install_advice = "Install CMake 3.21 or later"
    reporting = (
        *("--output-junit", "{report}", "--output-on-failure"),
        *("--test-output-size-passed", _WHOLE_OUTPUT, "--test-output-size-failed", _WHOLE_OUTPUT),
    )
    filter_options = ("-R", "-E", "-L", "-LE", "-I", "--tests-regex", "--exclude-regex", "--rerun-failed")
    outlined = True
    leftovers = ("build/", "cmake-build/")
    path_advice = "Use `evidence-site run`, which asks CMake for each test's sources"

    def detect(self, sources: Snapshot) -> list[Detected]:
        def has_tests(root: str) -> bool:
            lists = Folder(root, sources).matching(f"**/{_MANIFEST}")
            return any(_HAS_TESTS.search(sources.read(path) or b"") for path in lists)

        return [found for found in super().detect(sources) if has_tests(found.root)]

    def setup(self, runner: Runner, root: Folder) -> Setup:
        return Setup(image_packages=["cmake"])

    def building(self, launch: Launch) -> list[Sequence[str]]:
        if any(word.startswith("--preset") for word in launch.words):
            raise CannotStart("with `--preset`, only you know what builds the tests. Set `build` in evidence.toml")
        cmake, folder = launch.find("cmake"), _build_folder(launch)
        return [[cmake, "-S", ".", "-B", folder], [cmake, "--build", folder]]

    def invocations(self, launch: Launch) -> list[Invocation]:
        """Return one CTest process that runs all tests, as CTest cannot select them by source file."""
        ask_for_targets(launch.folder / _build_folder(launch))
        return [replace(self.invocation(launch, [*_test_dir_option(launch), *launch.arguments]), annotated=True)]

    def annotate(self, report: ParsedReport, launch: Launch, invocation: Invocation) -> bool:
        if report.format != "junit" or launch.runner.has_own_command:
            return False
        listing = launch.ask(*self.program(launch), *_test_dir_option(launch), *launch.arguments, "--show-only=json-v1")
        sources = sources_by_test(listing.stdout, launch.folder / _build_folder(launch), launch)
        report.cases = [placed for case in report.cases for placed in self._with_source_files(case, sources, launch)]
        return True

    def _with_source_files(self, case: Case, sources: dict[str, list[str]], launch: Launch) -> Iterator[Case]:
        """Yield copies of a case with `file` set to the source files that it belongs to.

        A GoogleTest or Unity case belongs to the file that declares it. A whole program's result belongs to all its
        sources.
        """
        program = (case.details or {})[PROGRAM]
        paths = sources.get(program, [])
        outlines = {path: outline for path in paths if (outline := self.outline(path, launch.sources))}
        declaring = [path for path, outline in outlines.items() if outline.holds(case.name, self.separators)]
        if case.name == program and not declaring and any(outline.tests for outline in outlines.values()):
            if case.outcome is Outcome.SKIP and case.message == "Disabled":
                return  # One of GoogleTest's, which the source shows under its real name.
            case = replace(case, name="") if case.outcome.failed else case
        if case.name and case.name != program and len(declaring or paths) != 1:
            yield case
        else:
            yield from [replace(case, file=launch.runner.local(path)) for path in declaring or paths] or [case]

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        if report.format == "junit":
            report.cases = cases_of_programs(report.cases, file)
        super().interpret(report, file)

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        """Match each test program that has no file yet to the source files with the same stem."""
        by_stem: dict[str, list[str]] = {}
        for path in runner.files(sources):
            by_stem.setdefault(path.rpartition("/")[2].rpartition(".")[0], []).append(path)
        for case in report.cases:
            if not case.file and case.name in by_stem:
                case.fits = by_stem[case.name]

    def spellings(self, path: str, name: str) -> Iterator[str]:
        """Yield a GoogleTest name without its suite, and as GoogleTest prints it with a parameter or type."""
        test, *parameters = name.split("/")
        suite, _, own = test.partition(".")
        yield "/".join([own, *parameters])
        if parameters:
            prefix, value = "".join(f"{part}/" for part in parameters[:-1]), parameters[-1]
            yield from (f"{prefix}{test}/{value}", f"{prefix}{suite}/{value}.{own}")


def _build_folder(launch: Launch) -> str:
    """Return the CMake build folder: the user's `--test-dir`, or else `build` if that is free to use."""
    words = launch.words
    if "--test-dir" in words[:-1]:
        return words[words.index("--test-dir") + 1]
    usual = Folder(launch.runner.from_root("build"), launch.sources)
    # Some projects keep their build scripts there.
    return "cmake-build" if usual.has("**") and not usual.has("CMakeCache.txt") else "build"


def _test_dir_option(launch: Launch) -> list[str]:
    """Return the `--test-dir` option that points CTest at the build folder, unless the user has chosen one."""
    is_given = any(word.startswith(("--test-dir", "--preset")) for word in launch.words)
    return [] if is_given else ["--test-dir", _build_folder(launch)]
