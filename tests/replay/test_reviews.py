"""What a review accepts, and how its record survives."""

import json

import pytest

from evidence_site.project.manifests import settings_in, with_settings_of
from tests.replay.support import BROKEN, FREE, TEST, WEAK, after_run, change, free, on_a_branch, outcome, shop

PROMISE = "Orders of 50 or more ship free."
README = f"# Shop\n\n## Postage\n\nWe promise:\n\n- {PROMISE}\n\n## Other\n\nWe like you.\n"


def needed(repo):
    return {one["id"]: one for one in repo.ask("review")["needed"]}


def review(repo, *ids, by="Ann"):
    return repo.ask("review", *ids or ["free"], env={"GIT_AUTHOR_NAME": by})["written"]


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        ("README.md", "We promise", "We do not promise", "We do not promise"),
        ("README.md", "## Postage", "## Myths", "Myths"),
        ("docs/CLAIMS.yaml", "65 dB", "85 dB", "+x-criteria: 85 dB"),
        ("docs/CLAIMS.yaml", "There is a cap", "There is no cap", "-cap (guaranteed): There is a cap"),
        ("README.md", "We like you", "We love you", None),
        ("README.md", "We promise", "We\n**promise**", None),
    ],
)
def test_a_review_covers_the_context_the_criteria_and_what_the_claim_rests_on(repo, path, old, new, line):
    keys = {"source": "README.md", "quote": PROMISE, "rests_on": ["cap"], "x-criteria": "65 dB"}
    shop(repo, {"README.md": README}, free(**keys), free("cap", claim="There is a cap"))
    review(repo)
    change(repo)
    change(repo, {path: repo.read(path).replace(old, new)})
    found = needed(repo)
    assert [*found] == (["free"] if line else [])
    assert line is None or line in "\n".join(found["free"]["diff"])


def test_a_new_id_keeps_the_review_and_a_new_id_with_new_words_does_not_escape_it(repo):
    shop(repo, {}, free(), free("older", claim="It has a price"))
    review(repo)
    change(repo)
    repo.claims(free("renamed"), free("older", claim="It has a price"))
    assert repo.verdict("renamed")["review"]["holds"]
    repo.claims(free("renamed", claim="Orders of 500 or more ship free"), free("older", claim="It has a price"))
    assert [*needed(repo)] == ["renamed"]
    review(repo, "renamed", by="Bob")
    assert [(one["by"], one["holds"]) for one in repo.verdict("renamed")["reviews"]] == [("Ann", False), ("Bob", True)]


def test_two_reviewers_must_accept_the_same_version(repo):
    shop(repo, {"evidence.toml": "reviewers = 2\n[runners.pytest]\n"})
    review(repo)
    review(repo)
    assert "1 more person" in needed(repo)["free"]["why"]
    review(repo, by="Bob")
    assert needed(repo) == {}
    change(repo)
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK})
    review(repo, by="Cy")
    change(repo)
    assert outcome(after_run(repo)) == ("unconfirmed", "fail")


def test_a_review_survives_being_committed_with_its_edits_a_squash_and_a_fresh_clone(repo):
    shop(repo, {"tests/test_shop.py": WEAK})
    on_a_branch(repo)
    repo.write("tests/test_shop.py", TEST)
    (path,) = review(repo)
    assert "postage" not in repo.read(path)
    change(repo)
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--squash", "topic")
    squashed = repo.commit()
    change(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK})
    found = after_run(repo.clone("fresh", "--single-branch"))
    assert (outcome(found), found["replay"]["commit"]) == (("unconfirmed", "fail"), squashed)
    found = after_run(repo.clone("shallow", "--depth", "1"))
    assert outcome(found) == ("unconfirmed", "impossible")
    assert "this clone lacks the commit" in found["remarks"][0]["detail"]


def test_a_report_that_is_given_to_record_falls_back_on_the_text_of_tests_and_helpers(repo):
    shop(repo, {"tests/helpers.py": "A = 1\n"})
    review(repo)
    change(repo)
    for helper, word in (("# Why.\nA = (1)\n", "proven"), ("A = 2\n", "unconfirmed")):
        change(repo, {"tests/helpers.py": helper})
        repo.record_junit({FREE: "pass"})
        assert outcome(repo.verdict("free")) == (word, "impossible")


def test_moving_a_review_does_not_free_a_branch_from_the_main_branchs_tests(repo):
    shop(repo, {"tests/test_shop.py": WEAK})
    (path,) = review(repo)
    change(repo, {"tests/test_shop.py": TEST})
    moved = {path: None, path.replace(".json", "-new.json"): repo.read(path)}
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK, **moved})
    assert outcome(after_run(repo)) == ("unconfirmed", "fail")


def test_all_takes_those_that_never_had_one_and_a_shared_diff_is_shown_once(repo):
    long = "".join(f"Sentence {number} holds.\n\n" for number in range(500))
    shop(repo, {"SPEC.md": long}, *(free(name, source="SPEC.md") for name in "abc"), free("idea", status="planned"))
    assert "3 guarantees have never been reviewed" in repo.cli("review").out
    assert len(review(repo, "--all")) == 3
    repo.write("SPEC.md", long.replace("499 holds", "499 never holds"))
    assert repo.cli("review").out.count("+Sentence 499 never holds.") == 1
    assert [*needed(repo)] == ["a", "b", "c"]


def test_an_unreadable_review_withholds_the_green_until_the_next(repo):
    shop(repo)
    (path,) = review(repo)
    repo.write(path, json.dumps(json.loads(repo.read(path)) | {"version": 99}))
    assert "cannot be read" in needed(repo)["free"]["why"]
    review(repo)
    assert needed(repo) == {}


@pytest.mark.parametrize(
    ("path", "key", "other", "template"),
    [
        (
            "pyproject.toml",
            "tool.pytest",
            "project.name",
            '[project]\nname = "{}"\n[tool.pytest.ini_options]\naddopts = "{}"\n',
        ),
        ("setup.cfg", "tool:pytest", "metadata", "[metadata]\nname = {}\n[tool:pytest]\naddopts = {}\n  -q\n"),
        ("package.json", "scripts.test", "scripts.build", '{{"scripts": {{"build": "{}", "test": "{}"}}}}'),
    ],
)
def test_only_the_runners_section_of_a_manifest_is_put_back(path, key, other, template):
    old, new, mixed = (template.format(*words).encode() for words in (("a", "x"), ("b", "y"), ("b", "x")))
    merged = with_settings_of(path, new, old, [key])
    assert settings_in(path, merged, [key, other]) == settings_in(path, mixed, [key, other])
    assert [*settings_in(path, with_settings_of(path, new, None, [key]), [key, other])] == [other]
