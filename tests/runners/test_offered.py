"""The commands that the runners' messages offer, each run in the situation in which it is offered."""

import os
import re
import subprocess
import sysconfig
import venv

import pytest

from tests.runners import suites
from tests.runners.support import record, set_up
from tests.runners.test_python import PYPROJECT, package_project, with_command

BACKEND = """[build-system]
requires = []
build-backend = "hatchling.build"
[tool.hatch.build]
dev-mode-dirs = ["src"]
"""


def paste(repo, text, start, environment=None, **filled):
    command = re.search(rf"`({re.escape(start)}[^`]*)`", text)[1]
    for placeholder, word in filled.items():
        command = command.replace(placeholder, str(word))
    subprocess.run(["sh", "-c", command], cwd=repo.root, env=os.environ | (environment or {}), check=True)


def test_an_editable_install_cures_a_shadowed_package(repo):
    package_project(repo, with_command("python", "-m", "pytest"), {"pyproject.toml": PYPROJECT + BACKEND})
    # An environment that borrows our pip, pytest and hatchling, and holds an older copy of the package.
    venv.create(repo.root / ".venv")
    [packages] = repo.root.glob(".venv/lib/*/site-packages")
    (packages / "ours.pth").write_text(sysconfig.get_path("purelib"))
    repo.write(".venv/bin/pip", '#!/bin/sh\nexec .venv/bin/python -m pip "$@" --no-build-isolation\n').chmod(0o755)
    inside = {"PATH": f"{repo.root}/.venv/bin{os.pathsep}{os.environ['PATH']}", "PIP_NO_INDEX": "1"}
    paste(repo, "`pip install .`", "pip", inside)
    repo.commit({"src/shop/__init__.py": "def limit():\n    return 2 + 3\n"})
    repo.cli("run")
    paste(repo, repo.verdict()["detail"], "pip", inside)
    repo.cli("run")
    assert repo.state() == "proven"


@pytest.mark.parametrize(("suite", "start"), [(suites.GO, "go test -json ./"), (suites.CRATE, "cargo test --no")])
def test_output_that_is_saved_as_the_refusal_says_is_recorded(repo, install, suite, start):
    install(*suite.needs)
    set_up(repo, suite.runner, suite.files | dict([suite.good]), [f"{suite.good[0]}::{suite.first}"])
    refusal = repo.cli("record", *repo.stamped("ok\n", runner=suite.runner), expect=10).err
    paste(repo, refusal, start, FILE=repo.outside / "saved")
    record(repo, suite.runner, (repo.outside / "saved").read_bytes(), 0)
    assert repo.state("c0") == "proven"


def test_run_places_the_cases_that_a_report_without_paths_could_not(repo, install):
    install("node")
    test = "require('node:test').test('same', () => {});\n"
    set_up(repo, "node", {"a.test.js": test, "b.test.js": test}, ["a.test.js"])
    [dropped] = record(repo, "node", "TAP version 13\nok 1 - same\n1..1\n", 0)["dropped"]
    paste(repo, dropped["reason"], "evidence-site run")
    assert repo.state("c0") == "proven"


def test_a_procedure_that_run_refuses_is_signed_off(repo):
    set_up(repo, "pytest", {"checks/restore.md": "# Restore\n"}, ["checks/restore.md"])
    refusal = repo.cli("run", "manual", expect=None).err
    paste(repo, refusal, "evidence-site sign-off", PROCEDURE="checks/restore.md")
    repo.commit()
    assert repo.state("c0") == "proven"
