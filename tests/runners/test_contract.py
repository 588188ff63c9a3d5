"""The contract suite, with each real runner."""

import os
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from evidence_site.runners import presets
from evidence_site.testing import check_runner
from tests.runners import suites

SUITES = suites.ALL | {"newest node": replace(suites.NODE, needs=("node-newest",))}
SLOW = ("maven", "gradle", "dotnet", "playwright", "vitest")


@pytest.mark.parametrize("name", SUITES)
def test_a_real_runner_keeps_the_contract(repo, install, name):
    if name in SLOW and not os.environ.get("EVIDENCE_SITE_SLOW_RUNNERS"):
        pytest.skip("set EVIDENCE_SITE_SLOW_RUNNERS=1 to run it")
    install(*SUITES[name].needs)
    check_runner(SUITES[name], repo.root)
    # To Gradle an exit with status 0 is a skip. CTest shows only that a test is missing.
    # A bats test that kills its parent may still get its own result out, which leaves its file partial.
    states = {"gradle": ["not_run"], "ctest": ["not_run"], "bats": ["failing", "not_run"]}
    assert repo.state("crash") in states.get(name, ["failing"])


def test_the_contract_suite_notices_a_runner_that_hides_a_filter(repo, monkeypatch):
    monkeypatch.setattr(type(presets.load("unittest")), "locate", lambda *_: None)
    monkeypatch.setattr(type(presets.load("unittest")), "declared", lambda *_: [])
    with pytest.raises(AssertionError, match="after a filtered run"):
        check_runner(suites.UNITTEST, repo.root)


def test_every_built_in_runner_is_an_entry_point_and_has_a_sample():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    points = project["entry-points"][presets.GROUP]
    assert points == {name: "{0.__module__}:{0.__name__}".format(type(presets.load(name))) for name in presets.names()}
    # A script has no cases, and a procedure is never run.
    assert points.keys() - SUITES.keys() == {"suite", "manual"}
