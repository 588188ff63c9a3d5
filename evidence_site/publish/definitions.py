"""Follows the names in a test or a function to the constants, helpers and fixtures that they stand for.

This only chooses what a page shows, and decides no verdict, so outside Python it goes by names alone.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, dropwhile

from evidence_site.project.outlines import has_outline
from evidence_site.project.outlines.definitions import Definition, FileDefinitions, Role, definitions_of
from evidence_site.project.outlines.python_names import OWN_OBJECT, SUPER, Import, Reference, Uses, uses_in

_CONFTEST = "conftest.py"
_WORD = re.compile(r"[^\W\d]\w*")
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
        self._uses = lru_cache(4 * _REMEMBERED)(self._find_uses)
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
        set_up = self._set_up_of(home, classes)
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
        parametrized = self._parametrized(start)
        for user in waiting:
            if len(waiting) > _MOST_FOLLOWED:
                break
            used = [*self._named_in(user, classes)]
            if home.endswith(".py"):
                used += self._fixtures_asked_for(user, self._scopes(home, classes), parametrized)
            for one in used:
                is_inside = one.path == user.path and user.first <= one.first and one.last <= user.last
                if one not in found and not is_inside and (one.role is Role.CONSTANT or is_test_side(one.path)):
                    found[one] = None
                    waiting.append(one)
        return waiting[len(start) :]

    def _lines_as_definition(self, path: str, first: int, last: int) -> Definition:
        return Definition(path, "", first, last, Role.FUNCTION)

    def _read(self, path: str) -> FileDefinitions:
        return definitions_of(path, self._lines_of(path) or [])

    def _find_uses(self, path: str, first: int, last: int) -> Uses:
        module = self._in(path).module if path.endswith(".py") else None
        return uses_in(module, first, last) if module else Uses()

    # Names

    def _named_in(self, user: Definition, test_classes: Sequence[Definition]) -> Iterator[Definition]:
        """Yield the definitions that the lines of `user` name, other than fixtures and the test's own classes."""
        if not user.path.endswith(".py"):
            text = "\n".join((self._lines_of(user.path) or [])[user.first - 1 : user.last])
            for word in dict.fromkeys(_WORD.findall(text)):
                yield from self._by_word(user.path, word)
            return
        for reference in dict.fromkeys(self._uses(user.path, user.first, user.last).references):
            for one in self._referred_to(user.path, reference, test_classes):
                if one.role is not Role.FIXTURE and one not in test_classes:
                    yield one

    def _referred_to(self, path: str, reference: Reference, test_classes: Sequence[Definition]) -> list[Definition]:
        """Return what one use of a name in a Python file stands for."""
        (first, *rest), owner = reference.names, reference.owner
        if reference.imported:
            return self._through(path, reference.imported, rest, 0)
        if first not in (*OWN_OBJECT, SUPER):
            # A decorator, a default value and a class's constant see the names of their class.
            sees_class = owner and reference.line
            in_class = self._resolve(path, [f"{owner}.{first}", *rest], before=reference.line) if sees_class else []
            return in_class or self._resolve(path, reference.names, before=reference.line)
        is_in_test = any((one.path, one.name) == (path, owner) for one in test_classes)
        classes = test_classes if is_in_test else [*self._lineage(path, owner)]
        if not rest:
            return [*classes[:1]] if first == "cls" else []
        if first == SUPER:
            classes = [*dropwhile(lambda one: (one.path, one.name) != (path, owner), classes)][1:]
        return self._member(classes, rest[0])

    def _resolve(self, path: str, names: Sequence[str], depth: int = 0, before: int | None = None) -> list[Definition]:
        """Return what a dotted name stands for in a Python file, following imports.

        That is its value once the file is imported, or else the one that it has at the line `before`.
        """
        if not names or depth > _DEEPEST_IMPORT:
            return []
        bindings, found = self._in(path).bindings, list[Definition]()
        own, stars = bindings.get(names[0], []), [] if "." in names[0] else bindings.get("*", [])
        for binding in sorted([*own, *stars], key=lambda one: one.line)[::-1]:
            source, is_star = binding.source, binding in stars
            if before and binding.line >= before:
                continue
            if isinstance(source, Import):
                values = (
                    self._starred(path, source, names, depth)
                    if is_star
                    else self._through(path, source, names[1:], depth)
                )
            elif source.role is Role.CLASS and names[1:] and depth < _DEEPEST_IMPORT:
                values = self._member([*self._lineage(path, source.name, 2 * depth)], names[1]) or [source]
            else:
                is_same = all(ours == theirs for ours, theirs in zip(names[1:], binding.attributes, strict=False))
                values = [source] if is_same else []
            found[:0] = values
            if binding.replaces and (values or not is_star):
                break
        return found

    def _starred(self, importer: str, module: Import, names: Sequence[str], depth: int) -> list[Definition]:
        """Return what a dotted name stands for if `from module import *` brings it in."""
        paths = (path for path in self._imported_files(importer, module) if self._in(path).exports(names[0]))
        return [one for path in paths for one in self._resolve(path, names, depth + 1)]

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
        for one in [one for one in self._in(path).classes if one.name == class_name][-1:]:
            yield one
            for name in one.bases:
                # A base such as `Outer.Inner` is looked up in another lineage, so the depth must carry over.
                for base in self._resolve(path, name.split("."), depth // 2 + 1, before=one.first):
                    if base.role is Role.CLASS and base != one:
                        yield from self._lineage(base.path, base.name, depth + 1)

    def _member(self, classes: Sequence[Definition], name: str) -> list[Definition]:
        """Return the attribute or method with this name of the first class that has one."""
        return next(filter(None, (self._resolve(one.path, [f"{one.name}.{name}"]) for one in classes)), [])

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
            yield self._own_support(one.path, one.name)
        if home.endswith(".py"):
            for path in (home, *self._conftests(posixpath.dirname(home))):
                yield self._module_support(path)

    def _own_support(self, path: str, owner: str) -> list[Definition]:
        """Return the fixtures and set-up code of a module or a class, without those that a later line replaces."""
        support = self._in(path).support.get(owner, ())
        return [
            one for one in support if one.is_patch or one.role is Role.CLASS or one in self._resolve(path, [one.name])
        ]

    def _find_module_support(self, path: str) -> list[Definition]:
        """Return the fixtures and set-up code that a Python file defines, imports, or loads as plugins."""
        file = self._in(path)
        imports = [
            (name, one.source)
            for name, bound in file.bindings.items()
            for one in bound
            if isinstance(one.source, Import)
        ]
        starred = (other for name, module in imports if name == "*" for other in self._imported_files(path, module))
        names = [name for name, _ in imports] + [one.name for other in starred for one in self._own_support(other, "")]
        plugins = (other for one in file.open_imports for other in self._imported_files(path, one))
        others = [one for name in dict.fromkeys(names) for one in self._resolve(path, [name])]
        others += (one for other in plugins for one in self._own_support(other, ""))
        return [*dict.fromkeys([*self._own_support(path, ""), *(one for one in others if one.role is Role.FIXTURE)])]

    def _set_up_of(self, home: str, classes: Sequence[Definition]) -> list[Definition]:
        """Return the code that runs for a test though the test does not name it. What is overridden does not run."""
        found, fixtures = [], dict[str, Definition]()
        for one in chain.from_iterable(self._scopes(home, classes)):
            name = one.name.rpartition(".")[2]
            if one.fixture:
                nearest = fixtures.setdefault(one.fixture, one)
                if one.is_set_up:
                    found.append(nearest._replace(is_set_up=True))
            elif one.role is not Role.FUNCTION:
                found.append(one)
            elif one.owner:
                if one in self._member(classes, name):
                    found.append(one)
            elif not (classes and name.endswith("_function")):
                found.append(one)
        return [*dict.fromkeys(found)]

    def _parametrized(self, start: Iterable[Definition]) -> set[str]:
        """Return the names to which the marks of a test, of its class or of its module give values."""
        uses = [self._uses(one.path, one.first, one.last) for one in start]
        # Where the lines hold several tests, one may ask for a fixture whose name another parametrizes.
        return {name for one in uses for name in one.parametrized if name not in one.parameters}

    def _fixtures_asked_for(
        self, user: Definition, scopes: Iterable[Sequence[Definition]], parametrized: set[str]
    ) -> list[Definition]:
        """Return the nearest fixture of each name that `user` asks for, unless `parametrize` gives it a value."""
        uses = self._uses(user.path, user.first, user.last)
        asked = {*uses.requested, *(uses.parameters if user.role in (Role.TEST, Role.FIXTURE) else ())} - parametrized
        if not asked:
            return []
        wanted, found = asked - {user.fixture}, []
        for one in chain.from_iterable(scopes):
            # A fixture that asks for its own name gets the one that it overrides, which comes after it.
            if (one.path, one.first) == (user.path, user.first) and user.fixture in asked:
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
