# evidence-covers: show
"""The states as real repositories reach them."""

import json

import pytest

from evidence_site.project.git import Git
from tests.support import LEDGER, LOCKOUT, claim, junit


def row_of(repo, *options):
    return repo.verdict("lockout", *options)["routes"][0]["row"]


def test_a_claim_moves_through_the_states(project):
    assert project.state() == "not_run"
    project.record_junit()
    assert project.state() == "proven"
    project.commit()
    assert project.state() == "proven"

    project.commit({"README.md": "unrelated"})
    verdict = project.verdict()
    assert (verdict["state"], verdict["current"], verdict["changed"]) == ("inputs_unchanged", False, [])

    project.commit({"src/auth.py": "LIMIT = 6\n"})
    verdict = project.verdict()
    assert (verdict["state"], verdict["current"], verdict["changed"]) == ("stale", False, ["src/auth.py"])

    project.record_junit({LOCKOUT: "fail"})
    assert project.state() == "failing"
    project.record_junit({LOCKOUT: "skip"})
    assert project.state() == "not_run"
    assert "later" in project.verdict()["detail"]


def test_a_test_edited_since_it_ran_is_stale(proven):
    proven.write("tests/test_login.py", "def test_lockout():\n    assert False\n")
    verdict = proven.verdict()
    assert (verdict["state"], verdict["changed"]) == ("stale", ["tests/test_login.py"])
    assert verdict["remedy"].startswith("commit, then run")
    assert proven.ask("proves", LOCKOUT)["digest_matches"] is False


def test_claims_without_a_runnable_test(project):
    project.claims(claim("none", test="-"), claim("unowned", test="docs/security.md"))
    assert project.states() == {"none": "no_test", "unowned": "unrunnable"}


def test_a_test_that_ran_edited_and_was_put_back_is_stale(project):
    project.write("tests/test_login.py", "def test_lockout():\n    pass\n")
    arguments = project.stamped(junit({LOCKOUT: "pass"}))
    project.git("checkout", "--", "tests")
    project.cli("record", *arguments)
    assert row_of(project) == 8


@pytest.mark.parametrize("commit", ["f" * 40, "HEAD", "main", "--output=x", "", "abc123", "a" * 40 + "\nHEAD"])
def test_a_ledger_commit_is_data(proven, commit):
    if commit == "f" * 40:
        proven.drop_digests()
    proven.edit_rows(commit=commit)
    assert row_of(proven) == 6


def test_only_the_full_name_of_a_commit_counts(proven):
    proven.git("tag", "--annotate", "--message", "v1", "v1")
    proven.drop_digests()
    for name in (proven.head[:39], proven.git("rev-parse", "HEAD^{tree}"), proven.git("rev-parse", "v1")):
        proven.edit_rows(commit=name)
        assert row_of(proven) == 6


def test_a_run_on_another_branch_is_never_proven_even_with_the_same_files(project):
    project.git("switch", "--quiet", "--create", "side")
    project.commit()
    project.record_junit()
    project.git("switch", "--quiet", "main")
    assert project.state() == "inputs_unchanged"
    project.drop_digests()
    assert row_of(project) == 7


def test_a_run_on_a_dirty_or_unmeasured_tree_is_never_proven(project):
    project.cli("record", project.stamped(junit({LOCKOUT: "pass"}))[0])
    assert (row_of(project), project.verdict()["current"]) == (11, False)
    scratch = project.write("scratch.txt", "")
    project.record_junit()
    scratch.unlink()
    assert (row_of(project), project.verdict()["current"]) == (11, False)


@pytest.mark.parametrize("keys", [{"implementation": None}, {"source": "docs/typo.md"}, {"implementation": "lib/*.py"}])
def test_inputs_that_cannot_vouch(project, keys):
    project.claims(claim(**keys))
    project.commit()
    project.record_junit()
    assert project.state() == "proven"
    project.commit({"README.md": "unrelated"})
    assert row_of(project) == 14


@pytest.mark.parametrize(
    ("pattern", "changed", "state"),
    [
        ("src", "src/new.py", "stale"),
        ("src/", "src2/auth.py", "inputs_unchanged"),
        ("src/*.py", "src/deep/a.py", "inputs_unchanged"),
        ("src/**/*.py", "src/deep/er/a.py", "stale"),
        ("**/auth.py", "auth.py", "stale"),
        ("src/aut?.py", "src/auth.py", "stale"),
        ("s*", "src/deep/a.py", "stale"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "stale"),
        ("app/[id]/page.tsx", "app/i/page.tsx", "inputs_unchanged"),
        ("./src/auth.py", "src/auth.py", "stale"),
        ("src\\auth.py", "src/auth.py", "stale"),
        (".", "README.md", "stale"),
    ],
)
def test_folders_and_globs(project, pattern, changed, state):
    project.claims(claim(implementation=pattern))
    project.commit({"app/[id]/page.tsx": ""})
    project.record_junit()
    project.commit({changed: "changed"})
    assert project.state() == state


def test_a_runners_inputs_are_inputs_of_its_tests(project):
    project.commit({"evidence.toml": '[runners.pytest]\ninputs = ["lock.txt"]\n', "lock.txt": "1"})
    project.record_junit()
    project.commit({"lock.txt": "2"})
    assert project.verdict()["changed"] == ["lock.txt"]


def test_bookkeeping_counts_only_for_a_claim_that_names_the_very_file(project):
    baseline = ".evidence/baseline.txt"
    project.claims(claim(), claim("file", source=baseline), claim("folder", source=".evidence"))
    project.commit({baseline: ""})
    project.record_junit()
    project.commit({baseline: "+lockout\n", "site/data/registry/evidence-subjects.json": "{}"})
    assert project.states() == {"lockout": "proven", "file": "stale", "folder": "proven"}


def test_every_test_of_a_claim_counts_and_shares_its_inputs(project):
    other = "tests/test_other.py::test_b"
    project.claims(claim(test=[LOCKOUT, other]), claim("unowned", test=[LOCKOUT, "docs/security.md"]))
    project.commit({"tests/test_other.py": "def test_b(): pass\n"})
    project.record_junit()
    assert project.states() == {"lockout": "not_run", "unowned": "unrunnable"}
    project.commit({"tests/test_other.py": "def test_b(): assert True\n"})
    project.record_junit({other: "pass"})
    assert [route["state"] for route in project.verdict()["routes"]] == ["stale", "proven"]
    assert (project.state(), project.verdict()["current"]) == ("stale", False)


def test_an_uncommitted_edit_that_restores_the_recorded_code(proven):
    proven.commit({"src/auth.py": "LIMIT = 6\n"})
    proven.write("src/auth.py", "LIMIT = 5\n")
    assert proven.state() == "proven"
    assert proven.state("lockout", "--presented", "HEAD") == "stale"


def test_git_is_asked_per_commit_and_never_per_claim(project, monkeypatch):
    calls, original = [], Git._try
    monkeypatch.setattr(Git, "_try", lambda *words, **keys: calls.append(words) or original(*words, **keys))
    counts = []
    for number in (1, 30):
        project.claims(*(claim(f"c{n}", source=f"docs/{n}.md") for n in range(number)))
        project.commit()
        project.record_junit()
        project.commit({"README.md": str(number)})
        calls.clear()
        project.cli("show")
        counts.append(len(calls))
    assert counts[0] == counts[1] > 0


class TestPresented:
    def test_the_ledger_is_the_committed_one(self, project):
        project.record_junit()
        report = project.ask("show", "--presented", "HEAD")
        assert report["claims"][0]["state"] == "not_run"
        assert report["presented"]["revision"] == project.head
        assert f"pytest:{LOCKOUT}" in report["presented"]["uncommitted"]

    def test_a_dirty_tree_withholds_proof(self, proven):
        proven.write("scratch.txt", "")
        assert row_of(proven, "--presented", "HEAD") == 12
        assert proven.state("lockout", "--presented", "HEAD", "--presented-tree", "clean") == "inputs_unchanged"

    def test_the_tree_can_be_weakened(self, proven):
        assert proven.state("lockout", "--presented", "HEAD") == "proven"
        assert row_of(proven, "--presented", "HEAD", "--presented-tree", "unknown") == 12

    def test_uncommitted_claims_and_baseline_make_the_commit_look_no_better(self, proven):
        proven.cli("check", "--baseline")
        proven.commit({"src/auth.py": "LIMIT = 6\n"})
        proven.claims(claim(implementation="pytest.ini"))
        proven.write(".evidence/baseline.txt", "lockout\n")
        assert proven.ask("check", "--presented", "HEAD", expect=10)["lost"] == ["lockout"]

    def test_another_commit_is_refused(self, proven):
        assert "not the checked-out commit" in proven.cli("show", "--presented", "HEAD~1", expect=10).err

    def test_an_uncommitted_failure_withholds_the_committed_pass(self, proven):
        proven.record_junit({LOCKOUT: "fail"})
        verdict = proven.verdict("lockout", "--presented", "HEAD")
        assert verdict["state"] == "stale"
        assert proven.head[:12] in verdict["detail"]

    def test_a_failure_that_is_dirty_older_or_elsewhere_withholds_nothing(self, project):
        older = project.head
        project.commit()
        project.record_junit()
        head = project.commit()
        elsewhere = project.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Later")
        for commit, tree in ((head, "dirty"), (older, "clean"), (elsewhere, "clean")):
            project.edit_rows(outcome="fail", commit=commit, working_tree=tree)
            assert project.state("lockout", "--presented", "HEAD") == "proven"

    def test_an_unreadable_working_ledger_is_refused(self, proven):
        proven.write(LEDGER, "{")
        assert LEDGER in proven.cli("show", "--presented", "HEAD", expect=10).err


class TestAsking:
    @pytest.fixture
    def mixed(self, project):
        project.claims(claim(), claim("twin"), claim("untested", test=None), claim("idea", test=None, status="planned"))
        project.commit()
        project.record_junit()
        return project

    def test_filters_trim_the_claims_and_never_the_totals(self, mixed):
        whole = mixed.ask("show")
        assert list(whole["totals"].values()) == [2, 0, 0, 0, 0, 0, 2]
        filters = {("--findings",): ["untested"], ("--state", "no_test"): ["untested", "idea"]}
        for words, listed in (filters | {("--status", "planned"): ["idea"]}).items():
            report = mixed.ask("show", *words)
            assert [claim["id"] for claim in report["claims"]] == listed
            assert (report["totals"], report["findings"]) == (whole["totals"], whole["findings"])

    def test_findings_lead_and_fail_the_check(self, mixed):
        text = mixed.cli("show", "--check", "--state", "no_test", expect=10).out
        assert text.startswith("Needs attention")
        assert text.index("untested") < text.index("idea")

    def test_claim_and_proves(self, mixed):
        assert mixed.ask("claim", "lockout")["also_proves"] == ["twin"]
        for spelling in (LOCKOUT, f"pytest:{LOCKOUT}", f"./{LOCKOUT}"):
            found = mixed.ask("proves", spelling)
            assert (found["proves"], found["digest_matches"]) == (["lockout", "twin"], True)
            assert found["reproduce"] == f"pytest {LOCKOUT}"

    @pytest.mark.parametrize(
        ("words", "meant"),
        [
            (("claim", "lokout"), "lockout"),
            (("proves", "tests/test_logn.py"), "test_login"),
            (("subject", "twin"), "claim:twin"),
        ],
    )
    def test_an_unknown_id_gets_the_nearest(self, mixed, words, meant):
        done = mixed.cli(*words, "--format", "json", expect=12)
        assert (done.out, meant in done.err) == ("", True)

    def test_any_subfolder_is_the_root(self, mixed):
        sub = mixed.root / "src"
        assert mixed.ask("--repo", sub, "show") == mixed.ask("show", "--repo", sub) == mixed.ask("show")
        assert "not inside a git repository" in mixed.cli("show", "--repo", mixed.outside, expect=12).err

    def test_missing_and_empty_ledgers_are_told_apart(self, project):
        assert "is missing" in project.cli("show").out
        for empty in ("", json.dumps({"version": 1, "executions": []})):
            project.write(LEDGER, empty)
            assert "ledger.json is empty" in project.cli("show").out

    def test_users_text_cannot_drive_a_terminal_or_a_ci_log(self, project):
        project.claims(claim(claim="a\x1b[2Jb\n::error::c \u202ed ##[error]e", test=None))
        for words in (("show",), ("claim", "lockout"), ("subject", "claim:lockout"), ("show", "--format", "json")):
            done = project.spawn(*words).communicate()[0]
            assert not {"\x1b", "\u202e"} & set(done)
            assert "\n::" not in done
            assert "##[" not in done
