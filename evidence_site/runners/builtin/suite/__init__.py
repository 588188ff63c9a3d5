"""Support for a folder of shell scripts, each of which is one test."""

from collections import defaultdict
from dataclasses import replace
from unicodedata import normalize

from evidence_site.runners.api import (
    WHOLE_FILE,
    Expected,
    Invocation,
    Launch,
    Missing,
    ParsedReport,
    Preset,
    Runner,
    Snapshot,
)
from evidence_site.runners.runner import stem_of

_SCRIPT = "test/run.sh"


class Suite(Preset):
    """The test-runner adapter that runs `test/run.sh` and reads the tab-separated report that it writes."""

    tests = ("test/cases/*.sh",)
    sources = ()
    formats = ("tsv",)
    separators = ()
    by_stem = True
    category = "e2e"
    command = ("bash", _SCRIPT)
    extends_command = False
    rerun_file = ("{stem}",)

    def invocations(self, launch: Launch) -> list[Invocation]:
        if not (launch.folder / _SCRIPT).is_file():
            raise Missing(f"The suite runner needs {_SCRIPT}. Add it, or set `command` in evidence.toml.")
        choices = [[stem_of(path)] for path in launch.paths] or [[]]
        return [self.invocation(launch, [*words, *launch.arguments], number) for number, words in enumerate(choices)]

    def prepared(self, launch: Launch, invocation: Invocation) -> Invocation:
        """Tell the suite's script where to write its report, through an environment variable."""
        return replace(invocation, environment={"MJ_TEST_REPORT": str(invocation.report)}, capture=None, path="")

    def narrowed_to(self, launch: Launch) -> list[str] | None:
        scripts = {stem_of(path): path for path in launch.runner.files(launch.sources)}
        named = [scripts[word] for word in launch.arguments if word in scripts]
        return named if named and len(named) == len(launch.arguments) else None

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        if report.format != "tsv":
            return
        spellings = defaultdict(set)
        for path in runner.files(sources):
            for spelling in (stem_of(path), path.rpartition("/")[2], runner.local(path)):
                spellings[normalize("NFC", spelling)].add(path)
        for case in report.cases:
            case.fits = sorted(spellings[normalize("NFC", case.name)])
            case.file, case.name = case.name, WHOLE_FILE if len(case.fits) == 1 else case.name

    def declared(self, runner: Runner, path: str, sources: Snapshot) -> list[Expected]:
        return []
