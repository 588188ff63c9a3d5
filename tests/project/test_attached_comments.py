"""Which test a comment is about, where commented-out code, indentation or a condition could mislead."""

import pytest

from evidence_site.project.outlines import annotations_of, comments_of

# For each language: a file with room above its one test, that test's name, and another test to comment out.
LANGUAGES = {
    "test_a.py": ("{}def test_b(): ...\n", "test_b", "@mark\nasync def test_a(x) -> None:\n    # INSIDE\n    assert x"),
    "a.js": ("{}it('b', f);\n", "b", "it.each([1])('a', () => {\n  // INSIDE\n});"),
    "a.ts": ("{}it('b', f);\n", "b", "test(\n  'a', // INSIDE\n  f,\n);"),
    "a_test.go": ("package a\n{}func TestB(t *T) {{}}\n", "TestB", "func TestA(t *T) {\n\t// INSIDE\n}"),
    "b_test.go": ('package a\nfunc TestB(t *T) {{\n{}t.Run("c", f)\n}}\n', "TestB/c", 't.Run("a", f(\n\t// INSIDE\n))'),
    "a.rs": ("{}#[test]\nfn b() {{}}\n", "b", "#[test] fn a() -> Result<()> {\n    // INSIDE\n}"),
    "A.java": ("class A {{\n{}@Test void b() {{}}\n}}\n", "b", "@Test\npublic void a() throws E\n{\n  // INSIDE\n}"),
    "A.kt": ("class A {{\n{}@Test\nfun b() = c()\n}}\n", "b", "@Test fun `a c`() = run {\n  // INSIDE\n}"),
    "A.cs": ("class A {{\n{}[Fact] void B() {{}}\n}}\n", "B", "[Fact]\npublic async Task A()\n{\n  // INSIDE\n}"),
    "A.php": (
        "<?php class A {{\n{}function testB() {{}}\n}}\n",
        "testB",
        "public function testA(): void\n{\n  # INSIDE\n}",
    ),
    "a_spec.rb": ("{}it 'b' do\nend\n", "b", 'it "a", :slow do\n  # INSIDE\nend'),
    "a.cc": ("{}TEST(A, B) {{}}\n", "A.B", "TEST_F(A, C) {\n  // INSIDE\n}"),
    "a.bats": ('{}@test "b" {{\n  true\n}}\n', "b", '@test "a" {\n  # INSIDE\n}'),
}
PROSE = """It checks that the
function parse() gives up (at once),
test (and its helper) included. The
class of errors is wide, and
it 'works' for each.
@pytest.mark.skip("for now")
@Disabled"""


def commented(path, text):
    marker = "#" if path.endswith((".py", ".rb", ".bats")) else "//"
    return "".join(f"{marker} {line}\n" for line in text.split("\n"))


def cases(path, source, word="LINK"):
    """The test of the comment with this word, as `evidence-proves:` reads it and as `link_patterns` does."""
    offset = source.index(word)
    [comment] = [one for one in comments_of(path, source.encode()) if word in one.text]
    return comment.case, annotations_of(path, source.encode(), [offset])[offset].case


@pytest.mark.parametrize("path", LANGUAGES)
def test_a_commented_out_test_gives_its_links_to_no_other(path):
    file, name, disabled = LANGUAGES[path]
    for gap in ("", "\n"):
        source = file.format(commented(path, f"LINK\n{disabled}") + gap)
        assert cases(path, source) == cases(path, source, "INSIDE") == (None, None)
    assert cases(path, file.format(commented(path, f"{disabled}\nLINK"))) == (name, name)
    assert cases(path, file.format(commented(path, f"LINK\n{PROSE}"))) == (name, name)


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.py", "def test_a():\n    f()\n    # LINK\ndef test_b(): ...\n", (None, "test_a")),
        ("a.py", "class TestA:\n\tdef test_a(s): ...\n\t\t# LINK\n\tdef test_b(s): ...\n", (None, "TestA::test_a")),
        ("a.py", "class TestA:\n    def test_a(s): ...\n    # LINK\ndef test_b(): ...\n", (None, None)),
        ("a.py", "def test_a():\n    f()\n    # last\n# LINK\ndef test_b(): ...\n", ("test_b", "test_b")),
        ("a.py", "@mark(\n    # LINK\n)\ndef test_b(): ...\n", ("test_b", "test_b")),
        ("a.py", "# def test_a():\n#     f()\n\n#     g()  # LINK\ndef test_b(): ...\n", (None, None)),
        ("a.js", "/* LINK\nit('a', () => {});\n*/\nit('b', f);\n", (None, None)),
        ("a.js", "it('a', f); // first\n            // LINK\nit('b', f);\n", (None, None)),
        ("A.java", "class A {\n    // LINK\n\t@Test void b() {}\n}\n", ("b", "b")),
    ],
)
def test_indentation_says_which_code_a_comment_belongs_to(path, source, expected):
    assert cases(path, source) == expected


def test_a_test_in_quotation_marks_is_no_docstring_of_its_class():
    source = b'class TestA:\n    """\n    def test_a(s):\n        # LINK\n    """\n    def test_b(s): ...\n'
    [found] = annotations_of("a.py", source, [source.index(b"LINK")]).values()
    assert (found.case, found.is_disabled) == (None, True)


@pytest.mark.parametrize(
    ("path", "source", "lines"),
    [
        ("a.js", "if (x) {\n// LINK\nit('a', f);\n} else {\nit('a', f);\n}\n", {3, 5}),
        ("a.js", "// LINK\nit('a', f);\nit('a', f);\n", set()),
        ("a.cc", "#if 0\n// LINK\nTEST(A, B) {}\n#else\nTEST(A, B) {}\n#endif\n", {3, 5}),
        ("a.rs", "// LINK\n#[cfg(unix)] #[test] fn a() {}\n#[cfg(not(unix))] #[test] fn a() {}\n", {2, 3}),
        ("A.cs", "class A {\n#if X\n// LINK\n[Fact] void B() {}\n#else\n[Fact] void B() {}\n#endif\n}\n", {4, 6}),
        ("a_spec.rb", "if x\n  # LINK\n  it('a') { f }\nelse\n  it('a') { f }\nend\n", {3, 5}),
    ],
)
def test_a_condition_may_choose_among_the_definitions_of_a_test(path, source, lines):
    [comment] = comments_of(path, source.encode())
    assert comment.case
    assert comment.alternatives == lines
