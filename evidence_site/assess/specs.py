"""What the claims make of each requirement: covered, waived or open."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart
from evidence_site.catalog.quotes import quotes_of
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.claims import IMPORTED_FROM, REJECTED
from evidence_site.model.specs import Level, Promise, SpecSection, SpecVerdict, Standing, standings_of
from evidence_site.model.states import Part, aggregate
from evidence_site.model.verdicts import ClaimVerdict, Verdict


def judge_specs(workspace: Workspace, inputs: Inputs, verdicts: Mapping[str, ClaimVerdict]) -> list[SpecVerdict]:
    quoting: dict[str, dict[int, list[ClaimVerdict]]] = {path: defaultdict(list) for path in workspace.spec_paths()}
    naming: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    imported: dict[str, list[ClaimVerdict]] = defaultdict(list)
    for claim in workspace.claims.by_id.values():
        if isinstance(origin := workspace.claims.attributes[claim.id].get(IMPORTED_FROM), str):
            imported[origin].append(verdicts[claim.id])
        for quoted in (one for one in quotes_of(claim, inputs) if one.part.path in quoting):
            for place in quoted.places:
                quoting[quoted.part.path][place].append(verdicts[claim.id])
                naming[quoted.part.path, quoted.document.statements[place].section or ""][claim.id] = None
        for part in filter(None, map(FilePart.of, claim.source if quoting and not claim.quote else ())):
            if part.path in quoting and (heading := inputs.document(part.path).by_anchor.get(part.name.lower())):
                naming[part.path, heading.anchor][claim.id] = None
    specs = []
    for path, claims in quoting.items():
        promises = [*_promises(path, inputs, claims)]
        sections = [
            SpecSection(anchor=one.anchor, title=one.title, depth=one.depth, claims=[*naming[path, one.anchor]])
            for one in inputs.document(path).headings
        ]
        required, others = [one for one in promises if one.level], [one for one in promises if not one.level]
        specs.append(
            SpecVerdict(
                path=path, totals=standings_of(required), requirements=required, quoted=others, sections=sections
            )
        )
    for path, of_file in imported.items():
        required = [_promise(claim.claim, Level.MUST, [claim]) for claim in of_file]
        specs.append(SpecVerdict(path=path, imported=True, totals=standings_of(required), requirements=required))
    return specs


def _promises(path: str, inputs: Inputs, claims: Mapping[int, list[ClaimVerdict]]) -> Iterator[Promise]:
    for place, statement in enumerate(inputs.document(path).statements):
        if statement.level or place in claims:
            promise = _promise(statement.text, statement.level, claims.get(place, ()))
            promise.section, promise.line, promise.sentence = statement.section, statement.line, place
            yield promise


def _promise(text: str, level: Level | None, claims: Sequence[ClaimVerdict]) -> Promise:
    promise = Promise(text=text, level=level, standing=Standing.OPEN, claims=[*dict.fromkeys(c.id for c in claims)])
    if guarantees := [claim for claim in claims if claim.guaranteed]:
        remarks = {remark.text: remark for claim in guarantees for remark in claim.remarks}
        whole = Verdict(
            state=aggregate(Part(c.state, carries_proof=True) for c in guarantees), remarks=[*remarks.values()]
        )
        promise.standing, promise.state, promise.green, promise.remarks = (
            Standing.COVERED,
            whole.state,
            whole.green,
            whole.remarks,
        )
    elif any(claim.status in (REJECTED, "advisory") and (claim.note or "").strip() for claim in claims):
        promise.standing = Standing.WAIVED
    return promise
