"""The archive at 2,000 claims and 1,000 entries. docs/speed.md has the method."""

import os
import random
import resource
import shutil
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from measuring import ENVIRONMENT, OURS, call

from evidence_site.assess.assessing import assess
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import read_artifact
from evidence_site.ci.choosing import Choice
from evidence_site.frozen.entries import files_of, record_of
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.ledger import CiRun
from evidence_site.model.states import State
from evidence_site.project.archive_branch import append

CLAIMS, CLAIMS_PER_FILE, ROUNDS = 2000, 20, 5
ENTRIES = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
BRANCH = "evidence-archive"


def write_project(root):
    files, cases = {".gitignore": "", "docs/CLAIMS.yaml": "claims:\n"}, ""
    for number in range(CLAIMS):
        module, test = f"m{number // CLAIMS_PER_FILE}", f"test_{number}"
        path = f"tests/test_{module}.py"
        files[f"src/{module}.py"] = f"NAME = {module!r}\n"
        files[path] = files.get(path, "") + f"def {test}():\n    pass\n"
        files["docs/CLAIMS.yaml"] += (
            f"  - id: req-{number}\n    claim: Requirement {number} holds for every input\n"
            f"    implementation: src/{module}.py\n    test: {path}::{test}\n    status: {GUARANTEED}\n"
        )
        cases += f'<testcase classname="tests.test_{module}" name="{test}" time="0.01"/>'
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    root.with_name("report.xml").write_text(f'<testsuite name="pytest">{cases}</testsuite>')
    call("git", "init", "--quiet", "--initial-branch=main", folder=root)
    call("git", "add", "--all", folder=root)
    call("git", "commit", "--quiet", "--message", "Project", folder=root)
    commit = "commit refs/heads/main\ncommitter b <b> 1700000000 +0000\ndata 0\n"
    stream = f"{commit}from refs/heads/main^0\n" + commit * (ENTRIES - 2)
    call("git", "fast-import", "--quiet", folder=root, input=stream.encode())
    stamp = ("--producer", "pytest", "--report", "../report.xml", "--out", "../stamp.json")
    call(OURS, "stamp", *stamp, folder=root)
    call(OURS, "collect", "--out", "../artifact", "pytest=../report.xml", "--provenance", "../stamp.json", folder=root)


def fill_archive(root):
    """All entries but the last. In each, 1% of the claims fail; every fifth rewords one, and adds another."""
    workspace, artifact = Workspace.open(root), read_artifact(root.with_name("artifact"))
    publication, chance = assess(workspace, Choice(artifact)).evidence, random.Random(0)
    report, commits = publication.report, workspace.git.first_parents("HEAD")[:0:-1]
    claims = [claim.model_copy() for claim in report.claims]
    for number, commit in enumerate(commits):
        report.claims = claims[: CLAIMS - (len(commits) - number) // 5]
        failing = set(chance.sample(range(CLAIMS), CLAIMS // 100))
        for place, claim in enumerate(claims):
            claim.state = State.FAILING if place in failing else State.PROVEN
        if number % 5 == 0:
            chance.choice(claims).claim += " again"
        run = CiRun(provider="github_actions", id=str(number), url=f"https://code.invalid/acme/app/runs/{number}")
        manifest = artifact.manifest.model_copy(update={"commit": commit, "run": run})
        record = record_of(publication, replace(artifact, manifest=manifest))
        append(workspace.git, BRANCH, lambda branch, record=record: files_of(branch, [record]), "Entry", push=False)


def cpu_seconds(words, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    call(*words, folder=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    os.environ.update(ENVIRONMENT)
    with tempfile.TemporaryDirectory() as name:
        empty, full = Path(name, "empty"), Path(name, "full")
        write_project(empty)
        call(OURS, "generate", "site", "--out", "../site", folder=empty)
        shutil.copytree(empty, full)
        fill_archive(full)
        call("git", "gc", "--quiet", folder=full)
        tip = call("git", "rev-parse", BRANCH, folder=full).strip()
        call("git", "pack-objects", "--quiet", "--revs", "../packed", folder=full, input=f"{tip}\n".encode())
        size = sum(file.stat().st_size for file in Path(name).glob("packed-*.pack"))

        works = {"archive": ("archive",), "generate site": ("generate", "site", "--out", "../site")}
        seconds = {(work, folder): [] for work in works for folder in (empty, full)}
        for _ in range(ROUNDS):
            for (work, folder), samples in seconds.items():
                samples.append(cpu_seconds([OURS, *works[work], "--from", "../artifact"], folder))
                call("git", "update-ref", "-d", f"refs/heads/{BRANCH}", folder=empty)
                call("git", "update-ref", f"refs/heads/{BRANCH}", tip, folder=full)
        print(f"{CLAIMS:,} claims and {ENTRIES:,} entries. The packed branch takes {size / 1e6:.1f} MB.\n")
        print("| CPU seconds of | With no archive | With it | Ratio |\n|---|---|---|---|")
        for work in works:
            without, with_it = (statistics.median(seconds[work, folder]) for folder in (empty, full))
            print(f"| `{work}` | {without:.2f} | {with_it:.2f} | {with_it / without:.2f} |")


if __name__ == "__main__":
    main()
