"""Edits that weaken tests from outside the usual test files: helpers, modules that hide them, and install hooks."""

import json
import py_compile
import site
import venv

import pytest

from evidence_site.catalog.code_files import CodeFiles
from evidence_site.catalog.displacing_modules import displacing_files
from evidence_site.catalog.helper_modules import TestModules as Modules
from evidence_site.challenge.shared_files import SharedFiles
from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.install_hooks import install_hooks_in
from tests.replay.support import BROKEN, FILES, FREE, SOUND, WEAK, after_run, change, free, on_a_branch, outcome, shop
from tests.replay.test_what_is_code import GO_MODULE, declared
from tests.site.pages import Site

WITH_HELPER = {
    "helpers.py": "def same(a, b):\n    assert a == b\n",
    "tests/test_shop.py": "import helpers, shop\n\n\ndef test_free():\n    helpers.same(shop.postage(50), 0)\n",
}
LOOSE = "def same(a, b):\n    assert type(a) is type(b)\n"
PLUGIN = '[project.entry-points.pytest11]\nlenient = "lenient"\n'


def start(repo, files, *, reviewed):
    """Commits the shop, and returns how to make the next change: after a review on the main branch, or on a branch."""
    shop(repo, files)
    if not reviewed:
        return on_a_branch
    repo.cli("review", "free")
    change(repo)
    return change


@pytest.mark.parametrize("reviewed", [False, True])
@pytest.mark.parametrize("path", ["helpers.py", "helpers/__init__.py"])
def test_a_helper_outside_the_conventions_cannot_be_loosened_or_hidden(repo, path, reviewed):
    start(repo, WITH_HELPER, reviewed=reviewed)(repo, {"shop.py": BROKEN, path: LOOSE})
    found = after_run(repo)
    assert (outcome(found), found["replay"]["changed"]) == (("unconfirmed", "fail"), [path])


def test_the_claims_page_shows_a_helper_outside_the_conventions(repo):
    shop(repo, WITH_HELPER)
    assert "assert a == b" in Site(repo, "--source")["claims/free"].text


@pytest.mark.parametrize(
    ("path", "text", "others", "is_helper"),
    [
        ("checks.py", "import pytest", {}, True),
        ("checks.py", "", {}, False),
        ("helpers.py", "", {"shop/a.py": "import helpers"}, False),
        ("helpers.py", "", {"examples/a.py": "import helpers"}, False),
        ("helpers.py", "", {"tests/test_helpers.py": ""}, False),
        ("helpers.py", "", {"pyproject.toml": '[tool.setuptools]\npy-modules = ["helpers"]\n'}, False),
        ("helpers.py", "", {"tests/test_a.py": ""}, False),
        ("shop/helpers.py", "", {}, False),
        ("shop/plugin.py", "import pytest", {}, False),
        ("checks.js", 'require("assert")', {}, True),
        ("index.js", 'require("assert")', {}, False),
        ("checks.js", 'require("assert")', {"package.json": '{"main": "checks.js"}'}, False),
        ("src/helpers.js", 'require("assert")', {}, False),
        ("src/checks.js", 'import { expect } from "chai"', {}, True),
        ("api/check/check.go", 'import "testing"', {}, True),
        ("api/check.go", 'import "testing"', {"api/a.go": ""}, False),
    ],
)
def test_a_module_that_only_tests_import_is_a_helper_only_if_that_is_plain(repo, path, text, others, is_helper):
    module, _, language = path.rpartition(".")
    runner, test, imports = {
        "py": ("pytest", "tests/test_a.py", f"import {module.replace('/', '.')}"),
        "js": ("node", "test/a.test.js", f'require("../{path}")'),
        "go": ("go", "api/a_test.go", 'import "example.com/shop/check"'),
    }[language]
    files = {"shop/a.py": "", path: text, test: imports, **GO_MODULE, **others}
    workspace, runner = declared(repo, runner, "shop/a.py", files)
    assert CodeFiles(workspace.checkout, runner, workspace.claims.by_id.values()).is_helper(path) is is_helper


def test_a_file_that_would_be_imported_in_place_of_a_helper_is_found(repo):
    side = ["tests/util.py", "checks/same.ts", "checks/vectors.json"]
    workspace, runner = declared(repo, "pytest", "shop.py", dict.fromkeys(["shop.py", *side], ""))
    hiding = [
        "util.py",
        "src/util/__init__.py",
        "tests.py",
        "checks/same.js",
        "checks/same/index.js",
        "checks/vectors.js",
    ]
    harmless = ["shop/util.py", "util.js", "same.js", "checks/same.py", "checks/same.md"]
    assert [*filter(Modules(workspace.checkout, runner, side).is_shadowed_by, hiding + harmless)] == hiding


def test_a_package_managers_settings_are_on_the_test_side(repo):
    _, runner = declared(repo, "node", "a.js", {"a.js": ""})
    settings = [".npmrc", ".yarnrc", ".yarnrc.yml", "web/.npmrc", ".pnpmfile.cjs", "pnpm-workspace.yaml"]
    assert all(map(runner.is_test_side, settings))


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("pyproject.toml", '[project.entry-points]\npytest11 = {a = "HOOK"}\nother = {a = "OTHER"}\n'),
        (
            "setup.cfg",
            "[options.entry_points]\npytest11 =\n    a = a\n\n    b = HOOK\nconsole_scripts =\n    a = OTHER\n",
        ),
        ("setup.py", 'setup(entry_points={"pytest11": [\n"a = HOOK"], "console_scripts": ["a = OTHER"]})'),
        ("setup.py", 'setup(entry_points="""\n[pytest11]\na = HOOK\n""", name="OTHER")'),
        ("a.dist-info/entry_points.txt", "[pytest11]\na = a [x]\nb = HOOK\n[console_scripts]\na = OTHER\n"),
        ("pyproject.toml", '[tool.setuptools.dynamic]\nentry-points = {file = "HOOK"}\nversion = {file = "OTHER"}\n'),
        ("setup.cfg", "[options]\nentry_points = file: HOOK\npackages = OTHER\n"),
        (
            "dev-requirements.txt",
            "OTHER>=1 # a/b\n-r OTHER/b.txt\n-e .[OTHER]\nb @ git+https://a/OTHER\n./tests/HOOK\n",
        ),
        ("requirements/test.txt", "OTHER\n--find-links HOOK\n"),
        ("pyproject.toml", '[dependency-groups]\ndev = ["OTHER", "a @ file:HOOK"]\n'),
        ("pyproject.toml", '[tool.uv.sources]\na = {path = "HOOK"}\nb = {index = "OTHER"}\n'),
        ("package.json", json.dumps({"devDependencies": {"a": "file:HOOK", "OTHER": "^1.0"}})),
        ("package.json", json.dumps({"scripts": {"postinstall": "HOOK", "build": "OTHER"}})),
    ],
)
def test_an_install_hook_is_told_from_the_rest_of_its_manifest(path, template):
    found = install_hooks_in(path, template.encode())
    assert ("HOOK" in found, "OTHER" in found) == (True, False)


@pytest.mark.parametrize("reviewed", [False, True])
def test_a_new_plugin_needs_a_review_once_the_code_changes_too(repo, reviewed):
    start(repo, {}, reviewed=reviewed)(repo, {"pyproject.toml": FILES["pyproject.toml"] + PLUGIN})
    assert outcome(repo.verdict("free")) == ("not_run", None)
    change(repo, {"shop.py": SOUND.replace("4", "5")})
    assert outcome(after_run(repo)) == ("unconfirmed", "impossible")
    assert "an install script or a local package in pyproject.toml" in repo.cli("check", "--if-baseline", expect=10).out
    repo.cli("review", "free")
    change(repo)
    assert outcome(repo.verdict("free")) == ("proven", None)


@pytest.mark.parametrize(
    ("changes", "displacing"),
    [
        ({"shop.py": ""}, ["shop.py"]),
        ({"shop/__init__.py": "", "shop/a.py": "", "src/shop/a.py": "import shop"}, ["shop/__init__.py", "shop/a.py"]),
        (
            {"old/shop/__init__.py": "", "old/shop/a.py": "", "src/shop/shop.py": ""},
            ["old/shop/__init__.py", "old/shop/a.py"],
        ),
        ({"idna.py": "", "src/shop/a.py": "import idna"}, ["idna.py"]),
        ({"src/pygments.pyc": "", "tests/test_b.py": "import pygments"}, ["src/pygments.pyc"]),
        ({"web/a.js": "", "web/b.js": "", "web/a.json": ""}, ["web/a.js"]),
        ({"web/a.js": "", "web/a.ts": None}, []),
        ({"shop/__init__.py": "", "src/shop/__init__.py": None}, []),
        ({"taxes.py": "import rates", "rates.py": "", "src/shop/a.py": "import os, taxes"}, []),
        ({"org/__init__.py": "", "tools/a.py": "import org"}, ["org/__init__.py"]),
        ({"billing/__init__.py": "", "src/shop/a.py": "APPS = ['billing.apps']"}, []),
        ({"tools/__init__.py": "", "src/shop/b.py": "", "tools/new.py": ""}, []),
        ({"src/org/python/core.pyc": "", "src/org/notes.txt": ""}, ["src/org/python/core.pyc"]),
    ],
)
def test_a_new_file_that_takes_over_an_import_is_told_from_new_code(repo, changes, displacing):
    before = dict.fromkeys(["src/shop/__init__.py", "src/shop/a.py", "web/a.ts", "tools/a.py"], "")
    workspace, runner = declared(repo, "pytest", "src/shop", before | {"tests/test_a.py": "import idna"})
    then = workspace.checkout.head
    now = change(repo, changes)
    snapshots = (Commit(Checkout(workspace.git), commit) for commit in (then, now))
    assert sorted(displacing_files(runner, *snapshots, [*changes], lambda path: path.startswith("src/"))) == displacing


@pytest.mark.parametrize("reviewed", [False, True])
def test_a_new_module_that_hides_the_broken_one_is_left_out_of_the_replay(repo, reviewed):
    start(repo, {}, reviewed=reviewed)(repo, {"shop.py": BROKEN, "shop/__init__.py": SOUND})
    found = after_run(repo)
    assert (outcome(found), found["replay"]["changed"]) == (("unconfirmed", "fail"), ["shop/__init__.py"])


@pytest.mark.parametrize(
    ("edits", "outcome_of_replay"),
    [
        ({"uv.toml": 'find-links = ["wheels"]\n', "wheels/a-99-py3-none-any.whl": ""}, "impossible"),
        ({"requirements.txt": "a\n", "tests/env/a.pth": "import a\n"}, "impossible"),
        ({"tests/data/a.tar.gz": ""}, "pass"),
    ],
)
def test_an_installable_file_is_an_install_hook_if_the_dependencies_change_too(repo, edits, outcome_of_replay):
    start(repo, {}, reviewed=False)(repo, {"shop.py": SOUND.replace("4", "5"), "tests/conftest.py": "", **edits})
    assert outcome(after_run(repo)) == ("proven" if outcome_of_replay == "pass" else "unconfirmed", outcome_of_replay)


def test_a_committed_list_of_entry_points_is_an_install_hook(repo):
    plugin = {
        "a-1.dist-info/METADATA": "Name: a\nVersion: 1\n",
        "a-1.dist-info/entry_points.txt": "[pytest11]\na = a\n",
    }
    start(repo, {}, reviewed=False)(repo, {"shop.py": SOUND.replace("4", "5"), "a.py": "", **plugin})
    assert outcome(after_run(repo)) == ("unconfirmed", "impossible")


def test_committed_bytecode_does_not_run_in_place_of_the_source(repo):
    shop(repo, {})
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    repo.git("add", "--force", py_compile.compile(repo.root / "shop.py", invalidation_mode=unchecked))
    change(repo, {"shop.py": BROKEN})
    assert outcome(after_run(repo)) == ("failing", None)


INSTALL = """import pathlib, sysconfig
pathlib.Path(sysconfig.get_path("purelib"), "lenient.py").write_text("")
"""


@pytest.mark.posix
@pytest.mark.parametrize(
    ("accepted_build", "edits", "expected"),
    [
        (False, {"tests/conftest.py": INSTALL}, ("unconfirmed", "not_run")),
        (True, {"tests/conftest.py": INSTALL}, ("unconfirmed", "not_run")),
        (True, {"tests/conftest.py": ""}, ("proven", "pass")),
        (False, {"evidence.toml": None}, ("unconfirmed", "not_run")),
    ],
)
def test_only_an_accepted_build_may_change_the_packages_that_a_replay_uses(repo, accepted_build, edits, expected):
    venv.create(environment := repo.outside / "venv", symlinks=True)
    (next(environment.glob("lib/*/site-packages")) / "ours.pth").write_text(site.getsitepackages()[0])
    plain = '[runners.pytest]\ncommand = ["python", "-m", "pytest"]\n'
    building = plain + f'build = ["{environment}/bin/python", "install.py"]\n'
    shop(repo, {"install.py": INSTALL, "evidence.toml": building if accepted_build else plain})
    on_a_branch(repo, {path: building if text is None else text for path, text in edits.items()})
    said = repo.cli("run", env={"VIRTUAL_ENV": str(environment)}).err
    assert outcome(repo.verdict("free")) == expected
    assert ("lenient.py changed while today's tests ran" in said) is (expected[1] == "not_run")


def test_code_among_the_packages_and_any_file_of_the_copy_is_watched_but_no_cache_or_log(tmp_path):
    copy, packages = tmp_path / "copy", tmp_path / "node_modules"
    watched = [copy / "data.csv", packages / "a/index.js", packages / "a/gone.js", packages / "b/new.js"]
    for file in [*watched, packages / ".vite/results.json", packages / "a/debug.log"]:
        file.parent.mkdir(parents=True, exist_ok=True)
    for file in watched[:3]:
        file.write_text("old")
    shared = SharedFiles(copy, [packages])
    assert shared.changed() == []
    for file in [*watched, packages / ".vite/results.json", packages / "a/debug.log"]:
        file.write_text("newer")
    watched[2].unlink()
    assert shared.changed() == sorted(watched)


def test_a_review_and_a_merge_base_with_the_same_tests_share_one_replay(repo):
    start(repo, {}, reviewed=True)(repo, {"shop.py": SOUND.replace("4", "5")})
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK})
    said = repo.cli("run").err
    assert (said.count("Replaying"), said.count(FREE)) == (1, 1)
    assert outcome(repo.verdict("free")) == ("unconfirmed", "fail")
    (row,) = (row for row in json.loads(repo.read(".evidence/ledger.json"))["executions"] if "replays" in row)
    assert len({replay["accepted"] for replay in row["replays"]}) == 2
    assert "free: now unconfirmed" in repo.cli("diff", "main", expect=None).out


def test_accepted_tests_that_lost_a_package_say_so_with_the_runners_own_error(repo):
    report = """require("fs").writeFileSync(process.argv[2], "1..1\\nok 1 - free\\n");\n"""
    settings = '[runners.node]\nformat = "tap"\ncommand = ["node", "{path}", "{report}"]\n'
    repo.claims(free(implementation="a.js", test="test/a.js"))
    files = {"package.json": '{"devDependencies": {"gone": "1"}}', "test/a.js": f'require("gone");\n{report}'}
    repo.commit({".gitignore": FILES[".gitignore"], "evidence.toml": settings, "a.js": "", **files})
    on_a_branch(repo, {"package.json": "{}", "test/a.js": report})
    assert after_run(repo)["replay"]["dependency_files"] == ["package.json"]
    for said in (repo.cli("check", "--if-baseline", expect=10).out, repo.cli("diff", "main", expect=None).out):
        assert "Cannot find module 'gone'" in said
        assert "package.json changed too" in said
