"""A contract test for runner presets, which runs a test tool for real and checks what evidence-site records.

It is public, needs no test framework, and is explained in docs/guides/add-a-runner.md.
"""

import contextlib
import json
import os
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from click.testing import CliRunner

from evidence_site.cli import cli
from evidence_site.model.errors import EXIT_FINDING

_AUTHOR = ("-c", "user.name=Contract", "-c", "user.email=contract@example.invalid", "-c", "commit.gpgsign=false")


@dataclass(frozen=True)
class Sample:
    """A small project with which `check_runner` tries out one runner. Each test file is given as (path, text)."""

    runner: str
    # It has the tests `first` and `second`, which pass, and `skipped`.
    good: tuple[str, str]
    # It has a test that fails.
    bad: tuple[str, str]
    # It has a test that ends its process with status 0.
    crash: tuple[str, str]
    # The runner's arguments that run `first` alone.
    only_first: Sequence[str]
    # As a claim names them.
    first: str = "first"
    second: str = "second"
    skipped: str = "later"
    # If each test appends its label to the file in $RAN: the labels of `first` and `second`. Reruns are then checked.
    labels: tuple[str, str] | None = None
    # The rest of the project.
    files: Mapping[str, str] = field(default_factory=dict)


def check_runner(sample: Sample, folder: Path) -> None:
    """Create the sample project in `folder`, run its tests in several ways, and check each claim's state.

    Raise AssertionError at the first result that is wrong.
    """
    project = _Project(folder)
    project.commit({**sample.files, **dict([sample.good, sample.bad]), "notes.md": "# Notes\n"})
    project.command("init")
    detected = tomllib.loads((folder / "evidence.toml").read_text(encoding="utf-8")).get("runners", {})
    _expect("the runners that `init` detects", list(detected), [sample.runner])

    cases = {name: f"{sample.good[0]}::{getattr(sample, name)}" for name in ("first", "second", "skipped")}
    tests = {"good": sample.good[0], **cases, "bad": sample.bad[0]}
    project.claim(tests)
    project.command("run", "--", *sample.only_first)
    _expect("after a filtered run", project.states(), dict.fromkeys(tests, "not_run") | {"first": "proven"})

    whole = {"good": "proven", "first": "proven", "second": "proven", "skipped": "not_run", "bad": "failing"}
    project.command("run", "--needed", status=EXIT_FINDING)
    _expect("after running what was needed", project.states(), whole)
    project.command("run", status=EXIT_FINDING)
    _expect("after a whole run", project.states(), whole)
    _expect("what the run left in the checkout", project.git("status", "--porcelain"), "?? .evidence/")

    reruns = {claim["id"]: claim["reproduce"] for claim in project.claims()}
    for name in ("good", "first", "second", "bad"):
        # A runner with no way to choose a test offers `run`, which was just seen to work.
        if not reruns[name].startswith("evidence-site run"):
            project.rerun(name, reruns[name], sample)

    project.claim({**tests, "crash": sample.crash[0]}, dict([sample.crash]))
    project.command("run", "--needed", status=None)
    _expect("whether a test that ended its process is proven", project.states()["crash"] == "proven", False)


def _expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"{what}:\n  found  {found!r}\n  wanted {wanted!r}")


class _Project:
    """A scratch git repository in which `check_runner` runs evidence-site's commands."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder = folder.absolute()
        self.log = folder / ".git" / "ran"
        self.variables = {**os.environ, "RAN": str(self.log)}
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet")

    def git(self, *words: str) -> str:
        done = subprocess.run(["git", *_AUTHOR, *words], cwd=self.folder, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def commit(self, files: Mapping[str, str]) -> None:
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text, encoding="utf-8")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message=Change")

    def claim(self, tests: Mapping[str, str], files: Mapping[str, str] | None = None) -> None:
        """Commit a claims file that has one guaranteed claim for each id and test in `tests`."""
        shared = {"claim": "It works", "implementation": "notes.md", "status": "guaranteed", "allow_skips": True}
        claims = [{"id": name, "test": test, **shared} for name, test in tests.items()]
        self.commit({"docs/CLAIMS.yaml": json.dumps({"version": 1, "claims": claims}), **(files or {})})

    def command(self, *words: str, status: int | None = 0) -> str:
        """Run an evidence-site command, check its exit status unless that is None, and return its output."""
        with contextlib.chdir(self.folder):
            result = CliRunner().invoke(cli, words, env=self.variables, catch_exceptions=False)
        if status is not None:
            _expect(f"the exit status of `{' '.join(words)}`, which said\n{result.output}", result.exit_code, status)
        return result.stdout

    def rerun(self, name: str, command: str, sample: Sample) -> None:
        """Run in a shell the command that evidence-site prints for running a claim's test again, and check its exit
        status and which tests it ran.
        """
        self.log.write_text("")
        done = subprocess.run(["sh", "-c", command], cwd=self.folder, capture_output=True, env=self.variables)
        said = (done.stdout + done.stderr).decode(errors="replace")
        _expect(f"whether `{command}` fails, which said\n{said}", bool(done.returncode), name == "bad")
        if sample.labels and name != "bad":
            wanted = {"first": sample.labels[:1], "second": sample.labels[1:]}.get(name, sample.labels)
            _expect(f"the tests that `{command}` runs", sorted(self.log.read_text().split()), sorted(wanted))

    def claims(self) -> list[dict[str, Any]]:
        return list(json.loads(self.command("show", "--format", "json"))["claims"])

    def states(self) -> dict[str, str]:
        return {claim["id"]: claim["state"] for claim in self.claims()}
