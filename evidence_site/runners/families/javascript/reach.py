"""The files that each test file loaded: from V8's coverage, or from the lists that our own scripts leave."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from evidence_site.runners.api import Launch, Observed, Refused, Used
from evidence_site.runners.runner import matches_any

# A line of a list has a key and a path. The paths of one key were loaded together.
LISTS = "EVIDENCE_SITE_LOADED"
V8_COVERAGE = "NODE_V8_COVERAGE"
# With these modules a test can use code that it does not load.
ESCAPES = rb"""['"](?:node:)?(?:fs|fs/promises|fs-extra|child_process|worker_threads|cluster|execa|cross-spawn)['"]"""


def observing(variable: str, launch: Launch) -> dict[str, str]:
    """Coverage that the user measures is left alone."""
    if variable == V8_COVERAGE and variable in os.environ:
        return {}
    (launch.scratch / "loaded").mkdir(exist_ok=True)
    return {variable: str(launch.scratch / "loaded")}


def observed_graph(launch: Launch, suffixes: tuple[str, ...], escapes: bytes) -> Observed:
    observed, runner = Observed(by_function=False, suffixes=suffixes), launch.runner
    for group in _groups(launch.scratch / "loaded"):
        paths = {launch.tracked_as(Path(file)) for file in group if "node_modules" not in Path(file).parts} - {""}
        tests = [observed.files.setdefault(path, Used()) for path in paths if runner.owns(path)]
        for used in tests or [observed.shared]:
            used.loaded |= paths
    if not observed.files:
        raise Refused("no process said which files it loaded. A coverage tool around the runner keeps that to itself")
    # V8 says nothing of an empty file.
    files = (launch.checkout / path for path in launch.sources.files if path.endswith(suffixes))
    observed.shared.loaded.update(launch.tracked_as(f) for f in files if f.is_file() and not f.stat().st_size)
    parts = [observed.shared, *observed.files.values()]
    code = (path for path in set().union(*(used.loaded for used in parts)) if not matches_any(path, runner.environment))
    escaping = {path for path in code if re.search(escapes, launch.sources.read(path) or b"")}
    for used in parts:
        used.escaped = not escaping.isdisjoint(used.loaded)
    return observed


def _groups(folder: Path) -> Iterator[list[str]]:
    # It brings ssl and http with it, which no other command needs.
    from urllib.request import url2pathname

    for file in folder.glob("*.json"):
        urls = (script["url"] for script in json.loads(file.read_bytes())["result"])
        yield [url2pathname(urlsplit(url).path) if url.startswith("file:") else url for url in urls if _is_file(url)]
    for file in folder.glob("*.list"):
        by_key = defaultdict(list)
        for key, path in map(json.loads, file.read_bytes().splitlines()):
            by_key[key].append(path)
        yield from by_key.values()


def _is_file(url: str) -> bool:
    return url.startswith("file:") or Path(url).is_absolute()
