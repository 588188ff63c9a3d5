"""Formats the output of `show`, `claim`, `proves` and `subject` for a terminal."""

from collections.abc import Iterator, Mapping

from evidence_site.model.claims import GUARANTEED
from evidence_site.model.remarks import EXPIRING
from evidence_site.model.report import WORKING_TREE, ClaimAnswer, Report, TestAnswer
from evidence_site.model.specs import Standing
from evidence_site.model.states import State, Tree, totals_by_word
from evidence_site.model.strength import StrengthKind, TriedBreak
from evidence_site.model.verdicts import ClaimVerdict, ReachSummary, RouteVerdict, SubjectVerdict
from evidence_site.model.words import count, few, short
from evidence_site.render.replay_text import failed_replay, replay_sentence
from evidence_site.render.terminal import (
    TREE_WORDS,
    beside,
    execution_lines,
    field,
    heading,
    plain,
    totals_line,
    verdict_label,
    word_label,
)

_LISTED = 10


def claim_line(claim: ClaimVerdict) -> str:
    """Return a claim as one line of a list: its verdict, id, caveats and sentence."""
    notes = [] if claim.status == GUARANTEED else [claim.status]
    if claim.state is State.INPUTS_UNCHANGED:
        notes.append(claim.need_for_a_run)
    return f"  {verdict_label(claim, padded=True)} {plain(claim.id)}{beside(claim, *notes)}  {plain(claim.claim)}"


def attention_lines(claim: ClaimVerdict) -> Iterator[str]:
    """Yield an unsupported claim's line, followed by why it is unsupported and what to do about it."""
    yield claim_line(claim)
    if failed := failed_replay(claim):
        first, *rest = map(plain, failed.lines())
        yield f"      {plain(claim.file)}:{claim.line}: {first}"
        yield from (f"      {line}" for line in rest)
        return
    yield f"      {plain(claim.file)}:{claim.line}: {plain(claim.detail)}"
    yield from (field(remark.text, remark.detail, 6) for remark in claim.remarks if remark.withholds_green)
    if claim.reproduce:
        yield field("rerun", claim.reproduce, 6)
    if claim.remedy:
        yield field("next step", claim.remedy, 6)


def summary_lines(report: Report) -> Iterator[str]:
    """Yield the totals of a report, the revision that was judged, and warnings that concern the whole."""
    presented = report.presented
    yield f"{count(report.subject.examined, 'claim')}: {totals_line(report.verdict_totals)}"
    if report.requirements:
        yield f"MUST requirements: {requirements_line(report.requirements)}."
    for component in report.components or ():
        yield plain(f"Component {component.name}: {component.problem or f'judged by {component.evidence}.'}")
    yield f"{_what_was_judged(report)} {_what_is_recorded(report)}"
    if presented.uncommitted:
        yield (
            "These results are not committed, so a failure counts and a pass does not: "
            f"{plain(few(presented.uncommitted))}."
        )
    if weak := [claim.id for claim in report.claims if claim.state.supports and claim.strength.is_weak]:
        yield plain(f"The tests of {count(len(weak), 'passing claim')} would not notice broken code: {few(weak)}.")
    if expiring := [claim.id for claim in report.claims if any(r.kind == EXPIRING for r in claim.remarks)]:
        yield plain(f"A sign-off expires soon for {few(expiring)}.")
    if report.unclaimed_failures:
        yield plain(unclaimed_sentence(report))


def _what_was_judged(report: Report) -> str:
    """Say which code the verdicts are about."""
    if not report.head:
        return "The repository has no commit yet."
    commit, tree = short(report.head), report.presented.tree
    if report.presented.revision == WORKING_TREE or tree is Tree.CLEAN:
        return f"These verdicts are for commit {commit}{TREE_WORDS[tree]}."
    has = "has" if tree is Tree.DIRTY else "may have"
    return f"These verdicts are for commit {commit}, in a checkout that {has} uncommitted changes."


def _what_is_recorded(report: Report) -> str:
    """Say how many test results the verdicts come from, or why there are none."""
    ledger = report.ledger
    if ledger.present:
        return (
            f"They come from {count(ledger.executions, 'recorded result')} (of test files, and of the cases that "
            "claims name)."
        )
    return f"No run is recorded: {plain(ledger.path)} is {'empty' if ledger.exists else 'missing'}."


def requirements_line(totals: Mapping[Standing, int]) -> str:
    """Say how many requirements are covered, waived and open."""
    return ", ".join(f"{number:,} {standing}" for standing, number in totals.items())


def unclaimed_sentence(report: Report) -> str:
    """Name the failing tests that no claim refers to."""
    failures = report.unclaimed_failures
    return f"{count(len(failures), 'test')} failed outside any claim, which does not fail the gate: {few(failures)}."


def report_lines(report: Report) -> Iterator[str]:
    """Yield the output of `show`: unsupported guarantees first, then the other claims, the totals and a legend."""
    unsupported = {finding.claim for finding in report.findings}
    findings = [claim for claim in report.claims if claim.id in unsupported]
    others = [claim for claim in report.claims if claim.id not in unsupported]
    if findings:
        yield heading(f"Needs attention: {count(len(findings), 'unsupported guarantee')}")
        for claim in sorted(findings, key=lambda claim: claim.state is not State.FAILING):
            yield from attention_lines(claim)
        yield ""
    if others:
        yield heading("Other claims" if findings else "Claims")
        yield from map(claim_line, sorted(others, key=lambda claim: claim.state.supports))
        yield ""
    yield from summary_lines(report)
    for word, number in report.verdict_totals.items():
        if number:
            yield f"  {word_label(word, padded=True)} {word.meaning}"


def _reach_lines(reach: ReachSummary) -> Iterator[str]:
    functions = "" if reach.function_count is None else f" and {count(reach.function_count, 'function')}"
    rest = "" if reach.complete else ", and perhaps more that was not seen"
    yield field("used", f"{count(reach.file_count, 'file')}{functions}{rest}")
    for name, names in (("files", reach.files), ("functions", reach.functions)):
        if names:
            yield field(name, few(names, _LISTED))


def survivor_lines(survivor: TriedBreak, indent: int = 2) -> Iterator[str]:
    """Yield the place, description and diff of one mutant, which is a deliberate fault in the code."""
    yield f"{' ' * indent}{plain(survivor.file)}:{survivor.line}: {plain(survivor.change)}"
    yield from (f"{' ' * indent}  {plain(line.expandtabs(4))}" for line in (survivor.diff or "").splitlines())


def _route_lines(route: RouteVerdict) -> Iterator[str]:
    via = "" if route.via == "claim" else f" ({route.via})"
    yield f"  {verdict_label(route, padded=True)} {plain(route.name or 'no test')}{via}{beside(route)}"
    yield f"    {plain(route.detail)}"
    if route.execution:
        yield from execution_lines(route.execution)
    if route.linked_at:
        yield field("linked at", f"{route.path}:{route.linked_at}")
    if route.sign_off:
        yield from (field("attached", attachment.path) for attachment in route.sign_off.attachments)
    if route.reach:
        yield from _reach_lines(route.reach)
    for path in route.changed:
        notes = {
            "not committed": route.uncommitted,
            "the test loads it or is compiled with it, though the claim does not name it": route.observed,
        }
        yield field("changed", path + "".join(f" ({note})" for note, paths in notes.items() if path in (paths or ())))
    if route.uncleared:
        yield field("may matter", few(route.uncleared, _LISTED))
    if route.reproduce:
        yield field("rerun", route.reproduce)
    if route.remedy:
        yield field("next step", route.remedy)


def claim_lines(claim: ClaimAnswer) -> Iterator[str]:
    """Yield the output of `claim`: one claim's verdict, declaration and tests in full."""
    yield f"{heading(claim.id)}: {plain(claim.claim)}"
    # Beside a doubt, "needs no run" would read as if nothing were left to do.
    says_need = claim.state.has_runnable_test and not (claim.withheld and claim.current)
    need = f" ({claim.need_for_a_run})" if says_need else ""
    yield f"{verdict_label(claim)}{need}. {claim.verdict.meaning}"
    yield from (f"  {plain(remark.text)}: {plain(remark.detail)}" for remark in claim.remarks)
    yield from _declaration_lines(claim)
    if claim.decided_by or claim.withheld:
        # The reason for an unconfirmed claim is made of its remarks, which stand above.
        if not claim.withheld:
            yield field("because", claim.reason, 2)
        if claim.remedy:
            yield field("next step", claim.remedy, 2)
    if claim.routes:
        yield heading("Tests")
    for route in claim.routes:
        yield from _route_lines(route)
    if claim.strength.survivors:
        yield heading("Deliberate faults (breaks) that its tests did not notice")
        yield from (line for survivor in claim.strength.survivors for line in survivor_lines(survivor))
    if claim.also_proves:
        yield f"Also named by: {plain(', '.join(claim.also_proves))}"


def _declaration_lines(claim: ClaimAnswer) -> Iterator[str]:
    """Yield what the claims file says of a claim, with its review and its links to other claims."""
    yield field("status", claim.status, 2)
    yield field("declared", f"{claim.file}:{claim.line}", 2)
    for name, paths in (("source", claim.source), ("implementation", claim.implementation)):
        if paths:
            yield field(name, paths if isinstance(paths, str) else ", ".join(paths), 2)
    if claim.suggested_implementation:
        yield field("suggested", f"implementation: [{', '.join(claim.suggested_implementation)}]", 2)
    if claim.strength.kind is StrengthKind.UNCHALLENGED and claim.state.supports:
        yield field("strength", f"{claim.strength.text}. {claim.strength.detail}", 2)
    if claim.note:
        yield field("note", claim.note, 2)
    yield from (field("quotes", passage, 2) for passage in claim.quote or ())
    for review in claim.reviews or ():
        yield field("reviewed", f"by {review.by} on {review.on}{'' if review.holds else ', in another version'}", 2)
    if replayed := replay_sentence(claim):
        yield field("replay", replayed, 2)
    for name, ids in (("rests on", claim.rests_on), ("supports", claim.supports)):
        if ids:
            yield field(name, ", ".join(ids), 2)


def test_lines(test: TestAnswer) -> Iterator[str]:
    """Yield the output of the `proves` command: one test's latest run, and the claims that name it."""
    yield heading(test.test)
    yield field("file", test.source if test.present else f"{test.source} (no longer in the repository)", 2)
    if test.execution:
        yield from execution_lines(test.execution, 2)
        yield field("digest", "matches the file" if test.digest_matches else "the file has changed since", 2)
    else:
        yield field("run", "none recorded", 2)
    yield field("rerun", test.reproduce, 2)
    yield heading("Claims that name it" if test.states else "No claim names it")
    for claim_id, claim in zip(test.proves, test.claims, strict=True):
        yield f"  {verdict_label(claim, padded=True)} {plain(claim_id)}{beside(claim)}"


def subject_lines(subject: SubjectVerdict) -> Iterator[str]:
    """Yield the output of `subject`: the verdict of a feature, rule or command, and those of its parts."""
    yield heading(subject.key) + (f": {plain(subject.title)}" if subject.title else "")
    standing = f" ({subject.rule_state})" if subject.rule_state else ""
    yield f"{verdict_label(subject)}{standing}{beside(subject)}. {plain(subject.detail)}"
    parts = totals_by_word(part.verdict for part in (*subject.members, *subject.routes))
    yield f"Parts: {totals_line(parts)}"
    for member in subject.members:
        remark = " [does not exist]" if not member.resolved else "" if member.carries_proof else " [not counted]"
        yield f"  {verdict_label(member, padded=True)} {plain(member.key)}{beside(member)}{remark}"
    for route in subject.routes:
        yield from _route_lines(route)
    listed = {"mechanism": subject.mechanisms, "scenario": subject.scenarios}
    yield from (field(name, f"{path} (never counts as proof)", 2) for name, paths in listed.items() for path in paths)
    if subject.part_of:
        yield f"Part of: {plain(', '.join(subject.part_of))}"
    for finding in subject.findings:
        yield f"{finding.severity}: {finding.code}: {plain(finding.message)}"
