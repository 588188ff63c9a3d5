"""Generates mutants of Python source."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from evidence_site.challenge.breaks import MOVED_BOUNDARY, SWAPPED_OPERATOR, BreakKind, Edit, put_first
from evidence_site.project.outlines.python import Function, Python, is_generator, last_name, own_nodes, statements_of
from evidence_site.project.outlines.symbols import Symbol

# Two of each type, since the one may be just what the test expects. None is not among them: `is not None` would notice.
_VALUES = {
    "bool": ("False", "True"),
    "int": ("0", "1"),
    "float": ("0.0", "1.0"),
    "str": ('""', '"broken"'),
    "bytes": ('b""', 'b"broken"'),
    "dict": ("{}", '{"broken": 1}'),
}
_ANY_VALUES = ('"broken"', "[]")
_TYPES: dict[type[ast.expr], str] = {ast.Compare: "bool", ast.JoinedStr: "str", ast.Dict: "dict", ast.DictComp: "dict"}
_LOGGING = re.compile(r"(?:self\.)?_?(?:log|logger|logging)\.", re.IGNORECASE)
_OPERATOR = re.compile(rb"[\s)\\]*([<>]=?)")
_ARITHMETIC = re.compile(rb"[\s)\\]*([-+*/])(?![*/])")


class PythonEdits(Python):
    """Generates the mutations of a Python file, from its syntax tree."""

    @cached_property
    def _nodes(self) -> dict[int, Function]:
        return {self.span_of(node).end: node for _, node in self.definitions() if isinstance(node, Function)}

    def edits_in(self, function: Symbol) -> Iterator[Edit]:
        """Yield every mutation of one function's body."""
        node = self._nodes[function.whole.end]
        statements = statements_of(node)
        if not statements or not function.body or _is_placeholder(statements[0]):
            return
        yield from self._early_returns(node)
        for inner in (inner for statement in statements for inner in _walk(statement)):
            if isinstance(inner, Function) and not _is_placeholder(inner.body[-1]):
                yield from self._early_returns(inner)
            if isinstance(inner, ast.stmt) and self._is_deletable(inner) and statements != [inner]:
                yield Edit(BreakKind.DELETED, *self.span_of(inner)[:2], b"pass")
            yield from self._negations(inner)
            yield from self._boundaries(inner)
            yield from self._swaps(inner)
        given = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
        if names := ", ".join(one.arg for one in given if one.arg not in ("self", "cls")):
            reversing = f"[one.reverse() for one in [{names}] if isinstance(one, list)]"
            yield put_first(BreakKind.ARGUMENT, self.source, self._start_of(statements[0]), reversing)

    def _early_returns(self, function: Function) -> Iterator[Edit]:
        """Yield edits that make the function return a fixed value at once."""
        for first in statements_of(function)[:1]:
            for statement in _returns(function):
                if statement != ast.unparse(first).replace("'", '"'):
                    yield put_first(BreakKind.EARLY_RETURN, self.source, self._start_of(first), statement)

    def _start_of(self, statement: ast.stmt) -> int:
        """Return the byte offset at which a statement starts, counting its decorators."""
        if decorators := getattr(statement, "decorator_list", None):
            return self.source.rindex(b"@", 0, self.span_of(decorators[0]).start)
        return self.span_of(statement).start

    def _is_deletable(self, node: ast.stmt) -> bool:
        """Return whether a statement is a guard clause, or is there for its side effect.

        Deleting a plain assignment would only cause a crash.
        """
        if isinstance(node, ast.If):
            is_elif = self.source.startswith(b"elif", self.span_of(node).start)
            return not (node.orelse or is_elif) and isinstance(node.body[-1], ast.Raise | ast.Return | ast.Continue)
        if isinstance(node, ast.Expr):
            return isinstance(node.value, ast.Call | ast.Await) and not _LOGGING.match(ast.unparse(node))
        is_stored = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript)
        return is_stored or isinstance(node, ast.AugAssign | ast.Delete)

    def _negations(self, node: ast.AST) -> Iterator[Edit]:
        """Yield edits that each negate a condition of this node."""
        tests = [node.test] if isinstance(node, ast.If | ast.While | ast.IfExp) else getattr(node, "ifs", ())
        for test in tests:
            if not isinstance(test, ast.Constant):
                start, end, *_ = self.span_of(test)
                space = b" " if self.source[start - 1 : start].isalpha() else b""
                yield Edit(BreakKind.NEGATED, start, end, space + b"not (" + self.source[start:end] + b")")

    def _boundaries(self, node: ast.AST) -> Iterator[Edit]:
        """Yield edits that turn `<` into `<=` and so on, if this node is a comparison."""
        if not isinstance(node, ast.Compare):
            return
        for left, right in pairwise([node.left, *node.comparators]):
            if operator := _OPERATOR.match(self.source, self.span_of(left).end, self.span_of(right).start):
                yield Edit(BreakKind.BOUNDARY, *operator.span(1), MOVED_BOUNDARY[operator[1]])

    def _swaps(self, node: ast.AST) -> Iterator[Edit]:
        """Yield an edit that swaps the operator, if this node is an arithmetic expression."""
        if isinstance(node, ast.BinOp) and "str" not in map(_type_of, (node.left, node.right)):
            operator = _ARITHMETIC.match(self.source, self.span_of(node.left).end, self.span_of(node.right).start)
            if operator:
                yield Edit(BreakKind.ARITHMETIC, *operator.span(1), SWAPPED_OPERATOR[operator[1]])

    def edits_of_constants(self) -> Iterator[Edit]:
        """Yield edits that each change a literal in a module's or class's assignment, or a default."""
        if not self.module:
            return
        values: list[ast.expr | None] = []
        for node in own_nodes(self.module):
            if isinstance(node, Function):
                values += (*node.args.defaults, *node.args.kw_defaults)
            elif isinstance(node, ast.Assign | ast.AnnAssign) and not re.match(r"__(?:all|slots)__", ast.unparse(node)):
                values.append(node.value)
        for constant in (inner for value in values if value for inner in _walk(value)):
            if isinstance(constant, ast.Constant) and isinstance(value := constant.value, int | float | str | bytes):
                start, end, *_ = self.span_of(constant)
                # What stands in for newer syntax is no constant of the file's.
                if self.source[start : start + 1] == b"0" or constant.value != 0 or constant.value is False:
                    yield Edit(BreakKind.CONSTANT, start, end, ascii(_other_than(value)).encode())


def _is_placeholder(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Pass) or ast.unparse(statement) == "..."


def _other_than(value: float | str | bytes) -> object:
    if isinstance(value, str | bytes):
        return f"broken {value}" if isinstance(value, str) else b"broken " + value
    return not value if isinstance(value, bool) else value + 1


def _returns(function: Function) -> list[str]:
    """Return the `return` statements, as source text, with fixed values that fit the function's result type."""
    values = [node.value for node in own_nodes(function) if isinstance(node, ast.Return) and node.value]
    if not values or is_generator(function):
        return ["return"]
    declared = function.returns.value if isinstance(function.returns, ast.Subscript) else function.returns
    types = (last_name(declared).lower(), *map(_type_of, values))
    return [f"return {value}" for value in next((_VALUES[name] for name in types if name in _VALUES), _ANY_VALUES)]


def _type_of(value: ast.expr) -> str:
    """Return the name of the built-in type that an expression evidently has, or "" if that is not evident."""
    if isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.Not):
        return "bool"
    return type(value.value).__name__ if isinstance(value, ast.Constant) else _TYPES.get(type(value), "")


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and all its descendants, skipping `assert` statements and f-strings.

    An `assert` is no behaviour, and before Python 3.12 the positions inside an f-string are not exact.
    """
    if not isinstance(node, ast.Assert | ast.JoinedStr):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)
