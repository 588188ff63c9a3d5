"""The tests that each language's outline finds."""

import sys

import pytest

from evidence_site.model.errors import BrokenInstall
from evidence_site.project.outlines import outline_of
from evidence_site.project.outlines.outline import Mark
from evidence_site.project.outlines.rust import DocTest, Rust, module_files


def described(path, source):
    outline = outline_of(path, source.encode())
    assert outline.parsed
    found = {}
    for test in outline.tests:
        count = "once" if test.counted else "repeated" if test.cases else "maybe"
        found[outline.name_of(test)] = "skipped" if test.mark is Mark.SKIP else count
    return found


SOURCES = {
    "LoginTest.kt": (
        """package com.acme
class LoginTest {
    @Test fun a() = assertTrue(x)
    @Test fun b() = assertTrue(y)
    @org.junit.Test @Ignore fun `not now`() {}
    @Nested inner class Inner { @Test fun deep() { } }
    fun helper() = "@Test fun no() {}"
}
abstract class Base { @Test fun inherited() { } }
""",
        {"a": "once", "b": "once", "not now": "skipped", "Inner.deep": "once", "Base.inherited": "maybe"},
    ),
    "LoginTest.java": (
        """class LoginTest {
    Runnable field = new Runnable() { @Test public void run() {} };
    @Test(enabled = false) void off() {}
    @RepeatedTest(3) void again() {}
    @Disabled @Nested class Later { @Test void deep() {} }
}""",
        {"off": "skipped", "again": "repeated", "Later.deep": "skipped"},
    ),
    "LoginTests.cs": (
        """namespace Acme { public class LoginTests {
#if NET8_0
    [Fact] public void New() => Check();
#endif
    [Xunit.Fact] public void Plain() => Check();
    [Test] public void Many([Values(1, 2)] int n) {}
    [TestMethod, Ignore] public void Off() {}
} }""",
        {"New": "maybe", "Plain": "once", "Many": "repeated", "Off": "skipped"},
    ),
    "LoginTest.php": (
        """<?php
class LoginTest extends TestCase {
    /** @dataProvider roles */
    public function testRoles($role) {}
    #[\\PHPUnit\\Framework\\Attributes\\Test] function opens() { $a = <<<X
function testNo() {}
X; }
    protected function testHelper() {}
}
function testFree() {}""",
        {"testRoles": "repeated", "opens": "once"},
    ),
    "a_spec.rb": (
        """RSpec.describe Account do
it "ignores indentation" do
end
  context("one line") { it('it\\'s') { } }
  xit "later"
  it "on linux", if: linux? do end
  %w[a b].each { |x| it("is #{x}") { } }
  text = <<~X
    it "in a string" do
  X
end
""",
        {
            "Account > ignores indentation": "once",
            "Account > one line > it's": "once",
            "Account > later": "skipped",
            "Account > on linux": "maybe",
            "Account > is #{x}": "repeated",
        },
    ),
    "a.bats": (
        """@test "adds" {
  cat <<X
@test "in a here-document" {
X
}
marked() { # @test
  true
}
if true; then
  @test 'sometimes' { true; }
fi
""",
        {"adds": "once", "marked": "once", "sometimes": "maybe"},
    ),
    "lib.rs": (
        """#[cfg(test)]
mod tests {
    #[test] fn grows() { let _ = "#[test] fn no() {}"; }
    #[test]
    // why
    #[ignore = "slow"] fn slow() {}
    #[cfg(unix)] mod unix { #[tokio::test] async fn forks() {} }
    #[rstest] #[case(1)] fn cases(#[case] n: u8) {}
}""",
        {"tests::grows": "once", "tests::slow": "skipped", "tests::unix::forks": "maybe", "tests::cases": "repeated"},
    ),
    "a_test.cc": (
        """namespace acme {
TEST(Sums, Adds) { EXPECT_EQ(2, 1 + 1); }
TEST_F(Sums, DISABLED_Later) {}
TYPED_TEST(Lists, Grow) {}
#ifdef _WIN32
TEST(Sums, OnWindows) {}
#endif
// TEST(Sums, InAComment) {}
}""",
        {"Sums.Adds": "once", "Sums.DISABLED_Later": "skipped", "Lists.Grow": "repeated", "Sums.OnWindows": "maybe"},
    ),
    "by_hand.c": (
        """static void parses(void) {}
static void forgotten(void) {}
int CDECL main(void) { UNITY_BEGIN(); RUN_TEST(parses); return UNITY_END(); }""",
        {"parses": "once"},
    ),
    "generated.c": ('#include "unity.h"\nvoid setUp(void) {}\nvoid test_adds(void) {}\n', {"test_adds": "once"}),
    "test_a.py": (
        """def test_plain(): ...
@pytest.fixture
def test_data(): ...
class Limits(unittest.TestCase):
    @parameterized.expand([1, 2])
    def test_many(self): ...
if WINDOWS:
    def test_sometimes(): ...
""",
        {"test_plain": "once", "Limits::test_many": "repeated", "test_sometimes": "maybe"},
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("mark", ["", "\N{BYTE ORDER MARK}"], ids=["plain", "bom"])
@pytest.mark.parametrize("path", SOURCES)
def test_each_test_is_found_and_nothing_else(path, mark, newline):
    source, expected = SOURCES[path]
    assert described(path, mark + source.replace("\n", newline)) == expected


@pytest.mark.parametrize("path", [*SOURCES, "a.ts", "a_test.go"])
def test_a_file_that_does_not_parse_says_so(path):
    assert not outline_of(path, b"<?php class { ( if ] TEST(").parsed


@pytest.mark.parametrize(("path", "package"), [("A.java", "tree_sitter_java"), ("a.ts", "tree_sitter_typescript")])
def test_a_grammar_that_cannot_be_imported_is_an_error(monkeypatch, path, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(BrokenInstall, match=f"{package.replace('_', '-')} cannot be loaded"):
        outline_of(path, b"class A {}")


def test_a_language_with_no_outline_has_none():
    assert outline_of("A.scala", b"class A") is None


@pytest.mark.parametrize(
    ("path", "source", "docstring"),
    [
        ("test_a.py", '\n@mark\ndef test_a():\n    """It locks."""\n', "It locks."),
        ("A.java", 'class A {\n@Test @DisplayName("It locks.")\nvoid a() {\n}\n}', "It locks."),
        ("a.rs", "/// It locks.\n#[test]\nfn a() {\n}\n", "It locks."),
        ("a_test.go", "package a; // why\nfunc TestA(t *T) {\n\n}\n", ""),
        ("a.js", "\nit('locks', () => {\n\n});\n", ""),
    ],
)
def test_a_test_has_its_lines_and_its_description(path, source, docstring):
    [test] = outline_of(path, source.encode()).tests
    assert test.lines.first == 2
    assert test.lines.last == 4
    assert test.docstring == docstring


def test_the_files_of_a_crate_are_found_from_its_mod_declarations():
    files = {
        "src/lib.rs": 'mod a; mod b; #[path = "odd/name.rs"] mod c; mod inline { mod d; } mod missing;',
        "src/a.rs": 'mod tests; #[path = "beside.rs"] mod e; #[path = "a.rs"] mod again;',
        "src/a/tests.rs": "",
        "src/beside.rs": "",
        "src/b/mod.rs": "mod f;",
        "src/b/f.rs": "",
        "src/odd/name.rs": "mod g;",
        "src/odd/g.rs": "",
        "src/inline/d.rs": "",
    }
    found = module_files("src/lib.rs", lambda path: files[path].encode() if path in files else None)
    assert {"::".join(module): path for module, [path] in found.items()} == {
        "": "src/lib.rs",
        "a": "src/a.rs",
        "a::tests": "src/a/tests.rs",
        "a::e": "src/beside.rs",
        "b": "src/b/mod.rs",
        "b::f": "src/b/f.rs",
        "c": "src/odd/name.rs",
        "c::g": "src/odd/g.rs",
        "inline::d": "src/inline/d.rs",
    }


def test_the_examples_in_rust_documentation_are_found():
    source = """//! ```
//! crate_level();
//! ```
impl<A> Small<A> {
    /// ```text
    /// no test
    /// ```
    ///
    /// ```rust,ignore
    /// later();
    /// ```
    #[inline]
    pub fn push(&mut self) {}
}
"""
    assert Rust("lib.rs", source.encode()).doc_tests() == [DocTest("", 1, False), DocTest("Small::push", 9, True)]
