"""`import`."""

import io
import sys
import zipfile
from datetime import date

import openpyxl
import pytest
import yaml

CLAIMS, SUBJECTS = "docs/CLAIMS.yaml", "docs/SUBJECTS.yaml"
SHEET = 'ID,Requirement,Risk,Parent\n010,"Locks, then waits",high,\nno,Größe: 5 # or more,,010\n'
READ = [
    {"id": "010", "claim": "Locks, then waits", "status": "planned", "x-risk": "high", "x-imported-from": "r.csv"},
    {"id": "no", "claim": "Größe: 5 # or more", "status": "planned", "x-imported-from": "r.csv"},
]


def claims(repo):
    entries = yaml.safe_load(repo.read(CLAIMS))["claims"]
    return [{key: value for key, value in entry.items() if key != "x-imported-keys"} for entry in entries]


def wording(repo):
    return {entry["id"]: entry["claim"] for entry in claims(repo)}


def features(repo):
    return {entry["id"]: entry["claims"] for entry in yaml.safe_load(repo.read(SUBJECTS))["features"]}


def imported(repo, content, *words, name="r.csv", **options):
    repo.write(name, content)
    return repo.cli("import", name, *words, **options)


def assert_settled(repo, source):
    repo.commit()
    repo.cli("import", source, "--check")
    repo.cli("import", source)
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "saved",
    [
        SHEET,
        SHEET.replace("\n", "\r\n").encode("utf-8-sig"),
        "ID\tRequirement\tRisk\tParent\n010\tLocks, then waits\thigh\nno\tGröße: 5 # or more\t\t010".encode("utf-16"),
        'sep=;\nAcme, requirements;;;\n;;;\n id ;REQUIREMENT;Risk;Parent;\n="010";Locks, then\xa0waits ;high;;\n'
        ';;;\n;Sizes;;\n id ;REQUIREMENT;Risk;Parent;\nno;"Größe: 5\n# or more";;010;\n',
    ],
    ids=["plain", "windows", "tabs", "untidy"],
)
def test_a_sheet_reads_the_same_however_it_was_saved(repo, saved):
    imported(repo, saved)
    assert claims(repo) == [READ[0] | {"rests_on": ["no"]}, *READ[1:]]
    assert_settled(repo, "r.csv")
    assert repo.ask("subject", "claim:010")["state"] == "no_test"


TYPED = """\
# Our promises.
version: 1
claims:
-   id: own   # stays first
    claim: A sentence that someone
      wrapped by hand
    status: guaranteed
    test: [ tests/test_login.py ]
    source: ~

# From the sheet:
-   id: 010
    claim: Locks   # agreed in May
    test: tests/test_login.py::test_lockout
    status: guaranteed
    x-imported-from: r.csv
    x-owner: Kim
    x-risk: high

# The last one.
-   id: old
    claim: Leaves
    status: planned
    x-imported-from: r.csv
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_second_import_rewords_and_keeps_what_people_added(project, line_end):
    project.commit({CLAIMS: TYPED.replace("\n", line_end)})
    sheet = "ID,Requirement,Risk\nnew,Arrives,low\n010,Waits,\n"
    answer = imported(project, sheet, "--check", "--format", "json", expect=10).json
    assert answer["added"] == ["new"]
    assert answer["reworded"] == ["010"]
    assert answer["gone"] == ["old"]
    assert project.git("status", "--porcelain") == "?? r.csv"

    assert "no longer in the source, and kept (1): old" in imported(project, sheet).out
    added = "\n-   id: new\n    claim: Arrives\n    status: planned\n    x-risk: low\n"
    added += "    x-imported-keys: x-risk\n    x-imported-from: r.csv\n"
    expected = TYPED.replace("claim: Locks", "claim: Waits").replace("    x-risk: high\n", "")
    expected = expected.replace("    x-owner", "    reworded_from: Locks\n    x-owner") + added
    assert (project.root / CLAIMS).read_bytes() == expected.replace("\n", line_end).encode()


def test_the_file_that_init_writes_can_be_imported_into(repo):
    repo.cli("init")
    comments = [line for line in repo.read(CLAIMS).splitlines() if "#" in line]
    imported(repo, SHEET, "--status", "advisory")
    assert [entry["status"] for entry in claims(repo)] == ["advisory", "advisory"]
    assert set(comments) <= set(repo.read(CLAIMS).splitlines())
    repo.cli("generate", "site", "--check")


def test_a_moved_link_moves_the_child_and_keeps_those_that_people_added(project):
    imported(project, "id,text,parent\na,A,N/A\nb,B,a\nc,C,a\n")
    project.write(CLAIMS, project.read(CLAIMS).replace("[b, c]", "[b, lockout, c]"))
    imported(project, "id,text,parent\na,A,\nb,B,a\nc,C,b\n")
    assert {c["id"]: c["rests_on"] for c in claims(project) if "rests_on" in c} == {"a": ["b", "lockout"], "b": ["c"]}
    assert not (project.root / SUBJECTS).exists()


@pytest.mark.parametrize(
    ("sheet", "said"),
    [
        ("id,text\nA-1,One\n\na-1,Two\n", "r.csv:4: the id 'a-1' is also that of r.csv:2"),
        ("id,text,risk\n,One,low\n", "r.csv:2: this requirement has no id"),
        ("id,text\n1,One, and more\n", "r.csv:2: this row has more cells"),
        ('id,text\n1,"One\n2,Two\n', "r.csv:2: this row cannot be read"),
        ("id,Wording\n1,One\n", "--column claim=HEADER"),
        ("id,text\nlockout,Something else\n", "is not from this source"),
        ("id,text\n" + "x" * 300 + ",One\n", "limited to 200 bytes"),
        ("id,text\n1,Größe\n".encode("cp1252"), "r.csv:2: this is not UTF-8"),
        ("", "empty"),
    ],
)
def test_a_sheet_that_cannot_be_trusted_writes_nothing(project, sheet, said):
    assert said in imported(project, sheet, expect=10).err
    assert project.git("status", "--porcelain") == "?? r.csv"


def test_an_ambiguous_column_shows_the_option_that_settles_it(project):
    sheet = "ID,Requirement Text,Description,Checked by\n1,Locks,Since May,tests/test_login.py\n"
    assert "`--column 'claim=Requirement Text'`" in imported(project, sheet, expect=10).err
    imported(project, sheet, "--column", "claim=Requirement Text", "--column", "test=checked by")
    assert claims(project)[1]["x-description"] == "Since May"
    assert project.verdict("1")["test_path"] == "tests/test_login.py"


def test_another_claims_file_can_take_them(project):
    assert "add it to `claims`" in imported(project, SHEET, "--into", "docs/imported.yaml").err
    project.write("evidence.toml", 'claims = ["docs/CLAIMS.yaml", "docs/imported.yaml"]\n')
    assert list(project.states()) == ["lockout", "010", "no"]
    assert_settled(project, "r.csv")


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Needs")
    for row in (["Acme's needs"], [], ["No.", "Requirement"], *rows):
        sheet.append(row[:2])
        if row[2:]:
            sheet.cell(sheet.max_row, 1).number_format = row[2]
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def test_a_workbooks_ids_are_read_as_they_are_shown(repo):
    done = imported(repo, workbook([1.0, "One"], [], [7, "Seven", "000"], [1.1, "Ten", "0.00"]), name="r.xlsx")
    assert wording(repo) == {"1": "One", "007": "Seven", "1.10": "Ten"}
    assert "were not read: Sheet" in done.err
    assert_settled(repo, "r.xlsx")
    done = imported(repo, workbook([date(2026, 1, 2), "One"]), name="r.xlsx", expect=10)
    assert "r.xlsx[Needs]:4: the id became the date" in done.err


@pytest.mark.parametrize("name", ["r.xlsx", "r.reqif", "r.reqifz"])
def test_a_damaged_file_gets_a_message(repo, name):
    assert f"{name}: " in imported(repo, workbook()[:200], name=name, expect=10).err


def test_a_missing_extra_is_named(repo, monkeypatch):
    saved = workbook()
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "the extra `xlsx`" in imported(repo, saved, name="r.xlsx", expect=12).err


def test_a_doorstop_tree(repo):
    files = {
        ".doorstop.yml": "settings:\n  prefix: SYS\n",
        "SYS001.yml": "level: 1.0\nnormative: false\ntext: Signing in\n",
        "SYS010.yml": "level: 1.2\nreviewed: abc\nrisk: high\ntext: |\n  Locks after\n  five tries.\n",
        "old/SYS011.yml": "level: 1.3\nactive: false\ntext: Gone\n",
        "notes.yml": "text: No item\n",
        "low/.doorstop.yml": "settings:\n  prefix: LOW\n  itemformat: markdown\n",
        "low/LOW-count.md": "---\nlevel: 1\nlinks:\n- SYS010: abc=\n- SYS001: null\n---\n# Counter\n\nCounts tries.\n",
        "draft/.doorstop.yml": "settings:\n  prefix: X\n",
        "draft/.doorstop.skip": "",
        "draft/X1.yml": "text: Skipped\n",
    }
    repo.commit({f"reqs/{name}": text for name, text in files.items()})
    assert repo.ask("import", "reqs")["left_out"] == ["SYS001", "SYS011"]
    assert wording(repo) == {"SYS010": "Locks after five tries.", "LOW-count": "Counts tries."}
    assert [key for key in claims(repo)[0] if key.startswith("x-")] == ["x-level", "x-risk", "x-imported-from"]
    assert features(repo) == {"SYS001": ["LOW-count"]}
    assert claims(repo)[0]["rests_on"] == ["LOW-count"]
    assert_settled(repo, "reqs")


def reqif():
    def defined(kind, name):
        data_type = f"<DATATYPE-DEFINITION-{kind}-REF>{kind}</DATATYPE-DEFINITION-{kind}-REF>"
        tag = f"ATTRIBUTE-DEFINITION-{kind}"
        return f'<{tag} IDENTIFIER="{name}" LONG-NAME="{name}"><TYPE>{data_type}</TYPE></{tag}>'

    def value(kind, name, attribute="", inner=""):
        reference = f"<ATTRIBUTE-DEFINITION-{kind}-REF>{name}</ATTRIBUTE-DEFINITION-{kind}-REF>"
        tag = f"ATTRIBUTE-VALUE-{kind}"
        return f"<{tag} {attribute}><DEFINITION>{reference}</DEFINITION>{inner}</{tag}>"

    def item(name, *values):
        kind = "<TYPE><SPEC-OBJECT-TYPE-REF>T</SPEC-OBJECT-TYPE-REF></TYPE>"
        return f'<SPEC-OBJECT IDENTIFIER="{name}"><VALUES>{"".join(values)}</VALUES>{kind}</SPEC-OBJECT>'

    def requirement(name, text, *more):
        body = value("XHTML", "ReqIF.Text", inner=f"<THE-VALUE><xhtml:div>{text}</xhtml:div></THE-VALUE>")
        return item(f"_{name}", value("STRING", "ReqIF.ForeignID", f'THE-VALUE="{name}"'), body, *more)

    def node(name, inner=""):
        children = inner and f"<CHILDREN>{inner}</CHILDREN>"
        target = f"<OBJECT><SPEC-OBJECT-REF>{name}</SPEC-OBJECT-REF></OBJECT>"
        return f'<SPEC-HIERARCHY IDENTIFIER="n{name}">{target}{children}</SPEC-HIERARCHY>'

    high = value("ENUMERATION", "Risk", inner="<VALUES><ENUM-VALUE-REF>e1</ENUM-VALUE-REF></VALUES>")
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<REQ-IF xmlns="http://www.omg.org/spec/ReqIF/20110401/reqif.xsd" xmlns:xhtml="http://www.w3.org/1999/xhtml">
<CORE-CONTENT><REQ-IF-CONTENT><DATATYPES><DATATYPE-DEFINITION-ENUMERATION IDENTIFIER="ENUMERATION"><SPECIFIED-VALUES>
<ENUM-VALUE IDENTIFIER="e1" LONG-NAME="high"><PROPERTIES><EMBEDDED-VALUE KEY="1"/></PROPERTIES></ENUM-VALUE>
</SPECIFIED-VALUES></DATATYPE-DEFINITION-ENUMERATION></DATATYPES>
<SPEC-TYPES><SPEC-RELATION-TYPE IDENTIFIER="P" LONG-NAME="Parent"/>
<SPEC-OBJECT-TYPE IDENTIFIER="T" LONG-NAME="Item"><SPEC-ATTRIBUTES>{defined("ENUMERATION", "Risk")}
{defined("STRING", "ReqIF.ForeignID")}{defined("STRING", "ReqIF.ChapterName")}{defined("XHTML", "ReqIF.Text")}
</SPEC-ATTRIBUTES></SPEC-OBJECT-TYPE></SPEC-TYPES><SPEC-OBJECTS>
{requirement("R-2", "<xhtml:p>Counts</xhtml:p><xhtml:p>tries</xhtml:p>")}
{requirement("R-1", "Locks if <xhtml:b>n</xhtml:b> &gt; 5", high)}
{item("_91", value("STRING", "ReqIF.ChapterName", 'THE-VALUE="Signing in"'))}
</SPEC-OBJECTS><SPEC-RELATIONS><SPEC-RELATION IDENTIFIER="L">
<TYPE><SPEC-RELATION-TYPE-REF>P</SPEC-RELATION-TYPE-REF></TYPE>
<SOURCE><SPEC-OBJECT-REF>_R-2</SPEC-OBJECT-REF></SOURCE><TARGET><SPEC-OBJECT-REF>_R-1</SPEC-OBJECT-REF></TARGET>
</SPEC-RELATION></SPEC-RELATIONS><SPECIFICATIONS><SPECIFICATION IDENTIFIER="S">
<CHILDREN>{node("_91", node("_R-1"))}</CHILDREN></SPECIFICATION></SPECIFICATIONS>
</REQ-IF-CONTENT></CORE-CONTENT></REQ-IF>"""


@pytest.mark.parametrize("name", ["r.reqif", "r.reqifz"])
def test_reqif(repo, name):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("inner/r.reqif", reqif())
    imported(repo, packed.getvalue() if name.endswith("z") else reqif(), name=name)
    assert list(wording(repo).items()) == [("R-1", "Locks if n > 5"), ("R-2", "Counts tries")]
    assert claims(repo)[0]["x-risk"] == "high"
    assert features(repo) == {"signing-in": ["R-1"]}
    assert claims(repo)[0]["rests_on"] == ["R-2"]
    assert_settled(repo, name)
