"""Each parser of our own as a function of bytes, for checks/fuzz.py and for the tests of what it found."""

import base64
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pkgutil import walk_packages
from typing import NamedTuple

import evidence_site.runners
from evidence_site.catalog.headers import mentions
from evidence_site.catalog.parts import FilePart
from evidence_site.model.config import Config
from evidence_site.model.errors import EvidenceError
from evidence_site.model.paths import PathSet
from evidence_site.model.reach import ReachTable, Unusable, Use
from evidence_site.model.states import Tree
from evidence_site.project.baseline import read_baseline
from evidence_site.project.checkout import Snapshot
from evidence_site.project.claims import load_claims
from evidence_site.project.config import load_config
from evidence_site.project.ledger import ledger_json, read_ledger
from evidence_site.project.subjects import load_subjects
from evidence_site.runners import presets
from evidence_site.runners.coverage.merging import CoverageReader
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.reading import read as read_report
from evidence_site.runners.registry import Runners
from evidence_site.runners.runner import Runner

# The fuzzer follows only what is imported here, and the presets import their readers on first use.
for module in walk_packages(evidence_site.runners.__path__, "evidence_site.runners."):
    if ".injected." not in module.name and ".evidence_site_" not in module.name:
        import_module(module.name)

TEST_FILES = ["tests/test_login.py", "tests/login.rs", "test/cases/a.sh", "auth/login_test.go", "test/login.test.js"]


class Files(Snapshot):
    files, links, submodules = None, {}, ()

    def __init__(self, contents=None):
        self.contents = dict.fromkeys(TEST_FILES, b"") | (contents or {})
        self.files = PathSet(self.contents)

    def read(self, path, limit=0):
        return self.contents.get(path)


def claims(dialect):
    return lambda data: load_claims(Files({"docs/CLAIMS.yaml": data}), Config(dialect=dialect))


def config(data):
    files = Files({"evidence.toml": data})
    return [*map(Runners(load_config(files), files).owner, TEST_FILES)]


def subjects(data):
    with suppress(EvidenceError):
        load_subjects(Files({"a.md": b"---\nkind: rule\nid: a\n" + data}), Config(subjects=["a.md"]))
    return load_subjects(Files({"docs/SUBJECTS.yaml": data}), Config())


def headers(data):
    return list(mentions({TEST_FILES[0]: data.decode(errors="replace")}, "evidence"))


def reach(data):
    """Packed here, or no mutation would get past the checksum."""
    with suppress(Unusable):
        table = ReachTable.unpacked(base64.b64encode(zlib.compress(data)).decode())
        return [table.of(test).names(use) for test in table.tests for use in Use]


def report(name, format=None):
    preset = presets.load(name)
    runner = Runner(name, preset, tuple(TEST_FILES), format=format)
    return lambda data: read_report(runner, ReportFile("report", data), Files())


def coverage(data):
    reader = CoverageReader(Files(), "")
    reader.add(ReportFile("report", data), Tree.CLEAN)
    return reader.result()


def source(name, path):
    preset = presets.load(name)
    return lambda data: preset.declared(Runner(name, preset, (path,)), path, Files({path: data}))


def reports(*names):
    """One report, as each of several presets reads it."""
    files = Files({"go.mod": b"module example.com/demo", "test/login.test.js": b"describe('user', () => it('ok', f))"})

    def read(data):
        readings = []
        for preset in map(presets.load, names):
            with suppress(EvidenceError):
                readings.append(read_report(Runner("r", preset, tuple(TEST_FILES)), ReportFile("report", data), files))
        return readings

    return read


def outlines(**paths):
    """One source, as the test file of each of several presets."""

    def read(data):
        found = []
        for name, path in paths.items():
            preset, files = presets.load(name), Files({path: data})
            outline = preset.outline(path, files)
            found.append(outline and (outline.expected(unfiltered=False), outline.nested("a b")))
            preset.rerun(Runner(name, preset, (path,)), path, "a", files)
        return found

    return read


class Parser(NamedTuple):
    read: Callable
    seeds: str


JUNIT_PRESETS = ("node", "jest", "vitest", "mocha", "playwright", "go", "nextest", "maven", "phpunit", "bats")
STORED = "tests/samples/stored/*"
PARSERS = {
    "claims": Parser(claims(None), "docs/CLAIMS.yaml"),
    "majordomus": Parser(claims("majordomus"), "tests/samples/stored/1/*/docs/CLAIMS.yaml"),
    "config": Parser(config, "**/evidence.toml"),
    "subjects": Parser(subjects, "docs/SUBJECTS.yaml"),
    "headers": Parser(headers, "tests/assess/test_diff.py"),
    "sections": Parser(lambda data: FilePart("a.md", "runners", True).excerpts(data), "docs/reference/runners.md"),
    "reach": Parser(reach, "tests/samples/reach.json"),
    "baseline": Parser(lambda data: read_baseline(Files({"b": data}), "b"), f"{STORED}/baseline.txt"),
    "ledger": Parser(lambda data: ledger_json(read_ledger(Files({"l": data}), "l")), f"{STORED}/ledger.json"),
    "pytest-source": Parser(source("pytest", TEST_FILES[0]), "tests/record/test_stamps.py"),
    "pytest-junit": Parser(report("pytest"), "tests/samples/reports/pytest/*.xml"),
    "tsv": Parser(report("suite"), "tests/samples/reports/suite/*.tsv"),
    "cargo": Parser(report("crate"), "tests/samples/reports/cargo/*.txt"),
    "coverage": Parser(coverage, "tests/samples/**/coverage*.*"),
    "junit": Parser(reports(*JUNIT_PRESETS), "tests/samples/reports/*/*.xml"),
    "ctest": Parser(report("ctest"), "tests/samples/reports/ctest/*.xml"),
    "tap": Parser(reports("node", "vitest", "bats"), "tests/samples/reports/*/*.tap"),
    "go-json": Parser(reports("go"), "tests/samples/reports/go-test/*.jsonl"),
    "trx": Parser(reports("dotnet"), "tests/samples/reports/dotnet/*.trx"),
    "json": Parser(reports("jest"), "tests/samples/reports/*/*.json"),
    "javascript-source": Parser(outlines(node="a.js", playwright="a.ts"), "tests/samples/reports/*/src/**/*js"),
    "go-source": Parser(outlines(go="a_test.go"), "tests/samples/reports/go-test/src/*/*.go"),
    "other-sources": Parser(
        outlines(nextest="tests/a.rs", maven="A.java", dotnet="A.cs", phpunit="A.php", rspec="a.rb", bats="a.bats"),
        "tests/runners/test_sources.py",
    ),
}


def parse(target, data):
    """What the parser made of it, or its refusal."""
    try:
        return PARSERS[target].read(data)
    except EvidenceError as refusal:
        return refusal
