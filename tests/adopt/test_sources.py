"""Imported claims are not green while their source says something else, or leaves a doubt."""

import csv
import io
import shutil

import pytest
import yaml

from evidence_site.adopt.importing.requirements import requirements_of
from evidence_site.adopt.importing.spreadsheets import read_csv
from evidence_site.model.errors import Refused
from tests.adopt.test_import import CLAIMS, SUBJECTS, features, reqif, wording
from tests.site.pages import Site
from tests.support import LOCKOUT

HEADER = "ID,Requirement,Parent,Status,Test\n"
SHEET = HEADER + f"S1,It is safe,,ok,\nR1,It locks,S1,ok,{LOCKOUT}\n"
GATE = ("check", "--strict", "--complete")


def import_sheet(repo, sheet, *options, name="r.csv"):
    repo.write(name, sheet)
    answer = repo.ask("import", name, "--column", "test=Test", "--status", "guaranteed", *options)
    repo.commit()
    return answer


def edit(repo, old, new, path=CLAIMS):
    assert old in repo.read(path)
    repo.commit({path: repo.read(path).replace(old, new)})


def not_green(repo):
    """Run the tests, and return why each claim that is not green is withheld."""
    repo.record_junit()
    claims = repo.ask("show")["claims"]
    return {one["id"]: " ".join(r["detail"] for r in one["remarks"]) for one in claims if not one["green"]}


def links(repo):
    return {one["id"]: one["rests_on"] for one in yaml.safe_load(repo.read(CLAIMS))["claims"] if "rests_on" in one}


def forget_records(repo):
    """Leave the claims as version 0.2.0 imported them."""
    shutil.rmtree(repo.root / ".evidence/imports", ignore_errors=True)
    repo.commit()


@pytest.fixture
def imported(project):
    import_sheet(project, SHEET)
    return project


def test_a_typed_link_stays_even_when_the_source_states_it_and_then_drops_it(imported):
    second = f"R2,It logs,{{}},ok,{LOCKOUT}\n"
    import_sheet(imported, SHEET + second.format(""))
    edit(imported, "[R1]", "[R1, R2]")
    assert import_sheet(imported, SHEET + second.format(""))["written"] == []
    for parent in ("S1", ""):
        import_sheet(imported, SHEET + second.format(parent))
        assert links(imported) == {"S1": ["R1", "R2"]}


def test_a_child_that_moves_leaves_its_parent_in_another_source(project):
    import_sheet(project, HEADER + "S1,Safe,,,\nS2,Quick,,,\n", name="sys.csv")
    import_sheet(project, HEADER + f"R1,It locks,S1,,{LOCKOUT}\n")
    moved = import_sheet(project, HEADER + f"R1,It locks,S2,,{LOCKOUT}\n")
    import_sheet(project, HEADER + "S1,Safe,,,\nS2,Quick,,,\n", name="sys.csv")
    assert (links(project), not_green(project).keys()) == ({"S2": ["R1"]}, {"S1"})
    assert moved["unlinked"] == {"S1": ["R1"]}


def test_a_feature_keeps_typed_members_and_loses_moved_ones(project):
    rows = "id,text,type,parent\nH,Doors,heading,\nG,Keys,heading,\na,A,,H\nb,B,,{}\nc,C,,\n"
    project.write("r.csv", rows.format("H"))
    project.cli("import", "r.csv")
    edit(project, "[a, b]", "[a, b, c]", SUBJECTS)
    project.write("r.csv", rows.format("G"))
    project.cli("import", "r.csv")
    assert features(project) == {"H": ["a", "c"], "G": ["b"]}


def test_a_heading_between_two_requirements_does_not_hide_the_lower_one(project):
    project.write("r.csv", "id,text,type,parent\nS,Safe,,\nH,Doors,heading,S\na,A,,H\n")
    project.cli("import", "r.csv")
    assert links(project) == {"S": ["a"]}


def test_a_sheet_without_its_parent_column_keeps_the_links_and_still_owns_them(imported):
    import_sheet(imported, f"ID,Requirement,Test\nS1,It is safe,\nR1,It locks,{LOCKOUT}\n")
    assert links(imported) == {"S1": ["R1"]}
    import_sheet(imported, SHEET.replace(",S1,", ",,"))
    assert links(imported) == {}


def test_a_test_that_the_sheet_no_longer_names_no_longer_proves_the_claim(imported):
    import_sheet(imported, SHEET.replace(LOCKOUT, ""))
    assert imported.state("R1") == "no_test"


@pytest.mark.parametrize("row", ["R2,It stops,S1,draft,\n", "R2,,S1,ok,\n"], ids=["filtered", "unworded"])
def test_a_child_that_is_left_out_withholds_its_parent_until_a_review(project, row):
    import_sheet(project, SHEET + row, "--where", "Status=ok")
    assert "Its child R2 in r.csv" in not_green(project)["S1"]
    project.cli("review", "S1")
    project.commit()
    assert not_green(project) == {}
    import_sheet(project, SHEET + row + row.replace("R2", "R3"), "--where", "Status=ok")
    assert "Its child R3 in r.csv" in not_green(project)["S1"]


def test_one_sheet_can_be_imported_in_parts(project):
    sheet = SHEET + f"R2,It logs,S1,later,{LOCKOUT}\n"
    assert import_sheet(project, sheet, "--where", "Status=ok")["filtered"] == ["R2"]
    import_sheet(project, sheet, "--where", "Status=later")
    assert (links(project), not_green(project)) == ({"S1": ["R1", "R2"]}, {})


def test_a_reworded_requirement_is_open_until_its_waiver_is_reviewed(project):
    import_sheet(project, HEADER + "R1,The logo is blue,,,\n")
    edit(project, "status: guaranteed\n  x-imported", "status: rejected\n  note: Cosmetic\n  x-imported")
    assert project.ask("spec")["specs"][0]["totals"]["waived"] == 1
    import_sheet(project, HEADER + "R1,The brake engages,,,\n")
    assert project.ask("spec")["specs"][0]["totals"] == {"covered": 0, "waived": 0, "open": 1}
    project.cli("review", "R1")
    assert project.ask("spec")["specs"][0]["totals"]["waived"] == 1


def test_a_changed_sheet_is_noticed_by_the_gate_the_site_and_a_release(imported):
    imported.cli("generate", "site")
    imported.commit({".gitignore": "site/public\nsite/data/evidence.json\n"})
    imported.cli(*GATE, "--from", imported.artifact(name="before"))
    imported.commit({"r.csv": SHEET + "R2,It stops,,ok,\n"})
    run = imported.artifact()
    assert imported.ask("check", "--if-baseline", "--from", run, expect=10)["broken"] == ["S1", "R1"]
    assert "r.csv has changed" in imported.cli("generate", "site", "--check", expect=10).err
    site = Site(imported, "--from", run)
    assert "1 requirement open" in site["index.html"].text
    assert site.matrix["R1"]["green"] == "false"
    imported.cli("release", "v1", "--from", run, "--out", imported.outside / "v1.zip")
    shutil.unpack_archive(imported.outside / "v1.zip", imported.outside / "v1")
    [matrix] = (imported.outside / "v1").rglob("claims.csv")
    rows = csv.DictReader(io.StringIO(matrix.read_text("utf-8-sig")))
    assert {row["id"] for row in rows if row["green"] == "false"} == {"S1", "R1"}


@pytest.mark.parametrize(
    ("change", "withheld", "said"),
    [
        (lambda repo: repo.git("mv", "r.csv", "s.csv"), {"S1", "R1"}, "r.csv is no longer in the repository"),
        (forget_records, {"S1", "R1"}, "no readable record"),
        (lambda repo: next(repo.root.glob(".evidence/imports/*")).write_text("{"), {"S1", "R1"}, "no readable record"),
        (lambda repo: edit(repo, "It is safe", "It is nice"), {"S1"}, "r.csv words it differently"),
        (lambda repo: edit(repo, "[R1]", "[lockout]"), {"S1"}, "r.csv says that it rests on R1"),
        (lambda repo: import_sheet(repo, HEADER + f"R1,It locks,,ok,{LOCKOUT}\n"), {"S1"}, "no longer in r.csv"),
    ],
    ids=["moved", "no record", "damaged record", "edited sentence", "deleted link", "left the source"],
)
def test_a_claim_that_is_out_of_step_is_not_green_even_after_a_review(imported, change, withheld, said):
    change(imported)
    imported.cli("review", "S1", "R1")
    imported.commit()
    found = not_green(imported)
    assert found.keys() == withheld
    assert said in found["S1"]


def test_a_requirement_whose_claim_was_deleted_is_open(imported):
    imported.claims(*(one for one in yaml.safe_load(imported.read(CLAIMS))["claims"] if one["id"] != "S1"))
    imported.commit()
    assert not_green(imported) == {}
    imported.cli(*GATE, expect=10)
    assert "S1 is in r.csv, and has no claim" in imported.cli("spec", "--open").out


def test_a_renamed_source_takes_over_the_record_and_its_links(imported):
    imported.git("rm", "r.csv")
    import_sheet(imported, SHEET.replace(",S1,", ",,"), "--replaces", "r.csv", name="s.csv")
    assert (links(imported), not_green(imported).keys()) == ({}, {"S1"})
    assert len([*imported.root.glob(".evidence/imports/*")]) == 1


def test_a_clone_with_other_line_ends_is_in_step(imported):
    clone = imported.clone("windows", "--config", "core.autocrlf=true")
    assert b"\r\n" in (clone.root / "r.csv").read_bytes()
    assert not_green(clone) == {}


def test_claims_from_before_the_records_need_one_import_and_lose_no_link(imported):
    forget_records(imported)
    import_sheet(imported, SHEET)
    assert not_green(imported) == {}
    edit(imported, "[R1]", "[R1, lockout]")
    forget_records(imported)
    for _ in range(2):
        import_sheet(imported, SHEET.replace(",S1,", ",,"))
        assert "It rests on R1, which r.csv does not say" in not_green(imported)["S1"]
    edit(imported, "[R1, lockout]", "[lockout]")
    assert not_green(imported) == {}


def test_doorstops_suspect_links_and_unreviewed_changes_need_a_review(project):
    # Doorstop 3.2 gave this fingerprint to SYS002 with this text.
    stamp = "EZsFsY-hiLpM_0qsKl_YGbKO-ocjx-UM7DM6z7o3m-U="
    files = {
        "reqs/.doorstop.yml": "settings:\n  prefix: SYS\n",
        "reqs/SYS002.yml": f"ref: ''\nreviewed: {stamp}\ntext: |\n  It shall beep.\n",
        "reqs/SYS003.yml": f"links:\n- SYS002: {stamp}\ntext: It shall lock.\ntest: {LOCKOUT}\n",
    }

    def import_tree():
        project.cli("import", "reqs", "--column", "test=test", "--status", "guaranteed")
        project.commit()

    project.commit(files)
    import_tree()
    assert not_green(project) == {}
    edit(project, "beep", "ring", "reqs/SYS002.yml")
    assert "reqs has changed" in not_green(project)["SYS002"]
    import_tree()
    assert "link from SYS003 is suspect" in not_green(project)["SYS002"]
    assert "unreviewed changes" in not_green(project)["SYS002"]


@pytest.mark.parametrize(("tool", "read"), [("strictdoc", "5 µs in C:\\new"), ("other", r"5\n\xb5s in C:\\new")])
def test_only_strictdocs_backslashes_are_escapes(repo, tool, read):
    header = f"<THE-HEADER><REQ-IF-HEADER><REQ-IF-TOOL-ID>{tool}</REQ-IF-TOOL-ID></REQ-IF-HEADER></THE-HEADER>"
    text = reqif().replace("<CORE-CONTENT>", header + "<CORE-CONTENT>").replace("Signing in", r"5\n\xb5s in C:\\new")
    repo.write("r.reqif", text)
    repo.cli("import", "r.reqif", "--column", "claim=ReqIF.ChapterName", "--column", "title=ReqIF.Text")
    assert [*wording(repo).values()] == [read]


def test_a_sheet_may_have_exactly_the_limit_of_requirements():
    sheet = b"Title\nid,text\n" + b"".join(b"%d,a\n" % number for number in range(50_000))
    assert len(requirements_of(read_csv(sheet, "r.csv", {}, None), {}).by_id) == 50_000
    with pytest.raises(Refused, match="limit of 50,000"):
        read_csv(sheet * 2, "r.csv", {}, None)
