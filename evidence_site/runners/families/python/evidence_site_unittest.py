"""Patch `unittest` to report its results to evidence-site, whichever runner and result class the project uses.

It runs in the tested project's Python, which may be older than ours. Every runner ends up calling a suite with a result
object, so the outermost such call is taken as the run.
"""

from __future__ import annotations

import os
import re
import sys
import time
import traceback
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evidence_site_checks import is_check
from evidence_site_launch import RunRequest
from evidence_site_subtests import cases_of, follow_subtests, label_of

_FIXTURE = re.compile(r"(\w+) \((.*)\)")
_WORKERS = "EVIDENCE_SITE_WORKERS"
_call_suite, _run_test = unittest.BaseTestSuite.__call__, unittest.TestCase.run
_launch = RunRequest()
_observer: Any = sys.modules.get("evidence_site_observer")
# The suites and tests that are running. A test may run others, which are its own affair.
# A worker runs only parts of its parent's suite, and reports nothing itself.
_suites: list[Any] = [None] if _WORKERS in os.environ else []
_tests: list[Any] = []


def call_suite(suite: Any, result: Any, *arguments: Any, **options: Any) -> Any:
    """Run a suite in place of `BaseTestSuite.__call__`, recording the results if it is the outermost suite."""
    if _suites or _tests:
        return _call_suite(suite, result, *arguments, **options)
    _launch.begin()
    _launch.before_choosing()
    recorder = UnittestRecorder(suite, result) if _launch.reports else None
    _suites.append(suite)
    if _observer and hasattr(suite, "subsuites"):
        # Django's workers that are not forked from this process start without our hooks.
        os.environ[_WORKERS] = __name__
    try:
        returned = _call_suite(suite, result, *arguments, **options)
    finally:
        _suites.pop()
    if recorder:
        recorder.finish()
    return returned


def run_test(test: Any, result: Any = None) -> Any:
    """Run one test in place of `TestCase.run`, telling the dependency tracer when it starts and ends.

    Forked workers call this too, although their results reach the recorder only later.
    """
    is_observed = _observer and not _tests and not is_load_result(test)
    if is_observed:
        _observer.enter_test(*origin_of(test))
    _tests.append(test)
    try:
        return _run_test(test, result)
    finally:
        _tests.pop()
        if is_observed:
            _observer.leave()


class UnittestRecorder:
    """Listens to the methods of a unittest result object, and writes what it hears as our report."""

    def __init__(self, suite: Any, result: Any) -> None:
        self.cases: dict[tuple[str, str], dict[str, Any]] = {}
        self.collected: dict[str, list[str]] = {}
        self.subtests: dict[tuple[str, str], list[dict[str, Any]]] = {}
        self.started = time.perf_counter()
        self.result, self.heard = result, [name for name in vars(UnittestRecorder) if name.startswith(("add", "st"))]
        self.choose(suite)
        for name in self.heard:
            if hasattr(result, name):
                setattr(result, name, chained(getattr(self, name), getattr(result, name)))

    def choose(self, suite: Any) -> None:
        """Record every test in a suite as collected, then remove those that were not requested."""
        for test in list(suite):
            if isinstance(test, unittest.BaseTestSuite):
                self.choose(test)
            elif not is_load_result(test):
                file, name = place_of(test)
                if file not in self.collected:
                    self.collected[file] = list(unfiltered_names(type(test).__module__))
                self.collected[file].append(name)
        if isinstance(getattr(suite, "_tests", None), list):
            suite._tests[:] = [test for test in suite._tests if is_needed(test)]

    def note(self, test: Any, outcome: str, trace: str = "", **more: Any) -> None:
        """Record the outcome of a subtest, or of a test unless it has already failed."""
        place = place_of(test, trace)
        if is_subtest(test):
            subtest = {"file": place[0], "name": place[1], "outcome": outcome, **more}
            self.subtests.setdefault(place_of(test.test_case), []).append(subtest)
            return
        case = self.cases.setdefault(place, {"file": place[0], "name": place[1]})
        if case.get("outcome") not in ("fail", "error"):
            case.update(outcome=outcome, seconds=time.perf_counter() - self.started, **more)

    def note_failure(self, test: Any, error: Any) -> None:
        trace = "".join(traceback.format_exception(*error))
        is_asserted = issubclass(error[0], getattr(test, "failureException", None) or AssertionError)
        outcome = "fail" if is_asserted else "error"
        checked = is_check(error[1], _launch.test_side, Path(_launch.root, place_of(test, trace)[0]))
        self.note(test, outcome, trace, message=without_own_frames(trace), check_failed=checked)

    def startTest(self, test: Any) -> None:
        self.started = time.perf_counter()

    def stopTest(self, test: Any) -> None:
        # A test with a failed or skipped subtest gets no result of its own.
        if is_load_result(test) or place_of(test) in self.cases:
            return
        if place_of(test) not in self.subtests:
            self.note(test, "skip", message="it ended without a result")
        elif getattr(self.result, "failfast", False):
            self.note(test, "skip", message="it was stopped at the first subtest that did not pass")
        else:
            self.note(test, "pass")

    def addSuccess(self, test: Any) -> None:
        # The observer knows of the last test in this process, and a worker's results arrive from another.
        self.note(test, "pass", no_checks=bool(_observer and _tests and _observer.ran_no_check()))

    def addFailure(self, test: Any, err: Any) -> None:
        self.note_failure(test, err)

    def addError(self, test: Any, err: Any) -> None:
        self.note_failure(test, err)

    def addSkip(self, test: Any, reason: str) -> None:
        self.note(test, "skip", message=str(reason))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.note(test, "skip", declined="expected to fail")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.note(test, "fail", message="It is marked as expected to fail, and passed.")

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.note_failure(subtest, err)
        else:
            self.note(subtest, "pass")

    def finish(self) -> None:
        """Detach from the result object and write the report. A test that passed becomes an error if tearing its class
        down failed.
        """
        for name in self.heard:
            vars(self.result).pop(name, None)
        for (file, name), case in self.cases.items():
            around = self.cases.get((file, name.rpartition("::")[0]), case)
            if case["outcome"] == "pass" and around["outcome"] in ("fail", "error"):
                case.update(outcome="error", reason="tearing its class down failed", message=around["message"])
        cases = [one for place, case in self.cases.items() for one in cases_of(case, self.subtests.get(place, []))]
        _launch.finish(cases, self.collected)


def chained(ours: Any, theirs: Any) -> Any:
    """Return a function that passes its arguments to `ours` and then to `theirs`, whose result it returns."""

    def call(*arguments: Any, **options: Any) -> Any:
        ours(*arguments, **options)
        return theirs(*arguments, **options)

    return call


def unfiltered_names(module_name: str) -> Iterator[str]:
    """Yield the name of every test method in a module, including those that a filter left out.

    A module with `load_tests` yields nothing, because it chooses its own tests.
    """
    module = sys.modules.get(module_name)
    if module is None or module_name.startswith(("unittest.", "doctest")) or "load_tests" in vars(module):
        return
    for kind in list(vars(module).values()):
        if issubclass(type(kind), type) and issubclass(kind, unittest.TestCase) and kind.__module__ == module_name:
            yield from (f"{kind.__name__}::{name}" for name in unittest.TestLoader().getTestCaseNames(kind))


def is_load_result(test: Any) -> bool:
    """Return whether a test only stands for a module that failed to import or skipped itself."""
    return type(test).__module__ == "unittest.loader"


def is_subtest(test: Any) -> bool:
    return hasattr(test, "_subDescription")


def is_needed(test: Any) -> bool:
    return isinstance(test, unittest.BaseTestSuite) or is_load_result(test) or _launch.is_needed(*place_of(test))


def origin_of(test: Any) -> tuple[str, str]:
    """Return the source file and the name of a test method or doctest."""
    example = getattr(test, "_dt_test", None)
    if example is not None:
        return example.filename or "", example.name
    kind = type(test)
    return file_of(kind.__module__), f"{kind.__name__}::{getattr(test, '_testMethodName', test)}"


def file_of(module: str) -> str:
    return getattr(sys.modules.get(module), "__file__", None) or module


def place_of(test: Any, trace: str = "") -> tuple[str, str]:
    """Return the file, from the runner's root, and the name under which we report a test, subtest or fixture."""
    if is_load_result(test):
        return _launch.local(next(filter(Path.exists, unloaded_places(test._testMethodName, trace)), "?")), ""
    if is_subtest(test):
        file, name = place_of(test.test_case)
        return file, name + (getattr(test, "evidence_label", "") or label_of(None, test.params))
    fixture = None if isinstance(test, unittest.TestCase) else _FIXTURE.fullmatch(str(test))
    if fixture:
        module, _, name = (fixture[2], "", "") if "Module" in fixture[1] else fixture[2].rpartition(".")
        return _launch.local(file_of(module)), name
    file, name = origin_of(test)
    return _launch.local(file), name


def unloaded_places(module: str, trace: str) -> Iterator[Path]:
    """Yield the paths that a module which failed to import may have, from `sys.path` and the traceback.

    The traceback is needed because the loader may keep only the last part of the module's name.
    """
    for folder in sys.path:
        stem = Path(folder, *module.split("."))
        yield from (stem.with_name(f"{stem.name}.py"), stem)
    yield from (Path(file) for file in re.findall(r'File "(.+?)", line', trace) if Path(file).stem == module)


def is_own(file: str) -> bool:
    return file == __file__ or os.path.dirname(file) == os.path.dirname(unittest.__file__)  # noqa: PTH120


def without_own_frames(trace: str) -> str:
    """Remove the frames of unittest and of this module from a formatted traceback."""
    frame = re.compile(r'^  File "(.+?)", line .*\n(?:    .*\n)*', re.MULTILINE)
    return frame.sub(lambda found: "" if is_own(found[1]) else found[0], trace)


# It tells unittest to leave these frames out of the traces that it prints.
__unittest = True
unittest.BaseTestSuite.__call__ = call_suite  # type: ignore[assignment,method-assign]
unittest.TestCase.run = run_test  # type: ignore[assignment,method-assign]
follow_subtests(unittest.TestCase, "subTest")
if _observer:
    _observer.start_collection()
