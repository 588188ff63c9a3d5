"""A specification's requirements, and what the claims make of each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from pydantic import Field

from evidence_site.model.base import Document
from evidence_site.model.claims import REJECTED
from evidence_site.model.errors import UnknownId
from evidence_site.model.immutable import Items
from evidence_site.model.states import State
from evidence_site.model.verdicts import Remark, Verdict


class Standing(StrEnum):
    COVERED = "covered"
    WAIVED = "waived"
    OPEN = "open"


class Level(StrEnum):
    MUST = "must"
    SHOULD = "should"
    MAY = "may"


class Piece(NamedTuple):
    """A part of a document as HTML that we wrote: one whole sentence, or the tags between two."""

    html: str
    sentence: int | None = None


class Promise(Document):
    """A sentence that is a requirement, or that a claim quotes. `state` and `green` are of the guarantees on it."""

    text: str
    level: Level | None = None
    section: str | None = None
    line: int | None = None
    sentence: int | None = Field(default=None, description="Its place among the sentences of its document.")
    standing: Standing
    state: State | None = None
    green: bool = False
    remarks: Items[Remark] = ()
    claims: list[str] = Field(default_factory=list)
    candidates: list[str] | None = Field(default=None, description="Tests that share words with it. They are guesses.")

    @property
    def verdict(self) -> Verdict | None:
        return Verdict(state=self.state, remarks=self.remarks) if self.state else None


class SpecSection(Document):
    anchor: str
    title: str
    depth: int = 1
    claims: list[str] = Field(default_factory=list, description="Those that quote from it, or name it.")


class SpecVerdict(Document):
    path: str
    imported: bool = Field(default=False, description="Its requirements are the claims that `import` made of it.")
    problem: str | None = Field(
        default=None, description="Why its requirements are not known. That counts as one open `must`."
    )
    totals: dict[Standing, int]
    requirements: list[Promise]
    quoted: list[Promise] = Field(default_factory=list, description="Quoted sentences that are no requirement.")
    sections: list[SpecSection] = Field(default_factory=list)

    def only_counts(self) -> "SpecVerdict":
        """For a site that publishes no source."""
        kept = (
            [one.model_copy(update={"text": "", "section": None}) for one in found]
            for found in (self.requirements, self.quoted)
        )
        return SpecVerdict(
            path=self.path, problem=self.problem, totals=self.totals, requirements=next(kept), quoted=next(kept)
        )


class SpecAnswer(Document):
    version: Literal[1] = 1
    specs: list[SpecVerdict]

    @classmethod
    def of(cls, specs: Sequence[SpecVerdict], path: str | None = None, *, only_open: bool = False) -> "SpecAnswer":
        """The path only picks among the known ones. The totals stay those of the whole."""
        if path and not any(spec.path == path for spec in specs):
            raise UnknownId("specification", path, [spec.path for spec in specs])
        chosen = [spec.model_copy() for spec in specs if not path or spec.path == path]
        for spec in chosen if only_open else ():
            spec.requirements = [one for one in spec.requirements if one.standing is Standing.OPEN]
            spec.quoted, spec.sections = [], [section for section in spec.sections if not section.claims]
        return cls(specs=chosen)


def is_waiver(status: str, note: str | None) -> bool:
    """Whether a claim with this status and note declines a requirement, and says why."""
    return status in (REJECTED, "advisory") and bool((note or "").strip())


def standings_of(promises: Iterable[Promise]) -> dict[Standing, int]:
    counted = Counter(promise.standing for promise in promises)
    return {standing: counted[standing] for standing in Standing}
