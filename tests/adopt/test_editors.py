"""The schemas for editors, and the pre-commit hook."""

import tomllib
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support import claim

ROOT = Path(__file__).parents[2]


def fits(repo, name, document):
    return jsonschema.Draft202012Validator(repo.cli("schema", name).json).is_valid(document)


def test_this_repositorys_own_files_fit(repo):
    assert fits(repo, "claims", yaml.safe_load((ROOT / "docs/CLAIMS.yaml").read_bytes()))
    assert fits(repo, "subjects", yaml.safe_load((ROOT / "docs/SUBJECTS.yaml").read_bytes()))
    assert fits(repo, "config", tomllib.loads((ROOT / "evidence.toml").read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "keys",
    [
        {"id": 10},
        {"x-risk": {"level": 1}},
        {"test": ["tests/test_login.py"], "tags": "one"},
        {"allow_skips": True},
        {"allow_skips": "test_a"},
        {"tset": "tests/test_login.py"},
        {"test": {"path": "a"}},
        {"claim": None},
    ],
    ids=str,
)
def test_an_editor_marks_a_claim_exactly_where_the_product_refuses_it(project, keys):
    project.claims(claim(**keys))
    accepted = project.cli("show", expect=None).code == 0
    assert fits(project, "claims", yaml.safe_load(project.read("docs/CLAIMS.yaml"))) == accepted


@pytest.mark.parametrize(
    "text",
    ['claims = ["docs/*.yaml"]', '[runners.pytest]\ntests = "tests/*.py"', 'skips = "never"', "[site]\nouts = 1"],
)
def test_an_editor_marks_a_setting_exactly_where_the_product_refuses_it(project, text):
    project.write("evidence.toml", text)
    assert fits(project, "config", tomllib.loads(text)) == (project.cli("show", expect=None).code == 0)


def test_the_hook_fails_when_a_named_file_is_deleted(project):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    assert hook["always_run"]
    assert not hook["pass_filenames"]
    project.cli("init")
    project.cli(*hook["entry"].split()[1:])
    project.git("rm", "--quiet", "src/auth.py")
    assert "src/auth.py" in project.cli(*hook["entry"].split()[1:], expect=10).err
