"""The gate's baseline: `+id` for each supported guarantee, and `id` for each unsupported one."""

from evidence_site.model import limits
from evidence_site.model.claims import ID
from evidence_site.model.errors import Missing, Problem, Problems
from evidence_site.model.gate import Baseline
from evidence_site.model.text import decode
from evidence_site.project.checkout import Snapshot
from evidence_site.project.files import conflict_line


def read_baseline(snapshot: Snapshot, path: str) -> Baseline:
    """Whether each guarantee was supported."""
    data = snapshot.read(path, limits.TYPED_FILE_BYTES)
    if data is None:
        raise Missing(f"{path}: there is no baseline. Write one with `evidence-site check --baseline`, and commit it.")
    text = decode(data, path)
    if conflict := conflict_line(text):
        raise Problems([Problem(path, conflict, "this is a merge conflict marker. Keep the `+` lines of both sides.")])
    baseline: Baseline = {}
    problems = []
    for number, typed in enumerate(text.splitlines(), 1):
        line = typed.strip()
        claim_id = line.removeprefix("+")
        if not line or line.startswith("#"):
            continue
        if not ID.fullmatch(claim_id):
            message = f"{line[:80]!r} is neither `id` nor `+id`. Correct it, or use `evidence-site check --baseline`."
            problems.append(Problem(path, number, message))
        else:
            # Listed both ways, a guarantee stays guarded.
            baseline[claim_id] = baseline.get(claim_id, False) or line != claim_id
    if problems:
        raise Problems(problems)
    return baseline


def baseline_text(baseline: Baseline) -> str:
    lines = [
        "# Written by `evidence-site check --baseline`.",
        "# Supported guarantees: the gate fails if one is lost or withdrawn.",
        *sorted(f"+{claim_id}" for claim_id, supported in baseline.items() if supported),
        "# Known debt.",
        *sorted(claim_id for claim_id, supported in baseline.items() if not supported),
    ]
    return "\n".join(lines) + "\n"
