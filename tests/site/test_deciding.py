"""In a browser: a reader can decide from a claim's page, and the pages around it say nothing false."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.archive.runs import artifact
from tests.promises.test_components import ALLOW_FILE, key_of, resting
from tests.site.pages import Site
from tests.site.test_browser import AXE, COLOUR_RULES, FOUND, PHONE, RUN_AXE
from tests.support import LOCKOUT, Repo, claim, lockout_project
from tests.tools import leave_out

COLUMNS = [f"Internationalization{number}" for number in range(9)]
SPEC = f"""# Rules

Five misses MUST lock it. A lock MUST expire. It MAY beep. Tries MUST be logged. Logs MUST be kept. It is quick.

| {" | ".join(COLUMNS)} |
|{"---|" * len(COLUMNS)}
|{" cell |" * len(COLUMNS)}
"""
STEPS = "".join(f"    step_{number} = {number}\n" for number in range(40))
# Each piece of source that only the new excerpts show bears the word SHOWN.
FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\nsite/data/evidence.json\n",
    "pytest.ini": "[pytest]\npythonpath = src tests\n",
    "evidence.toml": 'specs = ["docs/security.md"]\n',
    "docs/security.md": SPEC,
    "src/limits.py": "LIMIT = 57  # SHOWN\nUNUSED = 1\n",
    "src/auth.py": "from limits import LIMIT\n\n\ndef is_locked(misses):\n    return misses >= LIMIT\n",
    "src/shop.py": "def postage():\n    return 0\n",
    "tests/helpers.py": f"def expect_locked(answer):  # SHOWN\n{STEPS}    assert answer is not None\n",
    "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef misses():\n    return 100  # SHOWN\n",
    "tests/test_login.py": "from auth import is_locked\nfrom helpers import expect_locked\n\n\n"
    "def test_lockout(misses):\n    expect_locked(is_locked(misses))\n",
    "tests/test_shop.py": "from shop import postage\n\n\ndef test_free():\n    assert postage() == 0  # SHOWN\n",
    "tests/test_log.py": "def test_log():\n    assert 12 == 13\n",
    "tests/test_stray.py": "def test_stray():\n    assert 'stray' == 'claimed'\n",
    "checks/drill.md": "---\nvalid_for: 30d\n---\n# Drill\n",
    "checks/audit.md": "---\nvalid_for: 90d\n---\n# Audit\n",
}
LOG = {"implementation": None, "test": "tests/test_log.py::test_log"}


def claims(free, risk):
    shop = {"source": None, "implementation": "src/shop.py", "test": "tests/test_shop.py::test_free", "x-risk": risk}
    return [
        claim(quote=["Five misses MUST lock it.", "Tries MUST be logged."]),
        claim("logged", claim="Tries are logged", quote=["Tries MUST be logged.", "Logs MUST be kept."], **LOG),
        claim("quick", quote="It is quick.", status="planned", test=None),
        claim("free", claim=free, **shop),
        resting("whole", "logged"),
        *(claim(name, source=None, test=f"checks/{name}.md") for name in ("drill", "audit")),
    ]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A site with source. Its `private` is the same without. The claim `free` was changed after two reviews."""
    repo = Repo.create(tmp_path_factory.mktemp("shop") / "repo")
    repo.claims(*claims("Postage is free SHOWN", "KEY-low"))
    repo.commit(FILES)
    for name in ("Ann", "Bo"):
        repo.git("config", "user.name", name)
        repo.cli("review", "free", "--note", f"Read by {name}")
    repo.commit()
    repo.claims(*claims("Postage is cheap", "KEY-high"))
    weaker = FILES["tests/test_shop.py"].replace("== 0", "< 9")
    repo.commit({"src/shop.py": "def postage():\n    return 4\n", "tests/test_shop.py": weaker})
    for name in ("drill", "audit"):
        repo.cli("sign-off", f"checks/{name}.md", "--outcome", "pass")
        repo.commit()
    repo.cli("run", "--out", repo.outside / "results", expect=10)
    repo.cli("collect", "--out", repo.outside / "artifact", repo.outside / "results")
    site = Site(repo, "--from", repo.outside / "artifact", "--source")
    site.private = Site(repo, "--from", repo.outside / "artifact", out=repo.outside / "private")
    return site


@pytest.fixture(scope="module")
def product(tmp_path_factory):
    """A site with a failing submodule, a vendored release, and a submodule that is not checked out."""
    folder = tmp_path_factory.mktemp("product")
    repo, part, vendor = (lockout_project(Repo.create(folder / name)) for name in ("repo", "part", "vendor"))
    part.claims(claim(), claim("spare", claim="Nothing here needs this"))
    part.commit()
    for name, other in {"fw": part, "gone": vendor}.items():
        repo.git(*ALLOW_FILE, "submodule", "add", "--quiet", other.root, name)
    vendor.cli("release", "v1.2", "--from", artifact(vendor), "--out", repo.root / "crypto.zip")
    repo.claims(claim(), resting("door", "fw/lockout", "crypto/lockout"), resting("alarm", "gone/lockout"))
    tables = 'components.fw.path = "fw"\ncomponents.gone.path = "gone"\ncomponents.crypto.release = "crypto.zip"\n'
    repo.commit({"evidence.toml": tables})
    repo.git("submodule", "deinit", "--quiet", "gone")
    site = Site(repo, "--from", artifact(repo), "--from", artifact(part, "fail"))
    site.pins = {"fw": part.head, "gone": vendor.head, "crypto": vendor.head}
    return site


@pytest.fixture
def read(visit):
    """Opens a page of a site from disk. As with `visit`, a request to any host fails the test."""
    return lambda site, path, **options: visit(site[path].path.as_uri(), **options)


def spec_page(read, shop, **options):
    return read(shop, shop["index.html"].follow("specs/docs").path.relative_to(shop.folder).as_posix(), **options)


def test_a_claims_page_shows_the_constant_the_imported_helper_and_the_fixture_and_folds_what_is_long(read, shop):
    page = read(shop, "claims/lockout", java_script_enabled=False)
    for line in ("LIMIT = 57", "def expect_locked(answer)", "return 100"):
        expect(page.get_by_text(line)).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("UNUSED")
    expect(page.get_by_text("assert answer is not None")).to_be_hidden()
    page.get_by_text("18 more lines").click()
    expect(page.get_by_text("assert answer is not None")).to_be_visible()


def test_a_claim_that_needs_a_review_shows_what_changed_since_it_was_accepted_and_every_review(read, shop):
    page = read(shop, "claims/free")
    expect(page.locator(".removed")).to_contain_text(["Postage is free", "postage() == 0"])
    expect(page.locator(".added")).to_contain_text(["Postage is cheap", "postage() < 9"])
    expect(page.locator("h3:text('Accepted cases that fail') + ul")).to_contain_text("assert 4 == 0")
    expect(page.locator("h2:text('Reviews') + ul li")).to_contain_text(["Read by Ann", "Read by Bo"])


def test_without_source_no_file_has_an_excerpt_and_with_it_none_has_a_private_key(shop):
    def holding(site, word):
        return [str(path) for path, content in site.files().items() if word in content]

    assert holding(shop.private, b"SHOWN") == holding(shop, b"KEY-") == []
    assert holding(shop, b"SHOWN")
    assert "Changed: tests/test_shop.py" in shop.private["claims/free"].text


def test_no_page_names_anything_to_load_from_another_host(shop, product):
    for page in (*shop.pages, *shop.private.pages, *product.pages):
        loaded = [*page.values("src", "srcset", "data", "poster"), *page.values("href", tag="link")]
        assert [address for address in loaded if "//" in address] == []
        assert "default-src 'none'" in page.source


@pytest.mark.parametrize("screen", [PHONE, {"width": 1280, "height": 720}])
@pytest.mark.parametrize(("name", "reason"), [("logged", "assert 12 == 13"), ("free", "accepted test fails")])
def test_the_sentence_verdict_reason_and_next_step_are_on_the_first_screen(read, shop, screen, name, reason):
    page = read(shop, f"claims/{name}", viewport=screen)
    for part in (page.locator("h1"), page.locator(".verdict")):
        expect(part).to_be_in_viewport(ratio=1)
    for words in (reason, "Next step:"):
        expect(page.locator(".verdict")).to_contain_text(words)


def test_a_red_passage_opens_the_claim_that_fails_and_leads_to_the_next_red_one(read, shop):
    page = spec_page(read, shop, java_script_enabled=False)
    page.get_by_text("Go to the first that fails").click()
    expect(page.locator(":target")).to_have_text("Tries MUST be logged.")
    page.get_by_text("next failing").click()
    expect(page.locator(":target")).to_have_text("Logs MUST be kept.")
    page.locator(".promise", has_text="Tries MUST").get_by_role("link").first.click()
    expect(page.locator("h1")).to_have_text("Tries are logged")


def test_the_overview_the_documents_page_and_the_terminal_give_one_count_of_what_is_open(read, shop):
    expect(read(shop, "index.html").locator(".totals")).to_contain_text("2 requirements open (1 MUST, 1 MAY)")
    expect(spec_page(read, shop).locator(".lede")).to_contain_text("2 open (1 MUST, 1 MAY)")
    assert "2 open (1 MUST, 1 MAY)" in shop.repo.cli("spec").out


def test_a_failure_at_the_published_commit_is_said_to_be_there_also_through_rests_on(read, shop, product):
    expect(read(shop, "index.html").locator("h1")).to_have_text("2 guarantees fail at this commit")
    expect(read(product, "index.html").locator("h1")).to_have_text("1 guarantee fails at this commit")
    assert json.loads(shop.read("badge.json"))["message"].endswith(", tests fail now")
    findings = {finding["claim"]: finding["verdict"] for finding in shop.evidence["report"]["findings"]}
    assert findings == {"logged": "failing", "whole": "failing", "free": "unconfirmed"}


def test_a_failure_in_a_components_component_is_said_to_be_at_this_commit(project):
    inner, middle = (lockout_project(Repo.create(project.outside / name)) for name in ("inner", "middle"))
    for whole, part in ((middle, inner), (project, middle)):
        whole.git(*ALLOW_FILE, "submodule", "add", "--quiet", part.root, "part")
        whole.git(*ALLOW_FILE, "submodule", "update", "--quiet", "--init", "--recursive")
        whole.claims(claim(), resting("door", "part/lockout" if part is inner else "part/door"))
        whole.commit({"evidence.toml": 'components.part.path = "part"\n'})
    site = Site(project, "--from", artifact(project), "--from", artifact(middle), "--from", artifact(inner, "fail"))
    assert site["index.html"].headline == "1 guarantee fails at this commit"


def test_the_overview_links_to_a_failure_that_no_claim_names(read, shop):
    page = read(shop, "index.html")
    page.get_by_role("link", name="test_stray").click()
    expect(page.locator(".error-line")).to_contain_text("'stray' == 'claimed'")


def test_the_overview_recounts_after_each_sign_off_expires(read, project):
    project.claims(claim(), *(claim(name, source=None, test=f"checks/{name}.md") for name in ("drill", "audit")))
    project.commit(
        {path: text for path, text in FILES.items() if path.startswith("checks/")}
        | {"docs/SUBJECTS.yaml": "features: [{id: all, claims: [lockout, drill, audit]}]\n"}
    )
    for name in ("drill", "audit"):
        project.cli("sign-off", f"checks/{name}.md", "--outcome", "pass")
        project.commit()
    page = read(Site(project, "--from", project.artifact()), "index.html")
    for days, proven, headline in [
        (0, 3, "All 3 guarantees"),
        (32, 2, "1 guarantee lacks"),
        (92, 1, "2 guarantees lack"),
    ]:
        page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=days))
        page.reload()
        expect(page.locator("h1")).to_contain_text(headline)
        assert page.title().startswith(headline)
        expect(page.locator(".totals")).to_contain_text(f"{proven} of 3 guarantees proven")
        expect(page.locator(".legend li")).to_contain_text([f"{proven} proven", f"{3 - proven} stale"])
        expect(page.locator(".share")).to_contain_text(f"{proven} of 3 proven")
        expect(page.get_by_role("checkbox", name=f"proven {proven}")).to_be_visible()


def test_a_local_build_says_where_it_comes_from_and_only_its_json_says_unavailable(read, proven):
    site = Site(proven)
    assert site.evidence["state"] == "unavailable"
    page = read(site, "index.html")
    expect(page.locator(".publication")).to_contain_text("built from this checkout, with no CI run")
    for said in (page.locator("body").text_content(), site.read("badge.json"), proven.cli("generate", "site").out):
        assert "unavailable" not in said


def test_the_releases_page_knows_a_later_signature_and_each_change_of_status(read, project):
    if not shutil.which("ssh-keygen"):
        leave_out("ssh-keygen is not installed")
    for name, statuses in {"v1": ("planned", "planned"), "v2": ("guaranteed", "rejected")}.items():
        project.claims(*(claim(f"c{n}", status=status, test=None) for n, status in enumerate(statuses)), claim())
        project.commit()
        project.cli("release", name, "--from", artifact(project))
    project.cli("release", "v2", "--sign", key_of(project, "key")[0])
    later, earlier = read(Site(project), "releases").locator(".release").all()
    for words in ("carries a signature", "Became guaranteesc0", "Given another statusc1"):
        expect(later).to_contain_text(words)
    expect(earlier).to_contain_text("not signed")


def test_the_page_of_components_gives_each_ones_pin_evidence_and_state(read, product):
    page = read(product, "index.html")
    page.get_by_label("Site").get_by_role("link", name="Components").click()
    expected = {
        "fw": ["Tests failed", "a CI run", LOCKOUT],
        "gone": ["Not available", "git submodule update"],
        "crypto": ["Tested at this commit", "crypto.zip", "its release v1.2"],
    }
    for name, said in expected.items():
        for words in (product.pins[name][:12], *said):
            expect(page.locator(f"h2:has-text('{name}') + dl")).to_contain_text(words)


def test_a_cause_in_a_component_names_it_and_an_unavailable_one_is_given_as_the_reason(read, product):
    expect(read(product, "claims/door").locator(".verdict")).to_contain_text("The cause lies in the component fw")
    for name in ("alarm", "gone/lockout"):
        verdict = read(product, f"claims/{name}").locator(".verdict")
        expect(verdict).to_contain_text("The component gone is not available")
        expect(verdict).not_to_contain_text("do not all hold")
    assert "No run of the test is recorded" not in product["claims/gone/lockout"].text


def test_a_components_claim_that_nothing_rests_on_is_on_its_page_and_in_no_total(read, product):
    page = read(product, "index.html")
    expect(page.get_by_role("heading", name="6 claims by verdict")).to_be_visible()
    expect(page.locator(".totals")).to_contain_text("that they rest on, 1 of 3 is proven")
    expect(page.locator("main")).not_to_contain_text("fw/spare")
    page.get_by_role("checkbox", name="failing 2").check()
    expect(page.locator(f"{FOUND} code")).to_have_text(["door", "fw/lockout"])
    page.get_by_role("searchbox").fill("needs this")
    page.locator(f"{FOUND} a").click()
    page.get_by_role("link", name="fw", exact=True).click()
    expect(page.locator("h2:text('Its other claims') ~ .rows")).to_contain_text("fw/spare")


@pytest.mark.parametrize("script", [True, False])
def test_on_paper_a_wide_table_fits_and_folded_parts_are_there(read, shop, script):
    page = spec_page(read, shop, viewport={"width": 700, "height": 900}, java_script_enabled=script)
    page.emulate_media(media="print")
    last = page.get_by_text(COLUMNS[-1]).bounding_box()
    assert last["x"] + last["width"] <= 700
    page.goto(shop["claims/lockout"].path.as_uri())
    assert "assert answer is not None" in page.locator("main").inner_text()


def test_on_a_phone_a_wide_table_of_your_own_page_scrolls_and_keeps_its_words_whole(read, project):
    project.commit({"site/content/scope.md": f"# Scope\n\n{'|Responsibility' * 6}|\n{'|-' * 6}|\n"})
    page = read(Site(project), "pages/scope", viewport=PHONE)
    assert page.locator("th").first.bounding_box()["height"] < 40
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_list_of_changed_files_marks_a_deleted_one_that_the_claim_does_not_name(project):
    project.commit({"notes.txt": "Old\n"})
    ran_at, run = project.head, artifact(project)
    project.git("rm", "--quiet", "notes.txt")
    project.commit({"src/auth.py": "LIMIT = 6\n"})
    assert "notes.txt deleted" in Site(project, "--from", run)[f"changes/{ran_at[:12]}"].text


@pytest.mark.parametrize("address", ["lists/claims.html", "lists/claims.html?q=export"])
def test_back_returns_the_keyboard_to_the_link_that_was_followed(visit, address):
    page = visit(address)
    link = page.locator(FOUND if "?" in address else "#listed").get_by_role("link", name="An export is complete")
    link.press("Enter")
    expect(page).to_have_url("claims/export/index.html")
    page.go_back()
    expect(link).to_be_focused()


def test_the_new_pages_fit_a_phone_and_axe_finds_nothing(read, shop, product):
    if not AXE.exists():
        leave_out("axe-core is not installed: run .ci/install-browser")
    for site, path in [
        (shop, "claims/free"),
        (shop, "claims/lockout"),
        (product, "components"),
        (product, "components/of/fw"),
    ]:
        page = read(site, path, viewport=PHONE, bypass_csp=True)
        page.add_script_tag(path=AXE)
        for scheme, rules in {"light": None, "dark": COLOUR_RULES}.items():
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(RUN_AXE, rules) == [], path
        assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
