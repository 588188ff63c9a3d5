"""An import says what a person reads in the source, or says where it cannot."""

import openpyxl
import pytest
import yaml
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

CLAIMS = "docs/CLAIMS.yaml"


def imported(repo, name, *options):
    repo.cli("import", name, *options)
    return {entry["id"]: entry for entry in yaml.safe_load(repo.read(CLAIMS))["claims"]}


def workbook(repo, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(repo.root / "r.xlsx")
    return "r.xlsx"


def test_a_workbook_is_read_as_it_is_shown(project):
    struck, raised = InlineFont(strike=True), InlineFont(vertAlign="superscript")
    text = CellRichText("Lasts 10", TextBlock(raised, "6"), " or ", TextBlock(struck, "5"), "3 cycles")
    rows = [["id", "text", "parent", "share"], ["A", text, None, 0.99], ["B", "One_x000D_\ntwo", "A"], ["C", "Three"]]

    def change(sheet):
        sheet["D2"].number_format, sheet["XFD2"].font = "0%", Font(bold=True)
        sheet.merge_cells("C3:C4")

    found = imported(project, workbook(project, rows, change))
    assert (found["A"]["claim"], found["A"]["x-share"]) == ("Lasts 10^6 or 3 cycles", "99%")
    assert (found["B"]["claim"], found["A"]["rests_on"]) == ("One two", ["B", "C"])


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (["#REF!", "One"], "(A2) shows the error"),
        (["A", "=B9"], "(B2) has a formula"),
        (["A", "One", "Z"], "parent 'Z'"),
    ],
)
def test_a_cell_with_no_reading_is_refused_with_its_place(project, row, said):
    assert said in project.cli("import", workbook(project, [["id", "text", "parent"], row]), expect=10).err


def test_where_and_encoding_and_repeated_columns(project):
    sheet = "id,text,L,Labels,Labels\nA,Größe,1,x,y\nB,Two,2,,\nC,Three,3,,\nD,Four,2,old,\n"
    (project.root / "r.csv").write_bytes(sheet.encode("cp1252"))
    assert "--encoding" in project.cli("import", "r.csv", expect=10).err
    found = imported(
        project, "r.csv", "--encoding", "cp1252", "--where", "L=1", "--where", "L=2", "--where", "Labels!=old"
    )
    assert (found.keys() - {"lockout"}, found["A"]["claim"], found["A"]["x-labels"]) == ({"A", "B"}, "Größe", "x, y")
    assert project.ask("spec")["specs"][0]["totals"]["open"] == 2


def test_a_quotation_mark_that_swallows_rows_is_refused(project):
    project.write("r.tsv", 'id\ttext\nR-1\t"Big screens\nR-2\tTwo\nR-3\tUp to 19"\n')
    assert "r.tsv:2: a quotation mark" in project.cli("import", "r.tsv", expect=10).err


def test_what_left_the_source_is_noticed_and_the_users_own_keys_stay(project):
    project.write("a.csv", "id,text,risk\nA,One,low\nB,Two,low\n")
    imported(project, "a.csv")
    project.write(CLAIMS, project.read(CLAIMS).replace("x-risk", "x-own: mine\n  x-risk", 1))
    project.write("b.csv", "id,text\nA,One\n")
    assert project.ask("import", "b.csv", "--check", expect=10)["gone"] == ["B"]
    assert [key for key in imported(project, "b.csv")["A"] if key.startswith("x-")] == ["x-own", "x-imported-from"]


def attribute(kind, name, inside=""):
    return (
        f'<ATTRIBUTE-DEFINITION-{kind} IDENTIFIER="d-{name}" LONG-NAME="{name}">{inside}</ATTRIBUTE-DEFINITION-{kind}>'
    )


def item(name, kind, values):
    typed = "".join(
        f"<ATTRIBUTE-VALUE-XHTML><DEFINITION><R>d-{key}</R></DEFINITION><THE-VALUE><div>{value}</div></THE-VALUE>"
        "</ATTRIBUTE-VALUE-XHTML>"
        for key, value in values.items()
    )
    return f'<SPEC-OBJECT IDENTIFIER="{name}"><TYPE><R>{kind}</R></TYPE><VALUES>{typed}</VALUES></SPEC-OBJECT>'


def test_reqif_as_tools_export_it(project):
    default = attribute("STRING", "Level", '<DEFAULT-VALUE><V THE-VALUE="high"/></DEFAULT-VALUE>')
    kinds = {"req": attribute("XHTML", "ReqIF.Text") + default, "hazard": attribute("XHTML", "Harm")}
    types = "".join(
        f'<SPEC-OBJECT-TYPE IDENTIFIER="{kind}"><SPEC-ATTRIBUTES>{inside}</SPEC-ATTRIBUTES></SPEC-OBJECT-TYPE>'
        for kind, inside in kinds.items()
    )
    items = item("R1", "req", {"ReqIF.Text": 'Is <del>not</del> größer than 10<sup>6</sup> <object data="a.png"/>'})
    items += item("H1", "hazard", {"Harm": "Fire"})
    items += item("R2", "req", {"ReqIF.Text": "Gone", "ReqIF.ForeignDeleted": "true"})
    ends = "<SOURCE><R>R1</R></SOURCE><TARGET><R>H1</R></TARGET>"
    link = f"<SPEC-RELATION><TYPE><R>mitigates</R></TYPE>{ends}</SPEC-RELATION>"
    dangling = "<SPEC-HIERARCHY><OBJECT><R>lost</R></OBJECT></SPEC-HIERARCHY>"
    names = attribute("BOOLEAN", "ReqIF.ForeignDeleted")
    text = f'<?xml version="1.0" encoding="ISO-8859-1"?>\n<REQ-IF>{types}{names}{items}{link}\n{dangling}</REQ-IF>'
    (project.root / "r.reqif").write_bytes(text.encode("latin-1"))
    warned = project.cli("import", "r.reqif").err
    assert [said for said in ("r.reqif:3: it refers to lost", "'mitigates'", "image") if said not in warned] == []
    found = imported(project, "r.reqif")
    assert found.keys() == {"lockout", "R1", "H1"}
    assert found["R1"]["claim"] == "Is größer than 10^6 [not imported: an image or object]"
    assert (found["R1"]["x-level"], found["R1"]["x-mitigates"], found["H1"]["claim"]) == ("high", "H1", "Fire")
