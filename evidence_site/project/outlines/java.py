"""Java."""

import tree_sitter_java
from tree_sitter import Node

from evidence_site.project.outlines.jvm import JvmGrammar


class Java(JvmGrammar):
    functions = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
    types = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
    declarations = ("field_declaration", "constant_declaration", "enum_constant", "static_initializer")
    namespaces = preamble = ("package_declaration",)

    def language(self) -> object:
        return tree_sitter_java.language()

    def annotation_name(self, annotation: Node) -> str:
        return self.name_of(annotation).rpartition(".")[2]
