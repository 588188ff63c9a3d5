"""Find the source files of each CTest test, using CMake's file API."""

import json
from contextlib import suppress
from pathlib import Path

from evidence_site.runners.api import Launch

_API = ".cmake/api/v1"


def ask_for_targets(build_folder: Path) -> None:
    """Leave a query in a build folder, so that CMake lists its targets when it next configures there."""
    query = build_folder / _API / "query" / "client-evidence-site"
    query.mkdir(parents=True, exist_ok=True)
    (query / "codemodel-v2").touch()


def sources_by_test(listing: str, build_folder: Path, launch: Launch) -> dict[str, list[str]]:
    """Map each test in CTest's JSON `listing` to the runner's test files that its program was built from.

    A script that the test names on its command line counts as such a file too.
    """
    found = {}
    with suppress(ValueError, LookupError):
        by_program = _sources_by_program(build_folder)
        for test in json.loads(listing)["tests"]:
            # The program may stand behind an emulator or valgrind.
            words = (Path(word).resolve() for word in test.get("command", ()) if Path(word).is_absolute())
            files = (file for word in words for file in by_program.get(word, [word]))
            found[test["name"]] = sorted({path for path in map(launch.tracked_as, files) if launch.runner.owns(path)})
    return found


def _sources_by_program(build_folder: Path) -> dict[Path, list[Path]]:
    """Map each program that CMake builds to its source files, from CMake's reply to our query."""
    programs: dict[Path, list[Path]] = {}
    for model_file in (build_folder / _API / "reply").glob("codemodel-v2-*.json"):
        model = json.loads(model_file.read_bytes())
        for listed in (target for configuration in model["configurations"] for target in configuration["targets"]):
            target = json.loads(model_file.with_name(listed["jsonFile"]).read_bytes())
            sources = [Path(model["paths"]["source"], source["path"]) for source in target.get("sources", ())]
            programs |= {(build_folder / made["path"]).resolve(): sources for made in target.get("artifacts", ())}
    return programs
