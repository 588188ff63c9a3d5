"""Support for cargo-nextest, through its JUnit report. It runs no doc tests, so `cargo test --doc` follows it."""

import json
from collections.abc import Iterator
from dataclasses import replace

from evidence_site.runners.api import Detected, Folder, Invocation, Launch, Runner, Setup, Snapshot, escape
from evidence_site.runners.families.rust import (
    NEXTEST_SETTINGS,
    RustRunner,
    examples_in,
    is_example,
    is_integration_test,
)
from evidence_site.runners.runner import stem_of


class Nextest(RustRunner):
    """The test-runner adapter that runs `cargo nextest` and reads its reports."""

    support = (*RustRunner.support, NEXTEST_SETTINGS)
    formats = ("junit", "cargo")
    command = ("cargo", "nextest", "run")
    reporting = ("--no-fail-fast", "--tool-config-file=evidence-site:{scratch}/nextest.toml")
    nothing_selected_status = 4
    filter_options = ("-E", "--filterset", "--filter-expr", "--partition")
    skips_build = r"--(?:archive-file|binaries-metadata)\S*"

    def detect(self, sources: Snapshot) -> list[Detected]:
        return self.roots(sources, with_nextest=True)

    def setup(self, runner: Runner, root: Folder) -> Setup:
        return replace(super().setup(runner, root), commands=["cargo install --locked cargo-nextest"])

    def invocations(self, launch: Launch) -> list[Invocation]:
        runner, sources = launch.runner, launch.sources
        if not runner.command:
            launch.find("cargo-nextest")
        stems = {stem_of(path) for path in launch.paths}
        is_chosen = all(is_integration_test(path, sources) for path in launch.paths)
        targets = [word for stem in sorted(stems) if is_chosen for word in ("--test", stem)]
        whole = [] if launch.words else ["--workspace"]
        tests = replace(
            self.invocation(launch, [*whole, *targets, *launch.arguments]), leaves=["target/nextest/*/*.xml"]
        )
        # Only its own output shows that a test ended the process with status 0. Other profiles inherit the default.
        settings = f"[profile.default.junit]\npath = {json.dumps(str(tests.report))}\nstore-success-output = true\n"
        (launch.scratch / "nextest.toml").write_text(settings, encoding="utf-8")
        if launch.arguments or not any(examples_in(path, sources) for path in launch.paths or runner.files(sources)):
            return [tests]
        words = ["cargo", "test", "--doc", "--no-fail-fast", *whole]
        return [tests, Invocation(words, launch.scratch / "examples.txt", {"CARGO_TERM_QUIET": "false"}, "both")]

    def spellings(self, path: str, name: str) -> Iterator[str]:
        yield name.rpartition("::")[2]

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        if is_example(path, case, sources) or (not case and examples_in(path, sources)):
            return []
        package, target, module = self.selection(runner, path, sources)
        name = escape(module + self.real_name(path, case, sources)).replace("/", r"\/")
        ending = "($|::)" if case else ""
        return [*package, *target, *(["-E", f"test(/^{name}{ending}/)"] if name else [])]
