"""What observing costs pytest's own process, beside coverage.py with a context for each test.

    python benchmarks/observer.py PROJECT ENVIRONMENT [--rounds N] [-- PYTEST_ARGUMENTS]

PROJECT is a git checkout. ENVIRONMENT is a virtual environment with pytest, coverage and what the project needs.
The ways take turns, and each figure is the least CPU time of its rounds.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import ENVIRONMENT

from evidence_site.catalog.workspace import Workspace
from evidence_site.runners.pipeline import launching
from evidence_site.runners.runner import Launch


def cpu_seconds(words, folder, environment):
    environment = {**ENVIRONMENT, "PYTHONDONTWRITEBYTECODE": "1", **environment}
    process = subprocess.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{words} failed in {folder}")
    return usage.ru_utime + usage.ru_stime


def one_round(workspace, programs, arguments, scratch):
    pytest = ["-p", "no:cacheprovider", *arguments]
    settings = f"[run]\nsource = .\ndynamic_context = test_function\ndata_file = {scratch}/data\n"
    (scratch / "coveragerc").write_text(settings)
    covered = [programs / "coverage", "run", f"--rcfile={scratch}/coveragerc", "-m", "pytest", *pytest]
    runner = workspace.runners.named("pytest")
    launch = Launch(runner, workspace.checkout, workspace.root, scratch, tuple(arguments), observing=True)
    [observed] = launching.plan(launch)
    seconds = {
        "pytest alone": cpu_seconds([programs / "pytest", *pytest], workspace.root, {}),
        "observed": cpu_seconds(observed.words, workspace.root, observed.environment),
        "coverage.py with contexts": cpu_seconds(covered, workspace.root, {}),
    }
    start = time.process_time()
    tests = sum(map(len, runner.preset.observe(launch).cases.values()))
    return {**seconds, f"afterwards, reading the reach of {tests:,} tests": time.process_time() - start}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("environment", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("arguments", nargs="*")
    options = parser.parse_intermixed_args()
    programs = options.environment.absolute() / "bin"
    os.environ["VIRTUAL_ENV"] = str(programs.parent)
    # Compiling pytest in every round would make each way look equally slow.
    subprocess.run([programs / "python", "-m", "compileall", "-qq", programs.parent], check=False)
    workspace, rounds = Workspace.open(options.project), []
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as scratch:
            rounds.append(one_round(workspace, programs, options.arguments, Path(scratch)))
    least = {way: min(one[way] for one in rounds) for way in rounds[0]}
    print(subprocess.run([programs / "python", "-V"], capture_output=True, text=True, check=True).stdout.strip())
    for way, seconds in least.items():
        print(f"{way:<50}{seconds:7.1f} s {seconds / least['pytest alone']:6.2f}x")


if __name__ == "__main__":
    main()
