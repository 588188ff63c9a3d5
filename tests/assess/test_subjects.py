# evidence-covers: subject
import json
import random

import pytest
import yaml

from evidence_site.assess.assessing import assess
from evidence_site.catalog.workspace import Workspace
from tests.support import LOCKOUT, claim

STRONGEST_FIRST = ["proven", "inputs_unchanged", "stale", "failing", "not_run", "unrunnable", "no_test"]
RED, NEGATIVE = "tests/test_red.py", "tests/test_negative.py"
CLAIMS = [
    claim(),
    claim("red", implementation="src/red.py", test=RED),
    claim("untested", implementation=None, test=None),
    claim("idea", implementation=None, test=None, status="planned"),
]


def declare(repo, **subjects):
    repo.claims(*CLAIMS)
    header = '# evidence-covers: "user lock" capability:user.lock\n# evidence-covers: ignored\n'
    repo.commit(
        {
            "docs/SUBJECTS.yaml": yaml.safe_dump(subjects),
            "tests/test_login.py": header + "def test_lockout(): pass\n",
            RED: "def test_a(): pass\n",
            NEGATIVE: "import os\n  # evidence-negative: unlock\ndef test_a(): pass\n",
        }
    )
    repo.record_junit({LOCKOUT: "pass", f"{RED}::test_a": "fail", f"{NEGATIVE}::test_a": "pass"})
    return repo


def codes(subject):
    return [finding["code"] for finding in subject["findings"]]


def test_the_routes_and_members_of_each_kind(project):
    declare(
        project,
        rules=[{"id": "quiet", "tests": [LOCKOUT, "pytest.ini"]}],
        commands=[{"id": "user lock"}, {"id": "unlock", "example": RED}, {"id": "ignored"}],
        capabilities=[{"id": "user.lock", "command": "user lock", "implementation": "src/auth.py", "mcp_tool": "lock"}],
        use_cases=[
            {"id": "out", "scenario": RED, "commands": ["user lock"], "rules": ["quiet"], "mcp_tools": ["lock"]}
        ],
        features=[{"id": "sign-in", "claims": ["lockout"], "commands": ["unlock"], "use_cases": ["out"]}],
    )
    wanted = {
        "claim:lockout": ("proven", ["claim"], []),
        "rule:quiet": ("proven", ["rule"], []),
        "command:user lock": ("proven", ["behaviour"], []),
        "command:unlock": ("failing", ["negative", "example"], []),
        "command:ignored": ("no_test", [], []),
        "capability:user.lock": ("proven", ["behaviour"], ["claim:lockout", "command:user lock"]),
        "mcp:lock": ("proven", [], ["capability:user.lock"]),
        "use_case:out": ("proven", [], ["command:user lock", "mcp:lock", "rule:quiet"]),
        "feature:sign-in": ("failing", [], ["claim:lockout", "command:unlock", "use_case:out"]),
    }
    for key, parts in wanted.items():
        found = project.ask("subject", key)
        assert (found["state"], [r["via"] for r in found["routes"]], [m["key"] for m in found["members"]]) == parts
        assert key in project.cli("subject", key).out

    project.cli("generate", "site")
    index = json.loads(project.read("site/data/registry/evidence-subjects.json"))["subjects"]
    assert wanted.keys() <= index.keys()
    assert (index["rule:quiet"]["mechanisms"], index["mcp:lock"]["alias_of"]) == (
        ["pytest.ini"],
        "capability:user.lock",
    )
    assert index["command:user lock"]["page"] == "/evidence/commands/user-lock/"

    # A rule's test and own file vouch for it. A command has no inputs, so any change ages it.
    project.commit({"README.md": "unrelated"})
    assert [project.ask("subject", key)["state"] for key in ("rule:quiet", "command:user lock")] == [
        "inputs_unchanged",
        "stale",
    ]
    project.commit({"docs/SUBJECTS.yaml": project.read("docs/SUBJECTS.yaml") + "# Edited\n"})
    assert project.ask("subject", "rule:quiet")["state"] == "stale"


@pytest.mark.parametrize(
    ("rule", "standing", "state", "feature"),
    [
        ({"tests": [LOCKOUT], "mechanisms": ["gone.sh"]}, "dangling", "unrunnable", "unrunnable"),
        ({"tests": ["tests/test_gone.py"]}, "dangling", "unrunnable", "unrunnable"),
        ({"tests": [RED, "gone.sh"]}, "dangling", "failing", "failing"),
        ({"mechanisms": ["pytest.ini"], "reviewed_because": "Too"}, "gated", "not_run", "not_run"),
        ({"reviewed_because": "A matter of taste"}, "reviewed", "no_test", "proven"),
        ({"class": "blocking"}, "unproven", "no_test", "no_test"),
        ({"class": "advisory"}, "unproven", "no_test", "proven"),
    ],
)
def test_each_row_of_the_rule_table(project, rule, standing, state, feature):
    declare(project, rules=[{"id": "r", **rule}], features=[{"id": "f", "claims": ["lockout"], "rules": ["r"]}])
    found, whole = project.ask("subject", "rule:r"), project.ask("subject", "feature:f")
    assert (found["rule_state"], found["state"], whole["state"]) == (standing, state, feature)
    assert codes(whole) == ["dangling_member"] * (standing == "dangling")


@pytest.mark.parametrize(
    ("claims", "state", "found"),
    [
        (["lockout", "idea"], "proven", []),
        (["lockout", "untested"], "no_test", []),
        (["red", "untested"], "failing", []),
        (["idea"], "no_test", ["feature_without_evidence"]),
        (["lockout", "redd"], "unrunnable", ["unresolved_reference"]),
    ],
)
def test_what_a_feature_makes_of_its_claims(project, claims, state, found):
    feature = declare(project, features=[{"id": "f", "claims": claims}]).ask("subject", "feature:f")
    assert (feature["state"], codes(feature), sum(feature["totals"].values())) == (state, found, len(claims))
    assert ("Did you mean claim:red?" in str(feature["findings"])) == ("redd" in claims)


def test_a_weak_part_is_not_lost_beside_one_that_carries_no_proof(project):
    declare(
        project,
        rules=[{"id": "taste", "class": "advisory"}],
        use_cases=[{"id": "u", "claims": ["hint"], "rules": ["taste"]}],
        features=[{"id": "f", "claims": ["lockout"], "use_cases": ["u"]}],
    )
    project.claims(*CLAIMS, claim("hint", test=f"{NEGATIVE}::test_never_ran", status="advisory"))
    assert project.ask("subject", "feature:f")["state"] == "not_run"


def test_a_misspelled_example_and_a_glob_drop_no_test(project):
    declare(
        project,
        commands=[{"id": "c", "example": "tests/tset_red.py"}],
        rules=[{"id": "r", "tests": [LOCKOUT, "tests/test_r*.py"]}],
        features=[{"id": "f", "claims": ["lockout"], "commands": ["c"]}],
    )
    assert [project.ask("subject", key)["state"] for key in ("feature:f", "rule:r")] == ["unrunnable", "failing"]
    assert codes(project.ask("subject", "command:c")) == ["unresolved_reference"]


def test_a_typo_in_a_header_does_not_drop_a_test_from_its_command(project):
    declare(project, commands=[{"id": "user lock", "programs": ["a", "b"]}, {"id": "unlock"}])
    project.write(RED, '# evidence-covers: "user lokc"\n')
    command = project.ask("subject", "command:user lock")
    assert (command["state"], codes(command)) == ("unrunnable", ["unresolved_reference", "command_in_two_programs"])
    assert "names capability:user.lock, which is not" in project.cli("generate", "site", "--check", expect=10).err


def test_a_subject_in_markdown(proven):
    proven.write("evidence.toml", 'subjects = ["docs/features/*.md"]\n')
    proven.write(
        "docs/features/a.md", "\ufeff---\r\nkind: feature\r\nid: a\r\nclaims: [lockout]\r\n---\r\n\r\nAbout **it**.\r\n"
    )
    feature = proven.ask("subject", "feature:a")
    assert (feature["description"], feature["state"]) == ("About **it**.", "inputs_unchanged")
    proven.write("docs/features/b.md", "---\nkind: feature\nid: b\nclaim: [lockout]\n---\n")
    proven.write("docs/features/c.md", "# No front matter\n")
    lines = proven.cli("subject", "feature:a", expect=10).err.splitlines()
    assert "b.md:4: unknown key 'claim'. Did you mean 'claims'?" in lines[0]
    assert "c.md:1:" in lines[1]


def test_subjects_whose_pages_would_collide_are_refused(project):
    project.write("docs/SUBJECTS.yaml", "commands:\n  - id: user lock\n  - id: User.Lock\n")
    assert (
        "docs/SUBJECTS.yaml:3: command:User.Lock would share a page" in project.cli("generate", "site", expect=10).err
    )


def test_no_subject_is_stronger_than_a_part_that_can_carry_proof(project):
    chance = random.Random(1)

    def some(*choices):
        return chance.sample(choices, chance.randrange(3))

    def members(prefix):
        return some(*(f"{prefix}{number}" for number in range(13)))

    def of_each(prefix, keys):
        return [{"id": f"{prefix}{number}", **keys()} for number in range(12)]

    tests, claims = (LOCKOUT, LOCKOUT, NEGATIVE, RED, "pytest.ini", "gone.py"), [c["id"] for c in CLAIMS]
    declare(
        project,
        rules=of_each("r", lambda: {"tests": some(*tests), "class": chance.choice(["blocking", "advisory"])}),
        commands=of_each("c", lambda: {"example": some(*tests)}),
        use_cases=of_each("u", lambda: {"rules": members("r"), "commands": members("c")}),
        features=of_each("f", lambda: {"claims": some(*claims, "lockout"), "use_cases": members("u")}),
    )
    seen = set()
    for edited in (None, "README.md", "src/auth.py"):
        project.commit({edited: "edited"} if edited else {})
        workspace = Workspace.open(project.root)
        assessment = assess(workspace)

        def proof_carrying_leaves(key, workspace=workspace, assessment=assessment):
            if key not in workspace.subjects:
                return ["unrunnable"]
            subject, verdict = workspace.subjects[key], assessment.subject(key)
            counted = subject.status == "guaranteed"
            leaves = [r.state for r in verdict.routes if counted or r.state not in ("unrunnable", "no_test")]
            leaves += ["unrunnable" for route in verdict.routes if (route.via, route.path) == ("example", "gone.py")]
            leaves += {"dangling": ["unrunnable"], "gated": ["not_run"]}.get(subject.standing, [])
            leaves += ["no_test"] * (subject.standing == "unproven" and subject.blocking)
            return leaves + [leaf for member in subject.members for leaf in proof_carrying_leaves(member)]

        for key in workspace.subjects:
            state, leaves = assessment.subject(key).state, proof_carrying_leaves(key)
            seen.add(state)
            if "failing" in leaves:
                assert state == "failing"
            elif leaves:
                assert state == max(leaves, key=STRONGEST_FIRST.index)
            else:
                assert state in ("unrunnable", "no_test")
    assert seen == set(STRONGEST_FIRST)
