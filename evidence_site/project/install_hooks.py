"""Finds what a manifest lets the repository put among the installed packages, where it can change the test tool.

Those are pytest plugins, npm install scripts, and packages that are installed from a path in the repository.
"""

import posixpath
import re

from evidence_site.model.text import decode
from evidence_site.project.manifests import settings_in

_NPM_SCRIPTS = (
    *("preinstall", "install", "postinstall"),
    *("prepublish", "preprepare", "prepare", "postprepare", "dependencies"),
)
_KEYS = {
    "package.json": ["workspaces", *(f"scripts.{name}" for name in _NPM_SCRIPTS)],
    "pyproject.toml": [
        *("project.entry-points.pytest11", "tool.poetry.plugins.pytest11", "tool.flit.entrypoints.pytest11"),
        # These let another file, or code, declare the entry points.
        *("tool.setuptools.dynamic.entry-points", "tool.hatch.metadata.hooks.custom"),
        *("tool.uv.workspace", "tool.uv.find-links"),
    ],
}
# The keys that list dependencies, and what marks one of those as a path.
_DEPENDENCIES = {
    "package.json": (
        ["*ependencies", "overrides", "resolutions", "pnpm"],
        re.compile(r"'[^']*': '(?:file:|link:|portal:|patch:|\.\.?/)[^']*"),
    ),
    "pyproject.toml": (
        ["project.*dependencies", "dependency-groups", "tool.uv", "tool.poetry.*dependencies", "tool.poetry.group"],
        re.compile(r"[^']*(?:\bfile:|\{root:)[^']*|'path': '[^']*"),
    ),
}
# The group's name and its entries: in a list, in one string, or on the indented lines below it.
_PYTEST_PLUGINS = {
    "entry_points.txt": re.compile(r"\[pytest11\].*(?:\n(?!\[).*)*"),
    "setup.cfg": re.compile(r"^([ \t]*(?:pytest11\b|entry_points[ \t]*[=:]).*(?:\n(?:[ \t#;].*)?$)*)", re.MULTILINE),
    "setup.py": re.compile(r"\bpytest11\b(?:\][^\"']*|[^\]})]*)"),
}
# A line of a requirements file that installs from a folder, or from an archive or a folder of archives.
_LOCAL_REQUIREMENT = re.compile(
    r"^[ \t]*(?!-r|-c|--requirement|--constraint)(?![^#\n]*(?:https?|ssh)://)"
    r"(?:-f|--find-links|[^#\n]*(?:[\w.]/\w|file:|\.whl|\.tar\.gz|\.zip))[^#\n]*",
    re.MULTILINE,
)


def install_hooks_in(path: str, data: bytes | None) -> str:
    """Return the pytest plugins, install scripts and local packages of a manifest as text, or "" if it has none."""
    name = posixpath.basename(path)
    if name in _KEYS:
        keys, local = _DEPENDENCIES[name]
        found = [*settings_in(path, data, _KEYS[name]).items(), *local.findall(ascii(settings_in(path, data, keys)))]
        return ascii(found) if found else ""
    entries = _PYTEST_PLUGINS.get(name, _LOCAL_REQUIREMENT).findall(decode(data or b"", path, errors="replace"))
    return "".join("".join(entries).split())
