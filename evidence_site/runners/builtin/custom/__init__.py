"""Generic support for test tools that have no preset, which the user describes in evidence.toml.

It also reads a report whose `format` the runner's own preset does not know.
"""

from collections import defaultdict
from collections.abc import Iterator

from evidence_site.model.cases import without_parameters
from evidence_site.runners.api import (
    NESTING,
    WHOLE_FILE,
    Case,
    Expected,
    Outcome,
    ParsedReport,
    Preset,
    ReportFile,
    Runner,
    Snapshot,
    escape,
)
from evidence_site.runners.builtin.custom import googletest
from evidence_site.runners.runner import stem_of


class Custom(Preset):
    """The test-runner adapter for any test tool, which relies only on the standard report formats."""

    formats = ("junit", "tap", "ctrf", "jest-json", "tsv")
    separators = (NESTING, "::", "[")
    extends_command = False
    path_advice = "Have the runner write each case's file, or put {path} in its `command` and use `evidence-site run`"

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        super().interpret(report, file)
        for case in report.cases:
            case.name = case.name.strip().removeprefix(f"{case.file}::")
            if report.format == "junit" and not case.name and case.outcome is Outcome.PASS:
                # What pytest, for one, leaves of the test during which it was interrupted.
                case.ran, report.stopped = False, "a test in the report has no name and no result"

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        """Find the file of each case that names none, by a class, suite or title that resembles a file's path.

        The path may be written with slashes or dots, or be only the file's stem.
        """
        files = runner.files(sources)
        if report.format == "junit":
            _match_googletest_sources(report, files, sources)
        cases = [case for case in (*report.cases, *report.parents) if not case.file and case.fits is None]
        spellings: dict[str, set[str]] = defaultdict(set)
        for path in files:
            for spelled in (path, path.rpartition(".")[0]):
                parts = spelled.split("/")
                for start in range(len(parts)):
                    spellings["/".join(parts[start:])].add(path)
                    spellings[".".join(parts[start:])].add(path)
        fitting = [_files_named_by(case, spellings) for case in cases]
        for case, paths in zip(cases, fitting, strict=True):
            if any(fitting):
                # Nothing says that its class is not in one of this runner's files.
                case.fits, case.classname = paths, case.classname if paths else ""
            elif len(files) == 1:
                # The user says that this runner has one file, so there is no other that its tests could be in.
                case.fits = files

    def name_in(self, path: str, case: Case, sources: Snapshot) -> str:
        first, mark, rest = case.name.partition(NESTING)
        if _is_file(first, path) and mark:
            return rest
        if _is_file(first, path) and not case.file and case.classname in ("", case.name):
            return WHOLE_FILE  # A script, or a test program that its runner knows only by name.
        is_cpp = path.endswith(googletest.SOURCE_SUFFIXES)
        if is_cpp and (parts := googletest.parse_name(case)) and parts.instance:
            return f"{parts.suite}.{parts.test}[{parts.instance}]"
        # Two classes of one file may each have a test of this name.
        owner = without_parameters(case.classname).rpartition(".")[2]
        is_named = _is_file(owner, path) or _is_file(case.classname, path) or case.classname == case.name
        return f"{owner}.{case.name}" if owner and case.name and not is_named else case.name

    def spellings(self, path: str, name: str) -> Iterator[str]:
        yield from super().spellings(path, name)
        yield from super().spellings(path, name.partition(".")[2])
        yield from googletest.printed_names(name)


def _match_googletest_sources(report: ParsedReport, files: list[str], sources: Snapshot) -> None:
    """If this is GoogleTest's report, note which tests each C++ file should have a result for.

    Cases with no file, as GoogleTest wrote them before 1.12, are placed in the files that declare them.
    """
    reported: dict[str, list[Case]] = defaultdict(list)
    cpp_files = [path for path in files if path.endswith(googletest.SOURCE_SUFFIXES)]
    if not cpp_files:
        return
    for case in report.cases:
        if parts := googletest.parse_name(case):
            reported[f"{parts.suite}.{parts.test}"].append(case)
    for path in cpp_files:
        declared = googletest.declared_tests(path, sources)
        cases = [case for test in declared for case in reported.get(test.name, ())]
        if cases:
            report.expected[path] = [_allow_bare_name(test, path) for test in declared]
        for case in cases:
            if not case.file:
                case.fits = [*(case.fits or ()), path]


def _allow_bare_name(test: Expected, path: str) -> Expected:
    """Let a GoogleTest test match a result that lacks its suite's name, if the file is named after that suite, as the
    suite is then dropped from case names.
    """
    suite, _, name = test.name.partition(".")
    if not _is_file(suite, path):
        return test
    return test._replace(spelled=rf"(?:{escape(suite)}\.)?{escape(name)}(?:\[.*)?")


def _is_file(word: str, path: str) -> bool:
    """Return whether a name from a report refers to the file `path`, by its stem or by the end of its path."""
    word = word.replace("\\", "/").removeprefix("./")
    return word == stem_of(path) or f"/{path}".endswith(f"/{word}") or word.endswith(f"/{path}")


def _files_named_by(case: Case, spellings: dict[str, set[str]]) -> list[str]:
    """Return the files that a case's class, suite or first title names, given an index of the files' names."""
    # A class may stand after its module, as in `tests.login.LoginTest`.
    owner = without_parameters(case.classname)
    words = (case.classname, owner, owner.rpartition(".")[0], *case.suites, case.name.partition(" > ")[0])
    words = tuple(word.replace("\\", "/").removeprefix("./") for word in words)
    return next((sorted(spellings[word]) for word in words if word in spellings), [])
