"""What CI left out is not proven by an older row, and the gate says what the site says."""

import pytest

from tests.support import LOCKOUT, claim, junit

AUDIT = "tests/test_audit.py::test_log"
BOTH = {LOCKOUT: "pass", AUDIT: "pass"}
BASELINE = ".evidence/baseline.txt"


@pytest.fixture
def guarded(project):
    project.claims(claim(), claim("audit", test=AUDIT, implementation="src/audit.py"))
    project.commit({"tests/test_audit.py": "def test_log():\n    pass\n", "src/audit.py": ""})
    project.record_junit(BOTH)
    project.cli("check", "--baseline")
    project.commit()
    return project


def collected(repo):
    repo.cli("collect", "--out", repo.outside / "artifact", repo.outside / "results")
    return repo.outside / "artifact"


def published(repo, artifact):
    return repo.ask("generate", "site", "--from", artifact, "--out", repo.outside / "site")


@pytest.mark.parametrize(
    ("addopts", "arguments"), [("--ignore tests/test_audit.py", ()), ("", ("--", "-k", "not audit"))]
)
def test_a_guarantees_test_that_the_run_left_out_is_lost(guarded, addopts, arguments):
    guarded.commit({"pytest.ini": f"[pytest]\npythonpath = src\naddopts = {addopts}\n"})
    guarded.cli("run", "--out", guarded.outside / "results", *arguments)
    artifact = collected(guarded)
    assert guarded.ask("check", "--current", "--from", artifact, expect=10)["lost"] == ["audit"]
    assert guarded.states("--from", artifact) == {"lockout": "proven", "audit": "not_run"}
    evidence = published(guarded, artifact)
    assert evidence["state"] == "unknown"
    assert AUDIT in evidence["unconfirmed"][0]


def test_committed_rows_stay_for_a_runner_that_ci_is_not_expected_to_run(guarded):
    guarded.commit({"evidence.toml": "[ci]\nexpect = []\n[runners.pytest]\nsources = []\n"})
    assert guarded.state("audit", "--from", guarded.artifact()) == "inputs_unchanged"


@pytest.mark.parametrize("changes", [{}, {"src/auth.py": "LIMIT = 5  # as before\n"}])
def test_committed_rows_stay_for_tests_that_were_not_needed(guarded, changes):
    guarded.commit({"evidence.toml": "[runners.pytest]\nsources = []\nenvironment = []\n"})
    guarded.record_junit(BOTH)
    guarded.commit(changes)
    guarded.cli("run", "--needed", "--out", guarded.outside / "results")
    artifact = collected(guarded)
    guarded.cli("check", "--current", "--from", artifact)
    assert published(guarded, artifact)["state"] == "current"


@pytest.mark.parametrize("verdicts", ["run", "tracked"])
@pytest.mark.parametrize("stamps", [1, 2])
def test_a_shard_that_did_not_arrive_fails_the_gate(guarded, verdicts, stamps):
    guarded.commit({"evidence.toml": f'[site]\nverdicts = "{verdicts}"\n[runners.pytest]\nshards = 2\n'})
    for number in range(stamps):
        guarded.stamped(junit(BOTH), "--exit-code", 0, *["--exclude", "x"][: 2 * number], name=f"results/{number}.xml")
    artifact = collected(guarded)
    gate = guarded.ask("check", "--from", artifact, expect=10)
    assert gate["lost"] == ["lockout", "audit"]
    assert gate["absent"] == ["Results of pytest are absent: 1 of its 2 shards arrived."]
    assert published(guarded, artifact)["state"] == "unknown"


def test_only_the_same_run_again_replaces_results(guarded):
    results = guarded.outside / "results"
    guarded.commit({"tests/test_audit.py": "import os\n\n\ndef test_log():\n    assert os.environ.get('FIXED')\n"})
    guarded.cli("run", "--out", results, "--", "tests/test_audit.py", expect=10)
    guarded.cli("run", "--out", results, "--", "tests/test_login.py")
    assert guarded.states("--from", collected(guarded)) == {"lockout": "proven", "audit": "failing"}
    guarded.cli("run", "--out", results, "--", "tests/test_audit.py", env={"FIXED": "1"})
    assert published(guarded, collected(guarded))["state"] == "current"


def test_under_tracked_verdicts_the_gate_rests_on_the_committed_ledger(project):
    project.commit({"evidence.toml": '[site]\nverdicts = "tracked"\n', BASELINE: "+lockout\n"})
    assert project.ask("check", "--from", project.artifact(), expect=10)["lost"] == ["lockout"]


@pytest.mark.parametrize(("committed", "edited"), [("+lockout\n", "lockout\n"), ("", "+lockout\n")])
def test_an_uncommitted_baseline_guards_more_and_never_less(project, committed, edited):
    project.commit({BASELINE: committed})
    project.write(BASELINE, edited)
    assert project.ask("check", "--from", project.artifact({LOCKOUT: "fail"}), expect=10)["lost"] == ["lockout"]


def test_a_baseline_that_guards_nothing_does_not_pass(project):
    project.write(BASELINE, "+lockout\n")
    written = project.cli("check", "--baseline").out
    assert "No longer guarded\n  lockout" in written
    for said in (written, project.cli("check").out):
        assert "The gate guards nothing" in said
        assert "passes" not in said
