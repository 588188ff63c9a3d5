"""What the models of all files share."""

import hashlib
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from evidence_site.model.paths import join_test, normalise, split_test


class Document(BaseModel):
    """Part of a JSON file or answer that the product writes."""

    # Building a validator on first use keeps a command from paying for models that it never touches.
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)

    def to_json(self, *, compact: bool = False) -> str:
        return self.model_dump_json(indent=None if compact else 2, exclude_none=True) + "\n"


class Stored(Document):
    """Part of a file that other versions also write, so unknown keys are kept."""

    model_config = ConfigDict(extra="allow")


class UserWritten(BaseModel):
    """Part of a file that people type, where an unknown key is a mistake."""

    model_config = ConfigDict(defer_build=True, extra="forbid", frozen=True)


def as_list(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str) for item in values):
        raise ValueError("expected text or a list of texts. Put quotes around a value that holds ': '")
    return list(dict.fromkeys(item.strip() for item in values if item.strip() not in ("", "-", "~", "null")))


def _as_path(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("expected one path, as text")
    return normalise(value)


def _as_paths(value: Any) -> list[str]:
    return list(dict.fromkeys(map(normalise, as_list(value))))


def _as_tests(value: Any) -> list[str]:
    pairs = map(split_test, as_list(value))
    return list(dict.fromkeys(join_test(normalise(path), case.strip()) for path, case in pairs))


Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
RepoPath = Annotated[str, BeforeValidator(_as_path)]
RepoPaths = Annotated[tuple[str, ...], BeforeValidator(_as_paths)]
TestPaths = Annotated[tuple[str, ...], BeforeValidator(_as_tests)]


def digest_of(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def short_digest(data: bytes) -> str:
    """For telling contents apart where thousands are stored. It guards against accident, not forgery."""
    return hashlib.sha256(data).hexdigest()[:16]
