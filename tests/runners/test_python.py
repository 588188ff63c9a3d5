"""What Python's runners share: their environment, other programs around them, and copies of the code."""

import json
import os
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.runners import suites
from tests.runners.support import agree, expand, labels_after, observed, set_up, tried
from tests.support import LOCKOUT, claim
from tests.tools import require

OUR_PACKAGES = sysconfig.get_path("purelib")
PACKAGE = {
    "src/shop/__init__.py": "def limit():\n    return 5\n",
    "tests/test_login.py": "import shop\ndef test_lockout():\n    assert shop.limit() == 5\n",
}


def package_project(repo, config="[runners.pytest]\n", files=None):
    repo.claims(claim(source=None, implementation="src/shop"))
    repo.commit({"evidence.toml": config, ".gitignore": ".venv\n.tox\n.nox\n", **PACKAGE, **(files or {})})
    return repo


def with_command(*words):
    return f"[runners.pytest]\ncommand = {json.dumps(words)}\n"


class TestCopies:
    @pytest.mark.parametrize("config", ["[runners.pytest]\n", with_command("pytest", "--junitxml={report}")])
    def test_code_that_was_imported_from_a_differing_copy_is_not_proven(self, repo, config):
        package_project(repo, config)
        shutil.copytree(repo.root / "src", repo.outside / "site-packages")
        installed = {"PYTHONPATH": str(repo.outside / "site-packages")}
        repo.cli("run", env=installed)
        assert repo.state() == "proven"
        assert repo.verdict()["routes"][0]["reach"]["complete"]

        repo.commit({"src/shop/__init__.py": "raise RuntimeError\n"})
        repo.cli("run", env=installed)
        assert repo.state() == "not_run"
        assert "pip install -e ." in repo.verdict()["detail"]

    def test_nor_is_code_from_another_worktree(self, repo):
        package_project(repo).git("worktree", "add", "--quiet", str(repo.outside / "other"))
        repo.commit({"src/shop/__init__.py": "raise RuntimeError\n"})
        repo.cli("run", env={"PYTHONPATH": str(repo.outside / "other/src")})
        assert repo.state() == "not_run"

    def test_the_same_code_from_another_worktree_is_proven_and_rules_no_change_out(self, repo):
        package_project(repo, files={"src/shop/other.py": ""})
        repo.claims(claim(source=None, implementation="src/shop/__init__.py"))
        repo.commit()
        repo.git("worktree", "add", "--quiet", str(repo.outside / "other"))
        repo.cli("run", env={"PYTHONPATH": str(repo.outside / "other/src")})
        assert repo.verdict()["green"]
        repo.commit({"src/shop/other.py": "EDITED = True\n"})
        assert not repo.verdict()["current"]


PYPROJECT = "[project]\nname = 'shop'\nversion = '1'\n"
TOX = "[testenv]\nskip_install = true\nsetenv = PYTHONPATH = {env:OURS}\ncommands = python -m pytest {posargs}\n"
NOX = "import nox\n@nox.session\ndef tests(session):\n    session.run('python', '-m', 'pytest', *session.posargs)\n"
MANAGERS = {
    "tox": (["tox", "-e", "py", "--"], {"tox.ini": TOX}),
    "nox": (["nox", "-s", "tests", "--"], {"noxfile.py": NOX}),
    "uv": (["uv", "run", "--offline", "--no-project", "pytest"], {}),
    "poetry": (["poetry", "run", "python", "-m", "pytest"], {"pyproject.toml": PYPROJECT}),
    "hatch": (["hatch", "run", "python", "-m", "pytest"], {"hatch.toml": "[envs.default]\ndetached = true\n"}),
}


@pytest.mark.parametrize("name", MANAGERS)
def test_the_reporter_and_the_observer_reach_pytest_through_a_manager_of_environments(repo, name):
    require(name)
    command, files = MANAGERS[name]
    package_project(repo, with_command(*command), {**files, "pytest.ini": "[pytest]\npythonpath = src\n"})
    # Each makes an empty environment, with no network, that borrows our pytest.
    borrowing = {
        "OURS": OUR_PACKAGES,
        "VIRTUALENV_NO_SEED": "1",
        "HOME": str(repo.outside),
        "UV_PYTHON": sys.executable,
    }
    if name != "tox":
        (repo.outside / "path").mkdir()
        for package in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py"):
            for place in (*Path(OUR_PACKAGES).glob(f"{package}-*.dist-info"), Path(OUR_PACKAGES, package)):
                (repo.outside / "path" / place.name).symlink_to(place)
        borrowing["PYTHONPATH"] = str(repo.outside / "path")
    repo.cli("run", env=borrowing)
    assert repo.state() == "proven"
    assert repo.verdict()["routes"][0]["reach"]["complete"]


def test_init_goes_through_tox_where_the_project_has_no_other_environment(repo):
    repo.commit({**PACKAGE, "tox.ini": TOX})
    repo.cli("init")
    assert 'command = ["tox", "-e", "py", "--"]' in repo.read("evidence.toml")


class TestCannotStart:
    def test_an_environment_without_the_runner_is_not_passed_over(self, proven):
        proven.commit({".gitignore": ".venv\n"})
        venv.create(proven.root / ".venv")
        assert "pytest is not installed in .venv" in proven.cli("run", expect=10).out
        assert proven.state() == "failing"
        assert "could not start" in proven.verdict()["detail"]

    def test_a_usage_error_is_quoted_and_the_next_good_run_clears_its_rows(self, project):
        project.claims(claim(), claim("gone", test="tests/test_login.py::test_gone"))
        project.commit()
        assert "unrecognized arguments: --nope" in project.cli("run", "--", "--nope", expect=10).out
        assert project.states() == {"lockout": "failing", "gone": "failing"}
        project.cli("run")
        assert project.states() == {"lockout": "proven", "gone": "not_run"}

    def test_a_version_managers_stub_is_named(self, proven):
        (stub := proven.outside / "pytest").write_text("#!/bin/sh\necho 'pyenv: pytest: not found' >&2\nexit 127\n")
        stub.chmod(0o755)
        done = proven.cli("run", expect=10, env={"PATH": f"{proven.outside}{os.pathsep}{os.environ['PATH']}"})
        assert "`pytest` is there, but does not run (pyenv: pytest: not found)" in done.out
        assert proven.rows()[f"pytest:{LOCKOUT}"]["unstarted"]

    def test_a_command_that_loses_the_reporter_is_told_so(self, proven):
        proven.commit({"evidence.toml": with_command("env", "PYTHONPATH=src", "pytest")})
        assert "sets PYTHONPATH" in proven.cli("run", expect=10).out


def test_a_broken_observer_costs_the_reach_and_nothing_else(project):
    damage = "import os\nopen(os.environ['EVIDENCE_SITE_OBSERVER'] + '/1-2.log', 'w').write('shared\\0f7\\n')\n"
    project.commit({"conftest.py": damage})
    assert "one of its logs is damaged" in project.cli("run").err
    assert project.state() == "proven"
    assert not project.verdict()["routes"][0].get("reach")


def test_reach_can_be_turned_off(project):
    unobserved = "import sys\nassert 'evidence_site_observer' not in sys.modules\n"
    project.commit({"evidence.toml": "[runners.pytest]\nreach = false\n", "conftest.py": unobserved})
    assert not project.cli("run").err
    assert not project.verdict()["routes"][0].get("reach")


class TestRerun:
    def test_it_starts_with_the_runners_command(self, repo, install):
        install()
        test = "import os, local\ndef test_a(): open(os.environ['RAN'], 'w').write('a')\n"
        set_up(repo, with_command("python", "-m", "pytest"), {"local.py": "", "t/test_a.py": test}, ["t/test_a.py"])
        assert labels_after(repo, repo.verdict("c0")["reproduce"]) == ["a"]

    def test_it_names_an_environment_that_is_not_active(self, project):
        project.commit({".gitignore": ".venv\n"})
        project.write(".venv/bin/pytest", "#!/bin/sh\n").chmod(0o755)
        assert project.verdict()["reproduce"] == f".venv/bin/pytest {LOCKOUT}"


def test_a_parameter_may_be_spelled_as_the_source_spells_it(repo, install):
    install()
    source = """import os, pytest
@pytest.mark.parametrize("city", ["Köln", "Bonn"])
def test_straße(city): open(os.environ["RAN"], "a").write(city)
"""
    set_up(repo, "pytest", {"test_a.py": source}, ["test_a.py::test_straße[Köln]"])
    repo.cli("run", "--needed")
    assert repo.state("c0") == "proven"
    assert labels_after(repo, repo.verdict("c0")["reproduce"]) == ["Köln"]


def test_a_claim_may_name_a_doctest(repo, install):
    install()
    module = 'def good():\n    """\n    >>> 1\n    1\n    """\ndef bad():\n    """\n    >>> 1\n    2\n    """\n'
    files = {"src/pkg/__init__.py": "", "src/pkg/mod.py": module, "GUIDE.md": ">>> 1 + 1\n2\n"}
    set_up(repo, "pytest", files, ["GUIDE.md", "src/pkg/mod.py::pkg.mod.good", "src/pkg/mod.py"])
    repo.cli("run", expect=10)
    assert repo.states() == {"c0": "proven", "c1": "proven", "c2": "failing"}
    labels_after(repo, repo.verdict("c0")["reproduce"])
    labels_after(repo, repo.verdict("c1")["reproduce"])


ODDITIES = """import unittest
class A(unittest.TestCase):
    def test_pass(self): pass
    def test_subtests(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 2)
    def test_skipped_subtest(self):
        for n in (1, 2):
            with self.subTest(n=n): n == 1 or self.skipTest("two")
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    @unittest.expectedFailure
    def test_unexpected(self): pass
    def test_nested(self):
        unittest.TestSuite([unittest.FunctionTestCase(self.fail)])(unittest.TestResult())
class SetUp(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_a(self): pass
class TearDown(unittest.TestCase):
    @classmethod
    def tearDownClass(cls): raise OSError
    def test_a(self): pass
"""


def test_unittest_records_what_really_happened(repo):
    files = {
        "tests/__init__.py": "",
        "tests/test_odd.py": ODDITIES,
        "tests/test_broken.py": "import missing_module\n",
        "tests/test_off.py": "import unittest\nraise unittest.SkipTest('off')\n",
    }
    cases = {"test_pass": "pass", "test_subtests": "fail", "test_expected": "skip", "test_unexpected": "fail"}
    cases |= {"test_skipped_subtest": "pass", "test_nested": "pass"}
    odd = {f"A::{name}": word for name, word in cases.items()} | {"SetUp::test_a": "error", "TearDown::test_a": "error"}
    expected = expand(
        {"tests/test_odd.py": odd, "tests/test_broken.py": {"": "error"}, "tests/test_off.py": {"": "skip"}}
    )
    set_up(repo, "unittest", files, expected).cli("run", expect=10)
    agree(repo, expected)
    assert repo.rows()["unittest:tests/test_odd.py::A::test_expected"]["skips"][0]["kind"] == "expected to fail"
    assert repo.state("c4") == "not_run"
    broken = tried(repo, "unittest", "tests/test_broken.py")["tests/test_broken.py"]
    assert broken.error == "ModuleNotFoundError: No module named 'missing_module'"


DJANGO = {
    "settings.py": "SECRET_KEY = 'a'\nTEST_RUNNER = 'shop.runner.Own'\n",
    "shop/__init__.py": "def first(): ...\ndef second(): ...\n",
    "shop/runner.py": "from django.test.runner import DiscoverRunner\nclass Own(DiscoverRunner): pass\n",
    "shop/tests.py": """import shop
from django.test import SimpleTestCase, tag
class A(SimpleTestCase):
    def test_a(self): shop.first()
class B(SimpleTestCase):
    @tag("slow")
    def test_b(self): shop.second()
""",
}
RUNTESTS = """import os, sys, django
from django.test.utils import get_runner
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
django.setup()
sys.exit(get_runner(django.conf.settings)().run_tests(sys.argv[1:]))
"""


@pytest.mark.parametrize(
    ("runner", "script", "arguments"),
    [
        ("django", {"manage.py": suites.MANAGE}, ["--parallel=2"]),
        ("django", {"runtests.py": RUNTESTS}, []),
        ("unittest", {}, []),
    ],
)
def test_each_test_case_has_its_own_functions(repo, runner, script, arguments):
    tests = DJANGO["shop/tests.py"].replace("import SimpleTestCase,", "import") if runner == "unittest" else ""
    plain = {"shop/tests.py": f"from unittest import TestCase as SimpleTestCase\n{tests}"} if tests else {}
    set_up(repo, runner, DJANGO | script | plain, ["shop/tests.py"])
    cases = observed(repo, runner, *arguments).cases["shop/tests.py"]
    assert cases["A::test_a"].functions == {"shop/__init__.py::first", "shop/tests.py::A.test_a"}
    assert cases["B::test_b"].functions == {"shop/__init__.py::second", "shop/tests.py::B.test_b"}


def test_django_in_parallel_proves_a_file_and_with_a_tag_left_out_does_not(repo):
    set_up(repo, "django", DJANGO | {"manage.py": suites.MANAGE}, ["shop/tests.py", "shop/tests.py::A"])
    repo.cli("run", "--", "--exclude-tag", "slow")
    assert repo.states() == {"c0": "not_run", "c1": "proven"}
    repo.cli("run", "--", "--parallel", "2")
    assert repo.states() == {"c0": "proven", "c1": "proven"}


def test_a_file_that_pytest_cannot_import_has_the_errors_line(repo):
    set_up(repo, "pytest", {"test_a.py": "import missing_module\n"})
    error = tried(repo, "pytest", "test_a.py")["test_a.py"].error
    assert error == "ModuleNotFoundError: No module named 'missing_module'"
