"""Finds the stored mutation-testing result that still holds for a claim, by comparing digests of its code."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property

from evidence_site.assess.sources import sources_among
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.edits import Edits
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import symbols_in
from evidence_site.model.base import short_digest
from evidence_site.model.claims import Claim
from evidence_site.model.paths import CASE_MARK, PathSet
from evidence_site.model.strength import CHALLENGES_PATH, Challenge, Challenges, Strength, StrengthKind
from evidence_site.project.challenges import parse_challenges
from evidence_site.project.change_detection import normalised_code
from evidence_site.project.outlines import has_outline
from evidence_site.project.outlines.python import Python

_HOLLOW_FIRST = (StrengthKind.MISSES, StrengthKind.HOLLOW, StrengthKind.NOTICES, StrengthKind.UNCHALLENGED)

# No test runs a document. One that a test reads is in its reach.
_PROSE = re.compile(r".*\.(?:md|markdown|rst)|(?:.*/)?(?:licen[cs]e|copying|notice)(?:-[\w.-]+?)??(?:\.txt)?", re.I)

_SPECIAL = re.compile(r"(?<!__init)__$")


class Strengths:
    """Looks up how well each claim's tests notice mutants, in the results that `challenge` stored."""

    def __init__(
        self, declared: Declarations, edits: Edits, *, at_head: bool = False, carried: Iterable[Challenges] = ()
    ) -> None:
        """Load the repository's mutation-testing results. `carried` are results from elsewhere, such as a CI artifact,
        which count as well.
        """
        checkout = self._checkout = edits.checkout
        self._declared, self._own_files, self._at_head = declared, edits.own_files, at_head
        self._snapshot = checkout.committed if at_head else checkout
        self._inputs = Inputs(self._snapshot)
        own = parse_challenges(self._snapshot.read(CHALLENGES_PATH), CHALLENGES_PATH)
        self.stored = Challenges.merged([own, *carried])
        self._digests = cache(lambda of, scope, unwatched: of(self.stored.scopes[scope], unwatched))
        self._code_digest_of_file = cache(self._code_digest)
        self._by_question: dict[str, list[Challenge]] = defaultdict(list)
        self._by_claim: dict[str, list[Challenge]] = defaultdict(list)
        for result in self.stored.results:
            self._by_question[result.asked].append(result)
            self._by_claim[result.claim].append(result)

    def asked_by(self, claim: Claim) -> str:
        """Return a digest of the claim's tests, implementation and listed mutants, under which its mutation-testing
        results are stored.

        The id and the wording are not in it, so that renaming or rewording a claim keeps its result.
        """
        tests = sorted(self._declared.tests_of(claim.id))
        asked = [*map(tuple, tests)], claim.implementation, [(b.file, b.replace, b.with_) for b in claim.breaks]
        return short_digest(ascii(asked).encode())

    def of(self, claim: Claim) -> Strength:
        """Return how well a claim's tests catch mutants. The rating is `unchallenged`, with the reason, if no stored
        result is up to date.
        """
        result = self.result_for(claim)
        if result and (claim.challenge or result.strength.kind is StrengthKind.HOLLOW):
            return result.strength
        if not claim.challenge:
            return Strength.unchallenged("It is left out by `challenge: false`.")
        if claim.id in self._by_claim:
            return Strength.unchallenged("Its tests, their code or its `breaks` changed since it was last challenged.")
        return Strength.unchallenged("It has not been challenged.")

    def result_for(self, claim: Claim) -> Challenge | None:
        """Return the worst stored mutation-testing result that is still up to date for the claim, or None."""
        if not self.stored.results:
            return None
        asked = self._by_question.get(self.asked_by(claim), [])
        holding = [*filter(self.is_fresh, asked)]
        # A fresh result disproves an older `hollow`. Nothing else does, and least of all an edit of the test.
        if all(result.strength.kind is StrengthKind.UNCHALLENGED for result in holding):
            earlier = (*asked, *self._by_claim.get(claim.id, ()))
            holding += (result for result in earlier if result.strength.kind is StrengthKind.HOLLOW)
        return min(
            holding, key=lambda one: (_HOLLOW_FIRST.index(one.strength.kind), one.strength.left_out), default=None
        )

    def is_fresh(self, result: Challenge) -> bool:
        """Return whether the code, tests and data on which a mutation-testing result depends are unchanged since it was
        made.
        """
        if result.scope not in self.stored.scopes:
            return False
        unwatched = result.unwatched or ()
        if self._digests(self.content_of, result.scope, unwatched) == result.content:
            return True
        if result.essence is None:
            # It may be of a runner that had no `sources` then.
            return bool(self._digests(self.content_of, result.scope, ()) == result.content)
        return bool(self._digests(self.code_digest_of, result.scope, unwatched) == result.essence)

    def content_of(self, scope: Sequence[str], unwatched: Collection[str] = ()) -> str:
        """Return a digest of the exact content of the files in `scope`, on which a mutation-testing result depends.

        It is made from git's hashes and reads no file, so it is compared first. All sources of the `unwatched` runners,
        whose tests could not be traced, count too.
        """
        named = [(path, self._content_id(path)) for path in sorted(self._parts(scope, unwatched))]
        return short_digest(ascii(named + self._listings(scope)).encode())

    def code_digest_of(self, scope: Sequence[str], unwatched: Collection[str] = ()) -> str:
        """Return a digest of the code in `scope`, on which a mutation-testing result depends, ignoring comments, layout
        and functions that did not run.
        """
        parts = [
            (path, self._code_digest_of_file(path, ran)) for path, ran in sorted(self._parts(scope, unwatched).items())
        ]
        return short_digest(ascii(parts + self._listings(scope)).encode())

    def _parts(self, scope: Sequence[str], unwatched: Collection[str]) -> dict[str, str | None]:
        """Map each file on which a mutation-testing result depends to the names of its functions that ran, or to None
        if the whole file counts.
        """
        split = [entry.partition(CASE_MARK) for entry in scope if not entry.endswith("/")]
        whole = self._inputs.touched((path for path, mark, _ in split if not mark), self._files)
        for runner in (runner for runner in self._declared.runners if runner.name in unwatched):
            sources = sources_among(self._files, self._declared.config, runner, self._inputs)
            whole += (path for path in sources if not _PROSE.fullmatch(path))
        return {path: ran for path, mark, ran in split if mark} | dict.fromkeys(whole)

    def _listings(self, scope: Sequence[str]) -> list[tuple[str, str | None]]:
        """Return each folder on which a mutation-testing result depends, with the names of the files and folders in
        it.
        """
        folders = (entry for entry in scope if entry.endswith("/"))
        inside = ((f, {path[len(f) :].partition("/")[0] for path in self._files.within(f[:-1])}) for f in folders)
        return [(folder, "/".join(sorted(names))) for folder, names in inside]

    def _code_digest(self, path: str, ran: str | None) -> str | None:
        """Return a digest of one file's code, without the functions that are not named in `ran`."""
        source = self._snapshot.read(path) if has_outline(path) and path not in self._snapshot.links else None
        if source is None:
            return self._content_id(path)
        symbols = None if ran is None else symbols_in(path, source)
        # Python calls a special method for its being there.
        functions = (f for f in (symbols.functions if symbols else ()) if not _SPECIAL.search(f.name))
        idle = [function.whole for function in functions if function.name not in (ran or "").split()]
        if not symbols or path.endswith("__init__.py"):
            return short_digest(normalised_code(path, source, idle))
        # An import counts only if what ran uses its name.
        imports = [*Python(path, symbols.source).imports()]
        code = normalised_code(path, source, [*idle, *(span for span, _, _ in imports)])
        used = {name.decode(errors="replace") for name in re.findall(rb"\w+", code)} | {"*", *(ran or "").split()}
        return short_digest(code + ascii(sorted(meant for _, name, meant in imports if name in used)).encode())

    @cached_property
    def _files(self) -> PathSet:
        files = self._snapshot.files
        return files.without(self._declared.config.bookkeeping_among(files) | self._own_files)

    @cached_property
    def _edited(self) -> dict[str, str]:
        """Git's hash of each file that differs from HEAD, so that committing the file changes no digest."""
        checkout = self._checkout
        changed = () if self._at_head else (path for path in checkout.changes if path in self._files)
        regular = [path for path in changed if (checkout.root / path).is_file() and path not in checkout.links]
        return checkout.git.hash_files(regular)

    def _content_id(self, path: str) -> str | None:
        """Return a string that identifies a file's content: git's hash of it, or a link's target."""
        entry = self._checkout.committed.entries.get(path)
        named = self._snapshot.links.get(path) or self._edited.get(path) or (entry and entry.blob)
        return named or self._snapshot.digest(path)
