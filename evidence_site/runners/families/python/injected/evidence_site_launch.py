"""The link between `run` and the reporters inside the tested Python: it reads the request and writes the reports.

Every process of a run loads this module, so it imports little until it is used.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SCRATCH = os.path.dirname(os.path.dirname(__file__))
_MESSAGE_END = 10_000


class RunRequest:
    """What evidence-site asked the Python process that runs the tests to do, read from launch.json in the scratch
    folder.
    """

    def __init__(self) -> None:
        import json

        with open(os.path.join(SCRATCH, "launch.json"), encoding="utf-8") as file:
            asked = json.load(file)
        self.root: str = os.path.realpath(asked["root"])
        # Empty where the user's command sees to its own report.
        self.reports: str = os.environ.get("EVIDENCE_SITE_REPORT", "")
        # By file, the cases to run. Empty for all.
        self.needed: dict[str, list[str]] = asked["needed"]
        # Files that are no test files, whose examples a claim names.
        self.hosted: list[str] = asked["hosted"]
        self.observing: bool = asked["observing"]
        # The real paths of the tests and their helpers.
        self.test_side = {os.path.normpath(os.path.join(self.root, path)) for path in asked["test_side"]}

    def local(self, path: Any) -> str:
        """Convert a path on disk into one relative to the runner's root, with forward slashes."""
        folder, name = os.path.split(os.path.abspath(path))
        return os.path.relpath(os.path.join(os.path.realpath(folder), name), self.root).replace(os.sep, "/")

    def is_needed(self, file: str, name: str) -> bool:
        """Return whether a test was requested, by its own name or by that of its class, its file or a subtest."""
        if not self.needed:
            return True
        covering = {"", name, *(name[:end] for end, mark in enumerate(name) if mark in "[:")}
        subtest_prefix = name + "["
        return any(one in covering or one.startswith(subtest_prefix) for one in self.needed.get(file, ()))

    def before_choosing(self) -> None:
        """During mutation testing, fork this process here for each mutant. Call it once the tests are collected."""
        address = os.environ.pop("EVIDENCE_SITE_FORKS", None)
        if address:
            self.needed = sys.modules["evidence_site_challenge"].fork_for_each_break(address)

    def begin(self) -> None:
        """Record that the tool reached its tests, and keep the reporter out of any test tool that they start."""
        if os.environ.pop("EVIDENCE_SITE_REPORTER", None):
            open(os.path.join(SCRATCH, "started"), "w").close()

    def finish(self, cases: list[dict[str, Any]], collected: dict[str, list[str]]) -> None:
        """Write this process's report of results and collected tests, shortening very long messages."""
        for case in cases:
            message = case.get("message", "")
            if len(message) > 2 * _MESSAGE_END:
                case["message"] = f"{message[:_MESSAGE_END]}\n[…]\n{message[-_MESSAGE_END:]}"
        _save(self.reports, {"schema": "evidence-cases/v1", "cases": cases, "collected": collected})


def note_imports() -> None:
    """Save the name and file of each loaded module outside the standard library, so that evidence-site can check which
    copy of the project was imported.
    """
    library = os.path.dirname(os.__file__)
    # Asking a lazy module for an attribute would run its code, so its namespace is read directly.
    modules = [(name, module) for name, module in list(sys.modules.items()) if issubclass(type(module), type(sys))]
    files = [(name, object.__getattribute__(module, "__dict__").get("__file__")) for name, module in modules]
    own = [(name, file) for name, file in files if isinstance(file, str)]
    listed = {name: os.path.abspath(file) for name, file in own if not file.startswith(library) or "-packages" in file}
    try:
        _save(os.path.join(SCRATCH, "imported"), listed)
    except OSError:
        pass  # A daemon may outlive the run and its folder.


def _save(folder: str, document: object) -> None:
    """Write a JSON document to a new, uniquely named file in a folder, since one run may have several processes."""
    import json

    with open(os.path.join(folder, f"{os.getpid()}-{os.urandom(4).hex()}.json"), "wb") as file:
        file.write(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
