"""Find the methods and classes of a Ruby file, and its RSpec groups and examples."""

import re
from dataclasses import replace

from tree_sitter import Node

from evidence_site.project.outlines.grammar import Grammar
from evidence_site.project.outlines.outline import Declared, Mark, Outline, Title
from evidence_site.project.outlines.syntax import children, field_of, lines_of, text_of

_DECLARATION = re.compile(r"([xf]?)(describe|context|feature|it|specify|example|scenario)")
_GROUPS = ("describe", "context", "feature")
_SHARED = ("it_behaves_like", "it_should_behave_like", "include_examples")
_CONSTANTS = ("constant", "scope_resolution")
_TRANSPARENT = ("program", "do_block", "block", "body_statement", "block_body")


class Ruby(Grammar):
    """A parsed Ruby file."""

    grammar = "tree_sitter_ruby:language"
    functions = ("method", "singleton_method")
    types = ("class", "module")
    declarations = ("assignment",)

    def tests(self) -> Outline:
        found = Outline(flat_joiner=" ?")
        _visit(self.root, Declared(), found)
        return found


def _visit(node: Node, scope: Declared, found: Outline) -> None:
    """Add the RSpec groups and examples at or below a syntax node to `found`, the file's list of tests."""
    method = text_of(field_of(node, "method")) if node.type == "call" else ""
    receiver, block = node.child_by_field_name("receiver"), node.child_by_field_name("block")
    words = _DECLARATION.fullmatch(method)
    if words and (receiver is None or text_of(receiver).lstrip(":") == "RSpec"):
        declared = _declared(node, words, scope.at(lines_of(node)))
        found.declared.append(declared)
        found.exclusive |= words[1] == "f" or _metadata(node).get("focus") == "true"
        if block and declared.is_group:
            _visit(block, declared, found)
    elif method in _SHARED:
        title = Title(text_of(node).partition("\n")[0], ".*")
        found.declared.append(scope.at(lines_of(node)).child(title, is_group=False).conditional())
    elif block and (method.startswith("each") or method in ("times", "map")):
        _visit(block, scope.repeated(None), found)
    elif node.type == "module":
        _visit(field_of(node, "body") if len(children(node)) > 1 else field_of(node, "name"), scope, found)
    else:
        inner = scope if node.type in _TRANSPARENT else replace(scope.conditional(), loose=scope.loose or bool(block))
        for child in children(node):
            _visit(child, replace(inner, loose=True) if node.type == "method" else inner, found)


def _arguments(call: Node) -> list[Node]:
    return [argument for listed in children(call, "argument_list") for argument in children(listed)]


def _metadata(call: Node) -> dict[str, str]:
    """Return the RSpec metadata of a `describe` or `it` call. A bare `:focus` is read as `focus: true`."""
    metadata = {}
    for argument in _arguments(call)[1:]:
        for entry in children(argument) if argument.type == "hash" else [argument]:
            if entry.type in ("pair", "simple_symbol"):
                value = text_of(field_of(entry, "value")) if entry.type == "pair" else "true"
                metadata[text_of(field_of(entry, "key")).strip(":")] = value
    return metadata


def _declared(call: Node, words: re.Match[str], scope: Declared) -> Declared:
    if not {"if", "unless"}.isdisjoint(_metadata(call)):
        scope = scope.conditional()
    mark = Mark.SKIP if words[1] == "x" else Mark.NONE
    return scope.child(_title(call), is_group=words[2] in _GROUPS, mark=mark)


def _title(call: Node) -> Title:
    """Return the title of a `describe` or `it` call, in which parts computed at run time match any text."""
    arguments = _arguments(call)
    if not arguments:
        return Title(text_of(field_of(call, "block")).partition("\n")[0], ".*")
    first, typed = arguments[0], text_of(arguments[0])
    has_second_title = any(argument.type in ("string", *_CONSTANTS) for argument in arguments[1:2])
    if has_second_title or first.type not in ("string", *_CONSTANTS):
        return Title(", ".join(map(text_of, arguments)), ".*")
    if first.type in _CONSTANTS:
        # A constant is reported by its full name, which an enclosing module may lengthen.
        name = typed.lstrip(":")
        return Title(name, rf"(?:\w+::)*{name}") if _is_in_module(call) else Title(name)
    if typed.startswith("'"):
        return Title(re.sub(r"\\(['\\])", r"\1", typed[1:-1]))
    pieces = [""]
    for part in children(first):
        if part.type == "string_content":
            pieces[-1] += text_of(part)
        elif text_of(part) in ('\\"', "\\'", "\\\\"):
            pieces[-1] += text_of(part)[1]
        else:
            pieces.append("")
    return Title.with_wildcards(typed[1:-1], pieces)


def _is_in_module(node: Node) -> bool:
    while node.parent and node.type not in ("module", "class"):
        node = node.parent
    return node.type != "program"
