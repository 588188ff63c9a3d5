"""For random repositories and artifacts, every surface gives one answer."""

import asyncio
import json
import random
import re
import shutil
from contextlib import contextmanager

import httpx
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_site.assess.assessing import Asked, assessment_of
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.site_data import SiteData
from evidence_site.model.states import State
from evidence_site.publish.gathering import Repository, gather
from evidence_site.render.site import build
from evidence_site.render.site.badges import COLOURS
from evidence_site.server.mcp_server import build_server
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
    files["docs/SUBJECTS.yaml"] = "features:\n" + "".join(f"- {{id: f{n}, claims: [{n}]}}\n" for n in NAMES)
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
    doubts = [remark["text"] for remark in verdict["remarks"] if remark["withholds_green"]]
    reasons = doubts if verdict["state"] in ("proven", "inputs_unchanged") else []
    word, others = "unconfirmed" if reasons else verdict["state"], [text for text in remarks if text not in reasons]
    label = f"{word}: {', '.join(reasons)}" if reasons else word.replace("_", " ")
    assert row["verdict"] == verdict["verdict"] == word
    assert badge["message"] == ", ".join([label, *others])
    assert (badge["color"] == COLOURS[State.PROVEN]) == green
    in_export = site.read("evidence.html").partition(f'<article id="claims/{name}/index.html">')[2]
    for html in (site.read(f"claims/{name}/index.html"), in_export):
        classes, shown = chip_and_remarks(html)
        assert classes.split()[0] == word
        assert label in re.sub("<.*?>", "", html)
        assert (classes == "proven") == green
        assert shown == others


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


@settings(derandomize=True, deadline=None, database=None, max_examples=6)
@given(
    seed=st.integers(100, 10_000), remark=st.sampled_from([{}, {"reworded_from": "Other words"}]), doubts=st.booleans()
)
def test_subjects_proves_badges_history_http_and_mcp_agree(tmp_path_factory, seed, remark, doubts):
    repo, artifact = random_repository(tmp_path_factory.mktemp("agreement") / "repo", seed, "run")
    repo.claims(*(one | remark for one in yaml.safe_load(repo.read("docs/CLAIMS.yaml"))["claims"]))
    repo.commit()
    stamped = repo.stamped(random_report(random.Random(seed)))
    repo.cli("record", *stamped)
    repo.cli("collect", "--out", artifact, *stamped)
    if doubts:
        (artifact / "doubts.json").write_text('{"doubts": ["A newer run cannot be read."]}')
    repo.cli("archive", "--from", artifact)
    site, gate = Site(repo, "--from", artifact), repo.ask("check", "--from", artifact, "--if-baseline", expect=None)
    assert not (doubts and (gate["passed"] or site.evidence["current"]))
    for verdict in gate["report"]["claims"]:
        assert_one_verdict(verdict, site)
        feature = site.evidence["subjects"][f"feature:f{verdict['id']}"]
        assert (feature["members"][0]["state"], feature["green"]) == (verdict["state"], verdict["green"])
        [kept] = repo.ask("history", verdict["id"])["entries"]
        assert (kept["state"] == "proven" and not kept.get("qualified")) == verdict["green"]
        assert kept["verdict"] == verdict["verdict"]
    with serving(repo) as get:
        for verdict in repo.ask("show")["claims"]:
            name = verdict["id"]
            others = [repo.ask("subject", f"claim:{name}"), get(f"claim?id={name}"), over_mcp(repo, name)]
            if verdict.get("test"):
                others += (
                    one for one in repo.ask("proves", verdict["test"])["claims"] if one["key"] == f"claim:{name}"
                )
            assert {(one["state"], one["green"]) for one in others} == {(verdict["state"], verdict["green"])}


@contextmanager
def serving(repo):
    process = repo.spawn("serve", "--port", "0")
    try:
        address = next(filter(None, (re.search(r"http://[\w.]+:\d+", line) for line in process.stdout)))[0]
        yield lambda question: httpx.get(f"{address}/api/v1/evidence/{question}", trust_env=False).json()
    finally:
        process.kill()
        process.communicate()


def over_mcp(repo, name):
    return asyncio.run(build_server(repo.root).call_tool("evidence_claim", {"id": name})).structured_content


def test_a_site_renders_to_the_same_bytes_from_saved_data_with_no_repository(tmp_path):
    repo, artifact = random_repository(tmp_path / "repo", 1, "run")
    repo.commit({"docs/security.md": "# A\n\nIt MUST lock.\n", "evidence.toml": 'specs = ["docs/security.md"]\n'})
    repo.cli("archive", "--from", artifact)
    judge, choice = Asked(artifacts=[artifact]).judge(Workspace.open(repo.root))
    data = gather(
        Repository(
            assessment_of(judge, choice), judge.workspace.checkout, judge.workspace.declarations, choice.artifact
        ),
        source=True,
        archive=True,
    )

    def files(site):
        return {output.path: site.render(output) for part in site.parts.values() for output in part()}

    saved, built = data.model_dump_json(), files(build.Site(data))
    shutil.rmtree(repo.root)
    assert len(built) > 50
    assert files(build.Site(SiteData.model_validate_json(saved))) == built
