"""Find a Maven project's modules, and detect those that the tests loaded from `~/.m2` in place of the checkout."""

import glob
import html
import posixpath
import re
from xml.etree import ElementTree as ET

from evidence_site.model.paths import ROOT
from evidence_site.runners.api import Launch

# An empty file that is older than the reports of this run, and newer than those of any other.
STARTED = "started"
_CLASS_PATH = re.compile(r'name="(?:surefire\.test|java)\.class\.path" value="([^"]*)"')


def poms(launch: Launch) -> list[str]:
    """Return the paths of all the pom.xml files under the runner's root."""
    return launch.sources.files.matching(launch.runner.from_root("**/pom.xml"))


def report_pattern(launch: Launch, pom: str) -> str:
    """Return the glob, from the runner's root, of the test reports that one module writes."""
    return posixpath.join(glob.escape(posixpath.dirname(launch.runner.local(pom))), "target/*-reports/TEST-*.xml")


def installed_modules(launch: Launch) -> dict[str, str]:
    """Map each module that the tests loaded from Maven's local repository to a message with the remedy.

    Under `--projects` or `--resume-from`, a module that is left out is whatever `mvn install` last put there.
    """
    left = (file for pom in poms(launch) for file in launch.folder.glob(report_pattern(launch, pom)))
    reports = (file for file in left if file.stat().st_mtime_ns >= (launch.scratch / STARTED).stat().st_mtime_ns)
    spelled = {" ".join(_CLASS_PATH.findall(file.read_text("utf-8", "replace"))) for file in reports}
    class_paths = [html.unescape(one).replace("\\", "/") for one in spelled]
    found = {}
    for pom in launch.sources.files.matching("**/pom.xml"):
        folder, (group, name) = posixpath.dirname(pom) or ROOT, _coordinates(launch.sources.read(pom) or b"")
        installed, built = f"/{group.replace('.', '/')}/{name}/", f"{(launch.checkout / folder).as_posix()}/target/"
        # A project may be tested against an earlier release of itself.
        if group and name and any(installed in one and built not in one for one in class_paths):
            found[folder] = (
                f"Maven took {name} from its local repository. "
                "Add `--also-make`, or give the runner a `build` that installs it, then run again"
            )
    return found


def _coordinates(pom: bytes) -> tuple[str, str]:
    """Return the group id and artifact id in a pom.xml. Both are empty if it cannot be parsed."""
    try:
        project = ET.fromstring(pom)
    except ET.ParseError:
        return "", ""
    group = project.findtext("{*}groupId") or project.findtext("{*}parent/{*}groupId", "")
    return group.strip(), project.findtext("{*}artifactId", "").strip()
