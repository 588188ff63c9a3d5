"""A break: one deliberate fault in one file."""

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


class Change(IntEnum):
    """In the order in which they are tried."""

    WRITTEN = 0
    EMPTIED = 1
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
        """Most of these change nothing that the claim is about, so surviving one says little."""
        return self >= Change.ARGUMENT


_WORDS = {
    Change.WRITTEN: "apply a break that the claim lists",
    Change.EMPTIED: "return at once",
    Change.CONSTANT: "change a constant",
    Change.DELETED: "delete a guard or a statement",
    Change.NEGATED: "negate a condition",
    Change.BOUNDARY: "move a comparison's boundary",
    Change.ARGUMENT: "reorder a list that it was given",
    Change.ARITHMETIC: "swap an arithmetic operator",
}


class Edit(NamedTuple):
    """The bytes from `start` to `end` become `text`."""

    change: Change
    start: int
    end: int
    text: bytes


@dataclass(frozen=True)
class Break:
    file: str
    edit: Edit
    source: bytes = field(compare=False, repr=False)
    # The one function whose body it changes.
    function: Symbol | None = field(default=None, compare=False)

    @property
    def is_written(self) -> bool:
        return self.edit.change is Change.WRITTEN

    @property
    def key(self) -> str:
        return short_digest(ascii((self.file, *self.edit[1:])).encode())

    @property
    def line(self) -> bytes:
        """What stands before it on its line."""
        return self.source[self.source.rfind(b"\n", 0, self.edit.start) + 1 : self.edit.start]

    @property
    def broken(self) -> bytes:
        return self.source[: self.edit.start] + self.edit.text + self.source[self.edit.end :]

    def as_tried(self, why: str | None = None) -> TriedBreak:
        return TriedBreak(
            file=self.file,
            line=self.source.count(b"\n", 0, self.edit.start) + 1,
            function=self.function.name if self.function else None,
            change=_WORDS[self.edit.change],
            diff=self._diff(),
            written=self.is_written,
            why=why,
        )

    def _diff(self) -> str:
        before, after = (text.decode(errors="replace").splitlines() for text in (self.source, self.broken))
        context = 1 if self.edit.change is Change.EMPTIED else 0
        lines = [line for line in difflib.unified_diff(before, after, n=context) if not line.startswith("@@")][2:]
        return "\n".join(cut(line, _DIFF_WIDTH) for line in lines[:_DIFF_LINES])


def put_first(change: Change, source: bytes, first_statement: int, statement: str, *, separator: str = "; ") -> Edit:
    """The body stays behind it, so imports stay used and a generator stays one."""
    before = source[source.rfind(b"\n", 0, first_statement) + 1 : first_statement]
    ending = re.compile(rb"\r?\n").search(source, first_statement)
    gap = separator.encode() if before.strip() else (ending[0] if ending else b"\n") + before
    return Edit(change, first_statement, first_statement, statement.encode() + gap)
