"""Helpers that the report parsers share, for decoding text, reading durations and refusing bad input."""

import json
import math
import re
from contextlib import suppress
from itertools import islice

from pydantic import ValidationError

from evidence_site.model.errors import Refused
from evidence_site.model.text import decode
from evidence_site.model.words import cut
from evidence_site.project.files import Model, check_depth, parse_json

_COLOUR = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)")
_LONGEST_SECONDS = 1e9
# An escaped backslash or a whole pair, which stay, or else half a pair.
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)
_OBJECT_START = re.compile(r'^\{(?=\s*")', re.MULTILINE)
_REPORT_KEYS = frozenset(("testResults", "results", "examples", "cases"))
_MOST_OBJECTS_TRIED = 1000
_MOST_HELD = 20_000


def report_text(data: bytes, name: str) -> str:
    """Decode a report into text, replacing invalid bytes, which tests may print. Raise `Refused` if it is empty."""
    text = decode(data, name, errors="replace")
    if not text or text.isspace():
        raise Refused(f"{name}:1: the report is empty. Run the tests again.")
    return text


def json_text(data: bytes, name: str) -> str:
    """Decode a JSON report into text, replacing each escaped lone surrogate with U+FFFD.

    JavaScript allows half a surrogate pair in a test's title, but no file that we write can hold one.
    """
    return _ESCAPES.sub(lambda found: found[1] or "\ufffd", report_text(data, name))


def append_bounded(message: str, more: str) -> str:
    """Append text to a failure message, dropping the middle if it grows very long.

    This only bounds memory. The message is shortened for display later, once its error line has been found.
    """
    text = message + more
    return text if len(text) < 2 * _MOST_HELD else f"{text[: _MOST_HELD // 2]}\n[…]\n{text[-_MOST_HELD // 2 :]}"


def is_above_zero(total: object) -> bool:
    """Return whether a total from a report, such as its number of failures, is a number above zero."""
    return bool(re.fullmatch(r"\s*0*[1-9][\d,.]*\s*", str(total)))


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def seconds_from(typed: object) -> float:
    """Parse a duration in any locale's notation, such as `1,024.12` or `0,160`. An invalid one gives 0."""
    text = str(typed)
    if "," in text:
        decimal_comma = text.rfind(",") > text.rfind(".")
        text = text.replace(".", "").replace(",", ".") if decimal_comma else text.replace(",", "")
    try:
        seconds = float(text)
    except ValueError:
        return 0.0
    return seconds if math.isfinite(seconds) and 0 < seconds < _LONGEST_SECONDS else 0.0


def read_json_report(data: bytes, name: str) -> object:
    """Find and parse the JSON object of a report, which may be surrounded by other printed output."""
    text = json_text(data, name)
    for start in islice(_OBJECT_START.finditer(text), _MOST_OBJECTS_TRIED):
        with suppress(ValueError, RecursionError):
            document, _ = json.JSONDecoder().raw_decode(text, start.start())
            if not _REPORT_KEYS.isdisjoint(document):
                break
    else:
        document = parse_json(text, name)
    check_depth(document, name)
    return document


def read_document(model: type[Model], data: bytes, name: str, what: str) -> Model:
    """Parse a JSON report into a pydantic model. Raise `Refused`, saying that it is not `what`, if it is invalid."""
    try:
        return model.model_validate(read_json_report(data, name))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top level"
        raise Refused(f"{name}:1: this is not {what} ({where}: {first['msg']}). Give the right file.") from None


def unknown_status_reason(status: str) -> str:
    """Explain why a result whose status we do not know counts as an error."""
    return f"its report gives it the status {cut(status, 40)!r}, which is not known to mean that it passed"


def no_results(name: str) -> Refused:
    """Return the error for a report that is well formed but holds no tests."""
    return Refused(f"{name}:1: the report holds no test results. Check that the run selected some tests.")
