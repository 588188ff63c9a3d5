"""Support for pytest, including doctests. `run` injects our plugin, and `record` reads pytest's JUnit report."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from evidence_site.model.paths import ROOT, fixed_part, join_test
from evidence_site.runners.api import Detected, Expected, Folder, Launch, ParsedReport, ReportFile, Runner, Snapshot
from evidence_site.runners.builtin.pytest.junit import correct_junit, locate_junit
from evidence_site.runners.builtin.pytest.settings import settings_at
from evidence_site.runners.families.python import PythonRunner
from evidence_site.runners.families.python.declarations import certain_names, declarations
from evidence_site.runners.formats.junit import JUnitReport

_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8}|\\)")

_MAY_HAVE_SUBTESTS = re.compile(rb"subTest|subtests|TestCase")


class Pytest(PythonRunner):
    """The test-runner adapter that runs pytest and reads its reports."""

    tests = ("**/test_*.py", "**/*_test.py")
    hosts = ("**/*.py", "**/*.md", "**/*.rst", "**/*.txt")
    support = (
        *PythonRunner.support,
        "**/conftest.py",
        "**/pytest.ini",
        "**/.pytest.ini",
        "**/pytest.toml",
        "**/.pytest.toml",
    )
    hook_manifests = (*PythonRunner.hook_manifests, "**/setup.cfg", "**/setup.py", "**/entry_points.txt")
    environment = (*PythonRunner.environment, "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
    loaded_unasked = (*PythonRunner.loaded_unasked, "conftest.py")
    leftovers = (*PythonRunner.leftovers, ".pytest_cache/")
    formats = ("junit",)
    command = ("pytest",)
    package, module = "pytest", "_pytest.config"
    plugin = Path(__file__).with_name("evidence_site_pytest_plugin.py")
    plugin_variable = "PYTEST_PLUGINS"
    crash_statuses = (3,)

    def detect(self, sources: Snapshot) -> list[Detected]:
        return [
            found._replace(command=self.through_tox(Folder(ROOT, sources), r"py\.?test"))
            for found in super().detect(sources)
        ]

    def holds_tests(self, path: str, sources: Snapshot) -> bool:
        return bool(re.search(rb"^[ \t]*>>> ", sources.read(path) or b"", re.MULTILINE))

    def targets(self, launch: Launch) -> list[str]:
        """Return the folders to which the runner's `tests` globs confine pytest, as command-line arguments.

        Two runners with one root then do not each run everything. Single tests are selected by our plugin, because
        pytest refuses to run at all if a test on its command line is missing.
        """
        runner = launch.runner
        folders = sorted({fixed_part(pattern) for pattern in runner.tests})
        if runner.command or runner.root in folders or launch.narrowed_to:
            return []
        local = (runner.argument(folder) for folder in folders if launch.sources.files.within(folder))
        # pytest takes `[` in an argument for a parameter, so such a path is reached through the folder above.
        return list({(posixpath.dirname(p.partition("[")[0]) or ROOT) if "[" in p else p: None for p in local})

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        if isinstance(report, JUnitReport):
            correct_junit(report)
        super().interpret(report, file)

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        if isinstance(report, JUnitReport):
            locate_junit(report.cases, runner, sources)
        else:
            super().locate(report, runner, sources)

    def declared(self, runner: Runner, path: str, sources: Snapshot) -> list[Expected] | None:
        if not runner.is_test_file(path):
            return None
        found = declarations(settings_at(runner.root, sources), path, sources)
        return None if found is None else [declaration.expected for declaration in found.values()]

    def certain_names(self, runner: Runner, path: str, sources: Snapshot) -> list[str] | None:
        """Return the names of all the tests in a file, or None if it might have more than its source shows.

        It always might if a conftest.py has its own hook for collecting tests.
        """
        hooks = (sources.read(conftest) or b"" for conftest in sources.files.matching("**/conftest.py"))
        if not runner.is_test_file(path) or any(b"pytest_pycollect_makeitem" in text for text in hooks):
            return None
        return certain_names(settings_at(runner.root, sources), path, sources)

    def spellings(self, path: str, name: str) -> Iterator[str]:
        """Yield a test's name with its parameters as the source has them, undoing pytest's backslash escapes."""
        if "\\" in name:
            yield _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape", "replace"), name)

    def as_reported(self, case: str) -> str:
        test, mark, parameters = case.partition("[")
        return test + mark + parameters.encode("ascii", "backslashreplace").decode()

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        first, *rest = super().typed_command(runner, path, sources)
        folder = posixpath.dirname(runner.local(path))
        if "[" not in folder:
            return [first, *rest]
        return [
            "env",
            "-C",
            f"./{folder}",
            posixpath.relpath(first, folder) if "/" in first[1:] and first[0] != "/" else first,
            *rest,
        ]

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        folder, name = posixpath.split(runner.argument(path))
        # pytest can select a parameter, but neither a subtest nor a glob.
        if "[" in case and (self.is_glob(case) or _MAY_HAVE_SUBTESTS.search(sources.read(path) or b"")):
            case = self.outer_test(case)
        keeps_ids = not case.isascii() and not settings_at(runner.root, sources).escapes_ids
        test = join_test(
            f"./{name}" if "[" in folder else runner.argument(path), case if keeps_ids else self.as_reported(case)
        )
        if runner.is_test_file(path):
            return [test]
        return ["--doctest-modules" if path.endswith(".py") else f"--doctest-glob={name}", test]
