"""What each language's module answers about one file."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from evidence_site.project.outlines.outline import Outline
from evidence_site.project.outlines.symbols import Span, Symbols

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass
class Source(ABC):
    path: str
    source: bytes

    @cached_property
    @abstractmethod
    def root(self) -> "Node":
        """Of its syntax tree."""

    @abstractmethod
    def outline(self) -> Outline: ...

    @abstractmethod
    def symbols(self) -> Symbols | None:
        """None if the file does not parse."""

    @abstractmethod
    def comments(self) -> list[Span]:
        """In the file's order. Asked only of a file that parses."""

    @abstractmethod
    def first_statement_line(self) -> int | None:
        """Of the first import or statement. A package's name or a module's docstring is neither."""
