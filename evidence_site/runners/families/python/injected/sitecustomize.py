"""Starts with each Python process of a run, however that was started, and loads the reporter along with its runner."""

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
    """A finder that lets the others find the runner's module, and loads the reporter once that is loaded."""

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
        os.environ[TESTING] = FOLDER
        if self.variable:
            os.environ[self.variable] = ",".join(filter(None, [os.environ.get(self.variable), self.reporter]))
        else:
            importlib.import_module(self.reporter)


def note_imports() -> None:
    if os.environ.get(TESTING) == FOLDER:
        importlib.import_module("evidence_site_launch").note_imports()


def run_the_projects_own() -> None:
    """Ours hides it. Another of ours, from a run around this one, is not the project's."""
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
