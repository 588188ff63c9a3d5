"""Reads and writes the baseline, the committed list of guarantees that `check` compares today's verdicts with.

A line is `+id` for a supported guarantee, `~id` for one that passes but is unconfirmed, and `id` for known debt.
"""

from evidence_site.model import limits
from evidence_site.model.claims import ID
from evidence_site.model.errors import Missing, Problem, Problems
from evidence_site.model.gate import Baseline, Guard, strongest
from evidence_site.model.text import decode
from evidence_site.project.checkout import Snapshot
from evidence_site.project.files import conflict_line


def read_baseline(snapshot: Snapshot, path: str) -> Baseline:
    """Parse the baseline file, which lists the guarantees that the CI gate protects. Raises Missing if there is none,
    and Problems for lines that are not valid.
    """
    data = snapshot.read(path, limits.TYPED_FILE_BYTES)
    if data is None:
        raise Missing(f"{path}: there is no baseline.")
    text = decode(data, path)
    if conflict := conflict_line(text):
        raise Problems([Problem(path, conflict, "this is a merge conflict marker. Keep the `+` lines of both sides.")])
    baseline: dict[str, Guard] = {}
    problems = []
    for number, typed in enumerate(text.splitlines(), 1):
        line = typed.strip()
        guard = next(guard for guard in Guard if line.startswith(guard))
        claim_id = line.removeprefix(guard)
        if not line or line.startswith("#"):
            continue
        if not ID.fullmatch(claim_id):
            message = (
                f"{line[:80]!r} is not a line of a baseline, which is a claim's id, alone or after `+` or `~`. "
                "Correct it, or use `evidence-site check --baseline`."
            )
            problems.append(Problem(path, number, message))
        else:
            # Listed both ways, a guarantee stays guarded.
            baseline[claim_id] = strongest(guard, baseline.get(claim_id, guard))
    if problems:
        raise Problems(problems)
    return baseline


def baseline_text(baseline: Baseline) -> str:
    """Format the list of guarantees that the CI gate protects as the text of the baseline file, grouped under
    explanatory comments.
    """
    headings = {
        Guard.SUPPORTED: "# Supported guarantees: the gate fails if one is lost or withdrawn.",
        Guard.REMARKED: "# Accepted with a remark, such as `hollow`: the gate fails if one no longer passes.",
        Guard.DEBT: "# Known debt.",
    }
    lines = ["# Written by `evidence-site check --baseline`."]
    for guard, heading in headings.items():
        if listed := sorted(f"{guard}{claim}" for claim in baseline if baseline[claim] is guard):
            lines += [heading, *listed]
    return "\n".join(lines) + "\n"
