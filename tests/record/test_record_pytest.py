"""`record` of the JUnit reports that the real pytest writes."""

import subprocess

import pytest

from tests.record.test_run_pytest import FILE, THREE, with_tests
from tests.support import LOCKOUT, claim, junit

ORDINARY = """
import abc, sys, unittest
import pytest
import shared
from helpers import Typed

SIZES = [1, 2, 3]

class Mixin:
    def test_mixed_in(self): pass
    def test_dropped(self): assert False
class TestInherits(Mixin, shared.SharedChecks, Typed[int]):
    test_dropped = None
    class TestNested:
        def test_inner(self): pass
class Legacy(unittest.TestCase):
    def testCamelCase(self): pass
class TestHelper:
    __test__ = False
    def test_never(self): assert False
class TestAbstract(abc.ABC):
    @abc.abstractmethod
    def make(self): ...
    def test_made(self): assert self.make()
class TestConcrete(TestAbstract):
    def make(self): return True
if sys.platform == "no-such":
    def test_elsewhere(): assert False
else:
    def test_here(): pass
@pytest.fixture
def test_data(): return 1
def test_deleted(): assert False
del test_deleted
def test_outer():
    def test_local(): assert False
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("unit", ["m", "s"])
def test_sizes(size, unit): pass
"""
SHARED = {
    "tests/shared.py": "class SharedChecks:\n    def test_imported(self): pass\n",
    "tests/helpers/__init__.py": "from .typed import Typed\n",
    "tests/helpers/typed.py": "class Typed:\n    __class_getitem__ = classmethod(lambda cls, _: cls)\n"
    "    def test_generic(self): pass\n",
}


def real_report(repo, *arguments, folder="."):
    report = repo.outside / "real.xml"
    words = ["pytest", "-p", "no:cacheprovider", f"--junitxml={report}", *arguments]
    subprocess.run(["env", "PYTHONDONTWRITEBYTECODE=1", *words], cwd=repo.root / folder, capture_output=True)
    return report.read_bytes()


def recorded(repo, *arguments, folder="."):
    return repo.ask("record", *repo.stamped(real_report(repo, *arguments, folder=folder)))


def test_a_whole_green_run_of_an_ordinary_suite_is_proven(project):
    recorded(with_tests(project, ORDINARY, "TestInherits", "test_sizes", files=SHARED))
    assert set(project.states().values()) == {"proven"}


@pytest.mark.parametrize(
    "left_out", ["test_mixed_in", "test_imported", "test_generic", "test_inner", "testCamelCase", "s-3"]
)
def test_any_declared_test_that_was_filtered_out_withholds_the_file(project, left_out):
    record = recorded(with_tests(project, ORDINARY, "test_outer", files=SHARED), "-k", f"not {left_out}")
    assert project.states() == {"file": "not_run", "test_outer": "proven"}
    assert [partial["test"] for partial in record["partial"]] == [f"pytest:{FILE}"]


PARAMETERS = {
    "fixture": "@pytest.fixture(params=['good', 'bad'])\ndef kind(): pass\ndef test_a(kind): pass",
    "conftest fixture, indirectly": "@pytest.fixture\ndef client(backend): pass\ndef test_a(client): pass",
    "overridden fixture": "@pytest.mark.parametrize('backend', ['good', 'bad'])\ndef test_a(backend): pass",
    "dictionary": "@pytest.mark.parametrize('n', {'good': 1, 'bad': 2})\ndef test_a(n): pass",
    "items": "T = {'good': 1, 'bad': 2}\n@pytest.mark.parametrize('n, m', T.items())\ndef test_a(n, m): pass",
    "named mark": "both = pytest.mark.parametrize('n', ['good', 'bad'])\n@both\ndef test_a(n): pass",
    "imported test": "from shared import test_bad\ndef test_a(): pass",
}


@pytest.mark.parametrize("source", PARAMETERS.values(), ids=PARAMETERS)
def test_cases_that_only_the_source_shows(project, source):
    conftest = "import pytest\n@pytest.fixture(params=['good', 'bad', 'other'])\ndef backend(): pass\n"
    files = {"conftest.py": conftest, "tests/shared.py": "def test_bad(): pass\n"}
    with_tests(project, f"import pytest\n{source}\n", files=files)
    recorded(project, FILE, "-k", "not bad")
    assert project.state("file") == "not_run"
    recorded(project, FILE)
    assert project.state("file") == "proven"


def test_a_bare_case_under_a_mark_that_may_have_applied(project):
    source = """
import pytest, sys
known = pytest.mark.xfail(reason="known")
@known
def test_named(): pass
@pytest.mark.xfail(bool(sys.platform), reason="here")
def test_conditional(): pass
@pytest.mark.parametrize("n", [pytest.param(1, marks=known)])
def test_parameter(n): pass
@pytest.mark.xfail(not sys.platform, reason="elsewhere", strict=True)
def test_strict(): pass
"""
    recorded(with_tests(project, source, "test_named", "test_conditional", "test_parameter", "test_strict"))
    assert list(project.states().values()) == ["not_run", "not_run", "not_run", "not_run", "proven"]


def test_the_projects_own_naming_rules(project):
    source = "def check_a(): pass\ndef check_b(): pass\ndef test_helper(x): pass\n"
    with_tests(project, source, files={"pytest.ini": "[pytest]\npython_functions = check_*\n"})
    recorded(project, FILE, "-k", "check_a")
    assert project.state("file") == "not_run"
    recorded(project, FILE)
    assert project.state("file") == "proven"


@pytest.mark.parametrize(
    ("body", "arguments", "states"),
    [
        ("pytest.exit('enough', returncode=0)", (), ["not_run", "proven", "not_run"]),
        ("pass", ("--setup-only",), ["not_run", "not_run", "not_run"]),
        ("assert False", ("-x",), ["failing", "proven", "failing"]),
        ("pass\ntest_b.x = 1; import no_such_module", (), ["failing", "failing", "failing"]),
        ("pass\npytest.skip('no', allow_module_level=True)", (), ["not_run", "not_run", "not_run"]),
    ],
    ids=["exit", "setup-only", "stop-early", "load-error", "module-skip"],
)
def test_reports_that_look_greener_than_the_run(project, body, arguments, states):
    recorded(with_tests(project, THREE.format(body), "test_a", "test_b"), FILE, *arguments)
    assert list(project.states().values()) == states


def test_an_internal_error_turns_the_passes_into_errors(project):
    hook = "def pytest_runtest_protocol(item):\n    assert item.name != 'test_b'\n"
    recorded(with_tests(project, THREE.format("pass"), "test_a", files={"conftest.py": hook}), FILE)
    assert project.states() == {"file": "failing", "test_a": "failing"}


def test_bare_cases_that_did_not_pass(project):
    source = """
import pytest
tries = []
def test_flaky():
    tries.append(1)
    assert len(tries) > 1
def test_always(): assert False
@pytest.mark.xfail(reason="known")
def test_xpass(): pass
"""
    recorded(
        with_tests(project, source, "test_flaky", "test_always", "test_xpass"), "-p", "rerunfailures", "--reruns", "2"
    )
    assert list(project.states().values()) == ["failing", "proven", "failing", "not_run"]
    assert project.verdict("test_flaky")["flaky"]
    assert project.verdict("file")["execution"]["counts"] == {
        "passed": 1,
        "failed": 1,
        "skipped": 1,
        "expected_to_fail": 1,
    }


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [(("--junit-prefix=py3.11",), "."), (("-o", "junit_family=xunit1"), "."), ((), "tests/v1.2")],
)
def test_other_spellings_of_a_file(repo, arguments, folder):
    repo.claims(claim(test="tests/v1.2/test_dot.py::TestA::test_b"))
    repo.commit({"tests/v1.2/test_dot.py": "class TestA:\n    def test_b(self): pass\n"})
    recorded(repo, *arguments, folder=folder)
    assert repo.state() == "proven"


def test_a_case_that_fits_two_files_is_credited_to_neither(project):
    project.commit({"copy/tests/test_login.py": project.read("tests/test_login.py")})
    record = project.record_junit()
    assert (record["executions"], project.state()) == ([], "not_run")
    assert record["dropped"][0]["reason"].startswith("it fits copy/tests/test_login.py, tests/test_login.py. ")
    project.record_junit({LOCKOUT: "pass", f"copy/{LOCKOUT}": "fail"})
    assert project.state() == "proven"


def test_results_without_a_row_are_named(project):
    project.commit({"tests/checks.py": "def test_a(): pass\n"})
    record = project.record_junit(
        {LOCKOUT: "pass", "old/tests/test_login.py::test_lockout": "fail", "tests/checks.py::test_a": "pass"}
    )
    assert record["unknown"] == ["pytest:old/tests/test_login.py"]
    assert record["dropped"] == [{"producer": "pytest", "what": "tests/checks.py", "reason": "no runner owns the file"}]
    assert project.state() == "proven"


def test_a_partial_run_keeps_the_earlier_row_even_a_failure(project):
    with_tests(project, THREE.format("pass"), "test_a")
    project.record_junit({f"{FILE}::test_a": "pass", f"{FILE}::test_b": "fail", f"{FILE}::test_c": "pass"})
    project.record_junit({f"{FILE}::test_a": "pass"})
    assert project.states() == {"file": "failing", "test_a": "proven"}


def test_shards_make_a_whole_and_a_pass_never_erases_a_failure(project):
    with_tests(project, THREE.format("pass"), "test_a")
    first = project.stamped(junit({f"{FILE}::test_a": "pass", f"{FILE}::test_b": "pass"}), name="1.xml")
    second = project.stamped(junit({f"{FILE}::test_c": "pass", f"{FILE}::test_b": "skip"}), name="2.xml")
    red = project.stamped(junit({f"{FILE}::test_a": "fail"}), name="3.xml")
    project.cli("record", *first, *second)
    assert project.states() == {"file": "proven", "test_a": "proven"}
    assert project.verdict("file")["execution"]["counts"] == {"passed": 3, "failed": 0, "skipped": 0}
    project.cli("record", *red, *first, *second)
    assert project.states() == {"file": "failing", "test_a": "failing"}


def test_a_case_covers_its_parameters_and_no_longer_name(project):
    with_tests(project, "def test_a(n): pass\ndef test_ab(): pass\n", "test_a", "test_abc")
    project.record_junit({f"{FILE}::test_a[1]": "pass", f"{FILE}::test_a[2]": "pass", f"{FILE}::test_ab": "fail"})
    assert project.states() == {"file": "failing", "test_a": "proven", "test_abc": "not_run"}
    assert "Nearest: test_ab" in project.verdict("test_abc")["detail"]
