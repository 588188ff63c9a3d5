from evidence_site.project.git import Git


def test_a_rename_is_followed_through_commits_and_the_index(project):
    project.git("mv", "tests/test_login.py", "tests/[größe].py")
    project.commit()
    project.git("mv", "tests/[größe].py", "tests/test_last.py")
    project.git("rm", "--quiet", "src/auth.py")
    git = Git(project.root)
    assert git.renamed_to("tests/test_login.py") == "tests/test_last.py"
    for path in ("src/auth.py", "never.py", "pytest.ini"):
        assert git.renamed_to(path) is None
