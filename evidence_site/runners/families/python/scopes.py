"""What the names in a Python file stand for, read from syntax trees and never by running anything."""

import ast
import warnings
from dataclasses import dataclass, field
from typing import NamedTuple

from evidence_site.project.outlines.python import Function, last_name
from evidence_site.runners.api import Snapshot
from evidence_site.runners.memos import per_snapshot

_MOST_HOPS = 20


class Import(NamedTuple):
    module: str
    level: int
    name: str


@dataclass
class Scope:
    """A module or class body. Each name has its last binding, or None where that is not sure."""

    path: str
    names: dict[str, ast.AST | None] = field(default_factory=dict)
    imports: dict[str, Import] = field(default_factory=dict)


class Bound(NamedTuple):
    """A definition or expression, and the module in which its names are looked up."""

    node: ast.AST | None
    module: Scope


@per_snapshot(most=8)
def module_at(path: str, sources: Snapshot) -> Scope | None:
    """None if this Python cannot parse the file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return scope_of(path, ast.parse(sources.read(path) or b"").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def scope_of(path: str, body: list[ast.stmt]) -> Scope:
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
    """Follows imports as far as they stay in the repository."""
    for _ in range(_MOST_HOPS):
        if name in module.names or name not in module.imports:
            break
        imported = module.imports[name]
        name, module = imported.name, _imported(imported.module, imported.level, module, sources)
    return Bound(module.names.get(name), module)


def meaning_of(spelled: Bound, sources: Snapshot) -> Bound:
    """What `name`, `name[T]` or `module.name` is bound to. Anything else, or anything unknown, is itself."""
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
    folders = importer.path.split("/")[:-1]
    depths = [max(len(folders) - level + 1, 0)] if level else range(len(folders), -1, -1)
    stems = ("/".join(filter(None, [*folders[:depth], *dotted.split(".")])) for depth in depths)
    paths = (stem + ending for stem in stems for ending in (".py", "/__init__.py"))
    path = next((path for path in paths if path in sources.files), None)
    return (path and module_at(path, sources)) or Scope("")


def argument(call: ast.AST | None, keyword: str, position: int | None = None) -> ast.expr | None:
    if not isinstance(call, ast.Call):
        return None
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


def is_constant(node: ast.AST | None, value: bool) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def items_of(node: ast.AST | None) -> list[ast.expr]:
    """A literal list's or tuple's items, or the one value."""
    if isinstance(node, ast.List | ast.Tuple):
        return node.elts
    return [node] if isinstance(node, ast.expr) else []


def least_length(spelled: Bound, sources: Snapshot) -> int:
    """How many items this expression surely has, and at least one."""
    node, module = spelled if isinstance(spelled.node, ast.Subscript) else meaning_of(spelled, sources)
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
        table = meaning_of(Bound(node.func.value, module), sources)
        length = least_length(table, sources) if isinstance(table.node, ast.Dict) else 1
    return max(length, 1)
