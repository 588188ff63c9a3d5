"""Planned claims, drawn from the project's own tests for its maintainer to reword."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from evidence_site.adoption.detecting import unused_name
from evidence_site.adoption.sentences import Wording, wording_of, words_of
from evidence_site.errors import Refused
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import CASE_MARK, is_glob, join_test
from evidence_site.repository.checkout import Snapshot
from evidence_site.runners.api import NESTING, outline_at
from evidence_site.runners.registry import Runners
from evidence_site.runners.runner import Runner, stem_of

_FIRST_DRAFTS = 3
_FILES_READ_AT_FIRST = 50
_ID_WORDS = 7


@dataclass(frozen=True)
class Draft:
    key: TestKey
    wording: Wording

    @property
    def test(self) -> str:
        return join_test(self.key.path, self.key.case)

    def id_besides(self, taken: Collection[str]) -> str:
        return unused_name(" ".join(self.wording.words[:_ID_WORDS]), taken)


def first_drafts(runners: Runners, sources: Snapshot) -> dict[str, Draft]:
    """Those of `init`, by id. Each runner gets one, so that the first `run` starts them all."""
    used = [runner for runner in runners if runners.files_of(runner)]
    drafts: dict[str, Draft] = {}
    for runner in used:
        paths = islice(nameable_files(runner, runners), _FILES_READ_AT_FIRST)
        declared = {path: cases_in(runner, path, sources) for path in paths}
        firsts = [(path, cases[0]) for path, cases in declared.items() if cases] or [(path, "") for path in declared]
        others = [(path, case) for path, cases in declared.items() for case in cases[1:]]
        for path, case in (firsts + others)[: max(_FIRST_DRAFTS // len(used), 1)]:
            words = words_of(case.rpartition(CASE_MARK)[2]) or words_of(stem_of(path)) or ["It", "works"]
            draft = Draft(TestKey(runner.name, path, case), Wording(" ".join(words).capitalize(), words, 0))
            drafts[unused_name(" ".join(words), drafts)] = draft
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


def draft_of(key: TestKey, sources: Snapshot) -> Draft:
    outline = outline_at(key.path, sources)
    declared = next(iter(outline.by_name.get(key.case, ())), None) if outline else None
    if declared:
        titles = [title.text for title in declared.titles]
    else:
        titles = list(filter(None, re.split(f"{NESTING}|{CASE_MARK}", key.case)))
    stem = stem_of(key.path).partition(".")[0]
    if stem in ("mod", "lib", "index", "__init__") or not words_of(stem):
        stem = posixpath.basename(posixpath.dirname(key.path))
    return Draft(key, wording_of(titles, declared.docstring if declared else "", stem))


def best_spread(drafts: Iterable[Draft], limit: int) -> list[Draft]:
    """The best worded, less a handicap for each that is already taken from the same group, file or folder."""
    waiting = sorted(drafts, key=lambda draft: -draft.wording.score)
    taken: Counter[object] = Counter()
    chosen: list[Draft] = []

    def places(draft: Draft) -> dict[object, float]:
        runner, path, case = draft.key
        group = re.split(f"{NESTING}|{CASE_MARK}", case)[:-1]
        opening = tuple(word.lower() for word in draft.wording.words[:2])
        return {(runner, posixpath.dirname(path)): 0.25, path: 1, (path, *group): 0.5, ("opening", *opening): 1}

    handicaps = {draft.key: places(draft) for draft in waiting}

    def worth(draft: Draft) -> tuple[bool, float]:
        handicap = sum(taken[place] * weight for place, weight in handicaps[draft.key].items())
        repeated = 10 * taken["sentence", draft.wording.sentence]
        return not taken["runner", draft.key.runner], draft.wording.score - handicap - repeated

    while waiting and len(chosen) < limit:
        best = waiting.pop(max(range(len(waiting)), key=lambda index: worth(waiting[index])))
        chosen.append(best)
        taken.update([*handicaps[best.key], ("sentence", best.wording.sentence), ("runner", best.key.runner)])
    return chosen
