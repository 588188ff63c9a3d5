"""Support for manual tests: written procedures that a person carries out and signs off."""

from evidence_site.runners.api import Expected, Preset, Runner, Snapshot


class Manual(Preset):
    """The test-runner adapter for procedures that people carry out by hand. It starts no program, and each procedure's
    file is one test.
    """

    # As hosts, so that another runner whose `tests` fit one of them keeps it.
    hosts = ("checks/**/*.md",)
    finds_hosted = True
    separators = ()
    by_hand = True

    def holds_tests(self, path: str, sources: Snapshot) -> bool:
        return True

    def declared(self, runner: Runner, path: str, sources: Snapshot) -> list[Expected]:
        return []
