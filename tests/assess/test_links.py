"""Claims that stay attached: links from tests, sections of a specification, and what `--check` says of names."""

import pytest

from tests.support import LOCKOUT, claim

TEST = "tests/test_login.py"
LINKED = "# evidence-proves: lockout\ndef test_lockout():\n    pass\n\n\ndef test_other():\n    pass\n"
SECURITY = """---
title: Security
---
# Security

## Lockout

Five attempts.

```sh
# not a heading
```

### After `15` minutes!

It opens.

## Sessions

They end.

## Lockout

Again.
"""


@pytest.fixture
def linked(project):
    project.claims(claim(test=None))
    project.commit({TEST: LINKED})
    project.cli("generate", "site")
    project.write(".gitignore", "site/public/\nsite/data/evidence.json\n")
    project.commit()
    return project


def named_tests(repo):
    return [route.get("test") for route in repo.verdict()["routes"]]


def check(repo, expect=10):
    return repo.cli("generate", "site", "--check", expect=expect).err


def test_a_link_survives_a_rename_and_a_move_with_no_edit(linked):
    assert named_tests(linked) == [f"pytest:{LOCKOUT}"]
    linked.git("mv", TEST, "tests/test_auth.py")
    linked.commit({"tests/test_auth.py": LINKED.replace("test_lockout", "test_locks")})
    check(linked, expect=0)
    assert linked.ask("diff", "HEAD~")["weakened"] == []
    linked.cli("run", "--needed")
    assert named_tests(linked) == ["pytest:tests/test_auth.py::test_locks"]
    assert linked.state() == "proven"


@pytest.mark.parametrize(
    ("runner", "path", "source", "expected"),
    [
        ("pytest", TEST, "# evidence-proves: lockout\n\nimport os\n\n\ndef test_a():\n    pass\n", ""),
        ("pytest", TEST, "import x\n# Evidence-Proves: lockout\r\n@x.mark\ndef test_a():\n    pass\n", "::test_a"),
        ("pytest", TEST, "import x\n# evidence-proves: lockout\nclass TestA:\n    def test_a(s): ...\n", "::TestA"),
        ("pytest", TEST, "import x\r# evidence-proves: lockout\rdef test_a():\r    pass\r", "::test_a"),
        ("go", "a_test.go", "package a\n// evidence-proves: lockout\nfunc TestA(t *testing.T) {}\n", "::TestA"),
        (
            "node",
            "test/a.test.js",
            "describe('a', () => {\n  /* evidence-proves: lockout */\n  it('b', () => {});\n});\n",
            "::a > b",
        ),
    ],
)
def test_where_a_link_may_stand(project, runner, path, source, expected):
    project.claims(claim(test=None))
    project.commit({"evidence.toml": f"[runners.{runner}]\n", path: source})
    assert named_tests(project) == [f"{runner}:{path}{expected}"]


def test_a_test_that_a_condition_chooses_is_linked_if_each_definition_is(linked):
    branch = "    # evidence-proves: lockout\n    def test_lockout(): ...\n"
    linked.write(TEST, f"if x:\n{branch}else:\n{branch}")
    assert named_tests(linked) == [f"pytest:{LOCKOUT}"]
    check(linked, expect=0)


def test_a_link_takes_in_the_subclasses_that_inherit_its_test(linked):
    source = "class TestA:\n    # evidence-proves: lockout\n    def test_a(s): ...\n    def test_b(s): ...\n"
    source += "class Uncollected(TestA): ...\nclass TestB(Uncollected): ...\n"
    source += "class TestOwn(TestA):\n    def test_a(s): ...\nclass TestOther(TestOwn): ...\n"
    linked.write(TEST, source)
    assert named_tests(linked) == [f"pytest:{TEST}::TestA::test_a", f"pytest:{TEST}::TestB::test_a"]


def test_a_link_in_a_string_is_none(linked):
    linked.write(TEST, 'TEXT = """\n# evidence-proves: lockout\ndef test_lockout(): ...\n"""\n')
    assert linked.state() == "no_test"


@pytest.mark.parametrize(
    ("source", "message", "state"),
    [
        (LINKED.replace(": lockout", ": lockuot"), ":1: there is no claim 'lockuot'. Did you mean lockout?", "not_run"),
        (LINKED + "# evidence-proves: lockout\n", ":8: `evidence-proves:` cannot be followed", "not_run"),
        (LINKED.replace("lockout\n", "lockout\n# def test_old():\n#     pass\n"), ":1: `evidence-proves:`", "not_run"),
        (LINKED + "if x:\n    def test_lockout(): ...\n", ":1: `evidence-proves:` cannot be followed", "not_run"),
        (LINKED + "def broken(:\n", ":1: `evidence-proves:` cannot be followed", "not_run"),
    ],
)
def test_a_link_that_cannot_be_followed_proves_nothing(linked, source, message, state):
    linked.commit({TEST: source})
    linked.record_junit({LOCKOUT: "pass", f"{TEST}::test_other": "pass"})
    assert TEST + message in check(linked)
    assert linked.state() == state


@pytest.mark.parametrize(
    "source",
    [
        LINKED.replace("# evidence-proves: lockout\n", ""),
        "def test_lockout():\n    pass\n\n\n# evidence-proves: lockout\ndef test_other():\n    pass\n",
        "def test_other():\n    pass\n",
    ],
    ids=["removed", "moved to another test", "deleted with its test"],
)
def test_diff_lists_a_guarantee_that_lost_a_link(linked, source):
    linked.write(TEST, source)
    diff = linked.ask("diff", "HEAD")
    assert diff["weakened"] == ["lockout"]
    assert f"it lost its `evidence-proves:` link to {LOCKOUT}" in diff["claims"]["lockout"]["alerts"]


@pytest.mark.parametrize(
    ("section", "old", "new", "state"),
    [
        ("lockout", "Five", "Six", "stale"),
        ("lockout", "It opens", "It stays", "stale"),
        ("lockout", "They end", "They last", "inputs_unchanged"),
        ("lockout", "Again", "More", "inputs_unchanged"),
        ("lockout", "\n", "\r\n", "inputs_unchanged"),
        ("lockout-1", "Again", "More", "stale"),
        ("after-15-minutes", "Five", "Six", "inputs_unchanged"),
        ("after-15-minutes", "### After", "### Past", "stale"),
    ],
)
def test_only_a_change_to_the_named_section_counts(project, section, old, new, state):
    project.claims(claim(source=f"docs/security.md#{section}"))
    project.commit({"docs/security.md": SECURITY})
    project.record_junit()
    project.git("checkout", "--quiet", "--orphan", "squashed")
    project.commit({"docs/security.md": SECURITY.replace(old, new)})
    assert project.state() == state
    assert project.clone("fresh", "--single-branch").state() == state


def test_a_section_that_is_not_there_matches_nothing(proven):
    proven.commit({"docs/security.md": SECURITY})
    proven.record_junit()
    proven.claims(claim(source="docs/security.md#lockuot"))
    assert proven.verdict()["routes"][0]["row"] == 14
    assert "has no such section. Correct it; the nearest are lockout" in check(proven)


def test_a_path_that_exists_as_typed_is_that_path(project):
    project.claims(claim(source="docs/security.md#old"))
    project.commit({"docs/security.md#old": "Text\n"})
    project.record_junit()
    project.write("docs/security.md", "# Old\n")
    assert project.state() == "inputs_unchanged"
    project.write("docs/security.md#old", "Other\n")
    assert project.state() == "stale"


def test_a_test_file_that_nothing_names_never_drifts_the_index(linked):
    linked.commit({"tests/test_new.py": "def test_new():\n    pass\n"})
    check(linked, expect=0)


def test_after_git_mv_the_suggestion_is_the_file_that_it_became(project):
    project.git("mv", "src/auth.py", "src/throttling.py")
    project.write("src/oauth.py", "")
    assert "Git says that it became src/throttling.py" in check(project)
    project.git("mv", TEST, "tests/test_auth.py")
    project.commit()
    assert "Git says that it became src/throttling.py" in check(project)
    assert check(project).count(TEST) == 1


def test_a_renamed_case_fails_the_check_and_is_not_run_again_and_again(proven):
    proven.commit({TEST: proven.read(TEST).replace("test_lockout", "test_lock_out")})
    assert "that file has no such test. Correct it; the nearest is test_lock_out" in check(proven)
    assert proven.verdict()["remedy"].startswith("correct the test's name")
    told = proven.cli("run", "--needed").err
    assert f"with no test of that name in the file: pytest:{LOCKOUT}" in told
    assert "Nothing else needs a run" in told


def test_a_case_that_may_be_made_at_run_time_passes_the_check(linked):
    linked.claims(claim(test=f"{TEST}::test_made"))
    linked.write(TEST, "def test_a():\n    pass\n\n\nglobals()['test_' + 'made'] = test_a\n")
    linked.cli("generate", "site")
    check(linked, expect=0)


def test_a_typo_in_a_header_names_its_line_and_the_nearest_id(project):
    project.write("docs/SUBJECTS.yaml", "commands: [{id: login}]\n")
    project.commit({TEST: "import os\n# evidence-covers: logni\n" + project.read(TEST)})
    subject = project.ask("subject", "command:login")
    assert subject["state"] == "unrunnable"
    assert subject["detail"] == f"{TEST}:2 names command:logni, which is not declared. Did you mean command:login?"
    project.cli("generate", "site")
    project.write(TEST, "\n" + project.read(TEST))
    check(project, expect=0)


def test_an_inherited_case_comes_and_goes_with_no_edit_to_its_file(project):
    project.claims(claim(test=f"{TEST}::TestLogin::test_new"))
    base = "class Base:\n    def test_old(self):\n        pass\n"
    project.commit({"src/base.py": base, TEST: "from base import Base\n\n\nclass TestLogin(Base):\n    pass\n"})
    project.cli("run")
    assert "Nothing else needs a run" in project.cli("run", "--needed").err
    project.commit({"src/base.py": base + "\n    def test_new(self):\n        pass\n"})
    project.cli("run", "--needed")
    assert project.state() == "proven"
    project.commit({"src/base.py": base})
    project.cli("run")
    assert project.state() == "not_run"
