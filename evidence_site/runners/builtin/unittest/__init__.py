"""Support for `python -m unittest`."""

import posixpath

from evidence_site.model.paths import ROOT
from evidence_site.runners.api import Detected, Folder, Invocation, Launch, Runner, Snapshot
from evidence_site.runners.families.python.unittest_based import UnittestBased, django_script, import_root, label_of
from evidence_site.runners.runner import matches_any


class Unittest(UnittestBased):
    """The test-runner adapter that runs unittest's discovery, with our reporter loaded."""

    command = ("python", "-m", "unittest")

    def detect(self, sources: Snapshot) -> list[Detected]:
        root = Folder(ROOT, sources)
        files = self.files_written_for_it(root)
        if not files or django_script(root) or any(b"django" in (sources.read(path) or b"") for path in files):
            return []
        return [Detected(ROOT, files, self.through_tox(root, "unittest"))]

    def invocations(self, launch: Launch) -> list[Invocation]:
        """Return one `unittest discover` process for each folder from which test files are imported.

        Discovery enters only packages, so a single start would miss the tests in plain folders.
        """
        runner, arguments = launch.runner, launch.arguments
        if runner.command or (arguments and not arguments[0].startswith("-")) or launch.narrowed_to:
            return [self.invocation(launch, arguments)]
        paths = launch.paths or [p for p in runner.files(launch.sources) if self.declared(runner, p, launch.sources)]
        paths = sorted({*paths, *(test.path for test in launch.tests or launch.named)})
        starts = {(import_root(path, runner, launch.sources), _pattern_of(path, runner)) for path in paths}
        choices = [["discover", "-s", _from_root(folder, runner), "-p", pattern] for folder, pattern in sorted(starts)]
        return [self.invocation(launch, [*words, *arguments], n) for n, words in enumerate(choices or [[]])]

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        folder = import_root(path, runner, sources)
        label = label_of(path, case, folder)
        if folder == runner.root or runner.command:
            return [label_of(path, case, runner.root)]
        # It looks for a pattern with a wildcard in the whole of a test's name.
        picking = ["-k", f"*{label}" if "::" in case else f"*{label}.*"] if case else []
        return ["discover", "-s", _from_root(folder, runner), "-p", posixpath.basename(path), *picking]


def _from_root(folder: str, runner: Runner) -> str:
    return ROOT if folder == runner.root else runner.argument(folder)


def _pattern_of(path: str, runner: Runner) -> str:
    """Return the file name pattern with which `unittest discover` finds a test file."""
    pattern = next((posixpath.basename(p) for p in runner.tests if matches_any(path, [p])), "")
    return pattern if pattern.endswith(".py") else "test*.py"
