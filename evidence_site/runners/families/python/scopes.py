"""Resolve the names in a Python file to their definitions, from syntax trees and without running any code."""

import ast
import warnings
from dataclasses import dataclass, field
from typing import NamedTuple

from evidence_site.project.outlines.python import Function, last_name
from evidence_site.runners.api import Snapshot
from evidence_site.runners.memos import per_snapshot

_MOST_HOPS = 20


class Import(NamedTuple):
    """The source of a name that `from module import name` binds. `level` counts the leading dots."""

    module: str
    level: int
    name: str


@dataclass
class Scope:
    """The names that a module or class body defines, each with its last value, or None where that is uncertain."""

    path: str
    names: dict[str, ast.AST | None] = field(default_factory=dict)
    imports: dict[str, Import] = field(default_factory=dict)


class Bound(NamedTuple):
    """A definition or expression, paired with the module in which the names inside it are looked up."""

    node: ast.AST | None
    module: Scope


@per_snapshot(most=8)
def module_at(path: str, sources: Snapshot) -> Scope | None:
    """Parse a Python file and return its top-level names, or None if this interpreter cannot parse it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return scope_of(path, ast.parse(sources.read(path) or b"").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def scope_of(path: str, body: list[ast.stmt]) -> Scope:
    """Collect the names that a list of statements defines or imports."""
    scope = Scope(path)
    for statement in body:
        if isinstance(statement, Function | ast.ClassDef):
            scope.names[statement.name] = statement
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                scope.imports[alias.asname or alias.name] = Import(statement.module or "", statement.level, alias.name)
        elif isinstance(statement, ast.Assign):
            for target in statement.targets:
                if isinstance(target, ast.Name):
                    scope.names[target.id] = statement.value
                elif isinstance(target, ast.Attribute) and target.attr == "__test__":
                    scope.names[last_name(target.value)] = None
        else:
            # `del`, or a conditional rebinding.
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                    scope.names[node.id] = None
                elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                    scope.names[last_name(node.value)] = None
    return scope


def look_up(name: str, module: Scope, sources: Snapshot) -> Bound:
    """Find the definition of a name in a module, following imports as long as they stay in the repository."""
    for _ in range(_MOST_HOPS):
        if name in module.names or name not in module.imports:
            break
        imported = module.imports[name]
        name, module = imported.name, _imported(imported.module, imported.level, module, sources)
    return Bound(module.names.get(name), module)


def resolve_name(spelled: Bound, sources: Snapshot) -> Bound:
    """Resolve a Python expression such as `name`, `name[T]` or `module.name` to its definition.

    Any other expression, or an unknown name, is returned unchanged.
    """
    node, module = spelled
    node = node.value if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load) else node
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        outer = module.imports.get(node.value.id, Import("", 0, node.value.id))
        module = _imported(f"{outer.module}.{outer.name}", outer.level, module, sources)
    elif not isinstance(node, ast.Name):
        return spelled
    found = look_up(last_name(node), module, sources)
    return found if found.node else spelled


def _imported(dotted: str, level: int, importer: Scope, sources: Snapshot) -> Scope:
    """Return the scope of the repository's module that an import refers to, or an empty scope if there is none."""
    folders = importer.path.split("/")[:-1]
    depths = [max(len(folders) - level + 1, 0)] if level else range(len(folders), -1, -1)
    stems = ("/".join(filter(None, [*folders[:depth], *dotted.split(".")])) for depth in depths)
    paths = (stem + ending for stem in stems for ending in (".py", "/__init__.py"))
    path = next((path for path in paths if path in sources.files), None)
    return (path and module_at(path, sources)) or Scope("")


def argument(call: ast.AST | None, keyword: str, position: int | None = None) -> ast.expr | None:
    """Return the argument that a call passes by this keyword or at this position, or None."""
    if not isinstance(call, ast.Call):
        return None
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


def is_constant(node: ast.AST | None, value: bool) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def items_of(node: ast.AST | None) -> list[ast.expr]:
    """Return the items of a list or tuple literal. Any other expression is returned as the only item."""
    if isinstance(node, ast.List | ast.Tuple):
        return node.elts
    return [node] if isinstance(node, ast.expr) else []


def least_length(spelled: Bound, sources: Snapshot) -> int:
    """Return how many items an expression such as a list literal or `range(3)` surely has, and at least 1."""
    node, module = spelled if isinstance(spelled.node, ast.Subscript) else resolve_name(spelled, sources)
    length = 1
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        length = sum(not isinstance(item, ast.Starred) for item in node.elts)
    elif isinstance(node, ast.Dict):
        length = sum(key is not None for key in node.keys)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        length = len(node.value)
    elif isinstance(node, ast.Call) and last_name(node) == "range":
        bounds = [a.value for a in node.args if isinstance(a, ast.Constant) and isinstance(a.value, int)]
        if len(bounds) == len(node.args) and len(bounds) in (1, 2):
            length = bounds[-1] - (bounds[0] if len(bounds) == 2 else 0)
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and last_name(node) in ("items", "values"):
        table = resolve_name(Bound(node.func.value, module), sources)
        length = least_length(table, sources) if isinstance(table.node, ast.Dict) else 1
    return max(length, 1)
