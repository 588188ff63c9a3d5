"""Detect JavaScript test files that may get further tests from a helper function."""

import re

from tree_sitter import Node

from evidence_site.project.outlines.javascript import JavaScript
from evidence_site.project.outlines.syntax import children, field_of, text_of

_GROUP = re.compile(r"(?:test\.)?[xf]?(?:describe|suite|context)\b")
# What these are given runs as a test or around one, when it is too late to declare another.
_RUNS_LATER = re.compile(r"(?:[xf]?(?:test|it|specify)|(?:before|after)(?:Each|All)?|require|jest|vi)\b")


def calls_helpers(path: str, source: bytes) -> bool:
    """Return whether a JavaScript file runs code while loading that could declare tests we cannot see."""
    waiting: list[Node] = [JavaScript(path, source).root]
    while waiting:
        node = waiting.pop()
        callee = text_of(field_of(node, "function")) if node.type == "call_expression" else ""
        is_bare_import = node.type == "import_statement" and not children(node, "import_clause")
        is_bare_require = callee == "require" and (node.parent or node).type == "expression_statement"
        if is_bare_import or is_bare_require or (callee and not (_GROUP.match(callee) or _RUNS_LATER.match(callee))):
            return True
        if _GROUP.match(callee) and not any(a.type.endswith(("function", "function_expression")) for a in _given(node)):
            return True
        if not callee or _GROUP.match(callee):
            waiting += children(node)
    return False


def _given(call: Node) -> list[Node]:
    return children(field_of(call, "arguments"))
