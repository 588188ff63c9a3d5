"""The redline and the imported sheets in a release."""

import hashlib
import html
import json
import re

import pytest

from evidence_site.archive.comparing import passages_at
from evidence_site.model.redline import ComparedRelease, Redline
from evidence_site.project.checkout import Checkout
from evidence_site.project.git import Git
from evidence_site.render.redline import redline_page
from tests.archive.runs import artifact
from tests.archive.test_releases import files_of, mismatches, verified, with_digests_redone
from tests.site.browsing import browser  # noqa: F401
from tests.support import Repo, claim, lockout_project

SHEET = "ID,Text\nR-1,The door opens within 2 seconds\nR-2,It <b>beeps</b>\nR-3,It stays\n"


def marked(page):
    """The page's text, with git's marks for words."""
    text = page.decode().partition("<main>")[2]
    for tag, mark in {"<ins>": "{+", "</ins>": "+}", "<del>": "[-", "</del>": "-]"}.items():
        text = text.replace(tag, mark)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", text)).split())


def released(repo, name, outcome="pass"):
    repo.cli("release", name, "--from", artifact(repo, outcome), "--out", repo.outside / f"{name}.zip")
    return files_of(repo, name)


@pytest.fixture(scope="module")
def twice(tmp_path_factory):
    repo = lockout_project(Repo.create(tmp_path_factory.mktemp("twice") / "repo"))
    repo.claims(claim(), claim("drill", test="checks/drill.md"))
    repo.write("evidence.toml", 'specs = "docs/security.md"\n[site]\nsource = true\nfields = ["x-risk"]\n')
    repo.commit({"r.csv": SHEET, "checks/drill.md": "1. Try\n", "docs/security.md": "It MUST lock at once.\n"})
    repo.cli("import", "r.csv")
    repo.commit()
    released(repo, "v1")
    drill = claim("drill", test="checks/drill.md", status="advisory", note="Yearly", **{"x-risk": "high"})
    repo.claims(claim(implementation="src"), drill)
    repo.write("r.csv", SHEET.replace("2 s", "3 s").replace("R-2,It <b>beeps</b>", "R-4,It hums"))
    repo.cli("import", "r.csv")
    repo.commit({"docs/security.md": "It MUST lock at last. Keys SHALL be long.\n"})
    repo.cli("review", "lockout")
    repo.cli("sign-off", "checks/drill.md", "--outcome", "pass")
    repo.commit()
    released(repo, "v2", "fail")
    return repo


def test_a_redline_marks_each_change_since_the_release_before(twice):
    files = files_of(twice, "v2")
    text = marked(files["redline.html"])
    assert "Added: 1 Removed: 1 Reworded: 1 Otherwise changed: 2 Unchanged: 1" in text
    for change in (
        "Added R-4 {+It hums+}",
        "Removed R-2 [-It <b>beeps</b>-]",
        "R-1 The door opens within [-2-] {+3+} seconds",
        "Verdict [-proven-] {+failing+} Implemented in [-src/auth.py-] {+src+} Reviews {+",
        "Status [-guaranteed-] {+advisory+}",
        "Note {+Yearly+} x-risk {+high+}",
        "Sign-offs {+checks/drill.md: ",
        "docs/security.md It MUST lock at [-once.-] {+last.+} {+Keys SHALL be long.+}",
    ):
        assert change in text
    assert files["sheets/r.csv"].decode() == twice.read("r.csv")
    assert "redline.html" not in files_of(twice, "v1")


TABLE = "| Role | Rule | Tries |\n|-|-|-|\n| admin | MUST use MFA | 5 |\n| guest | MUST only read | 1 |\n"
SECTIONS = "## A\n\nKeys MUST be long. Tills MUST lock.\n\nDoors MUST shut.\n\n## B\n\nIt is quick.\n"


@pytest.mark.parametrize(
    ("document", "edits", "changes", "said"),
    [
        (TABLE, {"| 5": "| 500"}, 1, "Row: admin | MUST use MFA | [-5-] {+500+}"),
        (TABLE, {"admin": "X", "guest": "admin", "X": "guest"}, 2, "Row: [-guest-] {+admin+} | MUST only read"),
        (TABLE, {"Tries": "Days"}, 2, "Table header: Role | Rule | [-Tries-] {+Days+}"),
        (SECTIONS, {"Keys MUST be long. ": "", "shut.": "shut. Keys MUST be long."}, 0, ""),
        (SECTIONS, {"Keys MUST be long. ": "", "## B": "## B\nKeys MUST be long."}, 1, "long. Heading: [-A-] {+B+}"),
        (SECTIONS, {"shut.": "shut. Not by day."}, 1, "Doors MUST shut. Heading: A {+· Beside it: Not by day.+}"),
        (SECTIONS, {"## B": "## C"}, 1, "Quoted by lockout It is quick. Heading: [-B-] {+C+}"),
    ],
)
def test_a_passage_is_compared_with_its_context_and_not_by_its_place(project, document, edits, changes, said):
    project.claims(claim(source="docs/security.md", quote="It is quick."))
    sides = {}
    for side in ("before", "after"):
        project.commit({"evidence.toml": 'specs = "docs/security.md"', "docs/security.md": document})
        passages = passages_at(Checkout(Git(project.root)), project.head)
        sides[side] = ComparedRelease(name=side, commit=project.head, claims={}, passages=passages)
        for old, new in edits.items():
            document = document.replace(old, new)
    text = marked(redline_page(Redline(**sides)))
    assert f"Changes in specifications and quotes: {changes} " in text
    assert said in text


def test_without_source_it_says_that_traces_remain_and_tells_two_sign_offs_of_one_day_apart(project):
    project.claims(claim(), claim("drill", test="checks/drill.md"))
    project.commit({"checks/drill.md": "1. Try\n"})
    for name in ("v1", "v2"):
        project.cli("sign-off", "checks/drill.md", "--outcome", "pass", "--note", f"On rig {name}")
        project.commit()
        files = released(project, name)
    text = marked(files["redline.html"])
    assert re.search(r"Sign-offs \[-checks/drill.md: .*: On rig v1-\] \{\+checks/drill.md: .*: On rig v2\+\}", text)
    assert "the stack trace of a failed test can quote tests and code" in text


def test_in_a_browser_it_loads_nothing_fits_a_phone_and_marks_changes_without_colour(twice, browser, tmp_path):  # noqa: F811
    (tmp_path / "redline.html").write_bytes(files_of(twice, "v2")["redline.html"])
    page, requests = browser.new_page(viewport={"width": 320, "height": 600}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "redline.html").as_uri())
    assert requests == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("article del", has_text="It <b>beeps</b>").is_visible()
    page.emulate_media(media="print")
    line = "tag => getComputedStyle(document.querySelector(`article ${tag}`)).textDecorationLine"
    assert [page.evaluate(line, tag) for tag in ("ins", "del")] == ["underline", "line-through"]


def test_it_verifies_in_a_fresh_clone(twice):
    found = twice.clone("fresh").ask("verify", "v2")
    assert "The redline agrees with this release's claims, and with those of v1." in found["checked"]
    assert not any("redline" in line for line in found["not_checked"])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("within 2", "within 3", "misstates R-1 of the release v1"),
        ('"failing"', '"proven"', "misstates lockout of the release v2"),
        ("at once", "at last", "specifications and quotes in the redline are not those"),
        ('"v1"', '"v0"', "not against v1"),
    ],
)
def test_a_redline_that_was_forged_with_its_data_and_its_digests_is_noticed(twice, old, new, said):
    files = files_of(twice, "v2")
    data = files["redline.json"].replace(old.encode(), new.encode())
    files |= {"redline.json": data, "redline.html": redline_page(Redline.model_validate_json(data))}
    assert said in mismatches(twice, with_digests_redone(files))


def test_an_altered_or_missing_page_or_sheet_is_noticed(twice, repo):
    files = files_of(twice, "v2")
    altered = with_digests_redone(files | {"redline.html": files["redline.html"].replace(b"<del>2</del>", b"")})
    # `repo` has neither the commit nor the archive.
    assert "redline.html is not the page" in mismatches(repo, altered)
    assert any("redline says of v1" in line for line in verified(repo, files, expect=0)["not_checked"])
    assert "sheets/r.csv is not as it is" in mismatches(twice, with_digests_redone(files | {"sheets/r.csv": b"x"}))
    del files["redline.html"]
    assert "redline.html is missing" in mismatches(twice, with_digests_redone(files))


def test_the_page_of_a_stored_redline_never_changes():
    """Released zips stop verifying if it does. For another look, raise `Redline.version`."""

    def side(name, text, ids):
        claims = {one: {"text": text if one == "a" else "Same", "facts": {"Tested by": ["t", name]}} for one in ids}
        return {
            "name": name,
            "commit": "0" * 40,
            "claims": claims,
            "passages": {"s.md": [{"text": text, "context": ["Heading: A"]}, {"text": name}]},
        }

    stored = {"before": side("v1", "门必须打开 in <2 s", "abc"), "after": side("v2", "门必须关闭 in <2 s", "abd")}
    page = redline_page(Redline.model_validate_json(json.dumps(stored)))
    assert "门必须[-打开-]{+关闭+} in <2 s" in marked(page)
    assert hashlib.sha256(page).hexdigest()[:16] == "5dd856e058004159"
