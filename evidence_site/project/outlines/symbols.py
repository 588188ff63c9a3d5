"""A file's functions and classes, and what differs between two versions of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Span(NamedTuple):
    """Bytes as a slice takes them. Lines count from 1, and include the last."""

    start: int
    end: int
    first_line: int
    last_line: int


class Symbol(NamedTuple):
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
    """A function inside another is part of the outer one. Overloads, or a getter and its setter, share a name."""

    source: bytes
    # In the file's order.
    all: list[Symbol]
    # It has constants, fields or other declarations, which a test may check without executing any function.
    has_declarations: bool

    @cached_property
    def functions(self) -> list[Symbol]:
        return [symbol for symbol in self.all if symbol.body]

    def named(self, name: str) -> list[Symbol]:
        """The name may also be joined as Rust, C++, PHP or Ruby join it."""
        dotted = name.replace("::", ".").replace("#", ".")
        return [symbol for symbol in self.all if symbol.name in (name, dotted)]

    def text_of(self, name: str) -> bytes | None:
        """None if the file has no such symbol."""
        return b"\n".join(self.source[symbol.whole.start : symbol.whole.end] for symbol in self.named(name)) or None

    def functions_in(self, name: str) -> list[Symbol]:
        """The function itself, or a class's methods."""
        names = {symbol.name for symbol in self.named(name)}
        prefixes = tuple(f"{name}." for name in names)
        return [function for function in self.functions if function.name in names or function.name.startswith(prefixes)]

    def bodies_changed_in(self, other: "Symbols") -> set[str] | None:
        """None if anything outside the bodies differs."""
        (outside, bodies), (other_outside, other_bodies) = self._split(), other._split()
        heads, other_heads = ([(f.name, f.nature) for f in version.functions] for version in (self, other))
        if outside != other_outside or heads != other_heads:
            return None
        pairs = zip(self.functions, bodies, other_bodies, strict=True)
        return {function.name for function, body, other_body in pairs if body != other_body}

    def _split(self) -> tuple[list[bytes], list[bytes]]:
        """What lies between the bodies, and the bodies."""
        cuts = [cut for symbol in self.all if symbol.body for cut in (symbol.body.start, symbol.body.end)]
        pieces = [self.source[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        return pieces[::2], pieces[1::2]
