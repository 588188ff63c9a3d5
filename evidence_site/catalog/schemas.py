"""Generates the JSON Schema of each stored file and each command's answer from its model."""

import json
from functools import cache
from typing import Any

from pydantic import BaseModel, RootModel

from evidence_site.catalog.editor_schemas import DIALECT, editor_schema
from evidence_site.model.archive import Archived, Entry, HistoryAnswer, Release, Roster, Verification
from evidence_site.model.artifact import CasesFile, Evidence, Manifest, RecordFile
from evidence_site.model.base import UserWritten
from evidence_site.model.branch import BranchDiff
from evidence_site.model.claims import ClaimsFile
from evidence_site.model.config import Config
from evidence_site.model.coverage import Coverage
from evidence_site.model.doubts import DoubtsFile
from evidence_site.model.drafted import Drafted
from evidence_site.model.errors import Refused, UnknownId
from evidence_site.model.gate import GateResult
from evidence_site.model.imports import Imported, ImportRecord
from evidence_site.model.ledger import Ledger
from evidence_site.model.linked import Linked
from evidence_site.model.receipt import Receipt, ReceiptAnswer
from evidence_site.model.recording import RecordingFacts
from evidence_site.model.redline import Redline
from evidence_site.model.report import ClaimAnswer, Report, TestAnswer
from evidence_site.model.reviews import Review, ReviewAnswer, ReviewVersion1
from evidence_site.model.runs import RunRecord, Stamp
from evidence_site.model.sign_offs import SignOff
from evidence_site.model.specs import SpecAnswer
from evidence_site.model.strength import ChallengeAnswer, Challenges
from evidence_site.model.subjects import SubjectIndex, SubjectsFile
from evidence_site.model.verdicts import SubjectVerdict
from evidence_site.model.words import cut
from evidence_site.runners.formats.own_cases import CasesReport


class StoredReview(RootModel[Review | ReviewVersion1]):
    """A person's review of a claim, as a file in `.evidence/reviews/`. Format version 2 is written now, and version 1
    is still read.
    """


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
    "redline": Redline,
    "receipt": Receipt,
    "sign-off": SignOff,
    "review": StoredReview,
    "import-record": ImportRecord,
    "subject-index": SubjectIndex,
    "evidence": Evidence,
    "report": Report,
    "claim": ClaimAnswer,
    "test": TestAnswer,
    "subject": SubjectVerdict,
    "spec": SpecAnswer,
    "reviews": ReviewAnswer,
    "challenge": ChallengeAnswer,
    "check": GateResult,
    "diff": BranchDiff,
    "receipt-comparison": ReceiptAnswer,
    "import": Imported,
    "draft": Drafted,
    "link": Linked,
    "archive": Archived,
    "history": HistoryAnswer,
    "verify": Verification,
}


@cache
def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    """Return a model's JSON Schema. For a file that people type, that is the more lenient one for editors."""
    if issubclass(model, UserWritten):
        return editor_schema(model)
    return {"$schema": DIALECT, **model.model_json_schema()}


def schema_text(name: str) -> str:
    """Return the schema with this name as JSON text, or raise UnknownId."""
    if name not in MODELS:
        raise UnknownId("schema", name, MODELS)
    return json.dumps(schema_of(MODELS[name]), indent=2) + "\n"


def check_against_schema(model: type[BaseModel], document: object, name: str) -> None:
    """Refuse a parsed JSON document that does not fit the model's schema. `name` is its file, for the message.

    This is stricter than the model itself, which would take "1" for 1.
    """
    from jsonschema import Draft202012Validator

    error = next(Draft202012Validator(schema_of(model)).iter_errors(document), None)
    if error:
        raise Refused(f"{name}: {error.json_path} does not fit its schema: {cut(error.message, 200)}.")
