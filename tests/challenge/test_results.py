"""How results are kept, when they lapse, and what is left when a run is cut short."""

# evidence-covers: challenge

import json
import shutil
import signal
import time

import psutil
import pytest

from tests.challenge.support import breaking, guarantee, strengths
from tests.support import Repo, junit
from tests.test_offered_commands import follow

RESULTS = ".evidence/challenges.json"
LOCKS = guarantee("locks", "rules.py", "test_rules.py::test_locks")
FILES = {
    "rules.py": "def locked(attempts):\n    return attempts >= 5\n",
    "helper.py": "MANY = 6\n",
    "other.py": "",
    "test_rules.py": """\
import os, pathlib, threading, time
import helper, rules
threading.Thread(target=threading.Event().wait, daemon=True).start()
def test_locks():
    with open(os.environ["RAN"], "a") as log:
        log.write(f"{os.getpid()} {os.getppid()}\\n")
    if os.environ.get("HANG") and "attempts > 5" in pathlib.Path("rules.py").read_text():
        pathlib.Path(os.environ["HANG"]).write_text(str(os.getpid()))
        time.sleep(60)
    assert rules.locked(helper.MANY)
""",
}


def made(repo):
    repo.claims(LOCKS)
    repo.commit(FILES)
    return repo


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    repo = made(Repo.create(tmp_path_factory.mktemp("first") / "repo"))
    repo.cli("challenge", env={"RAN": str(repo.outside / "ran")})
    return repo


@pytest.fixture
def challenged(first, tmp_path):
    return Repo(shutil.copytree(first.root, tmp_path / "repo"))


@pytest.fixture(autouse=True)
def ran(tmp_path, monkeypatch):
    monkeypatch.setenv("RAN", str(tmp_path / "ran"))
    return tmp_path / "ran"


def kind(repo, *options):
    return repo.verdict("locks", *options)["strength"]["kind"]


def test_each_break_is_a_fork_of_one_process(first):
    _, *forks = [line.split() for line in (first.outside / "ran").read_text().splitlines()]
    assert len(forks) >= 3
    assert len({parent for _, parent in forks}) == 1


def test_with_nothing_changed_a_second_challenge_runs_no_test(challenged, ran):
    before = challenged.read(RESULTS)
    assert strengths(challenged)["locks"]["kind"] == "notices"
    assert not ran.exists()
    assert challenged.read(RESULTS) == before


@pytest.mark.parametrize("path", ["rules.py", "test_rules.py", "helper.py"])
def test_a_result_lapses_with_what_the_test_uses_and_returns_when_that_does(challenged, path):
    challenged.write(path, "# A comment.\n\n" + FILES[path] + "\n\ndef never_called():\n    return 1\n")
    assert kind(challenged) == "notices"
    challenged.write(path, FILES[path] + "\nEDITED = True\n")
    assert kind(challenged) == "unchallenged"
    challenged.write(path, FILES[path])
    assert kind(challenged) == "notices"


@pytest.mark.parametrize("block", ["if os.name != 'nt':\n    {}\n", "try:\n    {}\nexcept ImportError:\n    pass\n"])
def test_a_guarded_import_counts_only_if_the_test_uses_its_name(challenged, block):
    for statement, expected in [
        ("import csv", "notices"),
        ("import csv as rules", "unchallenged"),
        ("a = 1", "unchallenged"),
    ]:
        challenged.write("test_rules.py", FILES["test_rules.py"] + block.format(statement))
        assert kind(challenged) == expected


def test_a_result_outlives_other_changes_a_new_name_and_its_commit(challenged):
    challenged.claims({**LOCKS, "id": "renamed", "claim": "Other words"})
    challenged.write("other.py", "# edited\n")
    challenged.git("checkout", "--quiet", "--orphan", "squashed")
    challenged.commit()
    assert challenged.verdict("renamed", "--presented", "HEAD")["strength"]["kind"] == "notices"


@pytest.mark.parametrize(
    "change", [{"breaks": breaking("rules.py", "5", "6")}, {"test": "test_rules.py"}, {"challenge": False}]
)
def test_a_result_does_not_answer_another_question(challenged, change):
    challenged.claims(LOCKS | change)
    assert kind(challenged) == "unchallenged"


def test_out_leaves_the_checkout_as_it_was(challenged):
    challenged.commit()
    challenged.cli("challenge", "--out", challenged.outside)
    assert (challenged.outside / "challenges.json").read_text() == challenged.read(RESULTS)
    assert challenged.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text[:50], "truncated"),
        (lambda text: f"<<<<<<< ours\n{text}", "conflict"),
        (lambda text: text.replace('"noticed": 1', '"noticed": 0'), "at least one noticed"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
    ],
)
def test_a_damaged_file_is_refused_and_left_alone(challenged, edit, cause):
    damaged = edit(challenged.read(RESULTS))
    challenged.write(RESULTS, damaged)
    assert cause in challenged.cli("challenge", expect=10).err
    assert challenged.read(RESULTS) == damaged


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (("rule.py", "5", "6"), "Did you mean 'rules.py'"),
        (("rules.py", "7", "6"), "no such text"),
        (("rules.py", "attempts", "tries"), "more than once"),
        (("rules.py", "5", "5"), "changes nothing"),
        (("rules.py", "5", "("), "syntax error"),
    ],
)
def test_a_break_that_cannot_be_applied_is_refused_before_anything_runs(repo, ran, written, cause):
    made(repo).claims(LOCKS | {"breaks": breaking(*written)})
    said = repo.cli("challenge", expect=10).err
    assert cause in said
    assert "docs/CLAIMS.yaml:3" in said
    assert cause in repo.cli("generate", "site", "--check", expect=10).err
    assert not ran.exists()


def test_a_run_that_fails_does_not_clear_a_hollow_claim(repo, monkeypatch):
    made(repo).claims(LOCKS | {"breaks": breaking("rules.py", "5", "6")})
    assert strengths(repo, expect=10)["locks"]["kind"] == "hollow"
    monkeypatch.delenv("RAN")
    assert "KeyError" in repo.cli("challenge", "--again", expect=10).err
    assert kind(repo) == "hollow"


def test_an_artifact_carries_the_results(challenged):
    (challenged.root / RESULTS).rename(challenged.outside / "challenges.json")
    challenged.stamped(junit({LOCKS["test"]: "pass"}))
    challenged.cli("collect", "--out", challenged.root.with_name("artifact"), challenged.outside)
    assert kind(challenged) == "unchallenged"
    assert kind(challenged, "--from", challenged.root.with_name("artifact")) == "notices"


def test_the_way_out_of_a_damaged_file_works(challenged):
    challenged.write(RESULTS, "{")
    said = challenged.cli("show", expect=10).err
    (challenged.root / RESULTS).unlink()
    follow(challenged, said)
    assert kind(challenged) == "notices"


def test_an_unknown_id_is_missing(challenged):
    assert "Nearest: locks" in challenged.cli("challenge", "lock", expect=12).err


def test_what_the_budget_left_out_is_named_and_is_not_hollow(repo):
    found = strengths(made(repo), "--budget", 0)["locks"]
    assert found["kind"] == "unchallenged"
    assert "Time ran out" in found["why"]


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(number):
    try:
        return psutil.Process(number).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def as_on_a_terminal():
    """A shell's background job ignores Ctrl-C, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def hanging(repo):
    """A `challenge` that is at its last break, and the id of the process that runs it."""
    mark = repo.outside / "hanging"
    process = made(repo).spawn("challenge", env={"HANG": str(mark)}, preexec_fn=as_on_a_terminal)
    soon(lambda: mark.exists() and mark.read_text())
    return process, int(mark.read_text())


def test_an_interrupt_keeps_what_is_finished_and_the_next_run_goes_on(repo, temporary):
    process, test = hanging(repo)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert process.returncode == 130
    assert is_gone(test)
    assert not [*temporary.glob("evidence-site*")]
    [kept] = json.loads(repo.read(RESULTS))["results"]
    assert kept["strength"]["noticed"] == 1
    assert kept["strength"]["left_out"] == 1
    follow(repo, said)
    assert repo.verdict("locks")["strength"]["tried"] == 3


@pytest.mark.parametrize("with_its_guard", [False, True])
def test_a_kill_leaves_the_checkout_as_it_was_and_nothing_behind(repo, temporary, with_its_guard):
    process, test = hanging(repo)
    [guard] = [child for child in psutil.Process(process.pid).children() if "watchdog.py" in " ".join(child.cmdline())]
    if with_its_guard:
        guard.kill()
    process.kill()
    process.communicate()
    assert repo.git("status", "--porcelain", "--ignored") == ""
    if with_its_guard:
        assert [*temporary.glob("evidence-site*")]
        repo.cli("challenge", "--budget", 0)
    soon(lambda: is_gone(test) and not [*temporary.glob("evidence-site*")])


def test_a_test_that_only_checks_that_its_input_is_kept_is_not_hollow(repo):
    repo.write("rank.py", "def lowest(scores):\n    return sorted(scores)[0]\n")
    calling = "    scores = [2, 1]\n    rank.lowest(scores)\n"
    repo.write(
        "test_rank.py",
        f"import rank\ndef test_kept():\n{calling}    assert scores == [2, 1]\ndef test_calls():\n{calling}",
    )
    repo.claims(*(guarantee(name, "rank.py", f"test_rank.py::test_{name}") for name in ("kept", "calls")))
    repo.commit()
    found = strengths(repo, expect=10)
    assert (found["kept"]["kind"], found["calls"]["kind"]) == ("notices", "hollow")
    assert {one["change"] for one in found["calls"]["survivors"]} == {"return at once"}
