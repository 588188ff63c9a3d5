"""`challenge`: breaks the code of claims, and stores whether their tests notice."""

from collections.abc import Sequence
from pathlib import Path

import click

from evidence_site.assess.branch import diff_branch
from evidence_site.assess.judge import Judge
from evidence_site.assess.strengths import Strengths
from evidence_site.catalog.workspace import Workspace
from evidence_site.challenge.campaign import Bounds, Campaign
from evidence_site.challenge.planning import Planner
from evidence_site.challenge.tallies import Tally
from evidence_site.challenge.written import problems_in_breaks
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


@click.command(epilog=examples("challenge", "challenge lockout --again", "challenge --out results --budget 300"))
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Try this many breaks at once. The tests must then share no port or database.  [default: 1]",
)
@click.option("--budget", type=click.FloatRange(0), metavar="SECONDS", help="Stop after this long, and name the rest.")
@click.option(
    "--memory", type=click.IntRange(1), default=2048, metavar="MIB", help="What one job may take.  [default: 2048]"
)
@click.option("--runner", metavar="NAME", help="Only the claims that have a test of this runner.")
@click.option(
    "--touched", "base", metavar="BASE", help="Only the written breaks of what this branch touches since BASE."
)
@click.option("--again", is_flag=True, help="Also the claims whose results still hold.")
@click.option("--out", type=FILE, metavar="DIR", help="Leave the results here, for `collect`.")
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
    """Break each claim's code in a scratch copy, and see whether its tests notice.

    By default it takes every guarantee whose strength is not known. It exits 10 if one is `hollow` or `misses`.

    It runs your tests against broken code, so put `challenge: false` on a claim whose tests act on anything real.
    """
    bounds = Bounds(jobs, budget, memory)
    found = _challenge(open_workspace(), ids, bounds, again=again, runner=runner, base=base, out=out)
    answer(output, found, challenge_lines(found, every_survivor=bool(ids)))
    if found.interrupted:
        note("Interrupted. What was finished is kept, and `evidence-site challenge` goes on from there.", err=True)
        raise SystemExit(_EXIT_INTERRUPTED)
    if found.weak_guarantees:
        raise SystemExit(EXIT_FINDING)


def _challenge(
    workspace: Workspace,
    ids: Sequence[str],
    bounds: Bounds,
    *,
    again: bool = False,
    runner: str | None = None,
    base: str | None = None,
    out: Path | None = None,
) -> ChallengeAnswer:
    """With no ids, every guarantee. One whose result still holds is not run `again`."""
    file = out / CHALLENGES_NAME if out else workspace.root / CHALLENGES_PATH
    if out:
        out.mkdir(parents=True, exist_ok=True)
        workspace = workspace.disregarding([out])
    elif workspace.checkout.relative(file) is None:
        raise Refused(f"{CHALLENGES_PATH} is a link that leaves the repository. Replace it with a file.")
    claims = _chosen(workspace, ids)
    if runner is not None:
        name = workspace.runners.named(runner).name
        claims = [claim for claim in claims if any(route.runner == name for route in workspace.routes[claim.id])]
    if base is not None:
        touched = diff_branch(Judge.of(workspace), None, base).claims
        claims = [claim for claim in claims if claim.breaks and claim.id in touched]
    if problems := problems_in_breaks(workspace, claims):
        raise Problems(problems)

    planner, strengths = (
        Planner(workspace),
        Strengths(workspace.declarations, workspace.edits, carried=[_stored_in(file)]),
    )
    # Measured now, so that a file that is edited during the run makes the results lapse.
    strengths.content_of(["."])
    results = ((claim.id, strengths.result_for(claim)) for claim in claims if not again)
    # One with no `essence` was made with fewer kinds of break.
    known = {name: r for name, r in results if r and r.essence and strengths.is_fresh(r)}
    taken = [c for c in claims if c.challenge and (c.id not in known or known[c.id].unfinished is not None)]
    tallies = {claim.id: Tally(claim, planner.tests_of(claim), only_written=base is not None) for claim in taken}
    for tally in tallies.values():
        if why := planner.why_not(tally.claim):
            tally.obstacle, tally.scope = why, planner.scope_of(tally.claim, [])
    running = [tally for tally in tallies.values() if not tally.obstacle]
    noticed = {name: result.unfinished or [] for name, result in known.items()}
    interrupted = bool(running) and Campaign(workspace, planner, running, noticed, warn).run(bounds)

    reached = {name: tally for name, tally in tallies.items() if _replaces(tally, strengths.of(tally.claim))}
    fresh = _results_of(
        list(reached.values()), strengths, Strengths(workspace.declarations, workspace.measured_again().edits)
    )
    with locked(workspace.checkout):
        _store(file, fresh, Strengths(workspace.declarations, workspace.edits, carried=[_stored_in(file)]), workspace)

    def strength_of(claim: Claim) -> Strength:
        if claim.id in reached:
            return reached[claim.id].strength
        is_unreached = claim.id in tallies and not strengths.result_for(claim)
        return Strength.unchallenged("Time ran out before its tests had run.") if is_unreached else strengths.of(claim)

    answers = [
        ChallengedClaim(id=c.id, claim=c.claim, status=c.status, strength=strength_of(c), reused=c.id not in reached)
        for c in claims
    ]
    return ChallengeAnswer(claims=answers, interrupted=interrupted)


def _chosen(workspace: Workspace, ids: Sequence[str]) -> list[Claim]:
    by_id = workspace.claims.by_id
    for name in ids:
        if name not in by_id:
            raise UnknownId("claim", name, by_id)
    return [by_id[name] for name in dict.fromkeys(ids)] or [claim for claim in by_id.values() if claim.guaranteed]


def _replaces(tally: Tally, known: Strength) -> bool:
    """Return whether a new result takes the place of the `known` one. Only a noticed break disproves `hollow`."""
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


def _store(file: Path, fresh: Challenges, earlier: Strengths, workspace: Workspace) -> None:
    """One result for each claim. A lapsed one is kept, as it holds again if the change is undone."""
    # Claims that ask the same share a result, and an older one must not outvote the new.
    renewed = {result.asked: result for result in fresh.results}
    lapsed = {result.claim: result for result in earlier.stored.results}
    results = []
    for name, claim in sorted(workspace.claims.by_id.items()):
        if result := renewed.get(earlier.asked_by(claim)) or earlier.result_for(claim) or lapsed.get(name):
            results.append(result.model_copy(update={"claim": name}))
    scopes = {**earlier.stored.scopes, **fresh.scopes}
    used = {name: scopes[name] for name in sorted({result.scope for result in results} & scopes.keys())}
    if results or file.exists():
        write_atomically(file.resolve(), Challenges(version=1, results=results, scopes=used).to_json())
