"""The search index, and the counts that the filters show before it is loaded."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from evidence_site.model.report import ClaimVerdict
from evidence_site.model.states import State
from evidence_site.model.strength import StrengthKind
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.theme import versioned
from evidence_site.render.site.views import File
from evidence_site.render.site.wording import field_name

# A script, because a page that is read from disk may not fetch JSON.
SEARCH_INDEX = "search-index.js"
_CHOICES_BEFORE_LOADING = 30
_CASES_PER_TEST = 100


class Filter(NamedTuple):
    # Its key in the address.
    name: str
    label: str
    choices: list[tuple[str, int]]


@dataclass(frozen=True)
class Finder:
    index: str
    states: dict[State, int]
    filters: list[Filter]


def _values(claim: ClaimVerdict) -> dict[str, list[str]]:
    """For each filter."""
    values = {"status": [claim.status], "tag": claim.tags}
    values["strength"] = [] if claim.strength.kind is StrengthKind.UNCHALLENGED else [claim.strength.kind]
    values |= {name: [value] for name, value in (claim.fields or {}).items()}
    return {name: listed for name, listed in values.items() if listed}


def _words(contents: Contents, claim: ClaimVerdict) -> str:
    """Its paths, and its tests and their cases as the pages print them."""
    typed, words = contents.workspace.claims.by_id[claim.id], []
    for route, verdict in zip(contents.workspace.routes[claim.id], claim.routes, strict=True):
        words.append(verdict.test or "")
        words += (case.identity for case in contents.cases_of(route, verdict)[:_CASES_PER_TEST])
    words += (test for test in typed.test if not any(test in word for word in words))
    return " ".join(dict.fromkeys([*typed.source, *typed.implementation, *words]))


def search_index(contents: Contents) -> tuple[File, Finder]:
    entries = []
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for claim in contents.claims.values():
        look, values = contents.looks[claim.id], _values(claim)
        shown = (look.tone, look.expires, look.remarks, contents.claim_rows[claim.id].flags)
        entries.append((claim.id, claim.claim, claim.state, values, _words(contents, claim), *shown))
        for name, listed in values.items():
            counts[name].update(listed)
    script = f"window.evidenceIndex = {json.dumps(entries, separators=(',', ':'))};\n".encode()
    filters = [
        Filter(name, field_name(name), sorted(counts[name].most_common(_CHOICES_BEFORE_LOADING)))
        for name in ("status", "tag", "strength", *contents.workspace.config.site.fields)
    ]
    return File(SEARCH_INDEX, script), Finder(versioned(SEARCH_INDEX, script), contents.evidence.report.totals, filters)
