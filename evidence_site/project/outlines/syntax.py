"""Helper functions for reading tree-sitter syntax nodes."""

from collections.abc import Iterator

from tree_sitter import Node

from evidence_site.project.outlines.comments import strip_markers
from evidence_site.project.outlines.outline import Lines
from evidence_site.project.outlines.symbols import Span

COMMENTS = ("comment", "line_comment", "block_comment")


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def children(node: Node, *kinds: str) -> list[Node]:
    """Return a node's named children of the given types. With no types, return all except comments."""
    return [child for child in node.named_children if (child.type in kinds if kinds else child.type not in COMMENTS)]


def field_of(node: Node, name: str) -> Node:
    """Return the child in a named field of a node, or the node itself if that field is absent.

    Callers test the result's type or text next, so they need no check for None.
    """
    return node.child_by_field_name(name) or node


def descendants(node: Node, *kinds: str) -> Iterator[Node]:
    """Yield the node and all the nodes below it that have one of the given types, in source order."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type in kinds:
            yield node
        waiting += reversed(node.named_children)


def span_of(node: Node, first: Node | None = None) -> Span:
    """Return the bytes and lines that a node covers. If an earlier node `first` is given, start there."""
    first = first or node
    last_row, last_column = node.end_point
    return Span(first.start_byte, node.end_byte, first.start_point[0] + 1, last_row + 1 if last_column else last_row)


def lines_of(node: Node, first: Node | None = None) -> Lines:
    """Return the first line of a definition, the line of its name, and its last line."""
    span = span_of(node, first)
    return Lines(span.first_line, field_of(node, "name").start_point[0] + 1, span.last_line)


def documentation_of(node: Node) -> str:
    """Return the text of the comments directly above a node, without tags such as `@param`."""
    lines: list[str] = []
    while (above := node.prev_named_sibling) and above.type in COMMENTS:
        ends_a_line = above.prev_sibling and span_of(above.prev_sibling).last_line == span_of(above).first_line
        if ends_a_line or span_of(above).last_line + 1 < span_of(node).first_line:
            break
        lines[:0] = strip_markers(text_of(above))
        node = above
    return "\n".join(line for line in lines if not line.startswith(("@", "evidence-proves:"))).strip()
