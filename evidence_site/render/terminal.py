"""Small helpers for terminal output. Users' text passes through `plain`, so that it cannot control the terminal."""

import re
from collections.abc import Iterator, Mapping

import click

from evidence_site.model.ledger import Execution
from evidence_site.model.states import Tree, Word
from evidence_site.model.verdicts import Verdict
from evidence_site.model.words import short

# Each verdict has its own word and mark, so colour is never the only signal. Only `proven` is a green tick.
MARKS = {
    Word.PROVEN: "✓",
    Word.INPUTS_UNCHANGED: "≈",
    Word.UNCONFIRMED: "△",
    Word.STALE: "!",
    Word.FAILING: "✗",
    Word.NOT_RUN: "○",
    Word.UNRUNNABLE: "?",
    Word.NO_TEST: "-",
}
# What follows the name of a commit, to say whether the files were exactly that commit's.
TREE_WORDS = {
    Tree.CLEAN: "",
    Tree.DIRTY: " with uncommitted changes",
    Tree.UNKNOWN: ", perhaps with uncommitted changes",
}
_COLOURS = {
    Word.PROVEN: "green",
    Word.INPUTS_UNCHANGED: "blue",
    Word.UNCONFIRMED: "yellow",
    Word.STALE: "yellow",
    Word.FAILING: "red",
    Word.UNRUNNABLE: "magenta",
}
_WIDTH = max(map(len, Word)) + 2
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """Return text on one line, with control characters escaped, so that it is safe to print."""
    line = str(text)
    if line.isprintable():
        return line
    line = re.sub(r"\s*[\r\n]\s*|\t", " ", line)
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def heading(text: str) -> str:
    """Return text in bold, safe to print."""
    return click.style(plain(text), bold=True)


def word_label(word: Word, *, padded: bool = False) -> str:
    """Return a verdict's mark and word in its colour. `padded` makes all of them equally wide, for a column."""
    label = f"{MARKS[word]} {word}"
    return click.style(label.ljust(_WIDTH) if padded else label, fg=_COLOURS.get(word))


def verdict_label(verdict: Verdict, *, padded: bool = False) -> str:
    """Return a verdict's mark and word, with the reason after `unconfirmed`. `padded` fills a column."""
    label = f"{MARKS[verdict.verdict]} {plain(verdict.label)}"
    return click.style(label.ljust(_WIDTH) if padded else label, fg=_COLOURS.get(verdict.verdict))


def beside(verdict: Verdict, *notes: str) -> str:
    """Return `notes`, and those caveats on a verdict that its label does not give already, each in square brackets."""
    texts = dict.fromkeys([*notes, *verdict.other_remarks])
    return plain("".join(f" [{text}]" for text in texts if text not in verdict.reasons))


def totals_line(totals: Mapping[Word, int]) -> str:
    """Return one line that says how often each verdict occurs."""
    return "  ".join(f"{word_label(word)} {number:,}" for word, number in totals.items() if number) or "none"


def field(name: str, value: object, indent: int = 4) -> str:
    """Return an indented `name: value` line whose value lines up with those of its neighbours."""
    return f"{' ' * indent}{name + ':':<15} {plain(value)}"


def execution_lines(execution: Execution, indent: int = 4) -> Iterator[str]:
    """Yield the details of one run of a test: its outcome, commit, time, skipped cases and CI jobs."""
    notes = {str(execution.counts): execution.counts, "flaky": execution.flaky, "reused": execution.reused}
    outcome = ", ".join([execution.outcome, *(note for note, applies in notes.items() if applies)])
    where = f"at {short(execution.commit)}{TREE_WORDS[execution.working_tree]}, {execution.origin}, {execution.at}"
    yield field("run", f"{outcome}; {where}", indent)
    yield from (field("not run", skips, indent) for skips in execution.skips or ())
    for job in execution.jobs or ():
        yield field("job", f"{job.job}: {job.outcome}", indent)
    if execution.run and execution.run.url:
        yield field("CI run", execution.run.url, indent)
