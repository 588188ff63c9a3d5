"""Runs tests in one scratch copy of the checkout, one set of tests at a time."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from itertools import count

from evidence_site.challenge.breaks import Break
from evidence_site.challenge.copying import CheckoutCopy
from evidence_site.challenge.fork_server import CannotFork, ForkServer
from evidence_site.challenge.scratch import Scratch
from evidence_site.challenge.watchdog import TOO_LARGE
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
_SLOWER, _SPARE_SECONDS, _SPARE_FORK_SECONDS = 4, 10, 2


class TrialResult(Enum):
    """What happened when one test ran against one mutant. If that is inconclusive, the value says why."""

    PASSED = "it passed"
    CHECK_FAILED = "a check failed"
    CRASHED = "the code crashed before a check failed"
    UNBUILT = "the code did not build or load"
    TIMED_OUT = "it ran into the time limit"
    TOO_LARGE = "it ran into the memory limit"
    ABSENT = "a test did not run to its end"
    FLAKY = "a test also failed with no break"


@dataclass
class RunResult:
    """The test cases that one run reported, with how long it took and whether it ended abnormally."""

    cases: list[Case] = field(default_factory=list)
    # What holds for all the tests, whatever their cases say.
    ending: TrialResult | None = None
    trouble: str = ""
    seconds: float = 0
    observed: Observed | None = None
    was_forked: bool = False


class Worker:
    """Owns one scratch copy of the checkout, and runs tests in it. There is one worker for each parallel job."""

    def __init__(self, checkout: Checkout, scratch: Scratch, number: int) -> None:
        self._checkout, self._scratch, self._folder = checkout, scratch, scratch.folder / str(number)
        self.copy = CheckoutCopy(checkout, self._folder)
        self._numbers = count()
        # By runner. None where forking does not work.
        self._fork_servers: dict[str, ForkServer | None] = {}

    def _launch(self, runner: Runner, tests: Sequence[TestKey], *, observing: bool = False) -> Launch:
        scratch, chosen = self._folder / str(next(self._numbers)), tuple(tests)
        return Launch(runner, self._checkout, self.copy.root, scratch, (), chosen, chosen, observing, exactly=True)

    def _environment(self, launch: Launch) -> dict[str, str]:
        return {**self.copy.environment, "PWD": str(launch.folder)}

    def run_in_new_process(
        self, runner: Runner, tests: Sequence[TestKey], usual: float | None, file: str = "", *, observing: bool = False
    ) -> RunResult:
        """Start the test runner anew in the copy, and return its results for these tests.

        `usual` is how many seconds the tests take on unmutated code, and sets the time limit. `file` is the file that
        holds the mutant. `observing` also traces which files and functions the tests use.
        """
        self._scratch.check()
        launch, start = self._launch(runner, tests, observing=observing), time.monotonic()
        environment = {**self._environment(launch), _BROKEN_VARIABLE: str(self.copy.root / file)}
        try:
            tried = try_tests(launch, usual and _SPARE_SECONDS + _SLOWER * usual, environment)
        except EvidenceError as error:
            return RunResult(ending=TrialResult.UNBUILT, trouble=str(error))
        finally:
            shutil.rmtree(launch.scratch, ignore_errors=True)
        ran = RunResult(tried.cases, seconds=time.monotonic() - start, observed=tried.observed)
        if crash := tried.crash:
            ran.trouble = crash.reason
            if crash.outcome is Outcome.TIMEOUT:
                ran.ending = TrialResult.TIMED_OUT
            elif crash.unstarted:
                ran.ending = TrialResult.UNBUILT
        return self._checked(ran)

    def start_fork_server(self, runner: Runner, tests: Sequence[TestKey], usual: float) -> None:
        """Start a fork server for this runner, unless one is running or forking is known not to work.

        Call it while no mutant is applied. The memory limit ends a fork server too, which is then started again.
        """
        server = self._fork_servers.get(runner.name)
        if runner.name not in self._fork_servers or (server and not server.is_alive):
            self.stop_forking(runner)
            self._scratch.check()
            with suppress(CannotFork):
                patience = _SPARE_SECONDS + _SLOWER * usual
                launch = self._launch(runner, tests)
                self._fork_servers[runner.name] = ForkServer(launch, self._environment(launch), patience)

    def run_in_fork(
        self, runner: Runner, tests: Sequence[TestKey], usual: float, broken: Break | None
    ) -> RunResult | None:
        """Run tests in a fork of the runner's fork server. Return None if they need a new process instead.

        `usual` is how many seconds the tests take on unmutated code, without the runner's start-up.
        """
        self._scratch.check()
        if not (server := self._fork_servers.get(runner.name)):
            return None
        ran = RunResult(was_forked=True)
        try:
            ran.cases = server.run(tests, broken, _SPARE_FORK_SECONDS + _SLOWER * (server.overhead + usual))
        except TimeoutError:
            ran.ending = TrialResult.TIMED_OUT
        except CannotFork:
            if not (self._folder / TOO_LARGE).exists():
                return None
        return self._checked(ran)

    def _checked(self, ran: RunResult) -> RunResult:
        """Return a test run's result, marked if the run hit the memory limit. Raise Refused if the real checkout
        changed.
        """
        self._scratch.check()
        if changed := self.copy.changed_in_checkout():
            raise Refused(
                f"{few(changed)} changed in the real checkout while tests ran in the copy, so `challenge` stopped. "
                "If that was not you, restore it, and put `challenge: false` on the claim whose tests reach it."
            )
        with suppress(FileNotFoundError):
            (self._folder / TOO_LARGE).unlink()
            ran.ending = TrialResult.TOO_LARGE
            ran.trouble = "The tests ran into the memory limit. Raise it with --memory."
        return ran

    def stop_forking(self, runner: Runner) -> None:
        """End this runner's fork server, so that each of its later runs starts a new process."""
        if server := self._fork_servers.get(runner.name):
            server.close()
        self._fork_servers[runner.name] = None

    def close(self) -> None:
        """End all the waiting test processes (fork servers) that this worker started."""
        for server in filter(None, self._fork_servers.values()):
            server.close()
