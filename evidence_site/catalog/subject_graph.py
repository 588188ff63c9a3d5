"""Builds the graph of subjects: claims, and the features, rules and commands that are made of them and of tests.

The graph has no cycle, because each kind of subject can only have members of lower kinds.
"""

from collections.abc import Iterable, Iterator

from evidence_site.catalog.headers import Mention, mentions
from evidence_site.catalog.routes import route_to
from evidence_site.model.claims import COMPONENT_MARK
from evidence_site.model.config import Config
from evidence_site.model.errors import Problem, Problems, nearest
from evidence_site.model.paths import join_test, matches, split_test
from evidence_site.model.subjects import (
    Capability,
    Command,
    Feature,
    Kind,
    Route,
    Rule,
    RuleStanding,
    Subject,
    SubjectFinding,
    UseCase,
    page_folder,
)
from evidence_site.model.text import folder_name
from evidence_site.model.words import few
from evidence_site.project.checkout import Snapshot
from evidence_site.project.claims import Claims
from evidence_site.project.dialects import Dialect, dialect_of
from evidence_site.project.subjects import DeclaredSubject, load_subjects
from evidence_site.runners.registry import Runners

_MEMBER_KEYS = {
    "claims": Kind.CLAIM,
    "rules": Kind.RULE,
    "commands": Kind.COMMAND,
    "use_cases": Kind.USE_CASE,
    "mcp_tools": Kind.MCP,
}
_VIA_ORDER = ("claim", "rule", "behaviour", "negative", "example")


def build_subjects(
    snapshot: Snapshot,
    config: Config,
    claims: Claims,
    routes: dict[str, list[Route]],
    runners: Runners,
    test_texts: dict[str, str],
) -> tuple[dict[str, Subject], list[SubjectFinding]]:
    """Return everything that gets a verdict (claims, features, rules, commands and so on) by key, with warnings about
    them and about test headers that name something unknown.
    """
    graph = _Graph(snapshot, config, claims, runners)
    for claim in claims.by_id.values():
        place = claims.places[claim.id]
        graph.add(
            Subject(
                *(Kind.CLAIM, claim.id, place.file, place.line, claim.claim, claim.status),
                routes=routes[claim.id],
                members=[*map(Kind.CLAIM.key, claim.rests_on)],
            )
        )
    dialect = dialect_of(config)
    for declared in [*dialect.load_subjects(snapshot), *load_subjects(snapshot, config)]:
        graph.declare(declared)
    for mention in mentions(test_texts, dialect.header_prefix):
        graph.mention(mention, dialect)
    if graph.problems:
        raise Problems(graph.problems)
    for subject in graph.subjects.values():
        graph.add_findings(subject)
    return graph.subjects, [*(f for s in graph.subjects.values() for f in s.findings), *graph.loose_findings]


def _file_of(implementation: str) -> str:
    return split_test(implementation)[0]


class _Graph:
    """Collects the claims, features, rules, commands and other things that get a verdict, with the problems and
    warnings found on the way.
    """

    def __init__(self, snapshot: Snapshot, config: Config, claims: Claims, runners: Runners) -> None:
        self.snapshot = snapshot
        self.config = config
        self.claims = claims
        self.runners = runners
        self.subjects: dict[str, Subject] = {}
        self.problems: list[Problem] = []
        self.loose_findings: list[SubjectFinding] = []
        self._folders: dict[str, Subject] = {}

    def add(self, subject: Subject) -> None:
        """Add a claim, feature, rule or the like, and note a problem if another has the same id or would get the same
        page.
        """
        folder = folder_name(page_folder(subject.kind, subject.id) or subject.key)
        if other := self._folders.get(folder):
            clash = "is repeated from" if other.key == subject.key else f"would share a page with {other.key} at"
            message = f"{subject.key} {clash} {other.file}:{other.line}. Give each its own id."
            self.problems.append(Problem(subject.file, subject.line, message))
        self._folders[folder] = self.subjects[subject.key] = subject

    def declare(self, declared: DeclaredSubject) -> None:
        """Add a feature, rule, command or the like that the user declared, with its tests and the things that it
        groups.
        """
        typed, place = declared.typed, declared.place
        subject = Subject(declared.kind, typed.id, place.file, place.line, typed.title, typed.status)
        subject.description = typed.description
        self.add(subject)
        match typed:
            case Feature() | UseCase():
                listed = ((kind, getattr(typed, key, ())) for key, kind in _MEMBER_KEYS.items())
                subject.members = [kind.key(name) for kind, names in listed for name in names]
                subject.scenarios = list(getattr(typed, "scenario", ()))
            case Rule():
                self._fill_rule(subject, typed, declared.lacks)
            case Command():
                subject.programs = sorted(typed.programs)
                subject.routes = [self._example(subject, test) for test in self._spelled_out(typed.example)]
            case Capability():
                subject.members = [*map(Kind.COMMAND.key, typed.command), *self._claims_in(typed.implementation)]
                for tool in typed.mcp_tool:
                    self.add(
                        Subject(Kind.MCP, tool, place.file, place.line, members=[subject.key], alias_of=subject.key)
                    )

    def _spelled_out(self, tests: Iterable[str]) -> Iterator[str]:
        """Yield these tests, with each folder or glob replaced by the test files in it, if it has any."""
        for test in tests:
            yield from [path for path in self.snapshot.files.matching(test) if self.runners.owner(path)] or [test]

    def _example(self, subject: Subject, test: str) -> Route:
        """Return the test that serves as a command's example, and add a warning if that file does not exist."""
        route = route_to(test, "example", self.runners, self.config)
        if route.path in self.snapshot.files:
            return route
        message = f"Its example, {route.path}, is not a file that git sees."
        subject.findings.append(SubjectFinding(code="unresolved_reference", subject=subject.key, message=message))
        return route._replace(misnamed=True)

    def _fill_rule(self, subject: Subject, rule: Rule, lacks: Iterable[str]) -> None:
        """Give a rule its tests and the other files that enforce it, and classify the rule if it has no test or names a
        missing file.
        """
        subject.blocking = rule.rule_class == "blocking"
        routes = [
            route_to(test, "rule", self.runners, self.config, (split_test(test)[0], subject.file))
            for test in self._spelled_out(rule.tests)
        ]
        subject.routes = [route for route in routes if route.runner]
        subject.mechanisms = sorted({*rule.mechanisms, *(r.path for r in routes if r.path and not r.runner)})
        named = [*subject.mechanisms, *(route.path for route in subject.routes if route.path)]
        if missing := [*(path for path in named if not self.snapshot.files.matching(path)), *lacks]:
            standing, detail = RuleStanding.DANGLING, f"It names what does not exist: {few(missing)}."
        elif subject.routes:
            return
        elif subject.mechanisms:
            standing, detail = RuleStanding.GATED, "It names only mechanisms, whose runs are not recorded."
        elif rule.reviewed_because.strip():
            standing, detail = RuleStanding.REVIEWED, f"Held by review only: {rule.reviewed_because.strip()}"
        else:
            standing, detail = RuleStanding.UNPROVEN, "It names no test, mechanism or review."
        subject.standing, subject.standing_detail = standing, detail

    def _claims_in(self, files: tuple[str, ...]) -> list[str]:
        """Return the keys of the claims whose implementation overlaps these files."""
        return [
            Kind.CLAIM.key(claim.id)
            for claim in self.claims.by_id.values()
            if any(
                matches(a, b) or matches(b, a)
                for a in map(_file_of, claim.implementation)
                for b in map(_file_of, files)
            )
        ]

    def mention(self, mention: Mention, dialect: Dialect) -> None:
        """Add a test file to the command or capability that its header comment names, or warn that there is no such
        thing.
        """
        key = mention.kind.key(mention.id)
        if dialect.headers_declare_subjects and key not in self.subjects:
            if not dialect.names_a_subject(mention.kind, mention.id):
                return
            self.add(Subject(mention.kind, mention.id, mention.path, mention.line))
        if key in self.subjects:
            self.subjects[key].routes.append(route_to(mention.path, mention.via, self.runners, self.config))
            return
        meant = next(iter(self._nearest(key)), None)
        step = f"Did you mean {meant}?" if meant else "Declare it among the subjects."
        message = f"{mention.path}:{mention.line} names {key}, which is not declared. {step}"
        indexed = f"{mention.path} names {key}, which is not declared. {step}"
        finding = SubjectFinding(code="unresolved_reference", subject=meant or key, message=message, indexed_as=indexed)
        if meant:
            # The subject that was probably meant carries the typo, so that it cannot drop a failing test.
            self.subjects[meant].routes.append(Route(mention.via, mention.path, misnamed=True, unlinked=message))
        (self.subjects[meant].findings if meant else self.loose_findings).append(finding)

    def _of_kind(self, kind: str) -> list[str]:
        return [key for key, subject in self.subjects.items() if subject.kind == kind]

    def _nearest(self, key: str) -> list[str]:
        kind, _, name = key.partition(":")
        return [f"{kind}:{match}" for match in nearest(name, (self.subjects[k].id for k in self._of_kind(kind)))]

    def add_findings(self, subject: Subject) -> None:
        """Sort the parts and tests of a feature, rule or other group of claims, and add a warning for each fault, such
        as a part that does not exist.
        """

        def found(code: str, message: str, *, error: bool = False) -> None:
            subject.findings.append(
                SubjectFinding(
                    code=code, severity="error" if error else "warning", subject=subject.key, message=message
                )
            )

        if subject.kind is Kind.CLAIM:
            return
        subject.members = sorted(set(subject.members))
        subject.routes = sorted(
            set(subject.routes), key=lambda r: (_VIA_ORDER.index(r.via), join_test(r.path or "", r.case))
        )
        for key in subject.members:
            if key.removeprefix("claim:").partition(COMPONENT_MARK)[0] in self.config.components:
                continue
            if key not in self.subjects:
                hint = "".join(f" Did you mean {match}?" for match in self._nearest(key)[:1])
                found("unresolved_reference", f"{key} resolves to nothing.{hint}")
            elif self.subjects[key].standing is RuleStanding.DANGLING:
                found("dangling_member", f"{key} is dangling. {self.subjects[key].standing_detail}")
        if len(subject.programs) > 1:
            found("command_in_two_programs", f"It is a command of {' and '.join(subject.programs)}.")
        if subject.kind is Kind.FEATURE and not self._reaches_a_test(subject):
            message = "None of its members has a test that can be run."
            found("feature_without_evidence", message, error=subject.status == "stable")

    def _reaches_a_test(self, subject: Subject) -> bool:
        """Return whether a feature, rule or other group, or anything that it contains, has a runnable test or a claim
        of an included repository.
        """
        waiting, seen = [subject], set[str]()
        for part in waiting:
            if any(route.runner for route in part.routes) or any(COMPONENT_MARK in key for key in part.members):
                return True
            waiting += (self.subjects[key] for key in part.members if key in self.subjects and key not in seen)
            seen.update(part.members)
        return False
