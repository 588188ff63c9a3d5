"""Parses the stored results of `challenge`, the command that runs mutation tests."""

from evidence_site.model.errors import Refused
from evidence_site.model.strength import Challenges
from evidence_site.model.text import decode
from evidence_site.project.files import conflict_line, parse_json, validate_stored


def parse_challenges(data: bytes | None, name: str) -> Challenges:
    """Parse a file of mutation-testing results. A missing or empty file gives no results."""
    text = decode(data or b"", name)
    if not text.strip():
        return Challenges(version=1)
    way_out = "Delete the file, then use `evidence-site challenge`."
    if line := conflict_line(text):
        raise Refused(f"{name}:{line}: the file has merge conflict markers. {way_out}")
    try:
        return validate_stored(Challenges, parse_json(text, name), name)
    except Refused as error:
        raise Refused(f"{error} {way_out}") from None
