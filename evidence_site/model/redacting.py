"""Removes quoted code and the build machine's paths from text and documents, for a site that publishes no source."""

import json
import re
from typing import Any, TypeVar

from evidence_site.model.base import Document
from evidence_site.model.report import Report

DocumentType = TypeVar("DocumentType", bound=Document)

_ABSOLUTE_PATH = re.compile(
    r"""(?<![\w.:/~<*…-])((?:file://)?(?:[A-Za-z]:[\\/]|/)(?:[^\s\\/:'"<>()]+[\\/]+){2,})([^\s\\/:'"<>()]*)"""
)
# An address such as /api/v1/users has the same form, and is often the very value that a test compared.
_MACHINE_FOLDER = re.compile(
    r"file:|[A-Za-z]:|/(?:home|Users|root|tmp|var|private|usr|opt|etc|mnt|srv|nix|run|Volumes|Library|builds?|__w"
    r"|github|work|workspaces?|jenkins|agent|runner|scratch)/|.*/(?:site-packages|node_modules|\.\w+)/"
)
_CODE_FILE = re.compile(r".*\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|c|cc|cpp|h|hpp|sh|bats|swift|php|so|log)\b")
# Text under these keys comes from a machine or a test, not from the claims.
_SAID_BY_MACHINES = {
    *("reason", "detail", "shadowed", "unconfirmed", "passed_over", "failures", "error", "message", "path"),
    *("why", "what", "unknown", "unmapped", "doubts", "tree_reason"),
}
_NEVER = {"diff", "masks"}
_HINTS = (b'"diff"', b'"masks"', b" /", b'"/', b"'/", b"(/", b"=/", b":///", b":\\\\")


def without_machine_paths(text: str) -> str:
    """Cut each path on a machine's disk to its file's name. Paths that differed still differ, by a number."""
    folders_by_file: dict[str, list[str]] = {}

    def shortened(path: re.Match[str]) -> str:
        folder, file = path.groups()
        if not (_MACHINE_FOLDER.match(folder) or _CODE_FILE.match(file)):
            return path[0]
        folders = folders_by_file.setdefault(file, [])
        if folder not in folders:
            folders.append(folder)
        place = folders.index(folder)
        return f"…{place + 1 if place else ''}/{file}"

    return _ABSOLUTE_PATH.sub(shortened, text)


def redacted(value: Any, *, is_machines: bool = False) -> Any:
    """Return a part of one of our JSON documents without its diffs of code and the absolute paths of the machine that
    ran the tests.
    """
    if isinstance(value, dict):
        kept = ((key, item) for key, item in value.items() if key not in _NEVER)
        return {key: redacted(item, is_machines=is_machines or key in _SAID_BY_MACHINES) for key, item in kept}
    if isinstance(value, list):
        return [redacted(item, is_machines=is_machines) for item in value]
    return without_machine_paths(value) if is_machines and isinstance(value, str) else value


def may_need_redacting(data: bytes) -> bool:
    """Tell without parsing whether JSON could hold anything to redact. Most documents hold nothing."""
    return any(hint in data for hint in _HINTS)


def redacted_model(document: DocumentType) -> DocumentType:
    """Return `document` without its diffs of code and the absolute paths of the machine that ran the tests."""
    data = document.model_dump_json(exclude_none=True).encode()
    if not may_need_redacting(data):
        return document
    return document.model_validate_json(json.dumps(redacted(json.loads(data))))


def without_diffs(report: Report) -> Report:
    """Return the report without the diffs of surviving mutants, which quote the code."""
    claims = [
        claim.model_copy(update={"strength": claim.strength.without_source()})
        if claim.strength.tried or claim.strength.inconclusive
        else claim
        for claim in report.claims
    ]
    return report.model_copy(update={"claims": claims})
