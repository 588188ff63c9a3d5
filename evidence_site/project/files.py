"""Reads files within a size limit, parses stored JSON, and writes files atomically."""

import json
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from evidence_site.model import limits
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.text import decode

# What a killed write leaves behind ends in this, so it is never taken for the user's change.
SCRATCH_SUFFIX = ".evidence-tmp"
_CONTAINERS = (dict, list)
_CONFLICT = re.compile(r"^(<{7}|>{7})", re.MULTILINE)

Model = TypeVar("Model", bound=BaseModel)


def read_bytes(path: Path, limit: int, name: str | None = None) -> bytes:
    """Read a regular file of at most `limit` bytes, or raise an error that calls the file `name`."""
    name = name or str(path)
    if not path.exists():
        raise Missing(f"{name}: no such file. Check the path.")
    if not path.is_file():
        raise Refused(f"{name}: not a regular file. Name the file itself.")
    if path.stat().st_size > limit:
        raise too_large(name, limit)
    return path.read_bytes()


def too_large(name: str, limit: int) -> Refused:
    return Refused(f"{name}: larger than the limit of {limit // limits.MIB} MiB. Split it into several.")


def conflict_line(text: str) -> int | None:
    """Return the line number of the first merge conflict marker in the text, or None."""
    marker = _CONFLICT.search(text) if "<<<<<<<" in text or ">>>>>>>" in text else None
    return text.count("\n", 0, marker.start()) + 1 if marker else None


def parse_json(text: str, name: str) -> object:
    """Parse JSON text. Raises Refused, with the file's `name` and the line, if it is malformed."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = "the file is empty" if not text.strip() else f"malformed or truncated JSON ({error.msg})"
        raise Refused(f"{name}:{error.lineno}: {cause}.") from None
    except (RecursionError, ValueError):
        raise Refused(f"{name}: a value is nested or sized past what JSON readers accept.") from None


def check_depth(document: object, name: str) -> None:
    """Raise Refused if parsed JSON is nested too deeply. Unknown keys are kept, and must be writable again."""
    level = [document]
    for _ in range(limits.REPORT_DEPTH):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, _CONTAINERS)
        )
        level = [item for container in containers for item in container if isinstance(item, _CONTAINERS)]
    if level:
        raise Refused(f"{name}: nested past the limit of {limits.REPORT_DEPTH} levels.")


def validate_stored(model: type[Model], document: object, name: str) -> Model:
    """Validate parsed JSON as one of the product's stored formats. Raises Refused for an unknown version."""
    check_depth(document, name)
    for key in ("version", "schema"):
        version = document.get(key) if isinstance(document, dict) else None
        if isinstance(version, int) and (version != 1 or version is True):
            raise Refused(f"{name}: {key} {version} is unknown to this release. Upgrade evidence-site.")
    try:
        return model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top level"
        found = f" (found {first['input']!r:.60})" if isinstance(first["input"], str | int | float) else ""
        raise Refused(f"{name}: {where}: {first['msg']}{found}.") from None


def read_json(path: Path, limit: int = limits.STORED_FILE_BYTES) -> object:
    return parse_json(decode(read_bytes(path, limit), str(path)), str(path))


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{uuid.uuid4().hex[:8]}{SCRATCH_SUFFIX}")


def _retrying(move: Callable[[Path, Path], None], source: Path, target: Path) -> None:
    """Move a file, and on Windows retry briefly, as it refuses while a virus scanner or editor has the file open."""
    if sys.platform == "win32":
        for pause in (0.05, 0.2, 0.5, 1):
            with suppress(PermissionError):
                return move(source, target)
            time.sleep(pause)
    return move(source, target)


def write_atomically(
    path: Path, content: str | bytes, *, exclusive: bool = False, as_read: bytes | None = None
) -> None:
    """Write a file whole or not at all, through a temporary file beside it.

    With `exclusive`, an existing file raises FileExistsError. With `as_read`, it raises Refused if the file's content
    is no longer those bytes.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_beside(path)
    try:
        with scratch.open("xb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.is_file():
            shutil.copymode(path, scratch)
        if as_read is not None and (path.read_bytes() if path.exists() else b"") != as_read:
            raise Refused(f"{path} was changed while this command ran, so it was left as it is. Run the command again.")
        _retrying(os.link if exclusive else os.replace, scratch, path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def parse_stored(model: type[Model], data: bytes, name: str) -> Model:
    """Parse JSON bytes as one of the product's stored formats. Raises Refused with the cause if they are invalid."""
    with suppress(ValidationError):
        return model.model_validate_json(data, strict=True)
    # The slower way says what is wrong.
    return validate_stored(model, parse_json(decode(data, name), name), name)
