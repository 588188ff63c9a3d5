"""The product as its users get it: installed outside the checkout, in an environment of its own."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import Repo

ROOT = Path(__file__).resolve().parents[1]


def call(*words, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def source_copy(folder):
    """The files that git sees here, committed afresh, so that edits in progress are what gets installed."""
    source = Repo.create(folder)
    listed = call(
        "git", "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
    )
    source.commit({path: (ROOT / path).read_bytes() for path in listed.split("\0") if (ROOT / path).is_file()})
    return source


@pytest.fixture
def program(tmp_path):
    """From the wheel. The workflows' tests install it from git."""
    source, target = source_copy(tmp_path / "source"), tmp_path / "installed"
    # By way of the source distribution, so that both are complete.
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source.root)
    requirement = next((tmp_path / "dist").glob("*.whl"))
    call(sys.executable, "-m", "venv", "--without-pip", target)
    packages = sysconfig.get_path("purelib", "venv", {"base": target})
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    call(sys.executable, "-m", "pip", "install", *offline, "--target", packages, requirement)
    # Our environment lends its libraries and not its programs, so the test needs no package index.
    Path(packages, "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    source.root.rename(tmp_path / "gone")
    return [target / "bin/python", "-m", "evidence_site"]


def test_from_a_run_to_a_site(program, project):
    def state_after(*words):
        subprocess.run([*program, *words], cwd=project.root, capture_output=True)
        return call(*program, "claim", "lockout", cwd=project.root)

    where = call(program[0], "-c", "import evidence_site; print(evidence_site.__file__)", cwd=project.root)
    assert f"{os.sep}installed{os.sep}" in where
    assert "✓ proven" in state_after("run")
    project.commit({"README.md": "unrelated"})
    assert "≈ inputs_unchanged" in state_after("show")
    project.commit({"src/auth.py": "LIMIT = 6\n"})
    assert "! stale" in state_after("show")
    assert "✗ failing" in state_after("run")

    call(
        *program,
        "init",
        "--github",
        "--source",
        "https://example.invalid/evidence-site.git@" + "a" * 40,
        cwd=project.root,
    )
    call(*program, "generate", "site", cwd=project.root)
    assert "Five wrong passwords" in project.read("site/public/evidence/claims/lockout/index.html")
    assert list((project.root / "site/public/evidence").rglob("*.css"))
