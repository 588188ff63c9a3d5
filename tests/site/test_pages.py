import gzip
import json
from itertools import pairwise

import pytest

from evidence_site.model.states import State
from tests.site.pages import Site
from tests.site.sample import BULK, CI, REMOTE, coverage_report
from tests.support import LOCKOUT, claim, junit

STATES = {
    "lockout": "proven",
    "backup": "inputs_unchanged",
    "export": "stale",
    "tax": "failing",
    "keys": "not_run",
    "manual": "unrunnable",
    "erasure": "no_test",
}
TESTED = {
    "current": "Tested at this commit",
    "stale": "Tested 1 commit ago",
    "unknown": "Tested here, with gaps",
    "unavailable": "No CI run",
}


@pytest.mark.parametrize(("claim_id", "state"), STATES.items())
def test_a_claims_page_gives_the_reports_state_and_why(sample, claim_id, state):
    verdict = next(claim for claim in sample.evidence["report"]["claims"] if claim["id"] == claim_id)
    page = sample[f"claims/{claim_id}"]
    assert page.states[0] == verdict["state"] == state
    for sentence in (verdict["claim"], State(state).meaning, verdict["detail"], verdict.get("reproduce", "")):
        assert sentence.replace("`", "") in page.text


@pytest.mark.parametrize("state", ["current", "stale", "unknown", "unavailable"])
def test_the_overview_and_run_page_say_the_publications_state_and_every_reason(publications, state):
    site = publications[state]
    evidence = site.evidence
    assert evidence["state"] == state
    for page in (site["index.html"], site["run"]):
        for sentence in (evidence["summary"], evidence["reason"] or "", *evidence["unconfirmed"]):
            assert sentence.replace("`", "") in page.text
        assert f"Basis {evidence['basis']}" in page.text
    assert TESTED[state] in site["claims/lockout"].text


def test_the_overview_leads_with_what_needs_attention(sample):
    text = sample["index.html"].text
    order = ["Needs attention", "Tax is rounded", "assert 12 == 13", "An export is", "A hardware key", "Sign-in"]
    places = [text.index(words) for words in [*order, "Five wrong passwords"]]
    assert places == sorted(places)


def test_the_overview_never_counts_inputs_unchanged_as_proven(proven):
    proven.commit({"README.md": "Unrelated\n"})
    site = Site(proven)
    assert site["index.html"].headline == "The one guarantee passed when last tested"
    assert "0 of 1 guarantee proven. 1 passed with nothing known to matter changed since" in site["index.html"].text
    assert "0 proven 1 inputs unchanged" in site["index.html"].text
    assert site["claims/lockout"].states == ["inputs_unchanged"]


def test_the_headline_says_whether_the_guarantees_hold(sample, publications):
    assert sample["index.html"].headline == "1 guarantee fails at this commit"
    assert "Tests failed at this commit" in sample["index.html"].text
    assert publications["current"]["index.html"].headline == "The one guarantee is proven at this commit"
    assert publications["unavailable"]["index.html"].headline == "1 guarantee lacks evidence at this commit"


def test_an_earlier_failure_is_not_said_to_be_of_this_commit(project):
    project.record_junit({LOCKOUT: "fail"})
    project.commit({"src/auth.py": "LIMIT = 5  # mended\n"})
    site = Site(project)
    assert site["index.html"].headline == "1 guarantee failed when last tested"
    assert "Its test failed when it last ran" in site["claims/lockout"].text


def test_no_claim_is_called_current_on_a_site_that_is_not(project):
    project.commit({"evidence.toml": '[runners.pytest]\nsources = ["src", "tests"]\n'})
    artifact = project.artifact()
    project.commit({"README.md": "Unrelated\n"})
    site = Site(project, "--from", artifact)
    assert site.evidence["state"] == "stale"
    assert site.evidence["report"]["claims"][0]["current"]
    for page in ("index.html", "claims/lockout", "evidence.html"):
        assert ">current<" not in site[page].source.partition("<h2>The verdicts")[0]
        assert ">needs no run<" in site[page].source


def test_a_stale_claim_links_to_what_changed(sample):
    page, head = sample["claims/export"], sample.repo.head
    earlier = sample.repo.git("rev-parse", "HEAD~")
    assert (
        f"Test ran at {earlier[:12]} 1 file that it depends on changed Compare Published commit {head[:12]}"
        in page.text
    )
    expected = {f"{REMOTE}/compare/{earlier}...{head}", f"{REMOTE}/blob/{head}/src/export.py"}
    assert expected | {f"{REMOTE}/commit/{earlier}"} <= set(page.links)


def test_a_claim_links_to_its_ci_run_its_test_and_what_else_that_proves(sample):
    page = sample["claims/lockout"]
    assert f"{REMOTE}/actions/runs/77" in page.links
    assert "../../claims/formula/index.html" in page.links
    assert "../../claims/lockout/index.html" in page.follow("../../tests/").links


def test_a_tests_page_shows_each_leg_and_the_failures_message(sample):
    text = sample["claims/tax"].follow("../../tests/").text
    assert "Jobs passed linux failed windows" in text
    assert "assert 12 == 13" in text


def test_cases_of_the_artifact_are_not_shown_under_another_runs_result(project):
    artifact = project.artifact({LOCKOUT: "fail"})
    project.commit({"src/auth.py": "LIMIT = 5  # mended\n"})
    project.record_junit()
    project.commit()
    site = Site(project, "--from", artifact)
    assert site["claims/lockout"].states == ["proven"]
    assert "boom" not in site["claims/lockout"].text
    assert "boom" in site["run"].text


def test_a_page_shows_the_case_that_its_claim_means_however_that_is_spelled(project):
    file = "login.test.js"
    project.claims(claim(test=f"{file}::locks"), claim("logout", test=f"{file}::ends"))
    source = "describe('login', () => { test('locks', f); test('ends', f); });\ntest('ends', f);\n"
    project.commit({file: source, "evidence.toml": "[runners.jest]\n"})
    tests = [
        {"name": "locks", "suite": "login", "status": "failed", "message": "still open", "filePath": file},
        {"name": "ends", "suite": "login", "status": "failed", "message": "a namesake", "filePath": file},
        {"name": "ends", "status": "passed", "filePath": file},
    ]
    report = project.stamped(json.dumps({"results": {"tests": tests}}), runner="jest", name="report.json")
    project.cli("collect", "--out", project.outside / "artifact", *report)
    site = Site(project, "--from", project.outside / "artifact")
    assert "What failed failed login > locks" in site["claims/lockout"].text
    assert "still open" in site["claims/lockout"].text
    assert "Cases passed ends" in site["claims/logout"].text
    assert "a namesake" not in site["claims/logout"].text


def test_a_failure_that_withholds_a_state_is_named_on_both_pages(proven):
    proven.commit({"evidence.toml": '[site]\nverdicts = "tracked"\n'})
    page = Site(proven, "--from", proven.artifact({LOCKOUT: "fail"}))["claims/lockout"]
    assert page.states == ["stale"]
    assert "another run has failed since" in page.text
    assert "Withheld by failed" in page.text
    assert "In the CI run failed" in page.follow("../../tests/").text


def test_flaky_and_skipped_cases_stand_beside_the_state(proven):
    proven.claims(claim(allow_skips=True))
    proven.commit()
    proven.record_junit()
    proven.edit_rows(flaky=True, counts={"passed": 41, "skipped": 2})
    site = Site(proven)
    for page in ("index.html", "claims/lockout", "lists/proven.html"):
        assert "41 of 43 ran flaky" in site[page].text
    assert json.loads(site.read("claims/lockout/badge.json"))["message"] == "proven, 41 of 43 ran, flaky"


def test_only_tests_that_are_named_or_recorded_get_a_page(project):
    project.commit({"tests/test_other.py": "def test_other():\n    pass\n"})
    assert [path.name[:-17] for path in (Site(project).folder / "tests").iterdir()] == ["test-login-py-test-lockout"]


def test_subjects_link_to_their_members_and_back(sample):
    chain = ["features/odd", "use-cases/out", "capabilities/user-lock", "commands/user-lock"]
    pairs = [*pairwise(chain), ("features/sign-in", "rules/no-secrets"), ("features/odd", "claims/tax")]
    for whole, part in pairs:
        assert f"../../{part}/index.html" in sample[whole].links
        assert f"../../{whole}/index.html" in sample[part].links
    assert "MCP tools lock_user" in sample["capabilities/user-lock"].text


def test_a_subjects_page_has_the_state_that_the_command_gives(sample):
    feature = sample["features/sign-in"]
    assert feature.states[0] == "unrunnable"
    assert "claim:typo resolves to nothing" in feature.text
    assert sample["features/odd"].states[0] == "failing"


def test_the_run_page_offers_the_artifacts_files_unchanged(sample):
    page = sample["run"]
    offered = {link.removeprefix("files/"): page.target(link) for link in page.links if link.startswith("files/")}
    originals = {path.name: path.read_bytes() for path in (sample.repo.outside / "artifact").iterdir()}
    assert {name: path.read_bytes() for name, path in offered.items()} == originals
    assert "Not the verdicts shown here" in page.text


def test_the_run_page_cuts_a_message_to_the_length_that_it_states(sample):
    text = sample["run"].text
    assert "longer than 2,000 characters is cut" in text
    assert "W" * 500 in text
    assert "W" * 2000 not in text


def test_the_run_page_names_what_was_absent_or_refused(project):
    arguments = project.stamped("<testsuites><testsuite")
    project.cli("collect", "--out", project.outside / "artifact", *arguments)
    text = Site(project, "--from", project.outside / "artifact")["run"].text
    assert "absent pytest" in text
    assert "refused pytest" in text


def test_many_failures_continue_on_further_pages(project):
    site = Site(project, "--from", project.artifact({f"{LOCKOUT}[{number}]": "fail" for number in range(60)}))
    pages = [site[f"run/{name}.html"] for name in ("failures", "failures-2", "failures-3")]
    assert [page.text.count("boom") for page in (site["run"], *pages)] == [25, 25, 25, 10]


def test_coverage_is_shown_beside_a_verdict_and_says_when_it_is_not_current(project):
    arguments = project.stamped(junit({LOCKOUT: "pass"}))
    covered = coverage_report({"src/auth.py": (1, 8), "docs/security.md": (99999, 100000)})
    arguments += project.stamped(covered, runner="coverage", name="coverage.json")
    project.cli("collect", "--out", project.outside / "artifact", *arguments)

    site = Site(project, "--from", project.outside / "artifact")
    page = site["claims/lockout"]
    assert page.states == ["proven"]
    assert "src/auth.py 12.5% 1 of 8" in page.text
    assert "9,999" not in page.text
    assert "99.9% 99,999 of 100,000" in site["run"].text
    assert "Not current" not in page.text + site["run"].text

    project.commit({"README.md": "Later\n"})
    site = Site(project, "--from", project.outside / "artifact")
    assert all("Not current" in site[name].text for name in ("claims/lockout", "run"))


def test_the_gate_page_agrees_with_the_gate(sample):
    gate = sample.repo.cli("check", "--json", "--from", sample.repo.outside / "artifact", expect=10).json
    page = sample["gate"]
    assert f"The gate fails: {len(gate['lost'])} guarantees have lost their evidence" in page.text
    assert {"export", "tax"} <= set(gate["lost"])
    assert all(f"../claims/{name}/index.html" in page.links for name in (*gate["lost"], *gate["paid"]))


@pytest.mark.parametrize(
    ("baseline", "said"),
    [
        (None, "There is no baseline"),
        ("<<<<<<< ours\n", "baseline.txt:1: this is a merge"),
        (b"\xff\xfe\xfa", "not UTF-8"),
    ],
)
def test_a_missing_or_unreadable_baseline_does_not_stop_a_publication(proven, baseline, said):
    if baseline:
        proven.write(".evidence/baseline.txt", baseline)
    text = Site(proven)["gate"].text
    assert said in text
    assert "The gate passes" not in text
    assert ("The gate has no baseline yet. No guarantee is broken." in text) == (baseline is None)


def test_the_overview_names_each_failed_test_once_and_the_badge_counts_guarantees_apart(project):
    planned = claim("idea", test="tests/test_login.py::test_a", status="planned")
    project.claims(claim(test="tests/test_login.py::test_a"), planned)
    project.commit({"tests/test_login.py": "def test_a():\n    assert 1 == 2\ndef test_b():\n    assert 1 == 3\n"})
    project.cli("run", "--out", project.outside / "results", expect=None)
    project.cli("collect", "--out", project.outside / "artifact", project.outside / "results")
    site = Site(project, "--from", project.outside / "artifact")
    assert site.evidence["summary"].endswith("recorded failures.")
    assert [site.evidence["unconfirmed"][-1].count(name) for name in ("::test_a", "::test_b", ".py")] == [1, 1, 2]
    assert "0/1 proven, 1 failing, 1 unguaranteed claim failing, tests fail now" in site.read("badge.json")


def test_a_repository_with_no_commit_and_no_claim_has_a_site(repo):
    repo.claims()
    assert "No claim is listed yet" in Site(repo)["index.html"].text


def test_every_internal_link_resolves(sample, publications):
    followed = 0
    for site in (sample, *publications.values()):
        for page in site.pages:
            anchors = page.values("id")
            assert len(anchors) == len(set(anchors)), page.path
            for address in page.values("href", "src", "data-index"):
                if target := page.target(address):
                    followed += 1
                    assert not address.startswith("/")
                    assert target.is_file(), f"{page.path}: {address}"
                    assert target.is_relative_to(site.out)
                    if fragment := address.partition("#")[2]:
                        assert f'id="{fragment}"' in target.read_text(encoding="utf-8"), f"{page.path}: {address}"
    assert followed > 1000


def test_without_a_script_every_claim_is_reached_from_the_overview_by_its_state(sample):
    reached = {}
    for state in State:
        page = sample["index.html"].follow(f"lists/{state}.html")
        while page:
            reached |= {page.target(link).parent.name: state for link in page.links if link.startswith("../claims/")}
            following = [attributes["href"] for _, attributes in page.elements if attributes.get("rel") == "next"]
            page = following and page.follow(following[0])
    assert reached == {claim["id"]: claim["state"] for claim in sample.evidence["report"]["claims"]}
    assert len(reached) > BULK


def test_two_builds_of_the_same_inputs_are_the_same_bytes(sample, tmp_path):
    """In another process and another clone, so that neither the order of a set nor a local path can hide."""
    clone = sample.repo.clone("elsewhere")
    clone.git("remote", "set-url", "origin", REMOTE)
    out = tmp_path / "public"
    options = (
        "--from",
        sample.repo.outside / "artifact",
        "--source",
        "--out",
        out,
        "--single-file",
        out / "whole.html",
    )
    process = clone.spawn("generate", "site", *options, env={"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", **CI})
    assert process.communicate() and process.returncode == 0
    again = {path.relative_to(out): path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert [path for path, content in sample.files().items() if again.pop(path, None) != content] == []
    assert not again


def test_at_2000_claims_the_overview_is_light_and_no_page_grows_with_the_matrix(large):
    overview = large["index.html"]
    loaded = [*overview.values("href", tag="link"), *overview.values("src")]
    files = [overview.path, *map(overview.target, loaded)]
    assert len(files) == 4
    assert sum(len(gzip.compress(path.read_bytes())) for path in files) <= 50_000
    assert max(path.stat().st_size for path in large.folder.glob("*/**/*.html")) < 50_000
    assert max(path.stat().st_size for path in large.folder.glob("claims/*/claim.json")) < 10_000


def test_a_front_page_is_added_only_where_there_is_none(project):
    site = Site(project, out=project.root / "public")
    assert "evidence/index.html" in (site.out / "index.html").read_text()
    assert Site(project, out=site.out).evidence["report"]["claims"] == site.evidence["report"]["claims"]
    project.write("public/index.html", "Mine")
    Site(project, out=site.out)
    assert project.read("public/index.html") == "Mine"


def test_a_removed_claims_page_is_removed(project):
    project.claims(claim(), claim("second"))
    assert (Site(project).folder / "claims/second").is_dir()
    project.claims(claim())
    assert not (Site(project).folder / "claims/second").exists()
