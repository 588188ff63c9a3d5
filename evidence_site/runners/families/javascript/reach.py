"""Work out which files each JavaScript test file used, from the logs that watch.cjs writes in each Node process."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from evidence_site.model.errors import Refused
from evidence_site.runners.api import Launch, Observed, Used

# A runner's own packages. They read modules and list folders to load tests, and start workers that are watched too.
_RUNNERS = ("node", "vitest", "@vitest", "vite-node", "tinypool", "mocha", "workerpool", "jest", "@jest", "fb-watchman")
_RESOLVERS = ("unrs-resolver", "@unrs", "fsevents")
# These find the tests and prepare their modules. Once a test's own code has begun, what they do is its work.
_BUILDERS = ("vite", "esbuild", "rollup", "@rollup", "rolldown", "@rolldown", "fdir", "fast-glob", "@nodelib")
# Node imports these without a script, and reads them unseen.
_UNSEEN = (".json", ".wasm")


def observing(launch: Launch) -> dict[str, str]:
    """Set up watch.cjs in the scratch folder, and return the environment variables that make Node load it."""
    (folder := launch.scratch / "loaded").mkdir(exist_ok=True)
    script = Path(shutil.copy(Path(__file__).with_name("watch.cjs"), launch.scratch))
    options = f"{os.environ.get('NODE_OPTIONS', '')} --require {json.dumps(script.as_posix(), ensure_ascii=False)}"
    root = launch.checkout.resolve()
    return {"NODE_OPTIONS": options.strip(), "EVIDENCE_SITE_LOADED": str(folder), "EVIDENCE_SITE_ROOT": str(root)}


def observed_graph(launch: Launch) -> Observed:
    """Read the logs of a finished run, and return the files that each test file loaded, read or listed."""
    observed = Observed(by_function=False, watched=True)
    lists = [[*_entries(file, launch)] for file in (launch.scratch / "loaded").glob("*.list")]
    tests_by_list = [_add_modules(entries, launch, observed) for entries in lists]
    if not observed.files:
        raise Refused("no process said which files it loaded. Something between us and Node may reset NODE_OPTIONS")
    modules = observed.shared.loaded.union(*(used.loaded for used in observed.files.values()))
    unseen = {path for path in launch.sources.files if path.endswith(_UNSEEN)}
    observed.served = {test: Used(opened=set(unseen)) for test in observed.files}
    for entries, tests in zip(lists, tests_by_list, strict=True):
        # Where one process ran several files, or none, a library may serve any of them what it read once.
        owners = (
            [observed.files[tests[0]]] if len(tests) == 1 else [observed.served[t] for t in tests or observed.files]
        )
        for kind, path in _effects_of_tests(entries, tests, modules):
            is_listing = kind == "listed" or (kind == "probed" and (launch.checkout / path).is_dir())
            for used in owners:
                used.escaped |= kind == "started"
                (used.listed if is_listing else used.opened).update(filter(None, [path]))
    return observed


def _effects_of_tests(
    entries: list[tuple[str, str, str]], tests: list[str], modules: set[str]
) -> Iterator[tuple[str, str]]:
    """Yield the kind and path of each file read, folder listing and child process in the Node tracer's log, except
    those of the test runner loading its own modules.
    """
    test_contexts = {context for kind, context, path in entries if kind == "loaded" and path in tests}
    tools = {*_RUNNERS, *_RESOLVERS, *_BUILDERS}
    for kind, actor, path in entries:
        if kind == "loaded":
            if actor in test_contexts:
                tools = {*_RUNNERS, *_RESOLVERS}
            continue
        is_tool = actor.startswith("jest-") or actor in tools
        if not is_tool or (kind == "read" and path not in modules):
            yield kind, path


def _entries(file: Path, launch: Launch) -> Iterator[tuple[str, str, str]]:
    """Yield each line of a watch.cjs log as the kind of event, the package or context behind it, and its path."""
    for kind, doer, *paths in map(json.loads, file.read_bytes().splitlines()):
        yield kind, str(doer), launch.tracked_as(Path(paths[0])) if paths else ""


def _add_modules(entries: list[tuple[str, str, str]], launch: Launch, observed: Observed) -> list[str]:
    """Add the modules that one Node process loaded to the test files that loaded them, and return those test files.

    Modules in a context with no test file, such as the tool's settings, count for all tests.
    """
    by_context: dict[str, set[str]] = defaultdict(set)
    for kind, context, path in entries:
        if kind == "loaded" and path:
            by_context[context].add(path)
    found = []
    for paths in by_context.values():
        tests = [*filter(launch.runner.owns, paths)]
        for used in [observed.files.setdefault(test, Used()) for test in tests] or [observed.shared]:
            used.loaded |= paths
        found += tests
    return found
