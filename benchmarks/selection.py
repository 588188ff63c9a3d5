"""Whether a test that an edit breaks is ever still `current`, and what share of the tests `run --needed` selects.

    python benchmarks/selection.py PROJECT RUNNER [--edits N]

PROJECT is a clean git checkout in which the runner works, with what it needs installed. It is edited in place and put
back, so use a clone. Each test gets a claim that names only its own file. docs/speed.md has the results.
"""

import argparse
import json
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml
from measuring import ENVIRONMENT, OURS, call

from evidence_site.adopt.drafts import unclaimed_tests
from evidence_site.catalog.workspace import Workspace
from evidence_site.challenge.generated import Breakable, is_breakable
from evidence_site.model.paths import join_test

LEDGER = ".evidence/ledger.json"
SECONDS = 30
DATA_EDITS = 10


def ours(folder, *words):
    return subprocess.run([OURS, *words], cwd=folder, env=ENVIRONMENT, capture_output=True, check=False).stdout


def verdicts(folder):
    return {claim["test_path"]: claim for claim in json.loads(ours(folder, "show", "--format", "json"))["claims"]}


def claim_each_test(folder, runner):
    (folder / "docs").mkdir(exist_ok=True)
    (folder / "docs/CLAIMS.yaml").write_text("claims: []\n")
    if not (folder / "evidence.toml").exists():
        (folder / "evidence.toml").write_text(f"[runners.{runner}]\n")
    workspace = Workspace.open(folder)
    keys = unclaimed_tests(workspace.checkout, workspace.runners, workspace.routes_covering)
    same = {"claim": "It passes", "status": "guaranteed", "allow_skips": True}
    claims = [
        {"id": f"c{n}", "test": join_test(k.path, k.case), "implementation": k.path, **same} for n, k in enumerate(keys)
    ]
    (folder / "docs/CLAIMS.yaml").write_text(yaml.safe_dump({"claims": claims}))
    call("git", "add", "--all", folder=folder)
    call("git", "commit", "--quiet", "--allow-empty", "--message", "Claims", folder=folder)
    ours(folder, "run")


def edits(workspace, rng):
    """Each edit's kind and file, and what the file then holds. Files take turns, so that small ones are edited too."""
    by_file = []
    for path in workspace.checkout.tracked:
        source = workspace.checkout.read(path) or b""
        if re.search(r"(?:^|/)\.|CLAIMS|evidence\.toml|lock", path) or any(
            r.is_test_file(path) for r in workspace.runners
        ):
            continue
        if is_breakable(path):
            file = Breakable(path, source)
            breaks = [
                *(one for function in file.functions([""]) for one in file.breaks_in(function)),
                *file.breaks_of_constants([""]),
            ]
            found = [("code" if one.function else "constant", path, one.broken) for one in breaks]
        else:
            words = [*re.finditer(rb"\w+", source)] if re.search("test|fixture|template|resource", path) else []
            found = [
                ("data", path, source[: word.start()] + b"9x" + source[word.end() :]) for word in words[:DATA_EDITS]
            ]
        rng.shuffle(found)
        by_file += [((place + rng.random()) / len(found) ** 0.5, edit) for place, edit in enumerate(found)]
    return [edit for _, edit in sorted(by_file)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("runner")
    parser.add_argument("--edits", type=int, default=100, help="How many that break a test.")
    options = parser.parse_args()
    folder, kinds, missed, selected, broke = options.project, Counter(), 0, 0, 0
    claim_each_test(folder, options.runner)
    passing = {test for test, verdict in verdicts(folder).items() if verdict["state"] == "proven"}
    ledger = (folder / LEDGER).read_bytes()
    for kind, path, edited in edits(Workspace.open(folder), random.Random(0)):
        try:
            (folder / path).write_bytes(edited)
            current = {test for test, verdict in verdicts(folder).items() if verdict["current"]} & passing
            ours(folder, "run", "--timeout", str(SECONDS))
            broken = {test for test, verdict in verdicts(folder).items() if verdict["state"] == "failing"} & passing
            if broken & current:
                # A hang or a crash takes other tests with it, so those are tried alone.
                broken -= {test for test in broken & current if passes_alone(folder, test)}
        finally:
            # Broken code leaves files behind, or removes some.
            call("git", "checkout", "--quiet", "--", ".", folder=folder)
            call("git", "clean", "-dfq", "--exclude", ".evidence", folder=folder)
            (folder / LEDGER).write_bytes(ledger)
        if broken & current:
            print(f"Missed {len(broken & current)} after an edit of {path}: {min(broken & current)}", flush=True)
        if broken:
            kinds[kind] += 1
            print(f"{kinds.total()}: {kind} in {path} broke {len(broken)}", file=sys.stderr)
            missed, selected, broke = (
                missed + len(broken & current),
                selected + len(passing - current),
                broke + len(broken),
            )
        if kinds.total() == options.edits:
            break
    share = selected / kinds.total() / len(passing)
    print(
        f"{len(passing)} tests; {kinds.total()} edits {dict(kinds)}; {missed} of {broke:,} missed; {share:.0%} selected"
    )


def passes_alone(folder, test):
    command = json.loads(ours(folder, "proves", test, "--format", "json"))["reproduce"]
    words = ["timeout", str(SECONDS), *shlex.split(command)]
    return not subprocess.run(words, cwd=folder, env=ENVIRONMENT, capture_output=True, check=False).returncode


if __name__ == "__main__":
    main()
