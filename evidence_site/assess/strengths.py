"""Finds, by content, the result of `challenge` that still holds for a claim."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from evidence_site.assess.sources import sources_among
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.base import short_digest
from evidence_site.model.claims import Claim
from evidence_site.model.paths import PathSet
from evidence_site.model.strength import CHALLENGES_PATH, Challenge, Challenges, Strength, StrengthKind
from evidence_site.project.challenges import parse_challenges

_HOLLOW_FIRST = (StrengthKind.MISSES, StrengthKind.HOLLOW, StrengthKind.NOTICES, StrengthKind.UNCHALLENGED)


class Strengths:
    def __init__(self, workspace: Workspace, *, at_head: bool = False, carried: Iterable[Challenges] = ()) -> None:
        """`carried` are results from elsewhere, such as an artifact. They count beside the repository's own."""
        checkout = workspace.checkout
        self._workspace, self._at_head = workspace, at_head
        self._snapshot = checkout.committed if at_head else checkout
        self._inputs = Inputs(self._snapshot)
        own = parse_challenges(self._snapshot.read(CHALLENGES_PATH), CHALLENGES_PATH)
        self.stored = Challenges.merged([own, *carried])
        self._contents: dict[tuple[str, tuple[str, ...]], str] = {}
        self._by_question: dict[str, list[Challenge]] = defaultdict(list)
        for result in self.stored.results:
            self._by_question[result.asked].append(result)
        self._challenged = {result.claim for result in self.stored.results}

    def asked_by(self, claim: Claim) -> str:
        """Renaming or rewording a claim asks nothing new of its tests."""
        tests = sorted({route.key for route in self._workspace.routes[claim.id] if route.key})
        asked = [*map(tuple, tests)], claim.implementation, [(b.file, b.replace, b.with_) for b in claim.breaks]
        return short_digest(ascii(asked).encode())

    def of(self, claim: Claim) -> Strength:
        if not claim.challenge:
            return Strength.unchallenged("It is left out by `challenge: false`.")
        if result := self.result_for(claim):
            return result.strength
        if claim.id in self._challenged:
            return Strength.unchallenged("Its tests, their code or its `breaks` changed since it was last challenged.")
        return Strength.unchallenged("It has not been challenged.")

    def result_for(self, claim: Claim) -> Challenge | None:
        holding = filter(self._holds, self._by_question.get(self.asked_by(claim), ()) if self._by_question else ())
        return min(
            holding, key=lambda one: (_HOLLOW_FIRST.index(one.strength.kind), one.strength.left_out), default=None
        )

    def _holds(self, result: Challenge) -> bool:
        key = scope, unwatched = result.scope, result.unwatched or ()
        if key not in self._contents and scope in self.stored.scopes:
            self._contents[key] = self.content_of(self.stored.scopes[scope], unwatched)
        return self._contents.get(key) == result.content

    def content_of(self, scope: Iterable[str], unwatched: Collection[str] = ()) -> str:
        paths = set(self._inputs.touched(scope, self._files))
        for runner in (runner for runner in self._workspace.runners if runner.name in unwatched):
            paths.update(sources_among(self._files, self._workspace, runner, self._inputs))
        return short_digest(ascii([(path, self._name_of(path)) for path in sorted(paths)]).encode())

    @cached_property
    def _files(self) -> PathSet:
        files, workspace = self._snapshot.files, self._workspace
        return files.without(workspace.bookkeeping_among(files) | workspace.own_files)

    @cached_property
    def _edited(self) -> dict[str, str]:
        """Git's name for the content of each file that differs from HEAD, so that committing it changes nothing."""
        checkout = self._workspace.checkout
        changed = () if self._at_head else (path for path in checkout.changes if path in self._files)
        regular = [path for path in changed if (checkout.root / path).is_file() and path not in checkout.links]
        return checkout.git.hash_files(regular)

    def _name_of(self, path: str) -> str | None:
        entry = self._workspace.checkout.committed.entries.get(path)
        named = self._snapshot.links.get(path) or self._edited.get(path) or (entry and entry.blob)
        return named or self._snapshot.digest(path)
