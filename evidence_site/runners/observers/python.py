"""Sets the Python observer up for one job, and turns its logs into what each test used."""

import posixpath
import shutil
from collections.abc import Iterable
from pathlib import Path

from evidence_site.model.observed import Observed
from evidence_site.runners.observers import evidence_site_observer
from evidence_site.runners.observers.evidence_site_observer import journal
from evidence_site.runners.observers.logs import read_logs
from evidence_site.runners.observers.uses import Uses

PYTEST_PLUGIN = "evidence_site_observer.pytest_hooks"
_TRACKED = "tracked"


def install(import_folder: Path) -> None:
    """Into a folder that is on the tests' `PYTHONPATH`. It stays idle without the variables from `prepare`."""
    [package] = evidence_site_observer.__path__
    ignored = shutil.ignore_patterns("__pycache__", "*.toml")
    shutil.copytree(package, import_folder / Path(package).name, ignore=ignored, dirs_exist_ok=True)


def prepare(log_folder: Path, root: Path, tracked: Iterable[str], test_side: Iterable[str] = ()) -> dict[str, str]:
    """Returns the environment variables that switch it on."""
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
    """Raises `ObserverFailed`, with the cause, if nothing can be trusted."""
    logs = read_logs(log_folder)
    tracked = (log_folder / _TRACKED).read_bytes().decode("utf-8", "surrogatepass").split(journal.SEPARATOR)
    return Uses(logs, root.resolve(), tracked).observed()


def _importable(tracked: Iterable[str]) -> list[str]:
    """What installing the project may copy: each top-level package, and whatever is in the root or a `src` folder."""
    modules = [path for path in tracked if path.endswith(".py")]
    packages = {posixpath.dirname(path) for path in modules if posixpath.basename(path) == "__init__.py"}
    found = {package for package in packages if package and posixpath.dirname(package) not in packages - {""}}
    for path in modules:
        above, source_folder, below = f"/{path}".rpartition("/src/")
        found.add((above + source_folder)[1:] + below.lstrip("/").partition("/")[0])
    # Of two with one name the later counts, and a test's sample project is deeper than the real one.
    return sorted(found, key=lambda path: (-path.count("/"), path))
