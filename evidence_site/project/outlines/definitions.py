"""Lists what a source file defines and imports by name: constants, functions, classes and pytest's fixtures."""

import ast
import posixpath
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from evidence_site.project.outlines import has_outline, symbols_of
from evidence_site.project.outlines.python import last_name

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
_INDENTED_IMPORT = re.compile(r"^[ \t]+(?:from \S+ )?import ", re.MULTILINE)
_PYTHON_SET_UP = re.compile(
    r"(?:async)?(?:[sS]etUp|[tT]earDown)(?:Class|Module)?|(?:setup|teardown)_(?:method|class|function|module)"
    r"|pytestmark|pytest_generate_tests|pytest_runtest_\w+"
)
_ONLY_FOR_TYPES = ("TypeVar", "TypeVarTuple", "ParamSpec", "NewType")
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
    bases: tuple[str, ...] = ()


class Import(NamedTuple):
    """The dotted path of something that is imported. `level` is 0 if it is absolute, and 1 from the file's folder."""

    steps: tuple[str, ...]
    level: int = 0


@dataclass
class FileDefinitions:
    """All that one file defines and imports."""

    by_name: dict[str, list[Definition]] = field(default_factory=lambda: defaultdict(list))
    # The modules of which it may use any name.
    open_imports: list[Import] = field(default_factory=list)
    # The original name of each that was imported under another. Python's are in `imports`.
    aliases: dict[str, str] = field(default_factory=dict)
    # The rest is only known of Python.
    imports: dict[str, list[Import]] = field(default_factory=lambda: defaultdict(list))
    classes: list[Definition] = field(default_factory=list)
    # Fixtures and set-up code, by the class around them.
    support: dict[str, list[Definition]] = field(default_factory=lambda: defaultdict(list))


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
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in ast.walk(module) if _INDENTED_IMPORT.search(text) else module.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            _add_import(node, found)
    _add_statements(path, module.body, "", found)


def _add_import(node: ast.Import | ast.ImportFrom, found: FileDefinitions) -> None:
    for alias in node.names:
        if isinstance(node, ast.Import):
            steps = tuple(alias.name.split("."))
            found.imports[alias.asname or steps[0]].append(Import(steps if alias.asname else steps[:1]))
            continue
        package = tuple(node.module.split(".")) if node.module else ()
        if alias.name == "*":
            found.open_imports.append(Import(package, node.level))
        else:
            found.imports[alias.asname or alias.name].append(Import((*package, alias.name), node.level))


def _add_statements(path: str, statements: Sequence[ast.stmt], owner: str, found: FileDefinitions) -> None:
    """Add what these statements of a module, or of the class `owner`, define."""
    prefix = f"{owner}." if owner else ""
    for node in statements:
        decorators = getattr(node, "decorator_list", [])
        first, last = (decorators[0] if decorators else node).lineno, node.end_lineno or node.lineno
        if isinstance(node, ast.ClassDef):
            bases = tuple(ast.unparse(base).partition("[")[0] for base in node.bases)
            one = Definition(path, prefix + node.name, first, last, Role.CLASS, owner, bases=bases)
            found.classes.append(one)
            found.by_name[one.name].append(one)
            if decorators:
                head = Definition(path, one.name, first, node.lineno, Role.FUNCTION, one.name, is_set_up=True)
                found.support[one.name].append(head)
            _add_statements(path, node.body, one.name, found)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            one = Definition(path, prefix + node.name, first, last, Role.FUNCTION, owner)
            _add(_with_fixture_settings(one, node) if decorators else one, found)
        else:
            for name, is_changed in _assigned_names(node):
                # A statement such as `auth.LIMIT = 3` in a test's file changes the code for every test there.
                is_patch = is_changed and name in found.imports
                _add(Definition(path, prefix + name, first, last, Role.CONSTANT, owner, is_set_up=is_patch), found)
            found.open_imports += _plugins_named(node)


def _add(one: Definition, found: FileDefinitions) -> None:
    if _PYTHON_SET_UP.fullmatch(one.name.rpartition(".")[2]):
        one = one._replace(is_set_up=True)
    found.by_name[one.name].append(one)
    if one.is_set_up or one.fixture:
        found.support[one.owner].append(one)


def _with_fixture_settings(one: Definition, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Definition:
    """Return a function's definition, marked as a fixture if one of its decorators makes it one."""
    for decorator in node.decorator_list:
        call = decorator if isinstance(decorator, ast.Call) else None
        if ast.unparse(call.func if call else decorator).endswith("fixture"):
            settings = {given.arg: getattr(given.value, "value", True) for given in call.keywords} if call else {}
            name = str(settings.get("name", node.name))
            return one._replace(role=Role.FIXTURE, fixture=name, is_set_up=bool(settings.get("autouse")))
    return one


def _assigned_names(node: ast.stmt) -> Iterator[tuple[str, bool]]:
    """Yield each name that a statement sets, and whether it changes that object in place, as `CASES.pop()` does.

    An `if` or a loop counts as a whole, so that a page shows the condition too.
    """
    if isinstance(node, ast.If | ast.Try | ast.For | ast.While | ast.With):
        inside = (child for child in ast.walk(node) if isinstance(child, ast.stmt) and not hasattr(child, "body"))
        yield from dict.fromkeys(name for child in inside for name in _assigned_names(child))
        yield from ((child.name, False) for child in ast.walk(node) if isinstance(child, ast.FunctionDef))
        return
    if isinstance(node, ast.Assign) and last_name(node.value) in _ONLY_FOR_TYPES:
        return
    targets = _targets_of(node)
    for target in targets:
        root = target
        while isinstance(root, ast.Attribute | ast.Subscript):
            root = root.value
        if isinstance(root, ast.Name):
            yield root.id, root is not target
        elif isinstance(root, ast.Tuple | ast.List):
            targets += root.elts


def _targets_of(node: ast.stmt) -> list[ast.expr]:
    """Return the expressions that a simple statement assigns to or deletes, or the method that it calls."""
    if isinstance(node, ast.Assign | ast.Delete):
        return [*node.targets]
    if isinstance(node, ast.AnnAssign | ast.AugAssign) and node.value:
        return [node.target]
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute):
        return [node.value.func]
    return []


def _plugins_named(node: ast.stmt) -> list[Import]:
    """Return the modules that a `pytest_plugins = [...]` statement names, whose fixtures every test can use."""
    if not isinstance(node, ast.Assign) or getattr(node.targets[0], "id", "") != "pytest_plugins":
        return []
    names = (part.value for part in ast.walk(node.value) if isinstance(part, ast.Constant))
    return [Import(tuple(name.split("."))) for name in names if isinstance(name, str)]
