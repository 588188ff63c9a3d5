"""The breaks that are generated in each language."""

import pytest

from evidence_site.challenge.generated import Breakable
from evidence_site.project.outlines import symbols_of


def breaks_of(path, source, long_shots=False):
    file = Breakable(path, source if isinstance(source, bytes) else source.encode())
    found = (one for function in file.functions([""]) for one in file.breaks_in(function))
    return [one for one in found if one.edit.kind.is_long_shot == long_shots]


def added_lines(path, source):
    diffs = (one.as_tried().diff.splitlines() for one in breaks_of(path, source))
    return [line[1:].strip() for diff in diffs for line in diff if line.startswith("+")]


@pytest.mark.parametrize(
    ("path", "source", "lines"),
    [
        ("a.py", 'def f(n):\n    "Why."\n    return n >= 5\n', ["return False", "return True", "return n > 5"]),
        ("a.py", "def f(n): print(n)\n", ["def f(n): return; print(n)"]),
        ("a.py", "def f() -> int:\n    return 0\n", ["return 1"]),
        ("a.py", "async def f(s):\n    if(s):\n        yield 1\n", ["return", "if(not (s)):"]),
        (
            "a.py",
            "def f(s):\n    assert s < 1\n    print(f'{s < 1}', (s) < 2 <= 3)\n",
            ["return", "pass", "print(f'{s < 1}', (s) <= 2 <= 3)", "print(f'{s < 1}', (s) < 2 < 3)"],
        ),
        ("a.py", "def f():\n    @wraps\n    def g(): ...\n    return g\n", ['return "broken"', "return []"]),
        (
            "a.py",
            "def f(): ...\ndef g(): pass\ndef h(): raise NotImplementedError()\n",
            ["def h(): return; raise NotImplementedError()"],
        ),
        ("a.py", "def f(:\n", []),
        ("a.py", "def f(n):\n    g((n) * 2, n ** 2, n + 'a')\n", ["return", "g((n) + 2, n ** 2, n + 'a')"]),
        ("a.js", "function f(n) {\n  g(n - 1, n + 'a')\n}\n", ["return;", "g(n + 1, n + 'a')"]),
        ("a.js", "function f(n) {\n  return n >= 5\n}\n", ["return false;", "return true;", "return n > 5"]),
        ("a.js", "const f = (n) => g(n)\n", ['const f = (n) => "broken"', "const f = (n) => []"]),
        ("a.js", "class A {\n  m(n) {\n    if (n) g()\n  }\n}\n", ["return;", "if (!(n)) g()"]),
        ("a.ts", "function f(): number {\n  return g<T>()\n}\n", ["return 0 as any;", "return 1 as any;"]),
        (
            "a.go",
            "package a\nfunc F(n int) (a, b int, e error) {\n\treturn g(n)\n}\n",
            ["return 0, 0, nil", "return 1, 1, nil", "return 0, 0, struct{ error }{}"],
        ),
        ("a.go", "package a\nfunc (t *T) F() Pair[int] {\n\treturn g()\n}\n", ["return *new(Pair[int])"]),
        (
            "a.go",
            "package a\nfunc F() {\n\tif n := g(); n < 1 {\n\t}\n}\n",
            ["return", "if n := g(); !(n < 1) {", "if n := g(); n <= 1 {"],
        ),
    ],
)
def test_each_function_is_emptied_and_its_conditions_are_changed(path, source, lines):
    assert added_lines(path, source) == lines
    assert all(symbols_of(path, one.broken) for one in breaks_of(path, source))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_keeps_its_encoding_and_its_line_ends(encoding, ending):
    mark = "# coding: latin-1" if encoding == "latin-1" else "#"
    text = ending.join([mark, "def f(s):", "\treturn 'é' if 'ü' < s else 'ö'", ""])
    *_, boundary = found = breaks_of("a.py", text.encode(encoding))
    assert boundary.broken == text.replace("<", "<=").encode(encoding)
    assert found[0].broken == text.replace("\treturn", f'\treturn "broken"{ending}\treturn').encode(encoding)
    assert boundary.as_tried().line == 3


def test_constants_are_changed_only_in_the_symbol_that_is_named():
    file = Breakable("a.py", b"LIMIT = 5\nclass A:\n    on: bool = True\ndef f():\n    local = 1\n")
    assert [one.edit.text for one in file.breaks_of_constants([""])] == [b"6", b"False"]
    assert [one.edit.text for one in file.breaks_of_constants(["A"])] == [b"False"]


def test_a_wrapper_inside_a_decorator_is_emptied_too():
    source = "def checked(f):\n    def wrapper(n):\n        return f(n) > 1\n    return wrapper\n"
    assert source.replace("return f", "return False\n        return f").encode() in {
        one.broken for one in breaks_of("a.py", source)
    }


@pytest.mark.parametrize(
    ("path", "source", "statements"),
    [
        ("a.py", "class A:\n    def m(self):\n        g()\n", []),
        ("a.ts", "function f(a: number[], { b }) {\n  g()\n}\n", [b"for (const one of [a])"]),
        ("a.go", "package a\nfunc F(a []int, n int, d Data) {\n\tg()\n}\n", [b"if len(a) > 1", b"if len(d) > 1"]),
    ],
)
def test_only_what_may_be_a_list_is_reordered(path, source, statements):
    found = breaks_of(path, source, long_shots=True)
    assert all(one.edit.text.startswith(start) for one, start in zip(found, statements, strict=True))
    assert all(symbols_of(path, one.broken) for one in found)
