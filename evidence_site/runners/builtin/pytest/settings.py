"""Read the project's pytest settings that decide what counts as a test."""

import configparser
import tomllib
from pathlib import PurePosixPath
from typing import Any

from evidence_site.model.text import decode
from evidence_site.runners.api import Snapshot
from evidence_site.runners.families.python.declarations import Settings
from evidence_site.runners.memos import per_snapshot

# In the order in which pytest looks, each with its section.
_FILES = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    "pyproject.toml": "pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}


@per_snapshot()
def settings_at(root: str, sources: Snapshot) -> Settings:
    """Return the pytest settings that apply in a folder, from the file in which pytest would find them."""
    folders = [PurePosixPath(root), *PurePosixPath(root).parents]
    tables = (_table(str(folder / name), section, sources) for folder in folders for name, section in _FILES.items())
    table = next((table for table in tables if table is not None), {})

    def words(key: str) -> tuple[str, ...]:
        value = table.get(key, "")
        return tuple(map(str, value if isinstance(value, list) else str(value).split()))

    def is_set(key: str, to: str) -> bool:
        return str(table.get(key)).lower() == to

    return Settings(
        functions=words("python_functions") or ("test",),
        classes=words("python_classes") or ("Test",),
        collects_imported=not is_set("collect_imported_tests", "false"),
        strict_xfail=is_set("xfail_strict", "true") or is_set("strict_xfail", "true"),
        escapes_ids=not is_set("disable_test_id_escaping_and_forfeit_all_rights_to_community_support", "true"),
    )


def _table(path: str, section: str, sources: Snapshot) -> dict[str, Any] | None:
    """Return pytest's section of one configuration file, or None if pytest would pass over that file.

    A file named after pytest counts even when it is empty.
    """
    if (data := sources.read(path)) is None:
        return None
    name, text = PurePosixPath(path).name, decode(data, path, errors="replace")
    try:
        if name == "pyproject.toml":
            table = tomllib.loads(text).get("tool", {}).get(section)
            return None if table is None else dict(table.get("ini_options", table))
        if name.endswith(".toml"):
            return dict(tomllib.loads(text).get(section, {}))
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
    except (ValueError, TypeError, AttributeError, configparser.Error):
        return {}  # pytest could not have read such a file either.
    if section in parser:
        return dict(parser[section])
    return {} if "pytest" in name else None
