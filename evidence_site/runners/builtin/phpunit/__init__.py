"""Support for PHPUnit, through its JUnit report."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from evidence_site.model.cases import without_parameters
from evidence_site.runners.api import (
    Case,
    Folder,
    Invocation,
    Launch,
    ParsedReport,
    Preset,
    ReportFile,
    Runner,
    Setup,
    Snapshot,
    escape,
)
from evidence_site.runners.formats.junit import SUITE_FILE
from evidence_site.runners.runner import stem_of

_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
_DATA_SET = " with data set "


class Phpunit(Preset):
    """The test-runner adapter that runs PHPUnit and reads its reports."""

    tests = ("**/*Test.php",)
    support = tuple(f"**/{name}" for name in _SETTINGS)
    markers = (*_SETTINGS, "composer.json")
    environment = (*markers, "composer.lock")
    installed = ("vendor/composer/installed.json",)
    leftovers = (".phpunit.cache/", ".phpunit.result.cache")
    leftovers_beside = (("composer.json", "vendor/"),)
    formats = ("junit",)
    separators = (_DATA_SET, "::")
    command = ("phpunit",)
    program_folder = "vendor/bin"
    install_advice = "Run `composer install`"
    reporting = ("--log-junit", "{report}")
    filter_options = ("--filter", "--exclude-filter", "--group", "--exclude-group")
    outlined = True
    declares_unseen = rb"\bextends (?!(?:[\w\\]*Framework\\)?TestCase\b)|^\s+use [\w\\]"

    def setup(self, runner: Runner, root: Folder) -> Setup:
        setup = root.installing("composer.json", "composer.lock", "composer install --no-interaction")
        setup.image_packages = ["composer", "php-mbstring", "php-xml"]
        setup.packages = [] if setup.commands else ["phpunit"]
        return setup

    def invocations(self, launch: Launch) -> list[Invocation]:
        """Return one process for each requested file, or one for all tests.

        Before version 10, PHPUnit takes at most one path.
        """
        runner, paths, words = launch.runner, launch.files_to_run(), [*self._cache_options(launch), *launch.arguments]
        if launch.tests:
            return [self.invocation(launch, [*words, path], number) for number, path in enumerate(paths)]
        finds_its_own = runner.command or any(runner.from_root(name) in launch.sources.files for name in _SETTINGS)
        folder = [] if finds_its_own or not paths else [posixpath.commonpath(paths) or "."]
        return [self.invocation(launch, [*words, *folder])]

    def _cache_options(self, launch: Launch) -> list[str]:
        """Return the options that keep PHPUnit's cache out of the checkout, for the installed version.

        Each option is unknown or deprecated in some version, where it would fail the run.
        """
        major = re.search(r"PHPUnit (\d+)\.", launch.ask(*self.program(launch), "--version").stdout)
        if major is None:
            return []
        return ["--do-not-cache-result"] if int(major[1]) < 10 else [f"--cache-directory={launch.scratch / 'cache'}"]

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        for case in report.cases:
            # An inherited test has its base class's file, and its suite has the right one.
            case.file = (case.details or {}).get(SUITE_FILE) or case.file

    def name_in(self, path: str, case: Case, sources: Snapshot) -> str:
        owner = without_parameters(case.classname).replace("\\", ".").rpartition(".")[2]
        outline = self.outline(path, sources)
        return f"{owner}::{case.name}" if outline and owner in outline.by_name else case.name

    def spellings(self, path: str, name: str) -> Iterator[str]:
        yield from (f"{stem_of(path)}::{name}", f"{name}()", name.rpartition("::")[2])

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        installed = runner.from_root("composer.json") in sources.files
        return runner.command or (["vendor/bin/phpunit"] if installed else self.command)

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        name = escape(self.real_name(path, case, sources)).replace("/", r"\/")
        picking = ["--filter", f"/\\b{name}(?:{_DATA_SET}.*)?$/"] if case else []
        return [*picking, runner.argument(path)]
