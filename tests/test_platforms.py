"""Windows and macOS by simulation, and the CI services that only run tests."""

import ast
import io
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from evidence_site.challenge import copying
from evidence_site.ci.services import current
from evidence_site.model import platforms
from tests.site.pages import Site
from tests.support import claim, junit

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def windows(monkeypatch):
    for module in [one for name, one in sys.modules.items() if name.startswith("evidence_site")]:
        if hasattr(module, "is_windows"):
            monkeypatch.setattr(module, "is_windows", lambda: True)


def test_on_windows_a_script_of_the_bare_name_is_passed_over_and_commands_have_its_quotes(windows):
    assert "" not in platforms.runnable_suffixes("./gradlew")
    assert platforms.runnable_suffixes("npx.CMD") == ("",)
    assert platforms.command_line(["go", "-run", "^(A|B)$", "a b"]) == 'go -run "^(A|B)$" "a b"'
    assert str(platforms.without_length_limit(platforms.Path("site"))).startswith("\\\\?\\")


def test_on_windows_the_batch_file_is_the_one_that_starts(project, windows):
    for name, said in (("wrapper", "not ok"), ("wrapper.bat", "ok")):
        project.write(name, f"#!/bin/sh\necho 1..1; echo {said} 1\n")
        (project.root / name).chmod(0o755)
    project.claims(claim(test="a.t"))
    project.commit(
        {
            "a.t": "",
            "evidence.toml": '[runners.own]\ntests = ["*.t"]\nformat = "tap"\ncommand = ["./wrapper", "{path}"]\n',
        }
    )
    project.cli("run")
    assert project.state() == "proven"


def test_no_folder_has_the_name_of_a_device(project):
    project.claims(claim("aux"), claim("con.1"), claim("auxiliary"))
    site = Site(project)
    assert {folder.name for folder in (site.folder / "claims").iterdir()} == {"~aux", "~con.1", "auxiliary"}
    assert "aux" in site["lists/claims.html"].follow("~aux").text


def test_redirected_output_is_utf_8_whatever_the_code_page(project):
    out, _ = project.spawn("show", env={"PYTHONIOENCODING": "cp1252"}).communicate()
    assert "○" in (out.decode() if isinstance(out, bytes) else out)


def test_a_copy_is_made_where_links_cannot_be(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise io.UnsupportedOperation

    (tmp_path / "real").mkdir()
    (tmp_path / "real/a").write_text("a")
    monkeypatch.setattr(os, "symlink", refuse)
    copying._link(tmp_path / "copy", tmp_path / "real", tmp_path / "real")
    assert (tmp_path / "copy/a").read_text() == "a"


@pytest.mark.parametrize(
    ("variables", "options", "url"),
    [
        ({"JENKINS_URL": "x", "BUILD_NUMBER": "7", "BUILD_URL": "https://ci.invalid/7"}, (), "https://ci.invalid/7"),
        (
            {"CIRCLECI": "true", "CIRCLE_BUILD_NUM": "7", "CIRCLE_BUILD_URL": "https://ci.invalid/7"},
            (),
            "https://ci.invalid/7",
        ),
        (
            {"BUILDKITE": "true", "BUILDKITE_BUILD_NUMBER": "7", "BUILDKITE_BUILD_URL": "https://ci.invalid/7"},
            (),
            "https://ci.invalid/7",
        ),
        (
            {
                "TF_BUILD": "True",
                "BUILD_BUILDID": "7",
                "SYSTEM_COLLECTIONURI": "https://ci.invalid/",
                "SYSTEM_TEAMPROJECT": "a b",
            },
            (),
            "https://ci.invalid/a%20b/_build/results?buildId=7",
        ),
        ({}, ("--run-url", "https://ci.invalid/builds/7"), "https://ci.invalid/builds/7"),
    ],
)
def test_a_run_on_another_ci_names_its_build_and_links_to_it(project, variables, options, url):
    stamped = project.stamped(junit({"tests/test_login.py::test_lockout": "pass"}), *options, env=variables)
    project.cli("collect", "--out", project.outside / "run", *stamped, env=variables)
    overview = Site(project, "--from", project.outside / "run")["index.html"]
    assert "CI build 7" in overview.text
    assert url in overview.links


def test_the_address_of_jenkins_on_a_developers_machine_is_not_ci(project, monkeypatch):
    monkeypatch.delenv("BUILD_NUMBER", raising=False)
    monkeypatch.setenv("JENKINS_URL", "https://ci.invalid/")
    record = project.record_junit()
    assert (record["origin"], record.get("run")) == ("local", None)


def test_a_job_on_azure_pipelines_goes_by_its_display_name(monkeypatch):
    variables = {"TF_BUILD": "True", "SYSTEM_JOBNAME": "__default", "SYSTEM_JOBDISPLAYNAME": "Unit tests"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert current.current_run().job == "Unit tests"


def test_the_windows_job_skips_each_of_its_tests_that_needs_posix():
    needs_posix = re.compile(r"symlink_to|os\.symlink|/bin/sh|\['(?:ba)?sh',|send_signal|preexec_fn")
    selected = re.findall(r"tests/\S+", (ROOT / ".github/workflows/platforms.yml").read_text())
    files = [file for path in selected for file in [*(ROOT / path).rglob("test_*.py")] or [ROOT / path]]
    sources = {
        f"{file.name}::{node.name}": ast.unparse(node)
        for file in files
        for node in ast.parse(file.read_bytes()).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    posix_only = {name for name, source in sources.items() if needs_posix.search(source)}
    assert posix_only
    assert {name for name in posix_only if "mark.posix" not in sources[name]} == set()


def test_openpyxl_has_an_upper_bound_as_its_private_parser_is_used():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    [requirement] = project["optional-dependencies"]["xlsx"]
    assert re.fullmatch(r"openpyxl>=[\d.]+,<[\d.]+", requirement)


@pytest.mark.posix
def test_the_ci_script_says_at_once_that_it_needs_micromamba(tmp_path):
    (tmp_path / ".ci").mkdir()
    script = shutil.copy(ROOT / ".ci/run", tmp_path / ".ci")
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    done = subprocess.run([shutil.which("bash"), script], env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, "needs micromamba on PATH" in done.stderr) == (12, True)
