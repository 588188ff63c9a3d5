"""The JSON Schema of each file and answer, generated from its model."""

import json
from functools import cache
from typing import Any

from pydantic import BaseModel

from evidence_site.errors import Refused, UnknownId
from evidence_site.model.archive import Archived, Entry, HistoryAnswer, Release, Roster, Verification
from evidence_site.model.artifact import CasesFile, Evidence, Manifest, RecordFile
from evidence_site.model.base import Typed
from evidence_site.model.branch import BranchDiff
from evidence_site.model.claims import ClaimsFile
from evidence_site.model.config import Config
from evidence_site.model.coverage import Coverage
from evidence_site.model.doubts import DoubtsFile
from evidence_site.model.drafted import Drafted
from evidence_site.model.gate import GateResult
from evidence_site.model.imports import Imported
from evidence_site.model.ledger import Ledger
from evidence_site.model.receipt import Receipt, ReceiptAnswer
from evidence_site.model.recording import RecordingFacts
from evidence_site.model.report import ClaimAnswer, Report, TestAnswer
from evidence_site.model.runs import RunRecord, Stamp
from evidence_site.model.sign_offs import SignOff
from evidence_site.model.strength import ChallengeAnswer, Challenges
from evidence_site.model.subjects import SubjectIndex, SubjectsFile, SubjectVerdict
from evidence_site.model.words import cut
from evidence_site.publication.editor_schemas import editor_schema
from evidence_site.runners.formats.own_cases import CasesReport

MODELS: dict[str, type[BaseModel]] = {
    "claims": ClaimsFile,
    "subjects": SubjectsFile,
    "config": Config,
    "ledger": Ledger,
    "runner-report": CasesReport,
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
    "sign-off": SignOff,
    "subject-index": SubjectIndex,
    "evidence": Evidence,
    "report": Report,
    "claim": ClaimAnswer,
    "test": TestAnswer,
    "subject": SubjectVerdict,
    "challenge": ChallengeAnswer,
    "check": GateResult,
    "diff": BranchDiff,
    "receipt-comparison": ReceiptAnswer,
    "import": Imported,
    "draft": Drafted,
    "archive": Archived,
    "history": HistoryAnswer,
    "verify": Verification,
}


@cache
def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    if issubclass(model, Typed):
        return editor_schema(model)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}


def schema_text(name: str) -> str:
    if name not in MODELS:
        raise UnknownId("schema", name, MODELS)
    return json.dumps(schema_of(MODELS[name]), indent=2) + "\n"


def check_against_schema(model: type[BaseModel], document: object, name: str) -> None:
    """Stricter than the model, which would take "1" for 1."""
    from jsonschema import Draft202012Validator

    error = next(Draft202012Validator(schema_of(model)).iter_errors(document), None)
    if error:
        raise Refused(f"{name}: {error.json_path} does not fit its schema: {cut(error.message, 200)}.")
