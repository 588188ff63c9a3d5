"""JSON Schemas of the files that people type, with which an editor completes keys and marks mistakes."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evidence_site.model.claims import STATUS_MEANINGS, Claim, ClaimsFile
from evidence_site.model.config import Config, RunnerConfig
from evidence_site.runners import presets

DIALECT = GenerateJsonSchema.schema_dialect
_OFFERED: dict[tuple[type, str], Any] = {
    (Claim, "status"): STATUS_MEANINGS.keys,
    (RunnerConfig, "preset"): presets.names,
}


class ParsedFileSchema(GenerateJsonSchema):
    """Generates the schema of a file as people may type it: with hints, and with one text in place of a list."""

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed["items"], listed]} if schema["items_schema"][0]["type"] == "str" else listed

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for key, value in described["properties"].items():
            if offered := _OFFERED.get((schema["cls"], key)):
                value["examples"] = sorted(offered())
        return described

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class _YamlSchema(ParsedFileSchema):
    """Generates a YAML file's schema. It allows numbers, booleans and nulls, as an editor sees some text as those."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {"type": ["string", "number", "boolean"]}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"enum": [True, False, "yes", "no"]}

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        return {"enum": [*schema["expected"], *(int(word) for word in schema["expected"] if word.isdecimal())]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for key, value in described["properties"].items():
            if key not in described.get("required", ()) or schema["cls"] is ClaimsFile:
                hints = {word: value.pop(word) for word in ("description", "default") if word in value}
                described["properties"][key] = {**hints, "anyOf": [value, {"type": "null"}]}
        return described | {"patternProperties": {"^x-": {}}}


def editor_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Return the JSON Schema that an editor should use for the claims file, the file of features and rules, or
    evidence.toml.
    """
    schema = model.model_json_schema(schema_generator=ParsedFileSchema if model is Config else _YamlSchema)
    return {"$schema": DIALECT, **schema}
