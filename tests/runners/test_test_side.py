"""Which files belong to a runner's tests, and which to the code."""

import pytest

from evidence_site.catalog.workspace import Workspace
from evidence_site.runners import presets
from tests.runners.support import set_up, tried

JAVASCRIPT = "src/a.test.ts test/helpers.js src/__snapshots__/a.test.ts.snap src/__mocks__/fs.js spec/helper.js"
PYTHON = "pkg/test_a.py tests/data/vector.toml tests/cases/a.md pkg/testing/fakes.py"
RUST = "tests/a.rs tests/common/mod.rs src/snapshots/a.snap proptest-regressions/a.txt"
JVM = "src/test/resources/a.json core/src/testFixtures/java/A.java"
TEST_SIDE = {
    "bats": "a.bats test_helper/load.bash setup_suite.bash",
    "crate": RUST,
    "ctest": "test_door.c tests/CMakeLists.txt src/test_util.h CTestCustom.cmake",
    "django": f"{PYTHON} runtests.py shop/fixtures/users.json",
    "dotnet": "ShopTests/Shop.csproj Shop.Tests/a.verified.txt ci.runsettings xunit.runner.json",
    "go": "a_test.go pkg/testdata/in.txt internal/testutil/fake.go out.golden",
    "gradle": JVM,
    "jest": f"{JAVASCRIPT} jest.config.js jest.setup.ts src/setupTests.js src/__tests__/data.json",
    "manual": "checks/door.md",
    "maven": JVM,
    "mocha": f"{JAVASCRIPT} .mocharc.yml",
    "nextest": f"{RUST} .config/nextest.toml",
    "node": JAVASCRIPT,
    "phpunit": "src/DoorTest.php tests/bootstrap.php phpunit.xml.dist",
    "playwright": "playwright.config.ts e2e/pages/login.ts a.spec.ts-snapshots/a.png global-setup.ts",
    "pytest": f"{PYTHON} conftest.py docs/conftest.py pytest.ini .pytest.toml",
    "rspec": "spec/a_spec.rb spec/support/a.rb spec/spec_helper.rb .rspec",
    "suite": "test/cases/a.sh test/run.sh test/lib.sh",
    "unittest": PYTHON,
    "vitest": f"{JAVASCRIPT} vitest.config.mts vitest.setup.ts vitest.workspace.json",
}
CODE = (
    "src/contest.py src/latest.js src/lib.rs src/spec/parser.js spec/protocol.md pyproject.toml package.json "
    "TESTING.md docs/testing/index.md .github/workflows/test.yml .evidence/reviews/test-a.json"
)


def runner_of(repo, config, files, name):
    set_up(repo, config, files)
    workspace = Workspace.open(repo.root)
    return workspace.runners.named(name), workspace.checkout


def test_each_preset_knows_its_test_side(repo):
    assert sorted(TEST_SIDE) == presets.names()
    set_up(repo, "".join(f"[runners.{name}]\n" for name in TEST_SIDE), {"checks/door.md": "# Door\n"})
    for runner in Workspace.open(repo.root).runners:
        assert [path for path in TEST_SIDE[runner.name].split() if not runner.is_test_side(path)] == [], runner.name
        assert [path for path in CODE.split() if runner.is_test_side(path)] == [], runner.name


def test_support_adds_files_and_a_root_confines_the_conventions(repo):
    config = '[runners.pytest]\nroot = "test-tool"\nsupport = ["kit", "vectors/*.json"]\n'
    config += '[components.part]\npath = "test-tool/part"\n'
    side = ["conftest.py", "test-tool/kit/a.py", "test-tool/tests/a.py", "vectors/a.json"]
    code = ["other/conftest.py", "other/tests/a.py", "test-tool/main.py", "test-tool/part/tests/test_a.py"]
    runner, checkout = runner_of(repo, config, dict.fromkeys(side + code, ""), "pytest")
    assert runner.test_side(checkout) == side


def test_a_file_that_holds_both_code_and_tests_is_code(repo):
    files = {"Cargo.toml": "[package]\nname = 'a'\n", "src/lib.rs": "#[test]\nfn a() {}\n"}
    runner, _ = runner_of(repo, "crate", files, "crate")
    assert runner.owns("src/lib.rs")
    assert not runner.is_test_side("src/lib.rs")


def test_the_name_of_a_folder_that_is_known_to_be_code_does_not_count(repo):
    runner, _ = runner_of(repo, "pytest", {}, "pytest")
    assert runner.is_test_side("src/testing/clock.py")
    assert not runner.is_test_side("src/testing/clock.py", code_folder="src/testing")
    assert runner.is_test_side("src/testing/tests/fakes.py", code_folder="src/testing")


@pytest.mark.parametrize(("support", "is_check"), [("[]", False), ('["kit.py"]', True)])
def test_the_tested_python_is_told_which_helpers_may_check(repo, support, is_check):
    files = {
        "kit.py": "def same(a, b):\n    assert a == b\n    return a\n",
        "test_a.py": "import kit\ndef test_fails():\n    kit.same(1, 2)\n",
        "test_b.py": "import kit\ndef test_passes():\n    kit.same(1, 1)\n",
    }
    set_up(repo, f"[runners.pytest]\nsupport = {support}\n", files, ["test_b.py::test_passes"])
    assert tried(repo, "pytest", "test_a.py")["test_fails"].check_failed is is_check
    repo.cli("run", expect=10)
    assert ("no_checks" in str(repo.verdict("c0")["remarks"])) is not is_check
