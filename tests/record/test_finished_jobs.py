"""What an exit status or a crash does to a job's cases, without any report or repository."""

from pathlib import PurePath
from types import SimpleNamespace

import pytest

from evidence_site.model.cases import Case, Reading, Stray
from evidence_site.model.runs import Crash, Stamp
from evidence_site.model.states import Outcome
from evidence_site.record import finished_jobs
from evidence_site.record.finished_jobs import read_job
from evidence_site.record.jobs import Job
from evidence_site.runners.api import Preset
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.runner import Runner


class Canned(Preset):
    separators = ("[",)
    nothing_selected_status = 5
    crash_statuses = (4,)

    def __init__(self, reading):
        self.reading = reading


@pytest.fixture(autouse=True)
def canned_readings(monkeypatch):
    def read(runner, report, sources):
        runner.preset.report = report
        return runner.preset.reading

    monkeypatch.setattr(finished_jobs, "read", read)


def observed(outcomes, tree="clean", reading=None, reports=1, **stamp):
    """`old.t` is only in the commit, `new.t` only in the working tree, and `a.txt` has no runner."""
    tests = ((*test.partition("::")[::2], outcome) for test, outcome in outcomes.items())
    cases = [Case(name, Outcome(outcome), path=path) for path, name, outcome in tests]
    runner = Runner("r", Canned(Reading(cases, **reading or {})), ("*.t",))
    committed = SimpleNamespace(files={"a.t", "b.t", "a.txt", "old.t"})
    checkout = SimpleNamespace(files={"a.t", "b.t", "a.txt", "new.t"}, committed=committed, root=PurePath("/"))
    checkout.off_disk, checkout.git = [], SimpleNamespace(ignored=list)
    runners = SimpleNamespace(named=lambda name: runner, owner=lambda path: runner if runner.owns(path) else None)
    job = Job("r", tree and Stamp(commit="", working_tree=tree, **stamp), [ReportFile("report", b"")] * reports)
    return read_job(checkout, runners, job)


GREEN = {"a.t::x": "pass", "a.t::s": "skip"}
SPOILED = {"a.t::x": "error", "a.t::s": "skip"}
TIMEOUT = Crash(outcome=Outcome.TIMEOUT, reason="too slow")
SCENES = {
    "exit 0": (GREEN, {"exit_code": 0, "planned": ["b.t"]}, GREEN),
    "exit unknown": (GREEN, {}, GREEN),
    "no stamp": (GREEN, {"tree": None}, GREEN),
    "exit 1 and no failure": (GREEN, {"exit_code": 1}, SPOILED),
    "exit 1 and a failure": (GREEN | {"b.t::y": "fail"}, {"exit_code": 1}, GREEN | {"b.t::y": "fail"}),
    "exit 1 and a failure with no row": (
        GREEN,
        {"exit_code": 1, "reading": {"strays": [Stray("x", Outcome.FAIL)]}},
        GREEN,
    ),
    "a failure of the run": (GREEN, {"tree": None, "reading": {"run_failure": "it broke"}}, SPOILED),
    "nothing selected": ({}, {"exit_code": 5, "planned": ["a.t"]}, {}),
    "that status after cases ran": (GREEN, {"exit_code": 5}, SPOILED),
    "another status and no cases": ({}, {"exit_code": 3, "planned": ["a.t"]}, {"a.t::": "error"}),
    "exit 1 and no report": ({}, {"exit_code": 1, "planned": ["a.t"], "reports": 0}, {"a.t::": "error"}),
    "what it never reached": (
        GREEN,
        {"exit_code": 1, "planned": ["a.t", "a.t::x", "a.t::s", "b.t::y", "new.t", "a.txt"]},
        SPOILED | {"b.t::y": "error"},
    ),
    "a skip does not account for its file": (
        {"a.t::s": "skip"},
        {"exit_code": 1, "planned": ["a.t"]},
        {"a.t::s": "skip", "a.t::": "error"},
    ),
    "stopped at a failure": ({"a.t::x": "fail"}, {"exit_code": 1, "planned": ["b.t"]}, {"a.t::x": "fail"}),
    "killed after a failure": (
        {"a.t::x": "fail"},
        {"exit_code": -9, "planned": ["b.t"]},
        {"a.t::x": "fail", "b.t::": "error"},
    ),
    "broken after a failure": (
        {"a.t::x": "fail"},
        {"exit_code": 4, "planned": ["b.t"]},
        {"a.t::x": "fail", "b.t::": "error"},
    ),
    "a timeout": (GREEN, {"crash": TIMEOUT, "planned": ["b.t"]}, SPOILED | {"b.t::": "timeout"}),
    "files that were not there, or are not ours": (
        {"old.t::x": "pass", "new.t::x": "pass", "a.txt::x": "pass"},
        {},
        {},
    ),
    "a new file on a dirty tree": ({"old.t::x": "pass", "new.t::x": "pass"}, {"tree": "dirty"}, {"new.t::x": "pass"}),
}


@pytest.mark.parametrize(("reported", "circumstances", "wanted"), SCENES.values(), ids=SCENES)
def test_cases(reported, circumstances, wanted):
    assert {f"{case.path}::{case.name}": case.outcome for case in observed(reported, **circumstances).cases} == wanted


def test_what_gets_no_row_keeps_its_own_outcome_and_reason():
    (reading,) = observed({"a.txt::x": "pass", "gone.t::x": "fail", "a.t::x": "error"}).readings
    assert reading.strays == [("a.txt", "pass", "no runner owns the file"), ("gone.t", "fail", None)]


@pytest.mark.parametrize(
    ("stamp", "whole"),
    [({"tree": None}, False), ({}, False), ({"unfiltered": False}, False), ({"unfiltered": True}, True)],
)
def test_only_a_stamp_can_say_that_a_run_was_unfiltered(stamp, whole):
    assert observed(GREEN, **stamp).unfiltered is whole


@pytest.mark.parametrize(
    ("stamp", "told"),
    [
        ({}, (False, False, None)),
        ({"planned": [], "unfiltered": True, "exit_code": 0}, (True, False, 0)),
        ({"planned": [], "unfiltered": False}, (True, True, None)),
    ],
)
def test_the_preset_is_told_how_its_report_was_made(stamp, told):
    report = observed(GREEN, **stamp).runner.preset.report
    assert (report.from_run, report.filtered, report.exit_code) == told
