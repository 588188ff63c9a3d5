"""Turn a test report into results for the repository's files: parse it, then place and correct its cases."""

from evidence_site.model.cases import ParsedReport, Reading
from evidence_site.project.checkout import Snapshot
from evidence_site.runners import presets
from evidence_site.runners.api import Preset
from evidence_site.runners.formats.any_format import read_any
from evidence_site.runners.formats.common import no_results
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.correcting import Corrector
from evidence_site.runners.pipeline.explaining import explain
from evidence_site.runners.pipeline.locating import CasePlacer
from evidence_site.runners.runner import Runner

_SAME_FORMAT = {"vitest-json": "jest-json"}


def read(runner: Runner, file: ReportFile, sources: Snapshot) -> Reading:
    """Read a runner's report, and return its corrected results with the repository's paths.

    Raise `Refused` if it is malformed, empty, truncated, or in a format that the runner does not read.
    """
    preset, report = parse(runner, file)
    preset.interpret(report, file)
    if not (report.cases or report.collected or report.failure or file.from_run or preset.writes_empty_reports):
        raise no_results(file.name)
    preset.locate(report, runner, sources)

    reading = Reading(run_failure=report.failure and f"{runner.name} failed: {report.failure}")
    reading.expected, reading.doubts = dict(report.expected), dict(report.doubts)
    by_path = CasePlacer(preset, runner, report, file, sources, reading).place([*report.cases, *report.parents])
    corrector = Corrector(preset, report, file, reading)
    for path, cases in by_path.items():
        corrector.correct(path, cases, preset.outline(path, sources))
    for case in reading.cases:
        explain(case)
    return reading


def parse(runner: Runner, file: ReportFile) -> tuple[Preset, ParsedReport]:
    """Parse a test report, and return it with the test-runner adapter (preset) that can interpret it.

    That is the runner's own adapter, unless the runner's `format` setting names a format that it does not know.
    """
    preset = runner.preset
    own = (*preset.formats, preset.writes or "cases", "cases")
    chosen = (_SAME_FORMAT.get(runner.format, runner.format), own[0], *own[-2:]) if runner.format else own
    report = read_any(file.data, file.name, chosen, f"the {runner.name} runner")
    return preset if report.format in own else presets.for_format(report.format), report
