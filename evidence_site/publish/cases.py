"""Finds which of a run's cases belong on which test's page."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from evidence_site.model.cases import WHOLE_FILE, covering_names, resolve
from evidence_site.model.ledger import TestKey
from evidence_site.model.runs import CaseResult
from evidence_site.model.states import Outcome
from evidence_site.runners.api import Preset


def cases_by_test(
    cases: Sequence[CaseResult], tests: Iterable[TestKey], presets: Mapping[str, Preset]
) -> dict[TestKey, list[CaseResult]]:
    """Group a run's case results by the test that they belong to, with failures first and passes last.

    A test may spell its case in any way that a claim may.
    """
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
            own = under.get(meant)
            if not own and preset.is_glob(name):
                below = under.get(preset.outer_test(name), ())
                own = [case for case in below if preset.globs_for(file.path, case.name, [name])]
            found[file._replace(case=name)] = own or causes
    return found
