"""The answers about one claim or one test, and which tests need a run."""

from collections import defaultdict
from contextlib import suppress

from evidence_site.assess.implementations import suggest_implementation
from evidence_site.assess.judge import Judge
from evidence_site.model.errors import UnknownId
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test, normalise, split_test
from evidence_site.model.report import ClaimAnswer, TestAnswer


def claims_by_test(judge: Judge) -> dict[TestKey, list[str]]:
    naming = defaultdict(list)
    for claim_id, routes in judge.workspace.routes.items():
        for route in routes:
            if route.key:
                naming[route.key].append(claim_id)
    return dict(naming)


def about_claim(judge: Judge, claim_id: str) -> ClaimAnswer:
    if claim_id not in judge.claims:
        raise UnknownId("claim", claim_id, judge.claims)
    naming = claims_by_test(judge)
    sharing = (other for route in judge.workspace.routes[claim_id] if route.key for other in naming[route.key])
    return claim_answer(judge, claim_id, [other for other in dict.fromkeys(sharing) if other != claim_id])


def claim_answer(judge: Judge, claim_id: str, also_proves: list[str]) -> ClaimAnswer:
    verdict, routes = judge.claims[claim_id], judge.workspace.routes[claim_id]
    answer = ClaimAnswer(
        **vars(verdict),
        executions=[route.execution for route in verdict.routes if route.execution],
        also_proves=also_proves,
    )
    answer.routes = [
        judge.route(route, in_full=True) if brief.reach or (brief.changed_total and not brief.current) else brief
        for route, brief in zip(routes, verdict.routes, strict=True)
    ]
    if not verdict.implementation:
        reaches = ((join_test(route.path or "", route.case), judge.reach(route)) for route in routes)
        found = (suggest_implementation(judge.workspace.runners, test, reach) for test, reach in reaches if reach)
        answer.suggested_implementation = list(dict.fromkeys(name for names in found for name in names)) or None
    return answer


def known_tests(judge: Judge) -> set[TestKey]:
    """Named, recorded or present. A client's text only ever picks among these, and is never a path to read."""
    runners = judge.workspace.runners
    files = (TestKey(runner.name, path) for runner in runners for path in runners.files_of(runner))
    recorded = (key for key in judge.rows if key.runner in runners.by_name)
    return {*judge.workspace.named_tests, *recorded, *files}


def about_test(judge: Judge, asked: str) -> TestAnswer:
    runners, tests = judge.workspace.runners, sorted(known_tests(judge), reverse=True)
    # A row of a file that is gone may bear the identity that another file has now.
    tests.sort(key=lambda key: key.path in judge.workspace.checkout.files)
    by_identity = {runners.identity(key): key for key in tests}
    by_path = {join_test(key.path, key.case): key for key in tests}
    key = by_identity.get(asked)
    with suppress(ValueError):
        path, case = split_test(asked)
        key = key or by_path.get(join_test(normalise(path), case))
    if key is None:
        raise UnknownId("test", asked, by_identity)

    # Asked about a file, people mean the claims on its cases too.
    naming = claims_by_test(judge).items()
    claims = [claim for named, ids in naming if key in (named, named._replace(case="")) for claim in ids]
    execution = judge.rows.get(key)
    return TestAnswer(
        test=runners.identity(key),
        runner=key.runner,
        source=key.path,
        present=key.path in judge.workspace.checkout.files,
        reproduce=runners.rerun(key),
        execution=execution,
        digest_matches=judge.digest_matches(execution) if execution else None,
        proves=list(dict.fromkeys(claims)),
        states={claim: judge.claims[claim].state for claim in claims},
    )


def is_needed(judge: Judge, key: TestKey, packages: str | None) -> bool:
    """Whether its verdict is not current for some claim or other subject, or it ran with other `packages`."""
    routes = [route for route in judge.workspace.named_tests[key] if not route.unlinked]
    if not all(judge.route(route).current for route in routes):
        return True
    then = judge.facts.recordings.facts_of(judge.rows[key]).packages if routes else ()
    return bool(then) and packages not in then
