"""A repository laid out as Majordomus lays it out. Every file here is made up for these tests."""

import hashlib
import json

import pytest

SCRIPT = "#!/bin/sh\n# majordomus-covers: lock none capability:user.lock gate:other\n# majordomus-negative: unlock\n"
CLAIMS = """# Not YAML, though it looks like it.
version: 1
statuses:
  - id: guaranteed
    meaning: Held: always
claims:
  - id: lockout
    claim: Two modes: a link to #anchor stays whole
    source: -
    implementation: lib/lock.sh      # a comment
    test: test/cases/9_lock.sh
    status: guaranteed
    note: 'It''s quoted'
  - id: idea
    claim: "A \\"quoted\\" sentence"
    source: '-'
    implementation:
    test: '-'
    status: planned
"""
REGISTRY = {
    "id": "user.lock",
    "source_path": "lib/lock.sh",
    "exposure": {"cli": {"path": ["user", "lock"]}, "mcp": {"tool": "lock_user"}},
}
RULE = "---\nid: quiet\nversion: {}\nclass: blocking\ntitle: A: b\nowner: me\nx-majordomus:\n  {}\n---\nBody.\n"


def row(commit, **keys):
    digest = "sha256:" + hashlib.sha256(SCRIPT.encode()).hexdigest()
    usual = {
        "test": "suite:9_lock",
        "runner": "suite",
        "source": "test/cases/9_lock.sh",
        "outcome": "pass",
        "seconds": 3,
    }
    measured = {"commit": commit, "working_tree": "clean", "digest": digest, "at": "2026-01-02T03:04:05Z"}
    return usual | measured | {"origin": "local", "command": "bash test/run.sh 9_lock"} | keys


@pytest.fixture
def adopted(repo):
    commit = repo.commit(
        {
            "evidence.toml": 'dialect = "majordomus"\n',
            "docs/CLAIMS.yaml": CLAIMS,
            "lib/lock.sh": "mj_validate_quiet() { :; }\n",
            "test/cases/9_lock.sh": SCRIPT,
            "site/data/registry/registry.json": json.dumps({"schema": 2, "registry": {"builtin": [REGISTRY]}}),
            ".ai/repo/evidence-baseline.txt": "# Comment\n+lockout\n",
            ".ai/repo/evidence/published-not-run.txt": "# Comment\n\n0\n",
            ".ai/repo/rules/project/quiet.v2.md": RULE.format(2, "reviewed_because: old"),
            ".ai/repo/rules/project/quiet.v10.md": RULE.format(10, "validator: quiet\n  tests: test/cases/9_lock.sh"),
            ".ai/repo/features/about.md": "No front matter.\n",
            ".ai/repo/features/locks.md": "---\nid: locks\nclaims: [lockout, idea]\nuse_cases:\n  - out\n---\n",
            ".ai/repo/use-cases/out.md": "---\nid: out\ndoctrines: [quiet]\ncommands: [lock]\nmcp_tools: []\n---\n",
        }
    )
    repo.commit({".ai/repo/evidence/ledger.json": json.dumps({"version": 1, "executions": [row(commit)]})})
    return repo


def test_its_claims_ledger_and_baseline(adopted):
    lockout, idea = adopted.ask("check")["report"]["claims"]
    assert (lockout["claim"], lockout["note"]) == ("Two modes: a link to #anchor stays whole", "It's quoted")
    assert (lockout["implementation"], lockout["state"]) == ("lib/lock.sh", "proven")
    assert (idea["claim"], idea["state"]) == ('A "quoted" sentence', "no_test")
    adopted.commit({"lib/lock.sh": "changed"})
    assert adopted.ask("check", expect=10)["lost"] == ["lockout"]


def test_its_subjects(adopted):
    def members(key):
        return [member["key"] for member in adopted.ask("subject", key)["members"]]

    assert adopted.ask("subject", "feature:locks")["state"] == "proven"
    assert members("use_case:out") == ["command:lock", "rule:quiet"]
    assert members("mcp:lock_user") == ["capability:user.lock"]
    assert members("capability:user.lock") == ["claim:lockout", "command:user lock"]
    assert adopted.ask("subject", "command:unlock")["routes"][0]["via"] == "negative"
    adopted.write("lib/lock.sh", "")
    assert adopted.ask("subject", "rule:quiet")["rule_state"] == "dangling"


def test_without_the_setting_nothing_is_guessed(adopted):
    adopted.write("evidence.toml", "")
    assert "without quotes" in adopted.cli("show", expect=10).err


def test_its_limit_on_claims_that_did_not_run_spares_new_tests(adopted):
    later = "  - id: {}\n    claim: Later\n    test: test/cases/{}\n    status: advisory\n"
    adopted.commit({"docs/CLAIMS.yaml": CLAIMS + later.format("new", "new.sh"), "test/cases/new.sh": ""})
    adopted.cli("generate", "site")
    adopted.commit({"docs/CLAIMS.yaml": CLAIMS + later.format("old", "9_lock.sh::a")})
    assert "max_not_run" in adopted.cli("generate", "site", expect=10).err


def test_its_job_tree_file(adopted):
    adopted.write("out.tsv", "9_lock\tFAIL\t2\tall\n")
    adopted.write(
        "suite-tree.json", json.dumps({"commit": adopted.head, "working_tree": "clean", "excluded": ["out.tsv"]})
    )
    manifest = adopted.ask(
        "collect", "--out", "artifact", "--suite", "out.tsv", "--provenance", "suite-tree.json", "--origin", "ci"
    )
    assert (manifest["refused"], manifest["working_tree"], manifest["report_tree"]) == ([], "clean", "clean")
    assert manifest["totals"]["outcomes"] == {"fail": 1}


@pytest.mark.parametrize(("measured", "state"), [(True, "current"), (False, "unknown")])
def test_its_artifacts_old_and_new(adopted, measured, state):
    head, folder = adopted.head, adopted.outside
    totals = {"executions": 1, "outcomes": {"pass": 1}, "runners": {"suite": 1}}
    panel = {"label": "evidence", "command": "majordomus evidence show", "exit": 0, "file": "report.txt", "what": ""}
    manifest = {"schema": 1, "commit": head, "produced_at": "2026-01-02T03:04:05Z", "run": None, "absent": []}
    trees = (
        {"working_tree": "clean", "report_tree": "clean", "event": None, "producers": {"crate": None}}
        if measured
        else {}
    )
    (folder / "manifest.json").write_text(json.dumps(manifest | trees | {"totals": totals, "panels": [panel]}))
    (folder / "ledger.json").write_text(json.dumps({"version": 1, "executions": [row(head, origin="ci")]}))
    (folder / "report.json").write_text('{"claims": [], "totals": {"not run": 1}}')
    (folder / "report.txt").write_text("1 claim")
    evidence = adopted.ask("generate", "site", "--from", folder)
    assert (evidence["state"], evidence["report"]["claims"][0]["execution"]["origin"]) == (state, "ci")
