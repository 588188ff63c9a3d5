"""Finds which column, or attribute, of a source holds the id, the wording, the parent and so on."""

import re
import shlex
from collections.abc import Mapping, Sequence

from evidence_site.model.errors import Refused, suggest
from evidence_site.model.words import few

# Set only where `--column` says so, and only on a claim that lacks them.
CLAIM_KEYS = ("source", "implementation", "test", "note", "responsibility", "tags")
# For each key, the headers that certainly mean it, and then those that do if there is no better one.
_HEADERS = {
    "id": (
        "reqifforeignid",
        "id uid identifier key reqid requirementid issuekey objectidentifier",
        "no nr number reqno requirementno requirementnumber ref reference",
    ),
    "claim": (
        "reqiftext",
        "claim requirement text statement description summary requirementtext requirementdescription objecttext"
        " reqdescription",
        "reqifdescription title name reqifname",
    ),
    "parent": ("parent parents parentid parentids parentrequirement derivedfrom", "links"),
    "title": ("reqifchaptername", "title header heading objectheading", "name reqifname"),
    "type": ("type objecttype itemtype kind",),
}
KEYS = (*_HEADERS, *CLAIM_KEYS)
_REQUIRED = ("id", "claim")


def folded(header: str) -> str:
    """Normalise a header for comparing: lower case, with only its letters and digits."""
    return re.sub(r"[\W_]+", "", header).casefold()


def _candidates(key: str, headers: Sequence[str], given: Mapping[str, str]) -> list[str]:
    """List the column headers that may hold a field such as `id`: the header that the user named, or else the likeliest
    usual ones.
    """
    if key in given:
        exact = [header for header in headers if header == given[key]]
        return exact or [header for header in headers if folded(header) == folded(given[key])]
    taken = set(map(folded, given.values()))
    free = [header for header in headers if folded(header) not in taken]
    tiers = ([header for header in free if folded(header) in tier.split()] for tier in _HEADERS[key])
    return next(filter(None, tiers), [])


def has_wording(headers: Sequence[str], given: Mapping[str, str]) -> bool:
    """Whether one of a table's headers can be that of the column which holds each requirement's text."""
    return bool(_candidates("claim", headers, given) or _candidates("claim", headers, {}))


def is_header_row(cells: Sequence[str], given: Mapping[str, str]) -> bool:
    """Whether a spreadsheet row is the header row: it names both a column of ids and a column of requirement text."""
    return all(_candidates(key, cells, given) for key in _REQUIRED)


def find_columns(headers: Sequence[str], given: Mapping[str, str], place: str, *, needs_id: bool) -> dict[str, str]:
    """Map each field, such as `id` or `claim`, to the header of its column. Refuse a needed column that is missing or
    ambiguous.

    `given` has the headers that the user named with `--column`.
    """
    columns: dict[str, str] = {}
    named = [header for header in headers if header]
    for key in dict.fromkeys([*_HEADERS, *given]):
        found = _candidates(key, named, given)
        if len(found) == 1:
            columns[key] = found[0]
        elif found and (key in _REQUIRED or key == "parent"):
            options = " or ".join(f"`--column {shlex.quote(f'{key}={header}')}`" for header in found)
            raise Refused(f"{place}: {' and '.join(map(repr, found))} could each be the {key}. Say which: {options}.")
        elif key in given:
            raise Refused(f"{place}: no column is headed {given[key]!r}. {suggest(given[key], named)}")
        elif key == "claim" or (key == "id" and needs_id):
            raise Refused(
                f"{place}: none of {few(list(map(repr, named)), 20)} is known as the {key}. "
                f"Say which it is, with `--column {key}=HEADER`."
            )
    return columns
