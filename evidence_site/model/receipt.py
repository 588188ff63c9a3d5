"""The format of a receipt, a self-contained record of one test run, and of its comparison with a checkout."""

import json
from enum import StrEnum
from typing import Any, Final, Literal

from pydantic import Field

from evidence_site.model.base import Document, digest_of
from evidence_site.model.ledger import CiRun
from evidence_site.model.runs import Toolchain
from evidence_site.model.states import Origin, Tree

RECEIPT_SCHEMA: Final = "evidence-receipt/v1"

CaseOutcome = Literal["pass", "fail", "error", "skip"]
CaseOrigin = Literal["fresh", "reused"]


class ReceiptCase(Document):
    """The result of one test case in a receipt (a saved record of one test run), with the files that it depended on."""

    test: str
    runner: str
    path: str
    name: str
    outcome: CaseOutcome
    origin: CaseOrigin
    flaky: bool = False
    working_tree: Tree
    toolchain: Toolchain | None = None
    inputs: list[str] = Field(description="As they were named when it ran; `digests` has their files.")


class Receipt(Document):
    """A self-contained record of one test run: each case's result, and the digests of the files it depended on."""

    schema_name: Literal["evidence-receipt/v1"] = Field(alias="schema")
    digest: str = Field(description="Of the rest of this document, as compact JSON with sorted keys.")
    commit: str
    recorded_at: str
    origin: Origin
    run: CiRun | None = None
    partial: list[str] = Field(description="Tests that did not run whole.")
    missing: list[str] = Field(default_factory=list, description="Tests that were named then, and have no case.")
    other_failures: list[str] = Field(description="What failed in the run and is no case here.")
    digests: dict[str, str] = Field(description="Of each input file, as it was when the cases ran.")
    reach: dict[str, str | None] = Field(
        default_factory=dict, description="By runner: what its cases used, packed. Null where that was dropped."
    )
    cases: list[ReceiptCase]


def content_digest(document: dict[str, Any]) -> str:
    """Return the digest of the JSON content of a receipt (a saved record of one test run), leaving out its own `digest`
    key.
    """
    content = {key: value for key, value in document.items() if key != "digest"}
    return digest_of(json.dumps(content, sort_keys=True, separators=(",", ":")).encode())


class Applicability(StrEnum):
    """Whether a result in a receipt (a saved record of one test run) still says anything about the current checkout."""

    MISSING = "missing"
    HISTORICAL = "historical"
    UNKNOWN = "unknown"
    STALE = "stale"
    APPLICABLE = "applicable"


class ComparedCase(Document):
    """One test case with whether its recorded result still applies. What is not known of its run is null."""

    test: str
    outcome: CaseOutcome | None = None
    origin: CaseOrigin | None = None
    flaky: bool | None = None
    commit: str | None = None
    toolchain: Toolchain | None = None
    applicability: Applicability
    changed: list[str] = Field(default_factory=list)
    detail: str


class ComparedWith(Document):
    """The checkout that a receipt (a saved record of one test run) was compared with."""

    head: str | None
    working_tree: Tree


class ReceiptAnswer(Document):
    """The result of comparing a receipt (a saved record of one test run) with a checkout, case by case."""

    version: Literal[1] = 1
    receipt: str
    digest: str
    recorded_at: str
    compared_with: ComparedWith
    totals: dict[Applicability, int]
    other_failures: list[str]
    cases: list[ComparedCase]

    def to_json(self, *, compact: bool = False) -> str:
        return self.model_dump_json(indent=2) + "\n"
