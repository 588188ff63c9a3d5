"""Editing a test must never be enough to keep a promise green: with real pytest and unittest."""

import errno
import signal
import sys
import time

import pytest

from evidence_site.challenge import replaying
from tests.replay.support import (
    BROKEN,
    FILES,
    FREE,
    SOUND,
    TEST,
    WEAK,
    after_run,
    change,
    free,
    on_a_branch,
    outcome,
    shop,
)

CAUGHT, PASSED = ("unconfirmed", "fail"), ("proven", "pass")
STUB = "import shop\nreal = shop.postage\nshop.postage = lambda total: real(0)\n"
WITH_HELPER = {
    "tests/helpers.py": "def same(a, b):\n    assert a == b\n",
    "tests/test_shop.py": "import helpers, shop\n\n\ndef test_free():\n    helpers.same(shop.postage(50), 0)\n",
}
LOOSE_HELPER = {"tests/helpers.py": "def same(a, b):\n    assert type(a) is type(b)\n"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param({}, {"tests/test_shop.py": WEAK}, id="assertion"),
        pytest.param(WITH_HELPER, LOOSE_HELPER, id="helper"),
        pytest.param({}, {"conftest.py": STUB}, id="set-up file"),
        pytest.param(
            {}, {"pyproject.toml": FILES["pyproject.toml"] + 'addopts = "-p stub"\n', "stub.py": STUB}, id="addopts"
        ),
        pytest.param({}, {"tests/test_a.py": STUB + "def test_a():\n    assert shop\n"}, id="another test"),
        pytest.param({}, {"tests/test_shop.py": WEAK, "evidence.toml": "[runners.pytest]\nreplay = false\n"}, id="off"),
        pytest.param(
            {}, {"tests/test_shop.py": WEAK, "evidence.toml": '[runners.pytest]\nsupport = ["*.py"]\n'}, id="wide"
        ),
        pytest.param(
            {}, {"tests/test_shop.py": WEAK, "evidence.toml": '[ci]\nbranch = "topic"\n[runners.pytest]\n'}, id="main"
        ),
    ],
)
def test_a_weakened_test_side_does_not_get_a_break_through_the_gate(repo, before, after):
    shop(repo, before)
    on_a_branch(repo, {"shop.py": BROKEN, **after})
    found = after_run(repo)
    assert (found["state"], outcome(found), found["replay"]["failed"]) == ("proven", CAUGHT, [FREE])
    assert repo.git("status", "--porcelain") == ""


def test_the_gate_gives_the_whole_lesson_and_a_review_ends_it(repo):
    main = shop(repo)
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK})
    assert after_run(repo)["replay"]["commit"] == main
    said = repo.cli("check", "--if-baseline", expect=10).out
    lesson = ["Orders of 50 or more ship free", FREE, "assert 4 == 0", "fix the code", "evidence-site review free"]
    assert [words for words in lesson if words not in said] == []
    assert "4 == 0" not in repo.read(".evidence/ledger.json")
    assert "+    assert shop.postage(50) is not None" in repo.cli("review").out
    assert "no longer runs an earlier version" in repo.cli("review", "free").out
    repo.commit()
    assert "Replaying" not in repo.cli("run").err
    assert outcome(repo.verdict("free")) == ("proven", None)


def test_a_branch_cannot_accept_a_failed_replay_in_its_baseline(repo):
    shop(repo, {".evidence/baseline.txt": "+free\n"})
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK, ".evidence/baseline.txt": "~free\n"})
    repo.cli("run")
    assert repo.ask("check", expect=10)["lost"] == ["free"]
    written = repo.cli("check", "--baseline", expect=10)
    assert "The gate passes" not in written.out and "Only `evidence-site review` can" in written.err


@pytest.mark.parametrize("keys", [{}, {"test": []}])
def test_nor_one_whose_accepted_test_has_not_run_or_is_gone(repo, keys):
    shop(repo, {".evidence/baseline.txt": "+free\n"})
    repo.claims(free() | keys)
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK, ".evidence/baseline.txt": "free\n"})
    assert repo.ask("check", expect=10)["lost"] == ["free"]


def test_a_harmless_edit_asks_nobody_and_claims_share_one_start(repo):
    shop(repo, {}, free(), free("again"))
    repo.cli("review", "--all")
    change(repo)
    change(repo, {"tests/test_shop.py": TEST.replace("free():", "free() -> None:")})
    assert outcome(repo.verdict("free")) == ("not_run", "not_run")
    assert repo.cli("run").err.count("Replaying") == 1
    assert outcome(repo.verdict("free")) == outcome(repo.verdict("again")) == PASSED
    assert repo.verdict("free")["review"]["holds"]


def test_only_a_review_catches_a_test_that_is_weakened_in_one_merge_and_broken_in_the_next(repo):
    shop(repo, {}, free(), free("unreviewed"))
    repo.cli("review", "free")
    change(repo)
    change(repo, {"tests/test_shop.py": WEAK})
    change(repo, {"shop.py": BROKEN})
    assert outcome(after_run(repo)) == CAUGHT
    assert outcome(repo.verdict("unreviewed")) == ("proven", None)


def test_an_edit_that_the_test_did_not_use_needs_no_replay(repo):
    shop(repo, {"tests/data/other.json": "1"})
    on_a_branch(repo, {"tests/data/other.json": "2"})
    assert outcome(after_run(repo)) == ("proven", None)


def test_deleted_vectors_are_named(repo):
    test = (
        "import pathlib, unittest, shop\n"
        "class T(unittest.TestCase):\n    def test_free(self):\n"
        "        for path in sorted(pathlib.Path('tests/vectors').iterdir()):\n"
        "            with self.subTest(path.name):\n"
        "                self.assertEqual(shop.postage(int(path.read_text())), 0)\n"
    )
    files = {"evidence.toml": "[runners.unittest]\n", "tests/__init__.py": "", "tests/test_shop.py": test}
    files |= {"tests/vectors/none": "0", "tests/vectors/fifty": "50"}
    shop(repo, files, free(test="tests/test_shop.py::T::test_free"))
    change(repo, {"shop.py": SOUND.replace("total >= 50", "not 0 < total < 50")})
    on_a_branch(repo, {"shop.py": BROKEN, "tests/vectors/fifty": None})
    found = after_run(repo)
    assert outcome(found) == CAUGHT
    assert "fifty" in found["replay"]["failed"][0]


@pytest.mark.parametrize("keys", [{"test": "tests/test_new.py"}, {"id": "renamed", "claim": "Postage is cheap"}])
def test_a_claim_does_not_escape_by_naming_another_test_or_by_a_new_name(repo, keys):
    shop(repo)
    repo.claims(free() | keys)
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK, "tests/test_new.py": WEAK})
    assert outcome(after_run(repo, keys.get("id", "free"))) == CAUGHT


def test_deleting_a_test_with_its_link_needs_a_review(repo):
    shop(repo, {"tests/test_shop.py": TEST.replace("def", "# evidence-proves: free\ndef")}, free(test=None))
    on_a_branch(repo, {"tests/test_shop.py": None})
    assert repo.ask("check", "--if-baseline", expect=10)["broken"] == ["free"]
    repo.cli("review", "free")
    repo.cli("check", "--if-baseline")


def test_a_library_module_that_is_named_like_a_test_is_code_and_is_not_put_back(repo):
    files = {"shop.py": "from shop_testing import postage\n", "shop_testing.py": SOUND}
    shop(repo, files)
    on_a_branch(repo, {"shop_testing.py": BROKEN, "tests/test_shop.py": WEAK})
    assert outcome(after_run(repo)) == CAUGHT


def test_a_branch_cannot_make_a_helper_code(repo):
    shop(repo, WITH_HELPER)
    repo.claims(free(implementation=["shop.py", "tests/helpers.py"]))
    on_a_branch(repo, {"shop.py": f"import helpers\n{BROKEN}", **LOOSE_HELPER})
    assert outcome(after_run(repo)) == CAUGHT


@pytest.mark.parametrize("is_editable", [True, False])
def test_an_installed_copy_does_not_let_the_control_excuse_a_failure(repo, monkeypatch, is_editable):
    layout = {"shop.py": None, "pyproject.toml": None, "src/shop/__init__.py": SOUND}
    shop(repo, layout, free(implementation="src"))
    on_a_branch(repo, {"src/shop/__init__.py": BROKEN, "tests/test_shop.py": WEAK})
    (repo.outside / "shop").mkdir()
    (repo.outside / "shop/__init__.py").write_text(BROKEN)
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "src" if is_editable else repo.outside))
    assert outcome(after_run(repo)) == CAUGHT


def test_a_test_that_cannot_pass_in_a_copy_is_compared_as_text_if_it_was_reviewed(repo):
    in_git = "import os\n" + TEST + "    assert os.path.exists('.git')\n"
    shop(repo, {"tests/test_shop.py": in_git}, free(), free("unreviewed"))
    repo.cli("review", "free")
    change(repo)
    on_a_branch(repo, {"tests/test_shop.py": f"# Why.\n{in_git}"})
    assert outcome(after_run(repo)) == ("proven", "impossible")
    change(repo, {"tests/test_shop.py": in_git.replace("== 0", "< 9")})
    assert outcome(after_run(repo)) == ("unconfirmed", "impossible")
    assert "scratch copy" in repo.verdict("free")["remarks"][0]["detail"]
    assert outcome(repo.verdict("unreviewed")) == ("proven", "impossible")
    assert "Not checked: the tests of unreviewed changed" in repo.cli("check", "--strict", expect=10).out


def test_a_case_that_fails_in_any_copy_does_not_excuse_its_neighbour(repo):
    in_git = "import os\n\n\ndef test_git():\n    assert os.path.exists('.git')\n"
    shop(repo, {"tests/test_shop.py": TEST + in_git}, free(test="tests/test_shop.py"))
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK + in_git})
    assert after_run(repo)["replay"]["failed"] == [FREE]


@pytest.mark.parametrize("example", [">>> shop.postage(50)\n4\n", ">>> shop.postage(50)  # doctest: +SKIP\n0\n", None])
def test_the_examples_in_a_document_are_replayed(repo, example):
    readme, settings = ">>> import shop\n>>> shop.postage(50)\n0\n", 'addopts = "--doctest-glob=*.rst"\n'
    files = {"README.rst": readme, "pyproject.toml": FILES["pyproject.toml"] + settings, "tests/test_shop.py": WEAK}
    shop(repo, files, free(test="README.rst"))
    repo.claims(free(test="README.rst" if example else FREE))
    on_a_branch(repo, {"shop.py": BROKEN, "README.rst": f">>> import shop\n{example}" if example else "No example.\n"})
    assert outcome(after_run(repo)) == CAUGHT


def test_a_test_that_passes_only_in_its_whole_suite_is_replayed_in_that(repo):
    first = "import sys\nsys.path.append('lib')\n\n\ndef test_a():\n    assert sys.path\n"
    shop(repo, {"shop.py": None, "lib/shop.py": SOUND, "tests/test_a.py": first}, free(implementation="lib"))
    on_a_branch(repo, {"lib/shop.py": BROKEN, "tests/test_shop.py": WEAK})
    assert outcome(after_run(repo)) == CAUGHT


def test_a_replay_that_hangs_is_stopped(repo, monkeypatch):
    monkeypatch.setattr(replaying, "_SPARE_SECONDS", 1)
    shop(repo)
    hanging = "import time\n\n\ndef postage(total):\n    return time.sleep(600) if total else 0\n"
    on_a_branch(repo, {"shop.py": hanging, "tests/test_shop.py": TEST.replace("50", "0")})
    found = after_run(repo)
    assert (outcome(found), "time limit" in found["replay"]["cases"][0]["message"]) == (CAUGHT, True)


def test_a_full_disk_grants_no_green_and_the_next_run_settles_it(repo, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    shop(repo)
    on_a_branch(repo, {"tests/test_shop.py": f"{TEST}    assert shop\n"})
    with monkeypatch.context() as patch:
        patch.setattr(replaying.EarlierFiles, "write", full)
        assert outcome(after_run(repo)) == ("unconfirmed", "not_run")
    assert outcome(after_run(repo, "free", "--needed")) == PASSED


@pytest.mark.skipif(sys.platform == "win32", reason="It sends signals.")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_replay_leaves_nothing_behind(repo, tmp_path, name):
    mark, temporary = repo.outside / "started", tmp_path / "temporary"
    waiting = f"import time\n{TEST}    open({str(mark)!r}, 'w').close()\n    time.sleep(600)\n"
    shop(repo, {"tests/test_shop.py": waiting})
    on_a_branch(repo, {"tests/test_shop.py": TEST})
    temporary.mkdir()
    with repo.spawn("run", env={"TMPDIR": str(temporary)}) as process:
        while not mark.exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        process.communicate()
    assert (repo.git("status", "--porcelain"), repo.verdict("free")["green"]) == ("", False)
    assert list(temporary.rglob("shop.py")) == []


def test_shards_an_artifact_and_a_release_carry_the_replay(repo):
    other = "def test_other():\n    assert 1 + 1 == 2\n"
    files = {"tests/test_other.py": other, "evidence.toml": "[runners.pytest]\nshards = 2\n"}
    shop(repo, files, free(), free("other", test="tests/test_other.py", implementation="tests/test_other.py"))
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK})
    results, artifact = repo.outside / "results", repo.outside / "artifact"
    for job in ("shop", "other"):
        repo.cli("run", "--out", results, "--job", job, "--", f"tests/test_{job}.py")
    repo.cli("collect", "--out", artifact, results)
    clone = repo.clone("ci")
    clone.git("switch", "--quiet", "--detach")
    clone.git("remote", "set-head", "origin", "main")
    assert "assert 4 == 0" in clone.cli("check", "--if-baseline", "--from", artifact, expect=10).out
    assert clone.verdict("other", "--from", artifact)["green"]
    repo.cli("release", "v1", "--from", artifact, "--out", repo.outside / "v1.zip")
    repo.git("branch", "--force", "main")
    verified = repo.ask("verify", repo.outside / "v1.zip")
    assert (verified["passed"], verified["qualified_guarantees"], verified["not_checked"][1:]) == (True, 1, [])


def test_a_passed_replay_ages_with_any_change_of_the_code(repo):
    both = "import rates, shop\n\n\ndef test_free():\n    assert shop.postage(50) == rates.free()\n"
    shop(repo, {"rates.py": "def free():\n    return 0\n", "tests/test_shop.py": both})
    on_a_branch(repo, {"tests/test_shop.py": TEST})
    assert outcome(after_run(repo)) == PASSED
    change(repo, {"rates.py": "def free():\n    return 1\n"})
    assert not repo.verdict("free")["current"]
    assert outcome(after_run(repo, "free", "--needed")) == CAUGHT
