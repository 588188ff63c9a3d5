"""Stores traced dependencies: the files and functions that each test was seen to use, which we call its reach.

The tests of a run share one table of items, and each test is a bit set over it.
"""

import base64
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import compress
from typing import Annotated

from pydantic import Field, StringConstraints

from evidence_site.model import limits
from evidence_site.model.base import Document
from evidence_site.model.paths import PathSet, join_test, split_test

_AS_FLAGS = bytes.maketrans(b"01", b"\0\1")


class Use(StrEnum):
    """The ways in which a test can be traced to use a path or a function."""

    # A file that git sees, loaded or opened.
    FILE = "file"
    # Of those, one that was read as data, so that every byte counts.
    DATA = "data"
    FUNCTION = "function"
    LISTED = "listed"
    # A path that was looked for, and was not there or was a folder.
    ABSENT = "absent"
    FOLDER = "folder"
    # These two have no name. Something escaped the observer; code was loaded that git does not see.
    ESCAPED = "escaped"
    BUILT = "built"


Item = tuple[Use, str]


class Unusable(Exception):
    """Raised when a table of the files and functions that tests were traced to use is damaged or too large, and must be
    dropped. The message says which.
    """


Bits = Annotated[str, StringConstraints(pattern="^[0-9a-f]+$")]


class PackedReach(Document):
    """The stored form of a table of the files and functions that tests were traced to use. Its JSON is compressed with
    zlib and encoded in base64.
    """

    by_function: bool
    watched: bool = False
    items: list[Item]
    # In hexadecimal. The lowest bit stands for the first item.
    tests: dict[str, Bits]
    served: dict[str, Bits] = Field(default_factory=dict)


class ReachTable:
    """The traced dependencies of many tests: a numbered list of items, and a bit set over it for each test."""

    def __init__(self, *, by_function: bool, watched: bool) -> None:
        self.by_function = by_function
        # Reads and child processes were watched too. Any other table shows what a test uses, and not what it does not.
        self.watched = watched
        self.places: dict[Item, int] = {}
        # By `path` or `path::case`.
        self.tests: dict[str, int] = {}
        # What others used in the same process, and may have left behind for the test.
        self.served: dict[str, int] = {}

    def bits_of(self, items: Iterable[Item]) -> int:
        """Return the bit set that stands for these traced files, folders and functions, and add to the table those that
        it lacks.
        """
        return sum(1 << self.places.setdefault(item, len(self.places)) for item in dict.fromkeys(items))

    def items_of(self, bits: int) -> Iterable[Item]:
        """Return the traced files, folders and functions that a bit set stands for."""
        return compress(self.places, f"{bits:b}"[::-1].encode().translate(_AS_FLAGS))

    def of(self, test: str) -> "Reach | None":
        """Return the traced dependencies of the test `path` or `path::case`, or None if it was not traced."""
        return Reach(self, self.tests[test], self.served.get(test, 0)) if test in self.tests else None

    def of_case(self, path: str, case: str) -> "Reach | None":
        """Return a case's traced dependencies. If only files were traced, those of its test file stand in.

        A subtest, such as `test_a[empty]`, is not traced by itself and has those of its test.
        """
        while "[" in case and join_test(path, case) not in self.tests:
            case = case.rpartition("[")[0]
        return self.of(join_test(path, case)) or (None if self.by_function else self.of(path))

    @cached_property
    def masks(self) -> Mapping[Use, int]:
        """A bit mask of the table's items for each way in which a test can use one, such as running or reading it. It
        is cached, so read it only after the last insert.
        """
        return {use: int("0" + "".join("01"[u is use] for u, _ in reversed(self.places)), 2) for use in Use}

    @cached_property
    def paths(self) -> Mapping[Use, PathSet]:
        """All the paths that any test was traced to use, grouped by how they were used, such as read or listed."""
        return {use: PathSet(name for u, name in self.places if u is use) for use in Use if use is not Use.FUNCTION}

    @cached_property
    def functions(self) -> Mapping[str, list[str]]:
        """The names of the functions that any test ran, by file."""
        by_file = defaultdict(list)
        for path, function in (split_test(name) for use, name in self.places if use is Use.FUNCTION):
            by_file[path].append(function)
        return dict(by_file)

    @cached_property
    def users(self) -> Counter[Item]:
        """How many tests were traced to use each file, folder or function."""
        return Counter(item for bits in self.tests.values() for item in self.items_of(bits))

    @cached_property
    def packed(self) -> str:
        """The table of the tests' traced dependencies as compressed text, for storing. Raises Unusable if it is too
        large.
        """
        plain = PackedReach(
            by_function=self.by_function,
            watched=self.watched,
            items=[*self.places],
            tests={test: f"{bits:x}" for test, bits in self.tests.items()},
            served={test: f"{bits:x}" for test, bits in self.served.items() if bits},
        )
        data = plain.model_dump_json().encode()
        text = base64.b64encode(zlib.compress(data)).decode()
        if len(data) > limits.REACH_BYTES or len(text) > limits.PACKED_REACH_BYTES:
            raise Unusable("it is past the size limit")
        return text

    @classmethod
    def unpacked(cls, text: object) -> "ReachTable":
        """Read a table of tests' traced dependencies from its stored text. Raises Unusable if that is damaged or too
        large.
        """
        if not isinstance(text, str):
            raise Unusable("it is damaged")
        try:
            stream = zlib.decompressobj()
            data = stream.decompress(base64.b64decode(text, validate=True), limits.REACH_BYTES)
            if not stream.eof:
                raise Unusable("it is past the size limit" if len(data) == limits.REACH_BYTES else "it is damaged")
            plain = PackedReach.model_validate_json(data)
        except (ValueError, zlib.error):
            raise Unusable("it is damaged") from None
        table = cls(by_function=plain.by_function, watched=plain.watched)
        table.places = {item: place for place, item in enumerate(plain.items)}
        table.tests = {test: int(bits, 16) for test, bits in plain.tests.items()}
        table.served = {test: int(bits, 16) for test, bits in plain.served.items()}
        if len(table.places) < len(plain.items):
            raise Unusable("it is damaged")
        return table


@dataclass(frozen=True, slots=True)
class Reach:
    """The traced dependencies of one test: the files, folders and functions that it was seen to use."""

    table: ReachTable
    bits: int
    served: int = 0

    @property
    def widened(self) -> "Reach":
        """This test's traced dependencies, plus those of other tests in the same process whose cached results it may
        have used.

        They show that a change may matter to the test, and never that the test used something.
        """
        return Reach(self.table, self.bits | self.served)

    @property
    def rules_out(self) -> bool:
        """Whether tracing missed nothing, so that the test cannot depend on anything outside `widened`."""
        return self.table.watched and not self.widened.has(Use.ESCAPED)

    def has(self, use: Use, name: str = "") -> bool:
        """Return whether the test was traced to use the path or function `name` in the way that `use` says, such as
        running or reading it.
        """
        place = self.table.places.get((use, name))
        return place is not None and bool(self.bits >> place & 1)

    def names(self, use: Use) -> list[str]:
        """Return the sorted paths or function names that the test was traced to use in the way that `use` says, such as
        running or reading them.
        """
        return sorted(name for _, name in self.table.items_of(self.bits & self.table.masks[use]))

    def particular_first(self, use: Use) -> list[str]:
        """Return the paths or functions that the test used in the way that `use` says, starting with those that the
        fewest other tests use.
        """
        return sorted(self.names(use), key=lambda name: self.table.users[use, name])

    def count(self, use: Use) -> int:
        return (self.bits & self.table.masks[use]).bit_count()

    @property
    def complete(self) -> bool:
        """Whether functions, file reads, folder listings and child processes were all traced, and none escaped."""
        return self.table.by_function and not self.has(Use.ESCAPED)
