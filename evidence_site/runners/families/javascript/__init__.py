"""The base for the JavaScript test tools, and the detection of which tool each test file is written for."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from evidence_site.model.paths import ROOT, is_within
from evidence_site.runners import presets
from evidence_site.runners.api import (
    NESTING,
    Detected,
    Folder,
    Invocation,
    Launch,
    Observed,
    Preset,
    Runner,
    Setup,
    Snapshot,
    escape,
)
from evidence_site.runners.families.javascript.reach import observed_graph, observing
from evidence_site.runners.memos import per_snapshot
from evidence_site.runners.projects import folder_of

EXTENSIONS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
# Starts the project's own copy, and never downloads one.
_NPX = ("npx", "--no-install")
_IMPORT = re.compile(rb"""(?:\bfrom|\brequire\s*\(|\bimport\s*\(?)\s*['"]([\w@:/-]+)['"]""")
_RELATIVE_IMPORT = re.compile(rb"""(?:\bfrom|\brequire\s*\(|\bimport\s*\(?)\s*['"](\.[^'"\n]*)['"]""")
_TABLES = ("scripts", "dependencies", "devDependencies")
_DECLARES = re.compile(rb"\b(?:test|it|describe|suite)\b[\w.]*\s*[(`]")
_INSTALLS = {
    "package-lock.json": ["npm ci"],
    "npm-shrinkwrap.json": ["npm ci"],
    "pnpm-lock.yaml": ["corepack enable", "pnpm install --frozen-lockfile"],
    "yarn.lock": ["corepack enable", "yarn install --frozen-lockfile"],
    "bun.lock": ["npx --yes bun install --frozen-lockfile"],
}


def with_extensions(*stems: str, extensions: Iterable[str] = EXTENSIONS) -> tuple[str, ...]:
    """Return a glob for each combination of a stem and a file extension, by default JavaScript's."""
    return tuple(f"{stem}.{extension}" for stem in stems for extension in extensions)


def as_glob(path: str) -> str:
    """Return a glob that matches a path, with `?` for each special character, as glob libraries escape differently."""
    return re.sub(r"[][(){}!+@*]", "?", path)


def node_setup(root: Folder) -> Setup:
    """Return the CI steps that install Node and a project's dependencies, using the project's package manager."""
    project = root.nearest(*_INSTALLS) or root.nearest("package.json") or root
    unlocked = ["npm install --no-package-lock"] if project.has("package.json") else []
    commands = next((lines for lock, lines in _INSTALLS.items() if project.has(lock)), unlocked)
    pins = (".nvmrc", ".node-version")
    pinned = root.nearest(*pins)
    inputs = {"node-version-file": pinned.join(next(filter(pinned.has, pins)))} if pinned else {"node-version": "24"}
    # Its cache fails the job where package.json names npm and the repository's root has no lock file.
    inputs["package-manager-cache"] = "false"
    return Setup([*commands], project.path, action="actions/setup-node@v6", action_inputs=inputs, image="node:24")


# An import that may hold assertions. This errs wide, beyond the test side, as a miss would flag a sound test.
_MAY_HOLD_ASSERTIONS = re.compile(r"test|spec|helper|support|fixture", re.IGNORECASE)
_UNCOUNTED = re.compile(
    rb"\b(?:assert(?!Type)\w*\s*[.(]|(?:throw|chai|should|done)\b(?!['\"`]| \w+ )|throw new|(?:fail|reject)\("
    rb"|(?:verify|check|ensure|expect(?!TypeOf))\w+\s*\(|(?:get|find)(?:All)?By|waitFor)|\.(?:expect|verify)\("
)


class JavaScriptRunner(Preset):
    """A base class for the adapters of test tools that run on Node, such as Jest, Vitest and Mocha."""

    formats = ("junit", "jest-json", "tap", "ctrf")
    writes = "cases"
    environment: tuple[str, ...] = (
        *("package.json", *_INSTALLS, "pnpm-workspace.yaml", ".npmrc", ".nvmrc", ".node-version"),
        *("tsconfig*.json", "babel.config.*", ".babelrc*", ".swcrc"),
    )
    support: tuple[str, ...] = (
        *with_extensions("spec/**/*", "specs/**/*", "**/*.spec"),
        "**/setupTests.*",
        # A package manager's settings can load code into every script that it starts.
        *("**/.npmrc", "**/.yarnrc*", "**/.env.yarn", "**/.pnpmfile.*", "**/bunfig.toml"),
        "**/pnpm-workspace.yaml",
        *(".yarn/plugins/**", ".yarn/releases/**"),
    )
    hook_manifests = ("**/package.json",)
    installable = ("**/*.tgz", "**/patches/*.patch")
    shared_settings: Mapping[str, tuple[str, ...]] = {"package.json": ("jest", "mocha", "scripts.*test*")}
    installed = tuple(
        f"node_modules/{name}"
        for name in (".package-lock.json", ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity")
    )
    leftovers: tuple[str, ...] = ("node_modules/", "**/.yarn/install-state.gz")
    # The npm package that a project installs for it, and the module that a test file written for it may import.
    package = ""
    imported = ""
    # What its settings file is called.
    settings = ""
    # Of several that a project has, the lowest runs the files that import none of them.
    rank = 0
    program_folder = "node_modules/.bin"
    install_advice = "Install the project's dependencies"
    outlined = True
    # Whether its tests run in Node's own processes, where they can be watched.
    watchable = True
    tells_checks = True

    def detect(self, sources: Snapshot) -> list[Detected]:
        family = tuple(preset for preset in map(presets.load, presets.names()) if isinstance(preset, JavaScriptRunner))
        found = _projects(family, sources).items()
        own = sorted((root, files) for (preset, root), files in found if type(preset) is type(self))
        return [Detected(root, files, build=_needed_build(Folder(root, sources), files)) for root, files in own]

    def own_folder(self, package: Folder) -> str | None:
        """Return the folder in which this tool keeps its tests, separate from those of other test tools, or None."""
        return None

    def setup(self, runner: Runner, root: Folder) -> Setup:
        return node_setup(root)

    def prepared(self, launch: Launch, invocation: Invocation) -> Invocation:
        more = observing(launch) if self._is_watched(launch) else {}
        return replace(invocation, environment=invocation.environment | more)

    def _is_watched(self, launch: Launch) -> bool:
        return launch.observing and self.watchable and not launch.runner.has_own_command

    def observe(self, launch: Launch) -> Observed | None:
        return observed_graph(launch) if self._is_watched(launch) else None

    def may_check_uncounted(self, path: str, text: bytes, sources: Snapshot) -> bool:
        """Return whether a test or its imported helpers may assert without using `expect`.

        Jest and Vitest count only `expect`. Any other way to fail may be an assertion too.
        """
        folder, imported = posixpath.dirname(path), _RELATIVE_IMPORT.findall(sources.read(path) or b"")
        stems = {re.sub(r"\.[cm]?[jt]sx?$", "", posixpath.normpath(f"{folder}/{name.decode()}")) for name in imported}
        helpers = (
            p
            for stem in stems
            if _MAY_HOLD_ASSERTIONS.search(stem)
            for end in (".*", "/index.*")
            for p in sources.files.matching(stem + end)
        )
        return any(map(_UNCOUNTED.search, [text, *(sources.read(helper) or b"" for helper in helpers)]))

    def certain_names(self, runner: Runner, path: str, sources: Snapshot) -> list[str] | None:
        from evidence_site.runners.families.javascript.helpers import calls_helpers

        outline = self.outline(path, sources)
        if not (outline and outline.parsed and all(declared.literal for declared in outline.declared)):
            return None
        return None if calls_helpers(path, sources.read(path) or b"") else [*map(outline.name_of, outline.tests)]

    def typed_command(self, runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
        return runner.command or (*_NPX, *self.command)

    def full_title(self, path: str, case: str, sources: Snapshot, joiner: str = " (?:> )?") -> tuple[str, bool]:
        """Return a regular expression for a test case's full title, which joins those of its groups and its own, and
        whether the case is a group.
        """
        name, outline = self.real_name(path, case, sources), self.outline(path, sources)
        found = outline.find(name) if outline else []
        return joiner.join(map(escape, name.split(NESTING))), bool(found) and all(test.is_group for test in found)

    def name_pattern(self, path: str, case: str, sources: Snapshot) -> str:
        """Return an anchored regular expression that selects one test, or a group's tests."""
        title, is_group = self.full_title(path, case, sources)
        return f"^{title} " if is_group else f"^{title}$"


Project = tuple[JavaScriptRunner, str]


@per_snapshot()
def _projects(family: tuple[JavaScriptRunner, ...], sources: Snapshot) -> dict[Project, list[str]]:
    """Group the repository's JavaScript test files by the tool they are written for and the folder it runs in."""
    patterns = {pattern.removeprefix("**/") for preset in family for pattern in preset.tests}
    packages = (folder_of(path, sources) for path in sources.files.matching("**/package.json"))
    used = {package.path: _used_in(package, family) for package in packages}
    by_import = {preset.imported.encode(): preset for preset in family}
    found = defaultdict(list)
    for path in sorted({path for pattern in patterns for path in sources.files.matching(f"**/{pattern}")}):
        source = b"" if "/node_modules/" in f"/{path}" else sources.read(path) or b""
        imported = next(filter(None, map(by_import.get, _IMPORT.findall(source))), None)
        if _DECLARES.search(source) and (project := _project_of(path, imported, used, sources)):
            found[project].append(path)
    return found


def _manifest(package: Folder) -> dict[str, Any]:
    """Return a folder's parsed package.json, with empty tables for any scripts or dependencies that it lacks."""
    try:
        manifest = dict(json.loads(package.text("package.json")))
        return manifest | {key: dict(manifest.get(key, {})) for key in _TABLES}
    except (ValueError, TypeError, RecursionError):
        return {key: {} for key in _TABLES}


def _needed_build(package: Folder, tests: Collection[str]) -> tuple[str, ...]:
    """Return the npm command that must run before a package's tests, or an empty tuple if none is needed.

    That is the script that `npm test` runs first, or `build` if the tests import files that are not in the repository.
    """
    manifest = _manifest(package)
    scripts = manifest["scripts"]
    if "pretest" in scripts:
        return "npm", "run", "pretest"
    first = re.match(
        r"\s*(?:npm run|pnpm(?: run)?|yarn(?: run)?) +([\w:-]*(?:build|compile)[\w:-]*) *&&", str(scripts.get("test"))
    )
    if first and first[1] in scripts:
        return "npm", "run", first[1]
    imported = {
        posixpath.normpath(posixpath.join(posixpath.dirname(test), path.decode(errors="replace")))
        for test in tests
        for path in _RELATIVE_IMPORT.findall(package.sources.read(test) or b"")
    }
    if package.path in imported:
        imported.add(package.join(str(manifest.get("main", "index.js"))))
    folders = {posixpath.dirname(path) or ROOT for path in imported}
    folders |= {path for path in imported if posixpath.basename(path) in ("dist", "build")}
    is_missing = any(not package.sources.files.within(folder) for folder in folders if not folder.startswith(".."))
    return ("npm", "run", "build") if "build" in scripts and is_missing else ()


def _used_in(package: Folder, family: Sequence[JavaScriptRunner]) -> list[JavaScriptRunner]:
    """Return the test tools that an npm package uses, starting with the one in its `test` script."""
    manifest = _manifest(package)
    needs, script = (
        {*manifest["dependencies"], *manifest["devDependencies"], *manifest},
        str(manifest["scripts"].get("test")),
    )
    used = [
        p for p in family if p.package and (p.package in needs or p.command[0] in script or package.has(p.settings))
    ]
    return sorted(used, key=lambda p: (bool(p.own_folder(package)) or p.command[0] not in script, p.rank))


def _project_of(
    path: str, imported: JavaScriptRunner | None, used: dict[str, list[JavaScriptRunner]], sources: Snapshot
) -> Project | None:
    """Return the tool that runs a test file and the folder that it runs in, or None if no tool does.

    `imported` is the tool that the file imports, and `used` lists the tools of each npm package.
    """
    packages = [str(folder) for folder in PurePosixPath(path).parents if str(folder) in used]
    nearest = next(filter(None, map(used.get, packages)), None)
    # A runner that no package lists, such as Node's own, gives way to the one in the `test` script.
    if imported and (imported.package or not nearest or not _is_only_script(nearest[0], Folder(packages[0], sources))):
        return imported, next((folder for folder in packages if imported in used[folder]), (*packages, ROOT)[0])
    for folder in filter(used.get, packages):
        apart = (p for p in used[folder] if (own := p.own_folder(Folder(folder, sources))) and is_within(path, own))
        return next(apart, used[folder][0]), folder
    return None


def _is_only_script(runner: JavaScriptRunner, package: Folder) -> bool:
    """Return whether a package's `test` script starts this tool, and none of its scripts uses `node --test`."""
    scripts = _manifest(package)["scripts"]
    return runner.command[0] in str(scripts.get("test")) and not re.search(r"--test\b", str(scripts))
