"""`run` with the real pytest."""

import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from tests.support import LOCKOUT, claim

FILE = "tests/test_it.py"
THREE = "import os, pytest\ndef test_a(): pass\ndef test_b(): {}\ndef test_c(): pass\n"


def with_tests(repo, source, *cases, files=None):
    """Claims `file` on the whole file, and one named after each case."""
    repo.claims(claim("file", test=FILE), *(claim(c.replace("::", "."), test=f"{FILE}::{c}") for c in cases))
    repo.commit({FILE: source, **(files or {})})
    return repo


def test_a_green_run_proves_and_leaves_only_the_ledger(project):
    record = project.ask("run")
    assert project.state() == "proven"
    assert project.git("status", "--porcelain", "--ignored") == "?? .evidence/"
    assert record["provenance"][0]["toolchain"] == {
        "name": "pytest",
        "version": pytest.__version__,
        "source": "measured",
    }


def test_outcomes(project):
    source = """
import pytest
@pytest.fixture
def broken_teardown():
    yield
    raise OSError
def test_pass(): pass
def test_passing_too(): assert False, "captured-secret"
@pytest.mark.skip(reason="needs a GPU")
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.xfail
def test_xpass(): pass
@pytest.mark.xfail(strict=True)
def test_strict(): pass
def test_teardown(broken_teardown): pass
@pytest.mark.parametrize("n", [1, pytest.param(2, marks=pytest.mark.skip), "x::y"])
def test_some(n): pass
def test_subtests(subtests):
    with subtests.test(): assert False
def test_skipped_subtests(subtests):
    with subtests.test(): pytest.skip()
class TestGroup:
    def test_inner(self): pass
"""
    states = {"test_pass": "proven", "test_skip": "not_run", "test_xfail": "not_run", "test_xpass": "not_run"}
    states |= {"test_strict": "failing", "test_teardown": "failing", "test_subtests": "failing"}
    states |= {"test_some": "not_run", "TestGroup": "proven", "test_skipped_subtests": "not_run"}
    with_tests(project, source, *states).cli("run", expect=10)
    assert project.states() == {"file": "failing", **states}
    assert project.rows()[f"pytest:{FILE}::test_some"]["counts"] == {"passed": 2, "failed": 0, "skipped": 1}
    assert "needs a GPU" in project.verdict("test_skip")["detail"]
    assert "captured-secret" not in project.read(".evidence/ledger.json")


@pytest.mark.parametrize(
    "arguments",
    [
        ("-k", "test_a"),
        ("-o", "python_functions=test_a"),
        ("--doctest-modules", FILE, "-k", "test_a"),
        (f"{FILE}::test_a",),
        (FILE, "--deselect", f"{FILE}::test_b", "-k", "not test_c"),
    ],
)
def test_a_filtered_run_proves_its_cases_and_not_the_file(project, arguments):
    with_tests(project, THREE.format("assert False"), "test_a", "test_b").cli("run", "--", *arguments)
    assert project.states() == {"file": "not_run", "test_a": "proven", "test_b": "not_run"}
    assert "partial" in project.verdict("file")["detail"]


def test_a_selection_inside_a_class_or_among_parameters(project):
    source = """
import pytest
class TestOne:
    @pytest.mark.parametrize("n", list(map(str, range(2))))
    def test_a(self, n): pass
class TestTwo:
    def test_b(self): pass
"""
    with_tests(project, source, "TestOne::test_a", "TestTwo")
    project.cli("run", "--", f"{FILE}::TestOne::test_a[0]", f"{FILE}::TestTwo")
    assert project.states() == {"file": "not_run", "TestOne.test_a": "not_run", "TestTwo": "proven"}
    project.cli("run", "--", f"{FILE}::TestOne")
    assert project.states() == {"file": "not_run", "TestOne.test_a": "proven", "TestTwo": "proven"}


@pytest.mark.parametrize(
    ("ending", "states"),
    [
        ("os._exit(0)", ["failing", "failing", "failing"]),
        ("raise KeyboardInterrupt", ["failing", "failing", "failing"]),
        ("pytest.exit('enough', returncode=0)", ["not_run", "proven", "not_run"]),
    ],
)
def test_a_run_that_ends_early(project, ending, states):
    with_tests(project, THREE.format(ending), "test_a", "test_c").cli("run", expect=None)
    assert list(project.states().values()) == states


def test_a_crash_does_not_leave_an_older_green_standing(proven):
    proven.commit({"conftest.py": "import os\nos._exit(0)\n"})
    assert proven.state() == "inputs_unchanged"
    proven.cli("run", "--out", proven.outside / "results", expect=10)
    proven.cli("collect", "--out", proven.outside / "artifact", proven.outside / "results")
    assert (
        proven.ask("check", "--strict", "--from", proven.outside / "artifact", expect=10)["report"]["totals"]["failing"]
        == 1
    )
    assert "before our reporter saw any test" in proven.cli("run", expect=10).out
    assert proven.state() == "failing"


@pytest.mark.parametrize(("arguments", "state"), [(("-q", FILE), "inputs_unchanged"), (("-k", "src"), "failing")])
def test_a_crash_blames_only_the_tests_it_was_to_run(proven, arguments, state):
    proven.claims(claim(), claim("file", test=FILE))
    proven.commit({FILE: "import os\nos._exit(3)\n"})
    proven.cli("run", "--", *arguments, expect=10)
    assert proven.states() == {"lockout": state, "file": "failing"}


@pytest.mark.parametrize(
    ("arguments", "code"), [(("--setup-only",), 0), (("--collect-only",), 0), (("-k", "no_such"), 10)]
)
def test_a_run_in_which_nothing_ran_changes_no_row(project, arguments, code):
    project.cli("run", "--", *arguments, expect=code)
    assert project.rows() == {}


def test_files_that_do_not_load_or_skip_themselves(project):
    skipped = "import pytest\npytest.importorskip('no_such_module')\ndef test_a(): pass\n"
    project.claims(
        claim(), claim("broken", test=f"{FILE}::test_a"), claim("skipped", test="tests/test_skip.py::test_a")
    )
    project.commit({FILE: "import no_such_module\ndef test_a(): pass\n", "tests/test_skip.py": skipped})
    project.cli("run", expect=10)
    assert project.states() == {"lockout": "proven", "broken": "failing", "skipped": "not_run"}
    assert "no_such_module" in project.verdict("skipped")["detail"]


def test_a_failing_exit_with_no_failure_is_an_error(project):
    project.commit({"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"})
    project.cli("run", expect=10)
    assert project.rows()[f"pytest:{LOCKOUT}"]["outcome"] == "error"


def test_a_coverage_floor_is_not_about_tests(project):
    project.commit({"src/unused.py": "x = 1\n", ".gitignore": ".coverage\n"})
    project.cli("run", "--", "-p", "pytest_cov", "--cov=src", "--cov-fail-under=100")
    assert project.state() == "proven"


def test_a_pass_on_retry_is_flaky(project):
    source = "tries = []\ndef test_a():\n    tries.append(1)\n    assert len(tries) > 1\ndef test_b(): pass\n"
    with_tests(project, source, "test_a", "test_b").cli("run", "--", "-p", "rerunfailures", "--reruns", "1")
    assert [(claim["state"], claim["flaky"]) for claim in project.ask("show")["claims"]] == [
        ("proven", True), ("proven", True), ("proven", False)
    ]  # fmt: skip
    assert "[flaky]" in project.cli("show").out


def test_xdist(project):
    with_tests(project, THREE.format("os._exit(1)"), "test_a", "test_b")
    parallel = ("run", "--", "-p", "xdist", "-n", "1", "--dist", "loadgroup")
    project.cli(*parallel, "-k", "not test_b")
    assert project.states() == {"file": "not_run", "test_a": "proven", "test_b": "not_run"}
    project.cli(*parallel[:-2], expect=10)
    assert project.states() == {"file": "failing", "test_a": "proven", "test_b": "failing"}


class TestMeasuring:
    def test_new_untracked_files_are_outputs_and_not_dirt(self, project):
        stamp = with_tests(project, THREE.format("open('out.log', 'w').close()")).ask("run")["provenance"][0]
        assert (stamp["working_tree"], stamp["outputs"]) == ("clean", ["out.log"])

    def test_an_edit_during_the_run_is_dirt(self, project):
        stamp = with_tests(project, THREE.format("open('docs/security.md', 'w').close()")).ask("run")["provenance"][0]
        assert (stamp["working_tree"], stamp["dirty"]) == ("dirty", ["docs/security.md"])

    def test_dirt_that_the_run_removes_still_counts(self, project):
        with_tests(project, THREE.format("os.remove('scratch')")).write("scratch", "")
        assert project.ask("run")["working_tree"] == "dirty"

    def test_a_moved_head_is_refused(self, project):
        with_tests(project, THREE.format("os.system('git commit --quiet --allow-empty --message moved')"))
        assert "The checked-out commit changed" in project.cli("run", expect=10).err
        assert project.rows() == {}

    def test_uncommitted_inputs_are_named_first(self, project):
        project.write("src/auth.py", "LIMIT = 5  # edited\n")
        assert (
            "(src/auth.py), so this run cannot prove those claims. Commit them, then run again"
            in project.cli("run").err
        )
        assert project.state() == "stale"


def test_needed_runs_only_what_is_not_current(project):
    project.claims(claim("a", test=f"{FILE}::test_a"), claim("b", test=f"{FILE}::test_c", implementation="src/b.py"))
    project.commit({FILE: THREE.format("assert False"), "src/b.py": ""})
    project.cli("run", "--needed")
    project.commit({"src/b.py": "changed = True"})
    assert f"Left out 1 test, whose results still apply: pytest:{FILE}::test_a" in project.cli("run", "--needed").err
    assert project.states() == {"a": "inputs_unchanged", "b": "proven"}
    assert "Nothing needs a run" in project.cli("run", "--needed").err


@pytest.mark.parametrize("folder", ["sub dir", "[id]"])
@pytest.mark.posix
def test_needed_and_the_rerun_command_run_exactly_their_case(project, folder):
    source = "import pytest\n@pytest.mark.parametrize('n', [\"a 'b' [c] $d\", 'e'])\ndef test_a(n): assert n != 'e'\n"
    project.claims(claim(test=f"tests/{folder}/test_it.py::test_a[a 'b' [c] $d]"))
    project.commit({f"tests/{folder}/test_it.py": source})
    project.cli("run", "--needed")
    assert project.state() == "proven"
    done = subprocess.run(
        ["sh", "-c", project.verdict()["reproduce"]], cwd=project.root, capture_output=True, text=True
    )
    assert " 1 passed in " in done.stdout


@pytest.mark.posix
def test_a_runner_with_its_own_root_and_environment(repo):
    repo.claims(claim(source=None, implementation="api/app.py", test="api/tests/test_app.py::test_env"))
    wrapper = repo.write("api/.venv/bin/pytest", f'#!/bin/sh\nOWN=1 exec "{sys.executable}" -m pytest "$@"\n')
    wrapper.chmod(0o755)
    test = "import os\ndef test_env(): assert os.environ['OWN'] and os.path.exists('app.py')\n"
    repo.commit(
        {
            "evidence.toml": '[runners.api]\npreset = "pytest"\nroot = "api"\n',
            "api/app.py": "",
            "api/tests/test_app.py": test,
        }
    )
    repo.cli("run")
    assert (repo.state(), repo.verdict()["test"]) == ("proven", "api:api/tests/test_app.py::test_env")


def test_a_named_test_that_pytest_never_collects_is_pointed_out(project):
    with_tests(project, THREE.format("pass"), files={"conftest.py": f"collect_ignore = ['{FILE}']\n"})
    assert f"no result for 1 named test: pytest:{FILE}." in project.cli("run").err


def test_two_runners_with_one_root_each_run_their_own_tests(project):
    config = '[runners.pytest]\ntests = ["tests/"]\n[runners.slow]\npreset = "pytest"\ntests = ["slow/test_*.py"]\n'
    project.claims(claim(), claim("slow", test="slow/test_it.py"))
    project.write("pytest.ini", "[pytest]\npythonpath = src\ntestpaths = tests\n")
    project.commit({"evidence.toml": config, "slow/test_it.py": THREE.format("pass")})
    assert project.ask("run")["dropped"] == []
    assert project.states() == {"lockout": "proven", "slow": "proven"}


def test_a_runner_that_is_not_installed_changes_no_row(proven):
    before = proven.rows()
    proven.commit({"evidence.toml": '[runners.pytest]\ncommand = ["no-such-pytest"]\n'})
    assert "not installed" in proven.cli("run", expect=12).err
    assert proven.rows() == before


@pytest.mark.posix
class TestStopping:
    HANGS = """
import os, subprocess, time
def test_a():
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    with open(os.environ["PIDS"] + ".part", "w") as pids:
        pids.write(f"{os.getpid()} {child.pid}")
    os.rename(pids.name, os.environ["PIDS"])
    time.sleep(600)
"""

    def started(self, project, *options):
        pids = project.outside / "pids"
        # Tests started in a shell's background inherit an ignored Ctrl-C.
        as_on_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with_tests(project, self.HANGS, "test_a")
        process = project.spawn("run", *options, env={"PIDS": str(pids)}, preexec_fn=as_on_a_terminal)
        while not pids.exists():
            assert process.poll() is None, process.communicate()
            time.sleep(0.05)
        return process, [psutil.Process(int(pid)) for pid in pids.read_text().split()]

    def assert_ended(self, processes):
        assert not [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]

    @pytest.mark.parametrize("number", [2, 15], ids=["ctrl-c", "terminate"])
    def test_an_interrupt_ends_the_children_and_records_nothing(self, project, number):
        process, family = self.started(project)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
        assert (process.returncode, project.rows()) == (130, {})
        self.assert_ended(family)

    def test_a_timeout_ends_the_children_and_proves_nothing(self, project):
        process, family = self.started(project, "--timeout", "6")
        process.communicate()
        assert (process.returncode, set(project.outcomes().values())) == (10, {"timeout"})
        self.assert_ended(family)
