"""Find the `test`, `it` and `describe` calls of JavaScript and TypeScript, for Node, Jest, Vitest, Mocha and
Playwright.
"""

import json
import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Language, Node

from evidence_site.project.outlines.grammar import Grammar, load_grammar
from evidence_site.project.outlines.outline import Declared, Mark, Outline, Title
from evidence_site.project.outlines.symbols import Symbol, Symbols
from evidence_site.project.outlines.syntax import children, descendants, field_of, lines_of, span_of, text_of

_TESTS = {"test", "it", "specify", "xit", "xtest", "xspecify", "fit"}
_GROUPS = {"describe", "suite", "context", "xdescribe", "xcontext", "fdescribe"}
_MARKS = {
    **dict.fromkeys(("skip", "fixme", "xit", "xtest", "xspecify", "xdescribe", "xcontext"), Mark.SKIP),
    **dict.fromkeys(("failing", "fails", "fail", "expectFailure"), Mark.EXPECTED_TO_FAIL),
    **dict.fromkeys(("skipIf", "runIf"), Mark.MAY_SKIP),
    "todo": Mark.TODO,
}
_EXCLUSIVE = {"only", "fit", "fdescribe"}
_TABLES = {"each", "for"}
_MODIFIERS = {*_MARKS, *_TABLES, "only", "describe", "concurrent", "sequential", "shuffle", "serial", "parallel"}
_FUNCTIONS = {"arrow_function", "function_expression", "function_declaration", "method_definition"}
_TRANSPARENT = {"expression_statement", "await_expression", "parenthesized_expression", "return_statement"}
_WRAPPERS = {"as_expression", "satisfies_expression", "parenthesized_expression"}
_HOLDERS = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "public_field_definition": "name",
}
_EXPORTS = re.compile(r"^(?:module\.)?exports\b\.?")
_SKIP_CALL = re.compile(r"(?<![\w.])(?:(?:this|t|ctx|context|test|testInfo)\.)?(?:skip|todo|fixme)\s*\(")
_FIRST_PARAMETER = re.compile(r"(?:async\s*)?(?:function\s*\w*\s*)?\(?\s*(\w+)")
_CHANGED = re.compile(r"\b(\w+)\.(?:push|pop|shift|unshift|splice)\(")
_CLOSING_HOOK = re.compile(rb"\bafter\s*\(")
_TABLE_HOLE = re.compile(r"%[psdifjoOc#$%]|\$[\w#][\w.]*")


class JavaScript(Grammar):
    """A parsed JavaScript or TypeScript file."""

    functions = (*_FUNCTIONS, "generator_function", "generator_function_declaration")
    types = (
        *("class", "class_declaration", "abstract_class_declaration", "interface_declaration"),
        *("enum_declaration", "type_alias_declaration", "internal_module", "object"),
    )
    declarations = ("number", "array", "regex", "pair", "enum_declaration", "public_field_definition", "decorator")
    preamble = ("hash_bang_line",)

    def language(self) -> Language:
        """Return the TypeScript grammar for `.ts` files, and the TSX grammar for all others.

        TSX reads JavaScript and JSX too, but not TypeScript's `<Type>value`.
        """
        dialect = "typescript" if self.path.endswith("ts") else "tsx"
        return load_grammar(f"tree_sitter_typescript:language_{dialect}")

    def name_of(self, node: Node) -> str:
        """Return the name of a function or class. One assigned to a variable or property takes that name."""
        holder = self.whole_of(node)
        given = text_of(field_of(holder, _HOLDERS[holder.type])) if holder.type in _HOLDERS else ""
        name = _EXPORTS.sub("", given).replace(".prototype", "").strip("'\"") or super().name_of(node)
        is_default = given == "module.exports" or (node.parent or node).type == "export_statement"
        return name or ("default" if is_default and node.type != "object" else "")

    def symbols(self) -> Symbols | None:
        """Return the file's functions and classes, and its constants that a call creates.

        A constant such as `export const f = factory()` has a name but no body of its own.
        """
        if found := super().symbols():
            statements = (
                field_of(n, "declaration") if n.type == "export_statement" else n for n in children(self.root)
            )
            declarators = (one for n in statements if n.type == "lexical_declaration" for one in children(n))
            for node in declarators:
                name, value = text_of(field_of(node, "name")), field_of(node, "value")
                is_made = value.type in ("call_expression", "new_expression") and not text_of(value).startswith(
                    "require"
                )
                if is_made and name.isidentifier() and not found.named(name):
                    found.all.append(Symbol(name, span_of(node), None))
            found.all.sort(key=lambda symbol: symbol.whole.start)
        return found

    def whole_of(self, node: Node) -> Node:
        return node.parent if node.parent and node.parent.type in _HOLDERS else node

    def tests(self) -> Outline:
        walker = _Walker(self.root)
        walker.block(self.root, Declared())
        walker.outline.has_closing_hook = bool(_CLOSING_HOOK.search(self.source))
        return walker.outline


class _Call(NamedTuple):
    """A chained call taken apart. `test.skip.each(table)(title, body)` has the words `test`, `skip` and `each`."""

    words: list[str]
    table: Node | None
    arguments: list[Node]


def _call(node: Node) -> _Call:
    """Split a call expression into the names in its chain, its table of parameters and its final arguments."""
    words, table, callee = [], None, field_of(node, "function")
    while callee.type in ("member_expression", "call_expression"):
        if callee.type == "member_expression":
            words.append(text_of(field_of(callee, "property")))
            callee = field_of(callee, "object")
        else:
            table, callee = field_of(callee, "arguments"), field_of(callee, "function")
    return _Call([text_of(callee), *reversed(words)], table, children(field_of(node, "arguments")))


class _Walker:
    """Lists the tests that a JavaScript file declares, tracking the groups, loops and conditions around each test."""

    def __init__(self, program: Node) -> None:
        self.outline = Outline()
        self.program = program
        # The parameter of the enclosing test, through which node's subtests are declared.
        self.context = ""

    def block(self, node: Node, scope: Declared) -> None:
        """Visit a block's statements. Tests after an early exit, or beside a call that skips, are marked so."""
        statements = children(node)
        if any(self.may_skip_siblings(statement) for statement in statements):
            scope = replace(scope, mark=max(scope.mark, Mark.MAY_SKIP))
        for statement in statements:
            self.visit(statement, scope)
            if statement.type == "if_statement" and re.search(r"\b(?:return|continue|break)\b", text_of(statement)):
                scope = scope.conditional()

    def may_skip_siblings(self, statement: Node) -> bool:
        """Return whether a statement may skip the other tests in its block.

        Examples are `test.skip(isMobile)`, and a hook that calls `this.skip()`.
        """
        if statement.type != "expression_statement" or not _SKIP_CALL.search(text_of(statement)):
            return False
        call = children(statement)[0]
        return call.type == "call_expression" and not self.declares(_call(call)) and "forEach" not in _call(call).words

    def visit(self, node: Node, scope: Declared) -> None:
        if node.type == "statement_block":
            self.block(node, scope)
        elif node.type == "call_expression":
            self.call(node, scope)
        elif node.type == "for_in_statement":
            over_values = text_of(field_of(node, "operator")) == "of"
            self.visit(
                field_of(node, "body"), scope.repeated(self.length(field_of(node, "right")) if over_values else None)
            )
        elif node.type in ("for_statement", "while_statement"):
            self.visit(field_of(node, "body"), scope.repeated(None))
        else:
            if node.type in _FUNCTIONS:
                scope = replace(scope.conditional(), loose=True)
            for child in children(node):
                self.visit(child, scope if node.type in _TRANSPARENT else scope.conditional())

    def call(self, node: Node, scope: Declared) -> None:
        call = _call(node)
        body = next((argument for argument in call.arguments if argument.type in _FUNCTIONS), None)
        if self.declares(call):
            self.declare(call, body, scope.at(lines_of(node)))
        elif body and call.words[-1] in ("forEach", "map"):
            times = self.length(field_of(field_of(node, "function"), "object"))
            self.visit(field_of(body, "body"), scope.repeated(times))
        elif body and call.words[:2] == ["test", "describe"]:
            self.visit(field_of(body, "body"), scope)  # Playwright allows a group with no title.
        else:
            for child in children(node):
                self.visit(child, scope.conditional())

    def declares(self, call: _Call) -> bool:
        """Return whether a call declares a test or a group of tests."""
        first, *modifiers = call.words
        if self.context:
            return call.words == [self.context, "test"] and bool(call.arguments)
        if first not in _TESTS | _GROUPS or not _MODIFIERS.issuperset(modifiers) or not call.arguments:
            return False
        title, *rest = call.arguments
        if title.type in ("string", "template_string"):
            return True
        # `test.skip(isMobile, "why")` is no test, and `test.skip(name, () => {})` is.
        return title.type not in _FUNCTIONS and any(argument.type in _FUNCTIONS for argument in rest)

    def declare(self, call: _Call, body: Node | None, scope: Declared) -> None:
        """Add the test or group that a call declares to the file's list of tests, and then those inside its body."""
        words, options = set(call.words), _options(call.arguments)
        is_group, is_table = bool(words & _GROUPS) and not self.context, bool(words & _TABLES)
        marks = [_MARKS.get(word, Mark.NONE) for word in words]
        for key, value in options.items():
            if key in _MARKS and value.type != "false":
                sure = value.type in ("true", "string") or _MARKS[key] is Mark.EXPECTED_TO_FAIL
                marks.append(_MARKS[key] if sure else Mark.MAY_SKIP)
        if len(call.arguments) == 1:
            marks.append(Mark.TODO)
        elif body and not is_group and _SKIP_CALL.search(text_of(body)):
            marks.append(Mark.MAY_SKIP)
        self.outline.exclusive = self.outline.exclusive or bool(words & _EXCLUSIVE)

        declared = scope.child(_title(call.arguments[0], is_table), is_group=is_group, mark=max(marks))
        if is_table and call.table:
            declared = declared.repeated(self.rows(call.table))
        self.outline.declared.append(declared)
        if body and is_group:
            self.visit(field_of(body, "body"), declared)
        elif body and (context := _FIRST_PARAMETER.match(text_of(body))) and f"{context[1]}.test" in text_of(body):
            outer, self.context = self.context, context[1]
            self.visit(field_of(body, "body"), declared)
            self.context = outer

    def rows(self, table: Node) -> int | None:
        """Return the number of rows in the table of `test.each`, or None if the source does not show it."""
        if table.type == "template_string":
            return max(sum("${" in line for line in text_of(table).splitlines()), 1)
        return self.length(children(table)[0]) if children(table) else None

    def length(self, node: Node) -> int | None:
        """Return the length of an array literal, or of a constant that holds one. None if unknown."""
        node = _unwrapped(node)
        if node.type == "identifier":
            node = _unwrapped(self.constants.get(text_of(node), node))
        items = children(node)
        return len(items) if node.type == "array" and all(item.type != "spread_element" for item in items) else None

    @cached_property
    def constants(self) -> dict[str, Node]:
        """Map each variable that is declared once and never changed to its initial value."""
        declarators = list(descendants(self.program, "variable_declarator"))
        times = Counter(text_of(field_of(declarator, "name")) for declarator in declarators)
        times.update(text_of(field_of(node, "left")) for node in descendants(self.program, "assignment_expression"))
        times.update(_CHANGED.findall(text_of(self.program)))
        values = {text_of(field_of(declarator, "name")): field_of(declarator, "value") for declarator in declarators}
        return {name: value for name, value in values.items() if times[name] == 1}


def _unwrapped(node: Node) -> Node:
    """Return the expression inside any parentheses, `as` or `satisfies`."""
    while node.type in _WRAPPERS and children(node):
        node = children(node)[0]
    return node


def _options(arguments: list[Node]) -> dict[str, Node]:
    """Return the properties of the object literals among a call's arguments, such as `{ skip: true }`."""
    pairs = (pair for argument in arguments if argument.type == "object" for pair in children(argument))
    return {text_of(field_of(pair, "key")): field_of(pair, "value") for pair in pairs}


def _title(node: Node, is_table: bool) -> Title:
    """Turn the first argument of a test call into a `Title`, in which parts filled in at run time match any text."""
    if node.type not in ("string", "template_string"):
        return Title(text_of(node), ".*")
    pieces = [""]
    for part in children(node):
        text = _unescaped(text_of(part)) if part.type == "escape_sequence" else text_of(part)
        if part.type == "template_substitution" or text is None:
            pieces.append("")
        else:
            pieces[-1] += text
    if is_table:
        pieces = [fixed for piece in pieces for fixed in _TABLE_HOLE.split(piece)]
    return Title.with_wildcards(text_of(node)[1:-1], pieces)


def _unescaped(sequence: str) -> str | None:
    """Return the character that a JavaScript escape sequence stands for, or None for an unusual sequence."""
    if not sequence[1].isalnum() and not sequence[1].isspace():
        return sequence[1]
    return json.loads(f'"{sequence}"') if re.fullmatch(r"\\(?:[bfnrt]|u[0-9a-cA-C][0-9a-fA-F]{3})", sequence) else None
