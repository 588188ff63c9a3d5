"""What the Python reporters share: what `run` asked for, and where their answers go.

Every process of a run loads it, so it imports little until it is used.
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
        folder, name = os.path.split(os.path.abspath(path))
        return os.path.relpath(os.path.join(os.path.realpath(folder), name), self.root).replace(os.sep, "/")

    def is_needed(self, file: str, name: str) -> bool:
        if not self.needed:
            return True
        covering = {"", name, *(name[:end] for end, mark in enumerate(name) if mark in "[:")}
        return not covering.isdisjoint(self.needed.get(file, ()))

    def before_choosing(self) -> None:
        """The tests are collected. For `challenge`, what follows happens once for each break, in a fork."""
        address = os.environ.pop("EVIDENCE_SITE_FORKS", None)
        if address:
            self.needed = sys.modules["evidence_site_challenge"].fork_for_each_break(address)

    def begin(self) -> None:
        """The runner got as far as its tests. One that a test starts is not part of this run."""
        if os.environ.pop("EVIDENCE_SITE_REPORTER", None):
            open(os.path.join(SCRATCH, "started"), "w").close()

    def finish(self, cases: list[dict[str, Any]], collected: dict[str, list[str]]) -> None:
        for case in cases:
            message = case.get("message", "")
            if len(message) > 2 * _MESSAGE_END:
                case["message"] = f"{message[:_MESSAGE_END]}\n[…]\n{message[-_MESSAGE_END:]}"
        _save(self.reports, {"schema": "evidence-cases/v1", "cases": cases, "collected": collected})


def note_imports() -> None:
    """Each loaded module's name and file, the standard library aside."""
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
    """A file of its own, as one run may have several processes."""
    import json

    with open(os.path.join(folder, f"{os.getpid()}-{os.urandom(4).hex()}.json"), "wb") as file:
        file.write(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
