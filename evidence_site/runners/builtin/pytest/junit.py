"""pytest's JUnit report, which names no files and shows much that never ran as a pass."""

import posixpath
from collections import Counter, defaultdict
from itertools import filterfalse
from typing import NamedTuple

from evidence_site.model.paths import ROOT, is_within
from evidence_site.runners.api import WHOLE_FILE, Case, Declined, Outcome, Runner, Snapshot
from evidence_site.runners.builtin.pytest.settings import settings_at
from evidence_site.runners.families.python.declarations import PythonTest, declarations
from evidence_site.runners.formats.junit import JUnitReport


class TraceFrame(NamedTuple):
    """How one report spells its files: from this rootdir, behind this `--junit-prefix`."""

    rootdir: str
    prefix: str


class Fit(NamedTuple):
    path: str
    classes: tuple[str, ...]


def correct_junit(report: JUnitReport) -> None:
    if any(not case.name for case in report.cases):
        report.stopped = "pytest was interrupted"
    if any(map(_is_internal_error, report.cases)):
        report.failure = "it broke down with an internal error"
    report.cases = _without_retries([case for case in report.cases if case.name and not _is_internal_error(case)])
    if report.headers and all(header.get("tests") == "0" for header in report.headers):
        report.stopped = "pytest only set its tests up, and ran none"
        for case in report.cases:
            case.ran = case.outcome is not Outcome.PASS


def _is_internal_error(case: Case) -> bool:
    return (case.classname, case.name) == ("pytest", "internal")


def _without_retries(cases: list[Case]) -> list[Case]:
    """A repeated id counts once. pytest-rerunfailures writes each failed attempt as a bare copy."""
    latest: dict[tuple[str, str], Case] = {}
    for case in cases:
        earlier = latest.get((case.classname, case.name))
        if earlier is None or not earlier.outcome.failed:
            case.flaky = case.flaky or (earlier is not None and earlier.outcome is Outcome.PASS)
            latest[case.classname, case.name] = case
    return list(latest.values())


def locate_junit(cases: list[Case], runner: Runner, sources: Snapshot) -> None:
    index = _index(runner, sources)
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        # A module that was skipped or did not load has its dotted path as its name.
        groups[case.classname or case.name].append(case)
        case.name = case.name if case.classname else WHOLE_FILE
    fits = {dotted: _fits(dotted, group, index, runner, sources) for dotted, group in groups.items()}
    frames = _likeliest_frames(fits)

    for dotted, group in groups.items():
        found = {fit for frame in frames for fit in fits[dotted].get(frame, ())}
        if len(found) > 1:
            found = {fit for fit in found if _declares(fit, group, runner, sources)} or found
        paths = sorted(fit.path for fit in found)
        for case in group:
            case.fits, case.file = paths, "" if found else _guess_path(dotted)
            if len(found) > 1:
                case.name = case.name or dotted
        if len(found) == 1:
            _name_in_full(group, found.pop(), runner, sources)


def _name_in_full(cases: list[Case], fit: Fit, runner: Runner, sources: Snapshot) -> None:
    declared_by_name = _declared_in(fit, runner, sources)
    for case in cases:
        case.name = "::".join(filter(None, (*fit.classes, case.name)))
        declared = declared_by_name.get(case.name.partition("[")[0])
        if declared and declared.may_be_expected_to_fail and case.outcome is Outcome.PASS:
            case.decline(Declined.EXPECTED_TO_FAIL, "if its xfail does not apply here, use `run`")


def _declared_in(fit: Fit, runner: Runner, sources: Snapshot) -> dict[str, PythonTest]:
    return declarations(settings_at(runner.root, sources), fit.path, sources) or {}


def _index(runner: Runner, sources: Snapshot) -> dict[str, list[tuple[str, str]]]:
    """Each dotted name that a Python file has from some folder above it: (that folder, the file)."""
    index = defaultdict(list)
    for path in filterfalse(runner.is_foreign, sources.files.matching(runner.root)):
        if path.endswith((".py", ".md", ".rst", ".txt")) or runner.is_test_file(path):
            parts = path.removesuffix(".py").split("/")
            for start in range(len(parts)):
                index[".".join(parts[start:])].append(("/".join(parts[:start]) or ROOT, path))
    return index


def _fits(
    dotted: str, group: list[Case], index: dict[str, list[tuple[str, str]]], runner: Runner, sources: Snapshot
) -> dict[TraceFrame, list[Fit]]:
    parts = dotted.split(".")[:100]
    fits = defaultdict(list)
    for start in range(len(parts)):
        prefix = ".".join(parts[:start])
        for end in range(start + 1, len(parts) + 1):
            for rootdir, path in index.get(".".join(parts[start:end]), ()):
                fit, usual_rootdir = Fit(path, tuple(parts[end:])), is_within(runner.root, rootdir)
                if prefix and sources.files.matching(posixpath.normpath(f"{rootdir}/{parts[0]}")):
                    continue  # That is a folder, so this is a file that has left it, and no prefix.
                usual = usual_rootdir and not prefix
                # An unusual spelling is a guess, which the file's own tests have to bear out.
                if usual or ((usual_rootdir or not prefix) and _declares(fit, group, runner, sources)):
                    fits[TraceFrame(rootdir, prefix)].append(fit)
    return fits


def _likeliest_frames(fits: dict[str, dict[TraceFrame, list[Fit]]]) -> list[TraceFrame]:
    """A report has one rootdir and one prefix: those that explain most of it."""
    votes = Counter(frame for by_frame in fits.values() for frame in by_frame)
    for frame in list(votes):
        if frame.prefix and not all(dotted.startswith(f"{frame.prefix}.") for dotted in fits):
            del votes[frame]
    most = max(votes.values(), default=0)
    return [frame for frame, number in votes.items() if number == most]


def _declares(fit: Fit, group: list[Case], runner: Runner, sources: Snapshot) -> bool:
    declared = _declared_in(fit, runner, sources)
    names = ("::".join((*fit.classes, case.name.partition("[")[0])) for case in group if case.name)
    return not declared or not group[0].name or any(name in declared for name in names)


def _guess_path(dotted: str) -> str:
    parts = dotted.split(".")
    while len(parts) > 1 and parts[-1][:1].isupper():
        parts.pop()
    return "/".join(parts) + ".py"
