"""Runs the accepted version of some tests against today's code, in a scratch copy of the checkout."""

import errno
import os
import shutil
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from pathlib import Path

import psutil

from evidence_site.assess.test_side import SideChanges
from evidence_site.challenge.copying import CheckoutCopy
from evidence_site.challenge.earlier_files import EarlierFiles
from evidence_site.challenge.scratch import Scratch, scratch_folder
from evidence_site.challenge.shared_files import SharedFiles
from evidence_site.model import limits
from evidence_site.model.config import CONFIG_PATH
from evidence_site.model.errors import Refused
from evidence_site.model.paths import join_test
from evidence_site.model.replays import FailedCase, Replay, ReplayOutcome
from evidence_site.model.reviews import AcceptedTest
from evidence_site.model.words import cut, few
from evidence_site.project.checkout import Checkout
from evidence_site.record.secrets import Secrets
from evidence_site.record.trial_runs import TestResult, TrialRun, run_on_trial
from evidence_site.runners.runner import Launch, Runner

# A replay may take this many times as long as today's tests, and some seconds more.
_SLOWER, _SPARE_SECONDS = 4, 10
# The accepted tests may be far slower than today's, so their run on the accepted code is given much more.
_CONTROL_SECONDS = 1800
# With less room than this, a failure may be the disk's doing.
_LEAST_FREE_BYTES = 8 * limits.MIB


@dataclass(frozen=True)
class ReplayRequest:
    """The tests of one runner, as one earlier, approved commit has them, that are to run on today's code."""

    changes: SideChanges
    tests: Sequence[AcceptedTest]
    # How long today's tests of this runner took. None if this run did not start the runner.
    usual_seconds: float | None


@contextmanager
def replayer(checkout: Checkout, due: Sequence[SideChanges], timeout: float | None) -> Iterator["Replayer"]:
    """Make a scratch copy of the checkout, in which earlier versions of tests can be run on today's code.

    `due` says which runners may have a replay. Enter this before today's tests run, so that they leave nothing in the
    copy.
    """
    with scratch_folder(psutil.virtual_memory().total) as scratch:
        yield Replayer(checkout, scratch, due, timeout)


class Replayer:
    """Runs earlier, approved versions of tests against today's code, in one scratch copy of the checkout."""

    def __init__(self, checkout: Checkout, scratch: Scratch, due: Sequence[SideChanges], timeout: float | None) -> None:
        self._checkout, self._folder, self._timeout = checkout, scratch.folder / "replay", timeout
        self._copy = CheckoutCopy(checkout, self._folder)
        self._numbers = count()
        self._secrets = Secrets(checkout)
        runners = {changes.runner.name: changes.runner for changes in due}.values()
        tools = [folder for runner in runners for folder in _tool_folders(runner, checkout)]
        self._shared = SharedFiles(self._copy.root.parent, [*self._copy.linked_packages, *tools])
        self._has_accepted_settings = all(CONFIG_PATH not in changes.settings for changes in due)

    def around_build(self) -> AbstractContextManager[None]:
        """Return the context in which today's `build` command runs. If it is the accepted one, it may install
        packages.
        """
        return self._shared.unwatched() if self._has_accepted_settings else nullcontext()

    @cached_property
    def _changed_by_todays_tests(self) -> list[Path]:
        return self._shared.changed()

    def _environment(self) -> dict[str, str]:
        """Return the environment variables of a replay. Raises Refused if today's tests changed what it would load."""
        changed, environment = self._changed_by_todays_tests, self._copy.environment
        if sources := [str(path) for path in changed if path.parent.name != "__pycache__"]:
            raise Refused(
                f"{few(sources)} changed while today's tests ran or were built, and could decide the result of the "
                "accepted tests too. Install all packages before `run`. Only a `build` that was accepted may install "
                "more. If the change is meant, read the tests and accept them with `evidence-site review ID`."
            )
        # Any Python process may write bytecode, so new bytecode is no fault. It is only not trusted.
        return environment | {"PYTHONPYCACHEPREFIX": str(self._folder / "bytecode")} if changed else environment

    def replay(self, requests: Sequence[ReplayRequest]) -> list[Replay]:
        """Run earlier, approved tests on today's code, and return the result of each test of each request. Raises
        OSError or EvidenceError if there is no result.

        The requests must have the same accepted test side, as the runner starts once for all of them.
        """
        replays = self._replay(requests, whole_suite=False)
        if any(replay.outcome is ReplayOutcome.IMPOSSIBLE for replay in replays):
            # A test may pass only after the others were collected or run, as it does in the project's own runs.
            in_suite = self._replay(requests, whole_suite=True)
            pairs = zip(replays, in_suite, strict=True)
            return [again if first.outcome is ReplayOutcome.IMPOSSIBLE else first for first, again in pairs]
        return replays

    def _replay(self, requests: Sequence[ReplayRequest], *, whole_suite: bool) -> list[Replay]:
        """Run earlier, approved tests on today's code, either alone or with the whole suite that they belong to."""
        changes, tests = requests[0].changes, _tests_of(requests)
        todays_code = EarlierFiles(self._checkout, changes, changes.files, self._new_folder())
        limit = _SPARE_SECONDS + _SLOWER * (requests[0].usual_seconds or 0)
        replayed = self._run(
            changes, todays_code, tests, limit, observing=self._copy.has_ignored_code, whole_suite=whole_suite
        )
        controls = self._controls(requests, replayed)
        slowest = max((control.seconds for control in controls.values() if not control.timed_out), default=0)
        if replayed.timed_out and _SLOWER * slowest > limit / 2:
            # They take that long on the accepted code too, so the limit was too tight to say that they hang.
            limit = _SPARE_SECONDS + _SLOWER * slowest
            replayed = self._run(
                changes, todays_code, tests, limit, observing=self._copy.has_ignored_code, whole_suite=whole_suite
            )
        return [
            self._judged(request, test, replayed, controls.get(request.changes.accepted_code))
            for request in requests
            for test in request.tests
        ]

    def _controls(self, requests: Sequence[ReplayRequest], replayed: TrialRun) -> dict[Hashable, TrialRun]:
        """Run the tests that failed in `replayed` on their accepted code, once for each version of that code."""
        controls = {}
        for code in dict.fromkeys(request.changes.accepted_code for request in requests):
            alike = [request for request in requests if request.changes.accepted_code == code]
            failing = [test for test in _tests_of(alike) if replayed.of(test).faults]
            whole_suite = replayed.launch.tests is None
            if failing and (control := self._control(alike[0].changes, failing, whole_suite=whole_suite)):
                controls[code] = control
        return controls

    def _new_folder(self) -> Path:
        """Return a path in the scratch folder that nothing has used yet."""
        return self._folder / str(next(self._numbers))

    def _control(self, changes: SideChanges, tests: Sequence[AcceptedTest], *, whole_suite: bool) -> TrialRun | None:
        """Run the earlier, approved tests on the code of their own commit, which shows whether they can pass in a
        scratch copy at all.
        """
        accepted_code = EarlierFiles(self._checkout, changes, (*changes.files, *changes.code), self._new_folder())
        # Generated code in the copy was made from today's, so it must not pass for the accepted code.
        changes = replace(changes, runner=replace(changes.runner, generated=()))
        try:
            return self._run(changes, accepted_code, tests, _CONTROL_SECONDS, observing=True, whole_suite=whole_suite)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
            return None

    def _run(
        self,
        changes: SideChanges,
        files: EarlierFiles,
        tests: Sequence[AcceptedTest],
        limit: float,
        *,
        observing: bool,
        whole_suite: bool,
    ) -> TrialRun:
        """Put `files` into the scratch copy of the checkout, and run the tests there for at most `limit` seconds."""
        runner, edited_before = changes.runner, self._copy.changed_in_checkout()
        keys, scratch = tuple(sorted({test.key for test in tests})), self._new_folder()
        chosen = None if whole_suite else keys
        launch = Launch(
            runner, files, self._copy.root, scratch, (), chosen, keys, observing and runner.reach, exactly=True
        )
        environment = {**self._environment(), "PWD": str(launch.folder)}
        limit = min(limit, self._timeout or runner.timeout or limit)
        with self._copy.with_files(files.replaced, files.write):
            started = time.monotonic()
            ran = run_on_trial(launch, limit, environment)
            ran.seconds = time.monotonic() - started
            if shutil.disk_usage(self._folder).free < _LEAST_FREE_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if edited := sorted({*self._copy.changed_in_checkout()}.difference(edited_before)):
            raise Refused(f"{few(edited)} changed in the real checkout while the accepted tests ran in a copy.")
        return ran

    def _judged(
        self, request: ReplayRequest, test: AcceptedTest, replayed: TrialRun, control: TrialRun | None
    ) -> Replay:
        """Return the outcome of an earlier, approved test, given its run on today's code and, if that failed, its
        `control` run on the code of its own commit.
        """
        result, timed_out = replayed.of(test), replayed.timed_out
        faults, reason = result.faults, None
        if faults and control and _can_excuse(control, control.of(test), request):
            faults = _regressions(result, control.of(test))
            if not faults:
                reason = (
                    f"{next(iter(result.faults))} fails in a scratch copy of the project, even on the accepted code"
                )
        shown = dict(islice(result.faults.items(), 1)) if reason else faults
        return Replay(
            accepted=request.changes.then.name or "",
            runner=test.runner,
            test=join_test(test.path, test.case),
            outcome=ReplayOutcome.FAIL if faults else ReplayOutcome.IMPOSSIBLE if reason else ReplayOutcome.PASS,
            failed=[self._failed_case(name, message) for name, message in shown.items()][: limits.FAILED_CASES],
            reason=reason,
            did_not_load=True if faults and result.did_not_load and not timed_out else None,
        )

    def _failed_case(self, name: str, message: str) -> FailedCase:
        """Describe a failed test case, with the start of its message joined on one line, as a first line alone may give
        only the location.
        """
        message = self._secrets.masked(message.replace(f"{self._copy.root}{os.sep}", ""))
        return FailedCase(name=name, message=cut(" ".join(message.split()), limits.REASON_CHARACTERS) or None)


def _tool_folders(runner: Runner, checkout: Checkout) -> list[Path]:
    return runner.preset.tool_folders(Launch(runner, checkout, checkout.root, checkout.root))


def _tests_of(requests: Sequence[ReplayRequest]) -> list[AcceptedTest]:
    return [test for request in requests for test in request.tests]


def _can_excuse(control: TrialRun, result: TestResult, request: ReplayRequest) -> bool:
    """Return whether an earlier test's failure can be blamed on the scratch copy, and not on the branch, given its
    `control` run on the code of its own commit.
    """
    if control.timed_out or result.ran_other_code:
        return False
    # The control has today's installed packages, so an upgrade that breaks a promise would make it fail too.
    if request.changes.dependency_files:
        return False
    # The branch may have removed the job that installs their runner.
    return not result.did_not_load or request.usual_seconds is not None


def _regressions(today: TestResult, accepted: TestResult) -> Mapping[str, str]:
    """Return the test cases that go wrong on today's code and did not on the earlier, approved code, each with its
    message.
    """
    if accepted.did_not_load:
        return {}
    found = {name: message for name, message in today.faults.items() if name not in accepted.faults}
    if not found:
        found = dict.fromkeys(sorted(accepted.passed - today.passed), "it did not pass")
    return found
