"""Loads the subjects of a Majordomus repository, from its rule, feature and use-case files and its registry."""

import re
from collections.abc import Iterator

from pydantic import Field

from evidence_site.model.base import Document, RepoPaths
from evidence_site.model.errors import Problem, Problems
from evidence_site.model.subjects import Capability, Command, Kind
from evidence_site.model.text import decode
from evidence_site.project.checkout import Snapshot
from evidence_site.project.dialects.majordomus import read_lines
from evidence_site.project.files import parse_json, validate_stored
from evidence_site.project.subjects import MODELS, DeclaredSubject, declare, split_front_matter
from evidence_site.project.yaml_loading import LocatedMapping, Place

_FOLDERS = {
    Kind.RULE: ".ai/repo/rules/project/*.md",
    Kind.FEATURE: ".ai/repo/features/*.md",
    Kind.USE_CASE: ".ai/repo/use-cases/*.md",
}
_REGISTRY_PATH = "site/data/registry/registry.json"
_RULE_VERSION = re.compile(r"\.v(\d+)\.md$")


class _Cli(Document):
    path: list[str] = Field(default_factory=list)


class _Mcp(Document):
    tool: str | None = None


class _Exposure(Document):
    cli: _Cli | None = None
    mcp: _Mcp | None = None


class _Builtin(Document):
    id: str = Field(min_length=1, max_length=200)
    exposure: _Exposure = Field(default_factory=_Exposure)
    source_path: RepoPaths | None = None


class _Registry(Document):
    builtin: list[_Builtin] = Field(default_factory=list)


def load_majordomus_subjects(snapshot: Snapshot) -> list[DeclaredSubject]:
    declared: dict[object, DeclaredSubject] = {}
    problems: list[Problem] = []
    for kind, pattern in _FOLDERS.items():
        for path in sorted(snapshot.files.matching(pattern), key=_rule_version):
            try:
                if found := _from_file(kind, path, snapshot):
                    # Of a rule's versions, the highest stands.
                    declared[found.typed.id if kind is Kind.RULE else path] = found
            except Problems as error:
                problems += error.problems
    if problems:
        raise Problems(problems)
    return [*declared.values(), *_from_registry(snapshot)]


def _rule_version(path: str) -> int:
    version = _RULE_VERSION.search(path)
    return int(version[1]) if version else 0


def _from_file(kind: Kind, path: str, snapshot: Snapshot) -> DeclaredSubject | None:
    text = decode(snapshot.read(path) or b"", path)
    # These folders also hold prose about themselves.
    if path.lower().endswith("/readme.md") or not text.lstrip().startswith("---"):
        return None
    front_matter, body = split_front_matter(text, path)
    file = read_lines(front_matter, path)
    typed = file.value
    if not isinstance(typed, LocatedMapping):
        raise file.stop(1, "the front matter holds no keys. Add at least `id`.")
    enforcement = typed.get("x-majordomus")
    typed.update(enforcement if isinstance(enforcement, LocatedMapping) else {})
    validator = typed.get("validator")
    if kind is Kind.USE_CASE:
        typed.update(rules=typed.get("doctrines", ()), scenario=path)
    # These files hold many keys that have nothing to do with evidence.
    known = {field.alias or name for name, field in MODELS[kind].model_fields.items()}
    for key in typed.keys() - known:
        del typed[key]
    lacks = (f"mj_validate_{validator}()",) if validator and not _defines(str(validator), snapshot) else ()
    return declare(kind, file, body, lacks)


def _defines(validator: str, snapshot: Snapshot) -> bool:
    """Whether one of the repository's shell libraries defines the validator function of this name."""
    function = re.compile(rb"\bmj_validate_%s *\(\)" % re.escape(validator.encode()))
    return any(function.search(snapshot.read(path) or b"") for path in snapshot.files.matching("lib/*.sh"))


def _from_registry(snapshot: Snapshot) -> Iterator[DeclaredSubject]:
    """Yield the capabilities and commands that the Majordomus tool's generated registry lists."""
    data = snapshot.read(_REGISTRY_PATH)
    if data is None:
        return
    export = parse_json(decode(data, _REGISTRY_PATH), _REGISTRY_PATH)
    listed = export.get("registry") if isinstance(export, dict) else None
    builtin = {"builtin": listed.get("builtin", [])} if isinstance(listed, dict) else listed
    place, commands = Place(_REGISTRY_PATH, 1), set()
    for entry in validate_stored(_Registry, builtin, _REGISTRY_PATH).builtin:
        cli, mcp = entry.exposure.cli, entry.exposure.mcp
        command = " ".join(cli.path).strip()[:200] if cli else ""
        tools = (mcp.tool,) if mcp and mcp.tool else ()
        capability = Capability(id=entry.id, command=(command,), implementation=entry.source_path or (), mcp_tool=tools)
        yield DeclaredSubject(Kind.CAPABILITY, capability, place)
        if command and command not in commands:
            commands.add(command)
            yield DeclaredSubject(Kind.COMMAND, Command(id=command, programs=("native",)), place)
