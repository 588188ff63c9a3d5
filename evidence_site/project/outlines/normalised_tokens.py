"""Reduce source code to tokens without comments and layout, to tell whether an edit changed what it does."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from evidence_site.project.outlines.symbols import Span

if TYPE_CHECKING:
    from tree_sitter import Node

# The tree's shape says all that these do, and formatters add and drop them.
_LAYOUT = {",", ";", "(", ")", "line_continuation"}
_QUOTED = re.compile(rb"""([A-Za-z]*)('{3}|"{3}|['"])(.*)\2""", re.DOTALL)
# In a file with one of these, comments are run or obeyed.
_DIRECTIVE_COMMENT = re.compile(rb"//go:|//[/!] *```|// (?:Unordered o|O)utput:|#cgo |@(?:jest|vitest)-environment")


class Token(NamedTuple):
    """One normalised piece of source text, or a marker for the start or end of a syntax node."""

    text: bytes
    # Of the whole node that it stands for, opens or closes.
    span: Span


class NormalisedTokens:
    """A source file as a list of tokens, without comments, docstrings, layout or the style of its quotes.

    If the file cannot be parsed or is not code, each line is one token, exactly as it stands.
    """

    def __init__(self, source: bytes, root: "Node | None") -> None:
        self._source, self._keeps_comments = source, bool(_DIRECTIVE_COMMENT.search(source))
        self.tokens = self._tokens(root) if root and not root.has_error else [*self._lines()]

    def of_lines(self, first: int, last: int) -> bytes:
        """Return the tokens that lie wholly within a range of lines, joined by NUL bytes."""
        return _joined(t for t in self.tokens if first <= t.span.first_line and t.span.last_line <= last)

    def without(self, spans: Iterable[Span] = ()) -> bytes:
        """Return all the tokens except those inside the given spans, joined by NUL bytes."""
        by_line = {line: span for span in spans for line in range(span.first_line, span.last_line + 1)}

        def is_left_out(span: Span) -> bool:
            around = by_line.get(span.first_line)
            return around is not None and around.start <= span.start and span.end <= around.end

        return _joined(token for token in self.tokens if not is_left_out(token.span))

    def _lines(self) -> Iterable[Token]:
        start = 0
        for number, line in enumerate(self._source.split(b"\n"), 1):
            yield Token(line, Span(start, start + len(line), number, number))
            start += len(line) + 1

    def _tokens(self, node: "Node") -> list[Token]:
        """Flatten a syntax node into tokens, with markers that keep the shape of the tree."""
        if node.type in _LAYOUT or ("comment" in node.type and not self._keeps_comments) or _is_docstring(node):
            return []
        span = Span(node.start_byte, node.end_byte, node.start_point[0] + 1, node.end_point[0] + 1)
        if not node.children or ("string" in node.type and node.type != "concatenated_string"):
            text = self._source[node.start_byte : node.end_byte]
            if quoted := _QUOTED.fullmatch(text):
                text = quoted[1].lower() + b'"' + re.sub(rb"""\\(['"])""", rb"\1", quoted[3]) + b'"'
            return [Token(text, span)] if text.strip() else []
        inner, end = [], node.start_byte
        for child in (*node.children, None):
            # A grammar may have no node for a piece of text.
            if unnamed := self._source[end : child.start_byte if child else node.end_byte].strip(
                b" \t\n\\\xef\xbb\xbf"
            ):
                inner.append(Token(unnamed, span))
            if child:
                inner += self._tokens(child)
                end = child.end_byte
        if not inner or node.type == "parenthesized_expression" or node.parent is None:
            return inner
        first, last = inner[0].span, inner[-1].span
        span = Span(first.start, last.end, first.first_line, last.last_line)
        return [Token(b"\1" + node.type.encode(), span), *inner, Token(b"\2", span)]


def _is_docstring(node: "Node") -> bool:
    """Return whether a syntax node is a Python docstring. One with doctest examples counts as code."""
    is_lone = node.type == "expression_statement" and node.child_count == 1 and node.children[0].type == "string"
    return is_lone and node.children[0].children[0].type == "string_start" and b">>>" not in (node.text or b"")


def _joined(tokens: Iterable[Token]) -> bytes:
    return b"\0".join(token.text for token in tokens)
