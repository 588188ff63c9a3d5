import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.site.pages import Html
from tests.support import Repo

BUILD = Path(__file__).parents[2] / "demo/build.py"
# Their tests passed at the published commit.
UNCONFIRMED = {"refund-logged": "unconfirmed: hollow", "session-tokens": "unconfirmed: needs review"}
UNCONFIRMED["refund-cap"] = "unconfirmed: needs review"


def build(folder):
    return subprocess.run([sys.executable, BUILD, folder], capture_output=True, text=True)


@pytest.fixture(scope="module")
def overview(tmp_path_factory):
    """The demo's first page. It is built over an earlier demo."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "made-by-the-evidence-site-demo.txt").touch()
    (folder / "accounts/left-over").mkdir(parents=True)
    done = build(folder)
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.splitlines()[-1].removeprefix("The site is at "))


def test_the_pages_and_downloads_say_proven_only_beside_a_green(overview):
    site = overview.parent
    claims = {claim["id"]: claim for claim in json.loads((site / "evidence.json").read_bytes())["report"]["claims"]}
    green = {name for name, claim in claims.items() if claim["green"]}
    assert {name for name, claim in claims.items() if claim["state"] == "proven"} - green == set(UNCONFIRMED)

    for page in site.rglob("*.html"):
        source = page.read_text(encoding="utf-8")
        for classes, text in re.findall(r'<span class="(?:state|mark) ([^"]*)"[^>]*>([^<]*)', source):
            assert (classes == "proven") == ("proven" in text), page
        for word, name in re.findall(
            r'<li>(?:<span>)?<span class="state (\w+)[^\n]*\n?[^\n]*?claims/([\w-]+)/', source
        ):
            assert word == claims[name]["verdict"] or "releases" in page.relative_to(site).parts, (page, name)
    assert set(Html(site / "lists/proven.html").listed) == green
    assert set(Html(site / "lists/unconfirmed.html").listed) == set(UNCONFIRMED)
    assert f"{len(green)} proven" in Html(overview).text

    with (site / "claims.csv").open(encoding="utf-8-sig", newline="") as file:
        in_matrix = {row["id"]: row["verdict"] for row in csv.DictReader(file)}
    index = json.loads((site / "search-index.js").read_text().partition(" = ")[2].rstrip(";\n"))
    assert in_matrix == {entry[0]: entry[2] for entry in index} == {name: c["verdict"] for name, c in claims.items()}
    for name, claim in claims.items():
        badge = json.loads((site / f"claims/{name}/badge.json").read_bytes())
        assert ("proven" in badge["message"]) == (badge["color"] == "1a7f37") == claim["green"]
    for name, label in UNCONFIRMED.items():
        page = Html(site / f"claims/{name}/index.html")
        assert page.text.startswith(f"{name}: {label}")
        assert page.states[0] == "unconfirmed"


def test_every_command_says_proven_only_beside_a_green(overview, tmp_path):
    repo, run = Repo(overview.parents[3]), ("--from", "../artifacts")
    report = repo.ask("show", *run)
    green = {claim["id"] for claim in report["claims"] if claim["green"]}
    assert {claim["id"] for claim in repo.ask("show", *run, "--state", "proven")["claims"]} == green
    assert {claim["id"] for claim in repo.ask("show", *run, "--state", "unconfirmed")["claims"]} == set(UNCONFIRMED)

    asked = [("show", *run), ("check", *run), ("check", "--strict", *run), ("spec", "--open", *run)]
    asked += [("spec", spec["path"], *run) for spec in repo.ask("spec", *run)["specs"]]
    asked += [
        ("subject", key, *run) for key in json.loads(overview.with_name("evidence.json").read_bytes())["subjects"]
    ]
    asked += [("history",), ("verify", "v1.1"), ("release", "v1.1"), ("generate", "site", *run, "--out", tmp_path)]
    for name, label in UNCONFIRMED.items():
        test = repo.ask("claim", name, *run)["test"]
        asked += [("claim", name, *run), ("proves", test, *run), ("subject", f"claim:{name}", *run)]
        assert repo.cli("claim", name, *run).out.splitlines()[1].startswith(f"△ {label}")
        assert "△ unconfirmed" in repo.cli("history", name).out.split("newest first")[1].splitlines()[1]
    summary = tmp_path / "summary.md"
    in_ci = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    said = "".join(repo.cli(*words, expect=None, env=in_ci).out for words in asked) + summary.read_text("utf-8")
    assert "is △ `unconfirmed: hollow`" in said
    assert f"✓ proven {len(green)} " in said
    for line in said.splitlines():
        # A change such as "proven → failing" names the verdict of an earlier run.
        if re.search(r"\bproven\b", line) and "→" not in line:
            assert re.search("✓ `?proven", line), line
            assert not any(re.search(rf"proven +(claim:)?{name}\b", line) for name in UNCONFIRMED), line


def test_the_demo_shows_all_seven_states_and_replaces_an_earlier_one(overview):
    totals = json.loads(overview.with_name("evidence.json").read_bytes())["report"]["totals"]
    assert len(totals) == 7
    assert all(totals.values())
    assert "The gate fails: 3 guarantees have lost" in overview.read_text(encoding="utf-8")
    assert not (overview.parents[3] / "left-over").exists()
    shown = {"claims/refund-logged": "hollow", "claims/screen-reader": "signed off by hand", "releases": "Since v1.0"}
    for folder, words in (
        shown | {"claims/session-expiry": "Broke in", "claims/refund-cap": "assert 600 == 500"}
    ).items():
        assert words in (overview.parent / folder / "index.html").read_text(encoding="utf-8")


def test_the_demo_leaves_someone_elses_folder_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Mine")
    done = build(tmp_path)
    assert done.returncode != 0
    assert "left alone" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
