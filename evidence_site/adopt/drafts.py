"""Finds the tests that no claim names, and ranks them as candidates for drafted claims."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heapreplace
from itertools import islice
from pathlib import Path

from evidence_site.adopt.detecting import ProjectFiles, unused_name
from evidence_site.adopt.wording import Wording, wording_of, words_of
from evidence_site.model.errors import Refused, UnknownId
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import CASE_MARK, is_glob, is_within, join_test, split_test
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.runners.api import NESTING, outline_at
from evidence_site.runners.registry import Runners
from evidence_site.runners.runner import Runner, stem_of

FEW_DRAFTS = 3
TOO_FEW = "Few of the tests describe a promise, so start from the documents: evidence-site link {}"
_FILES_READ_AT_FIRST = 50
_ID_WORDS = 7
_LAST_RESORT = 100
_GROUP_MARK = re.compile(f"{NESTING}|{CASE_MARK}")


@dataclass(frozen=True)
class Draft:
    """A proposed claim: an existing test, with the sentence that a claim about it would have."""

    key: TestKey
    wording: Wording

    @property
    def test(self) -> str:
        """The test as a claim names it: FILE, or FILE::CASE."""
        return join_test(self.key.path, self.key.case)

    def as_last_resort(self) -> "Draft":
        """Return a copy of this proposed claim with so low a score that it is chosen only when there is no other."""
        return Draft(self.key, self.wording._replace(score=self.wording.score - _LAST_RESORT))

    def unused_id(self, taken: Collection[str]) -> str:
        """Make a claim id from the proposed sentence's first words that is not in `taken`."""
        return unused_name(" ".join(self.wording.words[:_ID_WORDS]), taken)


def first_drafts(runners: Runners, sources: Snapshot) -> dict[str, Draft]:
    """Choose the few proposed claims that `init` writes into a new claims file, keyed by claim id.

    The best of each runner comes first, so that the first `run` starts every runner.
    """
    paths = ((r, path) for r in runners for path in islice(nameable_files(r, runners), _FILES_READ_AT_FIRST))
    found = (draft_of(TestKey(r.name, path, case), sources) for r, path in paths for case in cases_in(r, path, sources))
    drafts: dict[str, Draft] = {}
    for draft in islice(best_and_varied(draft for draft in found if draft.wording.is_sentence), FEW_DRAFTS):
        drafts[draft.unused_id(drafts)] = draft
    return drafts


def nameable_files(runner: Runner, runners: Runners) -> Iterator[str]:
    """Yield the runner's test files that a claim can name: no other runner owns them, and their paths are plain."""
    own = (path for path in runners.files_of(runner) if sum(other.owns(path) for other in runners) == 1)
    return (path for path in own if _can_be_typed(path) and not is_glob(path) and CASE_MARK not in path)


def cases_in(runner: Runner, path: str, sources: Snapshot) -> list[str]:
    """List the test cases that a file's source names literally and does not mark as skipped."""
    try:
        declared = runner.preset.declared(runner, path, sources) or ()
    except Refused:
        return []
    return [
        case.name for case in declared if case.name and case.at_least and not case.spelled and _can_be_typed(case.name)
    ]


def _can_be_typed(name: str) -> bool:
    return name.isprintable() and name == name.strip() and "\\" not in name


def unclaimed_tests(
    checkout: Checkout, runners: Runners, claims_of: Callable[[TestKey], Collection[object]], places: Sequence[str] = ()
) -> list[TestKey]:
    """List the tests that no claim names, within `places` (folders, files, groups or cases) or else in the whole
    repository.

    `claims_of` returns whatever names a test. A file counts as one test only where its source spells out no case.
    """
    sources = ProjectFiles(checkout)
    wanted = {place: parse_place(checkout, runners, place) for place in places}
    keys: dict[TestKey, None] = {}
    unmatched = dict(wanted)
    for runner in runners:
        for path in filter(sources.files.__contains__, nameable_files(runner, runners)):
            here = {place: case for place, (folder, case) in wanted.items() if is_within(path, folder)}
            if places and not here:
                continue
            for case in cases_in(runner, path, checkout) or whole_file_case(runner, path, checkout):
                names = {"", *runner.preset.names_for(path, case)}
                fitting = [place for place, typed in here.items() if typed in names]
                for place in fitting:
                    unmatched.pop(place, None)
                key = TestKey(runner.name, path, case)
                if (fitting or not places) and not claims_of(key):
                    keys[key] = None
    if unmatched:
        place, (path, _) = next(iter(unmatched.items()))
        raise UnknownId("test or folder of tests", place, tests_near(path, runners, sources))
    return list(keys)


def tests_near(path: str, runners: Runners, sources: Snapshot) -> list[str]:
    """List what a mistyped test may have meant: the cases of its file, or else every test file."""
    owner = runners.owner(path) if path in sources.files else None
    cases = [join_test(path, case) for case in cases_in(owner, path, sources)] if owner else []
    return cases or [file for runner in runners for file in runners.files_of(runner)]


def whole_file_case(runner: Runner, path: str, sources: Snapshot) -> list[str]:
    """Return the case name "", which stands for the whole file, unless the file holds only helpers."""
    outline = runner.preset.outline(path, sources)
    return [] if outline and outline.parsed and not outline.tests else [""]


def parse_place(checkout: Checkout, runners: Runners, typed: str) -> tuple[str, str]:
    """Split a command-line argument into a path from the repository's root and a case name.

    It may be a path from the current folder or from the root, and may start with a runner's name.
    """
    path, case = split_test(typed)
    runner, _, rest = path.partition(":")
    path = rest if runner in runners.by_name and rest else path
    path = path.replace("\\", "/")
    from_here = checkout.relative(Path(path)) if Path(path).exists() else None
    return from_here or posixpath.normpath(path), case


def draft_of(key: TestKey, sources: Snapshot) -> Draft:
    """Propose a claim for a test, with a sentence made from the test's docstring, its titles or else its name."""
    outline = outline_at(key.path, sources)
    declared = next(iter(outline.by_name.get(key.case, ())), None) if outline else None
    titles = [title.text for title in declared.titles] if declared else _GROUP_MARK.split(key.case)
    stem = stem_of(key.path).partition(".")[0]
    if stem in ("mod", "lib", "index", "__init__") or not words_of(stem):
        stem = posixpath.basename(posixpath.dirname(key.path))
    return Draft(key, wording_of(titles, declared.docstring if declared else "", stem))


def best_and_varied(drafts: Iterable[Draft]) -> Iterator[Draft]:
    """Yield the proposed claims from the best worded to the worst, holding back those that resemble an earlier one.

    Each test runner gets one claim before any runner gets a second.
    """
    listed, taken = list(drafts), Counter[object]()

    def rank(index: int) -> tuple[bool, float, int]:
        draft = listed[index]
        handicap = sum(taken[trait] * weight for trait, weight in _traits(draft).items())
        return bool(taken[draft.key.runner]), handicap - draft.wording.score, index

    waiting = [rank(index) for index in range(len(listed))]
    heapify(waiting)
    while waiting:
        # A rank only gets worse, so one that is first with its rank of now is the best.
        if (now := rank(waiting[0][-1])) != waiting[0]:
            heapreplace(waiting, now)
            continue
        best = listed[heappop(waiting)[-1]]
        taken.update(_traits(best).keys())
        yield best


def _traits(draft: Draft) -> dict[object, float]:
    """Return what a proposed claim may share with others, such as its test's file, each with the penalty for sharing
    it.
    """
    runner, path, case = draft.key
    return {
        runner: 0,
        ("folder", posixpath.dirname(path)): 0.25,
        ("file", path): 1,
        ("group", path, *_GROUP_MARK.split(case)[:-1]): 0.5,
        ("opening", *(word.lower() for word in draft.wording.words[:3])): 1,
        ("title", _GROUP_MARK.split(case)[-1] or path): 3,
        ("sentence", draft.wording.sentence): 10,
    }


def first_document(spec_paths: Sequence[str]) -> str:
    """Return the document to suggest as a source of new claims: the first specification, or else the README."""
    return spec_paths[0] if spec_paths else "README.md"
