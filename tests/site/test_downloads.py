import json
from xml.etree import ElementTree

import jsonschema
import pytest

from evidence_site.catalog.schemas import MODELS, schema_text
from evidence_site.model.states import State
from evidence_site.render.site.badges import COLOURS
from tests.site.pages import Site
from tests.site.sample import MARKUP
from tests.support import LOCKOUT, claim

GREEN = COLOURS[State.PROVEN]


def test_the_main_download_is_the_report_that_the_pages_show(sample):
    overview = sample["index.html"]
    download = next(attributes["href"] for _, attributes in overview.elements if "download" in attributes)
    assert json.loads(overview.target(download).read_bytes()) == sample.evidence


def test_a_claims_json_is_what_the_command_answers(proven):
    proven.claims(claim(), claim("second"))
    assert json.loads(Site(proven).read("claims/lockout/claim.json")) == proven.ask("claim", "lockout")


def test_the_published_files_fit_the_published_schemas(sample):
    assert {path.stem for path in (sample.folder / "schemas").iterdir()} == set(MODELS)
    files = {"evidence": "evidence.json", "claim": "claims/tax/claim.json", "manifest": "run/files/manifest.json"}
    for name, path in files.items():
        jsonschema.validate(json.loads(sample.read(path)), json.loads(sample.read(f"schemas/{name}.json")))


def test_the_csv_has_every_claim_with_its_state(sample):
    rows = sample.matrix
    assert {name: row["state"] for name, row in rows.items()} == {
        claim["id"]: claim["state"] for claim in sample.evidence["report"]["claims"]
    }
    assert rows["markup"]["claim"] == MARKUP
    assert "café" in rows["backup"]["claim"]
    assert {row["publication"] for row in rows.values()} == {"stale"}


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\uff1d"])
def test_no_cell_of_the_csv_is_a_formula(project, start):
    project.claims(claim(claim=f"{start}1+1", tags=[f"{start}tag"], source=f"{start}a.md"))
    row = Site(project).matrix["lockout"]
    assert row["claim"] == f"'{start}1+1"
    assert row["tags"] == f"'{start}tag"
    assert row["source"] == f"'{start}a.md"


def test_a_claims_badge_says_its_state_and_only_proven_is_green(sample):
    for verdict in sample.evidence["report"]["claims"]:
        folder, state = f"claims/{verdict['id']}", verdict["state"]
        endpoint, svg = json.loads(sample.read(f"{folder}/badge.json")), sample.read(f"{folder}/badge.svg")
        assert set(endpoint) == {"schemaVersion", "label", "message", "color"}
        message = ", ".join([state.replace("_", " "), *(remark["text"] for remark in verdict["remarks"])])
        assert endpoint["message"] == list(ElementTree.fromstring(svg).itertext())[-1] == message
        assert (endpoint["color"] == GREEN) == (GREEN in svg) == (state == "proven")


def test_the_sites_badge_is_green_only_for_a_current_run_that_proves_every_guarantee(publications):
    badges = {state: json.loads(site.read("badge.json")) for state, site in publications.items()}
    assert [state for state, badge in badges.items() if badge["color"] == GREEN] == ["current"]
    assert badges["current"]["message"] == "1/1 proven"
    assert badges["unknown"]["message"] == "0/1 proven, run unknown"


@pytest.mark.parametrize(
    ("claims", "message"),
    [([claim(), claim("untested", test=None)], "1/2 proven"), ([claim(status="advisory")], "no guarantees")],
)
def test_a_current_run_alone_does_not_make_the_badge_green(project, claims, message):
    project.claims(*claims)
    project.commit()
    site = Site(project, "--from", project.artifact({LOCKOUT: "pass"}))
    badge = json.loads(site.read("badge.json"))
    assert (site.evidence["state"], badge["message"]) == ("current", message)
    assert badge["color"] != GREEN


def test_the_single_file_holds_every_verdict_and_needs_no_other_file(sample):
    page = sample["../whole.html"]
    assert sample.evidence["summary"] in page.text
    text = page.text
    for verdict in sample.evidence["report"]["claims"]:
        assert f"{verdict['state'].replace('_', ' ')} {verdict['id']} {verdict['status']}" in text
    assert "not tamper-proof" in text
    assert not page.values("src")
    assert all(link.startswith(("#", "https://")) for link in page.links)


def test_the_downloads_page_offers_the_export_of_this_very_site(sample):
    page = sample["downloads"]
    assert page.target(next(link for link in page.links if link.endswith("evidence.html"))).read_bytes() == (
        (sample.out / "whole.html").read_bytes()
    )
    assert page.commands == []


def test_the_export_has_the_projects_own_words(sample):
    page = sample["evidence.html"]
    assert "See the scope." in page.text
    assert "#pages/scope/index.html" in page.links
    for article in ("pages/scope", "features/odd"):
        assert "Deeper" in page.source.partition(f'id="{article}/index.html"')[2].partition("</div>")[0]


@pytest.mark.parametrize(
    ("baseline", "said"),
    [("+lockout\n+vanished\n", "gone vanished no longer a claim"), ("<<<<<<< ours\n", "its baseline cannot be read")],
)
def test_the_export_says_all_that_the_gate_page_does(proven, baseline, said):
    proven.write(".evidence/baseline.txt", baseline)
    site = Site(proven)
    assert said in site["gate"].text
    assert said in site["evidence.html"].text


def test_the_site_offers_exactly_the_schemas_that_the_command_prints(proven):
    offered = {path.stem: path.read_text(encoding="utf-8") for path in (Site(proven).folder / "schemas").iterdir()}
    assert offered == {name: schema_text(name) for name in MODELS}
