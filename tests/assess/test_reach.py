"""Verdicts by what a test was seen to use, with real pytest."""

import json
import shutil

import pytest

from evidence_site.model import limits
from tests.support import LEDGER, Repo, claim

LIMITS = """LIMIT = 5


def locks(attempts):
    return attempts >= LIMIT


def unlock():
    return "open"


class Limiter:
    def hit(self):
        return 1

    def reset(self):
        return 0
"""
FILES = {
    "pytest.ini": "[pytest]\npythonpath = src tests\n",
    "uv.lock": "one\n",
    "README.md": "# Readme\n",
    "Makefile": "all:\n",
    "docs/security.md": "# Security\n",
    "src/limits.py": LIMITS,
    "src/helper.py": "def five():\n    return 5\n\n\ndef six():\n    return 6\n",
    "src/unused.py": "def nobody():\n    return 1\n",
    "data/cases/a.txt": "5\n",
    "tests/conftest.py": "",
    "tests/base.py": (
        "from helper import five\nfrom limits import locks\n\n\n"
        "class Base:\n    def test_locks(self):\n        assert locks(five())\n"
    ),
    "tests/test_login.py": "from base import Base\n\n\nclass TestLogin(Base):\n    pass\n",
    "tests/test_data.py": (
        "from pathlib import Path\n\nfrom limits import Limiter\n\n\ndef test_data():\n"
        "    assert Limiter().hit()\n    assert not Path('override.cfg').exists()\n"
        "    assert [file.read_text() for file in Path('data/cases').iterdir()] == ['5\\n']\n"
    ),
    "tests/test_idle.py": "import unused\n\n\ndef test_idle():\n    assert unused\n",
}
LOCKS = "tests/test_login.py::TestLogin::test_locks"
CLAIMS = [
    claim(implementation="src/limits.py::locks", test=LOCKS),
    claim("data", implementation="src/limits.py::Limiter.hit", test="tests/test_data.py"),
    claim("idle", implementation="src/unused.py", test="tests/test_idle.py::test_idle"),
    claim("bare", implementation=None, test=LOCKS, status="advisory"),
]


@pytest.fixture(scope="module")
def observed_once(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("observed") / "repo")
    repo.claims(*CLAIMS)
    repo.commit(FILES)
    repo.cli("run", "--out", repo.outside / "results")
    repo.cli("run", "--receipt", repo.outside / "receipt.json")
    repo.commit()
    return repo


@pytest.fixture
def observed(observed_once, tmp_path):
    shutil.copytree(observed_once.root, tmp_path / "repo")
    shutil.copytree(observed_once.outside, tmp_path / "repo-outside")
    return Repo(tmp_path / "repo")


def edit(repo, path, old, new):
    text = repo.read(path) if (repo.root / path).exists() else ""
    assert old in text
    repo.write(path, text.replace(old, new, 1))


def standing(repo, claim_id="lockout"):
    verdict = repo.verdict(claim_id)
    return "current" if verdict["current"] else "not current" if verdict["state"] == "inputs_unchanged" else "stale"


@pytest.mark.parametrize(
    ("claim_id", "path", "old", "new", "expected"),
    [
        ("lockout", "tests/base.py", "assert locks(five())", "assert False", "stale"),
        ("lockout", "tests/conftest.py", "", "raise RuntimeError", "stale"),
        ("lockout", "src/helper.py", "return 5", "return 4", "stale"),
        ("lockout", "src/helper.py", "return 6", "return 7", "current"),
        ("lockout", "src/helper.py", "def six()", "def six(a=1)", "stale"),
        ("lockout", "src/helper.py", "def six", "@print\ndef six", "stale"),
        ("lockout", "src/helper.py", "return 6", "return (", "stale"),
        ("lockout", "src/limits.py", ">= LIMIT", "> LIMIT", "stale"),
        ("lockout", "src/limits.py", "LIMIT = 5", "LIMIT = 6", "stale"),
        ("lockout", "src/limits.py", '"open"', '"shut"', "current"),
        ("lockout", "src/unused.py", "return 1", "return 2", "current"),
        ("lockout", "tests/test_data.py", "assert Limiter", "assert not Limiter", "current"),
        ("lockout", "README.md", "Readme", "Read me", "current"),
        ("lockout", "Makefile", "all", "none", "current"),
        ("lockout", "uv.lock", "one", "two", "not current"),
        ("lockout", "evidence.toml", "", 'title = "Acme"', "current"),
        ("lockout", "evidence.toml", "", '[runners.pytest]\ncommand = ["tox", "--"]', "not current"),
        ("lockout", "tests/deep/conftest.py", "", "raise RuntimeError", "not current"),
        ("lockout", "data/cases/b.txt", "", "6", "current"),
        ("data", "data/cases/b.txt", "", "6", "not current"),
        ("data", "data/cases/new/notes.md", "", "6", "not current"),
        ("data", "data/cases/a.txt", "5", "6", "stale"),
        ("data", "override.cfg", "", "on", "stale"),
        ("data", "src/limits.py", "return 0", "return 2", "current"),
    ],
)
def test_an_edit_counts_by_what_the_test_used(observed, claim_id, path, old, new, expected):
    edit(observed, path, old, new)
    assert standing(observed, claim_id) == expected
    assert (claim_id in observed.ask("diff", "HEAD")["affected"]) == (expected != "current")
    observed.commit()
    assert standing(observed, claim_id) == expected


def test_the_answers_say_which_observed_file_made_it_stale(observed):
    edit(observed, "tests/base.py", "assert locks(five())", "assert False")
    route = observed.ask("claim", "lockout")["routes"][0]
    assert route["observed"] == ["tests/base.py"]
    assert {"tests/base.py", "src/helper.py", "tests/conftest.py"} <= set(route["reach"]["files"])
    assert "src/unused.py" not in route["reach"]["files"]
    assert "src/helper.py::five" in route["reach"]["functions"]
    assert "src/helper.py::six" not in route["reach"]["functions"]
    brief = observed.verdict()["routes"][0]["reach"]
    assert brief == {
        "complete": True,
        "file_count": len(route["reach"]["files"]),
        "function_count": len(route["reach"]["functions"]),
    }
    assert (
        "tests/base.py (not committed) (the test loads it or is compiled with it, though the claim does not name it)"
        in observed.cli("claim", "lockout").out
    )
    assert "changed tests/base.py, which its test loads or is compiled with" in observed.cli("diff", "HEAD").out


def test_the_gate_and_needed_act_on_a_lock_file(observed):
    observed.commit({"uv.lock": "two\n"})
    assert "may depend on uv.lock" in observed.cli("check", "--strict", "--current", expect=10).out
    assert "Running 3 needed tests" in observed.cli("run", "--needed").err
    assert observed.ask("check", "--strict", "--current", expect=10)["unsupported"] == ["idle"]


def test_needed_reruns_a_row_of_other_packages(observed):
    assert "Nothing needs a run" in observed.cli("run", "--needed").err
    ledger = json.loads(observed.read(LEDGER))
    for recording in ledger["recordings"].values():
        assert recording["toolchains"]
        recording["packages"] = ["another"]
    observed.write(LEDGER, json.dumps(ledger))
    assert observed.state() == "proven"
    assert "Running 3 needed tests" in observed.cli("run", "--needed").err


def test_a_test_that_never_runs_the_code_misses_it(observed):
    strengths = {verdict["id"]: verdict["strength"]["kind"] for verdict in observed.ask("show")["claims"]}
    assert strengths == {"lockout": "unchallenged", "data": "unchallenged", "idle": "misses", "bare": "unchallenged"}
    assert "△ unconfirmed" in observed.cli("claim", "idle").out
    assert observed.ask("check", "--if-baseline", expect=10)["broken"] == ["idle"]
    assert observed.ask("check", "--strict", "--strong", expect=10)["unsupported"] == ["lockout", "data", "idle"]


@pytest.mark.parametrize(
    ("implementation", "kind"),
    [
        ("src/limits.py::unlock", "misses"),
        ("src/limits.py::Limiter", "unchallenged"),
        ("src/helper.py", "misses"),
        ("data/", "unchallenged"),
        ("src/nowhere.py", "unchallenged"),
    ],
)
def test_misses_only_where_that_is_certain(observed, implementation, kind):
    observed.claims(claim(implementation=implementation, test="tests/test_data.py"))
    assert observed.verdict()["strength"]["kind"] == kind


def test_a_claim_without_an_implementation_gets_a_suggestion(observed):
    suggested = observed.ask("claim", "bare")["suggested_implementation"]
    assert suggested == ["src/limits.py::locks"]


def test_a_symbol_that_is_not_there_cannot_vouch_and_fails_the_check(observed):
    observed.claims(claim(implementation="src/limits.py::lock", test=LOCKS))
    assert observed.verdict()["routes"][0]["row"] == 14
    assert "the nearest are locks" in observed.cli("generate", "site", "--check", expect=10).err


def test_an_observed_file_that_was_edited_in_the_run_is_not_the_text_that_ran(observed):
    edit(observed, "src/helper.py", "return 5", "return 9")
    observed.cli("run")
    observed.git("checkout", "src/helper.py")
    assert observed.verdict()["changed"] == ["src/helper.py"]
    assert observed.verdict()["routes"][0]["row"] == 8


def collected(repo):
    repo.git("reset", "--quiet", "--hard", "HEAD~")
    done = repo.cli("collect", "--out", repo.outside / "artifact", repo.outside / "results")
    return done, ["--from", repo.outside / "artifact"]


def test_reach_travels_in_an_artifact_and_a_receipt(observed):
    _, from_artifact = collected(observed)
    edit(observed, "src/helper.py", "return 5", "return 4")
    observed.commit()
    assert observed.verdict("lockout", *from_artifact)["changed"] == ["src/helper.py"]
    assert observed.verdict("data", *from_artifact)["current"]
    cases = observed.ask("receipt", observed.outside / "receipt.json")["cases"]
    assert [case["test"] for case in cases if case["applicability"] == "stale"] == [f"pytest:{LOCKS}"]


def test_the_reach_of_shards_is_joined(observed):
    for label, files in (("a", ["tests/test_login.py"]), ("b", ["tests/test_data.py", "tests/test_idle.py"])):
        observed.cli("run", "--out", observed.outside / "shards", "--job", label, "--", *files)
    observed.cli("collect", "--out", observed.outside / "artifact", observed.outside / "shards")
    for claim_id in ("lockout", "data"):
        whole, joined = (
            observed.ask("claim", claim_id, *options)["routes"][0]["reach"]
            for options in ([], ["--from", observed.outside / "artifact"])
        )
        assert joined == whole


@pytest.mark.parametrize("damage", [lambda text: text[:-40], lambda text: "%" + text, lambda text: {"a": 1}])
def test_a_damaged_reach_is_dropped_and_strengthens_nothing(observed, damage):
    [file] = (observed.outside / "results").glob("*.stamp.json")
    stamp = json.loads(file.read_text())
    file.write_text(json.dumps(stamp | {"reach": damage(stamp["reach"])}))
    done, from_artifact = collected(observed)
    assert "was not kept: it is damaged" in done.out
    assert observed.state("lockout", *from_artifact) == "proven"
    observed.commit({"src/helper.py": ""})
    assert observed.state("lockout", *from_artifact) == "stale"


def test_a_reach_past_the_limit_is_dropped(observed, monkeypatch):
    monkeypatch.setattr(limits, "REACH_BYTES", 100)
    assert "past the size limit" in collected(observed)[0].out
    observed.git("reset", "--quiet", "--hard", "HEAD@{1}")
    observed.commit({"src/helper.py": ""})
    assert "was not kept, as it is past the size limit" in observed.verdict()["detail"]


def test_after_a_squash_in_a_fresh_clone_an_observed_file_still_counts(observed):
    observed.git("checkout", "--quiet", "--orphan", "squashed")
    observed.commit({"src/helper.py": "def five():\n    return 4\n"})
    clone = observed.clone("fresh", "--single-branch")
    assert clone.verdict()["changed"] == ["src/helper.py"]
    assert clone.state() == "stale"
    assert clone.state("data") == "inputs_unchanged"
