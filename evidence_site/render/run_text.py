"""Formats the results of a test run, and a stored receipt of one, for a terminal."""

from collections.abc import Iterable, Iterator

from evidence_site.model.receipt import Applicability, ReceiptAnswer
from evidence_site.model.runs import RunRecord, Stamp
from evidence_site.model.states import Tree
from evidence_site.model.words import count, few, short
from evidence_site.render.terminal import TREE_WORDS, heading, plain

_LISTED = 20


def _listed(label: str, items: Iterable[str]) -> Iterator[str]:
    items = list(items)
    yield from (f"  {label}: {plain(item)}" for item in items[:_LISTED])
    if len(items) > _LISTED:
        yield f"  {label}: {len(items) - _LISTED:,} more; `--format json` lists them all"


def stamp_lines(stamps: Iterable[Stamp]) -> Iterator[str]:
    """Yield warnings about the conditions in which tests ran, such as uncommitted files, each with what to do about
    it.
    """
    stamps = list(stamps)
    yield from _dirty_tree_lines(stamps)
    yield from (
        f"  It is not known which code was tested: {plain(stamp.tree_reason)}" for stamp in stamps if stamp.tree_reason
    )
    for stamp in stamps:
        if stamp.reach_dropped:
            yield plain(
                f"  The list of files that the tests of {stamp.producer} used was not kept: {stamp.reach_dropped}."
            )
    cures = {cure for stamp in stamps for cure in (stamp.shadowed or {}).values()}
    yield from (f"  The run was not of this code. {plain(cure)}" for cure in sorted(cures))


def _dirty_tree_lines(stamps: list[Stamp]) -> Iterator[str]:
    if newer := {path for stamp in stamps for path in stamp.newer_than_report or ()}:
        yield f"  The report is older than {plain(few(sorted(newer)))}. Run the tests again, then stamp the new report."
    if dirty := sorted({path for stamp in stamps for path in stamp.dirty or ()} - newer):
        yield (
            f"  Not committed: {plain(few(dirty))}. Commit these or add them to .gitignore, then run the tests again."
        )
    if outputs := sorted({path for stamp in stamps for path in stamp.outputs or ()}):
        yield f"  The run left {plain(few(outputs))}. Add them to .gitignore, or they count as uncommitted changes."


def record_lines(record: RunRecord, verb: str = "Recorded") -> Iterator[str]:
    """Yield a summary of the recorded results, and each test that failed, was flaky or is missing. It opens with
    `verb`.
    """
    outcomes = ", ".join(f"{number:,} {word}" for word, number in record.totals.outcomes.items())
    results = count(record.totals.executions, "result") + (f" ({outcomes})" if outcomes else "")
    yield heading(f"{verb} {results} for commit {short(record.commit)}{TREE_WORDS[record.working_tree]}.")
    if record.executions:
        yield "  There is one result for each test file, and one for each test case that a claim names."
    if record.executions and record.working_tree is Tree.UNKNOWN and not record.provenance:
        yield (
            "  A report alone does not say which code was tested, so nothing can be `proven`. Use `evidence-site "
            "run`, or make a stamp with `stamp` and give it as --provenance."
        )
    yield from stamp_lines(record.provenance)
    reasons = {row.test: f" ({row.reason})" for row in record.executions if row.reason}
    yield from _listed("failed", (failure + reasons.get(failure, "") for failure in record.failures))
    yield from _listed("flaky", (row.test for row in record.executions if row.flaky))
    yield from _listed("partial", (f"{partial.test}: {partial.reason}" for partial in record.partial))
    yield from _listed("unknown", (f"{test} is not in this checkout" for test in record.unknown))
    yield from _listed("dropped", (f"{dropped.what}: {dropped.reason}" for dropped in record.dropped))
    yield from _listed("absent", (f"{absent.producer}: {absent.reason}" for absent in record.absent))
    if record.coverage:
        lines = record.coverage.crate.lines
        yield f"  coverage: {lines.covered:,} of {count(lines.total, 'line')} ({lines.percent:g}%)"
        if record.coverage.unmapped:
            yield f"  coverage of files that are not in the repository: {plain(few(record.coverage.unmapped))}"


def receipt_lines(answer: ReceiptAnswer) -> Iterator[str]:
    """Yield a table of the test results in a receipt (a saved record of one test run), which says of each whether it
    still applies to today's code.
    """
    head, tree = answer.compared_with.head, answer.compared_with.working_tree
    yield heading(f"{answer.receipt}, recorded {answer.recorded_at}")
    yield f"Compared with the files at {short(head) if head else 'no commit'}{TREE_WORDS[tree]}."
    yield f"  {'applicability':<14}{'outcome':<12}{'origin':<8}test"
    for case in answer.cases:
        outcome = f"{case.outcome} flaky" if case.flaky else case.outcome or "-"
        why = "" if case.applicability is Applicability.APPLICABLE else f"  {plain(case.detail)}"
        yield f"  {case.applicability:<14}{outcome:<12}{case.origin or '-':<8}{plain(case.test)}{why}"
    yield from _listed("also failed in that run", answer.other_failures)
    yield ", ".join(f"{number:,} {word}" for word, number in answer.totals.items() if number) or "No cases."
