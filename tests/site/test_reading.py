"""What a reviewer must be able to read and follow, in Chromium, with JavaScript on and off."""

import re

import pytest
from playwright.sync_api import expect

from tests.site.pages import Site
from tests.support import LOCKOUT, claim


@pytest.fixture
def both_ways(visit):
    """Builds a repository's site, and opens these pages of it with JavaScript and without."""

    def pages(repo, *names):
        folder = Site(repo).folder
        for script in (True, False):
            page = visit("about:blank", java_script_enabled=script)
            for name in names:
                page.goto((folder / name).as_uri())
                yield page

    return pages


@pytest.mark.parametrize(
    ("source", "error"),
    [
        (
            "def rows(n):\n    return [{'id': i, 'note': 'x' * 80, 'n': n} for i in range(30)]\n\n\n"
            "def test_lockout():\n    assert rows(1) == rows(0)\n",
            "assert [{",
        ),
        (
            "def test_lockout():\n    try:\n        {}['a']\n    except KeyError:\n        raise ValueError('no')\n",
            "ValueError: no",
        ),
        ("import absent\n\n\ndef test_lockout():\n    pass\n", "No module named 'absent'"),
    ],
    ids=["long", "chained", "unimportable"],
)
def test_after_a_local_run_the_pages_lead_with_the_errors_own_line(both_ways, project, source, error):
    project.commit({"tests/test_login.py": source})
    project.cli("run", expect=10, env={"CI": "true"})
    for page in both_ways(project, "index.html", "claims/lockout/index.html", "evidence.html"):
        expect(page.locator("samp").first).to_be_visible()
        expect(page.locator("samp").first).to_contain_text(error)


def test_run_it_again_is_the_runners_own_command(both_ways, project):
    project.commit({"evidence.toml": '[runners.pytest]\ncommand = ["python", "-m", "pytest"]\n'})
    for page in both_ways(project, "claims/lockout/index.html"):
        page.get_by_text("Details of the run").click()
        expect(page.get_by_text(f"python -m pytest {LOCKOUT}")).to_be_visible()


def test_every_changed_file_can_be_seen_and_an_uncommitted_one_is_said_to_be(both_ways, project):
    project.git("remote", "add", "origin", "https://github.example/acme/app")
    project.claims(claim(implementation="src"), claim("vague", implementation=None))
    project.commit()
    project.record_junit()
    project.commit({f"src/m{number}.py": "" for number in range(34)})
    project.write("src/auth.py", "LIMIT = 6\n")
    for page in both_ways(project, "claims/lockout/index.html", "claims/vague/index.html"):
        if "vague" in page.url:
            page.get_by_role("link", name="All 35 changed files").click()
        else:
            page.get_by_text("Details of the run").click()
            expect(page.get_by_role("link", name="Compare the commits, without uncommitted edits")).to_be_visible()
            page.get_by_text("and 25 more").click()
        expect(page.locator(".changes li:visible")).to_have_count(35)
        expect(page.locator(".changes li", has_text="uncommitted edit")).to_contain_text("src/auth.py")


def test_each_count_on_the_overview_opens_a_list_of_that_many(both_ways, project):
    project.claims(claim(), claim("advice", status="advisory"), claim("untested", test=None))
    project.record_junit({LOCKOUT: "fail"})
    lists = {"1 claim that is not a guarantee is failing": ["advice"], "2 need attention.": ["lockout", "untested"]}
    for page in both_ways(project, "index.html"):
        for words, ids in lists.items():
            page.get_by_role("link", name=words).click()
            expect(page.locator("#listed li > div > code")).to_have_text(ids)
            page.go_back()


def test_none_proven_is_explained_where_every_guarantee_is_supported(both_ways, proven):
    proven.commit({"README.md": "Unrelated\n"})
    for page in both_ways(proven, "index.html"):
        expect(page.locator(".totals")).to_have_text(re.compile(r"0 of 1 guarantee proven\.\s+1 passed .* not proof"))


def test_links_in_a_repositorys_own_page_lead_where_they_say(both_ways, project):
    links = "[claim](claims/lockout/) [gate](gate/) [below](#what-is-out) [mail](mailto:us@example.com)"
    project.commit({"site/content/scope.md": f"---\ntitle: All of it\n---\n{links}\n\n## What is out?\n"})
    for page in both_ways(project, "pages/scope/index.html"):
        prose = page.locator(".prose")
        expect(page.get_by_role("heading", level=1)).to_have_text("All of it")
        expect(prose.get_by_role("link", name="mail")).to_have_attribute("href", "mailto:us@example.com")
        prose.get_by_role("link", name="below").click()
        expect(page.locator(":target")).to_have_text("What is out?")
        for words, heading in {"claim": "Five wrong passwords", "gate": "gate"}.items():
            prose.get_by_role("link", name=words).click()
            expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
            page.go_back()
