"""`import` of Sphinx-Needs' export, and of Doorstop's references."""

import json

import pytest

from tests.adopt.test_import import assert_settled, claims, imported

NEEDS = {
    "SYS_1": {
        "title": "Fire",
        "content": "It opens in ``2`` s, 10\\ :sup:`6` times. See :need:`SW_1`.\n\n"
        ".. spec:: In\n   :id: SW_2\n\n   Inner.",
        "type": "req",
        "tags": ["fire", "door"],
        "lineno": 4,
        "links_back": ["SW_1"],
    },
    "SW_1": {"title": "The lock lets go", "content": "", "type": "spec", "links": ["SYS_1.a", "FAR_1"], "status": None},
    "SW_2": {"title": "In", "description": "Inner.", "type": "text", "satisfies": ["SYS_1"]},
    "FAR_1": {"title": "Another project's", "is_external": True},
}
EXPORT = json.dumps(
    {"current_version": "2", "versions": {"2": {"needs": NEEDS}, "1": {"needs": {"OLD": {"title": "x"}}}}}
)


def needs(repo, *options, content=EXPORT, **how):
    return imported(repo, content, *options, name="needs.json", **how)


def test_needs_become_claims_and_only_the_named_links_are_parents(repo):
    assert "--column parent=links" in needs(repo).err
    assert not any("rests_on" in entry for entry in claims(repo))
    needs(repo, "--column", "parent=links")
    first, second, third = claims(repo)
    assert first == {
        "id": "SYS_1",
        "claim": "It opens in `2` s, 10^6 times. See SW_1.",
        "status": "planned",
        "rests_on": ["SW_1"],
        "x-title": "Fire",
        "x-type": "req",
        "x-tags": "fire\ndoor",
        "x-imported-from": "needs.json",
    }
    assert (second["claim"], third["claim"], third["x-satisfies"]) == ("The lock lets go", "Inner.", "SYS_1")
    needs(repo, "--column", "parent=satisfies")
    assert claims(repo)[0]["rests_on"] == ["SW_2"]
    # Forgetting the option must not take a child away from its parent.
    needs(repo)
    assert claims(repo)[0]["rests_on"] == ["SW_2"]
    assert_settled(repo, "needs.json")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (EXPORT[:-9], "needs.json:1: malformed"),
        ("[]", "it has no `versions`"),
        (EXPORT.replace('"current_version": "2"', '"current_version": "3"'), "none of its versions"),
        ('{"versions": {"": {"needs": {"A": 1}}}}', "the need 'A' has no fields"),
        (EXPORT.replace("SYS_1.a", "SYS_9"), "need SW_1: its parent 'SYS_9' is not the id of a requirement"),
    ],
)
def test_a_bad_export_is_refused_with_its_cause(repo, content, said):
    assert said in needs(repo, "--column", "parent=links", content=content, expect=10).err


def test_doorstops_references_become_tests_and_implementation(project):
    project.commit(
        {
            "tests/test_door.py": "# DOOR-1\ndef test_a(): ...\n\n\ndef test_b():\n    pass  # DOOR-10\n",
            "src/door.py": "# DOOR-1\n",
            "reqs/.doorstop.yml": "settings:\n  prefix: R\n",
            "reqs/R1.yml": "text: One\nref: DOOR-1\n",
            "reqs/R2.yml": "text: Two\nreferences:\n- {type: file, path: tests/test_door.py, keyword: test_b}\n"
            "- {type: file, path: src/auth.py}\n- {type: file, path: tests/test_login.py}\n",
            "reqs/R3.yml": "text: Three\nref: auth.py\n",
        }
    )
    assert "--column implementation=references" in project.cli("import", "reqs", "--column", "test=ref").err
    both = ("import", "reqs", "--column", "test=references", "--column", "implementation=references")
    project.cli(*both)
    assert [(entry.get("test"), entry["implementation"]) for entry in claims(project)[1:]] == [
        ("tests/test_door.py::test_a", "src/door.py"),
        (["tests/test_door.py::test_b", "tests/test_login.py"], "src/auth.py"),
        (None, "src/auth.py"),
    ]
    project.cli(*both, "--check")
    project.write("reqs/R3.yml", "text: Three\nref: gone\n")
    assert "R3.yml: its reference 'gone' is not in the repository" in project.cli(*both, expect=10).err


BOTH = ("import", "reqs", "--column", "test=references", "--column", "implementation=references")
DOOR = "tests/test_door.py"
DOOR_TESTS = 'def test_a():\n    """DOOR-1"""\n\n\ndef test_b(): ...\n'


def import_door(project, files):
    project.commit(
        {"reqs/.doorstop.yml": "settings:\n  prefix: R\n", "reqs/R1.yml": "text: One\nref: DOOR-1\n"} | files
    )
    project.cli(*BOTH, "--status", "guaranteed")
    return claims(project)[-1]


def remarks(repo):
    return {one["id"]: {remark["kind"] for remark in one["remarks"]} for one in repo.ask("show")["claims"]}


@pytest.mark.parametrize(
    ("source", "test", "needs_review"),
    [
        ("def test_a():\n    f()\n    # DOOR-1\ndef test_b(): ...\n", f"{DOOR}::test_a", False),
        ('"""DOOR-1"""\ndef test_b(): ...\n', DOOR, False),
        ('# def test_a():\n#     """DOOR-1"""\ndef test_b(): ...\n', None, True),
        ("# DOOR-1\n# def test_a(): ...\n\ndef test_b(): ...\n", None, True),
        ('def off_test_a():\n    """DOOR-1"""\ndef test_b(): ...\n', DOOR, True),
        ('if x:\n    def test_a(): "DOOR-1"\nelse:\n    def test_a(): ...\n', f"{DOOR}::test_a", True),
    ],
)
def test_a_keyword_is_never_credited_to_another_test(project, source, test, needs_review):
    assert import_door(project, {DOOR: source}).get("test") == test
    assert remarks(project)["R1"] == ({"needs_review"} if needs_review else set())


@pytest.mark.parametrize(
    "edit",
    [
        {DOOR: 'def test_a(): ...\ndef test_b():\n    """DOOR-1"""\n'},
        {DOOR: DOOR_TESTS.replace("DOOR-1", "")},
        {"tests/test_new.py": DOOR_TESTS},
        {"src/bolt.py": "# DOOR-1\n"},
    ],
    ids=["moved", "deleted", "in another test too", "in other code too"],
)
def test_a_claim_is_out_of_step_once_its_keyword_leads_elsewhere(project, edit):
    import_door(project, {DOOR: DOOR_TESTS, "src/door.py": "# DOOR-1\n"})
    project.commit({DOOR: "import os\n" + DOOR_TESTS, "pytest.log": "DOOR-1"})
    assert remarks(project)["R1"] == set()
    project.commit(edit)
    # An import without the options leaves the claim's keys as they were, and so settles nothing.
    project.cli("import", "reqs")
    assert remarks(project)["R1"] == {"out_of_step"}
    project.cli(*BOTH)
    assert remarks(project)["R1"] == set()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["pytest.log", "out/junit.xml", "out/cover.html", "notes", "door.toml"], None),
        (["pytest.log", "bin/door", "db/door.sql", "door.toml"], ["bin/door", "db/door.sql", "door.toml"]),
    ],
)
def test_only_code_makes_an_implementation(project, names, expected):
    files = {name: "#!/bin/sh\n# DOOR-1\n" if name == "bin/door" else "DOOR-1\n" for name in names}
    assert import_door(project, files | {DOOR: DOOR_TESTS}).get("implementation") == expected


def test_a_need_that_its_imported_children_may_not_cover_needs_a_review(repo):
    parts = {"a": {"id": "a"}, "b": {"id": "b"}}
    doubted = {"PARTS": {"parts": parts}, "FAR": {}, "NESTS": {}, "LACKS": {"links_back": ["C1", "GONE"]}}
    others = {
        "COVERED": {"parts": parts, "links_back": ["C1"], "parent_needs_back": ["C1"]},
        "C1": {"links": ["PARTS.a", "FAR", "NESTS", "LACKS", "COVERED.a", "COVERED.b"], "parent_need": "COVERED"},
        "C2": {"links": ["FAR"], "is_external": True},
        "C3": {"parent_need": "NESTS"},
    }
    all_needs = {name: {"title": name} | fields for name, fields in (doubted | others).items()}
    export = json.dumps({"versions": {"": {"needs": all_needs}}})
    assert "none links to PARTS.b" in needs(repo, "--column", "parent=links", content=export).err
    # Forgetting the option settles none of them.
    needs(repo, content=export)
    assert {name for name, kinds in remarks(repo).items() if "needs_review" in kinds} == set(doubted)
    before, _, after = repo.read("docs/CLAIMS.yaml").partition("id: NESTS")
    repo.write("docs/CLAIMS.yaml", f"{before}id: NESTS{after.replace('[C1]', '[C1, C3]', 1)}")
    assert "needs_review" not in remarks(repo)["NESTS"]
