"""Which of a run's cases belong on which test's page, and how much of each may be shown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from evidence_site.model.cases import WHOLE_FILE, covering_names, resolve
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import PathSet
from evidence_site.model.redacting import without_machine_paths
from evidence_site.model.runs import CaseResult
from evidence_site.model.states import Outcome
from evidence_site.runners.api import Preset
from evidence_site.runners.pipeline.explaining import error_line

_PLACE = re.compile(r"""(?<![\w./\\-])([\w./\\-]{1,300}\.\w+)(?:", line |:line |:)(\d+)""")


def cases_by_test(
    cases: Sequence[CaseResult], tests: Iterable[TestKey], presets: Mapping[str, Preset]
) -> dict[TestKey, list[CaseResult]]:
    """Failures first, and passes last. A test may spell its case in any way that a claim may."""
    if not cases:
        return {}
    typed: dict[TestKey, list[str]] = defaultdict(list)
    for key in tests:
        typed[key._replace(case=WHOLE_FILE)].append(key.case)
    by_file: dict[TestKey, list[CaseResult]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: (not case.outcome.failed, case.outcome is Outcome.PASS)):
        by_file[TestKey(case.runner, case.path)].append(case)

    found = {}
    for file, results in by_file.items():
        preset = presets.get(file.runner) or Preset()
        under: dict[str, list[CaseResult]] = defaultdict(list)
        failed: dict[str, list[CaseResult]] = defaultdict(list)
        for case in results:
            if case.outcome.failed:
                failed[case.name].append(case)
            for name in set(covering_names(case.name, preset.separators)):
                under[name].append(case)
        for name, meant in resolve(typed[file], under, partial(preset.spellings, file.path)).items():
            # A file that did not load, or a group whose set-up failed, has the only message there is.
            above = {WHOLE_FILE, *covering_names(meant, preset.separators)} - {meant}
            causes = [case for group in sorted(above) for case in failed.get(group, ())]
            found[file._replace(case=name)] = under.get(meant) or causes
    return found


def as_published(case: CaseResult, files: PathSet, *, source: bool) -> CaseResult:
    """Without source, a failure keeps its error's own line and its place, and loses its trace."""
    if not case.outcome.failed:
        return (
            case
            if source or not case.message
            else case.model_copy(update={"message": without_machine_paths(case.message)})
        )
    error = case.error or error_line(case.message or "")
    if source:
        return case.model_copy(update={"error": error or None})
    place = case.place or _place_in(case.message or "", case.path, files)
    return case.model_copy(update={"error": without_machine_paths(error) or None, "message": None, "place": place})


def _place_in(trace: str, test_file: str, files: PathSet) -> str | None:
    """The trace's last line in the test's own file, or else in any of the repository's."""
    places = []
    for spelled, line in _PLACE.findall(trace):
        parts = spelled.replace("\\", "/").split("/")
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        is_own = f"/{test_file}".endswith(f"/{endings[0]}") or test_file in endings
        if path := test_file if is_own else next((ending for ending in endings if ending in files), None):
            places.append((is_own, f"{path}:{line}"))
    return max(reversed(places), key=lambda place: place[0])[1] if places else None
