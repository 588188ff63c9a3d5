"""Gives the words that the site shows for verdicts, outcomes and subjects, and formats times and numbers."""

import re
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape

from evidence_site.model.artifact import (
    CASES,
    COVERAGE_FILE,
    LEDGER,
    MANIFEST,
    RECORD,
    REPORT,
    REPORT_TEXT,
    Basis,
    PublicationState,
)
from evidence_site.model.coverage import Ratio
from evidence_site.model.states import Outcome, Tree, Word
from evidence_site.model.strength import CHALLENGES_NAME
from evidence_site.model.subjects import Kind


class Names(NamedTuple):
    """What the site calls one thing of a kind, such as a feature or a rule, and the heading for a list of them."""

    one: str
    many: str


VERDICTS = {word.value: word.replace("_", " ") for word in Word}
# Of a run that is judged at its own commit, so that only a failure makes it stale.
RUNS = {
    PublicationState.CURRENT: "complete and clean",
    PublicationState.STALE: "had failures",
    PublicationState.UNKNOWN: "incomplete or not clean",
    PublicationState.UNAVAILABLE: "not available",
}
OUTCOMES = {
    Outcome.PASS: "passed",
    Outcome.FAIL: "failed",
    Outcome.SKIP: "skipped",
    Outcome.TIMEOUT: "timed out",
    Outcome.ERROR: "error",
}
KINDS = {
    Kind.FEATURE: Names("feature", "Features"),
    Kind.USE_CASE: Names("use case", "Use cases"),
    Kind.RULE: Names("rule", "Rules"),
    Kind.COMMAND: Names("command", "Commands"),
    Kind.CAPABILITY: Names("capability", "Capabilities"),
    Kind.MCP: Names("MCP tool", "MCP tools"),
    Kind.CLAIM: Names("claim", "Claims"),
}
CHECKOUTS = {
    Tree.CLEAN: "clean checkout",
    Tree.DIRTY: "checkout with uncommitted edits",
    Tree.UNKNOWN: "checkout not measured",
}
BASES = {
    Basis.RUN: "the run's own results, over the committed ledger",
    Basis.TRACKED: "the committed ledger alone",
    Basis.WORKING_TREE: "the working tree and its ledger",
}
ARTIFACT_FILES = {
    MANIFEST: "What the artifact holds, and what is absent from it.",
    REPORT: "The committed ledger, judged before this run was recorded. Not the verdicts shown here.",
    REPORT_TEXT: "The same earlier report, as text.",
    RECORD: "The run's record: its stamps, totals and executions.",
    LEDGER: "A copy of the committed ledger, with this run recorded into it.",
    CASES: "The cases of named tests, and every failure with its message.",
    COVERAGE_FILE: "Coverage, in all and by file.",
    CHALLENGES_NAME: "The deliberate breaks that were tried, and which of them the tests noticed.",
}

_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d(?:\.\d+)?Z")
_QUOTED = re.compile(r"`([^`]+)`")


def field_name(key: str) -> str:
    """Turn a claim's custom key into a label: `x-safety-level` becomes "Safety level"."""
    words = re.sub("[-_]", " ", key.removeprefix("x-"))
    return words[:1].upper() + words[1:]


@lru_cache
def moment(timestamp: str) -> str:
    """Format an ISO 8601 timestamp to the minute, as in "2025-01-31 14:05 UTC"."""
    found = _MOMENT.fullmatch(timestamp)
    return f"{found[1]} {found[2]} UTC" if found else timestamp


def duration(seconds: float) -> str:
    """Format a number of seconds in milliseconds, seconds or minutes."""
    if seconds < 0.001:
        return "<1 ms"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def percent(ratio: Ratio) -> str:
    """Format a coverage ratio as a percentage, rounded down so that only full coverage reads as 100%."""
    return f"{1000 * ratio.covered // ratio.total / 10:g}%"


def with_code(sentence: str) -> Markup:
    """Escape a sentence for HTML, and turn its text between backticks into `<code>` elements."""
    escaped = escape(sentence)
    return Markup(_QUOTED.sub(r"<code>\1</code>", str(escaped))) if "`" in sentence else escaped
