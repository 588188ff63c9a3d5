"""What holding guarantees to their accepted tests costs, on a real project.

    python benchmarks/replay.py PROJECT OLDER [--runner NAME] [--rounds N] [--reviews N] [--commits N]

PROJECT is a git checkout whose tests pass with the tools on PATH, and OLDER is the executable of an earlier
evidence-site. The benchmark works in copies of PROJECT, ignored files included, and gives each test file a guarantee.
The ways take turns, and each figure is the median CPU time of its rounds, with that of all child processes.
"""

import argparse
import json
import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measuring import ENVIRONMENT, OURS, call, measure, median

from evidence_site.catalog.workspace import Workspace

IGNORED = "\n.evidence/ledger.json\nsite/\n__pycache__/\n.pytest_cache/\n"


def commit(folder, message):
    call("git", "add", "--all", folder=folder)
    call("git", "commit", "--quiet", "--allow-empty", "--message", message, folder=folder)


def adopt(project, folder, runner, number=None):
    """Copy the project, and commit guarantees on its main branch: one for each test file, or `number` in all."""
    shutil.copytree(project, folder, symlinks=True)
    call("git", "checkout", "--quiet", "-B", "main", folder=folder)
    for remote in call("git", "remote", folder=folder).split():
        call("git", "remote", "remove", remote, folder=folder)
    call("git", "config", "gc.auto", "0", folder=folder)
    with (folder / ".git/info/exclude").open("a") as exclude:
        exclude.write(IGNORED)
    if not (folder / "evidence.toml").exists():
        (folder / "evidence.toml").write_text(f"[runners.{runner}]\n")
    runners = Workspace.open(folder).runners
    tests = sorted(runners.files_of(runners.named(runner)))
    # A helper may be named like a test file. It has no run, so a guarantee that named it would fail the gate.
    tests = [path for path in tests if runner != "pytest" or b"def test" in (folder / path).read_bytes()]
    claims = [
        {
            "id": f"c{index}",
            "claim": f"Promise {index} holds",
            "test": test,
            "status": "guaranteed",
            "allow_skips": True,
        }
        for index, test in enumerate(islice(cycle(tests), number or len(tests)))
    ]
    (folder / "docs").mkdir(exist_ok=True)
    (folder / "docs/CLAIMS.yaml").write_text(json.dumps({"version": 1, "claims": claims}, indent=1))
    commit(folder, "Add guarantees")
    return folder, tests


def edit_on_a_branch(folder, tests):
    """Start a branch, and commit an edit of the README and of these test files that changes no result."""
    call("git", "switch", "--quiet", "--create", "benchmark-topic", folder=folder)
    for path in [*tests, "README.md"]:
        with (folder / path).open("a") as file:
            file.write("\n")
    commit(folder, "Edit")


def compare(ways, rounds):
    """Return the median CPU seconds of each way, which is a command and its folder. A first round warms the caches."""
    costs = [{way: measure([words], folder) for way, (words, folder) in ways.items()} for _ in range(rounds + 1)]
    seconds = {way: median([one[way] for one in costs[1:]]).cpu_seconds for way in ways}
    for way, figure in seconds.items():
        print(f"  {way:<58}{figure:7.2f} s")
    return [*seconds.values()]


def verdicts(folder):
    return json.loads(call(OURS, "show", "--format", "json", folder=folder))["claims"]


def time_runs(options, scratch):
    folders = {}
    for name in ("older", "unedited", "reviewed", "edited"):
        folder, tests = adopt(options.project, scratch / name, options.runner)
        if name == "reviewed":
            call(OURS, "review", "--all", folder=folder)
            commit(folder, "Review")
        edit_on_a_branch(folder, tests if name == "edited" else [])
        folders[name] = folder
    runner = Workspace.open(folders["older"]).runners.named(options.runner)
    print(f"`run` on a branch, with {len(tests)} test files of {runner.name}")
    ways = {
        "the older version": ([options.older, "run"], folders["older"]),
        "no test changed": ([OURS, "run"], folders["unedited"]),
        "no test changed, and each guarantee is reviewed": ([OURS, "run"], folders["reviewed"]),
        "every test file edited, so all are replayed": ([OURS, "run"], folders["edited"]),
    }
    if options.tests:
        # In a copy of their own, as they leave bytecode behind that would speed up whichever way shared it.
        ways["the tests alone"] = (options.tests, adopt(options.project, scratch / "alone", options.runner)[0])
    older, unedited, reviewed, edited, *alone = compare(ways, options.rounds)
    # A helper that is named like a test file has no run.
    ran = [claim for claim in verdicts(folders["edited"]) if claim.get("execution")]
    outcomes = {claim.get("replay", {}).get("outcome") for claim in ran}
    if outcomes != {"pass"}:
        raise SystemExit(f"Not every replay passed, so the figures are not those of a passing one: {outcomes}")
    print(f"With no test changed: {unedited / older:.3f} times the older version, and {reviewed / older:.3f} reviewed.")
    beyond = f", which is {edited - unedited - alone[0]:+.2f} s beside the tests' own time" if alone else ""
    print(f"A passing replay adds {edited - unedited:.2f} s{beyond}.")


def time_builds(options, scratch):
    folders = []
    for commits in (0, 1, options.commits):
        folder, tests = adopt(options.project, scratch / f"reviews-{commits}", options.runner, options.reviews)
        for share in range(commits):
            # Each share of the reviews then accepts another version of the test side.
            with (folder / tests[share % len(tests)]).open("a") as file:
                file.write("\n")
            commit(folder, "Edit a test")
            call(OURS, "review", *(f"c{index}" for index in range(share, options.reviews, commits)), folder=folder)
            commit(folder, "Review")
        call(OURS, "run", folder=folder)
        if doubted := [claim["id"] for claim in verdicts(folder) if commits and not claim["review"]["holds"]]:
            raise SystemExit(f"The reviews of {doubted[:3]} do not hold.")
        folders.append(folder)
    print(f"`generate site`, with {options.reviews:,} guarantees")
    names = ("no reviews", "each reviewed, in one commit", f"each reviewed, over {options.commits} edits of the tests")
    ways = {name: ([OURS, "generate", "site"], folder) for name, folder in zip(names, folders, strict=True)}
    none, together, spread = compare(ways, options.rounds)
    print(f"The reviews add {together - none:.2f} s, and {spread - none:.2f} s when they are spread out.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("older", type=lambda path: str(Path(path).absolute()))
    parser.add_argument("--runner", default="pytest")
    parser.add_argument("--tests", type=str.split, metavar="COMMAND", help="runs the tests alone, such as 'pytest -q'")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--reviews", type=int, default=1000)
    parser.add_argument("--commits", type=int, default=20, help="over how many the reviews are spread")
    parser.add_argument("--only", choices=["runs", "builds"])
    options = parser.parse_args()
    # It would change which copy of the project the tests import.
    ENVIRONMENT.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "builds":
            time_runs(options, Path(scratch))
        if options.only != "runs":
            time_builds(options, Path(scratch))


if __name__ == "__main__":
    main()
