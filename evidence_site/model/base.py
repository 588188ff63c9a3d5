"""The base classes and field types of the pydantic models for every file that evidence-site reads or writes."""

import hashlib
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from evidence_site.model.paths import join_test, normalise, split_test


class Document(BaseModel):
    """The base of models that evidence-site writes as JSON."""

    # Building a validator on first use keeps a command from paying for models that it never touches.
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)

    def to_json(self, *, compact: bool = False) -> str:
        return self.model_dump_json(indent=None if compact else 2, exclude_none=True) + "\n"


class Stored(Document):
    """The base of models for files that other releases also read and write, so unknown keys are kept."""

    model_config = ConfigDict(extra="allow")


class UserWritten(BaseModel):
    """The base of models for files that people write by hand, where an unknown key is an error."""

    model_config = ConfigDict(defer_build=True, extra="forbid", frozen=True)


def as_list(value: Any) -> list[str]:
    """Return a string or a list of strings as a list, without blanks, placeholders such as "-", and duplicates."""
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
    """Return the SHA-256 of the data, as `sha256:` and 64 hexadecimal digits."""
    return "sha256:" + hashlib.sha256(data).hexdigest()


def short_digest(data: bytes) -> str:
    """Return the first 16 hexadecimal digits of the data's SHA-256. It guards against accident, not forgery."""
    return hashlib.sha256(data).hexdigest()[:16]
