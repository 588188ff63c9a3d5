import os
import pty
import re
import subprocess
import sys

import click
import pytest

from evidence_site import __version__
from evidence_site.cli import cli
from evidence_site.commands import load
from evidence_site.commands._help import CI_HEADING, CiOption

HEAVY = {"pydantic", "git", "yaml", "jinja2", "jsonschema", "markdown_it", "httpx", "mcp"}


@pytest.mark.parametrize("words", [["--help"], ["--version"]])
def test_help_and_version_import_nothing_heavy(words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "evidence_site", *words], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "click" in imported, imported & HEAVY) == (0, True, set())


def test_every_command_has_examples(repo):
    assert repo.cli("--version").out == f"evidence-site {__version__}\n"
    for name in cli.list_commands(None):
        words = [name, "site"] if name == "generate" else [name]
        assert f"  evidence-site {name}" in repo.cli(*words, "--help").out


def test_the_help_leads_with_the_everyday_commands(repo):
    listed = re.findall(r"^  ([a-z-]+)  ", repo.cli("--help").out, re.MULTILINE)
    assert listed[:5] == ["start", "link", "run", "show", "check"]


def test_every_option_has_help_and_those_for_ci_stand_apart(repo):
    for name in cli.list_commands(None):
        words, command = [name], load(name)
        if name == "generate":
            words, command = [name, "site"], command.commands["site"]
        for_ci = repo.cli(*words, "--help").out.partition(f"{CI_HEADING}:")[2]
        options = [option for option in command.params if isinstance(option, click.Option)]
        assert [option.opts for option in options if not option.help] == []
        expected = [option.opts[0] for option in options if isinstance(option, CiOption)]
        assert re.findall(r"^  (--[a-z-]+)", for_ci, re.MULTILINE) == expected, name


@pytest.mark.parametrize(
    "words", [["shw"], ["show", "--state", "green"], ["show", "--status", "guarranteed"], ["claim"]]
)
def test_usage_errors(project, words):
    assert project.cli(*words, expect=2).out == ""


def test_colour_is_for_terminals_that_want_it(proven):
    def on_a_terminal(env):
        screen, terminal = pty.openpty()
        proven.spawn("show", stdout=terminal, env=env).communicate()
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as shown:
            return shown.read(65536).decode()

    assert "\x1b[32m✓ proven" in on_a_terminal({})
    assert "\x1b" not in on_a_terminal({"NO_COLOR": "1"})
    assert "\x1b" not in proven.spawn("show").communicate()[0]


def test_a_terminal_without_unicode_still_gets_its_answer(proven):
    process = proven.spawn("show", env={"PYTHONIOENCODING": "cp1252"})
    assert ("proven" in process.communicate()[0], process.returncode) == (True, 0)
