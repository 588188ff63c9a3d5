"""The rules that turn a file's cases into its outcome, without any report or repository."""

import pytest

from evidence_site.model.cases import Case, Expected
from evidence_site.model.states import Outcome
from evidence_site.record.file_results import FileInReport, FileResults
from evidence_site.runners.builtin.pytest import Pytest


def seen(outcomes, expected=(), doubt=None, job=0):
    cases = [Case(name, Outcome(outcome)) for name, outcome in outcomes.items()]
    return FileInReport(job, cases, [Expected(test) if isinstance(test, str) else test for test in expected], doubt)


PASSES = {"a": "pass", "p[1]": "pass", "p[2]": "pass"}
SCENES = {
    "whole": ([seen(PASSES, ["a", Expected("p", 2)])], {"": "pass", "a": "pass", "p": "pass", "b": None}),
    "skips only": ([seen({"a": "skip"})], {"": "skip", "a": "skip"}),
    "a test is lacking": ([seen(PASSES, ["b"])], {"": "partial", "a": "pass", "p": "pass", "b": None}),
    "a parameter is lacking": ([seen(PASSES, ["p[3]"])], {"": "partial", "p": "partial", "p[1]": "pass"}),
    "too few parameters": ([seen(PASSES, [Expected("p", 3)])], {"": "partial", "p": "partial", "a": "pass"}),
    "a repeat is no second parameter": ([seen({"p[1]": "pass"}, [Expected("p", 2)])] * 2, {"p": "partial"}),
    "too few in the file": ([seen(PASSES, [Expected("", 4)])], {"": "partial", "p": "partial", "a": "pass"}),
    "a renamed test ran": ([seen({"a_0": "pass"}, [Expected("a", 1, r"a_\d")])], {"": "pass"}),
    "a renamed test is lacking": ([seen({"a_0b": "pass"}, [Expected("a", 1, r"a_\d")])], {"": "partial"}),
    "a failure decides a partial run": ([seen({"a": "timeout"}, ["b"])], {"": "timeout"}),
    "shards together": ([seen({"a": "pass"}, ["a", "b"]), seen({"b": "pass"}, ["a", "b"])], {"": "pass"}),
    "one shard knows of more": ([seen({"a": "pass"}, ["a"]), seen({}, ["b"])], {"": "partial"}),
    "a pass and a failure": ([seen({"a": "fail"}), seen({"a": "pass"})], {"": "fail", "a": "fail"}),
    "a doubt": ([seen(PASSES, doubt="cut")], {"": "partial", "p": "partial", "a": "pass", "p[1]": "pass"}),
    "a doubt, and a parent's own result": ([seen({"p": "pass", "p[1]": "pass"}, doubt="cut")], {"p": "partial"}),
    "a doubt, and a whole report": ([seen({"a": "pass"}, doubt="cut"), seen(PASSES, ["a", "p"])], {"": "pass"}),
    "a doubt, and a part": ([seen({"p[1]": "pass"}, doubt="cut"), seen({"a": "pass"}, ["a", "p"])], {"": "partial"}),
    "a doubt, and a skipped file": ([seen({"a": "pass"}, doubt="cut"), seen({"": "skip"})], {"": "partial"}),
    "a file that did not load": ([seen({"": "error"}, ["a"])], {"": "error", "a": "error"}),
    "it loaded in one leg only": ([seen({"": "error"}), seen(PASSES)], {"": "error", "a": "error"}),
    "its class did not load in one leg": ([seen({"p": "error"}, job=1), seen(PASSES)], {"p[1]": "error", "a": "pass"}),
    "its class was skipped in one leg": ([seen({"p": "skip"}, job=1), seen({"p[1]": "pass"})], {"p[1]": "pass"}),
    "its parent passed in another leg": ([seen({"p": "pass"}, job=1), seen({"p[1]": "skip"})], {"p[1]": "skip"}),
    "nothing ran": ([seen({})], {"": None}),
    "a parent failed for a sibling": (
        [seen({"p": "fail", "p[1]": "pass", "p[2]": "fail"})],
        {"p[1]": "pass", "p": "fail"},
    ),
    "a skipped file": ([seen({"": "skip"}, ["a"])], {"": "skip", "a": "skip"}),
    "skipped in one leg, partial in another": ([seen({"": "skip"}), seen({"a": "pass"}, ["a", "b"])], {"": "partial"}),
    "a skipped file is no case": ([seen({"": "skip"}), seen({"a": "pass"}, [Expected("", 2)])], {"": "partial"}),
    "a script has no part to doubt": ([seen({"": "pass"}, doubt="cannot tell")], {"": "pass"}),
    "a script has no cases": ([seen({"": "pass"})], {"": "pass", "a": None}),
    "a parent speaks for a child only by not passing": (
        [seen({"p": "pass", "q": "fail"})],
        {"p[1]": None, "q[1]": "fail"},
    ),
}


@pytest.mark.parametrize(("appearances", "wanted"), SCENES.values(), ids=SCENES)
def test_outcome(appearances, wanted):
    results = FileResults(appearances, Pytest(), "test_a.py")
    found = {name: results.of(name) for name in wanted}
    assert {name: t and (t.outcome if t.settled else "partial") for name, t in found.items()} == wanted


def test_only_a_case_that_the_file_surely_lacks_is_given_the_nearest_names():
    names = ["", "lockout", "filtered", "lokout"]
    assert FileResults([seen({"lockout": "pass"}, ["filtered"])], Pytest(), "test_a.py").unmatched(names) == {
        "lokout": ["lockout"]
    }
    assert FileResults([seen({"lockout": "pass"}, [Expected("", 2)])], Pytest(), "test_a.py").unmatched(names) == {}
    assert FileResults([seen({"": "error"})], Pytest(), "test_a.py").unmatched(names) == {}
