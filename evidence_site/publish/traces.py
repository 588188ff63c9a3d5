"""Separates what a failure says, and where it happened, from the code that its trace quotes."""

import re
from itertools import takewhile

from evidence_site.model.paths import PathSet
from evidence_site.model.words import cut

_LATER_LINES = 20
_MESSAGE_CHARACTERS = 1500
_PLACE = re.compile(r"""(?<![\w./\\-])([\w./\\-]{1,300}\.\w+)(?:", line |:line |:)(\d+)""")
_STACK_FRAME = re.compile(r"\s+at \S|\s*\u276f \S+:\d+")
_NUMBERED_CODE = re.compile(r"\s*(?:> *)?\d+ ?\|")
_PYTEST_LINE = re.compile(r"E(?:\s|$)")
# pytest explains a value by the call that gave it.
_PYTEST_CALL = re.compile(r"E\s+\+\s+(?:where|and) ")
_COMPARED_VALUE = re.compile(r"\s*(?:expected|actual|received|got|want|left|right|but was)\b[^:(=]{0,12}:", re.I)
# After these words, Node's `assert.ok` and its like print the failing statement.
_QUOTES_CODE = re.compile(r'evaluated to a falsy value|^SyntaxError|^Failure/Error:|^File "')


def whole_message(error: str, trace: str) -> str:
    """Return the error's own line with the later lines of its message, where many runners put the two values.

    A line is kept only where the trace's layout shows that it belongs to the message, as any other may be code.
    """
    lines, words = trace.splitlines(), error.partition(": ")[2] or error
    starts = [number for number, line in enumerate(lines) if words and line.rstrip().endswith(words)]
    if not starts or _QUOTES_CODE.search(error):
        return error
    first, later = lines[starts[-1]], lines[starts[-1] + 1 :]
    if _PYTEST_LINE.match(first):
        kept = [line[1:] for line in takewhile(_PYTEST_LINE.match, later) if not _PYTEST_CALL.match(line)]
    elif any(map(_STACK_FRAME.match, later)):
        kept = [*takewhile(lambda line: not (_STACK_FRAME.match(line) or _NUMBERED_CODE.match(line)), later)]
    else:
        kept = [*takewhile(_COMPARED_VALUE.match, filter(str.strip, later))]
    shown = [line.rstrip() for line in kept if line.strip()]
    if len(shown) > _LATER_LINES:
        shown = [*shown[:_LATER_LINES], "…"]
    return cut("\n".join([error, *shown]), _MESSAGE_CHARACTERS)


def place_in(trace: str, test_file: str, files: PathSet) -> str | None:
    """Return `FILE:LINE` for the trace's last frame in the test's own file, or else in any of `files`."""
    places = []
    for spelled, line in _PLACE.findall(trace):
        parts = spelled.replace("\\", "/").split("/")
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        is_own = f"/{test_file}".endswith(f"/{endings[0]}") or test_file in endings
        if path := test_file if is_own else next((ending for ending in endings if ending in files), None):
            places.append((is_own, f"{path}:{line}"))
    return max(reversed(places), key=lambda place: place[0])[1] if places else None
