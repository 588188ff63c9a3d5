"""What is granted only for what was watched: `current`, a green with checks, and a strength. And what `diff` tells."""

import pytest

from tests.challenge.support import breaking, guarantee, strengths
from tests.runners.conftest import install, offline  # noqa: F401
from tests.support import claim

LAZY = """class Conf:
    loaded = False

    def setup(self):
        self.tries, self.loaded = int(open("tries.cfg").read()), True

    def get(self, name):
        if not self.loaded:
            self.setup()
        return getattr(self, name)

conf = Conf()
"""


def on(repo, files, test, code="m.py", **keys):
    repo.claims(claim(source=None, implementation=code, test=test, **keys))
    repo.commit({".gitignore": "node_modules\n__pycache__\n.pytest_cache\n.evidence\n", "unused.txt": "", **files})
    repo.cli("run")
    assert repo.state() == "proven"


def current_after(repo, files):
    repo.commit(files)
    return repo.verdict()["current"]


def test_what_an_earlier_test_read_beneath_a_function_counts_for_a_later_one(repo):
    tests = "from m import conf\n" + "".join(f"def test_{n}():\n    assert conf.get('tries') == 5\n" for n in "ab")
    on(repo, {"m.py": LAZY, "tries.cfg": "5", "test_m.py": tests}, "test_m.py::test_b")
    assert current_after(repo, {"unused.txt": "x"})
    assert not current_after(repo, {"tries.cfg": "50"})


@pytest.mark.parametrize("probe", ["os.access('off', os.F_OK)", "os.stat('big').st_size"])
def test_a_probed_path_counts(repo, probe):
    tests = f"import os, m\ndef test_a():\n    assert m.A and not {probe}\n"
    on(repo, {"m.py": "A = 1\n", "big": "", "test_m.py": tests}, "test_m.py::test_a")
    assert not current_after(repo, {"off": "", "big": "x"})


SCRIPTS = {
    "node": "const { test } = require('node:test'), library = require('library');",
    "jest": "const library = require('library');",
    "vitest": "import { test } from 'vitest'; import library from '../node_modules/library/index.js';",
}


@pytest.mark.parametrize("runner", SCRIPTS)
def test_what_an_outside_library_reads_for_a_javascript_test_counts(repo, install, runner):  # noqa: F811
    install("jest")
    library = repo.root.parent / "node_modules/library"
    library.mkdir(parents=True)
    (library / "index.js").write_text(
        "module.exports = () => require('fs').readFileSync(process.cwd() + '/limit.txt');"
    )
    files = {"package.json": "{}", "evidence.toml": f"[runners.{runner}]\n", "limit.txt": "5", "m.js": "//"}
    on(repo, files | {"a.test.js": SCRIPTS[runner] + "test('t', () => { library(); });"}, "a.test.js", "m.js")
    assert current_after(repo, {"unused.txt": "x"})
    assert not current_after(repo, {"limit.txt": "50"})


def test_vitests_set_up_file_counts_for_all_although_one_test_imports_it(repo, install):  # noqa: F811
    install("jest")
    files = {
        "package.json": '{"type": "module"}',
        "evidence.toml": "[runners.vitest]\n",
        "vitest.config.js": "export default { test: { globals: true, setupFiles: ['./set.js'] } };",
        "set.js": "globalThis.limit = 5;",
        "m.js": "//",
        "a.test.js": "test('a', () => { expect(limit).toBe(5); });",
        "b.test.js": "import './set.js'; test('b', () => {});",
    }
    on(repo, files, "a.test.js", "m.js")
    assert not current_after(repo, {"set.js": "globalThis.limit = 6;"})


@pytest.mark.parametrize(
    ("use", "is_ruled_out"), [('"strings"\nvar _ = strings.Repeat', True), ('"os"\nvar _ = os.Args', False)]
)
def test_go_rules_out_only_for_a_program_that_cannot_read(repo, install, use, is_ruled_out):  # noqa: F811
    install("go")
    files = {"go.mod": "module a\n\ngo 1.20\n", "a/a.go": f"package a\nimport {use}\n", "b/b.go": "package b\n"}
    files["a/a_test.go"] = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n'
    on(repo, files | {"evidence.toml": "[runners.go]\n"}, "a/a_test.go", "a/a.go")
    assert current_after(repo, {"b/b.go": "package b\n// x\n"}) == is_ruled_out


def test_any_change_keeps_a_sign_off_from_being_current(project):
    project.claims(claim(test="checks/drill.md"))
    project.commit({"checks/drill.md": "1. Try.\n"})
    project.cli("sign-off", "checks/drill.md", "--outcome", "pass")
    assert current_after(project, {})
    assert not current_after(project, {"other.py": ""})


PYTHON_BODIES = {
    "idle": ("m.f()", True),
    "loop": ("for n in []:\n        assert m.f()", True),
    "early": ("if m.f():\n        return\n    assert m.f() > 1", True),
    "looped": ("for n in [1]:\n        assert (\n            m.f()\n        )", False),
    "raises": ("with pytest.raises(TypeError):\n        m.f(1)", False),
    "mock": ("spy = mock.Mock(); spy(m.f())\n    spy.assert_called()", False),
    "helper": ("same(m.f(), 1)", False),
    "elsewhere": ("helpers.alike(m.f(), 1)", False),
    "guard": ("if m.f() != 1:\n        raise ValueError", False),
    "fails": ("if m.f() != 1:\n        pytest.fail('no')", False),
}


def idle_claims(repo):
    return {
        c["id"]
        for c in repo.ask("show")["claims"]
        if "no_checks" in [r["kind"] for r in c["remarks"]] and not c["green"]
    }


def test_a_python_test_in_which_no_check_ran_is_not_green(repo):
    tests = "import pytest, m, helpers\nfrom unittest import mock\ndef same(a, b):\n    assert a == b\n"
    tests += "".join(f"def test_{name}():\n    {body}\n" for name, (body, _) in PYTHON_BODIES.items())
    named = [guarantee(name, "m.py", f"test_m.py::test_{name}") for name in PYTHON_BODIES]
    idle = "test_m.py::test_idle"
    named += [guarantee("allowed", "m.py", idle, allow_no_checks=True), guarantee("file", "m.py", "test_m.py")]
    repo.claims(*named, guarantee("crashes", "m.py", idle, breaks=breaking("m.py", "return 1", "return 1 / 0")))
    files = {"m.py": "def f():\n    assert True\n    return 1\n", "helpers.py": "def alike(a, b):\n    assert a == b\n"}
    repo.commit(files | {"test_m.py": tests})
    repo.cli("run")
    expected = {name for name, (_, is_idle) in PYTHON_BODIES.items() if is_idle}
    assert idle_claims(repo) == expected | {"crashes"}
    repo.cli("challenge", "crashes")
    assert idle_claims(repo) == expected


def test_under_unittest_too(repo):
    tests = "import unittest, m\nclass A(unittest.TestCase):\n    def test_a(self):\n        m.f()\n"
    tests += "    def test_b(self):\n        self.assertTrue(m.f())\n"
    repo.claims(*(guarantee(name, "m.py", f"test_m.py::A::test_{name}") for name in "ab"))
    repo.commit({"m.py": "def f():\n    return 1\n", "test_m.py": tests, "evidence.toml": "[runners.unittest]\n"})
    repo.cli("run")
    assert idle_claims(repo) == {"a"}


@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_a_javascript_test_in_which_no_check_ran_is_not_green(repo, install, runner):  # noqa: F811
    install("jest")
    bodies = {"idle": "[].forEach((n) => expect(n).toBe(1))", "expects": "expect(1).toBe(1)", "asserts": "assert.ok(1)"}
    head = "import { test, expect } from 'vitest'; import assert from 'node:assert';"
    head = head if runner == "vitest" else "const assert = require('node:assert');"
    tests = "".join(f"\ntest('{name}', () => {{ {body}; }});" for name, body in bodies.items())
    repo.claims(*(guarantee(name, "m.js", f"a.test.js::{name}") for name in bodies))
    repo.commit({"package.json": "{}", "evidence.toml": f"[runners.{runner}]\n", "m.js": "", "a.test.js": head + tests})
    repo.cli("run")
    assert idle_claims(repo) == {"idle"}


def test_hollow_stands_until_a_challenge_disproves_it_and_is_not_none_earns_nothing(repo):
    tests = "import m\ndef test_a():\n    assert m.redact('x') is not None\n"
    repo.claims(guarantee("a", "m.py", "test_m.py::test_a"))
    repo.commit({"m.py": "def redact(s):\n    return s\n", "test_m.py": tests})
    assert strengths(repo, expect=10)["a"]["kind"] == "hollow"
    assert len(repo.read(".evidence/challenges.json").splitlines()) < 8
    repo.commit({"m.py": "def redact(s):\n    return s.strip()\n", "test_m.py": f"# Why.\n{tests}"})
    assert repo.verdict("a")["strength"]["kind"] == "hollow"
    repo.commit({"test_m.py": f"{tests}    assert 1 == 1\n"})
    assert repo.verdict("a")["strength"]["kind"] == "hollow"
    repo.claims(guarantee("a", "m.py", "test_m.py::test_a") | {"challenge": False})
    assert repo.verdict("a")["strength"]["kind"] == strengths(repo, expect=10)["a"]["kind"] == "hollow"
    repo.claims(guarantee("a", "m.py", "test_m.py::test_a"))
    repo.commit({"test_m.py": tests.replace("is not None", "== 'x'")})
    assert repo.verdict("a")["strength"]["kind"] == "hollow"
    assert strengths(repo)["a"]["kind"] == repo.verdict("a")["strength"]["kind"] == "notices"


def test_a_test_of_a_constant_is_not_hollow_and_a_deleted_guard_is_tried(repo):
    code = "LIMIT = 5\ndef f(n):\n    if n < 0:\n        raise ValueError\n    return n\n"
    tests = "import m\ndef test_a():\n    m.f(1)\n    assert m.LIMIT == 5\n"
    repo.claims(guarantee("a", "m.py", "test_m.py::test_a"))
    repo.commit({"m.py": code, "test_m.py": tests})
    found = strengths(repo)["a"]
    assert found["kind"] == "notices"
    assert "delete a guard or a statement" in [one["change"] for one in found["survivors"]]
    assert "weak: notices only 1 of" in repo.cli("show").out


TABLE = (
    'import pytest, m\n@pytest.mark.parametrize("s", ["1", "yes"])\ndef test_a(s):\n    assert m.f(s)\n    assert s\n'
)


@pytest.mark.parametrize(
    ("path", "old", "new", "alert"),
    [
        ("README.md", "Yes is true", "Yes is false", "now says “Yes is false.”"),
        ("docs/CLAIMS.yaml", "status:", "allow_no_checks: true\n  status:", "no checks"),
        ("test_m.py", "    assert s\n", "    # assert\n    assert (s)\n", None),
        ("m.py", "    return", '    """Says so."""\n    return', None),
    ],
)
def test_diff_leads_with_what_got_weaker_and_takes_no_comment_for_that(repo, path, old, new, alert):
    repo.claims(claim(claim="Yes is true", source="README.md#a", implementation="m.py", test="test_m.py::test_a"))
    repo.commit({"m.py": "def f(s):\n    return s\n", "test_m.py": TABLE, "README.md": "# A\n\nYes is true.\n"})
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.commit({path: repo.read(path).replace(old, new)})
    found = repo.ask("diff", "main")
    assert found["weakened"] == ["lockout"] * bool(alert)
    assert (alert or f"changed {path}") in repo.cli("diff", "main").out


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (', "yes"', "", '+@pytest.mark.parametrize("s", ["1"])'),
        ("    assert s\n", "", "-    assert s"),
        ("def test_a", "@pytest.mark.skip\ndef test_a", "+@pytest.mark.skip"),
    ],
)
def test_diff_leads_with_an_edit_of_a_test_until_a_replay_has_checked_it(repo, old, new, line):
    repo.claims(guarantee("a", "m.py", "test_m.py::test_a"))
    repo.commit({"m.py": "def f(s):\n    return s\n", "test_m.py": TABLE})
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.commit({"test_m.py": TABLE.replace(old, new)})
    said = [one.strip() for one in repo.cli("diff", "main").out.splitlines()]
    assert said[1] == "Tests edited, whose earlier version was not run (1)"
    assert line in said


def test_diff_folds_what_the_run_proved_again_and_challenge_takes_what_is_touched(repo):
    breaks = breaking("m.py", "return s", "return s + s")
    repo.claims(guarantee("a", "m.py", "test_m.py::test_a", breaks=breaks), guarantee("b", "m.py", "test_m.py::test_a"))
    repo.commit({"m.py": "def f(s):\n    return s\n", "test_m.py": TABLE})
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.commit({"m.py": "def f(s):\n    s = s.strip()\n    return s\n"})
    repo.cli("run", "--out", repo.outside / "results")
    repo.cli("collect", "--out", repo.outside / "run", repo.outside / "results")
    said = repo.cli("diff", "main", "--from", repo.outside / "run", "--format", "markdown").out
    assert "<details><summary>Affected, and proven again by this run (2)" in said
    assert "run --needed" not in said
    [tried] = repo.ask("challenge", "--touched", "main", expect=10)["claims"]
    assert (tried["id"], tried["strength"]["tried"]) == ("a", 1)


def test_what_a_factory_makes_and_newer_python_can_be_named(project):
    newer = 'type A[T] = list[T]\nclass B[T]:\n    def g[U](self, x):\n        return f"{x["a"]}"\n'
    project.claims(claim(implementation=["a.ts::f", "b.py::B.g"]))
    project.commit({"a.ts": "export const f = factory();\n", "b.py": newer})
    project.cli("generate", "site")
    project.cli("generate", "site", "--check")
