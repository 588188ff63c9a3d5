"""Formats problems as GitHub Actions annotations, which GitHub shows on the line that declares the claim."""

from collections.abc import Iterable, Iterator

from evidence_site.model.gate import GateResult
from evidence_site.model.report import Report
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import cut
from evidence_site.render.replay_text import failed_replay
from evidence_site.render.terminal import plain

# GitHub shows ten of each level for a step.
_PER_LEVEL = 10
_MESSAGE_CHARACTERS = 1000
_IN_A_MESSAGE = str.maketrans({"%": "%25"})
_IN_A_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def annotation(level: str, title: str, lines: Iterable[str], **place: object) -> str:
    """Return one workflow command, such as `::error file=a,line=1,title=T::message`, with its text escaped."""
    properties = (f"{key}={plain(value).translate(_IN_A_PROPERTY)}" for key, value in {**place, "title": title}.items())
    message = (cut(plain(line), _MESSAGE_CHARACTERS).translate(_IN_A_MESSAGE) for line in lines)
    return f"::{level} {','.join(properties)}::{'%0A'.join(message)}"


def _on_claim(level: str, what: str, claim: ClaimVerdict) -> str:
    if failed := failed_replay(claim):
        lines = [claim.claim, *failed.lines()]
    else:
        lines = [claim.claim, claim.reason, *([f"Next step: {claim.remedy}"] if claim.remedy else [])]
    return annotation(level, f"{claim.id} {what}", lines, file=claim.file, line=claim.line)


def report_annotations(report: Report) -> Iterator[str]:
    """Yield an error for each failing claim and a warning for each other unsupported guarantee."""
    failing = [claim for claim in report.claims if claim.state is State.FAILING]
    unsupported = [
        claim
        for claim in report.claims
        if claim.guaranteed and not claim.supported and claim.state is not State.FAILING
    ]
    for level, claims in (("error", failing), ("warning", unsupported)):
        yield from (_on_claim(level, f"is {claim.label}", claim) for claim in claims[:_PER_LEVEL])


def gate_annotations(gate: GateResult, baseline_path: str) -> list[str]:
    """Return an error for each thing that fails the CI gate, and a warning for each new guarantee without evidence."""
    claims = {claim.id: claim for claim in gate.report.claims}
    errors = []
    for withdrawn in gate.withdrawn[:_PER_LEVEL]:
        claim = claims.get(withdrawn)
        place = {"file": claim.file, "line": claim.line} if claim else {"file": baseline_path}
        step = "It is no longer a guarantee. Restore it, or accept that with `evidence-site check --baseline`."
        errors.append(annotation("error", f"{withdrawn} is withdrawn", [step], **place))
    errors += (annotation("error", "A newer run could not be read", [doubt]) for doubt in gate.doubts[:1])
    lists = {"is unsupported": gate.unsupported} if gate.strict else {"is lost": gate.lost, "is broken": gate.broken}
    failed = [(what, claims[claim]) for what, listed in lists.items() for claim in listed]
    errors += (_on_claim("error", *pair) for pair in failed[: max(_PER_LEVEL - len(errors), 0)])
    debt = [] if gate.strict else gate.new_debt[:_PER_LEVEL]
    return [*errors, *(_on_claim("warning", "is new debt", claims[claim]) for claim in debt)]
