"""Loads subjects (features, rules, commands, capabilities and use cases) from YAML and Markdown files."""

from collections.abc import Iterator
from dataclasses import dataclass

from evidence_site.model.config import DEFAULT_SUBJECTS_PATH, Config
from evidence_site.model.errors import Problem, Problems, suggest
from evidence_site.model.subjects import Capability, Command, Declaration, Feature, Kind, Rule, SubjectsFile, UseCase
from evidence_site.model.text import FRONT_MATTER
from evidence_site.project.checkout import Snapshot
from evidence_site.project.yaml_loading import LocatedMapping, ParsedFile, Place, named_files, read_yaml

MODELS: dict[Kind, type[Declaration]] = {
    Kind.FEATURE: Feature,
    Kind.RULE: Rule,
    Kind.COMMAND: Command,
    Kind.CAPABILITY: Capability,
    Kind.USE_CASE: UseCase,
}
_LISTS = dict(zip(("features", "rules", "commands", "capabilities", "use_cases"), MODELS, strict=True))


@dataclass(frozen=True)
class DeclaredSubject:
    """A feature, rule, command, capability or use case as the user declared it, with the place of the declaration."""

    kind: Kind
    typed: Declaration
    place: Place
    # What a rule names besides paths, and the repository does not have.
    lacks: tuple[str, ...] = ()


def load_subjects(snapshot: Snapshot, config: Config) -> list[DeclaredSubject]:
    """Read all the configured files that declare features, rules, commands and the like. Raises Problems, with the file
    and line of every mistake.
    """
    patterns = config.subjects
    if patterns is None:
        patterns = (DEFAULT_SUBJECTS_PATH,) if snapshot.read(DEFAULT_SUBJECTS_PATH) is not None else ()
    declared: list[DeclaredSubject] = []
    problems: list[Problem] = []
    for name, text in named_files(snapshot, patterns, "subjects").items():
        try:
            declared += _from_markdown(text, name) if name.lower().endswith(".md") else _from_yaml(text, name)
        except Problems as error:
            problems += error.problems
    if problems:
        raise Problems(problems)
    return declared


def split_front_matter(text: str, name: str) -> tuple[str, str]:
    """Split a Markdown file into its front matter and its body. Raises Problems if it has no front matter.

    The front matter keeps its opening `---` line, so that line numbers stay right.
    """
    parts = FRONT_MATTER.match(text)
    if not parts:
        message = "a subject's Markdown file starts with front matter between two `---` lines. Add it."
        raise Problems([Problem(name, 1, message)])
    return parts[1], parts[2].strip().replace("\r\n", "\n")


def _from_yaml(text: str, name: str) -> Iterator[DeclaredSubject]:
    file = read_yaml(text, name)
    file.value = file.value or LocatedMapping(1)
    if isinstance(file.value, LocatedMapping):
        file.value.update({key: [] for key in _LISTS if file.value.get(key) == ""})
    parsed = file.validate(SubjectsFile)
    if parsed is None or file.problems:
        raise Problems(file.problems)
    for key, kind in _LISTS.items():
        for typed, entry in zip(getattr(parsed, key), file.value.get(key, ()), strict=True):
            yield DeclaredSubject(kind, typed, Place(name, entry.line))


def _from_markdown(text: str, name: str) -> Iterator[DeclaredSubject]:
    front_matter, body = split_front_matter(text, name)
    file = read_yaml(front_matter, name)
    if not isinstance(file.value, LocatedMapping) or "kind" not in file.value:
        raise file.stop(1, f"the front matter has no `kind`. Use one of: {', '.join(MODELS)}.")
    line = file.line_of(["kind"])
    kind = str(file.value.pop("kind")).lower().replace("-", "_")
    if kind not in MODELS:
        raise file.stop(line, f"unknown kind {kind!r}. {suggest(kind, map(str, MODELS))}")
    yield declare(Kind(kind), file, body)


def declare(kind: Kind, file: ParsedFile, body: str, lacks: tuple[str, ...] = ()) -> DeclaredSubject:
    """Build a feature, rule or the like from a Markdown file's parsed front matter. The body is its default
    description.
    """
    file.value.setdefault("description", body)
    typed = file.validate(MODELS[kind])
    if typed is None or file.problems:
        raise Problems(file.problems)
    return DeclaredSubject(kind, typed, Place(file.name, file.line_of(["id"])), lacks)
