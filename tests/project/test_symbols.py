"""Functions and classes, what changed between two versions of a file, and comments."""

import pytest

from evidence_site.project.outlines import changed_functions, comments_of, symbols_of

# Each has a method `Limiter.hit` that holds the only 5.
LIMITERS = {
    "a.py": "class Limiter:\n    @traced\n    def hit(self):\n        def inner(): return 5\n",
    "a.js": "class Limiter { hit() { return 5; } other() {} }",
    "old.js": "(function () { Limiter.prototype.hit = function () { return 5; }; })();",
    "a.ts": "export const Limiter = { hit: (n: number) => n > 5 };",
    "a.go": "package a\nfunc (l *Limiter[T]) hit() int { return 5 }\n",
    "a.rs": "impl<T> Hits for Limiter<T> { #[inline] fn hit(&self) -> u8 { 5 } }",
    "A.java": "class Limiter { int hit() { return 5; } }",
    "A.kt": "class Limiter {\n  fun hit() = 5\n}\n",
    "A.cs": "namespace A; class Limiter { int hit() => 5; }",
    "A.php": "<?php class Limiter { function hit() { return 5; } }",
    "a.rb": "class Limiter\n  def hit\n    5\n  end\nend\n",
    "a.cc": "int Limiter::hit() { return 5; }",
}


@pytest.mark.parametrize("path", LIMITERS)
def test_a_method_is_named_with_its_class(path):
    source = LIMITERS[path].encode()
    assert b"5" in symbols_of(path, source).text_of("Limiter.hit")
    assert symbols_of(path, source).text_of("Limiter.miss") is None
    assert changed_functions(path, source, source.replace(b"5", b"66")) == {"Limiter.hit"}
    assert changed_functions(path, source, source.replace(b"hit", b"tap")) is None


BEFORE = '''LIMIT = 5

@cached
def first(n=1):
    """Counts."""
    total = "é" + str(n)
    return total

def second(): return "é" + "two"
'''


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("str(n)", "repr(n)", {"first"}),
        ("    total =", "    # why\n    n += 1\n    total =", {"first"}),
        ('"two"', '"2"', {"second"}),
        ("LIMIT = 5", "LIMIT = 6", None),
        ("@cached\n", "", None),
        ("n=1", "n=2", None),
        ("Counts.", "Adds.", None),
        ("return total", "yield total", None),
        ("return total", "await total", None),
        ("    return total", "print(LIMIT)", None),
        ("def second", "def third(): ...\ndef second", None),
    ],
)
def test_only_a_change_that_lies_wholly_inside_bodies_is_given_to_functions(old, new, changed, encoding, newline):
    head = "# coding: latin-1\n" if encoding == "latin-1" else ""
    versions = ((head + text).replace("\n", newline).encode(encoding) for text in (BEFORE, BEFORE.replace(old, new)))
    assert changed_functions("a.py", *versions) == changed


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import os\ndef f(): ...\nclass A:\n    @property\n    def g(self): ...\n", False),
        ("LIMIT = 5\ndef f(): ...\n", True),
        ("class Locked(Exception):\n    def f(self): ...\n", True),
        ("@app.route('/')\ndef f(): ...\n", True),
        ("from .inner import f\n", True),
    ],
)
def test_a_module_may_have_declarations_that_a_test_checks_without_a_call(source, expected):
    assert symbols_of("a.py", source.encode()).has_declarations is expected


COMMENTED = {
    "test_a.py": (
        '"""Doc."""\n# head\n\nimport a\n# group\nclass TestA:\n    # above\n    @mark\n    # between\n'
        '    def test_b(self):  # beside\n        "# no"\n# apart\n\ndef test_c(): ...\n',
        {
            "head": "",
            "group": "TestA",
            "above": "TestA::test_b",
            "between": "TestA::test_b",
            "beside": None,
            "apart": None,
        },
    ),
    "a.js": (
        "// first\ndescribe('a', () => {\n  /**\n   * above\n   */\n  it('b', f);\n  // unnamed\n  it(`${c}`, f);\n});",
        {"first": "a", "above": "a > b", "unnamed": None},
    ),
    "A.java": (
        "package a;\n// import\nimport b;\n// class\nclass A {\n  // above\n  /** doc */\n  @Test\n  void b() {}\n}",
        {"import": None, "class": "", "above": "b", "doc": "b"},
    ),
    "a.rs": ("mod tests {\n  // above\n  #[test]\n  fn b() {}\n}\n", {"above": "tests::b"}),
    "a_test.go": (
        'package a\n\n// head\n\nfunc TestA(t *T) {\n// above\nt.Run("b c", f)\n}\n',
        {"head": "", "above": "TestA/b_c"},
    ),
    "a.bats": ('# above\n@test "a b" {\n  true\n}\n', {"above": "a b"}),
    "a_spec.rb": ("describe 'a' do\n  # above\n  it 'b' do\n  end\nend\n", {"above": "a > b"}),
    "a.cc": ("#include <a>\n// above\nTEST(A, B) {}\n", {"above": "A.B"}),
    "A.cs": ("class A {\n  // above\n  [Fact]\n  void B() {}\n}\n", {"above": "B"}),
    "A.kt": ("class A {\n  // above\n  @Test\n  fun b() = c()\n}\n", {"above": "b"}),
    "A.php": ("<?php\n# head\n\nclass A {\n  // above\n  function testB() {}\n}\n", {"head": "", "above": "testB"}),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("path", COMMENTED)
def test_a_comment_belongs_to_the_test_directly_below_it(path, newline):
    source, expected = COMMENTED[path]
    comments = comments_of(path, source.replace("\n", newline).encode())
    assert {comment.text: comment.case for comment in comments if comment.text} == expected


def test_the_comments_of_a_file_that_does_not_parse_cannot_be_told():
    assert comments_of("test_a.py", b"# evidence-proves: a\ndef test_a(:") is None
