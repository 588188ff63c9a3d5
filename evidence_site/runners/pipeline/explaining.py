"""Pick out the line that states the error in a test's failure message, and shorten long messages."""

import re

from evidence_site.model import limits
from evidence_site.model.cases import Case
from evidence_site.model.words import cut

_ERROR_CHARACTERS = 300
# Of each, the last match counts, which in a chain of exceptions is the one that ended the test.
_ERROR_LINES = (
    re.compile(r"^E {2,}(?:File \".*\n(?:E {4,}.*\n)*E +)?(\S.*)(?:\nE(?: .*)?$)*", re.MULTILINE),  # pytest
    re.compile(r"^Traceback \(most recent call last\):\n(?:(?: .*)?\n)*(\S.*)", re.MULTILINE),
    re.compile(r"^thread .* panicked at .*:\n(.+)", re.MULTILINE),
    re.compile(r"^(panic: .*)", re.MULTILINE),
    re.compile(r"^(\S+:\d+(?::\d+)?: (?:fatal )?error: .*)", re.MULTILINE),  # compilers
    re.compile(r"^(CMake Error.*|error(?:\[E\d+\])?: (?!could not compile|test failed).*)", re.MULTILINE),
    re.compile(r"^\S+:\d+: Failure\n(.+)", re.MULTILINE),  # GoogleTest
    re.compile(r"^(\S+:\d+:\w+:FAIL.*)", re.MULTILINE),  # Unity
    re.compile(r"\A\S+::.*\n(.+)"),  # PHPUnit names the test first.
)
_HEADING = re.compile(r"● |# |Test suite failed|collection failure$")
_CHECK = re.compile(
    r"\b(?:AssertionError|AssertionFailed\w*|ComparisonFailure|ExpectationNotMet|ExpectationFailed|ERR_ASSERTION)"
    r"|^(?:Error: )?(?:expect[.(]|assert)|^Failed: DID NOT RAISE|^Assert\.|^Failed asserting"
)


def explain(case: Case) -> None:
    """Set a failed case's one-line `error` and whether an assertion caused it, and shorten any case's message."""
    if case.outcome.failed:
        first_line = case.error.strip().partition("\n")[0]
        if first_line.startswith('File "'):
            # Python's message for a syntax error begins with the place and the line of code.
            first_line = ""
        case.error = cut(first_line or error_line(case.message), _ERROR_CHARACTERS)
        if case.check_failed is None and _CHECK.search(case.error):
            case.check_failed = True
    case.message = shortened(case.message)


def error_line(message: str, otherwise: str = "") -> str:
    """Return the line of a failure message that states the error, in the formats of the common test tools.

    If no format matches, return `otherwise`, or else the first line that is no heading.
    """
    for pattern in _ERROR_LINES:
        if found := pattern.findall(message):
            return str(found[-1]).strip()
    lines = (line.strip() for line in message.splitlines())
    return otherwise or next((line for line in lines if line and not _HEADING.match(line)), "")


def shortened(message: str) -> str:
    """Cut the middle out of a message that is too long. Some tools put the cause first, and others last."""
    if len(message) <= limits.FAILURE_MESSAGE_CHARACTERS:
        return message
    kept = limits.FAILURE_MESSAGE_CHARACTERS // 2 - 30
    return f"{message[:kept]}\n[… {len(message) - 2 * kept:,} characters cut …]\n{message[-kept:]}"
