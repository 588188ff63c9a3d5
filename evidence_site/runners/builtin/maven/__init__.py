"""Maven, through Surefire's JUnit reports."""

import glob
import posixpath
from dataclasses import replace

from evidence_site.runners.api import Invocation, Launch, Runner, Snapshot
from evidence_site.runners.families.jvm import JvmRunner


class Maven(JvmRunner):
    markers = ("pom.xml",)
    environment = ("pom.xml", ".mvn/**", "junit-platform.properties")
    leftovers_beside = (("pom.xml", "target/"),)
    image = "maven:3-eclipse-temurin-21"
    wrapper = "mvnw"
    command = ("mvn", "test")
    reporting = ("--batch-mode", "--fail-at-end", "-Djacoco.haltOnFailure=false")
    runs_past_failures = True
    filter_options = ("-Dtest", "-Dgroups", "-DexcludedGroups")

    def prepared(self, launch: Launch, invocation: Invocation) -> Invocation:
        # Surefire takes no option for where its reports go.
        projects = launch.sources.files.matching(launch.runner.from_root("**/pom.xml"))
        folders = [glob.escape(posixpath.dirname(launch.runner.local(path))) for path in projects]
        return replace(invocation, leaves=[posixpath.join(folder, "target/*-reports/TEST-*.xml") for folder in folders])

    def targets(self, launch: Launch) -> list[str]:
        return self._picking([test for path in launch.paths for test in self._tests(path, "", launch.sources)])

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        return self._picking(self._tests(path, case, sources))

    def _tests(self, path: str, case: str, sources: Snapshot) -> list[str]:
        classes, method = self.selector(path, case, sources, "$")
        if method:
            # JUnit 4 adds a parameter's number to the name of the method.
            return [f"{classes[0]}#{method}+{method}[*]"]
        return [pattern for name in classes for pattern in (name, f"{name}$*")]

    def _picking(self, tests: list[str]) -> list[str]:
        """The modules that have none of them must not fail for that."""
        allow_none = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
        return [f"-Dtest={','.join(tests)}", *allow_none] if tests else []
