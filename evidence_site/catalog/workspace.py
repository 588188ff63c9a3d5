"""Opens one repository, and loads its settings, claims, runners and subjects, each when it is first needed."""

import re
import weakref
from collections.abc import Iterable
from contextlib import ExitStack
from copy import copy
from datetime import date
from functools import cache, cached_property
from pathlib import Path

from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.edits import Edits
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.links import ClaimLinks, may_link
from evidence_site.catalog.routes import claim_routes
from evidence_site.catalog.subject_graph import build_subjects
from evidence_site.model.config import SITE_DATA_PATH
from evidence_site.model.errors import Missing, Problem, Problems, Refused
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import PathSet
from evidence_site.model.states import Tree
from evidence_site.model.subjects import Route, Subject, SubjectFinding
from evidence_site.model.text import decode
from evidence_site.model.words import short
from evidence_site.project.checkout import Checkout, Commit, Snapshot
from evidence_site.project.claims import Claims, load_claims
from evidence_site.project.clock import today
from evidence_site.project.config import load_config
from evidence_site.project.documents import is_document
from evidence_site.project.files import SCRATCH_SUFFIX
from evidence_site.project.generated import generated_among
from evidence_site.project.git import SUBMODULE_MODE, Git
from evidence_site.project.git_scratch import checked_out
from evidence_site.project.main_branch import MergeBase, find_merge_base
from evidence_site.project.started import as_written
from evidence_site.runners.covering import CoveringTests
from evidence_site.runners.registry import Runners


def _has_label(text: str) -> bool:
    return "-covers:" in text or "-negative:" in text or may_link(text)


class Workspace:
    """A repository with all that it declares, as of one moment. Open a new one after the checkout has changed."""

    def __init__(self, checkout: Checkout, snapshot: Snapshot | None = None) -> None:
        self.checkout = checkout
        self.snapshot = snapshot or checkout
        self.git = checkout.git
        self.root = checkout.root
        self.config_file = load_config(self.snapshot)
        self.config = self.config_file.config
        self._own_paths = frozenset([SITE_DATA_PATH])
        self._edits = cache(self._measure)
        # By which a sign-off expires.
        self.today = today()

    @classmethod
    def open(cls, folder: Path) -> "Workspace":
        """Open the git repository that contains this folder."""
        return cls(Checkout(Git.discover(folder)))

    def measured_again(self) -> "Workspace":
        """Return a view of the repository with the settings and claims that are loaded already, which reads the working
        tree's state anew.
        """
        return self._unmeasured(Checkout(self.git), self._own_paths)

    def disregarding(self, paths: Iterable[Path]) -> "Workspace":
        """Return a view of the repository in which these untracked outputs do not count as uncommitted changes."""
        return self._unmeasured(self.checkout, self._own_paths | self._inside(paths))

    def as_of(self, day: date) -> "Workspace":
        """Return a view of the repository that takes `day` for today, which decides whether the sign-offs of manual
        tests have expired.
        """
        other = copy(self)
        other.today = day
        return other

    def _unmeasured(self, checkout: Checkout, own_paths: frozenset[str]) -> "Workspace":
        other = copy(self)
        other.checkout, other._own_paths = checkout, own_paths
        other._edits = cache(other._measure)
        return other

    def _inside(self, paths: Iterable[Path]) -> frozenset[str]:
        return frozenset(filter(None, map(self.checkout.relative, paths)))

    @property
    def title(self) -> str:
        """The project's name: from the settings, or else the git remote's address or the folder's name."""
        remote = (self.git.remote_url() or "").rstrip("/").removesuffix(".git")
        return self.config.title or (re.split("[/:@]", remote)[-1] if ":" in remote else self.root.name)

    @cached_property
    def runners(self) -> Runners:
        return Runners(self.config_file, self.snapshot)

    @cached_property
    def claims(self) -> Claims:
        return load_claims(self.snapshot, self.config)

    @cached_property
    def _annotated_tests(self) -> dict[str, str]:
        """The text of each test file that may have a comment which names a claim, a command or a capability."""
        paths = (path for runner in self.runners for path in self.runners.files_of(runner))
        texts = ((path, decode(self.snapshot.read(path) or b"", path, errors="replace")) for path in paths)
        return {path: text for path, text in texts if _has_label(text.lower())}

    @cached_property
    def links(self) -> ClaimLinks:
        """The `evidence-proves:` comments, and the matches of `link_patterns`, by which tests name their claims."""
        links = ClaimLinks(self.snapshot, self._annotated_tests, self.claims.by_id)
        if self.config.link_patterns:
            links.add_matches(self.config_file, (path for one in self.runners for path in self.runners.files_of(one)))
        return links

    @cached_property
    def routes(self) -> dict[str, list[Route]]:
        """The tests of each claim, each with its runner and the files that it depends on, by the claim's id. Raises
        Problems if any is named wrongly.
        """
        runners, links, routes, problems = self.runners, self.links.by_claim, {}, []
        for claim in self.claims.by_id.values():
            try:
                routes[claim.id] = claim_routes(claim, runners, self.config, links.get(claim.id, ()))
            except Refused as error:
                place = self.claims.places[claim.id]
                problems.append(Problem(place.file, place.line, str(error)))
        if problems:
            raise Problems(problems)
        return routes

    @cached_property
    def declarations(self) -> Declarations:
        """The settings, runners, claims and their tests, for code that needs no more than those."""
        return Declarations(self.config, self.runners, self.claims, self.routes)

    @cached_property
    def merge_base(self) -> MergeBase:
        """The commit at which HEAD left the main branch, if HEAD is on another branch."""
        return find_merge_base(self.checkout, self.config.ci.branch)

    @cached_property
    def _graph(self) -> tuple[dict[str, Subject], list[SubjectFinding]]:
        return build_subjects(self.snapshot, self.config, self.claims, self.routes, self.runners, self._annotated_tests)

    @property
    def subjects(self) -> dict[str, Subject]:
        """All claims, features, rules, commands and other things that get a verdict, by `KIND:ID`."""
        return self._graph[0]

    @property
    def advisory_findings(self) -> list[SubjectFinding]:
        """The mistakes in how features, rules and commands are declared that are only warnings, and do not stop them
        from being judged.
        """
        return self._graph[1]

    @cached_property
    def named_tests(self) -> dict[TestKey, list[Route]]:
        """Each test that a runner owns and that a claim, rule or command names, with all the references to it."""
        named: dict[TestKey, list[Route]] = {}
        for subject in self.subjects.values():
            for route in subject.routes:
                if route.key:
                    named.setdefault(route.key, []).append(route)
        return named

    @cached_property
    def by_hand(self) -> frozenset[str]:
        """The names of the runners whose tests are manual procedures, which people sign off."""
        return frozenset(runner.name for runner in self.runners if runner.preset.by_hand)

    @cached_property
    def expected_producers(self) -> list[str]:
        """The names of the test runners, and perhaps "coverage", whose results a CI run must have to count as
        complete.
        """
        expected = self.config.ci.expect
        owning = sorted({key.runner for key in self.named_tests})
        return [producer for producer in (owning if expected is None else expected) if producer not in self.by_hand]

    @cached_property
    def covering_tests(self) -> CoveringTests:
        return CoveringTests(self.runners.by_name, self.named_tests)

    def routes_covering(self, key: TestKey) -> list[Route]:
        """Return the references, from claims, rules and commands, to this test case, to a glob that matches it, to a
        group around it, or to its whole file.
        """
        return [route for test in self.covering_tests.of(key) for route in self.named_tests.get(test, ())]

    def known_inputs(self, key: TestKey) -> list[str]:
        """Return the paths and globs that a test depends on, by its runner and by all claims that name it."""
        named = (pattern for route in self.routes_covering(key) for pattern in route.inputs)
        return sorted({key.path, *self.runners.by_name[key.runner].inputs, *named})

    @cached_property
    def inputs(self) -> Inputs:
        """The resolver from the paths and globs in claims to this revision's files."""
        return Inputs(self.snapshot)

    def spec_paths(self, *patterns: str) -> list[str]:
        """The paths of the documents that the `specs` setting lists as specifications, in the order of that setting."""
        named = patterns or [entry.path for entry in self.config.specs]
        found = (path for one in named for path in sorted(self.snapshot.files.matching(one)))
        return [path for path in dict.fromkeys(found) if is_document(path)]

    # What counts as a change

    def _measure(self) -> Edits:
        checkout, own = self.checkout, self._own_files()
        written = as_written(checkout) if checkout.changes else {}
        uncommitted = checkout.changes - own - written.keys()
        paths = PathSet(uncommitted)
        return Edits(checkout, own, written, uncommitted, paths.without(self.config.bookkeeping_among(paths)))

    @property
    def edits(self) -> Edits:
        """How the working tree differs from HEAD."""
        return self._edits()

    @property
    def own_files(self) -> frozenset[str]:
        """The untracked files that evidence-site itself wrote. A file that a claim depends on is never one of them."""
        return self._edits().own_files

    def _own_files(self) -> frozenset[str]:
        untracked = PathSet(self.checkout.untracked)
        named = (path for own_path in self._own_paths for path in untracked.within(own_path))
        own = PathSet([*named, *generated_among(self.root, untracked)])
        patterns = {p for routes in self.routes.values() for r in routes for p in r.inputs} if own else ()
        inputs = {path for pattern in patterns for path in self.inputs.touched((pattern,), own)}
        leftovers = (path for path in untracked if f"{SCRATCH_SUFFIX}/" in f"{path}/")
        return frozenset([*own, *leftovers]) - inputs

    @property
    def uncommitted(self) -> frozenset[str]:
        """The paths that differ from HEAD, including files that only record evidence, such as the stored test
        results.
        """
        return self._edits().uncommitted

    @property
    def as_written(self) -> dict[str, str]:
        """The uncommitted files that the `start` command wrote, and that nobody has edited since."""
        return self._edits().as_written

    @property
    def dirty_paths(self) -> PathSet:
        return self._edits().dirty_paths

    def uncommitted_inputs(self, patterns: Iterable[str]) -> list[str]:
        """Return the files that `patterns` match and that have uncommitted changes. No test run can prove a claim that
        depends on one.
        """
        return self.inputs.touched(patterns, self.dirty_paths)

    @property
    def tree(self) -> Tree:
        return self.edits.tree

    def component(self, path: str) -> "Workspace":
        """Open the submodule at `path`, at the commit that HEAD pins. Raises Missing or Refused."""
        entry, folder = self.checkout.committed.entries.get(path), self.root / path
        if entry is None or entry.mode != SUBMODULE_MODE:
            raise Missing(f"{path} is not a submodule in this commit.")
        if not (folder / ".git").exists() or not (git := Git(folder)).known_commits([entry.blob]):
            raise Missing(
                f"{path} is not checked out at {short(entry.blob)}. Run `git submodule update --init --recursive`."
            )
        if git.resolve("HEAD") != entry.blob:
            scratch = ExitStack()
            git = scratch.enter_context(checked_out(git, entry.blob, own_history_only=False))
            weakref.finalize(self.checkout, scratch.close)
        return Workspace(Checkout(git)).as_of(self.today)


def declarations_at(checkout: Checkout, commit: str) -> Declarations:
    """Load the settings, runners and claims of another commit. Raises Missing or Refused."""
    return Workspace(checkout, Commit(checkout, commit)).declarations
