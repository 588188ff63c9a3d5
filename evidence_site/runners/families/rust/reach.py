"""Find the files that each Rust test depends on, from the dependency (`.d`) files that rustc writes."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from evidence_site.runners.api import Launch, Observed, Refused, Used

_WORD = re.compile(r"(?:\\ |\S)+")


def observe_workspace(launch: Launch, manifest: str, observed: Observed) -> set[str]:
    """Add the dependencies of each test file in a Cargo workspace to `observed`.

    Return the manifests of the workspace's members. Dependency files of earlier builds are read too, which can only add
    dependencies.
    """
    answer = launch.ask(
        "cargo", "metadata", "--format-version=1", "--no-deps", f"--manifest-path={launch.checkout / manifest}"
    )
    if answer.returncode:
        raise Refused(f"`cargo metadata` failed: {answer.stderr.strip()}")
    workspace = json.loads(answer.stdout)
    build_folder = Path(workspace.get("build_directory") or workspace["target_directory"])
    compiled = _compiled(build_folder, Path(workspace["workspace_root"]), launch)
    packages = {Path(package["manifest_path"]).parent: package for package in workspace["packages"]}
    targets = {launch.tracked_as(Path(t["src_path"])) for package in packages.values() for t in package["targets"]}
    # What no member accounts for, such as a patched dependency, may be behind any test.
    shared = {path for root in compiled.keys() - targets for path in compiled[root]}
    # A file that cargo never compiled may be one that a test compiles itself, or an example includes.
    shared |= {*launch.sources.files.matching("**/*.rs")}.difference(*compiled.values())

    for folder, package in packages.items():
        below = [root for other in _with_dependencies(folder, packages) for root in _roots(other, launch, tests=False)]
        common = shared.union(*(compiled.get(root, ()) for root in below))
        for root in filter(compiled.get, [*_roots(package, launch, tests=True), *_roots(package, launch, tests=False)]):
            for path in filter(launch.runner.owns, compiled[root]):
                observed.files.setdefault(path, Used()).loaded.update(common, compiled[root])
    return {launch.tracked_as(Path(package["manifest_path"])) for package in packages.values()}


def _compiled(target_folder: Path, workspace_root: Path, launch: Launch) -> dict[str, set[str]]:
    """Map the root file of each compiled crate to all the repository's files that went into it."""
    compiled: dict[str, set[str]] = defaultdict(set)
    for pattern in ("*/deps/*.d", "*/*/deps/*.d", "*/build/**/*.d"):
        for file in target_folder.glob(pattern):
            first_rule = file.read_text(errors="replace").partition("\n")[0].partition(": ")[2]
            places = [workspace_root / word.replace("\\ ", " ") for word in _WORD.findall(first_rule)]
            if places and (root := launch.tracked_as(places[0])):
                # What a build script generates follows from that script, which is among the crates.
                sources = (place for place in places if not place.is_relative_to(target_folder))
                compiled[root].update(filter(None, map(launch.tracked_as, sources)))
    return dict(compiled)


def _roots(package: dict[str, Any], launch: Launch, *, tests: bool) -> list[str]:
    """Return the root files of a package's integration tests if `tests` is true, or else of its other targets."""
    targets = (target for target in package["targets"] if ("test" in target["kind"]) == tests)
    return [launch.tracked_as(Path(target["src_path"])) for target in targets]


def _with_dependencies(start: Path, packages: dict[Path, dict[str, Any]]) -> list[dict[str, Any]]:
    """Return a workspace member and all the members that it depends on, directly or indirectly."""
    folders = [start]
    for folder in folders:
        # A patch may put a member in the place of a dependency that has no path.
        names = {needed["name"] for needed in packages[folder]["dependencies"]}
        folders += [other for other, package in packages.items() if package["name"] in names and other not in folders]
    return [packages[folder] for folder in folders]
