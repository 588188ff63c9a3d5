import gc
import inspect
import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from evidence_site.runners.pipeline import launching
from tests.support import Repo, lockout_project

_NO_PARAMETERS = SimpleNamespace(params={})
_AMBIENT = ("GITHUB_", "GH_", "GITLAB_", "CI_", "GIT_", "RUNNER_", "ACTIONS_", "PYTEST_", "COV_")
_AMBIENT += ("JENKINS_", "CIRCLE", "BUILDKITE", "TF_BUILD", "EVIDENCE_SITE_RUN_URL")
_AMBIENT_NAMES = ("CI", "VIRTUAL_ENV", "NO_COLOR", "FORCE_COLOR", "PYTHONPATH")


def pytest_configure():
    """A job that a shell starts in the background ignores Ctrl-C, and so would the programs that tests interrupt."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Most commands run in this process, where each collection of garbage would walk every test."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True, scope="session")
def clean_environment(tmp_path_factory):
    """No CI variable, token or git setting of the machine reaches a test."""
    settings = tmp_path_factory.mktemp("settings")
    (settings / "gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        '[protocol "file"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n'
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if (name.startswith(_AMBIENT) and name != "PYTEST_CURRENT_TEST") or name in _AMBIENT_NAMES:
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(settings / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("XDG_CONFIG_HOME", str(settings))
        patch.setenv("GH_CONFIG_DIR", str(settings))
        # The scratch projects' pytest is ours, without the plugins that only slow its start.
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield


@pytest.fixture(autouse=True, scope="session")
def each_version_is_asked_once():
    """Every run starts its runner a second time to ask, and hundreds of runs use the same few."""
    ask, known = launching.toolchain, {}

    def toolchain(launch):
        program = [os.path.realpath(shutil.which(word) or word) for word in launching._version_words(launch)[:1]]
        key = (launch.runner.preset.command, *program)
        if key not in known:
            known[key] = ask(launch)
        return known[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launching, "toolchain", toolchain)
        yield


def pytest_terminal_summary(terminalreporter, config):
    """Repeat the seed beside the failures. pytest-randomly prints it in the header, which `--quiet` leaves out."""
    if isinstance(seed := config.getoption("randomly_seed", None), int):
        terminalreporter.write_line(f"The tests ran in random order. To repeat it: --randomly-seed={seed}")


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("posix"):
        pytest.skip("it needs a POSIX system")


def pytest_collection_modifyitems(items):
    """`make quick` takes the tests that ask for no fixture of ours, and so for no repository, server or browser."""
    for item in items:
        asked = (
            inspect.signature(item.function).parameters.keys() - getattr(item, "callspec", _NO_PARAMETERS).params.keys()
        )
        if not (asked & set(item.fixturenames)) - {"monkeypatch", "capsys"}:
            item.add_marker(pytest.mark.quick)


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def project(repo):
    """A committed pytest project with the one claim `lockout`, and nothing recorded."""
    return lockout_project(repo)


@pytest.fixture
def proven(project):
    """The same, with `lockout` proven and the ledger committed."""
    project.record_junit()
    project.commit()
    return project
