"""A pytest plugin that reports each result, and also all the tests that pytest collected before any filter.

A JUnit report shows neither that nor which tests ran to their end. The plugin runs in the tested project's Python,
which may be older than ours, and needs only pytest. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
import unittest
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from evidence_site_checks import is_check
from evidence_site_launch import RunRequest, note_imports
from evidence_site_subtests import cases_of, current_label, follow_subtests, label_of

# The words of pytest-rerunfailures and pytest-retry for an attempt that failed and is repeated.
_REPEATED = ("rerun", "retried")
# What pytest says of a test that failed only because its subtests did.
_FAILED_FOR_SUBTESTS = re.compile(r"contains \d+ failed subtests?")

# A pytest that a test starts must not load it.
_others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name not in ("", __name__)]
if _others:
    os.environ["PYTEST_PLUGINS"] = ",".join(_others)


def pytest_configure(config: Any) -> None:
    launch = RunRequest()
    config.evidence_launch = launch
    if launch.observing and "evidence_site_observer" in sys.modules:
        config.pluginmanager.register(importlib.import_module("evidence_site_observer.pytest_hooks"))
    if not launch.reports:
        return
    config.pluginmanager.register(Recorder(config, launch))
    follow_subtests(unittest.TestCase, "subTest")
    # Before pytest 9, the fixture came from the pytest-subtests plugin.
    fixture = getattr(pytest, "Subtests", None) or getattr(sys.modules.get("pytest_subtests.plugin"), "SubTests", None)
    if fixture:
        follow_subtests(fixture, "test")
    if launch.hosted:
        config.pluginmanager.register(DoctestCollector(launch))
    config.option.continue_on_collection_errors = True
    if "EVIDENCE_SITE_FORKS" in os.environ:
        # A fork needs no workers, and nobody reads its traces.
        vars(config.option).update(dist="no", tx=[], tbstyle="native")
    # Setting `cache_dir` instead would be an unknown option where the cache plugin is switched off.
    if hasattr(config, "cache"):
        config.cache._cachedir = Path(launch.reports).with_name("cache")
    coverage = config.pluginmanager.getplugin("_cov")
    if coverage is not None:
        coverage.options.cov_fail_under = 0


def pytest_collectstart(collector: Any) -> None:
    # Not called where xdist only directs its workers, which still need the environment.
    collector.config.evidence_launch.begin()


class Recorder:
    """The pytest hooks that select the requested tests, gather their results and write the report."""

    def __init__(self, config: Any, launch: RunRequest) -> None:
        self.config, self.launch = config, launch
        self.start = Path(self.launch.root)
        self.children: dict[tuple[str, str], list[str]] = {}
        self.load_results: list[dict[str, Any]] = []
        self.running: dict[str, dict[str, Any]] = {}
        self.subtests: dict[str, list[dict[str, Any]]] = {}
        self.cases: list[dict[str, Any]] = []
        self.from_workers: list[dict[str, Any]] = []
        self.local_paths: dict[Any, str] = {}
        self.choose_files()

    def choose_files(self) -> None:
        """Add the files that evidence-site asked for to the paths that pytest collects.

        pytest reads `[` in a path as the start of a parameter, so such a file is reached through the folder above it.
        """
        given = [] if self.launch.needed else list(self.config.args)
        folders = [Path(word.partition("::")[0]).resolve() for word in given]
        for file in self.launch.needed or self.launch.hosted:
            path = self.start / (file.partition("[")[0].rpartition("/")[0] if "[" in file else file)
            if path.exists() and not any(folder in (path, *path.parents) for folder in folders):
                given.append(str(path))
        self.config.args = list(dict.fromkeys(given)) or self.config.args

    def local(self, path: Any) -> str:
        if path not in self.local_paths:
            self.local_paths[path] = self.launch.local(path)
        return self.local_paths[path]

    def place(self, node: Any) -> tuple[str, str]:
        """Return the file of a pytest node, relative to the runner's root, and its name within that file."""
        return self.local(getattr(node, "path", None) or node.fspath), node.nodeid.partition("::")[2]

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        file, name = self.place(collector)
        if not report.passed:
            outcome = "error" if report.failed else "skip"
            self.load_results.append({"file": file, "name": name, "outcome": outcome, **explanation_of(report)})
        elif (self.start / file).is_file():
            # A file may have several collectors, as with --doctest-modules.
            self.children.setdefault((file, name), []).extend(self.place(child)[1] for child in report.result)
            # Taken now, because xdist's `loadgroup` renames tests later.
            for child in report.result:
                child.evidence_place = self.place(child)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        self.launch.before_choosing()
        items[:] = [item for item in items if self.launch.is_needed(*self.place_of_test(item))]

    def place_of_test(self, item: Any) -> tuple[str, str]:
        return getattr(item, "evidence_place", None) or self.place(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        # On the report, they reach the controlling process under xdist.
        report = (yield).get_result()
        report.evidence_place = list(self.place_of_test(item))
        if current_label():
            report.evidence_label = current_label()
        if call.when == "teardown" and (observer := sys.modules.get("evidence_site_observer")):
            report.evidence_no_checks = observer.ran_no_check()
        if report.failed and call.excinfo:
            test_file = self.start / self.place(item)[0]
            report.evidence_check = is_check(call.excinfo.value, self.launch.test_side, test_file)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.nodeid not in self.running:
            file, _, name = report.nodeid.partition("::")
            place = getattr(report, "evidence_place", None)
            file, name = place or (self.local(Path(str(self.config.rootdir), file)), name)
            self.running[report.nodeid] = {"file": file, "name": name, "outcome": None, "seconds": 0.0}
        case = self.running[report.nodeid]
        if hasattr(report, "context"):
            label = getattr(report, "evidence_label", "") or label_of(report.context.msg, report.context.kwargs)
            subtest = {"file": case["file"], "name": case["name"] + label, "outcome": None}
            note_result(subtest, report)
            if subtest["outcome"]:
                self.subtests.setdefault(report.nodeid, []).append(subtest)
            return
        case["seconds"] += getattr(report, "duration", 0)
        note_result(case, report)
        if getattr(report, "evidence_no_checks", False):
            case["no_checks"] = True
        if report.outcome in _REPEATED:
            self.subtests.pop(report.nodeid, None)
        # A crashed xdist worker's test has no phase, and gets no teardown.
        if report.when not in ("setup", "call") and case["outcome"]:
            self.cases += cases_of(self.running.pop(report.nodeid), self.subtests.pop(report.nodeid, []))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {}).get("evidence")
        if output:
            self.from_workers.append(json.loads(output))

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        seen: dict[str, Any] = {"collected": self.collected(), "load_results": self.load_results}
        if hasattr(self.config, "workerinput"):
            self.config.workeroutput["evidence"] = json.dumps(seen)
            note_imports()
            return
        # Every worker collects the same tests.
        collection = self.from_workers[0] if self.from_workers else seen
        unfinished = [*self.running.values(), *(one for subtests in self.subtests.values() for one in subtests)]
        cut_short = [case for case in unfinished if case["outcome"] in ("fail", "error")]
        cases = collection["load_results"] + self.cases + cut_short
        if cases or exitstatus != pytest.ExitCode.USAGE_ERROR:
            self.launch.finish(cases, collection["collected"])

    def collected(self) -> dict[str, list[str]]:
        """Map each file to the names of all the tests that pytest found in it, before any filter.

        A class that a selection kept pytest from opening is listed in place of its tests.
        """
        found: dict[str, list[str]] = {}
        for (file, _), names in self.children.items():
            found.setdefault(file, []).extend(name for name in names if (file, name) not in self.children)
        return found


class DoctestCollector:
    """A pytest hook that collects the doctests of the files that claims name, whatever the project's settings say."""

    def __init__(self, launch: RunRequest) -> None:
        self.launch = launch

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: Any) -> Generator[None, Any, None]:
        from _pytest.doctest import DoctestModule, DoctestTextfile

        outcome = yield
        if self.launch.local(file_path) in self.launch.hosted:
            kind = DoctestModule if file_path.suffix == ".py" else DoctestTextfile
            outcome.force_result([kind.from_parent(parent, path=file_path)])


def note_result(case: dict[str, Any], report: Any) -> None:
    """Update the entry of a test or subtest in our report with the result of one phase: set-up, call or teardown."""
    if report.outcome in _REPEATED:
        case.update(outcome=None, flaky=True)
    elif case["outcome"] in ("fail", "error"):
        return
    elif report.failed and isinstance(report.longrepr, str) and _FAILED_FOR_SUBTESTS.fullmatch(report.longrepr):
        case["outcome"] = "pass"
    elif report.failed:
        case.update(outcome="fail" if report.when == "call" else "error", **explanation_of(report))
        case["check_failed"] = getattr(report, "evidence_check", None)
    elif not (report.passed or report.skipped):
        case.update(outcome="error", reason=f"a plugin gave it the unknown outcome {str(report.outcome)[:40]!r}")
    elif report.skipped or hasattr(report, "wasxfail"):
        case.update(skip_of(report))
    elif report.when == "call":
        case["outcome"] = "pass"


def skip_of(report: Any) -> dict[str, str]:
    """Return the fields of our report for a test that pytest skipped or expected to fail."""
    if hasattr(report, "wasxfail"):
        return {"outcome": "skip", "declined": "expected to fail", "message": report.wasxfail}
    return {"outcome": "skip", **explanation_of(report)}


def explanation_of(report: Any) -> dict[str, str]:
    """Return the fields of our report that explain a failure or skip: its message, and the error's own line."""
    if isinstance(report.longrepr, (tuple, list)):
        return {"message": str(report.longrepr[2]).replace("Skipped: ", "", 1)}
    error = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
    return {"message": str(report.longreprtext), "error": error}
