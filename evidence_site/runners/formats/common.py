"""What the formats share: text, durations and refusals."""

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
    """Tests print whatever they like, so a stray byte does not make a report malformed."""
    text = decode(data, name, errors="replace")
    if not text or text.isspace():
        raise Refused(f"{name}:1: the report is empty. Run the tests again.")
    return text


def json_text(data: bytes, name: str) -> str:
    """JavaScript allows half a surrogate pair in a test's title, and no file that we write can hold one."""
    return _ESCAPES.sub(lambda found: found[1] or "\ufffd", report_text(data, name))


def joined(message: str, more: str) -> str:
    """A message is shortened later, once its error's line is known. This only bounds what is held until then."""
    text = message + more
    return text if len(text) < 2 * _MOST_HELD else f"{text[: _MOST_HELD // 2]}\n[…]\n{text[-_MOST_HELD // 2 :]}"


def counts_some(total: object) -> bool:
    """For a count in a report's own totals."""
    return bool(re.fullmatch(r"\s*0*[1-9][\d,.]*\s*", str(total)))


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def seconds_from(typed: object) -> float:
    """Locales write `1,024.12`, `1.024,12` and `0,160`. An odd duration is 0, never an error."""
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
    """A report that was printed may have the output of a package manager or of tests around it."""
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
    return Refused(f"{name}:1: the report holds no test results. Check that the run selected some tests.")
