"""Each of these is a false green with the obvious git command."""

import os

import pytest

from tests.support import Repo, claim, lockout_project


def proving(repo, files=None, **keys):
    repo.claims(claim(**keys))
    repo.commit(files)
    repo.record_junit()
    assert repo.state() == "proven"
    return repo


def test_a_rename_changes_the_old_path(project):
    proving(project, {"src/other.py": ""}, implementation="src")
    project.git("config", "diff.renames", "copies")
    project.git("mv", "src/auth.py", "auth.py")
    assert project.verdict()["changed"] == ["src/auth.py"]
    project.commit()
    assert project.verdict()["changed"] == ["src/auth.py"]


@pytest.mark.parametrize("path", ["src/přihlášení.py", 'src/a "b" c.py', "src/tab\tbed.py"])
def test_paths_that_git_would_quote(project, path):
    proving(project, {path: "1"}, implementation="src")
    project.write(path, "2")
    assert project.verdict()["changed"] == [path]
    project.commit()
    assert project.verdict()["changed"] == [path]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook(proven, flag):
    proven.git("update-index", flag, "src/auth.py")
    assert proven.state() == "proven"
    proven.write("src/auth.py", "LIMIT = 6\n")
    assert proven.verdict()["changed"] == ["src/auth.py"]
    assert proven.record_junit()["working_tree"] == "dirty"
    (proven.root / "src/auth.py").unlink()
    assert proven.verdict()["changed"] == ["src/auth.py"]


def test_settings_that_hide_untracked_files(project):
    proving(project, implementation="src")
    (project.outside / "ignore").write_text("hidden.py\n")
    project.git("config", "status.showUntrackedFiles", "no")
    project.git("config", "core.excludesFile", project.outside / "ignore")
    project.write("src/new/hidden.py", "")
    assert project.verdict()["changed"] == ["src/new/hidden.py"]


def test_the_repositorys_own_ignore_lines_hold(project):
    proving(project, {".gitignore": "*.pyc\n"}, implementation="src")
    project.write("src/auth.pyc", "")
    assert project.state() == "proven"


def test_a_nested_repository_that_was_never_added(project):
    proving(project, implementation="src/**/*.py")
    project.write("src/vendor/new.py", "")
    project.git("init", "--quiet", "src/vendor")
    assert project.verdict()["changed"] == ["src/vendor"]


def test_a_staged_edit_counts(proven):
    proven.write("src/auth.py", "LIMIT = 6\n")
    proven.git("add", "src")
    proven.write("src/auth.py", "LIMIT = 5\n")
    assert proven.state() == "stale"


def test_a_replaced_commit_is_seen_as_it_is(proven):
    recorded = proven.git("rev-parse", "HEAD~1")
    proven.commit({"src/auth.py": "LIMIT = 6\n"})
    proven.git("replace", recorded, proven.git("commit-tree", "HEAD^{tree}", "-m", "Stand-in"))
    assert proven.state() == "stale"


@pytest.mark.parametrize(
    ("links", "named"),
    [
        ({"link.py": "src/auth.py"}, "link.py"),
        ({"link.py": "middle.py", "middle.py": "src/auth.py"}, "link.py"),
        ({"lib": "src"}, "lib/auth.py"),
        ({"lib": "src"}, "lib/*.py"),
        ({"app/link.py": "../src/auth.py"}, "app"),
        ({"app/vendor": "../src"}, "app/**/*.py"),
    ],
)
@pytest.mark.posix
def test_a_link_changes_when_its_target_does(project, links, named):
    project.write("app/main.py", "")
    for link, target in links.items():
        (project.root / link).symlink_to(target)
    proving(project, implementation=named)
    project.commit({"README.md": "unrelated"})
    assert project.state() == "inputs_unchanged"
    project.commit({"src/auth.py": "LIMIT = 6\n"})
    assert (
        project.verdict()["changed"] == project.verdict("lockout", "--presented", "HEAD")["changed"] == ["src/auth.py"]
    )


@pytest.mark.posix
def test_a_link_out_of_the_repository_is_never_supported(project):
    (project.root / "link.py").symlink_to(project.outside / "auth.py")
    project.claims(claim(implementation="link.py"))
    project.commit()
    project.record_junit()
    assert project.state() == "stale"
    assert "out of the repository" in project.verdict()["detail"]


@pytest.mark.parametrize("named", ["vendor/lib/core.py", "vendor/**/*.py", "vendor"])
def test_an_input_in_a_submodule(project, named):
    library = Repo.create(project.root.with_name("library"))
    library.commit({"core.py": "1"})
    project.git("submodule", "--quiet", "add", library.root.as_uri(), "vendor/lib")
    project.git("config", "--file", ".gitmodules", "submodule.vendor/lib.ignore", "all")
    project.git("config", "diff.ignoreSubmodules", "all")
    proving(project, implementation=named)
    project.commit({"README.md": "unrelated"})
    assert project.state() == "inputs_unchanged"
    # Where the submodule is not checked out, a glob around it cannot be seen to match anything.
    assert project.clone("without-submodules").state() == ("stale" if "*" in named else "inputs_unchanged")

    inner = ("-C", "vendor/lib")
    project.git(*inner, "update-index", "--assume-unchanged", "core.py")
    project.write("vendor/lib/core.py", "2")
    assert project.verdict()["changed"] == ["vendor/lib"]
    project.git(*inner, "update-index", "--no-assume-unchanged", "core.py")
    project.git(*inner, "commit", "--quiet", "--all", "--message", "Change")
    assert project.verdict()["changed"] == ["vendor/lib"]
    project.git("add", "--force", "vendor/lib")
    project.commit()
    assert project.verdict("lockout", "--presented", "HEAD")["changed"] == ["vendor/lib"]


@pytest.mark.parametrize("path", ["../secret", "/etc/passwd", "src/../../x", "C:\\src\\a.py"])
def test_a_path_that_leaves_the_repository_is_refused(project, path):
    project.claims(claim(implementation=path))
    assert "docs/CLAIMS.yaml:6: implementation:" in project.cli("show", expect=10).err


class TestKindsOfCheckout:
    def test_a_worktree_with_a_detached_head(self, proven):
        proven.git("worktree", "add", "--quiet", "--detach", proven.root.with_name("second"))
        second = Repo(proven.root.with_name("second"))
        assert second.state() == "proven"
        second.commit({"src/auth.py": "LIMIT = 6\n"})
        second.record_junit({"tests/test_login.py::test_lockout": "fail"})
        assert (second.state(), proven.state()) == ("failing", "proven")

    @pytest.mark.parametrize(("path", "state"), [("README.md", "inputs_unchanged"), ("src/auth.py", "stale")])
    def test_a_shallow_clone_says_how_to_deepen_it(self, proven, path, state):
        proven.commit({path: "other\n"})
        verdict = proven.clone("shallow", "--depth", "1").verdict()
        assert verdict["state"] == state
        assert "git fetch --unshallow" in verdict["detail"]

    def test_a_sparse_checkout_reads_what_it_lacks_and_keeps_the_ledger_whole(self, proven):
        proven.git("sparse-checkout", "set", "src")
        assert proven.state() == "proven"
        assert "git sparse-checkout add .evidence" in proven.cli("run", expect=10).err

    def test_sha256_object_names(self, tmp_path):
        repo = lockout_project(Repo.create(tmp_path / "repo", "--object-format=sha256"))
        repo.record_junit()
        assert repo.state() == "proven"
        repo.commit({"src/auth.py": "LIMIT = 6\n"})
        assert repo.verdict()["changed"] == ["src/auth.py"]
        repo.edit_rows(commit=repo.head[:40])
        assert repo.state() == "stale"

    def test_a_crlf_checkout_agrees_with_an_lf_one(self, proven):
        windows = proven.clone("windows", "--config", "core.autocrlf=true")
        assert b"\r\n" in (windows.root / "tests/test_login.py").read_bytes()
        assert windows.state() == "proven"
        windows.record_junit()
        assert {row["digest"] for row in windows.rows().values()} == {row["digest"] for row in proven.rows().values()}

    def test_a_repository_of_another_user(self, proven):
        done = proven.cli("show", expect=10, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
        assert "safe.directory" in done.err

    def test_git_is_missing(self, proven):
        process = proven.spawn("show", env={"PATH": os.devnull})
        assert process.communicate()[1] == "error: git is not installed, or not on PATH. Install git, then try again.\n"
        assert process.returncode == 12

    def test_a_repository_without_a_commit(self, repo):
        repo.claims(claim())
        assert repo.state() == "not_run"
        assert "no commit" in repo.cli("run", expect=10).err
