"""Reach by file, and how each runner tells a failed check from a crash."""

import pytest

from tests.runners import suites
from tests.runners.support import observed, set_up, tried

HEADERS = {
    "node": "const { test } = require('node:test');\n",
    "mocha": "const test = it;\n",
    "jest": "",
    "vitest": "import { test } from 'vitest';\n",
}


def importing(runner, path):
    return f"import '{path}';\n" if runner == "vitest" else f"require('{path}');\n"


@pytest.mark.parametrize("runner", HEADERS)
def test_a_javascript_test_reaches_what_it_loads(repo, install, runner):
    install(*suites.ALL[runner].needs)
    tests = {"a": "../src/a.js", "b": "../src/b.js"} | ({} if runner == "mocha" else {"child": "node:child_process"})
    files = {
        f"test/{n}.test.js": f"{HEADERS[runner]}{importing(runner, p)}test('t', () => {{}});" for n, p in tests.items()
    }
    files |= {"src/a.js": importing(runner, "./deep.js"), "src/deep.js": "", "src/b.js": "//", "src/unused.js": "//"}
    if runner != "mocha":
        starting = "import { spawnSync } from" if runner == "vitest" else "const { spawnSync } = require("
        starting += " 'node:child_process';" if runner == "vitest" else "'node:child_process');"
        files["test/child.test.js"] = f"{HEADERS[runner]}{starting}test('t', () => {{ spawnSync('true'); }});"
    graph = observed(set_up(repo, runner, files | {"package.json": "{}"}), runner)
    reached = graph.files["test/a.test.js"].loaded | graph.shared.loaded
    assert reached >= {"test/a.test.js", "src/a.js", "src/deep.js"}
    assert "src/unused.js" not in reached
    # Mocha loads all its files into one process, where each can affect the others.
    assert ("src/b.js" in reached) == (runner == "mocha")
    escaped = {path for path, used in graph.files.items() if used.escaped or graph.served[path].escaped}
    # Jest may run several files in one process, where what one starts counts for all.
    assert escaped == files.keys() & {"test/child.test.js"} or (runner == "jest" and "test/child.test.js" in escaped)
    assert "src/b.js" in graph.files["test/b.test.js"].loaded
    assert not graph.shared.escaped


def go_file(package, *imports, body=""):
    return f"package {package}\n" + "".join(f'import _ "{path}"\n' for path in imports) + body


GO_TEST = 'import "testing"\nfunc TestA(t *testing.T) {}\n'


def test_a_go_test_reaches_its_imports_their_embedded_files_and_its_testdata(repo, install):
    install("go")
    files = {
        "go.mod": "module demo\n\ngo 1.22\n",
        "a/a_test.go": go_file("a_test", "demo/b", body=GO_TEST),
        "a/testdata/x.txt": "",
        "b/b.go": go_file("b", "embed", body="//go:embed page.html\nvar page string\n"),
        "b/b_test.go": go_file("b", "os/exec", body=GO_TEST),
        "b/page.html": "",
        "c/c.go": go_file("c"),
    }
    set_up(repo, "go", files, ["a/a_test.go"])
    graph = observed(repo, "go")
    used = graph.files["a/a_test.go"]
    assert used.loaded == {"a/a_test.go", "b/b.go", "b/page.html"}
    assert used.opened == {"a/testdata/x.txt"}
    assert not used.escaped
    assert graph.files["b/b_test.go"].escaped

    repo.cli("run")
    repo.commit({"c/c.go": go_file("c", body="// Edited.\n")})
    assert repo.verdict("c0")["current"]
    repo.commit({"b/b.go": go_file("b")})
    assert repo.state("c0") == "stale"


def javascript(runner):
    assertion = (
        "import assert from 'node:assert';\n" if runner == "vitest" else "const assert = require('node:assert');\n"
    )
    check = "expect(1).toBe(2)" if runner == "jest" else "assert.ok(false, 'too few')"
    crash = "throw new TypeError('last', { cause: new Error('first') })"
    tests = f"test('check', () => {{ {check}; }});\ntest('crash', () => {{ {crash}; }});"
    files = {"test/a.test.js": HEADERS[runner] + assertion + tests, "package.json": "{}"}
    return files, "toBe(expected)" if runner == "jest" else "too few", "TypeError: last"


PYTHON = """import unittest
def crash():
    try: {}["first"]
    except KeyError: raise TypeError("last")
class A(unittest.TestCase):
    def test_check(self):
        assert [{"n": n, "text": "x" * 50} for n in range(90)] == [], "too few"
    def test_crash(self): crash()
"""
GO = """package a
import "testing"
func TestCheck(t *testing.T) { t.Error("too few") }
func TestCrash(t *testing.T) { panic("last") }
"""
# The files, the first of which has a failed check and a crash, and what the error's line of each has.
FAILURES = {
    **{runner: javascript(runner) for runner in HEADERS},
    "pytest": ({"test_a.py": PYTHON}, "AssertionError: too few", "TypeError: last"),
    "unittest": ({"test_a.py": PYTHON}, "AssertionError: too few", "TypeError: last"),
    "go": ({"a_test.go": GO, "go.mod": "module demo\n"}, "too few", "panic: last"),
}


@pytest.mark.parametrize("runner", FAILURES)
def test_a_failure_has_its_own_line_and_is_a_check_or_a_crash(repo, install, runner):
    install(*suites.ALL[runner].needs)
    files, check_line, crash_line = FAILURES[runner]
    check, crash = tried(set_up(repo, runner, files), runner, next(iter(files))).values()
    assert check_line in check.error
    assert check.check_failed is True
    assert crash_line in crash.error
    assert crash.check_failed is False
