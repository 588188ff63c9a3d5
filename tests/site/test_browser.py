"""The site in real Chromium, served from a loopback port under a /repo/ prefix, as GitHub Pages would."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from evidence_site.model.states import State
from tests.site.pages import Site
from tests.site.sample import BULK, MARKUP
from tests.tools import leave_out

AXE = Path(__file__).parents[2] / ".cache/tools/axe-core/axe.min.js"
FOUND = "#found li"
PHONE = {"width": 360, "height": 740}
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# The sample's bulk claims are all alike, and would take most of the time.
RUN_AXE = """async (runOnly) => {
    document.querySelectorAll("details").forEach(details => details.open = true);
    const bulk = "li:has(a[href*='claims/bulk-']), article[id^='claims/bulk-']";
    document.querySelectorAll(bulk).forEach(element => element.remove());
    const options = { preload: false, resultTypes: ["violations"] };
    const { violations } = await axe.run(runOnly ? { ...options, runOnly } : options);
    return violations.map(rule => `${rule.id}: ${rule.nodes[0].html.slice(0, 150)}`);
}"""


@pytest.fixture(scope="module")
def every_kind_of_page(sample):
    def test_of(claim_id):
        return sample[f"claims/{claim_id}"].follow("../../tests/").path.parent.relative_to(sample.folder).as_posix()

    claims = ("backup", "export", "tax", "erasure", "markup", "חשבון", "W" * 200)
    subjects = ("features/odd", "features/sign-in", "rules/no-secrets", "commands/user-lock", "capabilities/user-lock")
    folders = [*(f"claims/{name}" for name in claims), test_of("tax"), test_of("markup"), *subjects, "use-cases/out"]
    folders += ["run", "gate", "guide", "downloads", "pages/scope"]
    lists = ("claims-2", "failing", "attention", "features", "tests")
    return [
        *(f"/story/evidence/{folder}" for folder in ("", "claims/lockout/", "history/", "releases/")),
        *(f"/judged/evidence/{folder}" for folder in ("", "evidence.html")),
        *(f"/judged/evidence/claims/{name}/" for name in ("hollow", "lockout", "drill")),
        "index.html",
        "lists/claims.html?tag=security",
        "run/coverage.html",
        *(f"lists/{name}.html" for name in lists),
        *(f"{quote(folder)}/index.html" for folder in folders),
        *(f"/{state}/evidence/index.html" for state in ("current", "stale", "unknown", "unavailable")),
        *("/unknown/evidence/run/", "/unavailable/evidence/run/", "/unavailable/evidence/gate/"),
    ]


def found_ids(page):
    return page.locator(f"{FOUND} code")


def test_search_finds_ids_sentences_paths_and_tags(visit):
    page = visit("index.html")
    searches = {
        "ERASURE": ["erasure"],
        "half tax": ["tax"],
        "cafe": ["backup"],
        "src/export.py": ["export"],
        "data": ["backup", "export"],
        "pytest:tests/test_tax.py::test_it": ["tax"],
        "ננעל": ["חשבון"],
    }
    for words, ids in searches.items():
        page.get_by_role("searchbox").fill(words)
        expect(found_ids(page)).to_have_text(ids)
    page.get_by_role("searchbox").fill("<img")
    page.get_by_role("link", name=MARKUP).last.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)


def test_the_index_loads_on_first_use(visit):
    page = visit("index.html")
    assert page.evaluate("window.evidenceIndex") is None
    with page.expect_request("**/search-index.js*"):
        page.get_by_role("searchbox").fill("no such words")
    expect(page.get_by_role("status")).to_have_text("No claim matches.")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#listed")).to_be_visible()
    expect(page).to_have_url("index.html")


def test_filters_carry_their_counts_and_live_in_the_address(visit):
    page = visit("lists/claims.html")
    page.get_by_label("Tag").select_option("data")
    expect(found_ids(page)).to_have_text(["backup", "export"])
    expect(page.get_by_role("checkbox", name="proven 0")).to_be_visible()
    page.get_by_role("checkbox", name="stale 1").check()
    page.get_by_label("Status").select_option(label="guaranteed (1)")
    expect(page).to_have_url("lists/claims.html?state=stale&status=guaranteed&tag=data")
    page.reload()
    expect(found_ids(page)).to_have_text(["export"])
    expect(page.get_by_role("checkbox", name="stale 1")).to_be_checked()
    expect(page.locator("#listed")).to_be_hidden()


def test_a_tag_on_a_claims_page_leads_to_its_filter(visit):
    page = visit("claims/markup/")
    page.locator("a.flag").first.click()
    expect(found_ids(page)).to_have_text(["markup"])


def test_more_results_are_shown_on_request(visit):
    page = visit("index.html?q=bulk-")
    for shown in (50, 100):
        expect(page.locator(FOUND)).to_have_count(shown)
        page.get_by_role("button", name="Show more").click()
    expect(page.locator(FOUND)).to_have_count(BULK)
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()


def test_back_returns_to_the_same_place_among_more_results(visit):
    page = visit("lists/claims.html?q=bulk-")
    page.get_by_role("button", name="Show more").click()
    chosen = page.get_by_role("link", name="Input kind 80 is accepted", exact=True)
    chosen.click()
    expect(page).to_have_url("claims/bulk-80/index.html")
    page.go_back()
    expect(chosen).to_be_in_viewport()


@pytest.mark.parametrize("screen", [PHONE, {"width": 1280, "height": 720}])
def test_a_shared_search_opens_on_its_result(visit, screen):
    page = visit("index.html?q=hardware", viewport=screen)
    expect(page.locator(FOUND)).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("searchbox")).to_be_in_viewport()


@pytest.mark.parametrize("address", ["index.html?q=hardware", "lists/claims.html?state=failing"])
def test_without_javascript_a_filtered_address_says_that_it_is_not_filtered(visit, address):
    page = visit(address, java_script_enabled=False, viewport=PHONE)
    notice = page.locator("noscript p")
    expect(notice).to_be_visible()
    assert "not filtered" in notice.inner_text()
    assert (
        page.locator("h1").bounding_box()["y"]
        < notice.bounding_box()["y"]
        < page.locator("#listed").bounding_box()["y"]
    )


@pytest.mark.parametrize("script", [True, False])
def test_a_phones_first_screen_names_the_guarantee_that_fails(visit, script):
    page = visit("index.html", viewport=PHONE, java_script_enabled=script)
    for words in ("1 guarantee fails at this commit", "Tax is rounded half up", "assert 12 == 13"):
        box = page.get_by_text(words).first.bounding_box()
        assert box["y"] + box["height"] < PHONE["height"]
    page.get_by_role("link", name="need attention").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Needs attention")


@pytest.mark.parametrize(
    ("dark_colours", "dark_page"),
    [("", "rgb(20, 23, 27)"), ("@media (prefers-color-scheme: dark) { :root { --page: #000 } }", "rgb(0, 0, 0)")],
)
def test_a_light_page_colour_in_custom_css_stays_out_of_dark_mode(visit, project, dark_colours, dark_page):
    project.write("site/static/custom.css", f":root {{ --page: #fffff0 }} {dark_colours}")
    folder = Site(project).folder
    for file in ("index.html", "evidence.html"):
        page = visit((folder / file).as_uri())
        expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 240)")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).to_have_css("background-color", dark_page)


def test_strength_and_a_listed_field_are_filters(visit):
    page = visit("/judged/evidence/claims/lockout/")
    page.get_by_role("link", name="Risk: high").click()
    expect(found_ids(page)).to_have_text(["lockout"])
    page.get_by_label("Risk").select_option("")
    page.get_by_label("Strength").select_option("hollow")
    expect(found_ids(page)).to_have_text(["hollow"])
    red, green, _ = page.locator(f"{FOUND} .state").evaluate("chip => getComputedStyle(chip).color.match(/\\d+/g)")
    assert int(red) > int(green)


def test_a_page_that_is_read_after_a_sign_offs_last_day_says_so(visit):
    page = visit("/judged/evidence/claims/drill/")
    expect(page.locator(".verdict .state")).to_have_text("proven")
    expect(page.get_by_text("A sign-off expired")).to_be_hidden()
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=92))
    for address, chip in {"claims/drill/": ".verdict", "index.html?q=drill": FOUND}.items():
        page.goto(f"/judged/evidence/{address}")
        expect(page.locator(f"{chip} .state")).to_have_text("expired")
        expect(page.get_by_text("A sign-off expired")).to_be_visible()


@pytest.mark.parametrize(("width", "beside"), [(1280, True), (360, False)])
def test_without_javascript_the_test_and_its_code_stand_side_by_side_where_there_is_room(visit, width, beside):
    page = visit("/judged/evidence/claims/hollow/", viewport={"width": width, "height": 740}, java_script_enabled=False)
    test, code = (
        page.get_by_role("heading", name=name, exact=True).bounding_box() for name in ("The test", "The code")
    )
    assert (code["x"] > test["x"]) == beside
    expect(page.locator("mark").first).to_be_visible()


def test_without_javascript_a_failure_a_change_and_the_history_can_be_read(visit):
    page = visit("claims/tax/", java_script_enabled=False)
    expect(page.locator(".error-line").first).to_contain_text("assert 12 == 13")
    page.goto("claims/export/")
    expect(page.locator(".changes").first).to_have_text("src/export.py")
    page.goto("/story/evidence/claims/lockout/")
    shapes = page.locator(".strip li").evaluate_all("all => all.map(li => getComputedStyle(li, '::before').maskImage)")
    assert len(set(shapes)) == len({"proven", "failing", "gap"})


def test_at_20000_claims_a_search_draws_one_screen_of_results(visit, sample, tmp_path):
    folder = shutil.copytree(sample.folder, tmp_path / "evidence")
    verdict = ["proven", {}, "", "proven", "", [], [], []]
    entries = [[f"REQ_{n:05}", f"Input kind {n} is accepted", *verdict] for n in range(20_000)]
    (folder / "search-index.js").write_text(f"window.evidenceIndex = {json.dumps(entries)};")
    page = visit((folder / "index.html").as_uri())
    page.get_by_role("searchbox").press_sequentially("req_1")
    expect(page.get_by_role("status")).to_have_text("10,000 of 20,000 claims")
    expect(page.locator(FOUND)).to_have_count(50)
    page.get_by_role("searchbox").press_sequentially("9999")
    expect(found_ids(page)).to_have_text(["REQ_19999"])


def test_the_copy_buttons_copy_the_rerun_command_and_a_badge_with_its_address(visit, host):
    page = visit("claims/tax/", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_text("Details of the run").click()
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "pytest tests/test_tax.py::test_it"

    page.get_by_text("Badge and JSON").click()
    page.locator(".take button").click()
    expect(page.locator(".take button")).to_have_text("Copied")
    folder = f"{host}/repo/evidence/claims/tax/"
    assert page.evaluate("navigator.clipboard.readText()") == f"[![tax]({folder}badge.svg)]({folder})"


def test_the_keyboard_alone_finds_and_opens_a_claim(visit):
    page = visit("guide/")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_in_viewport()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("data")
    expect(found_ids(page)).to_have_text(["backup", "export"])
    for key in ("Tab", "Tab", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(found_ids(page)).to_have_text(["backup"])
    for key in ("/", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url("claims/backup/index.html")


def test_without_javascript_a_claim_is_two_clicks_away_and_no_control_is_dead(visit):
    page = visit("/repo/", java_script_enabled=False)
    expect(page).to_have_url("index.html")
    expect(page.get_by_role("searchbox")).to_have_count(0)
    page.get_by_role("link", name="1 stale").click()
    page.get_by_role("link", name="An export is complete").click()
    expect(page.locator(".verdict .state")).to_have_text("stale")
    expect(page.get_by_role("button")).to_have_count(0)


def test_pages_styles_and_search_work_from_disk(visit, sample):
    page = visit((sample.folder / "index.html").as_uri())
    page.get_by_role("searchbox").fill("hardware")
    page.locator(f"{FOUND} a").click()
    expect(page.locator(".verdict .state")).to_have_text("not run")
    expect(page.locator(".verdict .state")).to_have_css("font-weight", "600")


def test_the_single_file_is_styled_and_linked_on_its_own(visit, sample, tmp_path):
    page = visit(Path(shutil.copy(sample.out / "whole.html", tmp_path)).as_uri())
    page.get_by_role("link", name="An export is complete").first.click()
    expect(page.locator(":target h3")).to_have_text("An export is complete")
    expect(page.locator(":target .state")).to_have_css("font-weight", "600")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_state_has_its_own_word_and_shape_and_only_proven_is_green(visit, scheme):
    looks = visit("guide/", color_scheme=scheme).eval_on_selector_all(
        ".state",
        """states => states.map(state => [state.innerText, getComputedStyle(state, "::before").maskImage,
            getComputedStyle(state).color.match(/\\d+/g).map(Number)])""",
    )
    assert len({word for word, _, _ in looks}) == len({shape for _, shape, _ in looks}) == len(State) + 1
    assert [word for word, _, (red, green, blue) in looks if green > max(red, blue)] == ["proven"]


def test_print_is_dark_on_light_and_has_no_controls(visit):
    page = visit("claims/tax/", color_scheme="dark")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("nav:visible, button:visible")).to_have_count(0)


def test_nothing_scrolls_sideways_at_360_pixels(visit, every_kind_of_page):
    page = visit("index.html", viewport=PHONE)
    overflowing = """() => {
        document.querySelectorAll("details").forEach(details => details.open = true);
        return document.documentElement.scrollWidth > document.documentElement.clientWidth;
    }"""
    too_wide = []
    for address in (*every_kind_of_page, "../whole.html"):
        page.goto(address)
        if page.evaluate(overflowing):
            too_wide.append(address)
    assert too_wide == []


def test_axe_finds_no_violation_on_any_kind_of_page(visit, every_kind_of_page):
    if not AXE.exists():
        leave_out("axe-core is not installed: run .ci/install-browser")
    page = visit("index.html")
    page.add_init_script(path=AXE)
    violations = {}
    for address in (*every_kind_of_page, "../whole.html"):
        page.goto(address)
        if "?" in address:
            expect(page.locator(FOUND)).not_to_have_count(0)
        # The dark scheme changes nothing but colours.
        for scheme, rules in {"light": None, "dark": COLOUR_RULES}.items():
            page.emulate_media(color_scheme=scheme)
            if found := page.evaluate(RUN_AXE, rules):
                violations[address, scheme] = found
    assert violations == {}

    page.goto("gate/")
    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert page.evaluate(RUN_AXE) == ["button-name: <button></button>"]
    page.evaluate("document.querySelector('h1').style.color = '#333'")
    assert [found.partition(":")[0] for found in page.evaluate(RUN_AXE, COLOUR_RULES)] == ["color-contrast"]
