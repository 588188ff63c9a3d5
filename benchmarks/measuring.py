"""Timing whole commands, and making the repositories that they run in."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

WORKLOAD = Path(__file__).resolve().parents[2] / "shared/tools/workload.py"
OURS = str(Path(sys.executable).with_name("evidence-site"))
REPORT = "reports/results.pytest.junit.xml"
RECORD = [OURS, "record", f"pytest={REPORT}"]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name not in ("GITHUB_ACTIONS", "GITLAB_CI")},
    **{f"GIT_{who}_{what}": "benchmark" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "PYTHONDONTWRITEBYTECODE": "",
}


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    cpu_seconds: float = 0


def call(*words, folder=".", **options):
    done = subprocess.run(words, cwd=folder, env=ENVIRONMENT, check=True, stdout=subprocess.PIPE, **options)
    return done.stdout.decode()


def measure(commands, folder):
    """Wall and CPU time of all the commands, and the peak memory of the largest process."""
    start, peak, cpu = time.perf_counter(), 0, 0
    for words in commands:
        with tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(words, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            if os.waitstatus_to_exitcode(status):
                errors.seek(0)
                raise SystemExit(f"{words} failed in {folder}:\n{errors.read()}")
        peak, cpu = max(peak, usage.ru_maxrss), cpu + usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, peak / (1024 * 1024 if sys.platform == "darwin" else 1024), cpu)


def mebibytes_together(commands, folder):
    """The peak of a command and its children, with shared pages counted once. Sampling it would spoil a timing."""
    peak = 0
    for words in commands:
        process = psutil.Popen(words, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            time.sleep(0.02)
        if process.returncode:
            raise SystemExit(f"{words} failed in {folder}")
    return peak / 1024**2


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def workload(tool, size, folder):
    call(sys.executable, WORKLOAD, tool, str(size), folder)
    return committed(folder)


def committed(folder):
    call("git", "init", "--quiet", "--initial-branch=main", folder=folder)
    # Packing in the background would be timed too, and would move files while the folder is copied.
    call("git", "config", "gc.auto", "0", folder=folder)
    call("git", "add", "--all", folder=folder)
    call("git", "commit", "--quiet", "--message", "Workload", folder=folder)
    # A report that is older than the code is not about it, and would leave every claim stale.
    if (folder / REPORT).exists():
        (folder / REPORT).touch()
    return folder
