"""Reads any runner's report: parse it, find each case's file, then check it against the source."""

from evidence_site.model.cases import ParsedReport, Reading
from evidence_site.project.checkout import Snapshot
from evidence_site.runners import presets
from evidence_site.runners.api import Preset
from evidence_site.runners.formats.any_format import read_any
from evidence_site.runners.formats.common import no_results
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.correcting import Corrector
from evidence_site.runners.pipeline.explaining import explain
from evidence_site.runners.pipeline.locating import Placer
from evidence_site.runners.runner import Runner

_SAME_FORMAT = {"vitest-json": "jest-json"}


def read(runner: Runner, file: ReportFile, sources: Snapshot) -> Reading:
    """Raises Refused for a report that is malformed, empty, truncated or of another format."""
    preset, report = parse(runner, file)
    preset.interpret(report, file)
    if not (report.cases or report.collected or report.failure or file.from_run or preset.writes_empty_reports):
        raise no_results(file.name)
    preset.locate(report, runner, sources)

    reading = Reading(run_failure=report.failure and f"{runner.name} failed: {report.failure}")
    reading.expected, reading.doubts = dict(report.expected), dict(report.doubts)
    by_path = Placer(preset, runner, report, file, sources, reading).place([*report.cases, *report.parents])
    corrector = Corrector(preset, report, file, reading)
    for path, cases in by_path.items():
        corrector.correct(path, cases, preset.outline(path, sources))
    for case in reading.cases:
        explain(case)
    return reading


def parse(runner: Runner, file: ReportFile) -> tuple[Preset, ParsedReport]:
    """With the preset that knows what it means: the runner's own, unless `format` names one that is foreign to it."""
    preset = runner.preset
    own = (*preset.formats, preset.writes or "cases", "cases")
    chosen = (_SAME_FORMAT.get(runner.format, runner.format), own[0], *own[-2:]) if runner.format else own
    report = read_any(file.data, file.name, chosen, f"the {runner.name} runner")
    return preset if report.format in own else presets.for_format(report.format), report
