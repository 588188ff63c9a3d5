"""What the pages share, looked up once so that a page costs the same however many there are."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from evidence_site.model.claims import COMPONENT_MARK, GUARANTEED
from evidence_site.model.history import History
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import PathSet, split_test
from evidence_site.model.site_data import SiteData
from evidence_site.model.states import State, Word, totals_by_word
from evidence_site.model.subjects import Kind, page_folder
from evidence_site.model.verdicts import ClaimVerdict, RouteVerdict, SubjectVerdict
from evidence_site.model.words import cut
from evidence_site.render.site.addresses import Link, Links, folder_of_spec, folder_of_test, page_of
from evidence_site.render.site.chips import chip_of
from evidence_site.render.site.views import (
    PREVIEW_LENGTH,
    CaseView,
    ChangedFile,
    CoveredFile,
    Row,
    Segment,
    Some,
    alike_together,
    bar_of,
    some,
)
from evidence_site.render.site.wording import KINDS

_LISTED_SENTENCE_CHARACTERS = 300
_LISTED_ERROR_CHARACTERS = 200
_NAMED_PART = re.compile("(?:::|#).*")


class Contents:
    def __init__(self, data: SiteData, *, is_component: bool = False) -> None:
        self.data, self.assessment, self.evidence = data, data.assessment, data.assessment.evidence
        self.claims, self.subjects = self.assessment.claims, self.evidence.subjects
        self.links = Links(data.website, data.run_words)
        tests = () if is_component else self.assessment.tests
        self.test_folders = {test.key: folder_of_test(test.key) for test in tests if test.named or test.execution}
        self.looks = {claim.id: chip_of(claim) for claim in self.claims.values()}
        self._components = {name: Contents(inner, is_component=True) for name, inner in data.components.items()}
        self._is_component, self._uncommitted, self._deleted = (
            is_component,
            {*self.assessment.uncommitted},
            {*data.deleted},
        )

    def home_of(self, claim_id: str) -> tuple["Contents", str]:
        """The contents of the repository that declares a claim, and its id there."""
        name, _, inner = claim_id.partition(COMPONENT_MARK)
        return self._components[name].home_of(inner) if inner and name in self._components else (self, claim_id)

    @cached_property
    def evidence_json(self) -> bytes:
        return self.evidence.to_json(compact=True).encode()

    @cached_property
    def history(self) -> History | None:
        return History(self.data.archived) if self.data.archived else None

    @cached_property
    def quoted_at(self) -> dict[str, Link]:
        """By claim, the first sentence that it quotes on a specification's page."""
        return {
            claim: Link(spec.path, f"{page_of(folder_of_spec(spec.path))}#sentence-{promise.sentence}")
            for spec in self.assessment.specs
            if spec.path in self.data.documents
            for promise in sorted([*spec.requirements, *spec.quoted], key=lambda one: -(one.sentence or 0))
            for claim in promise.claims
        }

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
            flags=look.flags
            if claim.status in (GUARANTEED, *look.reasons, *look.remarks)
            else (claim.status, *look.flags),
        )

    def row(self, key: str, *, with_kind: bool = False) -> Row:
        """For a subject's key. One that resolves to nothing has no state of its own."""
        subject = self.subjects.get(key)
        if subject is None:
            return self.claim_rows.get(key.removeprefix("claim:")) or Row(key, key, None, None)
        owner = self.subjects[subject.alias_of] if subject.alias_of else subject
        flags = filter(None, (KINDS[subject.kind].one if with_kind else "", subject.status, subject.rule_state))
        title = cut(subject.title or subject.id, _LISTED_SENTENCE_CHARACTERS)
        href = page_of(page_folder(owner.kind, owner.id) or "")
        return Row(subject.id, title, href, chip_of(subject), tuple(flags))

    def bar(self, subject: SubjectVerdict) -> list[Segment]:
        return bar_of(totals_by_word(part.verdict for part in (*subject.members, *subject.routes)))

    def explained(self, claim_id: str) -> Row:
        """With the reason for its state, and the error that its test ended in."""
        claim, home = self.claims[claim_id], self.home_of(claim_id)[0]
        cases = (case for route in claim.routes for case in home.cases_of(route)[:1])
        error = next((case.error for case in cases if case.result.outcome.failed and case.error), "")
        return replace(self.claim_rows[claim_id], detail=claim.reason, error=cut(error, _LISTED_ERROR_CHARACTERS))

    @cached_property
    def verdict_totals(self) -> dict[Word, int]:
        """How many claims have each verdict, with those of components. `unconfirmed` is left out if none has it."""
        totals = totals_by_word(claim.verdict for claim in self.claims.values())
        return {word: number for word, number in totals.items() if number or word is not Word.UNCONFIRMED}

    @cached_property
    def guarantees(self) -> list[ClaimVerdict]:
        return [claim for claim in self.evidence.report.claims if claim.guaranteed]

    @cached_property
    def needing_attention(self) -> list[str]:
        """Failures first, then passes that show nothing, then proof that has lapsed, then proof that never was."""
        listed = [claim for claim in self.guarantees if not claim.supported]
        listed.sort(key=lambda claim: (claim.state is not State.FAILING, claim.state.weakness))
        return [claim.id for claim in listed]

    @cached_property
    def expiring(self) -> list[Row]:
        """Supported guarantees that will need attention after a day, the earliest first."""
        rows = (self.claim_rows[claim.id] for claim in self.guarantees if claim.supported and claim.expires)
        return sorted(rows, key=lambda row: self.looks[row.id].expires)

    @cached_property
    def expires(self) -> str:
        """The last day on which what is said of the guarantees as a whole holds."""
        return self.looks[self.expiring[0].id].expires if self.expiring else ""

    @cached_property
    def others_failing(self) -> list[str]:
        failing = (claim for claim in self.evidence.report.claims if claim.state is State.FAILING)
        return [claim.id for claim in failing if not claim.guaranteed]

    # Subjects

    @cached_property
    def keys_by_kind(self) -> dict[Kind, list[str]]:
        """The kinds other than claims that have pages here."""
        kinds = (kind for kind in KINDS if kind not in (Kind.CLAIM, Kind.MCP))
        found = {kind: [key for key, subject in self.subjects.items() if subject.kind is kind] for kind in kinds}
        return {kind: keys for kind, keys in found.items() if keys}

    @property
    def subjects_with_pages(self) -> list[SubjectVerdict]:
        return [self.subjects[key] for keys in self.keys_by_kind.values() for key in keys]

    def part_of(self, *keys: str) -> Some[Row]:
        wholes = dict.fromkeys(whole for key in keys for whole in self.assessment.part_of.get(key, ()))
        listed = [whole for whole in wholes if whole not in keys]
        return some([self.row(whole, with_kind=True) for whole in listed], 5 * PREVIEW_LENGTH)

    @cached_property
    def _routes(self) -> list[tuple[str, RouteVerdict]]:
        """Each with the key of the claim or other subject that has it."""
        of_claims = ((Kind.CLAIM.key(c.id), route) for c in self.evidence.report.claims for route in c.routes)
        return [*of_claims, *((key, route) for key, subject in self.subjects.items() for route in subject.routes)]

    @cached_property
    def subjects_by_test(self) -> dict[TestKey, dict[str, None]]:
        """A file's entry holds what names its cases too."""
        naming: dict[TestKey, dict[str, None]] = defaultdict(dict)
        for subject, route in self._routes:
            if key := route.test_key:
                naming[key][subject] = naming[TestKey(key.runner, key.path)][subject] = None
        return naming

    # Tests and their cases

    def test_page(self, key: TestKey | None) -> str | None:
        """The folder's name needs no quoting."""
        return f"{self.test_folders[key]}/index.html" if key in self.test_folders else None

    @cached_property
    def run_rows(self) -> dict[str, Execution]:
        return {row.test: row for row in self.data.run.rows} if self.data.run else {}

    def cases(self, execution: Execution | None) -> list[CaseView]:
        """Failures first. A run's cases say nothing about an execution from another run."""
        if execution is None or execution.test not in self.data.cases:
            return []
        in_run = self.run_rows.get(execution.test)
        is_of_run = self.data.run is None or in_run is execution or in_run == execution
        return alike_together(self.data.cases[execution.test]) if is_of_run else []

    def cases_of(self, route: RouteVerdict) -> list[CaseView]:
        return self.cases(route.capped_by or route.execution)

    # What changed

    def changes(self, paths: Iterable[str], observed: Collection[str] = ()) -> list[ChangedFile]:
        return [
            ChangedFile(
                self.links.file(path),
                not self._uncommitted.isdisjoint([path, _NAMED_PART.sub("", path)]),
                path in observed,
                path in self._deleted,
            )
            for path in paths
        ]

    @cached_property
    def commits_with_listed_changes(self) -> dict[str, None]:
        """Those of runs whose verdicts any of the changes may have cost something."""
        commits = (r.execution.commit for _, r in self._routes if r.execution and r.changed_total and not r.current)
        return dict.fromkeys(
            commit for commit in commits if commit in self.assessment.changed_since and not self._is_component
        )

    # Coverage

    @cached_property
    def _covered(self) -> PathSet:
        return PathSet(self.evidence.coverage.files if self.evidence.coverage else ())

    def coverage_of(self, patterns: Iterable[str]) -> Some[CoveredFile] | None:
        coverage = self.evidence.coverage
        if coverage is None or self._is_component:
            return None
        files = (path for pattern in patterns for path in self._covered.matching(split_test(pattern)[0]))
        paths = some(list(dict.fromkeys(files)))
        return Some([CoveredFile(self.links.file(path), coverage.files[path]) for path in paths.shown], paths.more)
