"""Count the alarms that the gate raises over a real project's history, with each commit taken as a pull request.

    python benchmarks/replay_history.py CHECKOUT FIRST..LAST --runner NAME --code GLOB... \
        --test-side GLOB... --plain COMMAND [--add FOLDER] [--reviewed]

It works in a copy of CHECKOUT, in which the project's packages must be installed. Every test, and every test file,
gets a guarantee, and nobody reviews any. When a commit renames or moves a test, its claim follows it to the most
similar new test in the same pull request. When a commit deletes a test and adds none, the claim is left without one.

--add supplies files that the project lacks. FOLDER holds folders that are named by the start of a commit's hash, and
their files are added from that commit on. With --reviewed, the claims are your own: add a CLAIMS.yaml at FIRST. They
are all reviewed there, and after that only those for which the gate asks.

To find alarms that were missed, it also runs each parent's tests on its commit's code without evidence-site: it puts
back the files that match --test-side, and runs the --plain command.
"""

import argparse
import difflib
import json
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from fnmatch import fnmatch
from itertools import count, pairwise
from pathlib import Path

import yaml
from measuring import ENVIRONMENT, OURS, call

from evidence_site.project.outlines import outline_of

GATE_FAILED = 10
# How much of the gate's message is shown for an alarm.
GATE_LINES = 12


class History:
    """A copy of the project whose main branch takes the original commits one by one, with the claims added."""

    def __init__(self, folder, options):
        self.folder, self.options = folder, options
        # The test of each generated claim, by id, and the source of each test in the last commit.
        self.claims, self.sources, self.numbers = {}, {}, count(1)
        self.files_from = {one.name: [*one.iterdir()] for one in options.add.iterdir()} if options.add else {}
        self.added_files = {}

    def git(self, *words):
        return call("git", *words, folder=self.folder).strip()

    def ours(self, *words):
        done = subprocess.run(
            [OURS, *words], cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True, check=False
        )
        if done.returncode not in (0, GATE_FAILED):
            raise SystemExit(f"{words} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done

    def start(self, commit):
        """Make a main branch whose one commit has the files of `commit`."""
        self.git("checkout", "--quiet", "--force", "--orphan", "history", commit)
        for ref in self.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split():
            self.git("update-ref", "--no-deref", "-d", ref)
        self.git("branch", "--move", "main")
        self.git("config", "user.name", "benchmark")
        (self.folder / ".git/info/exclude").write_text("node_modules\n__pycache__\n/.evidence/ledger.json\n")
        self.commit_files_of(commit)
        if self.options.reviewed:
            self.review("--all")

    def commit_files_of(self, commit):
        reviews = self.git("ls-files", ".evidence")
        self.git("read-tree", "--reset", "-u", commit)
        if reviews:
            self.git("checkout", "HEAD", "--", ".evidence")
        (self.folder / "evidence.toml").write_text(f'claims = "CLAIMS.yaml"\n[runners.{self.options.runner}]\n')
        for start, files in self.files_from.items():
            if commit.startswith(start):
                self.added_files |= {file.name: file.read_bytes() for file in files}
        self.add_missing_files()
        if not self.options.reviewed:
            self.write_claims()
        self.commit(commit)

    def add_missing_files(self):
        for name, content in self.added_files.items():
            if not (self.folder / name).exists():
                (self.folder / name).write_bytes(content)
                self.git("add", name)

    def commit(self, message):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def review(self, *ids):
        self.ours("review", *ids)
        self.commit("Review")

    def review_what_is_asked(self):
        if needed := json.loads(self.ours("review", "--format", "json").stdout)["needed"]:
            self.review(*(claim["id"] for claim in needed))

    def test_side(self, commit):
        paths = self.git("ls-tree", "-r", "-z", "--name-only", commit).split("\0")
        return [path for path in paths if any(fnmatch(path, pattern) for pattern in self.options.test_side)]

    def tests(self):
        """Return the source of each test and test file in the working tree, by the name that a claim gives it."""
        found = {}
        for path in self.test_side(self.git("write-tree")):
            source = (self.folder / path).read_bytes()
            outline = outline_of(path, source)
            if outline is None or not outline.tests:
                continue
            found[path], lines = source, source.split(b"\n")
            for test in outline.tests:
                if test.literal and test.cases:
                    found[f"{path}::{outline.name_of(test)}"] = b"\n".join(
                        lines[test.lines.first - 1 : test.lines.last]
                    )
        return found

    def write_claims(self):
        tests = self.tests()
        new = [name for name in tests if name not in self.sources]
        for claim_id, name in self.claims.items():
            if name not in tests:
                self.claims[claim_id] = most_similar(name, self.sources[name], {one: tests[one] for one in new})
        for name in new:
            if name not in self.claims.values():
                self.claims[f"c{next(self.numbers)}"] = name
        claims = [
            {"id": claim_id, "claim": f"Promise {claim_id}", "status": "guaranteed", "test": name}
            | {"implementation": list(self.options.code)}
            for claim_id, name in self.claims.items()
        ]
        (self.folder / "CLAIMS.yaml").write_text(yaml.safe_dump({"version": 1, "claims": claims}))
        self.claims, self.sources = {claim_id: name for claim_id, name in self.claims.items() if name}, tests

    def pull_request(self, commit):
        """Put a commit through the gate and merge it. Return the gate's message if it failed, and the verdicts."""
        self.git("switch", "--quiet", "--force-create", "topic")
        self.commit_files_of(commit)
        self.ours("run")
        verdicts = json.loads(self.ours("show", "--format", "json").stdout)["claims"]
        gate = self.ours("check", "--if-baseline")
        if gate.returncode and self.options.reviewed:
            self.review_what_is_asked()
        self.git("switch", "--quiet", "--force-create", "main")
        return gate.stdout + gate.stderr if gate.returncode else None, verdicts

    def passes_plainly(self, tests_of, code_of):
        """Return whether the tests of one commit pass on the code of another, by the project's own test command."""
        self.git("read-tree", "--reset", "-u", code_of)
        self.git("rm", "--quiet", "--force", "--", *self.test_side(code_of))
        self.git("checkout", tests_of, "--", *self.test_side(tests_of))
        self.add_missing_files()
        command = shlex.split(self.options.plain)
        done = subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, capture_output=True, check=False)
        self.git("reset", "--quiet", "--hard")
        return done.returncode == 0


def most_similar(name, source, candidates):
    """Return the test among `candidates` that a test has most likely become. A file is matched only with files."""
    alike = [other for other in candidates if ("::" in other) == ("::" in name)]

    def similarity(other):
        return difflib.SequenceMatcher(None, source.split(), candidates[other].split()).ratio()

    return max(alike, key=similarity, default=None)


def measure(history, parent, commit):
    """Print what happened to one commit, and return the names of the totals that it counts towards."""
    changed = set(history.git("diff", "--name-only", "--no-renames", "-z", parent, commit).split("\0"))
    alarm, verdicts = history.pull_request(commit)
    replays = [claim["replay"] for claim in verdicts if claim.get("replay")]
    facts = [f"replay {outcome}" for outcome in sorted({replay["outcome"] for replay in replays})]
    if changed & {*history.test_side(parent), *history.test_side(commit)}:
        facts.append("edits tests")
    if alarm:
        facts.append("ALARM")
    if not history.passes_plainly(parent, commit):
        if not history.passes_plainly(parent, parent):
            facts.append("parent fails its own tests")
        else:
            facts.append("parent's tests fail" if alarm else "MISSED")
    words = dict(Counter(claim["verdict"] for claim in verdicts))
    print(history.git("log", "-1", "--format=%h %<(50,trunc)%s", commit), words, ", ".join(facts))
    for reason in sorted({replay["reason"] for replay in replays if replay.get("reason")}):
        print(f"    impossible: {reason}")
    for name, message in {
        case["name"]: case.get("message") for one in replays for case in one.get("cases", ())
    }.items():
        print(f"    accepted case fails: {name}: {message}")
    for line in (alarm or "").splitlines()[:GATE_LINES]:
        print(f"    | {line}")
    print(end="", flush=True)
    return ["commits", *facts]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("range", metavar="FIRST..LAST")
    parser.add_argument("--runner", required=True)
    parser.add_argument("--code", nargs="+", help="the `implementation` of every generated claim")
    parser.add_argument("--test-side", nargs="+", required=True, help="the tests and their data; * also matches /")
    parser.add_argument("--plain", required=True, help="the project's own test command")
    parser.add_argument("--add", type=Path, metavar="FOLDER")
    parser.add_argument("--reviewed", action="store_true")
    options = parser.parse_args()
    if not (options.code or options.reviewed):
        parser.error("give --code or --reviewed")
    with tempfile.TemporaryDirectory() as scratch:
        history = History(shutil.copytree(options.checkout, Path(scratch, "project"), symlinks=True), options)
        commits = history.git("rev-list", "--first-parent", "--reverse", options.range).split()
        commits.insert(0, history.git("rev-parse", f"{commits[0]}^"))
        history.git("config", "gc.auto", "0")
        history.start(commits[0])
        totals = Counter(fact for parent, commit in pairwise(commits) for fact in measure(history, parent, commit))
    print(", ".join(f"{fact}: {number}" for fact, number in totals.items()))


if __name__ == "__main__":
    main()
