"""The public interface for adding support for a test tool. docs/guides/add-a-runner.md explains it.

Subclass `Preset`, and register the subclass under the `evidence_site.runners` entry point. Set its attributes, and
override a hook only where data cannot say what is needed.
"""

from evidence_site.model.cases import WHOLE_FILE, Case, Expected, ParsedReport
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.observed import Observed, Used
from evidence_site.model.states import Declined, Outcome
from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines.outline import NESTING, Outline, escape
from evidence_site.runners.invocation import CannotStart, Invocation, ReportFile
from evidence_site.runners.projects import Detected, Folder, Setup
from evidence_site.runners.runner import Launch, Preset, Runner, outline_at, tests_of

__all__ = [
    "NESTING",
    "WHOLE_FILE",
    "CannotStart",
    "Case",
    "Declined",
    "Detected",
    "Expected",
    "Folder",
    "Invocation",
    "Launch",
    "Missing",
    "Observed",
    "Outcome",
    "Outline",
    "ParsedReport",
    "Preset",
    "Refused",
    "ReportFile",
    "Runner",
    "Setup",
    "Snapshot",
    "Used",
    "escape",
    "outline_at",
    "tests_of",
]
