"""`run` on the sample suites whose own reports look greener than the run was."""

import json

import pytest

from tests.runners import suites
from tests.runners.support import agree, expand, labels_after, sample_project, set_up

JS = {"": "fail", "ok": "pass", "todo": "skip", "xfail": "skip", "xpass": "fail", "flaky": "flaky", "user": "pass"}
UNLOADED = {"odd/import.test.js": {"": "error"}}
NODE = {
    "test/login.test.mjs": {"": "fail", "ok": "pass", "todo failing": "skip", "empty suite": None, "user": "pass"}
    | {"parent fails after child": "fail", "child": "pass", "skipped suite > never": "skip"},
    "test/sub/other.test.mjs": {"": "pass"},
    "odd/empty.test.mjs": {"": "skip"},
    "odd/exit0.test.mjs": {"": "error", "a": "pass", "b": "error", "c": "error"},
    "odd/hook.test.mjs": {"": "fail", "a": "error"},
    "odd/import.test.mjs": {"": "fail"},
}
NODE_FILTERED = {"test/login.test.mjs": {"": "partial", "deep": "pass"}, "test/sub/other.test.mjs": {"": None}}
ONLY_DEEP = ["--test-name-pattern=^deep$", "test/login.test.mjs", "test/sub/other.test.mjs"]
GO = {
    "auth/login_test.go": {"": "fail", "TestOK": "pass", "TestAllSubsSkipped": "skip"},
    "exit0/x_test.go": {"": "error", "TestA": "pass", "TestB": "error"},
    "mainfail/x_test.go": {"": "error", "TestA": "error"},
    "broken/x_test.go": {"": "error"},
}

# The sample, its preset, the programs that it needs, the runner's arguments, and what really happens.
RUNS = {
    "nextest": (
        "cargo",
        "nextest",
        ["cargo-nextest"],
        ["-P", "ci"],
        {"tests/zcrash.rs": {"a": "pass", "b": "error"}, "tests/login.rs": {"flaky": "flaky", "ignored": "skip"}},
    ),
    "go": ("go-test", "go", ["go"], [], GO),
    "go, no subtest": (
        "go-test",
        "go",
        ["go"],
        ["./auth", "-run", "^TestTable$/^nope$"],
        {"auth/login_test.go": {"": "partial", "TestTable": "partial"}},
    ),
    "jest": (
        "jest",
        "jest",
        ["jest"],
        ["-i", "tests/", "odd/import", "odd/hook"],
        {"tests/login.test.js": JS, "odd/hook.test.js": {"": "error", "a": "error"}, **UNLOADED},
    ),
    "mocha": (
        "mocha",
        "mocha",
        ["jest"],
        [],
        {"test/login.spec.js": {"skipped": "skip", "pending": "skip", "flaky": "flaky", "never": "fail"}},
    ),
    "node": ("node-test", "node", ["node"], [], NODE),
    "node, filtered": ("node-test", "node", ["node"], ONLY_DEEP, NODE_FILTERED),
    "newest node": ("node-test", "node", ["node-newest"], [], NODE | {"odd/xfail.test.mjs": {"": "skip"}}),
    "newest node, filtered": ("node-test", "node", ["node-newest"], ONLY_DEEP, NODE_FILTERED),
    "playwright": (
        "playwright",
        "playwright",
        ["jest"],
        [],
        {
            "e2e/login.spec.js": {"xfail": "skip", "flaky": "flaky", "fixme": "skip"},
            "e2e/sub/other.spec.js": {"": "pass"},
        },
    ),
    "playwright, stopped": (
        "playwright",
        "playwright",
        ["jest"],
        ["-x", "--retries=0"],
        {"e2e/login.spec.js": {"": "fail", "ok": "pass", "flaky": None}},
    ),
    "vitest": (
        "vitest",
        "vitest",
        ["jest"],
        ["tests", "odd/import", "odd/hook"],
        {
            "tests/login.test.js": JS | {"dup": "fail"},
            "odd/hook.test.js": {"b > a": "error", "c > a": "error"},
            **UNLOADED,
        },
    ),
    "vitest, bail": (
        "vitest",
        "vitest",
        ["jest"],
        ["tests/login.test.js", "--bail=1"],
        {"tests/login.test.js": {"": "fail", "ok": "pass", "flaky": None, "user > ok": None}},
    ),
    "vitest, unhandled": (
        "vitest",
        "vitest",
        ["jest"],
        ["odd/unhandled", "odd/import"],
        {"odd/unhandled.test.js": {"": "error"}},
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_run_records_what_really_happened(repo, install, name):
    sample, runner, needs, arguments, by_file = RUNS[name]
    install(*needs)
    sample_project(repo, sample, runner, expand(by_file))
    repo.cli("run", "--", *arguments, expect=None)
    agree(repo, expand(by_file))


def test_a_filter_given_to_run_keeps_a_table_of_unknown_length_from_being_proven(repo, install):
    install("go")
    source = """package demo

import ("strings"; "testing")

func TestTable(t *testing.T) {
	for _, name := range strings.Fields("a b") {
		t.Run(name, func(t *testing.T) {})
	}
}
"""
    files = {"go.mod": suites.GO.files["go.mod"], "a_test.go": source}
    set_up(repo, "go", files, ["a_test.go", "a_test.go::TestTable", "a_test.go::TestTable/a"])
    repo.cli("run", "--", "-run", "TestTable/a")
    assert repo.states() == {"c0": "not_run", "c1": "not_run", "c2": "proven"}
    repo.cli("run", "--", "-timeout", "1m")
    assert set(repo.states().values()) == {"proven"}


NODE_HEADER = "const { test } = require('node:test');\n"
FLOOR = {
    "jest": {"collectCoverage": True, "coverageReporters": [], "coverageThreshold": {"global": {"functions": 100}}}
}
# The preset, its arguments, its files, and what the first of them gets.
ODDITIES = {
    "node exits at once": ("node", [], {"a.test.js": NODE_HEADER + "test('a', () => process.exit(0));"}, "error"),
    "jest misses a coverage floor": (
        "jest",
        [],
        {
            "a.test.js": "test('a', () => { require('./b'); });",
            "b.js": "exports.f = () => 1;",
            "package.json": json.dumps(FLOOR),
        },
        "pass",
    ),
    "jest has a test marked only": (
        "jest",
        [],
        {"a.test.js": "test.only('a', () => {}); test('b', () => {});", "package.json": "{}"},
        "partial",
    ),
    "vitest skips at run time": (
        "vitest",
        ["--globals"],
        {"a.test.js": "test('a', () => {}); test('b', (c) => c.skip());"},
        "pass",
    ),
    "mocha runs in parallel": (
        "mocha",
        ["--parallel", "--jobs=2"],
        {"test/a.js": "describe('a', () => { it('b', () => {}); it('c'); });"},
        "pass",
    ),
    "bats fails to tear a file down": (
        "bats",
        [],
        {"a.bats": 'teardown_file() {\n false\n}\n@test "a" {\n true\n}\n'},
        "fail",
    ),
}


@pytest.mark.parametrize("name", ODDITIES)
def test_run_sees_through_an_oddity(repo, install, name):
    runner, arguments, files, word = ODDITIES[name]
    install(*suites.ALL[runner].needs)
    path = next(iter(files))
    set_up(repo, runner, files, [path])
    repo.cli("run", "--", *arguments, expect=None)
    agree(repo, {path: word})


@pytest.mark.parametrize("suite", [suites.VITEST, suites.PLAYWRIGHT], ids=["vitest", "playwright"])
def test_a_rerun_leaves_out_a_file_whose_path_contains_its_own(repo, install, suite):
    install("jest")
    path, source = suite.good
    files = suite.files | {path: source, f"{path.partition('/')[0]}/old/{path}": suite.bad[1]}
    set_up(repo, suite.runner, files, [path])
    assert labels_after(repo, repo.verdict("c0")["reproduce"]) == ["first", "odd"]


def test_python_javascript_and_go_publish_one_current_site(repo, install):
    install("go", "node")
    parts = {
        "api/tests/test_login.py": "def test_lockout():\n    pass\n",
        f"web/{suites.NODE.good[0]}": suites.NODE.good[1],
        f"gateway/{suites.GO.good[0]}": suites.GO.good[1],
    }
    config = 'skips = "allow"\n'
    config += '[runners.pytest]\nroot = "api"\n[runners.node]\nroot = "web"\n[runners.go]\nroot = "gateway"\n'
    set_up(repo, config, parts | {f"gateway/{path}": text for path, text in suites.GO.files.items()}, parts)
    results, artifact, site = (repo.outside / name for name in ("results", "artifact", "site"))

    repo.cli("run", "--out", results)
    repo.cli("collect", "--out", artifact, results)
    repo.cli("generate", "site", "--from", artifact, "--out", site)

    evidence = json.loads((site / "evidence" / "evidence.json").read_bytes())
    assert evidence["state"] == "current"
    assert [claim["state"] for claim in evidence["report"]["claims"]] == ["proven"] * 3
    assert evidence["totals"]["runners"] == {"go": 1, "node": 1, "pytest": 1}
