"""Tells from a source file's name and text whether it may be a test helper, and which files hide another's module."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from evidence_site.project.checkout import Snapshot
from evidence_site.project.manifests import settings_in
from evidence_site.runners.runner import Runner

SCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
SOURCE_SUFFIXES = (".py", ".go", *SCRIPT_SUFFIXES)

_HELPER_NAME = re.compile(
    r"(?:^|[/_.-])(?:helpers?|fixtures?|asserts?|assertions?|matchers?|mocks?|stubs?|fakes?)(?:[/_.-]|$)", re.IGNORECASE
)
_PYTHON_TEST_LIBRARY = re.compile(
    rb"^[ \t]*(?:from|import)[ \t]+(?:[\w.]+,[ \t]*)*"
    rb"(?:_?pytest|unittest|mock|hypothesis|hamcrest|assertpy|testtools|(?:numpy|pandas)\.testing|django\.test)\b",
    re.MULTILINE,
)
_SCRIPT_TEST_LIBRARY = re.compile(
    rb"""\b(?:from|import|require)\s*\(?\s*["'](?:(?:node|bun):test|vitest|mocha|chai|should|expect|sinon|ava|tape?|uvu"""
    rb"""|supertest|fast-check|@jest|@playwright/test|@testing-library)["'/]"""
)
_GO_TEST_LIBRARY = re.compile(rb'^\s*(?:import\s+)?(?:[\w.]+\s+)?"(?:testing"|[\w./]+/testify/)', re.MULTILINE)
# Products use Node's own assertions too, so this says no more than a helper's name does.
_NODE_ASSERT = re.compile(rb"""\b(?:from|require)\s*\(?\s*["'](?:node:)?assert["'/]""")
# By manifest, the keys that name what a project ships.
_SHIPPED = {
    "package.json": ("main", "module", "browser", "exports", "bin", "files"),
    "pyproject.toml": (
        *("project.name", "project.*scripts", "project.entry-points"),
        *("tool.setuptools", "tool.flit", "tool.hatch.build", "tool.poetry.name", "tool.poetry.packages"),
    ),
    "setup.cfg": ("metadata.name", "options*"),
}


def imports_test_library(path: str, source: bytes) -> bool:
    """Return whether a source file imports a test framework, or a library that only tests use."""
    if path.endswith(".py"):
        return bool(_PYTHON_TEST_LIBRARY.search(source))
    return bool((_GO_TEST_LIBRARY if path.endswith(".go") else _SCRIPT_TEST_LIBRARY).search(source))


def looks_like_helper(snapshot: Snapshot, path: str) -> bool:
    """Return whether a source file is named like a test helper, or imports a test or assertion library.

    This reads the one file only. `CodeFiles.is_helper` decides, by who imports it.
    """
    if not path.endswith(SOURCE_SUFFIXES) or path not in snapshot.files:
        return False
    if _HELPER_NAME.search(path):
        return True
    source = snapshot.read(path) or b""
    return imports_test_library(path, source) or bool(_NODE_ASSERT.search(source))


def shipped_names(snapshot: Snapshot, root: str) -> set[str]:
    """Return the words with which the manifests in the folder `root` name the modules that a project ships."""
    texts = []
    for name in (*_SHIPPED, "setup.py"):
        path = posixpath.normpath(posixpath.join(root, name))
        if data := snapshot.read(path):
            texts.append(str(settings_in(path, data, _SHIPPED[name])) if name in _SHIPPED else str(data))
    return set(re.findall(r"\w+", " ".join(texts).replace("-", "_")))


def module_path(path: str) -> str:
    """Return a source file's path as an import names it: with no suffix, and as its folder if it stands for that."""
    stem = posixpath.splitext(path)[0] if path.endswith(SOURCE_SUFFIXES) else path
    return stem.removesuffix("/__init__").removesuffix("/index")


class TestModules:
    """The names by which tests import the `paths` of a revision's test side. It finds the other files that an import of
    such a name could load, as it loads `helpers/__init__.py` in place of `helpers.py`.
    """

    def __init__(self, snapshot: Snapshot, runner: Runner, paths: Iterable[str]) -> None:
        self._runner = runner
        self._names: set[tuple[str, str]] = set()
        for path in paths:
            self._names.update(_import_names(path))
            if path.endswith(".py"):
                self._names.update(("python", runner.from_root(name)) for name in _top_level_names(snapshot, path))

    def is_shadowed_by(self, path: str) -> bool:
        """Return whether a file that is not on the test side has the import name of one that is."""
        local = self._runner.local(path)
        names = [*_import_names(path)]
        if local.startswith("src/") and path.endswith(".py"):
            names += _import_names(self._runner.from_root(local.removeprefix("src/")))
        return not self._names.isdisjoint(names)


def _import_names(path: str) -> Iterator[tuple[str, str]]:
    """Yield the language that can import a file, with the path by which it does."""
    folder, name = posixpath.split(path)
    if path.endswith((".py", ".pyc", ".so", ".pyd")):
        yield "python", posixpath.join(folder, name.partition(".")[0]).removesuffix("/__init__")
    elif name == "package.json":
        yield "script", folder
    elif path.endswith((*SCRIPT_SUFFIXES, ".json", ".node")) or "." not in name:
        yield "script", posixpath.splitext(path)[0].removesuffix("/index")


def _top_level_names(snapshot: Snapshot, path: str) -> Iterator[str]:
    """Yield the names that may start an import of a Python file: `tests` and `helpers` for `tests/helpers.py`."""
    module = module_path(path)
    if f"{posixpath.dirname(module)}/__init__.py" not in snapshot.files:
        yield posixpath.basename(module)
    if (top := module.partition("/")[0]) in ("test", "tests"):
        yield top
