"""One copy of the checkout, in which one set of tests runs at a time."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from itertools import count

from evidence_site.challenge.breaks import Break
from evidence_site.challenge.copying import Copy
from evidence_site.challenge.guard import TOO_LARGE
from evidence_site.challenge.scratch import Scratch
from evidence_site.challenge.warm import NotWarm, Warm
from evidence_site.model.cases import Case
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.ledger import TestKey
from evidence_site.model.observed import Observed
from evidence_site.model.states import Outcome
from evidence_site.model.words import few
from evidence_site.project.checkout import Checkout
from evidence_site.record.running import try_tests
from evidence_site.runners.runner import Launch, Runner

_BROKEN_VARIABLE = "EVIDENCE_SITE_BROKEN"
# A run may take this many times as long as the unbroken one, and some seconds more.
_SLOWER, _SPARE_SECONDS, _SPARE_WARM_SECONDS = 4, 10, 2


class TrialResult(Enum):
    """Of one test against one break. Where that is inconclusive, the value says why."""

    PASSED = "it passed"
    CHECK_FAILED = "a check failed"
    CRASHED = "the code crashed before a check failed"
    UNBUILT = "the code did not build or load"
    TIMED_OUT = "it ran into the time limit"
    TOO_LARGE = "it ran into the memory limit"
    ABSENT = "a test did not run to its end"
    FLAKY = "a test also failed with no break"


@dataclass
class Ran:
    cases: list[Case] = field(default_factory=list)
    # What holds for all the tests, whatever their cases say.
    ending: TrialResult | None = None
    trouble: str = ""
    seconds: float = 0
    observed: Observed | None = None
    was_warm: bool = False


class Bench:
    def __init__(self, checkout: Checkout, scratch: Scratch, number: int) -> None:
        self._checkout, self._scratch, self._folder = checkout, scratch, scratch.folder / str(number)
        self.copy = Copy(checkout, self._folder)
        self._numbers = count()
        # By runner. None where forking does not work.
        self._warm: dict[str, Warm | None] = {}

    def _launch(self, runner: Runner, tests: Sequence[TestKey], *, observing: bool = False) -> Launch:
        scratch, chosen = self._folder / str(next(self._numbers)), tuple(tests)
        return Launch(runner, self._checkout, self.copy.root, scratch, (), chosen, chosen, observing, exactly=True)

    def _environment(self, launch: Launch) -> dict[str, str]:
        return {**self.copy.environment, "PWD": str(launch.folder)}

    def run_cold(
        self, runner: Runner, tests: Sequence[TestKey], usual: float | None, file: str = "", *, observing: bool = False
    ) -> Ran:
        """`usual` is how long they take when nothing is broken, and `file` is the one that is."""
        self._scratch.check()
        launch, start = self._launch(runner, tests, observing=observing), time.monotonic()
        environment = {**self._environment(launch), _BROKEN_VARIABLE: str(self.copy.root / file)}
        try:
            cases, crash, observed = try_tests(launch, usual and _SPARE_SECONDS + _SLOWER * usual, environment)
        except EvidenceError as error:
            return Ran(ending=TrialResult.UNBUILT, trouble=str(error))
        finally:
            shutil.rmtree(launch.scratch, ignore_errors=True)
        ran = Ran(cases, seconds=time.monotonic() - start, observed=observed)
        if crash:
            ran.trouble = crash.reason
            is_timeout = crash.outcome is Outcome.TIMEOUT
            ran.ending = TrialResult.TIMED_OUT if is_timeout else TrialResult.UNBUILT if crash.unstarted else None
        return self._checked(ran)

    def warm_up(self, runner: Runner, tests: Sequence[TestKey], usual: float) -> None:
        """While nothing is broken. The memory limit ends a warm process too, which is then started again."""
        warm = self._warm.get(runner.name)
        if runner.name not in self._warm or (warm and not warm.is_alive):
            self.cool(runner)
            self._scratch.check()
            with suppress(NotWarm):
                patience = _SPARE_SECONDS + _SLOWER * usual
                launch = self._launch(runner, tests)
                self._warm[runner.name] = Warm(launch, self._environment(launch), patience)

    def run_warm(self, runner: Runner, tests: Sequence[TestKey], usual: float, broken: Break | None) -> Ran | None:
        """None if it takes a process of its own. `usual` is the time of the tests alone."""
        self._scratch.check()
        if not (warm := self._warm.get(runner.name)):
            return None
        ran = Ran(was_warm=True)
        try:
            ran.cases = warm.run(tests, broken, _SPARE_WARM_SECONDS + _SLOWER * (warm.overhead + usual))
        except TimeoutError:
            ran.ending = TrialResult.TIMED_OUT
        except NotWarm:
            if not (self._folder / TOO_LARGE).exists():
                return None
        return self._checked(ran)

    def _checked(self, ran: Ran) -> Ran:
        self._scratch.check()
        if changed := self.copy.changed_in_checkout():
            raise Refused(
                f"{few(changed)} changed in the real checkout while tests ran in the copy, so `challenge` stopped. "
                "If that was not you, restore it, and put `challenge: false` on the claim whose tests reach it."
            )
        with suppress(FileNotFoundError):
            (self._folder / TOO_LARGE).unlink()
            ran.ending, ran.trouble = (
                TrialResult.TOO_LARGE,
                "The tests ran into the memory limit. Raise it with --memory.",
            )
        return ran

    def cool(self, runner: Runner) -> None:
        """From now on, each run of it has a process of its own."""
        if warm := self._warm.get(runner.name):
            warm.close()
        self._warm[runner.name] = None

    def close(self) -> None:
        for warm in filter(None, self._warm.values()):
            warm.close()
