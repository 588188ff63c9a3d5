"""The pages of the manual that are generated from the code."""

import runpy
from pathlib import Path

import pytest

from evidence_site.catalog.schemas import MODELS, schema_of

REFERENCE = runpy.run_path(str(Path(__file__).resolve().parents[1] / "checks/reference.py"))


def test_the_committed_pages_are_what_the_code_gives():
    for path, text in REFERENCE["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name} is out of date. Run `make reference`."


@pytest.mark.parametrize("name", ["config", "claims", "subjects"])
def test_every_key_is_described_for_editors_and_has_a_table_in_the_manual(name):
    schema = schema_of(MODELS[name])
    models = {MODELS[name].__name__: schema, **schema["$defs"]}
    keys = {f"{model}.{key}": value for model in models for key, value in models[model]["properties"].items()}
    assert [key for key, value in keys.items() if not value.get("description")] == []
    assert models.keys() <= {model.__name__ for *_, tables in REFERENCE["FILES"] for model in tables.values()}
