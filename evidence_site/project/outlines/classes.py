"""Find tests in Java, Kotlin, C# and PHP, where a test is an annotated method in classes that may nest."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from tree_sitter import Node

from evidence_site.project.outlines.grammar import Grammar
from evidence_site.project.outlines.outline import Declared, Mark, Outline, Title
from evidence_site.project.outlines.syntax import children, descendants, documentation_of, lines_of, text_of


class Traits(NamedTuple):
    """What the annotations and modifiers of a class or method say about running it as a test."""

    is_test: bool
    skipped: bool = False
    # It may never run as it stands, as with an abstract class.
    conditional: bool = False
    # It may yield any number of cases.
    repeated: bool = False
    display_name: str = ""


class ClassGrammar(Grammar):
    """The base parser for languages whose tests are methods of classes."""

    joiner = "."
    namespaces: tuple[str, ...]

    @abstractmethod
    def traits_of(self, node: Node) -> Traits: ...

    def may_skip(self) -> bool:
        """Return whether a test in this file could skip itself at run time, without being marked as skipped."""
        return False

    def tests(self) -> Outline:
        found = Outline(joiner=self.joiner)
        for namespace in descendants(self.root, *self.namespaces):
            names = [name for name in children(namespace) if name.type.endswith(("identifier", "name"))]
            found.namespaces += map(text_of, names[:1])
        self._visit(self.root, Declared(mark=Mark.MAY_SKIP if self.may_skip() else Mark.NONE), found, is_top=True)
        return found

    def _visit(self, parent: Node, around: Declared, found: Outline, *, is_top: bool) -> None:
        """Add the test classes and methods below a syntax node to `found`, the file's list of tests."""
        for node in children(parent):
            if node.type not in (*self.types, *self.functions):
                if node.type not in self.declarations:
                    self._visit(node, around, found, is_top=is_top)
                continue
            name, traits = self.name_of(node), self.traits_of(node)
            scope = around.conditional() if traits.conditional else around
            scope = scope.repeated(None) if traits.repeated else scope
            scope = replace(scope, mark=Mark.SKIP) if traits.skipped else scope
            scope = scope.at(lines_of(node), traits.display_name or documentation_of(node))
            if node.type in self.functions:
                if traits.is_test:
                    found.declared.append(scope.child(Title(name), is_group=False))
                continue
            if is_top:
                found.classes.append(name)
            if is_top and name == PurePosixPath(self.path).stem:
                found.itself = scope
            else:
                scope = scope.child(Title(name), is_group=True)
                found.declared.append(scope)
            self._visit(node, scope, found, is_top=False)
