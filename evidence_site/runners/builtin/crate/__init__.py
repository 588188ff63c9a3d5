"""Support for Rust's integration, unit and doc tests, through the output of `cargo test`."""

from dataclasses import replace

from evidence_site.runners.api import Detected, Folder, Invocation, Launch, Runner, Snapshot
from evidence_site.runners.families.rust import (
    MANIFEST,
    RustRunner,
    is_example,
    is_integration_test,
    manifest_option,
    package_of,
)
from evidence_site.runners.formats.cargo import HEADING
from evidence_site.runners.runner import stem_of

# Each of these may make cargo test other packages than the one it was started on.
_WIDENING = ("--workspace", "--all", "-p", "--package", "--manifest-path")


class Crate(RustRunner):
    """The test-runner adapter that runs `cargo test`, once for each package, and reads what it prints."""

    formats = ("cargo", "junit")
    native_format = "cargo"
    by_stem = True
    category = "integration"
    command = ("cargo", "test")
    reporting = ("--no-fail-fast",)
    extends_command = False
    capture = "both"

    def detect(self, sources: Snapshot) -> list[Detected]:
        return self.roots(sources, with_nextest=False)

    def invocations(self, launch: Launch) -> list[Invocation]:
        runner, sources = launch.runner, launch.sources
        by_package: dict[Folder, list[str]] = {}
        for path in launch.paths or runner.files(sources):
            if (folder := package_of(path, sources).folder).has(MANIFEST):
                by_package.setdefault(folder, []).append(path)
        invocations = []
        for number, (folder, paths) in enumerate((by_package or {Folder(runner.root, sources): []}).items()):
            # No option chooses both a library's unit tests and its examples.
            is_chosen = launch.tests and all(is_integration_test(path, sources) for path in paths)
            targets = [word for path in paths if is_chosen for word in ("--test", stem_of(path))]
            words = [*manifest_option(runner, folder.path), *targets, *launch.arguments]
            is_wide = "default-members" in folder.text(MANIFEST) or any(
                w.startswith(_WIDENING) for w in launch.arguments
            )
            heading = f"{HEADING}{folder.path}\n".encode() if paths and not is_wide else b""
            invocation = self.invocation(launch, words, number)
            invocations.append(replace(invocation, environment={"CARGO_TERM_QUIET": "false"}, heading=heading))
        return invocations

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        package, target, module = self.selection(runner, path, sources)
        if is_example(path, case, sources):
            return [*package, "--doc", "--", case.partition(" (line ")[0].rpartition("::")[2].strip("()").split()[-1]]
        if not case and not is_integration_test(path, sources):
            # The second word finds its examples.
            return [*package, "--", module, path.rpartition("/")[2]] if module else [*package, "--no-fail-fast"]
        outline = self.outline(path, sources)
        is_test = not outline or not any(name.startswith(f"{case}::") for name in outline.by_name)
        picking = ["--", "--exact", module + case] if is_test else ["--", f"{module}{case}::"]
        return [*package, *target, *(picking if case else [])]
