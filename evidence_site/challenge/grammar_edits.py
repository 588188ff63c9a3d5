"""Generates mutants of JavaScript, TypeScript and Go source, from its tree-sitter syntax tree."""

import re
from abc import abstractmethod
from collections.abc import Iterator

from tree_sitter import Node

from evidence_site.challenge.breaks import MOVED_BOUNDARY, SWAPPED_OPERATOR, BreakKind, Edit, put_first
from evidence_site.project.outlines.go import GoSource
from evidence_site.project.outlines.grammar import Grammar
from evidence_site.project.outlines.javascript import JavaScript
from evidence_site.project.outlines.symbols import Symbol
from evidence_site.project.outlines.syntax import children, descendants, field_of, text_of

_BOOLEANS, _NUMBERS, _STRINGS = ("false", "true"), ("0", "1"), ('""', '"broken"')
_SCRIPT_VALUES = {
    **dict.fromkeys(("true", "false", "boolean", "!", "<", "<=", ">", ">=", "==", "===", "!=", "!=="), _BOOLEANS),
    **dict.fromkeys(("string", "template_string"), _STRINGS),
    "number": _NUMBERS,
    "array": ("[]", '["broken"]'),
}
_GO_VALUES = {
    "bool": _BOOLEANS,
    "string": _STRINGS,
    r"u?int\d*|float\d+|byte|rune|uintptr": _NUMBERS,
    r"error|any|(?:func\(|chan |interface\b).*": ("nil", "nil"),
}
_BLOCKS = ("statement_block", "block", "statement_list")
_LEAVES = re.compile(rb"\b(?:return|throw|continue|panic)\b")
_LOGGING = re.compile(rb"(?:console|log|logger|super)\b")
_NUMBER_NODES, _TEXT_NODES = ("number", "int_literal", "float_literal"), ("string", "interpreted_string_literal")
_NO_VALUES = ("import_statement", "import_declaration", "literal_type")
# It needs no import.
_GO_ERROR = "struct{ error }{}"


class GrammarEdits(Grammar):
    """Generates the mutations that all tree-sitter languages share. A subclass adds its language's own."""

    @abstractmethod
    def early_returns(self, function: Node, body: Node) -> Iterator[Edit]: ...

    @abstractmethod
    def reordering(self, function: Node) -> Iterator[str]:
        """Yield statements, as source text, that each reorder a list which is passed to the function."""

    def edits_in(self, function: Symbol) -> Iterator[Edit]:
        """Yield every mutation of one function's body."""
        body = function.body and self.root.named_descendant_for_byte_range(function.body.start, function.body.end)
        if not body or not body.parent:
            return
        yield from self.early_returns(body.parent, body)
        if body.type in _BLOCKS and (statements := _statements_in(body)):
            for statement in self.reordering(body.parent):
                yield put_first(BreakKind.ARGUMENT, self.source, statements[0].start_byte, statement)
        yield from self._deletions(body)
        yield from self._negations(body)
        yield from self._operator_swaps(body)

    def _deletions(self, body: Node) -> Iterator[Edit]:
        """Yield edits that each disable one guard clause or one call."""
        for node in descendants(body, "if_statement", "expression_statement"):
            if _is_deletable(node):
                # It stays behind a condition that never holds, so that what it names is still used.
                yield Edit(
                    BreakKind.DELETED, node.start_byte, node.end_byte, b"if (1 > 2) { " + (node.text or b"") + b" }"
                )

    def _negations(self, body: Node) -> Iterator[Edit]:
        """Yield edits that each negate the condition of an `if`, a `while` or a ternary expression."""
        for node in descendants(body, "if_statement", "while_statement", "ternary_expression"):
            test = field_of(node, "condition")
            test = children(test)[0] if test.type == "parenthesized_expression" else test
            if test.type != "true":
                yield Edit(BreakKind.NEGATED, test.start_byte, test.end_byte, b"!(" + (test.text or b"") + b")")

    def _operator_swaps(self, body: Node) -> Iterator[Edit]:
        """Yield edits that each move a comparison's boundary or swap an arithmetic operator."""
        for node in descendants(body, "binary_expression"):
            operator = field_of(node, "operator")
            if moved := MOVED_BOUNDARY.get(operator.text or b""):
                yield Edit(BreakKind.BOUNDARY, operator.start_byte, operator.end_byte, moved)
            has_text = any("string" in side.type for side in children(node))
            if not has_text and (swapped := SWAPPED_OPERATOR.get(operator.text or b"")):
                yield Edit(BreakKind.ARITHMETIC, operator.start_byte, operator.end_byte, swapped)

    def edits_of_constants(self) -> Iterator[Edit]:
        """Yield edits that each change a boolean, number or string outside the function bodies."""
        waiting = [self.root]
        for node in waiting:
            text = node.text or b""
            if node.type in ("true", "false"):
                yield Edit(BreakKind.CONSTANT, node.start_byte, node.end_byte, b"false" if text == b"true" else b"true")
            elif node.type in _NUMBER_NODES:
                yield Edit(BreakKind.CONSTANT, node.start_byte, node.end_byte, b"(" + text + b" + 1)")
            elif node.type in _TEXT_NODES and node.parent and node.parent.type != "export_statement":
                yield Edit(BreakKind.CONSTANT, node.start_byte + 1, node.start_byte + 1, b"broken ")
            elif not text.startswith((b"require(", b'"use ', b"'use ")) and node.type not in _NO_VALUES:
                body = self.body_of(node) if node.type in self.functions else None
                waiting += (child for child in children(node) if child != body)

    def _returning(self, statements: list[Node], returns: list[str], separator: str) -> Iterator[Edit]:
        """Yield edits that each put one of `returns` before `statements`, unless it is first already."""
        if not statements:
            return
        for statement in dict.fromkeys(returns):
            if statement.rstrip(";") != text_of(statements[0]).rstrip(";"):
                yield put_first(
                    BreakKind.EARLY_RETURN, self.source, statements[0].start_byte, statement, separator=separator
                )


class JavaScriptEdits(JavaScript, GrammarEdits):
    """Generates the mutations of a JavaScript or TypeScript file."""

    def reordering(self, function: Node) -> Iterator[str]:
        given = (one.child_by_field_name("pattern") or one for one in children(field_of(function, "parameters")))
        if names := ", ".join(text_of(one) for one in given if one.type == "identifier"):
            yield f"for (const one of [{names}]) if (Array.isArray(one)) one.reverse();"

    def early_returns(self, function: Node, body: Node) -> Iterator[Edit]:
        """Yield edits that make the function return a fixed value at once."""
        is_block = body.type == "statement_block"
        returned = [value for node in descendants(body, "return_statement") for value in children(node)]
        returned = returned if is_block else [body]
        declared = text_of(field_of(function, "return_type")).removeprefix(":").strip()
        shapes = (declared, *(field_of(value, "operator").type for value in returned))
        values = next((_SCRIPT_VALUES[shape] for shape in shapes if shape in _SCRIPT_VALUES), ('"broken"', "[]"))
        # Some runners check types.
        cast = " as any" if self.path.endswith(("ts", "tsx")) else ""
        if is_block:
            returns = [f"return {value}{cast};" for value in values] if returned else ["return;"]
            yield from self._returning(children(body), returns, " ")
        else:
            others = (value for value in values if value != text_of(body))
            yield from (
                Edit(BreakKind.EARLY_RETURN, body.start_byte, body.end_byte, (v + cast).encode()) for v in others
            )


class GoEdits(GoSource, GrammarEdits):
    """Generates the mutations of a Go file."""

    def reordering(self, function: Node) -> Iterator[str]:
        for given in children(field_of(function, "parameters")):
            # A named type may be a slice. If it is none, the break does not build, and is not counted.
            if re.match(r"\[\]|[A-Z]", text_of(field_of(given, "type"))):
                for name in map(text_of, given.children_by_field_name("name")):
                    yield f"if len({name}) > 1 {{ {name}[0], {name}[1] = {name}[1], {name}[0] }}"

    def early_returns(self, function: Node, body: Node) -> Iterator[Edit]:
        """Yield edits that make the function return fixed values of its result types at once."""
        result = function.child_by_field_name("result")
        types = [result] if result else []
        if result and result.type == "parameter_list":
            named = ((one, len(one.children_by_field_name("name")) or 1) for one in children(result))
            types = [field_of(one, "type") for one, names in named for _ in range(names)]
        values = [_go_values(text_of(node)) for node in types]
        returns = [f"return {', '.join(pair[which] for pair in values)}".strip() for which in (0, 1)]
        if types and text_of(types[-1]) == "error":
            returns.append(returns[0].removesuffix("nil") + _GO_ERROR)
        return self._returning(_statements_in(body), returns, "; ")


def _is_deletable(statement: Node) -> bool:
    """Return whether a statement is a guard clause, or a call other than logging, and is not alone in its block."""
    block = statement.parent
    if not (block and block.type in _BLOCKS and block.named_child_count > 1):
        return False
    if statement.type == "if_statement":
        return not statement.child_by_field_name("alternative") and bool(_LEAVES.search(statement.text or b""))
    return not _LOGGING.match(statement.text or b"")


def _statements_in(body: Node) -> list[Node]:
    return [one for child in children(body) for one in (children(child) if child.type == "statement_list" else [child])]


def _go_values(name: str) -> tuple[str, str]:
    """Return two Go expressions of the named type, for a mutant to return.

    A pointer or collection gets an empty value and not nil, which a mere `!= nil` would notice.
    """
    for pattern, values in _GO_VALUES.items():
        if re.fullmatch(pattern, name, re.DOTALL):
            return values
    if name.startswith("*"):
        empty = f"new({name[1:]})"
    elif name.startswith(("[]", "map[")):
        empty = f"{name}{{}}"
    else:
        empty = f"*new({name})"
    return empty, empty
