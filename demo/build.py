"""Builds an example repository with all seven states, a history and two releases, and its site.

Usage: python demo/build.py DIR

The commits and the test runs are real. The CI service is a stand-in: its variables are set here, and its host
does not exist, so the site's links to files and runs lead nowhere.
"""

import contextlib
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import example
from click.testing import CliRunner

from evidence_site.cli import cli

MARKER = "made-by-the-evidence-site-demo.txt"
SERVER, REPOSITORY = "https://github.example", "acme/accounts"
CI = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_SERVER_URL": SERVER,
    "GITHUB_REPOSITORY": REPOSITORY,
    "GITHUB_WORKFLOW": "Tests",
    "GITHUB_EVENT_NAME": "push",
}
FINDING = 10


class Demo:
    """The example repository, with helpers to commit to it and to run commands in it."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "accounts"
        self.root.mkdir()
        self.run_id = 4120

    def call(self, *words: str | Path, expect: int = 0) -> None:
        done = subprocess.run(words, cwd=self.root, capture_output=True, text=True)
        if done.returncode != expect:
            sys.exit(f"{' '.join(map(str, words))} exited {done.returncode}.\n{done.stdout}{done.stderr}")

    def evidence_site(self, *words: str, expect: int = 0, ci: bool = False) -> None:
        """Run an evidence-site command in this process, which is quick. `ci` imitates GitHub
        Actions.
        """
        print("evidence-site", *words, flush=True)
        variables = CI | {"GITHUB_RUN_ID": str(self.run_id)} if ci else {}
        with contextlib.chdir(self.root):
            done = CliRunner().invoke(cli, words, env=variables, catch_exceptions=False)
        if done.exit_code != expect:
            sys.exit(f"It exited {done.exit_code}.\n{done.output}")

    def commit(self, message: str, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode())
        self.call("git", "add", "--all")
        self.call("git", "commit", "--allow-empty", "--message", message)


def leave_own_settings_behind() -> None:
    """Clear the user's git, CI and pytest settings from the environment, so that the demo is the same everywhere."""
    for name in [name for name in os.environ if name.startswith(("GIT", "GH_", "CI", "PYTEST_", "COV", "VIRTUAL_ENV"))]:
        del os.environ[name]
    os.environ.update(
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_CONFIG_NOSYSTEM="1",
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
    )


def start_afresh(folder: Path) -> None:
    if (folder / MARKER).is_file():
        shutil.rmtree(folder)
    elif folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        sys.exit(f"{folder} holds files that the demo did not write, so it is left alone. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text("`python demo/build.py` replaces this folder.\n")


def measure_coverage(demo: Demo, results: str) -> None:
    coverage, data, report = (sys.executable, "-m", "coverage"), "--data-file=../coverage", f"{results}/coverage.json"
    demo.call(*coverage, "run", data, "--branch", "--source=src", "-m", "pytest", "-p", "no:cacheprovider", expect=1)
    demo.call(*coverage, "json", data, "-o", report)
    stamp = f"{results}/coverage.stamp.json"
    demo.evidence_site("stamp", "--producer", "coverage", "--report", report, "--out", stamp, ci=True)


def run_ci(demo: Demo, *, red: bool = False, challenge: bool = False, coverage: bool = False) -> str:
    """Run the tests as a CI job would, and return the artifact's folder. `red` says that a test is meant to fail."""
    demo.run_id += 1
    results, artifact = f"../results/{demo.run_id}", f"../artifacts/{demo.run_id}"
    demo.evidence_site("run", "pytest", "--out", results, expect=FINDING if red else 0, ci=True)
    if challenge:
        demo.evidence_site(
            "challenge", "lockout", "session-expiry", "refund-logged", "--out", results, expect=FINDING, ci=True
        )
    if coverage:
        measure_coverage(demo, results)
    demo.evidence_site("collect", "--out", artifact, results, ci=True)
    return artifact


def build(folder: Path) -> Path:
    """Create the example repository in `folder`, build its site, and return the path of the front page."""
    start_afresh(folder)
    leave_own_settings_behind()
    demo = Demo(folder)
    demo.call("git", "init", "--initial-branch=main")
    demo.call("git", "remote", "add", "origin", f"{SERVER}/{REPOSITORY}.git")
    demo.call("git", "config", "user.name", "Demo User")
    demo.call("git", "config", "user.email", "demo@example.com")
    demo.commit("Start the account service", example.FIRST_COMMIT)
    demo.evidence_site("run")
    demo.evidence_site("sign-off", "checks/screen-reader.md", "--outcome", "pass", "--note", "Each label was read out.")
    demo.evidence_site("check", "--baseline")
    demo.commit("Record a run and adopt the gate", {})
    demo.evidence_site("release", "v1.0", "--from", run_ci(demo))

    demo.commit("Keep sessions open a little longer", example.LONGER_SESSIONS)
    run_ci(demo, red=True)
    demo.commit("Add a README", example.README)
    demo.commit("End sessions on time again", example.MENDED_SESSIONS)
    run_ci(demo)
    demo.commit("Log refunds", example.AUDIT_LOG)
    demo.evidence_site("review", "refund-cap", "--note", "It asks for more than was paid.")
    demo.commit("Review the cap on refunds", {})
    demo.evidence_site("release", "v1.1", "--from", run_ci(demo, challenge=True))

    demo.commit("Sort the fields of an export", example.SORTED_EXPORT)
    demo.commit("Simplify the tax calculation", example.SIMPLER_TAX)
    demo.commit("Allow a little goodwill in a refund", example.GOODWILL)
    latest = run_ci(demo, red=True, challenge=True, coverage=bool(find_spec("coverage")))
    demo.evidence_site("archive", "--from", "../artifacts")
    demo.evidence_site("generate", "site", "--from", latest)
    return demo.root / "site/public/evidence/index.html"


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    print(f"The site is at {build(Path(sys.argv[1]).resolve())}")
