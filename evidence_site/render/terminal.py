"""The pieces of terminal output. Users' text passes through `plain`, so it cannot drive the terminal."""

import re
from collections.abc import Iterator, Mapping

import click

from evidence_site.model.ledger import Execution
from evidence_site.model.states import State
from evidence_site.model.verdicts import Verdict
from evidence_site.model.words import short

# Each state has its own word and mark, so colour is never the only signal. Only `proven` is a green tick.
MARKS = {
    State.PROVEN: "✓",
    State.INPUTS_UNCHANGED: "≈",
    State.STALE: "!",
    State.FAILING: "✗",
    State.NOT_RUN: "○",
    State.UNRUNNABLE: "?",
    State.NO_TEST: "-",
}
_COLOURS = {
    State.PROVEN: "green",
    State.INPUTS_UNCHANGED: "blue",
    State.STALE: "yellow",
    State.FAILING: "red",
    State.UNRUNNABLE: "magenta",
}
_WIDTH = max(map(len, State)) + 2
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """On one line, with control characters spelled out."""
    line = re.sub(r"\s*[\r\n]\s*|\t", " ", str(text))
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def heading(text: str) -> str:
    return click.style(plain(text), bold=True)


def state_label(state: State, *, padded: bool = False, qualified: bool = False) -> str:
    """A `qualified` proof has something beside it that takes the green tick away."""
    mark, colour = ("△", None) if qualified and state is State.PROVEN else (MARKS[state], _COLOURS.get(state))
    label = f"{mark} {state}"
    return click.style(label.ljust(_WIDTH) if padded else label, fg=colour)


def verdict_label(verdict: Verdict, *, padded: bool = False) -> str:
    return state_label(verdict.state, padded=padded, qualified=not verdict.green)


def beside(verdict: Verdict, *notes: str) -> str:
    return plain("".join(f" [{note}]" for note in dict.fromkeys([*notes, *(r.text for r in verdict.remarks)])))


def totals_line(totals: Mapping[State, int], withheld: int = 0) -> str:
    """`withheld` of the proven are not green, and are counted apart."""
    counts = [(state_label(State.PROVEN), totals.get(State.PROVEN, 0) - withheld)]
    counts.append((state_label(State.PROVEN, qualified=True), withheld))
    counts += ((state_label(state), number) for state, number in totals.items() if state is not State.PROVEN)
    return "  ".join(f"{label} {number:,}" for label, number in counts if number) or "none"


def field(name: str, value: object, indent: int = 4) -> str:
    return f"{' ' * indent}{name + ':':<16}{plain(value)}"


def execution_lines(execution: Execution, indent: int = 4) -> Iterator[str]:
    notes = {str(execution.counts): execution.counts, "flaky": execution.flaky, "reused": execution.reused}
    outcome = ", ".join([execution.outcome, *(note for note, applies in notes.items() if applies)])
    where = f"at {short(execution.commit)}, {execution.working_tree} tree, {execution.origin}, {execution.at}"
    yield field("run", f"{outcome}; {where}", indent)
    yield from (field("not run", skips, indent) for skips in execution.skips or ())
    for job in execution.jobs or ():
        yield field("job", f"{job.job}: {job.outcome}", indent)
    if execution.run and execution.run.url:
        yield field("CI run", execution.run.url, indent)
