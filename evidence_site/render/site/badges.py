"""Badges as SVG, and as files for shields.io's endpoint badge. Only proof is green."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from unicodedata import east_asian_width

from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import count, cut
from evidence_site.render.site.chips import DOUBTED, TENTATIVE, StateChip
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.views import File, visible

COLOURS = {
    State.PROVEN: "1a7f37",
    State.INPUTS_UNCHANGED: "1f5fbf",
    State.STALE: "946200",
    State.FAILING: "c62828",
    State.NOT_RUN: "5f6873",
    State.UNRUNNABLE: "7d46b8",
    State.NO_TEST: "5f6873",
}
_TONES = {DOUBTED: State.STALE, TENTATIVE: State.NOT_RUN}
_IN_THE_WHOLE = {"flaky": "flaky", "skips": "with skips", "sign_off": "partly signed off by hand"}
_LABEL_CHARACTERS = 40
_PADDING = 6
# Roughly Verdana's at 11 pixels. The text is then fitted to this width, whichever font draws it.
_WIDTHS = {**dict.fromkeys("fijlrtI.,/- ", 4), **dict.fromkeys("mwMW", 10)}


@dataclass(frozen=True, slots=True)
class Badge:
    label: str
    message: str
    colour: str

    @property
    def words(self) -> str:
        return f"{self.label}: {self.message}"

    def image(self, folder: str = "") -> File:
        return File(f"{folder}badge.svg", self.svg())

    def endpoint(self, folder: str = "") -> File:
        endpoint = {"schemaVersion": 1, "label": self.label, "message": self.message, "color": self.colour}
        return File(f"{folder}badge.json", json.dumps(endpoint) + "\n")

    def svg(self) -> str:
        label_width, message_width = _width(self.label), _width(self.message)
        middle = label_width + 2 * _PADDING
        width = middle + message_width + 2 * _PADDING
        label, message = escape(self.label), escape(self.message)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" '
            f'aria-label="{label}: {message}"><title>{label}: {message}</title>'
            f'<clipPath id="c"><rect width="{width}" height="20" rx="3"/></clipPath><g clip-path="url(#c)">'
            f'<rect width="{middle}" height="20" fill="#3d434b"/>'
            f'<rect x="{middle}" width="{width - middle}" height="20" fill="#{self.colour}"/></g>'
            '<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">'
            f'<text x="{_PADDING}" y="14" textLength="{label_width}">{label}</text>'
            f'<text x="{middle + _PADDING}" y="14" textLength="{message_width}">{message}</text></g></svg>\n'
        )


@lru_cache
def _width(text: str) -> int:
    wide = 0 if text.isascii() else sum(east_asian_width(letter) in "WF" for letter in text)
    return sum([_WIDTHS.get(letter, 7) for letter in text]) + 4 * wide


def claim_badge(claim: ClaimVerdict, look: StateChip) -> Badge:
    # A signer's name is the user's text, and XML has no place for control characters.
    message = ", ".join([look.word, *(visible(remark) for remark in look.remarks)])
    return Badge(cut(claim.id, _LABEL_CHARACTERS), message, COLOURS[_TONES.get(look.tone, claim.state)])


def site_badge(contents: Contents) -> Badge:
    """Green needs a current publication in which every guarantee is proven and nothing fails."""
    evidence, guarantees = contents.evidence, contents.guarantees
    proven = sum(claim.green for claim in guarantees)
    failing = evidence.report.totals[State.FAILING]
    if failing or evidence.failures:
        looks_like = State.FAILING
    elif contents.needing_attention or evidence.report.open_requirements:
        looks_like = State.STALE
    elif not guarantees or not evidence.current:
        looks_like = State.NOT_RUN
    else:
        looks_like = State.PROVEN if proven == len(guarantees) else State.INPUTS_UNCHANGED
    parts = [f"{proven}/{len(guarantees)} proven" if guarantees else "no guarantees"]
    if failing:
        parts.append(f"{failing} failing")
    withholding = (r for claim in guarantees if claim.withheld for r in claim.remarks if r.withholds_green)
    weak = Counter(remark.text.partition(" ")[2] if remark.parts else remark.text for remark in withholding)
    parts += (f"{number} {words}" for words, number in sorted(weak.items()))
    if evidence.report.open_requirements:
        parts.append(f"{count(evidence.report.open_requirements, 'requirement')} open")
    remarked = {remark.kind for claim in guarantees for remark in claim.remarks}
    parts += (words for kind, words in _IN_THE_WHOLE.items() if kind in remarked)
    if contents.expires:
        parts.append(f"until {contents.expires}")
    if not evidence.current:
        parts.append(f"run {evidence.state}")
    return Badge("evidence", ", ".join(parts), COLOURS[looks_like])
