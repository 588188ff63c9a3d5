"""Coverage, which is shown beside verdicts and never decides one."""

from collections.abc import Sequence

from pydantic import Field

from evidence_site.model.immutable import ImmutableStored, Items, ReadOnlyDict, Table
from evidence_site.model.states import Tree


class Ratio(ImmutableStored):
    covered: int
    total: int
    percent: float

    @classmethod
    def of(cls, covered: int, total: int) -> "Ratio":
        return cls(covered=covered, total=total, percent=round(100 * covered / total, 2) if total else 100.0)


class Dimensions(ImmutableStored):
    lines: Ratio
    functions: Ratio | None = None
    regions: Ratio | None = None
    branches: Ratio | None = None

    @classmethod
    def total(cls, parts: Sequence["Dimensions"]) -> "Dimensions":
        sums = {}
        for name in cls.model_fields:
            ratios = [ratio for part in parts if (ratio := getattr(part, name))]
            if ratios or name == "lines":
                sums[name] = Ratio.of(sum(r.covered for r in ratios), sum(r.total for r in ratios))
        return cls(**sums)


class Coverage(ImmutableStored):
    commit: str
    working_tree: Tree
    measurement: str | None = None
    crate: Dimensions = Field(description="The total over everything measured.")
    domain: Dimensions | None = None
    files: Table[str, Dimensions] = Field(default_factory=ReadOnlyDict)
    floors: Table[str, float] = Field(default_factory=ReadOnlyDict)
    unmapped: Items[str] | None = Field(
        default=None, description="Measured files that are no one file of the repository. They count in the total."
    )
