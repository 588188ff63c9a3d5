"""Loads YAML that people write, and keeps the line of every value so that each error can name its line."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evidence_site.model import limits
from evidence_site.model.config import CONFIG_PATH
from evidence_site.model.errors import Missing, Problem, Problems, suggest
from evidence_site.model.paths import is_glob
from evidence_site.model.text import decode
from evidence_site.project.checkout import Snapshot
from evidence_site.project.files import conflict_line

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[int | str]

_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_KEY_AND_VALUE = re.compile(r"(\s*(?:- +)?)([\w-]+): +(\S.*)")
_NEEDS_QUOTES = re.compile(r"-( .*)?|[`@%*&!,?].*|[^'\"\[{|>].*:( .*)?|(['\"\[{]).*[^'\"\]}]|\"[^\"]*\\.*")
_SENTENCE_KEYS = ("claim", "note", "title", "meaning", "description", "reviewed_because", "test")
_MOST_REPAIRS = 20
_TOO_DEEP = f"nested past the limit of {limits.YAML_DEPTH} levels."
# PyYAML's wheels carry the C parser, which is ten times as fast; a source build may lack it.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Place(NamedTuple):
    """A line in a file, where something is declared."""

    file: str
    line: int


class LocatedMapping(dict[str, Any]):
    """A dictionary parsed from a file, which remembers its own line and that of each key."""

    __slots__ = ("line", "lines", "own")

    def __init__(self, line: int) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}
        # The user's own keys, which start with `x-` and which no model sees.
        self.own: dict[str, Any] = {}


@dataclass
class ParsedFile:
    """The parsed content of a user's file, with the errors and warnings found in it so far."""

    name: str
    value: Any = ""
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def add(self, line: int, message: str) -> None:
        """Note an error at a line, and let reading go on."""
        self.problems.append(Problem(self.name, line, message))

    def stop(self, line: int, message: str) -> Problems:
        """Build the exception for a fatal error at a line. It includes the errors that were noted earlier."""
        return Problems([*self.problems, Problem(self.name, line, message)])

    def put(self, mapping: LocatedMapping, key: str, value: Any, line: int) -> None:
        """Set a key in a mapping and remember its line. A repeated key is noted as an error, and not set."""
        if key in mapping.lines:
            self.add(line, f"{key!r} is repeated from line {mapping.lines[key]}. Keep one, or make it a list.")
        else:
            mapping[key] = value
        mapping.lines.setdefault(key, line)

    def line_of(self, location: Location) -> int:
        """Return the line of the value that a path of keys and list indexes leads to."""
        value, line = self.value, 1
        for step in location:
            if isinstance(value, LocatedMapping) and step in value:
                value, line = value[str(step)], value.lines.get(str(step), value.line)
            elif isinstance(value, list) and isinstance(step, int):
                value = value[step]
                line = value.line if isinstance(value, LocatedMapping) else line
        return line

    def validate(self, model: type[Model]) -> Model | None:
        """Validate the content as a pydantic model. On failure, note each error with its line and return None."""
        try:
            return model.model_validate(self.value)
        except ValidationError as error:
            self.problems += explain(error, model, self.name, self.line_of)
            return None


def named_files(snapshot: Snapshot, patterns: Iterable[str], what: str) -> dict[str, str]:
    """Read every file that a setting's paths or globs match, and return the text of each by path.

    Raises Missing if a pattern matches nothing. `what` is the setting's name, for that message.
    """
    texts: dict[str, str] = {}
    for pattern in patterns:
        data = None if is_glob(pattern) else snapshot.read(pattern, limits.TYPED_FILE_BYTES)
        found: dict[str, bytes | None] = {pattern: data}
        if data is None:
            found = {path: snapshot.read(path, limits.TYPED_FILE_BYTES) for path in snapshot.files.matching(pattern)}
        if not found:
            raise Missing(
                f"{pattern}: no such {what} file. "
                f"Run `evidence-site init`, or set `{what}` in {CONFIG_PATH} to where it is."
            )
        texts |= {path: decode(data or b"", path) for path, data in found.items()}
    return texts


def read_yaml(text: str, name: str) -> ParsedFile:
    """Parse YAML, keeping every scalar as a string. A value that only lacks quotes is noted, and parsing goes on."""
    if line := conflict_line(text):
        raise ParsedFile(name).stop(line, "this is a merge conflict marker. Resolve the conflict.")
    lines = _LINE_BREAK.split(text)
    repaired: list[Problem] = []
    while True:
        file = ParsedFile(name, problems=list(repaired))
        try:
            _Builder(file, lines).build(text)
            return file
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            raise file.stop(line, "this line holds a control character. Remove it.") from None
        except yaml.MarkedYAMLError as error:
            marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
            numbers = [min(mark.line, len(lines) - 1) for mark in marks] or [0]
            repair = next(filter(None, (_quote(lines, number) for number in numbers)), None)
            if repair is None or len(repaired) == _MOST_REPAIRS:
                line, message = numbers[0] + 1, _syntax_message(error, lines[numbers[0]])
                raise file.stop(*find_paste_error(lines, line) or (line, message)) from None
            repaired.append(Problem(name, *repair))
            text = "\n".join(lines)


def _quote(lines: list[str], number: int) -> tuple[int, str] | None:
    """Add the quotes that a line's value lacks, in place, and return the line's number and an error message.

    Returns None if missing quotes are not what is wrong with the line.
    """
    typed = _KEY_AND_VALUE.fullmatch(lines[number].rstrip())
    if not typed:
        return None
    indent, key, value = typed.groups()
    is_broken_list = value[0] in "[{" and key not in _SENTENCE_KEYS
    if is_broken_list or not _NEEDS_QUOTES.fullmatch(value):
        return None
    if value[0] == value[-1] == '"':
        value = value[1:-1]
    quoted = "'{}'".format(value.replace("'", "''"))
    lines[number] = f"{indent}{key}: {quoted}"
    return number + 1, f"YAML cannot read this value without quotes. Write: {key}: {quoted}"


def find_paste_error(lines: list[str], number: int) -> tuple[int, str] | None:
    """Find a code fence or no-break space, left by pasting, at or just above a line that fails to parse.

    Returns that line's number, counted from 1, and an error message.
    """
    for near in range(number, max(number - 2, 0), -1):
        if lines[near - 1].startswith("```"):
            return near, "this is a Markdown code fence. Remove it, and the one that closes it."
        if "\xa0" in lines[near - 1]:
            return near, "this line holds a no-break space, which does not count as a space. Retype it."
    return None


def _syntax_message(error: yaml.MarkedYAMLError, line: str) -> str:
    if "nesting depth" in (error.problem or ""):
        return _TOO_DEEP
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return "YAML does not allow a tab in indentation. Indent with spaces."
    return f"this is not valid YAML ({error.problem}). Check the indentation and quotes here and just above."


class _Builder:
    """Builds lists and mappings from PyYAML's parser events, and enforces the limits on depth and size as it goes."""

    def __init__(self, file: ParsedFile, lines: list[str]) -> None:
        self.file = file
        self.lines = lines
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0

    def build(self, text: str) -> None:
        self.next_event = _LOADER(text).get_event
        documents = 0
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent):
                value = self.node(event, 0)
                documents += value != ""
                if documents > 1:
                    raise self.file.stop(_line(event), "a second document starts here. Remove the `---`.")
                self.file.value = value or self.file.value

    def node(self, event: Any, depth: int) -> Any:
        before = self.values
        self.values += 1
        mark = event.start_mark
        if isinstance(event, yaml.ScalarEvent):
            value: Any = event.value
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise yaml.MarkedYAMLError(problem="unknown alias", problem_mark=mark)
            value, size = self.anchors[event.anchor]
            self.values += size
        elif depth == limits.YAML_DEPTH:
            raise self.file.stop(_line(event), _TOO_DEEP)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := self.next_event(), yaml.SequenceEndEvent):
                value.append(self.node(item, depth + 1))
        else:
            value = self.mapping(event, depth + 1)
        if self.values > limits.YAML_VALUES:
            limit = f"{limits.YAML_VALUES:,}"
            raise self.file.stop(_line(event), f"past the limit of {limit} values, aliases counted in full.")
        if event.anchor:
            self.anchors.setdefault(event.anchor, (value, self.values - before))
        return value

    def mapping(self, start: Any, depth: int) -> LocatedMapping:
        mapping = LocatedMapping(_line(start))
        while not isinstance(key_event := self.next_event(), yaml.MappingEndEvent):
            key, line = self.node(key_event, depth), _line(key_event)
            event = self.next_event()
            value = self.node(event, depth)
            if not isinstance(key, str):
                raise yaml.MarkedYAMLError(problem="a key that is not text", problem_mark=key_event.start_mark)
            if key == "<<" and isinstance(value, LocatedMapping):
                mapping.update(value | mapping)
                mapping.own = value.own | mapping.own
                continue
            if key in _SENTENCE_KEYS and isinstance(event, yaml.ScalarEvent):
                self.check_whole(key, event)
            if key.startswith("x-"):
                mapping.own[key] = value
            else:
                self.file.put(mapping, key, value, line)
        return mapping

    def check_whole(self, key: str, event: Any) -> None:
        """Report an unquoted value that YAML silently shortens: by a leading `!word` or `&word`, or at ` #`."""
        if event.style:
            return
        if event.tag or (event.anchor and key == "claim"):
            self.file.add(_line(event), f"YAML drops the first word of this {key}. Put quotes around it all.")
        rest = self.lines[event.end_mark.line][event.end_mark.column :] if event.value else ""
        if rest.startswith(" #"):
            whole = json.dumps(event.value + rest.rstrip(), ensure_ascii=False)
            message = f"' #' starts a comment and cuts this {key} short. To keep it all, write: {key}: {whole}"
            self.file.warnings.append(Problem(self.file.name, event.end_mark.line + 1, message))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def explain(
    error: ValidationError, model: type[BaseModel], name: str, line_of: Callable[[Location], int]
) -> list[Problem]:
    """Turn pydantic's validation errors into plain messages, each with the file and line."""
    return [Problem(name, line_of(found["loc"]), _message(found, model)) for found in error.errors()]


def _message(found: ErrorDetails, model: type[BaseModel]) -> str:
    location = found["loc"]
    key = next((step for step in reversed(location) if isinstance(step, str)), "the file")
    keys = _keys_at(model, location[:-1])
    match found["type"]:
        case "extra_forbidden":
            return f"unknown key {key!r}. {suggest(key, keys)}"
        case "missing":
            return f"{key!r} is missing. Add it."
        case "string_too_short" | "too_short":
            return f"{key!r} is empty. Fill it in."
        case "value_error":
            return f"{key}: {found['ctx']['error']}."
        case "string_type":
            return f"{key!r} must be text. Put quotes around the value."
        case "model_type" | "dict_type":
            return f"{key}: expected keys with values, such as {', '.join(_keys_at(model, location)[:3])}."
        case "list_type":
            return f"{key!r} must be a list. Write each item separately."
    return f"{key}: {found['msg']}, not {found['input']!r:.60}. Correct the value."


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    """List the keys that are allowed at a path inside a pydantic model."""
    for step in location:
        if step in model.model_fields:
            model = _model_in(model.model_fields[str(step)].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    """Find the pydantic model inside a type annotation such as `list[Model] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
