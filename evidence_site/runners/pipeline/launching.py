"""Decide which processes to start for a test run, and prepare the reports that they leave for storage."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from evidence_site.model.cases import WHOLE_FILE, Case, ParsedReport
from evidence_site.model.errors import Missing
from evidence_site.model.platforms import is_windows
from evidence_site.model.runs import Toolchain
from evidence_site.model.states import Outcome
from evidence_site.model.words import cut
from evidence_site.runners.formats.own_cases import write_cases_report
from evidence_site.runners.invocation import SUFFIXES, CannotStart, Invocation, ReportFile, fill
from evidence_site.runners.pipeline.reading import parse
from evidence_site.runners.runner import Launch

_SIGNING = "Record one with `evidence-site sign-off PROCEDURE --outcome pass`."


def plan(launch: Launch) -> list[Invocation]:
    """Return the test processes to start for a request to run tests. Raise `Missing` or `CannotStart` if the tool
    cannot be run.
    """
    runner, preset = launch.runner, launch.runner.preset
    if preset.by_hand:
        raise Missing(f"The tests of {runner.name} are carried out by hand. " + _SIGNING)
    if not (runner.command or preset.command):
        raise Missing(f"The {runner.name} runner has no `command` in evidence.toml. Add one, or use `record`.")
    if preset.reporter:
        # Out of the installed package, where a runner may refuse to load it or take it for the project's own.
        shutil.copy(preset.beside(preset.reporter), launch.scratch)
    invocations = _user_command_invocations(launch) if runner.has_own_command else preset.invocations(launch)
    return [_startable(launch, preset.prepared(launch, invocation)) for invocation in invocations]


def builds(launch: Launch) -> list[Invocation]:
    """Return the build processes to run before the tests. Raise `CannotStart` if they would test an outdated build."""
    given, preset = launch.runner.build, launch.runner.preset
    skipping = preset.skips_build and re.search(rf"(?<!\S)(?:{preset.skips_build})(?!\S)", " ".join(launch.words))
    if skipping and given is None:
        raise CannotStart(
            f"with `{cut(skipping[0], 100)}` it would test an earlier build, which may be of other code. "
            "Leave that out, or give the runner a `build` in evidence.toml"
        )
    commands = preset.building(launch) if given is None else filter(None, [given])
    return [_startable(launch, Invocation(words, launch.scratch / "build.log", capture="both")) for words in commands]


def _startable(launch: Launch, invocation: Invocation) -> Invocation:
    """On Windows, replace the program's name by its full path, since `npm.cmd` is not found as `npm` otherwise."""
    program, *rest = invocation.words
    return replace(invocation, words=[launch.find(program), *rest]) if is_windows() else invocation


def _user_command_invocations(launch: Launch) -> list[Invocation]:
    """Return the processes for a user's `command` that is run exactly as written.

    It runs once for each file if it has `{path}` or `{stem}`. Without `{report}`, what it prints is taken as its
    report.
    """
    runner, preset, template = launch.runner, launch.runner.preset, launch.runner.command or ()
    suffix = SUFFIXES.get(runner.format or "", preset.report_suffix)
    printed = "both" if runner.format == "cargo" else preset.capture or "stdout"
    capture = None if any("{report}" in word for word in template) else printed
    each_file = any(re.search(r"\{(path|stem)\}", word) for word in template)
    invocations = []
    for number, path in enumerate((launch.paths or runner.files(launch.sources)) if each_file else [""]):
        report = launch.scratch / f"report-{number}{suffix}"
        words = fill(template, {**runner.placeholders(path), "report": str(report)})
        invocations.append(Invocation([*words, *launch.arguments], report, capture=capture, path=path))
    return invocations


def kept(launch: Launch, invocation: Invocation, file: ReportFile) -> ReportFile:
    """Return the report to store for a finished process, completed with what only this run knows.

    For example, the cases of a process that was started on one file are given that file's path.
    """
    runner = launch.runner
    if not (invocation.path or invocation.annotated):
        return replace(file, data=invocation.heading + file.data)
    reader, report = parse(runner, file)
    reader.interpret(report, file)
    report.cases += report.parents
    if reader.annotate(report, launch, invocation):
        return _rewritten(file, report)
    is_placed = report.format in reader.flat_formats or all(case.file for case in report.cases)
    if not runner.has_own_command or reader.native_format or (report.cases and is_placed):
        return file
    # The process was started on one file, so the cases that name no file are that file's.
    if report.failure:
        report.cases.append(Case(WHOLE_FILE, Outcome.ERROR, reason=report.failure, file=runner.local(invocation.path)))
    report.failure = None
    report.cases = report.cases or [Case(WHOLE_FILE, Outcome.SKIP, message="it ran no test")]
    for number, case in enumerate(report.cases, 1):
        if not case.file:
            # In TAP a test need not have a name, and none here must pass for the file as a whole.
            case.name = case.name or (str(number) if len(report.cases) > 1 else WHOLE_FILE)
        case.file = case.file or runner.local(invocation.path)
    return _rewritten(file, report)


def crash_report(launch: Launch, invocation: Invocation, reason: str) -> ReportFile | None:
    """Return a report with an error for the one file that a crashed process was running.

    Return None if the process was not limited to one file, so that the crash counts against the whole run.
    """
    if not (invocation.path and launch.runner.has_own_command):
        return None
    crash = Case(WHOLE_FILE, Outcome.ERROR, reason=reason, file=launch.runner.local(invocation.path))
    return _rewritten(ReportFile(f"{invocation.report.stem}-crash", b""), ParsedReport("cases", [crash]))


def _rewritten(file: ReportFile, report: ParsedReport) -> ReportFile:
    """Return a report file that holds the given report in our own JSON format."""
    for case in report.cases:
        case.suites = ()
    return replace(file, name=f"{file.name}.json", data=write_cases_report(report))


def toolchain(launch: Launch) -> Toolchain | None:
    """Ask the test tool for its version, and return its name and version, or None if it does not tell."""
    words = _version_words(launch)
    answer = launch.ask(*words) if words else None
    version = answer and not answer.returncode and re.search(r"\d+\.\d[\w.+-]*", answer.stdout + answer.stderr)
    return Toolchain(name=Path(words[0]).stem, version=version[0]) if version else None


def why_unstarted(launch: Launch, status: int) -> str | None:
    """Explain why a process left no report, if it failed before reaching the tests. Otherwise return None.

    One cause is a version manager's stub on PATH with no installed program behind it.
    """
    words = _version_words(launch) if status else []
    if words and (answer := launch.ask(*words)).returncode:
        said = cut((answer.stderr.strip() or answer.stdout.strip()).partition("\n")[0], 150)
        return (
            f"`{Path(words[0]).name}` is there, but does not run ({said}). Install it, or choose a version that has it"
        )
    return launch.runner.preset.why_unstarted(launch, status)


def _version_words(launch: Launch) -> list[str]:
    """Return the command that prints the test tool's version, or an empty list if there is none to ask."""
    preset = launch.runner.preset
    if launch.runner.command or not preset.command:
        return []
    try:
        return [preset.program(launch)[0], *preset.version_option]
    except (Missing, CannotStart):
        return []  # A run that was made some other way may have been made in a container.
