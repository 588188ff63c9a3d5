# evidence-covers: receipt
import json

import pytest
from google.protobuf.json_format import ParseDict
from in_toto_attestation.predicates.test_result.v0 import test_result_pb2
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement

from evidence_site.model.receipt import content_digest
from tests.support import LOCKOUT, claim, junit

AUDIT, RED = "tests/test_audit.py::test_log", "tests/test_audit.py::test_red"


@pytest.fixture
def receipted(project):
    audit = {"source": None, "implementation": "src/audit.py"}
    project.claims(claim(), claim("audit", test=AUDIT, **audit), claim("red", test=RED, **audit))
    project.commit({"tests/test_audit.py": "def test_log(): pass\ndef test_red(): assert False\n", "src/audit.py": ""})
    return project


def receipt_of(repo, outcomes=None):
    repo.record_junit(outcomes or {LOCKOUT: "pass", AUDIT: "pass", RED: "fail"}, "--receipt", repo.outside / "r.json")
    return repo.outside / "r.json"


def cases(repo, receipt):
    found = repo.ask("receipt", receipt)["cases"]
    return {c["test"].removeprefix("pytest:"): (c["outcome"], c["applicability"], c["changed"]) for c in found}


def test_an_edit_ages_only_the_cases_whose_inputs_it_touches(receipted):
    receipted.cli("run", "--receipt", "receipt.json", expect=10)
    assert {case[1] for case in cases(receipted, "receipt.json").values()} == {"applicable"}
    receipted.commit({"src/auth.py": "LIMIT = 6\n"})
    assert cases(receipted, "receipt.json") == {
        LOCKOUT: ("pass", "stale", ["src/auth.py"]),
        AUDIT: ("pass", "applicable", []),
        RED: ("fail", "applicable", []),
    }
    assert "Changed: src/auth.py" in receipted.cli("receipt", "receipt.json").out


def test_missing_historical_and_errored(receipted):
    receipt = receipt_of(receipted, {LOCKOUT: "pass", AUDIT: "error"})
    (receipted.root / "tests/test_login.py").unlink()
    assert cases(receipted, receipt) == {
        LOCKOUT: ("pass", "historical", []),
        AUDIT: ("error", "unknown", []),
        RED: (None, "missing", []),
    }
    assert receipted.ask("receipt", receipt)["cases"][-1]["origin"] is None


def test_a_case_that_left_its_file_is_historical(receipted):
    receipt = receipt_of(receipted)
    receipted.write("tests/test_audit.py", "def test_log(): pass\n")
    found = cases(receipted, receipt)
    assert (found[AUDIT][1], found[RED][1]) == ("stale", "historical")


def test_without_a_clean_measurement_or_from_a_cache_it_is_unknown(receipted):
    receipt = receipt_of(receipted)
    document = json.loads(receipt.read_bytes())
    document["cases"][0]["origin"] = "reused"
    receipt.write_text(json.dumps(document | {"digest": content_digest(document)}))
    assert cases(receipted, receipt)[LOCKOUT] == ("pass", "unknown", [])
    receipted.cli("record", receipted.stamped(junit({LOCKOUT: "pass"}))[0], "--receipt", "unstamped.json")
    assert cases(receipted, "unstamped.json")[LOCKOUT] == ("pass", "unknown", [])


def test_inputs_that_cannot_vouch(project):
    project.claims(claim(implementation=None))
    project.commit()
    receipt = receipt_of(project, {LOCKOUT: "pass"})
    assert cases(project, receipt)[LOCKOUT] == ("pass", "applicable", [])
    project.write("README.md", "")
    assert cases(project, receipt)[LOCKOUT] == ("pass", "stale", ["README.md"])


def test_the_digests_speak_where_the_commit_is_gone(receipted):
    receipt = receipt_of(receipted)
    receipted.commit({"src/auth.py": "LIMIT = 6\n"})
    found = cases(receipted.clone("shallow", "--depth", "1"), receipt)
    assert (found[LOCKOUT], found[AUDIT]) == (("pass", "stale", ["src/auth.py"]), ("pass", "applicable", []))


def test_a_file_that_ran_in_part_is_missing(receipted):
    receipted.claims(claim(test="tests/test_audit.py"))
    receipted.commit()
    assert cases(receipted, receipt_of(receipted, {AUDIT: "pass"}))["tests/test_audit.py"][1] == "missing"


def test_an_existing_path_is_refused_before_any_test_runs(project):
    project.commit({"conftest.py": "open('ran', 'w').close()\n", "receipt.json": "mine"})
    assert "never replaced" in project.cli("run", "--receipt", "receipt.json", expect=10).err
    project.cli("record", *project.stamped(junit({LOCKOUT: "pass"})), "--receipt", "receipt.json", expect=10)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "damage", [lambda text: text.replace('"fail"', '"pass"'), lambda text: text[:-20], lambda text: "[]"]
)
def test_a_damaged_receipt_shows_no_case(receipted, damage):
    receipt = receipt_of(receipted)
    receipt.write_text(damage(receipt.read_text()))
    assert receipted.cli("receipt", receipt, expect=10).out == ""


@pytest.mark.parametrize(("red", "result"), [("fail", "FAILED"), ("skip", "WARNED"), ("pass", "PASSED")])
def test_in_toto_parses_with_that_projects_own_bindings(receipted, red, result):
    receipt = receipt_of(receipted, {LOCKOUT: "pass", AUDIT: "pass", RED: red})
    document = receipted.cli("receipt", receipt, "--format", "in-toto").json
    statement = ParseDict(document, statement_pb2.Statement())
    Statement.copy_from_pb(statement).validate()
    predicate = ParseDict(document["predicate"], test_result_pb2.TestResult())
    assert (statement.subject[0].digest["gitCommit"], predicate.result) == (receipted.head, result)
    assert (f"pytest:{RED}" in predicate.passed_tests) == (red == "pass")


def test_a_failure_that_has_no_case_is_kept(project):
    receipt = receipt_of(project, {LOCKOUT: "pass", "gone/test_x.py::test_x": "fail"})
    assert project.ask("receipt", receipt)["other_failures"] == ["pytest:gone/test_x.py"]
    assert project.cli("receipt", receipt, "--format", "in-toto").json["predicate"]["result"] == "FAILED"
