"""The naming conventions, shared by all languages, that mark a file as belonging to the tests and not to the code.

Ask `Runner.is_test_side`, which adds the runner's own test files, its preset's conventions and the user's `support`.
"""

import re

_TEST_WORD = re.compile(
    r"(?:^|[/_.-])(?:tests?|testing|conftest|test(?:data|utils?|helpers?|lib|suite))(?:[/_.-]|$)", re.IGNORECASE
)
_SUPPORT_FOLDER = re.compile(r"(?:^|/)(?:__snapshots__|__fixtures__|__mocks__|fixtures|mocks)/")
_SNAPSHOT = re.compile(r"\.(?:snap|golden)$|\.(?:approved|verified)\.\w+$")
# A manual may have a page on testing, and CI a workflow called `test.yml`. No test loads either.
_DOCUMENTATION_OR_TOOL_FOLDER = re.compile(r"(?:docs?|\.[^/]+)/")
_PROSE_SUFFIXES = (".md", ".rst", ".adoc")


def is_named_like_test_support(path: str) -> bool:
    """Return whether a relative path is named like a test, or like a helper, fixture, vector or snapshot of one."""
    if _DOCUMENTATION_OR_TOOL_FOLDER.match(path):
        return False
    if _SUPPORT_FOLDER.search(path) or _SNAPSHOT.search(path):
        return True
    if path.endswith(_PROSE_SUFFIXES):
        path = path.rpartition("/")[0]
    return bool(_TEST_WORD.search(path))
