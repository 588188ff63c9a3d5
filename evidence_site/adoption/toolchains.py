"""MOVING"""

from evidence_site.repository.checkout import Snapshot
from evidence_site.runners.projects import PYTHON_IMAGE, Folder
from evidence_site.runners.projects import Setup as Toolchain
from evidence_site.runners.runner import Runner

__all__ = ["PYTHON_IMAGE", "Toolchain", "toolchain_for"]
_BY_PRESET = dict.fromkeys(
    [
        "pytest",
        "go",
        "crate",
        "node",
        "jest",
        "vitest",
        "playwright",
        "mocha",
        "nextest",
        "maven",
        "gradle",
        "dotnet",
        "rspec",
        "phpunit",
        "bats",
    ]
)


def toolchain_for(runner: Runner, sources: Snapshot) -> Toolchain:
    return runner.preset.setup(runner, Folder(runner.root, sources))
