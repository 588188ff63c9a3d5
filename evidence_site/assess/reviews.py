"""Whether a claim's review still holds, and why it needs one."""

import difflib
from functools import cached_property
from typing import NamedTuple

from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.imports import Imports
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import source_inputs
from evidence_site.catalog.quotes import quotes_of
from evidence_site.catalog.test_text import TestSources
from evidence_site.model import limits
from evidence_site.model.base import short_digest
from evidence_site.model.claims import Claim
from evidence_site.model.config import REVIEWS_FOLDER
from evidence_site.model.errors import Refused
from evidence_site.model.platforms import portable_path
from evidence_site.model.reviews import Review, WhatWasRead
from evidence_site.model.text import decode
from evidence_site.model.verdicts import ReviewSummary
from evidence_site.project.change_detection import normalised_text
from evidence_site.project.documents import is_document
from evidence_site.project.files import parse_json, validate_stored

_SHOWN_LINES = 400
# The part of a review by which a person accepts what an imported source leaves in doubt.
_DOUBTS = "doubts"


class Reviewed(NamedTuple):
    summary: ReviewSummary | None
    # Why it needs a review, if it does.
    why: str | None
    # No review settles this.
    is_misquoted: bool = False

    @property
    def remedy(self) -> str | None:
        """What to do, if a plain review does not settle it."""
        if self.is_misquoted:
            return "make its `quote` say what the document says; `evidence-site review` shows both"
        return None


class Reviews:
    def __init__(self, declared: Declarations, inputs: Inputs) -> None:
        self._declared, self._inputs, self._snapshot = declared, inputs, inputs.snapshot
        self.imports = Imports(inputs.snapshot, declared.claims)
        self._tests = TestSources(inputs.snapshot, declared.runners)
        paths = (path for path in self._snapshot.files.within(REVIEWS_FOLDER) if path.endswith(".json"))
        # None for one that cannot be read. That must withhold, and never stop a build.
        self._stored = {path: self._read(path) for path in paths}

    def _read(self, path: str) -> Review | None:
        try:
            text = decode(self._snapshot.read(path, limits.TYPED_FILE_BYTES) or b"", path)
            return validate_stored(Review, parse_json(text, path), path)
        except Refused:
            return None

    @cached_property
    def _orphans(self) -> dict[str, Review]:
        """Those whose claim has another id now, by its sentence."""
        own = set(map(review_path, self._declared.claims.by_id))
        return {r.read.digests.get("sentence", ""): r for path, r in self._stored.items() if r and path not in own}

    def last(self, claim: Claim) -> Review | None:
        if not self._stored:
            return None
        return self._stored.get(review_path(claim.id)) or self._orphans.get(_digest(claim.claim))

    def of(self, claim: Claim) -> Reviewed:
        review, changed = self.last(claim), list[str]()
        if review:
            changed = [
                part for part, digest in self.read(claim).digests.items() if review.read.digests.get(part) != digest
            ]
        summary = ReviewSummary(by=review.by, on=review.on, note=review.note, holds=not changed) if review else None
        if fault := next(filter(None, (quoted.fault for quoted in quotes_of(claim, self._inputs))), None):
            return Reviewed(summary, fault, is_misquoted=True)
        doubts = self.imports.doubts.get(claim.id)
        if doubts and (not review or _DOUBTS in changed):
            return Reviewed(summary, " ".join(doubts))
        if review:
            return Reviewed(
                summary, f"Its {' and '.join(changed)} changed since {review.by} reviewed it." if changed else None
            )
        if self._stored and review_path(claim.id) in self._stored:
            return Reviewed(None, f"Its review, {review_path(claim.id)}, cannot be read.")
        if claim.reworded_from:
            return Reviewed(None, "An import changed its wording after its evidence was chosen.")
        is_required = claim.guaranteed and self._declared.config.review == "required"
        return Reviewed(None, "Nobody has reviewed it, and this project requires that." if is_required else None)

    def read(self, claim: Claim) -> WhatWasRead:
        routes = self._declared.routes[claim.id]
        keys = [route.key for route in routes if route.key]
        source = [*claim.quote] or [line for pattern in source_inputs(claim) for line in self._passage(pattern)]
        allowances = [f"allow_skips: {claim.allow_skips}"] * bool(claim.allow_skips)
        allowances += ["allow_no_checks: true"] * claim.allow_no_checks
        texts = {
            "sentence": [claim.claim],
            "source": source,
            "allowances": allowances,
            "rests_on": [f"{child}," for child in sorted(claim.rests_on)],
        }
        if doubts := self.imports.doubts.get(claim.id):
            texts[_DOUBTS] = doubts
        digests = {part: _digest(*lines) for part, lines in texts.items()}
        texts["tests"] = [line for key in keys for line in self._tests.of(key).text.split("\n")]
        digests["tests"] = self._tests.digest(keys)
        return WhatWasRead(
            texts={part: lines[:_SHOWN_LINES] for part, lines in texts.items() if lines}, digests=digests
        )

    def _passage(self, pattern: str) -> list[str]:
        inputs, part = self._inputs, self._inputs.part(pattern)
        if part and not part.is_section:
            return inputs.text_of(pattern).decode(errors="replace").split("\n")
        lines: list[str] = []
        for path in inputs.touched([pattern], self._snapshot.files):
            if is_document(path) and not (document := inputs.document(path)).problem:
                lines += (document.statements[place].text for place in document.places_in(part.name if part else ""))
            else:
                lines.append(short_digest((self._snapshot.read(path) or b"").replace(b"\r\n", b"\n")))
        return lines

    def diff(self, claim: Claim) -> list[str]:
        if faulty := [quoted for quoted in quotes_of(claim, self._inputs) if quoted.fault]:
            return [line for quoted in faulty for line in quoted.beside_nearest()]
        if not (review := self.last(claim)):
            return [f"- {claim.reworded_from}", f"+ {claim.claim}"] if claim.reworded_from else []
        now, lines = self.read(claim), list[str]()
        for part in (part for part, digest in now.digests.items() if review.read.digests.get(part) != digest):
            found = difflib.unified_diff(review.read.texts.get(part, []), now.texts.get(part, []), n=2, lineterm="")
            lines += (f"@@ {part}" if line.startswith("@@") else line for line in [*found][2:])
        return lines


def review_path(claim_id: str) -> str:
    return f"{REVIEWS_FOLDER}/{portable_path(claim_id)}.json"


def _digest(*lines: str) -> str:
    return short_digest(normalised_text("".join(lines)).encode())
