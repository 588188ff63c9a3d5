"""A runner that evidence.toml defines with no code."""

import json
import re
import shutil
import sys

import pytest
import yaml

from tests.runners.support import SAMPLES, agree, record, set_up

PYTHON = json.dumps(sys.executable)
TAP_RUNNER = f"""[runners.scripts]
tests = ["t/*.t"]
format = "tap"
command = [{PYTHON}, "{{path}}"]
reproduce = ["python", "{{path}}", "--only", "{{case}}"]
"""
JUNIT_RUNNER = '[runners.checks]\ntests = ["checks/**/*.ex"]\nformat = "junit"\n'


def prints(text):
    return f"print({text!r})\n"


def test_a_command_with_a_path_is_run_for_each_file_and_its_cases_are_that_files(repo):
    same = prints("1..2\nok 1 - first\nok 2")
    files = {"t/a b.t": same, "t/same.t": same, "t/bad.t": prints("not ok 1 - first\n1..1"), "t/no.t": prints("1..0")}
    set_up(repo, TAP_RUNNER, files, ["t/a b.t::first", "t/same.t", "t/bad.t::first", "t/no.t"])
    repo.cli("run", "--out", repo.outside / "results", expect=10)
    repo.cli("collect", "--out", repo.outside / "artifact", repo.outside / "results")
    rows = json.loads((repo.outside / "artifact/ledger.json").read_bytes())["executions"]
    repo.cli("run", expect=10)
    assert repo.states() == {"c0": "proven", "c1": "proven", "c2": "failing", "c3": "not_run"}
    assert {row["test"]: row["outcome"] for row in rows} == repo.outcomes()
    assert repo.verdict("c0")["reproduce"] == "python 't/a b.t' --only first"
    assert repo.verdict("c1")["reproduce"] == "python t/same.t"


@pytest.mark.parametrize(
    "script", [prints("1..2\nok 1"), prints("1..1\nok 1") + "exit(3)", prints("1..2\nok 1\nBail out!"), "pass"]
)
def test_a_script_that_dies_takes_down_its_own_green_and_no_other(repo, script):
    good = prints("1..1\nok 1")
    set_up(repo, TAP_RUNNER, {"t/a.t": good, "t/b.t": good}, ["t/a.t", "t/b.t"])
    repo.cli("run")
    repo.commit({"t/a.t": script})
    repo.cli("run", expect=10)
    assert repo.states() == {"c0": "failing", "c1": "proven"}


@pytest.mark.parametrize(
    ("listing", "instances", "state"),
    [
        ("TYPED_TEST_SUITE(Box, Elsewhere);", ["Box/0"], "proven"),
        ("TYPED_TEST_SUITE(Box, testing::Types<int, Pair<a, b>>);", ["Box/int", "Box/pair"], "proven"),
        ("typedef ::testing::Types<int, char> Kinds; TYPED_TEST_SUITE(Box, Kinds);", ["Box/0"], "not_run"),
        ("INSTANTIATE_TYPED_TEST_SUITE_P(A,Box,X); INSTANTIATE_TYPED_TEST_SUITE_P(B,Box,X);", ["A/Box/0"], "not_run"),
        ("// TYPED_TEST_SUITE(Box, testing::Types<int, char>);", ["Box/0"], "proven"),
    ],
)
def test_a_typed_googletest_needs_every_type_that_its_source_lists(repo, listing, instances, state):
    files = {"Box.cc": f"{listing}\nTYPED_TEST(Box, Grows) {{}}\n", "other.cc": "TEST(Bag, Grows) {}\n"}
    set_up(repo, '[runners.own]\ntests = ["*.cc"]\nformat = "junit"\n', files, ["Box.cc::Box.Grows"])
    cases = "".join(f'<testcase classname="{instance}" name="Grows"/>' for instance in instances)
    record(repo, "own", f"<testsuite>{cases}</testsuite>", 0)
    assert repo.state("c0") == state


def test_a_missing_grammar_stops_a_recording_and_says_what_to_do(repo, monkeypatch):
    set_up(repo, "jest", {"a.test.js": "test('a', () => {})\n"}, ["a.test.js"])
    stamped = repo.stamped('<testsuite><testcase name="a" file="a.test.js"/></testsuite>', runner="jest")
    monkeypatch.setitem(sys.modules, "tree_sitter_typescript", None)
    assert "Install evidence-site again" in repo.cli("record", *stamped, expect=12).err
    repo.cli("collect", "--out", repo.outside / "artifact", *stamped, expect=12)
    assert not (repo.root / ".evidence/ledger.json").exists()


def test_a_pytest_outcome_that_a_plugin_invented_is_no_pass(repo):
    plugin = (
        "import pytest\n@pytest.hookimpl(hookwrapper=True, trylast=True)\ndef pytest_runtest_makereport(call):\n"
        "    report = (yield).get_result()\n    if call.when == 'call':\n        report.outcome = 'ignored'\n"
    )
    set_up(repo, "pytest", {"conftest.py": plugin, "test_a.py": "def test_a():\n    assert 1 == 2\n"}, ["test_a.py"])
    repo.cli("run", expect=10)
    assert "'ignored'" in repo.verdict("c0")["detail"]


def test_a_report_that_cannot_show_a_whole_file_proves_its_cases_and_says_what_would_settle_it(repo):
    set_up(repo, JUNIT_RUNNER, {"checks/login.ex": ""}, ["checks/login.ex", "checks/login.ex::locks"])
    record(repo, "checks", '<testsuite><testcase name="locks" file="checks/login.ex:7"/></testsuite>', 0)
    assert repo.states() == {"c0": "not_run", "c1": "proven"}
    assert "FILE::CASE" in repo.verdict("c0")["detail"]


@pytest.mark.parametrize(
    "case",
    [
        '<testcase classname="checks.auth.login" name="locks"/>',
        '<testcase classname="checks.auth.login.LoginTest" name="locks"/>',
        '<testcase classname="auth\\login.ex" name="locks"/>',
        '<testsuite name="login"><testcase classname="Whatever" name="locks"/></testsuite>',
        '<testcase classname="Whatever" name="locks"/>',
    ],
)
def test_a_case_with_no_file_is_found_by_its_class_its_suite_or_its_name_in_the_source(repo, case):
    files = {"checks/auth/login.ex": 'test "locks" do', "checks/other.ex": 'test "unlocks" do'}
    set_up(repo, JUNIT_RUNNER, files, ["checks/auth/login.ex::locks"])
    record(repo, "checks", f"<testsuite>{case}</testsuite>", 0)
    assert repo.state("c0") == "proven"


def test_a_failure_with_no_file_keeps_the_other_files_from_passing_whole(repo):
    cases = '<testcase name="a" file="checks/a.ex"/><testcase classname="Made" name="up"><failure/></testcase>'
    command = f"command = [{PYTHON}, 'checks.py']\n"
    files = {"checks/a.ex": "", "checks/b.ex": "", "checks.py": prints(f"<testsuite>{cases}</testsuite>")}
    set_up(repo, JUNIT_RUNNER + command, files, ["checks/a.ex", "checks/a.ex::a"])
    repo.cli("run", expect=10)
    assert repo.states() == {"c0": "not_run", "c1": "proven"}


def test_ctest_names_its_tests_like_their_files(repo):
    files = {f"checks/{name}.ex": "" for name in ("ok", "missing_binary")}
    set_up(repo, JUNIT_RUNNER, files, files)
    record(repo, "checks", (SAMPLES / "ctest/missing.xml").read_bytes(), 8)
    agree(repo, {"checks/ok.ex": "error", "checks/missing_binary.ex": "skip"})


@pytest.mark.parametrize(("runner", "path"), [("pytest", "tests/test_a.py"), ("jest", "a.test.js"), ("bats", "a.bats")])
def test_any_preset_reads_the_format_that_it_is_given(repo, runner, path):
    set_up(repo, f'[runners.{runner}]\nformat = "ctrf"\n', {path: "\n"}, [f"{path}::test_a"])
    test = {"name": f"{path}::test_a" if runner == "pytest" else "test_a", "status": "failed", "filePath": path}
    record(repo, runner, json.dumps({"results": {"tests": [test]}}), 1)
    assert repo.state("c0") == "failing"


@pytest.mark.parametrize("runner", ["go", "jest", "bats", "dotnet", "maven", "nextest", "rspec", "phpunit"])
def test_a_runner_that_is_not_installed_says_so_and_changes_no_row(repo, runner, monkeypatch):
    set_up(repo, runner)
    (repo.outside / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(repo.outside))
    assert "not installed" in repo.cli("run", runner, expect=12).err
    assert repo.git("status", "--porcelain") == ""


def test_a_case_with_no_name_and_no_result_is_no_pass(repo):
    set_up(repo, JUNIT_RUNNER, {"checks/a.ex": ""}, ["checks/a.ex"])
    record(repo, "checks", '<testsuite><testcase time="0.0"/></testsuite>', 0)
    assert repo.state("c0") == "not_run"


@pytest.mark.parametrize(("version", "option"), [("9.6.7", "--do-not-cache-result"), ("13.3.0", "--cache-directory")])
def test_phpunit_gets_only_the_cache_option_that_its_version_accepts(repo, version, option):
    script = f'#!/bin/sh\necho "PHPUnit {version} by its authors"\necho "$@" >> {repo.outside}/words\n'
    repo.write("vendor/bin/phpunit", script).chmod(0o755)
    set_up(repo, "phpunit", {"ATest.php": ""}).cli("run", "phpunit", expect=10)
    assert re.findall(r"--[a-z-]*cache[a-z-]*", (repo.outside / "words").read_text()) == [option]


def test_setup_node_is_told_not_to_look_for_a_lock_file_to_cache(repo):
    set_up(repo, "jest", {"web/package.json": '{"packageManager": "npm@11.0.0"}', "web/a.test.js": ""})
    repo.cli("init", "--github", "--source", "./tool")
    [workflow] = repo.root.glob(".github/workflows/*")
    steps = (step for job in yaml.safe_load(workflow.read_text())["jobs"].values() for step in job["steps"])
    [node] = (step for step in steps if "setup-node" in step.get("uses", ""))
    assert node["with"]["package-manager-cache"] == "false"
