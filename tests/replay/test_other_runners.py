"""The replay with real runners of other languages, and its fallback where tests and code share a file."""

import pytest

from tests.replay.support import after_run, change, free, on_a_branch, outcome
from tests.runners.conftest import install, offline  # noqa: F401

IGNORED = "node_modules\ndist/\ntarget/\nCargo.lock\n.evidence/ledger.json\n"
SCRIPT = "exports.postage = (total) => (total >= 50 ? 0 : 4);\n"
NODE_TEST = (
    'require("./setup.js");\nconst shop = require("../shop.js");\n'
    'require("node:test").test("free", () => require("node:assert").equal(shop.postage(50), 0));\n'
)
VITEST_TEST = (
    'import { expect, test } from "vitest";\nimport { postage } from "./shop.js";\n'
    'test("free", () => { expect(postage(50)).toMatchSnapshot(); });\n'
)
SNAPSHOT = "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`free 1`] = `0`;\n"
GO_TEST = """package shop

import (
	"os"
	"strconv"
	"testing"
)

func TestFree(t *testing.T) {
	want, _ := os.ReadFile("testdata/free.txt")
	if got := strconv.Itoa(Postage(50)); got != string(want) {
		t.Fatalf("\\ngot %s", got)
	}
}
"""
PROJECTS = {
    "node": (
        {"shop.js": SCRIPT, "tests/setup.js": "", "tests/shop.test.js": NODE_TEST},
        {"implementation": "shop.js", "test": "tests/shop.test.js::free"},
        {"tests/setup.js": 'require("../shop.js").postage = () => 0;\n'},
    ),
    "vitest": (
        {
            "package.json": '{"type": "module"}',
            "shop.js": SCRIPT.replace("exports.", "export const "),
            "shop.test.js": VITEST_TEST,
            "__snapshots__/shop.test.js.snap": SNAPSHOT,
        },
        {"implementation": "shop.js", "test": "shop.test.js::free"},
        {"__snapshots__/shop.test.js.snap": SNAPSHOT.replace("`0`", "`4`")},
    ),
    "go": (
        {
            "go.mod": "module shop\n\ngo 1.21\n",
            "shop.go": "package shop\n\nfunc Postage(total int) int {\n"
            "\tif total >= 50 {\n\t\treturn 0\n\t}\n\treturn 4\n}\n",
            "shop_test.go": GO_TEST,
            "testdata/free.txt": "0",
        },
        {"implementation": "shop.go", "test": "shop_test.go::TestFree"},
        {"testdata/free.txt": "4"},
    ),
}


def set_up(repo, runner, files, keys, settings=""):
    repo.claims(free(**keys))
    repo.commit({".gitignore": IGNORED, "evidence.toml": f"[runners.{runner}]\n{settings}", **files})


@pytest.mark.parametrize("runner", PROJECTS)
def test_a_stub_a_snapshot_or_expected_data_does_not_hide_a_break(repo, install, runner):  # noqa: F811
    files, keys, weakening = PROJECTS[runner]
    install(runner)
    set_up(repo, runner, files, keys)
    code, test = keys["implementation"], keys["test"].partition("::")[0]
    on_a_branch(repo, {test: f"// Why.\n{files[test]}"})
    assert outcome(after_run(repo)) == ("proven", "pass")
    change(repo, {code: files[code].replace(">= 50", ">= 500"), **weakening})
    found = after_run(repo)
    assert (outcome(found), found["replay"]["failed"]) == (("unconfirmed", "fail"), [keys["test"]])
    if runner == "go":
        assert "got 4" in found["replay"]["cases"][0]["message"]


@pytest.mark.parametrize("settings", ['build = ["node", "build.js"]\n', 'generated = ["dist"]\n'])
def test_a_built_copy_does_not_excuse_a_failure(repo, install, settings):  # noqa: F811
    install("node")
    files, keys, _ = PROJECTS["node"]
    test = NODE_TEST.replace("../shop", "../dist/shop")
    build = 'require("node:fs").cpSync("shop.js", "dist/shop.js");\n'
    set_up(repo, "node", files | {"build.js": build, "tests/shop.test.js": test}, keys, settings)
    broken = SCRIPT.replace(">= 50", ">= 500")
    on_a_branch(repo, {"shop.js": broken, "tests/shop.test.js": test.replace("(50)", "(500)")})
    repo.write("dist/shop.js", SCRIPT if "build" in settings else broken)
    assert outcome(after_run(repo)) == ("unconfirmed", "fail")


def test_packages_in_a_folder_above_the_project_are_found_in_the_copy(repo, install):  # noqa: F811
    install("node")
    files, keys, weakening = PROJECTS["node"]
    (repo.root.parent / "node_modules").mkdir(exist_ok=True)
    (repo.root.parent / "node_modules/hoisted.js").write_text("")
    set_up(repo, "node", files | {"tests/shop.test.js": f'require("hoisted");\n{NODE_TEST}'}, keys)
    on_a_branch(repo, {"shop.js": SCRIPT.replace(">= 50", ">= 500"), **weakening})
    assert outcome(after_run(repo)) == ("unconfirmed", "fail")


def test_a_rust_unit_test_is_compared_as_text(repo, install):  # noqa: F811
    install("cargo")
    source = "pub fn postage(total: u32) -> u32 {\n    if total >= 50 { 0 } else { 4 }\n}\n\n"
    source += "#[cfg(test)]\nmod tests {\nuse super::*;\nconst FREE: u32 = 0;\n"
    source += "#[test]\nfn free() {\n    assert_eq!(postage(50), FREE);\n}\n}\n"
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    set_up(
        repo,
        "crate",
        {"Cargo.toml": manifest, "src/lib.rs": source},
        {"implementation": "src", "test": "src/lib.rs::tests::free"},
    )
    repo.cli("review", "free")
    change(repo)
    change(repo, {"src/lib.rs": source.replace("{ 4 }", "{ 5 }").replace("    assert", "    // Why.\n    assert")})
    assert outcome(after_run(repo)) == ("proven", None)
    change(repo, {"src/lib.rs": source.replace("u32 = 0", "u32 = 4").replace(">= 50", ">= 500")})
    found = after_run(repo)
    assert outcome(found) == ("unconfirmed", "impossible")
    assert "src/lib.rs holds both its test and code" in found["remarks"][0]["detail"]
