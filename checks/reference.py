"""Writes the reference of commands and of settings, and the JSON Schemas, from the code. `make reference` runs it.

The commands come from their `--help`, and the rest from the models. A test fails when the committed files differ from
what this writes.
"""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path

import click

from evidence_site.catalog.editor_schemas import ParsedFileSchema
from evidence_site.catalog.schemas import MODELS, schema_text
from evidence_site.cli import EXIT_CODES, cli
from evidence_site.commands import BY_TASK, load
from evidence_site.commands._help import option_sections
from evidence_site.model import claims, config, subjects

FOLDER = Path(__file__).resolve().parents[1] / "docs/reference"
SCHEMAS = FOLDER.parents[1] / "schemas"
NOTICE = "<!-- Written by `make reference`. To change it, edit {}. -->"
# They are the same for every command, so the page lists them once.
COMMON_OPTIONS = ("--repo", "-h")
# Each file's heading, introduction and example, and then the heading and the model of each of its tables.
FILES = [
    (
        "evidence.toml",
        "This file is at the repository's root. It is optional, and so is each setting unless its table says so.",
        'toml\nspecs = ["README.md"]\n\n[site]\nsource = true\n\n[runners.pytest]\ncommand = ["uv", "run", "pytest"]',
        {
            "Top-level settings": config.Config,
            "A table in `specs`": config.SpecConfig,
            "`[site]`": config.SiteConfig,
            "`[ci]`": config.CiConfig,
            "`[runners.NAME]`": config.RunnerConfig,
            "`[components.NAME]`": config.ComponentConfig,
        },
    ),
    (
        "The claims file",
        "This is `docs/CLAIMS.yaml`, unless `claims` names others. A claim may also have keys of your own that start "
        "with `x-`.",
        "yaml\nversion: 1\nclaims:\n  - id: lockout\n    claim: Five wrong passwords lock the account\n"
        "    status: guaranteed\n    implementation: src/auth.py\n    test: tests/test_login.py::test_lockout",
        {
            "Top-level keys of the claims file": claims.ClaimsFile,
            "A claim": claims.Claim,
            "An entry of `breaks`": claims.WrittenBreak,
            "An entry of `statuses`": claims.Status,
        },
    ),
    (
        "The subjects file",
        "This is `docs/SUBJECTS.yaml`, unless `subjects` names others. It is optional. A subject groups claims and "
        "tests under one verdict.",
        "yaml\nfeatures:\n  - id: sign-in\n    title: Sign-in\n    claims: [lockout]",
        {
            "Top-level keys of the subjects file": subjects.SubjectsFile,
            "Every subject": subjects.Declaration,
            "A feature": subjects.Feature,
            "A rule": subjects.Rule,
            "A command": subjects.Command,
            "A capability": subjects.Capability,
            "A use case": subjects.UseCase,
        },
    ),
]
TYPE_WORDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "`true` or `false`"}


def table(header, rows) -> str:
    """Return a Markdown table."""
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def as_markdown(help_text: str) -> str:
    """Return help text with its options set as code, and click's notes in brackets as plain sentences."""
    text = re.sub(r"  \[(.*?)\]", lambda notes: "".join(map(note_sentence, notes[1].split("; "))), help_text)
    return re.sub(r"`[^`]*`|(?<![\w-])--[a-z-]+", lambda code: f"`{code[0].strip('`')}`", text)


def note_sentence(note: str) -> str:
    """Word one of click's notes on an option. The range of a number is left to the help and to the error message."""
    return f" {note[0].upper()}{note[1:]}." if note.startswith(("default", "required")) else ""


def option_table(heading: str, rows) -> str:
    return table([heading, "Meaning"], [(f"`{spelling}`", as_markdown(text)) for spelling, text in rows])


def command_blocks(name: str, command: click.Command) -> Iterator[str]:
    """Yield the section of one command: its usage, description, examples and options."""
    context = click.Context(command, **cli.context_settings)
    yield f"### {name}"
    yield f"`{' '.join(['evidence-site', name, *command.collect_usage_pieces(context)]).strip()}`"
    yield as_markdown(inspect.cleandoc(command.help))
    yield "\n".join(["```text", *re.findall(r"evidence-site .*", command.epilog), "```"])
    for heading, rows in option_sections(context).items():
        if own := [row for row in rows if not row[0].startswith(COMMON_OPTIONS)]:
            yield option_table(heading, own)


def named_command(name: str) -> tuple[str, click.Command]:
    """Return a command with its full name. A group stands for its only command, as `generate` for `generate site`."""
    command = load(name)
    if isinstance(command, click.Group):
        (inner,) = command.commands.values()
        return f"{name} {inner.name}", inner
    return name, command


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield NOTICE.format("the help in evidence_site/commands/")
    yield "This page lists every command with its options. `evidence-site COMMAND --help` prints the same text."
    for task, summaries in BY_TASK.items():
        names = {named_command(name)[0]: summary for name, summary in summaries.items()}
        yield table([task, "What it does"], [(f"[`{n}`](#{n.replace(' ', '-')})", text) for n, text in names.items()])
    yield "Commands work on the repository that the current folder is in. To name another, give `--repo PATH`."
    yield "## Exit codes"
    yield table(["Code", "Meaning"], [(str(code), meaning) for code, meaning in EXIT_CODES.items()])
    for task, summaries in BY_TASK.items():
        yield f"## {task}"
        for name in summaries:
            yield from command_blocks(*named_command(name))


def type_words(schema) -> list[str]:
    """Return the kinds of value that a key's JSON Schema allows, in words."""
    if "anyOf" in schema:
        return list(dict.fromkeys(word for option in schema["anyOf"] for word in type_words(option)))
    if "enum" in schema or "const" in schema:
        return [f"`{choice}`" for choice in schema.get("enum") or [schema["const"]]]
    if "$ref" in schema or schema["type"] == "object":
        return ["table"]
    if schema["type"] == "array":
        return ["list"]
    return [] if schema["type"] == "null" else [TYPE_WORDS[schema["type"]]]


def default_words(schema) -> str:
    """Return a key's default as it would be typed, or nothing if it is empty or depends on the repository."""
    default = schema.get("default")
    if isinstance(default, list) and len(default) == 1:
        (default,) = default
    if default in (None, "", []):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


def key_rows(model) -> Iterator[tuple[str, ...]]:
    """Yield a row for each key that a model adds to those of its base class."""
    schema = model.model_json_schema(schema_generator=ParsedFileSchema)
    for name, field in model.model_fields.items():
        key = field.alias or name
        if not field.description:
            raise ValueError(f"{model.__name__}.{name} has no description. Give it one with Field(description=...).")
        if name not in model.__base__.model_fields:
            described = schema["properties"][key]
            default = "required" if key in schema.get("required", ()) else default_words(described)
            yield f"`{key}`", " or ".join(type_words(described)), default, field.description


def settings_page() -> Iterator[str]:
    yield "# Settings and keys"
    yield NOTICE.format("the descriptions in evidence_site/model/")
    yield (
        "This page lists every key of the three files that you write by hand. Paths start at the repository's root. "
        "An unknown key is an error. To see these descriptions in your editor, give it the JSON Schema that "
        "`evidence-site schema config`, `schema claims` or `schema subjects` prints."
    )
    for file, introduction, example, tables in FILES:
        yield from (f"## {file}", introduction, f"```{example}\n```")
        for heading, model in tables.items():
            yield f"### {heading}"
            yield table(["Key", "Value", "Default", "Meaning"], key_rows(model))


def pages() -> dict[Path, str]:
    """Return the text of each generated page and schema, by its path."""
    blocks = {"commands.md": commands_page(), "settings.md": settings_page()}
    schemas = {SCHEMAS / f"{name}.json": schema_text(name) for name in MODELS}
    return {FOLDER / name: "\n\n".join(page) + "\n" for name, page in blocks.items()} | schemas


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
