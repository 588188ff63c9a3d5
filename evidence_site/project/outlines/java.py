"""The tree-sitter grammar and node types of Java."""

from tree_sitter import Node

from evidence_site.project.outlines.jvm import JvmGrammar


class Java(JvmGrammar):
    """A parsed Java file."""

    grammar = "tree_sitter_java:language"
    functions = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
    types = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
    declarations = ("field_declaration", "constant_declaration", "enum_constant", "static_initializer")
    namespaces = preamble = ("package_declaration",)

    def annotation_name(self, annotation: Node) -> str:
        return self.name_of(annotation).rpartition(".")[2]
