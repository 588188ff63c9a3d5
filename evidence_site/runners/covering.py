"""Finds the names under which a test case counts: its own, those of its groups and file, and globs that match it."""

from collections.abc import Iterable, Mapping

from evidence_site.model.ledger import TestKey
from evidence_site.runners.runner import Runner


class CoveringTests:
    """Finds the test names that include a given test case: its file, its groups, itself, and the globs among `named`
    that match it.
    """

    def __init__(self, runners: Mapping[str, Runner], named: Iterable[TestKey]) -> None:
        self._runners = runners
        self._globs: dict[tuple[str, str], list[str]] = {}
        for test in named:
            if runners[test.runner].preset.is_glob(test.case):
                self._globs.setdefault((test.runner, test.path), []).append(test.case)

    def of(self, case: TestKey) -> list[TestKey]:
        """Return, once each, the test names that include this test case, such as its file and its groups, whether or
        not a claim uses them.
        """
        runner, path, name = case
        preset = self._runners[runner].preset
        names = [*preset.names_for(path, name), *preset.globs_for(path, name, self._globs.get((runner, path), ()))]
        return [TestKey(runner, path, one) for one in dict.fromkeys(names)]
