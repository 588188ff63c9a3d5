"""Interpret pytest's JUnit report, which names no files and shows some tests that never ran as passes."""

import posixpath
from collections import Counter, defaultdict
from itertools import filterfalse
from typing import NamedTuple

from evidence_site.model.paths import ROOT, is_within
from evidence_site.runners.api import WHOLE_FILE, Case, Declined, Outcome, Runner, Snapshot
from evidence_site.runners.builtin.pytest.settings import settings_at
from evidence_site.runners.families.python.declarations import PythonTest, declarations
from evidence_site.runners.formats.junit import JUnitReport


class NamingScheme(NamedTuple):
    """How one pytest report forms its dotted names: from this root folder, after this `--junit-prefix`."""

    rootdir: str
    prefix: str


class Candidate(NamedTuple):
    """One possible meaning of a dotted class name in pytest's JUnit report: a file, and the classes inside that
    file.
    """

    path: str
    classes: tuple[str, ...]


def correct_junit(report: JUnitReport) -> None:
    """Correct a pytest JUnit report in place for interruptions, internal errors, retries and set-up-only runs."""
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
    """Return one case for each test, marked as flaky if it was retried. A failure is never replaced.

    pytest-rerunfailures writes each failed attempt as a bare copy of the case, which looks like a pass.
    """
    latest: dict[tuple[str, str], Case] = {}
    for case in cases:
        earlier = latest.get((case.classname, case.name))
        if earlier is None or not earlier.outcome.failed:
            case.flaky = case.flaky or (earlier is not None and earlier.outcome is Outcome.PASS)
            latest[case.classname, case.name] = case
    return list(latest.values())


def locate_junit(cases: list[Case], runner: Runner, sources: Snapshot) -> None:
    """Find the file of each case in a pytest JUnit report from its dotted class name, and complete its name."""
    index = _index(runner, sources)
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        # A module that was skipped or did not load has its dotted path as its name.
        groups[case.classname or case.name].append(case)
        case.name = case.name if case.classname else WHOLE_FILE
    fits = {dotted: _fits(dotted, group, index, runner, sources) for dotted, group in groups.items()}
    schemes = _likeliest_schemes(fits)

    for dotted, group in groups.items():
        found = {fit for scheme in schemes for fit in fits[dotted].get(scheme, ())}
        if len(found) > 1:
            found = {fit for fit in found if _declares(fit, group, runner, sources)} or found
        paths = sorted(fit.path for fit in found)
        for case in group:
            case.fits, case.file = paths, "" if found else _guess_path(dotted)
            if len(found) > 1:
                case.name = case.name or dotted
        if len(found) == 1:
            _name_in_full(group, found.pop(), runner, sources)


def _name_in_full(cases: list[Case], fit: Candidate, runner: Runner, sources: Snapshot) -> None:
    """Put the class names before each case's name, and turn passes under a non-strict `xfail` into skips."""
    declared_by_name = _declared_in(fit, runner, sources)
    for case in cases:
        case.name = "::".join(filter(None, (*fit.classes, case.name)))
        declared = declared_by_name.get(case.name.partition("[")[0])
        if declared and declared.may_be_expected_to_fail and case.outcome is Outcome.PASS:
            case.decline(Declined.EXPECTED_TO_FAIL, "if its xfail does not apply here, use `run`")


def _declared_in(fit: Candidate, runner: Runner, sources: Snapshot) -> dict[str, PythonTest]:
    return declarations(settings_at(runner.root, sources), fit.path, sources) or {}


def _index(runner: Runner, sources: Snapshot) -> dict[str, list[tuple[str, str]]]:
    """Map every dotted name that a file could have to pairs of the folder it starts from and the file's path."""
    index = defaultdict(list)
    for path in filterfalse(runner.is_foreign, sources.files.matching(runner.root)):
        if path.endswith((".py", ".md", ".rst", ".txt")) or runner.is_test_file(path):
            parts = path.removesuffix(".py").split("/")
            for start in range(len(parts)):
                index[".".join(parts[start:])].append(("/".join(parts[:start]) or ROOT, path))
    return index


def _fits(
    dotted: str, group: list[Case], index: dict[str, list[tuple[str, str]]], runner: Runner, sources: Snapshot
) -> dict[NamingScheme, list[Candidate]]:
    """Return the files and classes that a dotted class name in pytest's JUnit report could mean, for each root folder
    and prefix that allows it.
    """
    parts = dotted.split(".")[:100]
    fits = defaultdict(list)
    for start in range(len(parts)):
        prefix = ".".join(parts[:start])
        for end in range(start + 1, len(parts) + 1):
            for rootdir, path in index.get(".".join(parts[start:end]), ()):
                fit, usual_rootdir = Candidate(path, tuple(parts[end:])), is_within(runner.root, rootdir)
                if prefix and sources.files.matching(posixpath.normpath(f"{rootdir}/{parts[0]}")):
                    continue  # That is a folder, so this is a file that has left it, and no prefix.
                usual = usual_rootdir and not prefix
                # An unusual spelling is a guess, which the file's own tests have to bear out.
                if usual or ((usual_rootdir or not prefix) and _declares(fit, group, runner, sources)):
                    fits[NamingScheme(rootdir, prefix)].append(fit)
    return fits


def _likeliest_schemes(fits: dict[str, dict[NamingScheme, list[Candidate]]]) -> list[NamingScheme]:
    """Return the combinations of pytest's root folder and `--junit-prefix` that explain the most class names in a JUnit
    report.

    One report always uses a single combination.
    """
    votes = Counter(scheme for by_scheme in fits.values() for scheme in by_scheme)
    for scheme in list(votes):
        if scheme.prefix and not all(dotted.startswith(f"{scheme.prefix}.") for dotted in fits):
            del votes[scheme]
    most = max(votes.values(), default=0)
    return [scheme for scheme, number in votes.items() if number == most]


def _declares(fit: Candidate, group: list[Case], runner: Runner, sources: Snapshot) -> bool:
    """Return whether a candidate file declares one of the reported test cases in `group`, or has no known tests that
    could contradict them.
    """
    declared = _declared_in(fit, runner, sources)
    names = ("::".join((*fit.classes, case.name.partition("[")[0])) for case in group if case.name)
    return not declared or not group[0].name or any(name in declared for name in names)


def _guess_path(dotted: str) -> str:
    """Turn a dotted class name that matches no file into a likely path, to show in messages."""
    parts = dotted.split(".")
    while len(parts) > 1 and parts[-1][:1].isupper():
        parts.pop()
    return "/".join(parts) + ".py"
