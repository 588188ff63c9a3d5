"""Evidence that outlives its commit, and changes that nothing observed can clear."""

import pytest

from tests.support import LOCKOUT, claim


@pytest.fixture
def branch(project):
    """A guarantee proven and guarded on a branch."""
    project.commit({"evidence.toml": '[runners.pytest]\nsources = ["src", "tests"]\n'})
    project.git("checkout", "--quiet", "-b", "topic")
    project.commit({"src/auth.py": "LIMIT = 5  # attempts\n"})
    project.record_junit()
    project.cli("check", "--baseline")
    project.commit()
    return project


def squash(repo, on_main=None):
    repo.git("checkout", "--quiet", "main")
    if on_main:
        repo.commit(on_main)
    repo.git("merge", "--quiet", "--squash", "topic")
    repo.commit()
    return repo.clone("fresh", "--single-branch")


def test_a_squash_with_the_same_tree_is_current_and_never_proven(branch):
    for repo in (squash(branch), branch):
        verdict = repo.verdict()
        assert verdict["state"] == "inputs_unchanged"
        assert "content of every file matches" in verdict["detail"]
        repo.cli("check", "--current")
        repo.cli("check", "--current", "--presented", "HEAD")


def test_a_squash_over_an_unrelated_change_passes_the_gate(branch):
    fresh = squash(branch, {"README.md": "New\n"})
    assert branch.verdict()["current"]
    fresh.cli("check")
    assert "What else changed is not known" in fresh.cli("check", "--current", expect=10).out


def test_a_rebase_over_an_unrelated_change_passes_the_gate(branch):
    branch.git("checkout", "--quiet", "main")
    branch.commit({"README.md": "New\n"})
    branch.git("rebase", "--quiet", "main", "topic")
    branch.cli("check", "--current")
    branch.clone("fresh", "--single-branch").cli("check")


@pytest.mark.parametrize("path", ["docs/security.md", "tests/test_login.py"])
def test_a_squash_over_a_changed_input_is_lost(branch, path):
    for repo in (squash(branch, {path: "# Other\n"}), branch):
        assert repo.verdict()["changed"] == [path]
        assert repo.ask("check", expect=10)["lost"] == ["lockout"]


def test_an_uncommitted_edit_is_part_of_the_content(branch):
    fresh = squash(branch)
    fresh.write("src/new.py", "")
    assert not fresh.verdict()["current"]
    (fresh.root / "src/auth.py").unlink()
    assert fresh.state() == "stale"


def test_an_input_named_after_the_run_has_no_digest_to_match(branch):
    fresh = squash(branch)
    fresh.claims(claim(implementation=["src/auth.py", "pytest.ini"]))
    assert fresh.state() == "stale"


def test_a_row_without_digests_is_stale_after_a_squash(branch):
    branch.drop_digests()
    branch.commit()
    for repo in (squash(branch), branch):
        assert repo.state() == "stale"


def test_a_failure_on_the_new_history_withholds_what_content_would_grant(branch):
    fresh = squash(branch)
    fresh.record_junit({LOCKOUT: "fail"})
    assert fresh.state("lockout", "--presented", "HEAD") == "stale"


@pytest.mark.parametrize(
    ("settings", "path", "current"),
    [
        ("", "src/other.py", False),
        ("", "Makefile", False),
        ("", "NOTES.md", False),
        ("", "LICENSE-MIT", False),
        ("", "src/license.py", False),
        ("sources = []", "src/other.py", True),
        ("sources = []", "uv.lock", True),
        ("sources = []\nenvironment = ['tools.txt']", "tools.txt", False),
        ("sources = ['src', 'guide']", "Makefile", True),
        ("sources = ['src', 'guide']", "guide/examples.md", False),
        ("sources = ['src', 'guide']", "uv.lock", False),
    ],
)
def test_without_a_reach_any_changed_source_is_not_current(project, settings, path, current):
    project.commit({"evidence.toml": f"[runners.pytest]\n{settings}\n"})
    project.record_junit()
    project.commit({path: "new\n"})
    verdict = project.verdict()
    assert verdict["state"] == "inputs_unchanged"
    assert verdict["current"] == current
    assert (f"may depend on {path}" in verdict["detail"]) != current


def test_without_a_reach_the_whole_file_of_a_named_function_counts(project):
    project.claims(claim(implementation="src/auth.py::locks"))
    project.commit({"src/auth.py": "def locks():\n    return 1\n\n\ndef other():\n    return 2\n"})
    project.record_junit()
    project.write("src/auth.py", project.read("src/auth.py").replace("2", "3"))
    assert project.verdict()["changed"] == ["src/auth.py"]
