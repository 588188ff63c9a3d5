"""Support for `dotnet test`, through its TRX reports."""

import posixpath
import re
from dataclasses import replace
from pathlib import PurePosixPath

from evidence_site.model.cases import without_parameters
from evidence_site.runners.api import (
    Case,
    Folder,
    Invocation,
    Launch,
    ParsedReport,
    ReportFile,
    Runner,
    Setup,
    Snapshot,
)
from evidence_site.runners.families.classes import ClassRunner
from evidence_site.runners.formats.trx import METHOD

# xUnit reports a fixture that failed as a test of no class.
_CLEANUP = re.compile(r"\[Test (?:Class|Collection|Assembly) Cleanup Failure \((.*)\.[^.]*\)\]")


class Dotnet(ClassRunner):
    """The test-runner adapter that runs `dotnet test` and reads its reports."""

    tests = ("**/*Tests.cs", "**/*Test.cs", "**/*Tests/**/*.cs", "**/*.Test/**/*.cs")
    support = ("**/*Tests/**", "**/*.runsettings", "**/xunit.runner.json", "**/testconfig.json")
    markers = ("*.sln", "*.slnx", "*.csproj")
    environment = (
        *markers,
        "*.props",
        "*.targets",
        "*.runsettings",
        "global.json",
        "packages.lock.json",
        "nuget.config",
    )
    leftovers = ("TestResults/",)
    leftovers_beside = (("*.??proj", "bin/"), ("*.??proj", "obj/"))
    native_format = "trx"
    formats = ("trx", "junit", "ctrf")
    command = ("dotnet", "test")
    # With no name given, each project's report gets its own, inside this folder.
    reporting = ("--results-directory", "{report}", "-p:Threshold=0")
    filter_options = ("--filter",)
    skips_build = (
        r"(?i:\S*VSTestNoBuild=true\S*|\S*BuildProjectReferences=false\S*)|--no-dependencies|--test-modules\S*"
        r"|[^\s=]+\.dll"
    )

    def setup(self, runner: Runner, root: Folder) -> Setup:
        pinned = root.nearest("global.json")
        inputs = {"global-json-file": pinned.join("global.json")} if pinned else {"dotnet-version": "8.0.x"}
        action, packages = "actions/setup-dotnet@v5", ["dotnet-sdk-8.0"]
        return Setup(action=action, action_inputs=inputs, image="ubuntu:24.04", image_packages=packages)

    def invocations(self, launch: Launch) -> list[Invocation]:
        root = Folder(launch.runner.root, launch.sources)
        return [self.invocation(launch, [*_trx_options(root), *launch.arguments, *self.targets(launch)])]

    def prepared(self, launch: Launch, invocation: Invocation) -> Invocation:
        """Drop `--no-build` from the command unless the runner has a `build`, so that no old binary is tested.

        If CI did build first, building again finds nothing to do.
        """
        if launch.runner.build is not None:
            return invocation
        return replace(invocation, words=[word for word in invocation.words if word != "--no-build"])

    def targets(self, launch: Launch) -> list[str]:
        tests = [self._filter(path, "", launch.sources) for path in launch.paths]
        return ["--filter", "|".join(tests)] if tests else []

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        for case in report.cases:
            if cleanup := _CLEANUP.fullmatch(case.name):
                case.classname, case.name, case.details = cleanup[1], "", None
        report.parents = [parent for parent in report.parents if parent.outcome.failed]

    def method_of(self, path: str, case: Case, sources: Snapshot) -> str:
        full = without_parameters((case.details or {}).get(METHOD) or case.name)
        method = full.removeprefix(f"{case.classname}.").strip()
        # MSTest writes a space before a row's arguments.
        arguments = re.search(rf"(?:^|\.){re.escape(method)}(?:<.*?>)? ?(\(.*)", case.name, re.DOTALL)
        return method + arguments[1] if arguments else method

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        folders = (posixpath.normpath(f"{folder}/*.csproj") for folder in PurePosixPath(path).parents)
        projects = next(filter(None, map(sources.files.matching, folders)), [])
        project = [runner.argument(projects[0])] if len(projects) == 1 else []
        return [*project, "--filter", self._filter(path, case, sources)]

    def _filter(self, path: str, case: str, sources: Snapshot) -> str:
        """Return the `--filter` expression that selects one method, or all the test classes of a file."""
        classes, method = self.selector(path, case, sources, "+")
        if method:
            return f"FullyQualifiedName={classes[0]}.{method}|FullyQualifiedName~{classes[0]}.{method}\\("
        return "|".join(f"FullyQualifiedName~{name}{mark}" for name in classes for mark in (".", "+", "\\("))


def _trx_options(root: Folder) -> list[str]:
    """Return the options that make `dotnet test` write TRX, for the test platform that global.json chooses.

    Microsoft.Testing.Platform has no `--logger`, and xUnit has an option of its own there.
    """
    if "Microsoft.Testing.Platform" not in (root.nearest("global.json") or root).text("global.json"):
        return ["--logger", "trx"]
    projects = (root.sources.read(path) or b"" for path in root.matching("**/*.??proj"))
    return ["--report-xunit-trx" if any(b"xunit.v3" in project for project in projects) else "--report-trx"]
