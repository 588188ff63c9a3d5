"""Small conveniences over tree-sitter's nodes."""

from collections.abc import Iterator

from tree_sitter import Node

from evidence_site.project.outlines.comments import unmarked
from evidence_site.project.outlines.outline import Lines
from evidence_site.project.outlines.symbols import Span

COMMENTS = ("comment", "line_comment", "block_comment")


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def children(node: Node, *kinds: str) -> list[Node]:
    """Of those kinds, or all but the comments."""
    return [child for child in node.named_children if (child.type in kinds if kinds else child.type not in COMMENTS)]


def field_of(node: Node, name: str) -> Node:
    """Where the field is absent, the node itself, which fails whatever is asked of it next."""
    return node.child_by_field_name(name) or node


def descendants(node: Node, *kinds: str) -> Iterator[Node]:
    """In the file's order."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type in kinds:
            yield node
        waiting += reversed(node.named_children)


def span_of(node: Node, first: Node | None = None) -> Span:
    """`first` is an earlier node that belongs to it."""
    first = first or node
    last_row, last_column = node.end_point
    return Span(first.start_byte, node.end_byte, first.start_point[0] + 1, last_row + 1 if last_column else last_row)


def lines_of(node: Node, first: Node | None = None) -> Lines:
    span = span_of(node, first)
    return Lines(span.first_line, field_of(node, "name").start_point[0] + 1, span.last_line)


def documentation_of(node: Node) -> str:
    """The comments directly above it, without those lines that speak to a tool."""
    lines: list[str] = []
    while (above := node.prev_named_sibling) and above.type in COMMENTS:
        ends_a_line = above.prev_sibling and span_of(above.prev_sibling).last_line == span_of(above).first_line
        if ends_a_line or span_of(above).last_line + 1 < span_of(node).first_line:
            break
        lines[:0] = unmarked(text_of(above))
        node = above
    return "\n".join(line for line in lines if not line.startswith(("@", "evidence-proves:"))).strip()
