"""One rule says whether something changed, and the assessment that follows from it cannot be altered."""

import random

import pytest
from pydantic import BaseModel, ValidationError

from evidence_site.assess.assessing import assess
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.immutable import ReadOnlyDict
from evidence_site.project.change_detection import same_code, same_wording
from tests.archive.runs import archived
from tests.support import LOCKOUT, claim

CURLY = "\N{RIGHT SINGLE QUOTATION MARK}"


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        ("It won't open", f"It won{CURLY}t\n  open", True),
        ("It is never open", "It is **never** `open`", True),
        ("It is never open", "It is _never_ open", True),
        ("It is not open", "It is ~~not~~ open", False),
        ("It gives 234", "It gives 2*3*4", False),
        ("It calls init", "It calls __init__", False),
        ("It matches `a`", "It matches `*a*`", False),
    ],
)
def test_wording(before, after, is_same):
    assert same_wording(before, after) is is_same


def test_code():
    assert same_code("a.py", b"f(1, 'a')\n", b'# Why.\nf(\n    1,\n    "a",\n)\n')
    assert not same_code("a.py", b"f(1)\n", b"f(2)\n")
    assert not same_code("a.py", b"", None)


def test_another_apostrophe_is_no_rewording_for_a_sign_off_the_archive_or_diff(project):
    project.claims(claim(claim="It won't open"), claim("drill", claim="It won't burn", test="checks/drill.md"))
    project.commit({"checks/drill.md": "1. Try.\n"})
    project.cli("sign-off", "checks/drill.md", "--outcome", "pass")
    base = project.commit()
    archived(project)
    project.commit({"docs/CLAIMS.yaml": project.read("docs/CLAIMS.yaml").replace("won't", f"won{CURLY}t")})
    archived(project)
    assert project.state("drill") == "inputs_unchanged"
    assert project.ask("history")["changes"]["reworded"] == project.ask("diff", base)["reworded"] == []


def test_diff_names_the_guarantee_that_a_comment_makes_stale(proven):
    proven.git("switch", "--quiet", "--create", "topic")
    proven.commit({"src/auth.py": "# Five.\nLIMIT = 5\n"})
    assert proven.ask("diff", "main")["affected"] == ["lockout"]
    assert "lockout: proven → stale" in proven.cli("diff", "main").out


@pytest.mark.parametrize("seed", range(6))
def test_diff_names_every_claim_whose_verdict_differs(project, seed):
    chance, other = random.Random(seed), "tests/test_b.py::test_b"
    claims = [
        claim(),
        claim("b", source=None, implementation="src/b.py", test=other),
        claim("advice", status="advisory", implementation=None),
        claim("whole", source=None, implementation=None, test=None, rests_on=["b"]),
    ]
    project.claims(*claims)
    project.commit({"src/b.py": "B = 1\n", "tests/test_b.py": "def test_b():\n    assert True\n", "NOTES.md": ""})
    project.record_junit({LOCKOUT: "pass", other: "pass"})
    project.commit()
    before = {one["id"]: one["verdict"] for one in project.ask("show")["claims"]}
    project.git("switch", "--quiet", "--create", "topic")
    for _ in range(4):
        kind = chance.choice(["comment", "comment", "status", "run"])
        if kind == "comment":
            path = chance.choice(["src/auth.py", "src/b.py", "tests/test_b.py", "docs/security.md", "NOTES.md"])
            project.write(path, project.read(path) + "# More.\n")
        elif kind == "status":
            chance.choice(claims)["status"] = chance.choice(["planned", "rejected", "guaranteed"])
            project.claims(*claims)
        else:
            project.record_junit({test: chance.choice(["pass", "fail", "skip"]) for test in (LOCKOUT, other)})
        if chance.random() < 0.7:
            project.commit()
        differing = {one["id"] for one in project.ask("show")["claims"] if one["verdict"] != before[one["id"]]}
        assert {one["id"] for one in project.ask("diff", "main")["verdicts"]} >= differing
        said = project.cli("diff", "main").out.partition("Verdicts that changed")[2]
        assert [name for name in differing if name not in said] == []


def test_nothing_in_an_assessment_can_be_changed(project):
    project.claims(claim(tags=["a"]), claim("whole", test=None, implementation=None, rests_on=["lockout"]))
    files = {"evidence.toml": 'specs = ["docs/security.md"]\n', "docs/security.md": "# A\n\nIt MUST lock.\n"}
    project.commit(files | {"docs/SUBJECTS.yaml": "features: [{id: f, claims: [whole, typo]}]\n"})
    project.record_junit()
    project.cli("check", "--baseline")
    waiting = [assess(Workspace.open(project.root))]
    for value in waiting:
        if isinstance(value, BaseModel):
            with pytest.raises(ValidationError, match="frozen"):
                setattr(value, next(iter(type(value).model_fields)), None)
            waiting += (getattr(value, name) for name in type(value).model_fields)
        elif isinstance(value, tuple | ReadOnlyDict):
            waiting += value.values() if isinstance(value, dict) else value
        else:
            assert not isinstance(value, list | dict | set), value
    assert len(waiting) > 300
