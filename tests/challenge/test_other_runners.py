"""Generated breaks in JavaScript, TypeScript and Go, and written ones for a runner that knows only pass and fail."""

import pytest

from tests.challenge.support import breaking, guarantee, strengths

RULES = """\
const assert = require('node:assert');
function pair() {
  return [1, 2];
}
function first() {
  assert.ok(pair()[0] === 1);
}
module.exports = { pair, first };
"""
CASES = """
it('own statement', () => {
  CHECK(rules.pair()[0].toFixed());
});
it('calls', () => {
  rules.pair().length;
});
it('inner assert', () => {
  rules.first();
});
"""
HEADS = {
    "node": ("const { it } = require('node:test'), assert = require('node:assert');", "assert.ok"),
    "mocha": ("const assert = require('node:assert');", "assert.ok"),
    "jest": ("", "expect"),
}


@pytest.mark.parametrize("runner", HEADS)
def test_in_javascript_only_the_tests_own_statements_are_checks(repo, install, runner):
    install(*(["node"] if runner == "node" else ["jest"]))
    head, check = HEADS[runner]
    tests = f"{head}\nconst rules = require('./rules');{CASES.replace('CHECK', check)}"
    names = ("own statement", "calls", "inner assert")
    repo.claims(*(guarantee(name.split()[0], "rules.js::pair", f"rules.test.js::{name}") for name in names))
    repo.commit(
        {"evidence.toml": f"[runners.{runner}]\n", "package.json": "{}", "rules.js": RULES, "rules.test.js": tests}
    )
    kinds = {name: found["kind"] for name, found in strengths(repo, expect=10).items()}
    assert kinds == {"own": "notices", "calls": "hollow", "inner": "unchallenged"}


def test_typescript_is_broken_under_vitest(repo, install):
    install("jest")
    tests = "import { it, expect } from 'vitest';\nimport { one } from './one';\nit('one', () => expect(one()).toBe(1))"
    repo.claims(guarantee("one", "one.ts", "one.test.ts::one"))
    code = "export function one(): number {\n  return 1;\n}\n"
    repo.commit({"evidence.toml": "[runners.vitest]\n", "package.json": "{}", "one.ts": code, "one.test.ts": tests})
    assert strengths(repo)["one"]["kind"] == "notices"


def test_a_package_of_the_workspace_is_taken_from_the_copy_and_others_from_node_modules(repo, install):
    install("node")
    repo.write("node_modules/outside/index.js", "module.exports = 2;\n")
    (repo.root / "node_modules/@shop").mkdir()
    (repo.root / "node_modules/@shop/rules").symlink_to("../../packages/rules")
    tests = f"{HEADS['node'][0]}\nit('pair', () => assert.equal(require('@shop/rules').pair()[1], require('outside')));"
    repo.claims(guarantee("pair", "packages/rules/index.js::pair", "a.test.js::pair"))
    repo.commit({"evidence.toml": "[runners.node]\n", "packages/rules/index.js": RULES, "a.test.js": tests})
    assert strengths(repo, "--jobs", 2)["pair"]["kind"] == "notices"


GO_CODE = """package a
import "log"
func Pair() []int { return []int{1, 2} }
func MustPair() {
	if len(Pair()) == 0 {
		log.Fatal("no pair")
	}
}
"""
GO_TESTS = """package a
import "testing"
func TestPanics(t *testing.T) { _ = Pair()[1] }
func TestExits(t *testing.T) { MustPair() }
func TestChecks(t *testing.T) {
	if len(Pair()) != 2 {
		t.Error("no pair")
	}
}
func TestCalls(t *testing.T) { Pair() }
"""


def test_in_go_a_panic_is_no_check_and_hides_no_other_test(repo, install):
    install("go")
    names = ("Panics", "Exits", "Checks", "Calls")
    repo.claims(*(guarantee(name, "a.go::Pair", f"a_test.go::Test{name}") for name in names))
    repo.commit({"go.mod": "module a\n\ngo 1.20\n", "a.go": GO_CODE, "a_test.go": GO_TESTS})
    kinds = {name: found["kind"] for name, found in strengths(repo, expect=10).items()}
    assert kinds == {"Panics": "unchallenged", "Exits": "unchallenged", "Checks": "notices", "Calls": "hollow"}


DRIVER = """for test in test/cases/*.sh; do
  if bash "$test"; then result=ok; else result=fail; fi
  printf '%s\\t%s\\t0\\tmain\\n' "$(basename "$test" .sh)" "$result" >> "$MJ_TEST_REPORT"
done
"""


def test_a_runner_that_cannot_tell_a_check_from_a_crash_gets_only_written_breaks(repo):
    def about(name, **keys):
        return guarantee(name, "rules.py", "test/cases/limit.sh", **keys)

    repo.claims(
        about("generated"),
        about("noticed", breaks=breaking("limits.ini", "[login]\nlimit=5", "[login]\nlimit=6")),
        about("missed", breaks=breaking("limits.ini", "minutes=15", "")),
    )
    settings = "[login]\r\nlimit=5\r\nminutes=15\r\n"
    files = {"test/run.sh": DRIVER, "test/cases/limit.sh": "grep -q limit=5 limits.ini\n", "limits.ini": settings}
    files["evidence.toml"] = '[runners.suite]\nsources = ["lib"]\n'
    repo.commit({**files, "rules.py": "def f():\n    return 1\n"})
    found = strengths(repo, expect=10)
    assert "cannot tell a failed check from a crash" in found["generated"]["why"]
    assert found["noticed"]["kind"] == "notices"
    assert found["missed"]["kind"] == "hollow"
    # Nothing shows which of its sources this runner's tests use.
    repo.write("lib/new.sh", "")
    assert repo.verdict("noticed")["strength"]["kind"] == "unchallenged"
