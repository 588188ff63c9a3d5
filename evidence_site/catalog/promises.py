"""Spells out a claim's promise: all that a reader needs in order to know what is promised."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.quotes import quotes_of
from evidence_site.model.base import short_digest
from evidence_site.model.claims import Claim
from evidence_site.model.report import ComponentVerdict
from evidence_site.project.change_detection import normalised_text, normalised_wording, wording_digest
from evidence_site.project.claims import Claims
from evidence_site.project.documents import is_document

SENTENCE, SOURCE, ALLOWANCES, ATTRIBUTES, RESTS_ON = "sentence", "source", "allowances", "attributes", "rests_on"
# `import` keeps its own notes under keys that start so.
_IMPORTERS_KEYS = "x-imported-"


class Statement(NamedTuple):
    """What a claim says, and its status."""

    claim: str
    status: str


def statements_of(components: Iterable[ComponentVerdict]) -> dict[str, Statement]:
    """Return the sentence and status of each claim of these included repositories, by id, leaving out those that could
    not be read.
    """
    known = (claim for one in components if not one.problem for claim in one.claims if claim.id not in one.lacking)
    return {claim.id: Statement(claim.claim, claim.status) for claim in known}


class Promises:
    """Works out what each claim of one revision states: its sentence, source text, exemptions, custom keys and the
    claims that it depends on.

    Together these parts are called the claim's promise. `of_components` has the claims that lie in other repositories.
    """

    def __init__(self, claims: Claims, inputs: Inputs, of_components: Mapping[str, Statement]) -> None:
        self._claims, self._inputs, self._of_components = claims, inputs, of_components
        self.passage = cache(self._passage)
        self._source_digest = cache(lambda patterns: text_digest(*self._source(patterns)))

    def texts(self, claim: Claim) -> dict[str, list[str]]:
        """Return each part of what a claim states, such as its sentence and its source text, by the part's name and as
        readable lines.
        """
        source = self._quotes_in_context(claim) if claim.quote else self._source(claim.source)
        return {SENTENCE: [claim.claim], SOURCE: source, **self._keys(claim), RESTS_ON: self._children(claim)}

    def digests(self, claim: Claim) -> dict[str, str]:
        """Return a digest of each part of what a claim states, such as its sentence and its source text. The digests
        ignore wrapping, markup and quotation marks.
        """
        source = text_digest(*self._quotes_in_context(claim)) if claim.quote else self._source_digest(claim.source)
        keys = {part: text_digest(*lines) for part, lines in self._keys(claim).items()}
        children = short_digest("\n".join(map(normalised_wording, self._children(claim))).encode(errors="replace"))
        return {SENTENCE: wording_digest(claim.claim), SOURCE: source, **keys, RESTS_ON: children}

    def unknown_children(self, claim: Claim) -> list[str]:
        """Return the claims that `claim` depends on and that cannot be read, because the repository that holds them is
        not available.
        """
        return [child for child in claim.rests_on if self._statement(child) is None]

    def _keys(self, claim: Claim) -> dict[str, list[str]]:
        allowances = []
        if claim.allow_skips is not None:
            allowed = claim.allow_skips if isinstance(claim.allow_skips, bool) else sorted(claim.allow_skips)
            allowances.append(f"allow_skips: {json.dumps(allowed, ensure_ascii=False)}")
        if claim.allow_no_checks:
            allowances.append("allow_no_checks: true")
        attributes = []
        for key, value in sorted(self._claims.attributes[claim.id].items()):
            if not key.startswith(_IMPORTERS_KEYS):
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
                attributes.append(f"{key}: {text}")
        return {ALLOWANCES: allowances, ATTRIBUTES: attributes}

    def _statement(self, claim_id: str) -> Statement | None:
        own = self._claims.by_id.get(claim_id)
        return Statement(own.claim, own.status) if own else self._of_components.get(claim_id)

    def _children(self, claim: Claim) -> list[str]:
        statements = ((child, self._statement(child)) for child in sorted(claim.rests_on))
        return [f"{child} ({one.status}): {one.claim}" if one else child for child, one in statements]

    def _quotes_in_context(self, claim: Claim) -> list[str]:
        lines: list[str] = []
        for quoted in quotes_of(claim, self._inputs):
            lines += (quoted.document.statements[place].text for place in quoted.places)
            if quoted.places:
                lines += quoted.document.context_of(quoted.places)
        return lines

    def _source(self, patterns: tuple[str, ...]) -> list[str]:
        return [line for pattern in patterns for line in self.passage(pattern)]

    def _passage(self, pattern: str) -> list[str]:
        """Return the sentences of a document or section, the lines of a function, or a digest of any other file."""
        inputs, part = self._inputs, self._inputs.part(pattern)
        if part and not part.is_section:
            return inputs.text_of(pattern).decode(errors="replace").split("\n")
        lines: list[str] = []
        for path in inputs.touched([pattern], inputs.snapshot.files):
            if is_document(path) and not (document := inputs.document(path)).problem:
                lines += (document.statements[place].text for place in document.places_in(part.name if part else ""))
            else:
                lines.append(short_digest((inputs.snapshot.read(path) or b"").replace(b"\r\n", b"\n")))
        return lines


def text_digest(*lines: str) -> str:
    """Return a digest of some text that ignores its wrapping and the kind of its quotation marks."""
    return short_digest(normalised_text("".join(lines)).encode(errors="replace"))
