"""Drafts planned claims for tests that no claim names, for `draft` and `start`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from operator import or_

from evidence_site.adopt.drafts import Draft, best_and_varied, draft_of
from evidence_site.assess.implementations import suggest_implementation
from evidence_site.catalog.editing import EditedFile, Value, save
from evidence_site.catalog.inputs import Inputs
from evidence_site.model.claims import PLANNED
from evidence_site.model.drafted import Drafted, DraftedClaim
from evidence_site.model.ledger import Ledger, TestKey
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.reach import Reach, ReachTable, Unusable
from evidence_site.project.checkout import Checkout
from evidence_site.record.jobs import Job
from evidence_site.record.last_run import LastRun
from evidence_site.runners.registry import Runners

STARTING_CLAIMS = 12
# For each claim that is wanted, this many of the best worded tests are looked up in the run at a time.
_CANDIDATES = 10

# Each runner's traced dependencies, where it has any.
Tables = Mapping[str, ReachTable | None]


@dataclass(frozen=True)
class Drafter:
    """Appends planned claims to the claims file at `path`, each for one of the `unclaimed` tests."""

    checkout: Checkout
    runners: Runners
    inputs: Inputs
    claim_ids: Collection[str]
    path: str
    unclaimed: Sequence[TestKey]

    def draft(self, places: Sequence[str], limit: int, ledger: Ledger | None) -> Drafted:
        """Add planned claims for the tests whose names make the best sentences. Tests whose last recorded run failed
        come last.

        `places` are what the user typed. A test that one of them names is drafted whatever it is called.
        """
        last_run = LastRun.of(self.checkout)
        tables = {runner.name: last_run.table(runner.name) for runner in self.runners}
        rows = ledger.executions if ledger else []
        failed = {row.key._replace(case=case) for row in rows for case in row.failed_cases or ()}
        named = {split_test(place)[1] for place in places} - {""}
        drafts = []
        for key in self.unclaimed:
            draft = draft_of(key, self.checkout)
            if draft.wording.is_sentence or key.case in named or len(self.unclaimed) == len(places):
                drafts.append(draft.as_last_resort() if key in failed else draft)
        return self._save(islice(best_and_varied(drafts), limit), tables)

    def draft_from_run(
        self, jobs: Sequence[Job], wanted: int, passing: Callable[[EditedFile], Collection[TestKey]]
    ) -> Drafted:
        """Add up to `wanted` planned claims for tests that passed in the test runs `jobs`.

        `passing` is given a trial claims file, and returns those of its tests that the jobs prove.
        """
        tables: dict[str, ReachTable] = {}
        for job in jobs:
            with suppress(Unusable):
                tables[job.producer] = ReachTable.unpacked(job.stamp and job.stamp.reach)
        producers = {job.producer for job in jobs}
        drafts = (draft_of(key, self.checkout) for key in self.unclaimed if key.runner in producers)
        ranked = best_and_varied(draft for draft in drafts if draft.wording.is_sentence)
        passed: list[Draft] = []
        while len(passed) < wanted and (candidates := list(islice(ranked, wanted * _CANDIDATES))):
            keys = passing(self._with_drafts(candidates, {})[0])
            passed += (draft for draft in candidates if draft.key in keys)
        # Where the runner sees what tests use, one that uses none of the project's code says little about it.
        useful = (draft for draft in passed if draft.key.runner not in tables or self._implementation(draft, tables))
        return self._save(islice(best_and_varied(useful), wanted), tables)

    def _save(self, drafts: Iterable[Draft], tables: Tables) -> Drafted:
        file, added = self._with_drafts(drafts, tables)
        return Drafted(claims=added, unnamed=len(self.unclaimed) - len(added), written=save(self.checkout, [file]))

    def _with_drafts(self, drafts: Iterable[Draft], tables: Tables) -> tuple[EditedFile, list[DraftedClaim]]:
        """Return the claims file with the proposed claims appended but not yet saved, and the claims that they
        became.
        """
        file, added = EditedFile(self.checkout, self.path), []
        taken = {claim_id.casefold() for claim_id in self.claim_ids}
        for draft in sorted(drafts, key=lambda draft: draft.key[:2]):
            claim_id, sentence = draft.unused_id(taken), draft.wording.sentence
            code = self._implementation(draft, tables)
            taken.add(claim_id)
            added.append(DraftedClaim(id=claim_id, claim=sentence, test=draft.test, implementation=code))
            entry: dict[str, Value] = {"id": claim_id, "claim": sentence}
            if code:
                entry["implementation"] = code[0] if len(code) == 1 else code
            file.append("claims", entry | {"test": draft.test, "status": PLANNED})
        return file, added

    def _implementation(self, draft: Draft, tables: Tables) -> list[str]:
        """Suggest the code that a proposed claim is about, from the files and functions that its test was traced to
        use.
        """
        return traced_implementation(draft.key, tables.get(draft.key.runner), self.runners, self.inputs)


def traced_implementation(test: TestKey, table: ReachTable | None, runners: Runners, inputs: Inputs) -> list[str]:
    """Suggest a claim's `implementation` from what its test was traced to use. It is empty without such a trace."""
    preset = runners.by_name[test.runner].preset
    case = preset.outer_test(test.case)
    reach = _reach(table, test.path, case, preset.separators) if table else None
    if not reach:
        return []
    # The run may be older than a rename.
    return list(filter(inputs.exists, suggest_implementation(runners, join_test(test.path, case), reach)))


def _reach(table: ReachTable, path: str, case: str, separators: Sequence[str]) -> Reach | None:
    """Return the files and functions that a test was traced to use, joining those of its parameters and subtests."""
    whole = join_test(path, case)
    below = tuple(whole + separator for separator in separators)
    parts = [bits for test, bits in table.tests.items() if test == whole or test.startswith(below)]
    return Reach(table, reduce(or_, parts)) if parts else table.of_case(path, case)
