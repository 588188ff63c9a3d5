"""Each command that a page offers is copied from that page, run in that situation, and does what the page says."""

import re
import shlex
import subprocess
import sys
from html import unescape

import pytest

from evidence_site.render.site.theme import BUILT_IN
from tests.site.pages import Site
from tests.support import LOCKOUT, claim

PASSING = "def test_lockout():\n    assert True\n"


def run_all(repo, lines):
    assert lines
    for line in lines:
        program, *words = shlex.split(line)
        assert program == "evidence-site"
        repo.cli(*words)


def next_step(page):
    """The commands in it."""
    sentence = re.search("<b>Next step:</b>(.*?)</p>", page.source)[1]
    return [unescape(command) for command in re.findall("<code>(evidence-site .*?)</code>", sentence)]


def test_no_template_offers_a_command_that_is_not_run_here():
    texts = {path.name: path.read_text(encoding="utf-8") for path in (BUILT_IN / "templates").iterdir()}
    offered = {
        name: re.findall(r"^(?:.*<code>)?evidence-site (\w+)", text, re.MULTILINE) for name, text in texts.items()
    }
    assert {name: commands for name, commands in offered.items() if commands} == {
        "claim.html": ["challenge", "run"],
        "gate.html": ["run", "check"],
        "run.html": ["run", "collect", "generate"],
        # These two are run in test_history.py.
        "history.html": ["run", "collect", "archive"],
        "releases.html": ["verify", "verify"],
    }


def test_the_gate_pages_commands_write_a_baseline_that_guards(project):
    run_all(project, Site(project)["gate"].commands)
    project.commit()
    assert "The gate passes" in Site(project)["gate"].text
    project.commit({"src/auth.py": "LIMIT = 6\n"})
    assert project.cli("check", "--json", expect=10).json["lost"] == ["lockout"]


def test_the_run_pages_commands_publish_a_current_run(project):
    run_all(project, Site(project)["run"].commands)
    assert "Tested at this commit" in project.read("site/public/evidence/run/index.html")
    assert Site(project, "--from", project.root / "artifact").evidence["state"] == "current"


@pytest.mark.parametrize("way", ["named", "comment"])
def test_a_claim_with_no_test_gets_one_in_either_way_that_its_page_shows(project, way):
    project.claims(claim(test=None))
    page = Site(project)["claims/lockout"]
    if way == "named":
        assert "- id: lockout test: FILE::TEST" in page.text
        project.claims(claim())
    else:
        comment = re.search("<code>(evidence-proves: .*?)</code>", page.source)[1]
        project.write("tests/test_login.py", f"# {comment}\n{PASSING}")
    project.commit()
    run_all(project, page.commands)
    assert project.state() == "proven"


def never_run(repo):
    pass


def unrelated_change(repo):
    repo.record_junit()
    repo.commit({"README.md": "Later\n"})


def changed_input(repo):
    repo.record_junit()
    repo.commit({"src/auth.py": "LIMIT = 5  # five\n"})


def uncommitted_input(repo):
    repo.record_junit()
    repo.write("src/auth.py", "LIMIT = 5  # five\n")


def failed(repo):
    repo.record_junit({LOCKOUT: "fail"})


def skipped(repo):
    repo.record_junit({LOCKOUT: "skip"})


def misnamed(repo):
    repo.claims(claim(test=f"{LOCKOUT}s"))
    repo.commit()
    repo.record_junit()
    return lambda: repo.claims(claim())


@pytest.mark.parametrize(
    "situation", [never_run, unrelated_change, changed_input, uncommitted_input, failed, skipped, misnamed]
)
def test_a_claims_next_step_proves_it(project, situation):
    correct = situation(project)
    page = Site(project)["claims/lockout"]
    assert page.states[0] != "proven"
    if correct:
        correct()
    if "commit, then" in page.text:
        project.commit()
    run_all(project, next_step(page))
    assert project.state() == "proven"


def test_the_offered_challenge_finds_out_whether_the_test_can_fail(project):
    test = "from auth import limit\n\n\ndef test_lockout():\n    assert limit() == 5\n"
    project.commit({"src/auth.py": "def limit():\n    return 5\n", "tests/test_login.py": test})
    project.record_junit()
    run_all(project, [line for line in Site(project)["claims/lockout"].commands if "challenge" in line])
    page = Site(project)["claims/lockout"]
    assert re.search(r"notices \d of \d break", page.text), project.verdict()["strength"]
    assert "evidence-site challenge" not in page.text


def test_run_it_again_uses_the_runners_own_command(project):
    """Only `python -m pytest` finds a module beside the tests' folder."""
    config = f"runners.pytest.command = ['{sys.executable}', '-m', 'pytest']\n"
    project.commit({"evidence.toml": config, "limit.py": "", "tests/test_login.py": f"import limit\n\n\n{PASSING}"})
    page = Site(project)["claims/lockout"]
    assert page.commands[0] == page.follow("../../tests/").commands[0]
    done = subprocess.run(shlex.split(page.commands[0]), cwd=project.root, capture_output=True, text=True)
    assert "1 passed" in done.stdout
