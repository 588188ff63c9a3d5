"""Find the test functions of a Go file, and the subtests that they start with `t.Run`."""

import re
from collections import Counter
from collections.abc import Iterable

from tree_sitter import Node

from evidence_site.project.outlines.grammar import Grammar
from evidence_site.project.outlines.outline import Declared, Outline, Title
from evidence_site.project.outlines.syntax import children, descendants, documentation_of, field_of, lines_of, text_of

_TEST = re.compile(r"(?:Test|Fuzz|Example)(?![a-z])\w*")
_EXAMPLE_OUTPUT = re.compile(r"//\s*(?:unordered )?output:", re.IGNORECASE)
_LEAVES_EARLY = re.compile(r"\b(?:return|continue|break|goto)\b")
_ASSIGNMENTS = ("short_var_declaration", "assignment_statement", "var_spec")
_STRINGS = ("interpreted_string_literal", "raw_string_literal")


class GoSource(Grammar):
    """A parsed Go file."""

    grammar = "tree_sitter_go:language"
    functions = ("function_declaration", "method_declaration")
    types = ("type_spec",)
    declarations = ("const_declaration", "var_declaration", "type_declaration")
    preamble = ("package_clause",)

    def name_of(self, node: Node) -> str:
        receiver = node.child_by_field_name("receiver")
        owner = [text_of(name) for name in descendants(receiver, "type_identifier")][:1] if receiver else []
        return ".".join([*owner, super().name_of(node)])

    def tests(self) -> Outline:
        walker = _GoWalker(self.root)
        for function in children(self.root):
            name = text_of(field_of(function, "name")) if function.type == "function_declaration" else ""
            is_test_main = name == "TestMain" and "testing.M" in text_of(field_of(function, "parameters"))
            # An example with no output to compare is compiled and never run.
            is_only_compiled = name.startswith("Example") and not _EXAMPLE_OUTPUT.search(text_of(function))
            if _TEST.fullmatch(name) and not is_test_main and not is_only_compiled:
                test = Declared().child(Title(name), is_group=False)
                walker.declare(test.at(lines_of(function), documentation_of(function)), function)
        return walker.outline


class _GoWalker:
    """Lists the tests and subtests of a Go file by following the `t.Run` calls in each test function."""

    def __init__(self, file: Node) -> None:
        self.outline = Outline(joiner="/")
        self.function = file
        variables = (node for node in children(file) if node.type == "var_declaration")
        self.package_variables = [spec for node in variables for spec in descendants(node, "var_spec")]
        self.seen: Counter[tuple[Title, ...]] = Counter()

    def declare(self, test: Declared, function: Node) -> None:
        """Add a Go test to the file's list of tests, followed by the subtests that its function starts."""
        self.outline.declared.append(test)
        if len(test.titles) == 1:
            self.function = function
        receiver = re.match(r"\(\s*(\w+)\s+\*", text_of(field_of(function, "parameters")))
        if receiver and f"{receiver[1]}.Run(" in text_of(function):
            self.visit(field_of(function, "body"), test, f"{receiver[1]}.Run")

    def visit(self, node: Node, scope: Declared, run: str) -> None:
        """Search a syntax node for calls of `run`, such as `t.Run`, noting the loops and conditions around them."""
        if node.type in ("block", "statement_list", "expression_statement"):
            for statement in children(node):
                self.visit(statement, scope, run)
                if statement.type == "if_statement" and _LEAVES_EARLY.search(text_of(statement)):
                    scope = scope.conditional()
        elif node.type == "call_expression" and text_of(field_of(node, "function")) == run:
            self.subtest(children(field_of(node, "arguments")), scope.at(lines_of(node)))
        elif node.type == "for_statement":
            clause = children(node)[0]
            times = self.length(field_of(clause, "right")) if clause.type == "range_clause" else None
            self.visit(field_of(node, "body"), scope.repeated(times), run)
        else:
            for child in children(node):
                self.visit(child, scope.conditional(), run)

    def subtest(self, arguments: list[Node], scope: Declared) -> None:
        """Declare the subtest of one `t.Run` call, under the name that Go will report for it."""
        if len(arguments) != 2:
            return
        typed = text_of(arguments[0])
        is_plain = arguments[0].type in _STRINGS and typed.isprintable() and "\\" not in typed and len(typed) > 2
        if is_plain and scope.cases == 1 and scope.counted:
            # Go writes spaces as underscores, and numbers a name that comes again.
            title = Title(re.sub(r"\s", "_", typed[1:-1]))
            earlier = self.seen[*scope.titles, title]
            self.seen[*scope.titles, title] += 1
            title = Title(f"{title.text}#{earlier:02}") if earlier else title
        else:
            title = Title(typed[1:-1] if is_plain else typed, ".*")
        self.declare(scope.child(title, is_group=False), arguments[1])

    def length(self, node: Node) -> int | None:
        """Return the number of rows in a literal table, or in a variable assigned one once. None if unknown."""
        if node.type == "identifier":
            values = _assigned(text_of(node), descendants(self.function, *_ASSIGNMENTS))
            values = values or _assigned(text_of(node), self.package_variables)
            node = values[0] if len(values) == 1 else node
        return len(children(field_of(node, "body"))) if node.type == "composite_literal" else None


def _assigned(name: str, statements: Iterable[Node]) -> list[Node]:
    """Return every expression that the given statements assign to the variable `name`."""
    values = []
    for statement in statements:
        left, right = ("name", "value") if statement.type == "var_spec" else ("left", "right")
        if text_of(field_of(statement, left)) == name:
            values += children(field_of(statement, right))[:1]
    return values
