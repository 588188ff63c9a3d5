"""What `history` reads from the archive."""

import json

import pytest

from evidence_site.archive.history import read_runs
from evidence_site.assess.assessing import assess
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import read_artifact
from evidence_site.ci.choosing import Choice
from evidence_site.frozen import entries as entry_files
from evidence_site.frozen.entries import record_of
from evidence_site.model.history import History
from tests.archive.runs import archived, artifact, entries, rewrite
from tests.support import Repo, claim, lockout_project


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    repo = lockout_project(Repo.create(tmp_path_factory.mktemp("story") / "repo"))
    commits = {"first": archived(repo), "unseen": repo.commit()}
    for name, outcomes in {"broken": ["fail"], "flaky": ["fail", "pass"], "skipped": [], "last": ["pass"]}.items():
        commits[name] = repo.commit()
        for outcome in outcomes:
            archived(repo, outcome)
    return repo, commits


def test_a_claims_history(story):
    repo, commits = story
    found = repo.ask("history", "lockout")
    assert [(entry["commit"], entry["state"], entry["gap"]) for entry in found["entries"]] == [
        (commits["last"], "proven", 0),
        (commits["flaky"], "proven", 1),
        (commits["flaky"], "failing", 0),
        (commits["broken"], "failing", 0),
        (commits["first"], "proven", 1),
    ]
    assert found["claim"]["holds_since"]["commit"] == commits["flaky"]
    assert found["claim"]["gaps_since"] == 1
    assert found["claim"]["last_failed"]["commit"] == commits["flaky"]
    assert found["claim"]["broke"] == {"after": commits["first"], "until": commits["broken"]}
    assert found["claim"]["flaky"] == 1


def test_a_break_starts_at_the_last_good_verdict_also_where_that_was_inputs_unchanged(project):
    archived(project)
    project.commit()
    archived(project, "fail")
    project.commit()
    project.record_junit()
    # CI is expected to run nothing here, so the committed pass stands, and its inputs have not changed.
    project.commit({"evidence.toml": 'site.verdicts = "tracked"\n'})
    project.record_junit()
    good = project.commit({"README.md": "Words\n"})
    archived(project)
    bad = project.commit({"evidence.toml": ""})
    archived(project, "fail")
    found = project.ask("history", "lockout")
    assert [entry["state"] for entry in found["entries"]] == ["failing", "inputs_unchanged", "failing", "proven"]
    assert found["claim"]["broke"] == {"after": good, "until": bad}


def test_the_terminal_names_the_gaps(story):
    repo, commits = story
    text = repo.cli("history", "lockout").out
    assert text.count("(1 commit with no entry)") == 2
    assert f"{commits['first'][:12]}..{commits['broken'][:12]}" in text
    assert "and 3 older. Give --limit 5" in repo.cli("history", "--limit", "2").out


def history_of(workspace, run=None):
    own = run and record_of(assess(workspace, Choice(run)).evidence, run)
    return History(read_runs(workspace.git, "evidence-archive", workspace.checkout.head, {}, own))


def test_a_commit_with_no_entry_is_a_gap_in_the_strip(story):
    strip = history_of(Workspace.open(story[0].root)).strip(claim_id="lockout")
    assert [mark.verdict for mark in strip] == ["proven", None, "proven", "failing", None, "proven"]
    assert [mark.commit for mark in strip if mark.flaky] == [story[1]["flaky"]]


def test_history_moves_no_verdict(story):
    assert story[0].state() == "not_run"


def test_an_unknown_id_gets_the_nearest(story):
    assert "Nearest: lockout" in story[0].cli("history", "lokout", expect=12).err


def test_only_first_parents_count(project):
    first = archived(project)
    project.git("switch", "--create", "topic")
    project.commit({"a": ""})
    archived(project, "fail")
    project.git("switch", "main")
    project.git("merge", "--no-ff", "--no-edit", "topic")
    found = project.ask("history", "lockout")
    assert [(entry["commit"], entry["gap"]) for entry in found["entries"]] == [(first, 1)]


def test_a_rewording_starts_the_count_again(project):
    archived(project)
    project.claims(claim(claim="Six wrong passwords lock the account"))
    reworded = project.commit()
    assert "holds_since" not in project.ask("history", "lockout")["claim"]
    archived(project)
    found = project.ask("history", "lockout")["claim"]
    assert found["holds_since"]["commit"] == reworded
    assert found["last_reworded"]["commit"] == reworded


def test_what_changed_since_the_previous_entry(project):
    project.claims(claim(), claim("gone"), claim("demoted"), claim("kept", claim="Before"))
    project.commit()
    archived(project)
    project.claims(claim("new"), claim(), claim("demoted", status="advisory"), claim("kept", claim="After"))
    project.commit()
    archived(project, "fail")
    changes = project.ask("history")["changes"]
    del changes["span"]
    assert [(one["id"], one["after"]) for one in changes.pop("changed")] == [
        (name, "failing") for name in ("demoted", "kept", "lockout")
    ]
    assert changes == {
        "added": ["new"],
        "removed": ["gone"],
        "reworded": ["kept"],
        "withdrawn": ["demoted", "gone"],
        "promoted": [],
        "other_status": [],
        "lost": ["kept", "lockout"],
        "broken": ["kept", "lockout"],
        "gained": [],
    }
    assert [entry["state"] for entry in project.ask("history", "gone")["entries"]] == ["proven"]


def test_a_proof_that_did_not_look_green_does_not_look_green_later(project):
    project.claims(claim(status="planned"))
    project.commit()
    archived(project)
    assert project.ask("history", "lockout")["entries"][0]["qualified"]
    assert "✓" not in project.cli("history", "lockout").out


def test_a_publications_own_run_counts_once_whether_or_not_it_is_archived(project):
    archived(project)
    project.commit()
    folder = artifact(project, "fail")
    for _ in range(2):
        workspace = Workspace.open(project.root)
        history = history_of(workspace, read_artifact(folder))
        assert [entry.state for entry in history.answer("lockout").entries] == ["failing", "proven"]
        project.cli("archive", "--from", folder)


def edited(**changes):
    return lambda file: file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def linked(file):
    file.unlink()
    file.symlink_to("../../../../outside")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (edited(version=2), "version 2 is unknown"),
        (edited(states="PP"), "does not fit"),
        (edited(roster="../../../../outside"), "roster"),
        (edited(roster="0" * 64), "no such file"),
        (edited(padding="x" * 3000), "larger than the limit"),
        (lambda file: file.write_text("{"), "malformed or truncated"),
        (linked, "not a regular file"),
    ],
)
def test_an_unreadable_entry_is_named_and_is_a_gap(project, monkeypatch, spoil, said):
    monkeypatch.setattr(entry_files, "ENTRY_BYTES", 2000)
    first = archived(project)
    project.commit()
    archived(project)
    path = next(path for path in entries(project) if first not in path)
    rewrite(project, lambda folder: spoil(folder / path))
    done = project.cli("history", "--format", "json")
    assert path in done.err
    assert said in done.err
    assert [(entry["commit"], entry["gap"]) for entry in done.json["entries"]] == [(first, 1)]
