"""Tells what JUnit cannot: what pytest found before any filter, and which tests ran to their end.

It runs in the tested project's Python, which may be older than ours, and needs only pytest.
"""

from __future__ import annotations

import json
import os
import sys
import sysconfig
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

MESSAGE_LENGTH = 2000


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--evidence-scratch", help="where evidence-site wants the report of this run")


def pytest_configure(config: Any) -> None:
    if not config.getoption("evidence_scratch"):
        return
    recorder = Recorder(config)
    config.pluginmanager.register(recorder)
    # Setting `cache_dir` instead would be an unknown option where the cache plugin is switched off.
    if hasattr(config, "cache"):
        config.cache._cachedir = recorder.scratch / "cache"
    coverage = config.pluginmanager.getplugin("_cov")
    if coverage is not None:
        coverage.options.cov_fail_under = 0


class Recorder:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.scratch = Path(config.getoption("evidence_scratch"))
        self.start = Path.cwd()
        self.children: dict[tuple[str, str], list[str]] = {}
        self.load_results: list[dict[str, Any]] = []
        self.running: dict[str, dict[str, Any]] = {}
        self.cases: list[dict[str, Any]] = []
        self.from_workers: list[dict[str, Any]] = []

    def place(self, node: Any) -> tuple[str, str]:
        path = getattr(node, "path", None) or node.fspath
        return Path(os.path.relpath(path, self.start)).as_posix(), node.nodeid.partition("::")[2]

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        file, name = self.place(collector)
        if not report.passed:
            outcome = "error" if report.failed else "skip"
            self.load_results.append({"file": file, "name": name, "outcome": outcome, "message": why(report)})
        elif (self.start / file).is_file():
            # A file may have several collectors, as with --doctest-modules.
            self.children.setdefault((file, name), []).extend(self.place(child)[1] for child in report.result)
            # Taken now, because xdist's `loadgroup` renames tests later.
            for child in report.result:
                child.evidence_place = self.place(child)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        needed = self.scratch / "needed.json"
        if needed.exists():
            names = json.loads(needed.read_text(encoding="utf-8"))
            items[:] = [item for item in items if is_named(self.place_of_test(item), names)]

    def place_of_test(self, item: Any) -> tuple[str, str]:
        return getattr(item, "evidence_place", None) or self.place(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any) -> Generator[None, Any, None]:
        # On the report, it reaches the controlling process under xdist.
        (yield).get_result().evidence_place = list(self.place_of_test(item))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.nodeid not in self.running:
            file, _, name = report.nodeid.partition("::")
            file = os.path.relpath(Path(str(self.config.rootdir), file), self.start)
            file, name = getattr(report, "evidence_place", (file, name))
            self.running[report.nodeid] = {"file": file, "name": name, "outcome": None, "seconds": 0.0}
        case = self.running[report.nodeid]
        case["seconds"] += getattr(report, "duration", 0)
        note_result(case, report)
        # A crashed xdist worker's test has no phase, and gets no teardown.
        if report.when not in ("setup", "call") and case["outcome"]:
            self.cases.append(self.running.pop(report.nodeid))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {}).get("evidence")
        if output:
            self.from_workers.append(json.loads(output))

    def pytest_sessionfinish(self) -> None:
        seen: dict[str, Any] = {
            "collected": self.collected(),
            "load_results": self.load_results,
            "imported": imported(),
        }
        if hasattr(self.config, "workerinput"):
            self.config.workeroutput["evidence"] = json.dumps(seen)
            return
        # Every worker collects the same tests.
        collection = self.from_workers[0] if self.from_workers else seen
        cut_short = [case for case in self.running.values() if case["outcome"] in ("fail", "error")]
        report = {
            "schema": "evidence-cases/v1",
            "cases": collection["load_results"] + self.cases + cut_short,
            "collected": collection["collected"],
        }
        modules = [pair for process in (seen, *self.from_workers) for pair in process["imported"]]
        (self.scratch / "imported.json").write_text(json.dumps(modules), encoding="utf-8")
        (self.scratch / "report.json").write_bytes(json.dumps(report, ensure_ascii=False).encode(errors="replace"))

    def collected(self) -> dict[str, list[str]]:
        """Tests, and classes that a selection kept pytest from opening."""
        found: dict[str, list[str]] = {}
        for (file, _), names in self.children.items():
            found.setdefault(file, []).extend(name for name in names if (file, name) not in self.children)
        return found


def is_named(place: tuple[str, str], names: dict[str, list[str]]) -> bool:
    file, name = place
    return any(
        not wanted or name == wanted or name.startswith((wanted + "[", wanted + "::")) for wanted in names.get(file, ())
    )


def note_result(case: dict[str, Any], report: Any) -> None:
    if report.outcome == "rerun":
        case.update(outcome=None, flaky=True)
    elif case["outcome"] in ("fail", "error"):
        return
    elif report.failed:
        case.update(outcome="fail" if report.when == "call" else "error", message=why(report))
    elif hasattr(report, "context"):
        # As for a file: one subtest that passed is a pass, and skips alone are not.
        case["subtest_passed"] = case.get("subtest_passed") or report.passed
    elif hasattr(report, "wasxfail"):
        case.update(outcome="skip", declined="expected to fail", message=report.wasxfail)
    elif report.skipped:
        case.update(outcome="skip", message=why(report))
    elif report.when == "call" and not case.pop("subtest_passed", True):
        case.update(outcome="skip", message="all its subtests were skipped")
    elif report.when == "call":
        case["outcome"] = "pass"


def why(report: Any) -> str:
    if isinstance(report.longrepr, (tuple, list)):
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    # The cause stands at the end of a traceback.
    return str(report.longreprtext)[-MESSAGE_LENGTH:]


def imported() -> list[tuple[str, str]]:
    """Each loaded module's name and file, the standard library aside."""
    library = sysconfig.get_path("stdlib")
    # Asking a lazy module for an attribute would run its code, so its namespace is read directly.
    spaces = [(name, object.__getattribute__(module, "__dict__")) for name, module in loaded_modules()]
    files = [(name, space.get("__file__")) for name, space in spaces]
    return [
        (name, file)
        for name, file in files
        if isinstance(file, str) and (not file.startswith(library) or "-packages" in file)
    ]


def loaded_modules() -> list[tuple[str, Any]]:
    return [(name, module) for name, module in list(sys.modules.items()) if issubclass(type(module), type(sys))]
