"""The replay in repositories that are laid out in other ways, and on branches that move things."""

import sys

import pytest

from tests.replay.support import BROKEN, FILES, TEST, WEAK, after_run, change, free, on_a_branch, outcome, shop
from tests.support import Repo

CAUGHT, PASSED = ("unconfirmed", "fail"), ("proven", "pass")


def reading(path, expected="0"):
    """A test that takes the postage that it expects from a file, whose bytes must be as given."""
    return f"""import pathlib, shop
def test_free():
    assert pathlib.Path({path!r}).read_bytes().decode() == {expected!r}.replace("0", str(shop.postage(50)))
"""


def test_files_are_put_back_with_the_line_endings_that_a_checkout_gives_them(repo):
    files = {".gitattributes": "*.txt text eol=crlf\n", "tests/test_shop.py": reading("tests/free.txt", "0\r\n")}
    shop(repo, {**files, "tests/free.txt": "0\r\n"})
    on_a_branch(repo, {"shop.py": BROKEN, "tests/free.txt": "4\r\n"})
    assert outcome(after_run(repo)) == CAUGHT


@pytest.mark.parametrize(("before", "after"), [("free", "free/it"), ("free/it", "free"), ("a/b/free", "free")])
def test_a_folder_may_be_deleted_or_change_places_with_a_file(repo, before, after):
    before, after = f"tests/{before}", f"tests/{after}"
    shop(repo, {before: "0", "tests/test_shop.py": reading(before)})
    on_a_branch(repo, {before: None, after: "0", "tests/test_shop.py": reading(after)})
    assert outcome(after_run(repo)) == PASSED
    change(repo, {"shop.py": BROKEN, after: "4"})
    assert outcome(after_run(repo)) == CAUGHT


@pytest.mark.skipif(sys.platform == "win32", reason="It makes symbolic links.")
@pytest.mark.parametrize("was_link", [True, False])
def test_a_folder_of_vectors_may_become_a_link_and_a_link_may_be_turned(repo, was_link):
    link = repo.root / "tests/data"
    repo.write("tests/old/free" if was_link else "tests/data/free", "0")
    if was_link:
        link.symlink_to("old")
    shop(repo, {"tests/test_shop.py": reading("tests/data/free")})
    on_a_branch(repo, {"tests/data" if was_link else "tests/data/free": None})
    link.symlink_to("../elsewhere")
    change(repo, {"shop.py": BROKEN, "elsewhere/free": "4"})
    assert outcome(after_run(repo)) == CAUGHT
    assert repo.git("status", "--porcelain") == ""


def test_a_submodule_of_vectors_is_put_back(repo):
    vectors = Repo.create(repo.outside / "vectors")
    vectors.commit({"free": "0"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", vectors.root.as_uri(), "tests/vectors")
    shop(repo, {"tests/test_shop.py": reading("tests/vectors/free")})
    repo.write("tests/vectors/free", "4")
    repo.git("-C", "tests/vectors", "commit", "--quiet", "--all", "--message", "Expect 4")
    on_a_branch(repo, {"shop.py": BROKEN})
    assert outcome(after_run(repo)) == CAUGHT


def test_the_settings_may_move_to_another_manifest(repo):
    shop(repo, {"pyproject.toml": None, "setup.cfg": "[tool:pytest]\npythonpath = .\n"})
    on_a_branch(repo, {"setup.cfg": None, "pyproject.toml": FILES["pyproject.toml"]})
    assert outcome(after_run(repo)) == PASSED
    change(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK})
    assert outcome(after_run(repo)) == CAUGHT


@pytest.mark.parametrize("vector", ["tests/free", "../testdata/free"])
def test_a_package_of_a_monorepo_is_held_to_its_own_vectors_and_to_shared_ones(repo, vector):
    tracked = vector.removeprefix("../") if vector.startswith("../") else f"api/{vector}"
    files = {f"api/{path}": FILES[path] for path in ("pyproject.toml", "shop.py")}
    files |= {"api/tests/test_shop.py": reading(vector), tracked: "0", "web/tests/free": "0"}
    repo.claims(free(implementation="api/shop.py", test="api/tests/test_shop.py::test_free"))
    repo.commit({".gitignore": FILES[".gitignore"], "evidence.toml": '[runners.pytest]\nroot = "api"\n', **files})
    on_a_branch(repo, {"web/tests/free": None})
    assert outcome(after_run(repo)) == ("proven", None)
    change(repo, {"api/shop.py": BROKEN, tracked: "4"})
    assert outcome(after_run(repo)) == CAUGHT


def test_a_review_before_the_first_commit_holds_from_that_commit_on(repo):
    repo.claims(free())
    for path, text in FILES.items():
        repo.write(path, text)
    repo.cli("review", "free")
    assert after_run(repo)["review"]["holds"]
    repo.commit()
    change(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK})
    assert outcome(after_run(repo)) == CAUGHT


def test_a_promise_that_an_upgraded_package_breaks_is_not_blamed_on_the_copy(repo, monkeypatch):
    shop(repo, {"shop.py": "from carrier import postage\n", "requirements.txt": "carrier==1\n"})
    on_a_branch(repo, {"requirements.txt": "carrier==2\n", "tests/test_shop.py": TEST.replace("== 0", "== 4")})
    (repo.outside / "carrier.py").write_text(BROKEN)
    monkeypatch.setenv("PYTHONPATH", str(repo.outside))
    assert outcome(after_run(repo)) == CAUGHT
