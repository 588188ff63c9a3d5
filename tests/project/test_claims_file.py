"""The claims file and the config, as people type and save them."""

import codecs

import pytest

from tests.support import LOCKOUT, claim

CLAIMS = "docs/CLAIMS.yaml"
CLEAN = f"""version: 1
claims:
  - id: lockout
    claim: Pět špatných hesel zamkne účet
    implementation: [src/auth.py, docs/]
    test: {LOCKOUT}
    status: guaranteed
"""
CONFIG = 'title = "Účty"\n\n[runners.pytest]\ninputs = ["pytest.ini"]\n'
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines and trailing spaces": lambda text: ("\n\n" + text.replace("\n", "  \n\n")).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


def problems(repo, text, path=CLAIMS):
    repo.write(path, text)
    done = repo.cli("show", "--format", "json", expect=10)
    assert done.out == ""
    return done.err.removeprefix("error: ").splitlines()


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_however_it_was_saved_it_reads_the_same(project, save):
    results = []
    for encode in (str.encode, save):
        project.write(CLAIMS, encode(CLEAN))
        project.write("evidence.toml", encode(CONFIG))
        project.cli("generate", "site", "--check", expect=10)
        results.append(project.verdict() | {"line": None})
    assert results[0] == results[1]


def test_another_encoding_is_named(project):
    assert problems(project, CLEAN.encode("cp1250")) == [f"{CLAIMS}:4: this is not UTF-8 text. Save the file as UTF-8."]


def test_values_are_text_as_typed(project):
    ids = ["010", "no", "1e3", "null", "2026-01-01", "žluť"]
    project.write(CLAIMS, "claims:\n" + "".join(f"- {{id: {i}, claim: 1.50, status: Planned}}\n" for i in ids))
    claims = project.ask("show")["claims"]
    assert [(c["id"], c["claim"], c["status"]) for c in claims] == [(i, "1.50", "planned") for i in ids]


def test_all_mistakes_come_in_one_go(project):
    text = """version: 1
claims:
  - id: one
    claim: Two modes: fast and safe
    test: -
    status: guarranteed
  - id: one
    claim: "C:\\dir"
    implementaton: src/
    status: planned
    status: advisory
  - id: a/b
    status: planned
    x-team: {anything: [goes]}
  - id: ONE
    claim: `code` first
    status: planned
"""
    said = [
        (4, "Write: claim: 'Two modes: fast and safe'"),
        (5, "Write: test: '-'"),
        (6, "Did you mean 'guaranteed'?"),
        (7, f"'one' is repeated from {CLAIMS}:3"),
        (8, "Write: claim: 'C:\\dir'"),
        (9, "Did you mean 'implementation'?"),
        (11, "'status' is repeated from line 10"),
        (12, "'claim' is missing"),
        (12, "'a/b' is not an id"),
        (15, "would share a page with 'one'"),
        (16, "Write: claim: '`code` first'"),
    ]
    for line, (number, words) in zip(problems(project, text), said, strict=True):
        assert line.startswith(f"{CLAIMS}:{number}: ")
        assert words in line


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "empty"),
        ("- id: a\n", "expected keys with values"),
        ("version: 2\nclaims: []\n", "version"),
        ("claims:\n\t- id: a\n", ":2: YAML does not allow a tab"),
        ("claims: []\n---\nclaims: []\n", "second document"),
        ("claims:\n<<<<<<< HEAD\n  - id: a\n=======\n", "merge conflict"),
        ("claims:\n- id: a\n  status: planned\n  claim: !important thing\n", ":4: YAML drops the first word"),
        ("claims:\n- id: a\n  status: planned\n  claim: [a, b]\n", ":4: 'claim' must be text"),
        ("claims: []\n\x00", "control character"),
        ("```yaml\nclaims: []\n```\n", ":1: this is a Markdown code fence"),
        ("version:\xa01\nclaims: []\n", ":1: this line holds a no-break space"),
    ],
)
def test_files_that_cannot_be_read_whole(project, text, said):
    assert said in problems(project, text)[0]


def test_a_sentence_cut_by_a_comment_gets_a_warning(project):
    project.write(CLAIMS, "claims:\n- id: a\n  status: planned  # later\n  claim: Fixes bug #12 for good\n")
    assert project.cli("show").err.splitlines() == [
        f"warning: {CLAIMS}:4: ' #' starts a comment and cuts this claim short. "
        'To keep it all, write: claim: "Fixes bug #12 for good"'
    ]


def test_several_files_added_statuses_and_anchors(project):
    project.write("evidence.toml", 'claims = ["docs/CLAIMS.yaml", "claims/*.yaml"]\n')
    project.write("claims/a.yaml", "x-usual: &usual {status: beta, claim: Shared}\nclaims:\n- {<<: *usual, id: a}\n")
    project.write("claims/b.yaml", "statuses: [{id: beta, meaning: Still moving}]\nclaims:\n")
    assert project.states() == {"lockout": "not_run", "a": "no_test"}
    assert [finding["claim"] for finding in project.ask("show")["findings"]] == ["lockout"]


def test_a_missing_claims_file(repo):
    assert "evidence-site init" in repo.cli("show", expect=12).err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            'titel = "A"\n\n[site]\nverdicts = "runs"\n',
            ["1: unknown key 'titel'. Did you mean 'title'?", "4: verdicts:"],
        ),
        ("[runners.pytest]\nshards = 0\nroots = 'a'\n", ["2: shards:", "3: unknown key 'roots'. Did you mean 'root'?"]),
        ('[runners.pytest]\ncommand = "pytest -q"\n', ["2: 'command' must be a list"]),
        ('title =\xa0"A"\n', ["1: this line holds a no-break space"]),
        ("\n[runners.Pytest]\n", ["2: 'Pytest' is not a test tool that evidence-site knows"]),
        ('[ci]\nexpect = ["pytets"]\n', ["2: `expect` names 'pytets'"]),
        ('ledger = "../ledger.json"\n', ["1: ledger: '../ledger.json' leaves the repository"]),
        ('\nclaims = "docs\\CLAIMS.yaml"\n', ["2: this is not valid TOML"]),
    ],
)
def test_mistakes_in_the_config(project, text, said):
    for line, words in zip(problems(project, text, "evidence.toml"), said, strict=True):
        assert line.startswith(f"evidence.toml:{words}")


def test_a_file_with_two_runners_names_both(project):
    project.claims(claim())
    config = '[runners.pytest]\n[runners.unit]\npreset = "pytest"\n'
    assert "owned by two runners, pytest and unit" in problems(project, config, "evidence.toml")[0]
