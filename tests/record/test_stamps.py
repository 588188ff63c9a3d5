# evidence-covers: stamp record
"""Stamps, and what `record` refuses."""

import json

import pytest

from tests.support import LEDGER, LOCKOUT, junit

GREEN = junit({LOCKOUT: "pass"})


def refused(repo, *words, expect=10):
    """The message, once it is seen that nothing was written."""
    before = repo.rows()
    done = repo.cli("record", *words, "--run-record", repo.outside / "run.json", expect=expect)
    assert (repo.rows(), (repo.outside / "run.json").exists(), done.out) == (before, False, "")
    return done.err


def test_no_report(proven):
    assert "No report" in refused(proven, expect=12)
    assert "gone.xml: no such file" in refused(proven, "gone.xml", expect=12)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", ":1: the report is empty"),
        ("\n\n" + GREEN[:-30], ":3: malformed or truncated"),
        ("<html/>", "not a JUnit"),
        (junit({}), "no test results"),
    ],
)
def test_a_bad_report_is_refused_with_the_good_ones_beside_it(project, content, said):
    message = refused(project, *project.stamped(GREEN), *project.stamped(content, name="bad.xml"))
    assert "bad.xml" in message
    assert said in message


def test_forbidden_characters_and_odd_durations_are_not_malformed(project):
    project.cli(
        "record",
        *project.stamped(GREEN.replace('time="0.01">', 'time="NaN"><system-out>\x00\x1b[1m&#27;&#0;</system-out>')),
    )
    assert project.state() == "proven"


def test_a_stamp_of_another_commit(project):
    arguments = project.stamped(GREEN)
    project.commit()
    assert "this stamp is of commit" in refused(project, *arguments)


def test_a_stamp_of_another_report(project):
    arguments = project.stamped(junit({LOCKOUT: "fail"}))
    (project.outside / "report.xml").write_text(GREEN)
    assert "another report" in refused(project, *arguments)


def test_a_stamp_for_a_report_not_given(project):
    assert "not given" in refused(project, *project.stamped(GREEN), *project.stamped(GREEN + "\n", name="2.xml")[1:])


def test_a_stamp_of_another_runner(project):
    report, _, stamp = project.stamped(GREEN, runner="suite")
    assert "a stamp of suite" in refused(project, report.replace("suite=", "pytest="), "--provenance", stamp)
    assert "a stamp of suite" in refused(project, report, "--provenance", f"pytest={stamp}")


def test_a_stamp_that_names_no_report_is_for_ci_only(project):
    report, _, stamp = project.stamped(GREEN)
    stamp.write_text(json.dumps({"commit": project.head, "working_tree": "clean"}))
    for origin in ("local", "release"):
        assert "must name its report" in refused(project, report, "--provenance", stamp, "--origin", origin)
    project.cli("record", report, "--provenance", stamp, "--origin", "ci")
    assert (project.state(), "run" in project.verdict()["execution"]) == ("proven", False)


def test_a_ci_report_needs_a_stamp(project):
    assert "needs a stamp" in refused(project, project.stamped(GREEN)[0], "--origin", "ci")


def test_a_failing_exit_status_with_no_failure_turns_passes_into_errors(project):
    project.cli("record", *project.stamped(GREEN, "--exit-code", "2"))
    assert set(project.outcomes().values()) == {"error"}
    project.cli("record", *project.stamped(junit({LOCKOUT: "pass", f"{LOCKOUT}_2": "fail"}), "--exit-code", "1"))
    assert project.state() == "proven"


def test_an_edit_between_stamp_and_record_does_not_pass_for_what_ran(project):
    arguments = project.stamped(GREEN)
    project.write("tests/test_login.py", "def test_lockout(): assert False\n")
    project.cli("record", *arguments)
    assert project.state() == "stale"
    project.git("checkout", "--", "tests")
    assert project.state() == "proven"


def test_a_stamp_ignores_its_own_files_and_names_the_dirt(project):
    for path in ("one.xml", "two.xml", "logs/a.log", LEDGER):
        project.write(path, path)
    words = ("stamp", "--producer", "pytest", "--report", "one.xml", "two.xml", "--out", "stamp.json")
    assert project.ask(*words)["dirty"] == ["logs/a.log"]
    stamp = project.ask(*words, "--exclude", "logs/")
    assert (stamp["working_tree"], stamp["excluded"], len(stamp["reports"])) == (
        "clean",
        ["logs", "one.xml", "two.xml"],
        2,
    )


@pytest.mark.parametrize("excluded", ["*.log", ".", "src", "src/auth.py", "../elsewhere"])
def test_what_cannot_be_excluded(project, excluded):
    project.write("report.xml", GREEN)
    done = project.cli(
        "stamp", "--producer", "pytest", "--report", "report.xml", "--out", "s.json", "--exclude", excluded, expect=10
    )
    assert ("--exclude" in done.err, (project.root / "s.json").exists()) == (True, False)


def test_the_local_ledger_moves_no_verdict_and_dirties_nothing(project):
    record = project.record_junit(None, "--ledger", "local", "--run-record", project.outside / "run.json")
    assert (record["ledger"], project.state(), project.git("status", "--porcelain")) == ("local", "not_run", "")
    assert json.loads(project.read(".evidence/local/ledger.json"))["executions"] == record["executions"]
    assert json.loads((project.outside / "run.json").read_text()) == record


def test_no_output_replaces_a_file_of_another_kind(proven):
    arguments, receipt = proven.stamped(GREEN), proven.outside / "receipt.json"
    proven.cli("record", *arguments, "--receipt", receipt)
    proven.commit()
    kept = receipt.read_bytes()
    red = proven.stamped(junit({LOCKOUT: "fail"}))
    for path in (receipt, LEDGER, "src/auth.py", "src/auth.py/below", "docs", proven.outside / "report.xml"):
        proven.cli("record", *red, "--run-record", path, expect=10)
        proven.cli("stamp", "--producer", "pytest", "--report", proven.outside / "report.xml", "--out", path, expect=10)
    assert "is a file" in proven.cli("run", "--out", "src/auth.py", expect=10).err
    assert (proven.git("status", "--porcelain"), receipt.read_bytes()) == ("", kept)
