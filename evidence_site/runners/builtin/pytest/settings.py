"""The project's own pytest settings, as far as they decide what a test is."""

import configparser
import posixpath
import tomllib
from typing import Any

from evidence_site.runners.api import Snapshot
from evidence_site.runners.families.python.declarations import Settings
from evidence_site.runners.memos import per_snapshot

_INI_SECTIONS = {"pytest.ini": "pytest", "pyproject.toml": "", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}


@per_snapshot()
def settings_at(root: str, sources: Snapshot) -> Settings:
    tables = (_table(sources.read(posixpath.normpath(f"{root}/{file}")), name) for file, name in _INI_SECTIONS.items())
    table = next(filter(None, tables), {})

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


def _table(data: bytes | None, section: str) -> dict[str, Any]:
    try:
        text = (data or b"").decode("utf-8-sig")
        if not section:
            table = tomllib.loads(text).get("tool", {}).get("pytest", {})
            return dict(table.get("ini_options", table))
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return dict(parser[section]) if section in parser else {}
    except (ValueError, TypeError, AttributeError, configparser.Error):
        return {}  # pytest could not have read such a file either.
