"""Finds Python tests that never run, because a later definition with the same name replaces them."""

import re

from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines import outline_of
from evidence_site.runners.memos import per_snapshot

_FUNCTION, _CLASS = re.compile(rb"def +(test\w*)"), re.compile(rb"class +(\w+)")


def why_hidden(path: str, case: str, snapshot: Snapshot) -> str | None:
    """Return a sentence if this test, a class around it or a test inside it is defined twice, and else None."""
    if not path.endswith(".py"):
        return None
    for name, lines in _redefined(path, snapshot).items():
        if not case or f"{name}::".startswith(f"{case}::") or re.match(rf"{re.escape(name)}(?:\[|::)", case):
            return f"{path} defines {name} on lines {lines[0]} and {lines[-1]}, and only the last runs. Rename one."
    return None


@per_snapshot()
def _redefined(path: str, snapshot: Snapshot) -> dict[str, list[int]]:
    """Map each test or class that a Python file defines more than once to the lines of its definitions."""
    source = snapshot.read(path) or b""
    if not _may_repeat(source) or not (outline := outline_of(path, source)):
        return {}
    # One under an `if` has no cases, and may be the only one that is defined.
    lines = {name: [one.lines.title for one in declared if one.cases] for name, declared in outline.by_name.items()}
    return {name: found for name, found in lines.items() if len(found) > 1}


def _may_repeat(source: bytes) -> bool:
    """Return whether a test or class name occurs twice in the source. This spares most files from being parsed."""
    names = [*_FUNCTION.findall(source), *_CLASS.findall(source)]
    return len(set(names)) < len(names)
