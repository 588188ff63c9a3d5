"""What `diff` and the gate say of a branch that changes tests, promises, reviews or settings."""

import pytest
from markdown_it import MarkdownIt

from tests.replay.support import BROKEN, FREE, SOUND, TEST, WEAK, change, free, on_a_branch, shop

SHOP_TEST = "tests/test_shop.py"
SENTENCE = "Orders of 50 or more ship free"


def said(repo, *options):
    return repo.cli("diff", "main", *options).out


def test_a_failing_accepted_test_leads_the_diff_and_the_gate_says_what_to_do(repo):
    shop(repo)
    on_a_branch(repo, {"shop.py": BROKEN, SHOP_TEST: WEAK + "# ``` <b>\n"})
    repo.cli("run", "--out", repo.outside / "results")
    repo.cli("collect", "--out", repo.outside / "run", repo.outside / "results")
    run = ("--from", repo.outside / "run")

    found = repo.ask("diff", "main", *run)
    assert (found["replay_failed"], found["proved_again"], found["commands"]) == (["free"], [], [])
    assert found["claims"]["free"]["replay"]["failed"] == [FREE]
    text = said(repo, *run)
    assert text.splitlines()[1] == "Guarantees whose accepted test fails (1)"
    for words in (SENTENCE, "unconfirmed", "assert 4 == 0", "+    assert shop.postage(50) is not None", "main branch"):
        assert words in text
    html = MarkdownIt("commonmark").render(said(repo, *run, "--format", "markdown"))
    assert "-    assert shop.postage(50) == 0" in html and "<b>" not in html

    summary = repo.outside / "summary.md"
    on_github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    gate = repo.cli("check", "--if-baseline", *run, env=on_github, expect=10)
    terminal, _, annotation = (gate.out + gate.err).partition("::error")
    for message in (terminal, annotation, summary.read_text(encoding="utf-8")):
        for words in (SENTENCE, FREE, "assert 4 == 0", "fix the code", "evidence-site review free"):
            assert words in message


def test_edits_whose_replay_passed_share_a_line_and_need_no_run(repo):
    shop(repo, None, free(), free("other"))
    on_a_branch(repo, {SHOP_TEST: TEST.replace("():", "() -> None:")})
    found = repo.ask("diff", "main")
    assert (found["unchecked"], found["commands"]) == (["free", "other"], [f"pytest {FREE}"])
    assert said(repo).count("+def test_free() -> None:") == 1

    repo.cli("run")
    found = repo.ask("diff", "main")
    assert (found["replay_passed"], found["unchecked"], found["commands"]) == (["free", "other"], [], [])
    assert f"  free, other: might depend on {SHOP_TEST}\n" in said(repo)
    assert "the main branch's version" in (answer := repo.cli("claim", "free").out) and "passed too" in answer
    repo.cli("generate", "site", "--out", repo.outside / "site")
    assert "passed too" in (repo.outside / "site/evidence/claims/free/index.html").read_text(encoding="utf-8")


def test_an_edit_that_cannot_be_replayed_is_shown_with_the_reason(repo):
    shop(repo, {"evidence.toml": "[runners.pytest]\nreplay = false\n"})
    on_a_branch(repo, {"shop.py": BROKEN, SHOP_TEST: WEAK})
    repo.cli("run")
    assert repo.ask("diff", "main")["unchecked"] == ["free"]
    assert "`replay = false`" in said(repo) and "is not None" in said(repo)
    assert "could not be run, because the pytest runner has `replay = false`" in repo.cli("claim", "free").out


def test_an_edit_on_the_main_branch_with_no_review_went_unchecked(repo):
    base = shop(repo)
    change(repo, {SHOP_TEST: WEAK})
    assert "it has no review" in repo.ask("diff", base)["claims"]["free"]["unchecked"]


def test_a_review_on_the_branch_is_shown_with_what_it_accepts(repo):
    shop(repo)
    on_a_branch(repo, {"shop.py": BROKEN, SHOP_TEST: WEAK})
    repo.cli("review", "free", "--note", "Postage is flat now")
    repo.commit()
    found, text = repo.ask("diff", "main"), said(repo)
    assert (found["accepted_anew"], found["unchecked"]) == (["free"], [])
    assert [(one["change"], one["claim"]) for one in found["reviews"]] == [("added", "free")]
    assert text.splitlines()[1] == "Guarantees whose changes a review on this branch accepts (1)"
    for words in (SENTENCE, f"{repo.git('config', 'user.name')} accepted", "Postage is flat now", "is not None"):
        assert words in text


def test_deleted_edited_and_orphaned_reviews_are_named(repo):
    claims = [free(), free("edited", claim="Other"), free("gone", claim="A third")]
    shop(repo, None, *claims)
    deleted, edited, orphaned = repo.ask("review", "free", "edited", "gone")["written"]
    repo.commit()
    repo.claims(*claims[:2])
    on_a_branch(repo, {deleted: None, edited: "{}"})
    found = repo.ask("diff", "main")
    assert [(one["path"], one["change"]) for one in found["reviews"]] == [(deleted, "deleted"), (edited, "edited")]
    assert found["orphaned_reviews"] == [orphaned]
    assert "deleted 1 review by" in said(repo) and orphaned in said(repo)
    repo.cli("generate", "site")
    assert f"{orphaned} is a review that matches no claim" in repo.cli("generate", "site", "--check").err


@pytest.mark.parametrize(
    ("path", "before", "after", "phrase"),
    [
        ("evidence.toml", "[runners.pytest]", "[runners.pytest]\nreplay = false", "`replay = false`"),
        ("evidence.toml", "[runners.pytest]", '[runners.py]\npreset = "pytest"\nreplay = false', "`replay = false`"),
        ("evidence.toml", '[runners.pytest]\nsupport = ["data"]', '[runners.pytest]\nsupport = ["data/a"]', "has data"),
        ("evidence.toml", '[runners.pytest]\nsupport = ["data/a"]', '[runners.pytest]\nsupport = ["data"]', None),
        ("evidence.toml", "reviewers = 2", "reviewers = 1", "fell from 2 to 1"),
        ("evidence.toml", "reviewers = 1", "reviewers = 2", None),
        ("evidence.toml", 'review = "required"', "", "no longer required"),
        ("evidence.toml", '[ci]\nbranch = "main"', '[ci]\nbranch = "topic"', "was main and is topic"),
        (".evidence/baseline.txt", "+free\n", "~free\n", "allows free to be unsupported"),
        (".evidence/baseline.txt", "", "free\n", "allows free to be unsupported"),
        (".evidence/baseline.txt", "free\n", "+free\n", None),
    ],
)
def test_weaker_settings_are_named(repo, path, before, after, phrase):
    shop(repo, {path: before})
    on_a_branch(repo, {path: after})
    assert [phrase in one for one in repo.ask("diff", "main")["weakened_settings"]] == ([True] if phrase else [])


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("README.md", "We promise", "We no longer promise", "We no longer promise"),
        ("docs/CLAIMS.yaml", "65 dB", "85 dB", "+x-criteria: 85 dB"),
        ("docs/CLAIMS.yaml", "Parcels are weighed", "Parcels are guessed", "+part (guaranteed): Parcels are guessed"),
    ],
)
def test_the_changed_promise_of_an_unreviewed_guarantee_is_shown(repo, path, old, new, line):
    keys = {"source": "README.md", "quote": f"{SENTENCE}.", "rests_on": ["part"], "x-criteria": "65 dB"}
    readme = f"# Shop\n\nWe promise:\n\n- {SENTENCE}.\n"
    shop(repo, {"README.md": readme}, free(**keys), free("part", claim="Parcels are weighed"))
    on_a_branch(repo, {path: repo.read(path).replace(old, new)})
    assert repo.ask("diff", "main")["promise_changed"] == ["free"]
    assert line in said(repo)


@pytest.mark.parametrize(
    ("files", "weaker"),
    [
        ({"spec.md": "Logs may rotate.\n"}, ["softened"]),
        ({"spec.md": "Logs SHOULD rotate.\n"}, ["softened"]),
        ({"spec.md": "Logs MUST rotate daily.\n"}, [None]),
        ({"spec.md": "Nothing here.\n"}, ["removed"]),
        ({"spec.md": None}, ["removed"]),
        ({"evidence.toml": ""}, ["removed"]),
        ({"spec.md": None, "moved.md": "Logs MUST rotate.\n"}, [None]),
    ],
)
def test_a_softened_or_removed_requirement_is_named(repo, files, weaker):
    shop(repo, {"evidence.toml": 'specs = ["*.md"]\n', "spec.md": "Logs MUST rotate.\n", "other.md": "Hello.\n"})
    on_a_branch(repo, files)
    assert [one.get("weaker") for one in repo.ask("diff", "main")["documents"]] == weaker


def test_a_changed_test_that_no_claim_uses_is_still_named(repo):
    shop(repo, {"tests/test_other.py": TEST})
    repo.cli("run")
    on_a_branch(repo, {"tests/test_other.py": WEAK, "shop.py": SOUND})
    assert "tests/test_other.py" in (text := said(repo)) and "no claim is affected" not in text


def test_run_warns_on_a_pull_request_whose_clone_lacks_the_main_branch(repo):
    shop(repo)
    on_a_branch(repo, {"shop.py": BROKEN, SHOP_TEST: WEAK})
    of_request, warning = {"GITHUB_ACTIONS": "true", "GITHUB_BASE_REF": "main"}, "where it left the main branch"
    shallow = repo.clone("shallow", "--depth=1")
    shallow.git("remote", "set-head", "origin", "--delete")
    assert warning in shallow.cli("run", env=of_request).err
    assert warning not in repo.cli("run", env=of_request).err


def test_init_suggests_an_owner_for_the_reviews_until_they_have_one(repo):
    shop(repo)
    assert "/.evidence/reviews/ @" in repo.cli("init").out
    repo.commit({".github/CODEOWNERS": "/.evidence/reviews/ @ann\n"})
    assert "CODEOWNERS" not in repo.cli("init").out
