"""No green for code that did not run."""

import json
import os
import shutil

import pytest

from tests.runners.support import record, seen, set_up
from tests.support import LOCKOUT, claim, junit

PASSING = "from app import LIMIT\n\n\ndef test_lockout():\n    assert LIMIT == 5\n"


def test_ignored_code_proves_nothing_unless_it_was_just_built_or_is_listed(project):
    project.commit({".gitignore": "dist\n__pycache__\n", "pytest.ini": "[pytest]\npythonpath = dist\n"})
    project.write("dist/auth.py", "LIMIT = 5\n")
    project.cli("run", expect=None)
    verdict = project.verdict()
    assert verdict["state"] == "not_run"
    assert "dist/auth.py" in verdict["detail"]
    for cure in ('build = ["cp", "src/auth.py", "dist"]', 'generated = ["dist"]'):
        project.commit({"evidence.toml": f"[runners.pytest]\n{cure}\n"})
        project.cli("run")
        assert project.state() == "proven"


def test_init_makes_a_build_of_a_pretest_script(repo):
    package = {"scripts": {"pretest": "cp src/a.js dist/", "test": "node --test"}}
    repo.commit(
        {"package.json": json.dumps(package), "test/a.test.js": 'import test from "node:test";\ntest("a", () => {});\n'}
    )
    repo.cli("init")
    assert 'build = ["npm", "run", "pretest"]' in repo.read("evidence.toml")


def test_one_differing_module_makes_its_whole_place_another_copy(project):
    project.claims(claim(implementation="src/app.py"))
    files = {"src/app.py": "from core import LIMIT\n", "src/core.py": "LIMIT = 5\n", "pytest.ini": "[pytest]\n"}
    project.commit(files | {"tests/test_login.py": PASSING})
    other = shutil.copytree(project.root / "src", project.outside / "src")
    project.commit({"src/core.py": "LIMIT = 50\n"})
    project.cli("run", env={"PYTHONPATH": str(other)}, expect=None)
    assert project.state() == "not_run"


def test_a_report_that_is_older_than_a_tracked_file_proves_nothing(project):
    report, stamp = project.outside / "junit.xml", project.outside / "stamp.json"
    report.write_text(junit({LOCKOUT: "pass"}))
    last_week = report.stat().st_mtime - 7 * 86_400
    os.utime(report, (last_week, last_week))
    project.cli("stamp", "--producer", "pytest", "--report", report, "--out", stamp)
    project.cli("record", f"pytest={report}", "--provenance", stamp)
    assert project.state() == "stale"

    # With its own job's stamp, its age says nothing.
    given = project.stamped(junit({LOCKOUT: "pass"}))
    os.utime(project.outside / "report.xml", (last_week, last_week))
    project.cli("record", *given)
    assert project.state() == "proven"


@pytest.mark.parametrize("name", ["pytest.toml", ".pytest.toml", ".pytest.ini"])
def test_pytests_own_settings_say_which_functions_are_tests(project, name):
    (project.root / "pytest.ini").unlink()
    setting = '["test_*", "check_*"]' if name.endswith(".toml") else "test_* check_*"
    project.claims(claim(test="tests/test_login.py"))
    tests = "def test_lockout(): ...\ndef check_reset(): assert 0\n"
    project.commit({name: f"[pytest]\npython_functions = {setting}\n", "tests/test_login.py": tests})
    project.record_junit()
    assert project.state() == "not_run"


@pytest.mark.parametrize(
    "tests",
    [
        "# evidence-proves: lockout\ndef test_lockout(): assert 0\ndef test_lockout(): assert 1\n",
        "# evidence-proves : lockout\ndef test_other(): assert 0\ndef test_lockout(): assert 1\n",
        "# evidence_proves: lockout\ndef test_other(): assert 0\ndef test_lockout(): assert 1\n",
        "# evidence-proves: other,\n#   lockout\ndef test_other(): assert 0\ndef test_lockout(): assert 1\n",
    ],
    ids=["shadowed", "spaced", "underscore", "wrapped"],
)
def test_no_link_is_dropped_in_silence(project, tests):
    project.claims(claim(), claim("other", test=None))
    project.commit({"tests/test_login.py": tests})
    project.cli("run", expect=None)
    assert project.state() in ("not_run", "failing")


def test_an_edit_to_a_section_that_is_not_utf8_is_seen(project):
    project.claims(claim(source="docs/security.md#lockout"))
    project.commit({"docs/security.md": b"# Lockout\n\nWait \xbd hour.\n"})
    project.record_junit()
    project.commit({"docs/security.md": b"# Lockout\n\nWait \xbc hour.\n"})
    assert project.state() == "stale"


@pytest.mark.parametrize("change", [lambda file: file.write_text("failed"), lambda file: file.unlink()])
def test_a_sign_off_needs_its_attachment_as_it_was(project, change):
    project.claims(claim(test="checks/lock.md"))
    project.commit({"checks/lock.md": "1. Try.\n"})
    (project.outside / "log.txt").write_text("passed")
    project.cli("sign-off", "checks/lock.md", "--outcome", "pass", "--attach", project.outside / "log.txt")
    project.commit()
    assert project.state() == "proven"
    change(next((project.root / ".evidence/sign-offs").rglob("*log.txt")))
    project.commit()
    assert project.state() == "stale"


def test_a_typed_google_test_fails_if_one_of_its_types_does(repo):
    config = '[runners.gtest]\ntests = ["*.cpp"]\ncommand = ["./tests"]\nformat = "junit"\n'
    source = "TYPED_TEST(Box, Grows) {}\nTYPED_TEST(Box, Shrinks) {}\n"
    set_up(repo, config, {"box.cpp": source}, ["box.cpp::Box.Grows", "box.cpp::Box.Shrinks"])
    cases = "".join(
        f'<testcase name="{name}" classname="Box/{kind}" file="box.cpp">'
        f"{'<failure/>' if (name, kind) == ('Grows', 1) else ''}</testcase>"
        for kind in (0, 1)
        for name in ("Grows", "Shrinks")
    )
    record(repo, "gtest", f"<testsuites><testsuite>{cases}</testsuite></testsuites>", 1)
    assert repo.states() == {"c0": "failing", "c1": "proven"}, seen(repo)
