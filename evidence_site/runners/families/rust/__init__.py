"""The base for `cargo test` and nextest, which works out the Rust file that declares each reported test."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cached_property

from evidence_site.model.cases import without_parameters
from evidence_site.model.paths import is_within
from evidence_site.runners.api import (
    WHOLE_FILE,
    Case,
    Detected,
    Expected,
    Folder,
    Launch,
    Observed,
    Outcome,
    Outline,
    ParsedReport,
    Preset,
    ReportFile,
    Runner,
    Setup,
    Snapshot,
    outline_at,
    tests_of,
)
from evidence_site.runners.families.rust.reach import observe_workspace
from evidence_site.runners.formats.cargo import CargoReport, Target
from evidence_site.runners.formats.junit import OUTPUT
from evidence_site.runners.memos import per_snapshot
from evidence_site.runners.projects import folder_of, project_roots
from evidence_site.runners.runner import stem_of

MANIFEST = "Cargo.toml"
NEXTEST_SETTINGS = ".config/nextest.toml"
# Rustdoc names an example by its file, its item and its line.
_EXAMPLE = re.compile(r"(.+?\.rs) - (\S*?) ?(\(line \d+\))")
_UNNAMED, _MOST_UNNAMED = "?", 1_000_000
# A module in another file, or a macro, may declare tests that the text does not spell.
_MORE_TESTS = re.compile(rb"\bmod \w+;|^[\w:]+!|#\[(?!test\]|cfg|ignore|should_panic|allow|derive)", re.MULTILINE)
_HOLDS_TESTS = re.compile(rb"#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b|^\s*//[/!]\s*```", re.MULTILINE)


@dataclass(frozen=True)
class Package:
    """A Cargo package, as its Cargo.toml and its folder layout describe it."""

    folder: Folder

    @cached_property
    def name(self) -> str:
        return str(self.folder.table(MANIFEST, "package").get("name", ""))

    @cached_property
    def library(self) -> str:
        return str(self.folder.table(MANIFEST, "lib").get("path", "src/lib.rs"))

    @cached_property
    def roots(self) -> dict[str, str]:
        """Map each build target, named as in nextest's ids, to its root source file within the package."""
        roots = {"": self.library, f"bin/{self.name}": "src/main.rs"}
        for kind, folder in (("bin", "src/bin"), ("test", "tests")):
            prefix = "" if kind == "test" else f"{kind}/"
            for path in (*self.folder.matching(f"{folder}/*.rs"), *self.folder.matching(f"{folder}/*/main.rs")):
                local = posixpath.relpath(path, self.folder.path)
                roots[prefix + stem_of(local.removesuffix("/main.rs"))] = local
            listed = self.folder.table(MANIFEST).get(kind)
            if isinstance(listed, list):
                for target in listed:
                    if isinstance(target, dict) and "path" in target:
                        roots[f"{prefix}{target.get('name')}"] = str(target["path"])
        return roots

    def builds(self, binary: str) -> bool:
        """Return whether this package has a target that produces a test binary of the given name."""
        names = {self.name, str(self.folder.table(MANIFEST, "lib").get("name")), *map(posixpath.basename, self.roots)}
        return binary.replace("-", "_") in {name.replace("-", "_") for name in names}


@per_snapshot()
def package_at(path: str, sources: Snapshot) -> Package:
    return Package(Folder(path, sources))


def package_of(path: str, sources: Snapshot) -> Package:
    """Return the Cargo package that holds a file. With no manifest above it, its folder's parent stands in."""
    folder = folder_of(path, sources)
    return package_at((folder.nearest(MANIFEST) or folder_of(folder.path, sources)).path, sources)


def is_integration_test(path: str, sources: Snapshot) -> bool:
    """Return whether a file lies directly in its package's `tests` folder."""
    return posixpath.dirname(path) == package_of(path, sources).folder.join("tests")


@per_snapshot()
def _modules(root: str, sources: Snapshot) -> dict[tuple[str, ...], list[str]]:
    """Map each module path of a crate to its files, given the crate's root file."""
    from evidence_site.project.outlines.rust import module_files

    return module_files(root, lambda path: sources.read(path) if path in sources.files else None)


@per_snapshot()
def examples_in(path: str, sources: Snapshot) -> tuple[Expected, ...]:
    """Return the doc tests that a Rust file is expected to report. Only those of a library are run."""
    from evidence_site.project.outlines.rust import Rust

    source = sources.read(path) or b""
    is_documented = re.search(rb"//[/!]|/\*[*!]", source) and _module_of(path, sources)[0] == ""
    found = Rust(path, source).doc_tests() if is_documented and not is_integration_test(path, sources) else []
    return tuple(Expected(e.item or f"(line {e.line})", int(not e.ignored), rf".*\(line {e.line}\)") for e in found)


def _module_of(path: str, sources: Snapshot) -> tuple[str, str]:
    """Return the build target that a file is part of, and the module prefix of its tests, such as `a::b::`."""
    package = package_of(path, sources)
    for target, root in package.roots.items():
        for module, files in _modules(package.folder.join(root), sources).items():
            if path in files:
                return target, "".join(f"{name}::" for name in module)
    return "", ""


class RustRunner(Preset):
    """A base class for the adapters of the Rust test tools."""

    tests = ("**/tests/*.rs",)
    hosts = ("**/*.rs",)
    support: tuple[str, ...] = ("**/proptest-regressions/**",)
    finds_hosted = True
    environment = (MANIFEST, "Cargo.lock", "rust-toolchain*", ".cargo/config*", "build.rs", NEXTEST_SETTINGS)
    leftovers_beside = ((MANIFEST, "target/"),)
    lock_file = "Cargo.lock"
    separators = ("::", " (line ")
    outlined = True
    declares_unseen = _MORE_TESTS.pattern + rb"|^\s*(?!assert|debug_assert|panic|print|vec)[\w:]+!|```"
    path_advice = "Give each package its own runner, or use `evidence-site run`"

    def roots(self, sources: Snapshot, *, with_nextest: bool) -> list[Detected]:
        """Return the outermost Cargo projects that have nextest's settings, or else those that lack them."""
        roots = project_roots(sources, [MANIFEST], self.hosts)
        return [Detected(root) for root in roots if Folder(root, sources).has(NEXTEST_SETTINGS) == with_nextest]

    def setup(self, runner: Runner, root: Folder) -> Setup:
        return Setup(image="rust:1")

    def holds_tests(self, path: str, sources: Snapshot) -> bool:
        """Return whether a Rust source file has unit tests or doc tests that `cargo test` runs.

        The modules of an integration test belong to its root file, and examples and benchmarks are not run as tests.
        """
        package = folder_of(path, sources).nearest(MANIFEST)
        if package is None or any(is_within(path, package.join(name)) for name in ("tests", "examples", "benches")):
            return False
        return bool(_HOLDS_TESTS.search(sources.read(path) or b""))

    def observe(self, launch: Launch) -> Observed:
        observed, sources = Observed(by_function=False), launch.sources
        packages = {package_of(path, sources).folder for path in launch.paths or launch.runner.files(sources)}
        seen: set[str] = set()
        for manifest in sorted(folder.join(MANIFEST) for folder in packages if folder.has(MANIFEST)):
            if manifest not in seen:
                seen |= observe_workspace(launch, manifest, observed)
        return observed

    def interpret(self, report: ParsedReport, file: ReportFile) -> None:
        if isinstance(report, CargoReport):
            for target in report.targets:
                target.cases = _reconciled_with_totals(target)
            report.cases = [case for target in report.targets for case in target.cases]
        super().interpret(report, file)
        for case in report.cases:
            output = (case.details or {}).get(OUTPUT, "")
            if case.outcome is Outcome.PASS and "running 1 test" in output and "test result: " not in output:
                case.outcome, case.reason = Outcome.ERROR, "the process exited in the middle of it"

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        packages = _packages_below(Folder(runner.root, sources))
        targets = report.targets if isinstance(report, CargoReport) else []
        if isinstance(report, CargoReport) and report.package:
            packages = [package_at(report.package, sources)]
        for target in targets:
            _place_target(target, packages, report, sources)
        if report.format == "junit":
            for case in report.cases:
                _place_nextest_case(case, packages, sources)
        _expect_unit_tests(report, targets, sources)

    def declared(self, runner: Runner, path: str, sources: Snapshot) -> list[Expected] | None:
        outline = outline_at(path, sources)
        if not (outline and outline.parsed):
            return None
        examples = {test.name: Expected(test.name, test.at_least) for test in examples_in(path, sources)}
        return [*(tests_of(outline) or ()), *examples.values()] or None

    def selection(self, runner: Runner, path: str, sources: Snapshot) -> tuple[list[str], list[str], str]:
        """Return Cargo's options for a file's package, those for its target, and its tests' module prefix."""
        package = manifest_option(runner, package_of(path, sources).folder.path)
        if is_integration_test(path, sources):
            return package, ["--test", stem_of(path)], ""
        target, module = _module_of(path, sources)
        kind, _, name = target.rpartition("/")
        return package, [f"--{kind or 'test'}", name] if target else ["--lib"], module


def manifest_option(runner: Runner, package: str) -> list[str]:
    """Return the `--manifest-path` option for a package, or nothing if it is at the runner's root."""
    return [] if package == runner.root else ["--manifest-path", f"{runner.local(package)}/{MANIFEST}"]


def is_example(path: str, case: str, sources: Snapshot) -> bool:
    """Return whether a case's name refers to a doc test in the given file."""
    name = case.partition(" (line ")[0]
    return any(name == example.name for example in examples_in(path, sources))


def _reconciled_with_totals(target: Target) -> list[Case]:
    """Return the cases of one test binary, corrected to agree with the counts in its `test result:` line."""
    result = target.result
    if result is None:
        return [Case(WHOLE_FILE, Outcome.ERROR, reason="the test binary ended without a result line")]
    cases = [replace(case, seconds=result.seconds / len(target.cases)) for case in target.cases]
    outcomes = [case.outcome for case in cases]
    if result.failed > outcomes.count(Outcome.FAIL):
        return [*cases, Case(WHOLE_FILE, Outcome.FAIL, message=f"{result.failed} failed")]
    if result.passed > outcomes.count(Outcome.PASS) and not result.filtered:
        # Terse output has dots in place of names: it speaks for the file, and for no case in it.
        unnamed = min(result.passed - outcomes.count(Outcome.PASS), _MOST_UNNAMED)
        return [*cases, *(Case(_UNNAMED, Outcome.PASS) for _ in range(unnamed))]
    if not result.passed:
        cases = [case for case in cases if case.outcome is not Outcome.PASS]
    has_none = not (cases or result.filtered) and target.kind == "integration"
    return [Case(WHOLE_FILE, Outcome.SKIP, message="it has no tests")] if has_none else cases


def _packages_below(root: Folder) -> list[Package]:
    """Return the packages in a folder. A test file with no manifest above it counts as one too."""
    marks = (path for name in (MANIFEST, "tests/*.rs") for path in root.matching(f"**/{name}"))
    return list(dict.fromkeys(package_of(path, root.sources) for path in marks))


def _place_nextest_case(case: Case, packages: list[Package], sources: Snapshot) -> None:
    """Find the file of a case from nextest's JUnit report, whose class is `package::target`."""
    name, _, kind = case.classname.partition("::")
    roots = [p.folder.join(p.roots[kind]) for p in packages if p.name == name and kind in p.roots]
    _place(case, roots, sources, is_unit=not kind or "/" in kind)


def _expect_unit_tests(report: ParsedReport, targets: list[Target], sources: Snapshot) -> None:
    """Note which unit tests and doc tests each module in the report should have a result for."""
    documented = [target.result for target in targets if target.kind == "doc"]
    has_all_examples = bool(documented) and all(result and not result.filtered for result in documented)
    is_filtered = any(target.result and target.result.filtered for target in targets)
    for path in {path for case in report.cases for path in case.fits or ()}:
        if is_integration_test(path, sources):
            continue
        outline = outline_at(path, sources) or Outline()
        report.expected[path] = outline.expected(unfiltered=False)
        if not has_all_examples:
            report.expected[path] += examples_in(path, sources)
        if is_filtered and not (outline.parsed and all(test.counted for test in outline.tests)):
            report.doubts[path] = "some tests were filtered out, and the source does not show how many it has"


def _root_files(target: Target, packages: list[Package], sources: Snapshot) -> list[str]:
    """Return the files that may be the root of a test binary. Cargo names it from a package that it does not name."""
    roots = sorted(root for package in packages if (root := package.folder.join(target.file)) in sources.files)
    if len(roots) > 1 and target.kind == "integration":
        return [root for root in roots if _may_declare(root, target.cases, sources)] or roots
    return roots


def _place_target(target: Target, packages: list[Package], report: ParsedReport, sources: Snapshot) -> None:
    """Find the source file of each case that one test binary reported."""
    packages = [package for package in packages if package.builds(target.binary)] or packages
    if target.kind == "doc":
        for case in target.cases:
            _place_example(case, packages, sources)
        return
    roots = _root_files(target, packages, sources)
    for case in target.cases:
        _place(case, roots, sources, is_unit=target.kind == "unit")
        if len(case.fits or ()) != 1:
            case.file = target.file if roots else stem_of(target.file)
    if len(roots) > 1 and target.kind == "integration":
        # One binary is one file, so even what it says of itself as a whole is credited to neither.
        for case in target.cases:
            case.name = case.name or _UNNAMED
    elif roots and target.kind == "integration" and (result := target.result) and result.filtered:
        total = result.passed + result.failed + result.ignored + result.filtered
        report.expected[roots[0]] = [Expected(WHOLE_FILE, total)]


def _may_declare(path: str, cases: list[Case], sources: Snapshot) -> bool:
    """Return whether a file mentions all the cases' names, or could declare them through macros or modules."""
    text = sources.read(path) or b""
    return all(case.name.rpartition("::")[2].encode() in text for case in cases) or bool(_MORE_TESTS.search(text))


def _place(case: Case, roots: list[str], sources: Snapshot, *, is_unit: bool) -> None:
    """Note the source files that a Rust test case may belong to, given the root files of its crate.

    A unit test belongs to the file of its innermost module that has one, and is renamed relative to that module.
    """
    if not is_unit:
        case.fits = roots
    elif case.name == _UNNAMED:
        case.fits, case.reason = [], "terse output does not name its unit tests"
    elif not case.name:
        files = (path for root in roots for paths in _modules(root, sources).values() for path in paths)
        case.fits = [path for path in files if _HOLDS_TESTS.search(sources.read(path) or b"")]
    else:
        titles, names = tuple(case.name.split("::")), dict[str, str]()
        for modules in (_modules(root, sources) for root in roots):
            depth = next((depth for depth in range(len(titles) - 1, 0, -1) if titles[:depth] in modules), 0)
            names |= dict.fromkeys(modules.get(titles[:depth], ()), "::".join(titles[depth:]))
        declaring = [p for p, name in names.items() if (found := outline_at(p, sources)) and found.holds(name, ["::"])]
        case.fits = declaring or list(names)
        case.name = names[case.fits[0]] if len(case.fits) == 1 else case.name


def _place_example(case: Case, packages: list[Package], sources: Snapshot) -> None:
    """Note the source files that a Rust doc test may belong to, and rename it after the item that it documents.

    Rustdoc gives the file's path from either the package's folder or the workspace's.
    """
    example = _EXAMPLE.fullmatch(case.name)
    if example is None:
        case.fits, case.reason = [], case.reason or "it is not an example in a Rust file"
        return
    spelled = posixpath.normpath(example[1].replace("\\", "/"))
    libraries = (_modules(package.folder.join(package.library), sources) for package in packages)
    files = {path: module for modules in libraries for module, paths in modules.items() for path in paths}
    case.fits = [path for path in files if f"/{path}".endswith(f"/{spelled}")]
    if len(case.fits) == 1:
        item = f"{without_parameters(example[2])}::".removeprefix("".join(f"{n}::" for n in files[case.fits[0]]))
        case.name = f"{item.strip(':')} {example[3]}".strip()
