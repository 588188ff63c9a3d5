"""A specification's requirements, and what the claims make of each."""

from enum import StrEnum


class Standing(StrEnum):
    COVERED = "covered"
    WAIVED = "waived"
    OPEN = "open"
