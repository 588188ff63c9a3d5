"""Each release, installed from this repository's history: all that worked with it works today."""

import json
import shutil
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support import LEDGER, Repo
from tests.tools import leave_out

RELEASES = ("a9357d41ffa9be84b831edb0f79ed0c6c4a6229f", "765ef3046824ca84e87446ad853a9e16938a14ed")
ROOT = Path(__file__).resolve().parents[1]
STATES = {"lockout": "proven", "audit": "failing", "export": "not_run", "idea": "no_test"}
STORED = (
    f"repo/{LEDGER}",
    "repo/.evidence/local/ledger.json",
    "repo/site/data/evidence.json",
    "repo/site/data/registry/evidence-subjects.json",
    "by-hand.stamp.json",
    "run-record.json",
    "receipt.json",
    "results/coverage.stamp.json",
    *(f"artifact/{name}.json" for name in ("manifest", "report", "record", "ledger", "cases", "coverage")),
    *(f"public/evidence/{name}.json" for name in ("evidence", "badge", "claims/audit/claim", "claims/audit/badge")),
)


def call(*words):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def install_release(release, shared):
    """Returns its Python. Our environment lends its libraries, so no package index is needed."""
    folder = shared / f"installed-{release[:7]}"
    folder.mkdir(exist_ok=True)
    git, source = ["git", "-c", "safe.directory=*", "-C", ROOT], folder / "release.tar"
    if subprocess.run([*git, "cat-file", "-e", release], capture_output=True).returncode:
        leave_out("this clone lacks a release's commit: run `git fetch --unshallow`")
    call(*git, "archive", "--prefix=release/", "--output", source, release)
    call(sys.executable, "-m", "venv", "--clear", "--without-pip", folder / "venv")
    packages = sysconfig.get_path("purelib", "venv", {"base": folder / "venv"})
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    call(sys.executable, "-m", "pip", "install", *offline, "--target", packages, source)
    Path(packages, "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "venv/bin/python"


class Toured:
    def __init__(self, name, find_python, tmp_path_factory):
        base = tmp_path_factory.getbasetemp()
        # Parallel workers share one tour.
        shared = base.parent if base.name.startswith("popen-gw") else base
        self.folder = shared / name
        with FileLock(shared / f"{name}.lock"):
            if not (self.folder / "noted.json").exists():
                shutil.rmtree(self.folder, ignore_errors=True)
                call(find_python(shared), "-P", ROOT / "tests/release_tour.py", self.folder)
        self.noted = self.read("noted.json")

    def read(self, path):
        return json.loads((self.folder / path).read_bytes())

    def files(self, folder):
        return {path.relative_to(self.folder) for path in (self.folder / folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release[:7])
def released(request, tmp_path_factory):
    toured = Toured(request.param[:7], partial(install_release, request.param), tmp_path_factory)
    assert not Path(toured.noted["package"]).is_relative_to(ROOT / "evidence_site")
    return toured


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return Toured("today", lambda _: sys.executable, tmp_path_factory)


@pytest.fixture
def upgraded(released, tmp_path):
    """A copy of the repository as the release left it, with its other files one folder up."""
    return Repo(shutil.copytree(released.folder, tmp_path / "copy") / "repo")


def keys(value, path=""):
    """Each key's path, and the type of each value that is not null."""
    if isinstance(value, dict):
        # A recording is named by a digest of what it holds, so all recordings share one path. The keys of each count.
        entries = [("DIGEST" if path.endswith(".recordings") else key, inner) for key, inner in value.items()]
        return {found for key, inner in entries for found in (f"{path}.{key}", *keys(inner, f"{path}.{key}"))}
    if isinstance(value, list):
        return {f"{path}: list", *(found for inner in value for found in keys(inner, f"{path}[]"))}
    return set() if value is None else {f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"}


def states(report):
    return {claim["id"]: claim["state"] for claim in report["claims"]}


def test_the_keys_of_recordings_do_not_depend_on_their_order():
    recordings = [("a1", {"run": "x"}), ("b2", {"at": 1})]
    forwards, backwards = (keys({"recordings": dict(order)}) for order in (recordings, recordings[::-1]))
    assert forwards == backwards >= {".recordings.DIGEST.run: str", ".recordings.DIGEST.at: number"}


# Programs that were written against it


@pytest.mark.parametrize("part", ["interface", "names"])
def test_every_command_flag_and_python_name_is_still_there(released, today, part):
    assert released.noted[part]
    assert set(released.noted[part]) - set(today.noted[part]) == set()


def test_exit_codes_and_http_statuses_are_the_same(released, today):
    assert set(released.noted["statuses"].values()) == {0, 2, 10, 12, 200, 302, 400, 404, 405}
    assert {line: today.noted["statuses"][line] for line in released.noted["statuses"]} == released.noted["statuses"]


def test_every_answer_keeps_its_json_keys(released, today):
    answers = released.noted["documents"]
    assert len(answers) > 30
    # What was new debt may now be `broken`, and the manual never showed `private`.
    changed = {".new_debt[]: str", ".private", ".private: bool"}
    lost = {name: keys(answer) - keys(today.noted["documents"].get(name)) - changed for name, answer in answers.items()}
    assert {name: missing for name, missing in lost.items() if missing} == {}


def test_every_file_keeps_its_json_keys(released, today):
    lost = {path: keys(released.read(path)) - keys(today.read(path)) for path in STORED}
    assert {path: missing for path, missing in lost.items() if missing} == {}


@pytest.mark.parametrize("folder", ["public", "artifact"])
def test_every_published_address_is_still_there(released, today, folder):
    assert released.files(folder)
    assert released.files(folder) - today.files(folder) == set()


def test_the_csv_keeps_its_columns_in_their_places(released, today):
    columns = released.noted["columns"]
    assert today.noted["columns"][: len(columns)] == columns


# Files that it stored


def test_its_claims_config_ledger_baseline_and_index_open(upgraded, released):
    before, gate = released.noted["documents"]["check --format json"], upgraded.ask("check")
    assert states(gate["report"]) == states(before["report"]) == STATES
    for key in ("lost", "withdrawn", "new_debt", "paid", "unsupported"):
        assert gate[key] == before[key]
    upgraded.cli("generate", "site", "--check")


@pytest.mark.parametrize(("ledger", "path"), [("repo", LEDGER), ("local", ".evidence/local/ledger.json")])
def test_its_ledgers_rows_survive_a_rewrite_whole(upgraded, ledger, path):
    def login_rows():
        return [row for row in json.loads(upgraded.read(path))["executions"] if "test_login" in row["test"]]

    before = login_rows()
    upgraded.record_junit({"tests/test_audit.py::test_log": "pass"}, "--ledger", ledger)
    assert before
    assert login_rows() == before


def test_its_stamps_and_reports_are_collected_and_recorded(upgraded, released):
    upgraded.git("checkout", "--quiet", "HEAD~")
    manifest = upgraded.ask("collect", "--out", "../again", "../results")
    assert manifest["refused"] == []
    assert manifest["absent"] == []
    assert manifest["totals"] == released.read("artifact/manifest.json")["totals"]
    upgraded.cli("record", "pytest=../by-hand.xml", "--provenance", "../by-hand.stamp.json")
    assert upgraded.state() == "proven"


def test_its_artifact_is_published_over_its_site_and_its_export(upgraded, released):
    upgraded.git("checkout", "--quiet", "HEAD~")
    outputs = ("--out", "../public", "--single-file", "../evidence.html")
    evidence = upgraded.ask("generate", "site", "--from", "../artifact", *outputs)
    before = released.read("public/evidence/evidence.json")
    assert states(evidence["report"]) == STATES
    for key in ("state", "commit", "failures", "passed_over", "absent", "totals", "coverage", "run"):
        assert evidence[key] == before[key]


def test_its_receipt_opens(upgraded, released):
    def cases(answer):
        return {case["test"]: f"{case['outcome']}, {case['applicability']}" for case in answer["cases"]}

    before = released.noted["documents"]["receipt ../receipt.json --format json"]
    assert len(cases(before)) == 3
    assert cases(upgraded.ask("receipt", "../receipt.json")) == cases(before)


@pytest.mark.parametrize("released", RELEASES[1:], indirect=True, ids=lambda release: release[:7])
def test_its_archive_release_sign_off_and_challenge_results_open(upgraded, released):
    kept = Repo(upgraded.root.with_name("kept"))
    lockout, restore = kept.ask("show", "--from", "../kept-artifact")["claims"]
    assert (lockout["state"], lockout["strength"]["kind"]) == ("proven", "notices")
    assert (restore["state"], restore["routes"][0]["sign_off"]["note"]) == ("proven", "Done")
    assert kept.ask("history", "lockout")["claim"]["holds_since"]["commit"] == kept.head
    for release in ("v1", "../v1.zip"):
        assert kept.ask("verify", release)["guarantees"]["proven"] == 2
    assert kept.ask("archive", "--from", "../kept-artifact")["added"] == 0
