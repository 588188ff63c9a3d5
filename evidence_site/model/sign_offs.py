"""The formats for manual tests: a written procedure, and the sign-off in which a person records carrying it out."""

import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BeforeValidator, ConfigDict, Field

from evidence_site.model.base import Stored, UserWritten
from evidence_site.model.immutable import Immutable, ImmutableStored, Items

_DAYS = {"d": 1, "w": 7, "y": 365}
_PERIOD = re.compile(r"([1-9][0-9]{0,3}) *(d|days?|w|weeks?|y|years?)", re.IGNORECASE)
_MOST_DAYS = 36_500


def _as_days(typed: Any) -> int:
    """Convert a period such as "90d", "12w" or "1y" to a number of days. Raises ValueError."""
    period = _PERIOD.fullmatch(" ".join(str(typed).split()))
    if not period:
        raise ValueError(f"{typed!r} is not a period of time. Write days, weeks or years: 90d, 12w or 1y")
    return min(int(period[1]) * _DAYS[period[2][0].lower()], _MOST_DAYS)


class Procedure(UserWritten):
    """The front matter of a manual test procedure. Keys for other tools are ignored."""

    model_config = ConfigDict(extra="ignore")

    valid_for: Annotated[int | None, BeforeValidator(_as_days)] = None


class Attachment(ImmutableStored):
    """A file that was attached to a sign-off, such as a screenshot, with its digest."""

    path: str
    digest: str


class SignOff(Stored):
    """A person's stored statement that they carried out a manual test procedure on a commit, and how it ended."""

    version: Literal[1] = 1
    procedure: str
    outcome: Literal["pass", "fail"]
    by: str
    at: AwareDatetime
    commit: str
    note: str | None = None
    valid_days: Annotated[int, Field(ge=1, le=_MOST_DAYS)] | None = None
    digest: str = Field(description="Of the procedure.")
    tree: str = Field(description="A digest of the tree, less the bookkeeping.")
    digests: dict[str, str] = Field(description="Of each input of its claims.")
    claims: dict[str, str] = Field(description="The wording of each claim that it supports.")
    attachments: list[Attachment] = Field(default_factory=list)
    follows: list[str] = Field(default_factory=list, description="The procedure's latest sign-offs before this one.")


class SignedOff(Immutable):
    """Who signed off a manual test and when that expires, as a verdict shows it."""

    file: str
    by: str
    on: date
    expires: date | None = Field(default=None, description="The last day on which it holds.")
    expired: bool = False
    expiring: bool = Field(default=False, description="It is in the last tenth of its time.")
    note: str | None = None
    attachments: Items[Attachment]
