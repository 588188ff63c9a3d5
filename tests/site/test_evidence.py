"""What a reviewer judges a claim from: source, what the test used, strength and sign-offs."""

import json
import re

import pytest

from evidence_site.model.states import State
from evidence_site.render.site.badges import COLOURS
from tests.site.judged import QUOTED, TAG
from tests.site.pages import Site
from tests.support import claim

GREEN = COLOURS[State.PROVEN]
SURFACES = ("index.html", "lists/claims.html", "evidence.html")


@pytest.fixture(scope="module")
def withheld(judged):
    return Site(judged.repo, "--from", judged.artifact, out=judged.repo.outside / "withheld")


def badge(site, name):
    return json.loads(site.read(f"claims/{name}/badge.json"))


def test_a_claims_page_shows_its_passage_its_test_and_the_functions_that_ran_in_that_order(judged):
    text = judged["claims/lockout"].text
    pieces = ["Five wrong passwords", "Its test passed", "Five misses lock it", "def test_lockout", "def is_locked"]
    places = [text.index(piece) for piece in [*pieces, "Details of the run"]]
    assert places == sorted(places)
    assert "is_locked the test ran this" in text
    assert [other for other in ("Not this", "test_neighbour", "never_called") if other in text] == []


def test_markup_in_source_passages_diffs_and_notes_stays_text(judged):
    shown = {"lockout": 2, "hollow": 2, "drill": 0}
    assert {name: judged[f"claims/{name}"].text.count(TAG) for name in shown} == shown
    assert "It took <b>an hour</b>" in judged["claims/drill"].text
    assert [page.path for page in judged.pages if "<script>" in page.source or "<b>an hour" in page.source] == []


def test_with_source_off_no_line_of_it_is_in_any_file(judged, withheld):
    def quoting(site):
        return {path.name for path, content in site.files().items() if QUOTED.encode() in content}

    assert quoting(judged) >= {"index.html", "evidence.json", "claim.json", "challenges.json", "evidence.html"}
    assert quoting(withheld) == set()
    assert QUOTED not in withheld.repo.read("site/data/evidence.json")
    assert "Breaks that the test did not notice" in withheld["claims/hollow"].text
    assert "src/auth.py::is_locked" in withheld["claims/lockout"].text
    assert json.loads(withheld.read("run/files/challenges.json"))["results"]


@pytest.mark.parametrize("kind", ["hollow", "misses"])
def test_a_pass_that_shows_nothing_is_green_nowhere(judged, kind):
    assert "so the pass shows nothing" in judged[f"claims/{kind}"].text
    assert badge(judged, kind)["color"] != GREEN
    assert judged.matrix[kind]["strength"] == kind
    assert kind in judged["lists/attention.html"].listed
    for name in SURFACES:
        chips = re.findall(
            f'class="state ([^"]*)">[^<]*</span>\\s*<div><a href="[^"]*claims/{kind}/', judged[name].source
        )
        assert chips
        assert all("unconfirmed" in classes for classes in chips)


def test_a_feature_and_the_sites_badge_are_no_greener_than_a_hollow_claim(judged):
    assert "1 hollow" in judged["features/audit"].text
    assert json.loads(judged.read("badge.json"))["message"].startswith("3/5 proven, 2 unconfirmed (hollow, misses")
    assert "3 of 5 guarantees proven" in judged["index.html"].text


def test_a_surviving_break_is_marked_on_its_line_and_shown_as_a_diff(judged):
    source = judged["claims/hollow"].source
    survivor = json.loads(judged.read("claims/hollow/claim.json"))["strength"]["survivors"][0]
    assert re.search(f'data-line="{survivor["line"]}">[^\n]*\n</span><mark>Not noticed', source)
    assert '<span class="added">+    return' in source
    assert "notices" in badge(judged, "lockout")["message"]


def test_a_planned_claim_that_passes_is_no_plain_green(judged):
    assert badge(judged, "draft") | {"label": ""} == {
        "schemaVersion": 1,
        "label": "",
        "message": "unconfirmed: planned",
        "color": COLOURS[State.NOT_RUN],
    }
    assert 'class="state unconfirmed tentative"' in judged["claims/draft"].source
    assert "Particular to its test: src/auth.py" in judged["claims/draft"].text


def test_every_surface_says_who_signed_off_and_until_when(judged):
    signed = json.loads(judged.read("claims/drill/claim.json"))["routes"][0]["sign_off"]
    words = f"signed off by hand: Test, {signed['on']}, valid until {signed['expires']}"
    texts = [judged[name].text for name in (*SURFACES, "claims/drill")]
    texts += (badge(judged, "drill")["message"], judged.matrix["drill"]["remarks"], judged.read("search-index.js"))
    assert [words in text for text in texts] == [True] * len(texts)
    assert "Restore a backup" in judged["claims/drill"].text
    assert "valid_for" not in judged["claims/drill"].text


def test_only_the_listed_fields_are_published(judged):
    assert "Risk: high" in judged["claims/lockout"].text
    assert "Risk high" in judged["evidence.html"].text
    assert judged.matrix["lockout"]["x-risk"] == "high"
    assert [path for path, content in judged.files().items() if b"x-customer" in content] == []


def test_a_stale_claim_shows_the_change_to_a_file_that_only_its_test_names(judged, tmp_path):
    clone = judged.repo.clone("later")
    clone.commit({"src/rates.py": f'def rate():\n    return len("{TAG}")\n'})
    page = Site(clone, "--from", judged.artifact, "--source", out=tmp_path)["claims/indirect"]
    assert page.states[0] == "stale"
    assert "src/rates.py not named, but the test used it" in page.text
    assert f'+ return len("{TAG}")' in page.text


def test_code_that_changed_since_the_run_is_not_said_to_have_run(judged, tmp_path):
    clone = judged.repo.clone("edited")
    clone.commit({"src/auth.py": "def is_locked(misses):\n    return True\n"})
    text = Site(clone, "--from", judged.artifact, "--source", out=tmp_path)["claims/lockout"].text
    assert "def is_locked" in text
    assert "the test ran this" not in text


def test_an_inherited_tests_body_is_shown(project):
    base = "class Base:\n    def test_it(self):\n        assert 'inherited'\n"
    project.claims(claim(test="tests/test_login.py::TestLogin::test_it"))
    project.commit(
        {"src/base.py": base, "tests/test_login.py": "import base\n\n\nclass TestLogin(base.Base):\n    pass\n"}
    )
    project.cli("run")
    assert "assert 'inherited'" in Site(project, "--source")["claims/lockout"].text


def test_of_a_long_file_with_no_reach_the_functions_that_the_test_names_are_shown(project):
    functions = "".join(f"def check_{number}():\n    return {number}\n\n\n" for number in range(50))
    project.commit(
        {"src/auth.py": functions, "tests/test_login.py": "def test_lockout():\n    assert auth.check_45()\n"}
    )
    text = Site(project, "--source")["claims/lockout"].text
    assert re.findall(r"def (check_\d+)", text) == ["check_45"]
    assert "the test ran this" not in text


def test_source_is_the_published_commits_and_only_tracked_text_of_a_stated_size(project):
    project.claims(claim(implementation=["src/auth.py", "secret.env", "big.txt", "link.txt", "long.py"]))
    (project.outside / "key").write_text("outside words")
    (project.root / "link.txt").symlink_to(project.outside / "key")
    files = {"big.txt": "big words\n" * 110_000, "long.py": "pass\n" * 130, ".gitignore": "secret.env\n"}
    project.commit({**files, "secret.env": "ignored words", "evidence.toml": "site.source = true\n"})
    project.write("src/auth.py", "LIMIT = 'uncommitted words'\n")
    text = Site(project, "--presented", "HEAD")["claims/lockout"].text
    assert "LIMIT = 5" in text
    assert " words" not in text
    assert "Cut here: 10 more lines follow" in text
    assert "LIMIT" not in Site(project, "--no-source")["claims/lockout"].text


def test_a_failing_test_that_no_claim_names_is_mentioned(project):
    project.commit({"tests/test_other.py": "def test_other():\n    assert False\n"})
    project.record_junit({"tests/test_login.py::test_lockout": "pass", "tests/test_other.py::test_other": "fail"})
    site = Site(project)
    assert "1 test that no claim names is failing" in site["index.html"].text
    assert "test_other.py" in site["index.html"].follow("tests/test-other").headline
    assert "Failing tests that no claim names pytest:tests/test_other.py" in site["evidence.html"].text
