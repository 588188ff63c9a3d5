"""Options with which a runner tests what was built or installed earlier. The programs here only note their words."""

import os

import pytest

from tests.runners.support import set_up

JAVA = "package demo; class AppTest { @Test void locks() {} }"
TESTS = {
    "dotnet": {"LoginTests.cs": "class LoginTests { [Fact] void Locks() {} }"},
    "maven": {"src/test/java/demo/AppTest.java": JAVA},
    "gradle": {"src/test/java/demo/AppTest.java": JAVA},
    "nextest": {"tests/a.rs": "#[test] fn a() {}", "Cargo.toml": '[package]\nname = "a"\n'},
}


@pytest.fixture
def started(repo, monkeypatch):
    """The words with which the runner was started, if it was."""
    programs, log = repo.outside / "bin", repo.outside / "words"
    programs.mkdir()
    for name in ("dotnet", "mvn", "gradle", "cargo", "cargo-nextest"):
        (programs / name).write_text(f'#!/bin/sh\n[ "$1" = --version ] || echo "$@" >{log}\n[ ! -f act ] || sh act\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    return lambda: log.read_text().split() if log.exists() else None


def run(repo, runner, words, settings=""):
    set_up(repo, f"[runners.{runner}]\n{settings}\n", TESTS[runner], list(TESTS[runner])[:1])
    return repo.cli("run", "--", *words.split(), expect=10).out


@pytest.mark.parametrize(
    ("runner", "words"),
    [
        ("dotnet", "-p:VSTestNoBuild=true"),
        ("dotnet", "/p:buildprojectreferences=False"),
        ("dotnet", "bin/Debug/Login.Tests.dll"),
        ("maven", "-Dmaven.main.skip"),
        ("gradle", "-x :core:compileJava"),
        ("gradle", "--exclude-task=testClasses"),
        ("gradle", "--no-rebuild"),
        ("nextest", "--archive-file=tests.tar.zst"),
    ],
)
def test_a_runner_that_would_skip_its_build_does_not_start(repo, started, runner, words):
    assert f"could not start: with `{words}` it would test an earlier build" in run(repo, runner, words)
    assert started() is None
    assert repo.state("c0") == "failing"


@pytest.mark.parametrize(
    ("runner", "words", "settings"),
    [
        ("maven", "-Dmaven.main.skip=false", ""),
        ("gradle", "-x javadoc --tests Sub-a", ""),
        ("gradle", "-x compileJava", 'build = ["true"]'),
        ("dotnet", "--no-build", 'build = ["true"]'),
    ],
)
def test_other_words_and_a_runner_with_a_build_are_left_alone(repo, started, runner, words, settings):
    run(repo, runner, words, settings)
    assert words in " ".join(started())


def test_dotnet_builds_although_it_is_told_not_to(repo, started):
    run(repo, "dotnet", "--no-build -c Release")
    assert "--no-build" not in started()
    assert started()[-2:] == ["-c", "Release"]


def test_maven_compiles_before_a_goal_that_is_named_by_itself(repo, started):
    run(repo, "maven", "", 'command = ["mvn", "surefire:test"]')
    assert started()[:2] == ["test-compile", "surefire:test"]


@pytest.mark.parametrize(
    ("class_path", "state"),
    [
        ("/m2/org/demo/core/1/core-1.jar", "not_run"),
        ("$PWD/core/target/classes", "proven"),
        ("$PWD/core/target/classes:/m2/org/demo/core/0.9/core-0.9.jar", "proven"),
        ("/m2/org/other/core/1/core-1.jar", "proven"),
    ],
)
def test_a_module_from_mavens_local_repository_proves_nothing_about_the_checkouts(repo, started, class_path, state):
    test, folder = "app/src/test/java/demo/AppTest.java", "app/target/surefire-reports"
    report = (
        f'<testsuite><properties><property name="surefire.test.class.path" value="{class_path}"/></properties>'
        '<testcase classname="demo.AppTest" name="locks"/></testsuite>'
    )
    files = {
        "core/pom.xml": "<project><parent><groupId>org.demo</groupId></parent><artifactId>core</artifactId></project>",
        "core/Login.java": "",
        "app/pom.xml": "<not xml",
        test: JAVA,
        "act": f"mkdir -p {folder}\ncat >{folder}/TEST-a.xml <<END\n{report}\nEND",
        ".gitignore": "target/\n",
    }
    set_up(repo, "maven", files)
    repo.claims({"id": "core", "claim": "It locks", "status": "guaranteed", "implementation": "core", "test": test})
    repo.commit()
    said = repo.cli("run", "--", "-pl", "app").out
    assert repo.state("core") == state
    assert ("Maven took core from its local repository" in said) == (state == "not_run")
