"""Builds routes. A route is one test as a claim or subject names it, with its runner and the files it depends on."""

from collections.abc import Sequence

from evidence_site.catalog.links import ClaimLink
from evidence_site.catalog.parts import source_inputs
from evidence_site.catalog.redefinitions import why_hidden
from evidence_site.model.claims import Claim
from evidence_site.model.config import Config
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import is_glob, split_test
from evidence_site.model.subjects import Route
from evidence_site.runners.registry import Runners


def route_to(
    test: str,
    via: str,
    runners: Runners,
    config: Config,
    inputs: tuple[str, ...] = (),
    cannot_vouch: str | None = None,
    wording: str | None = None,
) -> Route:
    """Return a `Route`, which is a test with its runner and the files that it depends on, for a test written as `path`
    or `path::case`.

    `via` says what names the test, such as "claim" or "rule".
    """
    path, case = split_test(test)
    runner = None if is_glob(path) else runners.owner(path)
    return Route(
        via=via,
        path=path,
        case=case,
        runner=runner.name if runner else None,
        identity=runners.identity(TestKey(runner.name, path, case)) if runner else None,
        inputs=tuple(dict.fromkeys(inputs + runner.inputs)) if inputs and runner else inputs,
        cannot_vouch=cannot_vouch if inputs else "nothing says which files this test depends on",
        allowed_skips=not case and config.allows_skips,
        wording=wording,
    )


def claim_routes(claim: Claim, runners: Runners, config: Config, links: Sequence[ClaimLink] = ()) -> list[Route]:
    """Return a `Route`, which is a test with its runner and the files that it depends on, for each test that a claim
    names or whose comment names the claim.

    All depend on the claim's own files. A claim with no test gets one empty route.
    """
    test_files = [split_test(test)[0] for test in (*claim.test, *(link.test for link in links))]
    owners = [runners.owner(path) for path in test_files]
    shared = [pattern for runner in owners if runner for pattern in runner.inputs]
    inputs = tuple(dict.fromkeys([*source_inputs(claim), *claim.implementation, *test_files, *shared]))
    cannot_vouch = None if claim.implementation else "the claim names no implementation"

    def route(test: str, link: ClaimLink | None = None) -> Route:
        found = route_to(test, "claim", runners, config, inputs, cannot_vouch, wording=claim.claim)
        if claim.allow_skips is not None:
            found = found._replace(allowed_skips=claim.allow_skips)
        fault = (link and link.fault) or why_hidden(found.path or "", found.case, runners.sources)
        return found._replace(linked_at=link.line if link else None, unlinked=fault) if link or fault else found

    linked = {(link.test, link.fault): link for link in links if link.fault or link.test not in claim.test}
    routes = [*map(route, claim.test), *(route(link.test, link) for link in linked.values())]
    return routes or [Route("claim", inputs=inputs)]
