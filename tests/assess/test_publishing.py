# evidence-covers: collect "generate site"
"""From a run to a publication: its four states, the choice of artifact, and the basis of its verdicts."""

import json

import jsonschema
import pytest

from evidence_site.catalog.schemas import MODELS, schema_of
from tests.support import LEDGER, LOCKOUT, claim

RED = {LOCKOUT: "fail"}


def published(repo, *artifacts):
    evidence = repo.ask("generate", "site", *(word for folder in artifacts for word in ("--from", folder)))
    assert evidence == json.loads(repo.read("site/public/evidence/evidence.json"))
    assert evidence == json.loads(repo.read("site/data/evidence.json"))
    return evidence


def states(evidence):
    return evidence["state"], evidence["report"]["claims"][0]["state"]


def through_ci(repo, expect=0):
    """With every folder inside the checkout, and none of them ignored."""
    repo.cli("run", "--out", "results", expect=expect)
    repo.cli("collect", "--out", "artifact", "results")
    return published(repo, "artifact")


def empty_artifact(repo, name):
    repo.cli("collect", "--out", repo.outside / name)
    return repo.outside / name


def edit_manifest(artifact, **changes):
    manifest = artifact / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))


def test_a_clean_complete_run_is_current_and_then_stale(project):
    evidence = through_ci(project)
    assert (states(evidence), evidence["basis"], evidence["unconfirmed"]) == (("current", "proven"), "run", [])
    assert published(project, "artifact") == evidence
    assert project.rows() == {}

    project.write("README.md", "later")
    project.git("add", "README.md")
    project.git("commit", "--quiet", "--message", "Later")
    evidence = published(project, "artifact")
    assert (states(evidence), evidence["behind"], evidence["changed"]) == (("stale", "inputs_unchanged"), 1, 1)


def test_a_red_run_is_published_as_red(project):
    project.commit({"src/auth.py": "LIMIT = 6\n"})
    evidence = through_ci(project, expect=10)
    assert states(evidence) == ("stale", "failing")
    assert f"pytest:{LOCKOUT}" in evidence["failures"]
    assert evidence["unconfirmed"] == [f"Failed: pytest:{LOCKOUT}."]


def test_a_red_leg_whose_report_is_lost_is_still_red(project):
    results = project.outside / "results"
    project.commit({"src/auth.py": "import os\nLIMIT = int(os.environ['LIMIT'])\n"})
    for limit, code in (("5", 0), ("6", 10)):
        project.cli("run", "--out", results, "--job", limit, env={"LIMIT": limit}, expect=code)
    next(results.glob("*+6.report*")).write_text("{")
    project.cli("collect", "--out", "artifact", results)
    assert states(published(project, "artifact")) == ("stale", "failing")


def test_a_dirty_run_is_unknown(project):
    project.write("scratch.txt", "")
    evidence = through_ci(project)
    assert states(evidence) == ("unknown", "inputs_unchanged")
    assert len(evidence["unconfirmed"]) == 3


def test_a_failure_that_has_no_row_is_still_red(project):
    assert states(published(project, project.artifact({LOCKOUT: "pass", "gone/test_x.py::test_x": "fail"}))) == (
        "stale",
        "proven",
    )


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda repo, folder: repo.write("scratch.txt", ""), "published checkout has uncommitted changes"),
        (lambda repo, folder: (folder / "report.json").unlink(), "could not work out the verdicts"),
        (lambda repo, folder: (folder / "report.txt").write_text(" "), "could not work out the verdicts"),
        (
            lambda repo, folder: [(folder / name).unlink() for name in ("record.json", "ledger.json")],
            "the run's results",
        ),
        (
            lambda repo, folder: edit_manifest(folder, working_tree="unknown"),
            "tests ran on a checkout that was not known to be free of uncommitted changes (unknown)",
        ),
        (
            lambda repo, folder: edit_manifest(folder, report_tree="dirty"),
            "`collect` ran was not known to be free of uncommitted changes (dirty)",
        ),
        (lambda repo, folder: edit_manifest(folder, absent=["coverage"]), "coverage are absent"),
        (lambda repo, folder: edit_manifest(folder, refused=[{"runner": "go", "reason": "cut"}]), "refused: cut"),
    ],
)
def test_each_condition_of_current(project, spoil, said):
    artifact = project.artifact()
    # With digests, a spoiled file would have the whole artifact refused.
    edit_manifest(artifact, digests=None)
    spoil(project, artifact)
    evidence = published(project, artifact)
    assert evidence["state"] == "unknown"
    assert not evidence["current"]
    assert len(evidence["unconfirmed"]) == 1
    assert said in evidence["unconfirmed"][0]


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json: no such file"),
        (lambda folder: (folder / "record.json").write_text("{"), "record.json:1: malformed"),
        (lambda folder: edit_manifest(folder, schema=2), "schema 2"),
        (lambda folder: edit_manifest(folder, totals={"executions": "2"}), "does not fit its schema"),
        (lambda folder: edit_manifest(folder, commit="f" * 40), "not in this history"),
        pytest.param(
            lambda folder: (folder / "coverage.txt").symlink_to("report.txt"), "a link", marks=pytest.mark.posix
        ),
    ],
)
def test_an_unreadable_artifact_is_unavailable_with_the_reason(project, spoil, said):
    artifact = project.artifact()
    spoil(artifact)
    evidence = published(project, artifact)
    assert (states(evidence), evidence["available"], evidence["basis"]) == (
        ("unavailable", "not_run"),
        False,
        "tracked",
    )
    assert said in evidence["reason"]


def test_a_local_build_has_the_verdicts_of_show(project):
    project.record_junit()
    evidence = published(project)
    assert (states(evidence), evidence["basis"], evidence["run"]) == (("unavailable", "proven"), "working_tree", None)
    assert evidence["report"] == project.ask("show") == published(project)["report"]


def test_collect_names_a_refused_report_and_goes_on(project):
    arguments = project.stamped("<testsuites>")
    manifest = project.ask("collect", "--out", project.outside / "artifact", *arguments)
    assert (manifest["absent"], manifest["refused"][0]["runner"]) == (["pytest"], "pytest")
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("words", [("collect", "--out", "mine/evidence"), ("generate", "site", "--out", "mine")])
def test_a_folder_of_the_users_is_never_replaced(project, words):
    project.write("mine/evidence/manifest.json", "{}")
    assert "did not write" in project.cli(*words, expect=10).err
    assert project.read("mine/evidence/manifest.json") == "{}"


def test_a_claims_input_is_never_taken_for_the_products_own_file(project):
    project.claims(claim(source="site/data"))
    project.commit({"site/data/about.md": ""})
    project.record_junit()
    project.cli("generate", "site")
    assert project.verdict()["changed"] == ["site/data/evidence.json"]


class TestChoice:
    def test_by_history_and_not_by_the_clock(self, project):
        far = project.artifact(name="far")
        near_commit = project.commit()
        near = project.artifact(name="near")
        project.git("switch", "--quiet", "--create", "side")
        project.commit({"side.txt": ""})
        side = project.artifact(name="side")
        project.git("switch", "--quiet", "main")
        project.commit()
        edit_manifest(far, produced_at="2999-01-01T00:00:00Z")
        assert published(project, far, side, near)["commit"] == near_commit

    def test_at_one_commit_the_newest_wins_and_a_tie_goes_to_the_failure(self, project):
        green, red = project.artifact(name="green"), project.artifact(RED, "red")
        for day, state in (("01", "stale"), ("02", "stale"), ("03", "current")):
            edit_manifest(red, produced_at="2026-01-02T00:00:00Z")
            edit_manifest(green, produced_at=f"2026-01-{day}T00:00:00Z")
            assert published(project, green, red)["state"] == state

    def test_a_complete_run_beats_a_nearer_incomplete_one_within_five_commits(self, project):
        complete_commit, folders = project.head, [project.artifact()]
        for number in range(5):
            project.commit()
            folders.append(empty_artifact(project, f"incomplete-{number}"))
            assert published(project, *folders)["commit"] == (complete_commit if number < 4 else project.head)

    def test_but_never_hides_a_nearer_failure(self, project):
        green = project.artifact(name="green")
        project.commit()
        red = project.artifact(RED, "red")
        edit_manifest(red, absent=["go"])
        assert states(published(project, green, red)) == ("stale", "failing")

    def test_nor_one_that_an_incomplete_rerun_replaced(self, project):
        green = project.artifact(name="green")
        project.commit()
        red, cancelled = project.artifact(RED, "red"), empty_artifact(project, "cancelled")
        edit_manifest(red, produced_at="2000-01-01T00:00:00Z")
        assert states(published(project, green, red, cancelled)) == ("unknown", "not_run")

    def test_an_unreadable_one_is_passed_over_and_named(self, project):
        older = project.artifact(name="older")
        project.commit()
        broken = project.artifact(name="broken")
        (broken / "ledger.json").write_text("")
        evidence = published(project, broken, older)
        assert (evidence["behind"], "broken is unreadable" in evidence["passed_over"][0]) == (1, True)


class TestBasis:
    def test_tracked_verdicts_take_only_the_runs_failures(self, project):
        project.commit({"evidence.toml": '[site]\nverdicts = "tracked"\n'})
        assert states(published(project, project.artifact())) == ("current", "not_run")
        project.record_junit()
        project.commit()
        assert states(published(project, project.artifact(RED))) == ("stale", "stale")

    def test_a_committed_row_stays_only_if_it_descends_from_the_runs(self, project):
        red = project.artifact(RED)
        project.git("commit", "--quiet", "--allow-empty", "--message", "Fix")
        project.record_junit()
        project.edit_rows(at="2000-01-01T00:00:00Z")
        project.commit()
        assert states(published(project, red)) == ("stale", "proven")

    def test_the_row_that_gives_way_still_withholds(self, project):
        green = project.artifact()
        project.record_junit(RED)
        project.git("add", LEDGER)
        project.git("commit", "--quiet", "--message", "Record")
        assert states(published(project, green)) == ("stale", "stale")


class TestCheck:
    INDEX = "site/data/registry/evidence-subjects.json"

    def test_the_index_drifts_with_the_claims_and_not_with_results(self, project):
        assert "(missing)" in project.cli("generate", "site", "--check", expect=10).out
        assert project.git("status", "--porcelain") == ""
        project.cli("generate", "site")
        project.claims(claim(), claim("added"))
        assert '+    "claim:added": {' in project.cli("generate", "site", "--check", expect=10).out
        project.cli("generate", "site")
        project.cli("generate", "site", "--check")
        project.commit()
        project.record_junit()
        project.write(self.INDEX, project.read(self.INDEX).replace("\n", "\r\n"))
        project.cli("generate", "site", "--check")

    def test_a_path_that_does_not_exist(self, project):
        project.claims(claim(implementation="src/Auth.py"))
        project.cli("generate", "site")
        message = project.cli("generate", "site", "--check", expect=10).err
        assert "docs/CLAIMS.yaml:3: lockout names src/Auth.py" in message
        assert "the nearest is src/auth.py" in message


def test_everything_written_has_a_version_and_fits_its_schema(proven):
    artifact, receipt = proven.artifact(), proven.outside / "receipt.json"
    documents = {"run-record": proven.record_junit(None, "--receipt", receipt), "evidence": published(proven, artifact)}
    files = {name: artifact / f"{name}.json" for name in ("manifest", "record", "cases", "report", "ledger")}
    files |= {
        "receipt": receipt,
        "stamp": proven.outside / "report.xml.stamp.json",
        "subject-index": proven.root / TestCheck.INDEX,
    }
    documents |= {name: json.loads(file.read_bytes()) for name, file in files.items()}
    questions = {"claim": ("claim", "lockout"), "test": ("proves", LOCKOUT), "subject": ("subject", "claim:lockout")}
    questions |= {
        "check": ("check", "--strict"),
        "diff": ("diff", "HEAD~1"),
        "receipt-comparison": ("receipt", receipt),
    }
    documents |= {name: proven.ask(*words) for name, words in questions.items()}
    for name, document in documents.items():
        assert {"version", "schema"} & document.keys(), name
        jsonschema.validate(document, schema_of(MODELS[name]))
