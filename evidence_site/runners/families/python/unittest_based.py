"""What the runners of `unittest.TestCase` share."""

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
    tests = ("**/test*.py",)
    support = ("**/runtests.py",)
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
        """None in a project that mentions pytest, which runs these tests as well and may have others."""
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
    """The script with which a Django project runs its tests."""
    return next((name for name in _SCRIPTS if "django" in root.text(name)), None)


def import_root(path: str, runner: Runner, sources: Snapshot) -> str:
    """The nearest folder above a file that is no package."""
    folder = posixpath.dirname(path) or ROOT
    while folder != runner.root and f"{folder}/__init__.py" in sources.files:
        folder = posixpath.dirname(folder) or ROOT
    return folder


def label_of(path: str, case: str, folder: str) -> str:
    """The dotted name by which the loader knows a file, a class or a test."""
    module = posixpath.relpath(path, folder).removesuffix(".py").replace("/", ".")
    return ".".join(filter(None, [module, *case.partition("[")[0].split("::")]))
