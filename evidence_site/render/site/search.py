"""Builds the index for searching claims in the browser, and the choices of the search form's filters."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from evidence_site.model.claims import COMPONENT_MARK
from evidence_site.model.paths import join_test
from evidence_site.model.states import Word
from evidence_site.model.strength import StrengthKind
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.theme import versioned
from evidence_site.render.site.views import File
from evidence_site.render.site.wording import field_name

# A script, because a page that is read from disk may not fetch JSON.
SEARCH_INDEX = "search-index.js"
_CHOICES_BEFORE_LOADING = 30
_CASES_PER_TEST = 100


class Filter(NamedTuple):
    """One drop-down of the search form, with its commonest values and how many claims have each."""

    # Its key in the address.
    name: str
    label: str
    choices: list[tuple[str, int]]


@dataclass(frozen=True)
class Finder:
    """The data of the search form: the index's URL, the number of claims with each verdict, and the filters."""

    index: str
    states: dict[Word, int]
    filters: list[Filter]


def _values(claim: ClaimVerdict) -> dict[str, list[str]]:
    """Return a claim's values for each filter of the search form, such as its status and tags."""
    values = {"status": [claim.status], "tag": [*claim.tags]}
    values["strength"] = [] if claim.strength.kind is StrengthKind.UNCHALLENGED else [claim.strength.kind]
    values["component"] = [*filter(None, claim.id.rpartition(COMPONENT_MARK)[:1])]
    values |= {name: [value] for name, value in (claim.fields or {}).items()}
    return {name: listed for name, listed in values.items() if listed}


def _words(contents: Contents, claim: ClaimVerdict) -> str:
    """Return the further text by which a search finds a claim: its paths, and the names of its tests and cases."""
    home, words = contents.owner_of(claim.id)[0], []
    for route in claim.routes:
        path = join_test(route.path or "", route.case or "")
        words += [route.name, *([] if path in route.name else [path])]
        words += (case.identity for case in home.cases_of(route)[:_CASES_PER_TEST])
    return " ".join(dict.fromkeys([*claim.sources, *claim.implementations, *words]))


def search_index(contents: Contents) -> tuple[File, Finder]:
    """Return the script that holds the search index, and the data of the search form."""
    entries = []
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for claim in contents.claims.values():
        look, values = contents.chips[claim.id], _values(claim)
        shown = (look.classes, look.expires, look.reasons, look.remarks, contents.claim_rows[claim.id].flags)
        entry = (claim.id, claim.claim, claim.verdict, values, _words(contents, claim), *shown)
        # The last item marks a component's claim that no total counts, so that only a search for it finds it.
        entries.append(entry if claim.id in contents.counted_claims else (*entry, True))
        for name, listed in values.items():
            counts[name].update(listed)
    script = f"window.evidenceIndex = {json.dumps(entries, separators=(',', ':'))};\n".encode()
    filters = [
        Filter(name, field_name(name), sorted(counts[name].most_common(_CHOICES_BEFORE_LOADING)))
        for name in ("status", "tag", "strength", "component", *contents.assessment.fields)
    ]
    return File(SEARCH_INDEX, script), Finder(versioned(SEARCH_INDEX, script), contents.tally.legend, filters)
