"""The interface that the parser of each language implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from evidence_site.project.outlines.outline import Outline
from evidence_site.project.outlines.symbols import Span, Symbols

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass
class Source(ABC):
    """One source file, which is parsed on demand to list its tests, symbols and comments."""

    path: str
    source: bytes
    # A block ends where its indentation does, with no brace or keyword.
    indents_blocks: ClassVar[bool] = False

    @cached_property
    @abstractmethod
    def root(self) -> "Node":
        """The root node of the file's tree-sitter syntax tree."""

    def root_for_tokens(self) -> "Node":
        """Return the syntax tree by which two versions of the file are compared. No code may be blanked out in it."""
        return self.root

    @abstractmethod
    def outline(self) -> Outline: ...

    def inherited_names(self, name: str) -> list[str]:
        """Return the names under which subclasses in this file run the test, or the class's tests, called `name`."""
        return []

    @abstractmethod
    def symbols(self) -> Symbols | None:
        """Return the file's functions and classes, or None if it does not parse."""

    @abstractmethod
    def comments(self) -> list[Span]:
        """Return the spans of the file's comments in source order. Call it only if the file parses."""

    @abstractmethod
    def first_statement_line(self) -> int | None:
        """Return the line of the file's first import or statement, or None if it has none.

        A package declaration or a module's docstring does not count.
        """
