"""Finds the pytest plugins and npm install scripts that a manifest declares, which act through installed packages."""

import posixpath
import re

from evidence_site.model.text import decode
from evidence_site.project.manifests import settings_in

_NPM_SCRIPTS = (
    *("preinstall", "install", "postinstall"),
    *("prepublish", "preprepare", "prepare", "postprepare", "dependencies"),
)
_KEYS = {
    "package.json": [f"scripts.{name}" for name in _NPM_SCRIPTS],
    "pyproject.toml": [
        *("project.entry-points.pytest11", "tool.poetry.plugins.pytest11", "tool.flit.entrypoints.pytest11"),
        # These let another file, or code, declare the entry points.
        *("tool.setuptools.dynamic.entry-points", "tool.hatch.metadata.hooks.custom"),
    ],
}
# The group's name and its entries: in a list, in one string, or on the indented lines below it.
_PYTEST_PLUGINS = {
    "entry_points.txt": re.compile(r"\[pytest11\].*(?:\n(?!\[).*)*"),
    "setup.cfg": re.compile(r"^([ \t]*(?:pytest11\b|entry_points[ \t]*[=:]).*(?:\n(?:[ \t#;].*)?$)*)", re.MULTILINE),
    "setup.py": re.compile(r"\bpytest11\b(?:\][^\"']*|[^\]})]*)"),
}


def install_hooks_in(path: str, data: bytes | None) -> str:
    """Return the `pytest11` entry points or npm install scripts of a manifest, as text to compare. Empty if none."""
    name = posixpath.basename(path)
    if name in _KEYS:
        return ascii(found) if (found := settings_in(path, data, _KEYS[name])) else ""
    entries = _PYTEST_PLUGINS[name].findall(decode(data or b"", path, errors="replace"))
    return "".join("".join(entries).split())
