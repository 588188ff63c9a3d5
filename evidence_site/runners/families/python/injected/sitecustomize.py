"""The start-up hook of every Python process in a run. It loads our reporter as soon as the test tool is imported."""

from __future__ import annotations

import atexit
import importlib
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(__file__)
# "MODULE:REPORTER:VARIABLE". The reporter takes it out of the environment, so that no test passes it on.
REPORTER = "EVIDENCE_SITE_REPORTER"
# Set from then on, which tells the tests' processes from those of tox or pip.
TESTING = "EVIDENCE_SITE_TESTING"

WORKERS = "EVIDENCE_SITE_WORKERS"


class AfterImport:
    """An import hook that waits for the test tool's module to be imported, and then loads our reporter."""

    def __init__(self, module: str, reporter: str, variable: str) -> None:
        self.module, self.reporter, self.variable = module, reporter, variable

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != self.module:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
        if spec is not None:
            load = spec.loader.exec_module

            def load_both(module: Any) -> None:
                del spec.loader.exec_module
                # Not before, as `python -m` looks a package up once without loading it.
                sys.meta_path.remove(self)
                load(module)
                self.attach()

            spec.loader.exec_module = load_both
        return spec

    def attach(self) -> None:
        """Load the reporter, either by importing it or by naming it in the tool's variable for plugins."""
        os.environ[TESTING] = FOLDER
        if self.variable:
            os.environ[self.variable] = ",".join(filter(None, [os.environ.get(self.variable), self.reporter]))
        else:
            importlib.import_module(self.reporter)


def note_imports() -> None:
    """At exit, save the list of imported modules, if this process ran tests or was started by one."""
    if os.environ.get(TESTING) == FOLDER:
        importlib.import_module("evidence_site_launch").note_imports()


def run_the_projects_own() -> None:
    """Run the project's own `sitecustomize` module, which this one hides on the import path.

    A copy of this module from an enclosing evidence-site run is passed over.
    """
    ours = os.path.basename(FOLDER)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [p for p in sys.path if not p.endswith(ours)])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if os.environ.get("EVIDENCE_SITE_COPY"):
    importlib.import_module("evidence_site_challenge").start()
if os.environ.get(REPORTER):
    sys.meta_path.insert(0, AfterImport(*os.environ[REPORTER].split(":")))
if os.environ.get(WORKERS) and "from multiprocessing" in " ".join(getattr(sys, "orig_argv", ())):
    sys.meta_path.insert(0, AfterImport("unittest", os.environ[WORKERS], ""))
else:
    os.environ.pop(WORKERS, None)
# Our modules lie in the run's own folder, where their bytecode saves each child process from compiling them again.
writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, False
# Imported now, because a test may replace `sys.path`.
importlib.import_module("evidence_site_launch")
atexit.register(note_imports)
if os.path.isdir(os.path.join(FOLDER, "evidence_site_observer")) and sys.version_info >= (3, 9):
    try:
        importlib.import_module("evidence_site_observer").start()
    except Exception:  # It then leaves no log, which `run` reports.
        pass
sys.dont_write_bytecode = writes_none
run_the_projects_own()
