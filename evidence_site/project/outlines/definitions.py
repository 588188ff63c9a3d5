"""Lists what a source file defines and imports by name: constants, functions, classes and pytest's fixtures."""

import ast
import posixpath
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from evidence_site.project.outlines import has_outline, symbols_of
from evidence_site.project.outlines.python import Python, last_name
from evidence_site.project.outlines.python_names import Import, dotted_name, first_line, imports_of, nodes_of_scope

_ASSIGNMENT = re.compile(
    r"\s*(?:#\s*define\s+(\w+)|(?:const|var)\s+(\w+)\s+[\w.\[\]*]+\s*="
    r"|(?:[\w<>\[\](),&]+\s+){0,5}?\$?(\w+)\s*(?::[^=]+)?=(?![=>]))"
)
_RELATIVE_IMPORT = re.compile(
    r"""\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}/[^"'\n]*)["']|\b(?:require_relative|load)\s+["']?([\w./-]+)"""
)
_IMPORT_LINE = re.compile(
    r"""^[ \t]*(?:pub )?(?:import|use|using|mod|require\w*|#\s*include|source)\b(.*)""", re.MULTILINE
)
_GO_IMPORT = re.compile(r'^\s*(?:import\s+)?(?:[\w.]+\s+)?"([\w./-]+)"\s*$', re.MULTILINE)
_ALIAS = re.compile(r"\b(\w+) as (\w+)\s*[,}]")
_PYTHON_SET_UP = re.compile(
    r"(?:async)?(?:[sS]etUp|[tT]earDown)(?:Class|Module)?|(?:setup|teardown)_(?:method|class|function|module)"
    r"|pytestmark|pytest_generate_tests|pytest_runtest_\w+"
)
_ONLY_FOR_TYPES = ("TypeVar", "TypeVarTuple", "ParamSpec", "NewType")
# The methods by which a list, set or dictionary changes itself.
_CHANGES_IN_PLACE = re.compile(
    "add|append|clear|discard|extend|insert|pop|popitem|remove|reverse|setdefault|sort|update"
)
_LONGEST_DECLARATION = 300


class Role(Enum):
    """What kind of thing a definition in source code is, such as a function or a constant."""

    CONSTANT = auto()
    FUNCTION = auto()
    CLASS = auto()
    FIXTURE = auto()
    TEST = auto()


class Definition(NamedTuple):
    """The lines of a file that define one name. Lines count from 1, and the last is included."""

    path: str
    # With the class around it, as in `Limiter.WINDOW`.
    name: str
    first: int
    last: int
    role: Role
    # The class around it, if any.
    owner: str = ""
    # The name by which tests ask for it, if it is a fixture.
    fixture: str = ""
    # It applies to every test in its class, file or folder, though no test names it.
    is_set_up: bool = False
    # It changes something that its file imports.
    is_patch: bool = False
    bases: tuple[str, ...] = ()


class Binding(NamedTuple):
    """One statement of a Python module or class that gives a name its value, or changes that value."""

    line: int
    source: Definition | Import
    # It always runs and makes a new value, so the name's earlier bindings no longer count.
    replaces: bool
    # The attribute that it changes in an imported object, such as ("LIMIT",) for `auth.LIMIT = 3`.
    attributes: tuple[str, ...] = ()


@dataclass
class FileDefinitions:
    """All that one file defines and imports."""

    # The modules of which it may use any name. For Python, those that it loads as pytest's plugins.
    open_imports: list[Import] = field(default_factory=list)
    # These two are for languages other than Python. `aliases` has the original of each name that an import renames.
    by_name: dict[str, list[Definition]] = field(default_factory=lambda: defaultdict(list))
    aliases: dict[str, str] = field(default_factory=dict)
    # The rest is only known of Python.
    module: ast.Module | None = None
    # By name, in the file's order. Those of `import *` are under "*".
    bindings: dict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    # Its `__all__`, if that is a plain list.
    exported: list[object] | None = None
    classes: list[Definition] = field(default_factory=list)
    # Fixtures and set-up code, by the class around them.
    support: dict[str, list[Definition]] = field(default_factory=lambda: defaultdict(list))

    def exports(self, name: str) -> bool:
        """Tell whether `import *` of this Python file would take a name, if the file has it."""
        return not name.startswith("_") if self.exported is None else name in self.exported


def definitions_of(path: str, lines: Sequence[str]) -> FileDefinitions:
    """Return the definitions and imports in a file's lines. A file that cannot be parsed has none."""
    found, text = FileDefinitions(), "\n".join(lines)
    if path.endswith(".py"):
        _read_python(path, text, found)
    elif has_outline(path):
        _read_other_language(path, lines, found)
        found.open_imports += _imports_in(path, text)
        found.aliases = {alias: name for name, alias in _ALIAS.findall(text)}
    return found


def end_of_statement(lines: Sequence[str], first: int) -> int:
    """Return the last line of the statement that starts at line `first`, going by indentation."""
    indent, last = len(lines[first - 1]) - len(lines[first - 1].lstrip()), first
    for number in range(first, len(lines)):
        line = lines[number]
        depth = len(line) - len(line.lstrip())
        if line.strip():
            if depth < indent or (depth == indent and not line.lstrip().startswith((")", "]", "}", "end", '"""'))):
                break
            last = number + 1
    return last


def _read_other_language(path: str, lines: Sequence[str], found: FileDefinitions) -> None:
    """Add to `found` the functions of a source file that is not Python, and each assignment outside them, under their
    unqualified names.
    """
    symbols, taken = symbols_of(path, "\n".join(lines).encode()), set[int]()
    for symbol in symbols.functions if symbols else ():
        first, last = symbol.whole.first_line, symbol.whole.last_line
        found.by_name[symbol.name.rpartition(".")[2]].append(Definition(path, symbol.name, first, last, Role.FUNCTION))
        taken.update(range(first, last + 1))
    for number, line in enumerate(lines if symbols else (), 1):
        if number in taken or "require(" in line or not (named := _ASSIGNMENT.match(line[:_LONGEST_DECLARATION])):
            continue
        name, last = next(filter(None, named.groups())), end_of_statement(lines, number)
        found.by_name[name].append(Definition(path, name, number, last, Role.CONSTANT))
        taken.update(range(number, last + 1))


def _imports_in(path: str, text: str) -> Iterator[Import]:
    """Yield the modules that a file in a language other than Python may import."""
    if path.endswith(".go"):
        yield from (Import((package,)) for package in _GO_IMPORT.findall(text))
        return
    for spelled in map("".join, _RELATIVE_IMPORT.findall(text)):
        module = posixpath.splitext(spelled)[0] if has_outline(spelled) else spelled
        yield Import((module.removesuffix("/index"),), level=1)
    for line in _IMPORT_LINE.findall(text):
        if not re.search(r"\bfrom\b|\{\s*$", line):
            yield from (Import((word,)) for word in re.findall(r"[\w-]+", line))


def _read_python(path: str, text: str, found: FileDefinitions) -> None:
    with suppress(RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):
                found.module = ast.parse(text)
        except (SyntaxError, ValueError, MemoryError):
            # This slower reader also knows the syntax of a newer Python than the one that is running.
            found.module = Python(path, text.encode()).module
    if found.module:
        _add_statements(path, found.module.body, "", found)


def _add_statements(path: str, statements: Sequence[ast.stmt], owner: str, found: FileDefinitions) -> None:
    """Add what these statements of a module, or of the class `owner`, define."""
    prefix = f"{owner}." if owner else ""
    for node in statements:
        first, last = first_line(node), node.end_lineno or node.lineno
        if isinstance(node, ast.ClassDef):
            bases = tuple(ast.unparse(base).partition("[")[0] for base in node.bases)
            one = Definition(path, prefix + node.name, first, last, Role.CLASS, owner, bases=bases)
            found.classes.append(one)
            _add(one, found, replaces=True)
            if node.decorator_list:
                head = Definition(path, one.name, first, node.lineno, Role.CLASS, one.name, is_set_up=True)
                found.support[one.name].append(head)
            _add_statements(path, node.body, one.name, found)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            one = Definition(path, prefix + node.name, first, last, Role.FUNCTION, owner)
            _add(_with_fixture_settings(one, node), found, replaces=True)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"):
            _add_other_statement(node, Definition(path, prefix, first, last, Role.CONSTANT, owner), found)
            _add_module_settings(node, found)


def _add_other_statement(node: ast.stmt, whole: Definition, found: FileDefinitions) -> None:
    """Add what a statement imports, assigns and changes. `whole` has its lines, and its class's prefix as a name.

    An `if` or a loop counts as a whole, so that a page shows the condition too.
    """
    is_compound = hasattr(node, "body") or isinstance(node, ast.Match)
    for part in nodes_of_scope([node]) if is_compound else [node]:
        if isinstance(part, ast.Import | ast.ImportFrom):
            for name, origin in imports_of(part):
                # `import os.path` binds `os` again, to the same module.
                is_new = not any(one.source == origin for one in found.bindings.get(whole.name + name, ()))
                found.bindings[whole.name + name].append(Binding(part.lineno, origin, is_new and not is_compound))
        elif isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            _add(whole._replace(name=whole.name + part.name), found, replaces=False)
        elif isinstance(part, ast.stmt):
            for target in _targets_of(part):
                if isinstance(target, ast.Name):
                    replaces = not is_compound and not isinstance(part, ast.AugAssign)
                    _add(whole._replace(name=whole.name + target.id), found, replaces=replaces)
                else:
                    _add_change(target, whole, found, is_call=isinstance(part, ast.Expr))


def _add_module_settings(node: ast.stmt, found: FileDefinitions) -> None:
    """Add what a statement says if it sets `pytest_plugins` or `__all__`."""
    if isinstance(node, ast.Assign) and dotted_name(node.targets[0]) == ("pytest_plugins",):
        names = (part.value for part in ast.walk(node.value) if isinstance(part, ast.Constant))
        found.open_imports += (Import(tuple(name.split("."))) for name in names if isinstance(name, str))
    elif ("__all__",) in (dotted_name(target)[:1] for target in _targets_of(node)):
        listed = getattr(node.value, "elts", None) if isinstance(node, ast.Assign | ast.AnnAssign) else None
        found.exported = listed and [getattr(one, "value", None) for one in listed]


def _add(one: Definition, found: FileDefinitions, *, replaces: bool) -> None:
    if _PYTHON_SET_UP.fullmatch(one.name.rpartition(".")[2]):
        one = one._replace(is_set_up=True)
    found.bindings[one.name].append(Binding(one.first, one, replaces))
    if one.is_set_up or one.fixture:
        found.support[one.owner].append(one)


def _add_change(target: ast.expr, whole: Definition, found: FileDefinitions, *, is_call: bool) -> None:
    """Add a statement that changes an object in place, as `CASES.pop()` and `auth.LIMIT = 3` do."""
    method = getattr(target, "attr", "") if is_call else ""
    while not (names := dotted_name(target)) and isinstance(target, ast.Attribute | ast.Subscript):
        target, is_call = target.value, False
    names = names[:-1] if is_call else names
    if not names:
        return
    origins = [one.source for one in found.bindings.get(names[0], ()) if isinstance(one.source, Import)]
    if not origins:
        _add(whole._replace(name=whole.name + names[0]), found, replaces=False)
        return
    # Most calls on something imported change no value, as with `os.makedirs(...)` and `os.remove(...)`.
    is_module = not names[1:] and not origins[-1].steps[1:] and not origins[-1].level
    if not method or (_CHANGES_IN_PLACE.fullmatch(method) and not is_module):
        # In a test's file, this changes the code for every test there.
        patch = whole._replace(name=".".join(names), is_set_up=True, is_patch=True)
        found.bindings[names[0]].append(Binding(whole.first, patch, replaces=False, attributes=names[1:]))
        found.support[whole.owner].append(patch)


def _with_fixture_settings(one: Definition, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Definition:
    """Return a function's definition, marked as a fixture if one of its decorators makes it one."""
    for decorator in node.decorator_list:
        call = decorator if isinstance(decorator, ast.Call) else None
        if ast.unparse(call.func if call else decorator).endswith("fixture"):
            settings = {given.arg: getattr(given.value, "value", True) for given in call.keywords} if call else {}
            name = str(settings.get("name", node.name))
            return one._replace(role=Role.FIXTURE, fixture=name, is_set_up=bool(settings.get("autouse")))
    return one


def _targets_of(node: ast.stmt) -> list[ast.expr]:
    """Return the expressions that a simple statement assigns to or deletes, or the method that it calls."""
    if isinstance(node, ast.Assign) and last_name(node.value) in _ONLY_FOR_TYPES:
        return []
    if isinstance(node, ast.Assign | ast.Delete):
        targets = [*node.targets]
        for target in targets:
            targets += getattr(target, "elts", ())
        return targets
    if isinstance(node, ast.AnnAssign | ast.AugAssign) and node.value:
        return [node.target]
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute):
        return [node.value.func]
    return []
