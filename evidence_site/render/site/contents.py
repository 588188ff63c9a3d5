"""Indexes the site's data once, so that rendering a page takes the same time however many claims there are."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from evidence_site.model.claims import COMPONENT_MARK, GUARANTEED
from evidence_site.model.history import History
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.paths import PathSet, split_test
from evidence_site.model.site_data import SiteData, Website
from evidence_site.model.states import State, totals_by_word
from evidence_site.model.subjects import Kind, page_folder
from evidence_site.model.verdicts import ClaimVerdict, RouteVerdict, SubjectVerdict
from evidence_site.model.words import cut
from evidence_site.render.site.addresses import (
    Link,
    Links,
    folder_of_component,
    folder_of_spec,
    folder_of_test,
    page_of,
)
from evidence_site.render.site.chips import chip_of
from evidence_site.render.site.views import (
    PREVIEW_LENGTH,
    CaseView,
    ChangedFile,
    CoveredFile,
    Row,
    Segment,
    Tally,
    Truncated,
    bar_of,
    grouped_cases,
    tally_of,
    truncated,
)
from evidence_site.render.site.wording import KINDS

_LISTED_SENTENCE_CHARACTERS = 300
_LISTED_ERROR_CHARACTERS = 200
_NAMED_PART = re.compile("(?:::|#).*")


class Contents:
    """Look-up tables over one repository's site data, which all the pages share."""

    def __init__(self, data: SiteData, *, is_component: bool = False) -> None:
        self.data, self.assessment, self.evidence = data, data.assessment, data.assessment.evidence
        self.claims, self.subjects = self.assessment.claims, self.evidence.subjects
        self.links = Links(data.website, data.run_words)
        tests = () if is_component else self.assessment.tests
        self.test_folders = {test.key: folder_of_test(test.key) for test in tests if test.named or test.execution}
        self.chips = {claim.id: chip_of(claim) for claim in self.claims.values()}
        self._components = {name: Contents(inner, is_component=True) for name, inner in data.components.items()}
        self._is_component, self._uncommitted, self._deleted = (
            is_component,
            {*self.assessment.uncommitted},
            {*data.deleted},
        )

    def owner_of(self, claim_id: str) -> tuple["Contents", str]:
        """Find the repository that declares a claim, which may be an included one. Return that repository's site data,
        and the claim's id there.
        """
        name, _, inner = claim_id.partition(COMPONENT_MARK)
        return self._components[name].owner_of(inner) if inner and name in self._components else (self, claim_id)

    def links_of(self, component: str) -> Links:
        """Return the maker of links to an included repository's files and commits. The links have only text if its host
        is not known.
        """
        return self._components[component].links if component in self._components else Links(Website(), {})

    @cached_property
    def evidence_json(self) -> bytes:
        return self.evidence.to_json(compact=True).encode()

    @cached_property
    def history(self) -> History | None:
        """The past CI runs, or None if the repository has no archive."""
        return History(self.data.archived) if self.data.archived else None

    @cached_property
    def quoted_at(self) -> dict[str, Link]:
        """For each claim that quotes a specification, a link to the first quoted sentence on that document's page."""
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
        """Each claim, prepared as one line of a list on a page, by id."""
        return {claim.id: self._claim_row(claim) for claim in self.claims.values()}

    def _claim_row(self, claim: ClaimVerdict) -> Row:
        look = self.chips[claim.id]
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
        """Return the line that a list shows for the claim, feature or rule with a key such as `feature:login`. An
        unknown key's line has no verdict or link.
        """
        subject = self.subjects.get(key)
        if subject is None:
            return self.claim_rows.get(key.removeprefix("claim:")) or Row(key, key, None, None)
        owner = self.subjects[subject.alias_of] if subject.alias_of else subject
        flags = filter(None, (KINDS[subject.kind].one if with_kind else "", subject.status, subject.rule_state))
        title = cut(subject.title or subject.id, _LISTED_SENTENCE_CHARACTERS)
        href = page_of(page_folder(owner.kind, owner.id) or "")
        return Row(subject.id, title, href, chip_of(subject), tuple(flags))

    def bar(self, subject: SubjectVerdict) -> list[Segment]:
        """Return the segments of the bar chart that shows the verdicts of the parts of a feature, rule or other
        group.
        """
        return bar_of(totals_by_word(part.verdict for part in (*subject.members, *subject.routes)))

    def explained(self, claim_id: str) -> Row:
        """Return the line that a list shows for a claim, with the reason for its verdict, and its test's error if it
        failed.
        """
        claim, home = self.claims[claim_id], self.owner_of(claim_id)[0]
        cases = (case for route in claim.routes for case in home.cases_of(route)[:1])
        error = next((case.error for case in cases if case.result.outcome.failed and case.error), "")
        return replace(self.claim_rows[claim_id], detail=claim.reason, error=cut(error, _LISTED_ERROR_CHARACTERS))

    @cached_property
    def counted_claims(self) -> dict[str, ClaimVerdict]:
        """The claims in the site's totals and lists: the repository's own, and those of included repositories that its
        guarantees depend on.
        """
        report = self.evidence.report
        return {claim.id: claim for claim in (*report.claims, *report.component_claims_relied_on)}

    @cached_property
    def counted_rows(self) -> list[Row]:
        return [self.claim_rows[claim_id] for claim_id in self.counted_claims]

    @cached_property
    def tally(self) -> Tally:
        """How many of the claims in the site's totals have each verdict."""
        return tally_of([*self.counted_claims.values()])

    @cached_property
    def unclaimed_failures(self) -> list[Link]:
        """Each failing test that no claim names, with a link to the page that shows it."""
        pages = {self.assessment.tests_by_key[key].identity: self.test_page(key) for key in self.test_folders}
        pages |= {f"{name}: ": page_of(folder_of_component(name)) for name in self.data.component_facts}
        return [
            Link(name, pages.get(name) or pages.get(split_test(name)[0]) or pages.get(name.partition(" ")[0] + " "))
            for name in self.evidence.report.unclaimed_failures
        ]

    @cached_property
    def guarantees(self) -> list[ClaimVerdict]:
        return [claim for claim in self.evidence.report.claims if claim.guaranteed]

    @cached_property
    def needing_attention(self) -> list[str]:
        """The ids of the unsupported guarantees: failing ones first, then unconfirmed, stale and untested."""
        listed = [claim for claim in self.guarantees if not claim.supported]
        listed.sort(key=lambda claim: (claim.state is not State.FAILING, claim.state.weakness))
        return [claim.id for claim in listed]

    @cached_property
    def expiring(self) -> list[Row]:
        """The list lines for the supported guarantees that rest on a manual test whose sign-off will expire, the
        earliest first.
        """
        rows = (self.claim_rows[claim.id] for claim in self.guarantees if claim.supported and claim.expires)
        return sorted(rows, key=lambda row: self.chips[row.id].expires)

    @cached_property
    def expires(self) -> str:
        """The last day before any supported guarantee expires, or "" if none will."""
        return self.chips[self.expiring[0].id].expires if self.expiring else ""

    @cached_property
    def others_failing(self) -> list[str]:
        """The ids of the failing claims that are not guarantees."""
        failing = (claim for claim in self.evidence.report.claims if claim.state is State.FAILING)
        return [claim.id for claim in failing if not claim.guaranteed]

    # Subjects

    @cached_property
    def keys_by_kind(self) -> dict[Kind, list[str]]:
        """The keys of the features, rules, commands and the like that have pages of their own, grouped by kind."""
        kinds = (kind for kind in KINDS if kind not in (Kind.CLAIM, Kind.MCP))
        found = {kind: [key for key, subject in self.subjects.items() if subject.kind is kind] for kind in kinds}
        return {kind: keys for kind, keys in found.items() if keys}

    @property
    def subjects_with_pages(self) -> list[SubjectVerdict]:
        return [self.subjects[key] for keys in self.keys_by_kind.values() for key in keys]

    def part_of(self, *keys: str) -> Truncated[Row]:
        """Return a list line for each feature or other group that contains a claim, rule or the like with one of the
        given keys.
        """
        wholes = dict.fromkeys(whole for key in keys for whole in self.assessment.part_of.get(key, ()))
        listed = [whole for whole in wholes if whole not in keys]
        return truncated([self.row(whole, with_kind=True) for whole in listed], 5 * PREVIEW_LENGTH)

    @cached_property
    def _routes(self) -> list[tuple[str, RouteVerdict]]:
        """The verdict on each use of a test, paired with the key of the claim, rule or command that uses it."""
        of_claims = ((Kind.CLAIM.key(c.id), route) for c in self.evidence.report.claims for route in c.routes)
        return [*of_claims, *((key, route) for key, subject in self.subjects.items() for route in subject.routes)]

    @cached_property
    def subjects_by_test(self) -> dict[TestKey, dict[str, None]]:
        """For each test, the keys of the claims, rules and commands that name it. A test file also gets the keys of its
        cases.
        """
        naming: dict[TestKey, dict[str, None]] = defaultdict(dict)
        for subject, route in self._routes:
            if key := route.test_key:
                naming[key][subject] = naming[TestKey(key.runner, key.path)][subject] = None
        return naming

    # Tests and their cases

    def test_page(self, key: TestKey | None) -> str | None:
        """Return the URL of a test's page from the site's root, or None if it has no page."""
        return f"{self.test_folders[key]}/index.html" if key in self.test_folders else None

    @cached_property
    def run_rows(self) -> dict[str, Execution]:
        """The results of the published CI run, by test."""
        return {row.test: row for row in self.data.run.rows} if self.data.run else {}

    def cases(self, execution: Execution | None) -> list[CaseView]:
        """Return the cases of one run of a test, failures first. They are known only for the published run."""
        if execution is None or execution.test not in self.data.cases:
            return []
        in_run = self.run_rows.get(execution.test)
        is_of_run = self.data.run is None or in_run is execution or in_run == execution
        return self._cases_by_test[execution.test] if is_of_run else []

    @cached_property
    def _cases_by_test(self) -> dict[str, list[CaseView]]:
        return {test: grouped_cases(cases) for test, cases in self.data.cases.items()}

    def cases_of(self, route: RouteVerdict) -> list[CaseView]:
        """Return the individual cases of the run that decided this test's verdict."""
        return self.cases(route.capped_by or route.execution)

    # What changed

    def changes(self, paths: Iterable[str], observed: Collection[str] = ()) -> list[ChangedFile]:
        """Return a link and labels for each changed file. `observed` are those that the test used though no claim names
        them.
        """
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
        """The commits that get a page which lists the files changed since, because a test that last ran at that commit
        needs another run.
        """
        commits = (r.execution.commit for _, r in self._routes if r.execution and r.changed_total and not r.current)
        return dict.fromkeys(
            commit for commit in commits if commit in self.assessment.changed_since and not self._is_component
        )

    # Coverage

    @cached_property
    def _covered(self) -> PathSet:
        return PathSet(self.evidence.coverage.files if self.evidence.coverage else ())

    def coverage_of(self, patterns: Iterable[str]) -> Truncated[CoveredFile] | None:
        """Return the code coverage of the files that match these patterns, or None if coverage was not measured."""
        coverage = self.evidence.coverage
        if coverage is None or self._is_component:
            return None
        files = (path for pattern in patterns for path in self._covered.matching(split_test(pattern)[0]))
        paths = truncated(list(dict.fromkeys(files)))
        return Truncated([CoveredFile(self.links.file(path), coverage.files[path]) for path in paths.shown], paths.more)
