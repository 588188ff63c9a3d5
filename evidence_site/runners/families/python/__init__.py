"""The base for the Python test tools: it finds the project's environment and injects our reporter into it."""

import json
import os
import posixpath
import re
import shutil
import site
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evidence_site.model.ledger import TestKey
from evidence_site.model.words import cut
from evidence_site.project.checkout import Checkout
from evidence_site.runners.api import (
    CannotStart,
    Expected,
    Folder,
    Invocation,
    Launch,
    Observed,
    ParsedReport,
    Preset,
    ReportFile,
    Runner,
    Setup,
    Snapshot,
)
from evidence_site.runners.families.python.copies import copies_imported, differing_file
from evidence_site.runners.families.python.installing import python_setup
from evidence_site.runners.memos import per_snapshot

_PROGRAMS = "Scripts" if os.name == "nt" else "bin"
_ENVIRONMENTS = (".venv", "venv")
# Programs that make an environment of their own, and start the runner in it.
_MANAGERS = ("tox", "nox", "hatch")
_INJECTED = Path(__file__).parent / "injected"
_COMPLAINT = re.compile(
    r"^(?:E +|ERROR: |\S+: error: |[\w.]+(?:Error|Exception|Configured)\b:? ?)(?!usage:)\S.*|No module named .*",
    re.MULTILINE,
)

_TOOL_MODULES = ("pytest", "_pytest", "pluggy", "mock", "hypothesis")


class PythonRunner(Preset):
    """A base class for the test-runner adapters of pytest, unittest and Django.

    Our reporter is loaded through PYTHONPATH, so it also arrives when tox or a script starts the tests.
    """

    environment: tuple[str, ...] = (
        *("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "tox.toml", "noxfile.py", "hatch.toml"),
        *("uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml", "Pipfile*", "*requirements*.txt", "requirements/*.txt"),
        *("constraints*.txt", ".python-version", "uv.toml", "poetry.toml"),
    )
    support: tuple[str, ...] = ("**/sitecustomize.py", "**/usercustomize.py", "**/tox.ini", "tox.toml", "noxfile.py")
    shared_settings: Mapping[str, tuple[str, ...]] = {
        "pyproject.toml": ("tool.pytest", "tool.pytest_env", "tool.tox"),
        "setup.cfg": ("tool:pytest",),
    }
    hook_manifests: tuple[str, ...] = ("**/pyproject.toml", "**/*requirements*.txt", "**/requirements/*.txt")
    installable = ("**/*.whl", "**/*.egg", "**/*.tar.gz", "**/*.pth", "**/site-packages/**")
    loaded_unasked: tuple[str, ...] = ("__init__.py", "sitecustomize.py")
    leftovers: tuple[str, ...] = ("__pycache__/", ".hypothesis/", ".coverage", "*.egg-info/", ".venv/")
    leftovers_beside = (("pyvenv.cfg", ""), ("tox.ini", ".tox/"), ("tox.toml", ".tox/"), ("noxfile.py", ".nox/"))
    install_advice = "Install it with the project's dependencies"
    separators = ("[", "::")
    subtest_mark = "["
    writes = "cases"
    nothing_selected_status = 5
    tells_checks = True
    lists_passed_subtests = False
    # The package that a CI job installs for it, and the module whose import shows that it is starting.
    package = ""
    module = ""
    # The reporter that is then loaded.
    plugin: Path
    # Where the runner reads the names of its plugins, if it loads them itself.
    plugin_variable = ""

    def setup(self, runner: Runner, root: Folder) -> Setup:
        program = (runner.command or [""])[0]
        if program in _MANAGERS:
            # tox does not install the plugin behind a `runner` that its settings name.
            plugin = " tox-uv" if program == "tox" and any("uv-venv" in text for text in _tox_settings(root)) else ""
            return Setup(["uv venv", f"uv pip install {program}{plugin}"], root.path, ".venv/bin")
        return python_setup(root, "poetry" if program == "poetry" else self.package)

    def through_tox(self, root: Folder, word: str) -> tuple[str, ...]:
        """Return a command that runs the tests through tox, if the project has no other environment.

        `word` is a regular expression for the test tool in tox's `commands`. The result is empty if tox is not to be
        used.
        """
        has_own = isinstance(checkout := getattr(root.sources, "checkout", root.sources), Checkout) and any(
            (checkout.root / root.path / name / "pyvenv.cfg").exists() for name in _ENVIRONMENTS
        )
        is_used = any(re.search(rf"commands\b.*?(?:{word})", text, re.DOTALL) for text in _tox_settings(root))
        return ("tox", "-e", "py", "--") if is_used and not has_own and shutil.which("tox") else ()

    def program(self, launch: Launch) -> list[str]:
        """Return the command that starts the test tool, taken from the project's virtual environment.

        If there is one and it lacks the tool, raise `CannotStart` and do not fall back on another interpreter.
        """
        first, *rest = launch.runner.command or self.usual_command(launch.runner, launch.sources)
        environments = _environments(launch.folders)
        if own := shutil.which(first, path=os.pathsep.join(str(folder / _PROGRAMS) for folder in environments)):
            return [own, *rest]
        if environments and first == self.command[0]:
            raise CannotStart(f"{first} is not installed in {environments[0]}. Install it there, or set `command`")
        is_missing = first == "python" and not shutil.which(first)
        return [first if launch.runner.command else launch.find("python3" if is_missing else first), *rest]

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        first, *rest = super().typed_command(runner, path, sources)
        return [_as_typed(first, runner, sources) if isinstance(sources, Checkout) else first, *rest]

    def prepared(self, launch: Launch, invocation: Invocation) -> Invocation:
        folder, is_own = self._inject(launch), launch.runner.has_own_command
        environment = {
            **invocation.environment,
            "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")])),
            "PYTHONDONTWRITEBYTECODE": "1",
            "EVIDENCE_SITE_REPORTER": f"{self.module}:{self.plugin.stem}:{self.plugin_variable}",
        }
        if _has_bytecode(launch.sources):
            # Python may run a committed .pyc file in place of the source beside it, so it has to look elsewhere.
            environment["PYTHONPYCACHEPREFIX"] = str(launch.scratch / "no-bytecode")
        if launch.observing:
            environment |= self._observing(launch, folder)
        if is_own:
            return replace(invocation, environment=environment | {"EVIDENCE_SITE_REPORT": ""})
        # Each process that runs tests leaves a report of its own there.
        invocation.report.mkdir()
        return replace(invocation, environment=environment, capture="stderr", log=launch.scratch / "stderr.txt")

    def _inject(self, launch: Launch) -> Path:
        """Copy our reporter into a scratch folder for PYTHONPATH, write its request, and return the folder."""
        folder = launch.scratch / "evidence-site-python"
        if folder.exists():
            return folder
        shutil.copytree(_INJECTED, folder, ignore=shutil.ignore_patterns("__*", "*.toml"))
        shutil.copy(self.plugin, folder)
        (launch.scratch / "imported").mkdir()
        # tox finds its plugins as it finds installed packages.
        (metadata := folder / "evidence_site_tox-1.dist-info").mkdir()
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: evidence-site-tox\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text("[tox]\nevidence-site = evidence_site_tox\n")

        runner, needed = launch.runner, self.needed(launch.runner, launch.tests or ())
        named = {test.path for test in launch.tests or launch.named}
        hosted = sorted(runner.local(path) for path in named if not runner.is_test_file(path))
        asked = {"root": str(launch.folder), "needed": needed, "hosted": hosted, "observing": launch.observing}
        asked["test_side"] = [posixpath.relpath(path, runner.root) for path in _python_test_side(launch)]
        (launch.scratch / "launch.json").write_text(json.dumps(asked), encoding="utf-8")
        return folder

    def needed(self, runner: Runner, tests: Sequence[TestKey]) -> dict[str, list[str]]:
        """Map each test file to the case names that the injected reporter should select."""
        needed: dict[str, list[str]] = {}
        for test in tests:
            case = self.outer_test(test.case) if self.is_glob(test.case) else test.case
            needed.setdefault(runner.local(test.path), []).extend({case, self.as_reported(case)})
        return needed

    def as_reported(self, case: str) -> str:
        """Convert a case's name as a claim writes it into the form that the test tool reports."""
        return case

    def why_unstarted(self, launch: Launch, status: int) -> str | None:
        log = launch.scratch / "stderr.txt"
        if not log.exists() or (launch.scratch / "started").exists():
            return None
        said = _COMPLAINT.findall(log.read_text(errors="replace"))
        if not said:
            return (
                f"it exited with status {status} before our reporter saw any test. "
                "Its output should say why. If `command` sets PYTHONPATH, have it keep what is there"
            )
        cause = cut(said[-1].removeprefix("E ").strip(), 200)
        return f"{cause.rstrip('.')}. Correct that, or the runner's `command` in evidence.toml"

    def _observing(self, launch: Launch, import_folder: Path) -> dict[str, str]:
        """Install the dependency tracer beside our reporter, and return the variables that turn it on."""
        from evidence_site.runners.observers import python as observer

        observer.install(import_folder)
        return observer.prepare(
            launch.scratch / "observed", launch.checkout, launch.sources.files, _python_test_side(launch)
        )

    def observe(self, launch: Launch) -> Observed:
        from evidence_site.runners.observers import python as observer

        observed = observer.read(launch.scratch / "observed", launch.checkout)
        # The observer knows an installed copy for the project's code, but not one in another checkout.
        observed.shared.escaped |= any("-packages/" not in copy.place.as_posix() for copy in copies_imported(launch))
        return observed

    def hides_a_tool(self, path: str) -> bool:
        name = path.removeprefix("src/").removesuffix(".py").partition("/")[0]
        return path.endswith(".py") and (name in sys.stdlib_module_names or name in _TOOL_MODULES)

    def shadowed(self, launch: Launch) -> dict[str, str]:
        copies = list(copies_imported(launch))
        # One differing module makes all that came from its place another copy.
        differing = {copy.place.parent: path for copy in copies if (path := differing_file(copy, launch))}
        return {
            copy.path: f"Python imported {copy.name} from {_shown(copy.place, launch)}, where "
            f"{differing[copy.place.parent]} differs. Install this checkout with `pip install -e .`, then run again"
            for copy in copies
            if copy.place.parent in differing
        }

    def packages(self, launch: Launch) -> list[bytes]:
        """Return the name and version of each package in the environment that runs the tests.

        The environments that tox, nox and Hatch make for themselves cannot be seen.
        """
        folders, places = self._test_environments(launch)[:1], ("lib/*/site-packages", "Lib/site-packages")
        listed = (path for folder in folders for place in places for path in folder.glob(f"{place}/*.dist-info"))
        return sorted({os.fsencode(path.name) for path in listed})

    def _test_environments(self, launch: Launch) -> list[Path]:
        """Return the top folder of each Python installation that may run the tests, the likeliest first."""
        program = (launch.runner.command or self.command)[0]
        found = None if program in _MANAGERS else shutil.which(program)
        return [*_environments(launch.folders), *([Path(found).parents[1]] if found else [])]

    def tool_folders(self, launch: Launch) -> list[Path]:
        environments = self._test_environments(launch)[:1]
        # A virtual environment takes the standard library from the Python that made it.
        bases = [(folder / _PROGRAMS / "python").resolve().parents[1] for folder in environments]
        libraries = ("lib/python3*", "Lib")
        found = [path for folder in (*environments, *bases) for pattern in libraries for path in folder.glob(pattern)]
        found += Path(site.getuserbase()).glob("lib/python3*")
        return [*{path.resolve() for path in found}, *(folder / _PROGRAMS for folder in environments)]

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        """Trust our reporter's list of collected tests as complete only if no extra arguments were given.

        An argument such as `-o python_functions=...` filters tests before they are collected.
        """
        report.lists_all = report.format == "cases" and file.unfiltered

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        for case in report.cases:
            path = runner.from_root(case.file)
            # A package or a conftest.py that does not load stands for the folder's test files.
            case.fits = (
                [path]
                if case.name or path in sources.files
                else [*filter(runner.is_test_file, sources.files.within(path))]
            )
        for file, names in report.collected.items():
            report.expected[runner.from_root(file)] = [*map(Expected, names)]
        if report.lists_all:
            return
        ran = {path for case in report.cases for path in case.fits or ()}
        for path in ran & report.expected.keys():
            declared = self.declared(runner, path, sources) or ()
            report.expected[path] += (Expected(test.name) for test in declared if not test.spelled)


def _python_test_side(launch: Launch) -> list[str]:
    """Return the Python files that are the runner's tests, helpers or fixtures, for the code that we inject into the
    tested project.
    """
    return [path for path in launch.sources.files if path.endswith(".py") and launch.runner.is_test_side(path)]


def _has_bytecode(sources: Snapshot) -> bool:
    return any(path.endswith(".pyc") for path in sources.files)


def _environments(folders: Sequence[Path]) -> list[Path]:
    """Return the virtual environments to search: the active one, then each `.venv` or `venv` in `folders`."""
    own = [folder / name for folder in folders for name in _ENVIRONMENTS]
    active = [Path(os.environ["VIRTUAL_ENV"])] if os.environ.get("VIRTUAL_ENV") else []
    return [*active, *(folder for folder in own if (folder / _PROGRAMS).is_dir())]


@per_snapshot()
def _as_typed(program: str, runner: Runner, sources: Checkout) -> str:
    """Return a program as a person has to type it: with its path, if it is in an inactive project environment."""
    launch = Launch(runner, sources, sources.root, sources.root)
    checkout, folders = launch.checkout, launch.folders
    own = shutil.which(program, path=os.pathsep.join(str(folder / _PROGRAMS) for folder in _environments(folders)))
    is_inactive = own and "/" not in program and own != shutil.which(program) and Path(own).is_relative_to(checkout)
    return Path(os.path.relpath(own, launch.folder)).as_posix() if own and is_inactive else program


def _shown(place: Path, launch: Launch) -> str:
    """Return a path as an error message should show it: relative to the checkout if it lies inside."""
    return str(place.relative_to(launch.checkout) if place.is_relative_to(launch.checkout) else place)


def _tox_settings(root: Folder) -> list[str]:
    return [root.text("tox.ini"), root.text("tox.toml"), str(root.table("pyproject.toml", "tool", "tox"))]
