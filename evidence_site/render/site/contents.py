"""What the pages share, looked up once so that a page costs the same however many there are."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from evidence_site.archive.history import History, read_history
from evidence_site.assess.judge import Judge
from evidence_site.assess.publishing import Publication
from evidence_site.assess.questions import claims_by_test
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import PathSet
from evidence_site.model.report import ClaimVerdict, RouteVerdict
from evidence_site.model.states import State
from evidence_site.model.subjects import Kind, Route, Subject, SubjectVerdict, page_folder
from evidence_site.model.words import cut
from evidence_site.render.site.addresses import Links, folder_of_test, page_of
from evidence_site.render.site.cases import cases_by_test
from evidence_site.render.site.chips import StateChip, look_of_claim, look_of_whole
from evidence_site.render.site.views import PREVIEW_LENGTH, CaseView, ChangedFile, CoveredFile, Row, Some, some
from evidence_site.render.site.wording import KINDS

if TYPE_CHECKING:
    from evidence_site.archive.releases import Releases
    from evidence_site.render.site.excerpts import Sources

_LISTED_SENTENCE_CHARACTERS = 300
_LISTED_ERROR_CHARACTERS = 200


class Contents:
    def __init__(self, publication: Publication, *, source: bool, archive: bool) -> None:
        self.publication = publication
        self.source = source
        self._archive = archive
        self.evidence = publication.evidence
        if not source:
            self.evidence = self.evidence.model_copy(update={"report": self.evidence.report.without_source()})
        self.artifact = publication.artifact
        self.judge: Judge = publication.judge
        self.workspace = self.judge.workspace
        self.claims = {claim.id: claim for claim in self.evidence.report.claims}
        self.subjects = publication.subjects
        self.claims_by_test = claims_by_test(self.judge)
        recorded_run = next((row.run for row in self.judge.rows.values() if row.run), None)
        checkout, repo_url = self.workspace.checkout, self.workspace.config.site.repo_url
        self.links = Links(checkout, repo_url, self.evidence.run or recorded_run)
        self.test_folders = {
            key: folder_of_test(key) for key in sorted({*self.workspace.named_tests, *self.judge.rows})
        }
        self.looks = {claim.id: look_of_claim(claim, self.evidence) for claim in self.claims.values()}
        self._subject_looks: dict[str, StateChip] = {}

    @cached_property
    def evidence_json(self) -> bytes:
        return self.evidence.to_json().encode()

    @cached_property
    def sources(self) -> "Sources | None":
        """None unless the site publishes source."""
        if not self.source:
            return None
        from evidence_site.render.site.excerpts import Sources

        return Sources(self.workspace.checkout, self.judge.comparer.presented, self.judge.comparer.inputs, self.links)

    @cached_property
    def history(self) -> History | None:
        return read_history(self.workspace, self.publication) if self._archive else None

    @cached_property
    def releases(self) -> "Releases | None":
        if self.history is None:
            return None
        from evidence_site.archive.releases import read_releases

        return read_releases(self.workspace)

    # Lines of lists

    @cached_property
    def claim_rows(self) -> dict[str, Row]:
        return {claim.id: self._claim_row(claim) for claim in self.claims.values()}

    def _claim_row(self, claim: ClaimVerdict) -> Row:
        look = self.looks[claim.id]
        return Row(
            id=claim.id,
            title=cut(claim.claim, _LISTED_SENTENCE_CHARACTERS),
            href=page_of(page_folder(Kind.CLAIM, claim.id) or ""),
            look=look,
            flags=look.flags if claim.status in (GUARANTEED, *look.remarks) else (claim.status, *look.flags),
        )

    def row(self, key: str, *, with_kind: bool = False) -> Row:
        """For a subject's key. One that resolves to nothing has no state of its own."""
        subject = self.subjects.subjects.get(key)
        if subject is None:
            return Row(key, key, None, None)
        if subject.kind is Kind.CLAIM:
            return self.claim_rows[subject.id]
        owner = self.subjects.subjects[subject.alias_of] if subject.alias_of else subject
        flags = filter(None, (KINDS[subject.kind].one if with_kind else "", subject.status, subject.standing))
        title = cut(subject.title or subject.id, _LISTED_SENTENCE_CHARACTERS)
        href = page_of(page_folder(owner.kind, owner.id) or "")
        return Row(subject.id, title, href, self.look_of(key), tuple(flags))

    def look_of(self, key: str) -> StateChip:
        if key not in self._subject_looks:
            subject, verdict = self.subjects.subjects[key], self.subjects.verdict(key)
            if subject.kind is Kind.CLAIM:
                return self.looks[subject.id]
            self._subject_looks[key] = look_of_whole(verdict, self.member_looks(verdict))
        return self._subject_looks[key]

    def member_looks(self, verdict: SubjectVerdict) -> list[StateChip]:
        return [self.look_of(member.key) for member in verdict.members if member.resolved]

    def explained(self, claim_id: str) -> Row:
        """With the reason for its state, and the error that its test ended in."""
        claim = self.claims[claim_id]
        routes = zip(self.workspace.routes[claim_id], claim.routes, strict=True)
        cases = (case for route, verdict in routes for case in self.cases_of(route, verdict)[:1])
        error = next((case.error for case in cases if case.result.outcome.failed and case.error), "")
        doubts = [remark.detail for remark in claim.remarks if remark.withholds_green and claim.state.supports]
        return replace(
            self.claim_rows[claim_id],
            detail=" ".join(doubts) or claim.detail,
            error=cut(error, _LISTED_ERROR_CHARACTERS),
        )

    @cached_property
    def guarantees(self) -> list[ClaimVerdict]:
        return [claim for claim in self.claims.values() if claim.status == GUARANTEED]

    @cached_property
    def needing_attention(self) -> list[str]:
        """Failures first, then passes that show nothing, then proof that has lapsed, then proof that never was."""
        listed = [claim for claim in self.guarantees if not claim.state.supports or self.looks[claim.id].is_doubted]
        listed.sort(key=lambda claim: (claim.state is not State.FAILING, claim.state.weakness))
        return [claim.id for claim in listed]

    @cached_property
    def others_failing(self) -> list[str]:
        failing = (claim for claim in self.claims.values() if claim.state is State.FAILING)
        return [claim.id for claim in failing if claim.status != GUARANTEED]

    # Subjects

    @cached_property
    def keys_by_kind(self) -> dict[Kind, list[str]]:
        """The kinds other than claims that have pages here."""
        subjects = self.subjects.subjects
        kinds = (kind for kind in KINDS if kind not in (Kind.CLAIM, Kind.MCP))
        found = {kind: [key for key, subject in subjects.items() if subject.kind is kind] for kind in kinds}
        return {kind: keys for kind, keys in found.items() if keys}

    @property
    def subjects_with_pages(self) -> list[Subject]:
        return [self.subjects.subjects[key] for keys in self.keys_by_kind.values() for key in keys]

    def part_of(self, *keys: str) -> Some[Row]:
        wholes = dict.fromkeys(whole for key in keys for whole in self.subjects.part_of.get(key, ()))
        listed = [whole for whole in wholes if whole not in keys]
        return some([self.row(whole, with_kind=True) for whole in listed], 5 * PREVIEW_LENGTH)

    @cached_property
    def subjects_by_test(self) -> dict[TestKey, dict[str, None]]:
        """A file's entry holds what names its cases too."""
        naming: dict[TestKey, dict[str, None]] = defaultdict(dict)
        for subject_key, subject in self.subjects.subjects.items():
            for key in filter(None, (route.key for route in subject.routes)):
                naming[key][subject_key] = naming[TestKey(key.runner, key.path)][subject_key] = None
        return naming

    # Tests and their cases

    def test_name(self, key: TestKey) -> str:
        runners = self.workspace.runners
        return runners.identity(key) if key.runner in runners.by_name else self.judge.rows[key].test

    def test_page(self, key: TestKey | None) -> str | None:
        """Its folder's name needs no quoting."""
        return f"{self.test_folders[key]}/index.html" if key in self.test_folders else None

    @cached_property
    def run_rows(self) -> dict[TestKey, Execution]:
        return {row.key: row for row in self.artifact.rows} if self.artifact else {}

    @cached_property
    def _cases(self) -> dict[TestKey, list[CaseView]]:
        return cases_by_test(self.publication.cases, self.test_folders, self.workspace.runners)

    def cases(self, key: TestKey, execution: Execution | None) -> list[CaseView]:
        """Failures first. A run's cases say nothing about an execution from another run."""
        rows = self.run_rows if self.artifact else self.judge.rows
        return self._cases[key] if key in self._cases and execution and rows.get(key) == execution else []

    def cases_of(self, route: Route, verdict: RouteVerdict) -> list[CaseView]:
        key = route.key if self._cases else None
        return self.cases(key, verdict.capped_by or verdict.execution) if key else []

    # What changed

    def changes(self, paths: Iterable[str], observed: Collection[str] = ()) -> list[ChangedFile]:
        """Only the working tree's verdicts take uncommitted edits into account."""
        uncommitted = () if self.judge.records.at_head else self.workspace.uncommitted
        return [
            ChangedFile(self.links.file(path), self.workspace.inputs.file_of(path) in uncommitted, path in observed)
            for path in paths
        ]

    def all_changed_since(self, commit: str) -> list[str]:
        return list(self.judge.comparer.changes[commit].paths)

    @cached_property
    def commits_with_listed_changes(self) -> dict[str, None]:
        """Those of runs whose verdicts any of the changes may have cost something."""
        others = (self.subjects.verdict(subject.key) for subject in self.subjects_with_pages)
        verdicts: list[ClaimVerdict | SubjectVerdict] = [*self.claims.values(), *others]
        routes = (route for verdict in verdicts for route in verdict.routes)
        commits = (r.execution.commit for r in routes if r.execution and r.changed_total and not r.current)
        return dict.fromkeys(commit for commit in commits if commit in self.judge.comparer.changes)

    # Coverage

    @cached_property
    def _covered(self) -> PathSet:
        return PathSet(self.evidence.coverage.files if self.evidence.coverage else ())

    def coverage_of(self, patterns: Iterable[str]) -> Some[CoveredFile] | None:
        coverage = self.evidence.coverage
        if coverage is None:
            return None
        paths = some(list(dict.fromkeys(path for pattern in patterns for path in self._covered.matching(pattern))))
        return Some([CoveredFile(self.links.file(path), coverage.files[path]) for path in paths.shown], paths.more)
