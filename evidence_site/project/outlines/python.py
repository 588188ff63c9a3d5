"""Find the tests, functions and classes of a Python file with `ast`, to the same result under every interpreter."""

import ast
import io
import tokenize
import warnings
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from evidence_site.project.outlines.outline import Declared, Lines, Outline, Title
from evidence_site.project.outlines.source import Source
from evidence_site.project.outlines.symbols import Span, Symbol, Symbols

if TYPE_CHECKING:
    from tree_sitter import Node

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

_NOT_TESTS = {"fixture", "property", "cached_property"}
# Any other decorator may register its function somewhere, which a test can check without calling it.
_PLAIN_DECORATORS = {
    "property",
    "setter",
    "deleter",
    "staticmethod",
    "classmethod",
    "cached_property",
    "cache",
    "lru_cache",
}


class Python(Source):
    """A parsed Python file."""

    indents_blocks = True

    @cached_property
    def module(self) -> ast.Module | None:
        """The file's syntax tree, or None if it is not valid Python. Newer syntax is blanked out if need be."""
        if module := self._parsed(self.source):
            return module
        from evidence_site.project.outlines.newer_python import in_older_syntax

        return None if self.root.has_error else self._parsed(in_older_syntax(self.source, self.root))

    def _parsed(self, source: bytes) -> ast.Module | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse(source)
                # Some errors, such as `await` in a plain function, are only found by compiling.
                compile(module, self.path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, MemoryError):
            return None
        return module

    @cached_property
    def root(self) -> "Node":
        from evidence_site.project.outlines.grammar import load_grammar, parse

        return parse(load_grammar("tree_sitter_python:language"), self.source)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.source.splitlines(keepends=True)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._lines))]

    @cached_property
    def encoding(self) -> str:
        return tokenize.detect_encoding(io.BytesIO(self.source).readline)[0]

    def offset(self, line: int, column: int) -> int:
        """Convert a line and column from `ast` into a byte offset in the file.

        `ast` counts columns in UTF-8, whatever the file's encoding is.
        """
        text = self._lines[line - 1]
        if not text.isascii() and (line == 1 or not self.encoding.startswith("utf-8")):
            column = len(
                text.decode(self.encoding, "replace").encode()[:column].decode().encode(self.encoding, "replace")
            )
        return self._starts[line - 1] + column

    def span_of(self, node: ast.stmt | ast.expr) -> Span:
        last = node.end_lineno or node.lineno
        return Span(
            self.offset(node.lineno, node.col_offset), self.offset(last, node.end_col_offset or 0), node.lineno, last
        )

    def outline(self) -> Outline:
        found = Outline(joiner="::", parsed=self.module is not None)
        if self.module:
            found.declared += _tests(self.module, Declared())
        return found

    def inherited_names(self, name: str) -> list[str]:
        owner, _, method = name.partition("::")
        if not (base := self._classes.get(owner)):
            return []
        tests = {test.titles[0].text for test in _tests(base, Declared()) if not test.is_group}
        # The tests of `base` that each class has. A class stands below its bases, so one pass finds them all.
        having = {owner: tests & {method} if method else tests}
        test_cases: set[str] = set()
        names: list[str] = []
        for node in self._classes.values():
            bases = [last_name(one) for one in node.bases]
            if any(one.endswith("TestCase") or one in test_cases for one in bases):
                test_cases.add(node.name)
            inherited = {test for one in bases for test in having.get(one, ())}
            if inherited and node is not base:
                having[node.name] = inherited - _names_defined_in(node)
                if node.name.startswith("Test") or node.name in test_cases:
                    names += (f"{node.name}::{test}" for test in sorted(having[node.name]))
        return names

    @cached_property
    def _classes(self) -> dict[str, ast.ClassDef]:
        """The classes at the top level of the file, by name."""
        return {node.name: node for node in self.module.body if isinstance(node, ast.ClassDef)} if self.module else {}

    def definitions(self) -> Iterator[tuple[str, Definition]]:
        """Yield each class, function and method with its dotted name. Those inside a function are left out."""
        return _definitions(self.module, "") if self.module else iter(())

    def imports(self) -> Iterator[tuple[Span, str, str]]:
        """Yield each top-level import as its span, the name that it binds, and a text for what that refers to."""
        if self.module is None:
            return
        for statement in filter(_only_imports, self.module.body):
            for node in ast.walk(statement):
                if not isinstance(node, ast.Import | ast.ImportFrom):
                    continue
                for alias in node.names:
                    origin = f"{'.' * node.level}{node.module}" if isinstance(node, ast.ImportFrom) else ""
                    meant = f"{origin} {ast.unparse(alias)}" if node is statement else ast.unparse(statement)
                    yield self.span_of(statement), alias.asname or alias.name.partition(".")[0], meant

    def symbols(self) -> Symbols | None:
        if self.module is None:
            return None
        found = [self._symbol(name, node) for name, node in self.definitions()]
        has_functions = any(symbol.body for symbol in found)
        return Symbols(self.source, found, not has_functions or any(map(_declares, self.module.body)))

    def _symbol(self, name: str, node: Definition) -> Symbol:
        """Return the `Symbol` of a function or class. A function's body starts after its docstring."""
        first = _lines_of(node).first
        whole = self.span_of(node)._replace(start=self._starts[first - 1], first_line=first)
        if isinstance(node, ast.ClassDef):
            return Symbol(name, whole, None)
        # A docstring can be read without a call, so it is no part of the body.
        statements = statements_of(node)
        body = whole._replace(start=whole.end, first_line=whole.last_line)
        if statements:
            line = _lines_of(statements[0]).first
            start = self.offset(line, statements[0].col_offset)
            if not self.source[self._starts[line - 1] : start].strip():
                above = node.body[0].end_lineno or 0 if statements[0] is not node.body[0] else node.lineno
                while line - 1 > above and self._lines[line - 2].strip()[:1] in (b"", b"#"):
                    line -= 1
                start = self._starts[line - 1]
            body = whole._replace(start=start, first_line=line)
        # Searching the text first spares most functions a walk through all their nodes.
        may_yield = b"yield" in self.source[whole.start : whole.end]
        return Symbol(name, whole, body, "generator" if may_yield and is_generator(node) else "")

    def comments(self) -> list[Span]:
        from evidence_site.project.outlines.syntax import descendants, span_of

        spans = map(span_of, descendants(self.root, "comment"))
        return [span._replace(end=span.start + len(self.source[span.start : span.end].rstrip())) for span in spans]

    def first_statement_line(self) -> int | None:
        return next((_lines_of(first).first for first in statements_of(self.module)), None) if self.module else None


def statements_of(node: Definition | ast.Module) -> list[ast.stmt]:
    """Return the statements of a function, class or module, without its docstring."""
    return node.body if ast.get_docstring(node, clean=False) is None else node.body[1:]


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield all the syntax nodes below a node, without entering nested functions or lambdas."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Function | ast.Lambda):
            yield from own_nodes(child)


def is_generator(function: Function) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function))


def last_name(node: ast.AST | None) -> str:
    """Return the last identifier of a name, attribute or call, such as `fixture` for `pytest.fixture(...)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _lines_of(node: ast.stmt) -> Lines:
    decorators = node.decorator_list if isinstance(node, Definition) else []
    return Lines((decorators[0] if decorators else node).lineno, node.lineno, node.end_lineno or node.lineno)


def _definitions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, Definition]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Definition):
            yield prefix + node.name, node
        if not isinstance(node, Function | ast.expr):
            yield from _definitions(node, f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix)


def _tests(parent: ast.AST, scope: Declared) -> Iterator[Declared]:
    """Yield the tests and test classes below a node, by the default names that pytest and unittest look for.

    The project's settings, and tests that a class inherits, are not known here.
    """
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, Definition):
            if not isinstance(node, ast.expr):
                yield from _tests(node, scope.conditional())
            continue
        declared = scope.at(_lines_of(node), ast.get_docstring(node) or "")
        declared = declared.child(Title(node.name), is_group=isinstance(node, ast.ClassDef))
        if isinstance(node, ast.ClassDef):
            is_named = node.name.startswith("Test") or any("Test" in last_name(base) for base in node.bases)
            # Any other class may be a mixin, whose tests run under other names.
            members = list(_tests(node, declared if is_named else declared.conditional()))
            if members or is_named:
                yield from (declared, *members)
        elif node.name.startswith("test") and _NOT_TESTS.isdisjoint(map(last_name, node.decorator_list)):
            yield declared.repeated(None) if node.decorator_list else declared


def _names_defined_in(node: ast.ClassDef) -> set[str]:
    """Return the names of the methods that a class defines, and of the attributes that it assigns."""
    assigned = (target for statement in node.body if isinstance(statement, ast.Assign) for target in statement.targets)
    return {*map(last_name, assigned), *(one.name for one in node.body if isinstance(one, Definition))}


def _declares(node: ast.stmt) -> bool:
    """Return whether a statement defines something that a test could check without calling a function.

    Examples are a constant, a base class, and a decorator that may register its function.
    """
    if isinstance(node, Function):
        return not _PLAIN_DECORATORS.issuperset(map(last_name, node.decorator_list))
    if isinstance(node, ast.ClassDef):
        return bool(node.bases or node.keywords or node.decorator_list) or any(map(_declares, node.body))
    if isinstance(node, ast.If):
        return ast.unparse(node.test) not in ("__name__ == '__main__'", "TYPE_CHECKING", "typing.TYPE_CHECKING")
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return not is_docstring and not isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)


def _only_imports(node: ast.stmt) -> bool:
    """Return whether a statement is an import, or an `if` or `try` that only chooses among imports."""
    if isinstance(node, ast.If) and not any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(node.test)):
        return all(map(_only_imports, (*node.body, *node.orelse)))
    if isinstance(node, ast.Try):
        handling = (inner for handler in node.handlers for inner in handler.body)
        return all(map(_only_imports, (*node.body, *handling, *node.orelse, *node.finalbody)))
    return isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)
