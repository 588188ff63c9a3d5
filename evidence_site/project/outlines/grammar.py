"""The base class of all the languages that are parsed with tree-sitter."""

import time
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pkgutil import resolve_name

from tree_sitter import Language, Node, Parser

from evidence_site.model import limits
from evidence_site.model.errors import BrokenInstall
from evidence_site.project.outlines.outline import Outline
from evidence_site.project.outlines.source import Source
from evidence_site.project.outlines.symbols import Span, Symbol, Symbols
from evidence_site.project.outlines.syntax import COMMENTS, children, descendants, span_of, text_of

_SECONDS, _SECONDS_A_MIB = 1, 5
_CHUNK = 1024


def load_grammar(reference: str) -> Language:
    """Load the tree-sitter grammar that a `package:function` reference names. Raise `BrokenInstall` if it fails."""
    try:
        language = Language(resolve_name(reference)())
        # Only a parser checks that the grammar was built for this version of tree-sitter.
        Parser(language)
    except (ImportError, AttributeError, ValueError) as error:
        raise BrokenInstall(reference.partition(":")[0], error) from error
    return language


def parse(language: Language, source: bytes) -> Node:
    """Parse source bytes with tree-sitter and return the root node. Raise `TimeoutError` if that takes too long.

    Some broken files take a grammar minutes, so the parser's input is cut off when its time is up.
    """
    parser = Parser(language)
    deadline = time.thread_time() + _SECONDS + _SECONDS_A_MIB * len(source) / limits.MIB
    tree = parser.parse(lambda start, _: source[start : start + _CHUNK] if time.thread_time() < deadline else b"")
    if time.thread_time() >= deadline:
        raise TimeoutError
    # The nodes of this one read their text from the bytes.
    return parser.parse(source, tree).root_node


class Grammar(Source):
    """A source file parsed with tree-sitter. A subclass names its grammar's node types, and finds the tests."""

    # The function that returns the grammar, as `package:function`.
    grammar: str
    functions: tuple[str, ...]
    # Classes, and whatever else has a name that qualifies those inside it.
    types: tuple[str, ...] = ()
    # Outside a function, these show that the file has constants or fields.
    declarations: tuple[str, ...] = ()
    # What may stand before the first import.
    preamble: tuple[str, ...] = ()

    def language(self) -> Language:
        return load_grammar(self.grammar)

    @abstractmethod
    def tests(self) -> Outline: ...

    @cached_property
    def root(self) -> Node:
        return parse(self.language(), self.source)

    def shows_every_test(self) -> bool:
        """Return whether the file parsed well enough for `tests` to have missed nothing."""
        return not self.root.has_error

    def outline(self) -> Outline:
        found = self.tests()
        if not (found.parsed and self.shows_every_test()):
            # What was misread may have been a group, a loop or a condition.
            found.parsed, found.declared = False, [replace(declared, counted=False) for declared in found.declared]
        return found

    def name_of(self, node: Node) -> str:
        """Return the name of a function or class node, or an empty string if it is anonymous."""
        name = node.child_by_field_name("name")
        return text_of(name) if name else ""

    def body_of(self, function: Node) -> Node | None:
        return function.child_by_field_name("body")

    def whole_of(self, node: Node) -> Node:
        """Return the node that covers a whole definition, such as the template or assignment around a function."""
        return node

    def extent_of(self, node: Node) -> Span:
        """Return the span of a definition, including the decorators or attributes before it."""
        whole = self.whole_of(node)
        return span_of(whole, next(iter(self.attributes_before(whole)), None))

    def attributes_before(self, node: Node) -> list[Node]:
        """Return the decorator and attribute nodes directly before a node, in source order."""
        found: list[Node] = []
        while (before := node.prev_named_sibling) and before.type in (*COMMENTS, "decorator", "attribute_item"):
            if before.type not in COMMENTS:
                found.insert(0, before)
            node = before
        return found

    def symbols(self) -> Symbols | None:
        if self.root.has_error:
            return None
        found = Symbols(self.source, [], has_declarations=False)
        for node, name in self._outside_functions():
            found.has_declarations |= node.type in self.declarations
            if name:
                body = self.body_of(node) if node.type in self.functions else None
                found.all.append(Symbol(name, self.extent_of(node), span_of(body) if body else None))
        return found

    def _outside_functions(self) -> Iterator[tuple[Node, str]]:
        """Yield each node that is outside the bodies of named functions, with its qualified name.

        The name is empty unless the node is a function or a type. Anonymous functions are searched too.
        """
        waiting = [(self.root, "")]
        while waiting:
            node, prefix = waiting.pop()
            name = self.name_of(node).replace("::", ".") if node.type in (*self.functions, *self.types) else ""
            yield node, name and prefix + name
            if not (name and node.type in self.functions):
                waiting += ((child, f"{prefix}{name}." if name else prefix) for child in reversed(children(node)))

    def comments(self) -> list[Span]:
        return [span_of(comment) for comment in descendants(self.root, *COMMENTS)]

    def first_statement_line(self) -> int | None:
        statements = (node for node in children(self.root) if node.type not in self.preamble)
        return next((span_of(statement).first_line for statement in statements), None)
