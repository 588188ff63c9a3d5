"""Quotes, standings, the specification's page, and review."""

import csv
import io

import pytest

from tests.site.pages import Site
from tests.support import claim

SPEC = "# Rules\n\n## Lockout\n\nFive misses MUST lock it. A lock MUST expire. It MAY beep.\n"
SPEC += "\n## Log\n\nEach try MUST be logged.\n"
QUOTE = "Five misses MUST lock it."
TEST = "from helper import tries\n\n\ndef expect(n):\n    assert n == 5\n\n\ndef test_lockout():\n    expect(tries())\n"


def quoting(name="lockout", quote=QUOTE, **keys):
    return claim(name, **{"claim": None, "source": "docs/security.md#lockout", "quote": quote} | keys)


@pytest.fixture
def specified(project):
    project.claims(
        quoting(),
        quoting("expiry", "A lock MUST expire.", status="rejected", note="An administrator unlocks it.", test=None),
        quoting("logged", "Each try MUST be logged.", source="docs/security.md", status="planned"),
    )
    project.commit({"docs/security.md": SPEC, "evidence.toml": 'specs = ["docs/*.md"]\n', "tests/test_login.py": TEST})
    project.record_junit()
    return project


def remarks(repo, name="lockout"):
    return [remark["kind"] for remark in repo.verdict(name)["remarks"]]


def test_each_requirement_is_covered_waived_or_open_and_an_open_must_withholds_the_headline(specified):
    [spec] = specified.ask("spec")["specs"]
    assert [(one["level"], one["standing"], one.get("state")) for one in spec["requirements"]] == [
        ("must", "covered", "proven"),
        ("must", "waived", None),
        ("may", "open", None),
        ("must", "open", None),
    ]
    assert [section["claims"] for section in spec["sections"]] == [[], ["lockout", "expiry"], ["logged"]]
    assert specified.verdict()["claim"] == QUOTE
    assert "Five misses" not in specified.cli("spec", "docs/security.md", "--open").out
    specified.cli("check", "--strict")
    specified.cli("check", "--strict", "--complete", expect=10)
    site = Site(specified, "--source")
    assert "1 of 1 guarantee proven · 2 requirements open (1 MUST, 1 MAY)" in site["index.html"].text
    assert "1 MUST requirement is still open" in site["index.html"].text
    page = site["index.html"].follow("specs/docs-security")
    assert f"{QUOTE} proven lockout A lock MUST expire. waived expiry It MAY beep. open next open" in page.text
    assert {"open-1", "open-2", "lockout"} <= set(page.values("id"))


def test_without_source_a_specification_shows_only_counts(specified):
    site = Site(specified)
    assert "2 open" in site["index.html"].follow("specs/docs-security").text
    assert not [file for file in site.out.rglob("*") if file.is_file() and b"beep" in file.read_bytes()]


def test_only_a_change_to_the_quoted_words_is_a_change(specified):
    specified.commit(
        {"docs/security.md": SPEC.replace("Five misses MUST", "Five\n*misses* MUST").replace("beep", "ring")}
    )
    assert (specified.state(), remarks(specified)) == ("inputs_unchanged", [])
    specified.commit({"docs/security.md": SPEC.replace("Five", "Ten")})
    assert specified.state() == "stale"
    specified.record_junit()
    assert (specified.verdict()["green"], remarks(specified)) == (False, ["needs_review"])
    assert "+ Ten misses MUST lock it." in specified.cli("generate", "site", "--check", expect=10).err
    assert "Edit the quote first" in specified.cli("review", "lockout", expect=10).err
    specified.commit({"docs/CLAIMS.yaml": specified.read("docs/CLAIMS.yaml").replace("Five", "Ten")})
    specified.record_junit()
    assert specified.verdict()["green"]


def test_the_sentence_that_an_edit_made_is_offered_for_a_lost_quote_and_never_an_unchanged_one(specified):
    alike = SPEC.replace("It MAY beep.", "Five misses MUST lock it too.")
    specified.commit({"docs/security.md": alike})
    specified.commit({"docs/security.md": alike.replace(QUOTE, "Five bad tries in an hour MUST lock the account.")})
    specified.commit({"docs/security.md": specified.read("docs/security.md") + "\nThat is all.\n"})
    assert "+ Five bad tries" in specified.cli("generate", "site", "--check", expect=10).err
    specified.write("docs/security.md", alike.replace(QUOTE, ""))
    assert "+ " not in specified.cli("generate", "site", "--check", expect=10).err


def test_a_keyword_that_was_not_read_and_an_include_are_open_until_a_claim_answers_them(project):
    hidden, include = "summary: It MUST be safe.", '--8<-- "part.md"'
    spec = f"---\n{hidden}\n---\n\n{include}\n\n<!-- It MAY fly. -->\n"
    project.commit({"docs/a.md": spec, "docs/part.md": "Hello.\n", "evidence.toml": 'specs = ["docs/a.md"]\n'})
    project.record_junit()
    [found] = project.ask("spec")["specs"]
    assert [(one["line"], one.get("quote", one["text"])) for one in found["requirements"]] == [
        (2, hidden),
        (5, include),
    ]
    assert found["left_out"] == [{"keyword": "MAY", "line": 7, "reason": "comment"}]
    project.cli("check", "--strict", "--complete", expect=10)
    page = Site(project, "--source")["index.html"].follow("specs/docs-a").text
    assert f"Line 2: {hidden} open" in page and "In a comment: line 7" in page
    project.claims(claim(), quoting("safe", hidden, source="docs/a.md", status="rejected", note="A slogan.", test=None))
    project.commit({"evidence.toml": 'specs = ["docs/*.md"]\n'})
    project.record_junit()
    project.cli("check", "--strict", "--complete")


def test_drafts_take_own_keywords_given_ids_and_lead_ins_and_a_part_covers_no_scenario(project):
    spec = "- **FR-001**: La porte doit :\n  - fermer\n  - sonner\n\nIt MUST not count.\n\n"
    spec += "## Scenario: Fire\n\n- WHEN it burns\n- THEN it opens\n"
    project.claims(quoting("step", "THEN it opens", source="a.md"))
    project.commit({"a.md": spec, "evidence.toml": 'specs = ["*.md", {path = "a.md", keywords = ["doit"]}]\n'})
    assert project.ask("spec", "a.md")["specs"][0]["totals"] == {"covered": 0, "waived": 0, "open": 3}
    drafted = [(one["id"], one["claim"]) for one in project.ask("draft", "a.md")["claims"]]
    assert drafted[:2] == [("FR-001", "FR-001: La porte doit : fermer"), ("FR-001-2", "FR-001: La porte doit : sonner")]
    found = project.ask("spec", "a.md")["specs"][0]["requirements"]
    assert [one["claims"] for one in found] == [[name] for name, _ in drafted]


def test_diff_names_the_requirements_that_a_branch_turns_off(specified):
    base = specified.commit()
    specified.commit({"evidence.toml": 'specs = [{path = "docs/*.md", keywords = ["MUST"]}]\n'})
    changes = specified.ask("diff", base)["documents"]
    assert [(one["text"], one["weaker"]) for one in changes] == [("It MAY beep.", "removed")]


def test_a_quote_that_is_there_twice_covers_nothing(specified):
    specified.commit({"docs/security.md": SPEC.replace("It MAY beep.", QUOTE)})
    assert "2 times" in specified.verdict()["remarks"][0]["detail"]
    assert specified.ask("spec")["specs"][0]["totals"]["covered"] == 0


def test_draft_quotes_what_is_open_and_links_no_test(specified):
    [drafted] = specified.ask("draft", "docs/security.md")["claims"]
    assert (drafted["claim"], drafted["source"]) == ("It MAY beep.", "docs/security.md#lockout")
    assert specified.state(drafted["id"]) == "no_test"
    assert specified.ask("draft", "docs/security.md")["claims"] == []


def test_diff_names_what_a_branch_does_to_the_documents(specified):
    specified.commit()
    specified.git("checkout", "--quiet", "-b", "topic")
    specified.commit({"docs/security.md": SPEC.replace("Five", "Ten") + "\n## Mail\n\nA mail MUST go out.\n"})
    said = specified.cli("diff", "main").out
    assert specified.ask("diff", "main")["weakened"] == ["lockout"]
    assert "“Ten misses MUST lock it.” is reworded, and open" in said
    assert "“A mail MUST go out.” is new, and open" in said
    assert "the new section “Mail” has no claim" in said


@pytest.mark.parametrize(
    ("path", "old", "new", "needs_review"),
    [
        ("tests/test_login.py", "n == 5", "n > 0", True),
        ("tests/test_login.py", "expect(tries())", "tries()", True),
        ("docs/CLAIMS.yaml", "status: guaranteed", "status: guaranteed\n  allow_skips: true", True),
        ("tests/test_login.py", "expect(tries())", "expect(\n        tries(),  # Why.\n    )", False),
        ("tests/test_login.py", "def expect", "def test_other():\n    pass\n\n\ndef expect", False),
        ("docs/CLAIMS.yaml", "id: logged", "id: noted", False),
        ("docs/security.md", "beep", "ring", True),
        ("docs/security.md", "## Log\n", "## Audit\n", False),
        ("src/auth.py", "5", "6", False),
    ],
)
def test_a_review_holds_until_what_was_read_changes(specified, path, old, new, needs_review):
    specified.cli("review", "lockout", "--note", "It tries five times")
    assert old in specified.read(path)
    specified.commit({path: specified.read(path).replace(old, new)})
    specified.record_junit()
    assert (remarks(specified), specified.verdict()["green"]) == (["needs_review"] * needs_review, not needs_review)
    assert [bool(one["diff"]) for one in specified.ask("review")["needed"]] == [True] * needs_review


def test_a_required_review_outlives_renames_and_is_published(specified):
    specified.commit({"evidence.toml": 'review = "required"\n'})
    assert (remarks(specified), remarks(specified, "expiry")) == (["needs_review"], ["rejected"])
    [written] = specified.ask("review", "--all")["written"]
    assert written.startswith(".evidence/reviews/lockout/")
    renamed = (
        specified.read("docs/CLAIMS.yaml").replace("id: lockout", "id: locks").replace("test_lockout", "test_locks")
    )
    specified.commit({"docs/CLAIMS.yaml": renamed, "tests/test_login.py": TEST.replace("test_lockout", "test_locks")})
    specified.record_junit({"tests/test_login.py::test_locks": "pass"})
    assert (remarks(specified, "locks"), specified.verdict("locks")["green"]) == ([], True)
    site, reviewer = Site(specified), specified.git("config", "user.name")
    assert f"Reviewed by {reviewer}" in site["claims/locks"].text
    assert next(csv.DictReader(io.StringIO(site.read("claims.csv"))))["reviewed_by"] == reviewer


def test_a_claim_that_an_import_rewords_needs_a_review_that_no_run_gives(project):
    project.claims(claim(claim="Limits tries", **{"x-imported-from": "r.csv"}))
    project.commit({"r.csv": "id,text\nlockout,Validates input\n"})
    project.cli("import", "r.csv")
    project.commit()
    project.record_junit()
    assert (project.state(), project.verdict()["green"]) == ("proven", False)
    assert project.ask("review")["needed"][0]["diff"] == ["@@ sentence", "-Limits tries", "+Validates input"]
    project.cli("review", "lockout")
    assert project.verdict()["green"]


def test_without_source_a_quote_is_published_only_as_the_claims_sentence(specified):
    specified.claims(quoting(claim="Guessing is stopped"))
    specified.commit()
    site = Site(specified, "--from", specified.artifact())
    assert site.matrix["lockout"]["green"] == "true"
    assert QUOTE in specified.cli("claim", "lockout").out
    assert [file.name for file in site.out.rglob("*") if file.is_file() and b"misses MUST" in file.read_bytes()] == []


def test_a_quoted_claims_evidence_outlives_its_commit(specified):
    specified.git("checkout", "--quiet", "--orphan", "squashed")
    specified.commit({"other.txt": ""})
    assert specified.clone("fresh", "--single-branch", "--no-local").state() == "inputs_unchanged"


def test_a_review_lapses_when_the_claim_rests_on_others(specified):
    def resting_on(*children):
        specified.claims(claim(rests_on=[*children]), *map(claim, ("a", "b", "ab", "bc", "c")))
        specified.commit()

    resting_on("a", "bc")
    specified.cli("review", "lockout")
    assert specified.verdict()["review"]["holds"]
    resting_on("ab", "c")
    assert not specified.verdict()["review"]["holds"]
