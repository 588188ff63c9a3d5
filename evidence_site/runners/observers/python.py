"""Set up the Python dependency tracer for one test run, and read its results afterwards."""

import posixpath
import shutil
from collections.abc import Iterable
from pathlib import Path

from evidence_site.model.observed import Observed
from evidence_site.runners.observers import evidence_site_observer
from evidence_site.runners.observers.evidence_site_observer import journal
from evidence_site.runners.observers.logs import read_logs
from evidence_site.runners.observers.uses import DependencyGraph

PYTEST_PLUGIN = "evidence_site_observer.pytest_hooks"
_TRACKED = "tracked"


def install(import_folder: Path) -> None:
    """Copy the tracer's package into a folder on the tests' PYTHONPATH.

    It stays idle without the environment variables that `prepare` returns.
    """
    [package] = evidence_site_observer.__path__
    ignored = shutil.ignore_patterns("__pycache__", "*.toml")
    shutil.copytree(package, import_folder / Path(package).name, ignore=ignored, dirs_exist_ok=True)


def prepare(log_folder: Path, root: Path, tracked: Iterable[str], test_side: Iterable[str] = ()) -> dict[str, str]:
    """Write the tracer's settings into its log folder, and return the environment variables that turn it on.

    `tracked` lists the repository's files, and `test_side` those of them that are tests or their helpers.
    """
    tracked = list(tracked)
    log_folder.mkdir(parents=True, exist_ok=True)
    lists = {
        journal.SETTINGS: [str(root.resolve()), *_importable(tracked)],
        journal.TEST_SIDE: list(test_side),
        _TRACKED: tracked,
    }
    for name, paths in lists.items():
        (log_folder / name).write_bytes(journal.SEPARATOR.join(paths).encode("utf-8", "surrogatepass"))
    return {journal.FOLDER_VARIABLE: str(log_folder.resolve())}


def read(log_folder: Path, root: Path) -> Observed:
    """Return what each test used, from the tracer's logs. Raise `ObserverFailed` if they cannot be trusted."""
    logs = read_logs(log_folder)
    tracked = (log_folder / _TRACKED).read_bytes().decode("utf-8", "surrogatepass").split(journal.SEPARATOR)
    return DependencyGraph(logs, root.resolve(), tracked).observed()


def _importable(tracked: Iterable[str]) -> list[str]:
    """Return the packages and modules that installing the project may copy into site-packages.

    Those are the top-level packages, and whatever lies in the root or in a `src` folder.
    """
    modules = [path for path in tracked if path.endswith(".py")]
    packages = {posixpath.dirname(path) for path in modules if posixpath.basename(path) == "__init__.py"}
    found = {package for package in packages if package and posixpath.dirname(package) not in packages - {""}}
    for path in modules:
        above, source_folder, below = f"/{path}".rpartition("/src/")
        found.add((above + source_folder)[1:] + below.lstrip("/").partition("/")[0])
    # Of two with one name the later counts, and a test's sample project is deeper than the real one.
    return sorted(found, key=lambda path: (-path.count("/"), path))
