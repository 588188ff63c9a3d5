"""Support for Maven, through the JUnit reports of its Surefire plugin."""

import re
from dataclasses import replace

from evidence_site.runners.api import Invocation, Launch, Runner, Snapshot
from evidence_site.runners.builtin.maven.modules import STARTED, installed_modules, poms, report_pattern
from evidence_site.runners.families.jvm import JvmRunner

_TEST_GOAL = re.compile(r"[^-]\S*:(?:test|integration-test)(?:@\S+)?")


class Maven(JvmRunner):
    """The test-runner adapter that runs `mvn test` and collects each module's reports."""

    markers = ("pom.xml",)
    environment = ("pom.xml", ".mvn/**", "junit-platform.properties")
    leftovers_beside = (("pom.xml", "target/"),)
    image = "maven:3-eclipse-temurin-21"
    wrapper = "mvnw"
    command = ("mvn", "test")
    reporting = ("--batch-mode", "--fail-at-end", "-Djacoco.haltOnFailure=false")
    runs_past_failures = True
    filter_options = ("-Dtest", "-Dgroups", "-DexcludedGroups")
    skips_build = r"-Dmaven\.main\.skip(?:=true)?"

    def prepared(self, launch: Launch, invocation: Invocation) -> Invocation:
        (launch.scratch / STARTED).touch()
        words = list(invocation.words)
        # Named by itself, a plugin's goal tests whatever was compiled before.
        goal = next((index for index, word in enumerate(words) if _TEST_GOAL.fullmatch(word)), None)
        if goal and launch.runner.build is None:
            words.insert(goal, "test-compile")
        # Surefire takes no option for where its reports go.
        return replace(invocation, words=words, leaves=[report_pattern(launch, pom) for pom in poms(launch)])

    def shadowed(self, launch: Launch) -> dict[str, str]:
        has_started = (launch.scratch / STARTED).exists()
        return installed_modules(launch) if has_started and launch.runner.build is None else {}

    def targets(self, launch: Launch) -> list[str]:
        return self._selection_options(
            [test for path in launch.paths for test in self._tests(path, "", launch.sources)]
        )

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        return self._selection_options(self._tests(path, case, sources))

    def _tests(self, path: str, case: str, sources: Snapshot) -> list[str]:
        """Return the patterns for Surefire's `-Dtest` that select one method, or all the classes of a file."""
        classes, method = self.selector(path, case, sources, "$")
        if method:
            # JUnit 4 adds a parameter's number to the name of the method.
            return [f"{classes[0]}#{method}+{method}[*]"]
        return [pattern for name in classes for pattern in (name, f"{name}$*")]

    def _selection_options(self, tests: list[str]) -> list[str]:
        """Return the Maven options that run only the given tests, without failing modules that have none of them."""
        allow_none = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
        return [f"-Dtest={','.join(tests)}", *allow_none] if tests else []
