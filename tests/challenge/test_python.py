"""One `challenge` of a project with a `src` layout and an editable install, whose tests are of every worth."""

import compileall
import shutil
from py_compile import PycInvalidationMode

import pytest

from tests.challenge.support import breaking, guarantee, own_environment, strengths
from tests.support import Repo
from tests.test_offered_commands import offered

CODE, TESTS = "src/shop/rules.py", "tests/test_rules.py"
FILES = {
    "data.txt": "kept",
    "src/shop/__init__.py": "",
    "src/shop/limits.py": "LIMIT = 5\n\ndef unused():\n    return 1\n",
    CODE: """\
import functools, os

def locked(attempts):
    return attempts >= 5

def parts(text):
    return text.split()

def first(text):
    found = parts(text)
    assert found[:1] == ["a"]
    return found[0]

def pair():
    return (1, 2)

def table():
    return {"a": 1}

TABLE = table()

def spin(n):
    while n:
        pass
    return "done"

def grow(more):
    kept = []
    while more:
        kept.append(b"x" * 10_000_000)

def tidy(really):
    if really:
        os.remove("data.txt")
    return "tidy"

def checked(n):
    if n < 0:
        raise ValueError(n)

class Base:
    def name(self):
        return "base"

class Child(Base):
    @functools.cache
    def name(self):
        return super().name()
""",
    TESTS: """\
import os, subprocess, sys
import pytest
from shop import limits, rules

STATE = []
def test_locks():
    assert rules.locked(6)
    assert not rules.locked(4)
def test_calls(): rules.locked(6)
def test_empty(): pass
def test_limit(): assert limits.LIMIT == 5
def test_first(): rules.first("a b")
def test_unpacks(): a, b = rules.pair()
def test_own_statement():
    assert (
        rules.pair()[0] != 5
    )
def test_table(): assert rules.TABLE == {"a": 1}
def test_spins(): assert rules.spin(0) == "done"
def test_grows(): rules.grow(False)
def test_tidies(): rules.tidy(False)
def test_data():
    rules.pair()
    assert os.path.exists("data.txt")
def test_raises():
    with pytest.raises(ValueError):
        rules.checked(-1)
def test_child_class(): assert rules.Child().name() == "base"
def test_child_process():
    child = "from shop import rules; print(rules.locked(9))"
    assert b"True" in subprocess.check_output([sys.executable, "-c", child])
def test_apart():
    child = "from shop import rules; print(rules.locked(9))"
    assert b"True" in subprocess.check_output([sys.executable, "-c", child], env={})
def test_fails(): assert rules.locked(0)
@pytest.mark.skip
def test_skipped(): pass
""",
    "tests/test_order.py": """\
from shop import rules
STATE = []
def test_prepares(): STATE.append(rules.pair())
def test_follows():
    rules.parts("a")
    assert STATE
""",
}


def about(symbol, test, name=None, **keys):
    return guarantee(name or test, f"{CODE}::{symbol}", f"{TESTS}::test_{test}", **keys)


CLAIMS = [
    about("locked", "locks"),
    about("locked", "calls"),
    about("locked", "empty"),
    about("locked", "child_process"),
    about("locked", "apart"),
    about("locked", "locks", "written_noticed", breaks=breaking(CODE, ">= 5", ">= 7")),
    about("locked", "locks", "written_missed", breaks=breaking(CODE, ">= 5", ">= 6")),
    about("pair", "unpacks", "written_crash", breaks=breaking(CODE, "(1, 2)", "(1,)")),
    about("locked", "locks", "written_unloadable", breaks=breaking(CODE, "import functools, os", "import absent")),
    about("locked", "calls", "left_out", challenge=False),
    about("locked", "fails"),
    about("locked", "skipped"),
    about("parts", "first"),
    about("pair", "unpacks"),
    about("pair", "own_statement"),
    about("table", "table"),
    about("spin", "spins"),
    about("grow", "grows"),
    about("tidy", "tidies"),
    about("pair", "data"),
    about("checked", "raises"),
    about("Child", "child_class"),
    guarantee("constant", "src/shop/limits.py", f"{TESTS}::test_limit"),
    guarantee("empty_beside_constants", "src/shop/limits.py", f"{TESTS}::test_empty"),
    guarantee("no_implementation", None, f"{TESTS}::test_locks"),
    guarantee("prepares", f"{CODE}::pair", "tests/test_order.py::test_prepares"),
    guarantee("follows", f"{CODE}::parts", "tests/test_order.py::test_follows"),
]


@pytest.fixture(scope="module")
def challenged(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("challenged") / "repo")
    (own_environment(repo) / "editable.pth").write_text(str(repo.root / "src"))
    repo.claims(*CLAIMS[:-2])
    repo.commit(FILES)
    # Python uses such bytecode whatever the source says.
    compileall.compile_dir(repo.root / "src", quiet=1, invalidation_mode=PycInvalidationMode.UNCHECKED_HASH)
    return repo, strengths(repo, "--memory", 300, expect=10)


@pytest.mark.parametrize(
    ("name", "kind", "noticed", "tried"),
    [
        ("locks", "notices", 2, 3),
        ("calls", "hollow", 0, 3),
        ("empty", "misses", 0, 0),
        ("child_process", "notices", 1, 3),
        ("apart", "notices", 1, 3),
        ("written_noticed", "notices", 3, 4),
        ("written_missed", "hollow", 2, 4),
        ("written_crash", "notices", 1, 1),
        ("own_statement", "notices", 1, 2),
        ("table", "notices", 2, 2),
        ("raises", "notices", 2, 3),
        ("child_class", "notices", 2, 2),
        ("constant", "notices", 1, 1),
        ("empty_beside_constants", "hollow", 0, 1),
        ("tidies", "hollow", 0, 4),
        ("data", "hollow", 0, 2),
    ],
)
def test_strength_follows_from_the_checks_that_failed(challenged, name, kind, noticed, tried):
    strength = challenged[1][name]
    assert strength["kind"] == kind
    assert f"{strength['noticed']} of {strength['tried']}" == f"{noticed} of {tried}"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("first", "Every break ended in a crash"),
        ("unpacks", "Every break ended in a crash"),
        ("written_unloadable", "did not build or load"),
        ("left_out", "challenge: false"),
        ("fails", "did not pass"),
        ("skipped", "did not pass"),
        ("no_implementation", "names no `implementation`"),
    ],
)
def test_what_shows_nothing_leaves_a_claim_unchallenged_and_says_why(challenged, name, cause):
    assert challenged[1][name]["kind"] == "unchallenged"
    assert cause in challenged[1][name]["why"]


@pytest.mark.parametrize(("name", "limit"), [("spins", "time limit"), ("grows", "memory limit")])
def test_a_break_that_runs_away_is_stopped_and_not_counted(challenged, name, limit):
    [stopped] = challenged[1][name]["inconclusive"]
    assert limit in stopped["why"]


def test_a_survivor_is_a_diff_with_its_place(challenged):
    [survivor] = challenged[1]["locks"]["survivors"]
    assert f"{survivor['file']}:{survivor['line']}" == f"{CODE}:4"
    assert survivor["diff"] == "-    return attempts >= 5\n+    return attempts > 5"


def test_nothing_is_written_to_the_checkout_but_the_results(challenged):
    listed = challenged[0].git("status", "--porcelain", "--ignored", "-unormal").splitlines()
    assert listed == ["?? .evidence/", "!! .venv/", "!! src/shop/__pycache__/"]


def test_the_text_leads_with_what_is_hollow(challenged):
    out = challenged[0].cli("challenge", "locks", "calls", expect=10).out
    assert out.startswith("Hollow")
    assert f"{CODE}:4: return at once. Not noticed.\n" in out
    assert "+    return False" in out


def test_the_command_that_is_offered_for_the_rest_lists_them(challenged):
    repo = Repo(shutil.copytree(challenged[0].root, challenged[0].outside / "copy", symlinks=True))
    repo.claims(about("pair", "unpacks"))
    [[_, *words]] = offered(repo.cli("challenge").out)
    assert repo.cli(*words).out.count("Inconclusive, as the code crashed") == 2


def test_the_report_has_the_strength(challenged):
    assert challenged[0].verdict("calls")["strength"] == challenged[1]["calls"]


def test_a_test_that_fails_without_its_neighbour_does_not_pass_for_noticing(repo):
    (own_environment(repo) / "editable.pth").write_text(str(repo.root / "src"))
    repo.claims(*CLAIMS[-2:])
    repo.commit(FILES)
    found = strengths(repo, expect=10)["follows"]
    assert found["kind"] == "unchallenged"
    assert "depend on other tests" in found["why"]


FINDER = """
import sys
from importlib.util import spec_from_file_location
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, {!r}) if name == "shop" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("way", ["finder", "PYTHONPATH", "installed copy"])
def test_breaks_reach_the_tests_or_the_claim_stays_unchallenged(repo, monkeypatch, way):
    packages = own_environment(repo)
    repo.claims(about("locked", "locks"))
    repo.commit(FILES)
    if way == "finder":
        (packages / "__editable___shop.py").write_text(FINDER.format(str(repo.root / "src/shop/__init__.py")))
        (packages / "shop.pth").write_text("import __editable___shop")
    elif way == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(repo.root / "src"))
    else:
        shutil.copytree(repo.root / "src/shop", packages / "shop")
    found = strengths(repo)["locks"]
    assert found["kind"] == ("unchallenged" if way == "installed copy" else "notices")
    assert ("installed earlier" in found.get("why", "")) == (way == "installed copy")


def test_under_unittest_an_assert_method_is_a_check_and_an_assert_in_the_code_is_not(repo):
    (own_environment(repo, "unittest") / "editable.pth").write_text(str(repo.root / "src"))
    tests = """import unittest
from shop import rules
class A(unittest.TestCase):
    def test_locks(self): self.assertTrue(rules.locked(6))
    def test_first(self): rules.first("a b")
"""
    named = {"locks": "locked", "first": "parts"}
    repo.claims(*(guarantee(name, f"{CODE}::{named[name]}", f"test_a.py::A::test_{name}") for name in named))
    repo.commit({**{path: text for path, text in FILES.items() if path.startswith("src")}, "test_a.py": tests})
    found = strengths(repo)
    assert found["locks"]["kind"] == "notices"
    assert found["first"]["kind"] == "unchallenged"
