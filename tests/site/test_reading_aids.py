"""In a browser: a specification's page, and what a reviewer needs on a claim's page and in the search."""

import re

import pytest
from playwright.sync_api import expect

from tests.site.pages import Site
from tests.site.test_browser import AXE, COLOUR_RULES, FOUND, PHONE, RUN_AXE
from tests.support import Repo, claim, lockout_project
from tests.tools import leave_out

SPEC = """# Rules

Five misses MUST lock it. A lock MUST expire. It MAY beep. See [the law][law].

<!-- It MUST fly. -->

## Table

| A rather long heading | Another long heading | Internationalization | Responsibilities |
|---|---|---|---|
| Each try MUST be logged. | unbreakable | unbreakable | unbreakable |

[law]: https://law.invalid/
"""
TESTS = "LIMIT = 5\n\n\ndef expect_locked(n):\n    pass\n\n\ndef test_lockout():\n    expect_locked(LIMIT)\n"
CODE = "".join(f"def other_{n}():\n    return {n}\n\n\n" for n in range(40)) + "def locks():\n    return 5\n"
OTHERS = [f"src/{name}.py" for name in "abcde"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("read") / "repo")
    lockout_project(repo)
    repo.claims(
        claim(claim="The user\u2019s account locks", quote="Five misses MUST lock it.", tags=["a", "b"]),
        claim(
            "broken",
            claim="Tries are logged",
            quote="Each try MUST be logged.",
            test="tests/test_log.py::test_log",
            tags=["b"],
        ),
        claim("aged", claim="Locks account now", implementation=["src/long.py::locks", *OTHERS], tags=["a"]),
    )
    files = {
        "docs/security.md": SPEC,
        "tests/test_login.py": TESTS,
        "tests/test_log.py": "def test_log():\n    assert 0\n",
    }
    repo.commit(
        files | dict.fromkeys(OTHERS, "A = 1\n") | {"src/long.py": CODE, "evidence.toml": 'specs = ["docs/*.md"]\n'}
    )
    repo.record_junit({"tests/test_login.py::test_lockout": "pass", "tests/test_log.py::test_log": "fail"})
    repo.git("rm", "--quiet", OTHERS[0])
    edits = {
        "src/long.py": CODE.replace("return", "return 1 +"),
        "tests/test_log.py": "def test_log():\n    assert 1\n",
    }
    repo.commit(edits | dict.fromkeys(OTHERS[1:], "A = 2\n"))
    return Site(repo.clone("clone"), "--source", "--presented", "HEAD")


@pytest.fixture
def open_page(visit, read):
    return lambda path, **options: visit(
        (read.folder / path.partition("?")[0]).as_uri() + "".join(path.partition("?")[1:]), **options
    )


def spec_path(read):
    return read["index.html"].follow("specs/docs").path.relative_to(read.folder).as_posix()


def test_without_javascript_one_steps_from_one_open_requirement_to_the_next(open_page, read):
    page = open_page(spec_path(read), java_script_enabled=False)
    page.get_by_text("Go to the first open one").click()
    expect(page.locator(":target")).to_have_text("A lock MUST expire.")
    page.get_by_text("next open").click()
    expect(page.locator(":target")).to_have_text("It MAY beep.")
    expect(page.locator("nav[aria-label=Sections]")).to_contain_text("1 failing")
    page.locator("article").get_by_role("link", name="failing").click()
    expect(page.locator("h1")).to_have_text("Tries are logged")


def test_on_a_phone_a_table_keeps_its_words_and_axe_finds_nothing(open_page, read):
    if not AXE.exists():
        leave_out("axe-core is not installed: run .ci/install-browser")
    for path in (spec_path(read), "specs/index.html", "claims/broken/index.html", "index.html"):
        page = open_page(path, viewport=PHONE, bypass_csp=True)
        page.add_script_tag(path=AXE)
        assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
        for heading in page.get_by_text("Internationalization").all():
            assert (
                len(
                    heading.evaluate(
                        "cell => { const r = new Range(); r.selectNodeContents(cell); return [...r.getClientRects()]; }"
                    )
                )
                == 1
            )
        for scheme, rules in {"light": None, "dark": COLOUR_RULES}.items():
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(RUN_AXE, rules) == [], path


def test_a_claims_page_shows_its_passage_as_in_the_document_and_its_tests_helpers(open_page):
    page = open_page("claims/lockout/index.html")
    expect(page.locator("mark")).to_have_text("Five misses MUST lock it.")
    expect(page.get_by_role("link", name="the law")).to_be_visible()
    for text in ("def expect_locked", "LIMIT = 5"):
        expect(page.get_by_text(text).first).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("fly")


def test_a_failure_from_the_ledger_says_so_with_its_command_and_that_the_code_is_newer(open_page):
    main = open_page("claims/broken/index.html").locator("main")
    expect(main).to_contain_text("which keeps no output")
    expect(main.locator("h2:has-text('What failed') ~ .command").first).to_contain_text("tests/test_log.py::test_log")
    expect(main).to_contain_text("changed since")


def test_a_stale_claims_diff_shows_its_function_and_marks_what_is_deleted_or_left_out(open_page):
    main = open_page("claims/aged/index.html").locator("main")
    for text in ("return 1 + 5", "The deleted file", "3 more changes are not shown"):
        expect(main).to_contain_text(text)


@pytest.mark.parametrize(
    ("query", "found"),
    [("q=failing", ["broken"]), ('q="account locks"', ["lockout"]), ("q=user's", ["lockout"]), ("tag=a&tag=b", None)],
)
def test_search_takes_states_phrases_any_apostrophe_and_two_tags(open_page, query, found):
    page = open_page(f"lists/claims.html?{query}")
    if found:
        expect(page.locator(f"{FOUND} code")).to_have_text(found)
    else:
        expect(page.locator(FOUND).first).to_be_visible()
        assert page.url.count("tag=") == 2


def test_a_phone_without_javascript_starts_with_the_headline_in_plain_words(open_page):
    page = open_page("index.html", viewport=PHONE, java_script_enabled=False)
    assert page.locator("main").inner_text().startswith("1 guarantee failed when last tested")
    for path in ("index.html", "gate/index.html", "claims/aged/index.html"):
        text = open_page(path).locator("body").inner_text()
        assert [words for words in ("· stale", "new debt,", "Row ", "2 failed") if words in text] == []


def test_the_preview_follows_a_link_to_the_features_and_warns_of_what_a_build_warns_of(project, browser):
    page = (
        "---\ntitle: [\n---\n[All features](lists/features.html), [gone](nowhere.md) and ![a map](../static/map.svg)\n"
    )
    project.commit(
        {"docs/SUBJECTS.yaml": "features: [{id: login, claims: [lockout]}]\n", "site/content/scope.md": page}
    )
    server = project.spawn("serve", "--port", "0")
    try:
        tab = browser.new_page()
        tab.goto(re.search(r"http://\S+", server.stdout.readline())[0] + "pages/scope/")
        tab.get_by_role("link", name="All features").click()
        expect(tab.locator("h1")).to_have_text("Features")
        tab.close()
    finally:
        server.terminate()
        warned = server.communicate()[1]
    assert [said for said in ("nowhere.md", "map.svg", "title is not used") if said not in warned] == []
