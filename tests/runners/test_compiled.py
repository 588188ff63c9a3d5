"""Rust's unit and doc tests, CMake projects, and the `build` that keeps an old binary from proving anything."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runners import suites
from tests.runners.support import agree, expand, labels_after, observed, record, set_up
from tests.tools import leave_out

TEST = "#[cfg(test)]\nmod tests {{\n    #[test]\n    fn {}() {{ {} }}\n}}\n"
EXAMPLE = "/// ```\n/// assert_eq!(core_lib::grow(), 2);\n/// ```\npub fn grow() -> u8 { 2 }\n"


def manifest(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["core", "app"]\nresolver = "2"\n',
    "core/Cargo.toml": manifest("core-lib"),
    "core/src/lib.rs": f'mod deep;\n#[path = "elsewhere.rs"]\nmod moved;\n{EXAMPLE}{TEST.format("grows", "")}',
    "core/src/deep/mod.rs": TEST.format("grows", ""),
    "core/src/elsewhere.rs": TEST.format("grows", 'assert!(std::env::var("BREAK").is_err());'),
    "app/Cargo.toml": manifest("app", '[dependencies]\ncore-lib = { path = "../core" }\n[lib]\ndoctest = false\n'),
    "app/src/lib.rs": TEST.format("grows", "core_lib::grow();"),
}


@pytest.mark.parametrize("runner", ["crate", "nextest"])
def test_unit_and_doc_tests_belong_to_the_files_that_declare_them(repo, install, runner):
    install(*suites.ALL[runner].needs)
    expected = expand(
        {
            "core/src/lib.rs": {"tests::grows": "pass", "grow": "pass", "": "pass"},
            "core/src/deep/mod.rs": {"tests::grows": "pass"},
            "core/src/elsewhere.rs": {"tests::grows": "fail"},
            "app/src/lib.rs": {"": "pass"},
        }
    )
    set_up(repo, runner, WORKSPACE, expected).cli("run", expect=10, env={"BREAK": "1"})
    agree(repo, expected)
    for claim_id in ("c1", "c3") if runner == "crate" else ("c3",):
        labels_after(repo, f'{repo.verdict(claim_id)["reproduce"]} > "$RAN" 2>&1')
        assert "1 passed" in (repo.outside / "ran").read_text()

    files = observed(repo, runner).files
    assert "core/src/deep/mod.rs" in files["app/src/lib.rs"].loaded
    assert "app/src/lib.rs" not in files["core/src/lib.rs"].loaded


GOOGLETEST = """#include <gtest/gtest.h>
TEST(Door, Opens) {}
TEST(Window, Opens) { GTEST_SKIP() << "painted shut"; }
TEST(Door, DISABLED_Locks) {}
TEST(Door, Jams) { EXPECT_EQ(1, 2); }
struct Sized : testing::TestWithParam<int> {};
TEST_P(Sized, Fits) {}
INSTANTIATE_TEST_SUITE_P(Small, Sized, testing::Values(1, 2));
template <class T> struct Typed : testing::Test {};
using Kinds = testing::Types<int, char>;
TYPED_TEST_SUITE(Typed, Kinds);
TYPED_TEST(Typed, Holds) {}
"""
GOOGLETEST_LISTS = """cmake_minimum_required(VERSION 3.20)
project(demo CXX)
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(doors tests/door_test.cc)
target_link_libraries(doors GTest::gtest_main)
"""


def test_googletest_instances_count_as_parameters_under_a_users_own_runner(repo, install):
    install("c++")
    if not Path("/usr/include/gtest").is_dir():
        leave_out("GoogleTest is not installed")
    program, report = repo.outside / "doors", repo.outside / "doors.xml"
    command = json.dumps([str(program), "--gtest_output=xml:{report}"])
    config = f'[runners.own]\ntests = ["*.cc"]\nformat = "junit"\ncommand = {command}\n'
    names = ["Sized.Fits", "Typed.Holds", "Small/Sized.Fits/1", "Typed/1.Holds", "Door.Jams"]
    set_up(repo, config, {"door_test.cc": GOOGLETEST}, [f"door_test.cc::{name}" for name in names])
    subprocess.run(["c++", "door_test.cc", "-lgtest_main", "-lgtest", "-o", program], cwd=repo.root, check=True)

    def states_after_recording(pattern):
        (repo.root / ".evidence/ledger.json").unlink(missing_ok=True)
        words = [program, f"--gtest_filter={pattern}", f"--gtest_output=xml:{report}"]
        subprocess.run(words, check=True)
        record(repo, "own", report.read_text(), 0)
        return list(repo.states().values())

    repo.cli("run", expect=10)
    assert list(repo.states().values()) == ["proven", "proven", "proven", "proven", "failing"]
    assert states_after_recording("-*Jams") == ["proven", "proven", "proven", "proven", "not_run"]
    assert states_after_recording("*/1*") == ["not_run", "not_run", "proven", "proven", "not_run"]


def test_googletest_by_program_and_by_discovered_case(repo, install):
    install("cmake", "c++")
    if not Path("/usr/include/gtest").is_dir():
        leave_out("GoogleTest is not installed")
    cases = {"Door.Opens": "pass", "Window.Opens": "skip", "Opens": "skip", "Door.DISABLED_Locks": "skip"}
    cases |= {"Door.Jams": "fail", "Sized.Fits": "pass", "Small/Sized.Fits/1": "pass", "Typed.Holds": "pass"}
    expected = expand({"tests/door_test.cc": cases | {"Typed/0.Holds": "pass", "": "fail"}})
    set_up(repo, "ctest", {"tests/door_test.cc": GOOGLETEST}, expected)
    for adding in ("add_test(NAME all COMMAND doors)", "gtest_discover_tests(doors)"):
        (repo.root / ".evidence/ledger.json").unlink(missing_ok=True)
        repo.commit({"CMakeLists.txt": f"{GOOGLETEST_LISTS}{adding}\n"})
        repo.cli("run", expect=10)
        agree(repo, expected)
        assert repo.rows()["ctest:tests/door_test.cc"]["counts"] == {"passed": 5, "failed": 1, "skipped": 2}
        assert "painted shut" in repo.verdict("c1")["detail"]
        assert "Door.Opens, Window.Opens" in repo.verdict("c2")["detail"]


def test_a_plain_program_is_one_test_and_a_build_that_fails_proves_nothing(repo, install):
    install("cmake", "cc")
    lists = suites.CMAKE_LISTS.replace("add_test(NAME alone COMMAND good only)\n", "")
    files = {"CMakeLists.txt": lists, "tests/plain.c": "int main(void) { return 0; }\n"}
    set_up(repo, "ctest", files, ["tests/plain.c", "tests/plain.c::plain_all"]).cli("run")
    assert repo.states() == {"c0": "proven", "c1": "proven"}
    repo.commit({"tests/plain.c": f"#error broken\n{files['tests/plain.c']}"})
    assert "#error broken" in repo.cli("run", expect=10).out
    assert repo.states() == {"c0": "failing", "c1": "failing"}


def test_a_raw_ctest_report_is_read_by_what_its_programs_printed(repo):
    set_up(repo, "ctest", dict([suites.CTEST.good]), [f"tests/good.c::{name}" for name in ("first", "later")])
    printed = "good.c:1:first:PASS\ngood.c:2:second:PASS\ngood.c:3:later:IGNORE\n"
    program = f'<testcase name="x" status="run"><system-out>{printed}</system-out></testcase>'
    record(repo, "ctest", f"<testsuite>{program}</testsuite>", 0)
    assert repo.states() == {"c0": "proven", "c1": "not_run"}


def test_any_runner_builds_first(repo):
    python = json.dumps(sys.executable)
    config = f"""[runners.own]
tests = ["t/*.t"]
format = "tap"
build = [{python}, "make.py"]
command = [{python}, "build/made.py"]
"""
    make = """import os
os.makedirs("build", exist_ok=True)
open("build/made.py", "w").write("print('1..1'); print('ok 1 - a')")
"""
    set_up(repo, config, {"t/a.t": "", "make.py": make, ".gitignore": "build/\n"}, ["t/a.t"]).cli("run")
    assert repo.state("c0") == "proven"
    repo.commit({"make.py": "raise SystemExit(3)\n"})
    assert "its build failed" in repo.cli("run", expect=10).out
    assert repo.state("c0") == "failing"
