"""Code coverage figures. They are shown beside verdicts, and never decide one."""

from collections.abc import Sequence

from pydantic import Field

from evidence_site.model.immutable import ImmutableStored, Items, ReadOnlyDict, Table
from evidence_site.model.states import Tree


class Ratio(ImmutableStored):
    """How many of a total were covered, also as a percentage."""

    covered: int
    total: int
    percent: float

    @classmethod
    def of(cls, covered: int, total: int) -> "Ratio":
        return cls(covered=covered, total=total, percent=round(100 * covered / total, 2) if total else 100.0)


class Dimensions(ImmutableStored):
    """The coverage of some code by lines and, where measured, by functions, regions and branches."""

    lines: Ratio
    functions: Ratio | None = None
    regions: Ratio | None = None
    branches: Ratio | None = None

    @classmethod
    def total(cls, parts: Sequence["Dimensions"]) -> "Dimensions":
        """Add up the coverage of several files."""
        sums = {}
        for name in cls.model_fields:
            ratios = [ratio for part in parts if (ratio := getattr(part, name))]
            if ratios or name == "lines":
                sums[name] = Ratio.of(sum(r.covered for r in ratios), sum(r.total for r in ratios))
        return cls(**sums)


class Coverage(ImmutableStored):
    """The code coverage that was measured at one commit, in total and for each file."""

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
