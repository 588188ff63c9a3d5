"""Writes the Markdown summary of a CI job. Lists and sentences are shortened, because GitHub drops a summary past 1
MiB.
"""

from collections.abc import Iterator, Sequence

from evidence_site.model.artifact import Evidence
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.gate import GateResult
from evidence_site.model.report import Report
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import count, cut
from evidence_site.render import markdown
from evidence_site.render.gate_text import gate_lists, gate_sentence
from evidence_site.render.replay_text import FailedReplay, failed_replay
from evidence_site.render.report_text import requirements_line, unclaimed_sentence
from evidence_site.render.terminal import MARKS

_ITEMS = 30
_CHARACTERS = 500


def _text(sentence: str) -> str:
    return markdown.text(cut(sentence, _CHARACTERS))


def _section(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"\n**{title} ({len(items):,})**\n"
        yield from (f"- {item}" for item in items[:_ITEMS])
    if len(items) > _ITEMS:
        yield f"- and {len(items) - _ITEMS:,} more"


def _item(claim: ClaimVerdict) -> str:
    rerun = f" Rerun: {markdown.code(claim.reproduce)}" if 0 < len(claim.reproduce or "") <= _CHARACTERS else ""
    remarks = "".join(f", {_text(text)}" for text in claim.other_remarks)
    verdict = f"{markdown.code(claim.id)} is {MARKS[claim.verdict]} {markdown.code(claim.label)}{remarks}"
    if failed := failed_replay(claim):
        return "\n".join([f"{verdict}: “{_text(claim.claim)}”.", *_failed_replay_items(failed)])
    return f"{verdict}: “{_text(claim.claim)}”. {_text(claim.reason)}{rerun}"


def _failed_replay_items(failed: FailedReplay) -> Iterator[str]:
    yield f"  - {_text(failed.what_happened)}"
    yield from (f"    - {markdown.code(cut(case, _CHARACTERS))}" for case in failed.cases)
    yield from (f"  - {_text(doubt)}" for doubt in failed.other_doubts)
    for sentence, command in failed.ways_out:
        yield f"  - {sentence} {markdown.code(command)}" if command else f"  - {sentence}"


def _totals(report: Report) -> Iterator[str]:
    yield f"\n| Verdict | {count(report.subject.examined, 'claim')} | Meaning |\n|---|--:|---|"
    for word, total in report.verdict_totals.items():
        if total:
            yield f"| {MARKS[word]} `{word}` | {total:,} | {word.meaning} |"
    if report.requirements:
        yield f"\nMUST requirements: {requirements_line(report.requirements)}."
    if report.unclaimed_failures:
        yield f"\n{_text(unclaimed_sentence(report))}"
    qualified = [claim for claim in report.claims if claim.guaranteed and claim.supported]
    yield from _section("Supported, with a remark", [_item(claim) for claim in qualified if claim.remarks])


def publication_summary(evidence: Evidence) -> Iterator[str]:
    """Yield the job summary of `generate site`: the state of the CI run, the totals, and the claims that need
    attention.
    """
    yield f"### The evidence is {evidence.state}\n"
    yield _text(evidence.summary)
    reasons = evidence.unconfirmed if evidence.available else [evidence.reason or ""]
    yield from _section("Why it is not current", [*map(_text, reasons)])
    yield from _totals(evidence.report)
    claims = evidence.report.claims
    yield from _section("Failing", [_item(claim) for claim in claims if claim.state is State.FAILING])
    others = (claim for claim in claims if claim.status == GUARANTEED and claim.state is not State.FAILING)
    yield from _section("Unsupported guarantees", [_item(claim) for claim in others if not claim.supported])


def gate_summary(gate: GateResult) -> Iterator[str]:
    """Yield the CI job summary of the `check` command: whether the CI gate passes, and the guarantees that decided
    it.
    """
    claims = {claim.id: claim for claim in gate.report.claims}
    yield f"### {gate_sentence(gate)}"
    yield from _section("Absent", [*map(_text, gate.absent)])
    yield from _section("Unreadable", [*map(_text, gate.doubts)])
    for listed in gate_lists(gate):
        is_withdrawn = listed.title == "Withdrawn"
        items = (
            f"{markdown.code(c)} is no longer a guarantee" if is_withdrawn else _item(claims[c]) for c in listed.claims
        )
        yield from _section(listed.title, [*items])
    yield from _totals(gate.report)
