"""A check that a person carried out: as it is stored, and as a verdict shows it."""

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
    period = _PERIOD.fullmatch(" ".join(str(typed).split()))
    if not period:
        raise ValueError(f"{typed!r} is no period. Write days, weeks or years: 90d, 12w or 1y")
    return min(int(period[1]) * _DAYS[period[2][0].lower()], _MOST_DAYS)


class Procedure(UserWritten):
    """A procedure's front matter, which may also hold keys for other tools."""

    model_config = ConfigDict(extra="ignore")

    valid_for: Annotated[int | None, BeforeValidator(_as_days)] = None


class Attachment(ImmutableStored):
    path: str
    digest: str


class SignOff(Stored):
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
    file: str
    by: str
    on: date
    expires: date | None = Field(default=None, description="The last day on which it holds.")
    expired: bool = False
    expiring: bool = Field(default=False, description="It is in the last tenth of its time.")
    note: str | None = None
    attachments: Items[Attachment]
