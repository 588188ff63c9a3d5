"""Finds git-ignored code that a test loaded, which may have been built from an older commit."""

import re
from functools import cache
from pathlib import PurePosixPath

from evidence_site.model.observed import Observed
from evidence_site.runners.runner import Launch, matches_any

_DEPENDENCY = re.compile(r"(?:^|/)(?:(?:node_modules|(?:site|dist)-packages|__pypackages__|vendor|\.yarn)/|\.pnp\.)")
_VERSION_MODULE = re.compile(r"_*(?:\w+_)?version_*\.\w+")
_EXTENSIONS = (".so", ".pyd", ".dylib", ".dll", ".node")
_EXTENSION_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".f", ".f90", ".cu", ".zig")


def unbuilt_code(observed: Observed, launch: Launch, started_ns: int) -> dict[str, str]:
    """Map each test file that loaded possibly outdated build output to a message that says what to do.

    A file that was written after `started_ns`, the start of the run, is taken to be fresh.
    """
    files, root = launch.sources.files, launch.checkout

    @cache
    def is_unbuilt(path: str) -> bool:
        if path in files or not (root / path).is_file() or matches_any(path, launch.runner.generated):
            return False
        if _DEPENDENCY.search(path) or _VERSION_MODULE.fullmatch(PurePosixPath(path).name):
            return False
        written = (root / path).stat().st_mtime_ns
        if written >= started_ns:
            return False
        if path.endswith(_EXTENSIONS):
            sources = (root / source for source in files if source.endswith(_EXTENSION_SOURCES))
            return any(source.exists() and source.stat().st_mtime_ns > written for source in sources)
        return True

    found = {}
    for test, used in observed.files.items():
        loaded = used.loaded.union(
            observed.shared.loaded, *(case.loaded for case in observed.cases.get(test, {}).values())
        )
        if path := min(filter(is_unbuilt, loaded), default=None):
            is_linked = any(str(folder) in launch.sources.links for folder in PurePosixPath(path).parents)
            place = "through a symbolic link" if is_linked else "which git ignores"
            found[test] = (
                f"A test loaded {path}, {place}, so it may be built from older code. Give the "
                f"{launch.runner.name} runner a `build` that makes it, or list it under `generated`, then run again"
            )
    return found
