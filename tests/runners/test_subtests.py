"""Claims that name one subtest or vector, or several by a glob."""

import pytest

from tests.runners.support import labels_after, set_up
from tests.support import claim
from tests.tools import require

UNITTEST = """import unittest
class T(unittest.TestCase):
    def test_vectors(self):
        for name in ("ok-1", "bad-1", "ok-2", "later"):
            with self.subTest(name):
                name != "later" or self.skipTest("later")
                self.assertNotIn("bad", name)
    def test_nested(self):
        for outer in ("a1", "a2"):
            with self.subTest(outer), self.subTest(n=1, thing=object()):
                self.assertEqual(outer, "a1")
    def test_crash(self):
        for n in (1, 0, 2):
            with self.subTest(n=1 // n): self.assertTrue(n)
    def test_cut_short(self):
        for n in (2, 1, 0, 3):
            with self.subTest(n=6 // n): self.assertEqual(n, 1)
"""
FIXTURE = """import pytest
class T:
    def test_vectors(self, subtests):
        for name in ("ok-1", "bad-1", "ok-2", "later"):
            with subtests.test(name):
                name != "later" or pytest.skip("later")
                assert "bad" not in name
    def test_nested(self, subtests):
        for outer in ("a1", "a2"):
            with subtests.test(outer), subtests.test(n=1, thing=object()):
                assert outer == "a1"
    def test_crash(self, subtests):
        for n in (1, 0, 2):
            with subtests.test(n=1 // n): assert n
    def test_cut_short(self, subtests):
        for n in (2, 1, 0, 3):
            with subtests.test(n=6 // n): assert n == 1
"""
STATES = {
    "test_vectors[ok-1]": "proven",
    "test_vectors[ok-*]": "proven",
    "test_vectors[bad-1]": "failing",
    "test_vectors[*-1]": "failing",
    "test_vectors": "failing",
    "test_vectors[later]": "not_run",
    "test_vectors[none-*]": "not_run",
    "test_vectors[ok-\\*]": "not_run",
    "test_nested[a1][n=1, thing=<object>]": "proven",
    "test_nested[a2]": "failing",
    "test_nested[a?]": "failing",
    "test_crash[n=*]": "failing",
    "test_cut_short[n=6*]": "failing",
}


def states_of(repo, config, files, path, cases, *run):
    set_up(repo, config, files, [f"{path}::{case}" for case in cases]).cli("run", *run, expect=None)
    return dict(zip(cases, (repo.state(f"c{n}") for n in range(len(cases))), strict=True))


@pytest.mark.parametrize(
    ("runner", "source", "run"),
    [("unittest", UNITTEST, ["--needed"]), ("pytest", UNITTEST, []), ("pytest", FIXTURE, ["--needed"])],
    ids=["unittest", "unittest under pytest", "pytest"],
)
def test_a_claim_names_a_subtest_or_a_glob(repo, runner, source, run):
    files = {"tests/__init__.py": "", "tests/test_a.py": source, "pytest.ini": "[pytest]\npython_classes = T\n"}
    assert states_of(repo, runner, files, "tests/test_a.py::T", STATES, *run) == STATES
    missing = repo.verdict(f"c{[*STATES].index('test_vectors[none-*]')}")
    assert missing["detail"].count("Nearest") == 1
    assert "test_vectors[ok-1]" not in repo.verdict("c0")["reproduce"]
    assert repo.rows()[f"{runner}:tests/test_a.py::T::test_vectors[ok-*]"]["counts"]["passed"] == 2
    repo.cli("generate", "site")
    repo.cli("generate", "site", "--check")


HIDDEN = """import pytest
def test_long(subtests):
    for name in ("a", "b" * 300):
        with subtests.test(name, valid=False): assert name == "a"
def test_outer(subtests):
    for name in ("a1", "a2", "b1"):
        with subtests.test(name):
            assert name != "a2"
            with subtests.test("v"): assert name
@pytest.mark.parametrize("name", ["a1", "a2", "b1"])
def test_skip(subtests, name):
    name != "a2" or pytest.skip("later")
    with subtests.test("v"): assert name
@pytest.mark.parametrize("name", ["a-here", "a-there"])
def test_flat(name):
    assert name == "a-here" or pytest.skip("elsewhere")
@pytest.fixture
def leaks():
    yield
    raise OSError
def test_teardown(subtests, leaks):
    for name in "ab":
        with subtests.test(name): assert name == "a"
"""


def test_a_failure_or_skip_counts_against_all_that_it_could_have_held(repo):
    expected = {
        "test_long[*, valid=False]": "failing",
        "test_long[a*]": "proven",
        "test_outer[*][v]": "failing",
        "test_outer[*v]": "failing",
        "test_outer[b?][v]": "proven",
        "test_skip[a?][v]": "not_run",
        "test_skip[b*][v]": "proven",
        "test_flat[*-here]": "proven",
        "test_teardown[a]": "failing",
    }
    assert states_of(repo, "pytest", {"test_a.py": HIDDEN}, "test_a.py", expected) == expected


PARAMETERS = """import pytest
@pytest.mark.parametrize("name", ["ok-1", "ok-2", "bad", "*"])
def test_a(name): assert name != "bad"
"""


def test_a_glob_needs_all_its_parameters_to_run_and_a_real_name_is_no_glob(repo):
    expected = {"test_a[ok-*]": "not_run", "test_a[*]": "proven", "test_a[\\*]": "not_run"}
    files = {"test_a.py": PARAMETERS}
    assert states_of(repo, "pytest", files, "test_a.py", expected, "pytest", "--", "-k", "not 2") == expected
    repo.cli("run", "--needed", expect=None)
    assert set(repo.states().values()) == {"proven"}


VECTORS = """import pathlib, unittest, shop
class T(unittest.TestCase):
    def test_postage(self):
        for path in sorted(pathlib.Path("tests/vectors").iterdir()):
            with self.subTest(path.name):
                total, postage = map(int, path.read_text().split())
                self.assertEqual(shop.postage(total), postage)
    def test_other(self): self.assertTrue(shop.postage(1))
"""
SHOP = "def postage(total):\n    if total >= 50:\n        return 0\n    return 4\n"


def shop(repo, **keys):
    test = "tests/test_shop.py::T::test_postage[free-*]"
    repo.claims(claim("free", source=None, implementation="shop.py", test=test, **keys))
    files = {"evidence.toml": "[runners.unittest]\n", "tests/__init__.py": "", "tests/test_shop.py": VECTORS}
    repo.commit(files | {"shop.py": SHOP, "tests/vectors/free-50": "50 0", "tests/vectors/paid-49": "49 4"})


def test_a_glob_loses_its_pass_with_its_last_vector(repo):
    shop(repo)
    repo.cli("run")
    assert repo.state("free") == "proven"
    repo.git("rm", "tests/vectors/free-50")
    repo.commit()
    repo.cli("run", "--needed", expect=None)
    assert repo.state("free") == "not_run"


@pytest.mark.parametrize(
    ("old", "new", "strength"), [("return 0", "return 1", "notices"), ("return 4", "return 5", "hollow")]
)
def test_only_the_named_vectors_can_notice_a_break(repo, old, new, strength):
    shop(repo, breaks=[{"file": "shop.py", "replace": old, "with": new}])
    repo.cli("run")
    repo.cli("challenge", expect=None)
    assert repo.verdict("free")["strength"]["kind"] == strength


def test_the_replay_matches_a_glob_against_the_accepted_vectors(repo):
    shop(repo)
    repo.cli("review", "free")
    repo.commit()
    repo.git("mv", "tests/vectors/free-50", "tests/vectors/free-51")
    repo.commit({"tests/vectors/free-51": "51 0", "shop.py": SHOP.replace(">=", ">")})
    repo.cli("run", expect=None)
    [failed] = repo.verdict("free")["replay"]["failed"]
    assert "test_postage[free-50]" in failed


GO = """package a
import "testing"
func names() []string { return []string{"ok 1", "bad 1", "ok 2"} }
func TestAll(t *testing.T) {
    for _, name := range names() { t.Run(name, func(t *testing.T) { if name == "bad 1" { t.Fail() } }) }
}
func TestStops(t *testing.T) {
    for _, name := range names() {
        if !t.Run(name, func(t *testing.T) { if name == "bad 1" { t.Fail() } }) { break }
    }
}
func TestLeaks(t *testing.T) {
    t.Cleanup(func() { t.Error("leaked") })
    for _, name := range names() { t.Run(name, func(t *testing.T) { if name == "bad 1" { t.Fail() } }) }
}
func TestFine(t *testing.T) { t.Run("ok 1", func(t *testing.T) {}) }
"""


def test_a_glob_names_subtests_in_go(repo):
    require("go")
    expected = {"TestFine/ok*": "proven", "TestAll/ok 1": "proven", "TestAll/ok *": "proven", "TestAll/*_1": "failing"}
    expected |= {"TestAll/none*": "not_run", "TestStops/ok*": "not_run", "TestLeaks/ok 1": "failing"}
    files = {"go.mod": "module a\ngo 1.21\n", "a_test.go": GO}
    assert states_of(repo, "go", files, "a_test.go", expected, "--needed") == expected
    labels_after(repo, repo.verdict("c0")["reproduce"])
