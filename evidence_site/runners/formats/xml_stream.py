"""Parse the XML that test tools write, tolerating forbidden characters, and never expanding or fetching entities."""

import re
from collections.abc import Callable
from xml.parsers import expat

from evidence_site.model import limits
from evidence_site.model.errors import Refused
from evidence_site.runners.formats.common import report_text, without_colour

_DECLARED_LATIN = re.compile(rb"<\?xml[^>]*encoding=[\"'](iso-8859-1|windows-1252)[\"']", re.IGNORECASE)
# Runners copy these out of test output, raw or as references, although XML forbids them.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORBIDDEN_REFERENCE = re.compile(
    "&#(?:0*(?:[0-8]|1[124-9]|2[0-9]|3[01]|5[5-7][0-9]{3}|6553[45])"
    "|[xX]0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]|[dD][89a-fA-F][0-9a-fA-F]{2}|[fF]{3}[efEF]));"
)
_ESCAPE_REFERENCE = re.compile("&#(?:0*27|[xX]0*1[bB]);")


def stream_xml(
    data: bytes,
    name: str,
    start: Callable[[str, dict[str, str]], None],
    end: Callable[[str], None],
    text: Callable[[str], None],
) -> None:
    """Parse an XML report, calling `start`, `end` and `text` for its elements. Raise `Refused` if it is malformed.

    Tags are passed without their namespace prefix.
    """
    declared = _DECLARED_LATIN.match(data)
    document = data.decode(declared[1].decode(), "replace") if declared else report_text(data, name)
    document = _FORBIDDEN.sub("\ufffd", without_colour(_ESCAPE_REFERENCE.sub("\x1b", document)))
    document = _FORBIDDEN_REFERENCE.sub("\ufffd", document)
    body = document.lstrip()
    blank_lines = document.count("\n", 0, len(document) - len(body))
    parser = expat.ParserCreate()
    depth = 0

    def refusal(cause: str) -> Refused:
        return Refused(f"{name}:{parser.CurrentLineNumber + blank_lines}: {cause}")

    def on_start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > limits.REPORT_DEPTH:
            raise refusal(f"elements are nested past the limit of {limits.REPORT_DEPTH} levels.")
        start(tag.rpartition(":")[2], attributes)

    def on_end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        end(tag.rpartition(":")[2])

    def on_declaration(*_: object) -> None:
        raise refusal("the report declares XML entities or defaults, which are never expanded. Remove them.")

    parser.buffer_text = True
    parser.StartElementHandler = on_start
    parser.EndElementHandler = on_end
    parser.CharacterDataHandler = text
    parser.EntityDeclHandler = parser.AttlistDeclHandler = on_declaration
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise refusal(f"malformed or truncated XML ({cause}). Run the tests again.") from None
