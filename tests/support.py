"""Real git repositories, driven through the command line."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import quoteattr

import yaml
from click.testing import CliRunner

from evidence_site.cli import cli

LOCKOUT = "tests/test_login.py::test_lockout"
LEDGER = ".evidence/ledger.json"
_RESULT_ELEMENTS = {
    "pass": "",
    "fail": '<failure message="boom"/>',
    "error": "<error/>",
    "skip": '<skipped message="later"/>',
}


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Repo:
    def __init__(self, root):
        self.root = Path(root)
        # For reports and other files that must not dirty the checkout.
        self.outside = self.root.with_name(self.root.name + "-outside")
        self.outside.mkdir(exist_ok=True)

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "--quiet", *options)
        return repo

    def clone(self, name, *options):
        self.git("clone", "--quiet", *options, self.root.as_uri(), self.root.with_name(name))
        return Repo(self.root.with_name(name))

    def git(self, *words):
        return subprocess.run(["git", *words], cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def commit(self, files=None):
        for path, content in (files or {}).items():
            self.write(path, content)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Change")
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def claims(self, *claims):
        self.write("docs/CLAIMS.yaml", yaml.safe_dump({"version": 1, "claims": list(claims)}, sort_keys=False))

    def cli(self, *words, expect=0, env=None):
        """Runs in this process, which is quick. `expect=None` accepts any exit code."""
        with contextlib.chdir(self.root):
            result = CliRunner().invoke(cli, [str(word) for word in words], env=env, catch_exceptions=False)
        assert expect in (None, result.exit_code), f"exit {result.exit_code}\n{result.stdout}\n{result.stderr}"
        return Done(result.exit_code, result.stdout, result.stderr)

    def spawn(self, *words, env=None, **options):
        """A process of its own, for tests about signals, limits and concurrency."""
        command = [sys.executable, "-m", "evidence_site", *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # Under a limit on the size of files, Python would leave cut-off bytecode that no later test can import.
        variables = os.environ | ({"PYTHONDONTWRITEBYTECODE": "1"} if "preexec_fn" in options else {}) | (env or {})
        return subprocess.Popen(command, cwd=self.root, env=variables, **pipes | options)

    def ask(self, *words, **options):
        return self.cli(*words, "--format", "json", **options).json

    def verdict(self, claim_id="lockout", *options):
        return next(claim for claim in self.ask("show", *options)["claims"] if claim["id"] == claim_id)

    def state(self, claim_id="lockout", *options):
        return self.verdict(claim_id, *options)["state"]

    def states(self, *options):
        return {claim["id"]: claim["state"] for claim in self.ask("show", *options)["claims"]}

    def rows(self):
        file = self.root / LEDGER
        return {row["test"]: row for row in json.loads(file.read_bytes())["executions"]} if file.exists() else {}

    def outcomes(self):
        return {test: row["outcome"] for test, row in self.rows().items()}

    def edit_rows(self, **changes):
        ledger = json.loads(self.read(LEDGER))
        for row in ledger["executions"]:
            row.update(changes)
        self.write(LEDGER, json.dumps(ledger))

    def drop_digests(self):
        """Leaves the rows as the first release wrote them."""
        ledger = json.loads(self.read(LEDGER))
        del ledger["recordings"]
        for row in ledger["executions"]:
            del row["recording"]
        self.write(LEDGER, json.dumps(ledger))

    def stamped(self, content, *options, runner="pytest", name="report.xml", env=None):
        """Saves a report outside the checkout and stamps it. Returns the arguments that `record` takes for it."""
        report, stamp = self.outside / name, self.outside / f"{name}.stamp.json"
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_bytes(content.encode() if isinstance(content, str) else content)
        # With git alone on PATH no runner is started just to ask for its version.
        quick = {"PATH": _git_only_path(self.outside.parent), **(env or {})}
        self.cli("stamp", "--producer", runner, "--report", report, "--out", stamp, *options, env=quick)
        return [f"{runner}={report}", "--provenance", stamp]

    def record_junit(self, outcomes=None, *options):
        """Records a stamped pytest report without running pytest, and returns the run record."""
        return self.ask("record", *self.stamped(junit(outcomes or {LOCKOUT: "pass"})), *options)

    def artifact(self, outcomes=None, name="artifact"):
        """Collects a stamped pytest report into an artifact outside the checkout."""
        self.cli("collect", "--out", self.outside / name, *self.stamped(junit(outcomes or {LOCKOUT: "pass"})))
        return self.outside / name


def _git_only_path(parent):
    if sys.platform == "win32":
        # git.exe finds the rest of Git by its own place, so it cannot be linked to.
        return str(Path(shutil.which("git")).parent)
    folder = parent / "git-only"
    if not folder.exists():
        folder.mkdir()
        (folder / "git").symlink_to(shutil.which("git"))
    return str(folder)


def claim(claim_id="lockout", **keys):
    """The `lockout` claim, or a variation on it. A key set to None is left out."""
    usual = {
        "id": claim_id,
        "claim": "Five wrong passwords lock the account",
        "source": "docs/security.md",
        "implementation": "src/auth.py",
        "test": LOCKOUT,
        "status": "guaranteed",
    }
    return {key: value for key, value in (usual | keys).items() if value is not None}


def lockout_project(repo):
    repo.claims(claim())
    repo.commit(
        {
            "docs/security.md": "# Security\n",
            "src/auth.py": "LIMIT = 5\n",
            "tests/test_login.py": "from auth import LIMIT\n\n\ndef test_lockout():\n    assert LIMIT == 5\n",
            "pytest.ini": "[pytest]\npythonpath = src\n",
        }
    )
    return repo


def junit(outcomes):
    """A report as pytest writes it, from {node id: outcome}."""
    cases = []
    for test, outcome in outcomes.items():
        path, *classes, name = test.split("::")
        classname = ".".join([path.removesuffix(".py").replace("/", "."), *classes])
        attributes = f'classname={quoteattr(classname)} name={quoteattr(name)} time="0.01"'
        cases.append(f"<testcase {attributes}>{_RESULT_ELEMENTS[outcome]}</testcase>")
    return f'<testsuites><testsuite name="pytest" tests="{len(cases)}">{"".join(cases)}</testsuite></testsuites>'
