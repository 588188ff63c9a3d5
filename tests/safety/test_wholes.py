"""A whole carries what is wrong with its parts."""

import json
import random

import pytest

from tests.archive.runs import artifact
from tests.site.pages import Site
from tests.support import LOCKOUT, Repo, claim, junit, lockout_project

SUBMODULE = '[components.fw]\npath = "fw"\n'


def resting(name, *children, **keys):
    return claim(name, **{"source": None, "implementation": None, "test": None, "rests_on": [*children]} | keys)


@pytest.fixture
def part(tmp_path):
    return lockout_project(Repo.create(tmp_path / "inner" / "part"))


def with_submodule(project, part, **keys):
    project.git("submodule", "add", "--quiet", part.root, "fw")
    project.claims(claim(), resting("SYS", "fw/lockout", **keys))
    project.commit({"evidence.toml": SUBMODULE})


def with_release(project, part, run, **keys):
    part.cli("release", "v1", "--from", run, "--out", project.root / "fw.zip")
    project.claims(claim(), resting("SYS", "fw/lockout", **keys))
    project.commit({"evidence.toml": '[components.fw]\nrelease = "fw.zip"\n', "vendor/auth.py": "LIMIT = 5\n"})


def badge_colour(site):
    return json.loads(site.read("badge.json"))["color"]


def test_a_rejected_claim_withholds_the_green_of_all_above_it(project):
    project.claims(claim(status="rejected"), resting("SW", "lockout"), resting("SYS", "SW"))
    project.commit({"docs/SUBJECTS.yaml": "features: [{id: login, claims: [lockout]}]\n"})
    project.record_junit()
    assert not project.verdict()["green"]
    assert project.verdict("SYS")["verdict"] == project.ask("subject", "feature:login")["verdict"] == "unconfirmed"
    project.cli("check", "--strict", expect=10)


def test_a_claim_that_a_component_rejected_supports_nothing(project, part):
    part.claims(claim(status="rejected"))
    part.commit()
    with_release(project, part, artifact(part))
    assert [remark["kind"] for remark in project.verdict("SYS")["remarks"] if remark["withholds_green"]] == ["rejected"]


@pytest.mark.parametrize("is_submodule", [True, False])
def test_a_components_failure_that_no_claim_names_makes_the_products_site_stale(project, part, is_submodule):
    part.commit({"tests/test_other.py": "def test_b():\n    assert False\n"})
    run = part.artifact({LOCKOUT: "pass", "tests/test_other.py::test_b": "fail"})
    if is_submodule:
        with_submodule(project, part)
    else:
        with_release(project, part, run)
    evidence = Site(project, "--from", artifact(project), "--from", run).evidence
    assert evidence["state"] == "stale"
    assert evidence["report"]["unclaimed_failures"] == ["fw: pytest:tests/test_other.py::test_b"]


def test_a_later_failed_run_in_a_components_archive_outweighs_its_release(project, part):
    part.commit({"only-here.txt": ""})
    part.cli("release", "v1", "--from", artifact(part))
    with_submodule(project, part)
    own = ("--from", artifact(project))
    assert project.verdict("SYS", *own)["green"]
    part.cli("archive", "--from", artifact(part, "fail"))
    project.git("-C", "fw", "fetch", "--quiet")
    assert "failed in a later run" in project.verdict("SYS", *own)["detail"]
    assert project.ask("check", "--if-baseline", *own, expect=10)["broken"] == ["SYS"]
    project.cli("archive", *own)
    assert project.ask("history", "SYS")["entries"][0]["state"] == "stale"
    frozen = project.ask("release", "p1", *own)
    assert (frozen["state"], frozen["guarantees"]["stale"]) == ("stale", 1)
    assert project.ask("verify", "p1")["passed"]
    part.cli("archive", "--from", artifact(part))
    project.git("-C", "fw", "fetch", "--quiet")
    assert project.verdict("SYS", *own)["green"]


def test_a_later_failed_artifact_outweighs_a_vendored_release(project, part):
    part.commit({"only-here.txt": ""})
    with_release(project, part, artifact(part))
    assert project.state("SYS", "--from", artifact(project), "--from", artifact(part, "fail")) == "stale"


def test_a_vendored_release_that_knew_of_a_later_failed_run_is_not_green(project, part):
    green = artifact(part)
    part.cli("archive", "--from", artifact(part, "fail"))
    with_release(project, part, green)
    assert project.state("SYS") == "stale"


def test_diff_names_a_guarantee_that_a_moved_pin_takes_from_its_release(project, part):
    part.commit({"only-here.txt": ""})
    part.cli("release", "v1", "--from", artifact(part))
    with_submodule(project, part)
    project.git("switch", "--quiet", "--create", "topic")
    part.claims(claim(), resting("top", "lockout"))
    part.commit({"src/auth.py": "LIMIT = 6\n"})
    project.git("-C", "fw", "pull", "--quiet")
    project.commit()
    assert ("SYS", "proven") in [(one["id"], one["before"]) for one in project.ask("diff", "main")["verdicts"]]
    assert project.ask("claim", "fw/top")["detail"].startswith("It rests on fw/lockout,")


def test_a_components_run_of_an_earlier_commit_keeps_the_site_from_being_current(project, part):
    part.commit({"only-here.txt": ""})
    run = artifact(part)
    part.commit({"NOTES.md": "Later.\n"})
    with_submodule(project, part)
    assert Site(project, "--from", artifact(project), "--from", run).evidence["state"] == "unknown"


def test_a_release_does_not_speak_for_vendored_code(project, part):
    with_release(project, part, artifact(part), implementation="vendor")
    found = project.verdict("SYS")
    assert (found["state"], "vendor/auth.py" in found["detail"]) == ("stale", True)


def test_a_submodule_speaks_for_the_code_in_it_while_that_is_unedited(project, part):
    part.record_junit()
    part.commit()
    with_submodule(project, part, implementation="fw/src")
    assert project.verdict("SYS")["green"]
    project.write("fw/src/auth.py", "LIMIT = 6\n")
    assert project.state("SYS") == "stale"


def test_a_claim_that_only_rests_on_others_goes_stale_with_its_own_implementation(project):
    project.claims(claim(), resting("SYS", "lockout", implementation="src/door.py"))
    project.commit({"src/door.py": "OPEN = True\n"})
    project.record_junit()
    assert project.state("SYS") == "proven"
    project.commit({"src/door.py": "OPEN = False\n"})
    assert project.states() == {"lockout": "inputs_unchanged", "SYS": "stale"}


@pytest.mark.parametrize(("keys", "word"), [({}, "unconfirmed"), ({"allow_no_checks": True}, "proven")])
def test_a_test_with_no_checks_withholds_the_green_of_its_rule_and_of_the_feature_over_that(project, keys, word):
    project.claims(claim(**keys))
    subjects = f"rules: [{{id: limit, tests: ['{LOCKOUT}']}}]\nfeatures: [{{id: login, rules: [limit]}}]\n"
    project.commit({"docs/SUBJECTS.yaml": subjects})
    project.record_junit()
    project.edit_rows(no_checks=True)
    wholes = [project.ask("subject", key) for key in ("rule:limit", "feature:login")]
    assert [whole["green"] for whole in wholes] == [word == "proven"] * 2
    assert [whole["verdict"] for whole in wholes] == [word, word]


class Product:
    """Random claims on two tests, a specification and a component. Each method makes one part of it worse."""

    def __init__(self, repo, part, chance):
        self.repo, self.part, self.chance = repo, part, chance
        self.outcomes = {LOCKOUT: "pass", "tests/test_b.py::test_b": "pass"}
        self.claims = [claim(f"c{number}", test=test) for number, test in enumerate(self.outcomes)]
        for number in range(4):
            below = chance.sample([*(one["id"] for one in self.claims), "fw/lockout"], 2)
            self.claims.append(resting(f"w{number}", *below))
        part.cli("release", "v1", "--from", artifact(part), "--out", repo.root / "fw.zip")
        repo.write("evidence.toml", 'specs = ["SPEC.md"]\n[components.fw]\nrelease = "fw.zip"\n')
        repo.write("SPEC.md", chance.choice(["Logs MUST rotate.\n", "Nothing is required.\n"]))
        repo.write("tests/test_b.py", "def test_b():\n    assert True\n")
        repo.write("docs/SUBJECTS.yaml", "features: [{id: f, claims: [w2, w3]}]\n")

    def a_test_fails(self):
        self.outcomes[self.chance.choice([*self.outcomes])] = "fail"

    def a_test_is_skipped(self):
        passing = [test for test, outcome in self.outcomes.items() if outcome == "pass"]
        self.outcomes[self.chance.choice(passing)] = "skip"

    def a_child_is_withdrawn(self):
        children = {child for one in self.claims for child in one.get("rests_on", ())}
        self.chance.choice([one for one in self.claims if one["id"] in children])["status"] = "rejected"

    def the_specification_is_lost(self):
        self._lose("SPEC.md")

    def the_component_is_lost(self):
        self._lose("fw.zip")

    def _lose(self, path):
        (self.repo.root / path).unlink()
        if self.chance.random() < 0.5:
            self.repo.write(path, b"\xe9\xff damaged")

    def judged(self, number):
        """Returns the keys of all that is green, with the site's badge, and the claims by id."""
        self.repo.claims(*self.claims)
        self.repo.commit()
        run = self.repo.outside / f"run-{number}"
        self.repo.cli("collect", "--out", run, *self.repo.stamped(junit(self.outcomes)))
        site = Site(self.repo, "--from", run)
        report = site.evidence["report"]
        claims = [*report["claims"], *report["components"][0]["claims"]]
        green = {node["key"] for node in (*claims, *site.evidence["subjects"].values()) if node["green"]}
        if badge_colour(site) == json.loads(site.read("claims/c0/badge.json"))["color"] and "claim:c0" in green:
            green.add("badge")
        return green, {one["id"]: one for one in claims}


@pytest.mark.parametrize("seed", range(5))
def test_making_a_part_worse_turns_nothing_green(project, part, seed):
    product = Product(project, part, random.Random(seed))
    steps = [getattr(product, name) for name in vars(Product) if name.startswith(("a_", "the_"))]
    # Each kind of fault is the first, and so the only one, for one seed.
    steps = [steps.pop(seed), *product.chance.sample(steps, 2)]
    before, _ = product.judged(0)
    assert "feature:f" in before
    for number, step in enumerate(steps, 1):
        step()
        green, claims = product.judged(number)
        assert green <= before - {"badge"}, step.__name__
        for one in (one for one in claims.values() if one["green"]):
            assert all(claims[child]["green"] and claims[child]["status"] != "rejected" for child in one["rests_on"])
        before = green
