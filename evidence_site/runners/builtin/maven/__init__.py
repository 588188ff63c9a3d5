"""Maven, through Surefire's JUnit reports."""

import glob
import posixpath
from dataclasses import replace

from evidence_site.model.paths import is_within as is_within
from evidence_site.runners.api import NESTING as NESTING
from evidence_site.runners.api import WHOLE_FILE as WHOLE_FILE
from evidence_site.runners.api import CannotStart as CannotStart
from evidence_site.runners.api import Case as Case
from evidence_site.runners.api import Declined as Declined
from evidence_site.runners.api import Detected as Detected
from evidence_site.runners.api import Expected as Expected
from evidence_site.runners.api import Folder as Folder
from evidence_site.runners.api import Invocation, Launch, Runner, Snapshot
from evidence_site.runners.api import Missing as Missing
from evidence_site.runners.api import Observed as Observed
from evidence_site.runners.api import Outcome as Outcome
from evidence_site.runners.api import Outline as Outline
from evidence_site.runners.api import ParsedReport as ParsedReport
from evidence_site.runners.api import Preset as Preset
from evidence_site.runners.api import Refused as Refused
from evidence_site.runners.api import ReportFile as ReportFile
from evidence_site.runners.api import Setup as Setup
from evidence_site.runners.api import Used as Used
from evidence_site.runners.api import escape as escape
from evidence_site.runners.families.classes import ClassRunner as ClassRunner
from evidence_site.runners.families.jvm import JvmRunner
from evidence_site.runners.projects import project_roots as project_roots


class Maven(JvmRunner):
    markers = ("pom.xml",)
    environment = ("pom.xml", ".mvn/**", "junit-platform.properties")
    leftovers_beside = (("pom.xml", "target/"),)
    image = "maven:3-eclipse-temurin-21"
    wrapper = "mvnw"
    command = ("mvn", "test")
    reporting = ("--batch-mode", "--fail-at-end", "-Djacoco.haltOnFailure=false")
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
