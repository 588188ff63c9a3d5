"""Random histories, judged by the product and by an oracle that keeps its own copy of every tree."""

import random

import pytest

from tests.support import LEDGER, claim, junit

STRONGEST_FIRST = ["proven", "inputs_unchanged", "stale", "failing", "not_run"]
TESTS = {"a": "tests/test_a.py", "b": "tests/test_b.py"}
IMPLEMENTATIONS = {"a": "src/a/", "b": "src/b.py"}
EDITABLE = ["src/a/one.py", "src/a/twö.py", "src/a2/one.py", "src/b.py", "README.md", *TESTS.values()]


class Oracle:
    """Knows nothing of git: a commit is a dictionary of files and the set of its ancestors."""

    def __init__(self, files):
        self.working = dict(files)
        self.commits = {}
        self.head = None
        self.runs = {}

    def commit(self, name):
        ancestors = self.commits[self.head][1] if self.head else set()
        self.commits[name], self.head = (dict(self.working), ancestors | {name}), name

    def state(self, name):
        if name not in self.runs or self.runs[name][0] == "skip":
            return "not_run"
        outcome, commit, as_run = self.runs[name]
        if outcome == "fail":
            return "failing"
        recorded = self.commits[commit][0]
        changed = {path for path in {*recorded, *self.working} if recorded.get(path) != self.working.get(path)}
        implementation = [path for path in {*recorded, *self.working} if path.startswith(IMPLEMENTATIONS[name])]
        edited_in_run = {path for path in {*recorded, *as_run} if recorded.get(path) != as_run.get(path)}
        inputs = {TESTS[name], *implementation, *(path for path in as_run if path.startswith(IMPLEMENTATIONS[name]))}
        if inputs & (changed | edited_in_run) or (changed and not implementation):
            return "stale"
        if commit not in self.commits[self.head][1]:
            # Only content can speak for it, and only a clean run kept any.
            return "stale" if edited_in_run else "inputs_unchanged"
        return "proven" if as_run == self.working and not changed else "inputs_unchanged"


def take_a_step(chance, repo, oracle):
    step = chance.choice(["edit", "edit", "delete", "move", "commit", "commit", "record", "record", "record", "back"])
    path = chance.choice(EDITABLE)
    if step == "edit":
        oracle.working[path] = f"def test_it(): return {chance.randrange(3)}\n"
        repo.write(path, oracle.working[path])
    elif step in ("delete", "move") and path in oracle.working and path not in TESTS.values():
        content = oracle.working.pop(path)
        (repo.root / path).unlink()
        if step == "move":
            oracle.working["moved.py"] = content
            repo.write("moved.py", content)
    elif step == "commit":
        oracle.commit(repo.commit())
    elif step == "record":
        name, outcome = chance.choice(list(TESTS)), chance.choice(["pass"] * 6 + ["fail", "skip"])
        repo.cli("record", *repo.stamped(junit({f"{TESTS[name]}::test_it": outcome})))
        oracle.runs[name] = (outcome, oracle.head, dict(oracle.working))
    elif step == "back":
        oracle.head = chance.choice(list(oracle.commits))
        oracle.working = dict(oracle.commits[oracle.head][0])
        repo.git("reset", "--quiet", "--hard", oracle.head)
        repo.git("clean", "--quiet", "--force", "-d")


@pytest.mark.parametrize("seed", range(5))
def test_no_state_is_stronger_than_the_oracles(repo, seed):
    chance = random.Random(seed)
    oracle = Oracle(dict.fromkeys(EDITABLE, "def test_it(): return 0\n"))
    repo.claims(*(claim(n, source=None, implementation=IMPLEMENTATIONS[n], test=test) for n, test in TESTS.items()))
    # Ignored, the ledger outlives each jump in history, as the oracle's runs do.
    repo.write(".gitignore", LEDGER)
    oracle.commit(repo.commit(oracle.working))
    repo.record_junit({f"{test}::test_it": "pass" for test in TESTS.values()})
    oracle.runs = dict.fromkeys(TESTS, ("pass", oracle.head, dict(oracle.working)))

    seen = set()
    for _ in range(30):
        for name, state in repo.states().items():
            # Equal, which is more than the promise: never stronger, and not needlessly weaker either.
            assert STRONGEST_FIRST.index(state) == STRONGEST_FIRST.index(oracle.state(name))
            seen.add(state)
        take_a_step(chance, repo, oracle)
    assert {"proven", "stale"} <= seen
