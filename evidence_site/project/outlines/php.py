"""Find the PHPUnit tests of a PHP file, by their names, attributes and doc comments."""

import re

from tree_sitter import Node

from evidence_site.project.outlines.classes import ClassGrammar, Traits
from evidence_site.project.outlines.syntax import children, descendants, text_of


class Php(ClassGrammar):
    """A parsed PHP file."""

    grammar = "tree_sitter_php:language_php"
    joiner = "::"
    functions = ("method_declaration", "function_definition")
    types = ("class_declaration", "trait_declaration", "interface_declaration", "enum_declaration")
    declarations = ("const_declaration", "property_declaration", "enum_case", "expression_statement")
    namespaces = ("namespace_definition",)
    preamble = ("php_tag", "declare_statement", "namespace_definition")

    def traits_of(self, node: Node) -> Traits:
        attributes = [
            found for listed in children(node, "attribute_list") for found in descendants(listed, "attribute")
        ]
        marks = {text_of(children(attribute)[0]).rpartition("\\")[2].lower() for attribute in attributes}
        marks.update(tag.lower() for comment in _comments_on(node) for tag in re.findall(r"@(\w+)", comment))
        modifiers = {text_of(child).lower() for child in children(node, "visibility_modifier", "abstract_modifier")}
        is_public_method = node.type == "method_declaration" and modifiers <= {"public"}
        return Traits(
            is_test=is_public_method and (self.name_of(node).startswith("test") or "test" in marks),
            conditional="abstract" in modifiers or node.type in ("trait_declaration", "interface_declaration"),
            repeated=any(mark.startswith(("dataprovider", "testwith")) for mark in marks),
        )


def _comments_on(node: Node) -> list[str]:
    """Return the text of the `/** ... */` comments before a declaration or among its attributes."""
    comments = children(node, "comment")
    while (before := node.prev_named_sibling) and before.type == "comment":
        comments.append(node := before)
    return [text for text in map(text_of, comments) if text.startswith("/**")]
