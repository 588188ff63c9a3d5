"""Planned claims, drawn from the project's own tests for its maintainer to reword."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heapreplace
from itertools import islice
from pathlib import Path

from evidence_site.adopt.detecting import ProjectFiles, unused_name
from evidence_site.adopt.sentences import Wording, wording_of, words_of
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.errors import Refused, UnknownId
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import CASE_MARK, is_glob, is_within, join_test, split_test
from evidence_site.project.checkout import Snapshot
from evidence_site.runners.api import NESTING, outline_at
from evidence_site.runners.registry import Runners
from evidence_site.runners.runner import Runner, stem_of

FEW_DRAFTS = 3
TOO_FEW = "Few tests say in their own words what is promised, so start from the documents: evidence-site draft {}"
_FILES_READ_AT_FIRST = 50
_ID_WORDS = 7
_LAST_RESORT = 100
_GROUP_MARK = re.compile(f"{NESTING}|{CASE_MARK}")


@dataclass(frozen=True)
class Draft:
    key: TestKey
    wording: Wording

    @property
    def test(self) -> str:
        return join_test(self.key.path, self.key.case)

    def less_fit(self) -> "Draft":
        """For one that is only taken when there is no other."""
        return Draft(self.key, self.wording._replace(score=self.wording.score - _LAST_RESORT))

    def id_besides(self, taken: Collection[str]) -> str:
        return unused_name(" ".join(self.wording.words[:_ID_WORDS]), taken)


def first_drafts(runners: Runners, sources: Snapshot) -> dict[str, Draft]:
    """Those of `init`, by id. The best of each runner comes first, so that the first `run` starts them all."""
    paths = ((r, path) for r in runners for path in islice(nameable_files(r, runners), _FILES_READ_AT_FIRST))
    found = (draft_of(TestKey(r.name, path, case), sources) for r, path in paths for case in cases_in(r, path, sources))
    drafts: dict[str, Draft] = {}
    for draft in islice(best_spread(draft for draft in found if draft.wording.is_sentence), FEW_DRAFTS):
        drafts[draft.id_besides(drafts)] = draft
    return drafts


def nameable_files(runner: Runner, runners: Runners) -> Iterator[str]:
    own = (path for path in runners.files_of(runner) if sum(other.owns(path) for other in runners) == 1)
    return (path for path in own if _can_be_typed(path) and not is_glob(path) and CASE_MARK not in path)


def cases_in(runner: Runner, path: str, sources: Snapshot) -> list[str]:
    """Those that the source spells out, and does not mark as skipped."""
    try:
        declared = runner.preset.declared(runner, path, sources) or ()
    except Refused:
        return []
    return [
        case.name for case in declared if case.name and case.at_least and not case.spelled and _can_be_typed(case.name)
    ]


def _can_be_typed(name: str) -> bool:
    return name.isprintable() and name == name.strip() and "\\" not in name


def unnamed_tests(workspace: Workspace, places: Sequence[str]) -> list[TestKey]:
    """In these folders, files, groups and cases, or anywhere. A file is one test only where it names no case."""
    runners, sources = workspace.runners, ProjectFiles(workspace.checkout)
    wanted = {place: _place(workspace, place) for place in places}
    keys: dict[TestKey, None] = {}
    found: set[str] = set()
    for runner in runners:
        for path in filter(sources.files.__contains__, nameable_files(runner, runners)):
            here = {place: case for place, (folder, case) in wanted.items() if is_within(path, folder)}
            if places and not here:
                continue
            for case in cases_in(runner, path, workspace.checkout) or _whole_file(runner, path, workspace.checkout):
                names = {"", *runner.preset.names_for(path, case)}
                fitting = {place for place, typed in here.items() if typed in names}
                found |= fitting
                key = TestKey(runner.name, path, case)
                if (fitting or not places) and not workspace.routes_covering(key):
                    keys[key] = None
    for place in (place for place in places if place not in found):
        path = wanted[place][0]
        owner = runners.owner(path) if path in sources.files else None
        known = [join_test(path, case) for case in cases_in(owner, path, sources)] if owner else []
        raise UnknownId("test or folder of tests", place, known or [p for r in runners for p in runners.files_of(r)])
    return list(keys)


def _whole_file(runner: Runner, path: str, sources: Snapshot) -> list[str]:
    """Not one whose source shows that it holds only helpers."""
    outline = runner.preset.outline(path, sources)
    return [] if outline and outline.parsed and not outline.tests else [""]


def _place(workspace: Workspace, typed: str) -> tuple[str, str]:
    """A path from the current folder or from the root, or a test's identity."""
    path, case = split_test(typed)
    runner, _, rest = path.partition(":")
    path = rest if runner in workspace.runners.by_name and rest else path
    path = path.replace("\\", "/")
    from_here = workspace.checkout.relative(Path(path)) if Path(path).exists() else None
    return from_here or posixpath.normpath(path), case


def draft_of(key: TestKey, sources: Snapshot) -> Draft:
    outline = outline_at(key.path, sources)
    declared = next(iter(outline.by_name.get(key.case, ())), None) if outline else None
    titles = [title.text for title in declared.titles] if declared else _GROUP_MARK.split(key.case)
    stem = stem_of(key.path).partition(".")[0]
    if stem in ("mod", "lib", "index", "__init__") or not words_of(stem):
        stem = posixpath.basename(posixpath.dirname(key.path))
    return Draft(key, wording_of(titles, declared.docstring if declared else "", stem))


def best_spread(drafts: Iterable[Draft]) -> Iterator[Draft]:
    """The best worded first, less a handicap for each that was taken from the same group, file or folder."""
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


def first_document(workspace: Workspace) -> str:
    return next(iter(workspace.spec_paths()), "README.md")
