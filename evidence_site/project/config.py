"""Loads and validates the configuration file, `evidence.toml`."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from evidence_site.model import limits
from evidence_site.model.config import CONFIG_PATH, Config
from evidence_site.model.errors import Problem, Problems
from evidence_site.model.text import decode
from evidence_site.project.checkout import Snapshot
from evidence_site.project.dialects import dialect_named
from evidence_site.project.yaml_loading import Location, explain, find_paste_error

_TABLE = re.compile(r"\s*\[+([^\]]*)\]")
_KEY = re.compile(r"\s*([^=#\[]+?)\s*=")


@dataclass(frozen=True)
class ConfigFile:
    """The validated configuration, with the file's text so that a later error can name a line."""

    config: Config
    text: str

    def problem(self, location: Location, message: str) -> Problem:
        """Build an error message that points at the line of the setting with this path of keys."""
        return Problem(CONFIG_PATH, _line_of(self.text, location), message)


def load_config(snapshot: Snapshot) -> ConfigFile:
    text = decode(snapshot.read(CONFIG_PATH, limits.TYPED_FILE_BYTES) or b"", CONFIG_PATH)
    text = re.sub("\r\n?", "\n", text)
    settings = _parse(text)
    settings = dialect_named(settings.get("dialect")).with_default_settings(settings, snapshot)
    try:
        return ConfigFile(Config.model_validate(settings), text)
    except ValidationError as error:
        raise Problems(explain(error, Config, CONFIG_PATH, lambda where: _line_of(text, where))) from None


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise Problems([Problem(CONFIG_PATH, 1, "values are nested too deeply. Flatten them.")]) from None
    except ValueError as error:
        lines = text.split("\n")
        place = re.search(r"at line (\d+)", str(error))
        number = int(place[1]) if place else len(text.rstrip().split("\n"))
        if slip := find_paste_error(lines, number):
            raise Problems([Problem(CONFIG_PATH, *slip)]) from None
        step = (
            "Write paths with '/', or put single quotes around them."
            if "\\" in lines[number - 1]
            else 'Each setting is `key = value`, once, with text in "straight quotes".'
        )
        raise Problems([Problem(CONFIG_PATH, number, f"this is not valid TOML: {error}. {step}")]) from None


def _line_of(text: str, location: Location) -> int:
    """Find the line of a TOML text that best matches a path of keys, as tomllib keeps no positions."""
    wanted = [step for step in location if isinstance(step, str)]
    table: list[str] = []
    best_depth, best_line = 0, 1
    for number, line in enumerate(text.split("\n"), 1):
        if header := _TABLE.match(line):
            spelled = table = _dotted(header[1])
        elif key := _KEY.match(line):
            spelled = table + _dotted(key[1])
        else:
            continue
        depth = min(len(spelled), len(wanted))
        if depth > best_depth and spelled[:depth] == wanted[:depth]:
            best_depth, best_line = depth, number
    return best_line


def _dotted(key: str) -> list[str]:
    return [part.strip(" \t\"'") for part in key.split(".")]
