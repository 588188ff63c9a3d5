"""Finds the outside names and the pytest fixtures that some lines of a Python file use, by Python's rules of scope."""

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

OWN_OBJECT, SUPER = ("self", "cls"), "super()"
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
# How many arguments each of unittest.mock's decorators takes before the replacement.
_PATCHES = {("patch",): 1, ("patch", "object"): 2}


class Import(NamedTuple):
    """The dotted path of something that is imported. `level` is 0 if it is absolute, and 1 from the file's folder."""

    steps: tuple[str, ...]
    level: int = 0


class Reference(NamedTuple):
    """One use of a dotted name that is no local variable or parameter."""

    names: tuple[str, ...]
    # The class around it, if any.
    owner: str
    # Its line, if it is evaluated while the file is imported. A function's body sees the finished module instead.
    line: int | None
    # What the first name stands for, if the function itself imports it.
    imported: Import | None


@dataclass
class Uses:
    """What some lines of Python take from outside themselves."""

    references: list[Reference] = field(default_factory=list)
    # The parameters for which pytest looks up a fixture, if the function is a test or a fixture.
    parameters: list[str] = field(default_factory=list)
    # The fixtures that `usefixtures` and `getfixturevalue` name.
    requested: list[str] = field(default_factory=list)
    # The names to which `parametrize` gives values, in place of any fixture.
    parametrized: set[str] = field(default_factory=set)


class _Scope(NamedTuple):
    # Each local name, with its origin if an import binds it.
    local_names: Mapping[str, Import | None]
    owner: str = ""
    class_decorators: tuple[ast.expr, ...] = ()
    in_function: bool = False

    def leads_outside(self, name: str) -> bool:
        """Tell whether a name stands for something that is defined outside the function."""
        is_own_object = bool(self.owner) and name in OWN_OBJECT
        return is_own_object or name not in self.local_names or self.local_names[name] is not None


def uses_in(module: ast.Module, first: int, last: int) -> Uses:
    """Return what the lines `first` to `last` of a parsed file use."""
    found = Uses()
    start = bisect_left(module.body, first, key=lambda statement: statement.end_lineno or 0)
    statements = module.body[start : bisect_right(module.body, last, key=first_line)]
    waiting: list[tuple[ast.AST, _Scope]] = [(statement, _Scope({})) for statement in reversed(statements)]
    while waiting:
        node, scope = waiting.pop()
        line = first_line(node) if isinstance(node, ast.stmt | ast.expr) else first
        if line > last or (getattr(node, "end_lineno", None) or last) < first:
            continue
        if names := dotted_name(node):
            is_assigned = isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
            if not is_assigned and scope.leads_outside(names[0]):
                imported = scope.local_names.get(names[0])
                found.references.append(Reference(names, scope.owner, None if scope.in_function else line, imported))
            continue
        if isinstance(node, ast.Call):
            found.parametrized.update(_parametrized_by(node))
            if dotted_name(node.func)[-1:] in (("usefixtures",), ("getfixturevalue",)):
                found.requested += _strings_in(node.args)
        elif isinstance(node, _Function) and not scope.in_function:
            is_test_inside = line > first and node.name.startswith("test")
            if line == first or is_test_inside:
                found.parameters += _fixture_parameters(node, scope)
        waiting += reversed([*_children(node, scope)])
    return found


def first_line(node: ast.stmt | ast.expr) -> int:
    """Return the line on which a node starts, counting its decorators."""
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return (decorators[0] if decorators else node).lineno


def dotted_name(node: ast.AST) -> tuple[str, ...]:
    """Return the parts of an expression such as `shop.limits.MOST`, or nothing if it is another kind of expression."""
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    if attributes and isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super":
        return (SUPER, *attributes)
    return (node.id, *attributes) if isinstance(node, ast.Name) else ()


def imports_of(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Import]]:
    """Yield each name that an import statement binds, with its origin. For `import *` the name is "*"."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            steps = tuple(alias.name.split("."))
            yield alias.asname or steps[0], Import(steps if alias.asname else steps[:1])
        else:
            package = tuple(node.module.split(".")) if node.module else ()
            yield (
                alias.asname or alias.name,
                Import(package if alias.name == "*" else (*package, alias.name), node.level),
            )


def nodes_of_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield these nodes and all inside them in order, without entering functions, classes and comprehensions."""
    waiting = [*nodes][::-1]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _Function | ast.Lambda | ast.ClassDef | _Comprehension):
            waiting += reversed([*ast.iter_child_nodes(node)])


def _children(node: ast.AST, scope: _Scope) -> Iterator[tuple[ast.AST, _Scope]]:
    """Yield a node's children, each with the scope in which it is evaluated."""
    if isinstance(node, _Comprehension):
        inner = scope._replace(local_names={**scope.local_names, **_bound_by(one.target for one in node.generators)})
        yield node.generators[0].iter, scope
        yield from ((child, inner) for child in ast.iter_child_nodes(node))
        return
    body: list[ast.AST] = []
    inner = scope
    if isinstance(node, _Function | ast.Lambda):
        body = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
        names = {**scope.local_names, **_bound_by([node.args, *body])}
        for statement in nodes_of_scope(body):
            if isinstance(statement, ast.Global):
                names = {name: origin for name, origin in names.items() if name not in statement.names}
        inner = scope._replace(local_names=names, in_function=True)
    elif isinstance(node, ast.ClassDef):
        body, owner = [*node.body], f"{scope.owner}.{node.name}".lstrip(".")
        inner = scope._replace(owner="" if scope.in_function else owner, class_decorators=tuple(node.decorator_list))
    inside = set(body)
    yield from ((child, scope) for child in ast.iter_child_nodes(node) if child not in inside)
    yield from ((child, inner) for child in body)


def _bound_by(nodes: Iterable[ast.AST]) -> dict[str, Import | None]:
    """Return the names that these parameters and statements make local, each with its origin if it is imported."""
    found: dict[str, Import | None] = {}
    for node in nodes_of_scope(nodes):
        match node:
            case ast.Import() | ast.ImportFrom():
                found.update(imports_of(node))
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                found.setdefault(name, None)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler() | ast.MatchAs():
                found.setdefault(node.name or "", None)
    return found


def _fixture_parameters(function: _Function, scope: _Scope) -> list[str]:
    """Return the parameters of a function that get their values neither from a default nor from a decorator."""
    arguments = function.args
    positional = [one.arg for one in (*arguments.posonlyargs, *arguments.args)]
    wanted = [name for name in positional[: len(positional) - len(arguments.defaults)] if name not in OWN_OBJECT]
    given: set[str | None] = set()
    decorators = [*function.decorator_list, *(scope.class_decorators if function.name.startswith("test") else ())]
    for call in (one for one in decorators if isinstance(one, ast.Call)):
        given.update(_parametrized_by(call))
        if _passes_a_mock(call):
            del wanted[:1]
        elif dotted_name(call.func)[-1:] == ("given",):
            # Hypothesis fills parameters by name, or else from the right.
            given.update((one.arg for one in call.keywords), positional[::-1][: len(call.args)])
    wanted += (one.arg for one, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if not default)
    return [name for name in wanted if name not in given]


def _passes_a_mock(decorator: ast.Call) -> bool:
    """Tell whether a decorator is a `patch` with no replacement of its own, which hands the test a new mock."""
    names = dotted_name(decorator.func)
    before = _PATCHES.get(names[-1:]) or _PATCHES.get(names[-2:], 0)
    return bool(before) and len(decorator.args) <= before and all(one.arg != "new" for one in decorator.keywords)


def _parametrized_by(call: ast.Call) -> set[str]:
    """Return the names that a call of `parametrize` gives values to. An `indirect` one still comes from its fixture."""
    if dotted_name(call.func)[-1:] != ("parametrize",):
        return set()
    settings = {one.arg: one.value for one in call.keywords}
    listed = _strings_in([settings["argnames"]] if "argnames" in settings else call.args[:1])
    names = {name.strip() for text in listed for name in text.split(",")}
    indirect = settings.get("indirect", ast.Constant(False))
    if isinstance(indirect, ast.List | ast.Tuple):
        return names - set(_strings_in([indirect]))
    return set() if getattr(indirect, "value", True) else names


def _strings_in(nodes: Iterable[ast.AST]) -> list[str]:
    return [one.value for one in nodes_of_scope(nodes) if isinstance(one, ast.Constant) and isinstance(one.value, str)]
