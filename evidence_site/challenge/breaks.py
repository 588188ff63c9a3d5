"""Defines a break, which the field calls a mutant: one deliberate fault in one source file."""

import difflib
import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from evidence_site.model.base import short_digest
from evidence_site.model.strength import TriedBreak
from evidence_site.model.words import cut
from evidence_site.project.outlines.symbols import Symbol

_DIFF_LINES, _DIFF_WIDTH = 20, 200
MOVED_BOUNDARY = {b"<": b"<=", b"<=": b"<", b">": b">=", b">=": b">"}
SWAPPED_OPERATOR = {b"+": b"-", b"-": b"+", b"*": b"+", b"/": b"*"}


class BreakKind(IntEnum):
    """The kinds of mutation, numbered in the order in which they are tried."""

    WRITTEN = 0
    EARLY_RETURN = 1
    DELETED = 2
    NEGATED = 3
    BOUNDARY = 4
    # It keeps a result's shape, so a check can fail where all the others crash.
    ARITHMETIC = 5
    # For a test that only checks that its input is left as it was.
    ARGUMENT = 6
    CONSTANT = 7

    @property
    def is_long_shot(self) -> bool:
        """Whether mutants of this kind seldom change what a claim is about, so that it says little if the tests miss
        one.
        """
        return self >= BreakKind.ARGUMENT


_WORDS = {
    BreakKind.WRITTEN: "apply a break that the claim lists",
    BreakKind.EARLY_RETURN: "return at once",
    BreakKind.CONSTANT: "change a constant",
    BreakKind.DELETED: "delete a guard or a statement",
    BreakKind.NEGATED: "negate a condition",
    BreakKind.BOUNDARY: "move a comparison's boundary",
    BreakKind.ARGUMENT: "reorder a list that it was given",
    BreakKind.ARITHMETIC: "swap an arithmetic operator",
}


class Edit(NamedTuple):
    """A replacement in a source file: the bytes from offset `start` to `end` become `text`."""

    kind: BreakKind
    start: int
    end: int
    text: bytes


@dataclass(frozen=True)
class Break:
    """A mutant: one edit that puts a fault into a file, together with the file's original content."""

    file: str
    edit: Edit
    source: bytes = field(compare=False, repr=False)
    # The one function whose body it changes.
    function: Symbol | None = field(default=None, compare=False)

    @property
    def is_written(self) -> bool:
        """Whether the user wrote this mutant in the claim's `breaks`, as opposed to its being generated."""
        return self.edit.kind is BreakKind.WRITTEN

    @property
    def key(self) -> str:
        """A short digest of the file's path and the edit, which identifies this mutant across runs."""
        return short_digest(ascii((self.file, *self.edit[1:])).encode())

    @property
    def line(self) -> bytes:
        """The source text from the start of the edited line up to the edit."""
        return self.source[self.source.rfind(b"\n", 0, self.edit.start) + 1 : self.edit.start]

    @property
    def broken(self) -> bytes:
        """The file's content with the edit applied."""
        return self.source[: self.edit.start] + self.edit.text + self.source[self.edit.end :]

    def as_tried(self, why: str | None = None) -> TriedBreak:
        """Describe this mutant for a report, with its line and a diff. `why` explains an inconclusive result."""
        return TriedBreak(
            file=self.file,
            line=self.source.count(b"\n", 0, self.edit.start) + 1,
            function=self.function.name if self.function else None,
            change=_WORDS[self.edit.kind],
            diff=self._diff(),
            written=self.is_written,
            why=why,
        )

    def _diff(self) -> str:
        before, after = (text.decode(errors="replace").splitlines() for text in (self.source, self.broken))
        context = 1 if self.edit.kind is BreakKind.EARLY_RETURN else 0
        lines = [line for line in difflib.unified_diff(before, after, n=context) if not line.startswith("@@")][2:]
        return "\n".join(cut(line, _DIFF_WIDTH) for line in lines[:_DIFF_LINES])


def put_first(kind: BreakKind, source: bytes, first_statement: int, statement: str, *, separator: str = "; ") -> Edit:
    """Return an edit that inserts `statement` before the statement that starts at the offset `first_statement`.

    The function's old body stays behind it, so that imports are still used and a generator is still a generator.
    """
    before = source[source.rfind(b"\n", 0, first_statement) + 1 : first_statement]
    ending = re.compile(rb"\r?\n").search(source, first_statement)
    gap = separator.encode() if before.strip() else (ending[0] if ending else b"\n") + before
    return Edit(kind, first_statement, first_statement, statement.encode() + gap)
