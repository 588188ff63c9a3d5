"""For random repositories and artifacts, every surface gives one answer."""

import json
import random
import re

import pytest

from evidence_site.model.states import State
from evidence_site.render.site.badges import COLOURS
from tests.site.pages import Site
from tests.support import Repo, claim, junit

SEEDS = range(6)
NAMES = "abcdef"
TESTS = {name: f"tests/test_{name}.py::test_it" for name in NAMES}
BASELINE = ".evidence/baseline.txt"
SECTIONS = {"Lost": "lost", "Withdrawn": "withdrawn", "New debt": "new_debt", "Paid": "paid"}


def random_claim(rng, name):
    test = rng.choice([*[TESTS[name]] * 6, [TESTS[name], TESTS["a"]], None, "docs/security.md"])
    return claim(
        name,
        test=test,
        implementation=rng.choice([f"src/{name}.py", f"src/{name}.py", None]),
        status=rng.choice([*["guaranteed"] * 4, "advisory", "planned"]),
        allow_skips=rng.choice([None, True]),
    )


def random_report(rng):
    """A test may pass, fail, be skipped in whole or in part, or be left out."""
    endings = [*[["pass"]] * 6, ["fail"], ["skip"], ["pass", "skip"], []]
    return junit({f"{test}[{n}]": end for test in TESTS.values() for n, end in enumerate(rng.choice(endings))})


def random_baseline(rng):
    return "".join(f"{rng.choice(['+', ''])}{name}\n" for name in rng.sample([*NAMES, "gone"], rng.randrange(7)))


def random_edit(rng):
    return {rng.choice([f"src/{rng.choice(NAMES)}.py", "README.md"]): f"# {rng.random()}\n"}


def random_repository(folder, seed, verdicts):
    """Returns it with its artifact, of which one job may be absent."""
    rng, repo = random.Random(seed), Repo.create(folder)
    repo.claims(*(random_claim(rng, name) for name in NAMES))
    files = {f"tests/test_{name}.py": "def test_it(n):\n    pass\n" for name in NAMES}
    files |= {f"src/{name}.py": "" for name in NAMES}
    config = f'site.verdicts = "{verdicts}"\nrunners.pytest.shards = {2 if seed % 4 == 3 else 1}\n'
    repo.commit({**files, "docs/security.md": "", "evidence.toml": config, BASELINE: random_baseline(rng)})
    repo.cli("record", *repo.stamped(random_report(rng)))
    repo.commit(random_edit(rng) if rng.random() < 0.6 else {})
    repo.cli("collect", "--out", repo.outside / "artifact", *repo.stamped(random_report(rng)))
    if rng.random() < 0.4:
        repo.commit(random_edit(rng))
    if rng.random() < 0.4:
        repo.write(BASELINE, random_baseline(rng))
    return repo, repo.outside / "artifact"


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    """By seed and setting: what `check` says, as JSON and as its last line, and the site."""
    found = {}
    for seed in SEEDS:
        for verdicts in ("run", "tracked"):
            repo, artifact = random_repository(tmp_path_factory.mktemp("agreement") / "repo", seed, verdicts)
            gate = repo.cli("check", "--json", "--from", artifact, expect=None)
            assert gate.code == (0 if gate.json["passed"] else 10)
            sentence = repo.cli("check", "--from", artifact, expect=gate.code).out.splitlines()[-1]
            found[seed, verdicts] = gate.json, sentence, Site(repo, "--from", artifact)
    return found


def gate_lists(html):
    sections = re.findall(r'<h[23]>([\w ]+) <span class="muted">\d+</span></h[23]>(.*?)</ul>', html, re.DOTALL)
    shown = {title: re.findall(r"<(?:code|bdi)>([a-f]|gone)</", rows) for title, rows in sections}
    return {key: shown.get(title, []) for title, key in SECTIONS.items()}


def chip_and_remarks(html):
    first_line = html[html.index('<span class="state ') :].partition("</p>")[0]
    return re.findall('class="state (.*?)"', first_line)[0], re.findall('class="flag remark.*?">(.*?)<', first_line)


def assert_one_gate(gate, sentence, site):
    for page in (site["gate"], site["evidence.html"]):
        assert sentence in page.text
        assert gate_lists(page.source) == {key: gate[key] for key in SECTIONS.values()}
        assert all(absence in page.text for absence in gate["absent"])
    assert sentence in site["index.html"].text


def assert_one_verdict(verdict, site):
    name, remarks = verdict["id"], [remark["text"] for remark in verdict["remarks"]]
    green = verdict["state"] == "proven" and not any(remark["withholds_green"] for remark in verdict["remarks"])
    row, badge = site.matrix[name], json.loads(site.read(f"claims/{name}/badge.json"))
    assert row["state"] == verdict["state"]
    assert row["current"] == str(verdict["current"]).lower()
    assert row["remarks"].splitlines() == remarks
    assert row["publication"] == site.evidence["state"]
    assert badge["message"] == ", ".join([verdict["state"].replace("_", " "), *remarks])
    assert (badge["color"] == COLOURS[State.PROVEN]) == green
    in_export = site.read("evidence.html").partition(f'<article id="claims/{name}/index.html">')[2]
    for html in (site.read(f"claims/{name}/index.html"), in_export):
        classes, shown = chip_and_remarks(html)
        assert classes.split()[0] == verdict["state"]
        assert (classes == "proven") == green
        assert shown == remarks


def test_check_the_gate_page_the_json_the_csv_and_the_export_agree(worlds):
    for world, (gate, sentence, site) in worlds.items():
        print("Seed and setting:", world)
        assert json.loads(site.read("evidence.json"))["report"] == gate["report"]
        assert site.repo.read("site/data/evidence.json") == site.read("evidence.json")
        assert site.evidence["summary"] in site["evidence.html"].text
        assert_one_gate(gate, sentence, site)
        for verdict in gate["report"]["claims"]:
            assert_one_verdict(verdict, site)

    # The seeds must reach what could disagree.
    gates = [gate for gate, _, _ in worlds.values()]
    verdicts = [verdict for gate in gates for verdict in gate["report"]["claims"]]
    assert {verdict["state"] for verdict in verdicts} == set(State)
    assert {remark["kind"] for verdict in verdicts for remark in verdict["remarks"]} >= {"skips", "planned"}
    assert {gate["passed"] for gate in gates} == {True, False}
    assert [key for key in (*SECTIONS.values(), "absent") if not any(gate[key] for gate in gates)] == []
    assert any(worlds[seed, "run"][0]["unsupported"] != worlds[seed, "tracked"][0]["unsupported"] for seed in SEEDS)
