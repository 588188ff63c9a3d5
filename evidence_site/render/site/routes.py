"""Prepares one test of a claim or subject for display: its latest run, and what has changed since that run."""

from evidence_site.model.deciding import Reason
from evidence_site.model.ledger import Execution
from evidence_site.model.states import State, Tree
from evidence_site.model.verdicts import RouteVerdict
from evidence_site.model.words import count
from evidence_site.render.site.addresses import Link, folder_of_changes, page_of
from evidence_site.render.site.chips import Chip, chip_of
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.views import ChangedFile, CommitSpanView, JobOutcome, RunView, truncated
from evidence_site.render.site.wording import CHECKOUTS, duration, moment

_BROKEN_WAYS = {
    Reason.COMMIT_UNKNOWN.word: "git cannot compare them",
    Reason.OTHER_HISTORY.word: "not in this history",
    Reason.OTHER_TEXT_RAN.word: "another text was tested",
    Reason.EXPIRED.word: "the sign-off has expired",
    Reason.REWORDED.word: "the claim was reworded",
    Reason.ATTACHMENT_CHANGED.word: "an attachment changed",
}


def run_view(contents: Contents, execution: Execution) -> RunView:
    """Format one run of a test for display: its outcome, commit, duration, time and CI jobs."""
    counts = execution.counts
    remarks = [str(counts)] if counts and counts.passed + counts.failed + counts.skipped > 1 else []
    remarks.append(duration(execution.seconds if execution.milliseconds is None else execution.milliseconds / 1000))
    if execution.flaky:
        remarks.append("flaky: it passed on a retry")
    if execution.reused:
        remarks.append("replayed from a cache")
    return RunView(
        outcome=execution.outcome,
        commit=contents.links.commit(execution.commit),
        ci=contents.links.run(execution.run),
        remarks=" · ".join(remarks),
        when=f"{moment(execution.at)} · {execution.origin} · {CHECKOUTS[execution.working_tree]}",
        legs=tuple(
            JobOutcome(job.job, job.outcome, "" if job.working_tree is Tree.CLEAN else CHECKOUTS[job.working_tree])
            for job in execution.jobs or ()
        ),
    )


class RouteView:
    """One test as it appears on the page of a claim, rule or command. Its properties are computed lazily."""

    def __init__(self, contents: Contents, verdict: RouteVerdict) -> None:
        self._contents = contents
        self.verdict = verdict
        self.name = verdict.name
        self.run = run_view(contents, verdict.execution) if verdict.execution else None
        self.capped_by = run_view(contents, verdict.capped_by) if verdict.capped_by else None
        self.cases = truncated(contents.cases_of(verdict))
        # Failures come first.
        self.has_failed_case = bool(self.cases) and self.cases.shown[0].result.outcome.failed
        self.has_failed = self.has_failed_case or (verdict.state is State.FAILING and not verdict.by_hand)

    @property
    def page(self) -> str | None:
        return self._contents.test_page(self.verdict.test_key)

    @property
    def in_run(self) -> bool:
        """Whether this result comes from the published CI run, and not from the committed results."""
        return self._contents.run_rows.get(self.name) == self.verdict.execution

    @property
    def look(self) -> Chip:
        return chip_of(self.verdict)

    @property
    def trail(self) -> CommitSpanView | None:
        """The small diagram that joins the tested commit to the published one, or None if the test never ran."""
        execution = self.verdict.execution
        return _commit_span(self._contents, self.verdict, execution.commit) if execution else None

    @property
    def changed(self) -> list[ChangedFile]:
        return self._contents.changes(self.verdict.changed, self.verdict.observed or ())

    @property
    def all_changes(self) -> Link | None:
        """A link to the list of all files that changed since the test ran, if that is longer than the list which the
        page shows already.
        """
        verdict, execution, total = self.verdict, self.verdict.execution, self.verdict.changed_total or 0
        if execution is None or verdict.current or total <= len(verdict.changed):
            return None
        if execution.commit not in self._contents.commits_with_listed_changes:
            return None
        text = f"All {total:,} changed files" if total > 1 else "The changed file"
        return Link(text, page_of(folder_of_changes(execution.commit)))

    @property
    def signed_files(self) -> list[Link]:
        """Links to the record of a manual check and to its attachments."""
        signed = self.verdict.sign_off
        paths = [signed.file, *(attached.path for attached in signed.attachments)] if signed else []
        return [*map(self._contents.links.file, paths)]


def _commit_span(contents: Contents, verdict: RouteVerdict, commit: str) -> CommitSpanView:
    line, words = _line_between(verdict, same_commit=commit == contents.evidence.published_commit)
    comparison = contents.links.comparison(commit) if commit in contents.assessment.changed_since else None
    end = contents.links.commit(contents.evidence.published_commit) if contents.evidence.published_commit else None
    partly = bool(comparison and contents.assessment.uncommitted)
    compare = Link("Compare the commits, without uncommitted edits" if partly else "Compare", comparison)
    return CommitSpanView(
        f"{verdict.verdict} {line}", contents.links.commit(commit), words, compare if comparison else None, end
    )


def _line_between(verdict: RouteVerdict, *, same_commit: bool) -> tuple[str, str]:
    """Choose the style and the caption of the line that a small diagram draws from the tested commit to the published
    one.
    """
    total = verdict.changed_total
    if verdict.capped_by:
        return "broken", "another run has failed since"
    if verdict.reason in _BROKEN_WAYS:
        return "broken", _BROKEN_WAYS[verdict.reason]
    if verdict.reason == Reason.SAME_CONTENT.word:
        return "dashed", "another history, with the same content"
    if verdict.changed:
        return "broken", f"{count(len(verdict.changed), 'file')} that it depends on changed"
    if total and verdict.state is State.STALE:
        return "broken", f"{count(total, 'file')} changed, and any may matter"
    if total:
        return "dashed", f"{count(total, 'file')} changed, none that it is known to depend on"
    if total is None:
        return ("whole", "same commit") if same_commit else ("dashed", "not compared")
    if verdict.state is State.PROVEN:
        return "whole", "nothing changed"
    return ("broken" if verdict.state is State.STALE else "dashed"), "no file changed"
