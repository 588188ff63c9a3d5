"""What a site without source may say: an error's own message and its place, and no trace, code or machine's path."""

import json
import re
from typing import Any, TypeVar

from evidence_site.model.base import Document
from evidence_site.model.report import Report

DocumentType = TypeVar("DocumentType", bound=Document)

_MACHINE_PATH = re.compile(r"""(?<![\w.:/~<*-])(?:file://)?(?:[A-Za-z]:[\\/]|/)(?:[^\s\\/:'"<>()]+[\\/]+){2,}""")
# Text under these keys comes from a machine or a test, not from the claims.
_SAID_BY_MACHINES = {
    "reason",
    "detail",
    "shadowed",
    "unconfirmed",
    "passed_over",
    "failures",
    "error",
    "message",
    "path",
}
_SAID_BY_MACHINES |= {"why", "what", "unknown", "unmapped", "doubts", "tree_reason"}
_NEVER = {"diff", "masks"}
_HINTS = (b'"diff"', b'"masks"', b" /", b'"/', b"'/", b"(/", b"=/", b":///", b":\\\\")


def without_machine_paths(text: str) -> str:
    """Of an absolute path, only the file's name is left."""
    return _MACHINE_PATH.sub("…/", text)


def redacted(value: Any, *, is_machines: bool = False) -> Any:
    """Any part of one of our JSON documents."""
    if isinstance(value, dict):
        kept = ((key, item) for key, item in value.items() if key not in _NEVER)
        return {key: redacted(item, is_machines=is_machines or key in _SAID_BY_MACHINES) for key, item in kept}
    if isinstance(value, list):
        return [redacted(item, is_machines=is_machines) for item in value]
    return without_machine_paths(value) if is_machines and isinstance(value, str) else value


def may_need_redacting(data: bytes) -> bool:
    """Most documents hold nothing to redact, which this sees without parsing them."""
    return any(hint in data for hint in _HINTS)


def redacted_model(document: DocumentType) -> DocumentType:
    data = document.model_dump_json(exclude_none=True).encode()
    return (
        document.model_validate_json(json.dumps(redacted(json.loads(data)))) if may_need_redacting(data) else document
    )


def without_diffs(report: Report) -> Report:
    """A surviving break's diff quotes the code."""
    claims = [
        claim.model_copy(update={"strength": claim.strength.without_source()})
        if claim.strength.tried or claim.strength.inconclusive
        else claim
        for claim in report.claims
    ]
    return report.model_copy(update={"claims": claims})
