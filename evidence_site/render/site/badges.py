"""Draws status badges as SVG images, and as JSON for shields.io. Only `proven` is green."""

import json
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from unicodedata import east_asian_width

from evidence_site.model.headline import SiteBadge
from evidence_site.model.states import Word
from evidence_site.model.words import cut
from evidence_site.render.site.chips import Chip
from evidence_site.render.site.views import File, visible

COLOURS = {
    Word.PROVEN: "1a7f37",
    Word.INPUTS_UNCHANGED: "1f5fbf",
    Word.UNCONFIRMED: "946200",
    Word.STALE: "946200",
    Word.FAILING: "c62828",
    Word.NOT_RUN: "5f6873",
    Word.UNRUNNABLE: "7d46b8",
    Word.NO_TEST: "5f6873",
}
_LABEL_CHARACTERS = 40
_PADDING = 6
# Roughly Verdana's at 11 pixels. The text is then fitted to this width, whichever font draws it.
_WIDTHS = {**dict.fromkeys("fijlrtI.,/- ", 4), **dict.fromkeys("mwMW", 10)}


@dataclass(frozen=True, slots=True)
class Badge:
    """A status badge, with a grey label on the left and a coloured message on the right."""

    label: str
    message: str
    colour: str

    @property
    def words(self) -> str:
        """The badge's text, for an image's `alt`."""
        return f"{self.label}: {self.message}"

    def image(self, folder: str = "") -> File:
        """Return the badge as the file badge.svg in `folder`."""
        return File(f"{folder}badge.svg", self.svg())

    def endpoint(self, folder: str = "") -> File:
        """Return the badge as the file badge.json in `folder`, from which shields.io can draw it."""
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
    """Estimate the width of a text on a badge, in pixels."""
    wide = 0 if text.isascii() else sum(east_asian_width(letter) in "WF" for letter in text)
    return sum([_WIDTHS.get(letter, 7) for letter in text]) + 4 * wide


def claim_badge(claim_id: str, look: Chip) -> Badge:
    """Return the badge of one claim, with its verdict and its caveats."""
    # A signer's name is the user's text, and XML has no place for control characters.
    message = ", ".join(map(visible, [look.label, *look.remarks]))
    colour = COLOURS[Word.NOT_RUN if look.is_only_planned else look.verdict]
    return Badge(cut(claim_id, _LABEL_CHARACTERS), message, colour)


def site_badge(badge: SiteBadge) -> Badge:
    """Return the badge that sums up all the guarantees."""
    return Badge("evidence", badge.message, COLOURS[badge.looks_like])
