"""Rewrite newer Python syntax so that the `ast` module of Python 3.11 can parse it."""

import re

from tree_sitter import Node

from evidence_site.project.outlines.syntax import descendants

_FORMATTED = re.compile(rb"[rR]?[fFtT]")


def in_older_syntax(source: bytes, root: Node) -> bytes:
    """Return Python source with the syntax that 3.11 lacks blanked out, such as type parameters.

    Every other byte keeps its offset, so positions in the result are those of the real file.
    """
    older = bytearray(source)

    def blank(start: int, end: int, first: bytes = b"", last: bytes = b"") -> None:
        spaces = re.sub(rb"[^\r\n]", b" ", source[start + len(first) : end - len(last)])
        older[start:end] = first + spaces + last

    for node in descendants(root, "function_definition", "class_definition"):
        if types := node.child_by_field_name("type_parameters"):
            brackets = node.child_by_field_name("parameters") or node.child_by_field_name("superclasses")
            blank(
                types.start_byte,
                brackets.start_byte + 1 if brackets else types.end_byte,
                b"(",
                b"" if brackets else b")",
            )
    for node in descendants(root, "except_clause"):
        for comma in (child for child in node.children if child.type == ","):
            blank(comma.start_byte, comma.end_byte, b"|")
    # The outer ones come last, and cover what is inside them.
    for node in sorted(descendants(root, "string", "type_alias_statement"), key=lambda node: -node.start_byte):
        whole = node.parent if node.parent and node.parent.type == "concatenated_string" else node
        if node.type != "string" or _FORMATTED.match(source, node.start_byte):
            blank(whole.start_byte, whole.end_byte, b"(0", b")")
    return bytes(older)
