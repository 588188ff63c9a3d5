"""The runner in docs/guides/add-a-runner.md, as a package of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

from evidence_site.runners.formats.own_cases import CasesReport, ReportedCase
from tests.tools import require

PAGE = (Path(__file__).parents[2] / "docs/guides/add-a-runner.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


def test_it_is_short_installs_with_pip_and_keeps_the_contract(tmp_path):
    require("ruby")
    for path, text in FILES.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    assert sum(text.count("\n") for text in FILES.values()) < 80
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    for words in (["pip", "install", *offline, "--target", "installed", "."], ["pytest", "test_contract.py"]):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        done = subprocess.run([sys.executable, "-Pm", *words], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()


def test_the_page_has_every_key_of_the_report():
    keys = {field.alias or name for model in (CasesReport, ReportedCase) for name, field in model.model_fields.items()}
    reference = (Path(__file__).parents[2] / "docs/reference/runner-api.md").read_text(encoding="utf-8")
    assert keys == set(re.findall(r"^\| `(\w+)` \|", reference, re.MULTILINE))
