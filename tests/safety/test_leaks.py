"""What users keep private is in no byte of a default site."""

import io
import zipfile
from xml.sax.saxutils import quoteattr

import pytest

from evidence_site.frozen import releases
from tests.archive import runs as made
from tests.site.pages import Site
from tests.support import LOCKOUT, Repo, claim, lockout_project

TOKEN = "made-up-secret-4711"
FAILING = """import os
import pytest
from auth import check


@pytest.fixture
def token():
    return os.environ["API_TOKEN"]


def test_lockout(token):
    argument = "PRIVATE-test-body"
    check(token, argument)


@pytest.mark.parametrize("key", [os.environ["API_TOKEN"], os.environ["OTHER_TOKEN"]])
def test_keys(key):
    assert key == os.environ["API_TOKEN"], "the key is not known"


def test_later():
    pytest.skip("needs " + os.environ["API_TOKEN"])
"""
CODE = 'def check(token, argument):\n    local = "PRIVATE-source"\n    raise ValueError("refused " + token)\n'
SECRETS = {"API_TOKEN": TOKEN, "OTHER_TOKEN": "made-up-secret-0815"}


def unpacked(name, data):
    yield name, data
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as packed:
            for inner in packed.namelist():
                yield from unpacked(f"{name}/{inner}", packed.read(inner))


def all_bytes(folder):
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        yield from unpacked(file.name, file.read_bytes())


def holding(folder, *marks):
    return [(name, mark) for name, data in all_bytes(folder) for mark in marks if str(mark).encode() in data]


def test_a_secret_planted_in_each_private_place_is_in_no_byte_of_a_default_site(project):
    project.claims(
        claim(**{"x-customer": "PRIVATE-key"}),
        claim("keys", test="tests/test_login.py::test_keys"),
        claim("later", test="tests/test_login.py::test_later"),
        claim("drill", test="checks/drill.md"),
    )
    project.commit(
        {
            "docs/CLAIMS.yaml": project.read("docs/CLAIMS.yaml") + "# PRIVATE-comment\n",
            "evidence.toml": "# PRIVATE-setting\n",
            "docs/security.md": "# Security\n\nPRIVATE-passage\n",
            "checks/drill.md": "1. PRIVATE-procedure\n",
            "src/auth.py": CODE,
            "tests/test_login.py": FAILING,
            ".gitignore": "site/data/evidence.json\n",
        }
    )
    (project.outside / "log.txt").write_text("PRIVATE-attachment")
    project.cli("sign-off", "checks/drill.md", "--outcome", "pass", "--attach", project.outside / "log.txt")
    project.commit()
    results, artifact = project.outside / "results", project.outside / "artifact"
    project.cli("run", "--out", results, env=SECRETS, expect=10)
    project.cli("collect", "--out", artifact, results)
    project.cli("archive", "--from", artifact)
    project.cli("release", "v1", "--from", artifact)
    assert holding(results, "made-up-secret") == holding(artifact, "made-up-secret") == []
    assert holding(artifact, "PRIVATE-source")

    site = Site(project, "--from", artifact)
    assert holding(site.out, "PRIVATE-", "made-up-secret", project.root) == []
    assert "ValueError: refused MASKED_API_TOKEN" in site["claims/lockout"].text
    assert "tests/test_login.py:13" in site["claims/lockout"].text
    assert (site.folder / "run/artifact/cases.json").exists() or list(site.folder.rglob("cases.json"))
    # Masking merges no cases, and loses no link.
    keys = next(one for one in site.evidence["report"]["claims"] if one["id"] == "keys")
    assert (keys["state"], keys["execution"]["counts"]["passed"]) == ("failing", 1)


def test_nor_is_one_in_a_quote_a_review_or_a_component(project):
    part = Repo.create(project.outside / "part")
    lockout_project(part)
    part.claims(claim(quote="It locks PRIVATE-quote.", **{"x-customer": "PRIVATE-key"}))
    part.commit({"docs/security.md": "It locks PRIVATE-quote.\n", "src/auth.py": CODE, "tests/test_login.py": FAILING})
    part.cli("run", "--out", part.outside / "results", env=SECRETS, expect=10)
    part.cli("collect", "--out", part.outside / "artifact", part.outside / "results")

    project.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", part.root, "fw")
    project.claims(
        claim(quote="It MUST lock PRIVATE-quote.", rests_on="fw/lockout"),
        claim("misquoted", quote="It MUST lock PRIVATE-old."),
    )
    project.commit(
        {
            "evidence.toml": 'specs = ["docs/security.md"]\n[components.fw]\npath = "fw"\n',
            "docs/security.md": "It MUST lock PRIVATE-quote. It MUST log PRIVATE-open.\n",
            "tests/test_login.py": "def test_lockout():\n    assert 'PRIVATE-reviewed'\n",
        }
    )
    project.cli("review", "lockout")
    project.commit({"tests/test_login.py": "def test_lockout():\n    assert 'PRIVATE-edited'\n"})
    assert holding(project.root / ".evidence", "PRIVATE-") == []
    runs = ("--from", made.artifact(project), "--from", part.outside / "artifact")
    project.cli("release", "v1", *runs)

    site = Site(project, *runs)
    assert "ValueError: refused" in site["claims/fw/lockout"].text
    assert holding(site.out, "PRIVATE-", "made-up-secret", project.root, part.root) == []


@pytest.mark.parametrize("secret", [TOKEN, "a<b&\"c'd\\e-secret"])
def test_a_stamp_carries_the_masks_to_a_job_that_lacks_the_secret(project, secret):
    case = '<testcase classname="tests.test_login" name="test_lockout">'
    report = f"<testsuite>{case}<failure message={quoteattr('bad ' + secret)}/></testcase></testsuite>"
    given = project.stamped(report.replace("'bad", '"bad'), env={"DEPLOY_KEY": secret})
    assert b"secret" not in given[-1].read_bytes().replace(str(project.outside).encode(), b"")
    project.cli("collect", "--out", project.outside / "artifact", *given)
    cases = (project.outside / "artifact/cases.json").read_text()
    assert "bad MASKED_DEPLOY_KEY" in cases
    assert "-secret" not in cases
    assert LOCKOUT.partition("::")[2] in cases


def signed_off(repo, reading):
    """A sign-off whose note and attachment each hold a secret."""
    (repo.outside / "log.txt").write_text(f"{reading} with {TOKEN}")
    said = ("--note", f"logged in with {TOKEN}", "--attach", repo.outside / "log.txt")
    repo.cli("sign-off", "checks/drill.md", "--outcome", "pass", *said, env=SECRETS)
    repo.commit()


def failed_run(repo):
    repo.cli("run", "--out", repo.outside / "results", env=SECRETS, expect=10)
    repo.cli("collect", "--out", repo.outside / "artifact", repo.outside / "results")
    return repo.outside / "artifact"


def add_component(project, part, table=""):
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", part.root, "fw")
    project.write("evidence.toml", f'[components.fw]\npath = "fw"\n{table}')


def test_nothing_planted_in_a_product_a_component_a_sign_off_or_a_sheet_is_in_any_byte_that_we_write(project):
    part = Repo.create(project.outside / "part")
    lockout_project(part)
    part.claims(claim(**{"x-customer": "PART-key"}), claim("drill", test="checks/drill.md"))
    of_part = {"src/auth.py": CODE, "tests/test_login.py": FAILING, "checks/drill.md": "1. PRIVATE-procedure\n"}
    part.commit({path: text.replace("PRIVATE-", "PART-") for path, text in of_part.items()})
    signed_off(part, "READING-of-the-part")

    add_component(project, part)
    (project.outside / "sheet.csv").write_text(f"ID,Text,Price\nR-1,The door opens,SHEET-price {TOKEN}\n")
    project.claims(
        claim(rests_on=["fw/lockout", "fw/drill"]),
        claim("calls", test="tests/test_calls.py"),
        claim("drill", test="checks/drill.md", **{"x-customer": "KEY-customer"}),
    )
    project.commit(
        of_part
        | {
            ".gitignore": ".env\nsite/data/evidence.json\n",
            "tests/test_calls.py": "import os\nfrom fw.src.auth import check\n\n\ndef test_calls():\n"
            '    check(open(".env").read(), 1)\n',
            "pytest.ini": "[pytest]\npythonpath = src .\n",
        }
    )
    project.write(".env", "STRIPE_KEY=made-up-secret-in-dotenv\n")
    project.cli("import", project.outside / "sheet.csv", env=SECRETS)
    project.commit()
    signed_off(project, "PRIVATE-reading")
    out = project.outside / "written"
    out.mkdir()
    runs = ("--from", failed_run(project), "--from", failed_run(part))
    project.cli("archive", *runs)
    project.cli("release", "v1", *runs, "--out", out / "v1.zip")
    project.cli("verify", "v1")
    project.git("archive", "--output", out / "branch.zip", "evidence-archive")
    for name in ("--source", "--no-source"):
        project.cli("generate", "site", *runs, name, "--out", out / name, "--single-file", out / name / "export.html")

    everywhere = (out, project.outside / "results", project.outside / "artifact", project.root)
    assert [found for folder in everywhere for found in holding(folder, "made-up-secret")] == [
        (".env", "made-up-secret")
    ]
    assert holding(out, "PART-") == []
    assert holding(out / "--source", "READING-") == []
    assert holding(out / "--no-source", "PRIVATE-", "READING-", "KEY-", "SHEET-", project.root, part.root) == []
    # The search does find what may be there.
    assert holding(project.outside / "artifact", "PART-source")
    assert holding(out / "--source", "PRIVATE-source")
    assert holding(out / "--no-source", "refused MASKED_API_TOKEN", "STRIPE_KEY=MASKED_STRIPE_KEY")
    # Only the zip that is handed to someone has the part's attachment. The archive's branch does not.
    [(attachment, _)] = holding(out, "READING-of-the-part")
    assert attachment.startswith("v1.zip/private/components/fw/repository/.evidence/")


def test_a_private_attachment_is_held_to_its_digest_and_is_written_out_later_too(project):
    part = lockout_project(Repo.create(project.outside / "part"))
    part.claims(claim("drill", test="checks/drill.md"))
    part.commit({"checks/drill.md": "1. Measure.\n"})
    signed_off(part, "READING-of-the-part")
    add_component(project, part)
    project.commit()
    project.cli("release", "v1", "--from", made.artifact(project))
    assert "this copy has only the digests" in project.cli("verify", "v1").out

    project.commit({"later.txt": "The release's commit is no longer checked out."})
    out = project.outside / "v1.zip"
    for _ in range(2):
        project.cli("release", "v1", "--out", out)
    assert "the digests of 1 private attachment" in project.cli("verify", out).out
    files = releases.unzipped(out.read_bytes())
    [name] = [name for name, data in files.items() if b"READING-of-the-part" in data]
    for forged, said in (({name: b"OTHER"}, "does not have its digest"), ({"private/more": b""}, "was added")):
        (project.outside / "forged.zip").write_bytes(releases.zipped(files | forged))
        assert said in project.cli("verify", project.outside / "forged.zip", expect=10).out

    project.git("clone", "--quiet", project.root, project.outside / "clone")
    clone = Repo(project.outside / "clone")
    assert "lacks 1 attachment" in clone.cli("release", "v1", "--out", project.outside / "lacking.zip").err
    assert "exists already" in clone.cli("release", "v1", "--out", out, expect=10).err


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", set()),
        ("source = true\n", set()),
        ("[site]\nsource = true\n", {"SHEET-own", "SPEC-old"}),
        ("source = true\n[site]\nsource = true\n", {"SHEET-own", "SPEC-old", "SHEET-part", "SPEC-part"}),
    ],
)
def test_sheets_and_a_redlines_passages_are_in_no_byte_that_we_write_without_source(project, settings, expected):
    part = lockout_project(Repo.create(project.outside / "part"))
    for repo, mark in ((part, "SHEET-part"), (project, "SHEET-own")):
        # Only the sheet has the row that is left out.
        repo.write("r.csv", f"ID,Text,Level\nR-1,The door opens,1\nR-2,{mark},2\n")
        repo.cli("import", "r.csv", "--where", "Level=1")
    part.commit({"docs/security.md": "It MUST hide SPEC-part.\n"})
    add_component(project, part, settings)
    specs = 'specs = ["docs/security.md"]\n' + project.read("evidence.toml")
    out, of_part = project.outside / "written", made.artifact(part)
    out.mkdir()
    for name, text in {"v1": "It MUST log SPEC-old.\n", "v2": "It MUST log.\n"}.items():
        project.commit({"evidence.toml": specs, "docs/security.md": text})
        runs = ("--from", made.artifact(project), "--from", of_part)
        project.cli("release", name, *runs, "--out", out / f"{name}.zip")
    project.cli("verify", "v2")
    project.git("archive", "--output", out / "branch.zip", "evidence-archive")
    Site(project, *runs, out=out / "site")
    marks = ("SHEET-own", "SPEC-old", "SHEET-part", "SPEC-part")
    assert {mark for _, mark in holding(out, *marks)} == expected
    assert (("v2.zip/redline.html", "SPEC-old") in holding(out, "SPEC-old")) == bool(expected)

    assert holding(Site(project, *runs, "--no-source", out=project.outside / "closed").out, *marks) == []
    project.commit({"evidence.toml": '[components.fw]\npath = "fw"\n[site]\nsource = true\n'})
    assert holding(Site(project, out=project.outside / "later").out, "SHEET-part") == []


def test_a_trace_through_an_open_components_own_private_submodule_is_in_no_page_and_no_release(project):
    inner, part = Repo.create(project.outside / "inner"), Repo.create(project.outside / "part")
    lockout_project(inner).commit({"src/auth.py": "def check():\n    assert 0  # INNER-source\n"})
    calls = "from {}.src.auth import check\n\n\ndef test_lockout():\n    check()\n"
    add_component(lockout_project(part), inner)
    part.commit({"tests/test_login.py": calls.format("fw"), "pytest.ini": "[pytest]\npythonpath = .\n"})
    add_component(project, part, "source = true\n[site]\nsource = true\n")
    project.git("-c", "protocol.file.allow=always", "submodule", "update", "--quiet", "--init", "--recursive")
    project.commit({"tests/test_login.py": calls.format("fw.fw"), "pytest.ini": "[pytest]\npythonpath = .\n"})
    runs = [failed_run(project), failed_run(part)]
    assert all(holding(run, "INNER-source") for run in runs)
    out, given = project.outside / "written", ("--from", runs[0], "--from", runs[1])
    out.mkdir()
    project.cli("release", "v1", *given, "--out", out / "v1.zip")
    assert (Site(project, *given, out=out / "site").folder / "releases/files/v1.zip").exists()
    assert holding(out, "INNER-source") == []


@pytest.mark.parametrize("is_open", [False, True])
def test_a_release_that_holds_a_components_code_is_offered_only_while_that_component_is_open(project, is_open):
    part = Repo.create(project.outside / "part")
    lockout_project(part).commit({"src/auth.py": CODE, "tests/test_login.py": FAILING})
    add_component(project, part, "source = true\n[site]\nsource = true\n")
    project.commit()
    project.cli("release", "v1", "--from", made.artifact(project), "--from", failed_run(part))
    if not is_open:
        project.commit({"evidence.toml": project.read("evidence.toml").replace("true", "false", 1)})
    site = Site(project)
    assert (site.folder / "releases/files/v1.zip").exists() is is_open
    assert bool(holding(site.folder / "releases", "PRIVATE-source")) is is_open
