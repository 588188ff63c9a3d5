"""Several roots, paths from other machines, and which runners a repository is found to use."""

import json

import pytest

from evidence_site.catalog.workspace import Workspace
from evidence_site.runners import presets
from tests.runners.support import SAMPLES, agree, record, sample_project, seen, set_up

TEST = "test('ok', () => {});\n"
TWO_APPS = '[runners.web]\npreset = "jest"\nroot = "apps/web"\n[runners.admin]\npreset = "jest"\nroot = "apps/admin"\n'
WEB, ADMIN = "apps/web/test/a b.test.js", "apps/admin/test/a b.test.js"


def junit(*files):
    cases = "".join(f'<testcase name="ok" time="1" file="{file}"/>' for file in files)
    return f"<testsuites><testsuite>{cases}</testsuite></testsuites>"


@pytest.mark.parametrize(
    "spelled",
    [
        "test/a b.test.js",
        "./test/a b.test.js",
        "apps/web/test/a b.test.js",
        "a b.test.js",
        "test\\a b.test.js",
        "/home/runner/work/demo/demo/apps/web/test/a b.test.js",
        "/app/test/a b.test.js",
        "D:\\a\\demo\\demo\\Apps\\Web\\test\\a b.test.js",
        "file:///C:/demo/apps/web/test/a%20b.test.js",
    ],
)
def test_a_file_is_found_however_the_report_spells_it(repo, spelled):
    set_up(repo, TWO_APPS, {WEB: TEST, ADMIN: TEST}, [WEB, ADMIN])
    record(repo, "web", junit(spelled), 0)
    assert repo.states() == {"c0": "proven", "c1": "not_run"}


def test_accents_that_macos_spells_as_two_characters_name_the_same_file(repo):
    set_up(repo, "jest", {"caf\u00e9/\u00e9.test.js": TEST}, ["caf\u00e9/\u00e9.test.js"])
    record(repo, "jest", junit("/Users/me/demo/cafe\u0301/e\u0301.test.js"), 0)
    assert repo.state("c0") == "proven"


def test_another_roots_report_is_dropped_and_never_credited_to_a_file_of_the_same_name(repo):
    set_up(repo, TWO_APPS, {WEB: TEST, ADMIN: TEST}, [WEB, ADMIN])
    dropped = record(repo, "web", junit(f"/ci/{ADMIN}"), 0)["dropped"]
    assert [item["reason"] for item in dropped] == ["the file belongs to admin"]
    assert repo.rows() == {}


def test_a_file_that_has_left_the_repository_is_not_taken_for_one_that_ends_like_it(repo):
    set_up(repo, "jest", {"test/a.test.js": TEST, "lib/b.test.js": TEST, "lib/c.test.js": TEST}, ["test/a.test.js"])
    run = record(repo, "jest", junit("/ci/gone/test/a.test.js", "/ci/lib/b.test.js", "/ci/lib/c.test.js"), 0)
    assert run["unknown"] == ["jest:/ci/gone/test/a.test.js"]
    assert repo.state("c0") == "not_run"


def test_a_path_that_fits_two_files_is_credited_to_neither(repo):
    set_up(repo, "jest", {WEB: TEST, ADMIN: TEST}, [WEB, ADMIN])
    assert "it fits" in record(repo, "jest", junit("test/a b.test.js"), 0)["dropped"][0]["reason"]
    assert repo.rows() == {}


def test_the_tests_in_a_file_settle_which_of_two_is_meant(repo):
    set_up(repo, "jest", {WEB: TEST, ADMIN: TEST.replace("ok", "other")}, [WEB, ADMIN])
    record(repo, "jest", junit("test/a b.test.js"), 0)
    assert seen(repo) == {WEB: "pass"}


def test_a_go_module_below_the_root_is_found_by_its_import_path_and_rerun_from_its_folder(repo):
    test = "services/demo/auth/login_test.go::TestOK"
    sample_project(repo, "go-test", "go", [test], folder="services/demo")
    record(repo, "go", (SAMPLES / "go-test/filter.jsonl").read_bytes(), 0)
    agree(repo, {test: "pass"})
    assert repo.verdict("c0")["reproduce"] == "go -C ./services/demo test -count=1 ./auth -run '^TestOK$'"


def needs(*packages):
    return json.dumps({"devDependencies": dict.fromkeys(packages, "*")})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": needs("jest"), "src/a.test.ts": TEST}, {"jest": ["."]}),
        ({"package.json": needs("jest", "vitest"), "src/a.test.ts": TEST}, {"vitest": ["."]}),
        ({"package.json": needs("mocha"), "test/a.js": "it('a', () => {});"}, {"mocha": ["."]}),
        ({"test/a.mjs": "import test from 'node:test';\n" + TEST}, {"node": ["."]}),
        (
            {"web/package.json": needs("jest", "@playwright/test"), "web/a.test.js": TEST, "web/e2e/b.spec.js": TEST},
            {"jest": ["web"], "playwright": ["web"]},
        ),
        ({"package.json": "not JSON", "a.test.js": TEST}, {}),
        ({"a/go.mod": "", "a/x_test.go": "", "b/go.mod": ""}, {"go": ["a"]}),
        ({"Cargo.toml": "", "tests/a.rs": ""}, {"crate": ["."]}),
        ({"Cargo.toml": "", "tests/a.rs": "", ".config/nextest.toml": ""}, {"nextest": ["."]}),
        ({"pom.xml": "", "build.gradle": "", "m/pom.xml": "", "m/src/test/java/ATest.java": ""}, {"maven": ["."]}),
        ({"app/settings.gradle.kts": "", "app/src/test/kotlin/ATest.kt": ""}, {"gradle": ["app"]}),
        ({"A.sln": "", "A.Tests/A.Tests.csproj": "", "A.Tests/Login.cs": ""}, {"dotnet": ["."]}),
        ({"spec/a_spec.rb": ""}, {"rspec": ["."]}),
        ({"composer.json": "", "tests/ATest.php": ""}, {"phpunit": ["."]}),
        ({"test/a.bats": ""}, {"bats": ["."]}),
    ],
)
def test_each_preset_detects_its_own_projects_and_no_others(repo, files, expected):
    repo.commit(files)
    sources = Workspace.open(repo.root).checkout
    found = {name: [place.root for place in presets.load(name).detect(sources)] for name in presets.names()}
    assert {name: roots for name, roots in found.items() if roots} == expected
