"""What a file's source declares, against which a user's own report is checked."""

import json
from xml.sax.saxutils import quoteattr

import pytest

from tests.runners.support import agree, record, seen, set_up


def junit(names, **attributes):
    shared = " ".join(f"{key}={quoteattr(value)}" for key, value in attributes.items())
    cases = "".join(f'<testcase name={quoteattr(name)} time="1" {shared}/>' for name in names)
    return f"<testsuites><testsuite>{cases}</testsuite></testsuites>"


def go_events(*runs):
    events = []
    for run in runs:
        events += ({"Action": action, "Package": "demo", "Test": test} for test, action in run.items())
        events.append({"Action": "fail" if "fail" in run.values() else "pass", "Package": "demo"})
    return "\n".join(map(json.dumps, events))


def trx(names):
    results = "".join(f'<UnitTestResult testId="1" testName={quoteattr(name)} outcome="Passed"/>' for name in names)
    method = '<UnitTest id="1"><TestMethod className="Acme.Tests.LoginTests"/></UnitTest>'
    return f"<TestRun>{results}{method}</TestRun>"


TYPESCRIPT = """// test('in a comment', () => {});
const ROLES = ['admin', 'guest'] as const;
const cast = <string>"test('in a string', () => {})";
test.describe('user\\'s page', () => {
  test.beforeEach('a hook', async () => {});
  test.skip(({ isMobile }) => isMobile, 'no test either');
  for (const role of ROLES) test(`opens for ${role}`, async () => { await test.step('a step', () => {}); });
  if (process.env.SLOW) test('only sometimes', () => {});
  test('closes', { tag: '@fast' }, () => {});
});
"""
GO = """package demo
func TestMain(m *testing.M) {}
func Testify() {}
func ExampleNeverRun() {}
func TestTable(t *testing.T) {
	tests := []struct{ name string }{{"a"}, {"b"}}
	for _, tc := range tests {
		t.Run(tc.name, func(t *testing.T) {})
	}
	if false {
		t.Run("never", func(t *testing.T) {})
	}
}
"""
JAVA = """package com.acme;
class LoginTest {
    String text = "@Test void inAString() {";
    @Test(expected = Error.class) public void locks() { new Object() { void helper() {} }; }
    @Test @DisplayName("It opens") void opens() {}
    @Disabled("later") @Test void later() {}
    @ParameterizedTest @ValueSource(ints = {1, 2}) void counts(int n) {}
    @Nested class Inner { @Test void deep() {} }
}
"""
KOTLIN = "package com.acme\nclass LoginTest {\n  @Test\n  fun `locks (at once)`() {}\n  @Test fun opens() { }\n}\n"
CSHARP = """namespace Acme.Tests;
public class LoginTests {
    [Fact] public async Task Locks() { var text = @"a "" [Fact] void No() {"; }
    [Fact(Skip = "later")] public void Later() {}
    [Theory] [InlineData(1.5)] public void Counts(double n) {}
}
"""
PHP = """<?php
final class LoginTest extends TestCase {
    /** @test */
    public function locks(): void {}
    #[Test]
    public function opens(): void {}
    private function testHelper() {}
    public function testCloses() { $text = 'function testNo() {'; }
}
"""
RUBY = """RSpec.describe Account do
  let(:limit) { 5 }
  describe "#lock" do
    it "locks after #{5} tries" do
    end
  end
  it 'opens' do
  end
end
"""
JAVA_PATH, PAGE = "src/test/java/com/acme/LoginTest.java", "user's page \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "

# The runner, a file, its source, how to report some of its cases, and all of them.
FILES = {
    "typescript": (
        "playwright",
        "a.spec.ts",
        TYPESCRIPT,
        lambda names: junit(names, classname="a.spec.ts"),
        [PAGE + name for name in ("opens for admin", "opens for guest", "closes")],
    ),
    "mocha": (
        "mocha",
        "test/a.js",
        "describe('a', () => { [1, 2].forEach((n) => it('is ' + n, () => {})); });",
        lambda names: junit(names, file="test/a.js"),
        ["a is 1", "a is 2"],
    ),
    "go": (
        "go",
        "a_test.go",
        GO,
        lambda names: go_events(dict.fromkeys(["TestTable", *names], "pass")),
        ["TestTable/a", "TestTable/b"],
    ),
    "java": (
        "maven",
        JAVA_PATH,
        JAVA.replace("@Nested", "abstract"),
        lambda names: junit(names, classname="com.acme.LoginTest"),
        ["locks", "It opens", "counts(int)[1]"],
    ),
    "kotlin": (
        "gradle",
        "src/test/kotlin/LoginTest.kt",
        KOTLIN,
        lambda names: junit(names, classname="com.acme.LoginTest"),
        ["locks (at once)()", "opens()"],
    ),
    "c#": ("dotnet", "LoginTests.cs", CSHARP, trx, ["Acme.Tests.LoginTests.Locks", "Counts(n: 1.5)"]),
    "php": (
        "phpunit",
        "LoginTest.php",
        PHP,
        lambda names: junit(names, file="/app/LoginTest.php"),
        ["locks", "opens", "testCloses"],
    ),
    "ruby": (
        "rspec",
        "spec/a_spec.rb",
        RUBY,
        lambda names: junit(names, file="./spec/a_spec.rb"),
        ["Account#lock locks after 5 tries", "Account opens"],
    ),
}


@pytest.mark.parametrize("language", FILES)
def test_a_file_is_proven_only_by_a_report_with_every_test_that_it_declares(repo, language):
    runner, path, source, report, names = FILES[language]
    set_up(repo, runner, {path: source, "go.mod": "module demo\n"}, [path])
    for left_out in names:
        record(repo, runner, report([name for name in names if name != left_out]), 0)
        assert seen(repo) == {path: "partial"}, left_out
    record(repo, runner, report(names), 0)
    assert seen(repo) == {path: "pass"}


def test_shards_that_each_ran_part_of_a_file_prove_it_together(repo):
    runner, path, source, report, names = FILES["typescript"]
    set_up(repo, runner, {path: source}, [path])
    shards = (repo.stamped(report(part), runner=runner, name=str(len(part))) for part in (names[:1], names[1:]))
    repo.cli("record", *(word for words in shards for word in words))
    assert repo.state("c0") == "proven"


def test_a_test_marked_only_keeps_its_file_from_being_proven(repo):
    source = "it.only('a', () => {});\nsharedTests();\n"
    set_up(repo, "mocha", {"test/a.js": source}, ["test/a.js", "test/a.js::a"])
    record(repo, "mocha", junit(["a"], file="test/a.js"), 0)
    assert repo.states() == {"c0": "not_run", "c1": "proven"}


def test_a_claim_may_spell_a_case_in_any_way_that_fits_it_alone(repo):
    source = "describe('a', () => { it('same', f); it('own', f); }); describe('b', () => { it('same', f); });"
    spellings = {"a > own": "pass", "a own": "pass", "a::own": "pass", "own": "pass", "a": "pass", "same": "skip"}
    expected = {f"a.test.js::{spelling}": word for spelling, word in spellings.items()}
    set_up(repo, "vitest", {"a.test.js": source}, expected)
    record(repo, "vitest", junit(["a > same", "a > own", "b > same"], file="a.test.js"), 0)
    agree(repo, expected)
    assert "a > same" in repo.verdict("c5")["detail"]


def test_a_short_spelling_is_not_given_to_the_one_of_two_that_a_filter_happened_to_run(repo):
    source = "describe('a', () => { it('same', f); }); describe('b', () => { it('same', f); });"
    set_up(repo, "mocha", {"test/a.js": source}, ["test/a.js::same"])
    record(repo, "mocha", junit(["a same"], file="test/a.js"), 0)
    assert repo.state("c0") == "not_run"


def test_a_method_may_be_spelled_with_its_class(repo):
    tests = [f"{JAVA_PATH}::{case}" for case in ("deep", "Inner.deep", "LoginTest.Inner#deep", "deep()", "Inner")]
    set_up(repo, "maven", {JAVA_PATH: JAVA}, tests)
    record(repo, "maven", junit(["deep"], classname="com.acme.LoginTest$Inner"), 0)
    assert set(repo.states().values()) == {"proven"}
    assert "-Dtest=com.acme.LoginTest$Inner#deep" in repo.verdict("c0")["reproduce"]


@pytest.mark.parametrize(
    ("second_run", "word"), [({"TestA": "pass"}, "flaky"), ({"TestA": "pass", "TestB": "pass"}, "fail")]
)
def test_in_go_a_retry_of_a_failure_is_a_flaky_pass_and_a_second_whole_run_is_not(repo, second_run, word):
    files = {"go.mod": "module demo\n", "a_test.go": "package demo\nfunc TestA(t *T) {}\nfunc TestB(t *T) {}\n"}
    set_up(repo, "go", files, ["a_test.go"])
    record(repo, "go", go_events({"TestA": "fail", "TestB": "pass"}, second_run), 0)
    assert seen(repo) == {"a_test.go": word}


def test_go_through_a_junit_converter_blames_the_package_for_an_invented_case(repo):
    source = "package demo\nfunc TestA(t *T) {}\n"
    set_up(repo, "go", {"go.mod": "module demo\n", "a/a_test.go": source, "b/b_test.go": source}, ["a/a_test.go"])
    good = '<testsuite name="demo/a"><testcase classname="demo/a" name="TestA"/></testsuite>'
    bad = good.replace("demo/a", "demo/b").replace("/>", '/><testcase name="TestMain"><failure/></testcase>')
    record(repo, "go", f"<testsuites>{good}{bad}</testsuites>", 1)
    assert seen(repo) == {"a/a_test.go": "pass", "b/b_test.go": "error"}


@pytest.mark.parametrize(
    "failure",
    [
        '<ResultSummary outcome="Failed"/>',
        '<UnitTestResult testId="2" outcome="Failed"'
        ' testName="[Test Class Cleanup Failure (Acme.Tests.LoginTests.Locks)]"/>',
    ],
    ids=["the run", "a fixture"],
)
def test_in_dotnet_a_failure_outside_the_tests_takes_down_their_passes(repo, failure):
    set_up(repo, "dotnet", {"LoginTests.cs": CSHARP}, ["LoginTests.cs::Locks"])
    record(repo, "dotnet", trx(["Locks"]).replace("</TestRun>", f"{failure}</TestRun>"))
    assert repo.state("c0") == "failing"


def test_jest_junit_with_titles_alone_still_has_its_todo_found(repo):
    source = "describe('a', () => { test('b', f); test.todo('c'); });"
    set_up(repo, "jest", {"a.test.js": source}, ["a.test.js", "a.test.js::a > c"])
    record(repo, "jest", junit(["b", "c"], classname="a"), 0)
    assert repo.states() == {"c0": "not_run", "c1": "not_run"}
    assert seen(repo) == {"a.test.js": "pass", "a.test.js::a > c": "skip"}
