"""A replay: a run of the accepted version of a test against today's code."""

from enum import StrEnum

from pydantic import Field

from evidence_site.model.immutable import Immutable, ImmutableStored, Items
from evidence_site.model.words import few


class ReplayOutcome(StrEnum):
    """The possible outcomes of running a claim's earlier, approved tests on today's code, worst first."""

    FAIL = "fail"
    # A replay is due, and no run has finished it.
    NOT_RUN = "not_run"
    IMPOSSIBLE = "impossible"
    PASS = "pass"


class FailedCase(ImmutableStored):
    """A case of an earlier, approved test that failed, was skipped or did not run to its end on today's code."""

    name: str
    message: str | None = Field(default=None, description="The error's own line. The ledger never holds it.")


class Replay(ImmutableStored):
    """The result of running one earlier, approved test on today's code.

    It is stored with the result of today's test that ran with it, and goes out of date when that does.
    """

    accepted: str = Field(description="The commit that has the accepted test.")
    runner: str
    test: str = Field(description="`FILE` or `FILE::CASE`, as it was named at that commit.")
    outcome: ReplayOutcome
    failed: Items[FailedCase] = ()
    reason: str | None = Field(default=None, description="Why no replay is possible.")
    did_not_load: bool | None = Field(default=None, description="It failed before any of its cases could start.")

    def without_messages(self) -> "Replay":
        """Return a copy that holds nothing that a test printed, and so can be committed with the recorded test
        results.
        """
        if not self.failed:
            return self
        return self.model_copy(update={"failed": [FailedCase(name=case.name) for case in self.failed]})


class ReplayVerdict(Immutable):
    """Whether a claim's earlier, approved tests pass on today's code. A claim has this only if its tests, or their
    helpers, data or settings, changed since the approval.
    """

    commit: str | None = Field(
        default=None, description="The commit that has the accepted tests, if this clone has it."
    )
    outcome: ReplayOutcome
    failed: Items[str] = Field(default=(), description="The accepted cases that do not pass.")
    cases: Items[FailedCase] = Field(default=(), description="The same, each with its message where that was kept.")
    reason: str | None = Field(default=None, description="Why no replay is possible.")
    changed: Items[str] = Field(default=(), description="The files of the test side that differ from that commit.")
    dependency_files: Items[str] | None = Field(
        default=None, description="If the accepted tests did not load: the dependency files that changed too."
    )
    install_hooks: Items[str] | None = Field(
        default=None, description="The manifests whose plugins, install scripts or local packages changed too."
    )
    accepted_by: Items[str] = Field(default=(), description="Who reviewed them. Empty for those of the main branch.")

    @property
    def dependency_hint(self) -> str | None:
        """A sentence that names changed dependencies as a likely reason why the accepted tests did not load."""
        if not self.dependency_files:
            return None
        files = few(self.dependency_files)
        return f"The accepted tests did not load, and {files} changed too, so a package that they need may be gone."
