"""Finds the files whose names mislead: code such as a library's `testing.py`, and test helpers outside `tests/`."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from evidence_site.catalog.helper_modules import (
    SCRIPT_SUFFIXES,
    SOURCE_SUFFIXES,
    imports_test_library,
    looks_like_helper,
    module_path,
    shipped_names,
)
from evidence_site.model.claims import Claim
from evidence_site.model.paths import fixed_part, is_within, matches, split_test
from evidence_site.project.checkout import Snapshot
from evidence_site.runners.runner import Runner, matches_any

_PRODUCT_FOLDERS = ("src", "lib", "app", "pkg")
_TEST_AFFIX = re.compile(r"^test_|[._-](?:test|spec)$")
_PYTHON_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|.*)", re.MULTILINE)
_SCRIPT_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']""")
# How an alias of a project's own source folder starts, as in `@/testing/clock`.
_ALIAS = re.compile(r"^(?:[@~#]/|#|\$)")
_GO_IMPORT = re.compile(r'^\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w./~-]+)"\s*(?://.*)?$', re.MULTILINE)
_GO_MODULE = re.compile(r'^module\s+"?([\w./~-]+)', re.MULTILINE)


class CodeFiles:
    """Decides whether a file that looks like a test helper or test data is really product code, because a claim names
    it or the product imports it, and whether a file that looks like code is really a test helper.
    """

    def __init__(self, snapshot: Snapshot, runner: Runner, claims: Iterable[Claim]) -> None:
        self._snapshot, self._runner = snapshot, runner
        self._patterns = {split_test(pattern)[0] for claim in claims for pattern in claim.implementation}
        self._go_package = cache(self._find_go_package)

    def is_code(self, path: str) -> bool:
        """Return whether a file whose name marks it as a test helper or test data is really product code."""
        return self._is_named(path) or self.is_imported(path)

    def is_imported(self, path: str) -> bool:
        """Return whether the product's code imports this file, directly or through other files. It is always false for
        a test file.
        """
        return path.endswith(SOURCE_SUFFIXES) and not self._is_the_runners(path) and path in self._imported

    def is_helper(self, path: str) -> bool:
        """Return whether a file that no convention puts on the test side is a test helper all the same."""
        return not self._is_covered(path) and looks_like_helper(self._snapshot, path) and path in self.helpers

    @cached_property
    def helpers(self) -> set[str]:
        """The source files outside the conventions that are plainly test helpers, and that only the test side imports.

        A replay puts these back. So a file in doubt stays code, or the replay would pass on the product's old code.
        """
        side = {path for path in self._sources if self._runner.is_test_side(path)}
        others = set(self._sources) - side
        used_by_tests = self._reached(side, set(filter(self._is_plainly_helper, others)))
        if not used_by_tests:
            return set()
        code = (others - used_by_tests) | set(filter(self._is_named, side))
        may_be_code = {path for path in side - code if not self._is_the_runners(path)}
        return used_by_tests - self._reached(code, used_by_tests | may_be_code)

    def _is_plainly_helper(self, path: str) -> bool:
        runner = self._runner
        if runner.is_foreign(path) or self._is_covered(path) or not looks_like_helper(self._snapshot, path):
            return False
        if runner.owns(path) or self._is_public(path):
            return False
        # Among the product's modules, `helpers.js` is as likely to be one of them.
        return not self._lies_among_code(path) or imports_test_library(path, self._snapshot.read(path) or b"")

    def _is_covered(self, path: str) -> bool:
        """Return whether any claim's `implementation` takes in this file."""
        return path in self._patterns or any(matches(pattern, path) for pattern in self._patterns)

    def _is_public(self, path: str) -> bool:
        """Return whether there is a sign that a module is for the project's users: it is a package's entry point or
        part of the product's Python package, a manifest names it, or a test file is named after it.
        """
        module = module_path(self._runner.local(path))
        if module == "index" or posixpath.basename(module) in self._tested_names:
            return True
        if module.removeprefix("src/").partition("/")[0].replace("-", "_") in self._shipped_names:
            return True
        is_in_package = f"{posixpath.dirname(path)}/__init__.py" in self._snapshot.files
        return path.endswith(".py") and (self._lies_among_code(path) or (is_in_package and self.is_in_product(path)))

    def _lies_among_code(self, path: str) -> bool:
        top, slash, _ = self._runner.local(path).partition("/")
        of_claims = (self._runner.local(fixed_part(pattern)).partition("/")[0] for pattern in self._patterns)
        return bool(slash) and (top in _PRODUCT_FOLDERS or top in of_claims)

    @cached_property
    def _tested_names(self) -> set[str]:
        """The names of the modules that test files are named after, such as `shop` for `test_shop.py`."""
        stems = (posixpath.basename(module_path(path)) for path in self._runner.files(self._snapshot))
        return {_TEST_AFFIX.sub("", stem) for stem in stems}

    @cached_property
    def _shipped_names(self) -> set[str]:
        return shipped_names(self._snapshot, self._runner.root)

    def _is_the_runners(self, path: str) -> bool:
        """Return whether a file is a test, or is listed in the runner's `support` setting. Such a file never counts as
        product code.
        """
        return self._runner.is_test_file(path) or matches_any(path, self._runner.support)

    def _is_named(self, path: str) -> bool:
        """Return whether a claim's `implementation` names this file on purpose, and does not merely include it through
        a broad folder or glob.
        """
        if self._is_the_runners(path):
            return False
        if path in self._patterns:
            return True
        folder = posixpath.dirname(path)
        for pattern in self._patterns:
            if not matches(pattern, path):
                continue
            if not self._runner.is_test_side(path, code_folder=fixed_part(pattern)):
                return True
            # Only its own name is like a test's, and no test lies beside it.
            if folder not in self._test_folders and not self._is_folder_of_tests(folder):
                return True
        return False

    @cached_property
    def _test_folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self._runner.files(self._snapshot)}

    @cached_property
    def _imported(self) -> set[str]:
        """The files that look like test helpers by their names, and that the product's code imports."""
        side = {path for path in self._sources if self._runner.is_test_side(path) and not self._is_named(path)}
        candidates = {path for path in side if not self._is_the_runners(path)}
        code = {path for path in self._sources if path not in side and self.is_in_product(path)}
        found = self._reached(code, candidates)
        # What only a test helper imports is no code.
        return self._reached(code - self.helpers, found) if found and self.helpers else found

    @cached_property
    def _sources(self) -> list[str]:
        return [path for path in self._snapshot.files if path.endswith(SOURCE_SUFFIXES)]

    def _reached(self, importers: Iterable[str], candidates: set[str]) -> set[str]:
        """Return those of the `candidates` that the `importers` import, directly or through other candidates."""
        waiting, found = list(importers), set[str]()
        for importer in waiting:
            if new := set(self._imports_of(importer, candidates - found)):
                found |= new
                waiting += new
        return found

    def is_in_product(self, path: str) -> bool:
        """Return whether a file lies in the folders that hold the code which the claims are about. A script that
        imports a test's helper does not.
        """
        return not self._top_folders or any(
            is_within(path, top) if top else "/" not in path for top in self._top_folders
        )

    @cached_property
    def _top_folders(self) -> set[str]:
        """The top-level folders in which the claims' code lies. The empty name stands for the files at the top."""
        fixed = (fixed_part(pattern) for pattern in self._patterns)
        return {"" if "/" not in one and one in self._snapshot.files else one.partition("/")[0] for one in fixed}

    def _imports_of(self, importer: str, candidates: set[str]) -> Iterator[str]:
        """Yield those of the `candidates` that a source file imports."""
        if not candidates:
            return
        text = self._text(importer)
        if importer.endswith(".py"):
            yield from self._python_imports(importer, text, candidates)
        elif importer.endswith(".go"):
            yield from self._go_imports(importer, text, candidates)
        else:
            yield from self._script_imports(importer, text, candidates)

    def _python_imports(self, importer: str, text: str, candidates: set[str]) -> Iterator[str]:
        modules = set(_python_modules(importer, text))
        return (path for path in candidates if path.endswith(".py") and self._is_one_of(modules, path, importer))

    def _go_imports(self, importer: str, text: str, candidates: set[str]) -> Iterator[str]:
        packages = set(_GO_IMPORT.findall(text))
        for path in candidates:
            folder = posixpath.dirname(path)
            # Go compiles all the files of a folder together, so they need no import.
            if path.endswith(".go") and (folder == posixpath.dirname(importer) or self._go_package(folder) in packages):
                yield path

    def _script_imports(self, importer: str, text: str, candidates: set[str]) -> Iterator[str]:
        relative, aliased = set(), set()
        for target in _SCRIPT_IMPORT.findall(text):
            if target.startswith("."):
                relative.add(module_path(posixpath.normpath(posixpath.join(posixpath.dirname(importer), target))))
            elif "/" in target:
                aliased.add(f"/{module_path(_ALIAS.sub('', target))}")
        for path in candidates:
            is_script = path.endswith(SCRIPT_SUFFIXES)
            if is_script and (module_path(path) in relative or self._is_one_of(aliased, path, importer)):
                yield path

    def _is_one_of(self, modules: set[str], path: str, importer: str) -> bool:
        """Return whether a file is one of the `modules`, which are paths below an unknown folder such as `src`.

        A folder of tests cannot be that folder, so `import utils` in the code does not mean `tests/utils.py`.
        """
        whole = f"/{module_path(path)}"
        for folder in (whole.removesuffix(module)[1:] for module in modules if whole.endswith(module)):
            if not folder or is_within(importer, folder) or not self._is_folder_of_tests(folder):
                return True
        return False

    def _is_folder_of_tests(self, folder: str) -> bool:
        """Return whether every file in this folder counts as a test, test helper or test data, whatever its own
        name.
        """
        return self._runner.is_test_side(posixpath.join(folder, "module.x"))

    def _find_go_package(self, folder: str) -> str | None:
        """Return the name by which Go imports a folder: that of its module, followed by its place in the module."""
        manifest = posixpath.join(folder, "go.mod")
        if manifest in self._snapshot.files:
            declared = _GO_MODULE.search(self._text(manifest))
            return declared[1] if declared else None
        above = self._go_package(posixpath.dirname(folder)) if folder else None
        return f"{above}/{posixpath.basename(folder)}" if above else None

    def _text(self, path: str) -> str:
        return (self._snapshot.read(path) or b"").decode(errors="replace")


def _python_modules(importer: str, text: str) -> Iterator[str]:
    """Yield how the path of each module that a Python file may import ends, such as `/shop/testing`."""
    for package, listed in _PYTHON_IMPORT.findall(text):
        names = [found[0] for item in listed.partition("#")[0].split(",") if (found := re.search(r"[\w.]+", item))]
        level = len(package) - len(package.lstrip("."))
        start = importer.split("/")[:-level] if level else []
        start += filter(None, package.split("."))
        for name in [*names, ""]:
            if steps := [*start, *filter(None, name.split("."))]:
                yield "/" + "/".join(steps)
