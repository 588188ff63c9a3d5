"""Work out the commands with which a CI job installs a Python project and the dependencies of its tests."""

import posixpath
import shlex
from collections.abc import Iterator

from evidence_site.runners.api import Folder, Setup

_TEST_NAMES = ("test", "tests", "testing", "dev")
_REQUIREMENTS = (
    "requirements.txt",
    *(f"requirements{mark}{name}.txt" for name in _TEST_NAMES for mark in "-_/"),
    *(f"{name}{mark}requirements.txt" for name in _TEST_NAMES for mark in "-_/"),
)


def python_setup(root: Folder, needs: str) -> Setup:
    """Return the CI steps that create a virtual environment and install a Python project into it.

    `needs` is the package of the test tool, which the project may not list itself.
    """
    markers = ("pyproject.toml", "setup.py", "Pipfile", *_REQUIREMENTS)
    # In a repository of several languages, the Python project may lie below the runner's root.
    below = [path for name in markers[:4] for path in root.matching(f"*/{name}")]
    folders = sorted({posixpath.dirname(path) for path in below} - {root.join("docs"), root.join("doc")})
    commands, last = ["uv venv", ". .venv/bin/activate"], [f"uv pip install {needs}"] if needs else []
    if project := root.nearest(*markers):
        return Setup([*commands, *_python_installs(project), *last], project.path, ".venv/bin")
    for folder in folders:
        if installs := list(_python_installs(Folder(folder, root.sources))):
            inside = shlex.quote(f"./{posixpath.basename(folder)}")
            commands.append(f"(cd {inside} && {' && '.join(installs)})")
    return Setup([*commands, *last], root.path, ".venv/bin")


def _python_installs(project: Folder) -> Iterator[str]:
    """Yield the shell commands that install one project's dependencies, using the tool that it is set up for."""
    extras = [
        name for name in _TEST_NAMES if name in project.table("pyproject.toml", "project", "optional-dependencies")
    ]
    with_extras = "".join(f" --extra {name}" for name in extras)
    groups = project.table("pyproject.toml", "dependency-groups")
    with_groups = "".join(f" --group {name}" for name in _TEST_NAMES if name in groups)
    if project.has("uv.lock"):
        yield f"uv sync --active --inexact --frozen{with_extras}{with_groups}"
        return
    if project.has("poetry.lock") or "poetry" in project.table("pyproject.toml", "tool"):
        yield "uv tool run poetry install --all-extras"
        if not project.has("poetry.lock"):
            yield "rm poetry.lock"
        return
    if project.has("Pipfile"):
        yield "uv tool run pipenv " + ("sync --dev" if project.has("Pipfile.lock") else "install --dev --skip-lock")
    if files := [name for name in _REQUIREMENTS if project.has(name)]:
        yield "uv pip install " + " ".join(f"-r {name}" for name in files)
    yield from _editable_install(project, extras)
    if with_groups:
        yield f"uv pip install{with_groups}"


def _editable_install(project: Folder, extras: list[str]) -> Iterator[str]:
    """Yield the command that installs the project itself, so that its tests import the checkout and no copy of it."""
    settings = project.table("pyproject.toml")
    declared = project.table("pyproject.toml", "project")
    with_extras = "".join(f" --extra {name}" for name in extras)
    if project.has("setup.py") and not declared:
        yield "uv pip install -e '.[test,tests,dev]'"
    elif declared or "build-system" in settings:
        editable = "uv pip install -e " + (f"'.[{','.join(extras)}]'" if extras else ".")
        # With no build system it may be an application that cannot be installed, and needs only its dependencies.
        yield editable if "build-system" in settings else f"{editable} || uv pip install -r pyproject.toml{with_extras}"
