"""List the tests that a Python file surely declares, each with its least number of cases, without running it.

A test under `if` or `try` is left out, because its absence from a report does not show that the run was filtered.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from evidence_site.project.outlines.python import Function, last_name
from evidence_site.runners.api import Expected, Snapshot
from evidence_site.runners.families.python.scopes import (
    Bound,
    Scope,
    argument,
    is_constant,
    items_of,
    least_length,
    look_up,
    module_at,
    resolve_name,
    scope_of,
)
from evidence_site.runners.memos import per_snapshot

_NOT_TESTS = {"fixture", "yield_fixture", "property", "cached_property", "nottest", "abstractmethod"}
# These replace `test_a` with `test_a_0`, `test_a_1` and so on.
_EXPANDERS = {"expand", "data", "file_data", "idata", "named_data", "parameterized_class"}
_DEEPEST_CLASS = 20
_MAKES_TESTS = re.compile(
    rb"\b(?:setattr|globals|locals|vars|exec)\(|\btype\([^()]*,|import \*"
    rb"|load_tests|metaclass|__init_subclass__|^\s*>>> ",
    re.MULTILINE,
)
_LOOKS_LIKE_TEST = re.compile(rb"(?:\b(?:def|class) +|(?=\b\w+ *=[^=]))([tT]est\w*)")

Members = dict[str, Bound]


class Settings(NamedTuple):
    """The settings that decide which Python functions and classes are tests.

    With no name patterns, only the methods of a `TestCase` are.
    """

    functions: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    collects_imported: bool = False
    strict_xfail: bool = False
    escapes_ids: bool = False


class PythonTest(NamedTuple):
    """A test that a Python file declares, with the results to expect from it."""

    expected: Expected
    # JUnit shows such a test as a plain pass when it does not fail.
    may_be_expected_to_fail: bool


@dataclass(frozen=True)
class _Enclosing:
    """What a Python test inherits from the module and classes around it: a name prefix, marks and fixtures."""

    prefix: str = ""
    marks: tuple[Bound, ...] = ()
    classes: tuple[Members, ...] = ()
    is_test_case: bool = False


@per_snapshot()
def declarations(settings: Settings, path: str, sources: Snapshot) -> dict[str, PythonTest] | None:
    """Map the name of each test in a Python file, such as `TestA::test_b`, to what is expected of it.

    Names have no parameters. Return None if this interpreter cannot parse the file.
    """
    module = module_at(path, sources)
    if module is None:
        return None
    imported = [name for name in module.imports if settings.collects_imported and "test" in name.lower()]
    members = {name: look_up(name, module, sources) for name in (*imported, *module.names)}
    return dict(_TestCollector(sources, settings, module).tests(members, _Enclosing()))


def certain_names(settings: Settings, path: str, sources: Snapshot) -> list[str] | None:
    """Return the names of all the tests in a Python file, or None if it may create more in unseen ways."""
    found, source = declarations(settings, path, sources), sources.read(path) or b""
    if found is None or _MAKES_TESTS.search(source) or any(test.expected.spelled for test in found.values()):
        return None
    module = module_at(path, sources)
    assert module is not None
    classes = [node for node in module.names.values() if isinstance(node, ast.ClassDef)]
    if _may_import_tests(module) or _may_inherit_unseen_tests(classes, _TestCollector(sources, settings, module)):
        return None
    # Whatever else looks like a test stands under a condition, is assigned, or is in a class that a decorator changes.
    spelled = {name.decode() for name in _LOOKS_LIKE_TEST.findall(source)}
    is_decorated = any("mark" not in ast.unparse(given) for node in classes for given in node.decorator_list)
    return None if is_decorated or spelled - {part for name in found for part in name.split("::")} else list(found)


def _may_import_tests(module: Scope) -> bool:
    return any("test" in name.lower() and not name.endswith(("TestCase", "pytest")) for name in module.imports)


def _may_inherit_unseen_tests(classes: list[ast.ClassDef], walk: "_TestCollector") -> bool:
    """Return whether one of the classes has a base outside the repository that may bring tests of its own."""
    outside = {base for node in classes for base in walk.inherited(node, walk.module, set())[1]}
    return not all(base.endswith("TestCase") or base in ("object", "ABC") for base in outside)


@dataclass
class _TestCollector:
    """Collects the tests of one Python module from its syntax tree, following imports, base classes and fixtures."""

    sources: Snapshot
    settings: Settings
    module: Scope

    def tests(self, members: Members, within: _Enclosing) -> Iterator[tuple[str, PythonTest]]:
        """Yield the name and details of each test among the members of a module or class."""
        if "__test__" in members and not is_constant(members["__test__"].node, True):
            return
        if "pytestmark" in members:
            listed, module = members["pytestmark"]
            within = replace(within, marks=within.marks + self.marks(items_of(listed), module))
        patterns = ("test",) if within.is_test_case else self.settings.functions
        for name, (node, module) in members.items():
            if isinstance(node, ast.ClassDef) and len(within.classes) < _DEEPEST_CLASS and not within.is_test_case:
                yield from self.class_tests(name, node, module, within)
            elif isinstance(node, Function) and _named(name, patterns) and not _decorated(node, _NOT_TESTS):
                yield within.prefix + name, self.declaration(within.prefix + name, node, module, within)

    def marks(self, spelled: list[ast.expr], module: Scope) -> tuple[Bound, ...]:
        """Resolve decorator or `pytestmark` expressions, replacing each variable by the mark that it holds."""
        return tuple(resolve_name(Bound(mark, module), self.sources) for mark in spelled)

    def class_tests(
        self, name: str, node: ast.ClassDef, module: Scope, within: _Enclosing
    ) -> Iterator[tuple[str, PythonTest]]:
        """Yield the tests of a class, including inherited ones, if the test tool would collect that class."""
        members, bases = self.inherited(node, module, set())
        is_test_case = any(base.endswith("TestCase") for base in bases)
        is_plain = _named(name, self.settings.classes) and not {"__init__", "__new__"} & members.keys()
        is_abstract = any(_decorated(member.node, {"abstractmethod"}) for member in members.values())
        if (is_test_case or is_plain) and not is_abstract:
            marks = within.marks + self.marks(node.decorator_list, module)
            inside = _Enclosing(f"{within.prefix}{name}::", marks, (members, *within.classes), is_test_case)
            yield from self.tests(members, inside)

    def inherited(self, node: ast.ClassDef, module: Scope, seen: set[int]) -> tuple[Members, set[str]]:
        """Return a class's own and inherited members, and the names of its bases outside the repository."""
        members: Members = {}
        outside: set[str] = set()
        seen.add(id(node))
        for spelled in reversed(node.bases):
            base, base_module = resolve_name(Bound(spelled, module), self.sources)
            if not isinstance(base, ast.ClassDef):
                outside.add(last_name(base))
            elif id(base) not in seen and len(seen) < _DEEPEST_CLASS:
                base_members, base_outside = self.inherited(base, base_module, seen)
                members |= base_members
                outside |= base_outside
        own = scope_of(module.path, node.body).names
        return members | {name: Bound(member, module) for name, member in own.items()}, outside

    def declaration(self, name: str, function: Function, module: Scope, within: _Enclosing) -> PythonTest:
        """Describe one test function: how many cases its parameters and fixtures give, and if it may xfail."""
        if not (within.marks or function.decorator_list or function.args.args):
            return PythonTest(Expected(name), False)
        at_least, may_fail, spelled = 1, False, None
        # A name that is parametrized directly no longer asks for the fixture of that name.
        given: set[str] | None = set()
        for mark, mark_module in within.marks + self.marks(function.decorator_list, module):
            kind = last_name(mark)
            if kind == "parametrize":
                values = Bound(argument(mark, "argvalues", 1), mark_module)
                at_least *= least_length(values, self.sources)
                may_fail = may_fail or self.all_may_fail(values)
                names = _strings(argument(mark, "argnames", 0))
                given = None if given is None or names is None else given | names
            elif kind in _EXPANDERS:
                spelled = r"(_\d.*)?::".join(map(re.escape, name.split("::"))) + r"(_\d.*|\[.*)?"
            may_fail = may_fail or self.may_fail(mark)
        if given is not None and function.args.args and not within.is_test_case:
            at_least *= self.fixture_cases(function, given, within)
        return PythonTest(Expected(name, at_least, spelled), may_fail)

    def may_fail(self, mark: ast.AST | None) -> bool:
        """Return whether a mark is a non-strict `xfail` that may apply, under which a pass proves nothing.

        A strict mark fails a test that passes, so a pass under one means that the mark did not apply.
        """
        if last_name(mark) != "xfail":
            return False
        strict = argument(mark, "strict")
        is_strict = is_constant(strict, True) or (strict is None and self.settings.strict_xfail)
        return not is_strict and not is_constant(argument(mark, "condition", 0), False)

    def all_may_fail(self, values: Bound) -> bool:
        """Return whether every value of a `parametrize` list carries a non-strict `xfail` mark."""
        listed, module = resolve_name(values, self.sources)
        marks = [self.marks(items_of(argument(item, "marks")), module) for item in items_of(listed)]
        return bool(marks) and all(any(self.may_fail(mark.node) for mark in own) for own in marks)

    def fixture_cases(self, function: Function, skipped: set[str], within: _Enclosing) -> int:
        """Return how many cases a test gets from the literal `params` of its fixtures, at any depth."""
        cases, waiting, seen = 1, _requests(function), set(skipped)
        while waiting:
            name = waiting.pop()
            fixture, module = self.fixture(name, within) if name not in seen else (None, self.module)
            seen.add(name)
            if isinstance(fixture, Function):
                for decorator in fixture.decorator_list:
                    cases *= least_length(Bound(argument(decorator, "params"), module), self.sources)
                waiting += _requests(fixture)
        return cases

    def fixture(self, name: str, within: _Enclosing) -> Bound:
        """Find the fixture with this name in the test's classes, its module or a conftest.py, nearest first."""
        in_classes = [members[name] for members in within.classes if name in members]
        modules = (m for m in (self.module, *self.conftests) if name in m.names or name in m.imports)
        found = in_classes[0] if in_classes else look_up(name, next(modules, self.module), self.sources)
        return found if _decorated(found.node, {"fixture"}) else Bound(None, self.module)

    @cached_property
    def conftests(self) -> list[Scope]:
        """The parsed conftest.py files in the module's folder and those above it, nearest first."""
        folders = self.module.path.split("/")[:-1]
        paths = ("/".join([*folders[:depth], "conftest.py"]) for depth in range(len(folders), -1, -1))
        return [*filter(None, (module_at(path, self.sources) for path in paths if path in self.sources.files))]


def _requests(function: Function) -> list[str]:
    """Return the names of the fixtures that a function asks for through its parameters.

    `mock.patch` fills in arguments itself, so for a function that it decorates the list is empty.
    """
    names = [given.arg for given in function.args.args]
    return [] if _decorated(function, {"patch", "object"}) else names[: len(names) - len(function.args.defaults)]


def _strings(node: ast.expr | None) -> set[str] | None:
    """Return the argument names that a `parametrize` call lists, or None if they are not all literal strings."""
    texts = [item.value if isinstance(item, ast.Constant) else None for item in items_of(node)]
    return None if None in texts else {name.strip() for text in texts for name in str(text).split(",")}


def _decorated(node: ast.AST | None, names: set[str]) -> bool:
    return not names.isdisjoint(map(last_name, getattr(node, "decorator_list", ())))


def _named(name: str, patterns: tuple[str, ...]) -> bool:
    """Return whether a name starts with one of the patterns or matches it as a glob, as pytest's settings work."""
    return name.startswith(patterns) or any(fnmatchcase(name, pattern) for pattern in patterns)
