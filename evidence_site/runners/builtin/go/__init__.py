"""Support for `go test`, whose reports name packages and never files."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evidence_site.model.paths import ROOT, is_within
from evidence_site.runners.api import (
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
    escape,
)
from evidence_site.runners.builtin.go.packages import correct_packages, place_in_packages
from evidence_site.runners.builtin.go.reach import add_module

_FILTER = re.compile(r"--?(?:test\.)?(?:run|skip)(?:=|$)")


class Go(Preset):
    """The test-runner adapter that runs `go test -json` in each Go module and reads its events."""

    tests = ("**/*_test.go",)
    markers = ("go.mod", "go.work")
    environment = (*markers, "go.sum", "go.work.sum", "vendor/modules.txt")
    native_format = "go-json"
    formats = ("go-json", "junit")
    separators = ("/",)
    subtest_mark = "/"
    command = ("go", "test")
    # A result from the cache would say nothing about this tree.
    reporting = ("-json", "-count=1")
    capture = "stdout"
    version_option = ("version",)
    outlined = True
    # Every test is a function of the file, so nothing fits this.
    declares_unseen = rb"(?!)"
    tells_checks = True

    def setup(self, runner: Runner, root: Folder) -> Setup:
        module = root.nearest("go.mod")
        inputs = {"go-version-file": module.join("go.mod")} if module else {"go-version": "stable"}
        return Setup(action="actions/setup-go@v6", action_inputs=inputs, image="golang:1")

    def invocations(self, launch: Launch) -> list[Invocation]:
        runner = launch.runner
        names_packages = any(re.match(r"\.(/|$)", word) for word in launch.words)
        by_module: dict[str, set[str]] = {}
        if not names_packages:
            for path in launch.paths or filter(_is_built, runner.files(launch.sources)):
                module = module_of(path, runner, launch.sources)
                # Unlike a list of packages, `./...` passes over those whose files are all for another platform.
                by_module.setdefault(module, set()).add(_package(path, module) if launch.tests else "./...")
        invocations = []
        for number, (module, packages) in enumerate((by_module or {runner.root: set()}).items()):
            invocation = self.invocation(
                launch, [*launch.arguments, *self._exact_selection(launch), *sorted(packages)], number
            )
            program, *rest = invocation.words
            words = [program, *_change_folder(runner, module), *rest]
            invocations.append(replace(invocation, words=words, shown=_as_text))
        return invocations

    def _exact_selection(self, launch: Launch) -> list[str]:
        """Return the `-run` option that limits a run to exactly the requested tests, if the launch asks for that.

        Otherwise a panic in any other test of the package would end them too.
        """
        names: set[str] = set()
        if not launch.exactly:
            return []
        for test in launch.tests or ():
            outline = None if test.case else self.outline(test.path, launch.sources)
            whole = (declared.titles[0].text for declared in outline.tests) if outline and outline.parsed else [".*"]
            names.update([escape(test.case.partition("/")[0])] if test.case else whole)
        # What vet dislikes in broken code would read as a build error.
        return [f"-run=^({'|'.join(sorted(names))})$", "-vet=off"] if names else []

    def filters(self, launch: Launch) -> bool | None:
        words = (*launch.words, *os.environ.get("GOFLAGS", "").split())
        return any(map(_FILTER.match, words)) or super().filters(launch)

    def observe(self, launch: Launch) -> Observed:
        runner, observed = launch.runner, Observed(by_function=False, watched=True)
        paths = filter(_is_built, launch.paths or runner.files(launch.sources))
        for module in sorted({module_of(path, runner, launch.sources) for path in paths}):
            add_module(observed, ["go", *_change_folder(runner, module)], launch)
        return observed

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        correct_packages(report, file.name)
        super().interpret(report, file)

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        place_in_packages(report, runner, sources)

    def spellings(self, path: str, name: str) -> Iterator[str]:
        """Yield a subtest's name with spaces, as the source has it. Go reports them as underscores."""
        test, mark, subtest = name.partition("/")
        yield test + mark + subtest.replace("_", " ")

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        return runner.command or ["go", *_change_folder(runner, module_of(path, runner, sources)), "test"]

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        words = ["-count=1", _package(path, module_of(path, runner, sources))]
        if case:
            case = self.outer_test(case) if self.is_glob(case) else case
            return [*words, "-run", "/".join(f"^{escape(part.replace(' ', '_'))}$" for part in case.split("/"))]
        neighbours = sources.files.matching(posixpath.join(posixpath.dirname(path), "*_test.go"))
        outline = self.outline(path, sources) if neighbours != [path] else None
        names = [test.titles[0].text for test in outline.tests if len(test.titles) == 1] if outline else None
        return words if names is None else [*words, "-run", f"^({'|'.join(names)})$"]


def module_of(path: str, runner: Runner, sources: Snapshot) -> str:
    """Return the folder of the Go module that holds a file, which is where `go test` has to start.

    It is the runner's root if no go.mod is nearer, or if the user gave a `command`.
    """
    folder = "" if runner.command else posixpath.dirname(path)
    while folder and folder != runner.root and f"{folder}/go.mod" not in sources.files:
        folder = posixpath.dirname(folder)
    return folder if folder and is_within(folder, runner.root) else runner.root


def _package(path: str, module: str) -> str:
    """Return the package of a file as `go test` takes it, such as `./auth`, relative to its module."""
    inside = posixpath.relpath(posixpath.dirname(path) or ROOT, module)
    return inside if inside == ROOT else f"./{inside}"


def _change_folder(runner: Runner, module: str) -> list[str]:
    """Return Go's `-C` option to start in a module's folder, or nothing if that is the runner's root."""
    return [] if module == runner.root else ["-C", f"./{runner.local(module)}"]


def _is_built(path: str) -> bool:
    """Return whether Go compiles a file. It ignores `testdata`, `vendor`, and names that start with `.` or `_`."""
    return not any(part in ("testdata", "vendor") or part[0] in "._" for part in path.split("/"))


def _as_text(line: bytes) -> bytes:
    """Turn a `go test -json` event into the text that `go test -v` would print, without its progress lines."""
    try:
        output = json.loads(line).get("Output", "")
    except (ValueError, AttributeError):
        return line
    return b"" if output.startswith("=== ") else output.encode(errors="replace")
