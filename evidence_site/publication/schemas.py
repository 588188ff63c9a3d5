"""The JSON Schema of each file and answer, generated from its model."""

from functools import cache
from typing import Any

from pydantic import BaseModel

from evidence_site.errors import Refused
from evidence_site.model.archive import Archived, Entry, HistoryAnswer, Release, Roster, Verification
from evidence_site.model.artifact import CasesFile, Evidence, Manifest, RecordFile
from evidence_site.model.branch import BranchDiff
from evidence_site.model.coverage import Coverage
from evidence_site.model.doubts import DoubtsFile
from evidence_site.model.gate import GateResult
from evidence_site.model.imports import Imported
from evidence_site.model.ledger import Ledger
from evidence_site.model.receipt import Receipt, ReceiptAnswer
from evidence_site.model.recording import RecordingFacts
from evidence_site.model.report import ClaimAnswer, Report, TestAnswer
from evidence_site.model.runs import RunRecord, Stamp
from evidence_site.model.strength import Challenges
from evidence_site.model.subjects import SubjectIndex, SubjectVerdict
from evidence_site.model.words import cut

MODELS: dict[str, type[BaseModel]] = {
    "ledger": Ledger,
    "stamp": Stamp,
    "run-record": RunRecord,
    "manifest": Manifest,
    "record": RecordFile,
    "cases": CasesFile,
    "coverage": Coverage,
    "doubts": DoubtsFile,
    "recording": RecordingFacts,
    "challenges": Challenges,
    "archive-entry": Entry,
    "archive-claims": Roster,
    "release": Release,
    "receipt": Receipt,
    "subject-index": SubjectIndex,
    "evidence": Evidence,
    "report": Report,
    "claim": ClaimAnswer,
    "test": TestAnswer,
    "subject": SubjectVerdict,
    "check": GateResult,
    "diff": BranchDiff,
    "receipt-comparison": ReceiptAnswer,
    "import": Imported,
    "archive": Archived,
    "history": HistoryAnswer,
    "verify": Verification,
}


@cache
def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}


def check_against_schema(model: type[BaseModel], document: object, name: str) -> None:
    """Stricter than the model, which would take "1" for 1."""
    from jsonschema import Draft202012Validator

    error = next(Draft202012Validator(schema_of(model)).iter_errors(document), None)
    if error:
        raise Refused(f"{name}: {error.json_path} does not fit its schema: {cut(error.message, 200)}.")
