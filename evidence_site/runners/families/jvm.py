"""The base for Maven and Gradle, which run tests in Java, Kotlin, Groovy and Scala."""

import re
from collections.abc import Sequence

from evidence_site.runners.api import Case, Folder, Outcome, Runner, Setup, Snapshot
from evidence_site.runners.families.classes import ClassRunner

_WHOLE_CLASS = ("initializationError", "classMethod", "executionError")


class JvmRunner(ClassRunner):
    """A base class for the test-runner adapters of the build tools of the Java platform."""

    tests = tuple(f"**/src/test/**/*.{extension}" for extension in ("java", "kt", "groovy", "scala"))
    support = ("**/src/testFixtures/**", "**/src/*Test/**", "**/src/it/**", "**/testng.xml")
    formats = ("junit",)
    # The script with which a project pins the version of its build tool.
    wrapper: str
    image: str

    def setup(self, runner: Runner, root: Folder) -> Setup:
        inputs = {"distribution": "temurin", "java-version": "21"}
        return Setup(action="actions/setup-java@v5", action_inputs=inputs, image=self.image)

    def usual_command(self, runner: Runner, sources: Snapshot) -> Sequence[str]:
        return (f"./{self.wrapper}", "test") if runner.from_root(self.wrapper) in sources.files else self.command

    def method_of(self, path: str, case: Case, sources: Snapshot) -> str:
        if case.name in (*_WHOLE_CLASS, case.classname) and case.outcome is not Outcome.PASS:
            return ""
        # Gradle's report, and Surefire's if asked, has a test's display name in place of its method.
        outline = None if re.fullmatch(r"\w+\(.*\)(?:\[.*\])*", case.name) else self.outline(path, sources)
        methods = [test.titles[-1].text for test in outline.tests if test.docstring == case.name] if outline else []
        return methods[0] if len(methods) == 1 else re.sub(r"\(\)(?=\[|$)", "", case.name)
