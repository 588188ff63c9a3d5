"""What CI runs, beside the last release, and a local build, beside other tools. docs/speed.md has the method."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from measuring import ENVIRONMENT, OURS, RECORD, REPORT, WORKLOAD, call, measure, mebibytes_together, median, workload
from peers_project import project, with_everything

ROOT = Path(__file__).resolve().parents[1]
LAST_RELEASE = "3e98d03"
IN_CI = [[OURS, "collect", "--out", "../artifact", f"pytest={REPORT}", "--provenance", "../stamp.json"]]
IN_CI += [[OURS, "generate", "site", "--from", "../artifact", "--out", "../site"]]
GATE = [[OURS, "check", "--strict", "--from", "../artifact"]]
BUILD = [RECORD, [OURS, "generate", "site"]]
# The local ledger takes the same work, and leaves the rows that have a reach in place.
FULL_BUILD = [[*RECORD, "--ledger", "local"], [OURS, "generate", "site", "--source"]]
WITHOUT_MAIN = "from evidence_site.cli import cli; cli()"
ROUNDS = 3
# For each: its packages and its commands.
PEERS = {
    "strictdoc": ("strictdoc==0.33.*", ["strictdoc export . --output-dir out"]),
    "sphinx-needs": (
        "sphinx-needs==9.1.* sphinx-test-reports",
        [
            f"test-reports build needs {REPORT} --no-config --link-property verifies=links -o docs/results.json",
            "sphinx-build -q -b html -d doctrees docs out",
        ],
    ),
    "allure": ("allure@3.18", ["allure generate allure-results --output out"]),
    "doorstop": ("doorstop==3.2.*", ["doorstop publish all out"]),
    "lobster": (
        "bmw-lobster==1.0.6",
        [
            "lobster-trlc --config trlc.yaml --out reqs.lobster",
            "lobster-report",
            "lobster-html-report --out out/index.html",
        ],
    ),
}


def installed(peer, folder):
    """Install the peer into `folder`, unless it is there already, and return the folder of its programs."""
    packages, record = PEERS[peer][0], folder / "installed.txt"
    if not record.exists() or record.read_text() != packages:
        if peer == "allure":
            call("npm", "install", "--silent", "--prefix", folder, *packages.split())
        else:
            call(sys.executable, "-m", "venv", folder)
            call(folder / "bin/pip", "install", "--quiet", *packages.split())
        record.write_text(packages)
    return folder / ("node_modules/.bin" if peer == "allure" else "bin")


def last_release(scratch):
    """What starts a command as its own, with our libraries."""
    call("git", "archive", "--prefix=first/", "--output", scratch / "first.tar", LAST_RELEASE, folder=ROOT)
    shutil.unpack_archive(scratch / "first.tar", scratch)
    call(sys.executable, "-m", "compileall", "-q", scratch / "first/evidence_site")
    return ["env", f"PYTHONPATH={scratch / 'first'}"]


def in_ci(prefix, untimed, timed, folder):
    prefix = [*prefix, sys.executable, "-m", "evidence_site"]
    stamp = [OURS, "stamp", "--producer", "pytest", "--report", REPORT, "--out", "../stamp.json"]
    for words in (stamp, *untimed):
        call(*prefix, *words[1:], folder=folder)
    return measure([[*prefix, *words[1:]] for words in timed], folder)


def cold(commands, pristine, measured=measure):
    """In a new copy, with no earlier output."""
    with tempfile.TemporaryDirectory(dir=pristine.parent) as place:
        folder = shutil.copytree(pristine, Path(place, "project"), symlinks=True)
        call("git", "status", "--short", folder=folder)
        os.sync()
        return measured(commands, folder)


def seconds_to_show_an_edit(commands, folder):
    call(*commands[0], folder=folder)
    claims, samples = folder / "docs/CLAIMS.yaml", []
    first = re.search(r"id: (\S+)", claims.read_text())[1]
    words = [OURS, "serve", "--port", "0"]
    with subprocess.Popen(words, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            page = re.search(r"http://\S+", server.stdout.readline())[0] + f"claims/{first}/"
            for number in range(ROUNDS + 1):
                claims.write_text(claims.read_text().replace(" claim: ", f" claim: Edit {number} ", 1))
                start = time.perf_counter()
                with build_opener(ProxyHandler({})).open(page) as answer:
                    assert f"Edit {number} ".encode() in answer.read()
                samples.append(time.perf_counter() - start)
        finally:
            server.terminate()
    # The first request also imports and compiles.
    return statistics.median(samples[1:])


def compare(name, theirs, ours, rounds=1):
    """A shared machine's speed drifts, so our builds are taken just before, between and after the others."""
    costs, beside = [], [ours()]
    for _ in range(rounds):
        costs.append(theirs())
        beside.append(ours())
    cost, own = median(costs), median(beside)
    figures = " | ".join(f"{one.seconds:.1f} | {one.cpu_seconds:.1f} | {one.mebibytes:.0f}" for one in (cost, own))
    ratios = f"{cost.seconds / own.seconds:.2f} | {cost.cpu_seconds / own.cpu_seconds:.2f}"
    if name.endswith(LAST_RELEASE):
        name += f" (we take {own.seconds / cost.seconds:.2f} times as long)"
    print(f"| {name} | {figures} | {ratios} |", flush=True)


def main():
    rows = [*PEERS, "release", "collector", "larger", "everything", "everything-larger", "code", "serve"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", "--peers", nargs="*", choices=rows, default=rows, help="the comparisons to make")
    parser.add_argument("--claims", type=int, default=2000)
    parser.add_argument("--close-rounds", type=int, default=11, help="for builds that differ by little more than noise")
    parser.add_argument("--installs", type=Path, default=ROOT / ".cache/peers", help="where the other tools are kept")
    options = parser.parse_args()
    size, only = options.claims, options.only
    plain = partial(workload, "evidence-site")
    if not WORKLOAD.exists():
        left_out = ", ".join(peer for peer in PEERS if peer in only) or "nothing"
        print(f"Left out: {left_out}. The other tools' workloads come from {WORKLOAD.name}, which is not here.\n")
        plain, only = project, [row for row in only if row not in PEERS]
    programs = {peer: installed(peer, options.installs.absolute() / peer) for peer in PEERS if peer in only}
    call(sys.executable, "-m", "compileall", "-q", ROOT / "evidence_site")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def builder(commands, make, claims=size):
            return partial(cold, commands, make(claims, Path(tempfile.mkdtemp(dir=scratch))))

        ours = builder(BUILD, plain)
        print(
            f"| At {size:,} claims | Seconds | CPU | Peak MiB | Our seconds | CPU | MiB | Theirs over ours | By CPU |"
        )
        print("|---" * 9 + "|")
        peers = {}
        for peer, folder in programs.items():
            commands = [[folder / program, *words] for program, *words in map(str.split, PEERS[peer][1])]
            peers[peer] = builder(commands, partial(workload, peer))
            compare(peer, peers[peer], ours)
        if "release" in only:
            prefix = last_release(scratch)
            ways = [("collect and generate --from", [], [], IN_CI), ("check --from", [], IN_CI[:1], GATE)]
            if shutil.which("taskset"):
                # That release shared a build between two processes. On one core, only the amount of work differs.
                one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
                ways.append(("collect and generate --from on one core", one_core, [], IN_CI))
            for what, confined, untimed, timed in ways:
                starts = ([*confined, *prefix], confined)
                then, now = (partial(builder(timed, plain), partial(in_ci, start, untimed)) for start in starts)
                compare(f"{what}, in {LAST_RELEASE}", then, now, options.close_rounds)
        if "collector" in only:
            untuned = [[sys.executable, "-c", WITHOUT_MAIN, *words[1:]] for words in BUILD]
            compare("ours with the garbage collector's defaults", builder(untuned, plain), ours, options.close_rounds)
        if "larger" in only:
            compare("ours at ten times the claims", builder(BUILD, plain, 10 * size), ours)
        together = {"Our processes together": ours}
        if {"everything", "everything-larger"} & set(only):
            full = together["With everything on"] = builder(FULL_BUILD, partial(with_everything, plain))
            compare("ours with history, strength and source", full, ours, ROUNDS)
            if "allure" in peers:
                compare("allure, against that", peers["allure"], full)
            if "everything-larger" in only:
                larger = builder(FULL_BUILD, partial(with_everything, plain), 10 * size)
                compare("that at ten times the claims, against that", larger, full)
        if "code" in only:
            with_code = builder(FULL_BUILD, partial(with_everything, project))
            compare("everything on, and a function and a section for each claim", with_code, ours, ROUNDS)
        if "serve" in only:
            print(f"\n`serve` shows an edited claim after {ours(seconds_to_show_an_edit):.2f} seconds")
        for words, build in together.items():
            print(f"\n{words}: {build(mebibytes_together):.0f} MiB")


if __name__ == "__main__":
    main()
