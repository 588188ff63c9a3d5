"""What the observer sees, in real runs of pytest and unittest."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from evidence_site.model.observed import Used
from evidence_site.runners.observers import python
from evidence_site.runners.observers.logs import ObserverFailed
from tests.observers.sample import PROJECT

PRICES, KEPT = "src/shop/prices.py", "src/shop/kept.py"


def observe(folder, files, *arguments, interpreter=sys.executable, more_path=()):
    root, hooks = folder / "project", folder / "hooks"
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    python.install(hooks)
    (hooks / "sitecustomize.py").write_text("import evidence_site_observer\nevidence_site_observer.start()\n")
    environment = {**os.environ, **python.prepare(folder / "logs", root, files), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, [hooks, *more_path, sysconfig.get_path("purelib")]))
    ran = subprocess.run([interpreter, *arguments], cwd=root, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return python.read(folder / "logs", root)


def reach(observed, path, name):
    parts = (observed.shared, observed.files[path], observed.cases[path][name])
    sets = {
        key: set().union(*(getattr(part, key) for part in parts)) for key in ("loaded", "opened", "functions", "listed")
    }
    return Used(**sets, escaped=any(part.escaped for part in parts))


def with_monitoring():
    """A Python of 3.12 or later: the one that the variable names, or the newest that is found."""
    names = [os.environ.get("NEWER_PYTHON", ""), *(f"python3.{minor}" for minor in range(20, 11, -1))]
    found = [*filter(None, map(shutil.which, names)), *sorted(Path.home().glob(".pyenv/versions/3.1[2-9]*/bin/python"))]
    working = (path for path in found if subprocess.run([path, "-V"], capture_output=True).returncode == 0)
    return next(working, None) or pytest.skip("there is no Python 3.12 or later")


PYTEST = ("-m", "pytest", "-p", python.PYTEST_PLUGIN)
WAYS = {
    "plain": (),
    "newer": (),
    "xdist and coverage": ("-p", "xdist", "-p", "pytest_cov", "-n1", "--cov=src", "--cov-report=term"),
}


@pytest.fixture(scope="module", params=WAYS)
def seen(request, tmp_path_factory):
    interpreter = with_monitoring() if request.param == "newer" else sys.executable
    observed = observe(tmp_path_factory.mktemp("run"), PROJECT, *PYTEST, *WAYS[request.param], interpreter=interpreter)
    return lambda name, file="prices": reach(observed, f"tests/test_{file}.py", name)


@pytest.mark.parametrize(
    ("test", "function"),
    [
        ("test_total", "Till.total"),
        ("test_hot[2]", "hot"),
        ("test_generator[2]", "counting"),
        ("test_fixture", "in_fixture"),
        ("test_fixture_again", "in_fixture"),
        ("test_fixture", "in_teardown"),
        ("test_thread", "in_thread"),
        ("test_child", "in_child"),
        ("test_pool[fork]", "in_pool"),
        ("test_pool[spawn]", "in_pool"),
        ("test_after_overflow", "hot"),
        ("test_second_call", "at_the_end"),
        ("Classic::test_b", "in_set_up_class"),
    ],
)
def test_a_function_is_given_to_the_tests_that_depend_on_it_and_not_to_others(seen, test, function):
    assert f"{PRICES}::{function}" in seen(test).functions
    assert not seen(test).escaped
    assert f"{PRICES}::{function}" not in seen("test_nothing").functions


def test_a_test_that_does_nothing_reaches_little(seen):
    nothing = seen("test_nothing")
    assert nothing.loaded == {"tests/conftest.py", "tests/test_prices.py", "src/shop/__init__.py", PRICES}
    assert nothing.functions == {"tests/test_prices.py::test_nothing"}
    assert nothing.opened & PROJECT.keys() == {"pytest.ini"}
    assert nothing.listed == set()
    assert not nothing.escaped


@pytest.mark.parametrize(
    "function", ["plain", "under_lru", "under_property", "under_table", "under_global", "under_getter"]
)
def test_what_an_earlier_test_computed_and_kept_counts_for_a_later_one(seen, function):
    assert f"{KEPT}::{function}" in seen("test_second", "kept").functions


def test_what_ran_at_import_counts_for_those_who_import(seen):
    assert seen("test_value", "apart").functions == {"src/shop/apart.py::at_import", "tests/test_apart.py::test_value"}


@pytest.mark.parametrize(
    ("test", "kind", "path"),
    [
        (("test_constant",), "loaded", "src/shop/constants.py"),
        (("test_dynamic",), "loaded", "src/shop/dynamic.py"),
        (("test_reads",), "opened", "data/rates.txt"),
        (("test_reads_in_c",), "opened", "data/native.xml"),
        (("test_probes",), "opened", "data/absent.txt"),
        (("test_optional",), "opened", "src/local_settings.py"),
        (("test_child",), "opened", "data/child.txt"),
        (("test_quotes",), "opened", PRICES),
        (("test_second", "kept"), "opened", "data/cached.txt"),
        (("test_lists",), "listed", "plugins"),
    ],
)
def test_a_file_is_given_to_the_test_that_used_it(seen, test, kind, path):
    assert path in getattr(seen(*test), kind)
    assert path not in getattr(seen("test_nothing"), kind)


@pytest.mark.parametrize("test", ["test_isolated_child", "test_other_program"])
def test_a_child_that_cannot_be_watched_has_escaped(seen, test):
    assert seen(test).escaped
    assert not seen("test_last").escaped


def test_an_installed_copy_stands_for_its_original_only_while_they_are_alike(tmp_path):
    files = {"src/a.py": "def f(): ...\n", "src/b.py": "def f(): ...\n"}
    files |= {f"test_{name}.py": f"import {name}\ndef test(): {name}.f()\n" for name in "ab"}
    installed = tmp_path / "site-packages"
    installed.mkdir()
    (installed / "a.py").write_text(files["src/a.py"])
    (installed / "b.py").write_text("def f(): return 'older'\n")
    observed = observe(tmp_path, files, *PYTEST, more_path=[installed])
    assert "src/a.py::f" in reach(observed, "test_a.py", "test").functions
    assert not reach(observed, "test_a.py", "test").escaped
    assert reach(observed, "test_b.py", "test").escaped


def test_generated_code_in_the_repository_is_reported_and_an_environment_there_is_not(tmp_path):
    packages = tmp_path / "project/.venv/lib/python/site-packages"
    packages.mkdir(parents=True)
    (packages / "library.py").write_text("")
    (tmp_path / "project/built.py").write_text("")
    files = {"test_a.py": "import built, library\ndef test(): pass\n"}
    observed = observe(tmp_path, files, *PYTEST, "test_a.py", more_path=[packages])
    assert reach(observed, "test_a.py", "test").loaded == {"test_a.py", "built.py"}


def test_a_launcher_that_becomes_pytest_counts_only_with_its_code_in_the_repository(tmp_path):
    launcher = f"""import os, subprocess, sys, lib
lib.prepare()
subprocess.run(["true"])
subprocess.run([sys.executable, "-c", ""])
os.execv(sys.executable, [sys.executable, *{PYTEST}])
"""
    tests = "import subprocess, sys\ndef test_a(): pass\ndef test_b(): subprocess.run([sys.executable, '-Ic', ''])\n"
    observed = observe(tmp_path, {"go.py": launcher, "lib.py": "def prepare(): ...\n", "test_a.py": tests}, "go.py")
    assert reach(observed, "test_a.py", "test_a").functions == {"lib.py::prepare", "test_a.py::test_a"}
    assert not reach(observed, "test_a.py", "test_a").escaped
    assert reach(observed, "test_a.py", "test_b").escaped


def test_what_a_library_read_for_one_test_counts_for_all(tmp_path):
    library = tmp_path / "site-packages"
    library.mkdir()
    (library / "engine.py").write_text("import functools\n@functools.cache\ndef load(name): return open(name).read()\n")
    tests = "import engine\ndef test_a(): engine.load('PAGE.html'.lower())\ndef test_b(): test_a()\n"
    observed = observe(tmp_path, {"page.html": "", "test_a.py": tests}, *PYTEST, more_path=[library])
    assert "page.html" in reach(observed, "test_a.py", "test_b").opened


UNITTEST = """
import unittest, evidence_site_observer as observer, sys
class Result(unittest.TextTestResult):
    def startTest(self, test): observer.enter_test(sys.modules[test.__module__].__file__, test._testMethodName)
    def stopTest(self, test): observer.leave()
observer.start_collection()
unittest.TextTestRunner(resultclass=Result).run(unittest.defaultTestLoader.discover("."))
"""


def test_under_unittest_a_class_fixture_counts_for_its_file(tmp_path):
    case = "import unittest, lib\nclass A(unittest.TestCase):\n    def test_a(self): pass\n    def test_b(self): pass\n"
    files = {"lib.py": "def prepare(): ...\n", "test_1.py": case, "test_2.py": case, "test_3.py": case}
    files["test_3.py"] += "    @classmethod\n    def setUpClass(cls): lib.prepare()\n"
    observed = observe(tmp_path, files, "-c", UNITTEST)
    assert "lib.py::prepare" in reach(observed, "test_3.py", "test_b").functions
    assert reach(observed, "test_1.py", "test_b").loaded == {"lib.py", "test_1.py"}


def test_no_test_can_tell_from_the_loaded_modules_or_the_trace_hook(tmp_path):
    check = "import sys; assert not {'json', 'opcode', 'typing', 're'} & set(sys.modules); assert not sys.gettrace()"
    test = f"import subprocess, sys\ndef test(): subprocess.run([sys.executable, '-c', {check!r}], check=True)\n"
    assert not reach(observe(tmp_path, {"test_a.py": test}, *PYTEST), "test_a.py", "test").escaped


@pytest.mark.parametrize(
    ("log", "cause"), [(None, "not loaded"), (b"shared\0f7\n", "damaged"), (b"broken\0Oops\n", "Oops")]
)
def test_logs_that_cannot_be_trusted_give_no_reach(tmp_path, log, cause):
    if log:
        (tmp_path / "1-2.log").write_bytes(log)
    with pytest.raises(ObserverFailed, match=cause):
        python.read(tmp_path, tmp_path)
