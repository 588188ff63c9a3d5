"""Follows the names in a test or a function to the constants, helpers and fixtures that they stand for.

This only chooses what a page shows, and decides no verdict, so it may go by names where it cannot be sure.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache

from evidence_site.project.outlines import has_outline
from evidence_site.project.outlines.definitions import Definition, FileDefinitions, Import, Role, definitions_of

_CONFTEST = "conftest.py"
_DOTTED_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_WORD = re.compile(r"[^\W\d]\w*")
_PARAMETERS = re.compile(r"\bdef \w+\((.{0,2000}?)\)\s*(?:->[^:]*)?:", re.DOTALL)
_ASKED_BY_NAME = re.compile(r"\b(?:usefixtures|getfixturevalue)\(([^)]*)\)")
_OWN_OBJECT = ("self", "cls")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_C_FAMILY = (".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx")
# In these languages, the files of one folder see each other's names with no import.
_SHARE_A_FOLDER = (".go", ".java", ".kt", ".cs")
_FOLDER_MODULES = ("__init__", "index", "mod")
_REMEMBERED = 256
_MOST_FOLLOWED = 60
_DEEPEST_IMPORT = 4


class Definitions:
    """Finds definitions across the files of one revision. `lines_of` gives None for a file that may not be shown."""

    def __init__(self, files: Iterable[str], lines_of: Callable[[str], list[str] | None]) -> None:
        self._files, self._lines_of = files, lines_of
        self._in = lru_cache(_REMEMBERED)(self._read)
        self._words_in = lru_cache(_REMEMBERED)(lambda path: set(_WORD.findall("\n".join(lines_of(path) or ()))))
        self._imported_files, self._conftests = cache(self._find_imported_files), cache(self._find_conftests)
        self._module_support = cache(self._find_module_support)
        self.constants_used_by = lru_cache(_REMEMBERED)(self._constants_used_by)

    def _constants_used_by(self, path: str, first: int, last: int) -> list[Definition]:
        """Return the constants that these lines of code use, with those that the constants are made from."""
        return self._follow([self._lines_as_definition(path, first, last)], lambda _: False)

    def used_by_test(
        self, path: str, first: int, last: int, case: tuple[str, str], is_test_side: Callable[[str], bool]
    ) -> list[Definition]:
        """Return the helpers, fixtures and set-up code of the test at these lines, and all the constants that they use.

        `case` is the file and the class by which the test is named. An inherited test's lines are in another class.
        """
        test, (home, class_name) = self._lines_as_definition(path, first, last), case
        classes = [*self._lineage(home, class_name)]
        set_up = [one for scope in self._scopes(home, classes) for one in scope if one.is_set_up]
        return [*set_up, *self._follow([test._replace(role=Role.TEST), *set_up], is_test_side, home, classes)]

    def _follow(
        self,
        start: list[Definition],
        is_test_side: Callable[[str], bool],
        home: str = "",
        classes: Sequence[Definition] = (),
    ) -> list[Definition]:
        """Return the definitions that `start` refers to, directly or not: constants in any file, and anything in test
        files and their helpers.
        """
        found, waiting = dict.fromkeys(start), [*start]
        for user in waiting:
            if len(waiting) > _MOST_FOLLOWED:
                break
            text = "\n".join((self._lines_of(user.path) or [])[user.first - 1 : user.last])
            used = [*self._named_in(text, user, classes)]
            if home.endswith(".py") and (user.role in (Role.TEST, Role.FIXTURE) or user.is_set_up):
                used += self._fixtures_asked_for(text, user, self._scopes(home, classes))
            for one in used:
                is_inside = one.path == user.path and user.first <= one.first and one.last <= user.last
                if one not in found and not is_inside and (one.role is Role.CONSTANT or is_test_side(one.path)):
                    found[one] = None
                    waiting.append(one)
        return waiting[len(start) :]

    def _lines_as_definition(self, path: str, first: int, last: int) -> Definition:
        around = (one.name for one in self._in(path).classes if one.first <= first <= one.last)
        return Definition(path, "", first, last, Role.FUNCTION, max(around, key=len, default=""))

    def _read(self, path: str) -> FileDefinitions:
        return definitions_of(path, self._lines_of(path) or [])

    # Names

    def _named_in(self, text: str, user: Definition, test_classes: Sequence[Definition]) -> Iterator[Definition]:
        if not user.path.endswith(".py"):
            for word in dict.fromkeys(_WORD.findall(text)):
                yield from self._by_word(user.path, word)
            return
        class_name = user.name if user.role is Role.CLASS else user.owner
        is_in_test = any((one.path, one.name) == (user.path, class_name) for one in test_classes)
        classes = test_classes if is_in_test else [*self._lineage(user.path, class_name)]
        for dotted in dict.fromkeys(_DOTTED_NAME.findall(text)):
            first, *rest = dotted.split(".")
            if first in _OWN_OBJECT:
                found = self._member(classes, rest[0]) if rest else []
            else:
                # A decorator, a default value and a class's constant see the names of their class.
                in_class = self._member(classes[:1], first) if first.isupper() or user.role is Role.CONSTANT else []
                found = [one for one in in_class if one != user] or self._resolve(user.path, [first, *rest])
            yield from (one for one in found if one.role is not Role.FIXTURE)

    def _resolve(self, path: str, names: Sequence[str], depth: int = 0) -> list[Definition]:
        """Return what a dotted name stands for in a Python file, following imports."""
        if not names or depth > _DEEPEST_IMPORT:
            return []
        file = self._in(path)
        own = file.by_name.get(names[0], [])
        if own and own[0].role is Role.CLASS and names[1:]:
            return [*own, *self._member(own, names[1])]
        for one in file.imports.get(names[0], ()):
            own = [*self._through(path, one, names[1:], depth), *own]
        for one in file.open_imports:
            own = own or self._through(path, one, names, depth)
        return own

    def _through(self, importer: str, imported: Import, rest: Sequence[str], depth: int) -> list[Definition]:
        """Resolve the attributes `rest` of an imported name. Any number of them may be submodules."""
        steps = [*imported.steps, *rest]
        for length in range(len(steps) - 1, -1 if imported.level else 0, -1):
            for path in self._imported_files(importer, Import(tuple(steps[:length]), imported.level)):
                return self._resolve(path, steps[length:], depth + 1)
        return []

    def _lineage(self, path: str, class_name: str, depth: int = 0) -> Iterator[Definition]:
        """Yield a Python class, followed by those of its base classes that are in the repository."""
        if not class_name or depth > 2 * _DEEPEST_IMPORT:
            return
        for one in self._in(path).classes:
            if one.name == class_name:
                yield one
                for name in one.bases:
                    for base in self._resolve(path, name.split(".")):
                        if base.role is Role.CLASS and base != one:
                            yield from self._lineage(base.path, base.name, depth + 1)

    def _member(self, classes: Sequence[Definition], name: str) -> list[Definition]:
        """Return the attribute or method with this name of the first class that has one."""
        return next(filter(None, (self._in(one.path).by_name.get(f"{one.name}.{name}") for one in classes)), [])

    def _by_word(self, path: str, word: str) -> Iterator[Definition]:
        """Yield the definitions that an identifier may refer to in a file that is not Python: in that file, or else in
        the files whose names it can use.
        """
        file = self._in(path)
        if own := file.by_name.get(word):
            yield from own
            return
        word = file.aliases.get(word, word)
        for other in self._imported_files(path, None):
            if word in self._words_in(other):
                yield from self._in(other).by_name.get(word, ())

    # Fixtures

    def _scopes(self, home: str, classes: Sequence[Definition]) -> Iterator[Sequence[Definition]]:
        """Yield the fixtures and set-up code of each place that pytest looks in for a test, the nearest first."""
        for one in classes:
            yield self._in(one.path).support.get(one.name, ())
        if home.endswith(".py"):
            for path in (home, *self._conftests(posixpath.dirname(home))):
                yield self._module_support(path)

    def _find_module_support(self, path: str) -> list[Definition]:
        """Return the fixtures and set-up code that a Python file defines, imports, or loads as plugins."""
        file = self._in(path)
        named = (one for name in file.imports for one in self._resolve(path, [name]))
        whole = (other for one in file.open_imports for other in self._imported_files(path, one))
        others = [*named, *(one for other in whole for one in self._in(other).support.get("", ()))]
        return [*file.support.get("", ()), *(one for one in others if one.role is Role.FIXTURE)]

    def _fixtures_asked_for(
        self, text: str, user: Definition, scopes: Iterable[Sequence[Definition]]
    ) -> list[Definition]:
        lists = [*_PARAMETERS.findall(text), *_ASKED_BY_NAME.findall(text)]
        wanted, found = {word for listed in lists for word in _WORD.findall(listed)}, []
        for scope in scopes:
            for one in scope:
                # A fixture that asks for its own name gets the one that it overrides, which comes after it.
                if one == user and user.fixture in _WORD.findall(" ".join(lists)):
                    wanted.add(user.fixture)
                elif one.fixture in wanted:
                    wanted.remove(one.fixture)
                    found.append(one)
        return found

    def _find_conftests(self, folder: str) -> list[str]:
        path = posixpath.join(folder, _CONFTEST)
        above = self._conftests(posixpath.dirname(folder)) if folder else []
        return [path, *above] if path in self._by_stem.get("conftest", ()) else above

    # Files

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        """The source files, by the last name that an import would call each: its own, or its folder's."""
        found = defaultdict(list)
        for path in filter(has_outline, self._files):
            found[posixpath.basename(_module_of(path))].append(path)
        return found

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._files:
            if path.endswith(_SHARE_A_FOLDER):
                found[posixpath.dirname(path)].append(path)
        return found

    def _find_imported_files(self, importer: str, imported: Import | None) -> list[str]:
        """Return the file that an import names, if it is in the repository. If `imported` is None, return all the files
        whose names `importer` can use.
        """
        folder = posixpath.dirname(importer)
        if imported is None:
            seen = [path for one in self._in(importer).open_imports for path in self._imported_files(importer, one)]
            seen += self._by_folder.get(folder, ())
            return [path for path in dict.fromkeys(seen) if path != importer and _same_language(path, importer)]
        module = "/".join(imported.steps)
        if imported.level:
            module = posixpath.normpath(posixpath.join(folder, *[".."] * (imported.level - 1), module))
        if importer.endswith(".go"):
            return [
                path for one, paths in self._by_folder.items() if f"/{module}".endswith(f"/{one}") for path in paths
            ]
        alike = [path for path in self._by_stem.get(posixpath.basename(module), ()) if _same_language(path, importer)]
        if imported.level:
            return [path for path in alike if _module_of(path) == module][:1]
        fitting = [path for path in alike if self._can_be_imported_as(path, module)]
        return sorted(fitting, key=lambda path: -len(posixpath.commonpath([path, importer])))[:1]

    def _can_be_imported_as(self, path: str, module: str) -> bool:
        """Tell whether an absolute import can name this file. `import json` does not mean a package's own json.py."""
        if not f"/{_module_of(path)}".endswith(f"/{module}"):
            return False
        above = _module_of(path).removesuffix(module)
        return not above or f"{above}__init__.py" not in self._by_stem.get(posixpath.basename(above[:-1]), ())


def _module_of(path: str) -> str:
    """Return a file's path as an import names it: with no suffix, and as its folder if it stands for that."""
    stem = posixpath.splitext(path)[0]
    return posixpath.dirname(stem) if posixpath.basename(stem) in _FOLDER_MODULES else stem


def _same_language(one: str, other: str) -> bool:
    suffix = posixpath.splitext(other)[1]
    return one.endswith(next((family for family in (_SCRIPTS, _C_FAMILY) if suffix in family), suffix))
