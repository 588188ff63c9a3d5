"""The breaks that are generated in Python."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from evidence_site.challenge.breaks import MOVED_BOUNDARY, SWAPPED_OPERATOR, Change, Edit, returning
from evidence_site.project.outlines.python import Function, Python, is_generator, last_name, own_nodes, statements_of
from evidence_site.project.outlines.symbols import Symbol

# Two of each type, since the one may be just what the test expects.
_VALUES = {
    "bool": ("False", "True"),
    "int": ("0", "1"),
    "float": ("0.0", "1.0"),
    "str": ('""', '"broken"'),
    "bytes": ('b""', 'b"broken"'),
    "dict": ("{}", "None"),
}
_ANY_VALUES = ("None", "[]")
_TYPES: dict[type[ast.expr], str] = {ast.Compare: "bool", ast.JoinedStr: "str", ast.Dict: "dict", ast.DictComp: "dict"}
_OPERATOR = re.compile(rb"[\s)\\]*([<>]=?)")
_ARITHMETIC = re.compile(rb"[\s)\\]*([-+*/])(?![*/])")


class PythonEdits(Python):
    @cached_property
    def _nodes(self) -> dict[int, Function]:
        return {self.span_of(node).end: node for _, node in self.definitions() if isinstance(node, Function)}

    def edits_in(self, function: Symbol) -> Iterator[Edit]:
        node = self._nodes[function.whole.end]
        statements = statements_of(node)
        if not statements or not function.body or _is_placeholder(statements[0]):
            return
        first = self.span_of(statements[0]).start
        if getattr(statements[0], "decorator_list", None):
            first = self.source.index(b"@", function.body.start)
        for statement in _returns(node):
            if statement != ast.unparse(statements[0]).replace("'", '"'):
                yield returning(self.source, first, statement)
        for inner in (inner for statement in statements for inner in _walk(statement)):
            yield from self._negations(inner)
            yield from self._boundaries(inner)
            yield from self._swaps(inner)

    def _negations(self, node: ast.AST) -> Iterator[Edit]:
        tests = [node.test] if isinstance(node, ast.If | ast.While | ast.IfExp) else getattr(node, "ifs", ())
        for test in tests:
            if not isinstance(test, ast.Constant):
                start, end, *_ = self.span_of(test)
                space = b" " if self.source[start - 1 : start].isalpha() else b""
                yield Edit(Change.NEGATED, start, end, space + b"not (" + self.source[start:end] + b")")

    def _boundaries(self, node: ast.AST) -> Iterator[Edit]:
        for left, right in pairwise([node.left, *node.comparators]) if isinstance(node, ast.Compare) else ():
            if operator := _OPERATOR.match(self.source, self.span_of(left).end, self.span_of(right).start):
                yield Edit(Change.BOUNDARY, *operator.span(1), MOVED_BOUNDARY[operator[1]])

    def _swaps(self, node: ast.AST) -> Iterator[Edit]:
        if isinstance(node, ast.BinOp) and "str" not in map(_type_of, (node.left, node.right)):
            operator = _ARITHMETIC.match(self.source, self.span_of(node.left).end, self.span_of(node.right).start)
            if operator:
                yield Edit(Change.ARITHMETIC, *operator.span(1), SWAPPED_OPERATOR[operator[1]])

    def edits_of_constants(self) -> Iterator[Edit]:
        for node in own_nodes(self.module) if self.module else ():
            if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Constant):
                value, (start, end, *_) = node.value.value, self.span_of(node.value)
                if isinstance(value, bool):
                    yield Edit(Change.CONSTANT, start, end, str(not value).encode())
                elif isinstance(value, int | float | str):
                    other = f"broken {value}" if isinstance(value, str) else value + 1
                    yield Edit(Change.CONSTANT, start, end, ascii(other).encode())


def _is_placeholder(statement: ast.stmt) -> bool:
    return ast.unparse(statement).startswith(("pass\n", "...", "raise NotImplementedError")) or isinstance(
        statement, ast.Pass
    )


def _returns(function: Function) -> list[str]:
    values = [node.value for node in own_nodes(function) if isinstance(node, ast.Return) and node.value]
    if not values or is_generator(function):
        return ["return"]
    declared = function.returns.value if isinstance(function.returns, ast.Subscript) else function.returns
    types = (last_name(declared).lower(), *map(_type_of, values))
    return [f"return {value}" for value in next((_VALUES[name] for name in types if name in _VALUES), _ANY_VALUES)]


def _type_of(value: ast.expr) -> str:
    if isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.Not):
        return "bool"
    return type(value.value).__name__ if isinstance(value, ast.Constant) else _TYPES.get(type(value), "")


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """An `assert` is no behaviour, and before 3.12 the places inside an f-string are not exact."""
    if not isinstance(node, ast.Assert | ast.JoinedStr):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)
