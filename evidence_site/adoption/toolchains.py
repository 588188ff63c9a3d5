"""How a CI job sets up each runner, and the project's own dependencies, without changing the checkout."""

import posixpath
import shlex
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from evidence_site.model.paths import ROOT
from evidence_site.repository.checkout import Snapshot
from evidence_site.repository.files import decode
from evidence_site.runners.runner import Runner

PYTHON_IMAGE = "python:3.13"

_TEST_NAMES = ("test", "tests", "testing", "dev")
_REQUIREMENTS = (
    "requirements.txt",
    *(f"requirements{mark}{name}.txt" for name in _TEST_NAMES for mark in "-_/"),
    *(f"{name}{mark}requirements.txt" for name in _TEST_NAMES for mark in "-_/"),
)
_NODE_INSTALLS = {
    "package-lock.json": ["npm ci"],
    "npm-shrinkwrap.json": ["npm ci"],
    "pnpm-lock.yaml": ["corepack enable", "pnpm install --frozen-lockfile"],
    "yarn.lock": ["corepack enable", "yarn install --frozen-lockfile"],
    "bun.lock": ["npx --yes bun install --frozen-lockfile"],
}


@dataclass
class Toolchain:
    # Shell lines, which start in `folder`.
    commands: list[str] = field(default_factory=list)
    folder: str = ROOT
    # A folder of programs below `folder`, for PATH.
    programs: str | None = None
    # On GitHub, where none means that the hosted machine has it already.
    action: str | None = None
    action_inputs: dict[str, str] = field(default_factory=dict)
    # On GitLab. Each is built on Debian or Ubuntu.
    image: str = PYTHON_IMAGE
    image_packages: list[str] = field(default_factory=list)
    # Needed on both.
    packages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Folder:
    path: str
    sources: Snapshot

    def join(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, name))

    def has(self, name: str) -> bool:
        return bool(self.sources.files.matching(self.join(name)))

    def nearest(self, names: Sequence[str]) -> "_Folder | None":
        """This folder, or the nearest above it, that has one of these files."""
        if any(map(self.has, names)):
            return self
        return None if self.path == ROOT else _Folder(posixpath.dirname(self.path) or ROOT, self.sources).nearest(names)

    def toml(self, name: str) -> dict[str, Any]:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(decode(self.sources.read(self.join(name)) or b"", name, errors="replace"))
        return {}


def _table(settings: dict[str, Any], key: str) -> dict[str, Any]:
    value = settings.get(key)
    return value if isinstance(value, dict) else {}


def _python(root: _Folder) -> Toolchain:
    markers = ("pyproject.toml", "setup.py", "Pipfile", *_REQUIREMENTS)
    # In a repository of several languages, the Python project may lie below the runner's root.
    below = [path for name in markers[:4] for path in root.sources.files.matching(root.join(f"*/{name}"))]
    folders = sorted({posixpath.dirname(path) for path in below} - {root.join("docs"), root.join("doc")})
    commands = ["uv venv", ". .venv/bin/activate"]
    if project := root.nearest(markers):
        return Toolchain([*commands, *_python_installs(project), "uv pip install pytest"], project.path, ".venv/bin")
    for folder in folders:
        if installs := list(_python_installs(_Folder(folder, root.sources))):
            inside = shlex.quote(f"./{posixpath.basename(folder)}")
            commands.append(f"(cd {inside} && {' && '.join(installs)})")
    return Toolchain([*commands, "uv pip install pytest"], root.path, ".venv/bin")


def _python_installs(project: _Folder) -> Iterator[str]:
    settings = project.toml("pyproject.toml")
    declared = _table(settings, "project")
    extras = [name for name in _TEST_NAMES if name in _table(declared, "optional-dependencies")]
    with_extras = "".join(f" --extra {name}" for name in extras)
    with_groups = "".join(f" --group {name}" for name in _TEST_NAMES if name in _table(settings, "dependency-groups"))
    if project.has("uv.lock"):
        yield f"uv sync --active --inexact --frozen{with_extras}{with_groups}"
        return
    if project.has("poetry.lock") or "poetry" in _table(settings, "tool"):
        yield "uv tool run poetry install --all-extras"
        yield from ["rm poetry.lock"] * (not project.has("poetry.lock"))
        return
    if project.has("Pipfile"):
        yield "uv tool run pipenv " + ("sync --dev" if project.has("Pipfile.lock") else "install --dev --skip-lock")
    if files := [name for name in _REQUIREMENTS if project.has(name)]:
        yield "uv pip install " + " ".join(f"-r {name}" for name in files)
    # Editable, so that the tests import the checkout and no copy of it.
    if project.has("setup.py") and not declared:
        yield "uv pip install -e '.[test,tests,dev]'"
    elif declared or "build-system" in settings:
        editable = "uv pip install -e " + (f"'.[{','.join(extras)}]'" if extras else ".")
        # With no build system it may be an application that cannot be installed, and needs only its dependencies.
        yield editable + f" || uv pip install -r pyproject.toml{with_extras}" * ("build-system" not in settings)
    if with_groups:
        yield f"uv pip install{with_groups}"


def _node(root: _Folder) -> Toolchain:
    project = root.nearest(list(_NODE_INSTALLS)) or root.nearest(["package.json"]) or root
    unlocked = ["npm install --no-package-lock"] * project.has("package.json")
    commands = next((lines for lock, lines in _NODE_INSTALLS.items() if project.has(lock)), unlocked)
    pins = (".nvmrc", ".node-version")
    pinned = root.nearest(pins)
    inputs = {"node-version-file": pinned.join(next(filter(pinned.has, pins)))} if pinned else {"node-version": "24"}
    # Its cache fails the job where package.json names npm and the repository's root has no lock file.
    inputs["package-manager-cache"] = "false"
    return Toolchain([*commands], project.path, action="actions/setup-node@v6", action_inputs=inputs, image="node:24")


def _playwright(root: _Folder) -> Toolchain:
    toolchain = _node(root)
    inside = posixpath.relpath(root.path, toolchain.folder)
    browsers = "npx playwright install --with-deps"
    toolchain.commands.append(browsers if inside == ROOT else f"(cd {shlex.quote(f'./{inside}')} && {browsers})")
    return toolchain


def _go(root: _Folder) -> Toolchain:
    module = root.nearest(["go.mod"])
    inputs = {"go-version-file": module.join("go.mod")} if module else {"go-version": "stable"}
    return Toolchain(action="actions/setup-go@v6", action_inputs=inputs, image="golang:1")


def _java(image: str) -> Toolchain:
    inputs = {"distribution": "temurin", "java-version": "21"}
    return Toolchain(action="actions/setup-java@v5", action_inputs=inputs, image=image)


def _dotnet(root: _Folder) -> Toolchain:
    pinned = root.nearest(["global.json"])
    inputs = {"global-json-file": pinned.join("global.json")} if pinned else {"dotnet-version": "8.0.x"}
    return Toolchain(
        action="actions/setup-dotnet@v5", action_inputs=inputs, image="ubuntu:24.04", image_packages=["dotnet-sdk-8.0"]
    )


def _installed_from(root: _Folder, manifest: str, lock: str, command: str) -> Toolchain:
    project = root.nearest([manifest])
    return Toolchain([command, *[f"rm -f {lock}"] * (not project.has(lock))], project.path) if project else Toolchain()


def _ruby(root: _Folder) -> Toolchain:
    toolchain = _installed_from(root, "Gemfile", "Gemfile.lock", "bundle install")
    toolchain.commands = toolchain.commands or ["gem install rspec"]
    toolchain.action, toolchain.image = "ruby/setup-ruby@v1", "ruby:3"
    pinned = root.nearest([".ruby-version"])
    toolchain.action_inputs = {"working-directory": pinned.path} if pinned else {"ruby-version": "3.4"}
    return toolchain


def _php(root: _Folder) -> Toolchain:
    toolchain = _installed_from(root, "composer.json", "composer.lock", "composer install --no-interaction")
    toolchain.image_packages = ["composer", "php-mbstring", "php-xml"]
    toolchain.packages = [] if toolchain.commands else ["phpunit"]
    return toolchain


def _bats(root: _Folder) -> Toolchain:
    from_npm = b'"bats"' in (root.sources.read(root.join("package.json")) or b"")
    return _node(root) if from_npm else Toolchain(packages=["bats"])


_BY_PRESET: dict[str, Callable[[_Folder], Toolchain]] = {
    "pytest": _python,
    **dict.fromkeys(("node", "jest", "vitest", "mocha"), _node),
    "playwright": _playwright,
    "go": _go,
    "crate": lambda _: Toolchain(image="rust:1"),
    "nextest": lambda _: Toolchain(["cargo install --locked cargo-nextest"], image="rust:1"),
    "maven": lambda _: _java("maven:3-eclipse-temurin-21"),
    "gradle": lambda _: _java("gradle:jdk21"),
    "dotnet": _dotnet,
    "rspec": _ruby,
    "phpunit": _php,
    "bats": _bats,
}


def toolchain_for(runner: Runner, sources: Snapshot) -> Toolchain:
    describe = _BY_PRESET.get(runner.preset.name)
    return describe(_Folder(runner.root, sources)) if describe else Toolchain()
