"""What a file's source can and cannot say about its tests, and what is kept of a failure's message."""

import pytest

from evidence_site.model import limits
from evidence_site.runners import presets
from evidence_site.runners.pipeline.explaining import error_line, shortened
from evidence_site.runners.runner import Runner
from tests.parsers import Files
from tests.runners.support import record, set_up

CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
DESCRIBE = "const a = require('a');\ndescribe('g', () => { beforeEach(() => f()); it('a', () => { f(); }); %s });"


@pytest.mark.parametrize(
    ("runner", "path", "source", "names"),
    [
        ("pytest", "test_a.py", "import pytest\n@pytest.mark.slow\ndef test_a(): pass\n", ["test_a"]),
        ("pytest", "test_a.py", "def test_a(): pass\nif x:\n    def test_b(): pass\n", None),
        ("pytest", "test_a.py", "def test_a(): pass\ntest_b = make()\n", None),
        ("pytest", "test_a.py", "from shared import *\ndef test_a(): pass\n", None),
        ("pytest", "test_a.py", "from elsewhere import test_b\ndef test_a(): pass\n", None),
        ("pytest", "test_a.py", "class TestA(library.Checks):\n    def test_a(self): pass\n", None),
        ("pytest", "test_a.py", "def test_a(:\n", None),
        ("unittest", "test_a.py", CASE, ["A::test_a"]),
        ("unittest", "test_a.py", f"{CASE}setattr(A, name, f)\n", None),
        ("unittest", "test_a.py", f"{CASE}class B(Mixed): pass\n", None),
        ("jest", "a.test.js", DESCRIBE % "", ["g > a"]),
        ("jest", "a.test.js", DESCRIBE % "behavesLikeAList();", None),
        ("jest", "a.test.js", DESCRIBE % "describe('more', shared);", None),
        ("jest", "a.test.js", DESCRIBE % "it(`${a}`, () => {});", None),
        ("go", "a_test.go", "package a\nfunc TestA(t *testing.T) {}\n", ["TestA"]),
        ("crate", "tests/a.rs", "#[test]\nfn a() {\n    assert!(true);\n}\n", ["a"]),
        ("crate", "tests/a.rs", "#[test]\nfn a() {}\nmod m {\n    cases!(b);\n}\n", None),
        ("maven", "ATest.java", "class ATest { @Test void a() {} }", ["a"]),
        ("maven", "ATest.java", "class ATest extends Base { @Test void a() {} }", None),
        ("rspec", "a_spec.rb", "describe 'a' do\n  it('b') {}\nend\n", None),
    ],
)
def test_a_files_names_are_certain_only_if_nothing_could_add_one(runner, path, source, names):
    preset = presets.load(runner)
    assert preset.certain_names(Runner(runner, preset, (path,)), path, Files({path: source.encode()})) == names


def junit(*cases):
    return f"<testsuite>{''.join(cases)}</testsuite>"


def test_a_name_that_two_googletest_suites_share_proves_neither(repo):
    set_up(
        repo, '[runners.own]\ntests = ["a.cc"]\nformat = "junit"\n', {"a.cc": ""}, ["a.cc::Opens", "a.cc::Door.Opens"]
    )
    skipped = '<testcase classname="Window" name="Opens" result="skipped"/>'
    record(repo, "own", junit('<testcase classname="Door" name="Opens"/>', skipped), 0)
    assert repo.states() == {"c0": "not_run", "c1": "proven"}
    assert "Door.Opens, Window.Opens" in repo.verdict("c0")["detail"]


@pytest.mark.parametrize(
    ("runner", "path", "source", "classname"),
    [
        (
            "maven",
            "src/test/java/a/CartTest.java",
            "package a; class CartTest { @Test void adds() {} }",
            "a.CartTest[x.y]",
        ),
        ("dotnet", "CartTests.cs", "namespace A; class CartTests { [Test] void adds() {} }", "A.CartTests('a.b',1)"),
    ],
)
def test_parameters_may_stand_in_a_class_name(repo, runner, path, source, classname):
    set_up(repo, runner, {path: source}, [f"{path}::adds"])
    record(repo, runner, junit(f'<testcase classname="{classname}" name="adds"><failure/></testcase>'), 1)
    assert repo.state("c0") == "failing"


def test_a_file_that_does_not_parse_proves_its_cases_and_never_itself(repo):
    set_up(repo, "jest", {"a.test.js": "it('a', () => {}); it('b' => ;;{"}, ["a.test.js", "a.test.js::a"])
    record(repo, "jest", junit('<testcase name="a" file="a.test.js"/>'), 0)
    assert repo.states() == {"c0": "not_run", "c1": "proven"}


def test_a_procedure_is_owned_with_no_table_unless_another_runner_wants_it(repo):
    files = {"checks/restore.md": ">>> Restore it.\n", "checks/own/a.md": ""}
    set_up(repo, '[runners.pytest]\n[runners.own]\ntests = ["checks/own/*"]\nformat = "tap"\n', files, files)
    assert repo.verdict("c0")["reproduce"] == "evidence-site sign-off checks/restore.md --outcome pass"
    assert repo.verdict("c1")["reproduce"] == "evidence-site run own"


CHAINED = 'Traceback (most recent call last):\n  File "a"\nKeyError: 1\n\nDuring handling:\n\n'


@pytest.mark.parametrize(
    ("message", "line"),
    [
        (f'{CHAINED}Traceback (most recent call last):\n  File "a"\n    f()\nTypeError: last', "TypeError: last"),
        ("E   KeyError: 1\n\nDuring handling:\n\n>  f()\nE   TypeError: last\nE   more\n\na.py:3", "TypeError: last"),
        ("thread 'a' panicked at src/lib.rs:1:2:\nassertion failed: x\nnote: run with", "assertion failed: x"),
        ("a.cc:5: Failure\nExpected equality of these values:\n  1", "Expected equality of these values:"),
        ("● Test suite failed to run\n\n    Cannot find module './a'\n", "Cannot find module './a'"),
        ("CartTest::testAdds\nFailed asserting that 1 is 2.\n", "Failed asserting that 1 is 2."),
    ],
)
def test_the_errors_own_line_is_found_in_a_trace(message, line):
    assert error_line(message) == line


def test_a_long_message_keeps_both_ends_and_marks_the_cut():
    kept = shortened(f"first{'.' * 9000}last")
    assert len(kept) <= limits.FAILURE_MESSAGE_CHARACTERS
    assert kept.startswith("first")
    assert kept.endswith("last")
    assert "characters cut" in kept
