"""The tree-sitter grammar and node types of Kotlin, with ways around that grammar's faults."""

import re
from functools import cached_property

from tree_sitter import Node

from evidence_site.project.outlines.grammar import parse
from evidence_site.project.outlines.jvm import JvmGrammar
from evidence_site.project.outlines.syntax import children, descendants, field_of, text_of

_BEFORE_CLOSING_BRACE = re.compile(rb'(?<=[\w})"]) (?=\})')


class Kotlin(JvmGrammar):
    """A parsed Kotlin file."""

    grammar = "tree_sitter_kotlin:language"
    functions = ("function_declaration",)
    types = ("class_declaration", "object_declaration")
    declarations = ("property_declaration", "enum_entry", "class_parameter", "anonymous_initializer")
    namespaces = ("package_header",)
    preamble = ("package_header", "file_annotation", "shebang")

    @cached_property
    def root(self) -> Node:
        """Parse the file, and if that fails, try again with semicolons before closing braces.

        The grammar wants a semicolon where a class closes on the line of its last member, and Kotlin does not.
        """
        root = parse(self.language(), self.source)
        return parse(self.language(), _BEFORE_CLOSING_BRACE.sub(b";", self.source)) if root.has_error else root

    def shows_every_test(self) -> bool:
        """Return whether the file parsed without errors, including those that the grammar hides.

        It may take an annotated declaration for an expression, and report no error.
        """
        return super().shows_every_test() and not children(self.root, "annotated_expression", "infix_expression")

    def name_of(self, node: Node) -> str:
        name = field_of(node, "name")
        return self.source[name.start_byte : name.end_byte].decode(errors="replace").strip("`")

    def body_of(self, function: Node) -> Node | None:
        return next(iter(children(function, "function_body")), None)

    def annotation_name(self, annotation: Node) -> str:
        return text_of(next(descendants(annotation, "user_type"), annotation)).rpartition(".")[2]
