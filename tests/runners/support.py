"""Scratch projects for any runner, and the reports that real runners wrote for the sample suites."""

import csv
import shutil
import subprocess
from pathlib import Path

from evidence_site.catalog.workspace import Workspace
from evidence_site.model.ledger import TestKey
from evidence_site.record.running import RunOptions, run_tests, try_tests
from evidence_site.runners.api import Launch
from tests.support import claim

SAMPLES = Path(__file__).parents[1] / "samples" / "reports"


def set_up(repo, config, files=None, tests=()):
    """Commits a project with a claim for each of `tests`. `config` is a preset's name, or all of evidence.toml."""
    repo.write("evidence.toml", config if "[" in config else f"[runners.{config}]\n")
    repo.write("README.md", "# Demo\n")
    repo.claims(
        *(claim(f"c{n}", test=test, source="README.md", implementation="README.md") for n, test in enumerate(tests))
    )
    repo.commit(files)
    return repo


def sample_project(repo, sample, config, tests=(), folder="."):
    shutil.copytree(SAMPLES / sample / "src", repo.root / folder, dirs_exist_ok=True)
    return set_up(repo, config, tests=tests)


def exit_code_of(sample, report):
    with (SAMPLES / sample / "RUNS.tsv").open(encoding="utf-8") as table:
        codes = {Path(row["report"]).stem: row["exit"] for row in csv.DictReader(table, delimiter="\t")}
    return codes[Path(report).stem]


def record(repo, runner, content, exit_code=None, name="report"):
    options = () if exit_code is None else ("--exit-code", exit_code)
    return repo.ask("record", *repo.stamped(content, *options, runner=runner, name=name))


def seen(repo):
    """Each row by its test: the outcome, or "partial" for a skip that stands for a partial run, or "flaky"."""
    return {test.partition(":")[2]: _word(row) for test, row in repo.rows().items()}


def _word(row):
    if row["outcome"] == "skip" and row.get("reason", "").startswith("the run was partial"):
        return "partial"
    return "flaky" if row.get("flaky") else row["outcome"]


def expand(by_file):
    """{file: {case: word}} as {test: word}. The case "" is the file."""
    return {
        f"{path}::{case}" if case else path: word for path, cases in by_file.items() for case, word in cases.items()
    }


def agree(repo, expected):
    """None stands for no row."""
    rows = seen(repo)
    wrong = {test: f"{rows.get(test)}, not {word}" for test, word in expected.items() if rows.get(test) != word}
    assert not wrong, f"{wrong}\n{ {test: row.get('reason') for test, row in repo.rows().items()} }"


def labels_after(repo, command):
    """Pastes a rerun command into a shell, as a user would. Returns the labels of the tests that it ran."""
    log = repo.outside / "ran"
    log.write_text("")
    done = subprocess.run(["sh", "-c", command], cwd=repo.root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return sorted(log.read_text().split())


def tried(repo, runner, *paths):
    """The cases of these files by name, from a real run that records nothing."""
    workspace = Workspace.open(repo.root)
    tests = tuple(TestKey(runner, path) for path in paths)
    launch = Launch(workspace.runners.named(runner), workspace.checkout, repo.root, repo.outside / "scratch", (), tests)
    cases = try_tests(launch, None, {}).cases
    return {case.name or case.path: case for case in cases}


def observed(repo, runner, *arguments):
    [job] = run_tests(Workspace.open(repo.root), {runner: None}, RunOptions(arguments))
    assert job.stamp.exit_code == 0
    return job.observed
