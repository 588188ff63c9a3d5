"""`draft` and `start`."""

import re
import shlex
import subprocess
import sys

import pytest
import yaml

from evidence_site.adopt.wording import wording_of
from tests.adopt.terminal import Terminal
from tests.support import LEDGER, Repo, claim
from tests.test_offered_commands import follow

CLAIMS = "docs/CLAIMS.yaml"
SHOP = {
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "src/cart.py": "def total(prices):\n    return sum(prices)\n\n\ndef remove(items, item):\n    items.remove(item)\n",
    "tests/test_cart.py": '''import pytest

import cart


def test_total():
    """Check that an empty cart costs nothing. More is said here."""
    assert cart.total([]) == 0


class TestRemove:
    def test_raises_when_the_item_is_missing(self):
        """Removing a missing item raises an error."""
        with pytest.raises(ValueError):
            cart.remove([], 1)


@pytest.mark.parametrize("price", [1, pytest.param(2, marks=pytest.mark.skip)])
def test_keeps_a_single_price_as_it_is(price):
    """The total keeps a single price as it is when it is alone."""
    assert cart.total([price]) == price
''',
    "tests/test_other.py": "def test_smoke():\n    pass\n",
}
REMOVE = "tests/test_cart.py::TestRemove::test_raises_when_the_item_is_missing"


def claims(repo):
    return {entry["test"]: entry for entry in yaml.safe_load(repo.read(CLAIMS))["claims"]}


@pytest.mark.parametrize(
    ("titles", "docstring", "sentence"),
    [
        (["test_a"], "Tests that a lock\n    expires. See below.", "A lock expires"),
        (["TestOpen"], "TestOpen verifies that a door can open.", "A door can open"),
        (["test_keeps_the_order"], "Regression test for https://code.invalid/1", "Keeps the order"),
        (["SignerTestCase", "test_rejects_an_old_HMAC"], "", "Rejects an old HMAC"),
        (["test_child"], "L{URL.child} returns C{None} for a bad path.", "URL.child returns None for a bad path"),
        (["verify()", "when expired", "should throw"], "", "verify(), when expired, should throw"),
    ],
)
def test_a_sentence_comes_from_the_docstring_the_titles_or_the_name(titles, docstring, sentence):
    assert wording_of(titles, docstring, "test_login").sentence == sentence


@pytest.mark.parametrize(
    "name",
    [
        "TestParseEmptyInput",
        "test_rejects_an_old_token",
        "test_is_interactive_ps1_and_ps2_both_exist",
        "test_größe",
        "test_",
        "test_reject_garbage_after_request_line",
        "test__parse_rejects_junk",
    ],
)
def test_a_functions_name_is_never_taken_for_a_sentence(name):
    wording = wording_of([name], "", "test_io")
    assert not wording.is_sentence
    assert "expect" not in wording.sentence


def test_a_test_of_a_test_helper_is_no_promise():
    titles = ["SignerTestCase", "test_raises"]
    assert wording_of(titles, "L{Signer.sign} raises on an empty key.", "test_io").is_sentence
    assert not wording_of(titles, "L{ShopTestCase.assertRaises} raises on an empty key.", "test_io").is_sentence


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("started") / "repo")
    counted = repo.outside / "runs"
    conftest = f"def pytest_sessionstart():\n    open({str(counted)!r}, 'a').write('run ')\n"
    repo.commit(SHOP | {"conftest.py": conftest, ".github/workflows/ci.yml": "name: CI\n", ".gitignore": "*.o\n"})
    return repo, repo.cli("start", "--source", ".")


def test_start_runs_the_tests_once_commits_nothing_and_proves_its_drafts(started):
    repo, done = started
    assert (repo.outside / "runs").read_text() == "run "
    assert repo.git("rev-list", "--count", "--all") == "1"
    assert repo.git("diff", "--cached") == ""
    assert list(repo.states().values()) == ["proven"] * 2
    assert {entry["status"] for entry in claims(repo).values()} == {"planned"}
    assert claims(repo)["tests/test_cart.py::test_total"]["claim"] == "An empty cart costs nothing"
    assert claims(repo)[REMOVE]["implementation"] == "src/cart.py::remove"
    assert "✓" not in done.out
    assert "An empty cart costs nothing" in repo.read(re.search("The site is at (.+)", done.out)[1])
    repo.cli("generate", "site", "--check")


def test_a_repository_with_ci_rests_on_it(started):
    repo, _ = started
    assert repo.git("check-ignore", LEDGER) == LEDGER
    assert (repo.root / ".github/workflows/evidence.yml").is_file()


def test_start_has_the_user_commit_no_generated_schema_and_points_to_the_documents(started):
    repo, done = started
    assert "schema" not in repo.git("status", "--porcelain", "--untracked-files=all")
    assert "1. evidence-site link README.md" in done.out


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_the_steps_that_start_prints_lead_to_a_quoted_guarantee(repo):
    repo.commit(SHOP | {"README.md": "# Shop\n\nThe cart never keeps an item that is removed. Please say hello.\n"})
    steps = re.findall(r"^  \d\. (.+)", repo.cli("start").out, re.MULTILINE)
    with Terminal(repo.root, *shlex.split(steps[0], comments=True)[1:]) as terminal:
        assert f"1  {REMOVE}" in terminal.press("1")
        terminal.until("Saved 1 guarantee")
    subprocess.run(["sh", "-c", steps[1]], cwd=repo.root, check=True, capture_output=True)
    repo.cli("generate", "site", "--check")
    repo.cli("run")
    assert repo.ask("check", "--strict")["guarded"] == 1
    [quoted] = repo.ask("spec")["specs"][0]["quoted"]
    assert (quoted["text"], quoted["green"]) == ("The cart never keeps an item that is removed.", True)


def test_start_offers_to_link_all_the_documents_if_there_are_several(repo):
    repo.commit(SHOP | {"README.md": "# Shop\n", "docs/design.rst": "A cart MUST start empty.\n"})
    assert "1. evidence-site link   # " in repo.cli("start").out


def test_start_says_when_it_drafts_nothing(repo):
    repo.commit({"pytest.ini": "[pytest]\n", "tests/test_other.py": SHOP["tests/test_other.py"]})
    assert "No claim was drafted" in repo.cli("start").out
    assert "draft" not in repo.read(CLAIMS)


def test_start_drafts_no_failing_test_and_hides_no_edit_of_the_users(repo):
    repo.commit(
        SHOP | {"tests/test_other.py": "def test_never_fails_on_any_day():\n    'It never fails.'\n    assert 0\n"}
    )
    repo.write(".gitignore", "notes\n")
    assert "there are uncommitted changes (.gitignore)" in repo.cli("start", expect=10).err
    assert claims(repo).keys() == {REMOVE, "tests/test_cart.py::test_total"}
    assert set(repo.states().values()) == {"inputs_unchanged"}


def test_start_with_no_tests_or_no_commit_offers_nothing_that_cannot_work(repo):
    assert "Commit first" in repo.cli("start", expect=10).err
    assert repo.git("status", "--porcelain") == ""
    repo.commit()
    printed = repo.cli("start").out
    assert "No tests were found" in printed
    repo.commit(SHOP | {"evidence.toml": repo.read("evidence.toml") + "[runners.pytest]\n"})
    follow(repo, printed)
    assert list(repo.states().values()) == ["proven"] * 2


@pytest.mark.parametrize("command", ['["no-such-program"]', '["pytest", "--no-such-option"]'])
def test_start_can_be_run_again_once_the_runner_starts(repo, command):
    repo.commit(SHOP | {"evidence.toml": f"[runners.pytest]\ncommand = {command}\n"})
    done = repo.cli("start", expect=None)
    assert done.code in (10, 12)
    repo.commit({"evidence.toml": "[runners.pytest]\n"})
    follow(repo, (done.out if done.code == 10 else done.err).splitlines()[-1])
    assert list(repo.states().values()) == ["proven"] * 2


def test_draft_keeps_the_file_and_takes_the_best_worded_that_none_names(repo):
    typed = f"# Ours\nclaims:\n- {{id: total, claim: Adds,   status: guaranteed, test: '{REMOVE}'}}  # why\n"
    repo.commit(SHOP | {CLAIMS: typed})
    repo.cli("run")
    added = repo.ask("draft", "--limit", "2")
    assert repo.read(CLAIMS).startswith(typed)
    assert [(entry["id"], entry["implementation"]) for entry in added["claims"]] == [
        ("keeps-single-price-as-it-is", ["src/cart.py::total"]),
        ("cart-total", ["src/cart.py::total"]),
    ]
    assert added["unnamed"] == 1
    assert "Nothing was written" in repo.cli("draft").out
    printed = repo.cli("draft", "tests/test_other.py::test_smoke").out
    repo.commit()
    follow(repo, printed)
    assert repo.state("other-smoke") == "proven"
    whole = repo.read(CLAIMS)
    assert "nothing was written" in repo.cli("draft").out
    assert repo.read(CLAIMS) == whole


def test_draft_spreads_over_the_files(project):
    tests = "".join(f"def test_rejects_{word}_when_it_is_old():\n    'It rejects an old {word}.'\n" for word in "abc")
    project.commit({f"tests/test_{name}.py": tests for name in ("x", "y", "z")})
    assert len({entry["test"].partition("::")[0] for entry in project.ask("draft", "--limit", "3")["claims"]}) == 3


@pytest.mark.parametrize(
    ("place", "number"),
    [("tests/", 3), ("./tests/test_cart.py", 3), ("tests\\test_cart.py::TestRemove", 1), (f"pytest:{REMOVE}", 1)],
)
def test_draft_takes_folders_files_groups_and_cases(repo, place, number):
    repo.claims(claim(test=None))
    repo.commit(SHOP)
    assert len(repo.ask("draft", place)["claims"]) == number


def test_draft_names_the_nearest_test(project):
    message = project.cli("draft", "tests/test_login.py::test_lokout", expect=12).err
    assert "Nearest: tests/test_login.py::test_lockout" in message
