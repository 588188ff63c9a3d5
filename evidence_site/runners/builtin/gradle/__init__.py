"""Support for Gradle. `run` injects an init script that reports, and `record` reads Gradle's JUnit reports."""

from collections.abc import Sequence
from dataclasses import replace

from evidence_site.model.paths import is_within
from evidence_site.runners.api import Detected, Invocation, Launch, Runner, Snapshot
from evidence_site.runners.families.jvm import JvmRunner
from evidence_site.runners.projects import project_roots

_GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")


class Gradle(JvmRunner):
    """The test-runner adapter that runs Gradle's test tasks and reads their results."""

    environment = ("*.gradle", "*.gradle.kts", "gradle.properties", "*.lockfile", "*.versions.toml", "gradle-wrapper.*")
    leftovers = (".gradle/", ".kotlin/")
    leftovers_beside = (("build.gradle*", "build/"), ("settings.gradle*", "build/"))
    image = "gradle:jdk21"
    writes = "cases"
    wrapper = "gradlew"
    command = ("gradle", "test")
    reporter = "init.gradle"
    # The script's listeners cannot be cached, and isolated projects insist on the cache.
    reporting = (
        *("--continue", "--init-script={reporter}", "-Dorg.gradle.configuration-cache=false"),
        *("-Dorg.gradle.unsafe.isolated-projects=false", "-Dorg.gradle.isolated-projects=false"),
    )
    filter_options = ("--tests",)
    skips_build = r"(?:-x ?|--exclude-task[ =])(?:\S*:)?(?:compile\w*|classes|\w+Classes|jar)|-a|--no-rebuild"
    # It shows a test that ended its process with status 0 as skipped, and the build succeeds.
    skips_need_cause = True

    def detect(self, sources: Snapshot) -> list[Detected]:
        with_maven = project_roots(sources, ["pom.xml"], self.tests)
        roots = project_roots(sources, _GRADLE_FILES, self.tests)
        return [
            Detected(root) for root in roots if not any(is_within(root, m) or is_within(m, root) for m in with_maven)
        ]

    def invocations(self, launch: Launch) -> list[Invocation]:
        # Each test task writes a report of its own into this folder.
        invocation = self.invocation(launch, launch.arguments)
        invocation.report.mkdir()
        classes = [name for path in launch.paths for name in self.selector(path, "", launch.sources, "$")[0]]
        return [replace(invocation, environment={**invocation.environment, "EVIDENCE_SITE_CLASSES": " ".join(classes)})]

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        """Return the Gradle command without its `test` task, which would run the tests of every project."""
        return [word for word in super().typed_command(runner, path, sources) if word != "test"]

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        project = runner.local(path).rpartition("src/test/")[0].replace("/", ":")
        classes, method = self.selector(path, case, sources, "$")
        tests = [word for name in classes for word in ("--tests", f"{name}.{method}" if method else name)]
        # Without the first task, Gradle finds the second up to date and runs nothing.
        return [f":{project}cleanTest", f":{project}test", "--no-build-cache", *tests]
