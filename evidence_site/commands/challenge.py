"""The `challenge` command: mutation-tests the code of claims, and stores whether their tests notice."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from evidence_site.assess.branch import diff_branch
from evidence_site.assess.judge import Judge
from evidence_site.assess.strengths import Strengths
from evidence_site.catalog.workspace import Workspace
from evidence_site.challenge.campaign import Campaign, ResourceLimits
from evidence_site.challenge.planning import Planner
from evidence_site.challenge.tallies import Tally
from evidence_site.challenge.written import problems_in_breaks
from evidence_site.commands._help import CiOption, Command
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer, note, warn
from evidence_site.model import limits
from evidence_site.model.base import short_digest
from evidence_site.model.claims import Claim
from evidence_site.model.errors import EXIT_FINDING, Problems, Refused, UnknownId
from evidence_site.model.strength import (
    CHALLENGES_NAME,
    CHALLENGES_PATH,
    Challenge,
    ChallengeAnswer,
    ChallengedClaim,
    Challenges,
    Strength,
    StrengthKind,
)
from evidence_site.project.challenges import parse_challenges
from evidence_site.project.files import read_bytes, write_atomically
from evidence_site.project.ledger import locked
from evidence_site.render.challenge_text import challenge_lines

_EXIT_INTERRUPTED = 130


@click.command(
    cls=Command, epilog=examples("challenge", "challenge lockout --again", "challenge --out results --budget 300")
)
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Try this many faults at once. The tests must then share no port or database.  [default: 1]",
)
@click.option(
    "--budget",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="Stop after this many seconds, and list the claims that are left.",
)
@click.option(
    "--memory",
    type=click.IntRange(1),
    default=2048,
    metavar="MIB",
    help="The most memory that the tests of one job may use, in MiB.  [default: 2048]",
)
@click.option(
    "--runner", metavar="NAME", help="Only challenge the claims that have a test of this runner, such as pytest."
)
@click.option(
    "--touched",
    "base",
    metavar="BASE",
    cls=CiOption,
    help="Only challenge the claims that this branch touches since the branch or commit BASE, and only with "
    "the faults that they list under `breaks`.",
)
@click.option("--again", is_flag=True, help="Also challenge the claims that have an up-to-date result already.")
@click.option(
    "--out", type=FILE, metavar="DIR", cls=CiOption, help="Write the results to this folder, for `collect` to pick up."
)
@format_option()
@repo_option
def challenge(
    ids: tuple[str, ...],
    jobs: int,
    budget: float | None,
    memory: int,
    runner: str | None,
    base: str | None,
    again: bool,
    out: Path | None,
    output: str,
) -> None:
    """Put deliberate faults into each claim's code, and see whether its tests notice.

    This is mutation testing, and each fault is called a break. It works in a temporary copy of the repository.
    Without an ID, it takes every guarantee that has no up-to-date result. It exits with 10 if a claim's tests do not
    notice the faults (`hollow`) or never run its code (`misses`).

    Your tests run against faulty code. If a claim's tests act on anything real, such as a shared database, put
    `challenge: false` on that claim first.
    """
    bounds = ResourceLimits(jobs, budget, memory)
    found = _challenge(open_workspace(), ids, bounds, again=again, runner=runner, base=base, out=out)
    answer(output, found, challenge_lines(found, every_survivor=bool(ids), only_touched=base is not None))
    if found.interrupted:
        note("Interrupted. What was finished is kept, and `evidence-site challenge` goes on from there.", err=True)
        raise SystemExit(_EXIT_INTERRUPTED)
    if found.weak_guarantees:
        raise SystemExit(EXIT_FINDING)


def _challenge(
    workspace: Workspace,
    ids: Sequence[str],
    bounds: ResourceLimits,
    *,
    again: bool = False,
    runner: str | None = None,
    base: str | None = None,
    out: Path | None = None,
) -> ChallengeAnswer:
    """Mutation-test the claims with these ids, or else all guarantees, and store and return the results.

    A claim whose stored result is up to date is skipped, unless `again` is set.
    """
    file = out / CHALLENGES_NAME if out else workspace.root / CHALLENGES_PATH
    if out:
        out.mkdir(parents=True, exist_ok=True)
        workspace = workspace.disregarding([out])
    elif workspace.checkout.relative(file) is None:
        raise Refused(f"{CHALLENGES_PATH} is a link that leaves the repository. Replace it with a file.")
    claims = _narrowed(workspace, _chosen(workspace.claims.by_id, ids), runner, base)
    if problems := problems_in_breaks(workspace.checkout, workspace.claims, claims):
        raise Problems(problems)

    declared, checkout = workspace.declarations, workspace.checkout
    planner = Planner(declared, checkout, workspace.inputs)
    strengths = Strengths(declared, workspace.edits, carried=[_stored_in(file)])
    # Measured now, so that a file that is edited during the run makes the results lapse.
    strengths.content_of(["."])
    known = {} if again else _reusable_results(claims, strengths)
    tallies = _tallies_for(claims, known, planner, only_written=base is not None)
    interrupted = False
    if running := [tally for tally in tallies.values() if not tally.obstacle]:
        noticed = {name: result.unfinished or [] for name, result in known.items()}
        campaign = Campaign(checkout, workspace.inputs, declared.runners, planner, running, noticed, warn)
        interrupted = campaign.run(bounds)

    reached = {name: tally for name, tally in tallies.items() if _replaces(tally, strengths.of(tally.claim))}
    fresh = _results_of(list(reached.values()), strengths, Strengths(declared, workspace.measured_again().edits))
    with locked(checkout):
        _store(file, fresh, Strengths(declared, workspace.edits, carried=[_stored_in(file)]), declared.claims.by_id)

    def strength_of(claim: Claim) -> Strength:
        if claim.id in reached:
            return reached[claim.id].strength
        if claim.id in tallies and not strengths.result_for(claim):
            return Strength.unchallenged("Time ran out before its tests had run.")
        return strengths.of(claim)

    answers = [
        ChallengedClaim(id=c.id, claim=c.claim, status=c.status, strength=strength_of(c), reused=c.id not in reached)
        for c in claims
    ]
    return ChallengeAnswer(claims=answers, interrupted=interrupted)


def _chosen(by_id: Mapping[str, Claim], ids: Sequence[str]) -> list[Claim]:
    """Return the claims with these ids, or every guaranteed claim if no id is given. Raises UnknownId."""
    for name in ids:
        if name not in by_id:
            raise UnknownId("claim", name, by_id)
    return [by_id[name] for name in dict.fromkeys(ids)] or [claim for claim in by_id.values() if claim.guaranteed]


def _narrowed(workspace: Workspace, claims: list[Claim], runner: str | None, base: str | None) -> list[Claim]:
    """Return those of the claims that the options `--runner` and `--touched` select."""
    if runner is not None:
        name = workspace.runners.named(runner).name
        claims = [claim for claim in claims if any(route.runner == name for route in workspace.routes[claim.id])]
    if base is not None:
        touched = diff_branch(Judge.of(workspace), None, base).claims
        claims = [claim for claim in claims if claim.breaks and claim.id in touched]
    return claims


def _reusable_results(claims: Sequence[Claim], strengths: Strengths) -> dict[str, Challenge]:
    """Return the stored mutation-testing results that are still up to date, by the claim's id."""
    results = {claim.id: strengths.result_for(claim) for claim in claims}
    # One with no `essence` was made with fewer kinds of break.
    return {
        name: result for name, result in results.items() if result and result.essence and strengths.is_fresh(result)
    }


def _tallies_for(
    claims: Sequence[Claim], known: Mapping[str, Challenge], planner: Planner, *, only_written: bool
) -> dict[str, Tally]:
    """Start an empty score for each claim that can be mutation-tested and has no finished result among the `known`
    ones.
    """
    tallies = {}
    for claim in claims:
        if claim.challenge and (claim.id not in known or known[claim.id].unfinished is not None):
            tally = tallies[claim.id] = Tally(claim, planner.tests_of(claim), only_written=only_written)
            if why := planner.why_not(claim):
                tally.obstacle, tally.scope = why, planner.scope_of(claim, [])
    return tallies


def _replaces(tally: Tally, known: Strength) -> bool:
    """Return whether a new mutation-testing result replaces the `known` one. The rating `hollow` (no mutant was caught)
    is overturned only by a caught mutant.
    """
    found = tally.strength.kind
    if tally.scope is None:
        return False
    if known.kind is StrengthKind.HOLLOW:
        return found in (StrengthKind.HOLLOW, StrengthKind.NOTICES)
    # Running out of time takes nothing from what was known.
    return not (known.is_weak and found is StrengthKind.UNCHALLENGED and not tally.is_finished)


def _stored_in(file: Path) -> Challenges:
    return parse_challenges(read_bytes(file, limits.STORED_FILE_BYTES) if file.exists() else None, str(file))


def _results_of(tallies: Sequence[Tally], strengths: Strengths, afterwards: Strengths) -> Challenges:
    """Turn the claims' mutation-testing scores into results to store, each with digests of the files that it depends
    on.

    `strengths` measured the files before the run, and `afterwards` after it.
    """
    found = Challenges(version=1)
    for tally in tallies:
        paths, unwatched = tally.scope or ((), ())
        scope = short_digest(ascii(paths).encode())
        found.scopes[scope] = list(paths)
        content = strengths.content_of(paths, unwatched)
        # Files are read only now, so one that was edited meanwhile would pass for what was challenged.
        is_unedited = content == afterwards.content_of(paths, unwatched)
        result = Challenge(
            claim=tally.claim.id,
            asked=strengths.asked_by(tally.claim),
            scope=scope,
            unwatched=unwatched or None,
            content=content,
            essence=strengths.code_digest_of(paths, unwatched) if is_unedited else None,
            strength=tally.strength,
            unfinished=None if tally.is_finished else sorted(one.key for one in tally.noticed if not tally.obstacle),
        )
        found.results.append(result)
    return found


def _store(file: Path, fresh: Challenges, earlier: Strengths, claims: Mapping[str, Claim]) -> None:
    """Write `file` with one mutation-testing result for each claim: the fresh one, or else the earlier one.

    An outdated result is kept, because it holds again if the change is undone.
    """
    # Claims that ask the same share a result, and an older one must not outvote the new.
    renewed = {result.asked: result for result in fresh.results}
    lapsed = {result.claim: result for result in earlier.stored.results}
    results = []
    for name, claim in sorted(claims.items()):
        if result := renewed.get(earlier.asked_by(claim)) or earlier.result_for(claim) or lapsed.get(name):
            results.append(result.model_copy(update={"claim": name}))
    scopes = {**earlier.stored.scopes, **fresh.scopes}
    used = {name: scopes[name] for name in sorted({result.scope for result in results} & scopes.keys())}
    if results or file.exists():
        write_atomically(file.resolve(), Challenges(version=1, results=results, scopes=used).to_json())
