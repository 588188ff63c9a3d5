"""What evidence-site adds to the CI of a real project that is tested with pytest.

    python benchmarks/added_to_ci.py PROJECT ENVIRONMENT [--rounds N]

PROJECT is a git checkout whose tests pass, and ENVIRONMENT is a virtual environment with pytest and what the project
needs. The tests run on that environment's Python, and evidence-site on this one. The benchmark works in copies of
PROJECT, on a branch, and gives each test file a guarantee. As on a fresh checkout, the project's own files have no
bytecode. The steps take turns, after one round that is not counted. Each figure is the median of its rounds, and the
CPU time includes that of all child processes.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from measuring import ENVIRONMENT, OURS, call, measure, median
from replay import adopt, edit_on_a_branch

RUN = [OURS, "run", "--out", "../results"]
SITE = [
    [OURS, "collect", "--out", "../artifact", "../results"],
    [OURS, "generate", "site", "--from", "../artifact", "--out", "../site"],
]
GATE = [OURS, "check", "--strict", "--from", "../artifact"]


def steps(project, programs, scratch):
    """Return the commands of each step, with the folder that they run in."""
    unedited, _ = adopt(project, scratch / "unedited/project", "pytest")
    edited, tests = adopt(project, scratch / "edited/project", "pytest")
    edit_on_a_branch(unedited, [])
    edit_on_a_branch(edited, tests)
    return {
        "The suite alone": ([["env", "PYTHONDONTWRITEBYTECODE=1", programs / "pytest"]], unedited),
        "Under `run`": ([RUN], unedited),
        "Under `run`, with every test file replayed": ([RUN], edited),
        "`collect`, then `generate site --from`": (SITE, unedited),
        "`check --from`": ([GATE], unedited),
    }


def require_passing_replays(folder):
    """Stop unless every test that ran was replayed and passed, as the figure would then be that of other work."""
    call(*SITE[0], folder=folder)
    claims = json.loads(call(OURS, "show", "--from", "../artifact", "--format", "json", folder=folder))["claims"]
    outcomes = {claim.get("replay", {}).get("outcome") for claim in claims if claim.get("execution")}
    if outcomes != {"pass"}:
        raise SystemExit(f"Not every replay passed: {outcomes}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("environment", type=lambda path: Path(path).absolute())
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    programs = options.environment / "bin"
    ENVIRONMENT.update(VIRTUAL_ENV=str(options.environment), PATH=f"{programs}{os.pathsep}{ENVIRONMENT['PATH']}")
    # It would change which copy of the project the tests import.
    ENVIRONMENT.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as name:
        timed = steps(options.project, programs, Path(name))
        rounds = [{step: measure(*how) for step, how in timed.items()} for _ in range(options.rounds + 1)]
        require_passing_replays(Path(name, "edited/project"))
    python = call(programs / "python", "--version").strip()
    print(f"| {options.project.resolve().name}, {python} | Seconds | CPU seconds |\n|---|---|---|")
    for step in timed:
        cost = median([one[step] for one in rounds[1:]])
        print(f"| {step} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} |")


if __name__ == "__main__":
    main()
