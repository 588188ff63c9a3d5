"""Cuts an answer about specifications into pages that fit an assistant's context."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from evidence_site.model.errors import Refused
from evidence_site.model.immutable import Immutable
from evidence_site.model.specs import SpecAnswer

PAGE_BYTES = 12_000
_LISTS = ("requirements", "quoted", "left_out", "sections")
_EMPTY = dict.fromkeys(_LISTS, ())


class _Entry(NamedTuple):
    """One item of a paged answer about specifications, taken from a specification's list `key`. A specification whose
    lists are all empty gets one with no item.
    """

    spec: int
    key: str
    item: Immutable | None


def page_of(answer: SpecAnswer, number: int, bytes_to_add: int = 0) -> SpecAnswer:
    """Return one page, counted from 1, of an answer about specifications and their requirements. A specification has
    its whole totals on each page that it is on.

    `bytes_to_add` leaves room for what the caller will add to each requirement. No item is ever cut.
    """
    pages: list[list[_Entry]] = [[]]
    room = PAGE_BYTES
    for entry in _entries(answer):
        size = _size(entry.item) + (bytes_to_add if entry.key == "requirements" else 0)
        starts_spec = not pages[-1] or pages[-1][-1].spec != entry.spec
        header = _size(answer.specs[entry.spec].model_copy(update=_EMPTY)) if starts_spec or size > room else 0
        if pages[-1] and header + size > room:
            pages.append([])
            room = PAGE_BYTES
        pages[-1].append(entry)
        room -= header + size
    if not 1 <= number <= len(pages):
        raise Refused(f"There is no page {number}. The last one is {len(pages)}.")

    lists: dict[int, dict[str, list[Immutable]]] = defaultdict(lambda: {key: [] for key in _LISTS})
    for spec, key, item in pages[number - 1]:
        lists[spec][key] += [item] if item else []
    specs = [answer.specs[spec].model_copy(update=items) for spec, items in lists.items()]
    return SpecAnswer(specs=specs, page=number, pages=len(pages))


def _entries(answer: SpecAnswer) -> Iterator[_Entry]:
    for index, spec in enumerate(answer.specs):
        entries = [_Entry(index, key, item) for key in _LISTS for item in getattr(spec, key)]
        yield from entries or [_Entry(index, "sections", None)]


def _size(item: Immutable | None) -> int:
    return len(item.model_dump_json(exclude_none=True).encode()) + 1 if item else 0
