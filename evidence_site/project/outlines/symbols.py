"""The functions and classes of a source file, and which of them differ between two versions of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Span(NamedTuple):
    """A range in a file: byte offsets as for a slice, and its first and last line, counted from 1."""

    start: int
    end: int
    first_line: int
    last_line: int


class Symbol(NamedTuple):
    """A function or class, with its place in the file."""

    # With the classes or modules around it, joined by dots in every language: `Limiter.hit`.
    name: str
    # With its decorators.
    whole: Span
    # What only a call executes. A class has none.
    body: Span | None
    # What its body decides without being executed, such as that a Python function is a generator.
    nature: str = ""


@dataclass
class Symbols:
    """The functions and classes of one source file.

    A nested function is part of the outer one. Overloads, or a getter and its setter, share a name.
    """

    source: bytes
    # In the file's order.
    all: list[Symbol]
    # It has constants, fields or other declarations, which a test may check without executing any function.
    has_declarations: bool

    @cached_property
    def functions(self) -> list[Symbol]:
        return [symbol for symbol in self.all if symbol.body]

    def named(self, name: str) -> list[Symbol]:
        """Return the symbols with a qualified name, whose parts may be joined by `.`, `::` or `#`."""
        dotted = name.replace("::", ".").replace("#", ".")
        return [symbol for symbol in self.all if symbol.name in (name, dotted)]

    def text_of(self, name: str) -> bytes | None:
        """Return the source of the function or class with this name, or None if the file has none."""
        return b"\n".join(self.source[symbol.whole.start : symbol.whole.end] for symbol in self.named(name)) or None

    def functions_in(self, name: str) -> list[Symbol]:
        """Return the function with this name, or all the methods if it is the name of a class."""
        names = {symbol.name for symbol in self.named(name)}
        prefixes = tuple(f"{name}." for name in names)
        return [function for function in self.functions if function.name in names or function.name.startswith(prefixes)]

    def bodies_changed_in(self, other: "Symbols") -> set[str] | None:
        """Return the names of the functions whose bodies differ in another version of the file.

        Return None if anything outside the bodies differs too.
        """
        (outside, bodies), (other_outside, other_bodies) = self._split(), other._split()
        heads, other_heads = ([(f.name, f.nature) for f in version.functions] for version in (self, other))
        if outside != other_outside or heads != other_heads:
            return None
        pairs = zip(self.functions, bodies, other_bodies, strict=True)
        return {function.name for function, body, other_body in pairs if body != other_body}

    def _split(self) -> tuple[list[bytes], list[bytes]]:
        """Split the source into two lists: the text between function bodies, and the bodies themselves."""
        cuts = [cut for symbol in self.all if symbol.body for cut in (symbol.body.start, symbol.body.end)]
        pieces = [self.source[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        return pieces[::2], pieces[1::2]
