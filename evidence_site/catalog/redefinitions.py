"""Python tests that a later one of the same name hides, so that they never run."""

import re

from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines import outline_of
from evidence_site.runners.memos import per_snapshot

_FUNCTION, _CLASS = re.compile(rb"def +(test\w*)"), re.compile(rb"class +(\w+)")


def why_hidden(path: str, case: str, snapshot: Snapshot) -> str | None:
    """A sentence, if this test, a group around it or a test in it is defined twice."""
    for name, lines in _redefined(path, snapshot).items() if path.endswith(".py") else ():
        if not case or f"{name}::".startswith(f"{case}::") or re.match(rf"{re.escape(name)}(?:\[|::)", case):
            return f"{path} defines {name} on lines {lines[0]} and {lines[-1]}, and only the last runs. Rename one."
    return None


@per_snapshot()
def _redefined(path: str, snapshot: Snapshot) -> dict[str, list[int]]:
    source = snapshot.read(path) or b""
    if not _may_repeat(source) or not (outline := outline_of(path, source)):
        return {}
    # One under an `if` has no cases, and may be the only one that is defined.
    lines = {name: [one.lines.title for one in declared if one.cases] for name, declared in outline.by_name.items()}
    return {name: found for name, found in lines.items() if len(found) > 1}


def _may_repeat(source: bytes) -> bool:
    """Far cheaper than parsing, which most files then never need."""
    names = [*_FUNCTION.findall(source), *_CLASS.findall(source)]
    return len(set(names)) < len(names)
