"""Finds the test that a place in a source file annotates, from a comment, a docstring, a decorator or a macro."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import TYPE_CHECKING

from evidence_site.model.cases import WHOLE_FILE
from evidence_site.project.outlines.comments import Comment, attach, attached_comments, tests_by_opening_line
from evidence_site.project.outlines.disabled_code import disabled_lines
from evidence_site.project.outlines.outline import Declared, Outline
from evidence_site.project.outlines.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

# The grammars' names for a decorator, an annotation of Java or Kotlin, and an attribute of C#, PHP or Rust.
_DECORATORS = ("decorator", "annotation", "marker_annotation", "attribute_list", "attribute_item")
# The decorators by which common test frameworks give a test its data.
_GIVES_DATA = re.compile(
    rb"\W*(?:\w+\.)*"
    rb"(?:parametrize|parameterized|example|\w+Source|InlineData|DataRow|TestCase|TestWith|(?:test_)?case)\b"
)


def annotations_at(file: Source, offsets: Iterable[int], *, in_any_code: bool) -> dict[int, Comment] | None:
    """Map each byte offset that lies in a comment, docstring or decorator to its line and its test. Return None if the
    file does not parse.

    Offsets in other code are left out, unless `in_any_code` is set. Above all that is a string, which may be a test's
    data.
    """
    comments = attached_comments(file, or_around=True)
    if comments is None:
        return None
    outline, spans = file.outline(), file.comments()
    by_line, starts = {comment.line: comment for comment in comments}, [span.start for span in spans]
    opening = tests_by_opening_line(outline)
    found: dict[int, Comment] = {}
    for offset in offsets:
        line, before = file.source.count(b"\n", 0, offset) + 1, bisect_right(starts, offset)
        if before and offset < spans[before - 1].end:
            found[offset] = by_line.get(line) or Comment(line, "", None)
        elif in_code := _annotation_in_code(file, offset, line, outline, opening):
            found[offset] = in_code
        elif in_any_code:
            found[offset] = attach(file, outline, line, outline.test_around(line) or opening.get(line))
    return found


def _annotation_in_code(
    file: Source, offset: int, line: int, outline: Outline, opening: dict[int, Declared]
) -> Comment | None:
    """Return the docstring, decorator or macro at an offset with its test, or None if it is in other code.

    `opening` has the tests by the lines of their decorators and titles.
    """
    nodes = _nodes_around(file.root, offset)
    for node in nodes:
        if owner := _documented_by(node):
            # Quotation marks around the first test of a class or module make it the docstring.
            if owner.type != "function_definition" and line in _disabled_lines_of(node):
                return Comment(line, "", None, is_disabled=True)
            test = opening.get(owner.start_point[0] + 1)
            return attach(file, outline, line, test) if owner.parent else Comment(line, "", WHOLE_FILE)
    if decorator := next((node for node in nodes if node.type in _DECORATORS), None):
        is_data = _GIVES_DATA.match(decorator.text or b"") and any("string" in node.type for node in nodes)
        return None if is_data else attach(file, outline, line, opening.get(line))
    if any(node.type == "call_expression" and node.start_byte == offset for node in nodes):
        return attach(file, outline, line, outline.test_around(line))
    return None


def _disabled_lines_of(docstring: "Node") -> set[int]:
    """Return the numbers of a docstring's lines that belong to a definition inside it."""
    row, column = docstring.start_point
    text = " " * column + (docstring.text or b"").decode(errors="replace").lstrip("rRuU\"'")
    return disabled_lines((number, line) for number, line in enumerate(text.split("\n"), row + 1) if line.strip())


def _nodes_around(root: "Node", offset: int) -> list["Node"]:
    """List the syntax nodes that hold a byte, the innermost first."""
    nodes, node = [], root.descendant_for_byte_range(offset, offset + 1)
    while node:
        nodes.append(node)
        node = node.parent
    return nodes


def _documented_by(node: "Node") -> "Node | None":
    """Return the Python module, class or function whose docstring this node is, if it is one."""
    if node.type != "string" or not node.parent:
        return None
    statement = node.parent if node.parent.type == "expression_statement" else node
    body = statement.parent
    if not body or next(child for child in body.named_children if child.type != "comment") != statement:
        return None
    if body.type == "module":
        return body
    is_definition = body.parent and body.parent.type in ("function_definition", "class_definition")
    return body.parent if body.type == "block" and is_definition else None
