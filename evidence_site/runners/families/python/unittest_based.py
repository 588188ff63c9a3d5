"""The base for the test tools that run `unittest.TestCase` classes: unittest itself, and Django."""

import posixpath
from pathlib import Path

from evidence_site.model.paths import ROOT
from evidence_site.runners.api import Expected, Folder, Runner, Snapshot
from evidence_site.runners.families.python import PythonRunner
from evidence_site.runners.families.python.declarations import Settings, certain_names, declarations

_SCRIPTS = ("manage.py", "runtests.py", "run_tests.py", "tests/runtests.py", "tests/manage.py")
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", "**/conftest.py")
_LISTING_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "tox.*", "noxfile.py", "Pipfile", "*requirements*")


class UnittestBased(PythonRunner):
    """A base class for test-runner adapters that report through our patch of the `unittest` module."""

    tests = ("**/test*.py",)
    support = (*PythonRunner.support, "**/runtests.py")
    formats = ("cases",)
    module = "unittest"
    plugin = Path(__file__).with_name("evidence_site_unittest.py")
    filter_options: tuple[str, ...] = ("-k",)

    def declared(self, runner: Runner, path: str, sources: Snapshot) -> list[Expected] | None:
        found = declarations(Settings(), path, sources)
        return None if found is None else [declaration.expected for declaration in found.values()]

    def certain_names(self, runner: Runner, path: str, sources: Snapshot) -> list[str] | None:
        return certain_names(Settings(), path, sources)

    def files_written_for_it(self, root: Folder) -> list[str]:
        """Return a project's test files if they are written for unittest, or else no files.

        A project that mentions pytest gets none, because pytest runs these tests as well and may have others.
        """
        files = root.matching(self.tests[0])
        texts = {path: root.sources.read(path) or b"" for path in files}
        folders = {root, Folder(ROOT, root.sources)}
        listed = (path for folder in folders for name in _LISTING_FILES for path in folder.matching(name))
        listings = (root.sources.read(path) or b"" for path in listed)
        if any(map(root.has, _PYTEST_FILES)) or any(b"pytest" in text for text in (*listings, *texts.values())):
            return []
        if any(text.startswith(b"def test") or b"\ndef test" in text for text in texts.values()):
            return []
        return files if any(b"TestCase" in text for text in texts.values()) else []


def django_script(root: Folder) -> str | None:
    """Return the script with which a Django project runs its tests, such as `manage.py`, or None."""
    return next((name for name in _SCRIPTS if "django" in root.text(name)), None)


def import_root(path: str, runner: Runner, sources: Snapshot) -> str:
    """Return the folder from which a Python file is imported: the nearest one above it that is no package."""
    folder = posixpath.dirname(path) or ROOT
    while folder != runner.root and f"{folder}/__init__.py" in sources.files:
        folder = posixpath.dirname(folder) or ROOT
    return folder


def label_of(path: str, case: str, folder: str) -> str:
    """Return unittest's dotted name for a file, class or test, such as `tests.test_a.A.test_b`, from `folder`."""
    module = posixpath.relpath(path, folder).removesuffix(".py").replace("/", ".")
    return ".".join(filter(None, [module, *case.partition("[")[0].split("::")]))
