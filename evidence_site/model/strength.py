"""The results of mutation testing. A claim's strength says whether its tests notice when its code is broken.

It is shown beside the claim's state, and never changes that state.
"""

import json
import re
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from evidence_site.model.base import Document, Stored
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.immutable import ImmutableStored, Items
from evidence_site.model.words import count

CHALLENGES_NAME = "challenges.json"
CHALLENGES_PATH = f".evidence/{CHALLENGES_NAME}"


class StrengthKind(StrEnum):
    """Whether a claim's tests notice deliberate faults in its code. The weakest is first."""

    MISSES = "misses"
    HOLLOW = "hollow"
    UNCHALLENGED = "unchallenged"
    NOTICES = "notices"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    StrengthKind.MISSES: "The tests never run or open the code that the claim names.",
    StrengthKind.HOLLOW: "The code was broken on purpose, and the tests' checks did not notice.",
    StrengthKind.UNCHALLENGED: "It is not known whether the tests would notice broken code.",
    StrengthKind.NOTICES: "The code was broken on purpose, and the tests noticed at least once.",
}


class TriedBreak(ImmutableStored):
    """A mutant that was tried: one deliberate fault in the code, with its place and a description."""

    file: str
    line: int
    function: str | None = None
    change: str = Field(description="What was done, in words that quote no source.")
    diff: str | None = Field(default=None, description="Lines of source, each after `-`, `+` or a space.")
    written: bool = Field(default=False, description="It is one of the claim's own `breaks`.")
    why: str | None = Field(default=None, description="Of an inconclusive one: what happened in place of a check.")


class Strength(ImmutableStored):
    """A claim's mutation-testing score: how many deliberate faults its tests noticed, and which survived."""

    kind: StrengthKind
    noticed: NonNegativeInt = 0
    tried: NonNegativeInt = Field(default=0, description="Those noticed and the survivors.")
    survivors: Items[TriedBreak] = Field(default=(), description="Breaks with which the tests still passed.")
    inconclusive: Items[TriedBreak] = Field(default=(), description="Breaks that showed nothing.")
    left_out: NonNegativeInt = Field(default=0, description="Breaks that a budget or an interrupt left untried.")
    why: str | None = Field(default=None, description="Why it is `unchallenged`, or what it `misses`.")

    @model_validator(mode="after")
    def _counts_support_it(self) -> Self:
        if self.kind is StrengthKind.NOTICES and not 0 < self.noticed <= self.tried:
            raise ValueError("`notices` needs at least one noticed break, and no more than were tried")
        return self

    @staticmethod
    @lru_cache
    def unchallenged(why: str) -> "Strength":
        """Return the rating for a claim that has no mutation-testing result, with the reason."""
        return Strength(kind=StrengthKind.UNCHALLENGED, why=why)

    @property
    def is_weak(self) -> bool:
        """Whether mutation testing or tracing showed that the tests do not check the claim's code. The claim then does
        not count as proven, and fails the CI gate.
        """
        return self.kind in (StrengthKind.MISSES, StrengthKind.HOLLOW)

    @property
    def text(self) -> str:
        """The mutation-testing result in a few words, for a list or a badge."""
        if self.kind is not StrengthKind.NOTICES:
            return self.kind.value
        share = f"{self.noticed:,} of {count(self.tried, 'break')}"
        return f"weak: notices only {share}" if 2 * self.noticed < self.tried else f"notices {share}"

    @property
    def detail(self) -> str:
        """The mutation-testing result as a full sentence."""
        missed = sum(survivor.written for survivor in self.survivors)
        if self.kind is StrengthKind.HOLLOW and missed:
            return f"Its tests still passed with {count(missed, 'break')} that the claim says they must notice."
        if self.kind in (StrengthKind.HOLLOW, StrengthKind.NOTICES):
            rest = f" Time ran out for {self.left_out:,} more." if self.left_out else ""
            noticed = f"{self.noticed:,}" if self.noticed else "none"
            noticed = f"only {noticed}" if 0 < 2 * self.noticed < self.tried else noticed
            return f"Its tests noticed {noticed} of {count(self.tried, 'deliberate break')} in its code.{rest}"
        return self.why or self.kind.meaning

    def without_source(self) -> "Strength":
        """Return a copy without the mutants' diffs, so that it can be published without showing source."""
        lists = {"survivors": self.survivors, "inconclusive": self.inconclusive}
        return self.model_copy(
            update={name: [one.model_copy(update={"diff": None}) for one in found] for name, found in lists.items()}
        )


class Challenge(Stored):
    """A stored mutation-testing result. It holds for any claim with the same tests and code, going by digests."""

    claim: str
    asked: str = Field(description="A digest of the claim's `test`, `implementation` and `breaks`.")
    scope: str = Field(description="Its entry in `scopes`.")
    unwatched: tuple[str, ...] | None = Field(
        default=None, description="Runners under which its tests were not fully watched. All their `sources` count too."
    )
    content: str = Field(description="A digest of those files.")
    essence: str | None = Field(default=None, description="The same, of what ran, without comments and layout.")
    strength: Strength
    unfinished: list[str] | None = Field(
        default=None, description="Present if the next `challenge` takes it up again: the breaks noticed so far."
    )


def _new_line(found: re.Match[str]) -> str:
    """Return the line break and indent to put before a mutation-testing result, a mutant or a result's list of files in
    `challenges.json`.

    Inside a JSON string every quotation mark is escaped, so the matched places are never inside one.
    """
    return "\n    " if found[1] == "file" else "\n  "


class Challenges(Stored):
    """The file `challenges.json`: the stored mutation-testing results, and the files that each depends on."""

    version: Literal[1]
    results: list[Challenge] = Field(default_factory=list)
    scopes: dict[str, list[str]] = Field(
        default_factory=dict,
        description="What a change lapses a result in: paths, globs, `FOLDER/` for its entries' names, "
        "`FILE::` for what is outside its functions, and `FILE::NAME NAME` for those too.",
    )

    def to_json(self, *, compact: bool = False) -> str:
        """Return the text of `challenges.json`, with each result, mutant and list of files on one line, for people to
        review.
        """
        plain = self.model_dump(mode="json", exclude_none=True, exclude_defaults=True)
        text = json.dumps(plain, ensure_ascii=False)
        return (
            re.sub(
                r'(?:(?<=\[)|(?<=,) )(?=\{"(claim|file)": )|(?:(?<=\{)|(?<=,) )(?="([0-9a-f]{16})": \[)',
                _new_line,
                text,
            )
            + "\n"
        )

    @classmethod
    def merged(cls, parts: Iterable["Challenges"]) -> "Challenges":
        """Combine the mutation-testing results of several CI jobs or files. Differing results for one claim are all
        kept.
        """
        parts = list(parts)
        results = {result.model_dump_json(): result for part in parts for result in part.results}
        scopes = {name: paths for part in parts for name, paths in part.scopes.items()}
        return cls(version=1, results=list(results.values()), scopes=scopes)


class ChallengedClaim(Document):
    """One claim with its mutation-testing result, as the `challenge` command reports it."""

    id: str
    claim: str
    status: str
    strength: Strength
    reused: bool = Field(description="This command ran nothing for it.")


class ChallengeAnswer(Document):
    """The output of the `challenge` command: a mutation-testing result for each claim."""

    version: Literal[1] = 1
    claims: list[ChallengedClaim]
    interrupted: bool = False

    @property
    def weak_guarantees(self) -> list[ChallengedClaim]:
        """The guaranteed claims whose tests were shown not to check their code."""
        return [one for one in self.claims if one.status == GUARANTEED and one.strength.is_weak]
