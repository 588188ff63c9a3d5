import os
import subprocess
from pathlib import Path

import pytest

from tests.tools import leave_out, require

IGNORED = "node_modules\ntarget/\nCargo.lock\nbuild/\n.gradle/\n"
_DOTNET_SWITCHES = (
    "DOTNET_CLI_TELEMETRY_OPTOUT",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE",
    "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT",
    "MSBUILDDISABLENODEREUSE",
)


@pytest.fixture(scope="session")
def offline(tmp_path_factory):
    """No runner looks for updates or downloads anything, and the Gradle daemon that the tests start ends with them."""
    gradle_home = tmp_path_factory.mktemp("gradle")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADLE_USER_HOME", str(gradle_home))
        patch.setenv("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        (gradle_home / "gradle.properties").write_text("org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n")
        for name, value in {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CARGO_NET_OFFLINE": "true"}.items():
            patch.setenv(name, value)
        for name in _DOTNET_SWITCHES:
            patch.setenv(name, "1")
        patch.setenv("UseSharedCompilation", "false")
        patch.setenv("npm_config_offline", "true")
        patch.setenv("npm_config_update_notifier", "false")
        yield
        if (gradle_home / "daemon").exists():
            subprocess.run(["gradle", "--stop"], check=False, capture_output=True)


@pytest.fixture
def install(repo, offline, monkeypatch):
    """Makes programs available to the scratch project, or leaves the test out."""

    def make_available(*programs):
        repo.write(".gitignore", IGNORED)
        monkeypatch.setenv("RAN", str(repo.outside / "ran"))
        for program in programs:
            found = Path(require(program))
            if program == "jest":
                # The JavaScript runners are installed side by side.
                modules = found.resolve().parents[2]
                if not all((modules / package).is_dir() for package in ("vitest", "mocha", "@playwright/test")):
                    leave_out("the JavaScript runners of .ci/install-runners are not on PATH")
                (repo.root / "node_modules").symlink_to(modules)
            elif program == "node-newest":
                (repo.outside / "node").symlink_to(found.resolve())
                monkeypatch.setenv("PATH", f"{repo.outside}{os.pathsep}{os.environ['PATH']}")

    return make_available
